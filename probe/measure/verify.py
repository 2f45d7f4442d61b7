"""`verify`: counting the model calls of a framework's loop, or of the user's own."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from probe import limits
from probe.catalog import load_targets
from probe.errors import InputError, ProbeError, unknown
from probe.listener import Listener
from probe.measure import stored
from probe.measure.answers import behaviours
from probe.measure.bench.scenarios import Scenario, named
from probe.measure.program import options, trying
from probe.measure.results import CommandVerified, RunChange, Setup, Verified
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
        trial = Trial(
            command=command,
            scenarios=tuple(scenarios),
            cues=options.cues_of(tool, all_tools, arguments, say, answer),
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
    results = _Results(open_store(settings, writing=save), listener, save)
    listener.warn(_NOTICE)
    with open_workspace(settings) as space:
        for subject in subjects:
            try:
                results.add(_measure(space, subject, chosen, backstop, results))
            except ProbeError as error:
                results.errors.append(Failure(subject.choice.target.name, str(error)))
    return results.whole(backstop)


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
    space: Workspace,
    subject: _Subject,
    scenarios: Sequence[Scenario],
    backstop: int,
    results: "_Results",
) -> Record:
    target = subject.choice.target
    results.listener.progress(f"Installing {target.name}", 0, 1)
    release = space.release(target.name, subject.choice.version)
    if subject.choice.version:
        works = partial(runner.works, target.name, release.version, subject.drivers)
        environment = releases.install_named(space, release, subject.requires, works)
    else:
        release, environment = releases.install_newest(space, release, subject.requires)
    results.listener.progress(f"Installing {target.name}", 1, 1)
    declared = space.reader.read(release, target.facts, locked=environment.versions())
    plan = runner.Plan(
        target.name, release.version, environment, subject.drivers, scenarios, backstop
    )
    measurement, problems = runner.measure(plan, results.listener)
    results.errors += [Failure(target.name, problem) for problem in problems]
    return Record(
        **vars(measurement),
        wheel=declared.wheel,
        sha256=declared.sha256,
        measured=days.today(),
        facts=declared.facts,
    )


@dataclass
class _Results:
    """Takes each package as it is measured, so that an interrupted run keeps what it saved."""

    store: Store
    listener: Listener
    save: bool
    records: list[Record] = field(default_factory=list)
    setups: list[Setup] = field(default_factory=list)
    changes: list[RunChange] = field(default_factory=list)
    written: list[str] = field(default_factory=list)
    errors: list[Failure] = field(default_factory=list)

    def add(self, record: Record) -> None:
        if not record.drivers:
            return
        self.records.append(record)
        compared = 0
        try:
            compared = self._compare(record)
            if self.save and record.runs:
                self._save(record)
        except ProbeError as error:
            self.errors.append(Failure(record.package, str(error)))
        self.setups.append(
            Setup(
                package=record.package,
                version=record.version,
                dependencies=record.dependencies,
                compared=compared,
                not_applicable=record.not_applicable,
            )
        )

    def _compare(self, record: Record) -> int:
        old = stored.file(self.store, record.package).load()
        if old is None:
            return 0
        if old.backstop != record.backstop:
            self.listener.warn(
                f"{record.package}: not compared, as its stored runs have a backstop of "
                f"{old.backstop}"
            )
        for driver, scenario in sorted(stored.unplayable(old, record)):
            self._lost(record, driver, scenario)
        self.changes += stored.changes(old, record)
        return len(stored.pairs(old, record))

    def _lost(self, record: Record, driver: str, scenario: str) -> None:
        """A stored run that cannot be repeated must not pass for an unchanged one."""
        said = (
            f"{record.package} {record.version}: driver {driver} has a stored run of {scenario}, "
            f"which is no longer applicable: {record.not_applicable[driver][scenario]}"
        )
        if self.save:
            self.listener.warn(said)
        else:
            self.errors.append(Failure(record.package, said))

    def _save(self, record: Record) -> None:
        if any(error.package == record.package for error in self.errors):
            self.listener.warn(f"{record.package}: not saved, as some of its runs failed")
            return
        changed, dropped = stored.save(self.store, record)
        if changed:
            self.written.append(str(stored.file(self.store, record.package).path))
        if dropped:
            self.listener.warn(
                f"{record.package}: dropped the stored runs ({dropped}) that were made with "
                "another release, backstop or dependency"
            )

    def whole(self, backstop: int) -> Verified:
        return Verified(
            backstop=backstop,
            runs=tuple(run for record in self.records for run in record.runs),
            packages=tuple(self.setups),
            answers=tuple(each for record in self.records for each in behaviours(record)),
            changes=tuple(self.changes),
            written=tuple(self.written) if self.save else None,
            errors=tuple(self.errors),
        )
