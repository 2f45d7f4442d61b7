"""The runs of `verify`, and what they show."""

from collections.abc import Mapping, Sequence

from packaging.version import Version

from probe.measure import outcomes
from probe.measure.answers import NOT_MEASURED
from probe.measure.results import Behaviour, CommandVerified, RunChange, Setup, Verified
from probe.measure.runs import CommandRun, Run
from probe.report import phrases
from probe.report.blocks import Block, Heading, Line, Paragraph, Span, Table, Tone, code, view


@view.register
def verified(result: Verified) -> list[Block]:
    blocks: list[Block] = []
    for setup in result.packages:
        release = (setup.package, setup.version)
        runs = [run for run in result.runs if (run.package, run.version) == release]
        for behaviour in result.answers:
            if (behaviour.package, behaviour.version) == release:
                own = [one for one in runs if one.driver == behaviour.driver]
                blocks += _driver(behaviour, own, setup.not_applicable.get(behaviour.driver, {}))
        blocks.append(Paragraph([Span(_setup(setup, len(runs), result.backstop), "quiet")]))
    for change in result.changes:
        blocks += _change(change)
    return blocks + _closing(result)


def _driver(behaviour: Behaviour, runs: Sequence[Run], reasons: Mapping[str, str]) -> list[Block]:
    rows: list[list[Line]] = [[phrases.DECLARED, [Span(behaviour.declared, "strong")]]]
    answered = [one for one in behaviour.findings if one.answer != NOT_MEASURED]
    rows += [[one.question, one.answer] for one in answered]
    if left := len(behaviour.findings) - len(answered):
        rows.append([phrases.count(left, "other question"), [Span(NOT_MEASURED, "quiet")]])
    played: list[list[Line]] = [
        [run.scenario, str(run.requests), _cell(run.tool_runs), _ending(run)] for run in runs
    ]
    played += [
        [scenario, "-", "-", [Span(f"not applicable: {reason}", "quiet")]]
        for scenario, reason in reasons.items()
    ]
    return [
        Heading(f"{behaviour.package} {behaviour.version}: {behaviour.driver}"),
        Table(("Question", "Answer"), rows),
        Table(("Scenario", "Calls", "Tool runs", "Measured ending"), played),
    ]


def _cell(value: object) -> str:
    return "-" if value is None else str(value)


def _ending(run: Run) -> Line:
    return [Span(outcomes.ending(run), "warning" if run.ended in ("backstop", "hung") else "plain")]


def _setup(setup: Setup, runs: int, backstop: int) -> str:
    versions = ", ".join(f"{name} {version}" for name, version in setup.dependencies.items())
    return (
        f"{setup.package} {setup.version} was measured at a backstop of {backstop}"
        f"{' with ' + versions if versions else ''}. "
        f"Stored results were compared for {setup.compared} of {phrases.count(runs, 'run')}."
    )


def _change(change: RunChange) -> list[Block]:
    rows = [
        [name, _cell(getattr(change.old, name)), _cell(getattr(change.new, name))]
        for name in change.differs
    ]
    blocks: list[Block] = [
        Heading([Span("Changed", "bad"), f": {change.package} {change.driver}, {change.scenario}"]),
        Table(("What", f"Stored ({change.old.version})", f"Now ({change.new.version})"), rows),
    ]
    if change.dependencies:
        blocks.append(Paragraph(f"Versions that changed too: {', '.join(change.dependencies)}."))
    return blocks


def _is_older(change: RunChange) -> bool:
    old, new = change.old.version, change.new.version
    return bool(old and new and Version(new) < Version(old))


def _closing(result: Verified) -> list[Block]:
    if result.written:
        return [Paragraph(["Wrote ", code(path)]) for path in result.written]
    if result.written is not None:
        return [Paragraph("No file changed.")]
    if result.changes:
        runs = phrases.count(len(result.changes), "run")
        if all(_is_older(change) for change in result.changes):
            # Saving would put an old release in the current one's place.
            return [
                Paragraph([Span(f"It differs from the newer, stored release in {runs}.", "bad")])
            ]
        drift = Span(f"Behaviour changed in {runs}.", "bad")
        return [Paragraph([drift, " Accept it with ", code("probe verify --save"), "."])]
    if compared := sum(setup.compared for setup in result.packages):
        return [Paragraph([Span(f"No change in the {phrases.count(compared, 'run')} compared.")])]
    return []


_TONES: dict[str, Tone] = {"stops": "good", "runs-on": "bad", "inconclusive": "warning"}


@view.register
def command_verified(result: CommandVerified) -> list[Block]:
    if not result.runs:
        return []
    rows = [[run.scenario, str(run.requests), _command_ending(run)] for run in result.runs]
    seen = f"Highest seen: {phrases.count(result.highest, 'model call')}, HTTP faults aside."
    verdict = Span(result.verdict, _TONES[result.verdict])
    blocks: list[Block] = [
        Paragraph(["Verdict: ", verdict, f". {seen}" if result.highest else "."]),
        # An error is printed by itself.
        *(Paragraph(_sentence(reason)) for reason in result.reasons if not result.errors),
    ]
    if result.try_next:
        blocks.append(Paragraph(["Try next: ", code(result.try_next)]))
    blocks.append(Table(("Scenario", "Calls", "Measured ending"), rows))
    if result.exposure:
        needed = [
            [f"{row.failure_rate:.0%}", str(row.median), str(row.percentile_95)]
            for row in result.exposure
        ]
        blocks += [
            Paragraph("Replies that do not parse run away. The calls needed for 10 good replies:"),
            Table(("Failure rate", "Median", "95th percentile"), needed),
        ]
    return blocks


def _sentence(reason: str) -> str:
    return reason if reason.endswith((".", "?")) else f"{reason}."


def _command_ending(run: CommandRun) -> Line:
    if run.not_applicable:
        return [Span(f"not applicable: {run.not_applicable}", "quiet")]
    said = " ... ".join(filter(None, (run.error, run.last_line)))
    printed = [Span(f': "{said}"', "quiet")] if said else []
    if run.ended == "raised":
        return [run.exception or "failed", *printed]
    return ["finished", *printed] if run.ended == "returned" else [*_ending(run), *printed]
