"""A reading as an entry of a report."""

from probe.model.readings import Allowance, Reading
from probe.report import phrases
from probe.report.blocks import Entry, Line, Span, Tone, code

_TONES: dict[str, Tone] = {"found": "strong", "absent": "warning", "unresolved": "bad"}


def answer(reading: Reading) -> Span:
    return Span(phrases.answer(reading), _TONES[reading.status])


def places(reading: Reading, prefix: str = "") -> list[Line]:
    """Where the default is declared, and where its effective value is set."""
    found = [(prefix, phrases.place(reading))]
    if effective := reading.effective:
        found.append((f"{prefix}effective: ", f"{effective.file}:{effective.line}"))
    return [[Span(words, "quiet"), code(place, "quiet")] for words, place in found if place]


def sentence(text: str) -> Line:
    """Text in which backticks mark code. With an unpaired backtick, it stays plain."""
    pieces = text.split("`")
    if len(pieces) % 2 == 0:
        return text
    return [code(piece) if at % 2 else piece for at, piece in enumerate(pieces) if piece]


def conditions(reading: Reading) -> list[Line]:
    age = [phrases.last_checked(reading.last_checked_in)] if reading.last_checked_in else []
    return [*map(sentence, reading.conditions), *age]


def notes(reading: Reading, allowance: Allowance | None = None) -> list[Line]:
    allows = [phrases.allows(allowance)] if allowance else []
    return [*phrases.owner(reading), *allows, *phrases.notes(reading), *conditions(reading)]


def reading_entry(reading: Reading, allowance: Allowance | None = None) -> Entry:
    return Entry(
        [code(reading.name)],
        [answer(reading)],
        [*notes(reading, allowance), *_members(reading)],
        places(reading),
        reading.via or (),
    )


def _members(reading: Reading) -> list[Line]:
    """A line for each member that measures something, and one for all the rest."""
    members = reading.members or ()
    lines: list[Line] = [
        [code(one.name), f" {phrases.measures(one)} ", code(f"{one.file}:{one.line}", "quiet")]
        for one in members
        if one.measures
    ]
    if others := [member.name for member in members if not member.measures]:
        verb = "counts" if len(others) == 1 else "count"
        lines.append(f"{len(others)} {verb} nothing: {', '.join(others)}")
    return lines
