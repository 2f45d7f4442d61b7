"""The names under which a definition is offered to users."""

import ast
from collections import defaultdict
from collections.abc import Hashable
from contextlib import suppress
from functools import partial

from probe.discovery.session import ReadingSession
from probe.locate.engine.classes import hierarchy
from probe.locate.engine.outcomes import Absent, NeedsDependency, OverBudget, Unresolved
from probe.locate.engine.values import Class, Function, Known, Value
from probe.locate.engine.world import Module, World
from probe.locate.queries import symbols
from probe.python import syntax
from probe.python.index import STAR

Path = tuple[str, ...]
NO_ANSWER = (Absent, Unresolved, NeedsDependency, OverBudget, RecursionError)


def private_parts(path: Path) -> int:
    return sum(part.startswith("_") and not part.endswith("__") for part in path)


def _awkwardness(path: Path) -> tuple[int, int]:
    return private_parts(path), len(path)


class ExportIndex:
    """The public modules that may export each name."""

    def __init__(self) -> None:
        self.spelled: dict[str, list[Path]] = defaultdict(list)
        self.starred: list[Path] = []
        self._subclasses: dict[str, set[str]] = defaultdict(set)

    def descendants(self, name: str) -> list[str]:
        """The names of the classes that seem to inherit from one of this name."""
        found = [name]
        for each in found:
            found += sorted(self._subclasses.get(each, set()).difference(found))
        return found[1:]

    def add(self, module: Module) -> None:
        home, scope = tuple(module.name.split(".")), module.scope
        for node in (e.node for e in scope.statements if isinstance(e.node, ast.ClassDef)):
            for base in node.bases:
                self._subclasses[syntax.last_name(base)].add(node.name)
        is_listed = "__all__" in scope.bindings
        if private_parts(home[1:]) or not (module.is_package or is_listed):
            return
        # Where a module lists its exports, its other imports are incidental.
        nodes = (node for each in scope.statements for node in each.nodes)
        listed = {syntax.spelling(node) for node in nodes if isinstance(node, ast.Constant)}
        for name in sorted(listed if is_listed else module.file.words):
            self.spelled[name].append(home)
        if STAR in scope.bindings:
            self.starred.append(home)


class Exports:
    """The index only suggests where to look: each name is confirmed by following it."""

    def __init__(self, session: ReadingSession, index: ExportIndex) -> None:
        self._session = session
        self._index = index
        self._identities: dict[Path, Hashable] = {}
        self._bases: dict[Path, set[Hashable]] = {}

    def _follow(self, path: Path, world: World) -> None:
        # The reading through the name looks for code that changes it, which is the costly part.
        with suppress(*NO_ANSWER), world.unguarded():
            value = symbols.follow(path, world)[0]
            self._identities[path] = _identity(value)
            if isinstance(value, Class) and len(path) == 2:
                self._bases[path] = set(map(_identity, hierarchy.readable(value)[1:]))

    def _identify(self, path: Path) -> Hashable:
        if path not in self._identities:
            self._identities[path] = None
            self._session.ask(partial(self._follow, path))
        return self._identities[path]

    def best(self, own: Path) -> Path:
        """The shortest public name of what is defined as `own`."""
        name = own[-1]
        homes = (*self._index.spelled.get(name, ()), *self._index.starred)
        paths = {(*home, name) for home in homes}
        better = [path for path in paths if _awkwardness(path) < _awkwardness(own)]
        # Among equals, the package that holds the definition wins.
        better.sort(key=lambda path: (_awkwardness(path), path[:-1] != own[: len(path) - 1], path))
        for path in better:
            if self._identify(own) and self._identify(path) == self._identify(own):
                return path
        return own

    def heirs(self, own: Path) -> list[Path]:
        """The top-level classes that inherit from `own`, the plainest name first."""
        paths = [
            (*home, name)
            for name in self._index.descendants(own[-1])
            for home in self._index.spelled.get(name, ())
            if len(home) == 1
        ]
        found = [
            path
            for path in paths
            if self._identify(path) and self._identify(own) in self._bases.get(path, ())
        ]
        return sorted(found, key=lambda path: (len(path[-1]), path))


def _identity(value: Value | None) -> Hashable:
    """Where it is written, which stays the same when its file is parsed again."""
    if isinstance(value, Class | Function):
        return value.module.path, syntax.start(value.node)
    if isinstance(value, Known):
        return value.site.module.path, value.site.line, value.value
    return None
