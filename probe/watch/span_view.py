"""A history's spans, in words."""

from probe.model.readings import Origin, Status
from probe.report import entries, phrases
from probe.report.blocks import Block, Heading, Line, Paragraph, Span, Table, code, spans, view
from probe.watch.results import Timeline
from probe.watch.spans import FactHistory, Redefinition, ValueSpan


def fact_answer(
    fact: FactHistory, span: ValueSpan, release: str | None = None, *, unit: bool = True
) -> str:
    """A span's answer with its meaning in one release, or else with what holds of all of it."""
    if fact.statement:
        return stated(fact.statement, span.status)
    meaning = fact.meaning_at(release) if release else fact.meaning_of(span)
    return phrases.answer(span.reading(fact.id, meaning), unit=unit)


def stated(statement: str, status: Status) -> str:
    """A bare "absent" beside the setting's name would say that the setting is."""
    return {"absent": "no sign that ", "unresolved": "not known whether "}.get(
        status, ""
    ) + statement


def redefined(change: Redefinition) -> str:
    return "is set in another way" if change.is_rename else "changed its meaning"


def start_of(release: str, dependency: Origin | None) -> str:
    return f"{release} (with {dependency.package} {dependency.version})" if dependency else release


def span_releases(span: ValueSpan) -> str:
    start = start_of(span.first, span.dependency)
    return start if span.first == span.last else f"{start} to {span.last}"


def unread(before: str) -> str:
    return f"releases before {before} were not read"


@view.register
def timeline(result: Timeline) -> list[Block]:
    blocks: list[Block] = []
    for fact in result.facts:
        earlier = (None, *fact.spans[:-1])
        rows = [_row(fact, *pair) for pair in zip(earlier, fact.spans, strict=True)]
        headers = ("Releases", "From", "In the code" if fact.statement else phrases.DECLARED)
        blocks += [Heading([f"{result.package} ", *_title(fact)]), Table(headers, rows)]
        blocks += map(_redefinition, fact.meanings or ())
    if result.facts:
        # A span that a dependency began shares its first release with the one before.
        number = sum(span.releases - bool(span.dependency) for span in result.facts[0].spans)
        total = phrases.count(number, "release")
        if result.unread_before:
            rest = f": {unread(result.unread_before)}, so the first span may begin earlier."
            blocks.append(Paragraph([Span("Partial", "warning"), rest]))
        blocks.append(Paragraph([Span(f"{total}. {phrases.NOT_MEASURED}", "quiet")]))
    return blocks


def _redefinition(change: Redefinition) -> Paragraph:
    day = f" ({change.uploaded})" if change.uploaded else ""
    lead = f"From {change.previous_release} to {change.release}{day} it {redefined(change)}."
    said = spans(entries.sentence(" ".join(change.differences)))
    return Paragraph([Span(lead, "strong"), " ", *said])


def _title(fact: FactHistory) -> list[str | Span]:
    if fact.meaning is None or fact.name == fact.id:
        return [code(fact.id)]
    return [code(fact.name), " of ", code(fact.meaning.entry), f" (its id is {fact.id})"]


def _row(fact: FactHistory, before: ValueSpan | None, span: ValueSpan) -> list[Line]:
    answer = fact_answer(fact, span)
    notes = "; ".join(_notes(before, span))
    return [
        span_releases(span),
        span.uploaded or "unknown",
        [
            Span(answer, "bad" if span.status == "unresolved" else "strong"),
            Span(f" ({notes})" if notes else "", "quiet"),
        ],
    ]


def _notes(before: ValueSpan | None, span: ValueSpan) -> list[str]:
    old = before.value if before and isinstance(before.value, list) else []
    new = span.value if isinstance(span.value, list) else old
    lists = {
        "added": [name for name in new if name not in old],
        "removed": [name for name in old if name not in new],
        "yanked": span.yanked,
        "gone from the index": span.gone,
        "read under an earlier definition": span.outdated,
    }
    is_rewritten = before and before.replaced and span.replaced
    return [
        *(["the code that may replace it differs"] if is_rewritten else []),
        *([span.reason] if span.reason else []),
        *(
            f"from {one.package} in {phrases.releases(one.first, one.last)}"
            for one in span.origins or ()
        ),
        *(f"{label}: {', '.join(names)}" for label, names in lists.items() if names),
    ]
