"""`snapshot`: accepting new readings without losing a good one."""

from collections.abc import Collection
from dataclasses import replace

from packaging.version import Version

from probe.catalog import load_targets
from probe.errors import InputError, ProbeError
from probe.model.facts import Target
from probe.model.readings import PackageReading
from probe.model.results import Failure
from probe.read.rework import dated
from probe.read.workspace import open_workspace
from probe.settings import Settings
from probe.store import days
from probe.store.folder import open_store
from probe.watch import history_file, snapshot_file
from probe.watch.answers import definition, predecessor
from probe.watch.diff import note_if_older
from probe.watch.history import extend
from probe.watch.results import Written
from probe.watch.snapshot_file import Kept, Retired, Snapshot


def snapshot(
    *targets: str, rebuild: bool = False, prune: bool = False, settings: Settings | None = None
) -> Written:
    """Accept the readings of each `name` or `name==version`, or of every target.

    Histories gain the releases that they lack; `rebuild` reads them all again. `prune` drops the
    readings of facts that are no longer watched, and of releases before `history_from`.
    """
    settings = settings or Settings()
    known = load_targets(settings)
    today = days.today()
    written = []
    with open_workspace(settings) as space:
        choices = space.choose(known, targets)
        names = [choice.target.name for choice in choices]
        if twice := next((name for name in names if names.count(name) > 1), None):
            raise InputError(f"{twice} is named at two versions, but a snapshot holds one")
        store = open_store(settings, writing=True)
        packages, errors = space.read_all(choices, fresh=rebuild)
        for new in dated(space, known, packages):
            file, target = snapshot_file.file(store, new.package), known[new.package]
            try:
                with store.locked():
                    old = file.load()
                    if old:
                        note_if_older(space, old, new)
                    accepted = accept(
                        old,
                        new,
                        title=target.title,
                        today=today,
                        definitions={fact.id: definition(fact) for fact in target.facts},
                        offered=[each.version for each in space.index.releases(new.package)],
                    )
                    if accepted:
                        accepted = replace(accepted, enforced_as_in=_unchanged(target, new))
                    if accepted and prune:
                        accepted = replace(accepted, retired=None)
                    if accepted and file.save(accepted):
                        written.append(str(file.path))
                if target.history_from:
                    changed, failures = extend(space, store, target, rebuild=rebuild, prune=prune)
                    errors += failures
                    if changed:
                        written.append(str(history_file.file(store, new.package).path))
            except ProbeError as error:
                errors.append(Failure(new.package, str(error)))
    return Written(
        packages=tuple(packages), written=tuple(written), errors=tuple(errors), notes=space.notes
    )


def _unchanged(target: Target, new: PackageReading) -> dict[str, str] | None:
    same = {
        fact.id: str(fact.checked_in)
        for fact, reading in zip(target.facts, new.facts, strict=True)
        if fact.was_checked_before(new.version) and reading.status == "found"
        if not reading.last_checked_in
    }
    return same or None


def accept(
    old: Snapshot | None,
    new: PackageReading,
    *,
    title: str,
    today: str,
    definitions: dict[str, str] | None = None,
    offered: Collection[str] = (),
) -> Snapshot | None:
    """The snapshot that follows `old`, or None when nothing resolved.

    `offered` are the versions that can be read again.
    """
    if all(reading.status == "unresolved" for reading in new.facts):
        return None
    held = _good_readings(old) if old else []
    keys = [(each.reading.id, each.definition) for each in held]
    places = (predecessor(keys, reading.id, definitions or {}) for reading in new.facts)
    lasts = [None if at is None else held[at] for at in places]
    facts, kept = [], []
    for reading, last in zip(new.facts, lasts, strict=True):
        if last and reading.status == "unresolved":
            facts.append(replace(last.reading, id=reading.id))
            kept.append(replace(last.source, id=reading.id, reason=reading.reason or "unresolved"))
        else:
            facts.append(replace(reading, via=None, last_checked_in=None))
    # Only the snapshot's own release is let go: a kept reading is the last of its kind.
    repeatable = old.version if old and old.version in offered else None
    retired = [each for each in held if each not in lasts and each.source.version != repeatable]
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
        retired=tuple(retired) or None,
        definitions=definitions,
    )


def _good_readings(old: Snapshot) -> list[Retired]:
    """Each with the release that it really comes from."""
    own = Kept(
        id="",
        version=old.version,
        wheel=old.wheel,
        sha256=old.sha256,
        uploaded=old.uploaded,
        read=old.read,
        reason="no longer watched",
    )
    watched = [
        Retired(
            reading=reading,
            source=old.kept_from(reading.id) or replace(own, id=reading.id),
            definition=(old.definitions or {}).get(reading.id),
        )
        for reading in old.facts
        if reading.status != "unresolved"
    ]
    return [*watched, *(old.retired or ())]
