"""The options of `verify --command`: checked on the way in, and spelled out to try next."""

import json
import math
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, NoReturn

from probe import limits
from probe.errors import InputError
from probe.measure.bench.script import Cues
from probe.measure.run.command import Trial

Arguments = str | Mapping[str, Any] | None


def cues_of(
    tool: str | Sequence[str] | None,
    all_tools: bool,
    arguments: Arguments,
    say: str | None,
    answer: str | None,
) -> Cues:
    tools = tuple(dict.fromkeys(filter(None, [tool] if isinstance(tool, str) else tool or ())))
    if arguments is not None and not tools:
        raise InputError("--arguments needs --tool")
    for flag, text in (("--say", say), ("--answer", answer)):
        if text is not None and not text.strip():
            raise InputError(f"{flag} is empty")
    return Cues(
        tools=tools, all_tools=all_tools, arguments=_object(arguments), say=say, answer=answer
    )


def _object(arguments: Arguments) -> dict[str, Any] | None:
    if arguments is None:
        return None
    try:
        text = arguments if isinstance(arguments, str) else json.dumps(dict(arguments))
        data = json.loads(text, parse_constant=_no_number)
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"--arguments is not JSON: {error}") from None
    if not isinstance(data, dict):
        raise InputError('--arguments must be a JSON object, such as {"city": "Paris"}')
    return data


def _no_number(name: str) -> NoReturn:
    raise ValueError(f"{name} is no JSON number")


def checked(trial: Trial) -> Trial:
    if not trial.command.strip():
        raise InputError("--command is empty")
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
