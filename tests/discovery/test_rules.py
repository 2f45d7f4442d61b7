import json
import tomllib
from pathlib import Path

import pytest

from probe.discovery import search
from probe.read.jobs import WheelFile
from tests.support.wheels import build_wheel


@pytest.fixture
def find(tmp_path):
    def findings(files):
        files = {"demo/__init__.py": files} if isinstance(files, str) else files
        return search.candidates(
            [WheelFile(str(build_wheel(tmp_path, "demo", "1", files)), "demo", "1")]
        )

    return findings


def append(run, *arguments):
    Path("targets.toml").touch()
    result = run("discover", *arguments, "--toml")
    assert result.exit_code == 0, result.stderr
    Path("targets.toml").write_text(Path("targets.toml").read_text() + result.stdout)
    return result.stdout


ENTRIES = """
SOME = 7
DEFAULTS = {'max_rounds': 1, "max_hops": 1}
def make(options, other):
    options["max_steps"] = 2
    options.setdefault("max_turns", 3)
    other(max_cycles=99)
    def inner():
        return dict(a=0, max_cycles=2 * 2), {"recursion_limit": 9_999}
    return options.get('max_loops', SOME)
class Agent:
    def run(self, options):
        return {"maxTurns": 5, "max_retries": options.n, "timeout": "long"}
"""


def test_each_entry_is_read_by_the_pattern_that_is_suggested_for_it(index, run):
    index.add("demo", "1", {"demo.py": ENTRIES})
    found = run("discover", "demo", "--format", "json").json["candidates"]
    assert {each["symbol"]: each["value"] for each in found} == {
        "demo[max_rounds]": 1,
        "demo[max_hops]": 1,
        "demo.make[max_steps]": 2,
        "demo.make[max_turns]": 3,
        "demo.make[max_cycles]": 4,
        "demo.make[recursion_limit]": 9999,
        "demo.make[max_loops]": 7,
        "demo.Agent.run[maxTurns]": 5,
    }
    append(run, "demo", "demo[max_rounds]")
    again = run("discover", "demo", "--format", "json").json["candidates"]
    assert [each["symbol"] for each in again if each["tracked"]] == ["demo[max_rounds]"]
    append(run, "demo", "--limit", "20")
    facts = run("show", "--format", "json").json["packages"][0]["facts"]
    assert {each["id"]: (each["value"], each["line"]) for each in facts} == {
        each["pattern"]["mentions"]: (each["value"], each["line"]) for each in found
    }


def test_an_entry_with_two_values_has_none(find):
    code = "def make(c):\n    c['max_turns'] = 1\n    return {'max_turns': 2}"
    (entry,) = find(code).candidates
    assert entry.status == "unresolved" and "several different values" in entry.reason


def test_the_recipe_reaches_the_feed(index, run):
    for version, entry in enumerate(('"max_turns": 7', "'max_turns': 10", '"max_turns": 9'), 1):
        code = f"def make():\n    return {{{entry}}}"
        index.add("demo-core", str(version), {"demo.py": code}, uploaded=f"2026-01-0{version}")
    index.add("demo", "2", {}, requires=["demo-core==2"])
    assert "demo 2 holds no code" in append(run, "demo")
    assert run("snapshot").exit_code == 0
    assert run("feed", "--out", "site").exit_code == 0
    (item,) = json.loads(Path("site/feed.json").read_text())["items"]
    shift = [item["_probe"][key] for key in ("package", "fact", "release", "old", "new")]
    assert shift == ["demo-core", "max_turns", "3", 10, 9]


