"""Stored measurements, one file a package, and how a new one differs from them."""

import os
from dataclasses import replace
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from probe.errors import StoreError
from probe.files import write_file
from probe.model.encoding import document, dumps
from probe.model.measurements import Run
from probe.model.verification import Record, RunChange
from probe.track import stored
from probe.track.snapshots import Store


def path(store: Store, package: str) -> Path:
    return store.measured_folder / f"{canonicalize_name(package)}.json"


def load(store: Store, package: str) -> Record | None:
    file = path(store, package)
    if not os.path.lexists(file):
        return None
    try:
        record = stored.load(file, Record)
        try:
            _check(record, package)
        except ValueError as error:
            raise stored.damaged(file, str(error)) from error
    except StoreError as error:
        # The shared advice names the command that writes snapshots, which cannot restore this.
        raise StoreError(str(error).replace("`probe snapshot`", "`probe verify --save`")) from error
    return record


def _check(record: Record, package: str) -> None:
    """Raise ValueError for what the types alone let through."""
    if canonicalize_name(record.package) != canonicalize_name(package):
        raise ValueError(f'is a measurement of "{record.package}", not of "{package}"')
    Version(record.version)
    stored.check_day(record.measured)
    for run in record.runs:
        Version(run.version or record.version)
    if len(_by_key(record)) < len(record.runs):
        raise ValueError("lists a run twice")
    if record.backstop < 1 or any(run.requests < 0 for run in record.runs):
        raise ValueError("has a count that no run can give")


def save(store: Store, new: Record) -> tuple[bool, int]:
    """Say whether the file changed, and how many stored runs could not be kept."""
    with store.locked():
        old = load(store, new.package)
        if old and _same_setup(old, new):
            new = replace(
                new,
                runs=tuple((_by_key(old) | _by_key(new)).values()),
                dependencies=old.dependencies | new.dependencies,
                limits=old.limits | new.limits,
            )
        if old and replace(new, measured=old.measured) == old:
            return False, 0
        dropped = _by_key(old).keys() - _by_key(new).keys() if old else set()
        return write_file(path(store, new.package), dumps(document(new), width=260)), len(dropped)


def _same_setup(old: Record, new: Record) -> bool:
    """Whether one file can describe the runs of both truthfully."""
    return (
        Version(old.version) == Version(new.version)
        and old.backstop == new.backstop
        and not _moved_dependencies(old, new)
    )


def pairs(old: Record, new: Record) -> list[tuple[Run, Run]]:
    """The runs that can be compared: those that both have, at one backstop."""
    before = _by_key(old) if old.backstop == new.backstop else {}
    return [(before[key], run) for key, run in _by_key(new).items() if key in before]


def changes(old: Record, new: Record) -> list[RunChange]:
    return [
        RunChange(
            package=new.package,
            driver=after.driver,
            scenario=after.scenario,
            differs=differs,
            old=before,
            new=after,
            dependencies=_moved_dependencies(old, new),
        )
        for before, after in pairs(old, new)
        if (differs := _differs(before, after))
    ]


def _differs(old: Run, new: Run) -> tuple[str, ...]:
    names = ["requests", "tool_runs", "ended", "exception", "got", "stop_reason"]
    # Callers match a framework's fixed text. Any other text is the bench's own, or quotes an error.
    if old.got == new.got == "text":
        names.append("text")
    return tuple(name for name in names if getattr(old, name) != getattr(new, name))


def _moved_dependencies(old: Record, new: Record) -> tuple[str, ...]:
    return tuple(
        f"{name} {old.dependencies[name]} -> {version}"
        for name, version in new.dependencies.items()
        if old.dependencies.get(name, version) != version
    )


def _by_key(record: Record) -> dict[tuple[str, str], Run]:
    return {(run.driver, run.scenario): run for run in record.runs}
