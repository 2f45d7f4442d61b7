"""The plain values inside a few kinds of object: settings, enum members, durations, partials."""

from __future__ import annotations

from datetime import timedelta

from probe.locate.engine.classes import (
    attributes,
    construction,
    fields,
    hierarchy,
    parameters,
    validation,
)
from probe.locate.engine.expressions import evaluate, operators
from probe.locate.engine.guards import patches
from probe.locate.engine.scopes import names
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Function,
    Instance,
    Known,
    Passed,
    Value,
)
from probe.python import calls

DURATION = Builtin("datetime.timedelta")
PARTIAL = Builtin("functools.partial")
_DURATION_UNITS = ("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")
_ALTERS_MEMBERS = frozenset({"__new__", "__init__", "value", "_value_", "_ignore_"})
_MEMBER_TYPES = {"enum.IntEnum": int, "enum.StrEnum": str, "builtins.int": int, "builtins.str": str}


def total_seconds(made: Instance, context: Context) -> Known:
    given = calls.bind(made.call, _DURATION_UNITS).named

    def seconds(*numbers: float) -> float:
        return timedelta(**dict(zip(given, numbers, strict=True))).total_seconds()

    operands = [evaluate.known(each, made.context) for each in given.values()]
    return operators.apply(seconds, operands, context)


def partial_default(made: Instance, name: str) -> parameters.Default:
    given = calls.bind(made.call)
    if node := given.named.get(name):
        context = made.context.written(node.lineno, node)
        context.world.step(f"{made.of.name} is given {name}={context.text(node)}", context.site)
        return parameters.Default(evaluate.value_of(node, context))
    if len(given.surplus) != 1:
        raise made.context.unresolved(f"partial() may pass {name} by position")
    return parameters.default(evaluate.value_of(given.surplus[0], made.context), name)


def member_value(holder: Value | None, name: str) -> Known | None:
    """`holder.name.value`, if that is a member of an enum that leaves its values as written."""
    if not (isinstance(holder, Class) and hierarchy.is_enum(holder)) or name.startswith("_"):
        return None
    value = names.in_scope(name, holder.body)
    if not isinstance(value, Known):
        return None
    for each in hierarchy.mro(holder):
        if isinstance(each, Class):
            if each.node.keywords or _ALTERS_MEMBERS.intersection(fields.declared_names(each)):
                return None
        elif not isinstance(each, Builtin) or (
            each.name != "enum.Enum" and _MEMBER_TYPES.get(each.name) is not type(value.value)
        ):
            return None
    return value


def attribute(made: Instance, name: str, context: Context) -> Value:
    """What the constructor left in an attribute that nothing stores again on import."""
    cls = made.of
    if not isinstance(cls, Class) or hierarchy.is_enum(cls):
        raise context.unresolved(f"it reads .{name} of an object")
    hierarchy.require_dependencies(cls)
    patches.check(made, name, context.world, None)
    _check_globals_are_final(made, name)
    passed = Passed.by(made.call, _positional(made, cls), made.context)
    is_generated = isinstance(parameters.constructor(cls), Class)
    if is_generated and any(fields.find(cls, each) is None for each in passed.named):
        raise context.unresolved(f"{cls.name} renames its arguments")
    making = construction.Construction(cls, passed)
    last = making.last(name)
    if not last or not last[-1].is_certain or (last[-1].field and not last[-1].value):
        return attributes.default(cls, name, context, making)
    value = attributes.on_instance(making, name, context)
    if last[-1].field:
        validation.check_argument(last[-1].field, value, cls, context)
    return value


def _check_globals_are_final(made: Instance, name: str) -> None:
    """A constructor is read with the globals that its module ends with."""
    context = made.context.in_module
    line = context.statement.line if context.statement else 0
    for variable, bindings in context.scope.bindings.items() if line else ():
        if bindings[-1].value and bindings[0].statement.line < line < bindings[-1].statement.line:
            is_read = (
                e.scope.is_function or e.scopes for e in context.module.file.mentioning(variable)
            )
            if any(is_read):
                raise made.context.unresolved(
                    f"{name} may depend on {variable}, which changes later"
                )


def _positional(made: Instance, cls: Class) -> list[str]:
    constructor = parameters.constructor(cls)
    if isinstance(constructor, Function):
        return calls.positional(constructor.scope, is_bound=True)
    is_in_order = len(hierarchy.readable(cls)) == 1 and not (
        {"kw_only", "KW_ONLY"} & cls.module.file.words
    )
    return list(parameters.names_of(cls)) if made.call.args and is_in_order else []
