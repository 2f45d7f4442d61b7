"""`Class.attribute`: a class attribute, a field, or what a constructor sets on the instance."""

from __future__ import annotations

import ast
from dataclasses import replace

from probe.errors import did_you_mean
from probe.locate.engine.classes import accessors, construction, fields, hierarchy, validation
from probe.locate.engine.guards import containers, hooks, patches, tables, uses, writes
from probe.locate.engine.outcomes import Absent, Cycle, NotScalar, Shadowed, Unresolved
from probe.locate.engine.scopes import names
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Dictionary,
    Function,
    Items,
    Known,
    Value,
)
from probe.python import syntax


def on_class(cls: Class, name: str, context: Context) -> Value:
    """What the expression `Class.name` gives."""
    for owner in hierarchy.search(cls):
        patches.check_class(owner, name)
        if binding := names.class_binding(name, owner):
            break
    else:
        raise missing(cls, name)
    if owner != cls:
        context.world.step(f"{cls.name} inherits {name} from {owner.name}", owner.site)
    hooks.check_class_hooks(cls, name)
    if binding.value and hierarchy.kind_of(owner) in ("pydantic", "attrs", "namedtuple"):
        declared = fields.declaration(owner, name)
        if declared and fields.is_field(declared):
            raise context.unresolved(f"{declared.label} is a field, and not a class attribute")
    value = names.in_scope(name, owner.body)
    if value is None:
        raise Absent(f'{cls.name} has no "{name}"')
    if isinstance(value, Known):
        _refuse_enum(cls, name)
    return replace(value, receiver=cls) if isinstance(value, Function) else value


def _refuse_enum(cls: Class, name: str) -> None:
    if hierarchy.is_enum(cls):
        reason = f"{cls.name}.{name} is an object (an enum member), not a plain value"
        raise NotScalar(reason, cls.site)


def default(
    cls: Class, name: str, context: Context, made: construction.Construction | None = None
) -> Value:
    """What `name` is on an instance that was made with no optional arguments."""
    made = made or construction.Construction.of(cls)
    with context.world.following((made, name), f"{cls.name}.{name}", cls.site):
        declared = _declaration(made, name)
        if declared is None:
            # A model refuses to store what it does not declare.
            owners = hierarchy.readable(cls)
            is_spelled = any(each.module.file.mentions(name) for each in owners)
            may_store = is_spelled or hierarchy.kind_of(cls) != "pydantic"
            if value := _stored(made, name, made.last(name)) if may_store else None:
                return value
            raise missing(cls, name)
        if (owner := declared.owner) != cls:
            context.world.step(f"{cls.name} inherits {name} from {owner.name}", owner.site)
        try:
            value = fields.default(declared)
        except Absent:
            # A hand-written constructor can supply what the field itself requires.
            if supplied := _stored(made, name, made.last(name)):
                return supplied
            raise
        if isinstance(value, Function):
            return accessors.of_property(made, value) or replace(value, receiver=cls)
        if isinstance(value, Known):
            _refuse_enum(cls, name)
            validation.check_default(declared, value, cls)
            _check_kept(made, name, value)
            return value.with_env(*made.env.get(name, ()))
        return value


def _declaration(
    made: construction.Construction, name: str, last: list[writes.Write] | None = None
) -> fields.Declaration | None:
    """What a standard base declares does not matter if the constructor stores the name anyway."""
    accessors.check_reads(made.cls, name)
    try:
        return declaration(made.cls, name)
    except hierarchy.StandardBase:
        if any(each.is_certain for each in (made.last(name) if last is None else last)):
            return None
        raise


def _stored(made: construction.Construction, name: str, last: list[writes.Write]) -> Value | None:
    if last and hierarchy.kind_of(made.cls) != "pydantic":
        accessors.check_stores(made.cls, name)
    return made.stored(name, last)


def _check_kept(made: construction.Construction, name: str, declared: Known) -> None:
    """A class attribute that the constructor may override is not surely what anyone gets."""
    cls = made.cls
    for base in hierarchy.mro(cls):
        if isinstance(base, hierarchy.Opaque) and isinstance(base.problem, Cycle | Shadowed):
            raise base.problem
    for write in reversed(made.last(name)):
        if isinstance(write.problem, Shadowed):
            raise write.problem
        if write.problem:
            continue
        if hierarchy.kind_of(cls) != "pydantic":
            accessors.check_stores(cls, name)
        if declared.value is None and _fills_in(write, name):
            continue
        if not construction.leaves(write, name, declared):
            raise overwritten(write, f"{cls.name}.{name} is {declared.value!r} on the class", name)


