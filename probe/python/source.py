"""From bytes to a syntax tree, and back to excerpts."""

import ast
import io
import tokenize
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from importlib.util import decode_source

from probe import limits

# Twice what the densest code takes at the peak of parsing.
_PARSER_BYTES_PER_CHARACTER = 2000
# For bytes, since `str.translate` is many times slower once a text has one letter beyond ASCII.
_WORDS_ONLY = bytes(e if e > 127 or f"_{chr(e)}".isidentifier() else ord(" ") for e in range(256))


class Unreadable(Exception):
    """The file is not Python that can be read. The message follows its name."""


class Source:
    """It is parsed on first use. A search asks `words` first, and so parses few files."""

    def __init__(self, path: str, data: bytes) -> None:
        self.path = path
        self.data = data
        self._mentions: dict[str, bool] = {}

    @cached_property
    def text(self) -> str:
        try:
            return decode_source(self.data)
        except (SyntaxError, ValueError, LookupError) as error:
            raise Unreadable(f"cannot be decoded: {error}") from error

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    @cached_property
    def normalised(self) -> str:
        """With names as Python reads them: a full-width letter is the plain one."""
        return unicodedata.normalize("NFKC", self.text)

    @cached_property
    def words(self) -> set[str]:
        """Every name in it, along with the words of its strings and comments."""
        return set(self.normalised.encode(errors="replace").translate(_WORDS_ONLY).decode().split())

    def mentions(self, word: str) -> bool:
        """For one search of many files, this is cheaper than `words`. It may match a part."""
        if word not in self._mentions:
            self._mentions[word] = word in self.normalised
        return self._mentions[word]

    def lines_with(self, word: str) -> Iterator[int]:
        return lines_with(self.normalised, word)

    @property
    def tree(self) -> ast.Module:
        if isinstance(self._parsed, str):
            raise Unreadable(self._parsed)
        return self._parsed

    @cached_property
    def _parsed(self) -> ast.Module | str:
        try:
            return parse(self.text)
        except Unreadable as error:
            return str(error)

    def excerpt(self, node: ast.expr) -> str:
        """An expression as written, on one line, without comments and cut to length."""
        # Columns count bytes of UTF-8.
        rows = [e.encode(errors="replace") for e in self.lines[node.lineno - 1 : node.end_lineno]]
        rows[-1] = rows[-1][: node.end_col_offset]
        rows[0] = rows[0][node.col_offset :]
        text = b"\n".join(rows[:60]).decode(errors="replace")
        text = _on_one_line(text) if len(rows) > 1 else text
        if len(text) > limits.EXPRESSION_LENGTH:
            return text[: limits.EXPRESSION_LENGTH - 3] + "..."
        return text


def lines_with(text: str, word: str, line: int = 1) -> Iterator[int]:
    """Where it stands as a whole word, or `.word` as an attribute. The text starts at `line`."""
    counted, at = 0, -1
    while (at := text.find(word, at + 1)) >= 0:
        end = at + len(word)
        is_start = word[0] == "." or at == 0 or not f"_{text[at - 1]}".isidentifier()
        if is_start and (end == len(text) or not f"_{text[end]}".isidentifier()):
            line, counted = line + text.count("\n", counted, at), at
            yield line


def parse(text: str) -> ast.Module:
    try:
        return _parse_or_blame_memory(text)
    except SyntaxError as error:
        where = f"line {error.lineno}: " if error.lineno else ""
        raise Unreadable(f"cannot be parsed: {where}{error.msg}") from error
    except (ValueError, RecursionError) as error:
        why = "it is too large or too deeply nested, or is not text"
        raise Unreadable(f"cannot be parsed: {why}") from error


def _parse_or_blame_memory(text: str) -> ast.Module:
    """CPython's parser raises MemoryError for deep nesting too. Here that is a RecursionError.

    It is the nesting if the parser fails again with room to spare both before and after.
    """
    for _ in range(2):
        with suppress(MemoryError):
            return _parse(text)
        # The pages are never touched, so asking for them costs nothing.
        bytes(len(text) * _PARSER_BYTES_PER_CHARACTER + 16 * limits.MIB)
    raise RecursionError


def _parse(text: str) -> ast.Module:
    with warnings.catch_warnings():
        # A stranger's invalid escape sequence is not our user's concern.
        warnings.simplefilter("ignore")
        try:
            return ast.parse(text)
        except IndentationError:
            raise
        except SyntaxError:
            from probe.python.newer import as_older_syntax

            return ast.parse(as_older_syntax(text))


def _on_one_line(text: str) -> str:
    rows = text.split("\n")
    with suppress(tokenize.TokenError, SyntaxError):
        for token in tokenize.generate_tokens(io.StringIO(f"(\n{text}\n)").readline):
            if token.type == tokenize.COMMENT:
                row, column = token.start
                rows[row - 2] = rows[row - 2][:column]
    joined = ""
    for line in filter(None, (row.strip().removesuffix("\\").strip() for row in rows)):
        if line[0] in ")]}":
            joined = joined.removesuffix(",") + line
        else:
            joined += line if not joined or joined[-1] in "([{" else f" {line}"
    return joined
