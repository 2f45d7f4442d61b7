"""What a name stands for in a function, a class body or a module."""

from __future__ import annotations

import ast
import builtins
from dataclasses import replace

from probe.locate.engine.expressions import evaluate, operators
from probe.locate.engine.guards import patches
from probe.locate.engine.scopes import flow, imports, placeholders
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
from probe.locate.engine.world import Site
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import start
from probe.locate.syntax.outcomes import Unresolved
from probe.model.readings import same_value


def look_up(node: ast.Name, context: Context) -> Value:
    name = node.id
    found = context.locals.get(name, start(node)) if context.locals else None
    if found is None and context.owner:
        found = in_class(name, context.owner, context)
    if found is None:
        found = in_module(name, replace(context, owner=None, locals=None))
        if found is not None and _may_be_patched_by_now(name, context):
            patches.check_module(context.module, name, found, context)
    if found is not None:
        return found
    if name in ("__name__", "__package__"):
        module = context.module
        return Known(module.name if name == "__name__" else module.package, context.site)
    if hasattr(builtins, name) and not name.startswith("__"):
        return Builtin(f"builtins.{name}")
    raise context.unresolved(f"{name} is not defined where it is used")


def _may_be_patched_by_now(name: str, context: Context) -> bool:
    """Other code can have stored into the module if that is done importing, or has let it in."""
    source, at = context.module.source, context.at
    if at is None or source.matches(r"\.modules\["):
        return True
    body = source.tree.body
    first = next(iter(source.binders(name, body)), None)
    if first is None or not bindings.assigned(first)[1]:
        return False
    since = (each for each in body[body.index(first) + 1 :] if start(each) < at)
    return any(isinstance(each, ast.Import | ast.ImportFrom) for each in bindings.statements(since))


def in_module(name: str, context: Context) -> Value | None:
    module = context.module
    context.world.visited[module.name] = module
    reach = flow.Flow(name, context).through(module.source.tree.body)
    if not reach.statements:
        return None
    patches.check_global(name, reach.statements, context)
    value = _agreed(name, reach, context)
    if isinstance(value, Dictionary) or (isinstance(value, Items) and value.kind != "tuple"):
        patches.check_container(name, context)
    return value.with_env(*reach.env) if reach.env and isinstance(value, Known) else value


def in_class(name: str, owner: Class, context: Context) -> Value | None:
    statement = class_binding(name, owner, context)
    value = bound_value(name, statement, owner.inside(statement)) if statement else None
    if isinstance(value, Dictionary) or (isinstance(value, Items) and value.kind != "tuple"):
        patches.check_container(name, context)
    return value


def class_binding(name: str, owner: Class, context: Context | None = None) -> ast.stmt | None:
    """The statement of a class body that binds a name: by `context`, or else in the end."""
    context = context or replace(owner.inside(owner.node), at=None)
    reach = flow.Flow(name, context).through(owner.node.body)
    if reach.doubt and not (reach.certain and len(reach.statements) == 1):
        raise reach.doubt
    last = reach.statements[0] if reach.statements else None
    return None if isinstance(last, ast.Delete) else last


def _agreed(name: str, reach: flow.Reach, context: Context) -> Value | None:
    """The one value that every statement that may have run last gives."""
    values: list[Value | None] = []
    for statement in reach.statements:
        stands_in = values and isinstance(values[0], Class | Function)
        if stands_in and placeholders.is_made_from_error(statement, context.module):
            continue
        site = Site(context.module, statement.lineno)
        values.append(bound_value(name, statement, Context(context.world, site, start(statement))))
    first = values[0]
    if reach.doubt is None:
        return first
    if reach.doubt.site and reach.doubt.site.expression is None:
        values = placeholders.dropped(values)
        first = values[0]
    # A name that is either imported or missing has one meaning. One that is assigned on a
    # single branch has a value only on some hosts.
    only_assigned = any(bindings.assigned(statement)[1] for statement in reach.statements)
    if all(_same(first, other) for other in values) and (
        reach.certain or not only_assigned or not isinstance(first, Known)
    ):
        return first
    raise reach.doubt


def _same(one: Value | None, other: Value | None) -> bool:
    if isinstance(one, Known) and isinstance(other, Known):
        return type(one.value) is type(other.value) and same_value(one.value, other.value)
    return one == other


def bound_value(name: str, statement: ast.stmt, context: Context) -> Value | None:
    """What a statement binds to a name; None when it deletes the name."""
    key = (statement, name)
    world = context.world
    with world.following(key, name, context.site):
        match statement:
            case ast.ClassDef():
                return Class(statement, context.module, context)
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                return Function(statement, context)
            case ast.Import() | ast.ImportFrom():
                return imports.bound_value(name, statement, context)
            case ast.Delete():
                return None
        # Constants are shared, so without this a chain of doublings would take for ever.
        if key not in world.memo:
            world.memo[key] = _assigned_value(name, statement, context)
        value: Value = world.memo[key]
        return value


def _augmented(statement: ast.AugAssign, target: ast.Name, context: Context) -> Value:
    whole = ast.copy_location(ast.BinOp(target, statement.op, statement.value), statement)
    context = context.written(statement.lineno, whole)
    left, right = (evaluate.known(side, context) for side in (target, statement.value))
    return operators.binary(statement.op, left, right, context)


def _assigned_value(name: str, statement: ast.stmt, context: Context) -> Value:
    match statement:
        case ast.AugAssign(target=ast.Name() as augmented) if augmented.id == name:
            return _augmented(statement, augmented, context)
    targets, value = bindings.assigned(statement)
    for target in reversed(targets):
        part = _part_for(name, target, value)
        if part is not None:
            context = context.written(statement.lineno, part)
            context.world.step(f"{name} = {context.text(part)}", context.site)
            return evaluate.value_of(part, context)
    kind = type(statement).__name__.lower()
    how = "by unpacking" if targets else f"in a way that is not followed ({kind} statement)"
    raise Unresolved(f"{name} is bound {how}", Site(context.module, statement.lineno, value))


def _part_for(name: str, target: ast.expr, value: ast.expr | None) -> ast.expr | None:
    """The expression that lands in `name`, through `a, b = 1, 2` too."""
    if bindings.is_name(target, name):
        return value
    if not (isinstance(target, ast.Tuple | ast.List) and isinstance(value, ast.Tuple | ast.List)):
        return None
    starred = any(isinstance(item, ast.Starred) for item in (*target.elts, *value.elts))
    if starred or len(target.elts) != len(value.elts):
        return None
    parts = [_part_for(name, *pair) for pair in zip(target.elts, value.elts, strict=True)]
    return next((part for part in reversed(parts) if part is not None), None)
