"""Many readings of one wheel, in bounded memory."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import TypeVar

from probe import limits
from probe.fetch.wheel import Wheel
from probe.locate.engine.sources import Sources
from probe.locate.engine.world import World
from probe.model.facts import Fact
from probe.model.readings import Reading
from probe.python.index import File
from probe.read import dependencies
from probe.read.jobs import Need
from probe.read.locating import locate

T = TypeVar("T")

TOO_MUCH_CODE = "it leads through more code than `discover` holds at once; try `probe get`"


class _NoRoom(Exception):
    """The files that one question leads through are larger than the limit."""


class _BoundedSources(Sources):
    """A cache of parsed files that gives up on a question whose files do not fit at once."""

    def __init__(self) -> None:
        super().__init__()
        self.in_use: dict[str, int] = {}
        """The sizes of the files that the current question has led through."""

    def get(self, path: str, data: bytes) -> File:
        self.in_use[path] = len(data)
        if sum(self.in_use.values()) > limits.DISCOVER_SOURCE_BYTES:
            raise _NoRoom
        file = super().get(path, data)
        # This evicts no file in use: they fit the limit, and are the most recently used.
        self.trim(limits.DISCOVER_SOURCE_BYTES)
        return file


_sources = _BoundedSources()


class ReadingSession:
    def __init__(self, wheel: Wheel) -> None:
        self._wheel = wheel

    def ask(self, question: Callable[[World], T], searched: Sequence[str] = ()) -> T | None:
        """Runs a query of the locator. None if it leads through too much code.

        The answer must hold no tree or scope, as the next question may evict their files.
        `searched` are the modules that no dependency was found for.
        """
        _sources.in_use.clear()
        _sources.turn_to(self._wheel.package)
        world = World([self._wheel], _sources, searched)
        world.wants_evidence = False
        try:
            return question(world)
        except _NoRoom:
            return None

    def read(self, fact: Fact) -> Reading:
        """Takes the steps that `probe get` takes, but stops where that would download."""
        searched: list[str] = []
        while isinstance(outcome := self.ask(partial(locate, fact), searched), Need):
            if requirement := dependencies.candidate(outcome, [self._wheel.package]):
                reason = f"it leads into {requirement.name}, which only `probe get` fetches"
                return Reading(id=fact.id, status="unresolved", reason=reason)
            searched.append(outcome.module)
        if outcome is None:
            return Reading(id=fact.id, status="unresolved", reason=TOO_MUCH_CODE)
        return replace(outcome, via=None)
