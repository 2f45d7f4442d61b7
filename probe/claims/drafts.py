"""Markers in Markdown and HTML, each with the text that a reader sees before it.

Parsers lose positions, so every marker is numbered in the source before the source is rendered.
"""

import re
from html.parser import HTMLParser
from itertools import count

from probe.claims import figures
from probe.claims.statements import Statement
from probe.errors import InputError

# Also the near misses (smart dashes, no colon), so that they are reported.
_OPENING = re.compile(
    r"<!?[-\u2013\u2014]+\s*probe(?=\s*:|\s+[^\s>]+\s*==|(?:\s+[^\s>]+){0,2}\s*-->)", re.IGNORECASE
)
_NUMBERED = re.compile("\ue000(\\d+)\ue001")
_BODY = re.compile(r"\s*:\s*([^\s=]+)(?:\s*==\s*([^\s=]+))?\s+([^\s=]+)\s*")
_LINE_END = re.compile(r"\r\n?|\n")
_INVISIBLE = dict.fromkeys(map(ord, "\xad\u200b\u200e\u200f\u2060\ufeff"))
_INLINE = {"a", "abbr", "b", "bdi", "big", "cite", "code", "data", "dfn", "em", "font", "i", "ins"}
_INLINE |= {"kbd", "mark", "samp", "small", "span", "strong", "time", "tt", "u", "var", "wbr"}
_VOID = {"br", "hr", "img", "input", "link", "meta", "wbr"}
_UNSEEN = {"script", "style", "template", "del", "s", "strike"}
_CODE = {"pre", "code", "script", "style", "textarea"}
_MALFORMED = "malformed marker: write <!-- probe: NAME==VERSION FACT -->, the version optional"
_PLACES_TRIED = 8


class _Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.seen = ""
        self.open: list[tuple[str, bool]] = []
        self.markers: dict[int, tuple[str, str]] = {}
        self.examples: set[int] = set()

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        style = (dict(attrs).get("style") or "").replace(" ", "").lower()
        unseen = tag in _UNSEEN or "hidden" in dict(attrs) or "display:none" in style
        if tag not in _VOID:
            self.open.append((tag, unseen))
        if tag in ("sup", "sub"):
            self.seen += "^"
        elif tag not in _INLINE and not unseen:
            self.seen = ""

    def handle_endtag(self, tag: str) -> None:
        if self._within({tag}):
            while self.open.pop()[0] != tag:
                pass
        if tag not in _INLINE | _UNSEEN | {"sup", "sub"}:
            self.seen = ""

    def handle_data(self, data: str) -> None:
        if self._within(_CODE):
            self.examples.update(map(int, _NUMBERED.findall(data)))
        if not any(unseen for _, unseen in self.open):
            self.seen += data.translate(_INVISIBLE)

    def handle_comment(self, data: str) -> None:
        match = re.match(rf"(?i)-*\s*probe{_NUMBERED.pattern}", data)
        if match and self._within({"pre"}):
            self.examples.add(int(match[1]))
        elif match:
            hidden = any(unseen for _, unseen in self.open)
            self.markers[int(match[1])] = (data[match.end() :], "" if hidden else self.seen)

    def _within(self, tags: set[str]) -> bool:
        return any(tag in tags for tag, _ in self.open)


def scan(text: str, *, html: bool) -> dict[int, Statement]:
    """The statements, by the offset of their markers."""
    from markdown_it import MarkdownIt

    numbers = count()
    source = _OPENING.sub(lambda match: f"{match[0]}\ue000{next(numbers)}\ue001", text)
    if not html:
        source = MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(source)
    page = _Page()
    page.feed(source)
    page.close()
    return {
        match.start(): _statement(
            1 + len(_LINE_END.findall(text, 0, match.start())), page.markers.get(number)
        )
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


def rewrite(text: str, position: int, new: str, *, html: bool) -> str | None:
    """The text with one statement's value replaced, or None if it is not written in one piece."""
    found = scan(text, html=html)
    wanted = [each.written for each in found.values()]
    old, wanted[position] = wanted[position] or "", new
    end = list(found)[position]
    # The nearest match may be in a link's address, so each try is read back.
    for _ in range(_PLACES_TRIED):
        end = text.rfind(old, 0, end)
        if end < 0:
            break
        changed = text[:end] + new + text[end + len(old) :]
        if [each.written for each in scan(changed, html=html).values()] == wanted:
            return changed
    return None