@pytest.mark.parametrize(
    ("new", "kind"),
    [("{'max_turns': 6}", "changed"), ("{}", "vanished"), ("'max_turns'", "unreadable")],
)
def test_diff_follows_an_entry(index, run, new, kind):
    Path("targets.toml").write_text('[demo.n]\nsymbol = "demo.N"\nbounds = "steps"')
    for version, value in (("1", "{'max_turns': 5}"), ("2", new)):
        index.add("demo", version, {"demo.py": f"N = 1\ndef make():\n    return {value}"})
    changes = run("diff", "demo", "--from", "1", "--discover", "--format", "json").json[
        "discovered"
    ]
    assert [(each["symbol"], each["kind"]) for each in changes] == [("demo.make[max_turns]", kind)]


@pytest.mark.parametrize(
    ("code", "unit"),
    [
        ("TIMEOUT = 5", "seconds"),
        ("TIMEOUT_MS = 5", "milliseconds"),
        ("WAIT_MINUTES = 5\nTIMEOUT = 60 * WAIT_MINUTES", "seconds"),
        ("import datetime\nTIMEOUT = datetime.timedelta(minutes=5).total_seconds()", "seconds"),
        ("def f(timeoutMillis=5): ...", "milliseconds"),
        ("MAX_POLL_MS = 5", "milliseconds"),
        ("DEADLINE_NS = 5", "nanoseconds"),
        ("MAX_WAIT_MINUTES = 5", "minutes"),
        ("TIMEOUT_MIN = 5", "minutes"),
        ("MIN_TIMEOUT = 5", "seconds"),
        ("MAX_AGE_HOURS = 5", "hours"),
        ("TIMEOUT = 5  # in milliseconds", "milliseconds"),
        ("TIMEOUT = 600  # 10 minutes", "seconds"),
        ("WAIT_MS = 5\ndef f(timeout=WAIT_MS): ...", "milliseconds"),
        ("WAIT_MS = 5\ndef f(timeout=WAIT_MS / 1000): ...", "seconds"),
        ("class A:\n    timeout: int = 5\n    'Given in minutes.'", "minutes"),
        (
            "def f(timeout=5):\n    '''\n    timeout: How long,\n      in ms.\n    '''",
            "milliseconds",
        ),
        (
            "def f(a, timeout=5):\n    '''\n    timeout: How long.\n    a: in ms.\n    '''",
            "seconds",
        ),
        ("OPTIONS = {'timeout_ms': 5}", "milliseconds"),
    ],
)
def test_a_time_has_its_own_unit(find, code, unit):
    assert [each.bounds for each in find(code).candidates] == [unit]


def test_a_pasted_time_keeps_its_unit(index, run):
    index.add("demo", "1", {"demo.py": "TIMEOUT_MS = 500"})
    assert "500 (milliseconds)" in run("discover", "demo").stdout
    assert tomllib.loads(append(run, "demo"))["demo"]["history_from"] == "1"
    assert "500 milliseconds" in run("show").stdout


@pytest.mark.parametrize(
    "code",
    [
        "MAX_CALLS_PER_MINUTE = 5",
        "MAX_CONCURRENT_TURNS = 5",
        "def f(limit=5): ...",
        "def f(budget: str | None = None): ...",
    ],
)
def test_what_bounds_no_run_is_left_out(find, code):
    assert find(code).candidates == ()


@pytest.mark.parametrize(
    ("code", "first"),
    [
        ("MAX_RETRIES = 1\nMAX_TOOL_CALLS = 2", "MAX_TOOL_CALLS"),
        ("MAX_ATTEMPTS = 1\nMAX_AUTO_INVOKE_ATTEMPTS = 2", "MAX_AUTO_INVOKE_ATTEMPTS"),
        ("MAX_STEPS = 1\nDEFAULT_MAX_TURNS = 2", "DEFAULT_MAX_TURNS"),
        ("MAX_HOPS = 1\nMAX_TURNS = 2\ndef f(n):\n    while n < MAX_TURNS: ...", "MAX_TURNS"),
        ("class A:\n    max_steps = 1\nclass MyRunner:\n    max_turns = 2", "MyRunner.max_turns"),
        ("class BaseA:\n    max_steps = 1\nclass LongerA:\n    max_turns = 2", "LongerA.max_turns"),
        (
            "class A:\n def a(s, max_steps=1): ...\n def __call__(s, max_turns=2): ...",
            "A.__call__(max_turns)",
        ),
        ("MAX_RETRIES = 1\nclass Agent:\n def run(s, limits=None): ...", "Agent.run(limits)"),
        ("class A:\n max_steps = 1\n def __init__(s, max_steps=1): ...", "A(max_steps)"),
    ],
)
def test_what_comes_first(find, code, first):
    found = find(code).candidates
    assert len(found) == 2 and found[0].symbol == f"demo.{first}"


