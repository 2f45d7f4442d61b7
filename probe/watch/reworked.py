"""The facts whose value stayed while the code that enforces it changed."""

from probe.errors import ProbeError
from probe.fetch import versions
from probe.model.facts import Fact, Target
from probe.model.readings import PackageReading
from probe.model.results import Failure
from probe.read import rework
from probe.read.workspace import Workspace
from probe.watch.changes import OldSide
from probe.watch.results import Reworked
from probe.watch.snapshot_file import Snapshot


def reworked(
    space: Workspace, target: Target, old: OldSide, new: PackageReading
) -> tuple[list[Reworked], list[Failure]]:
    """With the facts whose code could not be compared."""
    found, failures = [], []
    for fact in target.facts:
        # Accepting a snapshot checks no sentence, so `checked_in` comes before its release.
        checked_in = fact.checked_in if isinstance(old, Snapshot) else None
        since = checked_in or old.version_of(fact.id)
        if since == new.version or not _has_same_value(fact, old, new):
            continue
        try:
            if checked_in and not fact.was_checked_before(new.version):
                # A mistyped release far ahead would switch the comparison off for good.
                versions.exact(space.index.releases(target.name), checked_in)
            elif places := rework.places(space, target.name, fact, since, new.version):
                found.append(Reworked(target.name, fact.id, since, new.version, places))
        except ProbeError as error:
            failures.append(Failure(target.name, rework.not_compared(fact, since, error)))
    return found, failures


def _has_same_value(fact: Fact, old: OldSide, new: PackageReading) -> bool:
    before, after = old.fact(fact.id), new.fact(fact.id)
    if not (before and after and before.status == after.status == "found"):
        return False
    return not before.answer.surely_differs(after.answer)
