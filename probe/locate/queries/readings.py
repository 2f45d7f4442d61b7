"""Turns whatever following a fact ends in into a reading."""

import ast
import math
from collections.abc import Callable
from dataclasses import replace
from functools import partial

from probe import limits
from probe.locate.engine.classes.parameters import Default
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.outcomes import Absent, OverBudget, Unresolved
from probe.locate.engine.values import Class, Context, Instance, Known, site_of
from probe.locate.engine.world import Site, World
from probe.locate.queries import subclasses, symbols
from probe.locate.queries.effective import follow
from probe.locate.queries.effective.follow import Doubt, Replacement
from probe.model.facts import ByPattern, BySubclasses, Fact, Locator, Symbol, admits
from probe.model.readings import Effective, Origin, Reading

_Reading = partial(Reading, id="")
"""It gets the fact's id last."""


def read(fact: Fact, world: World) -> Reading:
    """Raises NeedsDependency when the fact leads into a wheel that is not at hand."""
    reading = _located(fact.locator, world)
    if reading.status == "absent" and fact.fallback:
        other = _located(fact.fallback, world)
        reading = reading if other.status == "absent" else other
    return replace(reading, id=fact.id)


def _located(locator: Locator, world: World) -> Reading:
    if isinstance(locator, BySubclasses):
        return _attempt(partial(_of_subclasses, locator), world)
    ask = partial(_of_pattern, locator) if isinstance(locator, ByPattern) else _of_default
    version = world.trees[0].version
    misses = []
    for symbol in locator.symbols:
        if not admits(symbol.releases, version):
            continue
        reading = _attempt(partial(ask, symbol), world)
        # A later name may be an old one that now means something else, so only a sure
        # absence moves on to it. A pattern's match speaks for itself wherever it is.
        if reading.status == "found" or (reading.status == "unresolved" and ask is _of_default):
            return reading
        misses.append(reading)
    none_applies = _Reading(status="absent", reason=f"no symbol applies to {version}")
    return min(misses, key=lambda miss: miss.status == "absent", default=none_applies)


def _attempt(ask: Callable[[World], Reading], world: World) -> Reading:
    world.trail.clear()
    try:
        reading = ask(world)
    except Absent as error:
        reading = _Reading(status="absent", reason=str(error))
    except Unresolved as error:
        reading = _unresolved(error.reason, error.site, world)
    except OverBudget as error:
        return _unresolved(str(error), None, world)
    except RecursionError:
        return _unresolved("it is too deeply nested or too large", None, world)
    return replace(reading, via=tuple(dict.fromkeys(world.trail)) or None)


def _unresolved(reason: str, site: Site | None, world: World) -> Reading:
    reading = _Reading(status="unresolved", reason=reason)
    return _placed(reading, site, world) if site else reading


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


def _found(known: Known, world: World) -> Reading:
    if not _is_finite(known):
        raise Unresolved(f"it is {known.value}, which is not a finite number", known.site)
    reading = _Reading(status="found", value=known.value, env=", ".join(known.env) or None)
    return _placed(reading, known.site, world)


def _of_default(symbol: Symbol, world: World) -> Reading:
    default = symbols.default(symbol, world)
    value = default.value
    top = world.find(symbol.path[0])
    assert top
    try:
        reading = _found(evaluate.plain(value, Context.of(top, world)), world)
    except Unresolved as error:
        is_placed = (error.site and error.site.module != top) or site_of(value)
        reading = _unresolved(error.reason, error.site if is_placed else None, world)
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
        reading = replace(_found(known, world), sentinel=sentinel)
    if known.value is None:
        return reading
    env = ", ".join(known.env) or None
    return replace(
        reading, effective=Effective(known.value, known.site.module.path, known.site.line, env)
    )


def _of_pattern(locator: ByPattern, symbol: Symbol, world: World) -> Reading:
    from probe.locate.queries import patterns

    known, construct = patterns.value(locator, symbol, world)
    reading = _found(known, world)
    return (
        replace(reading, expression=construct[: limits.EXPRESSION_LENGTH]) if construct else reading
    )


def _of_subclasses(locator: BySubclasses, world: World) -> Reading:
    with world.aside():
        module, members = subclasses.members(locator, world)
    names = [member.name for member in members]
    reading = _Reading(status="found", value=names, members=tuple(members))
    expression = f"subclasses of {locator.base.path[-1]}"
    return replace(_placed(reading, Site(module, 1), world), expression=expression)
