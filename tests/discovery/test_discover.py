from pathlib import Path

import pytest

import probe
from probe.automation.checking import check
from probe.settings import Settings
from tests.support.wheels import build_wheel

TARGETS = '[demo.max_steps]\nsymbol = "demo.LIMIT"\nbounds = "steps"'
FILES = {
    "demo/__init__.py": "from ._core.agent import Agent, run\nLIMIT = 1\n",
    "demo/_core/__init__.py": "",
    "demo/_core/base.py": "class Base:\n    max_steps = 12\n    max_line_length = 80\n",
    "demo/_core/agent.py": (
        "from .base import Base\nimport other\n"
        "class Agent(Base):\n    timeout = 30\n    timeout_message = 'late'\n"
        "def run(max_retries=3, max_attempts=3, max_tokens=other.N): ...\n"
    ),
    "demo/broken.py": "MAX_TURNS = (\n",
}


@pytest.fixture
def demo(index):
    Path("targets.toml").write_text(TARGETS)
    index.add("demo", "1.0", FILES, requires=["other"])
    return index


def listed(run, *arguments):
    result = run("discover", *arguments, "--format", "json")
    assert result.exit_code == 0, result.stderr
    return result.json


def test_public_names_in_order_and_get_agrees(demo, run):
    found = listed(run, "demo")
    values = {each["symbol"]: each["value"] for each in found["candidates"]}
    assert values == {
        "demo.Agent.max_steps": 12,
        "demo.run(max_retries)": 3,
        "demo.run(max_attempts)": 3,
        "demo.Agent.timeout": 30,
    }
    assert next(iter(values)) == "demo.Agent.max_steps"
    readings = run("get", "demo", *values, "--format", "json").json["packages"][0]["facts"]
    for one, other in zip(found["candidates"], readings, strict=True):
        assert all(one[key] == other[key] for key in ("value", "file", "line"))
    assert "demo/broken.py cannot be parsed" in found["skipped"][0]
    # The index has no such dependency, so fetching it would have been an error.
    assert "leads into other" in found["unreadable"][0]["reason"]


def test_a_second_run_needs_no_worker(demo, run, monkeypatch):
    first = listed(run, "demo")
    monkeypatch.setattr("probe.workers.Worker.start", None)
    assert listed(run, "demo", "--offline") == first


@pytest.mark.own_workers
def test_the_time_limit(demo, run, monkeypatch):
    monkeypatch.setattr("probe.limits.DISCOVER_SECONDS", 1)
    monkeypatch.setattr("probe.workers._START", "import time; time.sleep(60)")
    result = run("discover", "demo")
    assert result.exit_code == 2
    assert "discovery took more than 1 seconds" in result.stderr


def test_entries_load_read_and_become_tracked(demo, run):
    for arguments in ([], ["demo.run(max_retries)"]):
        entry = run("discover", "demo", *arguments, "--toml").stdout
        Path("targets.toml").write_text(Path("targets.toml").read_text() + entry)
    facts = run("show", "--format", "json").json["packages"][0]["facts"]
    assert {each["id"]: each["value"] for each in facts} == {
        "max_steps": 1,
        "max_steps_2": 12,
        "max_retries": 3,
    }
    tracked = [each["symbol"] for each in listed(run, "demo")["candidates"] if each["tracked"]]
    assert tracked == ["demo.Agent.max_steps", "demo.run(max_retries)"]


def test_a_wheel_file_and_bad_input(run):
    path = build_wheel(".", "Un.Known", "1", {"u.py": "MAX_TURNS = 4\nTIMEOUT = 2\n"})
    assert "The first 1 of 2 candidates" in run("discover", path, "--limit", "1").stdout
    assert "[un-known.max_turns]" in run("discover", path, "--toml").stdout
    for arguments, cause in (([path, "u.MAX_TURN"], "u.MAX_TURNS"), (["no.whl"], "no.whl")):
        result = run("discover", *arguments)
        assert result.exit_code == 2 and cause in result.stderr


@pytest.mark.parametrize(
    ("new", "expected"),
    [
        ({"a": "\nMAX_TURNS = 5.0"}, []),
        ({"a": "MAX_TURNS = 6"}, [("demo.a.MAX_TURNS", "changed")]),
        ({"a": "TIMEOUT = 6"}, [("demo.a.MAX_TURNS", "vanished"), ("demo.a.TIMEOUT", "appeared")]),
        ({"a": "import time\nMAX_TURNS = time.time()"}, [("demo.a.MAX_TURNS", "unreadable")]),
        ({"a": "MAX_TURNS = ("}, [("demo.a.MAX_TURNS", "unreadable")]),
        ({"a": "MAX_TURNS = [5]"}, [("demo.a.MAX_TURNS", "unreadable")]),
        ({"a": "MAX_TURNS = 'auto'"}, [("demo.a.MAX_TURNS", "changed")]),
        ({"b": "MAX_TURNS = 5"}, []),
        ({"b": "MAX_TURNS = 6"}, [("demo.b.MAX_TURNS", "changed")]),
        ({"a": "from .b import MAX_TURNS", "b": "MAX_TURNS = 5"}, []),
    ],
)
def test_diff(index, run, new, expected):
    Path("targets.toml").write_text(TARGETS)
    for version, modules in (("1", {"a": "MAX_TURNS = 5"}), ("2", new)):
        files = {f"demo/{name}.py": text for name, text in modules.items()}
        index.add("demo", version, {"demo/__init__.py": "LIMIT = 1", **files})
    result = run("diff", "demo", "--from", "1", "--discover", "--format", "json")
    assert result.exit_code == 0
    assert [(each["symbol"], each["kind"]) for each in result.json["discovered"]] == expected


def test_a_new_bound_on_steps_leads_and_the_tail_is_counted(index, run):
    Path("targets.toml").write_text(TARGETS)
    for version, last in (("1", ""), ("2", "MAX_REPEATED_CALLS = 5")):
        timeouts = "".join(f"TIMEOUT_{name} = {version}\n" for name in "ABCDEFGHIJKL")
        index.add("demo", version, {"demo.py": f"LIMIT = 1\n{timeouts}{last}"})
    shown = run("diff", "demo", "--from", "1", "--discover").stdout
    assert "MAX_REPEATED_CALLS" in shown.split("Untracked in")[1].splitlines()[1]
    found = probe.diff("demo", from_version="1", discover=True).discovered
    assert shown.count("TIMEOUT_") == 7 and f"And {len(found) - 8} more" in shown


def test_the_summary_informs_and_a_failure_there_is_no_failure_to_check(index, run, monkeypatch):
    Path("targets.toml").write_text(TARGETS)
    monkeypatch.setenv("GITHUB_STEP_SUMMARY", "summary.md")
    monkeypatch.delenv("GITHUB_OUTPUT", raising=False)
    index.add("demo", "1", {"demo.py": "LIMIT = 1\nMAX_TURNS = 5"})
    run("snapshot")
    index.add("demo", "2", {"demo.py": "LIMIT = 1\nMAX_TURNS = 6"})
    assert check(Settings(), Path("out"), accept=False, branch=None).exit_code == 0
    assert "`demo.MAX_TURNS`" in Path("summary.md").read_text()
    index.remove("demo", "1")
    index.add("demo", "3", {"demo.py": "LIMIT = 1"})
    assert check(Settings(), Path("out"), accept=False, branch=None).exit_code == 0
    assert "Not searched for untracked bounds" in Path("summary.md").read_text()
