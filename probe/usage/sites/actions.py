"""The project's code that a graph's node runs, and whether its result may be a jump."""

import ast
from collections.abc import Iterator
from fnmatch import fnmatchcase

from probe.model.uses import GraphShape
from probe.python.index import Scope
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    Activation,
    At,
    Call,
    Class,
    Constant,
    Display,
    External,
    Function,
    Instance,
    Partial,
    Value,
)
from probe.usage.sites.builders import NotPlain
from probe.usage.sites.patterns import called_name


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
    parts = (node for each in scope.statements for node in each.nodes)
    is_generator = any(isinstance(each, ast.Yield | ast.YieldFrom) for each in parts)
    if is_generator or scope.decorators - {"staticmethod", "classmethod", *shape.wrappers}:
        return True
    return not all(
        _is_state(scope, each.node.value) or _is_data(reader, shape, each.node.value, At(each, run))
        for each in scope.statements
        if isinstance(each.node, ast.Return) and each.node.value
    )


def _is_state(scope: Scope, result: ast.expr) -> bool:
    """The function's first argument, as it came."""
    first = next((each for each in scope.parameters if each != scope.receiver), None)
    return isinstance(result, ast.Name) and result.id == first and first not in scope.bindings


def _is_data(reader: Evaluator, shape: GraphShape, result: ast.expr, at: At) -> bool:
    def is_plain(value: Value) -> bool:
        if isinstance(value, Instance):
            bases = reader.classes.libraries(value.scope)
            return not any(each.last_name in shape.jumps for each in bases)
        if isinstance(value, External):
            return value.name == "dict()" or value.name.rpartition(".")[2] in shape.terminals
        return isinstance(value, Constant) or reader.heap.is_table(value)

    return isinstance(result, ast.JoinedStr) or all(map(is_plain, reader.value(result, at)))
