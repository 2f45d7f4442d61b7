"""What the page's search and filter find each fact by."""

from collections.abc import Sequence
from dataclasses import dataclass

from probe.model.facts import Target
from probe.publish.formats import PackageFile, Row
from probe.publish.page.calls import Loop

BOUNDS = {
    "steps": "Steps",
    "retries": "Retries",
    "seconds": "Time",
    "tokens": "Tokens",
    "cost": "Cost",
}
_ALSO_CALLED = {"retries": "retry", "seconds": "time timeout"}


@dataclass(frozen=True)
class Terms:
    words: str
    bounds: tuple[str, ...] = ()


def terms(package: PackageFile, target: Target, loops: Sequence[Loop]) -> dict[str, Terms]:
    """By the id of each row."""
    files = (row.evidence.file for row in package.facts if not row.evidence.origin)
    imported = [file.partition("/")[0].removesuffix(".py") for file in files if file]
    names = [package.title, *target.also_called, *target.umbrellas, *imported]
    found = {}
    for row, fact in zip(package.facts, package.history, strict=True):
        renamed = [own["name"] for own in (fact.by_release or {}).values() if "name" in own]
        raised = [
            exception
            for loop in loops
            if loop.record.package == row.package and loop.limit and loop.limit.id == row.fact
            for exception in loop.exceptions
        ]
        found[row.id] = _terms(row, [*names, *renamed, *raised])
    return found


def _terms(row: Row, other_names: list[str]) -> Terms:
    members = row.members or ()
    # A class that ends a run after some seconds is a time limit too.
    kinds = {row.meaning and row.meaning.bounds, *(member.measures for member in members)}
    bounds = tuple(each for each in BOUNDS if each in kinds)
    words = [
        row.id,
        row.name,
        row.meaning.entry if row.meaning else "",
        *other_names,
        *(member.name for member in members),
        *(f"{each} {_ALSO_CALLED.get(each, '')} limits" for each in bounds),
    ]
    return Terms(" ".join(dict.fromkeys(" ".join(words).lower().split())), bounds)
