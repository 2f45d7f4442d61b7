"""Whether a statement may run on import, found by going from its scope to those that use it."""

import ast
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress

from probe import limits
from probe.locate.engine.classes import construction, hierarchy, validation
from probe.locate.engine.guards import callees, suspects
from probe.locate.engine.outcomes import Cycle
from probe.locate.engine.scopes import branches, imports
from probe.locate.engine.sources import Text
from probe.locate.engine.values import Class, Context, Function, Instance
from probe.locate.engine.world import Module, Site, World, ancestors
from probe.python import calls, flow, syntax
from probe.python.index import Scope, Statement


def is_constructor(scope: Scope) -> bool:
    return scope.name in ("__new__", "__init__", *construction.AFTER_INIT)


def trigger(context: Context, counts: Callable[[Scope], bool] = lambda _: False) -> Site | None:
    """The statement, outside any function, that may set this one off; None if there is none.

    `counts` accepts the functions that are taken to run although no import calls them.
    """
    try:
        return _trigger(context, counts)
    except _TooFar:
        return context.site  # Giving up is doubt.


class _TooFar(Exception):
    pass


def _trigger(context: Context, counts: Callable[[Scope], bool]) -> Site | None:
    seen: set[Scope] = set()
    pending = [(context, context.site)]
    for here, site in pending:
        scope, module, world = here.scope, here.module, here.world
        if scope in seen or _is_for_other_runs(here):
            continue
        seen.add(scope)
        if len(seen) > limits.CALLERS_FOLLOWED:
            raise _TooFar
        if counts(scope) and module.name in world.visited:
            return site
        if scope.definition is None:
            if _is_asked(module, world):
                return site
            pending += ((each, site) for each in _importers(module, world))
        elif here.function and isinstance(scope.node, syntax.FunctionDef):
            pending += ((each, each.site) for each in _users(here.function))
        else:
            pending.append((callees.context_at(scope.definition, module, world), site))
    return None


def may_be_imported(module: Module, world: World) -> bool:
    with suppress(_TooFar):
        return _is_asked(module, world) or any(map(trigger, _importers(module, world)))
    return True


def _is_asked(module: Module, world: World) -> bool:
    return any(module.name in (name, *ancestors(name)) for name in world.visited)


def _is_for_other_runs(context: Context) -> bool:
    """Whether it runs only in a script, for a type checker or in a browser."""
    statement = context.statement
    assert statement
    if imports.is_for_type_checkers(statement):
        return True
    decided: dict[Statement, bool] = {}
    for branch in flow.controlling([statement]):
        assert isinstance(branch.node, ast.If)
        match branch.node.test:
            case ast.Compare(
                ast.Attribute(attr="platform"), [ast.Eq()], [ast.Constant("emscripten")]
            ):
                decided[branch] = False
            case test if "__name__" in map(syntax.last_name, ast.walk(test)):
                decided |= branches.decide(context.at(branch))[0]
    return bool(decided) and not flow.graph(context.scope).reaches(statement, decided)


def _mentions(word: str, texts: Iterable[Text], world: World) -> Iterator[Context]:
    near = [each for each in texts if each.content and each.has_word(word)]
    if len(near) > limits.CALLING_FILES:
        raise _TooFar
    for module in suspects.modules(near, world):
        yield from (callees.context_at(e, module, world) for e in module.file.mentioning(word))


def _importers(module: Module, world: World) -> Iterator[Context]:
    package, _, word = module.name.rpartition(".")
    # From outside its package, that must be named too.
    folder, above = package.replace(".", "/"), package.rpartition(".")[2]
    pieces = (f"{above}.{word}", f"{above} import")
    near = (
        e
        for e in world.mentioning(word, module)
        if e.path.startswith(folder) or e.mentions(*pieces)
    )
    for context in _mentions(word, near, world):
        statement = context.statement
        assert statement
        imported = filter(None, imports.targets(statement, context.module, world))
        is_named = any(syntax.last_name(each) == "import_module" for each in statement.calls)
        if is_named or any(module.name in (each.name, *ancestors(each.name)) for each in imported):
            yield context


def _users(function: Function) -> Iterator[Context]:
    """The statements that call it, or hand it on. A special method is used by making its class."""
    scope, owner = function.scope, function.context.owner
    if any(_calls_its_argument(each, function.context) for each in function.node.decorator_list):
        yield function.context
    is_special = scope.name.startswith("__") and scope.name.endswith("__")
    is_implicit = is_special or is_constructor(scope) or validation.is_validator(scope)
    yield from _statements_using(owner if owner and is_implicit else function, scope.name)


def _statements_using(sought: Class | Function, method: str) -> Iterator[Context]:
    words = [sought.scope.name]
    for word in words:
        for context in _mentions(word, sought.world.mentioning(word, sought.module), sought.world):
            statement = context.statement
            assert statement
            aliases = (each.alias for each in statement.bindings if each.alias)
            others = [each.asname for each in aliases if each.asname and each.name == word]
            if isinstance(sought, Function):
                near = (e for e in statement.nodes if syntax.last_name(e) in (word, "getattr"))
                is_used = any(_may_mean(each, word, sought, context) for each in near)
            elif isinstance(node := statement.node, ast.ClassDef):
                is_base = word in map(syntax.last_name, node.bases)
                others += [node.name] if is_base else []
                named = [*node.decorator_list, *(each.value for each in node.keywords)]
                is_used = word in map(syntax.last_name, named) or (is_base and "subclass" in method)
            else:
                is_used = "subclass" not in method and word in map(
                    syntax.last_name, statement.calls
                )
            words += [each for each in others if each not in words]
            if is_used:
                yield context


def _may_be_made(cls: Class, _asked: tuple[str, ...]) -> bool:
    """On import. If not, a call on an unknown object is no call of its methods."""
    with suppress(Cycle), cls.world.following((cls, "made"), cls.name, cls.site):
        return any(_trigger(each, is_constructor) for each in _statements_using(cls, "__init__"))
    return False


def _calls_its_argument(decorator: ast.expr, context: Context) -> bool:
    value = callees.declared(decorator, context) if isinstance(decorator, ast.Name) else None
    if not isinstance(value, Function):
        return False
    called = {syntax.dotted_name(e.func) for each in value.scope.statements for e in each.calls}
    return not called.isdisjoint(calls.positional(value.scope)[:1])


def _may_mean(node: ast.AST, word: str, function: Function, context: Context) -> bool:
    owner = function.context.owner
    match node:
        case ast.Call(ast.Name("getattr"), [_, ast.Constant(name), *_]):
            return name == word
        case ast.Attribute(inner, name, ast.Load()) if name == word and owner:
            holder = callees.declared(inner, context)
            cls = holder.of if isinstance(holder, Instance) else holder
            if isinstance(cls, Class):
                return owner in hierarchy.readable(cls) or cls in hierarchy.readable(owner)
            is_unknown = holder is None and word not in callees.OF_CONTAINERS
            return is_unknown and (
                function.takes_class
                or context.world.once(_may_be_made, owner, tuple(context.world.visited))
            )
        case ast.Name(name, ast.Load()) | ast.Attribute(_, name, ast.Load()) if name == word:
            value = callees.declared(node, context)
            if isinstance(value, Function):
                # A name that is defined twice could mean either.
                return (value.module, value.name) == (function.module, function.name)
            first = syntax.dotted_name(node).partition(".")[0]
            is_given = first in context.scope.home(first).parameters
            return value is None and not (owner or is_given)
    return False
