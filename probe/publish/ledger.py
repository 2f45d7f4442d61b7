"""A package's snapshot as the rows of a claim ledger."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from urllib.parse import quote

from packaging.version import Version

from probe.model.facts import Target
from probe.model.readings import Allowance, Reading, headlines
from probe.publish import sentences
from probe.publish.formats import Evidence, PackageFile, Row
from probe.report import phrases
from probe.settings import Settings
from probe.watch.answers import History, definition
from probe.watch.fact_history import fact_history
from probe.watch.results import Comparison
from probe.watch.snapshot_file import Snapshot
from probe.watch.span_view import stated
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


def as_described(snapshot: Snapshot, target: Target) -> Snapshot:
    """With the targets' words of today, which a stored reading may predate."""

    def described(reading: Reading) -> Reading:
        fact = target.fact(reading.id)
        defined = (snapshot.definitions or {}).get(reading.id)
        if fact is None or defined not in (None, definition(fact)):
            return reading
        version, has_value = snapshot.version_of(reading.id), reading.status == "found"
        return replace(reading, meaning=fact.meaning_at(version, has_value=has_value))

    return replace(snapshot, facts=tuple(map(described, snapshot.facts)))


def package_file(
    settings: Settings,
    target: Target,
    snapshot: Snapshot,
    history: History,
    allowed: Sequence[Allowance],
    check: Check | None,
    base_url: str,
) -> PackageFile:
    allows = {each.fact: each for each in allowed}
    histories = [_history(settings, target, one, history) for one in snapshot.facts]
    rows = [
        _row(target, snapshot, one, history, own.statement, check, base_url)
        for one, own in zip(snapshot.facts, histories, strict=True)
    ]
    return PackageFile(
        package=snapshot.package,
        title=snapshot.title,
        release=snapshot.version,
        facts=tuple(replace(row, allows=allows.get(row.fact)) for row in rows),
        history=tuple(histories),
        releases=tuple(history.shown),
        unread_before=history.unread_before if history.shown else snapshot.version,
    )


def _history(settings: Settings, target: Target, reading: Reading, history: History) -> FactHistory:
    if fact := target.fact(reading.id):
        return fact_history(settings, target, fact, history)
    spans = tuple(history.spans(reading.id))
    return FactHistory(id=reading.id, spans=spans, meaning=reading.meaning)


def row_id(package: str, fact: str) -> str:
    return f"{package}.{fact}"


def row_url(anchor: str, base_url: str) -> str:
    return f"{base_url or 'index.html'}#{quote(anchor)}"


def _row(
    target: Target,
    snapshot: Snapshot,
    reading: Reading,
    history: History,
    statement: str | None,
    check: Check | None,
    base_url: str,
) -> Row:
    package, kept = snapshot.package, snapshot.kept_from(reading.id)
    source = kept or snapshot
    stale = check.objection(snapshot, reading) if check else None
    if kept:
        stale = f"release {snapshot.version} could not be read: {kept.reason}"
    first, *others = headlines(snapshot.facts)
    statement = reading.statement if reading.status == "found" else statement
    fact = target.fact(reading.id)
    last_checked_in = snapshot.last_checked_in(fact) if fact else None
    claim = sentences.claim(f"{snapshot.title} {source.version}", reading, statement)
    citation = sentences.citation(claim, reading, last_checked_in, source.wheel, source.read)
    if reading is first:
        # A package has one headline row, and having no limit is too important to stand apart.
        unlimited = (one for one in others if one.is_unlimited and not snapshot.kept_from(one.id))
        claim = " ".join([claim, *map(sentences.no_limit, unlimited)])
    url = row_url(row_id(package, reading.id), base_url)
    since = history.since(reading.id, source.version, reading.answer)
    return Row(
        id=row_id(package, reading.id),
        package=package,
        fact=reading.id,
        name=reading.name,
        headline=reading is first,
        claim=claim,
        status=reading.status,
        value=reading.value,
        display=stated(statement, reading.status) if statement else phrases.answer(reading),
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
        citation=f"{citation} {url}" if base_url else citation,
        url=url,
        notes=tuple(phrases.notes(reading)),
        conditions=reading.conditions,
        last_checked_in=last_checked_in,
        meaning=reading.meaning,
        effective=reading.effective,
        members=reading.members,
        reason=reading.reason,
        unread_before=history.unread_before if since else None,
    )
