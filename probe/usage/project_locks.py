"""The lock or environment that says which releases a file of the project runs with."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path

from probe.errors import InputError
from probe.locks import loading
from probe.locks.pins import Lock
from probe.project_files import enclosing
from probe.usage.paths import shown

_EXACT = tuple(each for each in loading.NAMES if each != "requirements.txt")
_ENVIRONMENTS = (".venv", "venv")
_SEEDS = ("pip", "setuptools", "wheel")
_ORDER = (*_EXACT, *_ENVIRONMENTS, "requirements.txt", "requirements.lock", "pyproject.toml")


class ProjectLocks:
    """Each file gets the nearest one above it, as the folders of one repository may differ."""

    def __init__(self, given: Lock | None, note: Callable[[str], None]) -> None:
        self._given, self._note = given, note
        self._in, self._nearest = cache(self._read), cache(self._search)

    def of(self, path: str) -> Lock | None:
        return self._given or self._nearest(Path(path).parent)

    def _search(self, folder: Path) -> Lock | None:
        loose = None
        for lock in filter(None, map(self._in, enclosing(folder))):
            name = Path(lock.name).name
            has_versions = name != "pyproject.toml" and any(pin.version for pin in lock.pins)
            # A member of a workspace lists ranges, and the lock above it has the versions.
            if _is_exact(name) or (has_versions and loose is None):
                return lock
            loose = loose or lock
        return loose

    def _read(self, folder: Path) -> Lock | None:
        try:
            here = {each.lower(): each for each in sorted(os.listdir(folder))}
        except OSError as error:
            raise InputError(f"{shown(str(folder))}: cannot be listed: {error.strerror}") from error
        for name in (here[each.lower()] for each in _ORDER if each.lower() in here):
            path = Path(shown(str(folder / name)))
            if not (os.path.isdir if name in _ENVIRONMENTS else os.path.isfile)(path):
                continue
            try:
                lock = loading.load(path)
            except InputError as error:
                if _is_exact(name):
                    raise
                self._note(f"{error}; it is left aside")
                continue
            # A new environment holds only its installer, and says nothing of the project.
            if name not in _ENVIRONMENTS or any(pin.package not in _SEEDS for pin in lock.pins):
                return lock
        return None


def _is_exact(name: str) -> bool:
    return name.lower() in map(str.lower, _EXACT)
