"""A program's run, as the result shows it."""

from collections.abc import Sequence
from functools import partial

from probe.measure.bench.scenarios import Scenario
from probe.measure.bench.server import Call
from probe.measure.run.command import Seen, Trial
from probe.measure.runs import CommandRun

_run = partial(CommandRun, package=None, version=None, driver="command", tool_runs=None)


def as_run(seen: Seen) -> CommandRun:
    last_line, error = seen.output.last_line, seen.output.error
    return _run(
        scenario=seen.scenario.name,
        requests=len(seen.log),
        ended=seen.ended,
        exception=failure(seen) if seen.raised else None,
        # What a program prints as it is ended differs from run to run.
        last_line=last_line if seen.ended != "backstop" else None,
        error=error if seen.raised and error != last_line else None,
        protocols=tuple(sorted({call.api for call in seen.log})),
        not_applicable=why_not_applicable(seen),
    )


def failure(seen: Seen) -> str:
    return f"signal {-seen.status}" if seen.status < 0 else f"exit status {seen.status}"


def why_not_applicable(seen: Seen) -> str | None:
    """For a run that ended without any of the replies that its scenario is about."""
    scenario = seen.scenario
    is_played = any(call.reply.kind in scenario.shown_by for call in seen.log)
    if is_played or not seen.log or seen.ended in ("backstop", "hung"):
        return None
    return _reason(scenario, seen.log)


def ruled_out(trial: Trial, scenario: Scenario, earlier: list[Seen]) -> CommandRun | None:
    """In place of a run, if the requests of the first two show that it can't apply."""
    calls = [call for seen in earlier for call in seen.log]
    can_play = any(trial.cues.can_play(scenario, call.request) for call in calls)
    if trial.scenarios or len(earlier) < 2 or can_play:
        return None
    reason = f"{_reason(scenario, calls)}, so it was not run"
    return _run(scenario=scenario.name, requests=0, ended="returned", not_applicable=reason)


def _reason(scenario: Scenario, calls: Sequence[Call]) -> str:
    if scenario.arguments == "invented":
        return "no tool gave examples"
    if scenario.only in ("structured", "paused"):
        return f"no request had a {'schema' if scenario.only == 'structured' else 'server tool'}"
    with_tools = sorted({call.api for call in calls if call.request.callable})
    if not with_tools:
        return "no request offered a tool"
    if scenario.unparsable:
        return f"{' and '.join(with_tools)} cannot send arguments that do not parse"
    return "no request offered that tool"
