"""The action's step when it scans: write the reports, and annotate the lines."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from probe.automation import runner
from probe.automation.runner import Annotation
from probe.errors import InputError, ProbeError
from probe.locks.tighter import FailOn
from probe.model.encoding import document
from probe.model.results import Failure, Result
from probe.report.render import as_json, failure_text, render
from probe.settings import Settings
from probe.usage import view
from probe.usage.results import Entry, LimitChange, LimitSite, ModelCycle, Scan
from probe.usage.sarif import sarif
from probe.usage.scan import scan


@dataclass(frozen=True)
class ScanInputs:
    """As the workflow gives them: an empty one stands for the default."""

    paths: str
    strict: str
    max_calls: str
    tool_calls: str
    baseline: str
    against: str
    lock: str
    fail_on: str


def check(
    settings: Settings, out: Path, inputs: ScanInputs, *, on_findings: bool, on_drift: bool
) -> tuple[str, int]:
    """The job's log, and the exit code of a step that is to fail on findings, on drift or both."""
    try:
        result = _scan(settings, inputs)
    except ProbeError as error:
        _deliver(out, Result(errors=(Failure(None, str(error)),)), "false", "unknown", "unknown")
        return runner.annotations("error", [str(error)]), 2
    is_complete = not (result.errors or result.skipped)
    has_findings = any(each.finding for each in result.judged)
    has_doubts = any(each.is_doubt for each in result.judged)
    has_drift = any(not each.passed for each in result.changes)
    findings = runner.answer(has_findings, is_sure=is_complete and not has_doubts)
    drift = runner.answer(has_drift, is_sure=is_complete and bool(result.against))
    _deliver(out, result, runner.answer(is_complete), findings, drift)
    log = render(result, "text", width=100) + _annotations(result)
    if not is_complete:
        return log, 2
    if (on_findings and has_findings) or (on_drift and has_drift):
        return log, 1
    return log, 2 if on_findings and has_doubts else 0


def _deliver(out: Path, result: Result, complete: str, findings: str, drift: str) -> None:
    files = {
        "json": ("scan.json", as_json(document(Scan()) | document(result))),
        "sarif": ("scan.sarif", as_json(sarif(result))),
    }
    report = render(result, "markdown")
    runner.deliver(out, report, files, complete=complete, findings=findings, drift=drift)


def _scan(settings: Settings, inputs: ScanInputs) -> Scan:
    strict = inputs.strict.strip().lower()
    if strict not in ("", "true", "false"):
        raise InputError(f'strict is "true" or "false", not "{inputs.strict}"')
    return scan(
        *runner.lines(inputs.paths),
        lock=inputs.lock or None,
        against=inputs.against or None,
        max_calls=_number("max-calls", inputs.max_calls.strip()),
        tool_calls=_number("tool-calls", inputs.tool_calls.strip()),
        baseline=inputs.baseline.strip() or None,
        strict=strict == "true" if strict else None,
        fail_on=cast(FailOn, inputs.fail_on),
        settings=settings,
    )


def _number(name: str, text: str) -> int | None:
    if text and not text.isdecimal():
        raise InputError(f'{name} is a whole number, not "{text}"')
    return int(text) if text else None


def _annotations(result: Scan) -> str:
    judged = sorted(result.judged, key=lambda each: each.in_test)
    errors = [Annotation(failure_text(each)) for each in result.errors]
    errors += [_beside(each, result) for each in judged if each.finding]
    warnings = [Annotation(f"Skipped: {each.reason}", file=each.file) for each in result.skipped]
    warnings += [_beside(each, result) for each in result.changes if not each.passed]
    warnings += [_beside(each, result) for each in judged if each.is_doubt]
    notices = [_beside(each, result) for each in result.changes if each.passed]
    levels = {"error": errors, "warning": warnings, "notice": notices}
    return "".join(runner.annotations(level, notes) for level, notes in levels.items())


def _beside(remark: LimitSite | ModelCycle | Entry | LimitChange, result: Scan) -> Annotation:
    rule = "changed-limit" if isinstance(remark, LimitChange) else remark.rule
    return Annotation(view.message(remark, result), f"probe {rule}", remark.file, remark.line)
