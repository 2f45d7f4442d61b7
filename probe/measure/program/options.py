"""Checks what the user asked of `verify --command`."""

import json
import math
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
