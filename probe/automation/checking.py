"""The action's step: compare, write the reports, and tell the runner."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from probe.automation import breakage, proposal, runner
from probe.automation.updating import update
from probe.errors import InputError, ProbeError
from probe.files import write_file
from probe.locks.pinned import pinned
from probe.locks.results import LockComparison
from probe.locks.tighter import FailOn
from probe.model.results import Failure
from probe.report import phrases
from probe.report.render import failure_text, render
from probe.settings import Settings, own_targets
from probe.watch.diff import diff
from probe.watch.results import Comparison


def check(
    settings: Settings,
    out: Path,
    *,
    accept: bool,
    branch: str | None,
    claims: str = "",
    against: str = "",
    lock: str = "",
    fail_on: str = "any",
) -> Comparison:
    """Write the reports to `out`, and with `accept` the snapshots and a proposal.

    With `against`, the two sides are that lock file and `lock`. `claims` are the pathspecs of the
    files whose marked claims a proposal speaks of, one a line.
    """
    # Said first, so that not even a crash reads as "no drift".
    runner.set_outputs({"drift": "unknown", "complete": "false"})
    result, outputs = Comparison(), {}
    broken = ""
    parts: tuple[str, ...] = ()
    try:
        if lock and not against:
            raise InputError("lock-file needs against: the older lock to compare it with")
        if fail_on != "any" and not against:
            raise InputError("fail-on needs against: it judges the changes between two locks")
        if against and accept:
            raise InputError("against compares two locks, so it cannot go with update-snapshots")
        if accept and not (settings.snapshots or own_targets(settings)):
            raise InputError("there are no snapshots to update: run `probe init` and commit them")
        if against:
            rule = cast(FailOn, fail_on)
            result = pinned(lock or None, against=against, fail_on=rule, settings=settings)
        else:
            result = diff(discover=True, settings=settings)
        if accept:
            is_news = result.reworked or any(each.kind != "moved" for each in result.changes)
            broken = breakage.section(result, settings, runner.lines(claims)) if is_news else ""
            result, proposed = update(result, settings, branch, broken)
            write_file(out / proposal.FILE, proposed.model_dump_json())
            outputs["proposal"] = str(out / proposal.FILE)
            parts = proposed.verdict, broken, proposed.report
    except ProbeError as error:
        errors = (*result.errors, Failure(None, str(error)))
        result = replace(result, errors=errors)
    report = "\n".join(filter(None, parts or (render(result, "markdown"), broken)))
    outputs["drift"] = runner.answer(result.has_finding, is_sure=not result.incomplete)
    outputs["complete"] = runner.answer(not result.incomplete)
    runner.deliver(out, report, {"json": ("diff.json", render(result, "json"))}, **outputs)
    return result


def log(result: Comparison) -> str:
    """The report for the job's log, with an annotation for each failure and each drift."""
    errors = [failure_text(failure) for failure in result.errors]
    warnings: list[str] = []
    notices: list[str] = []
    passed = result.passed if isinstance(result, LockComparison) else ()
    for change in result.changes:
        fact = f"{change.package} {change.new_version}: {phrases.setting(change.new_reading)}"
        if change.kind == "unresolved":
            errors.append(f"{fact} is unresolved")
        elif change in passed:
            notices.append(f"{fact} got tighter, now {phrases.answer(change.new_reading)}")
        elif change.drift:
            warnings.append(f"{fact} {change.kind}, now {phrases.answer(change.new_reading)}")
    notices += [
        f"{each.package} {each.new_version}: the code that enforces {each.fact} was reworked"
        for each in result.reworked or ()
    ]
    notes = runner.annotations("error", errors) + runner.annotations("warning", warnings)
    return render(result, "text", width=100) + notes + runner.annotations("notice", notices)
