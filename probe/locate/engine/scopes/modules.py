"""A module seen from outside: its attributes, and what a star import takes from it."""

import ast

from probe.errors import did_you_mean
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import patches
from probe.locate.engine.scopes import cycles, imports, lazy, names
from probe.locate.engine.values import Context, Imported, Items, Known, Value
from probe.locate.engine.world import Module, Site
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import start
from probe.locate.syntax.outcomes import Absent, Shadowed, Unresolved

_MAY_BIND_UNSEEN = (r"import\s*\*", "__getattr__", r"\.modules")


def attribute(module: Module, name: str, asker: Context) -> Value:
    """What `module.name` is, as seen by the code at `asker`."""
    world = asker.world
    is_own = module == asker.module and asker.at is not None
    context = Context(world, Site(module, 1), asker.at if is_own else None)
    submodule = world.find(f"{module.name}.{name}") if module.is_package else None
    cycles.check_import_cycle(module, name, asker)
    if not module.is_namespace:
        patches.check_swapped(name, context)
    value = names.in_module(name, context)
    patches.check_module(module, name, value or (Imported(submodule) if submodule else None), asker)
    if submodule and isinstance(value, Known) and value.site.module == module:
        raise Unresolved(f"{name} is both a value and a submodule of {module.name}", value.site)
    if value is not None:
        return value
    if submodule is None and module.is_namespace:
        submodule = world.load(f"{module.name}.{name}")
    if lazy.is_dynamic(module) and not (is_own and submodule):
        return lazy.attribute(module, name, submodule, context)
    if submodule:
        return Imported(submodule)
    if lazy.hands_itself_over(context):
        return lazy.attribute(module, name, None, context)
    patches.check_global(name, (), context)
    raise Absent(f'{module.name} has no "{name}"{did_you_mean(name, known_names(module, asker))}')


def known_names(module: Module, context: Context) -> set[str]:
    source = module.source
    bound = {name for statement in source.tree.body for name in source.bound_by(statement)}
    children = context.world.children(module.name) if module.is_package else set()
    return (bound | children) - {bindings.STAR}


def star_exports(module: Module, name: str, asker: Context) -> bool:
    patches.check_patches(Imported(module), name, asker, is_definition=True)
    if not module.source.matches(name, *_MAY_BIND_UNSEEN, *lazy.NAMESPACE_CALLS):
        return False
    context = Context.of(module, asker.world)
    supplied = _star_exports(module, name, context, asker)
    # Until `__all__` is bound, it hides nothing.
    if supplied or (module.source.matches("__all__") and name in known_names(module, context)):
        cycles.check_star_cycle(module, name, asker)
    return supplied


def _star_exports(module: Module, name: str, context: Context, asker: Context) -> bool:
    try:
        listed = declared_exports(module, context)
    except Unresolved:
        if lazy.is_dynamic(module) or names.in_module(name, context) is not None:
            raise
        return False
    if listed is not None:
        return name in listed
    if name.startswith("_"):
        return False
    if lazy.writes_own_globals(module):
        raise Shadowed(f"{module.name} makes names at run time, and might bind {name}", asker.site)
    return names.in_module(name, context) is not None


def declared_exports(module: Module, context: Context) -> list[str] | None:
    """The module's `__all__`, or None when it has none."""
    if "__all__" not in module.source.text:
        return None
    with context.world.following((module, "__all__"), "__all__", Site(module, 1)):
        return _after_block(module.source.tree.body, None, Context.of(module, context.world))


def _after_block(
    block: list[ast.stmt], listed: list[str] | None, context: Context
) -> list[str] | None:
    for statement in block:
        if isinstance(statement, bindings.DEFINITIONS) or not _changes_all(statement):
            continue
        where = Context(context.world, Site(context.module, statement.lineno), start(statement))
        if isinstance(statement, ast.If):
            taken = evaluate.decide(statement.test, where, statement)
            listed = _after_block(statement.body if taken else statement.orelse, listed, context)
        else:
            listed = _after(statement, listed or [], where)
    return listed


def _changes_all(statement: ast.stmt) -> bool:
    for node in bindings.run_at_once([statement]):
        match node:
            case ast.Name(id="__all__", ctx=ast.Store() | ast.Del()):
                return True
            case ast.Attribute(value=ast.Name(id="__all__")):
                return True
            case ast.Subscript(value=ast.Name(id="__all__"), ctx=ast.Store() | ast.Del()):
                return True
            case ast.alias() if bindings.imported_as(node) == "__all__":
                return True
    return False


def _after(statement: ast.stmt, listed: list[str], context: Context) -> list[str]:
    match statement:
        case (
            ast.Assign(targets=[ast.Name()], value=value) | ast.AnnAssign(value=ast.expr() as value)
        ):
            return _strings(value, listed, context)
        case ast.AugAssign(op=ast.Add(), value=value):
            return listed + _strings(value, listed, context)
        case ast.Expr(ast.Call(func=ast.Attribute(attr="extend"), args=[value])):
            return listed + _strings(value, listed, context)
        case ast.Expr(ast.Call(func=ast.Attribute(attr="append"), args=[value])):
            return [*listed, str(evaluate.known(value, context).value)]
    raise context.unresolved(f"__all__ of {context.module.name} is built at run time")


def _strings(node: ast.expr, listed: list[str], context: Context) -> list[str]:
    match node:
        case ast.Name(id="__all__"):
            return listed
        case ast.BinOp(op=ast.Add()):
            return _strings(node.left, listed, context) + _strings(node.right, listed, context)
        case ast.Attribute(attr="__all__"):
            other = evaluate.value_of(node.value, context)
            if isinstance(other, Imported):
                return declared_exports(other.module, context) or []
    value = evaluate.value_of(node, context)
    if not isinstance(value, Items):
        raise context.unresolved(f"__all__ of {context.module.name} is built at run time")
    return [str(evaluate.known(item.node, item.context).value) for item in value.items]


def public_names(module: Module, context: Context) -> list[str]:
    """Every name that the module exports."""
    listed = declared_exports(module, context)
    if listed is not None:
        return sorted(set(listed))
    if lazy.is_dynamic(module):
        raise context.unresolved(f"{module.name} makes names at run time, and has no __all__")
    found: set[str] = set()
    with context.world.following((module, bindings.STAR), module.name, Site(module, 1)):
        for statement in bindings.statements(module.source.tree.body):
            bound = module.source.bound_by(statement)
            found |= bound - {bindings.STAR}
            if isinstance(statement, ast.ImportFrom) and bindings.STAR in bound:
                here = Context.of(module, context.world)
                source = imports.module_value(imports.source_of(statement, here), here)
                if isinstance(source, Imported):
                    found.update(public_names(source.module, context))
    return sorted(name for name in found if not name.startswith("_"))
