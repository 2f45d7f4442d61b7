"""Blocks as text for a terminal or a log."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from probe.report.blocks import (
    Block,
    Entries,
    Heading,
    Line,
    Span,
    Table,
    Verbatim,
    spans,
    unstyled,
)
from probe.report.escaping import log_safe, visible

_ANSI = {"strong": "1", "quiet": "2", "good": "32", "warning": "1;33", "bad": "1;31"}
_GAP = 2
_NOTE_INDENT = 6

Word = list[Span]


@dataclass(frozen=True)
class TextWriter:
    width: int = 80
    colour: bool = False
    explain: bool = False

    def write(self, blocks: Sequence[Block]) -> str:
        lines: list[str] = []
        for before, block in zip([None, *blocks], blocks, strict=False):
            if before and not isinstance(before, Heading):
                lines.append("")
            lines += self._block(block)
        return log_safe("".join(f"{line}\n" for line in lines))

    def _block(self, block: Block) -> Iterator[str]:
        if isinstance(block, Verbatim):
            return iter(block.text.removesuffix("\n").split("\n"))
        if isinstance(block, Entries):
            return self._entries(block)
        if isinstance(block, Table):
            return self._table(block)
        if isinstance(block, Heading):
            return self._wrap([replace(span, tone="strong") for span in spans(block.line)], 0, 0)
        return self._wrap(block.line, 0, 0)

    def _entries(self, block: Entries) -> Iterator[str]:
        fitting = [n for entry in block.entries if (n := _length(entry.label)) <= self.width // 2]
        column = max(fitting, default=0)
        for entry in block.entries:
            if _length(entry.label) <= column:
                yield from self._row([entry.label, entry.summary], [column])
            else:
                yield from self._wrap(entry.label, _GAP, _GAP)
                yield from self._wrap(entry.summary, _NOTE_INDENT, _NOTE_INDENT)
            steps = [f"via {step}" for step in entry.steps] if self.explain else []
            for line in (*entry.notes, *entry.places, *steps):
                yield from self._wrap(line, _NOTE_INDENT, _NOTE_INDENT + _GAP)

    def _table(self, table: Table) -> Iterator[str]:
        rows = [[[Span(header, "quiet")] for header in table.headers], *table.rows]
        widths = [max(_length(row[n]) for row in rows) for n in range(len(table.headers) - 1)]
        for row in rows:
            yield from self._row(row, widths)

    def _row(self, cells: Sequence[Line], widths: list[int]) -> Iterator[str]:
        lead = " " * _GAP + "".join(
            self._paint(spans(cell)) + " " * (width - _length(cell) + _GAP)
            for cell, width in zip(cells, widths, strict=False)
        )
        indent = _GAP + sum(width + _GAP for width in widths)
        lines = list(self._wrap(cells[-1], indent, indent))
        if lines and lines[0].startswith(" " * indent):
            yield lead + lines.pop(0)[indent:]
        else:
            yield lead.rstrip()
        yield from lines

    def _wrap(self, line: Line, indent: int, hanging: int) -> Iterator[str]:
        """Break at spaces only, so that a file:line can be clicked or copied."""
        row: list[Span] = []
        for word in _words(line):
            if row and indent + _length(row) + 1 + _length(word) > self.width:
                yield self._indented(row, indent)
                row, indent = [], hanging
            row += [Span(" "), *word] if row else word
        if row:
            yield self._indented(row, indent)

    def _indented(self, row: list[Span], indent: int) -> str:
        # A long path gives up its indent, if that makes it fit.
        spare = self.width - _length(row)
        return " " * (spare if 0 <= spare < indent else indent) + self._paint(row)

    def _paint(self, row: list[Span]) -> str:
        return "".join(
            f"\x1b[{_ANSI[span.tone]}m{visible(span.text)}\x1b[0m"
            if self.colour and span.tone in _ANSI
            else visible(span.text)
            for span in row
        )


def _length(line: Line) -> int:
    return len(visible(unstyled(line)))


def _words(line: Line) -> list[Word]:
    words: list[Word] = [[]]
    for span in spans(line):
        # Only single spaces part words: a longer run may be part of a string's value.
        first, *rest = [span.text] if span.code else re.split("(?<! ) (?! )", span.text)
        words[-1].append(replace(span, text=first))
        words += [[replace(span, text=text)] for text in rest]
    return [word for word in words if unstyled(word)]
