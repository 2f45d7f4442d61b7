"""The wheels that one reading can see, the modules in them, and the steps taken so far."""

import ast
import importlib
import sys
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache, wraps
from importlib.util import resolve_name
from typing import Any, NamedTuple, TypeVar, TypeVarTuple, cast

from probe import limits
from probe.errors import WheelError
from probe.locate.engine.outcomes import Cycle, NeedsDependency, OverBudget, Unresolved
from probe.locate.engine.sources import Sources, SourceTree, Text
from probe.python.index import File, Scope
from probe.python.source import Unreadable

# Their behaviour is built in, so a class that uses them needs no further wheel.
FIELD_LIBRARIES = frozenset({"attr", "attrs", "pydantic", "pydantic_settings", "typing_extensions"})
COMPILED_SUFFIXES = (".so", ".pyd", ".pyc")
# Standard modules that are harmless to import, so that we can ask what their star exports.
_INSPECTABLE = frozenset(
    {"abc", "collections", "collections.abc", "dataclasses", "enum", "functools", "math", "typing"}
)
_Answer = TypeVar("_Answer")
_Question = TypeVarTuple("_Question")
_Query = TypeVar("_Query", bound=Callable[..., object])


@dataclass(frozen=True, eq=False)
class Module:
    """A world makes each one once."""

    name: str
    path: str
    """The file, or the folder of a namespace package."""
    tree: SourceTree = field(repr=False)
    sources: Sources = field(repr=False)

    @property
    def is_namespace(self) -> bool:
        return self.path not in self.tree.paths

    @property
    def is_package(self) -> bool:
        return self.is_namespace or self.path.rpartition("/")[2].startswith("__init__.")

    @property
    def is_compiled(self) -> bool:
        return self.path.endswith(COMPILED_SUFFIXES)

    @property
    def package(self) -> str:
        """What a relative import is relative to."""
        return self.name if self.is_package else self.name.rpartition(".")[0]

    @cached_property
    def file(self) -> File:
        """It can be decoded, and is not yet parsed."""
        if self.is_compiled:
            raise Unresolved(f"{self.name} is compiled code ({self.path})")
        try:
            data = b"" if self.is_namespace else self.tree.read(self.path)
            file = self.sources.get(self.path, data)
            _ = file.text
        except WheelError as error:
            raise Unresolved(str(error)) from error
        except Unreadable as error:
            raise Unresolved(f"{self.path} {error}") from error
        return file

    @cached_property
    def scope(self) -> Scope:
        try:
            return self.file.scope
        except Unreadable as error:
            raise Unresolved(f"{self.path} {error}") from error

    def stub(self) -> "Module | None":
        path = self.path + "i"
        exists = path in self.tree.paths
        return Module(self.name, path, self.tree, self.sources) if exists else None


class Site(NamedTuple):
    """The statement or parameter where an expression is written."""

    module: Module
    line: int
    expression: ast.expr | None = None

    def __str__(self) -> str:
        return f"{self.module.path}:{self.line}"


@dataclass
class _Memo:
    answers: dict[Hashable, tuple[object, list[str]]] = field(default_factory=dict)
    """Each with the steps that led to it."""
    active: set[Hashable] = field(default_factory=set)


