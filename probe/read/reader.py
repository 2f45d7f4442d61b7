"""Reads facts from releases: fetches what is needed, asks a worker, and remembers the answer."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from probe import limits
from probe.errors import FetchError, InputError
from probe.fetch import versions
from probe.fetch.cache import Cache
from probe.fetch.index import Index
from probe.fetch.wheel import Wheel
from probe.model.enforcement import Enforcer
from probe.model.facts import Fact
from probe.model.readings import PackageReading, Reading
from probe.model.releases import Release
from probe.read import cached, dependencies
from probe.read.jobs import Need, Outcome, WheelFile
from probe.read.pool import Pool
from probe.workers import Job

T = TypeVar("T")
_TOO_MANY = f"it leads through more than {limits.DEPENDENCIES_FOLLOWED} dependencies"
_Ask = Callable[[list[Release], list[Job]], list[Any]]
Pick = Callable[[Requirement], Release]
"""Chooses the release of a dependency."""


@dataclass(frozen=True)
class Followed:
    reading: Reading
    dependencies: tuple[Release, ...]
    """The releases that were opened on the way to it."""


class Reader:
    def __init__(self, index: Index, cache: Cache, pool: Pool) -> None:
        self.index = index
        self.has_cached = False
        self._cache = cache
        self._pool = pool
        self._local: dict[str | None, Path] = {}

    def read(
        self,
        release: Release,
        facts: Sequence[Fact],
        *,
        locked: Mapping[str, str] | None = None,
        fresh: bool = False,
    ) -> PackageReading:
        """`locked` fixes the versions of dependencies. `fresh` is as for `ask`."""
        release = self._with_hash(release)
        pick = partial(self._dependency, root=release, locked=locked or {})
        followed = self.follow(release, facts, [pick] * len(facts), fresh=fresh)
        return PackageReading(
            package=release.package,
            version=release.version,
            wheel=str(release.wheel),
            sha256=str(release.sha256),
            uploaded=release.day,
            facts=tuple(each.reading for each in followed),
        )

    def follow(
        self,
        release: Release,
        facts: Sequence[Fact],
        picks: Sequence[Pick],
        *,
        fresh: bool = False,
        lane: int | None = None,
    ) -> list[Followed]:
        """As `read`, with each fact's own choice of dependencies."""
        ask = partial(self.ask, shape=Outcome, fresh=fresh, lane=lane)
        firsts = ask([release], [_job(fact, ()) for fact in facts])
        followed = []
        # Each fact starts from the wheel alone, so its reading never depends on another's.
        for fact, first, pick in zip(facts, firsts, picks, strict=True):
            found, opened = self._supply(release, fact.id, first, partial(_job, fact), pick, ask)
            if isinstance(found, Need):
                found = Reading(id=fact.id, status="unresolved", reason=_TOO_MANY)
            meaning = fact.meaning_at(release.version, has_value=found.status == "found")
            followed.append(Followed(replace(found, meaning=meaning), tuple(opened[1:])))
        return followed

    def local(self, path: Path) -> Release:
        """A wheel file, as a release that this reader can read."""
        try:
            with path.open("rb") as file:
                digest = hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise InputError(f"{path}: cannot be read: {error.strerror}") from error
        wheel = Wheel(path)
        wheel.close()
        self._local[digest] = path.resolve()
        return Release(package=wheel.package, version=wheel.version, wheel=path.name, sha256=digest)

    def _with_hash(self, release: Release) -> Release:
        return release if release.sha256 else replace(release, sha256=self.index.wheel(release)[1])

    def enforcers(self, release: Release, fact: Fact) -> list[Enforcer]:
        """The places that read a fact's setting."""

        def job(searched: Sequence[str]) -> Job:
            arguments = (tuple(searched), fact.search_in(release.version))
            what = f"the search for {fact.name}"
            return Job("probe.read.locating:find_enforcers", arguments, what, limits.READ_SECONDS)

        ask = partial(self.ask, shape=list[Enforcer] | Need)
        pick = partial(self._dependency, root=release, locked={})
        found, _ = self._supply(release, fact.id, ask([release], [job([])])[0], job, pick, ask)
        if isinstance(found, Need):
            raise FetchError(_TOO_MANY)
        return list(found)

    def _supply(
        self,
        release: Release,
        fact_id: str,
        outcome: T | Need,
        job: Callable[[Sequence[str]], Job],
        pick: Pick,
        ask: _Ask,
    ) -> tuple[T | Need, list[Release]]:
        """Ask again with each dependency that the job needs, up to the limit."""
        releases = [release]
        searched: list[str] = []
        while isinstance(outcome, Need):
            requirement = dependencies.candidate(outcome, [each.package for each in releases])
            if requirement is None:
                searched.append(outcome.module)
            elif len(releases) >= limits.DEPENDENCIES_FOLLOWED:
                break
            else:
                try:
                    releases.append(self._with_hash(pick(requirement)))
                except FetchError as error:
                    way = f"{fact_id} of {release.version} leads into {requirement.name}"
                    raise FetchError(f"{way}: {error}") from error
            [outcome] = ask(releases, [job(searched)])
        return outcome, releases

    def _dependency(
        self, requirement: Requirement, root: Release, locked: Mapping[str, str]
    ) -> Release:
        name = canonicalize_name(requirement.name)
        if name in locked:
            return versions.exact(self.index.releases(name), locked[name])
        before = root.uploaded if root.uploaded and self._is_old(root) else None
        return dependencies.choose(requirement, self.index.releases(name), before)

    def _is_old(self, release: Release) -> bool:
        listed = reversed(self.index.releases(release.package))
        newest = next(
            (each for each in listed if not each.yanked and versions.finals([each])), release
        )
        return Version(newest.version) > Version(release.version)

    def ask(
        self,
        releases: Sequence[Release],
        jobs: Sequence[Job],
        shape: Any,
        *,
        fresh: bool = False,
        lane: int | None = None,
    ) -> list[Any]:
        """Each job's outcome, of this type. Its function gets the wheels before its arguments.

        `fresh` ignores cached outcomes, and `lane` names the worker to use.
        """
        releases = [self._with_hash(each) for each in releases]
        keys = [cached.key(releases, job) for job in jobs]
        known = {key: None if fresh else cached.recall(self._cache, key, shape) for key in keys}
        lacking = {key: job for key, job in zip(keys, jobs, strict=True) if known[key] is None}
        if lacking:
            self.has_cached = True
            self._pool.warm()
            files = tuple(map(self._file, releases))
            # One worker takes them all, as they mostly lead through the same files.
            with self._pool.worker(releases[0].package, lane) as worker:
                for key, job in lacking.items():
                    known[key] = worker.run(replace(job, arguments=(files, *job.arguments)))
            for key in lacking:
                cached.remember(self._cache, key, known[key])
        return [known[key] for key in keys]

    def _file(self, release: Release) -> WheelFile:
        path = self._local.get(release.sha256) or self.index.wheel(release)[0]
        return WheelFile(str(path), release.package, release.version, release.sha256)


def _job(fact: Fact, searched: Sequence[str]) -> Job:
    arguments = (tuple(searched), fact.bare)
    return Job(
        "probe.read.locating:read_fact", arguments, f"reading {fact.id}", limits.READ_SECONDS
    )
