"""A draft as blocks of prose, in which every possible value knows its place in the source.

Parsers lose positions, so each value gets its offset as a tag before the source is rendered.
"""

import re
from dataclasses import dataclass
from itertools import chain, repeat

from probe.claims import drafts, figures
from probe.claims.outline import BlockText, Spot
from probe.claims.page import Page

VALUE_WORDS = ("none", "unlimited", *figures.SMALL, *figures.TENS, "hundred", "thousand")

_TAGGED = re.compile("\ue003([0-9]+)\ue004")
_TAG_ENDS = dict.fromkeys((0xE003, 0xE004), "\ufffd")
_VALUE = re.compile(
    # Syntax that a tag would break: HTML, references, the numbers of a list.
    r"</?[a-z][^<>]*>|&#?\w+;|\]\[\d+\]|\[\^?\d+\]:|\[\^\d+\]|^[ \t>*+-]*\d+[.)](?=\s)"
    rf"|(?<![^\W_])(?P<value>\d+(?=(?:m?s|k)\b)|(?:\d+|{'|'.join(VALUE_WORDS)})(?![^\W_]))",
    re.IGNORECASE | re.MULTILINE,
)
_FRONT_MATTER = re.compile(r"(?sm)\A(---|\+\+\+)[ \t]*\r?\n(?=[\w#\"'])(.*?)^\1[ \t]*\r?$")
FENCED = r"(?P<code>^[ \t]*(?P<fence>```|~~~)(?s:.*?)(?:^[ \t]*(?P=fence)|\Z))"
# What MDX runs, and a reader does not see: modules, comments and template strings.
_SCRIPT = re.compile(
    rf"{FENCED}|^(?:import|export) [^\r\n]*(?:\r?\n[^\r\n]+)*"
    r"|\{\s*/\*(?!\s*probe)[^*]*(?:\*(?!/)[^*]*)*\*/\s*\}|\{`[^`]*`\}",
    re.MULTILINE,
)
# A comment in these is shown as text, or is code.
_NO_PROSE = {"pre", "script", "style", "textarea", "title", "option", "samp"}


@dataclass(frozen=True)
class Passage:
    """A paragraph, item, heading or cell. Code spans keep their backticks."""

    text: str
    ends: dict[int, int]
    """From where a value ends in the text to where it ends in the source."""
    cells: tuple[tuple[str, str], ...]
    """The other cells of its row, each after the head of its column."""
    previous: tuple[str, ...]
    column: str
    leads: tuple[str, ...]
    """The terms, tabs and lead-ins that it stands under, nearest first."""
    headings: tuple[str, ...]

    @property
    def short_cells(self) -> list[tuple[str, str]]:
        """A long cell is a description, which may name any package, release or language."""
        return [(head, text) for head, text in self.cells if len(text) < 40]

    @property
    def labels(self) -> tuple[str, ...]:
        """What may name the setting that it describes."""
        return (*self.leads[:1], *self.headings[:1], *(text for _, text in self.cells))


@dataclass(frozen=True)
class Prose:
    passages: tuple[Passage, ...]
    title: str
    """The front matter, or the title of an HTML page."""
    text: str
    """All that a reader sees, code included."""
    sections: tuple[str, ...]
    """The headings below the first level."""


class ProsePage(Page):
    """Keeps all that is seen, and the spot of each block that has a tagged value."""

    def __init__(self, stamp: str) -> None:
        super().__init__(stamp)
        self.spots: dict[int, Spot] = {}
        self.pieces: list[str] = []
        self.title = ""
        self.sections: list[BlockText] = []

    @property
    def text(self) -> str:
        return _TAGGED.sub("", "".join(self.pieces))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        super().handle_starttag(tag, attrs)
        if tag in ("h2", "h3", "h4", "h5", "h6"):
            self.sections.append(self.outline.spot().block)
        self._edge(tag)

    def handle_endtag(self, tag: str) -> None:
        self._edge(tag)
        super().handle_endtag(tag)

    def _edge(self, tag: str) -> None:
        self.pieces.append(" ")
        if tag == "code" and not self.unseen_depth:
            self.outline.add("`")

    def _see(self, text: str) -> None:
        self.pieces.append(text)
        if self._within({"title"}):
            self.title += text
        if self._within(_NO_PROSE):
            return
        if _TAGGED.search(text):
            spot = self.outline.spot()
            self.spots.setdefault(id(spot.block), spot)
        super()._see(text)


def read(source: str, syntax: drafts.Syntax) -> Prose:
    front = _FRONT_MATTER.match(source)
    text = source.translate(_TAG_ENDS)
    text = _blank(front) + text[front.end() :] if front else text
    if syntax == "mdx":
        text = _SCRIPT.sub(_blank, text)
    page = drafts.read(_VALUE.sub(_tagged, text), syntax, ProsePage)
    page.close()
    title = f"{front[2] if front else ''}\n{_TAGGED.sub('', page.title)}"
    passages = tuple(map(_passage, page.spots.values()))
    return Prose(passages, title, page.text, tuple(map(_plain, page.sections)))


def _blank(match: re.Match[str]) -> str:
    """An `import` in a fenced block is an example, and stays."""
    return match[0] if match.lastgroup == "code" else re.sub(r"[^\r\n]", " ", match[0])


def _tagged(match: re.Match[str]) -> str:
    return f"{match[0]}\ue003{match.end()}\ue004" if match["value"] else match[0]


def _passage(spot: Spot) -> Passage:
    ends, removed = {}, 0
    for match in _TAGGED.finditer(spot.block.text):
        ends[match.start() - removed] = int(match[1])
        removed += len(match[0])
    heads = chain(map(_plain, spot.header), repeat(""))
    row = list(zip(heads, spot.row, strict=False))
    in_table = {id(each) for each in (*spot.header, spot.block)}
    leads = spot.labels[: len(spot.labels) - len(spot.headings)]
    return Passage(
        text=_TAGGED.sub("", spot.block.text),
        ends=ends,
        cells=tuple((head, _plain(cell)) for head, cell in row if cell is not spot.block),
        previous=tuple(_TAGGED.sub("", each.text[-200:]) for each in spot.previous),
        column=next((head for head, cell in row if cell is spot.block), ""),
        leads=tuple(_plain(each) for each in leads if each.text and id(each) not in in_table),
        headings=tuple(_plain(each) for each in spot.headings if each is not spot.block),
    )


def _plain(block: BlockText) -> str:
    return _TAGGED.sub("", block.text).strip()
