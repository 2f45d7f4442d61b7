"""`pinned`: reading the facts at a lock's versions, and comparing two locks."""

import os
from functools import partial
from pathlib import Path
from typing import get_args, overload

from probe.catalog import load_targets
from probe.errors import InputError
from probe.files import STDIN
from probe.locks import loading, resolving
from probe.locks.changes import between
from probe.locks.pins import LOOSE, Lock
from probe.locks.reading import ReadPin, read_pin
from probe.locks.results import LockComparison, Pinned, Skipped
from probe.locks.tighter import FailOn, is_tighter
from probe.locks.umbrellas import with_brought
from probe.model.facts import Target
from probe.model.results import Failure
from probe.read.rework import dated
from probe.read.selection import Choice
from probe.read.workspace import Workspace, open_workspace
from probe.settings import Settings
from probe.watch.changes import compare
from probe.watch.meanings import meaning_changes
from probe.watch.results import Change, MeaningChange

_CONSTRAINT = "it is only in a constraints file, so it may not be installed"

Targets = dict[str, Target]
File = str | os.PathLike[str]


@overload
def pinned(
    file: File | None = None,
    *,
    against: None = None,
    resolve: bool = False,
    fail_on: FailOn = "any",
    settings: Settings | None = None,
) -> Pinned: ...
@overload
def pinned(
    file: File | None = None,
    *,
    against: File,
    resolve: bool = False,
    fail_on: FailOn = "any",
    settings: Settings | None = None,
) -> LockComparison: ...


def pinned(
    file: File | None = None,
    *,
    against: File | None = None,
    resolve: bool = False,
    fail_on: FailOn = "any",
    settings: Settings | None = None,
) -> Pinned | LockComparison:
    """Read a lock's watched packages; compare them with the current releases, or an older lock.

    `-` is standard input. With `fail_on="looser"`, a bound that only got tighter is no finding.
    """
    if fail_on not in get_args(FailOn):
        raise InputError(f'--fail-on is "any" or "looser", not "{fail_on}"')
    if fail_on != "any" and against is None:
        raise InputError("--fail-on needs --against: the older lock to compare with")
    if file and against and Path(file) == Path(against) == loading.DASH:
        raise InputError("only one of the two locks can come from standard input")
    settings = settings or Settings()
    targets = load_targets(settings)
    if resolve and settings.index_url == "":
        raise InputError("--index-url is empty")
    if resolve and settings.offline:
        raise InputError("--resolve asks the index, so it cannot go with --offline")
    with open_workspace(settings) as space:
        if file is None:
            file = loading.find_loose() if resolve else loading.find(space.listener.warn)
        resolver = partial(resolving.resolve, space) if resolve else None
        lock = loading.load(Path(file), resolver)
        if against is None:
            return _survey(space, lock, targets)
        return _drift(space, loading.load(Path(against), resolver), lock, targets, fail_on)


def _read(space: Workspace, lock: Lock, targets: Targets) -> tuple[list[ReadPin], list[Failure]]:
    return space.each(
        [pin for name in targets for pin in lock.of(name) if pin.version and not pin.constraint],
        lambda pin: read_pin(space, lock, pin, targets[pin.package]),
        name=lambda pin: pin.package,
        label=f"Reading {lock.name}",
    )


def _skipped(lock: Lock, targets: Targets) -> list[Skipped]:
    return [
        Skipped(name, pin.reason or _CONSTRAINT, lock.name, pin.marker)
        for name in targets
        for pin in lock.of(name)
        if pin.reason or pin.constraint
    ]


