"""Turns whatever following a fact ends in into a reading."""

import math
from collections.abc import Callable
from dataclasses import replace

from packaging.specifiers import SpecifierSet

from probe import limits
from probe.locate.engine.classes.parameters import Default
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.values import Context, Instance, Known
from probe.locate.engine.world import Site, World
from probe.locate.queries import effective, subclasses, symbols
from probe.locate.syntax.outcomes import Absent, OverBudget, Unresolved
from probe.model.facts import ByPattern, BySubclasses, Fact, Symbol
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
        if symbol.releases and not SpecifierSet(symbol.releases).contains(
            version, prereleases=True
        ):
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


def _attempt(fact_id: str, world: World, follow: Callable[[], Reading]) -> Reading:
    world.trail.clear()
    try:
        reading = follow()
    except Absent as error:
        reading = Reading(id=fact_id, status="absent", reason=str(error))
    except Unresolved as error:
        reading = _unresolved(fact_id, error, world)
    except OverBudget as error:
        return Reading(id=fact_id, status="unresolved", reason=str(error))
    except (RecursionError, MemoryError):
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
        expression=site.module.source.excerpt(site.expression) if site.expression else None,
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
        is_placed = (isinstance(error.site, Site) and error.site.module != top) or getattr(
            value, "site", None
        )
        reading = _unresolved(fact_id, error if is_placed else Unresolved(error.reason), world)
    if not (isinstance(value, Instance) or (isinstance(value, Known) and value.value is None)):
        return reading
    with world.aside():
        name = symbol.parameter or symbol.path[-1]
        swap = effective.replacement(name, value, default.function, default.owner)
    if swap is None:
        return reading
    if swap.value is None or not _is_finite(swap.value):
        return replace(reading, replaced_by=swap.text)
    known = swap.value
    world.step(f"the body replaces it with {swap.text}", known.site)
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
