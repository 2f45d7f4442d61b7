"""Runs in a worker, so that a hostile file in a wheel can take down only that."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

from probe import limits
from probe.errors import WheelError
from probe.fetch.wheel import Wheel
from probe.locate.engine.outcomes import NeedsDependency, Unresolved
from probe.locate.engine.sources import Sources, SourceTree
from probe.locate.engine.world import World
from probe.locate.queries import readings
from probe.locate.queries.enforcement import enforcers
from probe.model.enforcement import Enforcer, EnforcerSearch
from probe.model.facts import Fact
from probe.read.jobs import Need, Outcome, WheelFile

_sources = Sources()
_opened: dict[WheelFile, Wheel] = {}
"""In the order of their last use."""


def open_wheels(files: Sequence[WheelFile]) -> tuple[list[Wheel], Sources]:
    """Call it once a job. The first is the wheel to read, and the rest are its dependencies."""
    _world.cache_clear()
    _sources.trim()
    _sources.turn_to(files[0].package)
    for file in files:
        kept = _opened.pop(file, None)
        _opened[file] = kept or Wheel(Path(file.path), file.package, file.version, file.sha256)
    # Old worlds refer to them until the next collection, which may be hundreds of wheels away.
    for file in list(_opened)[: -limits.DEPENDENCIES_FOLLOWED - 2]:
        _opened.pop(file).close()
    return [_opened[file] for file in files], _sources


def read_fact(files: Sequence[WheelFile], searched: Sequence[str], fact: Fact) -> Outcome:
    """`searched` are the modules that no dependency turned out to hold."""
    return locate(fact, _world(tuple(files), tuple(searched)))


@lru_cache(maxsize=1)
def _world(files: tuple[WheelFile, ...], searched: tuple[str, ...]) -> World:
    """The facts of a release come one after another, and mostly lead through the same names."""
    return World(*open_wheels(files), searched)


def find_enforcers(
    files: Sequence[WheelFile], searched: Sequence[str], search: EnforcerSearch
) -> list[Enforcer] | Need:
    wheels, sources = open_wheels(files)
    try:
        return enforcers(search, wheels, sources, searched)
    except NeedsDependency as need:
        return _lacking(need, wheels)
    except Unresolved as error:
        raise WheelError(str(error)) from error


def _lacking(need: NeedsDependency, wheels: Sequence[SourceTree]) -> Need:
    return Need(need.module, {each.package: each.requirements for each in wheels})


def locate(fact: Fact, world: World) -> Outcome:
    try:
        return readings.read(fact, world)
    except NeedsDependency as need:
        return _lacking(need, world.trees)
    finally:
        world.restart()
