import os
import subprocess
import sys
from pathlib import Path

import click
import pytest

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


def names(group):
    for name, command in sorted(group.commands.items()):
        yield name
        if isinstance(command, click.Group):
            yield from (f"{name} {inner}" for inner in names(command))


@pytest.mark.parametrize("name", ["", *names(main)])
def test_help_has_an_example(run, name):
    assert f"Examples:\n    probe {name}" in run(*name.split(), "--help").stdout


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

    monkeypatch.setattr("probe.read.show.show", fail)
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


@pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_report_that_is_cut_short_is_no_answer(unbuffered):
    script = (
        "import resource; from probe.cli import main\n"
        "resource.setrlimit(resource.RLIMIT_FSIZE, (20, 20)); main(['cache'])"
    )
    with Path("report").open("wb") as file:
        result = python("-Bc", script, stdout=file, PYTHONUNBUFFERED=unbuffered)
    assert result.returncode == 2
    assert result.stderr == b"error: the result cannot be printed: File too large\n"
