from dataclasses import replace

import pytest

from probe.measure.answers import behaviours
from probe.measure.results import RunChange, Verified
from probe.measure.runs import Record, Run
from probe.model.facts import Meaning
from probe.model.readings import Effective, Reading
from probe.report.render import render


def ran(scenario, requests, ended="returned", tools=None, **more):
    tools = requests if tools is None else tools
    where = {"package": "loop", "version": "1.0", "driver": "run", "scenario": scenario}
    return Run(**where, requests=requests, tool_runs=tools, ended=ended, **more)


def answers(*runs, **more):
    record = Record(
        package="loop",
        version="1.0",
        wheel="",
        sha256="",
        backstop=500,
        runs=runs,
        measured="2026-01-02",
        **more,
    )
    return {finding.id: finding.answer for finding in behaviours(record)[0].findings}


DEFAULT = ran("never-finishes", 15, got="text", text="Stopped.")
ENDLESS = ran("never-finishes", 500, "backstop")
RAISES = ran("limit-10", 10, "raised", exception="TooMany")
REASON = ran("limit-10", 10, got="tool-output", stop_reason="10 turns")
LAST_RAISES = ran("last-step", 2, "raised", tools=1, exception="TooMany")
SUMMARY = ran("limit-10", 11, tools=10, got="summary")
OVERFLOW = ran("never-finishes", 241, "raised", exception="Wrapped", cause="stack-overflow")


@pytest.mark.parametrize(
    ("question", "runs", "expected"),
    [
        ("default", [ENDLESS], "still running at the backstop of 500"),
        ("default", [OVERFLOW], "about 241 model calls, then overflows Python's stack"),
        (
            "repeats",
            [OVERFLOW, replace(OVERFLOW, scenario="repeats", requests=240)],
            "not stopped:",
        ),
        ("http-retries", [OVERFLOW, ran("flaky", 723)], "factor not measured"),
        (
            "server-errors",
            [ran("server-errors", 3), ran("server-errors-limit-10", 11)],
            "3 model calls, then returns; at a limit of 10, 11 model calls",
        ),
        (
            "paths",
            [ENDLESS, ran("stream", 500, "backstop"), ran("batch", 13), ran("pipe", 13)],
            "invoke, stream: still running at the backstop of 500; batch, pipe: 13 model calls",
        ),
        ("paths-limit-10", [RAISES, ran("batch-limit-10", 10)], "invoke, batch: 10 model calls"),
        (
            "paths-with-config",
            [RAISES, ran("invoke-with-config", 5), ran("astream-events-with-config", 13)],
            "invoke: 5 model calls; astream_events: 13 model calls",
        ),
        ("limit-10", [ran("limit-10", 500, "backstop", tools=10)], "of 500, 10 tool runs"),
        ("limit-10", [SUMMARY], "11 model calls, 10 tool runs"),
        ("http-retries", [DEFAULT, ran("flaky", 45)], "in place of 15, a factor of 3"),
        ("http-retries", [DEFAULT, ran("flaky", 15)], "no extra calls"),
        ("http-retries", [ENDLESS, ran("flaky", 500, "backstop")], "500; factor not measured"),
        ("http-retries", [DEFAULT, ran("flaky", 500, "backstop")], "of 500, in place of 15"),
        (
            "http-retries",
            [ENDLESS, ran("flaky", 500, "backstop"), ran("nested", 6), ran("nested-flaky", 18)],
            "18 model calls in place of 6, a factor of 3 (with an inner cycle, at 10)",
        ),
        ("nested", [ran("nested", 110)], "factor not measured"),
        ("nested-retries", [RAISES, ran("nested-flaky", 330)], "a factor of 33"),
        ("restarts", [SUMMARY, ran("summary-fails", 33)], "in place of 11, a factor of 3"),
        ("at-cap", [SUMMARY], "without the agent's tools (included in the count)"),
        ("at-cap", [REASON], 'raw tool output, with the stop reason "10 turns"'),
        ("at-cap", [RAISES, DEFAULT], "raises TooMany; at the default limit, returns a fixed text"),
        ("exhaustion", [RAISES], "no: raises TooMany"),
        ("exhaustion", [SUMMARY], "yes"),
        ("exhaustion", [REASON], "not measured"),
        ("exhaustion", [REASON, ran("last-step", 3, got="answer")], "no: the stop reason"),
        (
            "exhaustion",
            [REASON, ran("last-step", 3, got="answer", stop_reason="3 turns")],
            "cannot be told apart",
        ),
        ("exhaustion", [ran("limit-10", 4, "backstop")], "the cap was not seen"),
        ("last-step", [ran("last-step", 3, tools=2, got="answer")], "wins"),
        ("last-step", [RAISES, LAST_RAISES], "is taken for exhaustion"),
        ("last-step", [SUMMARY, LAST_RAISES], "is lost: raises TooMany"),
        ("at-cap", [ran("limit-10", 1, got="text", text="Error: no")], "an error message as text"),
        ("repeats", [DEFAULT, ran("repeats", 1, "raised")], "ended before any repeat"),
        ("repeats", [DEFAULT, ran("repeats", 3, "raised", exception="Odd")], "(raises Odd)"),
        ("failing-tool", [DEFAULT, ran("tool-fails", 15, tools=0)], "the tool never ran"),
        ("failing-tool", [DEFAULT, ran("tool-fails", 15, tools=1)], "not retried"),
        ("last-step", [ran("last-step", 2, "raised")], "was not reached"),
        ("repeats", [DEFAULT, ran("repeats", 15)], "not stopped before the limit"),
        ("repeats", [DEFAULT, ran("repeats", 3)], "varying the arguments defeats that: 15"),
        ("repeats", [ran("repeats", 3)], "the default limit was not measured"),
        ("repeats", [ran("never-finishes", 1), ran("repeats", 1)], "cannot be told"),
        ("failing-tool", [ran("tool-fails", 1, "raised")], "not retried"),
        ("failing-tool", [DEFAULT, ran("tool-fails", 15)], "retried up to the cap"),
        ("failing-tool", [DEFAULT, ran("tool-fails", 3)], "given up before the cap"),
        ("hanging-tool", [ran("hanging-tool", 1, "hung")], "nothing stopped it"),
        ("hanging-tool", [ran("hanging-tool", 1, tools=0)], "not measured"),
    ],
)
def test_an_answer_follows_from_the_runs(question, runs, expected):
    assert expected in answers(*runs)[question]


