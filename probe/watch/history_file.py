"""A history as it is stored."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, ClassVar

from packaging.version import Version

from probe.store.days import check_day
from probe.store.file import StoredFile
from probe.store.folder import Store, check_package, file_name
from probe.watch.answers import History
from probe.watch.spans import Listed, StoredRun


@dataclass(frozen=True, kw_only=True)
class StoredFact:
    id: str
    definition: str
    runs: tuple[StoredRun, ...]


@dataclass(frozen=True, kw_only=True)
class StoredHistory:
    package: str
    facts: tuple[StoredFact, ...]
    releases: tuple[Listed, ...]

    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "strict": True,
        "extra": "forbid",
        "allow_inf_nan": False,
    }


def file(store: Store, package: str) -> StoredFile[StoredHistory]:
    path = store.history_folder / file_name(package)
    return StoredFile(path, StoredHistory, lambda packed: _unpack(packed, package), width=140)


def load(store: Store, package: str) -> History:
    """A package's history, which is empty when none is stored."""
    packed = file(store, package).load()
    return _unpack(packed, package) if packed else History(package)


def save(store: Store, history: History) -> bool:
    """Write a history under `Store.locked`, and say whether the file changed."""
    packed = _pack(history)
    return bool(packed.releases) and file(store, history.package).save(packed)


def _pack(history: History) -> StoredHistory:
    versions = sorted(history.releases)
    # An unread release is listed only to mark a gap, and there is none after the last reading.
    while versions and not any(versions[-1] in runs for runs in history.readings.values()):
        versions.pop()
    facts = [
        StoredFact(id=fact_id, definition=definition, runs=_runs(history, fact_id, versions))
        for fact_id, definition in history.definitions.items()
    ]
    releases = tuple(history.releases[version] for version in versions)
    return StoredHistory(package=history.package, facts=tuple(facts), releases=releases)


def _runs(history: History, fact_id: str, versions: list[Version]) -> tuple[StoredRun, ...]:
    readings, runs = history.readings[fact_id], []
    # Compared as text, because True == 1.
    for _, group in groupby(versions, lambda version: repr(readings.get(version))):
        alike = list(group)
        if run := readings.get(alike[0]):
            first, last = (history.releases[alike[end]].version for end in (0, -1))
            runs.append(replace(run, first=first, last=last))
    return tuple(runs)


def _unpack(packed: StoredHistory, package: str) -> History:
    check_package("history", packed.package, package)
    history = History(package)
    for listed in packed.releases:
        version = Version(listed.version)
        check_day(listed.uploaded)
        if version in history.releases:
            raise ValueError(f"lists the release {listed.version} twice")
        history.releases[version] = listed
    versions = sorted(history.releases)
    for fact in packed.facts:
        if fact.id in history.definitions:
            raise ValueError(f'lists the fact "{fact.id}" twice')
        history.definitions[fact.id] = fact.definition
        history.readings[fact.id] = _by_release(fact, versions)
    return history


def _by_release(fact: StoredFact, versions: list[Version]) -> dict[Version, StoredRun]:
    places = {version: place for place, version in enumerate(versions)}
    readings: dict[Version, StoredRun] = {}
    previous = -1
    for run in fact.runs:
        first, last = (places.get(Version(end), -1) for end in (run.first, run.last))
        where = f'the run {run.first} to {run.last} of "{fact.id}"'
        if not previous < first <= last:
            raise ValueError(f"{where} is out of order, or names a release that is not listed")
        if run.status != "found" and run.value is not None:
            raise ValueError(f"{where} is {run.status}, yet has a value")
        readings |= dict.fromkeys(versions[first : last + 1], replace(run, first="", last=""))
        previous = last
    return readings
