"""The changes that `diff` found, and the files that a command wrote."""

from itertools import groupby

from probe.discovery.view import untracked_blocks
from probe.model.readings import PackageReading, Reading, headlines
from probe.read.rework import ReworkedPlace
from probe.report import entries, phrases
from probe.report.blocks import (
    Block,
    Entries,
    Entry,
    Heading,
    Line,
    Paragraph,
    Span,
    Table,
    Tone,
    code,
    spans,
    view,
)
from probe.watch.results import NOT_LOCKED, Change, Comparison, MeaningChange, Written
from probe.watch.span_view import span_releases

_PLACES, _PLACES_IN_BRIEF = 6, 2
_FATES = {"changed": "", "added": " (new)", "removed": " (in the older release)"}
_RANKS = {"changed": 0, "reverted": 2, "moved": 3}


@view.register
def comparison(result: Comparison) -> list[Block]:
    """The verdict, what to act on, and then what stayed."""
    # Of several packages, what only moved is counted and not listed.
    is_brief = len(result.packages) > 1
    news = [each for each in result.changes if each.drift or not (is_brief and only_moved(each))]
    untracked = untracked_blocks(result.discovered or (), result.undiscovered or ())
    if result.discovered is not None and not untracked and not result.errors:
        untracked = [Paragraph("No change was found among the untracked bounds.")]
    counted = len(result.changes) - len(news)
    moved = tuple(each for each in news if each.kind == "moved" and not each.drift)
    return [
        Paragraph(verdict(result)),
        *change_blocks(tuple(each for each in news if each not in moved)),
        *_advice(result),
        *_reworked_blocks(result, is_brief),
        *meaning_blocks(result.meanings),
        *untracked,
        *change_blocks(moved),
        *([Paragraph(f"Only moved: {phrases.count(counted, 'fact')}.")] if counted else []),
        *headline_blocks(result),
    ]


def only_moved(change: Change) -> bool:
    """A move that brings or drops an environment variable is worth its whole entry."""
    sides = filter(None, (change.old_reading, change.new_reading))
    variables = {(each.env, each.effective.env if each.effective else None) for each in sides}
    return change.kind == "moved" and len(variables) == 1


def _advice(result: Comparison) -> list[Block]:
    is_acceptable = any(each.drift or each.is_doubt for each in result.changes)
    if not (result.of_snapshots and is_acceptable):
        return []
    check, accept = code("probe check"), code("probe snapshot")
    return [Paragraph([check, " finds the claims that this breaks, and ", accept, " accepts it."])]


def _reworked_blocks(result: Comparison, is_brief: bool) -> list[Block]:
    """Facts that one change touches share an entry."""
    groups: dict[tuple[str, tuple[ReworkedPlace, ...]], list[str]] = {}
    for each in result.reworked or ():
        releases = f"{each.package} {each.old_version} -> {each.new_version}"
        groups.setdefault((releases, each.places), []).append(each.fact)
    most = _PLACES_IN_BRIEF if is_brief else _PLACES
    listed = [
        Entry(releases, ", ".join(facts), places=_to_read(places, most))
        for (releases, places), facts in groups.items()
    ]
    title = Heading("Reworked: the same value, and other code that enforces it")
    return [title, Entries(("Releases", "Facts", "To read"), listed)] if listed else []


def _to_read(places: tuple[ReworkedPlace, ...], most: int) -> list[Line]:
    lines: list[Line] = [
        [code(f"{each.file}:{each.line}", "quiet"), " ", code(each.function), _FATES[each.change]]
        for each in places[:most]
    ]
    if rest := places[most:]:
        lines[-1] = [*lines[-1], f", and {len(rest)} more in the JSON"]
    return lines


def headline_blocks(result: Comparison) -> list[Block]:
    pairs = [(package, one) for package in result.packages for one in headlines(package.facts)]
    title = Heading("Headline bounds, as declared")
    if len(result.packages) > 1:
        rows: list[list[Line]] = [
            [f"{package.package} {package.version}", [code(one.name), ": ", entries.answer(one)]]
            for package, one in pairs
        ]
        rest = " gives the conditions, the model calls and the source."
        table = Table(("Release", phrases.DECLARED), rows)
        return [title, table, Paragraph([code("probe show NAME"), rest])]
    listed = [_headline(result, *pair) for pair in pairs]
    return [title, Entries(("Release", phrases.DECLARED, "Where"), listed)] if listed else []


def meaning_blocks(changes: tuple[MeaningChange, ...] | None) -> list[Block]:
    rows: list[list[Line]] = [
        [
            f"{one.package} {one.old_version} -> {one.new_version}",
            [code(one.name), ": ", *spans(entries.sentence(said))],
        ]
        for one in changes or ()
        for said in one.differences
    ]
    table = Table(("Releases", "What differs"), rows)
    return [Heading("Differences of meaning, which are not drift"), table] if rows else []


def change_blocks(changes: tuple[Change, ...]) -> list[Block]:
    """Changes of value come first, whatever their package, and what only moved comes last."""
    ordered = sorted(changes, key=lambda change: _RANKS.get(change.kind, 1))
    blocks: list[Block] = []
    for title, group in groupby(ordered, _releases):
        listed = [_entry(change) for change in group]
        blocks += [Heading(title), Entries(("Fact", "Change, as declared", "Where"), listed)]
    return blocks


def _releases(change: Change) -> str:
    if change.new_version == NOT_LOCKED:
        return f"{change.package} {change.old_version} is no longer locked"
    if change.old_version in (None, change.new_version):
        return f"{change.package} {change.new_version}"
    return f"{change.package} {change.old_version} -> {change.new_version}"


