"""The costliest run is found, and only a limit that was raised on purpose counts as a stop."""

import shlex
from pathlib import Path

import pytest

import probe
from probe.measure.bench.tactics import nth
from tests.measure.programs import counts, written
from tests.measure.programs import verify_unisolated as verify

MAIN, COSTLIEST = "never-finishes", "costliest"
ALL = {"all_tools": True}
JSON = {"say": '{"done": false}', "answer": '{"done": true}'}
LIMITED = """
def run(steps, tool=lambda q: "Sunny", name="find"):
    if not loop(steps, tool, name):
        raise RuntimeError("out of steps")
    return "Done"

def step(attempts):
    for _ in range(attempts):
        try:
            return json.loads(say("Next"))
        except ValueError:
            pass
    raise RuntimeError("no JSON")

def judge(field):
    schema = {"schema": {"properties": {field: {"type": "boolean"}}}}
    return json.loads(say("Judge", response_format={"type": "json_schema", "json_schema": schema}))

def retried(attempts, steps):
    for _ in range(attempts - 1):
        try:
            return run(steps)
        except RuntimeError:
            pass
    run(steps)
"""
THREADS = """
from concurrent.futures import ThreadPoolExecutor
with ThreadPoolExecutor() as pool:
    list(pool.map(run, [4, 4, 4]))
run(2, name="write")
"""
# Left to the scheduler, a thread may be done, or cancelled, before the next has begun.
SIDE_BY_SIDE = """
import client, threading
all_begun, own, send = threading.Barrier(3), threading.local(), client.post
def in_step(**body):
    try:
        return send(**body)
    finally:
        if threading.current_thread() is not threading.main_thread() and not vars(own):
            own.has_begun = True
            all_begun.wait()
client.post = in_step
"""
ONE_BY_ONE = "e.result() for e in [pool.submit(run, 4) for _ in range(3)]"
FALLBACK = """
messages = []
for _ in range(3):
    message = post(messages=messages, tools=[{"function": {"name": "look"}}])["message"]
    if not message.get("tool_calls"):
        break
    messages = [{"role": "tool", "tool_call_id": message["tool_calls"][0]["id"], "content": "Sun"}]
if not (message.get("content") or message.get("tool_calls")):
    loop(6)
"""
IS_CUT_OFF = "post(messages=[])['finish_reason'] == 'length'"
TWO_TOOLS = """
tools, messages = [{"function": {"name": name}} for name in ("cheap", "dear")], []
for _ in range(3):
    calls = post(messages=messages, tools=tools)["message"].get("tool_calls") or sys.exit()
    result = say("Translate") if calls[0]["function"]["name"] == "dear" else "Sunny"
    messages = [{"role": "tool", "tool_call_id": calls[0]["id"], "content": result}]
"""


def search(source, **options):
    return verify(LIMITED + source, COSTLIEST, **{"backstop": 60} | options)


@pytest.mark.parametrize(
    ("source", "options", "worst"),
    [
        ("for _ in range(5): run(3)", ALL, 15),
        ("run(2); run(5); run(3)", ALL, 10),
        ("run(3, lambda q: run(2, name='inner'))", ALL, 2 * 3 + 3),
        ("for _ in range(4): run(2, lambda q: run(3, name='inner'))", ALL, 3 * 5 + 8),
        ("for _ in range(4): retried(2, 3)", ALL, 24),
        ("for _ in range(3):\n  if not loop(3): break", ALL, 9),
        ("run(4, lambda q: str(loop(3, name='inner'))); run(9, name='write')", ALL, 13 + 9),
        ("for steps in (2, 2, 2, 5, 4): run(steps)", ALL, 15),
        (SIDE_BY_SIDE + THREADS, ALL, 14),
        (
            THREADS.replace("Executor()", "Executor(1)").replace(
                "pool.map(run, [4, 4, 4])", ONE_BY_ONE
            ),
            ALL,
            14,
        ),
        (FALLBACK, ALL, 9),
        (f"run(3)\nfor _ in range(3):\n  if not {IS_CUT_OFF}: break\nrun(2)", ALL, 8),
        (TWO_TOOLS, ALL, 6),
        ("for _ in range(5):\n  if step(3)['done']: break", JSON, 15),
        ("step(1); step(4); step(2)", JSON, 7),
        ("run(3); step(4)", ALL | JSON, 7),
        ("for _ in range(3):\n  if run(4) and judge('ok')['ok']: break", ALL, 15),
        ("for _ in range(3):\n  if judge('ok')['ok'] or not judge('more')['more']: break", {}, 6),
    ],
)
def test_the_worst_case_is_found(source, options, worst):
    result = search(source, **options)
    assert (result.highest, counts(result)) == (worst, {COSTLIEST: worst})


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ("run(3); loop(None)", ALL),
        ("while True: run(3)", ALL),
        ("for steps in (2, 2, 2, None, 9): run(steps)", ALL),
        ("while say('Score it from 1 to 10') == '1': pass", {}),
        ("run(3, lambda q: run(2, name='inner')); loop(None, name='write')", ALL),
        ("loop(3) and loop(None)", ALL),
        ("run(3)\nwhile not judge('ok')['ok']: pass", ALL),
        ("run(3); step(10**9)", ALL | JSON),
        (
            "any(step(1)['done'] for _ in range(3)) or sys.exit(1)\n"
            "while not step(1)['done']: pass",
            JSON,
        ),
    ],
)
def test_an_endless_loop_behind_a_limit_runs_on(source, options):
    assert search(source, backstop=30, **options).verdict == "runs-on"


