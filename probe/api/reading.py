"""Reading facts and symbols."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from probe.api.selection import Choice, choose, split
from probe.api.settings import Settings, load_targets, open_reader
from probe.errors import InputError
from probe.model.facts import BySymbol, Fact, Symbol
from probe.model.readings import PackageReading
from probe.model.results import Failure, Lookup, Survey

if TYPE_CHECKING:
    from probe.read.reader import Reader


def show(*targets: str, settings: Settings | None = None) -> Survey:
    """Read the facts of each `name` or `name==version`, or of every target."""
    settings = settings or Settings()
    choices = choose(load_targets(settings), targets)
    with open_reader(settings) as reader:
        packages, errors = read_all(reader, choices)
    return Survey(packages=tuple(packages), errors=tuple(errors))


def get(
    package_or_file: str | os.PathLike[str], *symbols: str, settings: Settings | None = None
) -> Lookup:
    """Read symbols from `name`, `name==version` or a wheel file, tracked or not."""
    if not symbols:
        raise InputError("name at least one symbol, such as pkg.Class(parameter)")
    facts = tuple(Fact(text, BySymbol((Symbol.parse(text),))) for text in dict.fromkeys(symbols))
    given = os.fspath(package_or_file)
    is_file = not isinstance(package_or_file, str) or given.lower().endswith(".whl")
    name, version = (Path(given).name, None) if is_file else split(given)
    with open_reader(settings or Settings()) as reader:

        def read(name: str) -> PackageReading:
            if is_file:
                return reader.read_file(Path(given), facts)
            return reader.read(reader.release(name, version), facts)

        packages, errors = reader.each([name], read, name=str, label="Reading")
    return Lookup(packages=tuple(packages), errors=tuple(errors))


def read_one(reader: "Reader", choice: Choice, *, fresh: bool = False) -> PackageReading:
    release = reader.release(choice.target.name, choice.version)
    return reader.read(release, choice.target.facts, fresh=fresh)


def read_all(
    reader: "Reader", choices: Sequence[Choice], *, fresh: bool = False
) -> tuple[list[PackageReading], list[Failure]]:
    return reader.each(
        choices,
        lambda choice: read_one(reader, choice, fresh=fresh),
        name=lambda choice: choice.target.name,
        label="Reading",
    )
