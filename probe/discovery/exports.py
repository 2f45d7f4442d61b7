"""The names under which a definition is offered to users."""

import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.values import Class, Function, Known, Value
from probe.locate.engine.world import Module, World
from probe.locate.queries import symbols
from probe.locate.syntax.outcomes import Absent, NeedsDependency, OverBudget, Unresolved

Path = tuple[str, ...]
NO_ANSWER = (Absent, Unresolved, NeedsDependency, OverBudget, RecursionError)


def private_parts(path: Path) -> int:
    return sum(part.startswith("_") for part in path)


def _awkwardness(path: Path) -> tuple[int, int]:
    return private_parts(path), len(path)


class Exports:
    """The text only suggests where to look: each name is confirmed by following it."""

    def __init__(self, world: World, modules: Sequence[Module]) -> None:
        self._world = world
        self._followed: dict[Path, Value | None] = {}
        self._spelled: dict[str, list[Path]] = defaultdict(list)
        self._starred: list[Path] = []
        self._heirs: dict[Class, list[Path]] = defaultdict(list)
        for module in modules:
            self._index(module)
        for name, homes in self._spelled.items():
            for home in homes:
                if len(home) == 1 and name[0].isupper():
                    self._add_heir((*home, name))

    def _index(self, module: Module) -> None:
        home, text = tuple(module.name.split(".")), module.source.text
        if private_parts(home[1:]) or not (module.is_package or "__all__" in text):
            return
        # Where a module lists its exports, its other imports are incidental.
        pattern = r"""["'](\w+)["']""" if "__all__" in text else r"(\w+)"
        for name in sorted(set(re.findall(pattern, text))):
            self._spelled[name].append(home)
        if re.search(r"import\s*\*", text):
            self._starred.append(home)

    def _add_heir(self, path: Path) -> None:
        if isinstance(cls := self._follow(path), Class):
            with suppress(*NO_ANSWER):
                for base in hierarchy.readable(cls)[1:]:
                    self._heirs[base].append(path)

    def _follow(self, path: Path) -> Value | None:
        if path not in self._followed:
            self._followed[path] = None
            with suppress(*NO_ANSWER):
                world = World(self._world.trees, self._world.sources)
                self._followed[path] = symbols.follow(path, world)[0]
        return self._followed[path]

    def best(self, own: Path) -> Path:
        """The shortest public name of what is defined as `own`."""
        name = own[-1]
        paths = {(*home, name) for home in (*self._spelled.get(name, ()), *self._starred)}
        better = [path for path in paths if _awkwardness(path) < _awkwardness(own)]
        # Among equals, the package that holds the definition wins.
        better.sort(key=lambda path: (_awkwardness(path), path[:-1] != own[: len(path) - 1], path))
        for path in better:
            if _is_same(self._follow(path), self._follow(own)):
                return path
        return own

    def heirs(self, own: Path) -> list[Path]:
        """The top-level classes that inherit from `own`, the plainest name first."""
        cls = self._follow(own)
        found = self._heirs.get(cls, []) if isinstance(cls, Class) else []
        return sorted(found, key=lambda path: (len(path[-1]), path))


def _is_same(one: Value | None, other: Value | None) -> bool:
    return isinstance(one, Class | Function | Known) and one == other
