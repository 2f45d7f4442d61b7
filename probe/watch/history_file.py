"""A history as it is stored."""

from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from packaging.version import Version

from probe.store.days import check_day
from probe.store.file import STRICT, StoredFile
from probe.store.folder import Store, check_package, file_name
from probe.watch.answers import History, Runs, Series
from probe.watch.spans import Listed, Run


@dataclass(frozen=True, kw_only=True)
class StoredFact:
    id: str
    definition: str
    """A hash of its locator and fallback."""
    runs: tuple[Run, ...]
    later: tuple[Run, ...] | None = None
    """What dependencies changed while a release was current, in the order in which they did."""


@dataclass(frozen=True, kw_only=True)
class StoredHistory:
    package: str
    facts: tuple[StoredFact, ...]
    releases: tuple[Listed, ...]
    starts: Literal["at the first release", "later"] | None = None
    """Where `releases` starts among the package's. The first release of probe did not say."""
    retired: tuple[StoredFact, ...] | None = None
    """The facts that are no longer watched."""

    __pydantic_config__ = STRICT


def file(store: Store, package: str) -> StoredFile[StoredHistory]:
    path = store.history_folder / file_name(package)
    return StoredFile(path, StoredHistory, lambda packed: _unpack(packed, package), width=200)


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
    series = [*history.facts.values(), *history.retired]
    # An unread release is listed only to mark a gap, and there is none after the last reading.
    while versions and not any(versions[-1] in each.runs for each in series):
        versions.pop()
    names = {version: history.releases[version].version for version in versions}
    return StoredHistory(
        package=history.package,
        facts=tuple(_pack_fact(each, names) for each in history.facts.values()),
        releases=tuple(history.releases[version] for version in versions),
        starts="at the first release" if history.has_earlier is False else "later",
        retired=tuple(_pack_fact(each, names) for each in history.retired) or None,
    )


def _pack_fact(series: Series, names: dict[Version, str]) -> StoredFact:
    runs = []
    # Compared as text, because True == 1.
    for _, group in groupby(names, lambda version: repr(series.runs.get(version, ())[:1])):
        alike = list(group)
        if found := series.runs.get(alike[0]):
            runs.append(replace(found[0], first=names[alike[0]], last=names[alike[-1]]))
    later = tuple(
        replace(run, first=name, last=name)
        for version, name in names.items()
        for run in series.runs.get(version, ())[1:]
    )
    return StoredFact(
        id=series.id, definition=series.definition, runs=tuple(runs), later=later or None
    )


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
        if fact.id in history.facts:
            raise ValueError(f'lists the fact "{fact.id}" twice')
        history.facts[fact.id] = _series(fact, versions)
    history.retired = [_series(fact, versions) for fact in packed.retired or ()]
    history.has_earlier = packed.starts == "later" if packed.starts else None
    return history


def _series(fact: StoredFact, versions: list[Version]) -> Series:
    places = {version: place for place, version in enumerate(versions)}
    readings: dict[Version, Runs] = {}
    previous = -1
    for run in fact.runs:
        first, last = (places.get(Version(end), -1) for end in (run.first, run.last))
        where = f'the run {run.first} to {run.last} of "{fact.id}"'
        if not previous < first <= last:
            raise ValueError(f"{where} is out of order, or names a release that is not listed")
        readings |= dict.fromkeys(versions[first : last + 1], (_checked(run, where),))
        previous = last
    for run in fact.later or ():
        where = f'the later reading of "{fact.id}" in {run.first}'
        if not run.dependency or run.last != run.first or Version(run.first) not in readings:
            raise ValueError(f"{where} names no dependency, or follows no reading")
        readings[Version(run.first)] += (_checked(run, where),)
    return Series(fact.id, fact.definition, readings)


def _checked(run: Run, where: str) -> Run:
    if run.status != "found" and run.value is not None:
        raise ValueError(f"{where} is {run.status}, yet has a value")
    check_day(run.uploaded)
    for release in filter(None, (run.dependency, *(run.dependencies or ()))):
        Version(release.version)
    return replace(run, first="", last="")
