"""The calls whose result can be told: casts, environment fallbacks, wrappers and small helpers."""

import ast
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from importlib.util import resolve_name
from typing import Any

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.expressions import (
    environment,
    evaluate,
    functions,
    identity,
    objects,
    operators,
)
from probe.locate.engine.guards import tables
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.scopes import imports
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Deferred,
    Dictionary,
    Function,
    Instance,
    Items,
    Known,
    Value,
    env_of,
    with_env,
)
from probe.model.readings import Scalar
from probe.python.calls import bind

_CASTS: dict[str, Callable[..., Any]] = {
    "builtins.int": int,
    "builtins.float": float,
    "builtins.str": str,
    "builtins.bool": bool,
}
_PURE: dict[str, Callable[..., Any]] = {
    "builtins.abs": abs,
    "builtins.len": len,
    "builtins.max": max,
    "builtins.min": min,
    # A huge count of digits would take for ever.
    "builtins.round": lambda number, *digits: round(number, *(max(each, -400) for each in digits)),
    "math.ceil": math.ceil,
    "math.floor": math.floor,
}
_STRING_METHODS = frozenset(
    {"lower", "upper", "strip", "lstrip", "rstrip", "startswith", "endswith", "isdigit"}
)
_ENVIRONMENT = frozenset({"os.getenv", "os.environ.get"})
# Methods that would make a subclass of int differ from the int that it wraps.
_ALTERS_NUMBER = frozenset(
    {"__new__", "__init__", "__int__", "__index__", "__eq__", "__lt__", "__gt__"}
)


def result_of(call: ast.Call, context: Context) -> Value:
    if isinstance(call.func, ast.Attribute) and (found := _method(call, call.func, context)):
        return found
    with context.world.aside():
        callee = evaluate.value_of(call.func, context)
    return call_value(callee, call, context)


def call_value(callee: Value, call: ast.Call, context: Context) -> Value:
    if isinstance(callee, Class):
        wrapped = _wrapped_type(callee)
        return _builtin(wrapped, call, context) if wrapped else Instance(call, callee, context)
    if (given := bind(call)).starred or given.mappings:
        raise context.unresolved("it unpacks arguments into a call")
    if isinstance(callee, Builtin):
        return _builtin(callee, call, context)
    if isinstance(callee, Function):
        return functions.call(callee, call, context)
    raise context.unresolved(f"it calls {context.text(call.func)}, which is not followed")


def _wrapped_type(cls: Class) -> Builtin | None:
    """The scalar type of which the class is a plain subclass."""
    with cls.context.world.aside():
        *own, last = hierarchy.mro(cls)
    if not (isinstance(last, Builtin) and last.name in _CASTS):
        return None
    for each in own:
        if not isinstance(each, Class) or each.node.decorator_list or each.node.keywords:
            return None
        if _ALTERS_NUMBER & each.scope.bindings.keys():
            return None
    return last


def _builtin(callee: Builtin, call: ast.Call, context: Context) -> Value:
    name, args = callee.name, call.args
    if name in _ENVIRONMENT:
        return _environment(call, context)
    if name == "importlib.import_module":
        return _import_module(call, context)
    if name in ("builtins.dict", "collections.OrderedDict") and not args[1:]:
        return _dictionary(call, context)
    if call.keywords:
        return _instance(callee, call, context)
    if name == "builtins.pow" and len(args) == 2:
        return evaluate.value_of(ast.BinOp(args[0], ast.Pow(), args[1]), context)
    if name in _CASTS or name in _PURE:
        operands = [evaluate.known(arg, context) for arg in args]
        result = operators.apply((_CASTS | _PURE)[name], operands, context)
        # A cast leaves the literal where it was written.
        return replace(result, site=operands[0].site) if name in _CASTS and operands else result
    match name, args:
        case ("typing.cast", [_, inner]) | ("types.MappingProxyType", [inner]):
            return evaluate.value_of(inner, context)
        case "sys.intern", [inner]:
            return evaluate.known(inner, context)
        case "builtins.getattr", [owner, attribute]:
            wanted = str(evaluate.selector(evaluate.known(attribute, context), context).value)
            return evaluate.attribute(evaluate.value_of(owner, context), wanted, context)
        case "builtins.isinstance", [subject, kind]:
            held = evaluate.value_of(subject, context)
            answer = identity.is_instance(held, kind, context)
            return Known(answer, context.site, tuple(env_of(held)))
    return _instance(callee, call, context)


