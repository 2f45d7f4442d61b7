"""Modules that a name does not lead through, but that run on import and so could patch it.

They are only skimmed as text. One is parsed only if a line of it may change the name in question.
"""

import hashlib
import re
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from probe.errors import WheelError
from probe.locate.engine.world import Module, SourceTree, World, ancestors
from probe.locate.syntax.source import normalised

_IMPORT = re.compile(
    r"\n[ \t]*(?:from[ \t]+(\.*)([\w.]*)[ \t]+)?import[ \t]+(\([^()]{0,20000}\)|[^\n]*)"
)
_CHANGE = re.compile(
    r"\n[ \t]*+(?!self\.)("
    r"\w++[.\[][^\n=(]*+=(?!=)"
    r"|[\w.]++(?<=\.update)\("
    r"|setattr\([^,()]{0,200}+,[^,()]{0,200}+,"
    r"|del [^\n]*)"
)
_DOTTED = re.compile(r"[\w.]+")
_WORD = re.compile(r"\w+")


@dataclass(frozen=True)
class _Skimmed:
    imports: tuple[str, ...]
    """The names of what it may import. Not all of them are modules."""
    changes: frozenset[str]
    """The words in the targets of its stores."""


# Apart from the parsed files, so that skimming never pushes one of those out. Releases share most
# of their files, and the facts of one release share its packages.
_SKIMMED: dict[tuple[str, bool, bytes], _Skimmed] = {}
_MOST_SKIMMED = 5000
_SUSPECTS: WeakKeyDictionary[SourceTree, dict[Hashable, list[tuple[str, frozenset[str]]]]]
_SUSPECTS = WeakKeyDictionary()


def that_may_change(name: str, home: Module, world: World) -> list[Module]:
    """Among the modules that the packages above `home` import."""
    known = _SUSPECTS.setdefault(world.trees[0], {})
    suspects = []
    for package in filter(None, map(world.find, [*ancestors(home.package), home.package])):
        key = (package.name, *world.trees[1:])
        if key not in known:
            known[key] = [(each.name, _skim(each).changes) for each in _imported_by(package, world)]
        suspects += [module for module, changes in known[key] if name in changes]
    return list(filter(None, map(world.find, suspects)))


def _imported_by(package: Module, world: World) -> Iterator[Module]:
    top = package.name.partition(".")[0]
    for name in _skim(package).imports:
        module = world.find(name) if name.startswith(f"{top}.") else None
        if module:
            yield module


def _skim(module: Module) -> _Skimmed:
    data = _content(module)
    key = (module.name, module.is_package, hashlib.sha256(data).digest())
    if key not in _SKIMMED:
        if len(_SKIMMED) >= _MOST_SKIMMED:
            _SKIMMED.clear()
        text = "\n" + normalised(data.decode("utf-8-sig", errors="replace"))
        imports = tuple(dict.fromkeys(_imports(text, module))) if module.is_package else ()
        changes = frozenset(_WORD.findall(" ".join(_CHANGE.findall(text))))
        _SKIMMED[key] = _Skimmed(imports, changes)
    return _SKIMMED[key]


def _content(module: Module) -> bytes:
    if module.is_namespace or not module.path.endswith(".py"):
        return b""
    try:
        return module.tree.read(module.path)
    except WheelError:
        return b""


def _imports(text: str, package: Module) -> Iterator[str]:
    parts = package.name.split(".")
    for dots, source, listed in _IMPORT.findall(text):
        start = parts[: len(parts) + 1 - len(dots)] if dots else []
        base = ".".join(filter(None, [*start, source]))
        yield base
        yield from (f"{base}.{name}" if base else name for name in _DOTTED.findall(listed))
