"""From `name` and `name==version` arguments to the releases to read."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.utils import InvalidName, canonicalize_name
from packaging.version import Version

from probe.errors import InputError, unknown
from probe.model.facts import Fact, Target, target_named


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


def choose(
    targets: Mapping[str, Target],
    arguments: Sequence[str],
    brought: Callable[[str, str, str], str] | None = None,
) -> list[Choice]:
    """What the arguments name, once each and in their order; no argument means every target.

    `brought` takes an umbrella, its version and a target, and gives the target's version.
    """
    if not arguments:
        return [Choice(target) for target in targets.values()]
    choices: dict[tuple[str, Version | None], Choice] = {}
    for name, version in map(split, arguments):
        target = find_target(targets, name)
        if version and target.name != name:
            if brought is None:
                raise InputError(f"{name} holds no code: name a release of {target.name}")
            version = brought(name, version, target.name)
        key = (target.name, Version(version) if version else None)
        choices.setdefault(key, Choice(target, version))
    return list(choices.values())


def find_target(targets: Mapping[str, Target], name: str) -> Target:
    if target := target_named(targets, name):
        return target
    raise InputError(
        f"{unknown('target', name, targets)}. `probe get {name} SYMBOL` reads any package; to "
        "watch one, run `probe init`, then add it to `use` in targets.toml if probe has it, or "
        f"else paste there what `probe discover {name} --toml` prints (docs/add-a-framework.md)"
    )


def find_fact(target: Target, name: str) -> Fact:
    """By its id, or else by the framework's name for it, if that is of one fact only."""
    folded = {each.id.casefold(): each for each in target.facts}
    exact = {each.id: each for each in target.facts}
    fact = exact.get(name) or folded.get(name.strip().casefold())
    if fact:
        return fact
    called = [each for each in target.facts if each.name.casefold() == name.strip().casefold()]
    if len(called) > 1:
        raise InputError(f'"{name}" may be {" or ".join(each.id for each in called)}: name one')
    if not called:
        raise InputError(unknown("fact", name, exact))
    return called[0]


def package_or_wheel(given: str | os.PathLike[str]) -> Path | tuple[str, str | None]:
    return split(given) if isinstance(given, str) and given[-4:].lower() != ".whl" else Path(given)
