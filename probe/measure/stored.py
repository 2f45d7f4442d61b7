"""Stored measurements, one file a package, and how a new one differs from them."""

from dataclasses import replace
from functools import partial

from packaging.version import Version

from probe.listener import Listener
from probe.measure.results import RunChange
from probe.measure.runs import Record, Run
from probe.store.days import check_day
from probe.store.file import StoredFile
from probe.store.folder import Store, check_package, file_name


def file(store: Store, package: str) -> StoredFile[Record]:
    path, check = store.measured_folder / file_name(package), partial(_check, package=package)
    return StoredFile(path, Record, check, width=260, written_by="probe verify --save")


def _check(record: Record, package: str) -> None:
    check_package("measurement", record.package, package)
    Version(record.version)
    check_day(record.measured)
    for run in record.runs:
        Version(run.version or record.version)
    if len(_by_key(record)) < len(record.runs):
        raise ValueError("lists a run twice")
    if record.backstop < 1 or any(run.requests < 0 for run in record.runs):
        raise ValueError("has a count that no run can give")


def save(store: Store, new: Record, listener: Listener) -> bool:
    """Say whether the file changed."""
    with store.locked():
        old = file(store, new.package).load()
        if old and _same_setup(old, new):
            new = _merged(old, new)
        if old and replace(new, measured=old.measured) == old:
            return False
        changed = file(store, new.package).save(new)
    if old and (dropped := _by_key(old).keys() - _by_key(new).keys() - unplayable(old, new)):
        listener.warn(
            f"{new.package}: dropped the stored runs ({len(dropped)}) that were made with "
            "another release, backstop or dependency"
        )
    return changed


def unplayable(old: Record, new: Record) -> set[tuple[str, str]]:
    """The driver and scenario of each stored run that is not applicable now."""
    return {key for key in _by_key(old) if key[1] in new.not_applicable.get(key[0], {})}


def _merged(old: Record, new: Record) -> Record:
    """The new record's facts, with the old one's word on each scenario that it did not try."""
    gone = unplayable(old, new)
    runs = {key: run for key, run in (_by_key(old) | _by_key(new)).items() if key not in gone}
    reasons: dict[str, dict[str, str]] = {}
    for driver, each in [*old.not_applicable.items(), *new.not_applicable.items()]:
        for scenario, reason in each.items():
            if (driver, scenario) not in runs:
                reasons.setdefault(driver, {})[scenario] = reason
    return replace(
        new,
        runs=tuple(runs.values()),
        not_applicable=reasons,
        dependencies=old.dependencies | new.dependencies,
        limits=old.limits | new.limits,
    )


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
    # Where the stack runs out, and so which error wraps that, is not the same twice.
    if old.cause and old.cause == new.cause:
        return ()
    names = ["requests", "tool_runs", "ended", "exception", "got", "stop_reason", "cause"]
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
