"""The project's code that a graph's node runs, and whether its result may be a jump."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase

from probe.model.uses import GraphShape
from probe.python.index import Scope, is_generator
from probe.python.syntax import FunctionDef, last_name
from probe.usage.graphs.graph import Graph, NotPlain
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    Activation,
    At,
    Call,
    Class,
    Collection,
    Constant,
    Display,
    External,
    Function,
    Instance,
    Partial,
    Unknown,
    Value,
    Values,
)
from probe.usage.sites.patterns import called_name

_LISTS = ("list", "sequence", "set", "tuple", "sorted", "split", "splitlines", "findall")


def is_own_code(action: Value) -> bool:
    return isinstance(action, Function | Instance)


def wrapped(reader: Evaluator, shape: GraphShape, wrapper: Value) -> Iterator[Value]:
    """`f` and `g` of `Tools([f, Tool(func=g)])`.

    Raises NotPlain for a library's tool that is not known: it may jump, and can't be read.
    """
    pending, seen = [wrapper], {wrapper}
    while pending:
        if is_own_code(value := pending.pop()):
            yield value
        else:
            inner = [each for each in _held(reader, shape, value) if each not in seen]
            seen.update(inner)
            pending += inner


def _held(reader: Evaluator, shape: GraphShape, value: Value) -> list[Value]:
    match value:
        case Constant() | Class():
            return []
        case Display():
            return list(reader.heap.any_entry(value))
        case Partial(function):
            return [function]
        case External(call=Call(_, at, call)) if called_name(value) in shape.wrappers:
            given = (*call.args, *(each.value for each in call.keywords))
            parts = [each for each in given if not isinstance(each, ast.JoinedStr)]
            return [each for part in parts for each in reader.value(part, at)]
        case External(name) if name.endswith(("Error", "Exception")) or any(
            fnmatchcase(name, each) for each in shape.tools
        ):
            return []
    raise NotPlain


def may_jump(reader: Evaluator, shape: GraphShape, code: Value) -> bool:
    """A jump takes effect only as a result, so code that returns plain data makes none."""
    if isinstance(code, Instance):
        method = reader.classes.method(code, "__call__")
        return method is None or may_jump(reader, shape, Function(method, code))
    if not isinstance(code, Function):
        return False
    scope, run = code.scope, Activation(code, None)
    if is_generator(scope) or scope.decorators - {"staticmethod", "classmethod", *shape.wrappers}:
        return True
    return not all(
        _is_state(scope, each.node.value) or _is_data(reader, shape, each.node.value, At(each, run))
        for each in scope.statements
        if isinstance(each.node, ast.Return) and each.node.value
    )


def state_parameter(function: Scope) -> str | None:
    """A node or a router is handed the state as its first argument."""
    return next((each for each in function.parameters if each != function.receiver), None)


def _is_state(scope: Scope, result: ast.expr) -> bool:
    """The function's first argument, as it came."""
    first = state_parameter(scope)
    return isinstance(result, ast.Name) and result.id == first and first not in scope.bindings


def _is_data(reader: Evaluator, shape: GraphShape, result: ast.expr, at: At) -> bool:
    def is_plain(value: Value) -> bool:
        if isinstance(value, Instance):
            bases = reader.classes.libraries(value.scope)
            return not any(each.last_name in shape.jumps for each in bases)
        if isinstance(value, External):
            # A jump of its own is read where it is written.
            if value.call and value.last_name in shape.jumps:
                return value.call.at.scope is at.scope
            return value.name == "dict()" or value.name.rpartition(".")[2] in shape.terminals
        return isinstance(value, Constant) or reader.heap.is_table(value)

    return isinstance(result, ast.JoinedStr) or all(map(is_plain, reader.value(result, at)))


def function_of(reader: Evaluator, shape: GraphShape | None, code: Value) -> Function | None:
    """The one function of the project's that a node or a router is, under any wrapper."""
    match code:
        case Function():
            return code
        case Instance() if method := reader.classes.method(code, "__call__"):
            return Function(method, code)
        case Partial(function, call) if not call.given.args:
            return function_of(reader, shape, function)
        case External(call=Call(_, at, ast.Call(_, [one]))) if (
            shape and code.last_name in shape.wrappers
        ):
            inner = reader.value(one, at)
            return function_of(reader, shape, inner[0]) if len(inner) == 1 else None
    return None


def results(reader: Evaluator, code: Value) -> Values:
    """What it may return, whatever its annotation says."""
    function = function_of(reader, None, code)
    found = reader.returned(Activation(function, None)) if function else ()
    return found or (Unknown("it cannot be followed"),)


def may_list(reader: Evaluator, router: Value) -> bool:
    """Whether it is seen or declared to return a list, all of whose nodes then run."""
    if any(isinstance(each, Display | Collection) for each in results(reader, router)):
        return True
    if not (function := function_of(reader, None, router)):
        return False
    node = function.scope.node
    returns = (each.node for each in function.scope.statements)
    written = [each.value for each in returns if isinstance(each, ast.Return)]
    declared = node.returns if isinstance(node, FunctionDef) else None
    parts = (*written, *ast.walk(declared or ast.Pass()))
    return any(last_name(each).lower() in _LISTS for each in parts if isinstance(each, ast.expr))


def tools_of(reader: Evaluator, shape: GraphShape | None, action: Value) -> list[Value] | None:
    """The project's code in a library's node, if the node is known to run nothing else."""
    with suppress(NotPlain):
        if shape and (isinstance(action, Partial) or called_name(action) in shape.wrappers):
            return list(wrapped(reader, shape, action))
    return None


def makes_jumps(reader: Evaluator, graph: Graph, tool: Value) -> bool:
    """Whether it may return one, where the code that it can reach has any."""
    if not (graph.shape and isinstance(tool, Function | Instance)):
        return False
    files = reader.project.with_imported([tool.scope.file])
    is_known = any(name in each.words for each in files for name in graph.shape.jumps)
    own = isinstance(tool, Function) and any(
        last_name(call) in graph.shape.jumps for e in tool.scope.statements for call in e.calls
    )
    return own or (is_known and may_jump(reader, graph.shape, tool))
