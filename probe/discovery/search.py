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
        pattern = entries.pattern(str(site.under(head)), site) if site.key else None
        if pattern is None:
            reading = _named(site, head, own, exports, session)
        elif (reading := session.read(pattern.fact)).status == "absent":
            # A pattern that matches nothing is a miss of ours: the entry was seen.
            reading = Reading(id=reading.id, status="unresolved", reason=reading.reason)
        symbol = Symbol.parse(pattern.symbol if pattern else reading.id)
        if _may_bound(symbol, reading, session):
            candidate = Candidate.of(reading, vocabulary.unit(site.name, site.context), pattern)
            seen[candidate.symbol] = ranking.Sighting(candidate, symbol, site, module)
    return list(seen.values())


def _named(
    site: Definition, head: Path, own: Path, exports: Exports, session: ReadingSession
) -> Reading:
    """Under the name that users know, of those through which it can be read."""

    def read(name: Path) -> Reading:
        return session.read(Fact.of_symbol(str(site.under(name))))

    reading = read(head)
    if reading.status != "found":
        return direct if head != own and (direct := read(own)).status == "found" else reading
    # Users know a default of an internal base by the class that they construct.
    inherited = map(read, exports.heirs(own) if len(head) > 2 else ())
    same = ("found", reading.file, reading.line)
    return next((one for one in inherited if (one.status, one.file, one.line) == same), reading)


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
