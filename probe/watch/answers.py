"""One package's answers, release by release, and the questions that they settle."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import groupby

from packaging.version import Version

from probe.model.encoding import plain
from probe.model.facts import ByPattern, BySubclasses, BySymbol, Fact
from probe.model.readings import Answer, PackageReading, Reading
from probe.model.releases import Release
from probe.watch.spans import Borrowed, Listed, StoredRun, ValueSpan, last_stretch

_Row = tuple[Listed, StoredRun]
# Users' histories hold hashes of these, so they stay as they are whatever the classes are called.
_STORED_NAMES = {BySymbol: "BySymbol", BySubclasses: "BySubclasses", ByPattern: "ByPattern"}
_UNREAD = StoredRun(first="", last="", status="unresolved", reason="not read")


def definition(fact: Fact) -> str:
    """A hash of what decides a fact's readings, and of nothing that only describes them."""
    parts = [_STORED_NAMES[type(fact.locator)], plain(fact.locator), plain(fact.fallback)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


class History:
    """A release that is listed but was not read is a gap: no answer is claimed across it."""

    def __init__(self, package: str) -> None:
        self.package = package
        self.releases: dict[Version, Listed] = {}
        self.definitions: dict[str, str] = {}
        # Each is a run of one release, which its key names: `first` and `last` are blank.
        self.readings: dict[str, dict[Version, StoredRun]] = {}

    def answer_at(self, fact_id: str, version: str) -> Answer | None:
        """The answer in one release, or None when the history lacks it."""
        run = self._reading(fact_id, Version(version))
        return run.answer if run else None

    def since(self, fact_id: str, version: str) -> Listed | None:
        """The release from which `version`'s answer has held, or None when that is not known."""
        if Version(version) not in self.releases:
            return None
        spans = self.spans(fact_id, upto=version)
        first, before = last_stretch(spans)
        if first.status == "unresolved" or (
            before and not before.answer.surely_differs(first.answer)
        ):
            return None
        return self.releases[Version(first.first)]

    def spans(
        self, fact_id: str, *, after: str | None = None, upto: str | None = None
    ) -> list[ValueSpan]:
        """Each answer's releases, in version order. A gap is an unresolved span."""
        low, high = (Version(bound) if bound else None for bound in (after, upto))
        rows = [
            (self.releases[version], self._reading(fact_id, version) or _UNREAD)
            for version in sorted(self.releases)
            if (low is None or version > low) and (high is None or version <= high)
        ]
        # 10, and a None that becomes 10, are one answer. But a span's words must fit all of it.
        groups = groupby(rows, lambda row: (row[1].answer, row[1].value is None))
        return [_span(list(group)) for _, group in groups]

    def define(self, facts: Sequence[Fact]) -> None:
        """Hold these facts only. Readings of a redefined one stay, marked, until read again."""
        readings = {}
        for fact in facts:
            old, new = self.definitions.get(fact.id), definition(fact)
            runs = self.readings.get(fact.id, {})
            if old != new:
                for version, run in runs.items():
                    source = run.definition or old
                    runs[version] = replace(run, definition=None if source == new else source)
            readings[fact.id] = runs
        self.readings = readings
        self.definitions = {fact.id: definition(fact) for fact in facts}

    def list_releases(self, releases: Iterable[Release], *, current: bool) -> None:
        """Take in an index's list. Only a `current` one can tell what is yanked or gone now."""
        offered = {Version(release.version): release for release in releases}
        for version, release in offered.items():
            known = self.releases.get(version)
            if current or not known:
                # Mirrors omit upload times or give their own, and must not change the file.
                day = (known.uploaded if known else None) or release.day
                self.releases[version] = Listed(
                    version=release.version, uploaded=day, yanked=release.yanked
                )
        if current:
            for version in self.releases.keys() - offered.keys():
                self.releases[version] = replace(self.releases[version], gone=True)

    def start_at(self, first: str) -> None:
        lowest = Version(first)
        self.releases = {key: each for key, each in self.releases.items() if key >= lowest}

    def lacks(self, version: str, facts: Sequence[Fact]) -> list[Fact]:
        key = Version(version)
        runs = [(fact, self.readings[fact.id].get(key)) for fact in facts]
        return [fact for fact, run in runs if run is None or run.definition]

    def record(self, package: PackageReading, *, keep_good: bool = False) -> None:
        version = Version(package.version)
        self.releases.setdefault(
            version, Listed(version=package.version, uploaded=package.uploaded)
        )
        for reading in package.facts:
            old = self.readings[reading.id].get(version)
            is_loss = old and old.status != "unresolved" and reading.status == "unresolved"
            if not (keep_good and is_loss):
                self.readings[reading.id][version] = _run(reading)

    def _reading(self, fact_id: str, version: Version) -> StoredRun | None:
        run = self.readings.get(fact_id, {}).get(version)
        listed = self.releases.get(version)
        # What an earlier definition read stands only where nothing can be read again.
        return run if run and listed and (listed.gone or not run.definition) else None


def _run(reading: Reading) -> StoredRun:
    answer = reading.answer
    return StoredRun(
        first="",
        last="",
        status=answer.status,
        value=answer.value,
        effective=answer.effective,
        replaced=answer.replaced,
        fingerprint=answer.fingerprint,
        origin=reading.origin.package if reading.origin else None,
        reason=reading.reason if reading.status == "unresolved" else None,
    )


def _span(rows: list[_Row]) -> ValueSpan:
    (first, _), (last, run) = rows[0], rows[-1]
    origins = []
    for origin, group in groupby(rows, lambda row: row[1].origin):
        if origin:
            versions = [listed.version for listed, _ in group]
            origins.append(Borrowed(origin, versions[0], versions[-1]))
    return ValueSpan(
        first=first.version,
        last=last.version,
        uploaded=first.uploaded,
        status=run.status,
        value=run.value,
        effective=run.effective,
        replaced=run.replaced,
        fingerprint=run.fingerprint,
        reason=run.reason,
        releases=len(rows),
        yanked=tuple(listed.version for listed, _ in rows if listed.yanked) or None,
        gone=tuple(listed.version for listed, _ in rows if listed.gone) or None,
        outdated=tuple(listed.version for listed, each in rows if each.definition) or None,
        origins=tuple(origins) or None,
    )
