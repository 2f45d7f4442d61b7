import os
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from probe.errors import InputError
from probe.listener import Listener
from probe.measure.run import command

ROOT = Path(__file__).parents[2]
GUARDED = shlex.join([sys.executable, str(ROOT / "examples/guarded_loop.py")])


def test_no_real_tool_is_asked_for_unless_named():
    warnings = []
    listener = Listener()
    listener.warn = warnings.append
    runs = command.run_command(f"{GUARDED} >> log", listener=listener)
    assert Path("log").read_text().count('"tool_runs": 0') == len(runs) == 9
    assert "--tool NAME (offered: lookup)" in warnings[0]
    command.run_command(f"{GUARDED} > log", ["complete"], tool="lookup")
    assert '"tool_runs": 1' in Path("log").read_text()


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        (" ", {}, "is empty"),
        ("true", {}, "never called the bench"),
        ("echo broken >&2; exit 3", {}, "exit status 3.*broken"),
        (GUARDED, {"tool": "lokup"}, 'did you mean "lookup"'),
        (GUARDED, {"scenarios": ["repeat"]}, 'did you mean "repeats"'),
    ],
)
def test_errors(line, options, message):
    with pytest.raises(InputError, match=message):
        command.run_command(line, **options)


def test_why_a_program_failed_to_complete_is_shown():
    warnings = []
    listener = Listener()
    listener.warn = warnings.append
    command.run_command(
        f"{GUARDED}; echo KeyError; exit 3", ["complete"], tool="lookup", listener=listener
    )
    assert warnings == [
        "complete: the program ended with exit status 3; its output ends: 'KeyError'"
    ]


def test_only_model_keys_and_addresses_are_replaced():
    kept = dict.fromkeys(["PATH", "DATABASE_URL", "TAVILY_API_KEY", "OPENAI_MODEL", "HF_HOME"], "x")
    gone = ["OPENAI_API_KEY", "AZURE_OPENAI_ENDPOINT", "anthropic_api_key", "GOOGLE_API_KEY"]
    env = command.environment(kept | dict.fromkeys(gone, "secret") | {"NO_PROXY": "a"}, "bench")
    assert kept.items() <= env.items()
    assert "secret" not in env.values()
    assert env["OPENAI_BASE_URL"] == env["OPENAI_API_BASE"] == "bench"
    assert env["no_proxy"] == "a,127.0.0.1"


def test_silence_after_a_call_is_a_hang(monkeypatch):
    monkeypatch.setattr("probe.limits.SILENCE_SECONDS", 2)
    assert command.run_command(f"{GUARDED}; sleep 100", ["complete"])[0].ended == "hung"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_the_whole_group(number):
    os.mkfifo("pipe")
    code = (
        "import signal; signal.signal(signal.SIGINT, signal.default_int_handler);"
        "from probe.measure.run.command import run_command as run;"
        "run('(echo up; sleep 20; echo alive) > pipe & wait')"
    )
    with (
        subprocess.Popen([sys.executable, "-c", code], stderr=subprocess.DEVNULL) as parent,
        Path("pipe").open() as pipe,
    ):
        assert pipe.readline() == "up\n"
        parent.send_signal(number)
        assert pipe.read() == ""
