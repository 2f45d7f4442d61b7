"""Reading a pinned release, with its dependencies at their locked versions."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

from packaging.requirements import Requirement

from probe.locks.pins import Lock, Pin
from probe.locks.results import LockedReading
from probe.model.facts import Fact, Target
from probe.model.readings import Reading
from probe.model.releases import Release
from probe.read import dependencies
from probe.read.workspace import Workspace


@dataclass(frozen=True)
class ReadPin:
    reading: LockedReading
    dependencies: dict[str, set[Pin]]
    """For each fact, what the lock says of the dependencies that it leads into."""


class _Undecided(Exception):
    def __init__(self, pins: list[Pin]) -> None:
        self.pins = pins


@dataclass(frozen=True)
class _Versions(Mapping[str, str]):
    """Stops the reading when it asks for a dependency that has no single version."""

    lock: Lock
    marker: str | None
    """That of the pin that is read."""
    used: set[Pin]

    def choosing(self, pin: Pin) -> "_Versions":
        others = (each for each in self.lock.pins if each.package != pin.package)
        return replace(self, lock=replace(self.lock, pins=(*others, pin)))

    def __getitem__(self, name: str) -> str:
        pins = self.lock.of(name)
        if not pins:
            raise KeyError(name)
        if self.marker and all(pin.marker for pin in pins):
            pins = [pin for pin in pins if pin.marker == self.marker] or pins
        if len(pins) > 1 or not pins[0].version:
            self.used.update(pins)
            raise _Undecided(pins)
        self.used.add(Pin(name, pins[0].version))
        return pins[0].version

    def __iter__(self) -> Iterator[str]:
        return iter(dict.fromkeys(pin.package for pin in self.lock.pins))

    def __len__(self) -> int:
        return sum(1 for _ in self)


def read_pin(space: Workspace, lock: Lock, pin: Pin, target: Target) -> ReadPin:
    release = space.release(pin.package, pin.version)
    used: dict[str, set[Pin]] = {fact.id: set() for fact in target.facts}
    read = [
        (fact, _read(space, release, fact, _Versions(lock, pin.marker, used[fact.id])))
        for fact in target.facts
    ]
    facts = tuple(_if_settled(space, lock, release, fact, reading) for fact, reading in read)
    for origin in dict.fromkeys(fact.origin for fact in facts):
        if origin and not lock.of(origin.package):
            space.listener.warn(
                f"{pin.package} leads into {origin.package}, which {lock.name} does not lock; "
                f"read {origin.version}"
            )
    wheel = space.reader.read(release, ())
    return ReadPin(LockedReading(**{**vars(wheel), "facts": facts}, marker=pin.marker), used)


def _if_settled(
    space: Workspace, lock: Lock, release: Release, fact: Fact, reading: Reading
) -> Reading:
    """Where the lock leaves a dependency open, an install of today may not get this value."""
    if not reading.origin or lock.of(reading.origin.package):
        return reading

    def newest(wanted: Requirement) -> Release:
        return dependencies.choose(wanted, space.index.releases(wanted.name), before=None)

    today = space.reader.follow(release, [fact], [newest])[0].reading
    if not (today.origin and today.answer.surely_differs(reading.answer)):
        return reading
    told = (
        _told(Pin(one.origin.package, one.origin.version), one)
        for one in (reading, today)
        if one.origin
    )
    reason = f"it leads into {reading.origin.package}, which is not locked: {'; '.join(told)}"
    return Reading(id=fact.id, status="unresolved", reason=reason, meaning=reading.meaning)


def _read(space: Workspace, release: Release, fact: Fact, locked: _Versions) -> Reading:
    try:
        return space.reader.read(release, [fact], locked=locked).facts[0]
    except _Undecided as undecided:
        pins = undecided.pins
    name = pins[0].package
    if problem := next((pin.reason for pin in pins if pin.reason), None):
        reason = f"it leads into {name}, which cannot be read: {problem}"
    else:
        readings = [_read(space, release, fact, locked.choosing(pin)) for pin in pins]
        if all(each.answer == readings[0].answer for each in readings):
            return readings[0]
        told = "; ".join(map(_told, pins, readings))
        reason = f"it leads into {name}, whose locked versions disagree: {told}"
    meaning = fact.meaning_at(release.version, has_value=False)
    return Reading(id=fact.id, status="unresolved", reason=reason, meaning=meaning)


def _told(pin: Pin, reading: Reading) -> str:
    value = repr(reading.value) if reading.status == "found" else reading.status
    return f"{value} in {pin.version}" + (f" ({pin.marker})" if pin.marker else "")
