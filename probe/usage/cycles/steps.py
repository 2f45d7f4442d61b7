"""The transfer function: what one node of the control-flow graph does to a path."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from probe.python import flow, syntax
from probe.python.stores import stores
from probe.usage.cycles import exceptions, loops
from probe.usage.cycles.calling import RESULT
from probe.usage.cycles.expressions import Expressions
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.names import is_resize, statement_names, variable_name
from probe.usage.cycles.paths import Path, field_of
from probe.usage.cycles.slicing import tests_of
from probe.usage.cycles.symbols import OPAQUE, Record, Sum, Symbolic, Text, Variable
from probe.usage.libraries import lists
from probe.usage.project.values import At, Class

Edges = Iterator[tuple[flow.Edge, Path]]


def take(exprs: Expressions, node: flow.Node, path: Path) -> Edges:
    """Each edge by which the path may leave the node, with the path as it then is."""
    statement = exprs.statement
    match node.kind, statement.node:
        case "test", _ if test := next(tests_of(statement), None):
            yield from _branches(exprs.test(path, test))
        case "test", ast.ExceptHandler() as handler:
            yield from _handle(exprs, handler, path)
        case "test", ast.match_case(_, guard):
            bound = _bind_unknown(exprs, path)
            yield from _branches(
                [(path, False), *(exprs.test(bound, guard) if guard else [(bound, True)])]
            )
        case "draw", ast.For(_, items) | ast.AsyncFor(_, items):
            yield "false", path
            # `iter(f, end)` calls f for each item.
            drawn = exprs.run([path], [items]) if syntax.last_name(items) == "iter" else [path]
            waits = loops.waits_for_items(exprs.reader, statement)
            yield from (("true", replace(each, waits=True) if waits else each) for each in drawn)
        case "bind", _:
            # An inner loop starts its count anew, whatever the variable held.
            is_judged = statement is exprs.frame.slices.statements[0]
            counter = exprs.frame.counter if is_judged else None
            before, path = counter and exprs.pure_value(path, counter), _bind_unknown(exprs, path)
            if counter and isinstance(before, Sum):
                path = exprs.bind(path, counter, before.plus(Sum.between(1, 1)))
            yield "next", path
        case "suppress", _:
            yield from (("error", path), ("next", _handled(exprs, path, "suppress")))
        case "reraise", _:
            yield "error", path if path.raised else replace(path, raised=exceptions.ANY)
        case _:
            yield from _run(exprs, path)


def _branches(outcomes: list[tuple[Path, bool]]) -> Edges:
    return (("true" if holds else "false", path) for path, holds in outcomes)


def _run(exprs: Expressions, path: Path) -> Edges:
    statement, frame = exprs.statement, exprs.frame
    match node := statement.node:
        case ast.Assert(test):
            for one, holds in exprs.test(path, test):
                if holds:
                    yield "next", one
                else:
                    exprs.fail(one, "AssertionError")
        case ast.Raise() if holder := exceptions.raised_again(statement):
            match path.read(Variable(frame.scope, holder)):
                case Text((frozenset() as names, frozenset() as perhaps)):
                    yield "error", replace(path, raised=names, perhaps=perhaps)
                case _:
                    yield "error", replace(path, raised=exceptions.ANY, perhaps=exceptions.ANY)
        case ast.Raise(error):
            names = exceptions.raised(exprs.reader, error, At(statement))
            for one in exprs.run([path], [error] if error else []):
                yield "error", replace(one, raised=names, perhaps=names & {exceptions.UNTOLD})
        case ast.Return(result) if not frame.is_root:
            for one, value in exprs.value(path, result) if result else [(path, Text(None))]:
                yield "next", one.writing(RESULT, _as_result(frame, value))
        case ast.Continue():
            yield "next", _note_turn(exprs, path, "continue")
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() if exprs.is_wanted:
            yield from (("next", _apply_mutations(exprs, each)) for each in _assign(exprs, path))
        case _:
            parts = [each for each in ast.iter_child_nodes(node) if each in statement.nodes]
            for one in exprs.run([path], parts):
                bound = one if isinstance(node, syntax.For) else _bind_unknown(exprs, one)
                yield "next", _apply_mutations(exprs, bound)


def _assign(exprs: Expressions, path: Path) -> Iterator[Path]:
    """All values are read before any is stored, as in `a, b = b, a`."""
    bindings = [each for each in exprs.statement.bindings if each.after is None]
    targets: list[ast.AST] = [each.target for each in bindings if each.kind != "augment"]
    states = [(each, dict[ast.expr | None, Symbolic]()) for each in exprs.run([path], targets)]
    for source in dict.fromkeys(each.value for each in bindings if each.value):
        states = [
            (after, {**known, source: value})
            for before, known in states
            for after, value in exprs.value(before, source)
        ]
    for one, known in states:
        for binding in bindings:
            value = known.get(binding.value, OPAQUE)
            if binding.selectors:
                places = tuple(map(str, binding.selectors))
                value = field_of(value, places) if isinstance(value, Record) else OPAQUE
            one = exprs.bind(one, binding.target, value, binding.value)
        yield one


def _bind_unknown(exprs: Expressions, path: Path) -> Path:
    """Makes the statement's targets opaque, except those of `:=`, which evaluation has bound."""
    for binding in exprs.statement.bindings:
        if binding.after is None or binding.kind != "assign":
            path = exprs.bind(path, binding.target, OPAQUE, binding.value)
    return path


