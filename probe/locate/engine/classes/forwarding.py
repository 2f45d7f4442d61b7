"""A parameter that a function takes through `**kwargs`, to read itself or to hand on."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from probe.locate.engine.classes import attributes, hierarchy, parameters
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.outcomes import Absent, Unresolved
from probe.locate.engine.values import Class, Context, Function, Known, Passed, Value
from probe.python import calls, syntax
from probe.python.index import Scope, Statement

_READERS = frozenset({"get", "pop", "setdefault"})
_HARMLESS_METHODS = frozenset({"items", "keys", "values"})
_HARMLESS_CALLS = frozenset({"bool", "len", "list", "set", "sorted", "repr", "str"})


class Untraced(Unresolved):
    """Nothing shows where the keyword arguments go."""


def default(function: Function, name: str) -> parameters.Default:
    assert function.node.args.kwarg
    bag, inside = function.node.args.kwarg.arg, function.entered(Passed()).end
    reads: list[tuple[ast.Call, Context]] = []
    handed: list[tuple[ast.Call, Context]] = []
    for statement, parent, outer in _mentions(bag, function.scope):
        role, call = _role(parent, outer, name)
        if role == "unknown" or (call and statement.scope is not function.scope):
            site = function.context.written(statement.line, None).site
            raise Unresolved(f"{function.name}() may change {name} in **{bag}", site)
        if call:
            (reads if role == "read" else handed).append((call, inside.at(statement, call)))
    if reads:
        # After a mere look, the function that gets the rest still applies a default of its own.
        is_alone = not reads[1:] and not (handed and syntax.last_name(reads[0][0]) == "get")
        return _read_here(function, name, *reads[0], is_alone=is_alone)
    if not handed:
        reason = f"{function.name}() may take {name} through **{bag}, which cannot be traced"
        raise Untraced(reason, function.site)
    found = [_handed_on(function, name, *each) for each in handed]
    if any(other.value != found[0].value for other in found):
        raise Unresolved(f"{function.name}() hands **{bag} to several functions", function.site)
    return found[0]


def _mentions(bag: str, function: Scope) -> Iterator[tuple[Statement, ast.AST, ast.AST | None]]:
    """Each with the two nodes around it."""
    for scope in function.nested():
        for statement in scope.statements if scope.home(bag) is function else ():
            named = [e for e in statement.nodes if isinstance(e, ast.Name) and e.id == bag]
            nodes = statement.nodes if named else []
            parents = {child: node for node in nodes for child in ast.iter_child_nodes(node)}
            yield from ((statement, parents[each], parents.get(parents[each])) for each in named)


def _role(parent: ast.AST, outer: ast.AST | None, name: str) -> tuple[str, ast.Call | None]:
    match parent, outer:
        case ast.keyword(arg=None), ast.Call():
            return "handed", outer
        case ast.Attribute(attr=method), ast.Call(args=[ast.Constant(key), *_]) if (
            method in _READERS
        ):
            return "read", outer if key == name else None
        case ast.Attribute(attr=method), _ if method in _HARMLESS_METHODS:
            return "harmless", None
        case ast.Subscript(slice=ast.Constant(key), ctx=use), _ if key != name or isinstance(
            use, ast.Load
        ):
            return "harmless", None
        case ast.Call(func=ast.Name(id=called)), _ if called in _HARMLESS_CALLS:
            return "harmless", None
        case ast.Compare() | ast.If() | ast.UnaryOp() | ast.FormattedValue(), _:
            return "harmless", None
    return "unknown", None


def _read_here(
    function: Function, name: str, read: ast.Call, context: Context, *, is_alone: bool
) -> parameters.Default:
    """`kwargs.pop("name", default)` and its like."""
    fallback = read.args[1] if read.args[1:] else None
    context = context.written(context.site.line, fallback or read)
    if not is_alone or (context.statement and context.statement.parent):
        raise context.unresolved(
            f"{function.name}() reads {name} from its keywords in several ways"
        )
    if fallback is None and syntax.last_name(read) == "pop":
        raise Absent(f"{function.name}({name}) is required: it has no default")
    context.world.step(f"{function.name} reads {context.text(read)}", context.site)
    value = evaluate.value_of(fallback, context) if fallback else Known(None, context.site)
    return parameters.Default(value, function, function.receiver)


def _handed_on(
    function: Function, name: str, call: ast.Call, context: Context
) -> parameters.Default:
    if syntax.keyword(call, name) or calls.bind(call).mappings[1:]:
        reason = f"{function.name}() sets {name} itself when it hands its keywords on"
        raise context.unresolved(reason)
    step = f"{function.name} hands its keywords to {context.text(call.func)}"
    context.world.step(step, context.site)
    method, base = syntax.last_name(call), hierarchy.base_call(call, function)
    if base and method == "__init__":
        found = parameters.of_constructor(base[0], name, base[1])
    else:
        with context.world.aside():
            callee = _inherited(*base, method) if base else _callee(call, function, context)
        found = parameters.default(callee, name)
    if taker := found.function:
        taken = calls.positional(taker.scope, is_bound=taker.context.owner is not None)
        is_filled = name in calls.bind(call, taken).named
    else:
        is_filled = bool(calls.bind(call).surplus)
    if is_filled:
        raise context.unresolved(f"{function.name}() may pass {name} by position")
    return found


def _inherited(cls: Class, after: Class | None, method: str) -> Function:
    if found := parameters.method(cls, method, after):
        return found
    raise Untraced(f"{method} of a base of {cls.name} cannot be traced", cls.site)


def _callee(call: ast.Call, function: Function, context: Context) -> Value:
    try:
        match call.func:
            case ast.Attribute(ast.Name(first), method) if (
                function.receiver and first == function.scope.receiver
            ):
                return attributes.on_class(function.receiver, method, context)
        return evaluate.value_of(call.func, context)
    except (Unresolved, Absent) as error:
        callee = context.text(call.func)
        reason = f"{function.name}() hands its keywords to {callee}, which cannot be traced"
        raise Untraced(reason, context.site) from error
