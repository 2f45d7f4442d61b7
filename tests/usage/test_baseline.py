"""A baseline accepts what is there, and fails on what is new or higher."""

import json
import shutil
from pathlib import Path

import pytest

from tests.usage.programs import ASK, HEAD, RUNS_ON, UNTOLD

FILE = "accepted.json"
ENDLESS = f"    while True:\n        {ASK}\n"
WORKER = f"{HEAD}def work(busy):\n  if busy:\n{ENDLESS}"
LIMITED = "from agents import Runner\ndef go():\n    Runner.run_sync(a, max_turns={})\n"


@pytest.fixture
def after(scan):
    """Accept one state of a project, and scan the next."""

    def accept_and_scan(before, now, *paths, **options):
        assert scan(before, baseline=FILE, update_baseline=True, **options).exit_code == 0
        return scan(now, *paths, baseline=FILE, **options)

    return accept_and_scan


def rows(key="findings"):
    return json.loads(Path(FILE).read_text())[key]


@pytest.mark.parametrize(
    ("before", "now", "code"),
    [
        (WORKER, WORKER, 0),
        (WORKER, "# A comment\n\n" + WORKER.replace("while True", "while (\n1\n)"), 0),
        (WORKER, f"{WORKER}  else:\n{ENDLESS}", 1),
        (f"{WORKER}  else:\n{ENDLESS}", WORKER, 0),
        (WORKER, f"{WORKER}def other():\n{ENDLESS}", 1),
        (WORKER, {"new.py": WORKER}, 1),
        (WORKER, {"new.py": UNTOLD}, 2),
        (WORKER, HEAD + ASK, 0),
        (UNTOLD, f"\n\n{UNTOLD}", 0),
        (UNTOLD, UNTOLD + UNTOLD, 2),
        (LIMITED.format(900), LIMITED.format(900), 0),
        (LIMITED.format(900), LIMITED.format(800), 0),
        (LIMITED.format(900), LIMITED.format(901), 1),
        (LIMITED.format(900), LIMITED.format(None), 1),
    ],
)
def test_only_what_is_new_or_higher_fails(after, before, now, code):
    assert after(before, now).exit_code == code


def test_methods_of_one_name_are_told_apart(after):
    def program(name):
        return f"{HEAD}class {name}:\n  def run(self):\n{ENDLESS}"

    result = after(program("A"), program("A") + program("B"))
    assert [(e.name, e.accepted, e.finding) for e in result.cycles] == [
        ("A.run", True, False),
        ("B.run", False, True),
    ]


def test_strict_passes_an_accepted_doubt_and_finds_a_new_one(after, scan):
    assert after(UNTOLD, UNTOLD, strict=True).exit_code == 0
    assert scan({"new.py": UNTOLD}, baseline=FILE, strict=True).exit_code == 1


def test_what_is_ignored_is_not_accepted(after):
    ignored = RUNS_ON.replace("True:", "True:  # probe: ignore a daemon")
    assert after(ignored, RUNS_ON).exit_code == 1


def test_what_is_accepted_is_listed_and_what_is_gone_is_told(after, run):
    result = after({"a.py": WORKER, "b.py": WORKER}, {"b.py": ""})
    assert [(e.file, e.name, e.change) for e in result.differences if e.rule] == [
        ("b.py", "work", "gone")
    ]
    said = run("scan", "--offline", "--baseline", FILE)
    assert said.exit_code == 0 and "a.py:5" in said.stdout and "b.py" in said.stdout
    (sarif,) = run("scan", "--offline", "--baseline", FILE, "--format", "sarif").json["runs"]
    assert sarif["results"] == []


def test_it_holds_from_any_folder_for_a_few_files_and_in_another_clone(scan, monkeypatch):
    files = {"one/pyproject.toml": "[tool.probe]\nbaseline = 'ci/b.json'"}
    scan(files | {"one/src/a.py": WORKER, "one/b.py": WORKER}, "one", update_baseline=True)
    shutil.move("one", "two")
    Path("link").symlink_to("two")
    for path in ("two", "link", "link/src/a.py"):
        result = scan({}, path)
        assert (result.exit_code, result.differences) == (0, ())
    monkeypatch.chdir("two/src")
    result = scan({}, "a.py")
    assert (result.exit_code, result.differences, result.baseline) == (0, (), "../ci/b.json")


def test_an_update_of_some_paths_keeps_the_rest(scan):
    files = dict.fromkeys(["a.py", "lib/b.py", "lib/c.py", "library/d.py"], WORKER)
    scan(files, baseline=FILE, update_baseline=True)
    Path("lib/b.py").unlink()
    scan({"a.py": "", "lib/e.py": WORKER}, "lib", baseline=FILE, update_baseline=True)
    assert [row["file"] for row in rows()] == ["a.py", "lib/c.py", "lib/e.py", "library/d.py"]


def test_moved_code_writes_the_same_bytes(scan):
    one, two = f"def one():\n{ENDLESS}", f"def two():\n{ENDLESS}"
    scan(HEAD + one + two, baseline=FILE, update_baseline=True)
    before = Path(FILE).read_bytes()
    scan(f"\n{HEAD}\n{two}\n{one}", baseline=FILE, update_baseline=True)
    assert Path(FILE).read_bytes() == before


def test_an_incomplete_scan_writes_nothing(scan):
    scan(WORKER, baseline=FILE, update_baseline=True)
    before = Path(FILE).read_bytes()
    result = scan({"app.py": "def ("}, baseline=FILE, update_baseline=True)
    assert (result.exit_code, result.updated, result.differences) == (2, False, ())
    assert Path(FILE).read_bytes() == before


def stored(findings="", ceilings=""):
    return f'{{"format": 1, "tool_calls": 1, "findings": [{findings}], "ceilings": [{ceilings}]}}'


@pytest.mark.parametrize("update", [[], ["--update-baseline"]])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"<<<<<<< HEAD\n{stored()}\n=======\n>>>>>>> other\n", "conflict"),
        ("[tool.probe]", "JSON"),
        ('{"format": 1, "sites": []}', "tool_calls"),
        ('{"format": 2}', "upgrade"),
        (stored('{"file": "a", "name": "b", "rule": "nope", "kind": "loop"}'), "rule"),
        (stored(ceilings='{"file": "a", "name": "b", "ceiling": "number"}'), "calls"),
        (stored(ceilings='{"file": "a", "name": "b", "ceiling": "depends"}'), "formula"),
    ],
)
def test_a_damaged_baseline_is_named_and_left_alone(run, text, cause, update):
    Path("app.py").write_text(WORKER)
    Path(FILE).write_text(text)
    result = run("scan", "--offline", "--baseline", FILE, *update)
    assert result.exit_code == 2 and FILE in result.stderr and cause in result.stderr
    assert "unexpected" not in result.stderr and Path(FILE).read_text() == text


@pytest.mark.parametrize("make", [lambda: None, Path(FILE).touch], ids=["missing", "empty"])
def test_a_missing_or_empty_baseline_is_made_only_on_request(run, make):
    Path("app.py").write_text(WORKER)
    make()
    result = run("scan", "--offline", "--baseline", FILE)
    assert result.exit_code == 2 and "--update-baseline" in result.stderr
    assert run("scan", "--offline", "--baseline", FILE, "--update-baseline").exit_code == 0
    assert len(rows()) == 1


def test_an_update_needs_a_file(run):
    Path("app.py").write_text(WORKER)
    assert run("scan", "--offline", "--update-baseline").exit_code == 2
    assert [each.name for each in Path().iterdir()] == ["app.py"]
