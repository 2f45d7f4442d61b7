"""Which files and functions of a package spell a name."""

import ast
import re
from collections.abc import Hashable, Iterable, Iterator

from probe.errors import WheelError
from probe.locate.engine.values import Class, Context, Function
from probe.locate.engine.world import Module, Site, SourceTree, World
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import FunctionNode, start
from probe.locate.syntax.outcomes import Unresolved

_WORD = re.compile(rb"(?:[.\"']|def |\b(?=[A-Z_]{2}))([A-Za-z_]\w*)")
# The attributes, functions and constants that each file names. Releases share most of their files.
_WORDS: dict[tuple[str, Hashable], bytes] = {}
_MOST_FILES = 20_000


def files_matching(name: str, pattern: str, home: Module) -> dict[str, bytes]:
    """The text, by path, of the files in `home`'s package that have the name and the pattern."""
    texts = ((path, _content(home.tree, path)) for path in sorted(_paths_with(name, home)))
    return {path: text for path, text in texts if re.search(pattern.encode(), text)}


def _paths_with(name: str, home: Module) -> Iterator[str]:
    tree, top = home.tree, home.name.partition(".")[0]
    wanted = f" {name} ".encode()
    if len(_WORDS) > _MOST_FILES:
        _WORDS.clear()
    for path in tree.paths:
        if path.endswith(".py") and path.startswith(f"{top}/"):
            key = path, tree.stamp(path)
            if key not in _WORDS:
                _WORDS[key] = b" ".join([b"", *set(_WORD.findall(_content(tree, path))), b""])
            if wanted in _WORDS[key]:
                yield path


def _content(tree: SourceTree, path: str) -> bytes:
    try:
        return tree.read(path)
    except WheelError as error:
        raise Unresolved(str(error)) from error


def modules_of(paths: Iterable[str], world: World) -> list[Module]:
    dotted = (
        path.removesuffix(".py").removesuffix("/__init__").replace("/", ".") for path in paths
    )
    return list(filter(None, map(world.find, dotted)))


def functions(module: Module, name: str, world: World) -> Iterator[Function]:
    """The functions and methods that spell the name."""
    source = module.source
    for statement in bindings.statements(source.tree.body):
        if not source.spells(name, statement):
            continue
        context = Context(world, Site(module, statement.lineno), start(statement))
        if isinstance(statement, FunctionNode):
            yield Function(statement, context)
        elif isinstance(statement, ast.ClassDef):
            holder = Class(statement, module, context)
            methods = (each for each in statement.body if isinstance(each, FunctionNode))
            yield from (
                Function(each, holder.inside(each), holder)
                for each in methods
                if source.spells(name, each)
            )
