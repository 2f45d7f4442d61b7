"""From a public name to the thing that it stands for."""

from probe.errors import did_you_mean
from probe.locate.engine.classes import attributes, parameters
from probe.locate.engine.classes.parameters import Default
from probe.locate.engine.expressions import evaluate, objects
from probe.locate.engine.outcomes import Absent, Unresolved
from probe.locate.engine.scopes import modules
from probe.locate.engine.values import Class, Context, Instance, Value, site_of
from probe.locate.engine.world import Module, World
from probe.model.facts import Symbol


def default(symbol: Symbol, world: World) -> Default:
    if symbol.parameter:
        return parameters.default(follow(symbol.path, world)[0], symbol.parameter)
    if len(symbol.path) == 1:
        return Default(follow(symbol.path, world)[0])
    *path, name = symbol.path
    if name == "value" and len(path) > 2:
        holder, _ = follow(tuple(path[:-1]), world, holds=path[-1])
        if member := objects.member_value(holder, path[-1]):
            return Default(member)
    owner, context = follow(tuple(path), world, holds=name)
    if isinstance(owner, Class):
        return Default(attributes.default(owner, name, context), owner=owner)
    return Default(_member(owner, name, context))


def follow(path: tuple[str, ...], world: World, holds: str | None = None) -> tuple[Value, Context]:
    """Follow a dotted path. `holds` is the name that will be looked up in the result."""
    module = _top_level(path[0], world)
    world.visited.setdefault(module.name, module)
    value: Value = module
    context = Context.of(module, world)
    for position, name in enumerate(path[1:], 2):
        following = path[position] if position < len(path) else holds
        submodule = _submodule(value, name, world) if following else None
        # `pkg.run.LIMIT` means the module pkg.run, even where pkg also has a function `run`.
        if submodule and following and not _is_class_of_same_name(submodule, name, following):
            value = submodule
        else:
            value = _member(value, name, context)
    return value, context


def _top_level(name: str, world: World) -> Module:
    module = None if world.is_builtin(name) and not world.find(name) else world.load(name)
    if module is None:
        own = sorted(world.own_tops)
        holds = f"; it holds {', '.join(own[:5])}" if own else "; it holds no code"
        raise Absent(f'the wheel has no module "{name}"{did_you_mean(name, own) or holds}')
    if module.tree is not world.trees[0] and not world.own_tops:
        world.trail.append(f"{world.trees[0].package} holds no code; {module.tree.package} does")
    return module


def _submodule(value: Value, name: str, world: World) -> Module | None:
    if isinstance(value, Module) and value.is_package:
        return world.find(f"{value.name}.{name}")
    return None


def _is_class_of_same_name(module: Module, name: str, following: str) -> bool:
    """`pkg.Agent.limit`, where pkg/Agent.py defines the class that pkg exports."""
    if not (module.path.endswith(".py") and module.file.mentions(f"class {name}")):
        return False
    return name in module.scope.bindings and following not in module.scope.bindings


def _member(owner: Value, name: str, context: Context) -> Value:
    if isinstance(owner, Module):
        return modules.attribute(owner, name, context)
    if isinstance(owner, Class):
        return attributes.on_class(owner, name, context)
    if isinstance(owner, Instance):
        return evaluate.attribute(owner, name, owner.context)
    reason = f'"{name}" is asked of something that is not a module or a class that can be read'
    raise Unresolved(reason, site_of(owner))
