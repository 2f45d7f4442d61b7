"""A pass between two locks is earned, and the report leads with what matters."""

from dataclasses import replace
from pathlib import Path

import pytest

import probe
from probe.locks.tighter import is_tighter
from probe.model.facts import Meaning
from probe.model.readings import Effective, Reading

UNTOLD = "import os\nLIMIT = os.getpid()"


def shown(run, *options):
    return " ".join(run("pinned", "new", "--against", "old", *options).stdout.split())


@pytest.mark.parametrize("text", ["loop>=1", "loop @ https://index.example/loop.whl"])
def test_nothing_compared_is_no_pass(pinned, run, text):
    result = pinned(text, old=text)
    assert (result.exit_code, result.json["compared"]) == (2, [])
    assert "no watched package could be compared" in result.json["errors"][0]["message"]
    assert "No drift" not in shown(run)


def test_locks_without_a_watched_package(pinned, run):
    assert pinned("x==2", old="x==1").exit_code == 0
    assert shown(run) == "Neither lock holds a watched package. From old to new"


def test_the_verdict_names_what_was_not_compared(pinned, run):
    assert pinned("loop==1.1\nshell>=1", old="loop==1.0\nshell>=1").exit_code == 0
    assert shown(run).startswith("No drift in 1 package. Not compared: shell (skipped).")


@pytest.mark.parametrize(
    ("old", "new", "code"),
    [
        ("loop==3.0", "loop==3", 0),
        ("loop==3.0", "loop==3.1", 2),
        ("shell==1.0\ncore==3.0", "shell==1.0\ncore==3.0\nx==1", 0),
        ("shell==1.0\ncore==3.0", "shell==1.0\ncore==3.1", 2),
        ("shell==1.0\ncore<2", "shell==1.0\ncore<3", 2),
        ("shell==1.0\ncore==3.0", "shell==1.0", 2),
    ],
)
def test_an_unresolved_fact_passes_only_in_the_same_code(pinned, index, old, new, code):
    for name in ("loop", "core"):
        for version in ("3.0", "3.1"):
            index.add(name, version, {f"{name}.py": UNTOLD})
    assert pinned(new, old=old).exit_code == code


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_a_change_of_value_comes_before_a_move(pinned, index, run, form):
    index.add("loop", "1.2", {"loop.py": "\n\nLIMIT = 25"})
    pinned("loop==1.2\nshell==1.0\ncore==2.0", old="loop==1.0\nshell==1.0\ncore==1.0")
    text = shown(run, "--format", form)
    assert text.index("99") < text.index("Moved") < text.index("loop")


def test_looser_passes_a_tighter_bound_and_says_so(pinned, run):
    assert pinned("loop==1.0", old="loop==2.0").exit_code == 1
    result = pinned("loop==1.0", "--fail-on", "looser", old="loop==2.0")
    assert (result.exit_code, result.json["passed"]) == (0, result.json["changes"])
    text = shown(run, "--fail-on", "looser")
    assert "99 -> 25" in text and "Passed as only tighter: 1 fact" in text
    assert "No drift" not in text


@pytest.mark.parametrize(
    ("new", "code"), [("loop==1.0\nshell==1.0", 1), ("loop==1.0\nshell>=1", 2), ("x==1", 1)]
)
def test_looser_passes_nothing_else(pinned, new, code):
    assert pinned(new, "--fail-on", "looser", old="loop==2.0").exit_code == code


@pytest.mark.parametrize("options", [{"fail_on": "looser"}, {"fail_on": "x", "against": "old"}])
def test_a_fail_on_that_cannot_apply_is_refused(options):
    with pytest.raises(probe.ProbeError, match="--fail-on"):
        probe.pinned("new", **options)


STEPS = Meaning(bounds="steps", entry="run")
LIFTS = replace(STEPS, none_lifts=True)


def found(value, meaning=LIFTS, **more):
    return Reading(id="limit", status="found", value=value, meaning=meaning, **more)


@pytest.mark.parametrize(
    ("old", "new", "tighter"),
    [
        (found(10), found(0.5), True),
        (found(None), found(1000), True),
        (found(10), found(None, effective=Effective(5, "a.py", 1)), True),
        (found(None, effective=Effective(5, "a.py", 1)), found(10), False),
        (found(None, STEPS), found(5, STEPS), False),
        (found(None, replaced_by="n or f()"), found(5), False),
        (found(10), found(10.0), False),
        (found(10), found(None), False),
        (found(10), found(0), False),
        (found(None), found(-1), False),
        (found(0), found(5), False),
        (found(10), found(True), False),
        (found("b"), found("a"), False),
        (found(["A", "B"]), found(["A"]), False),
        (found(2), found(1, replace(STEPS, says="which mode")), False),
        (replace(found(None), status="absent"), found(5), False),
        (None, found(5), False),
    ],
)
def test_tighter_is_earned(old, new, tighter):
    assert is_tighter(old, new) is tighter


def test_a_file_that_both_locks_include(pinned, run):
    Path("base").write_text("loop==1.0")
    assert "both locks include base" in pinned("-r base", old="-r base").json["notes"][0]
    result = run("pinned", "new", "--against", "-", stdin="-r base")
    assert result.exit_code == 2 and "both locks include base" in result.stderr


@pytest.mark.parametrize(("commit", "code"), [("a1", 0), ("b2", 2)])
def test_a_skipped_package_passes_only_at_the_same_commit(pinned, commit, code):
    source = "loop==1.0\nshell @ git+https://index.example/shell@"
    assert pinned(source + commit, old=source + "a1").exit_code == code


def test_an_open_dependency_that_an_install_of_today_changes_is_not_told(pinned, index):
    for version, day, value in (("1.0", "2025-01-01", 25), ("2.0", "2025-03-01", 9000)):
        index.add("base", version, {"base.py": f"LIMIT = {value}"}, uploaded=day)
    for version, day in (("5.0", "2025-02-01"), ("6.0", "2025-04-01")):
        source = {"shell.py": "from base import LIMIT"}
        index.add("shell", version, source, requires=["base"], uploaded=day)
    result = pinned("shell==5.0")
    assert result.exit_code == 2
    assert "25 in 1.0; 9000 in 2.0" in result.json["packages"][0]["facts"][0]["reason"]
    assert pinned("shell==5.0\nbase==1.0").json["packages"][0]["facts"][0]["value"] == 25
