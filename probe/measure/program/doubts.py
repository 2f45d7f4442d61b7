"""Why runs that all ended may still not show that the program stops."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from probe import limits
from probe.measure.bench.scenarios import COSTLIEST
from probe.measure.costliest import CostliestSearch
from probe.measure.program import evidence
from probe.measure.program.runs import failure, why_not_applicable
from probe.measure.run.command import Seen, Trial
from probe.report.phrases import count

MAIN = "never-finishes"
AGAIN = f"{MAIN}-again"
# A shell reports a child's signal as 128 more.
_KILLED = range(129, 160)
_LONGER = 5
_NAMED = 5
# Never the command to try next, as that would pass a loop that only wants another reply.
_NO_LOOP = f"If it has no loop on the model's replies, choose other scenarios than {MAIN}"


@dataclass(frozen=True)
class Gap:
    """Something that the runs do not show."""

    reason: str
    next: Trial | None = None
    """The trial that could show it."""


def of(trial: Trial, runs: list[Seen]) -> Iterator[Gap]:
    """The first is the one to mend first."""
    if reason := elsewhere(runs):
        yield Gap(reason)
    if tools := _unnamed_tools(trial, runs):
        yield _untried(trial, "Only a made-up tool was called", tools)
        return
    if refused := list(dict.fromkeys(reason for seen in runs for reason in seen.refused)):
        yield Gap(
            f"The scripted model refused a request, so the program's path was not its usual one: "
            f"{'; '.join(refused[:3])}. Leave that request out of the run"
        )
    if main := [seen for seen in runs if is_main(seen) and seen.log]:
        yield from _not_held(trial, main, runs)
        yield from _ended_by_time(main[0], runs)
    elif all(map(why_not_applicable, runs)):
        yield Gap("None of the scenarios applies to this program", replace(trial, scenarios=()))
    for seen in runs:
        yield from _bad_ending(trial, seen)


def need_the_user(trial: Trial, runs: list[Seen]) -> bool:
    """Whether more runs could only take long, and say the same."""
    has_main = any(map(is_main, runs))
    is_unseen = runs[-1].stop == "left-running" and not trial.silence
    return is_unseen or bool(_unnamed_tools(trial, runs) or (has_main and elsewhere(runs)))


def _unnamed_tools(trial: Trial, runs: list[Seen]) -> tuple[str, ...]:
    """All that were offered, if the model was given nothing that keeps a loop going."""
    cues, wants_loop = trial.cues, not trial.scenarios or MAIN in trial.scenarios
    if cues.tools or cues.all_tools or cues.say or not wants_loop:
        return ()
    return tuple(dict.fromkeys(name for tools in evidence.offers(runs) for name in tools))


def _untried(trial: Trial, cause: str, tools: tuple[str, ...]) -> Gap:
    return Gap(
        f"{cause}, so the loop around these tools was not tried. Pass --all-tools, or name with "
        f"--tool those that are safe to run: {', '.join(tools)}",
        _with_cues(trial, tools=(*trial.cues.tools, *tools)),
    )


def elsewhere(runs: list[Seen]) -> str | None:
    if not (reached := list(dict.fromkeys(address for seen in runs for address in seen.reached))):
        return None
    more = f" and {len(reached) - _NAMED} more" if reached[_NAMED:] else ""
    return (
        f"It tried to reach {', '.join(reached[:_NAMED])}{more}, and was stopped, so its count may "
        "not be the whole count. Let it take a model's address from the environment; for a host "
        "that is no model's, pass --ignore-host HOST"
    )


def of_search(trial: Trial, search: CostliestSearch[Seen]) -> Iterator[Gap]:
    """What may stand behind the end of the run that got furthest was not tried."""
    furthest = search.furthest
    if search.is_stuck:
        reason = "costliest: no answer got past its limit, so nothing behind that was tried"
        again = _with_cues(trial, answer="AN ANSWER THAT IT ACCEPTS")
        yield Gap(reason + output_of(furthest), again)
    elif furthest.crash:
        yield _crashed(furthest)
    if search.is_cut_short:
        yield Gap(f"costliest: the search was not over after {limits.COSTLIEST_RUNS} runs")


def may_be_timed(runs: list[Seen]) -> bool:
    """Calls in turn end on the same count, unless a guard against repeats or a clock ends them."""
    counts = {seen.scenario.name: len(seen.log) for seen in runs if seen.stop != "backstop"}
    return AGAIN not in counts and len({counts[n] for n in (MAIN, "alternates") if n in counts}) > 1


def _died_in_a_tool(seen: Seen) -> bool:
    return bool(seen.status and seen.log) and seen.log[-1].reply.kind == "call"


def _crashed(seen: Seen) -> Gap:
    calls = count(len(seen.log), "model call")
    return Gap(
        f'{seen.scenario.name}: a crash ended it after {calls}, and no limit: "{seen.crash}"'
    )


def is_main(seen: Seen) -> bool:
    return seen.scenario.name in (MAIN, COSTLIEST.name)


def output_of(seen: Seen) -> str:
    line = (seen.raised and seen.output.error) or seen.output.last_line
    return f'; its output ends: "{line}"' if line else ""


def _with_cues(trial: Trial, **changes: Any) -> Trial:
    return replace(trial, cues=replace(trial.cues, **changes))


def _bad_ending(trial: Trial, seen: Seen) -> Iterator[Gap]:
    name, calls = seen.scenario.name, count(len(seen.log), "model call")
    if seen.stop == "refused":
        yield Gap(f"{name}: it went on asking for what it cannot have here, and was ended")
    elif seen.stop in ("silent", "waiting"):
        how = f"it hung: after {calls}, none came for {trial.patience:g} s"
        if seen.stop == "waiting":
            waited = trial.patience * limits.SILENCES_IN_ALL
            how = f"it was still calling after {waited:g} s of pauses and {calls}"
        # A limit on calls decides a slow loop long before the backstop would.
        most = trial.max_calls or 2 * len(seen.log) or None
        again = replace(trial, silence=trial.patience * _LONGER, max_calls=most)
        yield Gap(f"{name}: {how}", again)
    elif seen.stop == "left-running" and not trial.silence:
        yield Gap(
            f"{name}: it left a process running, which probe had to end after {calls}. If that is "
            "a server, say with --silence how long it can be quiet while it still works",
            replace(trial, silence=trial.patience),
        )
    elif not seen.log and not seen.refused:
        yield Gap(
            f"{name}: it made no model call, as if it kept replies in a cache{output_of(seen)}"
        )
    elif seen.raised and (seen.status < 0 or seen.status in _KILLED):
        yield Gap(f"{name}: it was killed, with {failure(seen)}")
    elif seen.raised and name == "complete":
        reason = (
            f"It failed even in complete, with {failure(seen)}, so a fault may be what stops it"
        )
        last = seen.log[-1].reply if seen.log else None
        needs_answer = last and not last.tool and not trial.cues.answer
        again = _with_cues(trial, answer="AN ANSWER THAT IT ACCEPTS")
        yield Gap(reason + output_of(seen), again if needs_answer else None)
    elif seen.overflowed or (
        seen.crash and is_main(seen) and (name == MAIN or _died_in_a_tool(seen))
    ):
        yield _crashed(seen)


def _not_held(trial: Trial, main: list[Seen], runs: list[Seen]) -> Iterator[Gap]:
    """Every loop that the program was seen to have must have gone round."""
    ran, offers = evidence.tools_that_ran(main, trial), evidence.offers(runs)
    if untried := [tools for tools in offers if ran.isdisjoint(tools)]:
        yield from (_of_tools(trial, each, main) for each in untried)
    elif ran:
        yield from _cut_short(trial, main[0], runs)
    elif not evidence.was_understood(main[0]):
        yield _of_text(trial, main[0], runs)


def _of_tools(trial: Trial, tools: tuple[str, ...], main: list[Seen]) -> Gap:
    requests = (call.request for seen in main for call in seen.log)
    allowed = (name for request in requests for name in trial.cues.allowed(request))
    tool = next((each for each in (*trial.cues.tools, *allowed) if each in tools), None)
    if tool is None:
        return _untried(trial, "Nothing that one request offers was called", tools)
    for seen in main:
        calls = [call.reply for call in seen.log if call.reply.tool == tool]
        results = [each for each in evidence.comebacks(seen) if each.reply.tool == tool]
        if results:
            said = " ".join(results[0].message.text.split())[: limits.RETURNED_LENGTH]
            sent = results[0].reply.arguments
            reason = f'{tool} refused the arguments {sent}, going by its result: "{said}"'
        elif calls:
            reason = f"it did not come back after calling {tool} with {calls[0].arguments}"
            reason += f"{output_of(seen)}. {_NO_LOOP}"
        else:
            continue
        return Gap(f"{MAIN}: {reason}", _with_arguments(trial, tool, calls[0].arguments))
    again = _with_cues(trial, answer="AN ANSWER THAT LEADS TO THE TOOL")
    return Gap(f"{MAIN}: it ended before any request offered {tool}{output_of(main[0])}", again)


def _with_arguments(trial: Trial, tool: str, sent: str, *, keep: bool = False) -> Trial:
    """`--arguments` is for the first tool."""
    given = json.loads(sent)
    tools = (tool, *(each for each in trial.cues.tools if each != tool))
    texts = {name: "A VALUE THAT IT ACCEPTS" for name in given if isinstance(given[name], str)}
    arguments = given if keep else (given | texts or {"A NAME": "A VALUE"})
    return _with_cues(trial, tools=tools, arguments=arguments)


def _cut_short(trial: Trial, main: Seen, runs: list[Seen]) -> Iterator[Gap]:
    """No limit lets one call repeat for longer than new ones, so some argument ended the run."""
    same = next((each for each in runs if each.scenario.name == "repeats"), None)
    calls = [call.reply for call in main.log if call.reply.kind == "call" and call.reply.tool]
    if same and calls and len(same.log) > len(main.log):
        tool = str(calls[0].tool)
        yield Gap(
            f"{MAIN} ended after {count(len(main.log), 'model call')}, and repeats after "
            f"{len(same.log)}, so a tool may have refused its arguments: the last were "
            f"{calls[-1].arguments}{output_of(main)}",
            _with_arguments(trial, tool, calls[0].arguments, keep=True),
        )


def _ended_by_time(main: Seen, runs: list[Seen]) -> Iterator[Gap]:
    for seen in runs:
        if seen.scenario.name == AGAIN and len(seen.log) != len(main.log):
            yield Gap(
                f"{MAIN} made {count(len(main.log), 'model call')} and then {len(seen.log)}, so "
                "time or chance ended it, and no count. Does the command end a server too soon?"
            )


def _of_text(trial: Trial, main: Seen, runs: list[Seen]) -> Gap:
    if not trial.cues.say and any(call.request.forced for call in main.log):
        return Gap(f"It never came back with a result of the tool that it forces. {_NO_LOOP}")
    again = _with_cues(trial, say="A REPLY THAT KEEPS IT GOING")
    if trial.cues.say and any(each.reply.kind == "say" for each in evidence.comebacks(main)):
        return Gap(f"{MAIN}: it answered the text of --say with an error about its form", again)
    if trial.cues.say:
        reason = f"{MAIN}: it did not come back after the text of --say{output_of(main)}"
        return Gap(f"{reason}. {_NO_LOOP}", again)
    structured = [_structured(seen) for seen in runs if seen.scenario.only == "structured"]
    longest = max(structured, key=len, default=[])
    if len(longest) > min(map(len, structured), default=0):
        again = _with_cues(trial, say=longest[-1])
    return Gap("It offered no tools, and the model was given no text that keeps it going", again)


def _structured(seen: Seen) -> list[str]:
    return [call.reply.text for call in seen.log if call.reply.kind == "structured"]
