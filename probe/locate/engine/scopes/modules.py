"""A module seen from outside: its attributes, and what a star import takes from it."""

from contextlib import suppress
from dataclasses import replace

from probe.errors import did_you_mean
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import patches
from probe.locate.engine.outcomes import Absent, Cycle, Shadowed, Unresolved
from probe.locate.engine.scopes import branches, imports, lazy, names
from probe.locate.engine.values import Context, Items, Known, Value
from probe.locate.engine.world import Module, World
from probe.python import modules, syntax
from probe.python.index import STAR, Binding


def attribute(module: Module, name: str, asker: Context) -> Value:
    """What `module.name` is, as seen by the code at `asker`."""
    world = asker.world
    is_own = module == asker.module and asker.in_module.statement is not None
    context = asker.in_module if is_own else Context.of(module, world)
    submodule = world.find(f"{module.name}.{name}") if module.is_package else None
    if own := module.scope.bindings.get(name):
        rebinding = range(own[0].statement.line, own[-1].statement.line)
        imports.check_cycle(module, name, rebinding, asker)
    value = names.in_scope(name, context)
    if own and own[-1].kind == "assign" and not is_own:
        lazy.check_not_swapped(context)
    patches.check(module, name, world, value or submodule)
    if submodule and isinstance(value, Known) and value.site.module == module:
        raise Unresolved(f"{name} is both a value and a submodule of {module.name}", value.site)
    if value is not None:
        return value
    if submodule is None and module.is_namespace:
        submodule = world.load(f"{module.name}.{name}")
    if lazy.is_dynamic(module.scope) and not (is_own and submodule):
        return lazy.attribute(module, name, submodule, context)
    if submodule:
        return submodule
    if lazy.hands_itself_over(context):
        return lazy.attribute(module, name, None, context)
    raise Absent(f'{module.name} has no "{name}"{did_you_mean(name, known_names(module, world))}')


def known_names(module: Module, world: World) -> set[str]:
    children = world.children(module.name) if module.is_package else set()
    return (module.scope.bindings.keys() | children) - {STAR}


def bindings(name: str, context: Context) -> list[Binding]:
    """In source order, with the star imports that may bind the name.

    Those that a later binding hides are left out, so that their modules need not be parsed.
    """
    own, use = context.scope.bindings.get(name, []), context.statement
    stars = context.scope.bindings.get(STAR)
    if not stars:
        return own
    found: list[Binding] = []
    for binding in sorted([*own, *stars], key=lambda e: syntax.start(e.statement.node))[::-1]:
        statement = binding.statement
        if statement is use or binding not in stars:
            found += [binding] if binding in own else []
        elif branches.may_precede(statement, use) and not imports.is_for_type_checkers(statement):
            with context.world.aside():
                binds = star_binds(binding, name, context.at(statement))
            if binds is False:
                continue
            found.append(binding if binds else replace(binding, is_conditional=True))
        else:
            continue
        is_sure = found and not (statement.parent or statement.blocks or found[-1].is_conditional)
        if is_sure and statement is not use and branches.may_precede(statement, use):
            break
    return found[::-1]


def star_binds(star: Binding, name: str, context: Context) -> bool | None:
    """None for perhaps."""
    world = context.world
    sources = _star_sources(star, context.module, world, {context.module})
    for module in sources:
        patches.check(module, name, world, None)
        if lazy.gets_own_namespace(module.scope) and "__all__" not in module.scope.bindings:
            reason = f"{module.name} makes names at run time, and might bind {name}"
            raise Shadowed(reason, context.site)
    binds = modules.star_binds(star, name, world)
    if binds is None and sources and "__all__" in sources[0].scope.bindings:
        binds = name in declared_exports(sources[0], world)
    for module in sources:
        # From a module that is still being imported, it takes what is there so far.
        held = module.scope.bindings
        if name in held or (binds is not False and STAR in held):
            last = max(
                e.statement.line for key in (name, STAR, "__all__") for e in held.get(key, ())
            )
            imports.check_cycle(module, name, range(last + 1), context)
    return binds


def _star_sources(star: Binding, home: Module, world: World, seen: set[Module]) -> list[Module]:
    """Its module if that is at hand, and those of the star imports there."""
    module = next(iter(imports.targets(star.statement, home, world)), None)
    if module is None or module in seen or module.is_compiled:
        return []
    seen.add(module)
    inner = module.scope.bindings.get(STAR, ())
    return [module, *(each for one in inner for each in _star_sources(one, module, world, seen))]


def from_star(name: str, context: Context) -> Value | None:
    """What the star import at `context` binds to the name."""
    assert context.statement
    try:
        source = imports.module_value(imports.source_of(context.statement, context), context)
        if isinstance(source, Module):
            context.world.step(f"from {source.name} import {name}", context.site)
            return attribute(source, name, context)
    except Absent:
        return None
    except Unresolved as error:
        if isinstance(error, Cycle) or modules.source_of(context.statement, context.world):
            raise
        raise Shadowed(error.reason, error.site) from error
    if modules.source_of(context.statement, context.world) is None:
        raise Shadowed(f"`from {source.name} import *` might bind {name}", context.site)
    return evaluate.attribute(source, name, context)


def declared_exports(module: Module, world: World) -> list[str]:
    """The names in the module's `__all__`."""
    with suppress(modules.Computed):
        listed = modules.exports(module.file, world) or {}
        if all(listed.values()):
            return list(listed)
    context = Context.of(module, world)
    value = None
    with suppress(Unresolved), world.aside():
        value = names.in_scope("__all__", context)
    if not isinstance(value, Items):
        raise Shadowed(f"__all__ of {module.name} is built at run time", context.site)
    return [str(evaluate.known(item.node, item.context).value) for item in value.items]


def public_names(module: Module, world: World) -> list[str]:
    """Every name that the module exports."""
    context = Context.of(module, world)
    if "__all__" in module.scope.bindings:
        return sorted(set(declared_exports(module, world)))
    if lazy.is_dynamic(module.scope):
        raise context.unresolved(f"{module.name} makes names at run time, and has no __all__")
    found = set(module.scope.bindings)
    with world.following((module, STAR), module.name, context.site):
        for star in module.scope.bindings.get(STAR, ()):
            source = imports.module_value(imports.source_of(star.statement, context), context)
            if isinstance(source, Module):
                found.update(public_names(source, world))
    return sorted(name for name in found if not name.startswith(("_", STAR)))
