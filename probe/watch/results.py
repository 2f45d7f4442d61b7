"""What the commands of a watch return."""

from dataclasses import dataclass, field
from typing import Literal

from probe.discovery.results import UntrackedChange
from probe.model.readings import Member, Reading, Value
from probe.model.results import Failure, Result
from probe.read.results import Survey
from probe.read.rework import ReworkedPlace
from probe.watch.spans import FactHistory, ValueSpan

Kind = Literal["changed", "added", "removed", "moved", "reverted", "unresolved"]


# In place of the new version of a package that has left a lock.
NOT_LOCKED = "(not locked)"


@dataclass(frozen=True, kw_only=True)
class Change:
    """A fact that differs between two releases."""

    package: str
    fact: str
    kind: Kind
    drift: bool
    """Whether what a user gets differs."""
    old_version: str | None
    new_version: str
    """`(not locked)` for a package that left a lock."""
    old: Value
    new: Value
    old_reading: Reading | None
    new_reading: Reading
    since: str | None = None
    """The release from which the new value has held, when that is known."""
    between: tuple[ValueSpan, ...] | None = None
    """What the releases before `since` had in place of the old value."""

    @property
    def is_read(self) -> bool:
        """Whether both sides were read, so that at most their evidence is in doubt."""
        old = self.old_reading
        return old is not None and old.status == self.new_reading.status == "found"

    @property
    def is_doubt(self) -> bool:
        """Whether it is a None whose evidence differs, which a person can read and accept."""
        return self.kind == "unresolved" and self.is_read

    @property
    def added_members(self) -> list[Member]:
        if not isinstance(self.old, list):
            return []
        return [each for each in self.new_reading.members or () if each.name not in self.old]


@dataclass(frozen=True, kw_only=True)
class MeaningChange:
    """Another name, condition or effect of None. It is worth a mention, and is not drift."""

    package: str
    fact: str
    name: str
    old_version: str
    new_version: str
    differences: tuple[str, ...]


@dataclass(frozen=True)
class Reworked:
    """The same value, and other code that enforces it. What is said of it may no longer hold."""

    package: str
    fact: str
    old_version: str
    new_version: str
    places: tuple[ReworkedPlace, ...]


@dataclass(frozen=True, kw_only=True)
class Comparison(Survey):
    """The changes, with the new side's readings as `packages`."""

    changes: tuple[Change, ...] = ()
    meanings: tuple[MeaningChange, ...] | None = None
    reworked: tuple[Reworked, ...] | None = None
    """None where the enforcing code was not compared, as between two locks."""
    strict: bool = False
    of_snapshots: bool = False
    """Whether the old side is the snapshots, so that `probe snapshot` accepts the changes."""
    discovered: tuple[UntrackedChange, ...] | None = None
    """With `--discover`: the untracked bounds that differ."""
    undiscovered: tuple[Failure, ...] | None = None
    """Where discovery failed. Like `discovered`, it plays no part in the exit code."""
    not_current: tuple[str, ...] | None = None
    """The packages whose new side is not known to be what the index calls current today."""

    @property
    def incomplete(self) -> bool:
        # That drift cannot be ruled out in one fact does not undo the drift found in another.
        doubts = (each for each in self.changes if each.kind == "unresolved")
        return bool(self.errors) or any(not (each.is_read and self.has_drift) for each in doubts)

    @property
    def has_drift(self) -> bool:
        return any(change.drift for change in self.changes)

    @property
    def has_finding(self) -> bool:
        return self.has_drift or (self.strict and bool(self.reworked))


@dataclass(frozen=True, kw_only=True)
class Written(Survey):
    """The files that a command changed, with the readings that it stored."""

    written: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Timeline(Result):
    """Each value that a package's facts have had."""

    package: str
    facts: tuple[FactHistory, ...] = ()
    # A factory, so that the JSON has the key even when it is null.
    unread_before: str | None = field(default_factory=lambda: None)
    """The first release read, unless it is known to be the first of all."""

    @property
    def incomplete(self) -> bool:
        spans = (span for fact in self.facts for span in fact.spans)
        return bool(self.errors) or any(span.status == "unresolved" for span in spans)
