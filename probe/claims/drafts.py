"""Markers in Markdown and HTML, each with the text that a reader sees before it.

Parsers lose positions, so every marker is numbered in the source before the source is rendered.
"""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from html.parser import HTMLParser
from itertools import count

from markdown_it import MarkdownIt

from probe.claims import figures
from probe.claims.statements import Statement
from probe.errors import InputError

# Also the near misses (smart dashes, no colon), so that they are reported.
_OPENING = re.compile(
    r"<!?[-\u2013\u2014]+\s*probe(?=\s*:|\s+[^\s>]+\s*==|(?:\s+[^\s>]+){0,2}\s*-->)", re.IGNORECASE
)
# Python refuses to convert thousands of digits; no character has a number this long.
_HUGE_REFERENCE = re.compile(r"&#\d{100,}")
_BODY = re.compile(r"\s*:\s*([^\s=]+)(?:\s*==\s*([^\s=]+))?\s+([^\s=]+)\s*")
_LINE_END = re.compile(r"\r\n?|\n")
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u200e\u200f\u2060\ufeff"))
_INLINE = {"a", "abbr", "b", "bdi", "big", "cite", "code", "data", "dfn", "em", "font", "i", "ins"}
_INLINE |= {"kbd", "mark", "samp", "small", "span", "strong", "time", "tt", "u", "var", "wbr"}
_VOID = {"br", "hr", "img", "input", "link", "meta", "wbr"}
_UNSEEN = {"script", "style", "template", "del", "s", "strike"}
_CODE = {"pre", "code", "script", "style", "textarea"}
_MALFORMED = "malformed marker: write <!-- probe: NAME==VERSION FACT -->, the version optional"


class _Page(HTMLParser):
    def __init__(self, stamp: str) -> None:
        super().__init__()
        self.numbered = re.compile(f"{stamp}([0-9]+)\ue001")
        self.seen = ""
        self.open: list[tuple[str, bool]] = []
        self.depths: Counter[str] = Counter()
        self.unseen_depth = 0
        self.markers: dict[int, tuple[str, str]] = {}
        self.examples: set[int] = set()

    def parse_html_declaration(self, i: int) -> int:
        # Browsers take `<![` for a comment, where some Pythons raise.
        if self.rawdata.startswith("<![", i):
            return self.parse_bogus_comment(i)
        return super().parse_html_declaration(i)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        style = (dict(attrs).get("style") or "").replace(" ", "").lower()
        unseen = tag in _UNSEEN or "hidden" in dict(attrs) or "display:none" in style
        if tag not in _VOID:
            self.open.append((tag, unseen))
            self.depths[tag] += 1
            self.unseen_depth += unseen
        if tag in ("sup", "sub"):
            self._see("^")
        elif tag not in _INLINE and not unseen:
            self.seen = ""

    def handle_endtag(self, tag: str) -> None:
        closed = None
        while self.depths[tag] and closed != tag:
            closed, unseen = self.open.pop()
            self.depths[closed] -= 1
            self.unseen_depth -= unseen
        if tag not in _INLINE | _UNSEEN | {"sup", "sub"}:
            self.seen = ""

    def handle_data(self, data: str) -> None:
        if self._within(_CODE):
            self.examples.update(map(int, self.numbered.findall(data)))
        if not self.unseen_depth:
            self._see(data.translate(_INVISIBLE))

    def handle_comment(self, data: str) -> None:
        match = re.match(rf"(?i)-*\s*probe{self.numbered.pattern}", data)
        if match and self._within({"pre"}):
            self.examples.add(int(match[1]))
        elif match:
            seen = "" if self.unseen_depth else self.seen
            self.markers[int(match[1])] = (data[match.end() :], seen)

    def _see(self, text: str) -> None:
        self.seen = (self.seen + text)[-figures.LOOK_BACK :]

    def _within(self, tags: Iterable[str]) -> bool:
        return any(self.depths[tag] for tag in tags)


def scan(text: str, *, html: bool) -> dict[int, Statement]:
    """The statements, by the offset of their markers."""
    # A text cannot hold its own hash, so nothing in it passes for a marker's number.
    stamp = f"\ue000{sha256(text.encode()).hexdigest()[:12]}"
    numbers = count()
    source = _OPENING.sub(lambda match: f"{match[0]}{stamp}{next(numbers)}\ue001", text)
    if not html:
        source = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)
    page = _Page(stamp)
    # Never closed: as in a browser, an unfinished tag or comment swallows the rest. Some Pythons
    # would try again from every `<` in it, in quadratic time.
    page.feed(_HUGE_REFERENCE.sub("\ufffd", source))
    line_starts = [0, *(match.end() for match in _LINE_END.finditer(text))]
    return {
        match.start(): _statement(bisect(line_starts, match.start()), page.markers.get(number))
        for number, match in enumerate(_OPENING.finditer(text))
        if number not in page.examples
    }


def _statement(line: int, marker: tuple[str, str] | None) -> Statement:
    if marker is None:
        cause = "it must open with <!-- and close with -->, outside any tag or other comment"
        return Statement(line=line, problem=f"malformed marker: {cause}")
    body = _BODY.fullmatch(marker[0].rstrip("-"))
    if not body:
        return Statement(line=line, problem=_MALFORMED)
    name, version, fact = body.groups()
    target = f"{name}=={version}" if version else name
    try:
        written = figures.last_value(marker[1], name)
    except InputError as error:
        return Statement(line=line, target=target, fact=fact, problem=str(error))
    return Statement(line=line, target=target, fact=fact, written=written)
