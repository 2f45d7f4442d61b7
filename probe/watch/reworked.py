"""The facts whose value stayed while the code that enforces it changed."""

from probe.errors import ProbeError
from probe.model.facts import Fact, Target
from probe.model.readings import PackageReading
from probe.model.results import Failure
from probe.read import rework
from probe.read.workspace import Workspace
from probe.watch.changes import version_of
from probe.watch.results import Reworked
from probe.watch.snapshot_file import Snapshot


def reworked(
    space: Workspace, target: Target, old: Snapshot | PackageReading, new: PackageReading
) -> tuple[list[Reworked], list[Failure]]:
    """With the facts whose code could not be compared."""
    found, failures = [], []
    for fact in target.facts:
        if not (_has_same_value(fact, old, new) and (since := _baseline(fact, old, new))):
            continue
        try:
            places = rework.places(space, target.name, fact, since, new.version)
        except ProbeError as error:
            failures.append(Failure(target.name, rework.not_compared(fact, since, error)))
            continue
        if places:
            found.append(Reworked(target.name, fact.id, since, new.version, places))
    return found, failures


def _has_same_value(fact: Fact, old: Snapshot | PackageReading, new: PackageReading) -> bool:
    before, after = old.fact(fact.id), new.fact(fact.id)
    if not (before and after and before.status == after.status == "found"):
        return False
    return not before.answer.surely_differs(after.answer)


def _baseline(fact: Fact, old: Snapshot | PackageReading, new: PackageReading) -> str | None:
    """Accepting a snapshot checks no sentence, so `checked_in` comes before its release."""
    if isinstance(old, Snapshot) and fact.checked_in:
        return fact.checked_in if fact.was_checked_before(new.version) else None
    version = version_of(old, fact.id)
    return None if version == new.version else version
