"""What happened when a loop was run against the scripted model."""

from dataclasses import dataclass, field
from typing import Literal

from probe.model.readings import Reading

Ended = Literal["returned", "raised", "backstop", "hung"]
Got = Literal["answer", "summary", "tool-output", "text"]


@dataclass(frozen=True, kw_only=True)
class Run:
    """One driver, or a user's command, in one scenario."""

    package: str | None
    """None for a user's command, like `version`."""
    version: str | None
    driver: str
    scenario: str
    requests: int
    """Its model calls. 0 for a scenario that was not run."""
    tool_runs: int | None
    """None when the tools ran where they cannot be counted."""
    ended: Ended
    exception: str | None = None
    """The name of the exception's class, or how a command failed."""
    got: Got | None = None
    """What the caller received, when the run returned."""
    text: str | None = None
    """The start of what was returned: short, and the same on every run."""
    stop_reason: str | None = None
    """The reason that the framework gave for stopping, where it gives one."""
    cause: Literal["stack-overflow"] | None = None
    """What ended the run in place of the framework. Its counts then vary from run to run."""


@dataclass(frozen=True, kw_only=True)
class CommandRun(Run):
    last_line: str | None = None
    """Of its output. It tells a limit that fired from a crash."""
    error: str | None = None
    """The first line of the error that it failed with, where that is not the last line."""
    protocols: tuple[str, ...] = ()
    not_applicable: str | None = None
    """Why the model could not behave as the scenario says."""


@dataclass(frozen=True, kw_only=True)
class Record:
    """A measurement, beside what the same release declares."""

    package: str
    version: str
    backstop: int
    dependencies: dict[str, str] = field(default_factory=dict)
    """The installed versions of the packages that take part in the loop."""
    limits: dict[str, str] = field(default_factory=dict)
    """For each driver, the id of the fact that declares its limit."""
    runs: tuple[Run, ...]
    not_applicable: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each driver, the scenarios that cannot be played with it, and why."""
    wheel: str
    sha256: str
    measured: str
    """The day on which these results were first seen."""
    facts: tuple[Reading, ...] = ()

    @property
    def drivers(self) -> list[str]:
        return list(dict.fromkeys([*(run.driver for run in self.runs), *self.not_applicable]))

    def runs_of(self, driver: str) -> dict[str, Run]:
        return {run.scenario: run for run in self.runs if run.driver == driver}
