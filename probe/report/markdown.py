"""Blocks as GitHub-flavoured Markdown."""

from collections.abc import Sequence

from probe.report import escaping
from probe.report.blocks import Block, Entries, Entry, Heading, Line, Table, Verbatim, spans


def write(blocks: Sequence[Block], *, explain: bool = False) -> str:
    return escaping.log_safe("\n".join(_block(block, explain) + "\n" for block in blocks))


def _block(block: Block, explain: bool) -> str:
    if isinstance(block, Verbatim):
        return block.markdown.removesuffix("\n")
    if isinstance(block, Entries):
        return _table(block.headers, [_entry(entry, explain) for entry in block.entries])
    if isinstance(block, Table):
        return _table(block.headers, [[_cell(cell) for cell in row] for row in block.rows])
    if isinstance(block, Heading):
        return f"### {inline(block.line)}"
    return escaping.markdown_line(inline(block.line))


def _entry(entry: Entry, explain: bool) -> list[str]:
    steps = [f"via {step}" for step in entry.steps] if explain else []
    return [_cell(entry.label), _cell(entry.summary, *entry.notes), _cell(*entry.places, *steps)]


def _table(headers: Sequence[str], rows: list[list[str]]) -> str:
    head = [[_cell(header) for header in headers], ["---"] * len(headers)]
    return "\n".join(f"| {' | '.join(row)} |" for row in head + rows)


def _cell(*lines: Line) -> str:
    return "<br>".join(inline(line, in_table=True) for line in lines)


def inline(line: Line, *, in_table: bool = False) -> str:
    """A line as escaped Markdown. There is no colour, so warnings and errors are bold."""
    pieces = []
    for span in spans(line):
        if span.code:
            pieces.append(escaping.markdown_code(span.text, in_table=in_table))
        elif span.tone in ("warning", "bad") and span.text:
            pieces.append(f"**{escaping.markdown(span.text)}**")
        else:
            pieces.append(escaping.markdown(span.text))
    return "".join(pieces)
