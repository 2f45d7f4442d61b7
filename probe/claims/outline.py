"""The sentence that a marker is in, and the headings, cells and titles that it stands under."""

import re
from dataclasses import dataclass, field

from probe.claims.statements import MARK, Surroundings

_REACH = 500
_NEIGHBOURS = 50
_PREVIOUS = 3
SENTENCE_END = re.compile(r"(?<!\be\.g)(?<!\bi\.e)(?<!\bvs)[.!?][\"”')]*\s+(?=[A-Z])")
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_TITLES = {"summary", "caption", "figcaption", "legend", "dt"}
# The last two name the parameter that a component of API docs describes.
_LABELS = ("label", "title", "path", "body")
_LISTS = {"ul", "ol", "dl", "table", "blockquote"}
_NO_SCOPE = {"p", "br", "hr", "img", "input", "thead", "tbody", "tfoot", "header", "hgroup"}


@dataclass
class BlockText:
    """The text of one block, which is still growing when a marker in it is met."""

    text: str = ""


@dataclass
class _Scope:
    tag: str
    labels: list[BlockText] = field(default_factory=list)
    rows: list[list[BlockText]] = field(default_factory=list)


@dataclass(frozen=True)
class Spot:
    block: BlockText
    offset: int
    row: list[BlockText]
    labels: list[BlockText]
    header: list[BlockText]
    """The first row of its table."""
    headings: list[BlockText]
    """The last of the labels."""
    previous: list[BlockText]
    """The few blocks before it, or in a table the cells above it, nearest first."""

    def context(self) -> Surroundings:
        """Complete only once the whole page has been read."""
        before = self.block.text[max(0, self.offset - _REACH) : self.offset]
        after = self.block.text[self.offset + 1 : self.offset + _REACH]
        labels = [
            each for each in (*self.row[:_NEIGHBOURS], *self.labels) if each is not self.block
        ]
        return Surroundings(
            SENTENCE_END.split(before)[-1],
            SENTENCE_END.split(after)[0],
            tuple(text for each in labels if (text := each.text[:_REACH].strip())),
        )


class Outline:
    """Is told of each block's tags and text, in the order of the page."""

    def __init__(self) -> None:
        self._block = self._last = BlockText()
        self._previous: list[BlockText] = []
        self._scopes = [_Scope("")]
        self._headings: dict[int, BlockText] = {}

    def add(self, text: str) -> None:
        self._block.text += text
        if text.strip() and self._last is not self._block:
            self._previous = [self._last, *self._previous][:_PREVIOUS]
            self._last = self._block

    def mark(self) -> Spot:
        spot = self.spot()
        self.add(MARK)
        return spot

    def spot(self) -> Spot:
        labels = [label for scope in self._near() for label in scope.labels[-2:]]
        headings = list(reversed(self._headings.values()))
        rows = self._rows()
        header, row = (rows[0], rows[-1]) if rows else ([], [])
        labels = [*header[len(row) - 1 : len(row)], *labels, *headings]
        nearest = rows[-2 : -2 - _PREVIOUS : -1]
        above = [cell for each in nearest for cell in each[len(row) - 1 : len(row)]]
        before = self._previous if self._last is self._block else [self._last, *self._previous]
        previous = above if row else before[:_PREVIOUS]
        return Spot(self._block, len(self._block.text), row, labels, header, headings, previous)

    def start(self, tag: str, attributes: dict[str, str | None]) -> None:
        if tag == "br":
            self.add("\n")
        elif self._block.text.strip() or tag != "p":
            self._block = BlockText()
        if tag in _HEADINGS:
            level = _HEADINGS[tag]
            above = {n: text for n, text in self._headings.items() if n < level}
            self._headings = above | {level: self._block}
        elif tag in _TITLES:
            self._scopes[-1].labels[1:] = [self._block]
        elif tag == "tr":
            self._rows().append([])
        elif tag in ("td", "th"):
            for row in self._rows()[-1:]:
                row.append(self._block)
        elif tag not in _NO_SCOPE:
            self._scopes.append(_Scope(tag, [self._label(tag, attributes)]))

    def end(self, tag: str) -> None:
        if tag != "br":
            self._block = BlockText()
        tags = [scope.tag for scope in self._near()]
        if tag in tags:
            del self._scopes[-1 - tags.index(tag) :]

    def _label(self, tag: str, attributes: dict[str, str | None]) -> BlockText:
        """A tab's title, a definition's term, or the words that lead in to a list or table."""
        leads_in = self._last.text.rstrip().endswith(":") or self._scopes[-1].tag == "li"
        if tag == "dd" and self._scopes[-1].tag != "dl" and MARK not in self._last.text:
            leads_in = not self._last.text.rstrip().endswith(".")
        elif tag not in _LISTS:
            return BlockText(next(filter(None, map(attributes.get, _LABELS)), ""))
        return BlockText(SENTENCE_END.split(self._last.text[-_REACH:])[-1] if leads_in else "")

    def _near(self) -> list[_Scope]:
        """Innermost first. Tags that are never closed must not make a page slow to read."""
        return self._scopes[:-_NEIGHBOURS:-1]

    def _rows(self) -> list[list[BlockText]]:
        return next((scope.rows for scope in self._near() if scope.tag == "table"), [])
