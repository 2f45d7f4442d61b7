from dataclasses import replace

import click
import pytest

from probe.model.facts import Meaning
from probe.model.readings import Effective, Member, Origin, PackageReading, Reading
from probe.model.results import Failure
from probe.read.results import Survey
from probe.report import phrases
from probe.report.render import render
from probe.watch.changes import compare
from probe.watch.results import Comparison

CALLS = Meaning(bounds="steps", entry="Agent", counts="model call")
LIMIT = Reading(id="limit", status="found", value=25, file="demo/a.py", line=3, meaning=CALLS)
UNRESOLVED = Reading(id="limit", status="unresolved", reason="it is a call", expression="load()")


def package(reading, version="1.0"):
    return PackageReading(package="demo", version=version, wheel="w", sha256="0", facts=(reading,))


def shown(form="text", **changes):
    return render(Survey(packages=(package(replace(LIMIT, **changes)),)), form)


def diffed(old, new):
    after = package(new, "2.0")
    return render(
        Comparison(packages=(after,), changes=tuple(compare(package(old), after))), "text"
    )


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({}, "limit  25 model calls\n      demo/a.py:3\n"),
        ({"value": 1}, "1 model call\n"),
        ({"value": 0}, "0 model calls\n"),
        ({"value": True}, "true\n"),
        ({"value": "a  b"}, '"a  b"\n'),
        ({"value": None}, "none declared\n      counts model calls when set"),
        ({"value": None, "meaning": replace(CALLS, none_lifts=True)}, "so unlimited"),
        (
            {"value": None, "effective": Effective(9, "demo/b.py", 7)},
            "None, effective 9 model calls",
        ),
        ({"value": None, "effective": Effective(9, "demo/b.py", 7)}, "effective: demo/b.py:7"),
        ({"value": None, "replaced_by": "load()"}, "may be replaced by load()"),
        ({"env": "LIMIT"}, "env LIMIT overrides it"),
        ({"origin": Origin("core", "3.1")}, "dependency core 3.1"),
    ],
)
def test_wording(changes, words):
    assert words in shown(**changes)


def test_a_replaced_none_is_not_unlimited():
    lifts = replace(CALLS, none_lifts=True)
    assert "unlimited" not in shown(value=None, replaced_by="load()", meaning=lifts)


def test_plurals():
    assert phrases.count(2, "retry of a task") == "2 retries of a task"


@pytest.mark.parametrize("length", [10, 72, 120])
def test_a_place_is_never_broken(length):
    file = "a b/".ljust(length, "x") + ".py"
    text = shown(file=file, reason="word " * 40)
    assert f"{file}:3\n" in text
    assert all(len(line) <= 80 or line.strip() == f"{file}:3" for line in text.splitlines())


def test_colour_changes_no_layout():
    result = Survey(packages=(package(LIMIT),))
    coloured = render(result, "text", colour=True)
    assert coloured != click.unstyle(coloured) == render(result, "text")


def test_markdown():
    assert "| `limit` | 25 model calls | `demo/a.py:3` |" in shown("markdown")
    assert "demo: gone" in render(Survey(errors=(Failure("demo", "gone"),)), "markdown")


@pytest.mark.parametrize(
    ("new", "words", "verdict"),
    [
        (LIMIT, "limit: 25 model calls", "No drift in 1 package."),
        (replace(LIMIT, value=9), "changed: 25 -> 9 model calls", "Drift in 1 fact: demo."),
        (replace(LIMIT, line=4), "demo/a.py:4 (was line 3)", "No drift"),
        (replace(LIMIT, file="b.py"), "was demo/a.py:3\n      now b.py:3", "No drift"),
        (Reading(id="limit", status="absent"), "removed: 25 -> absent", "Drift"),
        (UNRESOLVED, "it is a call", "Incomplete: 1 unresolved fact."),
    ],
)
def test_diff(new, words, verdict):
    text = diffed(LIMIT, new)
    assert words in text
    assert text.splitlines()[0].startswith(verdict)


def test_diff_names_members():
    member = Member(name="New", file="demo/a.py", line=9, measures=None, parameters=("func",))
    text = diffed(replace(LIMIT, value=["Old"]), replace(LIMIT, value=["New"], members=(member,)))
    assert "added New(func)" in text
    assert "removed Old" in text
