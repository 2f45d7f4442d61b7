"""A parameter that a function takes through `**kwargs`, to read itself or to hand on."""

from __future__ import annotations

import ast

from probe.locate.engine.classes import attributes, hierarchy, parameters
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.scopes import bodies, names
from probe.locate.engine.values import Class, Context, Function, Known, Value
from probe.locate.syntax import bindings
from probe.locate.syntax.arguments import bind
from probe.locate.syntax.bindings import FunctionNode, start
from probe.locate.syntax.outcomes import Absent, Unresolved

_READERS = frozenset({"get", "pop", "setdefault"})
_HARMLESS_METHODS = frozenset({"items", "keys", "values"})
_HARMLESS_CALLS = frozenset({"bool", "len", "list", "set", "sorted", "repr", "str"})


class Untraced(Unresolved):
    """Nothing shows where the keyword arguments go."""


def default(function: Function, name: str) -> parameters.Default:
    assert function.node.args.kwarg
    bag = function.node.args.kwarg.arg
    parents = bindings.parents(ast.walk(function.node))
    uses = sorted(
        (node for node in parents if isinstance(node, ast.Name) and node.id == bag), key=start
    )
    reads: list[ast.Call] = []
    handed: list[ast.Call] = []
    for use in uses:
        role, call = _role(use, name, parents)
        if role == "unknown":
            site = function.context.written(use.lineno, None).site
            raise Unresolved(f"{function.name}() may change {name} in **{bag}", site)
        if call:
            (reads if role == "read" else handed).append(call)
    if reads:
        return _read_here(function, name, reads, handed, parents)
    if not handed:
        raise Untraced(
            f"{function.name}() may take {name} through **{bag}, which cannot be traced",
            function.site,
        )
    found = [_handed_on(function, name, call, _statement(call, parents)) for call in handed]
    if any(other.value != found[0].value for other in found):
        raise Unresolved(f"{function.name}() hands **{bag} to several functions", function.site)
    return found[0]


def _role(use: ast.Name, name: str, parents: dict[ast.AST, ast.AST]) -> tuple[str, ast.Call | None]:
    parent = parents[use]
    outer = parents.get(parent)
    match parent, outer:
        case ast.keyword(arg=None), ast.Call():
            return "handed", outer
        case ast.Attribute(attr=method), ast.Call(args=[ast.Constant(key), *_]) if (
            method in _READERS
        ):
            return "read", outer if key == name else None
        case ast.Attribute(attr=method), _ if method in _HARMLESS_METHODS:
            return "harmless", None
        case ast.Subscript(slice=ast.Constant(key)), _ if key != name or isinstance(
            parent.ctx, ast.Load
        ):
            return "harmless", None
        case ast.Call(func=ast.Name(id=called)), _ if called in _HARMLESS_CALLS:
            return "harmless", None
        case ast.Compare() | ast.If() | ast.UnaryOp() | ast.FormattedValue(), _:
            return "harmless", None
    return "unknown", None


def _statement(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> ast.stmt:
    while not isinstance(node, ast.stmt):
        node = parents[node]
    return node


def _read_here(
    function: Function,
    name: str,
    reads: list[ast.Call],
    handed: list[ast.Call],
    parents: dict[ast.AST, ast.AST],
) -> parameters.Default:
    """`kwargs.pop("name", default)` and its like."""
    read, statement = reads[0], _statement(reads[0], parents)
    fallback = read.args[1] if read.args[1:] else None
    context = bodies.DefaultCall(function).context(statement, fallback or read)
    method = bindings.last_name(read)
    # After a mere look, the function that gets the rest still applies a default of its own.
    if len(reads) > 1 or statement not in function.node.body or (method == "get" and handed):
        raise context.unresolved(
            f"{function.name}() reads {name} from its keywords in several ways"
        )
    if fallback is None and method == "pop":
        raise Absent(f"{function.name}({name}) is required: it has no default")
    context.world.step(f"{function.name} reads {context.text(read)}", context.site)
    value = evaluate.value_of(fallback, context) if fallback else Known(None, context.site)
    return parameters.Default(value, function, function.receiver)


def _handed_on(
    function: Function, name: str, call: ast.Call, statement: ast.stmt
) -> parameters.Default:
    context = bodies.DefaultCall(function).context(statement, call)
    if bindings.keyword(call, name) or sum(given.arg is None for given in call.keywords) > 1:
        raise context.unresolved(
            f"{function.name}() sets {name} itself when it hands its keywords on"
        )
    context.world.step(
        f"{function.name} hands its keywords to {context.text(call.func)}", context.site
    )
    method = bindings.last_name(call)
    base = base_call(call, function)
    if base and method == "__init__":
        found = parameters.of_constructor(base[0], name, base[1])
    else:
        with context.world.aside():
            callee = (
                _inherited(base[0], base[1], method) if base else _callee(call, function, statement)
            )
        found = parameters.default(callee, name, context)
    if _may_fill_by_position(call, found.function, name):
        raise context.unresolved(f"{function.name}() may pass {name} by position")
    return found


def _may_fill_by_position(call: ast.Call, callee: Function | None, name: str) -> bool:
    if callee is None:
        return bool(bind(call).surplus)
    receivers = 1 if callee.context.owner else 0
    return name in bind(call, bindings.positional_names(callee.node)[receivers:]).named


def base_call(call: ast.Call, function: Function) -> tuple[Class, Class | None] | None:
    """For `super().m()` or `Base.__init__()`: the class to search, and where to start after."""
    owner = function.context.owner
    if not (owner and isinstance(call.func, ast.Attribute)):
        return None
    match call.func.value:
        case ast.Call(func=ast.Name(id="super"), args=args):
            if args and not bindings.is_name(args[0], owner.name):
                raise Unresolved(
                    f"{function.name} skips a base in its call of super()", function.site
                )
            return function.receiver or owner, owner
        case other if call.func.attr == "__init__":
            base = evaluate.value_of(other, Context.of(owner.module, function.context.world))
            receiver = function.receiver or owner
            order = hierarchy.readable(receiver)
            if isinstance(base, Class) and base in order[1:]:
                is_next = hierarchy.readable(base) == order[order.index(base) :]
                return (receiver, order[order.index(base) - 1]) if is_next else (base, None)
            return (base, None) if isinstance(base, Class) else None
    return None


def _inherited(cls: Class, after: Class | None, method: str) -> Value:
    for owner in hierarchy.search(cls, after):
        binding = names.class_binding(method, owner)
        if isinstance(binding, FunctionNode):
            return Function(binding, owner.inside(binding), cls)
        if binding:
            break
    raise Untraced(f"{method} of a base of {cls.name} cannot be traced", cls.site)


def _callee(call: ast.Call, function: Function, statement: ast.stmt) -> Value:
    context = bodies.DefaultCall(function).context(statement, call.func)
    receiver = bindings.positional_names(function.node)[:1] if function.receiver else []
    try:
        match call.func:
            case ast.Name(id="cls") if function.receiver and receiver == ["cls"]:
                return function.receiver
            case ast.Attribute(value=ast.Name(id=first)) if function.receiver and receiver == [
                first
            ]:
                return attributes.on_class(function.receiver, call.func.attr, context)
        return evaluate.value_of(call.func, context)
    except (Unresolved, Absent) as error:
        callee = context.text(call.func)
        reason = f"{function.name}() hands its keywords to {callee}, which cannot be traced"
        raise Untraced(reason, context.site) from error


def count_uses(name: str, node: FunctionNode) -> int:
    return sum(bindings.is_name(each, name) for each in ast.walk(node))
