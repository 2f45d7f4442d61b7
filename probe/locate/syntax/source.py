"""One source file: its text, its tree, and excerpts of it."""

import ast
import re
import unicodedata
from bisect import bisect_left
from collections import OrderedDict, deque
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property, lru_cache
from importlib.util import decode_source

from probe.locate.syntax import bindings
from probe.locate.syntax.outcomes import Unresolved
from probe.python.index import File
from probe.python.source import Unreadable

# A tree takes about 40 times the memory of its text.
_KEPT_SOURCE_BYTES = 1_000_000
_PATTERNS_KEPT = 4096
_PLAIN = re.compile(r"(?:(?:[\w =:]|\\[^\w\\])(?![*?{]))+")
_GROUP = re.compile(r"\\.|\((?:\\.|[^()\\])*\)")
_SPANNING = (ast.stmt, ast.expr, ast.arg)
_literal = lru_cache(maxsize=_PATTERNS_KEPT)(re.escape)
_compiled = lru_cache(maxsize=_PATTERNS_KEPT)(re.compile)


class Source:
    """The tree is parsed on first use, so a look at the text alone is cheap."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self.file = File(path, data)
        self._bound: dict[ast.stmt, frozenset[str]] = {}
        # Line numbers that costly questions about this file alone have led to.
        self.answers: dict[tuple[str, str], int | None] = {}
        self._binders: dict[tuple[ast.stmt, ast.stmt, int], dict[str, list[int]]] = {}
        self._matched: dict[tuple[str, ...], list[int]] = {}
        self._matches: dict[str, bool] = {}

    @cached_property
    def written(self) -> str:
        try:
            return decode_source(self.data)
        except (SyntaxError, ValueError, LookupError) as error:
            raise Unresolved(f"{self.path} cannot be decoded: {error}") from error

    @cached_property
    def text(self) -> str:
        """For looking for names. Its lines are those of the file, but its columns may not be."""
        return normalised(self.written)

    @cached_property
    def lines(self) -> list[str]:
        return self.written.split("\n")

    @property
    def tree(self) -> ast.Module:
        try:
            return self.file.tree
        except Unreadable as error:
            raise Unresolved(f"{self.path} {error}") from error

    @cached_property
    def changes_on_import(self) -> list[tuple[ast.AST, ast.stmt]]:
        """The nodes that run on import and could change something, each with its statement."""
        kinds = (ast.Assign, ast.Attribute, ast.Call, ast.Global, ast.Subscript)
        return [pair for pair in bindings.run_on_import(self.tree) if isinstance(pair[0], kinds)]

    def matches(self, *patterns: str) -> bool:
        """A quick look at the text. Patterns that start with a literal are many times faster."""
        for pattern in patterns:
            if pattern not in self._matches:
                self._matches[pattern] = next(_starts(pattern, self.text), None) is not None
            if self._matches[pattern]:
                return True
        return False

    def spells(self, name: str, node: ast.stmt) -> bool:
        """Whether a statement's lines hold the name at all, which is cheaper than walking it."""
        return self._has(self._lines_matching((_literal(name),)), node.lineno, node)

    def holds(self, pattern: str, node: ast.stmt) -> bool:
        return self.holds_any((pattern,), node)

    def holds_any(self, patterns: Iterable[str], node: ast.stmt) -> bool:
        """Whether a match starts in a statement's lines, or in those of its decorators."""
        return self._has(self._lines_matching(tuple(patterns)), _first_line(node), node)

    @staticmethod
    def _has(numbers: list[int], first: int, node: ast.stmt | ast.expr | ast.arg) -> bool:
        found = bisect_left(numbers, first)
        return found < len(numbers) and numbers[found] <= (node.end_lineno or node.lineno)

    def _lines_matching(self, patterns: tuple[str, ...]) -> list[int]:
        if patterns not in self._matched:
            if len(patterns) == 1:
                line, at, lines = 1, 0, []
                for start in _starts(patterns[0], self.text):
                    line, at = line + self.text.count("\n", at, start), start
                    lines.append(line)
            else:
                lines = sorted(line for each in patterns for line in self._lines_matching((each,)))
            self._matched[patterns] = lines
        return self._matched[patterns]

    def walk_to(self, words: Collection[str], root: ast.AST) -> Iterator[ast.AST]:
        """As `ast.walk`, but leaving out every node whose lines hold none of the words."""
        lines = self._lines_matching(tuple(map(_literal, words)))
        pending = deque([root] if lines else [])
        while pending:
            node = pending.popleft()
            if isinstance(node, _SPANNING) and not self._has(lines, _first_line(node), node):
                continue
            yield node
            pending += ast.iter_child_nodes(node)

    def statements_at(self, line: int) -> list[ast.stmt]:
        """Those that hold the line, the outermost first."""
        found, block = [], self.tree.body
        while held := next((e for e in block if self._has([line], _first_line(e), e)), None):
            found.append(held)
            inner = [held.body] if isinstance(held, bindings.DEFINITIONS) else bindings.blocks(held)
            block = [each for part in inner for each in part]
        return found

    def binders(self, name: str, block: list[ast.stmt]) -> list[ast.stmt]:
        """The statements of a block that bind the name, or may through a star import."""
        if not block:
            return []
        key = (block[0], block[-1], len(block))
        if key not in self._binders:
            # Kept only once it is whole: a later reading would trust a part of it.
            index: dict[str, list[int]] = {}
            for at, statement in enumerate(block):
                for bound in self.bound_by(statement):
                    index.setdefault(bound, []).append(at)
            self._binders[key] = index
        places = self._binders[key]
        return [block[at] for at in sorted({*places.get(name, ()), *places.get(bindings.STAR, ())})]

    def bound_by(self, statement: ast.stmt) -> frozenset[str]:
        if statement not in self._bound:
            walrus = self.spells(":=", statement)
            self._bound[statement] = bindings.bound_by(statement, walrus=walrus)
        return self._bound[statement]

    def excerpt(self, node: ast.expr) -> str:
        """An expression as written, on one line, without comments and cut to length."""
        return self.file.excerpt(node)


