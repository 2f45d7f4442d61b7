"""Turns whatever following a fact ends in into a reading."""

import ast
import math
from collections.abc import Callable
from dataclasses import replace

from probe import limits
from probe.locate.engine.classes.parameters import Default
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.outcomes import Absent, OverBudget, Unresolved
from probe.locate.engine.values import Class, Context, Instance, Known, site_of
from probe.locate.engine.world import Site, World
from probe.locate.queries import subclasses, symbols
from probe.locate.queries.effective import follow
from probe.locate.queries.effective.follow import Doubt, Replacement
from probe.model.facts import ByPattern, BySubclasses, Fact, Symbol, admits
from probe.model.readings import Effective, Origin, Reading


def read(fact: Fact, world: World) -> Reading:
    """Raises NeedsDependency when the fact leads into a wheel that is not at hand."""
    reading = _located(fact, world)
    if reading.status == "absent" and fact.fallback:
        other = _located(Fact(fact.id, fact.fallback), world)
        return reading if other.status == "absent" else other
    return reading


def _located(fact: Fact, world: World) -> Reading:
    locator = fact.locator
    if isinstance(locator, BySubclasses):
        return _attempt(fact.id, world, lambda: _of_subclasses(fact.id, locator, world))
    version = world.trees[0].version
    misses = []
    for symbol in locator.symbols:
        if not admits(symbol.releases, version):
            continue
        reading = _of_symbol(fact, symbol, world)
        # A later name may be an old one that now means something else, so only a sure
        # absence moves on to it. A pattern's match speaks for itself wherever it is.
        if reading.status == "found" or (
            reading.status == "unresolved" and not isinstance(locator, ByPattern)
        ):
            return reading
        misses.append(reading)
    none_applies = Reading(id=fact.id, status="absent", reason=f"no symbol applies to {version}")
    return min(misses, key=lambda miss: miss.status == "absent", default=none_applies)


def _of_symbol(fact: Fact, symbol: Symbol, world: World) -> Reading:
    locator = fact.locator
    if isinstance(locator, ByPattern):
        return _attempt(fact.id, world, lambda: _of_pattern(fact.id, locator, symbol, world))
    return _attempt(
        fact.id, world, lambda: of_default(fact.id, symbol, symbols.default(symbol, world), world)
    )


def _attempt(fact_id: str, world: World, attempt: Callable[[], Reading]) -> Reading:
    world.trail.clear()
    try:
        reading = attempt()
    except Absent as error:
        reading = Reading(id=fact_id, status="absent", reason=str(error))
    except Unresolved as error:
        reading = _unresolved(fact_id, error, world)
    except OverBudget as error:
        return Reading(id=fact_id, status="unresolved", reason=str(error))
    except RecursionError:
        return Reading(
            id=fact_id, status="unresolved", reason="it is too deeply nested or too large"
        )
    return replace(reading, via=tuple(dict.fromkeys(world.trail)) or None)


def _unresolved(fact_id: str, error: Unresolved, world: World) -> Reading:
    reading = Reading(id=fact_id, status="unresolved", reason=error.reason)
    return _placed(reading, error.site, world) if isinstance(error.site, Site) else reading


def _placed(reading: Reading, site: Site, world: World) -> Reading:
    tree = site.module.tree
    return replace(
        reading,
        file=site.module.path,
        line=site.line,
        expression=site.module.file.excerpt(site.expression) if site.expression else None,
        origin=None if tree is world.trees[0] else Origin(tree.package, tree.version),
    )


def _is_finite(known: Known) -> bool:
    return not isinstance(known.value, float) or math.isfinite(known.value)


def _found(fact_id: str, known: Known, world: World) -> Reading:
    if not _is_finite(known):
        raise Unresolved(f"it is {known.value}, which is not a finite number", known.site)
    reading = Reading(
        id=fact_id, status="found", value=known.value, env=", ".join(known.env) or None
    )
    return _placed(reading, known.site, world)


def of_default(fact_id: str, symbol: Symbol, default: Default, world: World) -> Reading:
    value = default.value
    top = world.find(symbol.path[0])
    assert top
    try:
        reading = _found(fact_id, evaluate.plain(value, Context.of(top, world)), world)
    except Unresolved as error:
        is_placed = (isinstance(error.site, Site) and error.site.module != top) or site_of(value)
        reading = _unresolved(fact_id, error if is_placed else Unresolved(error.reason), world)
    is_none = isinstance(value, Known) and value.value is None
    if not (is_none or isinstance(value, Instance | Class)):
        return reading
    name = symbol.parameter or symbol.path[-1]
    with world.aside():
        found = follow.replacement(name, default, world, is_parameter=bool(symbol.parameter))
    if isinstance(found, Replacement) and not _is_finite(found.value):
        found = Doubt(found.text, str(found.value.value), is_seen=True)
    if isinstance(found, Doubt) and is_none:
        return replace(reading, replaced_by=found.text, fingerprint=found.fingerprint)
    if isinstance(found, Doubt):
        return replace(reading, replaced_by=found.text) if found.is_seen else reading
    if found is None or (is_none and found.value.value is None):
        return reading
    return _replaced(reading, _sentinel(default, name, reading), found, world)


def _sentinel(default: Default, parameter: str, reading: Reading) -> str | None:
    """The name of a default that is an object, as the signature writes it."""
    if isinstance(default.value, Known):
        return None
    taken = default.function.scope.parameters.get(parameter) if default.function else None
    if taken and taken.default:
        return ast.unparse(taken.default)
    return default.value.name if isinstance(default.value, Class) else reading.expression


def _replaced(reading: Reading, sentinel: str | None, found: Replacement, world: World) -> Reading:
    known = found.value
    world.step(f"every use gets {found.text}", known.site)
    if sentinel:
        # A sentinel is no value that a user could get, so its replacement is the reading.
        reading = replace(_found(reading.id, known, world), sentinel=sentinel)
    if known.value is None:
        return reading
    env = ", ".join(known.env) or None
    return replace(
        reading, effective=Effective(known.value, known.site.module.path, known.site.line, env)
    )


def _of_pattern(fact_id: str, locator: ByPattern, symbol: Symbol, world: World) -> Reading:
    from probe.locate.queries import patterns

    known, construct = patterns.value(locator, symbol, world)
    reading = _found(fact_id, known, world)
    return (
        replace(reading, expression=construct[: limits.EXPRESSION_LENGTH]) if construct else reading
    )


def _of_subclasses(fact_id: str, locator: BySubclasses, world: World) -> Reading:
    with world.aside():
        module, members = subclasses.members(locator, world)
    names = [member.name for member in members]
    reading = Reading(id=fact_id, status="found", value=names, members=tuple(members))
    expression = f"subclasses of {locator.base.path[-1]}"
    return replace(_placed(reading, Site(module, 1), world), expression=expression)
