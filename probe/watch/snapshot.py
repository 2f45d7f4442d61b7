"""`snapshot`: accepting new readings without losing a good one."""

from dataclasses import replace

from packaging.version import Version

from probe.catalog import load_targets
from probe.errors import InputError, ProbeError
from probe.model.readings import PackageReading, Reading
from probe.model.results import Failure
from probe.read.selection import choose
from probe.read.workspace import open_workspace
from probe.settings import Settings
from probe.store import days
from probe.store.folder import open_store
from probe.watch import history_file, snapshot_file
from probe.watch.diff import warn_if_older
from probe.watch.history import extend
from probe.watch.results import Written
from probe.watch.snapshot_file import Kept, Snapshot


def snapshot(*targets: str, rebuild: bool = False, settings: Settings | None = None) -> Written:
    """Accept the readings of each `name` or `name==version`, or of every target.

    Histories gain the releases that they lack; `rebuild` reads them all again.
    """
    settings = settings or Settings()
    known = load_targets(settings)
    choices = choose(known, targets)
    names = [choice.target.name for choice in choices]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{twice} is named at two versions, but a snapshot holds one")
    store = open_store(settings, writing=True)
    today = days.today()
    written = []
    with open_workspace(settings) as space:
        packages, errors = space.read_all(choices, fresh=rebuild)
        for new in packages:
            file = snapshot_file.file(store, new.package)
            try:
                with store.locked():
                    old = file.load()
                    if old:
                        warn_if_older(space, old, new)
                    accepted = accept(old, new, title=known[new.package].title, today=today)
                    if accepted and file.save(accepted):
                        written.append(str(file.path))
                if known[new.package].history_from:
                    changed, failures = extend(space, store, known[new.package], rebuild=rebuild)
                    errors += failures
                    if changed:
                        written.append(str(history_file.file(store, new.package).path))
            except ProbeError as error:
                errors.append(Failure(new.package, str(error)))
    return Written(packages=tuple(packages), written=tuple(written), errors=tuple(errors))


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
