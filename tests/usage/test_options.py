import pytest

from probe.errors import InputError
from tests.usage.programs import RUNS_ON, UNTOLD, files_found

TEN = "from agents import Runner\nRunner.run_sync(a, max_turns=10)\n"


@pytest.mark.parametrize(
    ("source", "table", "arguments", "code"),
    [
        (TEN, "", {}, 0),
        (TEN, "max-calls = 9", {}, 1),
        (TEN, "max_calls = 10", {}, 0),
        (TEN, "max-calls = 9", {"max_calls": 10}, 0),
        (UNTOLD, "", {}, 2),
        (UNTOLD, "", {"strict": True}, 1),
        (UNTOLD, "strict = true", {}, 1),
        (UNTOLD, "strict = true", {"strict": False}, 2),
        (RUNS_ON, 'ignore = ["uncovered-cycle"]', {}, 0),
        (RUNS_ON, 'ignore = "no-limit"', {}, 1),
    ],
)
def test_an_argument_beats_the_table(scan, source, table, arguments, code):
    files = {"app.py": source, "pyproject.toml": f"[tool.probe]\n{table}"}
    assert scan(files, **arguments).exit_code == code


@pytest.mark.parametrize(
    ("table", "said"),
    [
        ("max-call = 9", 'unknown key "max-call" (did you mean "max-calls"?)'),
        ("folder = 'x'", 'unknown key "folder"'),
        ("max-calls = true", "max-calls must be a whole number"),
        ("max-calls = 0", "must be at least 1"),
        ("strict = 'yes'", "strict must be true or false"),
        ("exclude = [1]", "exclude must be a list of texts"),
        ("exclude = ['!']", "exclude: Invalid git pattern"),
        ("ignore = ['no-limits']", 'did you mean "no-limit"'),
        ("lock = 'gone.lock'", "gone.lock: cannot be read"),
        ("strict =", "is not valid TOML"),
    ],
)
def test_a_mistake_in_the_table_is_named(scan, table, said):
    with pytest.raises(InputError) as error:
        scan({"app.py": "", "pyproject.toml": f"[tool.probe]\n{table}"})
    assert said in str(error.value)


def test_a_broken_file_without_the_table_is_no_obstacle(scan):
    assert scan({"app.py": RUNS_ON, "pyproject.toml": "name = probe {{"}).exit_code == 1


TREE = {
    "pyproject.toml": '[tool.probe]\nexclude = ["/pkg/old", "*_test.py"]',
    "pkg/pyproject.toml": "",
    **dict.fromkeys(["pkg/a.py", "pkg/a_test.py", "pkg/old/a.py"], RUNS_ON),
}


@pytest.mark.parametrize("paths", [(), ("pkg",), ("pkg/old/a.py", "pkg/a_test.py", "pkg/a.py")])
def test_exclude_holds_however_the_files_are_named(scan, paths):
    assert files_found(scan(TREE, *paths)) == ["pkg/a.py"]


def test_the_table_is_found_from_a_folder_below(scan, monkeypatch):
    scan(TREE)
    monkeypatch.chdir("pkg")
    assert files_found(scan({})) == ["a.py"]


def test_naming_only_what_is_excluded_says_that_nothing_was_scanned(scan, run):
    scan(TREE)
    result = run("scan", "pkg/old", "--offline")
    assert result.exit_code == 0
    assert "excludes pkg/old" in result.stdout and "Nothing was scanned" in result.stdout
