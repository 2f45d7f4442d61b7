"""What was read from a release."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from probe.model.facts import CallsRule, Meaning, Measure

Scalar = bool | int | float | str | None
Value = Scalar | list[str]
Status = Literal["found", "absent", "unresolved"]


def same_value(one: object, other: object) -> bool:
    """30 and 30.0 are one bound, but True is not 1."""
    return one == other and isinstance(one, bool) == isinstance(other, bool)


@dataclass(frozen=True)
class Origin:
    """The dependency that holds the literal."""

    package: str
    version: str


@dataclass(frozen=True)
class Effective:
    """The value that a function's body puts in place of a None or a sentinel."""

    value: Scalar
    file: str
    line: int
    env: str | None = None


@dataclass(frozen=True, kw_only=True)
class Member:
    """One class of a subclasses reading."""

    name: str
    file: str
    line: int
    measures: Measure | None
    parameters: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Reading:
    """One default, as one release declares it."""

    id: str
    """The fact's id. In `get`, the symbol."""
    status: Status
    """`absent`: the code was understood, and has no such default. `unresolved`: see `reason`."""
    value: Value = None
    """Only when it is found. For a set of classes, their names."""
    file: str | None = None
    """Within the wheel, or within that of `origin`."""
    line: int | None = None
    expression: str | None = None
    """As it is written there."""
    env: str | None = None
    """The environment variable that overrides it."""
    origin: Origin | None = None
    effective: Effective | None = None
    replaced_by: str | None = None
    """The expression that may replace a None, when no one value can be told."""
    fingerprint: str | None = None
    """With `replaced_by`: a hash of every such expression, and of the constants behind it."""
    sentinel: str | None = None
    """The object that is the declared default, where `value` is what the code puts in its place."""
    members: tuple[Member, ...] | None = None
    """For a set of classes: each of them."""
    reason: str | None = None
    via: tuple[str, ...] | None = None
    """The steps from the public name to the value."""
    meaning: Meaning | None = None
    last_checked_in: str | None = None
    """The release against which its meaning was read, unless that code is known to be the same."""

    @property
    def name(self) -> str:
        """What the framework calls the setting."""
        return (self.meaning and self.meaning.name) or self.id

    @property
    def is_unlimited(self) -> bool:
        return self.is_unset and bool(self.meaning and self.meaning.none_lifts)

    @property
    def is_unset(self) -> bool:
        """Whether the default is a None that plainly survives."""
        return self.status == "found" and self.answer.is_told and self.answer.applied is None

    @property
    def statement(self) -> str | None:
        """What a fact says of the code, where that is all that it reads: it is no default."""
        return self.meaning.says if self.meaning and self.value is True else None

    @property
    def conditions(self) -> tuple[str, ...]:
        return (self.meaning and self.meaning.conditions) or ()

    @property
    def answer(self) -> "Answer":
        effective = self.effective.value if self.effective else None
        replaced = self.replaced_by is not None
        return Answer(self.status, self.value, effective, replaced, self.fingerprint)


FINGERPRINT_PREFIX = "2-"
"""Tells the fingerprints of today from those that an earlier probe made in another way."""


@dataclass(frozen=True, eq=False)
class Answer:
    """What a user gets. Two are equal if that is the same, however it is declared."""

    status: Status
    value: Value = None
    effective: Scalar = None
    replaced: bool = False
    """Whether the code may replace the value with one that cannot be told."""
    fingerprint: str | None = None

    @property
    def applied(self) -> Value:
        return self.value if self.effective is None else self.effective

    @property
    def is_told(self) -> bool:
        return self.status != "unresolved" and not self.replaced

    @property
    def is_outdated(self) -> bool:
        """Whether its fingerprint cannot be compared with a new one."""
        return bool(self.fingerprint and not self.fingerprint.startswith(FINGERPRINT_PREFIX))

    @property
    def _evidence(self) -> str:
        # The first release stored no fingerprint, and what it saw cannot pass for nothing.
        return "unknown" if self.replaced and self.fingerprint is None else self.fingerprint or ""

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Answer)
            and self.status == other.status
            and same_value(self.applied, other.applied)
            and self._evidence == other._evidence
        )

    def surely_differs(self, other: "Answer") -> bool:
        """Two Nones whose evidence differs may still give a user the same."""
        if "unresolved" in (self.status, other.status) or self == other:
            return False
        are_nones = self.status == other.status and self.value is None and other.value is None
        return not (are_nones and (self._evidence or other._evidence))


def headlines(readings: Sequence[Reading]) -> list[Reading]:
    """The first reading and those marked as headlines, without any that the release lacks."""
    marked = [*readings[:1], *(one for one in readings[1:] if one.meaning and one.meaning.headline)]
    return [one for one in marked if one.status != "absent"] or marked[:1]


@dataclass(frozen=True, kw_only=True)
class PackageReading:
    """One release's readings, and the wheel that they are from."""

    package: str
    version: str
    wheel: str
    sha256: str
    uploaded: str | None = None
    """The day of upload, when the index gives it."""
    facts: tuple[Reading, ...]

    def fact(self, fact_id: str) -> Reading | None:
        return next((reading for reading in self.facts if reading.id == fact_id), None)

    def version_of(self, fact_id: str) -> str:
        """As a snapshot's, but here every reading is of the one release."""
        return self.version


@dataclass(frozen=True, kw_only=True)
class Allowance:
    """The model calls that one release's default allows."""

    package: str
    version: str
    fact: str
    calls: int | None
    """None when nothing stops them."""
    rule: CallsRule
    scenario: str
    counted_in: str
    """The release whose runs bear the rule out."""
    unlimited_for: int | None = None
    """Where the default is no limit: the calls that were counted."""
    then: str | None = None
    """What ended those calls in place of a limit, such as "stack-overflow"."""
