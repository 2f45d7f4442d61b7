"""The command line that repeats a trial."""

import json
import shlex

from probe import limits
from probe.measure.run.command import Trial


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
