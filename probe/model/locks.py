"""What a lock file holds, and what `pinned` makes of it."""

from dataclasses import dataclass

from probe.model.readings import PackageReading
from probe.model.results import Change, Comparison, Survey


@dataclass(frozen=True)
class Pin:
    """One entry of a lock: a release on an index, or the reason why it is not one."""

    package: str
    version: str | None = None
    marker: str | None = None
    reason: str | None = None
    requirement: str | None = None
    """What a resolver may be asked for. Never a path or an address."""
    constraint: bool = False
    """Whether it only limits the package, which may not be installed at all."""


@dataclass(frozen=True)
class Lock:
    name: str
    pins: tuple[Pin, ...]
    included: frozenset[str] = frozenset()

    def of(self, package: str) -> list[Pin]:
        return [pin for pin in self.pins if pin.package == package]


@dataclass(frozen=True, kw_only=True)
class LockedReading(PackageReading):
    marker: str | None = None


@dataclass(frozen=True)
class Skipped:
    package: str
    reason: str
    lock: str
    marker: str | None = None


@dataclass(frozen=True, kw_only=True)
class Pinned(Survey):
    """The locked releases, and what an upgrade would change. That is not a finding."""

    lock: str
    packages: tuple[LockedReading, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    current: tuple[PackageReading, ...] = ()
    changes: tuple[Change, ...] = ()

    @property
    def incomplete(self) -> bool:
        return super().incomplete or any(change.kind == "unresolved" for change in self.changes)


@dataclass(frozen=True, kw_only=True)
class LockComparison(Comparison):
    """The changes from the lock `against` to `lock`."""

    lock: str
    against: str
    packages: tuple[LockedReading, ...] = ()
    skipped: tuple[Skipped, ...] = ()
