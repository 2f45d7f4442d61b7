"""The accepted readings of one package, as they are stored."""

from dataclasses import dataclass
from functools import partial

from packaging.version import Version

from probe.model.facts import Fact
from probe.model.readings import Reading
from probe.store.days import check_day
from probe.store.file import STRICT, StoredFile
from probe.store.folder import Store, check_package, file_name


@dataclass(frozen=True, kw_only=True)
class Kept:
    """Marks a reading as an earlier one, kept because the fact no longer resolves."""

    id: str
    version: str
    wheel: str
    sha256: str
    uploaded: str | None = None
    read: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Retired:
    """The last good reading of a fact that left the targets, in case it comes back."""

    reading: Reading
    source: Kept
    definition: str | None = None


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    package: str
    title: str
    version: str
    wheel: str
    sha256: str
    uploaded: str | None = None
    read: str
    """The day on which this release was first read."""
    facts: tuple[Reading, ...]
    kept: tuple[Kept, ...] | None = None
    retired: tuple[Retired, ...] | None = None
    definitions: dict[str, str] | None = None
    """A hash for each fact, by which a renamed one is known."""
    enforced_as_in: dict[str, str] | None = None
    """For a fact, the earlier `checked_in` whose enforcing code this release was seen to share."""

    __pydantic_config__ = STRICT

    def fact(self, fact_id: str) -> Reading | None:
        return next((reading for reading in self.facts if reading.id == fact_id), None)

    def kept_from(self, fact_id: str) -> Kept | None:
        return next((mark for mark in self.kept or () if mark.id == fact_id), None)

    def version_of(self, fact_id: str) -> str:
        """The release that a fact's reading really comes from."""
        return (self.kept_from(fact_id) or self).version

    def last_checked_in(self, fact: Fact) -> str | None:
        """As a reading's, by the targets of today, which the snapshot may predate."""
        reading = self.fact(fact.id)
        if not (reading and reading.status == "found"):
            return None
        is_same = (self.enforced_as_in or {}).get(fact.id) == fact.checked_in
        is_later = fact.was_checked_before(self.version_of(fact.id))
        return fact.checked_in if is_later and not is_same else None


def file(store: Store, package: str) -> StoredFile[Snapshot]:
    return StoredFile(store.folder / file_name(package), Snapshot, partial(_check, package=package))


def _check(snapshot: Snapshot, package: str) -> None:
    check_package("snapshot", snapshot.package, package)
    sources: list[Snapshot | Kept] = [snapshot, *(snapshot.kept or ())]
    for source in (*sources, *(each.source for each in snapshot.retired or ())):
        Version(source.version)
        check_day(source.read)
        check_day(source.uploaded)
    ids = [reading.id for reading in snapshot.facts]
    for reading in snapshot.facts:
        if ids.count(reading.id) > 1:
            raise ValueError(f'lists the fact "{reading.id}" twice')
        # Files of the first release hold a sentinel as unresolved, with its effective value.
        if reading.status != "found" and reading.value is not None:
            raise ValueError(f'"{reading.id}" is {reading.status}, yet has a value')
