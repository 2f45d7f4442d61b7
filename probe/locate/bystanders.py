"""Modules off the way to a literal that run on import all the same, and so could patch it.

They are only skimmed as text. One is parsed only if a line of it may change the name in question.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from weakref import WeakKeyDictionary

from probe.errors import WheelError
from probe.locate.world import Module, SourceTree, World, ancestors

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


# Kept apart from the parsed files, so that skimming never pushes one of those out.
_SKIMMED: WeakKeyDictionary[SourceTree, dict[str, _Skimmed]] = WeakKeyDictionary()


def that_may_change(name: str, home: Module, world: World) -> list[Module]:
    """Among the modules that the packages above `home` import."""
    key = (home.package, "bystanders")
    if key not in world.memo:
        packages = filter(None, map(world.find, [*ancestors(home.package), home.package]))
        imported = dict.fromkeys(each for one in packages for each in _imported_by(one, world))
        world.memo[key] = [(each, _skim(each).changes) for each in imported]
    return [module for module, changes in world.memo[key] if name in changes]


def _imported_by(package: Module, world: World) -> Iterator[Module]:
    top = package.name.partition(".")[0]
    for name in _skim(package).imports:
        module = world.find(name) if name.startswith(f"{top}.") else None
        if module:
            yield module


def _skim(module: Module) -> _Skimmed:
    known = _SKIMMED.setdefault(module.tree, {})
    if module.path not in known:
        text = _text(module)
        imports = tuple(dict.fromkeys(_imports(text, module))) if module.is_package else ()
        changes = frozenset(_WORD.findall(" ".join(_CHANGE.findall(text))))
        known[module.path] = _Skimmed(imports, changes)
    return known[module.path]


def _text(module: Module) -> str:
    if module.is_namespace or not module.path.endswith(".py"):
        return ""
    try:
        return "\n" + module.tree.read(module.path).decode("utf-8-sig", errors="replace")
    except WheelError:
        return ""


def _imports(text: str, package: Module) -> Iterator[str]:
    parts = package.name.split(".")
    for dots, source, listed in _IMPORT.findall(text):
        start = parts[: len(parts) + 1 - len(dots)] if dots else []
        base = ".".join(filter(None, [*start, source]))
        yield base
        yield from (f"{base}.{name}" if base else name for name in _DOTTED.findall(listed))
