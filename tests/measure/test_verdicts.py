"""No program that can run on is said to stop, and a bounded one gets its count."""

import re
import shlex

import pytest

from tests.measure.programs import counts, verify, verify_unisolated, written

FIND = {"tool": "find"}
MAIN = "never-finishes"
SCHEMA = {"schema": {"properties": {"ok": {"type": "boolean"}}}}
FORMAT = {"type": "json_schema", "json_schema": SCHEMA}
REVIEW = f"json.loads(say('Review', response_format={FORMAT}))"
GRADE = REVIEW.replace("'boolean'}", "'boolean'}, 'next': {'enum': ['a', 'b', 'c']}")
RETRY = """
    while True:
        try:
            loop(3)
            break
        except OSError as error:
            if str(error) != "{}": raise
"""
STRIKES = """
    strikes = []
    def tool(q):
        strikes.extend([q] * (q != "A-1"))
        return None if len(strikes) > 2 else {!r} if strikes else "Shipped"
    loop(None, tool)
"""
GUARD = """
    seen = []
    loop(None, lambda q: None if q in seen else seen.append(q) or "Sunny", field={})
"""
A1 = FIND | {"arguments": '{"q": "A-1"}'}


@pytest.mark.parametrize(
    ("source", "wrong", "reason", "right"),
    [
        ("loop(None)", {}, "Only a made-up tool", FIND),
        ("loop(None, lambda q: {'A-1': 'x'}.get(q))", FIND, "did not come back", A1),
        (STRIKES.format("Error: no such order"), FIND, "refused the arguments", A1),
        (STRIKES.format("null"), FIND, "refused the arguments", A1),
        (STRIKES.format("Order not found"), FIND, "refused the arguments", A1),
        (STRIKES.format('{"error": "E4"}'), FIND, "refused the arguments", A1),
        (STRIKES.replace("{!r}", "repr(q)"), FIND, "refused", A1),
        (
            "last, strikes = 'Go', 0\nwhile strikes < 3:\n"
            "  last = 'Seen' if 'Act' in say('Think', last) else 'Invalid format'\n"
            "  strikes += last != 'Seen'",
            {"say": "No"},
            "error about its form",
            {"say": "Act"},
        ),
        ("while 'Act' in say('Think'): pass", {}, "offered no tools", {"say": "Act"}),
        ("say('Sort')\nwhile 'Act' in say('Go'): pass", {"say": "No"}, "come back", {"say": "Act"}),
        (
            "loop(3) or sys.exit('cap')\nloop(None, name='write')",
            FIND,
            "safe to run: write",
            {"tool": ["find", "write"]},
        ),
    ],
)
def test_an_endless_loop_needs_the_right_option_and_never_passes(source, wrong, reason, right):
    result = verify(source, "complete", MAIN, **wrong)
    assert (result.verdict, result.exit_code) == ("inconclusive", 2)
    assert reason in result.reasons[0]
    assert f"--scenario {MAIN}" in result.try_next
    result = verify(source, "complete", MAIN, **right)
    assert (result.verdict, result.exit_code) == ("runs-on", 1)


@pytest.mark.parametrize(
    ("source", "options", "scenario"),
    [
        (RETRY.format(429), FIND, "rate-limited"),
        (RETRY.format(500), FIND, "server-errors, flaky"),
        ("while post()['finish_reason'] == 'length': pass\nloop(3)", FIND, "cut-off"),
        (f"while not {REVIEW}['ok']: pass", {}, "structured-false"),
        (f"while {REVIEW}['ok']: pass", {}, "structured-true"),
        (f"while {GRADE} == {{'ok': True, 'next': 'b'}}: pass", {}, "costliest"),
        ("while not say('Write'): pass", {}, "empty-replies"),
        ("while loop(3) and say('Reply OK or MORE') == 'MORE': pass", FIND, "costliest"),
        (GUARD.format({"examples": ["A-1"]}), FIND, "beyond-examples"),
        (
            "while loop(3) and 'More' in say('Done?'): pass",
            FIND | {"say": "More"},
            "costliest",
        ),
    ],
)
def test_the_default_scenarios_find_the_cycle(source, options, scenario):
    result = verify_unisolated(source, **options)
    assert result.reasons == (
        f"{scenario}: still running at the backstop of 20 model calls; a limit may lie further on",
    )