def _first_line(node: ast.stmt | ast.expr | ast.arg) -> int:
    marks = getattr(node, "decorator_list", None)
    return (marks[0] if marks else node).lineno


def _starts(pattern: str, text: str) -> Iterator[int]:
    """Compiling a pattern costs more than most searches, so its plain start is looked for first."""
    start, is_whole = _plain_start(pattern)
    if is_whole:
        at = -1
        while (at := text.find(start, at + 1)) >= 0:
            yield at
    elif start in text:
        yield from (each.start() for each in _compiled(pattern).finditer(text))


@lru_cache(maxsize=_PATTERNS_KEPT)
def _plain_start(pattern: str) -> tuple[str, bool]:
    """The text that every match starts with, and whether the pattern is no more than that."""
    found = None if "|" in _GROUP.sub("", pattern) else _PLAIN.match(pattern)
    return (found[0].replace("\\", ""), found.end() == len(pattern)) if found else ("", False)


def normalised(text: str) -> str:
    """The text with its names as Python reads them: a full-width letter is the plain one."""
    if text.isascii() or unicodedata.is_normalized("NFKC", text):
        return text
    # Line by line, as an ASCII line then costs nothing.
    return "\n".join(unicodedata.normalize("NFKC", line) for line in text.split("\n"))


class SourceCache:
    """Keeps recent files by content, so one that many releases share is parsed once."""

    def __init__(self) -> None:
        self._sources: OrderedDict[tuple[str, bytes], Source] = OrderedDict()
        self._size = 0

    def get(self, path: str, data: bytes) -> Source:
        key = (path, data)
        if key not in self._sources:
            self._sources[key] = Source(path, data)
            self._size += len(data)
        self._sources.move_to_end(key)
        return self._sources[key]

    def trim(self) -> None:
        """Call between readings only: within one, a file's nodes must keep their identity."""
        while self._size > _KEPT_SOURCE_BYTES:
            (_, data), _ = self._sources.popitem(last=False)
            self._size -= len(data)