def _apply_mutations(exprs: Expressions, path: Path) -> Path:
    """Applies the statement's resizes and stores by call: `a.append(x)`, `a.update(n=0)`."""
    frame = exprs.frame
    for store in stores(frame.scope).get(exprs.statement, ()):
        # A key may be new to its table.
        is_keyed = store.kind != "attribute" and isinstance(store.name, str)
        if is_resize(store) or (is_keyed and variable_name(store.holder) in frame.effects.resized):
            path = frame.resize(path, store)
        if not is_resize(store) and isinstance(store.node, ast.Call) and store.name is not None:
            given = store.value if store.kind != "default" else None
            value = exprs.pure_value(path, given) if given else OPAQUE
            path = frame.write(path, frame.holder(path, store.holder), (str(store.name),), value)
    return path


def _as_result(frame: Frame, value: Symbolic) -> Symbolic:
    """A sum of variables that nothing follows becomes opaque, so that callers don't fork on it."""
    terms = value.terms if isinstance(value, Sum) and frame.interest.jumps is None else ()
    return OPAQUE if terms and not any(frame.is_recorded(each) for each, _ in terms) else value


def _handle(exprs: Expressions, handler: ast.ExceptHandler, path: Path) -> Edges:
    """Yields `true` if the handler may catch the path's exception, and `false` if it may not."""
    caught = exceptions.caught(handler)
    names = set(map(syntax.last_name, caught))
    is_sure, may_be = bool(names & path.raised), exceptions.UNTOLD in path.raised
    if may_be and handler.type:
        values = [e for one in caught for e in exprs.reader.value(one, At(exprs.statement))]
        own = [each.scope for each in values if isinstance(each, Class)]
        names.update(e.name for each in own for e in exprs.reader.classes.subclasses(each))
        # No library raises a class of the project's.
        may_be = len(own) < len(values) or bool({*names, exceptions.UNTOLD} & path.perhaps)
    if is_sure or may_be:
        words = f"except {ast.unparse(handler.type)}" if handler.type else "except"
        taken = _handled(exprs, path, words)
        if any(map(exceptions.raised_again, exprs.statement.within())):
            holder = Variable(exprs.frame.scope, exceptions.holder_of(handler))
            taken = taken.writing(holder, Text((path.raised, path.perhaps)))
        if names <= exceptions.OF_A_PERSON or _catches_prompt(exprs):
            taken = replace(taken, waits=True)
        yield "true", _bind_unknown(exprs, taken)
    if not is_sure:
        yield "false", replace(path, perhaps=path.perhaps - names)


def _catches_prompt(exprs: Expressions) -> bool:
    """Whether the handler's `try` prompts a person, with no timeout and no model call.

    An error in that block then counts as a wait, even one from the code that sets the prompt up,
    unless that code reads what a model may have sent: `json.loads(reply)` can fail each time.
    """
    graph, frame = exprs.graph, exprs.frame
    block = list(exprs.statement.parent.within("body") if exprs.statement.parent else ())
    sites = list(graph.sites_of(block))
    names = [name for site in sites for name in site.names]
    if lists("waits_with_timeout", *names) or any(map(graph.site_model_call, sites)):
        return False
    given = () if frame.is_root else frame.scope.parameters.keys() - {frame.scope.receiver}
    for site in sites:
        if any(lists("waits", e) and not e.endswith((".get", ".wait")) for e in site.names):
            return True
        is_of_reply = statement_names(site.statement) & frame.slices.from_model.union(given)
        if is_of_reply and not lists("harmless", syntax.dotted_name(site.node.func)):
            break
    return False


def _note_turn(exprs: Expressions, path: Path, keyword: str) -> Path:
    """Records a jump or a handler of the cycle's own function, for the report."""
    words = f"the `{keyword}` at line {exprs.line}"
    return replace(path, turns=(*path.turns, words)) if exprs.frame.is_root else path


def _handled(exprs: Expressions, path: Path, keyword: str) -> Path:
    return replace(_note_turn(exprs, path, keyword), raised=frozenset(), perhaps=frozenset())
