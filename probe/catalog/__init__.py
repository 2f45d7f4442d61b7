"""Turns targets.toml into targets, and says exactly what is wrong with one that cannot be used."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from packaging.utils import InvalidName, canonicalize_name

from probe.catalog.facts import LOCATORS, FactTable, is_fact, parse_fact
from probe.catalog.tables import Mistake, checked, each, text, under, version
from probe.catalog.use import with_used
from probe.errors import InputError, unknown
from probe.files import read_toml
from probe.model.facts import Fact, Target, target_named
from probe.settings import TARGETS, Settings, own_targets, packaged

FORMAT = 1


@dataclass
class _TargetTable:
    title: str | None = None
    history_from: str | None = None
    umbrellas: tuple[str, ...] = ()
    also_called: tuple[str, ...] = ()


def load(path: Path) -> dict[str, Target]:
    """The targets in the file's order, by normalised package name."""
    try:
        return _targets(read_toml(path))
    except Mistake as mistake:
        parts = (str(path), ".".join(mistake.keys), mistake.message)
        raise InputError(": ".join(filter(None, parts))) from None


def _targets(document: dict[str, Any]) -> dict[str, Target]:
    settings, packages = _split(document)
    for key, value in settings.items():
        if key.lower() == "use":
            with under(key):
                shipped = _split(read_toml(packaged() / TARGETS))[1]
                packages = with_used(packaged_names(value), packages, shipped)
        elif key.lower() != "format":
            raise Mistake(f"{unknown('key', key, ['format', 'use'])}; a package is a table: [name]")
        elif str(value) != str(FORMAT):
            raise Mistake(f"is {value!r}, but this probe reads only format {FORMAT}", key)
    targets: dict[str, Target] = {}
    for key, table in packages.items():
        with under(key):
            _refuse_stray_overrides(key, table)
            target = _target(key, table)
            if target.name in targets:
                raise Mistake(f"{target.name} is listed twice; spell it one way throughout")
        targets[target.name] = target
    _check_umbrellas(targets)
    if not targets:
        raise Mistake("lists no packages; name some in use = [...], or add a table [package.fact]")
    return targets


def _refuse_stray_overrides(key: str, table: dict[str, Any]) -> None:
    """Keys meant for a packaged fact would otherwise be called a fact that lacks its own."""
    own = _split(table)[1]
    partial = [
        name for name, keys in own.items() if not {"bounds", *LOCATORS} & set(map(str.lower, keys))
    ]
    shipped = packaged_targets().get(_package_name(key)) if partial else None
    if shipped and shipped.fact(partial[0]):
        raise Mistake(f'changes a packaged fact, so add "{shipped.name}" to `use`', partial[0])
    if shipped:
        raise Mistake(unknown("packaged fact", partial[0], [fact.id for fact in shipped.facts]))


def _check_umbrellas(targets: dict[str, Target]) -> None:
    owners: dict[str, str] = {}
    for target in targets.values():
        for name in target.umbrellas:
            if name == target.name:
                raise Mistake("a package is not its own umbrella", target.name, "umbrellas")
            if owners.setdefault(name, target.name) != target.name:
                raise Mistake(f"{name} stands for {owners[name]} already", target.name, "umbrellas")


def _package_name(item: object) -> str:
    try:
        return canonicalize_name(text(item), validate=True)
    except InvalidName:
        raise Mistake("is not a valid package name") from None


def _split(table: dict[str, Any]) -> tuple[dict[str, Any], dict[str, dict[str, Any]]]:
    """A table's own settings, and the tables under it."""
    tables = {key: value for key, value in table.items() if isinstance(value, dict)}
    settings = {key: value for key, value in table.items() if key not in tables}
    for key, value in settings.items():
        if isinstance(value, list) and value and isinstance(value[0], dict):
            raise Mistake("is a list of tables; write its header with single brackets", key)
    return settings, tables


def _target(key: str, table: dict[str, Any]) -> Target:
    name = _package_name(key)
    settings, tables = _split(table)
    for misplaced in settings:
        if misplaced.lower() in FactTable.__annotations__:
            raise Mistake(f'"{misplaced}" belongs in the table of a fact: [{key}.fact_id]')
    about = checked(_TargetTable, settings, history_from=version, umbrellas=each(_package_name))
    facts: dict[str, Fact] = {}
    for fact_id, fact in tables.items():
        with under(fact_id):
            if fact_id.lower() in facts:
                raise Mistake("is listed twice, in different letter case")
            if any(is_fact(inner) for inner in fact.values()):
                raise Mistake(f'quote a package name that has a dot: ["{key}.{fact_id}".fact_id]')
            facts[fact_id.lower()] = parse_fact(fact_id, fact)
    if not facts:
        raise Mistake(f"has no facts; add a table such as [{key}.fact_id]")
    title, listed = about.title or name, tuple(facts.values())
    return Target(name, listed, title, about.history_from, about.umbrellas, about.also_called)


def load_targets(settings: Settings) -> dict[str, Target]:
    """The user's targets, or else the packaged ones."""
    own = own_targets(settings)
    return load(own) if own else dict(packaged_targets())


def known_targets(
    settings: Settings, serves: Callable[[Fact], object] = lambda _: True
) -> dict[str, Target]:
    """The user's targets with the packaged ones: what a watch leaves out is still in the world.

    A fact of the user's takes the place of the packaged one only if it `serves` the caller.
    """
    known = dict(packaged_targets())
    for name, own in load_targets(settings).items():
        shipped = known.setdefault(name, own)
        if shipped is not own and any(map(serves, own.facts)):
            facts = {e.id: e if serves(e) else shipped.fact(e.id) or e for e in own.facts}
            others = (fact for fact in shipped.facts if fact.id not in facts)
            known[name] = replace(own, facts=(*facts.values(), *others))
    return known


def nameable_targets(settings: Settings) -> dict[str, Target]:
    """The watch as it is, and the packaged targets that it leaves out."""
    return packaged_targets() | load_targets(settings)


def stored_with(target: Target, settings: Settings) -> Settings:
    """The settings under which a known target's history and measurements are found."""
    if target is packaged_targets().get(target.name) and own_targets(settings):
        return replace(settings, targets=packaged() / TARGETS, snapshots=None)
    return settings


def packaged_names(given: object) -> list[str]:
    """Of packaged targets, from any spelling of them or of their umbrellas."""
    given = [given] if isinstance(given, str) else given
    if not (isinstance(given, list) and all(isinstance(name, str) for name in given)):
        raise Mistake('must be a list of quoted package names, such as ["crewai"]')
    names = []
    for name in given:
        if not (target := target_named(packaged_targets(), canonicalize_name(name.strip()))):
            raise Mistake(unknown("packaged target", name, packaged_targets()))
        names.append(target.name)
    return list(dict.fromkeys(names))


@cache
def packaged_targets() -> dict[str, Target]:
    return load(packaged() / TARGETS)