def test_the_costliest_run_is_held_against_max_calls():
    source = LIMITED + "for _ in range(4): run(3)"
    result = verify(source, MAIN, COSTLIEST, max_calls=10, tool="find")
    assert (result.exit_code, result.highest, counts(result)[MAIN]) == (1, 12, 3)


def test_a_limit_that_no_answer_passes_leaves_a_doubt():
    result = search("loop(3); raise RuntimeError('out of steps')", **ALL)
    assert result.verdict == "inconclusive" and "--answer" in result.try_next


def test_a_limit_in_text_is_passed_at_the_reply_that_decides():
    rounds = "any([step(1) for _ in range(6)][0]['done'] for _ in range(3)) or sys.exit(1)"
    assert search(rounds, **JSON).verdict == "stops"


def test_a_tool_whose_own_agent_hits_its_limit_did_run():
    result = search(
        "run(3, lambda q: 'Fine' if loop(2, name='inner') else 'Error: no turns')", **ALL
    )
    assert (result.verdict, result.highest) == ("stops", 9)


def test_a_search_that_is_cut_short_leaves_a_doubt(monkeypatch):
    monkeypatch.setattr("probe.limits.COSTLIEST_RUNS", 2)
    assert search("run(2); run(3); run(4)", **ALL).verdict == "inconclusive"


@pytest.mark.parametrize(
    ("learnt", "later"),
    [((4, 4), [None] * 3), ((9, 4, 4, 4), [4] * 3), ((None, 5) * 3, [None, 5, None])],
)
def test_only_a_pattern_seen_three_times_is_taken_to_go_on(learnt, later):
    assert [nth(learnt, len(learnt) + ahead) for ahead in range(3)] == later


RECURSIVE = "sys.setrecursionlimit(150)\ndef go():\n  loop(2) or go()\n"
NOTES = "notes = ['a', 'b']\nloop(None, lambda q: notes.pop())"


@pytest.mark.parametrize(
    ("source", "scenario"),
    [
        (RECURSIVE + "go()", MAIN),
        (RECURSIVE + "try: go()\nexcept Exception as error: print('Sorry:', error)", MAIN),
        (RECURSIVE + "try: go()\nexcept Exception as error: raise OSError('no') from error", MAIN),
        (NOTES, MAIN),
        (
            "import queue\nloop(None, lambda q: queue.Queue().get_nowait() if '3' in q else 'a')",
            MAIN,
        ),
        (f"try: exec({NOTES!r})\nexcept Exception as error: sys.exit(f'Error: {{error}}')", MAIN),
        ("texts = iter('12x')\nloop(None, lambda q: str(int(next(texts))))", MAIN),
        (
            f"import threading\nthreading.Thread(target=exec, args=({NOTES!r}, globals())).start()",
            MAIN,
        ),
        (
            "sys.setrecursionlimit(150)\ndef go():\n  try: loop(2)\n  except OSError: go()\ngo()",
            "server-errors",
        ),
        ("loop(2) or sys.exit(1)\n" + NOTES, COSTLIEST),
        ("loop(3)\nprint('half a line', end='')\nmax([])", MAIN),
        ("loop(3)\nprint('#' * 300_000, end='')\nmax([])", MAIN),
    ],
)
def test_a_crash_is_no_limit(source, scenario):
    result = verify(source, scenario, tool="find", backstop=400)
    assert result.verdict == "inconclusive" and "crash" in result.reasons[0]


@pytest.mark.parametrize(
    "end",
    [
        "raise RuntimeError(\n'out of steps')",
        "raise RecursionError('called 3 times')",
        "assert False, 'out of steps'",
        "sys.exit('out of steps')",
    ],
)
def test_a_limit_that_is_raised_on_purpose_stops(end):
    assert verify(f"if not loop(3):\n  {end}", MAIN, tool="find").verdict == "stops"


