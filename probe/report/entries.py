"""A reading as an entry of a report."""

from probe.model.readings import Reading
from probe.report import phrases
from probe.report.blocks import Entry, Line, Span, Tone, code

_TONES: dict[str, Tone] = {"found": "strong", "absent": "warning", "unresolved": "bad"}


def answer(reading: Reading) -> Span:
    return Span(phrases.answer(reading), _TONES[reading.status])


def places(reading: Reading, prefix: str = "") -> list[Line]:
    found = [(prefix, phrases.place(reading))]
    if effective := reading.effective:
        found.append((f"{prefix}effective: ", f"{effective.file}:{effective.line}"))
    return [[Span(words, "quiet"), code(place, "quiet")] for words, place in found if place]


def reading_entry(reading: Reading) -> Entry:
    return Entry(
        [code(reading.id)],
        [answer(reading)],
        [*phrases.notes(reading), *_members(reading)],
        places(reading),
        reading.via or (),
    )


def _members(reading: Reading) -> list[Line]:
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
