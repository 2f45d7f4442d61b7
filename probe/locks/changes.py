"""What changed for one package between two locks, each of which may hold it several times."""

from dataclasses import replace
from itertools import product

from probe.locks.reading import ReadPin
from probe.locks.results import LockedReading
from probe.model.facts import Target
from probe.model.readings import Reading
from probe.watch.changes import compare
from probe.watch.meanings import meaning_changes
from probe.watch.results import NOT_LOCKED, Change, MeaningChange


def between(
    target: Target, before: list[ReadPin], after: list[ReadPin]
) -> tuple[list[Change], list[MeaningChange]]:
    olds, news = ([each.reading for each in side] for side in (before, after))
    changes: list[Change] = []
    meanings = []
    for new in () if olds else news:
        changes += (each for each in compare(None, new) if each.new_reading.status != "absent")
    for old in () if news else olds:
        gone = tuple(Reading(id=fact.id, status="absent") for fact in old.facts)
        changes += compare(old, replace(old, version=NOT_LOCKED, facts=gone))
    for one, other in product(before, after):
        if _may_replace(one.reading, other.reading, olds, news):
            found = compare(one.reading, other.reading)
            changes += (each for each in found if not _is_same_code(one, other, each.fact))
            meanings += meaning_changes(target, one.reading, other.reading)
    return changes, meanings


def _is_same_code(old: ReadPin, new: ReadPin, fact: str) -> bool:
    """The same wheels give a user the same, whether or not probe can tell what that is."""
    is_same_wheel = old.reading.sha256 == new.reading.sha256
    return is_same_wheel and old.dependencies[fact] == new.dependencies[fact]


def _may_replace(
    old: LockedReading, new: LockedReading, olds: list[LockedReading], news: list[LockedReading]
) -> bool:
    """Whether one environment may get `old` and then `new`. In doubt, it may."""
    if old.version == new.version:
        return True
    if all(len({each.marker for each in side}) == len(side) for side in (olds, news)):
        kept = {each.marker for each in olds} & {each.marker for each in news}
        return old.marker == new.marker or not {old.marker, new.marker} & kept
    # Markers do not tell the versions apart, so only one that came or went is a change.
    stayed = {each.version for each in olds} & {each.version for each in news}
    return not {old.version, new.version} <= stayed
