"""Reading a release for its history, where a dependency can change what it gives.

A release is first read with the dependencies of its day of upload. While it is current, each
release of a dependency that changes its answer adds a later reading. Every reading records its
dependencies and is read again with the same ones, so neither time nor a rebuild rewrites it.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from probe import limits
from probe.fetch import versions
from probe.model.facts import Fact
from probe.model.readings import Origin
from probe.model.releases import Release
from probe.read import dependencies
from probe.read.reader import Followed, Pick
from probe.read.workspace import Workspace
from probe.store import days
from probe.watch.answers import History, Runs, run_of
from probe.watch.spans import Run


class Rereader:
    """For one release. `known` is only looked at."""

    def __init__(
        self,
        space: Workspace,
        known: History,
        release: Release,
        *,
        fresh: bool = False,
        lane: int | None = None,
    ) -> None:
        self._space, self._known, self._release = space, known, release
        self._follow = partial(space.reader.follow, release, fresh=fresh, lane=lane)

    def read(self, facts: Sequence[Fact]) -> dict[str, Runs]:
        """Each fact's readings anew. One that cannot be repeated stays as it is."""
        stored = [self._known.stored(fact.id, self._release.version) for fact in facts]
        firsts = [runs[0] if runs else None for runs in stored]
        picks = [self._as_before(first) or self._at_upload for first in firsts]
        found = {}
        for fact, runs, now in zip(facts, stored, self._follow(facts, picks), strict=True):
            stays = runs and not runs[0].definition and not self._as_before(runs[0])
            later = (self._again(fact, run) for run in runs[1:])
            found[fact.id] = (runs[0] if stays else _run(now), *later)
        return found

    def catch_up(self, facts: Sequence[Fact]) -> dict[str, Runs]:
        """For the current release: the facts that have changed with a dependency since."""
        lacking = self._known.lacks(self._release.version, facts)
        facts, found = [fact for fact in facts if fact not in lacking], {}
        for fact, now in zip(facts, self._follow(facts, [self._newest] * len(facts)), strict=True):
            runs = self._known.stored(fact.id, self._release.version)
            differs = now.dependencies and now.reading.answer != runs[-1].answer
            if differs and (changes := self._changes(fact, runs[-1], now)):
                found[fact.id] = (*runs, *changes)
        return found

    def _changes(self, fact: Fact, last: Run, now: Followed) -> list[Run]:
        # Read again, or a better probe would pass for a change in the dependency.
        if pick := self._as_before(last):
            before = _run(self._follow([fact], [pick])[0])
        elif last.answer.surely_differs(now.reading.answer):
            before = last
        else:
            return []
        had = {each.package: each.version for each in before.dependencies or ()}
        moved = [each for each in now.dependencies if had.get(each.package) != each.version]
        if not moved:
            return []
        origin = now.reading.origin and now.reading.origin.package
        cause = next((each for each in moved if each.package == origin), moved[0])
        passed = self._between(cause, had.get(cause.package))
        steps = self._follow([fact] * len(passed), [self._up_to(each) for each in passed])
        runs: list[Run] = []
        previous, day = before.answer, last.uploaded or self._release.day
        for step, release in zip([*steps, now], [*passed, cause], strict=True):
            if step.reading.answer != previous:
                # A yank brings back an older release, and no index says when.
                is_back = release.day and day and release.day < day
                previous, day = step.reading.answer, days.today() if is_back else release.day
                runs.append(replace(_run(step), dependency=_named(release), uploaded=day))
        return runs

    def _between(self, newest: Release, oldest: str | None) -> list[Release]:
        if oldest is None:
            return []
        listed = versions.finals(self._space.index.releases(newest.package))
        low, high = Version(oldest), Version(newest.version)
        passed = [each for each in listed if low < Version(each.version) < high and not each.yanked]
        return passed[-limits.RELEASES_EXPLAINED :]

    def _again(self, fact: Fact, run: Run) -> Run:
        if not (pick := self._as_before(run)):
            return run
        now = _run(self._follow([fact], [pick])[0])
        return replace(now, dependency=run.dependency, uploaded=run.uploaded)

    def _as_before(self, run: Run | None) -> Pick | None:
        """Picks the dependencies of a stored reading. None if they are gone, or cannot be told."""
        if run is None or not run.dependencies:
            # The first release of probe stored none, and then only the day of upload tells.
            return None if run and run.origin and not self._release.uploaded else self._at_upload
        same = {
            each.package: each
            for used in run.dependencies
            for each in self._space.index.releases(used.package)
            if each.wheel and each.version == used.version
        }
        if len(same) < len(run.dependencies):
            return None
        return lambda wanted: same.get(canonicalize_name(wanted.name)) or self._at_upload(wanted)

    def _at_upload(self, wanted: Requirement) -> Release:
        listed = self._space.index.releases(wanted.name)
        return dependencies.choose(wanted, listed, self._release.uploaded)

    def _newest(self, wanted: Requirement) -> Release:
        return dependencies.choose(wanted, self._space.index.releases(wanted.name), None)

    def _up_to(self, top: Release) -> Pick:
        def pick(wanted: Requirement) -> Release:
            listed = self._space.index.releases(wanted.name)
            if canonicalize_name(wanted.name) == top.package:
                admitted = [each for each in listed if wanted.specifier.contains(each.version)]
                listed = [
                    e for e in admitted if Version(e.version) <= Version(top.version)
                ] or listed
            return dependencies.choose(wanted, listed, None)

        return pick


def _named(release: Release) -> Origin:
    return Origin(release.package, release.version)


def _run(followed: Followed) -> Run:
    used = tuple(map(_named, followed.dependencies))
    return replace(run_of(followed.reading), dependencies=used or None)