def test_an_owner_that_many_modules_import_comes_first(find):
    files = {f"demo/user{n}.py": "from .a import Longer" for n in range(3)}
    files["demo/a.py"] = "class A:\n    max_steps = 1\nclass Longer:\n    max_turns = 2"
    assert find(files).candidates[0].symbol == "demo.a.Longer.max_turns"


def test_past_the_limit_the_likeliest_are_read_and_the_rest_counted(find, monkeypatch):
    monkeypatch.setattr("probe.limits.DISCOVER_READINGS", 2)
    found = find("".join(f"def f{n}(timeout=1): ...\n" for n in range(5)) + "MAX_TURNS = 3")
    assert found.candidates[0].symbol == "demo.MAX_TURNS"
    assert (len(found.candidates), found.unread) == (2, 4)


def test_files_are_let_go_and_one_that_cannot_be_held_is_named(find, monkeypatch):
    monkeypatch.setattr("probe.limits.DISCOVER_SOURCE_BYTES", 3000)
    files = {f"demo/m{n}.py": f"MAX_TURNS = {n}\n#{'.' * 1000}" for n in range(9)}
    found = find({**files, "demo/large.py": f"MAX_TURNS = 9\n#{'.' * 4000}"}).candidates
    assert sorted(each.value for each in found if each.status == "found") == list(range(9))
    assert [each.symbol for each in found if each.reason] == ["demo.large.MAX_TURNS"]


STUB = {"kit_meta/__init__.py": "def _version():\n    return '2'\n__version__ = _version()"}


@pytest.mark.parametrize(
    ("files", "requires"),
    [
        ({}, ["kit-core[all]==2"]),
        (STUB, ["kit-core<3", "kit-extra; extra == 'more'"]),
        ({}, ["kit-a>=1", "kit-core>=2,<3", "requests"]),
        ({"kit.py": ""}, ["middle"]),
    ],
)
def test_an_umbrella_stands_for_what_it_brings(index, run, files, requires):
    index.add("kit", "2", files, requires=requires)
    index.add("middle", "1", {}, requires=["kit-core==2"])
    for version in "23":
        index.add("kit-core", version, {"kit.py": f"MAX_TURNS = {version}"})
    found = run("discover", "kit", "--format", "json").json
    assert (found["package"], found["version"], found["umbrella"]) == ("kit-core", "2", "kit==2")
    assert [each["value"] for each in found["candidates"]] == [2]
    assert "kit 2 holds no code" in run("discover", "kit").stdout


@pytest.mark.parametrize(
    ("files", "requires", "said"),
    [
        ({}, ["kit-a", "kit-b"], "what it brings: kit-a, kit-b"),
        ({}, ["missing"], "brings missing"),
        (STUB, [], "brings no other package"),
        ({"kit.abi3.so": "x"}, ["other"], "kit.abi3.so is compiled code"),
        ({"kit.py": "MAX_TURNS = ("}, [], "cannot be parsed"),
        ({}, ["ring"], "only to more wheels without code"),
    ],
)
def test_looking_at_nothing_is_no_pass(index, run, files, requires, said):
    index.add("kit", "2", files, requires=requires)
    index.add("ring", "1", {}, requires=["kit"])
    result = run("discover", "kit")
    assert result.exit_code == 2 and said in " ".join(result.stderr.split())
    assert "0 candidates" not in result.stdout
