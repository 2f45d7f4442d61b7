"""From `name` and `name==version` arguments to the releases to read."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import Version

from probe.errors import InputError, unknown
from probe.model.facts import Fact, Target


@dataclass(frozen=True)
class Choice:
    target: Target
    version: str | None = None
    """None for the current release."""

    def only(self, fact: Fact) -> "Choice":
        return replace(self, target=replace(self.target, facts=(fact,)))


def split(text: str) -> tuple[str, str | None]:
    """The normalised name, and the version if there is one."""
    name, pinned, version = text.partition("==")
    try:
        name = canonicalize_name(name.strip(), validate=True)
    except InvalidName:
        raise InputError(f'"{text}" is not a package: write NAME or NAME==VERSION') from None
    return name, parse_version(version, text) if pinned else None


def parse_version(text: str, where: str) -> str:
    try:
        return str(Version(text))
    except ValueError:
        raise InputError(f'{where}: "{text}" is not an exact version, such as 1.2.3') from None


def choose(targets: Mapping[str, Target], arguments: Sequence[str]) -> list[Choice]:
    """What the arguments name, once each and in their order; no argument means every target."""
    if not arguments:
        return [Choice(target) for target in targets.values()]
    choices: dict[tuple[str, Version | None], Choice] = {}
    for name, version in map(split, arguments):
        if name not in targets:
            raise InputError(unknown("target", name, targets))
        key = (name, Version(version) if version else None)
        choices.setdefault(key, Choice(targets[name], version))
    return list(choices.values())


def find_fact(target: Target, name: str) -> Fact:
    folded = {each.id.casefold(): each for each in target.facts}
    exact = {each.id: each for each in target.facts}
    fact = exact.get(name) or folded.get(name.strip().casefold())
    if fact is None:
        raise InputError(unknown("fact", name, exact))
    return fact


def package_or_wheel(given: str | os.PathLike[str]) -> Path | tuple[str, str | None]:
    return split(given) if isinstance(given, str) and given[-4:].lower() != ".whl" else Path(given)