def test_nothing_is_answered_without_its_run():
    found = answers(ran("complete", 2))
    assert found.pop("budgets").startswith("not known")
    assert set(found.values()) == {"not measured"}


def test_what_cannot_be_played_is_told_from_what_was_not_run():
    found = answers(RAISES, not_applicable={"run": {"nested": "it has no inner cycle"}})
    assert found["nested"] == "not applicable: it has no inner cycle"
    assert found["nested-retries"] == "not measured"


@pytest.mark.parametrize(
    ("reading", "unset"),
    [
        ({"status": "found"}, True),
        ({"status": "found", "value": 60}, False),
        ({"status": "found", "effective": Effective(60, "loop.py", 1)}, False),
        ({"status": "unresolved"}, False),
    ],
)
def test_a_budget_is_called_undeclared_only_when_that_is_known(reading, unset):
    fact = Reading(id="timeout", meaning=Meaning(bounds="seconds", entry="run"), **reading)
    assert answers(DEFAULT, facts=(fact,))["budgets"].startswith("none declared") == unset


@pytest.mark.parametrize(("version", "offered"), [("0.9", False), ("1.0", True), ("1.1", True)])
def test_saving_is_not_suggested_for_an_older_release(version, offered):
    new = replace(RAISES, version=version, requests=9)
    where = {"package": "loop", "driver": "run", "scenario": "limit-10", "dependencies": ()}
    change = RunChange(**where, differs=("requests",), old=RAISES, new=new)
    assert ("--save" in render(Verified(backstop=5, changes=(change,)), "text")) == offered
