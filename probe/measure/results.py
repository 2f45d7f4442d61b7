"""What `verify` returns."""

from dataclasses import dataclass, field
from itertools import accumulate, count
from math import comb
from typing import Literal

from probe.measure.runs import CommandRun, Run
from probe.model.results import Result

LoopVerdict = Literal["stops", "runs-on", "inconclusive"]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One question about a loop, answered in words."""

    id: str
    question: str
    answer: str


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """What the runs of one driver show."""

    package: str
    version: str
    driver: str
    declared: str
    findings: tuple[Finding, ...]


@dataclass(frozen=True, kw_only=True)
class RunChange:
    """A run that went otherwise than the stored one."""

    package: str
    driver: str
    scenario: str
    differs: tuple[str, ...]
    """The fields of the run that changed."""
    old: Run
    new: Run
    dependencies: tuple[str, ...]
    """The dependencies whose versions changed too, each as `name old -> new`."""


@dataclass(frozen=True, kw_only=True)
class Setup:
    """What a package's runs were measured with."""

    package: str
    version: str
    dependencies: dict[str, str]
    compared: int
    """How many of its runs had a stored run to be compared with."""
    not_applicable: dict[str, dict[str, str]] = field(default_factory=dict)
    """For each driver, the scenarios that cannot be played with it, and why."""


@dataclass(frozen=True, kw_only=True)
class Verified(Result):
    """The runs of frameworks' drivers."""

    backstop: int
    """The model calls at which probe ends a run."""
    runs: tuple[Run, ...] = ()
    packages: tuple[Setup, ...] = ()
    answers: tuple[Behaviour, ...] = ()
    changes: tuple[RunChange, ...] = ()
    """From the stored runs."""
    written: tuple[str, ...] | None = None
    """The files that changed, when the results were to be saved."""

    @property
    def has_finding(self) -> bool:
        # Saving accepts the changes.
        return bool(self.changes) and self.written is None


@dataclass(frozen=True, kw_only=True)
class CallsNeeded:
    """The calls that ten good replies take, when this share of replies cannot be parsed."""

    failure_rate: float
    median: int
    percentile_95: int


def exposure() -> tuple[CallsNeeded, ...]:
    return tuple(
        CallsNeeded(failure_rate=p, median=_quantile(p, 0.5), percentile_95=_quantile(p, 0.95))
        for p in (0.02, 0.1, 0.5, 0.9, 0.99)
    )


def _quantile(failure: float, share: float, good: int = 10) -> int:
    """Of the negative binomial: the chances that each call brings the last good reply add up."""
    chances = (comb(n - 1, good - 1) * failure ** (n - good) for n in count(good))
    sums = enumerate(accumulate(chances), good)
    # At a rate of a half, the median is met exactly.
    return next(n for n, reached in sums if round(reached * (1 - failure) ** good, 9) >= share)


@dataclass(frozen=True, kw_only=True)
class CommandVerified(Result):
    """The runs of a user's program."""

    verdict: LoopVerdict = "inconclusive"
    reasons: tuple[str, ...] = ()
    try_next: str | None = None
    """A command line that may settle an inconclusive verdict. Capitals mark what to fill in."""
    backstop: int
    """The model calls at which probe ends a run."""
    max_calls: int | None = None
    # A factory, so that the JSON has the key even when it is 0.
    highest: int = field(default_factory=int)
    """The most calls that any run made, HTTP faults aside. It was seen, and is no upper bound."""
    runs: tuple[CommandRun, ...] = ()
    exposure: tuple[CallsNeeded, ...] | None = None
    """Only when a scenario of replies that do not parse reached the backstop."""

    @property
    def has_finding(self) -> bool:
        return self.verdict == "runs-on" or any(run.ended == "backstop" for run in self.runs)

    @property
    def incomplete(self) -> bool:
        return super().incomplete or not (self.has_finding or self.verdict == "stops")
