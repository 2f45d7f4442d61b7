"""Which files of a package spell a name, without parsing any."""

import re
from collections.abc import Hashable, Iterator

from probe.errors import WheelError
from probe.locate.engine.world import Module, SourceTree
from probe.locate.syntax.outcomes import Unresolved

_WORD = re.compile(rb"(?:[.\"']|def )([A-Za-z_]\w*)")
# The attributes and functions that each file names. Releases share most of their files.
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