def _entry(change: Change) -> Entry:
    old, new = change.old_reading, change.new_reading
    tone: Tone = "bad" if change.kind == "unresolved" else "warning" if change.drift else "quiet"
    if old and change.new_version == NOT_LOCKED:
        was: Line = [Span("no longer locked", tone), f": was {phrases.answer(old)}"]
        said = [*phrases.owner(old), *phrases.notes(old)]
        return Entry([code(old.name)], was, said, entries.places(old))
    values = phrases.answer(new)
    if old and (old.answer != new.answer or old.value != new.value or change.kind == "unresolved"):
        values = f"{phrases.answer(old, unit=False)} -> {values}"
    elif old:
        values = f"{'back to' if change.kind == 'reverted' else 'still'} {values}"
    if change.since:
        values += f", since {change.since}"
    # A move is not the news, so it repeats only the notes that it brought.
    known = phrases.notes(old) if old and change.kind in ("moved", "reverted") else []
    fresh = [note for note in phrases.notes(new) if note not in known]
    notes = [*phrases.owner(new), *_between(change), *_members(change), *fresh, *_earlier(change)]
    if _has_conditions(change):
        notes += entries.conditions(new)
    summary: Line = [Span(change.kind, tone), f": {values}"]
    return Entry([code(new.name)], summary, notes, _places(old, new))


def _has_conditions(change: Change) -> bool:
    """Whether its entry gives them, so that the headline need not."""
    return change.drift and change.kind != "moved"


def _places(old: Reading | None, new: Reading) -> list[Line]:
    places = entries.places(new)
    if old is None or entries.places(old) == places:
        return places
    if old.file == new.file and places and not (old.effective or new.effective):
        return [[*places[0], Span(f" (was line {old.line})", "quiet")]]
    return entries.places(old, "was ") + entries.places(new, "now ")


def _between(change: Change) -> list[str]:
    # The unit may have been another then, but a statement is never "true".
    meaning = change.new_reading.meaning if change.new_reading.statement else None
    return [
        f"was {phrases.answer(span.reading('', meaning))} in {span_releases(span)}"
        + (f" (yanked: {', '.join(span.yanked)})" if span.yanked else "")
        for span in change.between or ()
    ]


def _members(change: Change) -> list[Line]:
    lines: list[Line] = [
        f"added {phrases.signature(member)}, which {phrases.measures(member)}"
        for member in change.added_members
    ]
    if isinstance(change.old, list) and isinstance(change.new, list):
        lines += [f"removed {name}" for name in change.old if name not in change.new]
    return lines


def _earlier(change: Change) -> list[str]:
    """What the old side said, where the two values alone would not explain the entry."""
    old, new = change.old_reading, change.new_reading
    if old is None:
        return ["there is no earlier reading"]
    if old.status == "unresolved":
        return [f"before: {note}" for note in phrases.notes(old)]
    if old.answer != new.answer:
        if old.replaced_by is None or not new.fingerprint:
            return []
        if old.replaced_by != new.replaced_by:
            return [f"before: {old.replaced_by}"]
        return ["the code behind that differs" if old.fingerprint else "no evidence was stored"]
    said = []
    if old.expression and new.expression and old.expression != new.expression:
        said += [f"was written {old.expression}", f"now written {new.expression}"]
    if old.env and old.env != new.env:
        said.append(f"env {old.env} no longer overrides it")
    return said


def _headline(result: Comparison, package: PackageReading, reading: Reading) -> Entry:
    notes = entries.notes(reading, result.allowance(package, reading.id))
    if any(each.new_reading is reading and _has_conditions(each) for each in result.changes):
        notes = notes[: len(notes) - len(entries.conditions(reading))]
    return Entry(
        f"{package.package} {package.version}",
        [code(reading.name), ": ", entries.answer(reading)],
        notes,
        entries.places(reading),
    )


def verdict(result: Comparison) -> Line:
    if not result.reworked:
        return _on_values(result)
    names = ", ".join(dict.fromkeys(each.package for each in result.reworked))
    facts = f" in {phrases.count(len(result.reworked), 'fact')}: {names}."
    return [*_on_values(result), " ", Span("Reworked", "warning"), facts]


def _on_values(result: Comparison) -> Line:
    drifted = [change for change in result.changes if change.drift]
    names = ", ".join(dict.fromkeys(change.package for change in drifted))
    drift: Line = [Span("Drift", "warning"), f" in {phrases.count(len(drifted), 'fact')}: {names}."]
    unresolved = sum(change.kind == "unresolved" for change in result.changes)
    if result.incomplete:
        causes = ((len(result.errors), "error"), (unresolved, "unresolved fact"))
        listed = ", ".join(phrases.count(number, noun) for number, noun in causes if number)
        rest = drift if drifted else ["Drift cannot be ruled out."]
        return [Span("Incomplete", "bad"), f": {listed}. ", *rest]
    if drifted:
        return [*drift, f" It cannot be ruled out in {unresolved} more."] if unresolved else drift
    return [Span("No drift", "good"), f" in {phrases.count(len(result.packages), 'package')}."]


@view.register
def written(result: Written) -> list[Block]:
    blocks: list[Block] = []
    if result.packages:
        rows = [
            (one.package, one.version, phrases.count(len(one.facts), "fact"))
            for one in result.packages
        ]
        blocks.append(Table(("Package", "Release", "Read"), rows))
    if result.written:
        blocks.append(Table(("Written",), [[[code(path)]] for path in result.written]))
    outcome = (
        f"Wrote {phrases.count(len(result.written), 'file')}."
        if result.written
        else "No file changed."
    )
    if result.incomplete:
        return [*blocks, Paragraph([Span("Incomplete", "bad"), f". {outcome}"])]
    return [*blocks, Paragraph(outcome)]
