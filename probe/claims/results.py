"""What a writer says of a fact, and whether it is so."""

from dataclasses import dataclass
from typing import Literal

from probe.model.readings import Allowance, Reading, Value
from probe.model.results import Result

Verdict = Literal["holds", "outdated", "wrong", "unchecked"]


@dataclass(frozen=True, kw_only=True)
class Claim:
    """A value that a draft or a ledger gives, with its verdict."""

    source: str
    """The file that it is in."""
    line: int
    package: str | None
    fact: str | None
    claimed: Value
    """In the fact's unit."""
    actual: Value
    verdict: Verdict
    message: str = ""
    id: str | None = None
    """A ledger's own name for it."""
    version: str | None = None
    """The release that the claim names."""
    release: str | None = None
    """The release that `actual` was read from."""
    since: str | None = None
    """The release from which the current value has held."""
    true_of: tuple[tuple[str, str], ...] | None = None
    """The first and last release of each span in which the claim was true."""
    unread_before: str | None = None
    """Where the history behind `since` and `true_of` starts, unless it is known to be whole."""
    not_known: tuple[tuple[str, str], ...] | None = None
    """The gaps in that history."""
    fixed: bool = False
    """Whether `--fix` rewrote it."""
    past: bool = False
    """Whether it is about its release on purpose."""
    calls: bool = False
    """Whether `claimed` and `actual` are the model calls that the default allows."""
    marker: str | None = None
    """Of a suggestion: the marker that would check it, if one can be told."""
    marked: bool = False
    """Of a suggestion: whether this run wrote that marker."""
    choices: tuple[str, ...] | None = None
    """Of a suggestion that may mean several facts or releases: a marker for each."""


@dataclass(frozen=True)
class Unjudged:
    """A marker or sentence that was not judged, or a named file that gave no claim."""

    source: str
    line: int | None
    """None for a whole file."""
    reason: str


@dataclass(frozen=True, kw_only=True)
class Checked(Result):
    claims: tuple[Claim, ...] = ()
    skipped: tuple[Unjudged, ...] = ()
    strict: bool = False
    suggestions: tuple[Claim, ...] | None = None
    """The claims that have no marker. None if they were not looked for."""

    @property
    def _judged(self) -> tuple[Claim, ...]:
        return (*self.claims, *(self.suggestions or ()))

    @property
    def incomplete(self) -> bool:
        return bool(self.errors) or any(each.verdict == "unchecked" for each in self._judged)

    @property
    def has_finding(self) -> bool:
        failing = ("wrong", "outdated") if self.strict else ("wrong",)
        return any(each.verdict in failing and not each.fixed for each in self._judged)


@dataclass(frozen=True, kw_only=True)
class Citation(Result):
    """A sentence to publish, with the reading behind it."""

    package: str
    version: str
    reading: Reading
    read: str
    """The day of the reading."""
    sentence: str
    """Markdown, already escaped."""
    allowance: Allowance | None = None
    """The model calls that the sentence gives, if it gives those."""
    last_checked_in: str | None = None
    """The release against which its conditions were read, unless that code is still the same."""
