"""`verify`: counting the model calls of a framework's loop, or of the user's own."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from probe import limits
from probe.catalog import load_targets
from probe.errors import InputError, ProbeError, unknown
from probe.listener import Listener
from probe.measure import stored
from probe.measure.answers import behaviours
from probe.measure.bench.scenarios import Scenario, named
from probe.measure.bench.script import Cues
from probe.measure.program import options, trying
from probe.measure.results import CommandVerified, Setup, Verified
from probe.measure.run import releases, runner
from probe.measure.run.command import Trial
from probe.measure.run.driver_files import Driver, load_drivers
from probe.measure.runs import Record
from probe.model.results import Failure
from probe.read.selection import Choice, choose
from probe.read.workspace import Workspace, open_workspace
from probe.settings import Settings
from probe.store import days
from probe.store.folder import Store, open_store

_NOTICE = "verify installs and runs third-party code, and is not a security sandbox"


def verify(
    *targets: str,
    drivers: Sequence[str] = (),
    scenarios: Sequence[str] = (),
    driver_files: Sequence[str | os.PathLike[str]] = (),
    backstop: int = limits.BACKSTOP,
    save: bool = False,
    command: str | None = None,
    tool: str | Sequence[str] | None = None,
    arguments: options.Arguments = None,
    say: str | None = None,
    answer: str | None = None,
    max_calls: int | None = None,
    silence: float | None = None,
    all_tools: bool = False,
    isolate: bool = True,
    ignore_hosts: Sequence[str] = (),
    settings: Settings | None = None,
) -> Verified | CommandVerified:
    """Run each target's drivers, or else `command`, against a scripted model.

    This runs third-party code.
    """
    settings = settings or Settings()
    listener = settings.listener or Listener()
    if os.name != "posix":
        raise ProbeError("verify needs process groups: run it on Linux, macOS or WSL")
    if backstop < 1:
        raise InputError("--backstop must be 1 or more")
    if command is not None:
        if targets or drivers or driver_files or save:
            raise InputError(
                "--command cannot be combined with targets, --driver, --driver-file or --save"
            )
        tools, given = options.tool_names(tool), options.json_object(arguments)
        trial = Trial(
            command=command,
            scenarios=tuple(scenarios),
            cues=Cues(tools=tools, all_tools=all_tools, arguments=given, say=say, answer=answer),
            backstop=backstop,
            max_calls=max_calls,
            silence=silence,
            isolate=isolate,
            ignore_hosts=tuple(ignore_hosts),
        )
        return trying.measure(options.checked(trial), listener)
    cues = {"tool": tool or None, "arguments": arguments, "say": say, "answer": answer}
    flags = {"all-tools": all_tools, "no-isolate": not isolate, "ignore-host": bool(ignore_hosts)}
    for flag, value in {**cues, **flags, "max-calls": max_calls, "silence": silence}.items():
        if value is not None and value is not False:
            raise InputError(f"--{flag} needs --command")
    chosen = named(scenarios)
    subjects = _subjects(settings, targets, drivers, [Path(each) for each in driver_files])
    if save and len({each.choice.target.name for each in subjects}) < len(subjects):
        raise InputError("--save keeps one release a package, so it cannot take two versions")
    store = open_store(settings, writing=save)
    listener.warn(_NOTICE)
    parts = []
    with open_workspace(settings) as space:
        for subject in subjects:
            try:
                record, problems = _measure(space, subject, chosen, backstop)
            except ProbeError as error:
                failure = Failure(subject.choice.target.name, str(error))
                parts.append(Verified(backstop=backstop, errors=(failure,)))
            else:
                # At once, so that an interrupted run keeps what it saved.
                parts.append(_held_against(store, record, problems, save, listener))
    return Verified(
        backstop=backstop,
        runs=tuple(run for part in parts for run in part.runs),
        packages=tuple(setup for part in parts for setup in part.packages),
        answers=tuple(each for part in parts for each in part.answers),
        changes=tuple(change for part in parts for change in part.changes),
        written=tuple(path for part in parts for path in part.written or ()) if save else None,
        errors=tuple(error for part in parts for error in part.errors),
    )


@dataclass(frozen=True)
class _Subject:
    choice: Choice
    drivers: list[Driver]
    requires: list[str]
    """Of all the package's drivers, so that `--driver` changes no dependency's version."""


def _subjects(
    settings: Settings, arguments: Sequence[str], names: Sequence[str], files: Sequence[Path]
) -> list[_Subject]:
    targets = load_targets(settings)
    choices = choose(targets, arguments)
    packages = {choice.target.name for choice in choices}
    everything = load_drivers(files)
    for driver in everything:
        if driver.path in files and driver.package not in targets:
            raise InputError(f"{driver.path}: {unknown('target', driver.package, targets)}")
    available = [driver for driver in everything if driver.package in packages]
    lacking = packages - {driver.package for driver in available}
    if not available or (arguments and lacking):
        raise InputError(f"{min(lacking)} has no driver; add one with --driver-file")
    known = {driver.name.casefold(): driver.name for driver in available}
    for name in names:
        if name.casefold() not in known:
            raise InputError(unknown("driver", name, known.values()))
    wanted = {name.casefold() for name in names} or known.keys()
    subjects = []
    for choice in choices:
        own = [driver for driver in available if driver.package == choice.target.name]
        if chosen := [driver for driver in own if driver.name.casefold() in wanted]:
            requires = sorted({text for driver in own for text in driver.requires})
            subjects.append(_Subject(choice, chosen, requires))
    return subjects


def _measure(
    space: Workspace, subject: _Subject, scenarios: Sequence[Scenario], backstop: int
) -> tuple[Record, list[str]]:
    """The runs that could be made, and why the others could not."""
    target, drivers = subject.choice.target, subject.drivers
    space.listener.progress(f"Installing {target.name}", 0, 1)
    release = space.release(target.name, subject.choice.version)
    if subject.choice.version:
        works = partial(runner.works, target.name, release.version, drivers)
        environment = releases.install_named(space, release, subject.requires, works)
    else:
        release, environment = releases.install_newest(space, release, subject.requires)
    space.listener.progress(f"Installing {target.name}", 1, 1)
    installed = environment.versions()
    declared = space.reader.read(release, target.facts, locked=installed)
    plan = runner.Plan(target.name, release.version, environment, drivers, scenarios, backstop)
    found = runner.measure(plan, space.listener)
    names = [Requirement(text).name for driver in drivers for text in driver.requires]
    names += [name for driver in drivers for name in driver.records]
    recorded = sorted(installed.keys() & map(canonicalize_name, names))
    record = Record(
        package=target.name,
        version=release.version,
        backstop=backstop,
        dependencies={name: installed[name] for name in recorded},
        limits={driver.name: driver.limit for driver in drivers if driver.limit},
        runs=tuple(found.runs),
        not_applicable={driver: why for driver, why in found.not_applicable.items() if why},
        wheel=declared.wheel,
        sha256=declared.sha256,
        measured=days.today(),
        facts=declared.facts,
    )
    return record, [f"{target.name} {release.version}: {each}" for each in found.problems]


def _held_against(
    store: Store, record: Record, problems: list[str], save: bool, listener: Listener
) -> Verified:
    """One release's part of the result."""
    package, old, written = record.package, None, False
    file = stored.file(store, package)
    try:
        old = file.load() if record.drivers else None
        if old and old.backstop != record.backstop:
            listener.warn(
                f"{package}: not compared, as its stored runs have a backstop of {old.backstop}"
            )
        # A stored run that cannot be repeated must not pass for an unchanged one.
        report = listener.warn if save else problems.append
        for driver, scenario in sorted(stored.unplayable(old, record) if old else ()):
            report(
                f"{package} {record.version}: driver {driver} has a stored run of {scenario}, "
                f"which is no longer applicable: {record.not_applicable[driver][scenario]}"
            )
        if save and record.runs and problems:
            listener.warn(f"{package}: not saved, as some of its runs failed")
        elif save and record.runs:
            written = stored.save(store, record, listener)
    except ProbeError as error:
        problems.append(str(error))
    setup = Setup(
        package=package,
        version=record.version,
        dependencies=record.dependencies,
        compared=len(stored.pairs(old, record)) if old else 0,
        not_applicable=record.not_applicable,
    )
    return Verified(
        backstop=record.backstop,
        runs=record.runs,
        packages=(setup,) if record.drivers else (),
        answers=behaviours(record),
        changes=tuple(stored.changes(old, record)) if old else (),
        written=(str(file.path),) if written else (),
        errors=tuple(Failure(package, problem) for problem in problems),
    )
