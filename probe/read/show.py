"""`show` and `get`: reading facts and symbols."""

import os
from dataclasses import replace
from pathlib import Path

from probe.catalog import load_targets, nameable_targets
from probe.errors import InputError
from probe.model.facts import Fact
from probe.model.readings import PackageReading, Reading
from probe.model.releases import Release
from probe.read.reader import Reader
from probe.read.results import Lookup, Survey
from probe.read.rework import dated
from probe.read.selection import package_or_wheel
from probe.read.workspace import open_workspace
from probe.settings import Settings
from probe.workers import TooSlow


def show(*targets: str, settings: Settings | None = None) -> Survey:
    """Read the facts of each `name` or `name==version`, or of every target."""
    settings = settings or Settings()
    known = nameable_targets(settings) if targets else load_targets(settings)
    with open_workspace(settings) as space:
        packages, errors = space.read_all(space.choose(known, targets))
        packages = dated(space, known, packages)
    allows = space.allowances(known, packages)
    return Survey(packages=tuple(packages), allows=allows, errors=tuple(errors), notes=space.notes)


def get(
    package_or_file: str | os.PathLike[str], *symbols: str, settings: Settings | None = None
) -> Lookup:
    """Read symbols from `name`, `name==version` or a wheel file, tracked or not."""
    if not symbols:
        raise InputError("name at least one symbol, such as pkg.Class(parameter)")
    facts = [Fact.of_symbol(text) for text in dict.fromkeys(symbols)]
    wanted = package_or_wheel(package_or_file)
    with open_workspace(settings or Settings()) as space:
        packages, errors = space.each(
            [wanted],
            lambda one: _read_apart(space.reader, space.find(one), facts),
            name=lambda one: one.name if isinstance(one, Path) else one[0],
        )
    return Lookup(packages=tuple(packages), errors=tuple(errors))


def _read_apart(reader: Reader, release: Release, facts: list[Fact]) -> PackageReading:
    """A symbol that takes too long is unresolved alone. That reading is not cached."""

    def read(fact: Fact) -> Reading:
        try:
            return reader.read(release, [fact]).facts[0]
        except TooSlow as error:
            return Reading(id=fact.id, status="unresolved", reason=str(error))

    return replace(reader.read(release, ()), facts=tuple(map(read, facts)))
