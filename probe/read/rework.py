"""Whether the code that enforces a setting is still that of an earlier release."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, TypeVar

from probe.errors import ProbeError
from probe.fetch import versions
from probe.model.enforcement import Enforcer
from probe.model.facts import Fact, Target
from probe.model.readings import PackageReading, Reading
from probe.read.workspace import Workspace

P = TypeVar("P", bound=PackageReading)


@dataclass(frozen=True)
class ReworkedPlace:
    """A function to read. One that no longer reads the setting is in the older release."""

    file: str
    line: int
    function: str
    change: Literal["added", "changed", "removed"]


def places(
    space: Workspace, package: str, fact: Fact, old: str, new: str
) -> tuple[ReworkedPlace, ...]:
    """Where the two releases' code differs. Raises ProbeError if that cannot be told."""
    listed = space.index.releases(package)
    before, after = (
        _by_function(space.reader.enforcers(versions.exact(listed, version), fact))
        for version in (old, new)
    )
    if fact.checked_in and not (before or after):
        raise ProbeError("no code reads it; `enforced_as` and `enforced_in` say where to look")
    found = []
    for function, reads in (before | after).items():
        was, now = ({each.digest for each in side.get(function, ())} for side in (before, after))
        if was != now:
            first = next((each for each in reads if each.digest not in was & now), reads[0])
            change: Literal["added", "changed", "removed"]
            change = "changed" if was and now else "added" if now else "removed"
            found.append(ReworkedPlace(first.file, first.line, function, change))
    return tuple(sorted(found, key=lambda each: (each.change == "removed", each.file, each.line)))


def _by_function(enforcers: Sequence[Enforcer]) -> dict[str, list[Enforcer]]:
    """Without the file, so that code which only moved is the same."""
    functions: dict[str, list[Enforcer]] = {}
    for each in enforcers:
        functions.setdefault(each.function, []).append(each)
    return functions


def not_compared(fact: Fact, old: str, error: ProbeError) -> str:
    return f"the code that enforces {fact.id} was not compared with that of {old}: {error}"


def dated(space: Workspace, targets: Mapping[str, Target], packages: Sequence[P]) -> list[P]:
    """With `last_checked_in` on each reading whose sentences may have gone stale."""

    def reading_dated(package: P, reading: Reading) -> Reading:
        fact = targets[package.package].fact(reading.id)
        if not (fact and reading.status == "found" and fact.was_checked_before(package.version)):
            return reading
        checked = str(fact.checked_in)
        try:
            if not places(space, package.package, fact, checked, package.version):
                return reading
        except ProbeError as error:
            space.note(package.package, not_compared(fact, checked, error))
        return replace(reading, last_checked_in=checked)

    return space.each(
        packages,
        lambda one: replace(one, facts=tuple(reading_dated(one, each) for each in one.facts)),
        name=lambda one: one.package,
        label="Comparing the enforcing code",
    )[0]
