import os
import subprocess
import sys

import pytest

from probe import api
from probe.cli import main
from tests.support.wheels import build_wheel


def python(*arguments, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **env):
    command = [sys.executable, *arguments]
    return subprocess.run(command, stdout=stdout, stderr=stderr, env=os.environ | env, check=False)


@pytest.fixture
def get(tmp_path):
    wheel = build_wheel(tmp_path, "demo", "1.0", {"demo/__init__.py": "X = '\\u4e09'\n"})
    return ("-m", "probe", "get", str(wheel), "demo.X")


@pytest.fixture
def closed_pipe():
    reading, writing = os.pipe()
    os.close(reading)
    yield writing
    os.close(writing)


@pytest.mark.parametrize("name", sorted(main.commands))
def test_help_has_an_example(run, name):
    assert f"Examples:\n    probe {name}" in run(name, "--help").stdout


def test_help_imports_only_click():
    script = (
        "import sys; before = set(sys.modules); from probe.cli import main\n"
        "main(['--help'], standalone_mode=False)\n"
        "new = {name.split('.')[0] for name in set(sys.modules) - before}\n"
        "print(sorted(new - sys.stdlib_module_names))"
    )
    assert python("-c", script).stdout.splitlines()[-1] == b"['click', 'probe']"


@pytest.mark.parametrize(
    ("error", "code", "words"),
    [
        (KeyboardInterrupt(), 130, "interrupted"),
        (KeyError("x"), 2, "unexpected KeyError"),
        (PermissionError(13, "Permission denied", "a.txt"), 2, "a.txt: Permission denied"),
    ],
)
def test_a_failure_is_never_an_answer(run, monkeypatch, error, code, words):
    def fail(*targets, settings):
        raise error

    monkeypatch.setattr(api, "show", fail)
    result = run("show")
    assert (result.exit_code, result.stdout) == (code, "")
    assert words in result.stderr
    assert "Traceback" not in result.stderr


def test_usage_errors_are_escaped(run):
    result = run("init", "a", "##[error]\x07")
    assert result.exit_code == 2
    assert r"##\[error]\x07" in result.stderr


@pytest.mark.skipif(os.name == "nt", reason="Windows reports a closed pipe as a bad argument")
def test_closed_pipes(get, closed_pipe):
    for arguments in (get, ("-m", "probe", "--help")):
        result = python(*arguments, stdout=closed_pipe)
        assert (result.returncode, result.stderr) == (2, b"")
    assert python("-m", "probe", "nonsense", stderr=closed_pipe).returncode == 2


@pytest.mark.parametrize("encoding", ["ascii", "cp1252"])
def test_narrow_stdout(get, encoding):
    result = python(*get, PYTHONIOENCODING=encoding)
    assert result.returncode == 0
    assert rb'"\u4e09"' in result.stdout
