"""Measures a release: each of its drivers in each scenario."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from dataclasses import dataclass, replace

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from probe import limits
from probe.listener import Listener
from probe.measure.bench.scenarios import ANSWER, SCENARIOS, SUMMARY, Scenario
from probe.measure.bench.server import Bench
from probe.measure.costliest import Attempt, CostliestSearch
from probe.measure.run import applicable
from probe.measure.run.driver_files import Driver
from probe.measure.run.environments import Environment
from probe.measure.run.harness import TOOL_FAILURE, TOOL_OUTPUT
from probe.measure.run.session import DriverError, Event, Report, Session, open_session
from probe.measure.runs import Got, Measurement, Run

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


def measure(plan: Plan, listener: Listener) -> tuple[Measurement, list[str]]:
    """The runs that could be made, and why the others could not."""
    outcomes = _run_all(plan, listener)
    installed = plan.environment.versions()
    wanted = {
        canonicalize_name(Requirement(text).name)
        for driver in plan.drivers
        for text in driver.requires
    } | {canonicalize_name(name) for driver in plan.drivers for name in driver.records}
    measurement = Measurement(
        package=plan.package,
        version=plan.version,
        backstop=plan.backstop,
        dependencies={name: installed[name] for name in sorted(wanted) if name in installed},
        limits={driver.name: driver.limit for driver in plan.drivers if driver.limit},
        runs=tuple(each for each in outcomes if isinstance(each, Run)),
        not_applicable=_not_applicable(plan, outcomes),
    )
    problems = _grouped([each for each in outcomes if isinstance(each, _Problem)])
    return measurement, [f"{plan.package} {plan.version}: {problem}" for problem in problems]


def works(package: str, version: str, drivers: Sequence[Driver], environment: Environment) -> bool:
    """Whether every driver gets through the plainest run without an error."""
    plan = Plan(package, version, environment, drivers, [SCENARIOS["complete"]], backstop=3)
    return all(isinstance(one, Run) and one.ended != "raised" for one in _run_all(plan, Listener()))


@dataclass(frozen=True)
class _Problem:
    driver: str
    scenario: str | None
    cause: str


@dataclass(frozen=True)
class _Unplayed:
    """A run in which the model had no way to behave as its scenario says."""

    driver: str
    scenario: str


_Outcome = Run | _Problem | _Unplayed


def _not_applicable(plan: Plan, outcomes: Sequence[_Outcome]) -> dict[str, dict[str, str]]:
    found = {each.name: applicable.not_applicable(each, plan.scenarios) for each in plan.drivers}
    for each in outcomes:
        if isinstance(each, _Unplayed):
            found[each.driver][each.scenario] = "its requests allow no such reply"
    return {driver: reasons for driver, reasons in found.items() if reasons}


def _grouped(problems: Sequence[_Problem]) -> list[str]:
    """A broken driver fails in the same way in every scenario, which is said once."""
    scenarios: dict[tuple[str, str], list[str]] = {}
    for each in problems:
        names = scenarios.setdefault((each.driver, each.cause), [])
        names += filter(None, [each.scenario])
    return [
        f"driver {driver}{' in ' if names else ''}{', '.join(names)}: {cause}"
        for (driver, cause), names in scenarios.items()
    ]


def _run_all(plan: Plan, listener: Listener) -> list[_Outcome]:
    label, problems, futures = f"Running {plan.package}", [], []
    scenarios = {each.name: applicable.to_run(each, plan.scenarios) for each in plan.drivers}
    listener.progress(label, 0, sum(map(len, scenarios.values())))
    # One more than the cores, as a run on a hanging tool only waits.
    workers = min((os.cpu_count() or 1) + 1, limits.RUNS_AT_ONCE)
    with ExitStack() as stack:
        threads = stack.enter_context(ThreadPoolExecutor(workers))
        sessions = [
            stack.enter_context(open_session(plan.environment.python, driver))
            for driver in plan.drivers
        ]
        # On Ctrl-C: drop the waiting runs, close the sessions, and then wait for the threads.
        stack.callback(threads.shutdown, wait=False, cancel_futures=True)
        for driver, session in zip(plan.drivers, sessions, strict=True):
            try:
                session.wait_for_import()
            except DriverError as error:
                problems.append(_Problem(driver.name, None, str(error)))
                continue
            futures += [
                threads.submit(_run, plan, driver, session, each) for each in scenarios[driver.name]
            ]
        for done, _ in enumerate(as_completed(futures), 1):
            listener.progress(label, done, len(futures))
    return [*problems, *(future.result() for future in futures)]


def _run(plan: Plan, driver: Driver, session: Session, scenario: Scenario) -> _Outcome:
    cues = driver.nested_cues if scenario.nested and driver.nested_cues else driver.cues

    def play(played: Scenario) -> Attempt[_Outcome]:
        with Bench(played, plan.backstop, answer_on=driver.last_call, cues=cues) as bench:
            report = session.run(played, bench)
        ended = (
            "backstop" if bench.reached_backstop.is_set() else (report.ending or {}).get("event")
        )
        outcome = _outcome(plan, driver, played, bench, report)
        settles = ended not in ("returned", "raised") or bool((report.ending or {}).get("cause"))
        return Attempt(played, bench.log, ended == "raised", settles, outcome)

    if scenario.tactics is None:
        return play(scenario).outcome
    # With the limit set, the count gives the framework's worst rule.
    attempts = CostliestSearch(play, cues, replace(scenario, limit=10)).attempts
    return max(attempts, key=lambda each: len(each.log)).outcome


def _outcome(
    plan: Plan, driver: Driver, scenario: Scenario, bench: Bench, report: Report
) -> _Outcome:
    at_backstop = bench.reached_backstop.is_set()
    if not at_backstop and (cause := _why_not_measured(report, bench)):
        return _Problem(driver.name, scenario.name, cause)
    kinds = {call.reply.kind for call in bench.log}
    if kinds - {"error"} == {"summary"}:
        # Such as an agent that parses text: it read the bench's plain text, whatever the script.
        cause = "its requests offered no tools, so the scenario could not be played"
        return _Problem(driver.name, scenario.name, cause)
    ending: Event = {"event": "backstop"} if at_backstop else report.ending or {"event": "hung"}
    returned = ending["event"] == "returned"
    got = _got(ending["text"], bench, report) if returned else None
    if kinds.isdisjoint(scenario.shown_by) or (got == "summary" and not scenario.summary):
        return _Unplayed(driver.name, scenario.name)
    return Run(
        package=plan.package,
        version=plan.version,
        driver=driver.name,
        scenario=scenario.name,
        requests=bench.requests,
        tool_runs=report.tool_runs,
        ended=ending["event"],
        exception=ending.get("exception"),
        got=got,
        text=_shortened(ending["text"]) if returned else None,
        stop_reason=_shortened(ending.get("reason") or "") or None,
        cause=ending.get("cause"),
    )


def _why_not_measured(report: Report, bench: Bench) -> str | None:
    """A crash, or a set-up that fails, says nothing of the loop, and must not read as a count."""
    ending = report.ending or {}
    if report.closed and not ending:
        return "its process ended without a result"
    error = (
        f": {ending['exception']}: {_shortened(ending['text'])}" if "exception" in ending else ""
    )
    if not bench.requests:
        return f"it never called the bench{error}"
    return f"the driver's own code failed{error}" if ending.get("event") == "broken" else None


def _got(text: str, bench: Bench, report: Report) -> Got:
    reply = bench.log[-1].reply
    # What the model hands in through a tool is made to fit that tool's schema.
    is_last_reply = bool(text) and (text == reply.text or f'"{text}' in reply.arguments)
    if is_last_reply and reply.kind == "structured":
        return "answer"
    if is_last_reply and _asked_for_summary(bench, report):
        return "summary"
    return next((got for known, got in _KNOWN_TEXTS.items() if known in text), "text")


def _asked_for_summary(bench: Bench, report: Report) -> bool:
    """Where the last request does not show that by dropping its tools."""
    first, last = bench.log[0], bench.log[-1]
    if last.reply.kind == "say":
        # Every other such reply made the agent run the tool.
        return bench.requests > report.tool_runs > 0
    return last.request.forced not in (None, first.request.forced)


def _shortened(text: str) -> str:
    return " ".join(text.split())[: limits.RETURNED_LENGTH]
