"""`diff`: comparing a release with its snapshot, or with another release."""

from dataclasses import replace

from packaging.version import Version

from probe.catalog import load_targets
from probe.discovery.discover import untracked_changes
from probe.errors import FetchError, InputError, ProbeError
from probe.fetch import versions
from probe.model.facts import Target
from probe.model.readings import PackageReading, Reading
from probe.model.results import Failure
from probe.read import rework
from probe.read.selection import Choice, parse_version, split
from probe.read.workspace import Workspace, open_workspace
from probe.settings import TARGETS, Settings, own_targets
from probe.store.folder import Store, open_store
from probe.watch import snapshot_file
from probe.watch.between import traced
from probe.watch.changes import OldSide, compare
from probe.watch.meanings import meaning_changes
from probe.watch.results import Change, Comparison, MeaningChange, Reworked
from probe.watch.reworked import reworked
from probe.watch.snapshot_file import Snapshot

_NO_WATCH = (
    f"{TARGETS} is not in this folder, so the old side is the snapshots that come with probe. "
    "For a watch of your own, pass --targets"
)


def diff(
    *targets: str,
    from_version: str | None = None,
    to_version: str | None = None,
    strict: bool = False,
    discover: bool = False,
    settings: Settings | None = None,
) -> Comparison:
    """Compare the snapshot (or `from_version`) with the current release (or `to_version`)."""
    settings = settings or Settings()
    watched = load_targets(settings)
    changes: list[Change] = []
    meanings: list[MeaningChange] = []
    sides = []
    with open_workspace(settings) as space:
        choices, baseline = _sides(space, watched, targets, from_version, to_version)
        if isinstance(baseline, Store) and not (settings.snapshots or own_targets(settings)):
            space.note(TARGETS, _NO_WATCH)
        packages, errors = space.read_all(choices)
        packages = rework.dated(space, watched, packages)
        for new in packages:
            target = watched[new.package]
            try:
                old = _old_side(space, baseline, new, target)
                found = compare(old, new, strict=strict)
                if old:
                    sides.append((target, old, new))
                    found, unread = traced(space, target, old, new, found)
                    errors += unread
                    meanings += meaning_changes(target, old, new)
                changes += found
            except ProbeError as error:
                errors.append(Failure(new.package, str(error)))
        rewritten, uncompared = _reworked(space, sides)
        # Only under `strict` does a pass rest on that code.
        if strict:
            errors += uncompared
        else:
            for failure in uncompared:
                space.note(str(failure.package), failure.message)
        result = Comparison(
            packages=tuple(packages),
            allows=space.allowances(watched, packages),
            changes=tuple(changes),
            meanings=tuple(meanings) or None,
            reworked=tuple(rewritten),
            strict=strict,
            of_snapshots=isinstance(baseline, Store),
            errors=tuple(errors),
            notes=space.notes,
            not_current=_not_current(space, packages) or None,
        )
        if discover:
            spans = [(target, old.version, new.version) for target, old, new in sides]
            discovered, failures = untracked_changes(space, spans)
            result = replace(result, discovered=discovered, undiscovered=failures)
    return result


def _reworked(
    space: Workspace, sides: list[tuple[Target, OldSide, PackageReading]]
) -> tuple[list[Reworked], list[Failure]]:
    outcomes, _ = space.each(
        sides,
        lambda each: reworked(space, *each),
        name=lambda each: each[0].name,
        label="Comparing",
    )
    found = [each for listed, _ in outcomes for each in listed]
    return found, [each for _, failures in outcomes for each in failures]


def _sides(
    space: Workspace,
    watched: dict[str, Target],
    named: tuple[str, ...],
    from_version: str | None,
    to_version: str | None,
) -> tuple[list[Choice], Store | Choice]:
    """The releases to read, and what they are compared with."""
    choices = space.choose(watched, named)
    if from_version is None and to_version is None:
        return choices, open_store(space.settings)
    if len(choices) != 1:
        raise InputError("--from and --to are versions of one package: name exactly one target")
    # The versions are of the package as it was named, which may be an umbrella.
    name, pinned = split(named[0]) if named else (choices[0].target.name, None)

    def at(version: str, option: str) -> list[Choice]:
        return space.choose(watched, [f"{name}=={parse_version(version, option)}"])

    if to_version is not None:
        if pinned and Version(pinned) != Version(version := parse_version(to_version, "--to")):
            raise InputError(f"{name}=={pinned} and --to {version} disagree: give one of them")
        choices = at(to_version, "--to")
    if from_version is None:
        return choices, open_store(space.settings)
    return choices, at(from_version, "--from")[0]


def _not_current(space: Workspace, packages: list[PackageReading]) -> tuple[str, ...]:
    def is_current(new: PackageReading) -> bool:
        try:
            current = versions.current(space.index.releases(new.package), space.settings.pre)
        except FetchError:
            return False
        return not space.index.offline and Version(new.version) == Version(current.version)

    return tuple(dict.fromkeys(new.package for new in packages if not is_current(new)))


def _old_side(
    space: Workspace, baseline: Store | Choice, new: PackageReading, target: Target
) -> OldSide | None:
    if isinstance(baseline, Choice):
        return space.read(baseline)
    old = snapshot_file.file(baseline, new.package).load()
    if old is None:
        space.note(new.package, f"{new.package} has no snapshot yet; `probe snapshot` writes one")
        return None
    if dropped := [reading.id for reading in old.facts if not new.fact(reading.id)]:
        space.note(new.package, f"in the snapshot but no longer watched: {', '.join(dropped)}")
    note_if_older(space, old, new)
    return replace(old, facts=tuple(_comparable(space, old, each, target) for each in old.facts))


def _comparable(space: Workspace, old: Snapshot, stored: Reading, target: Target) -> Reading:
    """A fingerprint that an earlier probe made is made anew, from the same release."""
    if not (stored.answer.is_outdated and (fact := target.fact(stored.id))):
        return stored
    try:
        release = space.release(old.package, old.version_of(stored.id))
        (again,) = space.reader.read(release, [fact]).facts
    except ProbeError as error:
        space.note(old.package, f"the stored fingerprint of {stored.id} was not renewed: {error}")
        return stored
    is_same = (again.status, again.value, again.origin) == (stored.status, None, stored.origin)
    return replace(again, meaning=stored.meaning) if is_same else stored


def note_if_older(space: Workspace, old: Snapshot, new: PackageReading) -> None:
    if Version(new.version) < Version(old.version):
        older = f"{new.package} {new.version} is older than the snapshot's {old.version}"
        space.note(new.package, older)
