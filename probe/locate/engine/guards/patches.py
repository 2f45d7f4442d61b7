"""Code that changes a value after it is written. Finding any makes the reading unresolved."""

import ast
from collections.abc import Sequence

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import skimming
from probe.locate.engine.scopes import lazy
from probe.locate.engine.values import Class, Context, Function, Imported, Instance, Value
from probe.locate.engine.world import Module, Site, ancestors
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import start
from probe.locate.syntax.outcomes import Unresolved

_MUTATORS = frozenset(
    {
        "add",
        "append",
        "clear",
        "discard",
        "extend",
        "insert",
        "pop",
        "popitem",
        "remove",
        "reverse",
        "setdefault",
        "sort",
        "update",
    }
)
_ONLY_READ = frozenset(
    {
        "MappingProxyType",
        "dict",
        "frozenset",
        "len",
        "list",
        "max",
        "min",
        "set",
        "sorted",
        "str",
        "sum",
        "tuple",
    }
)


def check_global(name: str, binders: Sequence[ast.stmt], context: Context) -> None:
    """`global name` in a function that is called on import, or a write through `globals()`."""
    module = context.module
    if not module.source.matches(rf"global\s[^\n]*\b{name}\b", *lazy.NAMESPACE_CALLS):
        return
    first = min(map(start, binders), default=(0, 0))
    for node, statement in module.source.changes_on_import:
        if start(statement) <= first or (context.at and start(statement) >= context.at):
            continue
        is_declared = isinstance(node, ast.Global) and name in node.names
        if is_declared or _writes_namespace(node, name):
            raise Unresolved(
                f"{name} may be changed while {module.name} is imported",
                Site(module, statement.lineno),
            )


def _writes_namespace(node: ast.AST, name: str) -> bool:
    match node:
        case ast.Subscript(value=space, slice=key, ctx=ast.Store() | ast.Del()):
            return lazy.is_own_namespace(space) and _may_be(key, name)
        case ast.Call(func=ast.Attribute(value=space, attr="update")):
            return lazy.is_own_namespace(space) and _may_update(node, name)
        case ast.Call(func=ast.Name(id="setattr"), args=[space, key, _]):
            return lazy.is_own_namespace(space) and _may_be(key, name)
        case ast.Attribute(value=space, ctx=ast.Store()):
            return lazy.is_own_namespace(space) and node.attr == name
        case ast.Call(func=ast.Name(id="exec")):
            return True
    return False


def _may_be(key: ast.expr, name: str) -> bool:
    return not isinstance(key, ast.Constant) or key.value == name


def _may_update(call: ast.Call, name: str) -> bool:
    if any(given.arg in (name, None) for given in call.keywords):
        return True
    return any(
        not isinstance(arg, ast.Dict) or any(key is None or _may_be(key, name) for key in arg.keys)
        for arg in call.args
    )


def check_swapped(name: str, context: Context) -> None:
    """An object in the module's place may answer for a name in any way."""
    module = context.module
    if ".modules[__name__]" not in module.source.text or context.at:
        return
    for statement in bindings.statements(module.source.tree.body):
        targets, value = bindings.assigned(statement)
        if value and any(map(lazy.is_own_namespace, targets)):
            constants = (each for each in module.source.tree.body if bindings.assigned(each)[1])
            if any(name in module.source.bound_by(each) for each in constants):
                reason = f"{module.name} replaces itself with another object"
                raise Unresolved(reason, Site(module, statement.lineno, value))


def check_container(name: str, context: Context) -> None:
    """A table or list that is changed, or handed to code that could change it."""
    for module in _may_patch(context.module, name, context):
        if name not in module.source.text:
            continue
        key = ("container", name)
        if key not in module.source.answers:
            module.source.answers[key] = _line_that_changes(name, module)
        if line := module.source.answers[key]:
            raise Unresolved(f"{name} may be changed after it is written", Site(module, line))


def _line_that_changes(name: str, module: Module) -> int | None:
    on_import = {node for node, _ in module.source.changes_on_import}
    aliases = _aliases(name, module)
    for node in ast.walk(module.source.tree):
        if name in map(bindings.last_name, _changed_by(node, node in on_import)) or (
            aliases and aliases & set(map(bindings.last_name, _changed_by(node, False)))
        ):
            return getattr(node, "lineno", 1)
    return None


def _aliases(name: str, module: Module) -> set[str]:
    """The module's other names for a container, or for one inside it."""
    found: set[str] = set()
    for statement in bindings.statements(module.source.tree.body):
        targets, value = bindings.assigned(statement)
        value = statement.iter if isinstance(statement, ast.For) else value
        match value:
            case ast.Call(func=ast.Attribute(value=inner, attr="get" | "values" | "items")):
                value = inner
        if any(each and bindings.last_name(each) == name for each in (value, *targets)):
            found |= module.source.bound_by(statement)
    return found - {name}


