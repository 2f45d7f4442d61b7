"""The files of wheels: their trees, and a search of their text that tells which to parse."""

import itertools
from collections.abc import Collection, Hashable
from contextlib import suppress
from typing import Protocol
from weakref import WeakKeyDictionary

from probe import limits
from probe.errors import WheelError
from probe.python.modules import FileCache
from probe.python.source import Source, Unreadable

_KEPT_TEXT_BYTES = 24 * limits.MIB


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
        with suppress(WheelError, Unreadable):
            data = tree.read(path)
            self.content = data if data.isascii() else Source(path, data).normalised.encode()

    def may_store(self, attribute: str) -> bool:
        """Whether it has `x.attribute` on a line that could store it, for an `x` but `self`."""
        if self.content is None:
            return True
        if attribute not in self._stores:
            parts = self.content.split(f".{attribute}".encode())
            self._stores[attribute] = any(map(_may_be_target, parts, parts[1:]))
        return self._stores[attribute]

    def has_word(self, word: str) -> bool:
        """Whole, and not as a part of a longer name."""
        parts = (self.content or b"").split(word.encode())
        edges = (before[-1:] + after[:1] for before, after in itertools.pairwise(parts))
        return any(not any(chr(byte).isalnum() or chr(byte) == "_" for byte in e) for e in edges)

    def mentions(self, *pieces: str) -> bool:
        """Any of them."""
        if pieces not in self._mentions:
            content = self.content
            self._mentions[pieces] = content is None or any(e.encode() in content for e in pieces)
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
    """Every version of a package's files that was seen. Each is searched once for a piece."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, Hashable], Text] = {}
        self._texts: list[Text] = []
        self._releases: WeakKeyDictionary[SourceTree, set[Text]] = WeakKeyDictionary()
        self._found: dict[str, tuple[int, list[Text]]] = {}
        self.size = 0

    def add(self, tree: SourceTree, top: str) -> set[Text]:
        if tree not in self._releases:
            starts = (f"{top}/", f"{top}.py")
            paths = (path for path in tree.paths if path.startswith(starts) and path[-3:] == ".py")
            self._releases[tree] = {self._text(tree, path) for path in paths}
        return self._releases[tree]

    def _text(self, tree: SourceTree, path: str) -> Text:
        key = path, tree.stamp(path)
        if key not in self._known:
            text = self._known[key] = Text(tree, path)
            self._texts.append(text)
            self.size += len(text.content or b"")
        return self._known[key]

    def mentioning(self, piece: str) -> list[Text]:
        searched, found = self._found.get(piece, (0, []))
        wanted, new = piece.encode(), self._texts[searched:]
        found = found + [each for each in new if each.content is None or wanted in each.content]
        self._found[piece] = len(self._texts), found
        return found


class Sources(FileCache):
    """What lasts from one reading to the next. Releases share most of their files."""

    def __init__(self) -> None:
        super().__init__()
        self._corpora: dict[str, _Corpus] = {}

    def mentioning(self, tree: SourceTree, top: str, piece: str) -> list[Text]:
        """The files of a top-level package that hold a piece of text, in order."""
        corpus = self._corpora.setdefault(top, _Corpus())
        held = corpus.add(tree, top)
        return sorted(held.intersection(corpus.mentioning(piece)), key=lambda text: text.path)

    def trim(self) -> None:
        super().trim()
        if sum(each.size for each in self._corpora.values()) > _KEPT_TEXT_BYTES:
            self._corpora.clear()
