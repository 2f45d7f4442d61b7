"""`callable(parameter)`: the default of a parameter of a function, method or constructor."""

from __future__ import annotations

import ast
from contextlib import suppress
from dataclasses import dataclass, replace

from probe.errors import did_you_mean
from probe.locate.engine.classes import (
    attributes,
    construction,
    fields,
    forwarding,
    hierarchy,
    validation,
)
from probe.locate.engine.expressions import conditions, evaluate, objects
from probe.locate.engine.guards import hooks, patches, uses, writes
from probe.locate.engine.outcomes import Absent, Unresolved
from probe.locate.engine.scopes import names
from probe.locate.engine.values import Class, Function, Instance, Known, Passed, Value, site_of
from probe.python import syntax


@dataclass(frozen=True)
class Default:
    value: Value
    function: Function | None = None
    """The function whose body receives the value; None for a generated constructor."""
    owner: Class | None = None


def default(callee: Value, name: str) -> Default:
    if isinstance(callee, Class):
        found = of_constructor(callee, name)
        if isinstance(found.value, Known):
            _check_kept(callee, name, found.value, found.function)
        return found
    if isinstance(callee, Function):
        return of_function(callee, name)
    if isinstance(callee, Instance) and callee.of == objects.PARTIAL:
        return objects.partial_default(callee, name)
    what = "a constant" if isinstance(callee, Known) else "not a function or class that can be read"
    reason = f"({name}) names a parameter, but what comes before it is {what}"
    raise Unresolved(reason, site_of(callee))


def _check_kept(cls: Class, name: str, default: Known, taker: Function | None) -> None:
    """A parameter's default counts for nothing if its attribute is then set to something else."""
    made = construction.Construction.of(cls)

    def depends(write: writes.Write) -> bool:
        # A test of the parameter leads to a replacement for None, but overrides a number.
        read = [*write.tests] if default.value is None or not write.is_certain else []
        read += [write.value.node] if write.value else []
        words = (syntax.spelling(node).strip("_") for each in read for node in ast.walk(each))
        return bool(write.field) or name.strip("_") in words

    for write in made.last(name):
        if not (write.problem or depends(write) or construction.leaves(write, name, default)):
            with cls.world.aside():
                is_stored = any(map(depends, made.history(name)))
            if is_stored or (taker and name in _unused(taker)):
                raise attributes.overwritten(
                    write, f"{cls.name}({name}) is {default.value!r}", name
                )


def _unused(function: Function) -> set[str]:
    used = {each.id for each in ast.walk(function.node) if isinstance(each, ast.Name)}
    return set() if "locals" in used else set(_named(function)) - used


def _named(function: Function) -> list[str]:
    taken = function.scope.parameters.items()
    return [name for name, each in taken if each.kind in ("positional", "keyword")]


def constructor(cls: Class, after: Class | None = None) -> Function | Class | None:
    """The `__init__` that runs, or the class whose fields generate it."""
    for owner in hierarchy.search(cls, after):
        if owner != cls and _is_behind_model(owner, cls):
            break
        if _generates_constructor(owner):
            return owner
        if own := _method(owner, "__init__", cls):
            return own
    return cls if hierarchy.kind_of(cls) == "pydantic" else None


def _is_behind_model(owner: Class, cls: Class) -> bool:
    """pydantic's own constructor does not call those of the bases that come after it."""
    order = hierarchy.mro(cls)
    models = [position for position, each in enumerate(order) if each in hierarchy.MODELS]
    return bool(models) and order.index(owner) > models[-1]


def method(cls: Class, name: str, after: Class | None) -> Function | None:
    """The one that a look-up finds."""
    found = (_method(owner, name, cls) for owner in hierarchy.search(cls, after))
    return next(filter(None, found), None)


def _method(owner: Class, name: str, receiver: Class) -> Function | None:
    patches.check_class(owner, name)
    binding = names.class_binding(name, owner)
    if binding is None:
        return None
    here = owner.body.at(binding.statement)
    if not (scope := binding.statement.defined) or scope.is_class:
        raise here.unresolved(f"{owner.name}.{name} is not a plain method")
    return Function(scope, here, receiver)


def _generates_constructor(owner: Class) -> bool:
    decorator = hierarchy.field_decorator(owner)
    if decorator is None:
        is_own = names.class_binding("__init__", owner)
        return not is_own and hierarchy.kind_of(owner) == "namedtuple"
    option = syntax.keyword(decorator, "init") if isinstance(decorator, ast.Call) else None
    if option is not None and not conditions.truth(option, owner.context, option).value:
        return False
    # Only the old attr.s overwrites a constructor that the class defines.
    overwrites = syntax.last_name(decorator) in ("s", "attrs")
    return overwrites or not names.class_binding("__init__", owner)


def of_constructor(cls: Class, name: str, after: Class | None = None) -> Default:
    hooks.check_class_hooks(cls, name)
    found = constructor(cls, after)
    if after is None:
        _refuse_unknown_fields(cls, name, found)
    if isinstance(found, Function):
        if found.context.owner != cls:
            cls.context.world.step(f"{cls.name} is constructed by {found.name}", found.site)
        return _of_init(found, name, cls)
    if found is not None:
        return _of_field(found, name, cls)
    if maker := method(cls, "__new__", after):
        return of_function(maker, name)
    raise Absent(f'{cls.name}() has no parameter "{name}"')


