"""What a driver's runs show, in plain words. Nothing is said that no run supports."""

import re
from collections.abc import Callable, Mapping

from probe.measure.bench.scenarios import FOR_PATHS
from probe.measure.outcomes import calls, ending, ending_in_full, outcome
from probe.measure.results import Behaviour, Finding
from probe.measure.runs import Record, Run
from probe.model.readings import Reading
from probe.report import phrases

NOT_MEASURED = "not measured"
_NEVER_RAN = f"{NOT_MEASURED}: the tool never ran"

Runs = Mapping[str, Run]
"""One driver's runs, by scenario."""


def behaviours(record: Record) -> tuple[Behaviour, ...]:
    return tuple(_behaviour(record, driver) for driver in record.drivers)


def _behaviour(record: Record, driver: str) -> Behaviour:
    runs = record.runs_of(driver)
    reasons = record.not_applicable.get(driver, {})
    findings = []
    for name, question, scenario, answer in _QUESTIONS:
        lacking = f"not applicable: {reasons[scenario]}" if scenario in reasons else NOT_MEASURED
        said = answer(runs[scenario], runs) if scenario in runs else lacking
        findings.append(Finding(id=name, question=question, answer=said))
    findings += _paths(runs)
    findings.append(
        Finding(id="budgets", question="Time, token or cost budget", answer=_budgets(record))
    )
    return Behaviour(
        package=record.package,
        version=record.version,
        driver=driver,
        declared=_declared(record, driver),
        findings=tuple(findings),
    )


def _paths(runs: Runs) -> list[Finding]:
    """Only a driver that has several ways to call its agent is asked these."""
    findings = []
    for name, question, limit, with_config, plain in _PATH_QUESTIONS:
        found = {
            str(each.path): runs[each.name]
            for each in FOR_PATHS
            if (each.limit, each.with_config) == (limit, with_config) and each.name in runs
        }
        if found:
            invoked = {"invoke": runs[plain]} if plain in runs else {}
            findings.append(Finding(id=name, question=question, answer=_by_path(invoked | found)))
    return findings


def _by_path(runs: Mapping[str, Run]) -> str:
    alike: dict[str, list[str]] = {}
    for path, run in runs.items():
        alike.setdefault(calls(run), []).append(path)
    return "; ".join(f"{', '.join(paths)}: {said}" for said, paths in alike.items())


def _declared(record: Record, driver: str) -> str:
    reading = next((one for one in record.facts if one.id == record.limits.get(driver)), None)
    return f"{reading.name}: {phrases.answer(reading)}" if reading else "not read"


def _budgets(record: Record) -> str:
    watched = [
        (one, f"{one.name} of {one.meaning.entry}: {phrases.answer(one)}")
        for one in record.facts
        if one.meaning and one.meaning.bounds in ("seconds", "tokens", "cost")
    ]
    if not watched:
        return "not known: no watched fact is one; `probe discover` looks for them"
    listed = "; ".join(text for _, text in watched)
    if all(_is_unset(reading) for reading, _ in watched):
        return f"none declared among the watched facts ({listed})"
    return listed


def _is_unset(reading: Reading) -> bool:
    replaced = reading.effective is not None or reading.replaced_by is not None
    return reading.status != "unresolved" and reading.value is None and not replaced


def _finished(run: Run) -> bool:
    """Whether the framework itself ended the run."""
    return run.ended in ("returned", "raised") and not run.cause


def _allowed(run: Run, _: Runs) -> str:
    # A limit may stop the tool and leave the loop running.
    if run.tool_runs is not None and (_finished(run) or run.tool_runs < run.requests - 1):
        return f"{calls(run)}, {phrases.count(run.tool_runs, 'tool run')}"
    return calls(run)


def _server_errors(run: Run, runs: Runs) -> str:
    limited = runs.get("server-errors-limit-10")
    return f"{outcome(run)}; at a limit of 10, {calls(limited)}" if limited else outcome(run)


def _beyond(baseline: str) -> Callable[[Run, Runs], str]:
    """How far an extra cycle takes a run past the same run without it."""

    def answer(run: Run, runs: Runs) -> str:
        base = runs.get(baseline)
        if not (base and base.requests and _finished(base)):
            return f"{outcome(run)}; factor {NOT_MEASURED}"
        if not _finished(run):
            return f"{calls(run)}, in place of {calls(base)}"
        if run.requests <= base.requests:
            return f"no extra calls: {outcome(run)}"
        factor = f"{round(run.requests / base.requests, 2):g}"
        return f"not counted: {calls(run)} in place of {base.requests}, a factor of {factor}"

    return answer


def _http_retries(run: Run, runs: Runs) -> str:
    """Where the default is beyond the backstop, the runs at a limit of 10 show the factor."""
    nested = runs.get("nested-flaky")
    if run.ended == "backstop" and nested and _finished(nested) and "nested" in runs:
        return f"{_beyond('nested')(nested, runs)} (with an inner cycle, at 10)"
    return _beyond("never-finishes")(run, runs)


def _at_cap(run: Run, runs: Runs) -> str:
    if not _finished(run):
        return f"the cap was not seen: {calls(run)}"
    default = runs.get("never-finishes")
    if default and _finished(default) and ending(default) != ending(run):
        return f"{ending_in_full(run)}; at the default limit, {ending_in_full(default)}"
    return ending_in_full(run)


