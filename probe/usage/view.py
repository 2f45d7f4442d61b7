"""A scan's report: the ceilings, the findings, what bounds every other loop, and a summary."""

import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence

from probe.report import blocks, markdown
from probe.report.blocks import (
    Block,
    Entries,
    Heading,
    Line,
    Paragraph,
    Span,
    Table,
    Tone,
    Verbatim,
    code,
    spans,
    unstyled,
    view,
)
from probe.report.entries import sentence
from probe.report.escaping import visible
from probe.report.phrases import count
from probe.usage.results import (
    CodePlace,
    Difference,
    Entry,
    Judged,
    LimitChange,
    LimitSite,
    ModelCycle,
    Scan,
    Term,
    amount,
    severity,
)

_VERIFY_HINT = (
    'To see whether a loop does run on: `probe verify --command "python your_program.py"`.'
)
_DOUBT_HINT = (
    " A doubt does not pass: give it a plain bound, or accept it with `# probe: ignore REASON` or "
    "`--baseline FILE --update-baseline`."
)
_BASELINE_HINT = " To accept what is new or higher, run with `--update-baseline`."
_LONGEST_FORMULA = 120
_LISTED_PER_KIND = 6
"""The ceilings of each kind that show without `--explain`. One that breaks a rule always shows."""

Remarks = Sequence[LimitSite | ModelCycle]


@view.register
def scan(result: Scan) -> list[Block]:
    own = [each for each in result.remarks if not each.in_test]
    tests = [each for each in result.remarks if each.in_test]
    report = [
        *_ceilings(result),
        *_differences(result),
        *_changes(result),
        *_in_full("Findings", [each for each in own if each.finding]),
        *_in_full("Could not tell", [each for each in own if each.is_doubt]),
        *_in_full("Findings in tests", [each for each in tests if each.finding]),
        *_in_full("Could not tell in tests", [each for each in tests if each.is_doubt]),
        *_accepted([each for each in (*own, *tests) if each.accepted], result.explained),
        *_in_full("Ignored", [each for each in (*own, *tests) if each.ignored]),
        *_bounded(result),
        *_in_brief("Driven from outside", [e for e in result.cycles if e.verdict == "driven"]),
        *_model_calls(result),
    ]
    if result.skipped:
        report.append(Heading("Skipped"))
        report += [Paragraph([code(each.file), f": {each.reason}."]) for each in result.skipped]
    report += [Paragraph([Span("Note", "warning"), f": {note}."]) for note in result.notes or ()]
    if any(each.fix and each.finding for each in result.remarks):
        report.append(Paragraph(sentence(_VERIFY_HINT)))
    return [*report, Paragraph(_summary(result))]


def message(remark: LimitSite | ModelCycle | Entry | LimitChange, result: Scan) -> str:
    """A remark as one plain text, for an annotation beside its line."""
    cell = f"In cell {remark.cell}: " if remark.cell else ""
    if isinstance(remark, LimitChange):
        return f"{cell}The limit {_change(remark)}."
    if isinstance(remark, Entry):
        ceiling = unstyled(_ceiling(remark))
        return f"{cell}{remark.name}: {_breach(remark, result)}; {ceiling}. {assumptions(result)}"
    advice = f" Instead: {remark.fix}. {_VERIFY_HINT}" if remark.fix else ""
    return f"{cell}{remark.reason[:1].upper()}{remark.reason[1:]}.{advice}"


def assumptions(result: Scan) -> str:
    return f"Counts assume {', and '.join(result.assumes)}."


def _ceilings(result: Scan) -> list[Block]:
    """Worst first. A long list is cut kind by kind, so that the highest numbers always show."""
    ranked = sorted(
        result.entries,
        key=lambda each: (not each.in_test, each.fails, severity(each.ceiling, each.calls)),
        reverse=True,
    )
    seen: Counter[str] = Counter()
    listed: list[Entry] = []
    cut: list[Entry] = []
    for entry in ranked:
        seen[entry.ceiling] += 1
        is_listed = result.explained or entry.rule or seen[entry.ceiling] <= _LISTED_PER_KIND
        (listed if is_listed else cut).append(entry)
    if not listed:
        return []
    report: list[Block] = [Heading("Ceilings")]
    rows = [_ceiling_row(each, result) for each in listed]
    if result.explained:
        for entry, row in zip(listed, rows, strict=True):
            head: tuple[int, Line] = (0, [*row.label, "  ", *row.summary])
            report.append(_tree([head, *((1, e) for e in row.places), *_terms(entry.terms, 1)]))
    else:
        report.append(Entries(("Entry", "Ceiling", "Rule"), rows))
    said = [assumptions(result)]
    if cut:
        tally = _tally("more entry", [each.ceiling for each in cut])
        said.insert(0, f"Not listed: {tally}; --explain lists all.")
    return [*report, Paragraph([Span(" ".join(said), "quiet")])]


