"""Reads facts from releases: fetches what is needed, asks a worker, and remembers the answer."""

import hashlib
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path
from typing import Self, TypeVar

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from probe import limits
from probe.errors import FetchError, InputError, ProbeError
from probe.fetch import versions
from probe.fetch.cache import Cache
from probe.fetch.index import Index
from probe.fetch.wheel import Wheel
from probe.model.discovery import Findings
from probe.model.facts import Fact
from probe.model.readings import PackageReading, Reading
from probe.model.releases import Release
from probe.model.results import Failure
from probe.read import dependencies, memory
from probe.read.jobs import Job, Outcome, Search, Searched, WheelFile
from probe.read.pool import Pool

T = TypeVar("T")
R = TypeVar("R")


class Listener:
    """Hears of a run's progress and warnings. This one ignores them."""

    def warn(self, text: str) -> None:
        pass

    def progress(self, label: str, done: int, total: int) -> None:
        pass


class Reader:
    def __init__(
        self, index: Index, cache: Cache, *, pre: bool = False, listener: Listener | None = None
    ) -> None:
        self.index = index
        self._cache = cache
        self._pre = pre
        self._listener = listener or Listener()
        self._pool = Pool()
        self._local: dict[str | None, Path] = {}
        self._has_read = False
        self._thread = threading.local()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.close()
        if self._has_read:
            self._cache.trim()

    def warn(self, text: str) -> None:
        self._listener.warn(text)

    def each(
        self,
        items: Iterable[T],
        work: Callable[[T], R],
        *,
        name: Callable[[T], str],
        label: str = "",
    ) -> tuple[list[R], list[Failure]]:
        """Do the work side by side. One item's failure leaves the others' results whole."""

        def attempt(item: T, lane: int | None) -> R | Failure:
            self._thread.lane = lane
            try:
                return work(item)
            except ProbeError as error:
                return Failure(name(item), str(error))

        listed = list(items)
        threads = ThreadPoolExecutor(limits.DOWNLOADS_AT_ONCE)
        try:
            futures = {
                position: threads.submit(attempt, listed[position], lane)
                for position, lane in self._pool.schedule(len(listed))
            }
            for done, _ in enumerate(as_completed(futures.values()), 1):
                self._listener.progress(label or "Reading", done, len(futures))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        outcomes = [futures[position].result() for position in sorted(futures)]
        return (
            [each for each in outcomes if not isinstance(each, Failure)],
            [each for each in outcomes if isinstance(each, Failure)],
        )

    def release(self, name: str, version: str | None = None) -> Release:
        if self.index.is_new(name):
            self._pool.warm()
        releases = self.index.releases(name)
        release = (
            versions.exact(releases, version) if version else versions.current(releases, self._pre)
        )
        if release.yanked:
            self.warn(f"{release.package} {release.version} has been yanked from the index")
        return release

    def read(
        self,
        release: Release,
        facts: Sequence[Fact],
        *,
        locked: Mapping[str, str] | None = None,
        fresh: bool = False,
    ) -> PackageReading:
        """`locked` fixes the versions of dependencies; `fresh` ignores cached readings."""
        release = self._with_hash(release)
        outcomes = self._outcomes([release], [], facts, fresh)
        readings = [
            self._follow(release, fact, outcome, locked or {}, fresh)
            for fact, outcome in zip(facts, outcomes, strict=True)
        ]
        return PackageReading(
            package=release.package,
            version=release.version,
            wheel=str(release.wheel),
            sha256=str(release.sha256),
            uploaded=release.day,
            facts=tuple(readings),
        )

    def read_file(self, path: Path, facts: Sequence[Fact]) -> PackageReading:
        return self.read(self.local(path), facts)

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

    def discover(self, release: Release) -> Findings:
        return self._search(release, None).findings

    def read_alone(self, release: Release, facts: Sequence[Fact]) -> tuple[Reading, ...]:
        """Readings for which no dependency is fetched: one that needs any is unresolved."""
        return self._search(release, tuple(facts)).readings if facts else ()

    def _search(self, release: Release, facts: tuple[Fact, ...] | None) -> Searched:
        release = self._with_hash(release)
        key = memory.search_key(release, facts)
        searched = memory.recall_search(self._cache, key)
        if searched is None:
            self._has_read = True
            self._pool.warm()
            job = Search(self._file(release), facts)
            with self._pool.worker(release.package, None) as worker:
                searched = worker.search(job)
            memory.remember(self._cache, key, searched)
        return searched

    def _with_hash(self, release: Release) -> Release:
        return release if release.sha256 else replace(release, sha256=self.index.wheel(release)[1])

    def _follow(
        self, release: Release, fact: Fact, outcome: Outcome, locked: Mapping[str, str], fresh: bool
    ) -> Reading:
        """Each fact starts from the wheel alone, so its reading never depends on another's."""
        releases = [release]
        searched: list[str] = []
        while not isinstance(outcome, Reading):
            requirement = dependencies.candidate(outcome, [each.package for each in releases])
            if requirement is None:
                searched.append(outcome.module)
            elif len(releases) >= limits.DEPENDENCIES_FOLLOWED:
                reason = f"it leads through more than {limits.DEPENDENCIES_FOLLOWED} dependencies"
                return Reading(id=fact.id, status="unresolved", reason=reason, meaning=fact.meaning)
            else:
                try:
                    releases.append(self._with_hash(self._dependency(requirement, release, locked)))
                except FetchError as error:
                    way = f"{fact.id} of {release.version} leads into {requirement.name}"
                    raise FetchError(f"{way}: {error}") from error
            [outcome] = self._outcomes(releases, searched, [fact], fresh)
        return replace(outcome, meaning=fact.meaning)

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

    def _outcomes(
        self, releases: list[Release], searched: list[str], facts: Sequence[Fact], fresh: bool
    ) -> list[Outcome]:
        keys = [memory.key(releases, searched, fact) for fact in facts]
        known = {
            key: found for key in keys if not fresh and (found := memory.recall(self._cache, key))
        }
        lacking = {key: fact for key, fact in zip(keys, facts, strict=True) if key not in known}
        if lacking:
            self._has_read = True
            self._pool.warm()
            files = tuple(map(self._file, releases))
            # One worker takes them all, as they mostly lead through the same files.
            with self._pool.worker(releases[0].package, getattr(self._thread, "lane", None)) as one:
                for key, fact in lacking.items():
                    known[key] = one.perform(Job(files, tuple(searched), fact))
            for key in lacking:
                memory.remember(self._cache, key, known[key])
        return [known[key] for key in keys]

    def _file(self, release: Release) -> WheelFile:
        path = self._local.get(release.sha256) or self.index.wheel(release)[0]
        return WheelFile(str(path), release.package, release.version)
