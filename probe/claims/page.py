"""What a reader sees of a page of HTML, and where its numbered markers are."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from html.parser import HTMLParser

from probe.claims import figures
from probe.claims.markdown import VOID
from probe.claims.outline import Outline, Spot

_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u200e\u200f\u2060\ufeff"))
_INLINE = {"a", "abbr", "b", "bdi", "big", "cite", "code", "data", "dfn", "em", "font", "i", "ins"}
_INLINE |= {"kbd", "mark", "samp", "small", "span", "strong", "time", "tt", "u", "var", "wbr"}
_UNSEEN = {"script", "style", "template", "del", "s", "strike"}
_CODE = {"pre", "code", "script", "style", "textarea"}


@dataclass(frozen=True)
class Marker:
    body: str
    seen: str
    """The text right before it."""
    spot: Spot


class Page(HTMLParser):
    def __init__(self, stamp: str) -> None:
        super().__init__()
        self.numbered = re.compile(f"{stamp}([0-9]+)\ue001")
        self.seen = ""
        self.open: list[tuple[str, bool]] = []
        self.depths: Counter[str] = Counter()
        self.unseen_depth = 0
        self.markers: dict[int, Marker] = {}
        self.outline = Outline()
        self.examples: set[int] = set()

    def parse_html_declaration(self, i: int) -> int:
        # Browsers take `<![` for a comment, where some Pythons raise.
        if self.rawdata.startswith("<![", i):
            return self.parse_bogus_comment(i)
        return super().parse_html_declaration(i)

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        style = (dict(attrs).get("style") or "").replace(" ", "").lower()
        unseen = tag in _UNSEEN or "hidden" in dict(attrs) or "display:none" in style
        if tag not in VOID:
            self.open.append((tag, unseen))
            self.depths[tag] += 1
            self.unseen_depth += unseen
        if tag in ("sup", "sub"):
            self._see("^")
        elif tag not in _INLINE and not unseen:
            self.seen = ""
            self.outline.start(tag, dict(attrs))

    def handle_endtag(self, tag: str) -> None:
        closed = None
        while self.depths[tag] and closed != tag:
            closed, unseen = self.open.pop()
            self.depths[closed] -= 1
            self.unseen_depth -= unseen
        if tag not in _INLINE | _UNSEEN | {"sup", "sub"}:
            self.seen = ""
            self.outline.end(tag)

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
            self.markers[int(match[1])] = Marker(data[match.end() :], seen, self.outline.mark())

    def _see(self, text: str) -> None:
        self.seen = (self.seen + text)[-figures.LOOK_BACK :]
        self.outline.add(text)

    def _within(self, tags: Iterable[str]) -> bool:
        return any(self.depths[tag] for tag in tags)
