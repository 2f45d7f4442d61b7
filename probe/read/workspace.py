"""What one command works with, and how it spreads its work."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from copy import copy
from pathlib import Path
from typing import TypeVar

from probe import catalog, limits
from probe.errors import ProbeError
from probe.fetch import versions
from probe.fetch.cache import Cache
from probe.fetch.index import Index
from probe.listener import Listener
from probe.model.facts import Target
from probe.model.readings import Allowance, PackageReading, Reading
from probe.model.releases import Release
from probe.model.results import Failure
from probe.read import allowances, selection, umbrellas
from probe.read.lag import LagGuard
from probe.read.pool import Pool
from probe.read.reader import Reader
from probe.read.selection import Choice
from probe.settings import Settings

T = TypeVar("T")
R = TypeVar("R")


class Workspace:
    def __init__(self, settings: Settings, cache: Cache) -> None:
        self.settings = settings
        self.listener = settings.listener or Listener()
        self.index = Index(cache, settings.index_url, settings.offline)
        self.pool = Pool()
        self.reader = Reader(self.index, cache, self.pool)
        self.lag = LagGuard(settings, self.index, self.note)
        self._notes: dict[str, str] = {}

    def note(self, package: str, message: str) -> None:
        """Say something that belongs in the result, which takes it from `notes`."""
        note = message if message.startswith(f"{package} ") else f"{package}: {message}"
        if note not in self._notes:
            self._notes[note] = package
            self.listener.note(note)

    @property
    def notes(self) -> tuple[str, ...] | None:
        # Packages are read side by side, and so come in any order.
        return tuple(sorted(self._notes, key=self._notes.__getitem__)) or None

    def stored_with(self, target: Target) -> "Workspace":
        """This one, or for a target outside the watch a copy that has the packaged files."""
        settings = catalog.stored_with(target, self.settings)
        if settings == self.settings:
            return self
        other = copy(self)
        other.settings, other.lag = settings, LagGuard(settings, self.index, self.note)
        return other

    def choose(self, targets: Mapping[str, Target], arguments: Sequence[str]) -> list[Choice]:
        """As `selection.choose`, where a release of an umbrella stands for the one it brings."""
        return selection.choose(targets, arguments, self.brought)

    def brought(self, umbrella: str, version: str, package: str, within: str = "") -> str:
        chosen, said = umbrellas.brought(self.index, umbrella, version, package, within)
        self.note(umbrella, said)
        return chosen

    def allowances(
        self, targets: Mapping[str, Target], packages: Iterable[PackageReading]
    ) -> tuple[Allowance, ...] | None:
        found = []
        for one in packages:
            target = targets[one.package]
            settings = catalog.stored_with(target, self.settings)
            found += allowances.of_package(settings, target, one.version, one.facts, self.note)
        return tuple(found) or None

    def release(self, name: str, version: str | None = None) -> Release:
        """That version of a target, or else its current release, if the index does not lag."""
        release = self._offered(name, version)
        if not version:
            self.lag.check(release)
        return release

    def _offered(self, name: str, version: str | None) -> Release:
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
        """A file, or a release of any package. No snapshot has a say."""
        return self.reader.local(wanted) if isinstance(wanted, Path) else self._offered(*wanted)

    def read(self, choice: Choice, *, fresh: bool = False) -> PackageReading:
        release, readings = self._offered(choice.target.name, choice.version), list[Reading]()
        try:
            package = self.reader.read(release, choice.target.facts, fresh=fresh)
            readings += package.facts
        finally:
            # Last, so that no worker waits for the snapshot to load. A lag also explains a failure.
            if not choice.version:
                self.lag.check(release, readings)
        return package

    def read_all(
        self, choices: Sequence[Choice], *, fresh: bool = False
    ) -> tuple[list[PackageReading], list[Failure]]:
        def read(choice: Choice) -> PackageReading:
            return self.stored_with(choice.target).read(choice, fresh=fresh)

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
    cache = Cache()
    space = Workspace(settings, cache)
    try:
        yield space
    finally:
        space.pool.close()
        if space.reader.has_cached:
            cache.trim()
