"""What the commands return."""

from dataclasses import dataclass
from typing import Literal

from probe.model.discovery import Candidate, UntrackedChange
from probe.model.history import FactHistory, ValueSpan
from probe.model.readings import Member, PackageReading, Reading, Value

Kind = Literal["changed", "added", "removed", "moved", "reverted", "unresolved"]


@dataclass(frozen=True)
class Failure:
    package: str | None
    message: str


@dataclass(frozen=True, kw_only=True)
class Result:
    """Whatever could be done, beside what could not."""

    errors: tuple[Failure, ...] = ()

    @property
    def incomplete(self) -> bool:
        return bool(self.errors)

    @property
    def has_finding(self) -> bool:
        return False

    @property
    def exit_code(self) -> int:
        return 2 if self.incomplete else 1 if self.has_finding else 0


@dataclass(frozen=True, kw_only=True)
class Survey(Result):
    packages: tuple[PackageReading, ...] = ()

    @property
    def incomplete(self) -> bool:
        return bool(self.errors) or self.has_status("unresolved")

    def has_status(self, status: str) -> bool:
        return any(fact.status == status for package in self.packages for fact in package.facts)


@dataclass(frozen=True, kw_only=True)
class Lookup(Survey):
    """A survey of symbols that the user named, so an absent one is a finding."""

    @property
    def has_finding(self) -> bool:
        return self.has_status("absent")


@dataclass(frozen=True, kw_only=True)
class Change:
    package: str
    fact: str
    kind: Kind
    drift: bool
    old_version: str | None
    new_version: str
    old: Value
    new: Value
    old_reading: Reading | None
    new_reading: Reading
    since: str | None = None
    """The release from which the new value has held, when that is known."""
    between: tuple[ValueSpan, ...] | None = None
    """What the releases before `since` had in place of the old value."""

    @property
    def added_members(self) -> list[Member]:
        return _members_only_in(self.new_reading, self.old_reading)

    @property
    def removed_members(self) -> list[Member]:
        return _members_only_in(self.old_reading, self.new_reading)


def _members_only_in(one: Reading | None, other: Reading | None) -> list[Member]:
    if not (one and other and isinstance(other.value, list)):
        return []
    return [member for member in one.members or () if member.name not in other.value]


@dataclass(frozen=True, kw_only=True)
class Comparison(Survey):
    """The changes, with the new side's readings as `packages`."""

    changes: tuple[Change, ...] = ()
    discovered: tuple[UntrackedChange, ...] | None = None
    undiscovered: tuple[Failure, ...] | None = None
    """Where discovery failed. Like `discovered`, it plays no part in the exit code."""

    @property
    def incomplete(self) -> bool:
        return bool(self.errors) or any(change.kind == "unresolved" for change in self.changes)

    @property
    def has_finding(self) -> bool:
        return any(change.drift for change in self.changes)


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


@dataclass(frozen=True, kw_only=True)
class Written(Survey):
    """The files that a command changed, with the readings that it stored."""

    written: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Timeline(Result):
    package: str
    facts: tuple[FactHistory, ...] = ()

    @property
    def incomplete(self) -> bool:
        spans = (span for fact in self.facts for span in fact.spans)
        return bool(self.errors) or any(span.status == "unresolved" for span in spans)
