"""The plain values inside a few kinds of object: settings, enum members, durations, partials."""

from __future__ import annotations

import ast
from collections.abc import Sequence
from datetime import timedelta

from probe.locate.engine.classes import (
    attributes,
    construction,
    fields,
    hierarchy,
    instances,
    parameters,
    validation,
)
from probe.locate.engine.expressions import evaluate, operators
from probe.locate.engine.guards import hooks, patches
from probe.locate.engine.scopes import bodies, names, runs
from probe.locate.engine.values import Builtin, Class, Context, Function, Instance, Known, Value
from probe.locate.syntax import bindings
from probe.locate.syntax.arguments import Bound, bind
from probe.locate.syntax.bindings import FunctionNode

DURATION = Builtin("datetime.timedelta")
PARTIAL = Builtin("functools.partial")
_DURATION_UNITS = ("days", "seconds", "microseconds", "milliseconds", "minutes", "hours", "weeks")
_ALTERS_MEMBERS = frozenset({"__new__", "__init__", "value", "_value_", "_ignore_"})
_MEMBER_TYPES = {"enum.IntEnum": int, "enum.StrEnum": str, "builtins.int": int, "builtins.str": str}


def _arguments(made: Instance, names: Sequence[str] = ()) -> Bound:
    given = bind(made.call, names)
    if given.unpacked:
        raise made.context.unresolved("it unpacks arguments into a call")
    return given


def total_seconds(made: Instance, context: Context) -> Known:
    given = _arguments(made, _DURATION_UNITS).named

    def seconds(*numbers: float) -> float:
        return timedelta(**dict(zip(given, numbers, strict=True))).total_seconds()

    operands = [evaluate.known(each, made.context) for each in given.values()]
    return operators.apply(seconds, operands, context)


def partial_default(made: Instance, name: str) -> parameters.Default:
    given = _arguments(made)
    if name in given.named:
        return parameters.Default(_passed(made, name, given.named[name]))
    if len(given.surplus) != 1:
        raise made.context.unresolved(f"partial() may pass {name} by position")
    return parameters.default(evaluate.value_of(given.surplus[0], made.context), name, made.context)


def _passed(made: Instance, name: str, node: ast.expr) -> Value:
    context = made.context.written(node.lineno, node)
    context.world.step(f"{made.of.name} is given {name}={context.text(node)}", context.site)
    return evaluate.value_of(node, context)


def member_value(holder: Value | None, name: str) -> Known | None:
    """`holder.name.value`, if that is a member of an enum that leaves its values as written."""
    if not (isinstance(holder, Class) and hierarchy.is_enum(holder)) or name.startswith("_"):
        return None
    value = names.in_class(name, holder, Context(holder.context.world, holder.site, None, holder))
    if not isinstance(value, Known):
        return None
    for each in hierarchy.lineage(holder):
        if isinstance(each, Class):
            if each.node.keywords or _ALTERS_MEMBERS.intersection(fields.declared_names(each)):
                return None
        elif not isinstance(each, Builtin) or (
            each.name != "enum.Enum" and _MEMBER_TYPES.get(each.name) is not type(value.value)
        ):
            return None
    return value


def own_constant(node: ast.Attribute, context: Context) -> Value | None:
    """`self.NAME` in a method, for a class attribute that no method stores."""
    if not isinstance(context.locals, bodies.DefaultCall | runs.Invocation):
        return None
    run = context.locals
    if isinstance(run, runs.Invocation) and run.making and run.is_being_made(node.value):
        name = runs.mangled(node.attr, run.function)
        return run.making.read(name, (*run.moment, bindings.start(node)), context)
    method, name = context.locals.function, node.attr
    cls = method.receiver
    if not (cls and bindings.is_name(node.value, "self")):
        return None
    if not instances.is_own_attribute(node, method.node, name):
        return None
    declared = attributes.declaration(cls, name, context)
    if declared is None or fields.is_field(declared):
        return None
    if any(hooks.sets(holder.node, name) for holder in hierarchy.readable(cls)):
        return None
    return attributes.on_class(cls, name, context)


def attribute(made: Instance, name: str, context: Context) -> Value:
    """What the constructor left in an attribute that no searched module stores again."""
    cls = made.of
    if not isinstance(cls, Class) or hierarchy.is_enum(cls):
        raise context.unresolved(f"it reads .{name} of an object")
    hierarchy.require_dependencies(cls)
    hooks.check_class_hooks(cls, name)
    patches.check_object(made, name, context)
    patches.check_patches(made, name, context)
    _check_only_constructed(cls, name, context)
    constructor = parameters.constructor(cls)
    if isinstance(constructor, Class):
        return _field(made, cls, name, context)
    if isinstance(constructor, Function) and hierarchy.kind_of(cls) == "plain":
        given = _arguments(made, bindings.positional_names(constructor.node)[1:]).named
        deferred = {key: evaluate.defer(node, made.context) for key, node in given.items()}
        # Arguments that go on to a base through `*args` or `**kwargs` are not tracked.
        is_tracked = not (constructor.node.args.vararg or constructor.node.args.kwarg)
        if is_tracked and (value := construction.Construction(cls, deferred).stored(name)):
            return value
    if made.call.args or made.call.keywords:
        raise context.unresolved(f"it reads .{name} of an object")
    return attributes.default(cls, name, context)


def _check_only_constructed(cls: Class, name: str, context: Context) -> None:
    for holder in hierarchy.readable(cls):
        for method in instances.methods(holder):
            is_hook = method.name in (name, "__new__", "__setattr__", "__getattribute__") or any(
                "validator" in bindings.last_name(each) for each in method.decorator_list
            )
            if is_hook or (method.name != "__init__" and _may_store(method, name)):
                raise context.unresolved(f"{holder.name}.{method.name} may change {name}")


def _may_store(method: FunctionNode, name: str) -> bool:
    match bindings.without_docstring(method.body):
        case [ast.Return(ast.Dict(values=held))]:
            return any(hooks.sets(each, name) for each in held)
    return hooks.sets(method, name)


def _field(made: Instance, cls: Class, name: str, context: Context) -> Value:
    by_position = bool(made.call.args)
    if by_position and (
        len(hierarchy.readable(cls)) > 1 or cls.module.source.matches("kw_only", "KW_ONLY")
    ):
        raise context.unresolved(f"{name} may be passed by position to {cls.name}")
    given = _arguments(made, parameters.names_of(cls) if by_position else ()).named
    declared = fields.find(cls, name)
    specifier = declared.specifier if declared else None
    options = [str(each.arg) for each in specifier.keywords] if specifier else []
    is_renamed = any(fields.find(cls, key) is None for key in given)
    if is_renamed or any("alias" in each or each == "converter" for each in options):
        raise context.unresolved(f"{cls.name} renames or converts its arguments")
    deferred = {key: evaluate.defer(node, made.context) for key, node in given.items()}
    trace = construction.Construction(cls, deferred).trace(name)
    if overwrite := next((each for each in trace.made if not each.field), None):
        raise construction.not_followed(overwrite, name)
    if name not in given:
        return attributes.default(cls, name, context)
    value = _passed(made, name, given[name])
    decorator = hierarchy.field_decorator(cls)
    validates = "pydantic" in (
        hierarchy.decorator_name(decorator, cls) if decorator else hierarchy.kind_of(cls)
    )
    if validates and not (
        declared and isinstance(value, Known) and validation.keeps(declared, value)
    ):
        raise context.unresolved(f"{cls.name}.{name} is converted by validation")
    return value
