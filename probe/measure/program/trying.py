"""Runs a program in its scenarios, and in those that the first runs leave open."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace

from probe.errors import InputError, unknown
from probe.listener import Listener
from probe.measure.bench.scenarios import FOR_PROGRAMS, Scenario, named
from probe.measure.exposure import exposure
from probe.measure.program import advice, doubts, evidence, further, verdicts
from probe.measure.program.runs import as_run, ruled_out
from probe.measure.program.searching import costliest
from probe.measure.results import CommandVerified
from probe.measure.run import providers
from probe.measure.run.command import Seen, Trial, run_once
from probe.measure.runs import CommandRun
from probe.model.results import Failure


class NotMeasured(InputError):
    """The program or the options leave nothing to measure. `result` has what was seen."""

    def __init__(self, result: CommandVerified) -> None:
        super().__init__(result.errors[0].message)
        self.result = result


def measure(trial: Trial, listener: Listener) -> CommandVerified:
    chosen = named(trial.scenarios) or list(FOR_PROGRAMS)
    dotenvs = providers.dotenvs(trial.command)
    warnings = list(_warnings(trial, chosen, dotenvs))
    for warning in warnings:
        listener.warn(warning)
    runs: list[Seen] = []
    skipped: list[CommandRun] = []
    plain = [each for each in chosen if each.tactics is None]
    for done, scenario in enumerate(plain):
        listener.progress("Running scenarios", done, len(chosen))
        if unplayed := ruled_out(trial, scenario, runs):
            skipped.append(unplayed)
            continue
        runs.append(run_once(trial, scenario, dotenvs))
        _refuse_if_pointless(trial, runs, warnings, is_last=False)
        if doubts.need_the_user(trial, runs):
            return _result(trial, runs, verdicts.judge(trial, runs), warnings)
    for other, scenario in further.left_open(trial, list(runs)):
        if not verdicts.runaways(trial, runs):
            runs.append(run_once(other, scenario, dotenvs))
    gaps: list[doubts.Gap] = []
    if len(plain) < len(chosen) and not any(seen.stop == "backstop" for seen in runs):
        listener.progress("Searching for the costliest run", len(plain), len(chosen))
        found, gaps = costliest(trial, runs, dotenvs)
        runs += found
    listener.progress("Running scenarios", len(chosen), len(chosen))
    _refuse_if_pointless(trial, runs, warnings, is_last=True)
    return _result(trial, runs, verdicts.judge(trial, runs, gaps), warnings, skipped)


def _refuse_if_pointless(
    trial: Trial, runs: list[Seen], warnings: list[str], *, is_last: bool
) -> None:
    if problem := _problem(trial, runs, is_last=is_last):
        result = _result(trial, runs, verdicts.Judged("inconclusive", (problem,)), warnings)
        raise NotMeasured(replace(result, errors=(Failure(None, problem),)))


def _warnings(trial: Trial, chosen: list[Scenario], dotenvs: providers.Dotenvs) -> Iterator[str]:
    # In isolation, such a call is stopped and named.
    for path, settings in ({} if trial.isolate else dotenvs).items():
        if names := [
            n for n, value in settings.items() if value and providers.is_address(n, value)
        ]:
            yield (
                f"{os.path.relpath(path)} sets a model's address ({', '.join(names)}). If the "
                "program lets that file override its environment, those calls go there uncounted"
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


def _result(
    trial: Trial,
    runs: list[Seen],
    judgement: verdicts.Judged,
    warnings: list[str],
    skipped: Sequence[CommandRun] = (),
) -> CommandVerified:
    shown = (*map(as_run, runs), *skipped)
    notes = (*warnings, *judgement.notes)
    return CommandVerified(
        backstop=trial.backstop,
        max_calls=trial.max_calls,
        highest=len(top.log) if (top := evidence.highest(runs)) else 0,
        verdict=judgement.verdict,
        reasons=judgement.reasons,
        try_next=advice.command_line(judgement.next) if judgement.next else None,
        runs=shown,
        exposure=exposure(shown),
        notes=notes or None,
    )
