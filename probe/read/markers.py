"""Which `Requires-Dist` lines apply, in one fixed environment: a reading never varies by host."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Literal

from packaging.requirements import InvalidRequirement, Requirement
from packaging.utils import canonicalize_name

# Every name that a marker can use, since `packaging` fills in the rest from the host.
ENVIRONMENT = {
    "implementation_name": "cpython",
    "implementation_version": "3.12.0",
    "os_name": "posix",
    "platform_machine": "x86_64",
    "platform_python_implementation": "CPython",
    "platform_release": "6.0.0",
    "platform_system": "Linux",
    "platform_version": "1",
    "python_full_version": "3.12.0",
    "python_version": "3.12",
    "sys_platform": "linux",
}
_QUOTED = re.compile(r'"([^"]*)"')

Applies = Literal["always", "with an extra", "never", "unknown"]

# A history meets the same requirements in release after release.
_requirement = lru_cache(maxsize=4096)(Requirement)


def judged(declared: Mapping[str, Sequence[str]]) -> list[tuple[Requirement, Applies]]:
    """The lines of each package. An extra that one of them asks for counts as installed."""
    parsed = [(canonicalize_name(name), list(_parsed(lines))) for name, lines in declared.items()]
    asked: set[tuple[str, str]] = set()
    while True:
        found = [
            (line, _applies(line, frozenset(e for owner, e in asked if owner == name)))
            for name, lines in parsed
            for line in lines
        ]
        now = {
            (canonicalize_name(line.name), extra)
            for line, applies in found
            if applies == "always"
            for extra in line.extras
        }
        if now <= asked:
            return found
        asked |= now


def _parsed(lines: Iterable[str]) -> Iterator[Requirement]:
    for line in lines:
        with suppress(InvalidRequirement):
            yield _requirement(line)


@lru_cache(maxsize=4096)
def _applies(line: Requirement, asked: frozenset[str]) -> Applies:
    def holds(extra: str) -> bool:
        return line.marker is None or line.marker.evaluate({**ENVIRONMENT, "extra": extra})

    try:
        if any(map(holds, ["", *asked])):
            return "always"
        # An extra that would make the marker true is among the strings in it.
        return "with an extra" if any(map(holds, _QUOTED.findall(str(line.marker)))) else "never"
    except (ValueError, KeyError):
        return "unknown"
