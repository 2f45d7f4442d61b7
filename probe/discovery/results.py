"""Defaults that look like bounds, and what became of them between two releases."""

from dataclasses import dataclass, field
from typing import Any, Literal

from probe.model.facts import Bounds, ByPattern, Fact, Symbol
from probe.model.readings import Effective, Reading, Status, Value
from probe.model.results import Result

Fate = Literal["appeared", "changed", "vanished", "unreadable"]
Unit = Bounds | Literal["nanoseconds", "microseconds", "milliseconds", "minutes", "hours", "days"]


@dataclass(frozen=True)
class Pattern:
    """What reads a dictionary's entry, with the keys of a `pattern` in targets.toml."""

    symbol: str
    rule: dict[str, Any] = field(hash=False)
    capture: str
    mentions: str
    """The entry's key."""

    @property
    def fact(self) -> Fact:
        locator = ByPattern((Symbol.parse(self.symbol),), self.rule, self.capture, self.mentions)
        return Fact(f"{self.symbol}[{self.mentions}]", locator)


@dataclass(frozen=True, kw_only=True)
class Candidate:
    """A default that looks like a bound."""

    symbol: str
    """For a dictionary's entry, `pkg.function[key]`, which only `discover` takes."""
    status: Status
    value: Value = None
    file: str | None
    line: int | None
    tracked: bool
    """Whether a fact in the targets names it, or shares its literal."""
    bounds: Unit
    """A guess, from the name, and for a time's unit from the text beside it."""
    pattern: Pattern | None = None
    expression: str | None = None
    env: str | None = None
    effective: Effective | None = None
    replaced_by: str | None = None
    sentinel: str | None = None
    reason: str | None = None

    @classmethod
    def of(cls, reading: Reading, bounds: Unit, pattern: Pattern | None) -> "Candidate":
        return cls(
            symbol=reading.id,
            status=reading.status,
            value=reading.value,
            file=reading.file,
            line=reading.line,
            tracked=False,
            bounds=bounds,
            pattern=pattern,
            expression=reading.expression,
            env=reading.env,
            effective=reading.effective,
            replaced_by=reading.replaced_by,
            sentinel=reading.sentinel,
            reason=reading.reason,
        )

    @property
    def fact(self) -> Fact:
        return self.pattern.fact if self.pattern else Fact.of_symbol(self.symbol)

    @property
    def name(self) -> str:
        """What the package calls the setting."""
        if self.pattern:
            return self.pattern.mentions
        symbol = Symbol.parse(self.symbol)
        return symbol.parameter or symbol.path[-1]

    @property
    def reading(self) -> Reading:
        return Reading(
            id=self.symbol,
            status=self.status,
            value=self.value,
            file=self.file,
            line=self.line,
            expression=self.expression,
            env=self.env,
            effective=self.effective,
            replaced_by=self.replaced_by,
            fingerprint=None if self.replaced_by is None else "",
            sentinel=self.sentinel,
            reason=self.reason,
        )


@dataclass(frozen=True)
class Findings:
    candidates: tuple[Candidate, ...]
    """The likeliest loop bounds first."""
    skipped: tuple[str, ...]
    """Why each file that could not be searched could not."""
    unread: int
    """How many of the least likely definitions were past the limit."""
    has_code: bool
    requirements: tuple[str, ...]
    """Those of a wheel without code."""


@dataclass(frozen=True, kw_only=True)
class UntrackedChange:
    """A candidate that no fact watches, and that differs between two releases."""

    package: str
    symbol: str
    kind: Fate
    """`unreadable`: a side is unresolved or may be replaced, so that a change is not ruled out."""
    bounds: Unit
    old_version: str
    new_version: str
    old: Value
    new: Value
    old_reading: Reading
    new_reading: Reading


@dataclass(frozen=True, kw_only=True)
class Discovery(Result):
    package: str
    version: str
    """The release that was searched."""
    candidates: tuple[Candidate, ...]
    omitted: int
    """How many more candidates a limit left out."""
    unreadable: tuple[Candidate, ...]
    """The unresolved candidates, each with its `reason`."""
    skipped: tuple[str, ...]
    """The files that are compiled, or could not be parsed."""
    toml: str | None = None
    """With `--toml`: entries for targets.toml."""
    umbrella: str | None = None
    """The release that was asked for, as `name==version`, if it only brings this one."""