def check_object(made: Instance, name: str, context: Context) -> None:
    """Objects are not told apart: a store of this attribute in any of them counts."""
    for module in _may_patch(made.site.module, name, context):
        if not module.source.matches(rf"\.{name}\b", "setattr"):
            continue
        for node in ast.walk(module.source.tree):
            changed = _patched(node, name, fields_only=False)
            if not changed or bindings.is_name(changed, "self"):
                continue
            if not _is_other_class(changed, made, module):
                raise Unresolved(f"{name} may be changed later", Site(module, changed.lineno))


def _is_other_class(node: ast.expr, made: Instance, module: Module) -> bool:
    """Whether a store goes to a class of that module which the object has nothing to do with."""
    if not (isinstance(node, ast.Name) and isinstance(made.of, Class)):
        return False
    if node not in set(bindings.run_at_once(module.source.tree.body)):
        return False
    binders = [each for each in module.source.tree.body if node.id in module.source.bound_by(each)]
    related = [each.node for each in hierarchy.readable(made.of)]
    return bool(binders) and all(
        isinstance(each, ast.ClassDef) and each not in related for each in binders
    )


def _changed_by(node: ast.AST, on_import: bool) -> list[ast.expr]:
    match node:
        case ast.Subscript(ctx=ast.Store() | ast.Del()):
            return [node.value]
        case ast.Call(func=ast.Attribute(value=receiver, attr=method)) if method in _MUTATORS:
            return [receiver]
        case ast.Call() if on_import and bindings.last_name(node) not in _ONLY_READ:
            given = [*node.args, *(each.value for each in node.keywords if each.arg)]
            return [each for each in given if isinstance(each, ast.Name | ast.Attribute)]
        case ast.Assign(value=ast.Name() | ast.Attribute()) if on_import:
            return [] if bindings.is_name(node.targets[0], "__all__") else [node.value]
    return []


def _may_patch(home: Module, name: str, context: Context) -> list[Module]:
    """The modules passed through, the packages above `home`, and skimmed ones that store `name`."""
    world = context.world
    above = filter(None, map(world.find, ancestors(home.name)))
    suspects = skimming.that_may_change(name, home, world)
    found = dict.fromkeys([home, *above, *world.visited.values(), *suspects])
    return [module for module in found if module.path.endswith(".py")]


def check_patches(
    owner: Imported | Class | Function, name: str, context: Context, *, fields_only: bool = False
) -> None:
    """`owner.name = ...` or `setattr(owner, ...)`, run on import."""
    world = context.world
    key = (owner, name, "patches")
    if world.is_following(key):
        return
    home = owner.context.module if isinstance(owner, Function) else owner.module
    hints = (
        rf"\.{name}\b(?<!self\.{name})([^\n=(]*=(?!=)|\.update\()",
        rf"del [\w.]+\.{name}",
        r"setattr\((?!self)",
        r"\]\.default\s*=",
    )
    with world.following(key, name, context.site):
        for module in _may_patch(home, name, context):
            if not module.source.matches(*hints):
                continue
            for node, statement in module.source.changes_on_import:
                patched = _patched(node, name, fields_only)
                if patched and _may_be_owner(patched, owner, statement, Context.of(module, world)):
                    site = Site(module, getattr(node, "lineno", statement.lineno))
                    raise Unresolved(f"{name} is changed after its definition, at {site}", site)


def _patched(node: ast.AST, name: str, fields_only: bool) -> ast.expr | None:
    """The object whose `name` the node changes."""
    match node:
        case ast.Attribute(
            value=ast.Subscript(value=ast.Attribute(value=model), slice=key),
            attr="default",
            ctx=ast.Store(),
        ) if _may_be(key, name):
            return model
        case _ if fields_only:
            return None
        case ast.Attribute(ctx=ast.Store() | ast.Del()) if node.attr == name:
            return node.value
        case ast.Subscript(value=ast.Attribute(value=holder, attr=attr), ctx=ast.Store()) if (
            attr == name
        ):
            return holder
        case ast.Call(
            func=ast.Attribute(value=ast.Attribute(value=holder, attr=attr), attr="update")
        ) if attr == name:
            return holder
        case ast.Call(
            func=ast.Name(id="setattr") | ast.Attribute(attr="__setattr__"), args=[holder, key, _]
        ) if _may_be(key, name):
            return holder
    return None


def _may_be_owner(node: ast.expr, owner: Value, statement: ast.stmt, context: Context) -> bool:
    context = Context(context.world, Site(context.module, statement.lineno), start(statement))
    value = evaluate.peek(node, context)
    if value is None and isinstance(owner, Imported):
        return bindings.last_name(node) == owner.module.name.rpartition(".")[2]
    if (
        value is None
        and isinstance(owner, Class | Function)
        and bindings.last_name(node) == owner.node.name
    ):
        return True
    if value is None and isinstance(owner, Class) and not bindings.is_name(node, "self"):
        # A loop's variable or a helper's parameter, in a statement that names the class.
        return any(bindings.is_name(each, owner.name) for each in bindings.run_at_once([statement]))
    return value == owner
