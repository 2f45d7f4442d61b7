"""Code between an instance and its attribute: properties, `__setattr__` and `__getattribute__`."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from probe.locate.engine.classes import construction, hierarchy, instances
from probe.locate.engine.expressions import conditions, evaluate
from probe.locate.engine.scopes import bodies, runs
from probe.locate.engine.values import Class, Function, Known, Value
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import FunctionNode
from probe.locate.syntax.outcomes import NeedsDependency, Unresolved

_GETTERS = frozenset({"builtins.property", "functools.cached_property"})


def check_reads(cls: Class, name: str) -> None:
    """A `__getattribute__` must return what the ordinary look-up gave."""
    for hook in _hooks(cls, "__getattribute__"):
        reached = list(_reached(hook.node.body, hook, name))
        for statement in reached:
            if isinstance(statement, ast.Return) and not _is_lookup(statement.value, hook, reached):
                raise _may_change(hook, statement, name)


def check_stores(cls: Class, name: str) -> None:
    """A `__setattr__` must store the value that it was given."""
    for hook in _hooks(cls, "__setattr__"):
        taken = bindings.positional_names(hook.node)
        if len(taken) != 3:
            raise _may_change(hook, hook.node, name)
        is_stored = False
        for statement in _reached(hook.node.body, hook, name):
            stored = list(_stored_under(taken[1], statement))
            is_stored = is_stored or bool(stored)
            is_rebound = set(taken) & bindings.bound_by(statement)
            if is_rebound or not all(bindings.is_name(each, taken[2]) for each in stored):
                raise _may_change(hook, statement, name)
        # A class that refuses every store is filled in some other way, which is read as it is.
        if not is_stored and not isinstance(hook.node.body[-1], ast.Raise):
            raise _may_change(hook, hook.node, name)


def _may_change(hook: Function, statement: ast.stmt, name: str) -> Unresolved:
    return hook.context.written(statement.lineno, None).unresolved(f"{hook.name} may change {name}")


def _hooks(cls: Class, method: str) -> Iterator[Function]:
    for holder in hierarchy.readable(cls):
        if holder.module.source.matches(f"def {method}"):
            for each in bindings.statements(holder.node.body):
                if isinstance(each, FunctionNode) and each.name == method:
                    yield Function(each, holder.inside(each), cls)


def _reached(block: list[ast.stmt], hook: Function, name: str) -> Iterator[ast.stmt]:
    """The simple statements that may run when the hook is called for this name."""
    for statement in block:
        inner = bindings.blocks(statement)
        if isinstance(statement, ast.If):
            inner = _branches(statement, hook, name)
        elif not inner:
            yield statement
        for each in inner:
            yield from _reached(each, hook, name)


def _branches(statement: ast.If, hook: Function, name: str) -> list[list[ast.stmt]]:
    asked = evaluate.defer(ast.Constant(name), hook.context)
    call = bodies.DefaultCall(hook, dict.fromkeys(bindings.positional_names(hook.node)[1:2], asked))
    try:
        taken = evaluate.decide(statement.test, call.context(statement, statement.test), statement)
    except (Unresolved, NeedsDependency):
        return [statement.body, statement.orelse]
    return [statement.body if taken else statement.orelse]


def _is_lookup(node: ast.expr | None, hook: Function, reached: list[ast.stmt]) -> bool:
    if isinstance(node, ast.Name):
        held = [
            bindings.assigned(each)[1] for each in reached if node.id in bindings.bound_by(each)
        ]
        return bool(held) and all(_is_lookup(each, hook, []) for each in held)
    key = "".join(bindings.positional_names(hook.node)[1:2])
    match node:
        case ast.Call(func=ast.Attribute(attr="__getattribute__"), args=[*_, last]):
            is_rebound = any(key in bindings.bound_by(each) for each in reached)
            return bindings.is_name(last, key) and not is_rebound
    return False


def _stored_under(key: str, statement: ast.stmt) -> Iterator[ast.expr]:
    match statement:
        case ast.Assign(targets=[ast.Subscript(slice=index)]) if bindings.is_name(index, key):
            yield statement.value
    for node in ast.walk(statement):
        match node:
            case ast.Call(args=[*_, index, value]) if "setattr" in bindings.last_name(node):
                if bindings.is_name(index, key):
                    yield value


def of_property(cls: Class, member: Function) -> Value | None:
    """What a property gives on a new instance."""
    value = through_getter(construction.Construction(cls), member, construction.END)
    if not isinstance(value, Known):
        return None
    # `self._limit = None` behind a property is most often a blank that is filled in later.
    statements = value.site.module.source.walk_to(["None"], value.site.module.source.tree)
    stores = (bindings.assigned(each) for each in statements if isinstance(each, ast.stmt))
    is_blank = value.value is None and any(
        given is value.site.expression and bindings.last_name(targets[0]).startswith("_")
        for targets, given in stores
        if given
    )
    return None if is_blank else value


def through_getter(
    made: construction.Construction, member: Function, until: runs.Moment
) -> Value | None:
    """None if it is no property, or does more than choose what to return."""
    owner, name = member.context.owner, member.node.name
    if owner is None or not member.node.decorator_list:
        return None
    parts = [each for each in instances.methods(owner) if each.name == name]
    if member.node not in parts or not _is_property(parts, owner):
        return None
    getter = Function(parts[0], owner.inside(parts[0]), made.cls)
    if not parts[1:] and any(not each.problem for each in made.trace(name, until).last):
        raise getter.context.unresolved(f"{made.cls.name}.{name} is set through a property")
    run = runs.Invocation(getter, moment=until, making=made)
    with run.world.following((getter.node, until), getter.name, getter.site):
        return _returned(bindings.without_docstring(getter.node.body), run)


def _returned(block: list[ast.stmt], run: runs.Invocation) -> Value | None:
    match block:
        case [ast.Return(value=ast.expr() as result), *_]:
            context = run.at(result)
            step = f"the property {run.function.name} returns {context.text(result)}"
            run.world.step(step, context.site)
            return evaluate.value_of(result, context)
        case [ast.If() as first, *rest]:
            with run.world.aside():
                test = conditions.truth(first.test, run.at(first.test), run.node)
            value = _returned([*(first.body if test.value else first.orelse), *rest], run)
            return value and conditions.with_env(value, test)
    return None


def _is_property(parts: list[FunctionNode], owner: Class) -> bool:
    getter, *others = parts
    kinds = [evaluate.builtin_name(each, owner.inside(getter)) for each in getter.decorator_list]
    rest = [list(map(bindings.last_name, each.decorator_list)) for each in others]
    is_getter = len(kinds) == 1 and kinds[0] in _GETTERS and isinstance(getter, ast.FunctionDef)
    is_field = hierarchy.kind_of(owner) not in ("plain", "pydantic") and any(
        bindings.is_name(getattr(each, "target", None), getter.name) for each in owner.node.body
    )
    return is_getter and not is_field and all(each in (["setter"], ["deleter"]) for each in rest)
