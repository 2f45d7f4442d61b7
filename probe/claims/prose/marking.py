"""Putting markers after values. Every one is read back as `check` will read it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from probe.claims import drafts
from probe.claims.prose.passages import ProsePage
from probe.claims.statements import Statement

# What closes around a value: emphasis, a code span, a link, an inline element.
_CLOSING = re.compile(r"(?:\)?`+|[*_]+|\]\([^()\s]*\)|\)?</(?:code|strong|em|b|i|a|span|tt|kbd)>)*")


@dataclass(frozen=True)
class Insertion:
    end: int
    """Where the value ends in the source."""
    written: str
    marker: str


Places = dict[Insertion, int]


def insert(
    text: str, wanted: Sequence[Insertion], syntax: drafts.Syntax
) -> tuple[str, dict[Insertion, Statement]]:
    """The text with each marker that reads back well, and what `check` then makes of these."""
    seen, said = drafts.read(text, syntax, ProsePage).text, list(drafts.scan(text, syntax).values())

    def read(placed: Places) -> tuple[dict[Insertion, Statement], bool]:
        """The markers that get their values, and whether the page and its claims are as before."""
        marked, offsets = _edited(text, placed)
        now = drafts.scan(marked, syntax)
        new = {each: now.pop(offset, Statement(line=0)) for each, offset in offsets.items()}
        good = {each: one for each, one in new.items() if one.written == each.written}
        return good, [*now.values()] == said and drafts.read(marked, syntax, ProsePage).text == seen

    def place(done: Places, more: Places) -> Places:
        """A marker that misses is known at once. Only one that does harm is sought by halving."""
        good, is_harmless = read(done | more)
        if is_harmless and len(good) == len(done | more):
            return done | more
        if len(items := [each for each in more.items() if each[0] in good]) < len(more):
            return place(done, dict(items))
        half = len(items) // 2
        return place(place(done, dict(items[:half])), dict(items[half:])) if half else done

    # Outside what closes, or else inside.
    placed = place({}, {e: match.end() for e in wanted if (match := _CLOSING.match(text, e.end))})
    placed = place(placed, {each: each.end for each in wanted if each not in placed})
    return _edited(text, placed)[0], read(placed)[0]


def _edited(text: str, placed: Places) -> tuple[str, Places]:
    """The new text, and the offset of each marker in it."""
    pieces, offsets, done, added = [], {}, 0, 0
    for each in sorted(placed, key=placed.__getitem__):
        pieces += [text[done : placed[each]], each.marker]
        offsets[each], done, added = placed[each] + added, placed[each], added + len(each.marker)
    return "".join([*pieces, text[done:]]), offsets
