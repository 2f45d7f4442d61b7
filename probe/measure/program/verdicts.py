"""Whether a program's runs show that it stops."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from probe import limits
from probe.measure.bench.scenarios import UNKNOWN_TOOL
from probe.measure.bench.script import COUNTER
from probe.measure.costliest import mixes_of
from probe.measure.outcomes import at_backstop
from probe.measure.program import doubts, evidence
from probe.measure.program.doubts import MAIN
from probe.measure.program.options import command_line
from probe.measure.program.runs import failure, why_not_applicable
from probe.measure.results import CommandVerified
from probe.measure.run.command import Seen, Trial
from probe.report.phrases import count


def judge(
    trial: Trial, runs: list[Seen], more: Sequence[doubts.Gap], result: CommandVerified
) -> CommandVerified:
    """The result, with its verdict."""
    if reasons := runaways(trial, runs):
        reasons += tuple(filter(None, [doubts.elsewhere(runs)]))
        return replace(result, verdict="runs-on", reasons=reasons)
    if gaps := [*doubts.of(trial, runs), *more]:
        reasons = tuple(dict.fromkeys(gap.reason for gap in gaps))
        again = next((command_line(gap.next) for gap in gaps if gap.next), None)
        return replace(result, verdict="inconclusive", reasons=reasons, try_next=again)
    notes = (*(result.notes or ()), *_unseen(trial, runs)) or None
    return replace(result, verdict="stops", reasons=tuple(_grounds(trial, runs)), notes=notes)


def runaways(trial: Trial, runs: list[Seen]) -> tuple[str, ...]:
    """What was seen to run on, each with its scenarios."""
    found: dict[str, list[str]] = {}
    for seen in evidence.longest_of_each(runs):
        calls, is_cut = len(seen.log), seen.stop == "backstop"
        if trial.is_over_limit(calls + is_cut):
            more = "more than " if is_cut else "at least " if seen.ended == "hung" else ""
            said = f"{more}{count(calls, 'model call')}, over your limit of {trial.max_calls}"
        elif is_cut:
            said = f"{at_backstop(calls)} model calls; a limit may lie further on"
        else:
            continue
        found.setdefault(said, []).append(seen.scenario.name)
    return tuple(f"{', '.join(names)}: {said}" for said, names in found.items())


def never_called(seen: Seen) -> str:
    how = "stayed silent" if seen.ended == "hung" else f"ended with {failure(seen)}"
    refused = f" (a request was refused: {seen.refused[0]})" if seen.refused else ""
    return (
        f"the command never called the scripted model, and {how}{refused}{doubts.output_of(seen)}. "
        "Does it start with no input, and obey OPENAI_BASE_URL, "
        "ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL?"
    )


def _grounds(trial: Trial, runs: list[Seen]) -> Iterator[str]:
    runs = evidence.longest_of_each(runs)
    main = [seen for seen in runs if doubts.is_main(seen)]
    for seen in main:
        ran = sorted(evidence.tools_that_ran([seen], trial))
        how = f"it ran {' and '.join(ran)} and came back" if ran else "it came back after --say"
        if ran or (seen is main[0] and evidence.comebacks(seen)):
            calls = count(len(seen.log), "model call")
            yield f"{seen.scenario.name}: {how}, and ended after {calls}"
    played = [seen for seen in runs if not why_not_applicable(seen)]
    if not main:
        names = ", ".join(seen.scenario.name for seen in played)
        yield f"It ended in {names}; the verdict is about those alone"


def _unseen(trial: Trial, runs: list[Seen]) -> Iterator[str]:
    """What a pass leaves out."""
    called = {call.reply.tool for seen in runs for call in seen.log}
    uncalled = sorted({name for tools in evidence.offers(runs) for name in tools} - called)
    if uncalled and called - {None, UNKNOWN_TOOL}:
        yield f"these tools were never called, and may have no limit: {', '.join(uncalled)}"
    elif uncalled:
        yield f"no real tool was called (offered: {', '.join(uncalled)})"
    is_fixed = trial.cues.arguments or trial.cues.say
    if is_fixed and any(
        seen.scenario.name == MAIN and evidence.repeated_itself(seen) for seen in runs
    ):
        yield (
            f"the model repeated itself in {MAIN}, so a guard against repeats may be what stopped "
            f"it; {COUNTER} in --arguments or --say is the reply's number"
        )
    if not trial.cues.say and evidence.plain_requests(runs):
        yield "some requests offered no tools; if a reply to them can keep it going, try --say"
    requests = {call.request.kind: call.request for seen in runs for call in seen.log}
    if (mixes := max(map(mixes_of, requests.values()))) > limits.MIXES_TRIED:
        yield f"a structured reply has {mixes} combinations of choices, and not all were tried"
    if any(seen.stop == "left-running" for seen in runs):
        yield f"the command left processes running, which were quiet for {trial.patience:g} s"
