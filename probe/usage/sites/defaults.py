"""A release's default. The stored history answers where it can, so that a scan needs no network."""

from collections.abc import Mapping
from dataclasses import replace

from probe.errors import FetchError
from probe.locks.pins import Lock, Pin
from probe.locks.reading import read_pin
from probe.model.facts import Fact, Target
from probe.model.readings import Effective, Reading
from probe.read.workspace import Workspace
from probe.usage.sites.releases import ProjectReleases
from probe.watch.spans import Run


class Defaults:
    def __init__(
        self, space: Workspace, targets: Mapping[str, Target], releases: ProjectReleases
    ) -> None:
        self._space, self._targets, self._releases = space, targets, releases
        self._readings: dict[tuple[str | None, str, str, str], Reading] = {}

    def reading(self, lock: Lock | None, target: Target, fact: Fact, version: str) -> Reading:
        key = (lock.name if lock else None, target.name, fact.id, version)
        if key not in self._readings:
            self._readings[key] = self._read(lock or Lock("the project", ()), target, fact, version)
        return self._readings[key]

    def _read(self, lock: Lock, target: Target, fact: Fact, version: str) -> Reading:
        history = self._releases.history(target)
        runs = () if history.lacks(version, [fact]) else history.stored(fact.id, version)
        if runs and (run := self._settled(lock, fact, runs)):
            return _as_reading(run, fact, version)
        pin, alone = Pin(target.name, version), replace(target, facts=(fact,))
        try:
            return read_pin(self._space, lock, pin, alone).reading.facts[0]
        except FetchError as error:
            if not runs:
                raise
            reason = f"it depends on the release of {runs[-1].origin}, and {error}"
            return Reading(id=fact.id, status="unresolved", reason=reason)

    def _settled(self, lock: Lock, fact: Fact, runs: tuple[Run, ...]) -> Run | None:
        """The stored answer, unless it lives in a dependency whose release may change it."""
        origin = runs[-1].origin
        if origin is None:
            return runs[-1]
        locked = {each.version for each in lock.of(origin)} or {None}
        same = next((run for run in runs if locked == {_read_with(run)}), None)
        return same or self._of_dependency(fact, runs[-1], locked)

    def _of_dependency(self, fact: Fact, run: Run, locked: set[str | None]) -> Run | None:
        """From the history of the same setting in the dependency. None stands for any release."""
        target, read_with = self._targets.get(str(run.origin)), _read_with(run)
        own = next((e for e in target.facts if e.name == fact.name), None) if target else None
        if not (target and own and read_with):
            return None
        history = self._releases.history(target)
        wanted = [each for each in locked if each]
        if None in locked:
            wanted += [each.version for each in history.shown]
        answers = [history.answer_at(own.id, each) for each in wanted]
        if history.answer_at(own.id, read_with) != run.answer or not (answers and answers[0]):
            return None
        is_one = all(each == answers[0] for each in answers)
        return history.stored(own.id, wanted[0])[-1] if is_one else None


def _read_with(run: Run) -> str:
    """The release of the dependency that held the value when it was stored."""
    return next((each.version for each in run.dependencies or () if each.package == run.origin), "")


def _as_reading(run: Run, fact: Fact, version: str) -> Reading:
    return Reading(
        id=fact.id,
        status=run.status,
        value=run.value,
        effective=None if run.effective is None else Effective(run.effective, "", 0),
        replaced_by="" if run.replaced else None,
        reason=run.reason,
        meaning=fact.meaning_at(version, has_value=run.status == "found"),
    )
