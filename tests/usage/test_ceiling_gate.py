"""Ceilings held against --max-calls and a baseline, and how they are reported."""

import re
from pathlib import Path

import pytest

from tests.usage.programs import ASK, HEAD

FILE = "accepted.json"


def program(loop, name="main", comment=""):
    return f"{HEAD}def {name}(items):{comment}\n    {loop}:\n        {ASK}\n"


def counted(passes, **rest):
    return program(f"for _ in range({passes})", **rest)


DEPENDS = program("for item in items")
UNBOUNDED = program("while True:  # probe: ignore a daemon\n        if items").replace(
    f"\n        {ASK}", f" {ASK}"
)
EXCUSE = "  # probe: ignore[high-ceiling] long on purpose"


@pytest.mark.parametrize(
    ("source", "most", "code"),
    [
        (counted(900), None, 0),
        (DEPENDS, None, 0),
        (UNBOUNDED, None, 0),
        (counted(20), 20, 0),
        (counted(21), 20, 1),
        (UNBOUNDED, 20, 1),
        (DEPENDS, 20, 2),
        (counted(21, comment=EXCUSE), 20, 0),
    ],
)
def test_only_a_given_max_calls_holds_a_ceiling(scan, source, most, code):
    assert scan(source, max_calls=most).exit_code == code


@pytest.mark.parametrize("most", [None, 10])
@pytest.mark.parametrize(
    ("before", "now", "code"),
    [
        (counted(16), f"\n\n{counted(16)}", 0),
        (counted(16), counted(15), 0),
        (counted(16), counted(17), 1),
        (counted(4), counted(5), 1),
        (counted(16), DEPENDS, 2),
        (counted(16), UNBOUNDED, 1),
        (counted(16), counted(17, comment=EXCUSE), 0),
        (DEPENDS, f"\n\n{DEPENDS}", 0),
        (DEPENDS, f"{DEPENDS}        {ASK}\n", 2),
        (DEPENDS, counted(16), 0),
        (DEPENDS, UNBOUNDED, 1),
        (UNBOUNDED, f"\n\n{UNBOUNDED}", 0),
        (UNBOUNDED, DEPENDS, 0),
        (counted(4), counted(4) + counted(9, name="other"), 0),
        (counted(4), counted(4, name="renamed"), 0),
        (counted(4), counted(5, name="renamed"), 1),
        (counted(4), {"app.py": "", "moved.py": counted(5)}, 1),
        (counted(4), f"{counted(4)}def twice():\n    main([])\n    main([])\n", 1),
    ],
)
def test_a_ceiling_may_not_rise_above_the_baseline(scan, before, now, code, most):
    assert scan(before, baseline=FILE, update_baseline=True, max_calls=most).exit_code == 0
    assert scan(now, baseline=FILE, max_calls=most).exit_code == code


def test_a_new_entry_is_still_held_to_max_calls(scan):
    scan(counted(16), baseline=FILE, update_baseline=True, max_calls=10)
    result = scan({"new.py": counted(11, name="other")}, baseline=FILE, max_calls=10)
    assert {e.name: (e.accepted, e.finding) for e in result.entries} == {
        "main": (True, False),
        "other": (False, True),
    }


def test_an_update_of_some_files_does_not_mix_assumptions(scan):
    scan({"a.py": counted(1), "b.py": counted(2)}, baseline=FILE, update_baseline=True)
    assert scan({}, "a.py", baseline=FILE, update_baseline=True, tool_calls=2).exit_code == 2
    assert scan({}, baseline=FILE, update_baseline=True, tool_calls=2).exit_code == 0


@pytest.mark.parametrize("form", ["text", "markdown", "json", "sarif"])
def test_every_format_says_once_what_counts_assume(run, form):
    Path("a.py").write_text(counted(3) + counted(4, name="other"))
    said = run("scan", "--offline", "--tool-calls", "7", "--format", form).stdout
    assert said.count("7 tool calls") == said.count("HTTP retries") == 1


def test_the_worst_lead_a_long_list_and_explain_gives_all(run):
    many = "".join(counted(number, name=f"job_{number}") for number in range(1, 31))
    Path("a.py").write_text(many + DEPENDS)
    names = r"\b(main|job_\d+)\b"
    listed = re.findall(names, run("scan", "--offline").stdout)
    assert listed[:3] == ["main", "job_30", "job_29"] and len(listed) < 10
    assert len(set(re.findall(names, run("scan", "--offline", "--explain").stdout))) == 31


def test_findings_in_tests_follow_the_programs_own(run):
    for name in ("a_test.py", "z.py"):
        Path(name).write_text(program("while True"))
    said = run("scan", "--offline").stdout
    assert re.findall(r"(\w+\.py):\d+ +uncovered-cycle", said) == ["z.py", "a_test.py"]


def test_an_entry_has_calls_in_json_even_without_a_number(run):
    Path("a.py").write_text(DEPENDS)
    (entry,) = run("scan", "--offline", "--format", "json").json["entries"]
    assert (entry["ceiling"], entry["calls"], entry["finding"]) == ("depends", None, False)


@pytest.mark.parametrize("name", ["acme.ask()", "acme..ask", "acme:ask", ""])
@pytest.mark.parametrize("key", ["model-calls", "waits"])
def test_what_is_no_dotted_name_is_refused(run, key, name):
    Path("a.py").touch()
    Path("pyproject.toml").write_text(f'[tool.probe]\n{key} = ["{name}"]\n')
    result = run("scan", "--offline")
    assert result.exit_code == 2 and key in result.stderr
