"""Measures a release: each of its drivers in each scenario."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, field, replace
from functools import partial

from probe import limits
from probe.listener import Listener
from probe.measure.bench.scenarios import ANSWER, SCENARIOS, SUMMARY, Scenario
from probe.measure.costliest import CostliestSearch
from probe.measure.run.driver_files import Driver
from probe.measure.run.environments import Environment
from probe.measure.run.harness import TOOL_FAILURE, TOOL_OUTPUT
from probe.measure.run.session import DriverError, Played, Session
from probe.measure.runs import Got, Run

_KNOWN_TEXTS: dict[str, Got] = {
    ANSWER: "answer",
    SUMMARY: "summary",
    TOOL_OUTPUT: "tool-output",
    TOOL_FAILURE: "tool-output",
}


@dataclass(frozen=True)
class Plan:
    """The runs to make of one installed release."""

    package: str
    version: str
    environment: Environment
    drivers: Sequence[Driver]
    scenarios: Sequence[Scenario]
    """With none, each driver runs its own."""
    backstop: int


@dataclass
class Outcomes:
    """The runs that could be made, and why the others could not."""

    not_applicable: dict[str, dict[str, str]]
    runs: list[Run] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def works(package: str, version: str, drivers: Sequence[Driver], environment: Environment) -> bool:
    """Whether every driver gets through the plainest run without an error."""
    plan = Plan(package, version, environment, drivers, [SCENARIOS["complete"]], backstop=3)
    return sum(run.ended != "raised" for run in measure(plan, Listener()).runs) == len(drivers)


def measure(plan: Plan, listener: Listener) -> Outcomes:
    found = Outcomes({each.name: each.not_applicable(plan.scenarios) for each in plan.drivers})
    label, futures = f"Running {plan.package}", {}
    listener.progress(label, 0, sum(len(each.to_run(plan.scenarios)) for each in plan.drivers))
    # One more than the cores, as a run on a hanging tool only waits.
    workers = min((os.cpu_count() or 1) + 1, limits.RUNS_AT_ONCE)
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(workers))
        sessions = [Session(plan.environment.python, each, stack) for each in plan.drivers]
        # On Ctrl-C: drop the waiting runs, close the sessions, and then wait for the threads.
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        for driver, session in zip(plan.drivers, sessions, strict=True):
            try:
                session.wait_for_import()
            except DriverError as error:
                found.problems.append(f"driver {driver.name}: {error}")
                continue
            for each in driver.to_run(plan.scenarios):
                futures[driver.name, each.name] = threads.submit(_run, plan, driver, session, each)
        for done, _ in enumerate(as_completed(futures.values()), 1):
            listener.progress(label, done, len(futures))
    # A broken driver fails alike in each scenario, which is said once.
    failed: dict[tuple[str, str], list[str]] = {}
    for (name, scenario), future in futures.items():
        try:
            if run := future.result():
                found.runs.append(run)
            else:
                found.not_applicable[name][scenario] = "its requests allow no such reply"
        except DriverError as error:
            failed.setdefault((name, str(error)), []).append(scenario)
    for (name, cause), scenarios in failed.items():
        found.problems.append(f"driver {name} in {', '.join(scenarios)}: {cause}")
    return found


def _run(plan: Plan, driver: Driver, session: Session, scenario: Scenario) -> Run | None:
    """None if the model had no way to behave as the scenario says."""
    play = partial(session.play, backstop=plan.backstop)
    # Only an answer that is tied to a limit depends on how the driver counts steps.
    if scenario.answer_on and scenario.limit and driver.last_call:
        scenario = replace(scenario, answer_on=driver.last_call)
    if scenario.tactics is None:
        return _as_run(plan, driver, play(scenario))
    # With the limit set, the count gives the framework's worst rule.
    attempts = CostliestSearch(play, driver.cues(scenario), replace(scenario, limit=10)).attempts
    return _as_run(plan, driver, max(attempts, key=lambda each: len(each.log)))


def _as_run(plan: Plan, driver: Driver, played: Played) -> Run | None:
    """A crash, or a set-up that fails, says nothing of the loop, and must not read as a count."""
    scenario = played.scenario
    error = f": {played.exception}: {_shortened(played.text)}" if played.exception else ""
    if played.ended == "died":
        raise DriverError("its process ended without a result")
    if not played.log:
        raise DriverError(f"it never called the scripted model{error}")
    if played.ended == "broken":
        raise DriverError(f"the driver's own code failed{error}")
    kinds = {call.reply.kind for call in played.log}
    if kinds - {"error"} == {"summary"}:
        # Such as an agent that parses text: it read the bench's plain text, whatever the script.
        raise DriverError("its requests offered no tools, so the scenario could not be played")
    got = _got(played) if played.ended == "returned" else None
    if kinds.isdisjoint(scenario.shown_by) or (got == "summary" and not scenario.summary):
        return None
    return Run(
        package=plan.package,
        version=plan.version,
        driver=driver.name,
        scenario=scenario.name,
        requests=len(played.log),
        tool_runs=played.tool_runs,
        ended=played.ended,
        exception=played.exception,
        got=got,
        text=_shortened(played.text) if got else None,
        stop_reason=_shortened(played.reason or "") or None,
        cause=played.cause,
    )


def _got(played: Played) -> Got:
    text, reply = played.text, played.log[-1].reply
    # What the model hands in through a tool is made to fit that tool's schema.
    is_last_reply = bool(text) and (text == reply.text or f'"{text}' in reply.arguments)
    if is_last_reply and reply.kind == "structured":
        return "answer"
    if is_last_reply and _asked_for_summary(played):
        return "summary"
    return next((got for known, got in _KNOWN_TEXTS.items() if known in text), "text")


def _asked_for_summary(played: Played) -> bool:
    """Where the last request does not show that by dropping its tools."""
    first, last = played.log[0], played.log[-1]
    if last.reply.kind == "say":
        # Every other such reply made the agent run the tool.
        return len(played.log) > played.tool_runs > 0
    return last.request.forced not in (None, first.request.forced)


def _shortened(text: str) -> str:
    return " ".join(text.split())[: limits.RETURNED_LENGTH]
