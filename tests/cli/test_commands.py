import re
from pathlib import Path

import pytest

import probe
from probe.cli import main
from tests.support.wheels import build_wheel

TARGETS = """\
[demo.limit]
symbol = "demo.LIMIT"
bounds = "steps"
counts = "model call"
entry = "demo.run"
"""


@pytest.fixture
def demo(index):
    Path("targets.toml").write_text(TARGETS)
    index.add("demo", "1.0", {"demo/__init__.py": "LIMIT = 25\n"})
    return index


def test_show(demo, run):
    result = run("show")
    assert (result.exit_code, result.stderr) == (0, "")
    assert "25 model calls\n      demo/__init__.py:1" in result.stdout
    assert run("show", "--format", "JSON").json["packages"][0]["facts"][0]["value"] == 25


def test_drift_until_it_is_accepted(demo, run):
    assert "Wrote" in run("snapshot").stdout
    assert "No file changed" in run("snapshot").stdout
    demo.add("demo", "2.0", {"demo/__init__.py": "LIMIT = 9\n"})
    result = run("diff", "--format", "markdown")
    assert result.exit_code == 1
    assert "**changed**: 25 -\\> 9 model calls" in result.stdout
    run("snapshot")
    assert run("diff").exit_code == 0


def test_strict(demo, run):
    demo.add("demo", "2.0", {"demo/__init__.py": "\nLIMIT = 25\n"})
    arguments = ("diff", "demo", "--from", "1.0", "--to", "2.0")
    assert (run(*arguments).exit_code, run(*arguments, "--strict").exit_code) == (0, 1)


def test_get(run, tmp_path):
    files = {"demo/__init__.py": "from .a import N\nX = input()\n", "demo/a.py": "N = 3\n"}
    wheel = str(build_wheel(tmp_path, "demo", "1.0", files))
    codes = [run("get", wheel, f"demo.{name}").exit_code for name in ("N", "MISSING", "X")]
    assert codes == [0, 1, 2]
    assert "via " not in run("get", wheel, "demo.N").stdout
    assert "via " in run("get", wheel, "demo.N", "--explain").stdout


def test_json_is_printed_when_the_run_fails(demo, run):
    result = run("diff", "--targets", "missing.toml", "--format", "json")
    assert (result.exit_code, result.json["format"], result.json["changes"]) == (2, 1, [])
    assert "missing.toml" in result.json["errors"][0]["message"]
    assert "missing.toml" in result.stderr


def test_init(run):
    assert run("init", "watch").exit_code == 0
    assert Path("watch/targets.toml").is_file()


def test_the_manual_lists_every_command_and_function():
    docs = Path(__file__).parents[2] / "docs"
    commands = re.findall(r"^\| `probe (\w+)", (docs / "commands.md").read_text("utf-8"), re.M)
    functions = re.findall(r"^(\w+)\(", (docs / "commands.md").read_text("utf-8"), re.M)
    assert set(commands) == set(main.commands)
    assert set(functions) == {name for name in probe.__all__ if name.islower()}


def test_help_groups_the_commands_by_user(run):
    shown = run("--help").stdout
    assert re.findall(r"^(For .*):", shown, re.M) == [
        "For a writer",
        "For a scheduled watch",
        "For an engineer who owns agents",
    ]
    assert sorted(re.findall(r"^  ([a-z]+)  ", shown, re.M)) == sorted(main.commands)


def test_a_command_takes_only_the_shared_options_that_it_uses(run):
    assert "--offline" in run("show", "--help").stdout
    assert "--offline" not in run("cache", "--help").stdout
    assert run("cache", "--offline").exit_code == 2
