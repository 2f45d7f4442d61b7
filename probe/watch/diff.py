"""`diff`: comparing a release with its snapshot, or with another release."""

from dataclasses import replace

from packaging.version import Version

from probe.catalog import load_targets
from probe.discovery.discover import untracked_changes
from probe.errors import FetchError, InputError, ProbeError
from probe.fetch import versions
from probe.model.readings import PackageReading
from probe.model.results import Failure
from probe.read.selection import Choice, choose, parse_version
from probe.read.workspace import Workspace, open_workspace
from probe.settings import Settings
from probe.store.folder import Store, open_store
from probe.watch import snapshot_file
from probe.watch.between import traced
from probe.watch.changes import compare
from probe.watch.results import Change, Comparison
from probe.watch.snapshot_file import Snapshot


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
    choices = choose(load_targets(settings), targets)
    if len(choices) != 1 and (from_version is not None or to_version is not None):
        raise InputError("--from and --to are versions of one package: name exactly one target")
    if to_version is not None:
        choices = [_pin(choices[0], parse_version(to_version, "--to"))]
    baseline: Store | Choice
    if from_version is None:
        baseline = open_store(settings)
    else:
        baseline = Choice(choices[0].target, parse_version(from_version, "--from"))
    changes: list[Change] = []
    spans = []
    watched = {choice.target.name: choice.target for choice in choices}
    with open_workspace(settings) as space:
        packages, errors = space.read_all(choices)
        for new in packages:
            try:
                old = _old_side(space, baseline, new)
                found = compare(old, new, strict=strict)
                if old:
                    spans.append((watched[new.package], old.version, new.version))
                    found, unread = traced(space, watched[new.package], (old, new), found)
                    errors += unread
                changes += found
            except ProbeError as error:
                errors.append(Failure(new.package, str(error)))
        result = Comparison(
            packages=tuple(packages),
            changes=tuple(changes),
            errors=tuple(errors),
            notes=space.notes,
            not_current=_not_current(space, packages) or None,
        )
        if discover:
            discovered, failures = untracked_changes(space, spans)
            result = replace(result, discovered=discovered, undiscovered=failures)
    return result


def _not_current(space: Workspace, packages: list[PackageReading]) -> tuple[str, ...]:
    def is_current(new: PackageReading) -> bool:
        try:
            current = versions.current(space.index.releases(new.package), space.settings.pre)
        except FetchError:
            return False
        return not space.index.offline and Version(new.version) == Version(current.version)

    return tuple(dict.fromkeys(new.package for new in packages if not is_current(new)))


def _pin(choice: Choice, version: str) -> Choice:
    if choice.version and Version(choice.version) != Version(version):
        raise InputError(
            f"{choice.target.name}=={choice.version} and --to {version} disagree: give one of them"
        )
    return Choice(choice.target, version)


def _old_side(
    space: Workspace, baseline: Store | Choice, new: PackageReading
) -> Snapshot | PackageReading | None:
    if isinstance(baseline, Choice):
        return space.read(baseline)
    old = snapshot_file.file(baseline, new.package).load()
    if old is None:
        space.note(new.package, f"{new.package} has no snapshot yet; `probe snapshot` writes one")
        return None
    if dropped := [reading.id for reading in old.facts if not new.fact(reading.id)]:
        space.note(new.package, f"in the snapshot but no longer watched: {', '.join(dropped)}")
    note_if_older(space, old, new)
    return old


def note_if_older(space: Workspace, old: Snapshot, new: PackageReading) -> None:
    if Version(new.version) < Version(old.version):
        older = f"{new.package} {new.version} is older than the snapshot's {old.version}"
        space.note(new.package, older)
