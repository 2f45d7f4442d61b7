"""What was read from a release."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from probe.model.facts import Meaning, Measure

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
    id: str
    status: Status
    value: Value = None
    file: str | None = None
    line: int | None = None
    expression: str | None = None
    env: str | None = None
    origin: Origin | None = None
    effective: Effective | None = None
    replaced_by: str | None = None
    """The expression that replaces a None, when its value cannot be told."""
    members: tuple[Member, ...] | None = None
    reason: str | None = None
    via: tuple[str, ...] | None = None
    meaning: Meaning | None = None

    @property
    def answer(self) -> "Answer":
        effective = self.effective.value if self.effective else None
        return Answer(self.status, self.value, effective, self.replaced_by is not None)


@dataclass(frozen=True, eq=False)
class Answer:
    """The part of a reading whose change is drift."""

    status: Status
    value: Value = None
    effective: Scalar = None
    replaced: bool = False
    """Whether the body replaces the value with one that cannot be told."""

    __hash__: ClassVar[None]  # type: ignore[assignment]

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Answer)
            and self.status == other.status
            and same_value(self.value, other.value)
            and same_value(self.effective, other.effective)
        )


@dataclass(frozen=True, kw_only=True)
class PackageReading:
    package: str
    version: str
    wheel: str
    sha256: str
    uploaded: str | None = None
    """The day of upload, when the index gives it."""
    facts: tuple[Reading, ...]

    def fact(self, fact_id: str) -> Reading | None:
        return next((reading for reading in self.facts if reading.id == fact_id), None)
