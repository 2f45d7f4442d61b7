"""What `pinned` returns."""

from dataclasses import dataclass

from probe.model.readings import PackageReading
from probe.read.results import Survey
from probe.watch.results import Change, Comparison, MeaningChange


@dataclass(frozen=True, kw_only=True)
class LockedReading(PackageReading):
    marker: str | None = None
    """The environment marker under which the lock has this version."""


@dataclass(frozen=True)
class Skipped:
    """A watched package that a lock names, and that cannot be read from it."""

    package: str
    reason: str
    lock: str
    marker: str | None = None


@dataclass(frozen=True, kw_only=True)
class Pinned(Survey):
    """The locked releases, and what an upgrade would change. That is not a finding."""

    lock: str
    """The file that was read."""
    packages: tuple[LockedReading, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    current: tuple[PackageReading, ...] = ()
    """The readings of the current releases."""
    changes: tuple[Change, ...] = ()
    """From the lock to the current releases."""
    meanings: tuple[MeaningChange, ...] | None = None

    @property
    def incomplete(self) -> bool:
        return super().incomplete or any(
            each.new_reading.status == "unresolved" for each in self.changes
        )


@dataclass(frozen=True, kw_only=True)
class LockComparison(Comparison):
    """The changes from the lock `against` to `lock`."""

    lock: str
    against: str
    packages: tuple[LockedReading, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    compared: tuple[str, ...] = ()
    """The watched packages that were read on each side that holds them."""
    passed: tuple[Change, ...] = ()
    """With `fail_on="looser"`, those of the changes that only tighten a bound."""

    @property
    def has_drift(self) -> bool:
        return any(change.drift and change not in self.passed for change in self.changes)
