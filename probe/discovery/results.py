"""Defaults that look like bounds, and what became of them between two releases."""

from dataclasses import dataclass
from typing import Literal

from probe.model.facts import Bounds
from probe.model.readings import Effective, Reading, Status, Value
from probe.model.results import Result

Fate = Literal["appeared", "vanished", "changed", "unreadable"]


@dataclass(frozen=True, kw_only=True)
class Candidate:
    symbol: str
    status: Status
    value: Value = None
    file: str | None
    line: int | None
    tracked: bool
    bounds: Bounds
    """A guess, from the name alone."""
    expression: str | None = None
    env: str | None = None
    effective: Effective | None = None
    replaced_by: str | None = None
    sentinel: str | None = None
    reason: str | None = None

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


@dataclass(frozen=True, kw_only=True)
class UntrackedChange:
    package: str
    symbol: str
    kind: Fate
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
    candidates: tuple[Candidate, ...]
    omitted: int
    """How many more candidates a limit left out."""
    unreadable: tuple[Candidate, ...]
    skipped: tuple[str, ...]
    toml: str | None = None
