"""Runs a program in its scenarios, and in those that the first runs leave open."""

from collections.abc import Iterator
from dataclasses import replace

from probe.errors import InputError, unknown
from probe.listener import Listener
from probe.measure.bench.scenarios import COSTLIEST, FOR_PROGRAMS, SCENARIOS, Scenario, named
from probe.measure.costliest import CostliestSearch
from probe.measure.program import doubts, evidence, verdicts
from probe.measure.program.runs import as_run, ruled_out
from probe.measure.results import CommandVerified, exposure
from probe.measure.run.command import Seen, Trial, run_once
from probe.measure.runs import CommandRun
from probe.model.results import Failure


class NotMeasured(InputError):
    """The program or the options leave nothing to measure. `result` has what was seen."""

    def __init__(self, result: CommandVerified) -> None:
        super().__init__(result.errors[0].message)
        self.result = result


def measure(trial: Trial, listener: Listener) -> CommandVerified:
    chosen = _chosen(trial)
    warnings = list(_warnings(trial, chosen))
    for warning in warnings:
        listener.warn(warning)
    runs: list[Seen] = []
    skipped: list[CommandRun] = []
    gaps: list[doubts.Gap] = []

    def play(scenario: Scenario) -> Seen:
        runs.append(run_once(trial, scenario))
        return runs[-1]

    problem = None
    for done, scenario in enumerate(chosen, 1):
        listener.progress("Running scenarios", done - 1, len(chosen))
        if unplayed := ruled_out(trial, scenario, runs):
            skipped.append(unplayed)
        elif scenario.tactics is None:
            play(scenario)
        elif not any(seen.stop == "backstop" for seen in runs):
            search = CostliestSearch(play, trial.cues, scenario)
            search.fail_later(chosen)
            gaps += doubts.of_search(trial, search)
        if doubts.may_be_timed(runs):
            play(replace(SCENARIOS[doubts.MAIN], name=doubts.AGAIN))
        problem = _problem(trial, runs, is_last=done == len(chosen))
        if problem or doubts.need_the_user(trial, runs):
            break
    listener.progress("Running scenarios", len(chosen), len(chosen))
    ran_on = (seen for seen in runs if seen.stop == "backstop")
    plain = (seen.log for seen in runs if all(call.reply.kind != "error" for call in seen.log))
    result = CommandVerified(
        backstop=trial.backstop,
        max_calls=trial.max_calls,
        highest=max(map(len, plain), default=0),
        runs=(*map(as_run, evidence.longest_of_each(runs)), *skipped),
        exposure=exposure() if any(seen.scenario.unparsable for seen in ran_on) else None,
        notes=tuple(warnings) or None,
    )
    if problem:
        raise NotMeasured(replace(result, reasons=(problem,), errors=(Failure(None, problem),)))
    return verdicts.judge(trial, runs, gaps, result)


def _chosen(trial: Trial) -> list[Scenario]:
    """The search comes last. It is also what gives each of several tools its turn."""
    asked = named(trial.scenarios) or FOR_PROGRAMS
    has_several = trial.cues.all_tools or len(trial.cues.tools) > 1
    is_searched = COSTLIEST in asked or (has_several and SCENARIOS[doubts.MAIN] in asked)
    return [*(each for each in asked if each != COSTLIEST), *[COSTLIEST] * is_searched]


def _warnings(trial: Trial, chosen: list[Scenario]) -> Iterator[str]:
    if not trial.isolate:
        yield (
            "with --no-isolate, calls to any other address are neither stopped nor counted, "
            "be it in code, in a config file or in a .env that overrides the environment"
        )
    for scenario in chosen:
        if scenario.needs_driver:
            yield f"{scenario.name}: your program must set up the limit or tool itself"


def _problem(trial: Trial, runs: list[Seen], *, is_last: bool) -> str | None:
    """What makes further runs pointless."""
    if not runs[0].log:
        return doubts.elsewhere(runs) or verdicts.never_called(runs[0])
    offered = evidence.offered(runs)
    missing = [each for each in trial.cues.tools if each not in offered]
    is_hopeless = runs[-1].scenario.name == "complete" and missing == list(trial.cues.tools)
    if (
        not missing
        or doubts.elsewhere(runs)
        or verdicts.runaways(trial, runs)
        or not (is_last or is_hopeless)
    ):
        return None
    choices = unknown("tool", missing[0], sorted(offered)) if offered else "it offered no tools"
    return f"--tool: the program did not offer it: {choices}"
