"""Talking to a GitHub runner: outputs, the step summary and annotations."""

import os
import secrets
from collections.abc import Mapping
from pathlib import Path

from probe import limits
from probe.report.escaping import log_safe, visible

_CUT = "\n\n**The report is cut here.** The run's `report.md` holds all of it.\n"


def cut(markdown: str, limit: int) -> str:
    """At most `limit` bytes. Only whole lines go: half a code span would come alive as markup."""
    data = markdown.encode()
    if len(data) <= limit:
        return markdown
    return data[: limit - len(_CUT)].rpartition(b"\n")[0].decode() + _CUT


def set_outputs(outputs: Mapping[str, str]) -> None:
    end = secrets.token_hex(16)
    entries = (f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
    _append("GITHUB_OUTPUT", "".join(entries))


def add_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", cut(markdown, limits.STEP_SUMMARY_BYTES))


def annotations(level: str, messages: list[str]) -> str:
    """Runner commands, one a message, as many as the runner shows."""
    most = limits.ANNOTATIONS
    if len(messages) > most:
        messages = [*messages[: most - 1], f"{len(messages) - most + 1} more are in the report"]
    texts = (log_safe(visible(text[: limits.ANNOTATION_LENGTH])) for text in messages)
    return "".join(f"::{level} title=probe::{text.replace('%', '%25')}\n" for text in texts)


def _append(variable: str, text: str) -> None:
    if name := os.environ.get(variable):
        with Path(name).open("a", encoding="utf-8", newline="\n") as file:
            file.write(text)
