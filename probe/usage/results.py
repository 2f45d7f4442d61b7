"""What `scan` returns."""

from dataclasses import dataclass
from typing import Literal

from probe.model.results import Result

BoundKind = Literal["default", "explicit", "disabled", "misplaced", "unknown"]
CycleKind = Literal["loop", "recursion", "decorator", "graph", "delegation"]
Ceiling = Literal["number", "depends", "unbounded", "unknown"]
CycleVerdict = Literal["covered", "uncovered", "driven", "unclear"]
Rule = Literal[
    "uncovered-cycle",
    "disabled-limit",
    "misplaced-limit",
    "no-limit",
    "high-limit",
    "high-ceiling",
    "unknown-limit",
    "unclear-cycle",
]
DOUBTS: tuple[Rule, ...] = ("unknown-limit", "unclear-cycle")
"""The rules that say what could not be told."""


def severity(ceiling: Ceiling, calls: int | None) -> tuple[int, int]:
    """Orders ceilings from the lowest number to `unbounded`."""
    return ("number", "depends", "unknown", "unbounded").index(ceiling), calls or 0


def amount(ceiling: Ceiling, calls: int | None, formula: str) -> str:
    """A ceiling in the fewest words."""
    return {"number": str(calls), "depends": formula}.get(ceiling) or ceiling


@dataclass(frozen=True, kw_only=True)
class CodePlace:
    file: str
    line: int
    cell: int | None = None
    """In a notebook, whose `line` is that of the file as it is saved."""


@dataclass(frozen=True, kw_only=True)
class Step(CodePlace):
    """One step of the path from a cycle to its model call."""

    what: str


@dataclass(frozen=True, kw_only=True)
class Judged(CodePlace):
    """What a rule can be held against."""

    finding: bool
    """Whether it fails the scan with exit 1."""
    name: str = ""
    """The qualified name of the function or class that it is in, or `<module>`."""
    rule: Rule | None = None
    """With one, what is neither a finding, ignored nor accepted is a doubt: exit 2."""
    ignored: str | None = None
    """The reason that the project gives for letting it pass."""
    accepted: bool = False
    """Whether the baseline lets it pass."""
    in_test: bool = False

    @property
    def is_certain(self) -> bool:
        """Whether its rule is shown to be broken. The rest are findings only under `strict`."""
        return self.rule not in DOUBTS

    @property
    def fails(self) -> bool:
        """As a finding, or as a doubt."""
        return bool(self.rule) and not (self.ignored or self.accepted)

    @property
    def is_doubt(self) -> bool:
        return self.fails and not self.finding


@dataclass(frozen=True, kw_only=True)
class Remark(Judged):
    reason: str
    fix: str | None = None
    """What to write instead."""


@dataclass(frozen=True, kw_only=True)
class LimitSite(Remark):
    """One use of a framework's limit."""

    package: str
    version: str | None
    fact: str
    bound: BoundKind
    """Where its value comes from."""
    value: float | None
    """None if there is no limit, or it is unknown."""
    calls: int | None
    """The model calls that it allows."""
    unit: str | None = None
    env: str | None = None
    """The environment variable that overrides it."""
    locked: bool = False
    """Whether the version is the project's own, and not one that stands in."""

    @property
    def about(self) -> str:
        return f"{self.package}.{self.fact}"


@dataclass(frozen=True, kw_only=True)
class ModelCycle(Remark):
    """A loop, recursion, retry, graph or delegation that reaches a model."""

    kind: CycleKind
    verdict: CycleVerdict
    call: CodePlace
    """Where it calls the model."""
    calls: int | None = None
    """For a covered one: the most model calls, those of the cycles within it included."""
    per_item: bool = False
    """A covered `for` over data of unknown size, which has no limit to speak of."""
    path: tuple[Step, ...] | None = None
    """With `explain`."""

    @property
    def about(self) -> str:
        return self.kind


@dataclass(frozen=True, kw_only=True)
class ModelCall(CodePlace):
    """A place that was taken for a model call or an agent's run."""

    guessed: bool
    """Whether only its name, and not what that resolves to, marks it as one."""


@dataclass(frozen=True, kw_only=True)
class Term(CodePlace):
    """One step of a ceiling's arithmetic."""

    what: str
    """Such as `research`, `this loop` or `a model call`."""
    formula: str
    """Such as `195 = 15 × 13`."""
    terms: tuple["Term", ...] = ()


@dataclass(frozen=True, kw_only=True)
class Entry(Judged):
    """Where a run starts, and the most model calls that it can make."""

    ceiling: Ceiling
    calls: int | None
    """None unless `ceiling` is `number`."""
    formula: str
    """The arithmetic of a number, a sum in named inputs, or else the cause and its place."""
    assumes: tuple[str, ...] = ()
    """What it holds under, beside one reply's tool calls and an SDK's own HTTP retries."""
    terms: tuple[Term, ...] | None = None
    """With `explain`."""
    was: str | None = None
    """The baseline's ceiling, where this one is above it."""

    @property
    def about(self) -> str:
        return "entry"

    @property
    def is_certain(self) -> bool:
        return self.ceiling in ("number", "unbounded")


@dataclass(frozen=True, kw_only=True)
class Difference:
    """From the baseline. It decides no exit code: the finding or the entry does."""

    file: str
    name: str
    change: Literal["new", "higher", "lower", "gone"]
    rule: Rule | None = None
    """None for a ceiling."""
    old: str | None = None
    new: str | None = None


@dataclass(frozen=True, kw_only=True)
class LimitChange(CodePlace):
    """A line that gets another limit from the older lock."""

    package: str
    fact: str
    old: float | None
    new: float | None
    old_version: str
    new_version: str
    old_bound: BoundKind
    new_bound: BoundKind
    unit: str | None = None
    passed: bool = False
    """With `fail_on="looser"`: it only got tighter."""


@dataclass(frozen=True)
class Unscanned:
    file: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Scan(Result):
    files: int = 0
    """How many were read."""
    entries: tuple[Entry, ...] = ()
    sites: tuple[LimitSite, ...] = ()
    cycles: tuple[ModelCycle, ...] = ()
    model_calls: tuple[ModelCall, ...] = ()
    changes: tuple[LimitChange, ...] = ()
    skipped: tuple[Unscanned, ...] = ()
    """The files that could not be read or analysed."""
    against: str | None = None
    """The older lock."""
    assumes: tuple[str, ...] = ()
    """What every count holds under."""
    max_calls: int | None = None
    baseline: str | None = None
    """Its path."""
    differences: tuple[Difference, ...] | None = None
    updated: bool = False
    """Whether the baseline now accepts all that was found."""
    explained: bool = False

    @property
    def remarks(self) -> list[LimitSite | ModelCycle]:
        both: list[LimitSite | ModelCycle] = [*self.sites, *self.cycles]
        return sorted(both, key=lambda each: (each.file, each.line))

    @property
    def judged(self) -> list[LimitSite | ModelCycle | Entry]:
        return [*self.remarks, *self.entries]

    @property
    def has_finding(self) -> bool:
        is_changed = any(not each.passed for each in self.changes)
        return is_changed or any(each.finding for each in self.judged)

    @property
    def incomplete(self) -> bool:
        # What could not be read or told does not undo what was found elsewhere.
        has_gap = bool(self.skipped) or any(each.is_doubt for each in self.judged)
        return bool(self.errors) or (has_gap and not self.has_finding)
