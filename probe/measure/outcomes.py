"""How every report words a run."""

import re

from probe.measure.runs import Run
from probe.report.phrases import count

_RECEIVED = {
    "answer": "the model's answer",
    "summary": "text from a closing call without the agent's tools (included in the count)",
    "tool-output": "raw tool output",
    "text": "a fixed text",
}
_OVERFLOW = "overflows Python's stack"
_ERROR_TEXT = re.compile(r"(?i:\b(error|exception)\b)|[a-z](Error|Exception)\b")


def at_backstop(backstop: int) -> str:
    return f"still running at the backstop of {backstop}"


def calls(run: Run) -> str:
    if run.ended == "backstop":
        return at_backstop(run.requests)
    counted = count(run.requests, "model call")
    if run.cause:
        return f"about {counted}, then {_OVERFLOW}"
    return f"{counted}, then hung" if run.ended == "hung" else counted


def ending(run: Run) -> str:
    if run.ended == "backstop":
        return at_backstop(run.requests)
    if run.ended == "hung":
        return "hung"
    if run.cause:
        return _OVERFLOW
    if run.ended == "raised":
        return f"raises {run.exception or 'an exception'}"
    if run.got == "text" and not run.text:
        return "returns empty text"
    if run.got == "text" and _ERROR_TEXT.search(run.text or ""):
        return "returns an error message as text"
    return f"returns {_RECEIVED[run.got]}" if run.got else "returns"


def ending_in_full(run: Run) -> str:
    said = ending(run)
    if run.got == "text" and run.text:
        said += f': "{run.text}"'
    return f'{said}, with the stop reason "{run.stop_reason}"' if run.stop_reason else said


def outcome(run: Run) -> str:
    if run.ended in ("backstop", "hung") or run.cause:
        return calls(run)
    return f"{calls(run)}, then {ending(run)}"
