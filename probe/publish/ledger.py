"""A package's snapshot as the rows of a claim ledger."""

from dataclasses import dataclass

from packaging.version import Version

from probe.model.readings import Reading
from probe.publish.formats import Evidence, PackageFile, Row, Since
from probe.report import phrases
from probe.watch.answers import History
from probe.watch.results import Comparison
from probe.watch.snapshot_file import Snapshot
from probe.watch.spans import FactHistory


@dataclass(frozen=True)
class Check:
    """One day's `probe diff`."""

    day: str
    diff: Comparison

    def objection(self, snapshot: Snapshot, reading: Reading) -> str | None:
        """Why this check does not confirm a reading."""
        package = snapshot.package
        # The error's own text is not published: it may name a private index.
        if any(error.package in (package, None) for error in self.diff.errors):
            return f"the check on {self.day} failed"
        seen = next((one for one in self.diff.packages if one.package == package), None)
        if not (seen and (now := seen.fact(reading.id))):
            return f"the check on {self.day} left it out"
        if Version(seen.version) < Version(snapshot.version):
            return f"the check on {self.day} read the older release {seen.version}"
        if package in (self.diff.not_current or ()):
            return f"the check on {self.day} did not ask for the current release"
        if now.answer != reading.answer:
            return f"on {self.day}, release {seen.version} read as {phrases.answer(now)}"
        return None


def package_file(
    snapshot: Snapshot, history: History, check: Check | None, base_url: str
) -> PackageFile:
    histories = [
        FactHistory(id=one.id, spans=tuple(history.spans(one.id)), meaning=one.meaning)
        for one in snapshot.facts
    ]
    return PackageFile(
        package=snapshot.package,
        title=snapshot.title,
        release=snapshot.version,
        facts=tuple(_row(snapshot, one, history, check, base_url) for one in snapshot.facts),
        history=tuple(histories),
        releases=tuple(history.shown),
        unread_before=history.unread_before if history.shown else snapshot.version,
    )


def row_id(package: str, fact: str) -> str:
    return f"{package}.{fact}"


def _row(
    snapshot: Snapshot, reading: Reading, history: History, check: Check | None, base_url: str
) -> Row:
    package, kept = snapshot.package, snapshot.kept_from(reading.id)
    source = kept or snapshot
    stale = check.objection(snapshot, reading) if check else None
    if kept:
        stale = f"release {snapshot.version} could not be read: {kept.reason}"
    claim = _claim(f"{snapshot.title} {source.version}", reading)
    link = f"{base_url}#{row_id(package, reading.id)}" if base_url else ""
    since = _since(history, reading, source.version)
    return Row(
        id=row_id(package, reading.id),
        package=package,
        fact=reading.id,
        headline=reading is snapshot.facts[0],
        claim=claim,
        status=reading.status,
        value=reading.value,
        display=phrases.answer(reading),
        unit=reading.meaning.counts if reading.meaning else None,
        release=source.version,
        since=since,
        evidence=Evidence(
            expression=reading.expression,
            file=reading.file,
            line=reading.line,
            wheel=source.wheel,
            sha256=source.sha256,
            origin=reading.origin,
        ),
        read=source.read,
        checked=check.day if check and not stale else source.read,
        stale=stale,
        basis="declared",
        reproduce=f"probe show {package}=={source.version}",
        citation=f"{claim} ({_source(reading, source.wheel)}; read {source.read}.) {link}".strip(),
        url=link or f"index.html#{row_id(package, reading.id)}",
        notes=tuple(phrases.notes(reading)),
        meaning=reading.meaning,
        effective=reading.effective,
        members=reading.members,
        reason=reading.reason,
        unread_before=history.unread_before if since else None,
    )


def _source(reading: Reading, wheel: str) -> str:
    if origin := reading.origin:
        wheel = f"{origin.package} {origin.version}, a dependency of {wheel}"
    place = phrases.place(reading)
    if effective := reading.effective:
        place = f"{place} and {effective.file}:{effective.line}"
    return f"{place} in {wheel}" if place else wheel


def _claim(release: str, reading: Reading) -> str:
    meaning = reading.meaning
    name = f"{reading.id} ({meaning.entry})" if meaning else reading.id
    if reading.status == "unresolved":
        return f"In {release}, the default of {name} could not be determined."
    if reading.status == "absent":
        return f"{release} has no default for {name}."
    if isinstance(reading.value, list):
        return f"{release} ships {phrases.value(reading.value)} as {name}."
    if reading.value is True and meaning and meaning.says:
        return f"In {release}, {name} holds: {meaning.says}."
    answer = phrases.answer(reading)
    if reading.value is None:
        answer = answer.replace(phrases.value(None), "None", 1)
    return f"In {release}, the declared default of {name} is {answer}."


def _since(history: History, reading: Reading, version: str) -> Since | None:
    # A history that disagrees with the snapshot dates some other value.
    if history.answer_at(reading.id, version) != reading.answer:
        return None
    if not (first := history.since(reading.id, version)):
        return None
    return Since(
        release=first.version,
        uploaded=first.uploaded,
        earliest=first.earliest,
        dependency=first.dependency,
    )