class World:
    """The first tree is the wheel being read; the rest are the dependencies fetched so far."""

    def __init__(
        self, trees: Sequence[SourceTree], sources: Sources, searched: Collection[str] = ()
    ) -> None:
        self.trees = trees
        self.sources = sources
        self.wants_evidence = True
        """Whether to find all that may replace a None, which costs many times a reading."""
        self.trail: list[str] = []
        self.visited: dict[str, Module] = {}
        """The modules that the name has led through, and so are surely imported."""
        self.is_guarded = True
        self._searched = searched
        self._modules: dict[str, Module | None] = {}
        self._memos = {True: _Memo(), False: _Memo()}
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

    def module_at(self, path: str) -> Module | None:
        stem = path.removesuffix("i").removesuffix(".py").removesuffix("/__init__")
        return self.find(stem.replace("/", "."))

    def imported(self, importer: File, name: str, level: int) -> File | None:
        """Where an import leads, for the front end."""
        home = self.module_at(importer.path)
        full = absolute(name, level, home) if home else None
        if full and self.is_builtin(full):
            return _exports_of_builtin(full)
        module = self.find(full) if full else None
        return module.scope.file if module and not module.is_compiled else None

    def mentioning(self, piece: str, home: Module) -> list[Text]:
        """The files with that text, in the package of `home` and in the wheel being read."""
        tops = {(home.tree, home.name.partition(".")[0]): None}
        if home.tree is not self.trees[0]:
            tops |= {(self.trees[0], top): None for top in sorted(self.own_tops)}
        return [text for tree, top in tops for text in self.sources.mentioning(tree, top, piece)]

    @cached_property
    def own_tops(self) -> set[str]:
        """The top-level modules of the wheel being read."""
        return World(self.trees[:1], self.sources).children("")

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

    def spend(self) -> None:
        self._steps += 1
        if self._steps > limits.EVALUATION_STEPS:
            raise OverBudget(f"it takes more than {limits.EVALUATION_STEPS} steps to evaluate")

    def once(self, ask: Callable[[*_Question], _Answer], *question: *_Question) -> _Answer:
        """The cache of what depends on more than one file."""
        answers, key = self._memos[self.is_guarded].answers, (ask, *question)
        if known := answers.get(key):
            self.trail += known[1]
            return cast(_Answer, known[0])
        length = len(self.trail)
        answer = ask(*question)
        answers[key] = answer, list(dict.fromkeys(self.trail[length:]))
        return answer

    def restart(self) -> None:
        """Before the next reading. What names are declared to be holds for that one too."""
        self.trail, self.visited, self._steps = [], {}, 0
        self._memos[True] = _Memo()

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

        Such a search asks this of many names, and each would start another.
        """
        was_guarded, self.is_guarded = self.is_guarded, False
        try:
            with self.aside():
                yield
        finally:
            self.is_guarded = was_guarded

    @contextmanager
    def following(self, key: Hashable, what: str, site: Site) -> Iterator[None]:
        """Guards against cycles and bottomless chains."""
        active = self._memos[self.is_guarded].active
        if key in active:
            raise Cycle(f"{what} is defined in terms of itself (a cycle)", site)
        if len(active) > limits.NESTING:
            raise OverBudget(f"its definition is nested more than {limits.NESTING} deep")
        self.spend()
        active.add(key)
        try:
            yield
        finally:
            active.discard(key)


def per_world(ask: _Query) -> _Query:
    """`World.once` for each call of a function whose first argument has a `world`."""

    @wraps(ask)
    def cached(subject: Any, *rest: Hashable) -> object:
        return subject.world.once(ask, subject, *rest)

    return cast(_Query, cached)


@lru_cache(maxsize=4)
def _compiled(tree: SourceTree) -> list[str]:
    return [path for path in tree.paths if path.endswith(COMPILED_SUFFIXES)]


@cache
def _exports_of_builtin(name: str) -> File | None:
    """A stand-in that lists what `from name import *` binds, where that is known."""
    if name.replace(".v1", "") in ("pydantic", "pydantic.fields", "pydantic.main"):
        listed = ["BaseModel", "BaseSettings", "Field", "PrivateAttr"]
    elif name in _INSPECTABLE:
        held = vars(importlib.import_module(name))
        listed = [each for each in held.get("__all__", held) if not each.startswith("_")]
    else:
        return None
    return File(name, f"__all__ = {listed}".encode())


def absolute(name: str, level: int, importer: Module) -> str | None:
    """None if a relative import goes beyond the top-level package."""
    with suppress(ImportError):
        return resolve_name("." * level + name, importer.package)
    return None


def ancestors(name: str) -> list[str]:
    """`a` and `a.b` for `a.b.c`."""
    parts = name.split(".")
    return [".".join(parts[:count]) for count in range(1, len(parts))]
