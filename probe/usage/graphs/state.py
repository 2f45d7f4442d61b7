"""A graph's state: how a node's result changes it, and what a run starts with."""

import ast
from collections.abc import Iterator
from math import inf
from typing import Literal

from probe.python import classes
from probe.python.index import File, Scope
from probe.python.syntax import keyword, last_name
from probe.usage.cycles.paths import Path, field_of
from probe.usage.cycles.symbols import (
    LENGTH,
    OTHERS,
    Opaque,
    Record,
    Sum,
    Symbolic,
    Variable,
    joined,
)
from probe.usage.graphs.graph import Graph, Node
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    At,
    Constant,
    Display,
    External,
    Function,
    Instance,
    Unknown,
    Value,
    Values,
    is_open,
    is_told,
    union,
)

STATE = Variable(None, "state")
Reducer = Literal["replace", "add", "merge", "drop", "other"]
"""`merge` adds a list's items, but for those that are there already.

`drop` is for a key that no class of the state declares: the framework discards it in silence.
"""
_ANY_MORE = Sum.between(0, inf)
_LONGER = Unknown("it may have more items", drift=1)
BARE_BASES = ("TypedDict", "BaseModel", "Generic", "dict", "object")


def reducer(graph: Graph, key: str) -> Reducer:
    assert graph.shape
    for schema in graph.schemas:
        if isinstance(schema, External):
            if key in graph.shape.states.get(schema.last_name, ()):
                return "merge"
        elif key in classes.annotations(schema):
            return _of_annotation(graph, classes.annotations(schema)[key].annotation)
    bases = (each for each in graph.schemas if isinstance(each, External))
    may_declare = any(each.last_name not in (*graph.shape.states, *BARE_BASES) for each in bases)
    return "other" if may_declare else "drop"


def _of_annotation(graph: Graph, annotation: ast.expr) -> Reducer:
    assert graph.shape
    for node in ast.walk(annotation):
        match node:
            case ast.Subscript(kind, ast.Tuple([_, *_, last])) if last_name(kind) == "Annotated":
                if isinstance(last, ast.Constant) or last_name(last) == "Field":
                    return "replace"
                name = last_name(last)
                return (
                    "add" if name == "add" else "merge" if name in graph.shape.merges else "other"
                )
    return "replace"


def updated(graph: Graph, path: Path, keys: set[str], update: Symbolic, by: str) -> Path:
    """`update` is in terms of the state before the node, as the path's own stores are."""
    if Sum.of(STATE) not in (update, field_of(update, (OTHERS,))):
        path = _without_stores(path)
    lost = Opaque(doubt=f"what `{by}` leaves in the state cannot be followed")
    fields = dict(update.fields) if isinstance(update, Record) else {OTHERS: update}
    copied, after = fields.get(OTHERS), path
    for key in sorted(keys):
        variable = STATE.inside(key)
        kind = reducer(graph, key) if graph.schemas else "replace"
        if kind == "drop":
            continue
        if key in fields:
            value = fields[key]
        elif copied is None and graph.schemas:
            continue
        elif copied == Sum.of(STATE):
            value = path.read(variable)
        else:
            value = Opaque() if copied is None else lost
        if kind == "merge" and graph.may_remove:
            size = Opaque(doubt=f"`{by}` may remove items from {variable}")
            after = after.writing(variable, Record(frozenset([(LENGTH, size)])))
        else:
            after = _reduced(after, variable, kind, value, path)
    return after


def _without_stores(path: Path) -> Path:
    """A store into a state that the node does not return is lost. One further in may last."""
    inner = [(e, value) for e, value in path.store if STATE.holds(e) and e.fields[1:]]
    path = path.keeping(lambda each: not STATE.holds(each))
    for variable, value in inner:
        path = path.writing(variable, joined(Sum.of(variable), value))
    return path


def _reduced(path: Path, variable: Variable, kind: Reducer, value: Symbolic, before: Path) -> Path:
    if kind == "replace":
        return path if value == before.read(variable) else path.writing(variable, value)
    old, size = before.read(variable), before.read(variable.inside(LENGTH))
    if kind == "other":
        why = f"the reducer of {variable} cannot be followed"
        return path.writing(variable, Opaque(doubt=why))
    if isinstance(value, Sum) and isinstance(old, Sum) and not value.variable and kind == "add":
        return path.writing(variable, old.plus(value))
    more = field_of(value, (LENGTH,))
    if not isinstance(size, Sum):
        return path
    # `state["messages"] + [reply]` adds at least the reply.
    new = more.plus(size, -1) if isinstance(more, Sum) and more.terms else more
    is_known = isinstance(new, Sum) and not new.terms and (new is more or kind == "merge")
    grown = size.plus(new if isinstance(new, Sum) and is_known else _ANY_MORE)
    return path.writing(variable, Record(frozenset([(LENGTH, grown)])))


def at_start(reader: Evaluator, graph: Graph, given: Values, variable: Variable) -> Values:
    """What the run is handed, or else the defaults that the code declares or reads it with."""
    is_dropped = graph.schemas and variable.fields and reducer(graph, variable.fields[0]) == "drop"
    found = (MISSING,) if is_dropped else given
    for key in (each for each in variable.fields if each != LENGTH):
        found = union((each,) if each is MISSING else reader.heap.item(each, key) for each in found)
    if LENGTH in variable.fields:
        return union(_length(reader, each) for each in found)
    # What the program itself passes replaces a default, even if it can't be told.
    is_passed = is_told(given) and MISSING not in found and not is_open(found)
    if is_passed or all(isinstance(each, Constant) for each in found):
        return found
    declared = union(_defaults(reader, graph, variable.fields[-1]))
    known = (each for each in found if isinstance(each, Constant))
    is_plain = all(isinstance(each, Constant) or each is MISSING for each in found)
    outside = [] if is_plain and declared else [Unknown("a caller may pass it", True)]
    return union([known, declared, outside])


def _length(reader: Evaluator, value: Value) -> Values:
    """The least, and any more unless it is written out."""
    match value:
        case Display(ast.List(parts)):
            least = sum(not isinstance(each, ast.Starred) for each in parts)
            is_whole = least == len(parts) and not reader.heap.additions(value)
        case _:
            least, is_whole = 0, value is MISSING
    return (Constant(least),) if is_whole else (Constant(least), _LONGER)


def _defaults(reader: Evaluator, graph: Graph, key: str) -> Iterator[Values]:
    files: list[File] = [each.file for each in graph.schemas if isinstance(each, Scope)]
    code = (each for node in graph.nodes.values() for each in _code(node))
    for file in dict.fromkeys([graph.statement.scope.file, *files, *code]):
        for statement in reader.project.mentioning(key, file):
            written = (_default_in(each, key, statement.scope) for each in statement.nodes)
            yield from (reader.value(each, At(statement)) for each in written if each)


def _default_in(node: ast.AST, key: str, scope: Scope) -> ast.expr | None:
    """0 of `state.get("n", 0)`, and of a field `n: int = 0` or `n: int = Field(default=0)`."""
    match node:
        case ast.Call(ast.Attribute(_, "get"), [ast.Constant(name), default]) if name == key:
            return default
        case ast.AnnAssign(ast.Name(name), _, value) if name == key and scope.is_class:
            return (isinstance(value, ast.Call) and keyword(value, "default")) or value
    return None


def _code(node: Node) -> Iterator[File]:
    values = (*node.actions, *(each for branch in node.branches for each in branch.router))
    return (each.scope.file for each in values if isinstance(each, Function | Instance))
