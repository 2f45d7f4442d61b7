"""What a report says, apart from its format. Text here is raw: the writers escape it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import singledispatch
from typing import Literal

from probe.model.results import Result

Tone = Literal["plain", "strong", "quiet", "good", "warning", "bad"]


@dataclass(frozen=True)
class Span:
    text: str
    tone: Tone = "plain"
    code: bool = False
    """Never broken across lines, and a code span in Markdown."""


Line = Sequence[str | Span]
"""A string, or pieces that are joined with nothing between them."""


def code(text: str, tone: Tone = "plain") -> Span:
    return Span(text, tone, code=True)


def spans(line: Line) -> list[Span]:
    pieces = [line] if isinstance(line, str) else line
    return [Span(piece) if isinstance(piece, str) else piece for piece in pieces]


def unstyled(line: Line) -> str:
    return "".join(span.text for span in spans(line))


@dataclass(frozen=True)
class Heading:
    line: Line


@dataclass(frozen=True)
class Paragraph:
    line: Line


@dataclass(frozen=True)
class Entry:
    label: Line
    summary: Line
    notes: Sequence[Line] = ()
    places: Sequence[Line] = ()
    steps: Sequence[str] = ()
    """How the answer was reached; shown only on request."""


@dataclass(frozen=True)
class Entries:
    """A list in a terminal, where paths are too long for a column; a table in Markdown."""

    headers: tuple[str, str, str]
    """For the label, the summary with its notes, and the places."""
    entries: Sequence[Entry]


@dataclass(frozen=True)
class Table:
    """Short cells in columns. In a terminal, only the last column wraps."""

    headers: Sequence[str]
    rows: Sequence[Sequence[Line]]


@dataclass(frozen=True)
class Verbatim:
    """Text to paste, which its maker has made safe. It is neither wrapped nor escaped."""

    text: str
    markdown: str


Block = Heading | Paragraph | Entries | Table | Verbatim


@singledispatch
def view(result: Result) -> list[Block]:
    """The blocks for a result. Each feature's `view` module registers its own."""
    return []
