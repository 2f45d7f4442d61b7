"""Markers in Markdown and HTML, each with the text that a reader sees before it.

Parsers lose positions, so every marker is numbered in the source before the source is rendered.
"""

import re
from bisect import bisect
from hashlib import sha256
from itertools import count
from typing import Literal, TypeVar

from probe.claims import figures, markdown
from probe.claims.page import Marker, Page
from probe.claims.statements import Statement
from probe.errors import InputError

Syntax = Literal["markdown", "mdx", "html"]
P = TypeVar("P", bound=Page)

# Also the near misses (smart dashes, no colon, a formatter's `{/_`), so that they are reported.
_OPENING = re.compile(
    r"(?:<!?[-\u2013\u2014]+|\{\s*/\\?[*_]+)\s*probe"
    r"(?=\s*:|\s+[^\s>]+\s*==|(?:\s+[^\s>]+){0,2}(?:\s+(?:calls|past))*\s*(?:-->|\*/))",
    re.IGNORECASE,
)
_MDX_MARKER = re.compile(r"\{\s*/\*+(\s*probe\ue000[^*{}<>]*)\*+/\s*\}", re.IGNORECASE)
# Python refuses to convert thousands of digits; no character has a number this long.
_HUGE_REFERENCE = re.compile(r"&#\d{100,}")
_BODY = re.compile(
    r"\s*:\s*([^\s=]+)(?:\s*==\s*([^\s=]+))?\s+([^\s=]+)((?:\s+(?i:calls|past)){0,2})\s*"
)
_LINE_END = re.compile(r"\r\n?|\n")


def has_marker(text: str) -> bool:
    return bool(_OPENING.search(text))


def write_marker(
    target: str, fact: str, *, calls: bool = False, past: bool = False, mdx: bool = False
) -> str:
    body = f"probe: {target} {fact}{' calls' if calls else ''}{' past' if past else ''}"
    return f"{{/* {body} */}}" if mdx else f"<!-- {body} -->"


def line_starts(text: str) -> list[int]:
    return [0, *(match.end() for match in _LINE_END.finditer(text))]


def read(text: str, syntax: Syntax, kind: type[P]) -> P:
    """The page that the text makes."""
    # A text cannot hold its own hash, so nothing in it passes for a marker's number.
    stamp = f"\ue000{sha256(text.encode()).hexdigest()[:12]}"
    numbers = count()
    source = _OPENING.sub(lambda match: f"{match[0]}{stamp}{next(numbers)}\ue001", text)
    # In any syntax, since some sites read .md files as MDX.
    source = _MDX_MARKER.sub(r"<!--\1-->", source)
    if syntax != "html":
        source = markdown.render(source, mdx=syntax == "mdx")
    page = kind(stamp)
    # Never closed: as in a browser, an unfinished tag or comment swallows the rest. Some Pythons
    # would try again from every `<` in it, in quadratic time.
    page.feed(_HUGE_REFERENCE.sub("\ufffd", source))
    return page


def scan(text: str, syntax: Syntax) -> dict[int, Statement]:
    """A statement for every marker, by its offset."""
    if not has_marker(text):
        return {}
    page, starts = read(text, syntax, Page), line_starts(text)
    said = {}
    for number, match in enumerate(_OPENING.finditer(text)):
        line = bisect(starts, match.start())
        comment = ("{/*", "*/}") if match[0].startswith("{") else ("<!--", "-->")
        if number in page.examples:
            said[match.start()] = Statement(line=line, in_code=True)
        else:
            said[match.start()] = _statement(line, page.markers.get(number), *comment)
    return said


def _statement(line: int, marker: Marker | None, opening: str, closing: str) -> Statement:
    if marker is None:
        cause = f"it must open with {opening} and close with {closing}"
        cause += ", outside any tag or other comment"
        return Statement(line=line, problem=f"malformed marker: {cause}")
    body = _BODY.fullmatch(marker.body.rstrip("-"))
    if not body:
        advice = f"write {opening} probe: NAME==VERSION FACT {closing}, the version optional"
        return Statement(line=line, problem=f"malformed marker: {advice}")
    name, version, fact, words = body.groups()
    target = f"{name}=={version}" if version else name
    try:
        written = figures.last_value(marker.seen, name)
    except InputError as error:
        return Statement(line=line, target=target, fact=fact, problem=str(error))
    return Statement(
        line=line,
        target=target,
        fact=fact,
        written=written,
        past="past" in words.lower(),
        calls="calls" in words.lower(),
        context=marker.spot.context(),
    )
