"""Whether what an index calls current is behind what the snapshot has already seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

from packaging.version import Version

from probe.errors import InputError, ProbeError, StoreError
from probe.fetch.index import Index
from probe.model.readings import Reading
from probe.model.releases import Release
from probe.settings import Settings, own_targets
from probe.store.file import StoredFile
from probe.store.folder import check_package, file_name, open_store


class LagError(ProbeError):
    """The index lacks a release that is known to exist, so its newest one is not current."""


@dataclass(frozen=True)
class Accepted:
    """As much of a snapshot as says which releases exist."""

    package: str
    version: str
    facts: tuple[Reading, ...]


class LagGuard:
    def __init__(self, settings: Settings, index: Index, note: Callable[[str, str], None]) -> None:
        self._settings = settings
        self._index = index
        self._note = note
        self._accepted = cache(self._load)

    def check(self, current: Release, readings: Sequence[Reading] = ()) -> None:
        """Raises LagError for the release, or for a dependency that holds one of its values."""
        if not (accepted := self._accepted(current.package)):
            return
        self._compare(current, current.package, current.version, accepted.version)
        seen = {each.origin.package: each.origin.version for each in accepted.facts if each.origin}
        for origin in (each.origin for each in readings):
            if origin and origin.package in seen:
                self._compare(current, origin.package, origin.version, seen[origin.package])

    def _compare(self, current: Release, name: str, offered: str, seen: str) -> None:
        if Version(offered) >= Version(seen):
            return
        listed = (each for each in self._index.releases(name) if each.wheel)
        release = next((each for each in listed if Version(each.version) == Version(seen)), None)
        if release is None:
            raise LagError(self._explain(current, f"{name} {seen}", offered))
        if release.yanked:
            why = "has been yanked"
        elif name == current.package:
            why = "is a pre-release, which needs --pre"
        else:
            # The index has it, but this release of the package does not admit it.
            return
        self._note(current.package, f"the snapshot's {name} {seen} {why}; {offered} stands in")

    def _explain(self, current: Release, lacked: str, offered: str) -> str:
        pin = f"{current.package}=={current.version}"
        accept = f"`probe snapshot {pin}`"
        whose = "the snapshot"
        if not (self._settings.snapshots or own_targets(self._settings)):
            whose, accept = "probe's packaged snapshot", f"`probe init` and {accept}"
        source, cure = "the index", "Try again later or use another index"
        if self._index.offline:
            source, cure = "the cached copy of the index", "Run once without --offline"
        return (
            f"{source} lags: it offers {offered}, but {whose} has {lacked}. {cure}. "
            f"To read the older release, name {pin}; to accept it as current, run {accept}"
        )

    def _load(self, package: str) -> Accepted | None:
        def check(accepted: Accepted) -> None:
            check_package("snapshot", accepted.package, package)
            for each in filter(None, (accepted, *(fact.origin for fact in accepted.facts))):
                Version(each.version)

        try:
            folder = open_store(self._settings).folder
            return StoredFile(folder / file_name(package), Accepted, check).load()
        except InputError:
            # There is no such folder. The commands that need one say so.
            return None
        except StoreError:
            self._note(package, "its snapshot cannot be read, so a lagging index would go unseen")
            return None
