"""The defaults that look like bounds, and the untracked ones that `diff` saw change."""

from collections import Counter
from collections.abc import Sequence

from probe.discovery.results import Candidate, Discovery, UntrackedChange
from probe.model.results import Failure
from probe.report import entries, phrases
from probe.report.blocks import (
    Block,
    Entries,
    Entry,
    Heading,
    Line,
    Paragraph,
    Span,
    Verbatim,
    code,
    view,
)

# A generated client repeats one sentinel in a thousand signatures.
_UNREADABLE_SHOWN = 10
_CHANGES_SHOWN = 8


@view.register
def discovery(result: Discovery) -> list[Block]:
    if result.toml:
        # It holds only identifiers, and wrapping or escaping would break it.
        return [Verbatim(result.toml, markdown=f"```toml{result.toml}```\n")]
    blocks: list[Block] = [Heading(f"{result.package} {result.version}")]
    headers = ("Symbol", phrases.DECLARED, "Where")
    if result.candidates:
        blocks.append(Entries(headers, [_candidate(each) for each in result.candidates]))
    if result.unreadable and not result.omitted:
        first = result.unreadable[:_UNREADABLE_SHOWN]
        part = f" (the first {len(first)}; JSON has all)" if first != result.unreadable else ""
        blocks.append(Heading(f"Named like bounds, but not readable{part}"))
        blocks.append(Entries(headers, [_candidate(each) for each in first]))
    blocks += [Paragraph([Span("Not searched", "warning"), f": {why}"]) for why in result.skipped]
    total = phrases.count(len(result.candidates) + result.omitted, "candidate")
    shown = f"The first {len(result.candidates)} of " if result.omitted else ""
    unread = f", and {len(result.unreadable)} not readable" if result.unreadable else ""
    return [*blocks, Paragraph(f"{shown}{total}{unread}, chosen by name. {phrases.NOT_MEASURED}")]


def _candidate(candidate: Candidate) -> Entry:
    reading = candidate.reading
    summary = [Span(phrases.answer(reading), "strong"), Span(f" ({candidate.bounds})", "quiet")]
    if candidate.tracked:
        summary.append(Span(" tracked", "good"))
    return Entry([code(candidate.symbol)], summary, phrases.notes(reading), entries.places(reading))


def untracked_blocks(
    changes: Sequence[UntrackedChange], failures: Sequence[Failure]
) -> list[Block]:
    groups: dict[str, list[Entry]] = {}
    for change in changes[:_CHANGES_SHOWN]:
        title = f"Untracked in {change.package} {change.old_version} -> {change.new_version}"
        groups.setdefault(title, []).append(_change(change))
    blocks: list[Block] = []
    for title, group in groups.items():
        blocks += [Heading(title), Entries(("Symbol", "Change, as declared", "Where"), group)]
    if tail := Counter(change.kind for change in changes[_CHANGES_SHOWN:]):
        kinds = ", ".join(f"{number} {kind}" for kind, number in tail.items())
        blocks.append(Paragraph(f"And {tail.total()} more, which the JSON lists: {kinds}."))
    for failure in failures:
        said = f": {failure.package}: {failure.message}"
        blocks.append(Paragraph([Span("Not searched for untracked bounds", "warning"), said]))
    if groups:
        blocks.append(Paragraph("Untracked changes are information, not drift."))
    return blocks


def _change(change: UntrackedChange) -> Entry:
    old, new = change.old_reading, change.new_reading
    sides = [each for each in (old, new) if each.status != "absent"]
    summary: Line = [Span(change.kind, "quiet"), ": " + " -> ".join(map(phrases.answer, sides))]
    notes = phrases.notes(sides[-1]) + ([f"was {old.id}"] if old.id != new.id else [])
    places = entries.places(sides[-1], "was " if change.kind == "vanished" else "")
    return Entry([code(change.symbol)], summary, notes, places)
