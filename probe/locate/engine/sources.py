"""The files of wheels: their trees, and a search of their text that tells which to parse."""

import gc
from collections.abc import Collection, Hashable
from contextlib import suppress
from typing import Protocol

from probe.errors import WheelError
from probe.python.modules import FileCache
from probe.python.source import Source, Unreadable, lines_with

_OBJECTS_KEPT = 1_500_000


class SourceTree(Protocol):
    """A distribution's files, by the paths at which they would be installed."""

    package: str
    version: str

    @property
    def paths(self) -> Collection[str]: ...

    @property
    def folders(self) -> Collection[str]: ...

    @property
    def requirements(self) -> list[str]: ...

    def read(self, path: str) -> bytes: ...

    def stamp(self, path: str) -> Hashable:
        """Differs between files of different content, and is cheaper than reading them."""

    def __hash__(self) -> int: ...


class Text:
    """A file that is only searched. If it cannot be read, it may mention anything."""

    def __init__(self, tree: SourceTree, path: str) -> None:
        self.path = path
        self.content: bytes | None = None
        self._stores: dict[str, bool] = {}
        self._mentions: dict[tuple[str, ...], bool] = {}
        self._lines: dict[str, bytes] = {}
        with suppress(WheelError, Unreadable):
            data = tree.read(path)
            self.content = data if data.isascii() else Source(path, data).normalised.encode()

    def _lines_with(self, word: str) -> bytes:
        """So that the whole file is searched once for a word, and not for each form of it."""
        if word not in self._lines:
            content, lines, end = self.content or b"", [], 0
            while end < len(content) and (at := content.find(word.encode(), end)) >= 0:
                end = content.find(b"\n", at) + 1 or len(content)
                lines.append(content[content.rfind(b"\n", 0, at) + 1 : end])
            self._lines[word] = b"".join(lines)
        return self._lines[word]

    def may_store(self, attribute: str) -> bool:
        """Whether it has `x.attribute` on a line that could store it, for an `x` but `self`."""
        if self.content is None:
            return True
        if attribute not in self._stores:
            parts = self._lines_with(attribute).split(f".{attribute}".encode())
            self._stores[attribute] = any(map(_may_be_target, parts, parts[1:]))
        return self._stores[attribute]

    def has_word(self, word: str) -> bool:
        """Whole, and not as a part of a longer name."""
        return any(lines_with(self._lines_with(word).decode(), word))

    def mentions(self, *pieces: str, holding: str = "") -> bool:
        """Any of them. `holding` is a word that each one has."""
        if pieces not in self._mentions:
            text = self.content and self._lines_with(holding) if holding else self.content
            self._mentions[pieces] = text is None or any(e.encode() in text for e in pieces)
        return self._mentions[pieces]


def _may_be_target(before: bytes, after: bytes) -> bool:
    head, tail = before[before.rfind(b"\n") + 1 :], after.partition(b"\n")[0].strip()
    if head.endswith(b"self") or after[:1].isalnum() or tail.startswith((b"_", b"(", b".", b"==")):
        return False
    is_assigned = tail.lstrip(b"+-*/%|&^<> ").startswith(b"=") or (
        tail.startswith((b",", b")", b"]", b":", b"[")) and b" = " in tail
    )
    return is_assigned or head.lstrip().startswith(b"del ")


class _Corpus:
    """A top-level package in one release after another. Only the files that differ are read."""

    def __init__(self) -> None:
        self._tree: SourceTree | None = None
        self._known: dict[tuple[str, Hashable], Text] = {}
        self._texts: set[Text] = set()
        self._found: dict[str, tuple[set[Text], list[Text]]] = {}
        """By piece, the files that were searched, and those that hold it."""

    def move_to(self, tree: SourceTree, top: str) -> None:
        if tree is not self._tree:
            starts = (f"{top}/", f"{top}.py")
            paths = (path for path in tree.paths if path.startswith(starts) and path[-3:] == ".py")
            keys = ((path, tree.stamp(path)) for path in paths)
            self._known = {key: self._known.get(key) or Text(tree, key[0]) for key in keys}
            self._found = {key: e for key, e in self._found.items() if e[0] is self._texts}
            self._tree, self._texts = tree, set(self._known.values())

    def mentioning(self, piece: str) -> list[Text]:
        searched, found = self._found.get(piece, (set(), []))
        if searched is not self._texts:
            wanted, unseen = piece.encode(), self._texts - searched
            new = (each for each in unseen if each.content is None or wanted in each.content)
            found = sorted([*self._texts.intersection(found), *new], key=lambda text: text.path)
            self._found[piece] = self._texts, found
        return found


class Sources(FileCache):
    """What lasts from one reading to the next. Releases share most of their files."""

    def __init__(self) -> None:
        super().__init__()
        self._corpora: dict[tuple[str, str], _Corpus] = {}
        self._package = ""

    def mentioning(self, tree: SourceTree, top: str, piece: str) -> list[Text]:
        """The files of a top-level package that hold a piece of text, in order."""
        corpus = self._corpora.setdefault((tree.package, top), _Corpus())
        corpus.move_to(tree, top)
        return corpus.mentioning(piece)

    def turn_to(self, package: str) -> None:
        """Before each new world, once the last is out of use."""
        # A worker's collector is off. A world is full of cycles, and is the only young garbage. A
        # collection also visits each tree that is still kept, and most are gone if it waits.
        if gc.get_count()[0] > _OBJECTS_KEPT:
            gc.collect(0)
        # Only releases of one package share files.
        if package != self._package:
            self._package, self._corpora = package, {}
