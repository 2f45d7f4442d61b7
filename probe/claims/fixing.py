"""Replacing the numbers of a draft. Every edit is read back, all of them in one scan."""

from dataclasses import dataclass, replace

from probe.claims import drafts, figures
from probe.claims.statements import Statement

_TRIES = 8
# Far from any real figure, and short enough to be read as one.
_FIRST_TRACER = 7_391_000_000_000


@dataclass(frozen=True)
class _Edit:
    start: int
    end: int
    new: str


def rewrite(text: str, numbers: dict[int, str], syntax: drafts.Syntax) -> tuple[str, set[int]]:
    """The text with new numbers for the statements at these positions, and those that took one.

    A number is left alone if it is not written in one piece, or if another statement shares it.
    """
    if not numbers:
        return text, set()
    draft = _Draft(text, syntax)
    readable = {position for position, new in numbers.items() if figures.is_number(new)}
    edits = {n: replace(place, new=numbers[n]) for n, place in draft.places(readable).items()}
    for _ in range(_TRIES):
        sound = draft.sound(edits)
        if len(sound) == len(edits):
            return draft.edited(edits), set(edits)
        edits = sound
    return text, set()


class _Draft:
    def __init__(self, text: str, syntax: drafts.Syntax) -> None:
        found = drafts.scan(text, syntax)
        self._text, self._syntax = text, syntax
        self._offsets, self._said = list(found), list(found.values())

    def places(self, positions: set[int]) -> dict[int, _Edit]:
        """The nearest match may be in a link's address, so each is tried with its own tracer."""
        ends = {position: self._offsets[position] for position in positions}
        found: dict[int, _Edit] = {}
        for _ in range(_TRIES):
            tries = {n: edit for n, end in ends.items() if (edit := self._tracer(n, end))}
            found |= self.sound(tries)
            ends = {n: edit.start for n, edit in tries.items() if n not in found}
        return found

    def _tracer(self, position: int, end: int) -> _Edit | None:
        old = figures.unquoted(self._said[position].written or "")
        start = self._text.rfind(old, self._offsets[position - 1] if position else 0, end)
        return None if start < 0 else _Edit(start, start + len(old), str(_FIRST_TRACER + position))

    def edited(self, edits: dict[int, _Edit]) -> str:
        pieces, done = [], 0
        for _, edit in sorted(edits.items()):
            pieces += [self._text[done : edit.start], edit.new]
            done = edit.end
        return "".join([*pieces, self._text[done:]])

    def sound(self, edits: dict[int, _Edit]) -> dict[int, _Edit]:
        """The edits that their own statements read back, and that disturb no other."""
        if not edits:
            return {}
        now = drafts.scan(self.edited(edits), self._syntax).values()
        if len(now) != len(self._said):
            return {}
        sound, nearest = dict(edits), min(edits)
        for position, (old, new) in enumerate(zip(self._said, now, strict=True)):
            if position in edits:
                old, nearest = _after(old, edits[position]), position
            if new != old:
                sound.pop(nearest, None)
        return sound


def _after(said: Statement, edit: _Edit) -> Statement:
    written = said.written or ""
    return replace(said, written=written.replace(figures.unquoted(written), edit.new, 1))
