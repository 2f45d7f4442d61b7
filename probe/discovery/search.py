"""Finds the defaults that look like bounds, in a worker. It proposes; the locator reads."""

from collections.abc import Sequence
from functools import partial

from probe import limits
from probe.discovery import entries, ranking, vocabulary
from probe.discovery.definitions import Definition
from probe.discovery.exports import NO_ANSWER, Exports, Path
from probe.discovery.results import Candidate, Findings
from probe.discovery.session import TOO_MUCH_CODE, ReadingSession
from probe.discovery.survey import WheelSurvey, survey
from probe.fetch.wheel import Wheel
from probe.locate.engine.outcomes import NotScalar
from probe.locate.engine.values import Dictionary, Items
from probe.locate.engine.world import World
from probe.locate.queries import symbols
from probe.model.facts import Fact, Symbol
from probe.model.readings import Reading
from probe.read.jobs import WheelFile
from probe.read.locating import open_wheels


def read_alone(files: Sequence[WheelFile], facts: Sequence[Fact]) -> list[Reading]:
    session = ReadingSession(open_wheels(files)[0][0])
    return [session.read(fact) for fact in facts]


def candidates(files: Sequence[WheelFile]) -> Findings:
    wheel = open_wheels(files)[0][0]
    found = survey(wheel)
    return Findings(
        ranking.ranked(_sightings(wheel, found), found),
        tuple(found.skipped),
        unread=max(len(found.sites) - limits.DISCOVER_READINGS, 0),
        has_code=found.has_code,
        requirements=() if found.has_code else tuple(wheel.requirements),
    )


def _sightings(wheel: Wheel, found: WheelSurvey) -> list[ranking.Sighting]:
    session = ReadingSession(wheel)
    exports = Exports(session, found.exports)
    seen: dict[str, ranking.Sighting] = {}
    # In the order of their files, as neighbours lead through the same code.
    chosen = set(ranking.worth_reading(found)[: limits.DISCOVER_READINGS])
    for module, site in filter(chosen.__contains__, found.sites):
        own = (*module.split("."), *site.path[:1])
        head = exports.best(own) if site.path else own
        if site.key:
            symbol = site.under(head)
            pattern = entries.pattern(str(symbol), site)
            reading = session.read(pattern.fact)
        else:
            pattern = None
            symbol, reading = _named(site, head, own, exports, session)
        # A pattern that matches nothing is a miss of ours: the entry was seen.
        if site.key and reading.status == "absent":
            reading = Reading(id=reading.id, status="unresolved", reason=reading.reason)
        if _may_bound(symbol, reading, session):
            candidate = Candidate.of(reading, vocabulary.unit(site.name, site.context), pattern)
            seen[candidate.symbol] = ranking.Sighting(candidate, symbol, site, module)
    return list(seen.values())


def _named(
    site: Definition, head: Path, own: Path, exports: Exports, session: ReadingSession
) -> tuple[Symbol, Reading]:
    reading = session.read(Fact.of_symbol(str(site.under(head))))
    if head != own and reading.status != "found":
        direct = session.read(Fact.of_symbol(str(site.under(own))))
        if direct.status == "found":
            return site.under(own), direct
    # Users know a default of an internal base by the class that they construct.
    if len(head) > 2 and reading.status == "found":
        for heir in exports.heirs(own):
            inherited = session.read(Fact.of_symbol(str(site.under(heir))))
            if (inherited.file, inherited.line) == (reading.file, reading.line) and (
                inherited.status == "found"
            ):
                return site.under(heir), inherited
    return site.under(head), reading


def _may_bound(symbol: Symbol, reading: Reading, session: ReadingSession) -> bool:
    if reading.status != "unresolved":
        return reading.status == "found" and not isinstance(reading.value, str | bool)
    return reading.reason == TOO_MUCH_CODE or not session.ask(partial(_is_collection, symbol))


def _is_collection(symbol: Symbol, world: World) -> bool:
    try:
        with world.unguarded():
            value = symbols.default(symbol, world).value
    except NO_ANSWER as error:
        return isinstance(error, NotScalar)
    return isinstance(value, Dictionary | Items)
