"""Import cycles, in which a module is seen before it has finished."""

import ast
from collections.abc import Iterator

from probe.locate.engine.scopes import imports
from probe.locate.engine.values import Context
from probe.locate.engine.world import COMPILED_SUFFIXES, Module, ancestors
from probe.locate.syntax import bindings
from probe.locate.syntax.outcomes import Cycle


def check_import_cycle(module: Module, name: str, asker: Context) -> None:
    """A module that rebinds a name around an import shows a cyclic importer the earlier value."""
    if asker.at is None or asker.module == module or module.is_namespace:
        return
    source, body = module.source, module.source.tree.body
    binders = [each for each in source.binders(name, body) if name in source.bound_by(each)]
    if len(binders) > 1:
        between = body[body.index(binders[0]) + 1 : body.index(binders[-1])]
        _refuse_cycle(module, between, name, asker)


def check_star_cycle(module: Module, name: str, asker: Context) -> None:
    """A star import from a module that is still being imported takes only what is there so far."""
    body = module.source.tree.body
    sought = {name, "__all__", bindings.STAR}
    binders = [index for index, each in enumerate(body) if sought & module.source.bound_by(each)]
    if binders and asker.at is not None:
        _refuse_cycle(module, body[: binders[-1] + 1], name, asker)


def _refuse_cycle(module: Module, block: list[ast.stmt], name: str, asker: Context) -> None:
    # A package always starts before its modules do, so it never sees one of them half done.
    if asker.module.name in ancestors(module.name):
        return
    pending = [(module, each) for each in _that_may_run(block)]
    # For the same reason, importing one of the packages above runs nothing anew.
    seen = {module, *map(asker.world.find, ancestors(module.name))}
    while pending:
        importer, statement = pending.pop()
        for other in filter(
            None, imports.imported_modules(statement, Context.of(importer, asker.world))
        ):
            if other == asker.module:
                raise Cycle(f"{name} depends on the order of an import cycle", asker.site)
            if other not in seen and not other.path.endswith(COMPILED_SUFFIXES):
                seen.add(other)
                pending += [(other, each) for each in _that_may_run(other.source.tree.body)]


def _that_may_run(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in block:
        if isinstance(statement, ast.If) and bindings.last_name(statement.test) == "TYPE_CHECKING":
            yield from _that_may_run(statement.orelse)
        else:
            yield from bindings.statements([statement])