def _of_init(function: Function, name: str, cls: Class) -> Default:
    try:
        return of_function(function, name)
    except Unresolved:
        value = None if name in _named(function) else _option(cls, name)
        if value is None:
            raise
        return Default(value, owner=cls)


def _option(cls: Class, name: str) -> Known | None:
    """The default of a keyword that `__init__` lays over a table, and stores under its own name."""
    made = construction.Construction.of(cls)
    with suppress(Unresolved):
        value = made.stored(name, last := made.last(name))
        if isinstance(value, Known) and last[-1].is_from_table:
            # It is an option only if giving it makes a difference.
            changed = construction.Construction(cls, Passed(unknown=frozenset([name]))).last(name)
            if not all(construction.leaves(each, name, value) for each in changed):
                return value
    return None


def _refuse_unknown_fields(cls: Class, name: str, found: Function | Class | None) -> None:
    """A decorator or metaclass that we do not know may build a constructor from annotations."""
    holder = found.context.owner if isinstance(found, Function) else found
    if holder == cls:
        return
    order = hierarchy.readable(cls)
    nearer = order[: order.index(holder)] if holder in order else order
    if not any(fields.declaration(owner, name) for owner in nearer):
        return
    for owner in order:
        meta = hierarchy.metaclass(owner)
        unknown = hierarchy.has_unknown_decorator(owner)
        if hierarchy.kind_of(owner) != "pydantic" and (
            (unknown and owner in nearer)
            or (meta and not evaluate.builtin_name(meta, owner.context))
        ):
            raise Unresolved(
                f"the constructor of {cls.name} may be generated by code that is not followed",
                owner.site,
            )


def _of_field(owner: Class, name: str, cls: Class) -> Default:
    declared = fields.for_parameter(owner, name)
    if declared is None:
        fields.check_no_other_names(owner, name)
        known = _declared_in_bases(owner)
        raise Absent(f'{cls.name}() has no parameter "{name}"{did_you_mean(name, known)}')
    # A model's subclass reads its bases' attributes again, so it sees a later change to them.
    rereads = declared.owner != cls and hierarchy.kind_of(cls) == "pydantic"
    for holder in hierarchy.readable(cls) if rereads else dict.fromkeys([cls, declared.owner]):
        patches.check_class(holder, declared.name)
    if declared.owner != cls:
        cls.context.world.step(
            f"{cls.name} inherits {name} from {declared.owner.name}", declared.owner.site
        )
    value = fields.default(declared)
    if isinstance(value, Known):
        validation.check_default(declared, value, cls)
    return Default(value, owner=cls)


def of_function(function: Function, name: str) -> Default:
    world = function.context.world
    with world.following((function.node, name, "parameter"), function.name, function.site):
        hooks.check_function(function, name)
        if (declared := _declared(function, name)) is not None:
            return declared
        if function.node.args.kwarg is None:
            known = _named(function)
            raise Absent(f'{function.name}() has no parameter "{name}"{did_you_mean(name, known)}')
        return _through_keywords(function, name)


def _declared(function: Function, name: str) -> Default | None:
    for written in _named(function):
        if name not in (written, uses.mangled(written, function.scope)):
            continue
        parameter = function.scope.parameters[written]
        arg, node = parameter.node, parameter.default
        if node is None:
            raise Absent(f"{function.name}({name}) is required: it has no default")
        context = function.context.written(arg.lineno, node)
        context.world.step(f"{function.name}({name}={context.text(node)})", context.site)
        return Default(evaluate.value_of(node, context), function, function.receiver)
    return None


def _through_keywords(function: Function, name: str) -> Default:
    """The body decides; an overload speaks only where it agrees, or the body says nothing."""
    promised = []
    for overload in _overloads(function):
        with function.context.world.aside(), suppress(Absent, Unresolved):
            declared = _declared(overload, name)
            if declared and isinstance(declared.value, Known):
                promised.append(declared.value)
    if len({repr(each.value) for each in promised}) != 1:
        return forwarding.default(function, name)
    try:
        actual = forwarding.default(function, name)
    except forwarding.Untraced:
        actual = None
    if actual and not (isinstance(actual.value, Known) and actual.value.value == promised[0].value):
        return actual
    function.context.world.step(f"an overload of {function.name} declares {name}", promised[0].site)
    return Default(promised[0], function, function.receiver)


def _overloads(function: Function) -> list[Function]:
    context = function.context
    defined = (each.statement.defined for each in context.scope.bindings[function.scope.name])
    return [
        replace(function, scope=each) for each in defined if each and "overload" in each.decorators
    ]


def names_of(cls: Class) -> tuple[str, ...]:
    """The named parameters of a class's constructor."""
    found = constructor(cls)
    if isinstance(found, Function):
        return tuple(_named(found)[1:])
    if found is None:
        return ()
    return tuple(name for name in _declared_in_bases(found) if fields.for_parameter(found, name))


def _declared_in_bases(cls: Class) -> list[str]:
    """And in the class itself, in the order of a generated constructor."""
    owners = reversed(hierarchy.readable(cls))
    return list(dict.fromkeys(name for owner in owners for name in fields.declared_names(owner)))
