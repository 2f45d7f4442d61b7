"""The action's step when it scans: write the reports, and annotate the lines."""

from dataclasses import dataclass
from pathlib import Path
from typing import cast

from probe.automation import runner
from probe.automation.runner import Annotation
from probe.errors import InputError, ProbeError
from probe.files import write_file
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


@dataclass(frozen=True)
class ScanStep:
    """Each of the two answers is "true", "false" or "unknown"."""

    log: str
    is_complete: bool = False
    findings: str = "unknown"
    drift: str = "unknown"

    def exit_code(self, *, on_findings: bool, on_drift: bool) -> int:
        fails = (on_findings and self.findings == "true") or (on_drift and self.drift == "true")
        if not self.is_complete:
            return 2
        return 1 if fails else 2 if on_findings and self.findings == "unknown" else 0


def check(settings: Settings, out: Path, inputs: ScanInputs) -> ScanStep:
    result: Result
    try:
        result = _scan(settings, inputs)
    except ProbeError as error:
        result = Result(errors=(Failure(None, str(error)),))
    report = render(result, "markdown")
    files = {
        "report": ("report.md", report),
        "json": ("scan.json", as_json(document(Scan()) | document(result))),
        "sarif": ("scan.sarif", as_json(sarif(result))),
    }
    for name, text in files.values():
        write_file(out / name, text)
    runner.add_summary(report)
    step = _step(result)
    outputs = {"folder": str(out), "findings": step.findings, "drift": step.drift}
    outputs |= {key: str(out / name) for key, (name, _) in files.items()}
    runner.set_outputs(outputs | {"complete": str(step.is_complete).lower()})
    return step


def _scan(settings: Settings, inputs: ScanInputs) -> Scan:
    strict = inputs.strict.strip().lower()
    if strict not in ("", "true", "false"):
        raise InputError(f'strict is "true" or "false", not "{inputs.strict}"')
    return scan(
        *filter(None, map(str.strip, inputs.paths.splitlines())),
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


def _step(result: Result) -> ScanStep:
    if not isinstance(result, Scan):
        return ScanStep(runner.annotations("error", list(map(failure_text, result.errors))))
    is_complete = not (result.errors or result.skipped)
    has_findings = any(each.finding for each in result.judged)
    has_doubts = any(each.is_doubt for each in result.judged)
    has_drift = any(not each.passed for each in result.changes)
    return ScanStep(
        render(result, "text", width=100) + _annotations(result),
        is_complete,
        findings=_answer(has_findings, is_sure=is_complete and not has_doubts),
        drift=_answer(has_drift, is_sure=is_complete and bool(result.against)),
    )


def _answer(is_found: bool, *, is_sure: bool) -> str:
    return "true" if is_found else "false" if is_sure else "unknown"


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
