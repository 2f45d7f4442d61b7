"""Code between an instance and its attribute: properties, `__setattr__` and `__getattribute__`."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from probe.locate.engine.classes import construction, hierarchy
from probe.locate.engine.expressions import evaluate, functions
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.scopes import branches
from probe.locate.engine.values import Class, Context, Deferred, Function, Known, Passed, Value
from probe.python import calls, classes, flow, syntax
from probe.python.index import Statement
from probe.python.stores import stores

_GETTERS = frozenset({"builtins.property", "functools.cached_property"})


def check_reads(cls: Class, name: str) -> None:
    """A `__getattribute__` must return what the ordinary look-up gave."""
    for hook, reached in _hooks(cls, "__getattribute__", name):
        for statement in reached:
            node = statement.node
            if isinstance(node, ast.Return) and not _is_lookup(node.value, hook, reached):
                raise _may_change(hook, statement.line, name)


def check_stores(cls: Class, name: str) -> None:
    """A `__setattr__` must store the value that it was given."""
    for hook, reached in _hooks(cls, "__setattr__", name):
        taken = calls.positional(hook.scope)
        if len(taken) != 3:
            raise _may_change(hook, hook.scope.line, name)
        is_stored = False
        for statement in reached:
            stored = [syntax.dotted_name(each) for each in _stored_under(taken[1], statement)]
            is_stored = is_stored or bool(stored)
            if _bound_by([statement]) & set(taken) or set(stored) - {taken[2]}:
                raise _may_change(hook, statement.line, name)
        # A class that refuses every store is filled in some other way, which is read as it is.
        if not is_stored and not isinstance(hook.node.body[-1], ast.Raise):
            raise _may_change(hook, hook.scope.line, name)


def _may_change(hook: Function, line: int, name: str) -> Unresolved:
    return hook.context.written(line, None).unresolved(f"{hook.name} may change {name}")


def _hooks(cls: Class, method: str, name: str) -> Iterator[tuple[Function, list[Statement]]]:
    """Each with the statements that may run when it is called for this name."""
    for hook in hierarchy.in_every_class(cls, method):
        asked = Deferred(ast.Constant(name), hook.context)
        passed = Passed(dict.fromkeys(calls.positional(hook.scope)[1:2], asked))
        statements, graph = hook.scope.statements, flow.graph(hook.scope)
        decided, _ = branches.decide_around(statements, hook.entered(passed).end)
        yield hook, [each for each in statements if graph.reaches(each, decided)]


def _bound_by(statements: list[Statement]) -> set[str]:
    return {syntax.dotted_name(e.target) for each in statements for e in each.bindings}


def _is_lookup(node: ast.expr | None, hook: Function, reached: list[Statement]) -> bool:
    key = "".join(calls.positional(hook.scope)[1:2])
    match node:
        case ast.Name(name):
            held = [e.value for e in hook.scope.bindings.get(name, ()) if e.statement in reached]
            is_direct = held and not any(isinstance(each, ast.Name) for each in held)
            return bool(is_direct) and all(_is_lookup(each, hook, reached) for each in held)
        case ast.Call(ast.Attribute(attr="__getattribute__"), [*_, ast.Name(last)]):
            return last == key and key not in _bound_by(reached)
    return False


def _stored_under(key: str, statement: Statement) -> Iterator[ast.expr]:
    for store in stores(statement.scope).get(statement, ()):
        if store.key and store.value and syntax.dotted_name(store.key) == key:
            yield store.value
    for call in statement.calls:
        match call:
            case ast.Call(args=[*_, ast.Name(index), value]) if "setattr" in syntax.last_name(call):
                yield from [value] if index == key else []


def of_property(made: construction.Construction, member: Function) -> Value | None:
    """What a property gives on a new instance."""
    value = through_getter(made, member, None, None)
    if not isinstance(value, Known):
        return None
    # `self._limit = None` behind a property is most often a blank that is filled in later.
    is_blank = value.value is None and any(
        binding.value is value.site.expression and syntax.last_name(binding.target)[:1] == "_"
        for statement in value.site.module.scope.on_line(value.site.line)
        for binding in statement.bindings
    )
    return None if is_blank else value


def through_getter(
    made: construction.Construction,
    member: Function,
    context: Context | None,
    at: syntax.Position | None,
) -> Value | None:
    """At a point of the making, or else after it. None if the member is no property."""
    owner, name = member.context.owner, member.scope.name
    parts = hierarchy.definitions(owner, name) if owner else []
    if not (owner and member in parts and _is_property(parts, owner)):
        return None
    getter = replace(parts[0], receiver=made.cls)
    if not parts[1:] and any(not each.problem for each in made.last(name, context, at)):
        raise getter.context.unresolved(f"{made.cls.name}.{name} is set through a property")
    earlier = () if context else made.steps
    making = construction.Making(made, getter.scope.receiver or "", earlier, at)
    with getter.world.following((getter, context, at), getter.name, getter.site):
        getter.world.step(f"{getter.name} is a property", getter.site)
        return functions.returned(replace(getter.entered(Passed(), context), making=making))


def _is_property(parts: list[Function], owner: Class) -> bool:
    getter, *others = parts
    kinds = [evaluate.builtin_name(each, getter.context) for each in getter.node.decorator_list]
    is_getter = len(kinds) == 1 and kinds[0] in _GETTERS and not functions.is_lazy(getter.scope)
    is_annotated = getter.scope.name in classes.annotations(owner.scope)
    is_field = is_annotated and hierarchy.kind_of(owner) not in ("plain", "pydantic")
    are_accessors = all(each.scope.decorators in ({"setter"}, {"deleter"}) for each in others)
    return is_getter and are_accessors and not is_field
