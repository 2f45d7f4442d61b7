"""What the releases between the two sides of a diff add to it."""

from dataclasses import replace

from packaging.version import Version

from probe.model.readings import PackageReading, Reading
from probe.model.results import Change
from probe.model.snapshots import Snapshot
from probe.track.diff import change_of, version_of
from probe.track.history import History


def starts(old: Snapshot | PackageReading, new: PackageReading) -> dict[str, str]:
    """The old side's release, for each fact that both sides resolve and that went forward."""
    found = {}
    for after in new.facts:
        before, version = old.fact(after.id), version_of(old, after.id)
        is_known = before and "unresolved" not in (before.status, after.status)
        if is_known and version and Version(version) < Version(new.version):
            found[after.id] = version
    return found


def trace(
    changes: list[Change], old: Snapshot | PackageReading, new: PackageReading, history: History
) -> list[Change]:
    """Date each change, and add the values that changed back. `history` must hold `new`."""
    by_fact = {change.fact: change for change in changes}
    for fact_id, start in starts(old, new).items():
        before, after = old.fact(fact_id), new.fact(fact_id)
        assert before and after
        *passed, _ = history.spans(fact_id, after=start, upto=new.version)
        change = by_fact.get(fact_id)
        others = tuple(s for s in passed if s.status != "unresolved" and s.answer != before.answer)
        if before.answer == after.answer:
            if not others:
                continue
            drift = isinstance(old, Snapshot) or bool(change and change.drift)
            change = change_of(old, new, after, "reverted", drift=drift)
        assert change
        since = _since(history, after, start, new.version)
        by_fact[fact_id] = replace(change, since=since, between=others or None)
    return [by_fact[reading.id] for reading in new.facts if reading.id in by_fact]


def _since(history: History, reading: Reading, start: str, end: str) -> str | None:
    *passed, last = history.spans(reading.id, after=start, upto=end)
    if passed:
        return None if passed[-1].status == "unresolved" else last.first
    # The old release had this value too, so it is the snapshot or the fact that was edited.
    return None if history.answer_at(reading.id, start) == reading.answer else last.first
