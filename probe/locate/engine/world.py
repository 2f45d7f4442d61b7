"""The wheels that one reading can see, the modules in them, and the steps taken so far."""

import ast
import sys
from collections.abc import Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any, Protocol

from probe import limits
from probe.errors import WheelError
from probe.locate.syntax.outcomes import Cycle, NeedsDependency, OverBudget, Unresolved
from probe.locate.syntax.source import Source, SourceCache
from probe.python.index import Scope
from probe.python.source import Unreadable

# Their behaviour is built in, so a class that uses them needs no further wheel.
FIELD_LIBRARIES = frozenset({"attr", "attrs", "pydantic", "pydantic_settings", "typing_extensions"})
COMPILED_SUFFIXES = (".so", ".pyd", ".pyc")


class SourceTree(Protocol):
    """A distribution's files, by the paths at which they would be installed."""

    package: str
    version: str

    @property
    def paths(self) -> Collection[str]: ...

    @property
    def folders(self) -> Collection[str]: ...

    def read(self, path: str) -> bytes: ...

    def stamp(self, path: str) -> Hashable:
        """Differs between files of different content, and is cheaper than reading them."""

    def __hash__(self) -> int: ...


@dataclass(frozen=True)
class Module:
    name: str
    path: str
    """The file, or the folder of a namespace package."""
    tree: SourceTree = field(compare=False, repr=False)
    sources: SourceCache = field(compare=False, repr=False)

    @property
    def is_namespace(self) -> bool:
        return self.path not in self.tree.paths

    @property
    def is_package(self) -> bool:
        return self.is_namespace or self.path.rpartition("/")[2].startswith("__init__.")

    @property
    def package(self) -> str:
        """What a relative import is relative to."""
        return self.name if self.is_package else self.name.rpartition(".")[0]

    @cached_property
    def source(self) -> Source:
        if self.path.endswith(COMPILED_SUFFIXES):
            raise Unresolved(f"{self.name} is compiled code ({self.path})")
        try:
            data = b"" if self.is_namespace else self.tree.read(self.path)
        except WheelError as error:
            raise Unresolved(str(error)) from error
        return self.sources.get(self.path, data)

    @property
    def scope(self) -> Scope:
        try:
            return self.source.file.scope
        except Unreadable as error:
            raise Unresolved(f"{self.path} {error}") from error

    def stub(self) -> "Module | None":
        path = self.path + "i"
        exists = path in self.tree.paths
        return Module(self.name, path, self.tree, self.sources) if exists else None


@dataclass(frozen=True)
class Site:
    """The statement or parameter where an expression is written."""

    module: Module
    line: int
    expression: ast.expr | None = None

    def __str__(self) -> str:
        return f"{self.module.path}:{self.line}"


class World:
    """The first tree is the wheel being read; the rest are the dependencies fetched so far."""

    def __init__(
        self, trees: Sequence[SourceTree], sources: SourceCache, searched: Collection[str] = ()
    ) -> None:
        self.trees = trees
        self.sources = sources
        self.wants_evidence = True
        """Whether to find all that may replace a None, which costs many times a reading."""
        self.trail: list[str] = []
        self.visited: dict[str, Module] = {}
        self.memo: dict[Hashable, Any] = {}
        self.is_guarded = True
        self.patches: dict[tuple[str, Site], None] = {}
        """Each name that was found to be changed by other code, with that code's place."""
        self._searched = searched
        self._modules: dict[str, Module | None] = {}
        self._active: set[Hashable] = set()
        self._steps = 0

    def is_builtin(self, name: str) -> bool:
        top = name.partition(".")[0]
        if top in FIELD_LIBRARIES:
            return self._find_in(self.trees[0], top) is None
        return top in sys.stdlib_module_names

    def find(self, name: str) -> Module | None:
        """The module if it is in a wheel at hand."""
        if name not in self._modules:
            found = [module for tree in self.trees if (module := self._find_in(tree, name))]
            # As in Python, a namespace package yields to a regular one.
            self._modules[name] = min(found, key=lambda module: module.is_namespace, default=None)
        return self._modules[name]

    def load(self, name: str) -> Module | None:
        """The module, asking for a dependency if one might hold it."""
        module = self.find(name)
        if module is None and name not in self._searched and self._may_be_elsewhere(name):
            raise NeedsDependency(name)
        return module

    def _may_be_elsewhere(self, name: str) -> bool:
        parents = [self.find(parent) for parent in ancestors(name)]
        nearest = next((parent for parent in reversed(parents) if parent), None)
        return nearest is None or nearest.is_namespace

    def _find_in(self, tree: SourceTree, name: str) -> Module | None:
        stem = name.replace(".", "/")
        paths = (f"{stem}/__init__.py", f"{stem}.py")
        path = next((path for path in paths if path in tree.paths), None)
        if path is None:
            prefixes = (f"{stem}.", f"{stem}/__init__.")
            path = min(
                (path for path in _compiled(tree) if path.startswith(prefixes)), default=None
            )
        if path is None and stem in tree.folders:
            path = stem
        return Module(name, path, tree, self.sources) if path else None

    def children(self, package: str) -> set[str]:
        """The names of the modules in a package, or of the top-level ones for ''."""
        prefix = package.replace(".", "/") + "/" if package else ""
        inside = (path for tree in self.trees for path in tree.paths if path.startswith(prefix))
        code = (path for path in inside if path.endswith((".py", *COMPILED_SUFFIXES)))
        names = {path[len(prefix) :].partition("/")[0].partition(".")[0] for path in code}
        return {name for name in names if name.isidentifier() and name != "__init__"}

    def step(self, text: str, site: Site) -> None:
        self.trail.append(f"{site}: {text}")

    def patched(self, name: str, site: Site) -> Site:
        if self.is_guarded:
            self.patches[name, site] = None
        return site

    def spend(self) -> None:
        self._steps += 1
        if self._steps > limits.EVALUATION_STEPS:
            raise OverBudget(f"it takes more than {limits.EVALUATION_STEPS} steps to evaluate")

    @contextmanager
    def aside(self) -> Iterator[None]:
        """For a side question, whose steps `--explain` leaves out."""
        length = len(self.trail)
        try:
            yield
        finally:
            del self.trail[length:]

    @contextmanager
    def unguarded(self) -> Iterator[None]:
        """For asking what a name is declared to be, with no search for code that changes it.

        Such a search asks this of many names, and each would start another. Nothing that is
        learnt here is kept for the reading itself.
        """
        if not self.is_guarded:
            yield
            return
        kept = self.memo, self._active, self.visited
        self.memo = self.memo.setdefault("unguarded", {})
        self._active, self.visited, self.is_guarded = set(), dict(self.visited), False
        try:
            with self.aside():
                yield
        finally:
            (self.memo, self._active, self.visited), self.is_guarded = kept, True

    def is_following(self, key: Hashable) -> bool:
        return key in self._active

    @contextmanager
    def following(self, key: Hashable, what: str, site: Site) -> Iterator[None]:
        """Guards against cycles and bottomless chains."""
        if key in self._active:
            raise Cycle(f"{what} is defined in terms of itself (a cycle)", site)
        if len(self._active) > limits.NESTING:
            raise OverBudget(f"its definition is nested more than {limits.NESTING} deep")
        self.spend()
        self._active.add(key)
        try:
            yield
        finally:
            self._active.discard(key)


@lru_cache(maxsize=4)
def _compiled(tree: SourceTree) -> list[str]:
    return [path for path in tree.paths if path.endswith(COMPILED_SUFFIXES)]


def ancestors(name: str) -> list[str]:
    """`a` and `a.b` for `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts))]
