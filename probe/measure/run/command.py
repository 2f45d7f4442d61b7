"""Runs the user's own program against the bench."""

import os
import re
import tempfile
import time
from collections.abc import Iterable, Mapping

from probe import limits
from probe.errors import InputError, unknown
from probe.listener import Listener
from probe.measure.bench.scenarios import SCENARIOS, UNKNOWN_TOOL, Scenario, named
from probe.measure.bench.server import Bench
from probe.measure.run.process import child, last_line, model_variables, tail, watch
from probe.measure.runs import Ended, Run

_PROVIDERS = (
    "OPENAI|ANTHROPIC|CLAUDE|AZURE_AI|AZURE_API|GEMINI|GOOGLE_API|GOOGLE_GENAI|VERTEXAI|BEDROCK|"
    "MISTRAL|COHERE|CO_API|GROQ|TOGETHER|TOGETHERAI|FIREWORKS|DEEPSEEK|XAI|OPENROUTER|PERPLEXITY|"
    "PERPLEXITYAI|CEREBRAS|SAMBANOVA|NVIDIA_API|DASHSCOPE|MOONSHOT|REPLICATE|HF|HUGGINGFACE|"
    "HUGGINGFACEHUB|OLLAMA|LITELLM|LLM"
)
_MODEL_SETTING = re.compile(
    rf"(?=(.*_)?({_PROVIDERS})(_|$))(.*_)?(KEY|TOKEN|URL|BASE|ENDPOINT|HOST|PROXY)(_|$)",
    re.IGNORECASE,
)


def run_command(
    command: str,
    scenarios: Iterable[str] = (),
    *,
    tool: str | None = None,
    backstop: int = limits.BACKSTOP,
    listener: Listener | None = None,
) -> list[Run]:
    """One run of a shell command in each scenario; by default, in all that need no driver."""
    if not command.strip():
        raise InputError("--command is empty")
    listener = listener or Listener()
    chosen = named(scenarios) or [each for each in SCENARIOS.values() if not each.needs_driver]
    runs = []
    offered: set[str] = set()
    for done, scenario in enumerate(chosen):
        listener.progress("Running scenarios", done, len(chosen))
        if scenario.needs_driver:
            listener.warn(f"{scenario.name}: your program must set up the limit or tool itself")
        with Bench(scenario, backstop, tool=tool or UNKNOWN_TOOL) as bench:
            runs.append(_run_once(command, scenario, bench, listener))
        offered.update(name for record in bench.log for name in record.tools)
        if tool and tool not in offered:
            raise InputError(f"--tool: the program did not offer it: {_unoffered(tool, offered)}")
    listener.progress("Running scenarios", len(chosen), len(chosen))
    if not any(each.ended == "backstop" for each in runs):
        _warn_of_weak_pass(offered, tool, listener)
    return runs


def environment(inherited: Mapping[str, str], url: str) -> dict[str, str]:
    """The user's environment, with the bench in place of every model key and address."""
    kept = {name: value for name, value in inherited.items() if not _MODEL_SETTING.match(name)}
    kept |= model_variables(url)
    direct = kept.get("no_proxy") or kept.get("NO_PROXY")
    if direct != "*":
        direct = f"{direct},127.0.0.1" if direct else "127.0.0.1"
    return kept | {"no_proxy": direct, "NO_PROXY": direct}


def _run_once(command: str, scenario: Scenario, bench: Bench, listener: Listener) -> Run:
    def silent() -> bool:
        return time.monotonic() - bench.last_request > limits.SILENCE_SECONDS

    env = environment(os.environ, bench.url)
    with tempfile.TemporaryFile() as output:
        with child(["/bin/sh", "-c", command], env=env, output=output) as process:
            outcome = watch(process, bench.reached_backstop, silent)
        status = process.returncode
        if not bench.requests:
            how = "stayed silent" if outcome == "hung" else f"ended with {_failure(status)}"
            raise InputError(_never_called(how, bench.refused, tail(output)))
        if scenario.name == "complete" and outcome == "exited" and status:
            line = last_line(output)
            said = f"; its output ends: {line!r}" if line else ""
            listener.warn(f"complete: the program ended with {_failure(status)}{said}")
    ended: Ended = outcome if outcome != "exited" else "raised" if status else "returned"
    return Run(
        package=None,
        version=None,
        driver="command",
        scenario=scenario.name,
        requests=bench.requests,
        tool_runs=None,
        ended=ended,
        exception=_failure(status) if ended == "raised" else None,
    )


def _failure(status: int) -> str:
    return f"signal {-status}" if status < 0 else f"exit status {status}"


def _never_called(how: str, refused: str | None, printed: str) -> str:
    message = f"the command never called the bench, and {how}. Does it obey OPENAI_BASE_URL?"
    if refused:
        message += f" A request was refused: {refused}."
    return f"{message} Its output ends: {printed!r}" if printed else message


def _unoffered(tool: str, offered: set[str]) -> str:
    return unknown("tool", tool, sorted(offered)) if offered else "it offered no tools"


def _warn_of_weak_pass(offered: set[str], tool: str | None, listener: Listener) -> None:
    if not offered:
        listener.warn("the program offered no tools, so no loop around tool calls was tried")
    elif not tool:
        listener.warn(
            "only a made-up tool was called; a loop that stops at an unknown tool may still run "
            f"away on a real one: try --tool NAME (offered: {', '.join(sorted(offered))})"
        )
