"""What a `pyproject.toml` asks for. It is no lock: most of its pins are ranges."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from packaging.utils import canonicalize_name

from probe.errors import InputError
from probe.locks import pins, poetry
from probe.locks.pins import Lock, Pin
from probe.locks.requirements import pin_of
from probe.locks.structured import Table, source_in

_EDITABLE = re.compile(r"^(-e|--editable)\s+")


def is_one(data: Table) -> bool:
    return not data.keys().isdisjoint(("project", "dependency-groups", "build-system", "tool"))


def load(name: str, data: Table) -> Lock:
    try:
        return _load(name, data)
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{name}: has a malformed table of dependencies") from error


def _load(name: str, data: Table) -> Lock:
    project, tools = data.get("project", {}), data.get("tool", {})
    by_poetry = tools.get("poetry", {})
    dynamic = [] if "dependencies" in by_poetry else project.get("dynamic", [])
    if "dependencies" in dynamic or not (project or by_poetry or "dependency-groups" in data):
        raise InputError(
            f"{name}: does not list the project's dependencies; name the file that does, "
            "a lock or a virtual environment"
        )
    found = [*_listed(name, data), *poetry.dependencies(name, by_poetry)]
    found = _overridden(name, found, tools.get("uv", {}))
    # `langgraph==1.0.5` is not the index's release when another table takes it from elsewhere.
    sources = {pin.package: pin.reason for pin in found if pin.reason not in (None, pins.LOOSE)}
    sources |= _uv_sources(tools.get("uv", {}))
    if own := project.get("name"):
        sources[canonicalize_name(own)] = pins.PATH
    found = [
        replace(pin, version=None, reason=sources[pin.package], requirement=None)
        if pin.package in sources
        else pin
        for pin in found
    ]
    note = f"{name} has dynamic optional-dependencies, which were not read"
    return Lock(name, tuple(found), notes=(note,) if "optional-dependencies" in dynamic else ())


def _listed(name: str, data: Table) -> Iterator[Pin]:
    project, tools = data.get("project", {}), data.get("tool", {})
    yield from _pins(name, "dependencies", project.get("dependencies", []))
    for extra, lines in project.get("optional-dependencies", {}).items():
        for pin in _pins(name, f"optional-dependencies.{extra}", lines):
            yield pins.only_when(pin, f'extra == "{extra}"')
    groups = [
        *data.get("dependency-groups", {}).items(),
        *tools.get("pdm", {}).get("dev-dependencies", {}).items(),
        ("dev", tools.get("uv", {}).get("dev-dependencies", [])),
    ]
    for group, lines in groups:
        for pin in _pins(name, f"the group {group}", lines):
            yield pins.in_group(pin, group)


def _pins(name: str, table: str, lines: Any) -> Iterator[Pin]:
    if not isinstance(lines, list):
        raise InputError(f"{name}: {table} is not a list")
    for number, line in enumerate(lines, 1):
        # A group that is included is read in its own right.
        if not (isinstance(line, dict) and "include-group" in line):
            yield pin_of(_EDITABLE.sub("", line.strip()), f"{name}: entry {number} of {table}")


def _overridden(name: str, found: list[Pin], uv: Table) -> list[Pin]:
    """uv's overrides take the place of what is asked, and its constraints narrow that."""
    overrides, limits = (
        [replace(pin, constraint=True) for pin in _pins(name, key, uv.get(key, []))]
        for key in ("override-dependencies", "constraint-dependencies")
    )
    asked, replaced = ({pin.package for pin in each} for each in (found, overrides))
    return [
        *(pin for pin in found if pin.package not in replaced),
        *(replace(pin, constraint=pin.package not in asked) for pin in overrides),
        *limits,
    ]


def _uv_sources(uv: Table) -> dict[str, str]:
    return {
        canonicalize_name(package): reason
        for package, given in uv.get("sources", {}).items()
        for entry in (given if isinstance(given, list) else [given])
        if (reason := source_in(entry))
    }