def _survey(space: Workspace, lock: Lock, targets: Targets) -> Pinned:
    lock, unbrought = with_brought(space, lock, targets.values())
    read, errors = _read(space, lock, targets)
    errors += unbrought
    packages, skipped = [each.reading for each in read], _skipped(lock, targets)
    if not (packages or errors):
        errors += _all_skipped(skipped, "read")
    names = dict.fromkeys(each.package for each in packages)
    current, failures = space.read_all([Choice(targets[name], None) for name in names])
    pairs = [(old, new) for new in current for old in packages if old.package == new.package]
    changes = [
        change
        for old, new in pairs
        for change in compare(old, new)
        if change.kind != "moved"
        and (old.sha256, change.old_reading) != (new.sha256, change.new_reading)
    ]
    meanings = [
        one for old, new in pairs for one in meaning_changes(targets[new.package], old, new)
    ]
    return Pinned(
        lock=lock.name,
        packages=tuple(dated(space, targets, packages)),
        allows=space.allowances(targets, packages),
        meanings=tuple(meanings) or None,
        skipped=tuple(skipped),
        current=tuple(current),
        changes=tuple(changes),
        errors=(*errors, *failures),
        notes=(*lock.notes, *(space.notes or ())) or None,
    )


def _drift(
    space: Workspace, old: Lock, new: Lock, targets: Targets, fail_on: FailOn
) -> LockComparison:
    notes = dict.fromkeys([*new.notes, *old.notes, *_shared(old, new)])
    (old, old_unbrought), (new, new_unbrought) = (
        with_brought(space, side, targets.values()) for side in (old, new)
    )
    before, old_errors = _read(space, old, targets)
    after, new_errors = _read(space, new, targets)
    errors = list(dict.fromkeys([*old_unbrought, *new_unbrought, *old_errors, *new_errors]))
    skipped = [*_skipped(new, targets), *_skipped(old, targets)]
    unread = {each.package for each in errors} | {each.package for each in skipped}
    compared: list[str] = []
    changes: list[Change] = []
    meanings: list[MeaningChange] = []
    for name in targets:
        olds, news = (
            [each for each in side if each.reading.package == name] for side in (before, after)
        )
        if any(each.package == name for each in skipped) and {*old.of(name)} != {*new.of(name)}:
            errors.append(Failure(name, f"{name} changed, but is skipped and cannot be compared"))
        # A side that could not be read is not a side that lacks the package.
        if (olds and news) or ((olds or news) and name not in unread):
            compared.append(name)
            of_values, of_meanings = between(targets[name], olds, news)
            changes += of_values
            meanings += of_meanings
    if not (compared or errors):
        errors += _all_skipped(skipped, "compared")
    tighter = [each for each in changes if is_tighter(each.old_reading, each.new_reading)]
    return LockComparison(
        lock=new.name,
        against=old.name,
        packages=tuple(dated(space, targets, [each.reading for each in after])),
        allows=space.allowances(targets, (each.reading for each in after)),
        meanings=tuple(dict.fromkeys(meanings)) or None,
        skipped=tuple(skipped),
        notes=(*notes, *(space.notes or ())) or None,
        compared=tuple(compared),
        changes=tuple(changes),
        passed=tuple(tighter) if fail_on == "looser" else (),
        errors=tuple(errors),
    )


def _shared(old: Lock, new: Lock) -> list[str]:
    names = [Path(path).name for path in sorted(old.included & new.included)]
    notes = [
        f"both locks include {name}, so a change in that file cannot be seen" for name in names
    ]
    # Piped text has no folder of its own, so it got the other side's copy of what it includes.
    if notes and str(STDIN) in (old.name, new.name):
        raise InputError(f"{notes[0]}; take the other lock from a checkout of its own")
    return notes


def _all_skipped(skipped: list[Skipped], verb: str) -> list[Failure]:
    """The failure of a run in which every watched package was skipped, if any was named."""
    if not skipped:
        return []
    names = ", ".join(dict.fromkeys(each.package for each in skipped))
    has_range = any(each.reason.endswith(LOOSE) for each in skipped)
    advice = "; name a lock with exact versions, or pass --resolve" if has_range else ""
    return [Failure(None, f"no watched package could be {verb} (skipped: {names}){advice}")]
