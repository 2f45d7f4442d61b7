"""The stored histories: one file a package, beside the snapshots."""

import os
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from probe.errors import StoreError
from probe.files import write_file
from probe.model.encoding import document, dumps
from probe.model.history import Run, StoredFact, StoredHistory
from probe.track import stored
from probe.track.history import History
from probe.track.snapshots import Store

_WIDTH = 140


def path(store: Store, package: str) -> Path:
    return store.history_folder / store.path(package).name


def load(store: Store, package: str) -> History:
    """A package's history, which is empty when none is stored."""
    file = path(store, package)
    if not os.path.lexists(file):
        return History(package)
    try:
        return _unpack(stored.load(file, StoredHistory), package)
    except ValueError as error:
        raise stored.damaged(file, str(error)) from error


def save(store: Store, history: History) -> bool:
    """Write a history under `Store.locked`, and say whether the file changed."""
    file, packed = path(store, history.package), _pack(history)
    if not packed.releases:
        return False
    text = dumps(document(packed), width=_WIDTH)
    try:
        stored.parse(file, text, StoredHistory)
    except StoreError as error:
        raise StoreError(f"{file}: not written: a reading cannot be stored as JSON") from error
    # A checkout's own line ends, or an editor's byte-order mark, are no reason to write.
    with suppress(StoreError):
        if dumps(document(stored.load(file, StoredHistory)), width=_WIDTH) == text:
            return False
    return write_file(file, text)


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


def _runs(history: History, fact_id: str, versions: list[Version]) -> tuple[Run, ...]:
    readings, runs = history.readings[fact_id], []
    # Compared as text, because True == 1.
    for _, group in groupby(versions, lambda version: repr(readings.get(version))):
        alike = list(group)
        if run := readings.get(alike[0]):
            first, last = (history.releases[alike[end]].version for end in (0, -1))
            runs.append(replace(run, first=first, last=last))
    return tuple(runs)


def _unpack(packed: StoredHistory, package: str) -> History:
    """Raise ValueError for what the types alone let through."""
    if canonicalize_name(packed.package) != canonicalize_name(package):
        raise ValueError(f'is a history of "{packed.package}", not of "{package}"')
    history = History(package)
    for listed in packed.releases:
        version = Version(listed.version)
        stored.check_day(listed.uploaded)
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


def _by_release(fact: StoredFact, versions: list[Version]) -> dict[Version, Run]:
    places = {version: place for place, version in enumerate(versions)}
    readings: dict[Version, Run] = {}
    previous = -1
    for run in fact.runs:
        first, last = (places.get(Version(end), -1) for end in (run.first, run.last))
        where = f'the run {run.first} to {run.last} of "{fact.id}"'
        if not previous < first <= last:
            raise ValueError(f"{where} is out of order, or names a release that is not listed")
        if run.status != "found" and (run.value is not None or run.effective is not None):
            raise ValueError(f"{where} is {run.status}, yet has a value")
        readings |= dict.fromkeys(versions[first : last + 1], replace(run, first="", last=""))
        previous = last
    return readings