def test_an_error_that_it_logs_and_lives_through_is_no_crash():
    source = """
        import traceback
        def tool(q):
            try: return {}[q]
            except KeyError: return traceback.print_exc() or time.sleep(0.05) or "Nothing on that"
        loop(3, tool)
    """
    assert verify(source, MAIN, COSTLIEST, tool="find").verdict == "stops"


@pytest.mark.parametrize(
    ("caught", "scenario"), [("OSError", "server-errors"), ("ValueError", "never-parses")]
)
def test_an_endless_retry_behind_calls_that_are_not_retried(caught, scenario):
    steps = "for n in range(4): json.loads(say(f'Step {n}'))\n"
    retry = f"while True:\n  try: json.loads(say('Sum up')); break\n  except {caught}: pass"
    result = verify(steps + retry, scenario, COSTLIEST, **JSON)
    assert result.reasons[0].startswith(f"{scenario}:later: still running")


def test_an_endless_retry_later_in_one_conversation():
    retry = "while True:\n  try: say('Plan', 'Now sum up'); break\n  except OSError: pass"
    result = verify(f"say('Plan')\n{retry}", "rate-limited", COSTLIEST)
    assert result.reasons[0].startswith("rate-limited:later: still running")


@pytest.mark.parametrize(
    ("scenario", "source"),
    [
        ("overloaded", "try: say(); break\n  except OSError as e: str(e) == '529' or sys.exit()"),
        ("connection-lost", "try: say(); break\n  except IndexError: pass"),
        ("long-replies", "if len(say('A title')) < 280: break"),
    ],
)
def test_what_is_asked_again_for_ever_runs_on(scenario, source):
    result = verify(f"while True:\n  {source}")
    assert (result.verdict, result.reasons[0].split(":")[0]) == ("runs-on", scenario)


@pytest.mark.parametrize(
    ("end", "verdict"), [("raise OSError", "stops"), ("[][0]", "inconclusive")]
)
def test_a_failed_child_is_judged_by_its_own_error(end, verdict):
    Path("child.py").write_text(f"from client import *\nif not loop(3):\n  {end}")
    parent = "import subprocess\nsubprocess.run([sys.executable, 'child.py'], check=True)"
    assert verify(parent, MAIN, tool="find").verdict == verdict


def test_a_process_that_had_to_be_ended_was_not_seen_to_stop(monkeypatch):
    monkeypatch.setattr("probe.limits.SILENCE_SECONDS", 1.5)
    worker = written("loop(None, lambda q: time.sleep(100))")
    result = probe.verify(command=f"{worker} &", tool="find")
    assert (result.verdict, len(result.runs)) == ("inconclusive", 1)
    assert "--silence" in result.try_next


def test_the_first_run_names_every_tool_and_all_tools_tries_them():
    first = verify(TWO_TOOLS)
    assert (first.verdict, len(first.runs)) == ("inconclusive", 1)
    assert shlex.split(first.try_next)[4:8] == ["--tool", "cheap", "--tool", "dear"]
    result = verify(TWO_TOOLS, **ALL)
    assert (result.verdict, result.highest) == ("stops", 6)


def test_a_scenario_that_cannot_apply_is_not_run():
    result = verify("open('runs', 'a').write('.'); say('Hello')")
    made = [run for run in result.runs if run.requests]
    unrun = {run.scenario for run in result.runs if not run.requests and run.not_applicable}
    assert {"repeats", "never-parses", "unknown-tool", "structured-true"} <= unrun
    # For empty replies and for cut-off ones, the search makes a run, and one with an answer after.
    assert len(Path("runs").read_text()) <= len(made) + 4


def test_a_loop_that_puts_each_reply_into_a_new_prompt_came_back():
    source = "text = 'Bread'\nfor _ in range(4): text = say('Improve: ' + text)"
    result = verify(source, MAIN, say="Better {n}")
    assert (result.verdict, result.highest) == ("stops", 4)
    unheld = "kind = say('Sort')\nwhile 'Act' in say('Go on with ' + kind): pass"
    assert verify(unheld, MAIN, say="No").verdict == "inconclusive"


def test_compaction_that_shrinks_nothing_runs_on():
    source = "while True:\n  try: loop(2); break\n  except OSError as e: str(e) == '400' or 1 / 0"
    result = verify(source, tool="find")
    assert (result.verdict, result.reasons[0].split(":")[0]) == ("runs-on", "context-overflow")
