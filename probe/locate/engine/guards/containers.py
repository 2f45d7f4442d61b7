"""Whether a table or a list stays as it is written."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from probe.locate.engine.guards import callees, suspects, tables, uses
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.values import Context, Dictionary, Items
from probe.locate.engine.world import Module, Site, World
from probe.python import syntax
from probe.python.index import Scope

_REORDERS = ("reverse", "sort")


def check(name: str, value: Dictionary | Items, context: Context) -> None:
    """Any store into something of that name counts, whatever its key and whenever it runs."""
    if context.function:
        is_empty = tables.is_empty(value)
        for use in uses.of_variable(context.scope, name):
            here = context.at(use.statement)
            is_idle = is_empty and (use.origin.is_part or (use.store and not use.store.value))
            if not is_idle and _may_change(use, here):
                raise here.unresolved(f"{name} is computed inside {context.function.name}()")
    else:
        check_shared(name, context)


def check_shared(name: str, context: Context) -> None:
    """For a global or an attribute, which any code of the package can reach."""
    if site := context.world.once(_change, name, context.module, context.world):
        raise Unresolved(f"{name} may be changed after it is written", site)


def _change(name: str, home: Module, world: World) -> Site | None:
    words = [name]
    with world.following((name, home, "container"), name, Site(home, 1)):
        for word in words:
            near = [each for each in world.mentioning(word, home) if each.path != home.path]
            # A module that has no way to name the table has one of its own.
            reach = (home.name.rpartition(".")[2], f".{word}", "import *")
            others = suspects.modules([each for each in near if each.mentions(*reach)], world)
            for module in (home, *others):
                statements = module.file.mentioning(word)
                words += [each for each in _aliases(word, module.scope) if each not in words]
                for scope in dict.fromkeys(each.scope for each in statements):
                    for use in uses.by_name(scope).get(word, ()):
                        here = callees.context_at(use.statement, module, world)
                        is_local = uses.is_variable(syntax.dotted_name(use.origin.node), scope)
                        if not is_local and _may_change(use, here):
                            return here.site
    return None


def _aliases(name: str, module: Scope) -> Iterator[str]:
    """Its other names outside functions, and the functions that hand it out."""
    for statement in module.file.mentioning(name):
        match statement.node:
            case ast.Return(ast.Name(returned)) if returned == name:
                yield from [statement.scope.name] if statement.scope.home(name) is module else []
            case ast.Assign(targets, value) if not statement.scope.is_function:
                held = [value] if isinstance(value, ast.Name | ast.Attribute) else []
                if name in map(syntax.last_name, [*targets, *held]):
                    yield from (each.id for each in targets if isinstance(each, ast.Name))
            case ast.ImportFrom(names=aliases):
                yield from (each.asname for each in aliases if each.asname and each.name == name)


def _may_change(use: uses.Use, context: Context) -> bool:
    if use.store or use.method is not None:
        return use.method in _REORDERS or bool(use.store and use.store.kind != "attribute")
    if use.origin.is_part:
        return False
    takers = callees.takers(use, None, context)
    if takers is None:
        return not context.function
    return any(map(callees.summary, takers))
