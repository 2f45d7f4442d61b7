"""Discovery's part of the worker: many readings of one wheel, with no dependency fetched."""

from dataclasses import replace

from probe.discovery import search
from probe.fetch.wheel import Wheel
from probe.locate.engine.world import World
from probe.locate.queries import readings
from probe.locate.syntax.outcomes import NeedsDependency
from probe.locate.syntax.source import SourceCache
from probe.model.facts import BySymbol, Fact, Symbol
from probe.model.readings import Reading
from probe.read import dependencies
from probe.read.jobs import Need, Search, Searched


def perform(job: Search, wheel: Wheel, sources: SourceCache) -> Searched:
    def read(symbol: Symbol) -> Reading:
        return _alone(Fact(str(symbol), BySymbol((symbol,))), wheel, sources)

    if job.facts is None:
        return Searched(findings=search.search(World([wheel], sources), read))
    return Searched(readings=tuple(_alone(fact, wheel, sources) for fact in job.facts))


def _alone(fact: Fact, wheel: Wheel, sources: SourceCache) -> Reading:
    """Takes the steps that `probe get` takes, but stops where that would download."""
    searched: list[str] = []
    while True:
        world = World([wheel], sources, searched)
        try:
            return replace(readings.read(fact, world), via=None)
        except NeedsDependency as need:
            wanted = Need(need.module, tuple(wheel.requirements))
            if requirement := dependencies.candidate(wanted, [wheel.package]):
                reason = f"it leads into {requirement.name}, which only `probe get` fetches"
                return Reading(id=fact.id, status="unresolved", reason=reason)
            searched.append(need.module)
        finally:
            world.memo.clear()
