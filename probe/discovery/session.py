"""Many readings of one wheel, in bounded memory."""

import ast
import gc
from collections import OrderedDict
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

# A syntax tree takes about ten times the memory of a file's bytes, text and lines.
_TEXTS_A_TREE = 10

TOO_MUCH_CODE = "it leads through more code than `discover` holds at once; try `probe get`"


class _NoRoom(Exception):
    """The files that one question leads through weigh more than the limit."""


class _WeighedFile(File):
    def __init__(self, path: str, data: bytes, charge: Callable[[int], None]) -> None:
        super().__init__(path, data)
        self.weight = len(data) // _TEXTS_A_TREE
        self._charge = charge
        charge(self.weight)

    @property
    def tree(self) -> ast.Module:
        if self.weight < len(self.data):
            self._charge(len(self.data) - self.weight)
            self.weight = len(self.data)
        return super().tree


class _BoundedSources(Sources):
    """Makes room while a question is still open, by dropping the files that it has not used."""

    def __init__(self) -> None:
        super().__init__()
        self._idle: OrderedDict[str, _WeighedFile] = OrderedDict()
        self._in_use: dict[str, _WeighedFile] = {}
        self._weight = 0

    def get(self, path: str, data: bytes) -> File:
        if path not in self._in_use:
            kept = self._idle.pop(path, None)
            self._in_use[path] = kept or _WeighedFile(path, data, self._charge)
        return self._in_use[path]

    def release(self) -> None:
        """Call between questions only: within one, a file's nodes must keep their identity."""
        self._idle.update(self._in_use)
        self._in_use = {}
        # A worker's collector is off, and the last question's world is full of cycles.
        gc.collect(0)

    def _charge(self, weight: int) -> None:
        while self._weight + weight > limits.DISCOVER_SOURCE_BYTES:
            if not self._idle:
                raise _NoRoom
            _, file = self._idle.popitem(last=False)
            self._weight -= file.weight
            file.close()
        self._weight += weight


class ReadingSession:
    def __init__(self, wheel: Wheel) -> None:
        self._wheel = wheel
        self._sources = _BoundedSources()

    def ask(self, question: Callable[[World], T], searched: Sequence[str] = ()) -> T | None:
        """None when it leads through too much code. The answer must hold no syntax."""
        self._sources.release()
        world = World([self._wheel], self._sources, searched)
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
