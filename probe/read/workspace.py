"""What one command works with, and how it spreads its work."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import TypeVar

from probe import limits
from probe.errors import ProbeError
from probe.fetch import versions
from probe.fetch.cache import Cache
from probe.fetch.index import Index
from probe.listener import Listener
from probe.model.readings import PackageReading
from probe.model.releases import Release
from probe.model.results import Failure
from probe.read.pool import Pool
from probe.read.reader import Reader
from probe.read.selection import Choice
from probe.settings import Settings

T = TypeVar("T")
R = TypeVar("R")


@dataclass(frozen=True)
class Workspace:
    settings: Settings
    listener: Listener
    index: Index
    pool: Pool
    reader: Reader

    def release(self, name: str, version: str | None = None) -> Release:
        """That version, or else the current release."""
        if self.index.is_new(name):
            self.pool.warm()
        listed, pre = self.index.releases(name), self.settings.pre
        release = versions.exact(listed, version) if version else versions.current(listed, pre)
        if release.yanked:
            self.listener.warn(
                f"{release.package} {release.version} has been yanked from the index"
            )
        return release

    def find(self, wanted: Path | tuple[str, str | None]) -> Release:
        return self.reader.local(wanted) if isinstance(wanted, Path) else self.release(*wanted)

    def read(self, choice: Choice, *, fresh: bool = False) -> PackageReading:
        release = self.release(choice.target.name, choice.version)
        return self.reader.read(release, choice.target.facts, fresh=fresh)

    def read_all(
        self, choices: Sequence[Choice], *, fresh: bool = False
    ) -> tuple[list[PackageReading], list[Failure]]:
        read = partial(self.read, fresh=fresh)
        return self.each(choices, read, name=lambda choice: choice.target.name)

    def each(
        self,
        items: Iterable[T],
        work: Callable[[T], R],
        *,
        name: Callable[[T], str],
        label: str = "Reading",
    ) -> tuple[list[R], list[Failure]]:
        """Do the work side by side. One item's failure leaves the others' results whole."""

        def attempt(item: T) -> R | Failure:
            try:
                return work(item)
            except ProbeError as error:
                return Failure(name(item), str(error))

        threads = ThreadPoolExecutor(limits.DOWNLOADS_AT_ONCE)
        try:
            futures = [threads.submit(attempt, item) for item in items]
            for done, _ in enumerate(as_completed(futures), 1):
                self.listener.progress(label, done, len(futures))
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
        outcomes = [future.result() for future in futures]
        return (
            [each for each in outcomes if not isinstance(each, Failure)],
            [each for each in outcomes if isinstance(each, Failure)],
        )


@contextmanager
def open_workspace(settings: Settings) -> Iterator[Workspace]:
    cache, pool = Cache(), Pool()
    index = Index(cache, settings.index_url, settings.offline)
    reader = Reader(index, cache, pool)
    try:
        yield Workspace(settings, settings.listener or Listener(), index, pool, reader)
    finally:
        pool.close()
        if reader.has_cached:
            cache.trim()