def _ceiling_row(entry: Entry, result: Scan) -> blocks.Entry:
    notes: list[Line] = []
    if entry.rule:
        notes.append([Span(entry.rule, _tone(entry)), f": {_breach(entry, result)}"])
    if entry.ignored or entry.accepted:
        notes.append(f"ignored: {entry.ignored}" if entry.ignored else "accepted by the baseline")
    return blocks.Entry([_where(entry), "  ", code(entry.name)], _ceiling(entry), places=notes)


def _ceiling(entry: Entry) -> Line:
    caveats = spans(sentence(f" ({'; '.join(entry.assumes)})")) if entry.assumes else []
    if entry.calls is not None:
        most = Span(f"at most {count(entry.calls, 'model call')}", "strong")
        return [most, f" = {entry.formula}" if entry.formula else "", *caveats]
    tone: Tone = "bad" if entry.ceiling == "unbounded" else "warning"
    formula = textwrap.shorten(entry.formula, _LONGEST_FORMULA, placeholder=" ...")
    said = formula if entry.ceiling == "depends" else sentence(entry.formula)
    return [Span(entry.ceiling, tone), ": ", *spans(said), *caveats]


def _breach(entry: Entry, result: Scan) -> str:
    """How a ceiling breaks its rule: it rose since the baseline, or may exceed `max-calls`."""
    if entry.was:
        now = amount(entry.ceiling, entry.calls, entry.formula)
        return f"{entry.was} → {now} since the baseline"
    above = "more than" if entry.is_certain else "not shown to be within"
    return f"{above} the {result.max_calls} of max-calls"


def _terms(terms: Sequence[Term] | None, depth: int) -> Iterator[tuple[int, Line]]:
    for term in terms or ():
        yield depth, [_where(term), " ", *spans(sentence(f"{term.what}: {term.formula}"))]
        yield from _terms(term.terms, depth + 1)


def _tree(lines: Sequence[tuple[int, Line]]) -> Block:
    """Lines indented by depth. They are not wrapped, since that would blur the nesting."""
    return Verbatim(
        "\n".join(f"  {'  ' * depth}{visible(unstyled(line))}" for depth, line in lines),
        "\n".join(f"{'  ' * depth}- {markdown.inline(line)}" for depth, line in lines),
    )


def _differences(result: Scan) -> list[Block]:
    order = ("higher", "new", "lower", "gone")
    ranked = sorted(result.differences or (), key=lambda each: order.index(each.change))
    rows: list[list[Line]] = [[e.change, [code(e.file), " ", code(_difference(e))]] for e in ranked]
    title = f"{'Written to' if result.updated else 'Differences from'} {result.baseline}"
    return [Heading(title), Table(("Change", "What"), rows)] if rows else []


def _difference(one: Difference) -> str:
    amounts = [one.old, one.new] if one.change in ("higher", "lower") else [one.old or one.new]
    moved = " → ".join(each or "no limit" for each in amounts) if any(amounts) else None
    return f"{one.name}: {' '.join(filter(None, (one.rule, moved)))}"


def _model_calls(result: Scan) -> list[Block]:
    lines: list[tuple[int, Line]] = [
        (0, [_where(each), " by its name alone" if each.guessed else ""])
        for each in result.model_calls
    ]
    return [Heading("Model calls"), _tree(lines)] if lines and result.explained else []


def _tone(judged: Judged) -> Tone:
    return "bad" if judged.finding else "warning"


def _where(place: CodePlace) -> Span:
    return code(f"{place.file}:{place.line}" + (f" (cell {place.cell})" if place.cell else ""))


def _changes(result: Scan) -> list[Block]:
    lines = [Paragraph([_where(each), f" {_change(each)}"]) for each in result.changes]
    return [Heading(f"Limits that change from {result.against}"), *lines] if lines else []


def _change(one: LimitChange) -> str:
    old, new = _amount(one.old, one.old_bound), _amount(one.new, one.new_bound)
    if one.unit and one.new is not None:
        new = count(one.new, one.unit)
    passed = ", which is tighter and passes" if one.passed else ""
    return (
        f"goes from {old} to {new} ({one.package} {one.old_version} -> {one.new_version}){passed}"
    )


def _amount(value: float | None, bound: str) -> str:
    return "an unknown limit" if bound == "unknown" else "no limit" if value is None else str(value)


def _in_full(title: str, remarks: Remarks) -> list[Block]:
    entries = Entries(("Where", "What", "Model call"), [_entry(each) for each in remarks])
    return [Heading(title), entries] if remarks else []


