"""Talking to a GitHub runner: inputs, outputs, the step summary and annotations."""

import os
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from probe import limits
from probe.files import write_file
from probe.report.escaping import log_safe, visible

_CUT = "\n\n**The report is cut here.** The run's `report.md` holds all of it.\n"


def cut(markdown: str, limit: int) -> str:
    """At most `limit` bytes. Only whole lines go: half a code span would come alive as markup."""
    data = markdown.encode()
    if len(data) <= limit:
        return markdown
    return data[: limit - len(_CUT)].rpartition(b"\n")[0].decode() + _CUT


def lines(given: str) -> list[str]:
    """The values of an input that takes one a line."""
    return [line.strip() for line in given.splitlines() if line.strip()]


def set_outputs(outputs: Mapping[str, str]) -> None:
    end = secrets.token_hex(16)
    entries = (f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
    _append("GITHUB_OUTPUT", "".join(entries))


def deliver(out: Path, report: str, files: Mapping[str, tuple[str, str]], **outputs: str) -> None:
    """Write the report and the files, each a name and a text under the output for its path."""
    for output, (name, text) in {"report": ("report.md", report), **files}.items():
        write_file(out / name, text)
        outputs[output] = str(out / name)
    _append("GITHUB_STEP_SUMMARY", cut(report, limits.STEP_SUMMARY_BYTES))
    set_outputs({"folder": str(out), **outputs})


def answer(is_found: bool, *, is_sure: bool = True) -> str:
    """As an output: a "false" has to be earned."""
    return "true" if is_found else "false" if is_sure else "unknown"


@dataclass(frozen=True)
class Annotation:
    text: str
    title: str = "probe"
    file: str | None = None
    line: int | None = None


def annotations(level: str, messages: Sequence[str | Annotation]) -> str:
    """Runner commands, one a message, as many as the runner shows."""
    most = limits.ANNOTATIONS
    if len(messages) > most:
        messages = [*messages[: most - 1], f"{len(messages) - most + 1} more are in the report"]
    whole = (Annotation(each) if isinstance(each, str) else each for each in messages)
    return "".join(_command(level, each) for each in whole)


def _command(level: str, note: Annotation) -> str:
    given = {"file": note.file, "line": note.line, "title": note.title}
    properties = ",".join(f"{name}={_property(str(v))}" for name, v in given.items() if v)
    return f"::{level} {properties}::{_data(note.text[: limits.ANNOTATION_LENGTH])}\n"


def _data(text: str) -> str:
    """One line, in which the runner decodes nothing and finds no second command."""
    return log_safe(visible(text)).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def _append(variable: str, text: str) -> None:
    if name := os.environ.get(variable):
        with Path(name).open("a", encoding="utf-8", newline="\n") as file:
            file.write(text)
