"""The options of `verify --command`: checked on the way in, and spelled out to try next."""

import json
import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from probe import limits
from probe.errors import InputError
from probe.measure.run.command import Trial

Arguments = str | Mapping[str, Any] | None


def tool_names(tool: str | Sequence[str] | None) -> tuple[str, ...]:
    return tuple(dict.fromkeys(filter(None, [tool] if isinstance(tool, str) else tool or ())))


def json_object(arguments: Arguments) -> dict[str, Any] | None:
    if arguments is None:
        return None
    try:
        data = json.loads(arguments) if isinstance(arguments, str) else dict(arguments)
        data = json.loads(json.dumps(data, allow_nan=False))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"--arguments is not JSON: {error}") from None
    if not isinstance(data, dict):
        raise InputError('--arguments must be a JSON object, such as {"city": "Paris"}')
    return data


def checked(trial: Trial) -> Trial:
    cues = trial.cues
    for name, text in {"command": trial.command, "say": cues.say, "answer": cues.answer}.items():
        if text is not None and not text.strip():
            raise InputError(f"--{name} is empty")
    if cues.arguments is not None and not cues.tools:
        raise InputError("--arguments needs --tool")
    if trial.max_calls is not None and trial.max_calls < 1:
        raise InputError("--max-calls must be 1 or more")
    if trial.silence is not None and not 0 < trial.silence < math.inf:
        raise InputError("--silence must be a number of seconds above 0")
    # The default backstop must not fail a program that is within the user's own limit.
    if trial.backstop == limits.BACKSTOP and trial.max_calls:
        return replace(trial, backstop=max(trial.backstop, trial.max_calls))
    return trial


def command_line(trial: Trial) -> str:
    cues = trial.cues
    options = [
        ("--command", trial.command),
        *(("--tool", each) for each in cues.tools),
        ("--arguments", None if cues.arguments is None else json.dumps(cues.arguments)),
        ("--say", cues.say),
        ("--answer", cues.answer),
        *(("--scenario", each) for each in trial.scenarios),
        ("--backstop", None if trial.backstop == limits.BACKSTOP else trial.backstop),
        ("--max-calls", trial.max_calls),
        ("--silence", trial.silence and f"{trial.silence:g}"),
        *(("--ignore-host", each) for each in trial.ignore_hosts),
    ]
    words = [f"{flag} {_quoted(str(value))}" for flag, value in options if value is not None]
    flags = {"--all-tools": cues.all_tools, "--no-isolate": not trial.isolate}
    return " ".join(["probe verify", *words, *(flag for flag in flags if flags[flag])])


def _quoted(text: str) -> str:
    """On one line, as every report shows it. bash and zsh read the second form."""
    if text.isprintable():
        return shlex.quote(text)
    escaped = text.replace("\\", "\\\\").replace("'", "\\'")
    spelled = (each if each.isprintable() else ascii(each)[1:-1] for each in escaped)
    return f"$'{''.join(spelled)}'"
