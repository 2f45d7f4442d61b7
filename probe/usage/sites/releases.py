"""Which release of a framework the project has."""

import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass

from packaging.requirements import Requirement
from packaging.version import Version

from probe import limits
from probe.catalog import stored_with
from probe.errors import ProbeError
from probe.fetch import versions
from probe.locks.pins import LOOSE, Lock, Pin
from probe.locks.umbrellas import with_brought
from probe.model.facts import Fact, Target
from probe.read.workspace import Workspace
from probe.store.folder import open_store
from probe.watch.answers import History
from probe.watch.history import stored_history


@dataclass(frozen=True)
class Installed:
    version: str
    is_locked: bool


class _CurrentReleases:
    """Asks the index side by side, in threads that can be left behind."""

    def __init__(self, space: Workspace) -> None:
        self._space = space
        self._asked: dict[str, tuple[threading.Thread, float]] = {}
        self._answers: dict[str, str] = {}
        self._settled: dict[str, str | None] = {}

    def ask(self, names: Iterable[str]) -> None:
        for name in (each for each in names if each not in self._asked):
            thread = threading.Thread(target=self._fetch, args=[name], daemon=True)
            self._asked[name] = thread, time.monotonic() + limits.SCAN_INDEX_SECONDS
            thread.start()

    def _fetch(self, name: str) -> None:
        with suppress(ProbeError):
            listed = self._space.index.releases(name)
            self._answers[name] = versions.current(listed, self._space.settings.pre).version

    def of(self, name: str) -> str | None:
        """An answer that comes late is not used, so that all of a scan's sites have one release."""
        if name not in self._settled:
            thread, deadline = self._asked[name]
            thread.join(max(0, deadline - time.monotonic()))
            self._settled[name] = self._answers.get(name)
        return self._settled[name]


class ProjectReleases:
    def __init__(self, space: Workspace, wanted: Iterable[str]) -> None:
        """`wanted` are asked for together. It is read once, and only if one is unlocked."""
        self._space, self._wanted = space, wanted
        self._current = _CurrentReleases(space)
        self._histories: dict[str, History] = {}
        self._found: dict[tuple[str | None, str, str], list[Installed]] = {}
        self._assumed: dict[tuple[str, str], set[str]] = {}

    @property
    def notes(self) -> list[str]:
        """One line for all the packages that share a reason."""
        return [
            f"{why}, so the limits are those of {which}: {', '.join(sorted(releases))}"
            for (why, which), releases in sorted(self._assumed.items())
        ]

    def history(self, target: Target) -> History:
        if target.name not in self._histories:
            self._histories[target.name] = stored_history(
                open_store(stored_with(target, self._space.settings)), target
            )
        return self._histories[target.name]

    def of(self, lock: Lock | None, target: Target, fact: Fact) -> list[Installed]:
        key = (lock.name if lock else None, target.name, fact.id)
        if key not in self._found:
            self._found[key] = self._find(lock, target, fact)
        return self._found[key]

    def _find(self, lock: Lock | None, target: Target, fact: Fact) -> list[Installed]:
        pins = self._pins(lock, target) if lock else []
        if exact := [each.version for each in pins if each.version]:
            return [Installed(each, True) for each in dict.fromkeys(exact)]
        version, which = self._unlocked(target, fact, pins)
        why = f"{lock.name} does not fix every version" if lock else "no lock was found"
        self._assumed.setdefault((why, which), set()).add(f"{target.name} {version}")
        return [Installed(version, False)]

    def _pins(self, lock: Lock, target: Target) -> list[Pin]:
        whole, failures = with_brought(self._space, lock, [target])
        if failures:
            raise ProbeError(failures[0].message)
        return whole.of(target.name)

    def _unlocked(self, target: Target, fact: Fact, pins: list[Pin]) -> tuple[str, str]:
        """The current release, unless a range or the code itself shows that it is not that."""
        history = self.history(target)
        stored = [each.version for each in history.shown if not each.yanked]
        current = self._current_of(target) if stored else self._space.release(target.name).version
        known = sorted({*stored, *filter(None, [current])}, key=Version)
        ranges = [Requirement(e.requirement) for e in pins if e.reason == LOOSE and e.requirement]
        admitted = [each for each in known if all(each in one.specifier for one in ranges)] or known
        answers = ((each, history.answer_at(fact.id, each)) for each in reversed(admitted))
        having = (each for each, answer in answers if not (answer and answer.status == "absent"))
        newest = next(having, admitted[-1])
        if newest == known[-1]:
            return newest, f"the {'current' if newest == current else 'newest stored'} release"
        if newest == admitted[-1]:
            return newest, "the newest release that it admits"
        return (
            newest,
            f"the last release that has `{(fact.meaning and fact.meaning.entry) or fact.id}`",
        )

    def _current_of(self, target: Target) -> str | None:
        if self._space.settings.offline:
            return None
        self._current.ask([target.name, *self._wanted])
        return self._current.of(target.name)
