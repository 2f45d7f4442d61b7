"""What the releases between the two sides of a diff add to it."""

from dataclasses import replace

from packaging.version import Version

from probe import limits
from probe.errors import ProbeError
from probe.fetch.versions import finals
from probe.model.facts import Target
from probe.model.readings import PackageReading
from probe.model.results import Failure
from probe.read.workspace import Workspace
from probe.report import phrases
from probe.store.folder import open_store
from probe.watch.answers import History, run_of
from probe.watch.changes import OldSide, change_of, kind_of
from probe.watch.history import is_kept, lacking_work, read_releases, stored_history
from probe.watch.results import Change
from probe.watch.snapshot_file import Snapshot
from probe.watch.spans import Listed, held_since


def traced(
    space: Workspace, target: Target, old: OldSide, new: PackageReading, changes: list[Change]
) -> tuple[list[Change], list[Failure]]:
    """The changes, with what the releases between the sides tell. What they cannot is noted."""
    starts = _starts(old, new)
    if not starts:
        return changes, []
    low, high = min(map(Version, starts.values())), Version(new.version)
    offered = finals(space.index.releases(target.name))
    releases = [each for each in offered if low < Version(each.version) < high]
    if not releases and all(change.kind == "moved" for change in changes):
        return changes, []
    known = _stored_or_empty(space, target)
    known.start_at(None)
    known.list_releases(releases, current=False)
    known.releases.setdefault(high, Listed(version=new.version, uploaded=new.uploaded))
    known.record(new.version, {reading.id: (run_of(reading),) for reading in new.facts})
    work = lacking_work(
        known, releases, [each for each in target.facts if each.id in starts], False
    )
    unkept = sum(not is_kept(target, release) for release, _ in work)
    if unkept > limits.RELEASES_BETWEEN:
        space.note(
            target.name,
            f"the {unkept} releases between {low} and {high} were not read, so a value may have "
            f"changed and changed back; `probe history {target.name}` shows them",
        )
        return changes, []
    failures = [
        replace(each, message=f"a release in between was not read: {each.message}")
        for each in read_releases(space, known, work, known.record)
    ]
    for fact_id, start in starts.items():
        for span in known.spans(fact_id, after=start, upto=new.version):
            if span.status == "unresolved":
                where = phrases.releases(span.first, span.last)
                space.note(target.name, f"{fact_id} is not known in {where}")
    changes = _trace(changes, old, new, known)
    # Against a snapshot, a value that changed back is drift. So a pass rests on those releases.
    if isinstance(old, Snapshot) and not any(change.drift for change in changes):
        return changes, failures
    for failure in failures:
        space.note(target.name, failure.message)
    return changes, []


def _stored_or_empty(space: Workspace, target: Target) -> History:
    try:
        return stored_history(open_store(space.settings) if target.history_from else None, target)
    except ProbeError as error:
        space.note(target.name, str(error))
        return stored_history(None, target)


def _starts(old: OldSide, new: PackageReading) -> dict[str, str]:
    """The old side's release, for each fact that both sides resolve and that went forward."""
    found = {}
    for after in new.facts:
        before, version = old.fact(after.id), old.version_of(after.id)
        is_known = before and kind_of(before, after) != "unresolved"
        if is_known and Version(version) < Version(new.version):
            found[after.id] = version
    return found


def _trace(
    changes: list[Change], old: OldSide, new: PackageReading, history: History
) -> list[Change]:
    """Date each change, and add the values that changed back. `history` must hold `new`."""
    by_fact = {change.fact: change for change in changes}
    for fact_id, start in _starts(old, new).items():
        before, after = old.fact(fact_id), new.fact(fact_id)
        assert before and after
        spans = history.spans(fact_id, after=start, upto=new.version)
        change = by_fact.get(fact_id)
        others = tuple(s for s in spans[:-1] if s.answer.surely_differs(before.answer))
        if before.answer == after.answer:
            if not others:
                continue
            drift = isinstance(old, Snapshot) or bool(change and change.drift)
            change = change_of(old, new, after, "reverted", drift=drift)
        assert change
        since = held_since(spans, after.answer)
        # If the old release had this value too, it is the snapshot or the fact that was edited.
        if since and since.earliest and history.answer_at(fact_id, start) == after.answer:
            since = None
        release = since.release if since else None
        by_fact[fact_id] = replace(change, since=release, between=others or None)
    return [by_fact[reading.id] for reading in new.facts if reading.id in by_fact]
