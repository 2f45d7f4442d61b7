"""How new readings become a snapshot without losing a good one."""

from dataclasses import replace

from packaging.version import Version

from probe.model.readings import PackageReading, Reading
from probe.model.snapshots import Kept, Snapshot


def accept(old: Snapshot | None, new: PackageReading, *, title: str, today: str) -> Snapshot | None:
    """The snapshot that follows `old`, or None when nothing resolved."""
    if all(reading.status == "unresolved" for reading in new.facts):
        return None
    facts, kept = [], []
    for reading in new.facts:
        last = old.fact(reading.id) if old else None
        if old and last and reading.status == "unresolved" and last.status != "unresolved":
            facts.append(last)
            kept.append(_mark(old, reading))
        else:
            facts.append(replace(reading, via=None))
    same_release = old if old and Version(old.version) == Version(new.version) else None
    return Snapshot(
        package=new.package,
        title=title,
        version=new.version,
        wheel=new.wheel,
        sha256=new.sha256,
        # Mirrors omit upload times or give their own, and must not change the file.
        uploaded=(same_release.uploaded if same_release else None) or new.uploaded,
        read=same_release.read if same_release else today,
        facts=tuple(facts),
        kept=tuple(kept) or None,
    )


def _mark(old: Snapshot, unresolved: Reading) -> Kept:
    source = old.kept_from(unresolved.id) or old
    return Kept(
        id=unresolved.id,
        version=source.version,
        wheel=source.wheel,
        sha256=source.sha256,
        uploaded=source.uploaded,
        read=source.read,
        reason=unresolved.reason or "unresolved",
    )
