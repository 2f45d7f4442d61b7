"""The concrete subclasses of a base that a module exports."""

from fnmatch import fnmatchcase

from probe.locate.engine.classes import hierarchy, parameters
from probe.locate.engine.outcomes import Absent, NeedsDependency, Unresolved
from probe.locate.engine.scopes import modules, names
from probe.locate.engine.values import Class, Context
from probe.locate.engine.world import Module, World
from probe.locate.queries import symbols
from probe.model.facts import BySubclasses, Measure
from probe.model.readings import Member
from probe.python.index import Binding


def members(locator: BySubclasses, world: World) -> tuple[Module, list[Member]]:
    holder, _ = symbols.follow(locator.module.path, world)
    try:
        base, _ = symbols.follow(locator.base.path, world)
    except Absent as error:
        raise Unresolved(f"the base class is missing: {error}") from error
    if not (isinstance(holder, Module) and isinstance(base, Class)):
        raise Unresolved(f"{locator.module} must be a module, and {locator.base} a class")
    found = []
    for name in modules.public_names(holder, world):
        cls = _exported_class(holder, name, base, world)
        if cls and cls != base and _descends_from(cls, base) and _is_concrete(cls):
            taken = parameters.names_of(cls)
            member = Member(
                name=name,
                file=cls.module.path,
                line=cls.node.lineno,
                measures=_measure(taken, locator),
                parameters=taken,
            )
            found.append(member)
    return holder, found


def _exported_class(module: Module, name: str, base: Class, world: World) -> Class | None:
    context = Context.of(module, world)
    try:
        value = modules.attribute(module, name, context)
    except Absent:
        return None
    except NeedsDependency:
        # A dependency cannot subclass a class of the package that depends on it.
        if base.module.tree is world.trees[0]:
            return None
        raise
    except Unresolved as error:
        # Constants, loggers and type variables are not classes, whatever their value is.
        if name.isupper() or not name[0].isupper():
            return None
        raise Unresolved(f"{name} may be a subclass, but {error.reason}", error.site) from error
    return value if isinstance(value, Class) else None


def _descends_from(cls: Class, base: Class) -> bool:
    order = hierarchy.mro(cls)
    if base not in order:
        for each in order:
            if isinstance(each, hierarchy.Opaque) and (
                isinstance(each.problem, Unresolved) or base.module.tree is not cls.module.tree
            ):
                raise each.problem
    return base in order


def _is_concrete(cls: Class) -> bool:
    abstract = {
        name
        for owner in hierarchy.readable(cls)
        for name, bindings in owner.scope.bindings.items()
        if any(map(_is_abstract, bindings))
    }
    for name in sorted(abstract):
        definitions = (names.class_binding(name, owner) for owner in hierarchy.search(cls))
        if _is_abstract(next(filter(None, definitions), None)):
            return False
    return True


def _is_abstract(binding: Binding | None) -> bool:
    method = binding and binding.statement.defined
    return bool(method and any(name.startswith("abstract") for name in method.decorators))


def _measure(taken: tuple[str, ...], locator: BySubclasses) -> Measure | None:
    for measure, globs in locator.measures:
        if any(fnmatchcase(parameter, glob) for parameter in taken for glob in globs):
            return measure
    return None
