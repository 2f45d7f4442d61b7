"""What changed between two readings of a package."""

from probe.model.readings import PackageReading, Reading
from probe.watch.results import Change, Kind
from probe.watch.snapshot_file import Snapshot

OldSide = Snapshot | PackageReading


def compare(old: OldSide | None, new: PackageReading, *, strict: bool = False) -> list[Change]:
    """One change for each of the new side's facts that is not known to be as it was."""
    changes = []
    for after in new.facts:
        before = old.fact(after.id) if old else None
        if before and old and old.sha256 == new.sha256 and _predates_fingerprint(before, after):
            continue
        if kind := kind_of(before, after):
            drift = strict if kind == "moved" else kind != "unresolved"
            changes.append(change_of(old, new, after, kind, drift=drift))
    return changes


def change_of(
    old: OldSide | None, new: PackageReading, after: Reading, kind: Kind, *, drift: bool
) -> Change:
    before = old.fact(after.id) if old else None
    return Change(
        package=new.package,
        fact=after.id,
        kind=kind,
        drift=drift,
        old_version=old.version_of(after.id) if old else None,
        new_version=new.version,
        old=before.value if before else None,
        new=after.value,
        old_reading=before,
        new_reading=after,
    )


def kind_of(old: Reading | None, new: Reading) -> Kind | None:
    if new.status == "unresolved" or (old and old.status == "unresolved"):
        return "unresolved"
    if old is None:
        return "added"
    if old.status != new.status:
        return "added" if new.status == "found" else "removed"
    if old.answer == new.answer:
        return "moved" if new.status == "found" and _place(old) != _place(new) else None
    if not old.answer.surely_differs(new.answer):
        return "unresolved"
    if isinstance(old.value, list) and isinstance(new.value, list):
        if set(old.value) < set(new.value):
            return "added"
        if set(old.value) > set(new.value):
            return "removed"
    return "changed"


def _predates_fingerprint(old: Reading, new: Reading) -> bool:
    """Whether an earlier probe, which kept no evidence, stored this very None of this wheel."""
    is_none = old.status == new.status == "found" and old.value is None and not old.effective
    return is_none and old.fingerprint is None and new.fingerprint is not None


def _place(reading: Reading) -> tuple[object, ...]:
    """Everything that a citation of the reading would name."""
    effective = reading.effective
    return (
        (reading.file, reading.line, reading.expression, reading.env),
        reading.origin and reading.origin.package,
        effective and (effective.file, effective.line, effective.env),
        [(member.file, member.line) for member in reading.members or ()],
    )
