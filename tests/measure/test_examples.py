"""The examples' counts are known from their source, so they calibrate the bench."""

import json
import os
import shlex
import subprocess
import sys
from fractions import Fraction
from itertools import accumulate, count
from math import comb
from pathlib import Path

import pytest

import probe
from probe.measure.bench.scenarios import ANSWER, SCENARIOS, SUMMARY
from probe.measure.bench.script import Cues
from probe.measure.bench.server import Bench
from probe.measure.run import providers

EXAMPLES = Path(__file__).parents[2] / "examples"


def verify(name, *scenarios, **options):
    line = shlex.join([sys.executable, str(EXAMPLES / f"{name}.py")])
    return probe.verify(command=line, scenarios=scenarios, **options)


@pytest.mark.parametrize(
    ("name", "scenario", "requests", "ended"),
    [
        ("retry_inside_loop", "never-finishes", 10, "returned"),
        ("retry_inside_loop", "never-parses", 500, "backstop"),
        ("retry_inside_loop", "server-errors", 1, "raised"),
        ("shared_budget", "never-parses", 20, "returned"),
        ("repeat_guard", "repeats", 3, "returned"),
        ("repeat_guard", "alternates", 5, "returned"),
        ("repeat_guard", "never-finishes", 30, "returned"),
    ],
)
def test_counts(name, scenario, requests, ended):
    [run] = verify(name, scenario).runs
    assert (run.requests, run.ended) == (requests, ended)


def test_a_loop_that_ends_on_the_last_answered_call_is_bounded():
    assert verify("shared_budget", "never-parses", backstop=20).runs[0].ended == "returned"
    assert verify("shared_budget", "never-parses", backstop=19).runs[0].ended == "backstop"


def quantile(failure, share):
    """Of the calls that 10 good replies take. At a rate of 0.5, the sum meets one half exactly."""
    chances = (
        comb(calls - 1, 9) * (1 - failure) ** 10 * failure ** (calls - 10) for calls in count(10)
    )
    return next(calls for calls, reached in enumerate(accumulate(chances), 10) if reached >= share)


def test_exposure_is_given_only_when_parse_failures_run_away():
    rows = verify("retry_inside_loop", "never-parses-truncated", backstop=12).exposure
    assert [(row.failure_rate, row.median, row.percentile_95) for row in rows] == [
        (0.02, 10, 11),
        (0.1, 11, 13),
        (0.5, 19, 28),
        (0.9, 97, 154),
        (0.99, 967, 1568),
    ]
    for row in rows:
        failure = Fraction(str(row.failure_rate))
        assert row.median == quantile(failure, Fraction(1, 2))
        assert row.percentile_95 == quantile(failure, Fraction(95, 100))
    assert verify("repeat_guard", "never-finishes", backstop=5).exposure is None


@pytest.mark.parametrize(
    ("scenario", "options", "expected"),
    [
        ("complete", "", ("complete", ANSWER, 2, 1)),
        ("never-finishes", "--max-steps 3", ("step-limit", None, 3, 3)),
        ("repeats", "", ("repeat", None, 3, 2)),
        ("unknown-tool", "", ("tool-not-allowed", None, 1, 0)),
        ("last-step", "--max-steps 3", ("complete", ANSWER, 3, 2)),
        ("tool-fails", "--broken-tool", ("step-limit", None, 10, 10)),
        ("tool-fails", "--broken-tool --stop-on-permanent-error", ("tool-error", None, 1, 1)),
        ("limit-10", "--summary", ("step-limit", SUMMARY, 11, 10)),
        ("summary-fails", "--summary", ("step-limit", None, 11, 10)),
        ("server-errors", "", ("model-error", None, 1, 0)),
        ("never-finishes", "--budget-file four", ("budget-spent", None, 4, 4)),
        ("complete", "--budget-file missing", ("budget-unreadable", None, 0, 0)),
    ],
)
def test_the_guarded_loop_says_why_it_stopped(scenario, options, expected):
    Path("four").write_text("4\n")
    argv = [sys.executable, EXAMPLES / "guarded_loop.py", *options.split()]
    with Bench(SCENARIOS[scenario], 500, Cues(all_tools=True)) as bench:
        env = providers.environment(os.environ, bench.url, {})
        report = json.loads(subprocess.run(argv, env=env, capture_output=True).stdout)
    assert tuple(report.values()) == expected
    assert len(bench.log) == report["calls"]