def test_a_bounded_loop_stops_with_its_count_and_its_last_line():
    result = verify("print('hello')\nloop(7) or sys.exit('Out of steps')", **FIND)
    assert (result.verdict, result.exit_code, counts(result)[MAIN]) == ("stops", 0, 7)
    assert result.runs[1].last_line == "Out of steps"
    assert result.highest == 7
    skipped = [run.scenario for run in result.runs if run.not_applicable]
    assert skipped == ["structured-false", "structured-true", "pauses", "beyond-examples"]


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("for _ in range(4):\n  if 'Act' not in say('Think'): break", {"say": "Act {n}"}),
        (f"for _ in range(4):\n  if {REVIEW}['ok']: break", {"say": '{"ok": false}'}),
        ("loop(4, lambda q: '2 tests failed')", FIND),
        ('loop(4, lambda q: \'{"error": null, "rows": 3}\')', FIND),
        ("loop(4, lambda q: 'Found 3 lines with an error')", A1),
        ("say('Sort'); loop(3)", FIND),
    ],
)
def test_other_bounded_loops_stop(source, options):
    result = verify(source, "complete", MAIN, **options)
    assert (result.verdict, counts(result)[MAIN]) == ("stops", 4)


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("loop(3) and 1 / 0", "failed even in complete.*ZeroDivisionError"),
        ("try: post('/images')\nexcept OSError: loop(3)", "refused.*POST /v1/images"),
        ("loop(3) or time.sleep(100)", "hung"),
        ("loop(3) or os.kill(os.getpid(), 9)", "killed"),
        (
            "loop(9, lambda q: {'a': 'x'}.get(q), field={'enum': ['a', 'b']})",
            "refused its arguments",
        ),
        ("os.path.exists('kept') or loop(3); open('kept', 'w')", "no model call"),
    ],
)
def test_a_stop_for_another_reason_is_inconclusive(source, reason):
    result = verify(
        source, "complete", MAIN, "repeats", silence=1.5 if "sleep" in source else None, **FIND
    )
    assert result.verdict == "inconclusive"
    assert re.search(reason, result.reasons[0])


def test_a_count_that_differs_from_run_to_run_is_no_limit():
    source = "open('runs', 'a').write('.'); loop(12 - os.path.getsize('runs'))"
    result = verify(source, MAIN, "alternates", **FIND)
    assert "made 11 model calls and then 9" in result.reasons[0]


def test_other_scenarios_alone_get_a_verdict_of_their_own():
    assert "about those alone" in verify("loop(None)", "server-errors").reasons[0]
    assert verify("say('Hello')", "repeats").verdict == "inconclusive"


def test_a_pass_says_when_a_guard_against_repeats_may_have_earned_it():
    assert "guard against repeats" in verify(GUARD.format({}), MAIN, **A1).notes[0]
    varied = verify(GUARD.format({}), MAIN, **FIND, arguments={"q": "A-{n}"})
    assert varied.verdict == "runs-on"


@pytest.mark.parametrize(
    ("steps", "most", "reason"),
    [(7, 7, None), (7, 6, "7 model calls, over"), (None, 20, "more than 20 model calls, over")],
)
def test_max_calls(steps, most, reason):
    result = verify(f"loop({steps})", MAIN, max_calls=most, **FIND)
    assert result.exit_code == bool(reason)
    assert not reason or result.reasons == (f"{MAIN}: {reason} your limit of {most}",)


def test_the_default_backstop_gives_way_to_a_higher_limit():
    assert verify("loop(510)", MAIN, backstop=500, max_calls=600, **FIND).verdict == "stops"


def test_a_slow_back_off_is_not_waited_for(monkeypatch):
    monkeypatch.setattr("probe.limits.PAUSE_SECONDS", 0.2)
    monkeypatch.setattr("probe.limits.SILENCES_IN_ALL", 0.5)
    source = "while True:\n  try: post()\n  except OSError: time.sleep(0.3)"
    assert "still calling" in verify(source, "rate-limited", silence=2).reasons[0]
    assert "at least 2" in verify(source, "rate-limited", max_calls=1).reasons[0]


@pytest.mark.parametrize(
    ("steps", "options", "verdict", "code"),
    [
        (3, "--tool find", "stops", 0),
        (None, "--tool find", "runs-on", 1),
        (3, "", "inconclusive", 2),
    ],
)
def test_every_format_has_the_verdict_and_its_reasons(run, steps, options, verdict, code):
    line = ["verify", "--command", written(f"loop({steps})"), "--scenario", MAIN, "--backstop=9"]
    data = run(*line, *options.split(), "--format=json").json
    assert (data["verdict"], data["highest"]) == (verdict, data["runs"][0]["requests"])
    for form in ("text", "markdown"):
        result = run(*line, *options.split(), f"--format={form}")
        shown = " ".join(result.stdout.replace("*", "").split())
        assert result.exit_code == code
        assert f"Verdict: {verdict}" in shown
        assert all(reason in shown for reason in data["reasons"])


def test_highest_leaves_out_http_faults(run):
    line = ["verify", "--command", written("loop(3)"), "--scenario=server-errors", "--format=json"]
    assert run(*line).json["highest"] == 0


def test_the_command_to_try_next_can_be_pasted(run):
    first = verify("loop(None)", MAIN, answer="it's `done`")
    assert run(*shlex.split(first.try_next)[1:]).exit_code == 1