def overwritten(write: writes.Write, declared: str, name: str) -> Unresolved:
    if write.is_certain and (value := construction.peek(write, name)):
        return Unresolved(f"{declared}, but the constructor sets it to {value.value!r}", value.site)
    return Unresolved(f"{declared}, but {write.author} may overwrite it", write.site)


def _fills_in(write: writes.Write, name: str) -> bool:
    """`self.limit = self.limit or 5` replaces a None, which is shown beside the default.

    A None that only stands in for a required argument is no different from having no default.
    """
    if write.value is None or write.field or write.is_from_table:
        return False
    node, context = write.value.node, write.value.context
    if isinstance(node, ast.Name) and tables.is_users(node, context):
        return True
    read = (syntax.dotted_name(e) for each in (node, *write.tests) for e in ast.walk(each))
    return f"{context.scope.receiver}.{name}" in read


def of_receiver(node: ast.Attribute, context: Context) -> Value | None:
    """`self.name` while the object is being made, or else a class constant that nothing stores."""
    frame, method = context.frame, context.function
    variable = syntax.dotted_name(node.value)
    if not (frame and method) or variable in method.scope.bindings:
        return None
    name = uses.mangled(node.attr, method.scope)
    if frame.making and variable == frame.making.variable:
        made = frame.making.construction
        if name == "__class__":
            return made.cls
        return on_instance(made, name, context, syntax.end(node))
    cls = method.receiver
    if not cls or variable != method.scope.receiver or method.takes_class:
        return None
    declared = declaration(cls, name)
    if declared is None or fields.is_field(declared):
        return None
    is_stored = any(hooks.sets(each.scope, name) for each in hierarchy.readable(cls))
    return None if is_stored else on_class(cls, name, context)


def on_instance(
    made: construction.Construction, name: str, context: Context, at: syntax.Position | None = None
) -> Value:
    """At a point of the making, or else once the object is made."""
    cls = made.cls
    last = made.last(name, context if at else None, at)
    declared = _declaration(made, name, last)
    if declared and declared.binding and declared.binding.kind == "define":
        member = fields.default(declared)
        if isinstance(member, Function):
            member = replace(member, receiver=cls)
            return accessors.through_getter(made, member, context if at else None, at) or member
    if declared and all(each.problem for each in last):
        value = fields.default(declared)
        if isinstance(value, Dictionary | Items):
            containers.check(name, value, declared.owner.body)
    else:
        stored = _stored(made, name, last)
        if stored is None or isinstance(stored, Dictionary | Items):
            raise context.unresolved(f"{cls.name}.{name} is set only while the program runs")
        value = stored
    if declared and isinstance(value, Known):
        validation.check_default(declared, value, cls)
    return value


def declaration(cls: Class, name: str) -> fields.Declaration | None:
    hooks.check_class_hooks(cls, name)
    # A model's fields leave no class attribute, so a change to any base shows through them.
    for owner in hierarchy.readable(cls) if hierarchy.kind_of(cls) == "pydantic" else ():
        patches.check_class(owner, name)
    for owner in hierarchy.search(cls):
        patches.check_class(owner, name)
        declared = fields.declaration(owner, name)
        if declared is None:
            continue
        if fields.is_field(declared):
            return fields.find(cls, name) if hierarchy.kind_of(cls) != "plain" else declared
        if declared.binding:
            return declared
        if Builtin("typing.TypedDict") in hierarchy.mro(owner):
            raise Absent(f"{declared.label} is a TypedDict key, which has no default")
    return None


def missing(cls: Class, name: str) -> Absent | Unresolved:
    """Absent, unless something in the class could supply the name at run time."""
    known: set[str] = set()
    for owner in hierarchy.readable(cls):
        known.update(fields.declared_names(owner))
        lines = range(owner.node.lineno, syntax.end(owner.node)[0] + 1)
        for statement in owner.module.file.mentioning(name):
            targets = (e.target for e in statement.bindings if isinstance(e.target, ast.Attribute))
            if statement.line in lines and any(each.attr == name for each in targets):
                site = owner.site._replace(line=statement.line)
                return Unresolved(f"{cls.name}.{name} is set only while the program runs", site)
        hooked = [owner, *hooks.metaclass_order(owner)]
        if any("__getattr__" in each.scope.bindings for each in hooked):
            reason = f'{cls.name} has a __getattr__, which might supply "{name}"'
            return Unresolved(reason, owner.site)
        if hooks.makes_attributes(owner):
            reason = f'{owner.name} makes attributes at run time, maybe "{name}"'
            return Unresolved(reason, owner.site)
    if name in known:
        return Absent(f"{cls.name}.{name} is declared with no default")
    return Absent(f'{cls.name} has no "{name}"{did_you_mean(name, known)}')
