"""`pinned`: reading the facts at a lock's versions, and comparing two locks."""

import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import overload

from probe.catalog import load_targets
from probe.errors import InputError
from probe.locks import loading, resolving
from probe.locks.pins import Lock, Pin
from probe.locks.reading import read_pin
from probe.locks.results import LockComparison, LockedReading, Pinned, Skipped
from probe.model.facts import Target
from probe.model.readings import Reading
from probe.model.results import Failure
from probe.read.selection import Choice
from probe.read.workspace import Workspace, open_workspace
from probe.settings import Settings
from probe.watch.changes import compare
from probe.watch.results import NOT_LOCKED, Change

_CONSTRAINT = "it is only in a constraints file, so it may not be installed"

Targets = dict[str, Target]
File = str | os.PathLike[str]


@overload
def pinned(
    file: File | None = None,
    *,
    against: None = None,
    resolve: bool = False,
    settings: Settings | None = None,
) -> Pinned: ...
@overload
def pinned(
    file: File | None = None,
    *,
    against: File,
    resolve: bool = False,
    settings: Settings | None = None,
) -> LockComparison: ...


def pinned(
    file: File | None = None,
    *,
    against: File | None = None,
    resolve: bool = False,
    settings: Settings | None = None,
) -> Pinned | LockComparison:
    """Read a lock's watched packages; compare them with the current releases, or an older lock."""
    settings = settings or Settings()
    targets = load_targets(settings)
    if resolve and settings.index_url == "":
        raise InputError("--index-url is empty")
    if resolve and settings.offline:
        raise InputError("--resolve asks the index, so it cannot go with --offline")
    with open_workspace(settings) as space:
        if file is None:
            file = "requirements.in" if resolve else loading.find(space.listener.warn)
        resolver = (lambda pins: _resolve(pins, space)) if resolve else None
        lock = loading.load(Path(file), resolver)
        if against is None:
            return _survey(space, lock, targets)
        return _drift(space, loading.load(Path(against), resolver), lock, targets)


def _resolve(pins: list[Pin], space: Workspace) -> list[Pin]:
    listener = space.listener
    if not all(pin.requirement for pin in pins):
        listener.warn("paths, URLs and their dependencies are left out of the resolution")
    listener.progress("Resolving with pip-tools", 0, 1)
    resolved = resolving.resolve(pins, space.settings.index_url)
    listener.progress("Resolving with pip-tools", 1, 1)
    return resolved


def _read(
    space: Workspace, lock: Lock, targets: Targets
) -> tuple[list[LockedReading], list[Failure]]:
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
    packages, errors = _read(space, lock, targets)
    names = dict.fromkeys(each.package for each in packages)
    current, failures = space.read_all([Choice(targets[name], None) for name in names])
    changes = [
        change
        for new in current
        for old in packages
        if old.package == new.package
        for change in compare(old, new)
        if change.kind != "moved"
    ]
    return Pinned(
        lock=lock.name,
        packages=tuple(packages),
        skipped=tuple(_skipped(lock, targets)),
        current=tuple(current),
        changes=tuple(changes),
        errors=(*errors, *failures),
        notes=space.notes,
    )


def _drift(space: Workspace, old: Lock, new: Lock, targets: Targets) -> LockComparison:
    for shared in sorted(old.included & new.included):
        space.listener.warn(f"both locks include {shared}, so a change in that file cannot be seen")
    before, old_errors = _read(space, old, targets)
    after, new_errors = _read(space, new, targets)
    errors = list(dict.fromkeys([*old_errors, *new_errors]))
    skipped = [*_skipped(new, targets), *_skipped(old, targets)]
    unread = {each.package for each in errors} | {each.package for each in skipped}
    changes: list[Change] = []
    for name in targets:
        olds, news = ([each for each in side if each.package == name] for side in (before, after))
        if any(each.package == name for each in skipped) and old.of(name) != new.of(name):
            errors.append(Failure(name, f"{name} changed, but is skipped and cannot be compared"))
        # A side that could not be read is not a side that lacks the package.
        if (olds and news) or name not in unread:
            changes += [each for each in _changes(olds, news) if each not in changes]
    return LockComparison(
        lock=new.name,
        against=old.name,
        packages=tuple(after),
        skipped=tuple(skipped),
        changes=tuple(changes),
        errors=tuple(errors),
    )


def _changes(olds: list[LockedReading], news: list[LockedReading]) -> Iterator[Change]:
    if not olds:
        for new in news:
            yield from (each for each in compare(None, new) if each.new_reading.status != "absent")
    for old in olds:
        if not news:
            gone = tuple(Reading(id=fact.id, status="absent") for fact in old.facts)
            yield from compare(old, replace(old, version=NOT_LOCKED, facts=gone))
        for new in news:
            if _may_replace(old, new, olds, news):
                yield from compare(old, new)


def _may_replace(
    old: LockedReading, new: LockedReading, olds: list[LockedReading], news: list[LockedReading]
) -> bool:
    """Whether one environment may get `old` and then `new`. In doubt, it may."""
    if old.version == new.version:
        return True
    if all(len({each.marker for each in side}) == len(side) for side in (olds, news)):
        kept = {each.marker for each in olds} & {each.marker for each in news}
        return old.marker == new.marker or not {old.marker, new.marker} & kept
    # Markers do not tell the versions apart, so only one that came or went is a change.
    stayed = {each.version for each in olds} & {each.version for each in news}
    return not {old.version, new.version} <= stayed
