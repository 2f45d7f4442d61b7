"""Import statements: what they bind, whether they can fail, and the cycles that they make."""

import ast
from collections.abc import Iterable, Iterator

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.outcomes import Absent, Cycle
from probe.locate.engine.scopes import modules, names
from probe.locate.engine.values import Builtin, Context, Value
from probe.locate.engine.world import Module, World, absolute, ancestors
from probe.python import syntax
from probe.python.index import STAR, Binding, Scope, Statement, per_scope

_MODULES_CHECKED_FOR_FAILURE = 40


@per_scope
def statements(scope: Scope) -> list[Statement]:
    """Its imports, but for those that only type checkers see."""
    found = (e for e in scope.statements if isinstance(e.node, ast.Import | ast.ImportFrom))
    return [each for each in found if not is_for_type_checkers(each)]


def is_for_type_checkers(statement: Statement) -> bool:
    return any(
        each.field == "body" and syntax.dotted_name(each.parent.node.test).endswith("TYPE_CHECKING")
        for each in statement.around
        if each.parent and isinstance(each.parent.node, ast.If)
    )


def source_of(statement: Statement, context: Context) -> str:
    """The module of a `from ... import`."""
    node = statement.node
    assert isinstance(node, ast.ImportFrom)
    name = absolute(node.module or "", node.level, context.module)
    if name is None:
        raise context.unresolved("a relative import goes beyond the top-level package")
    return name


def module_value(name: str, context: Context) -> Module | Builtin:
    if context.world.is_builtin(name):
        return evaluate.builtin(name)
    module = context.world.load(name)
    if module is None:
        raise context.unresolved(f"module {name} is not in the wheel or a dependency it declares")
    return module


def bound_value(binding: Binding, context: Context) -> Value:
    statement, alias = binding.statement, binding.alias
    assert alias
    if isinstance(statement.node, ast.Import):
        return module_value(alias.name if alias.asname else alias.name.partition(".")[0], context)
    source = module_value(source_of(statement, context), context)
    if isinstance(source, Builtin):
        return evaluate.attribute(source, alias.name, context)
    renamed = f" as {alias.asname}" if alias.asname not in (None, alias.name) else ""
    context.world.step(f"from {source.name} import {alias.name}{renamed}", context.site)
    try:
        return modules.attribute(source, alias.name, context)
    except Absent as error:
        raise context.unresolved(f"an import is broken: {error}") from error


def targets(statement: Statement, importer: Module, world: World) -> list[Module | None]:
    """The modules that a statement imports, builtins aside; None for one that is not at hand."""
    match statement.node:
        case ast.Import(aliases):
            needed, possible = [alias.name for alias in aliases], []
        case ast.ImportFrom(name, aliases, level):
            needed = [absolute(name or "", level, importer) or ""]
            possible = [f"{needed[0]}.{alias.name}" for alias in aliases]
        case _:
            return []
    found = [world.find(name) for name in needed if not world.is_builtin(name)]
    return [*found, *filter(None, map(world.find, possible))]


def _closure(
    first: Iterable[Statement], importer: Module, world: World, running: Iterable[str] = ()
) -> Iterator[Module | None]:
    """All that some statements import in turn. A module that is running is not run again."""
    pending = [(importer, each) for each in first]
    seen = {importer, *map(world.find, running)}
    for home, statement in pending:
        for module in targets(statement, home, world):
            if module is None or module not in seen:
                yield module
            if module and module not in seen and not module.is_compiled:
                seen.add(module)
                pending += [(module, each) for each in statements(module.scope)]


def is_missing(statement: Statement, context: Context) -> bool:
    """Whether it imports a module that its own package surely lacks."""
    if not isinstance(statement.node, ast.ImportFrom):
        return False
    name = source_of(statement, context)
    parent = context.world.find(name.rpartition(".")[0])
    return bool(parent and not parent.is_namespace and context.world.find(name) is None)


def cannot_fail(statement: Statement, context: Context) -> bool:
    """On any host."""
    if not isinstance(statement.node, ast.Import | ast.ImportFrom | ast.Assign | ast.AnnAssign):
        return isinstance(statement.node, ast.Pass)
    for count, module in enumerate(_closure([statement], context.module, context.world)):
        if module is None or count >= _MODULES_CHECKED_FOR_FAILURE:
            return False
        if any(isinstance(each.node, ast.Raise) for each in module.scope.statements):
            return False
    bound = [(each, syntax.dotted_name(each.target)) for each in statement.bindings]
    if not bound or any(name == STAR or not name.isidentifier() for _, name in bound):
        return False
    # A standard name may be missing from some Pythons.
    return not any(isinstance(names.bound_value(*each, context), Builtin) for each in bound)


def check_cycle(module: Module, name: str, lines: range, asker: Context) -> None:
    """An import in these lines that leads to the asker shows it the module half done."""
    # A package always starts before its modules do, so it never sees one of them half done.
    above = ancestors(module.name)
    if asker.in_module.statement is None or asker.module.name in (*above, module.name):
        return
    between = (each for each in statements(module.scope) if each.line in lines)
    if asker.module in _closure(between, module, asker.world, above):
        raise Cycle(f"{name} depends on the order of an import cycle", asker.site)