def _dictionary(call: ast.Call, context: Context) -> Dictionary:
    entries: dict[Scalar, Deferred] = {}
    for each in call.args:
        entries |= evaluate.entries(evaluate.value_of(each, context), context)
    entries |= {given.arg: evaluate.defer(given.value, context) for given in call.keywords}
    return Dictionary(entries, context.site)


def _instance(callee: Builtin, call: ast.Call, context: Context) -> Instance:
    if callee not in (Builtin("builtins.object"), objects.DURATION, objects.PARTIAL):
        name = callee.name.removeprefix("builtins.")
        raise context.unresolved(
            f"it calls {name}(), whose result is an object or is known only at run time"
        )
    return Instance(call, callee, context)


def _environment(call: ast.Call, context: Context) -> Value:
    key, fallback = map(bind(call, ("key", "default")).named.get, ("key", "default"))
    variable = environment.unset_variable(key, context)
    value = evaluate.value_of(fallback, context) if fallback else Known(None, context.site)
    return with_env(value, variable)


def _import_module(call: ast.Call, context: Context) -> Value:
    given = map(bind(call, ("name", "package")).named.get, ("name", "package"))
    parts = (evaluate.known(node, context) if node else None for node in given)
    name, package = (evaluate.selector(each, context).value if each else None for each in parts)
    if isinstance(name, str) and isinstance(package, str | None):
        with suppress(ImportError):
            return imports.module_value(resolve_name(name, package), context)
    raise context.unresolved("it imports a module that cannot be told")


def _method(call: ast.Call, method: ast.Attribute, context: Context) -> Value | None:
    """A method of a table, a string or a duration. None for anything else."""
    name = method.attr
    is_read = name in ("get", "pop") and call.args and not call.keywords
    try:
        with context.world.aside():
            receiver = evaluate.value_of(method.value, context)
    except Unresolved as error:
        if not is_read:
            raise
        found = tables.entry(method.value, call.args[0], context, error)
        return evaluate.force(found) if found else _fallback(call, context)
    match receiver:
        case Dictionary() if is_read:
            with context.world.aside():
                key = evaluate.known(call.args[0], context)
            return evaluate.entry_of(receiver, key, context) or _fallback(call, context)
        case Known() if name in _STRING_METHODS and not call.keywords:
            operands = [receiver, *(evaluate.known(arg, context) for arg in call.args)]
            return operators.apply(getattr(str, name), operands, context)
        case Known() | Dictionary():
            raise context.unresolved(f"it calls .{name}(), which is not followed")
        case Instance(of=objects.DURATION) if name == "total_seconds":
            return objects.total_seconds(receiver, context)
    return None


def _fallback(read: ast.Call, context: Context) -> Value:
    """What `get` or `pop` gives for a key that is not there."""
    return evaluate.value_of(read.args[1], context) if read.args[1:] else Known(None, context.site)


def from_factory(factory: ast.expr, context: Context) -> Value:
    """What a field's `default_factory` returns. It runs after the module is imported."""
    later = Context(context.world, context.site)
    if isinstance(factory, ast.Lambda):
        if any(ast.iter_child_nodes(factory.args)):
            raise context.unresolved("its default is computed from other fields")
        return evaluate.value_of(factory.body, later.written(context.site.line, factory.body))
    with context.world.aside():
        callee = evaluate.value_of(factory, context)
    if isinstance(callee, Builtin) and callee.name in ("builtins.list", "builtins.tuple"):
        return Items((), context.site, callee.name.removeprefix("builtins."))
    return call_value(callee, ast.Call(factory, [], []), later)