def _accepted(remarks: Remarks, explained: bool) -> list[Block]:
    """What the baseline accepts, a line for each, so that it does not bury what is new."""
    title = "Accepted by the baseline"
    if explained or not remarks:
        return _in_full(title, remarks)
    rows: list[list[Line]] = [[str(e.rule), [_where(e), " in ", code(e.name)]] for e in remarks]
    return [Heading(title), Table(("Rule", "Where"), rows)]


def _entry(remark: LimitSite | ModelCycle) -> blocks.Entry:
    summary: list[str | Span] = [Span(str(remark.rule), _tone(remark))]
    places: list[Line] = []
    if isinstance(remark, LimitSite):
        summary.append(f" ({_release(remark)})")
    else:
        places += ([_where(step), " ", *spans(sentence(step.what))] for step in remark.path or ())
        places.append([Span("calls a model at ", "quiet"), _where(remark.call)])
    notes = [sentence(remark.reason)]
    if remark.ignored:
        notes.append(f"ignored: {remark.ignored}")
    elif remark.fix:
        notes.append(sentence(f"instead: {remark.fix}"))
    return blocks.Entry([_where(remark)], summary, notes, places)


def _release(site: LimitSite) -> str:
    return f"{site.package} {site.version}" if site.version else site.package


def _bounded(result: Scan) -> list[Block]:
    sites = [each for each in result.sites if not each.rule]
    covered = [each for each in result.cycles if each.verdict == "covered" and not each.rule]
    report = _in_brief("Bounded", [*sites, *(each for each in covered if not each.per_item)])
    if per_item := sum(each.per_item for each in covered):
        said = f"Not listed: {count(per_item, 'loop')} with one pass for each item of some data."
        report.append(Paragraph([Span(said, "quiet")]))
    return report


def _in_brief(title: str, remarks: Remarks) -> list[Block]:
    """One row for each reason, with all the places that share it."""
    groups: dict[tuple[str, str], list[str | Span]] = {}
    for each in remarks:
        # The reason for a default names its release already.
        release = _release(each) if isinstance(each, LimitSite) and each.bound != "default" else ""
        groups.setdefault((each.reason, release), []).extend([", ", _where(each)])
    entries = [
        blocks.Entry(
            places[1:], sentence(reason), places=[[Span(release, "quiet")]] if release else []
        )
        for (reason, release), places in groups.items()
    ]
    return [Heading(title), Entries(("Where", "What", "Release"), entries)] if entries else []


def _summary(result: Scan) -> Line:
    if not (result.files or result.skipped):
        return [Span("Nothing was scanned", "warning"), ": all that was named is excluded."]
    said = [
        _tally("site", [each.bound for each in result.sites]),
        _tally("cycle", [each.verdict for each in result.cycles]),
    ]
    # Loops in scanned files may reach a model in another file, and "0 places" would mislead.
    if result.model_calls or not result.judged:
        said.insert(0, count(len(result.model_calls), "place with a model call"))
    if accepted := sum(each.accepted for each in result.judged):
        said.append(f"{accepted} accepted")
    if ignored := sum(bool(each.ignored) for each in result.judged):
        said.append(f"{ignored} ignored")
    if result.skipped:
        said.append(f"{len(result.skipped)} skipped")
    if result.errors:
        said.append(count(len(result.errors), "error"))
    elif result.against and not result.changes:
        said.append(f"no limit changes from {result.against}")
    nothing = "" if result.remarks else " No loop that reaches a model was recognised."
    tally = f" in {count(result.files, 'file')}: {'; '.join(said)}.{nothing}"
    return [_verdict(result), tally, *spans(sentence(_next_step(result)))]


def _next_step(result: Scan) -> str:
    if result.updated:
        return f" The baseline accepts these, and {count(len(result.entries), 'ceiling')}."
    if result.baseline:
        return _BASELINE_HINT if any(each.fails for each in result.judged) else ""
    return _DOUBT_HINT if any(each.is_doubt for each in result.judged) else ""


def _verdict(result: Scan) -> Span:
    numbers = {
        "finding": sum(each.finding for each in result.judged),
        "changed limit": sum(not each.passed for each in result.changes),
    }
    doubts = [count(n, "doubt")] if (n := sum(each.is_doubt for each in result.judged)) else []
    if found := [count(number, noun) for noun, number in numbers.items() if number]:
        return Span(" and ".join([*found, *doubts]), "bad")
    if doubts:
        return Span(f"Could not tell: {doubts[0]}", "bad")
    if result.incomplete:
        return Span("Incomplete, with no findings", "bad")
    return Span("No new findings" if result.baseline else "No findings", "good")


def _tally(noun: str, kinds: list[str]) -> str:
    """Such as `3 cycles (2 covered, 1 unclear)`."""
    parts = ", ".join(f"{number} {kind}" for kind, number in sorted(Counter(kinds).items()))
    return count(len(kinds), noun) + (f" ({parts})" if parts else "")