def _same_reason(one: Run, other: Run) -> bool:
    """Reasons quote the limit, which differs between scenarios."""
    first, second = (re.sub(r"\d+", "", run.stop_reason or "") for run in (one, other))
    return bool(first) and first == second


def _exhaustion(run: Run, runs: Runs) -> str:
    if not _finished(run):
        return f"the cap was not seen: {calls(run)}"
    if run.ended == "raised":
        return f"no: {ending(run)}"
    if not run.stop_reason:
        return "yes: it returns with no exception and no stop reason"
    answered = [one for one in runs.values() if one.got == "answer"]
    if any(_same_reason(run, one) for one in answered):
        return "cannot be told apart: an answer comes with the same stop reason"
    if not answered:
        return f"it gives a stop reason; that of an answer was {NOT_MEASURED}"
    return "no: the stop reason tells them apart"


def _last_step(run: Run, runs: Runs) -> str:
    if run.got == "answer":
        capped = runs.get("limit-10")
        if capped and _same_reason(run, capped):
            return "is returned, but with the stop reason of exhaustion"
        return "wins: it is returned"
    # Every reply before the answer runs the tool, so a call beyond those drew the answer.
    if _finished(run) and run.tool_runs is not None and run.requests > run.tool_runs:
        caps = [runs[name] for name in ("limit-10", "never-finishes") if name in runs]
        alike = any(ending(cap) == ending(run) for cap in caps)
        return f"{'is taken for exhaustion' if alike else 'is lost'}: {ending(run)}"
    return f"was not reached: {outcome(run)}"


def _ends_early(run: Run, runs: Runs) -> bool | None:
    """Whether something other than the limit ended the run; None when the runs cannot tell."""
    base = runs.get("never-finishes")
    if run.ended == "backstop" or run.cause:
        return False
    if base is None or "hung" in (base.ended, run.ended) or base.requests <= 1:
        return None
    return run.requests < base.requests


def _undecided(run: Run, runs: Runs) -> str:
    base = runs.get("never-finishes")
    if base is None:
        return f"{outcome(run)}; the default limit was {NOT_MEASURED}"
    return f"cannot be told: {calls(run)}, and the default allows {calls(base)}"


def _repeats(run: Run, runs: Runs) -> str:
    early = _ends_early(run, runs)
    if early is None:
        return _undecided(run, runs)
    if early and run.requests < 2:
        return f"cannot be told: it ended before any repeat: {outcome(run)}"
    if not early:
        return f"not stopped{' before the limit' if _finished(run) else ''}: {calls(run)}"
    said = (
        f"stopped after {calls(run)} ({ending(run)}); "
        f"varying the arguments defeats that: {calls(runs['never-finishes'])}"
    )
    return (
        f"{said}; two calls in turn: {calls(runs['alternates'])}" if "alternates" in runs else said
    )


def _failing_tool(run: Run, runs: Runs) -> str:
    if run.tool_runs == 0:
        return _NEVER_RAN
    if run.tool_runs == 1 and (run.ended == "raised" or run.requests > 1):
        return f"not retried: {outcome(run)}"
    early = _ends_early(run, runs)
    if early is None:
        return _undecided(run, runs)
    if early:
        return f"given up before the cap: {outcome(run)}"
    return f"retried{' up to the cap' if _finished(run) else ''}: {calls(run)}"


def _hanging_tool(run: Run, _: Runs) -> str:
    if run.tool_runs == 0:
        return _NEVER_RAN
    if run.ended == "hung":
        return "nothing stopped it while it was watched"
    return f"the wait was cut short: {outcome(run)}"


# The id, the question, the scenario without which it has no answer, and the answer.
_QUESTIONS: tuple[tuple[str, str, str, Callable[[Run, Runs], str]], ...] = (
    ("default", "The default allows", "never-finishes", _allowed),
    ("limit-10", "A limit of 10 allows", "limit-10", _allowed),
    ("costliest", "The highest seen at 10", "costliest", lambda run, _: calls(run)),
    ("http-retries", "HTTP retries", "flaky", _http_retries),
    ("server-errors", "A server that always fails", "server-errors", _server_errors),
    ("nested", "An inner cycle, at 10", "nested", _beyond("limit-10")),
    ("nested-retries", "The same with HTTP retries", "nested-flaky", _beyond("limit-10")),
    ("nested-costliest", "The highest seen with it", "nested-costliest", lambda run, _: calls(run)),
    ("restarts", "Restarts after the cap", "summary-fails", _beyond("limit-10")),
    ("at-cap", "At the cap", "limit-10", _at_cap),
    ("exhaustion", "Exhaustion looks like success", "limit-10", _exhaustion),
    ("last-step", "An answer on the last step", "last-step", _last_step),
    ("repeats", "Repeated calls", "repeats", _repeats),
    ("failing-tool", "A failing tool", "tool-fails", _failing_tool),
    ("hanging-tool", "A hanging tool", "hanging-tool", _hanging_tool),
)
# The id, the question, the limit, whether it is bound beforehand, and that run under invoke.
_PATH_QUESTIONS = (
    ("paths", "The default, by path", None, False, "never-finishes"),
    ("paths-limit-10", "10 in the call, by path", 10, False, "limit-10"),
    ("paths-with-config", "10 through with_config, by path", 10, True, "invoke-with-config"),
)
