"""A finding or a pass needs evidence: beside each doubt stands the nearest program without one."""

from textwrap import dedent

import pytest

HEAD = """\
import asyncio, dataclasses, json, queue, threading, openai, pydantic, streamlit as st
def ask(*given, **named):
    return openai.OpenAI().chat.completions.create()
"""
BUDGETED = """
    def budget(function):
        calls = 0
        def wrapper():
            nonlocal calls
            calls += 1
            {check}
            return function()
        return wrapper
    @budget
    def step(): return ask()
    while not step().done: pass
"""
HOOKED = """
    class Turns:
        n = 0
        def before(self):
            self.n += 1
            {check}
    class Log:
        def before(self): print()
    def run(hooks):
        while True:
            for hook in hooks: hook.before()
            if ask().done: break
    run([Turns(), Log()])
"""
TIMED = """
    stop = threading.Event()
    threading.Timer(60, {action}).start()
    while not stop.is_set(): ask()
"""
MODES = """
    def call(persistent):
        tries = 0
        while not ask().ok:
            tries += 1
            if not persistent and tries > 3: break
    call({mode})
"""
RESULT = """
    def goes_on(goal):
        return {test}
    def follow_up(goal):
        reply = ask()
        if not goes_on(goal): return None
        return reply
    def run(goal):
        while True:
            more = follow_up(goal)
            if more is None: break
"""
WITHDRAWN = """
    def answer(times=0):
        if ask(tool_choice={choice}).tool_calls: answer(times + 1)
"""
NEAR = {
    "a budget in a decorator": (BUDGETED, "check", "assert calls", "if calls > 9: raise OSError"),
    "a hook that counts": (HOOKED, "check", "pass", "if self.n > 9: raise OSError"),
    "a timer": (TIMED, "action", "print", "stop.set"),
    "a mode": (MODES, "mode", "True", "json.loads(input())['mode'] == 'long'"),
    "a limit in a result": (RESULT, "test", "goal['open'] == 1", "goal['n'] < goal['max_n']"),
    "tools for some levels": (WITHDRAWN, "choice", "'auto'", "'auto' if times < 9 else 'none'"),
}


def verdicts(scan, source):
    return [each.verdict for each in scan(HEAD + dedent(source)).cycles]


@pytest.mark.parametrize(("source", "key", "endless", "limited"), NEAR.values(), ids=NEAR)
def test_what_may_be_a_limit_makes_a_finding_a_doubt(scan, source, key, endless, limited):
    assert verdicts(scan, source.format(**{key: endless})) == ["uncovered"]
    assert verdicts(scan, source.format(**{key: limited})) == ["unclear"]


def test_a_switch_that_leaves_the_limit_on(scan):
    assert [each.calls for each in scan(HEAD + dedent(MODES.format(mode=False))).entries] == [4]


def test_branches_that_decide_nothing_are_not_followed(scan):
    marks = "".join(f"    m{n} = 0\n    if reply.a{n}: m{n} = 1\n" for n in range(30))
    shown = "".join(f"    if m{n}: print()\n" for n in range(30))
    loop = f"while n < 7:\n    reply = ask()\n{marks}{shown}"
    counted = scan(f"{HEAD}n = 0\n{loop}    n += 1\n")
    assert [each.calls for each in counted.entries] == [7]
    skipping = f"n = 0\n{loop}    if reply.bad: continue\n    n += 1\n"
    assert verdicts(scan, skipping) == ["uncovered"]


@pytest.mark.parametrize(
    ("base", "copy"),
    [
        ("@dataclasses.dataclass\nclass State:", "dataclasses.replace(state, n={n})"),
        ("class State(pydantic.BaseModel):", "state.model_copy(update={{'n': {n}}})"),
    ],
)
@pytest.mark.parametrize(("n", "calls"), [("state.n + 1", 5), ("state.n", None), ("0", None)])
def test_a_count_in_a_copy(scan, base, copy, n, calls):
    loop = f"while state.n < 5:\n    ask()\n    state = {copy.format(n=n)}\n"
    [cycle] = scan(f"{HEAD}{base}\n    n: int = 0\nstate = State()\n{loop}").cycles
    assert (cycle.verdict == "covered", cycle.calls) == (bool(calls), calls)


@pytest.mark.parametrize(("last", "verdict"), [("first.put", "unclear"), ("print", "driven")])
def test_agents_that_fill_each_others_queues(scan, last, verdict):
    source = f"""
        first, second = queue.Queue(), queue.Queue()
        def send(text): second.put(text)
        def one():
            while True: send(ask(first.get()))
        def two():
            while True: {last}(ask(second.get()))
    """
    assert verdicts(scan, source) == [verdict] * 2


def test_one_function_for_both_agents(scan):
    source = """
        async def agent(inbox, outbox):
            while True: await outbox.put(ask(await inbox.get()))
        async def main():
            a, b = asyncio.Queue(), asyncio.Queue()
            await asyncio.gather(agent(a, b), agent(b, a))
    """
    assert verdicts(scan, source) == ["unclear"]


@pytest.mark.parametrize(
    ("script", "calls"),
    [
        ("if st.session_state.running:\n    ask()\n    st.rerun()", None),
        ("def again(): st.rerun()\nask()\nagain()", None),
        ("if prompt := st.chat_input():\n    ask()\n    st.rerun()", 1),
        ("def answer():\n    ask()\n    st.rerun()\nif st.button('go'): answer()", 1),
        ("ask()\nif st.button('clear'): st.rerun()", 1),
        ("if st.button('go'): ask()\nif st.session_state.stale: st.rerun()", 1),
    ],
)
def test_a_script_that_runs_itself_again(scan, script, calls):
    found = scan(HEAD + script)
    assert [each.calls for each in found.entries] == [calls]
    assert [each.verdict for each in found.cycles] == ([] if calls else ["unclear"])


@pytest.mark.parametrize(
    ("record", "ceiling"),
    [("json.loads(open('trace').read())", "depends"), ("ask(open('prompt').read())", "number")],
)
def test_stored_tool_calls_are_not_one_replys(scan, record, ceiling):
    source = f"record = {record}\nfor call in record['tool_calls']: ask(call)"
    assert [each.ceiling for each in scan(HEAD + source).entries] == [ceiling]


@pytest.mark.parametrize(
    ("call", "found"),
    [
        ("spice.Spice().get_response(model='m', messages=[])", ["uncovered"]),
        ("spice.Spice().count_tokens(model='m', messages=[])", []),
        ("spice.Spice().get_response(messages=[])", []),
    ],
)
def test_a_request_to_an_unknown_library(scan, call, found):
    assert [each.verdict for each in scan(f"import spice\nwhile True: {call}").cycles] == found


@pytest.mark.parametrize(
    ("name", "items"), [("i, line", "enumerate(ask().lines)"), ("i", "range(3)")]
)
def test_an_inner_loop_that_takes_the_counters_name_resets_it(scan, name, items):
    source = f"i = 0\nwhile i < 10:\n    ask()\n    for {name} in {items}: pass\n    i += 1"
    assert verdicts(scan, source)[0] in ("uncovered", "unclear")


def test_a_store_into_a_for_loops_counter_is_undone(scan):
    source = "for i in itertools.count():\n    ask()\n    if i >= 50: break\n    i += 10"
    [entry] = scan(f"import itertools\n{HEAD}{source}").entries
    assert entry.calls in (None, 51)


def test_objects_that_another_file_makes_each_others_peers(scan):
    member = """
    class Member:
        def __init__(self): self.peer = None
        def receive(self, text):
            if "AGREED" not in ask(text): self.peer.receive(text)
    """
    main = "from team import Member\na, b = Member(), Member()\na.peer, b.peer = b, a"
    found = scan({"team.py": HEAD + dedent(member), "main.py": main})
    assert [each.kind for each in found.cycles] == ["recursion"]
    assert found.exit_code


@pytest.mark.parametrize(("counts", "calls"), [(True, 10), (False, None)])
def test_a_count_behind_a_switch_and_a_stop_two_calls_down(scan, counts, calls):
    source = f"""
    class Agent:
        def __init__(self): self.steps, self.running, self.counts = 0, True, {counts}
        def stop(self): self.running = False
        def step(self):
            if self.counts: self.steps += 1
            if self.steps >= 10: self.stop()
            ask()
        def run(self):
            while self.running: self.step()
    Agent().run()
    """
    [cycle] = scan(HEAD + dedent(source)).cycles
    assert (cycle.verdict, cycle.calls) == ("covered" if calls else "uncovered", calls)


@pytest.mark.parametrize(
    ("test", "verdict"), [("turn == 5", "uncovered"), ("turn % 5 == 0", "unclear")]
)
def test_a_count_whose_test_can_be_skipped(scan, test, verdict):
    loop = f"while True:\n    turn += 1\n    if ask().tool: pass\n    elif {test}: break"
    assert verdicts(scan, f"turn = 0\n{loop}") == [verdict]


def test_the_passes_between_two_prompts(scan):
    source = """
    def chat():
        unasked = 0
        while True:
            if unasked == 0: input()
            unasked = unasked + 1 if ask().more and unasked < 3 else 0
    """
    [entry] = scan(HEAD + dedent(source)).entries
    assert entry.calls == 4


BUS = """
    class Bus:
        def __init__(self): self.listeners, self.pending = {{}}, ["draft"]
        def on(self, name, listener): self.listeners.setdefault(name, []).append(listener)
        def post(self, name): self.pending.append(name)
        def emit(self, name):
            for listener in self.listeners[name]: listener()
        def run(self):
            while self.pending:
                for listener in self.listeners[self.pending.pop()]: listener()
    bus = Bus()
    bus.on("draft", lambda: {action}(ask()))
"""


@pytest.mark.parametrize(("action", "passes"), [("bus.post", 0), ("bus.emit", 0), ("print", 1)])
def test_a_listener_that_sends_an_event(scan, action, passes):
    found = scan(HEAD + dedent(BUS.format(action=action)))
    assert (found.exit_code == 0) == passes


@pytest.mark.parametrize(("most", "found"), [(None, ["unclear"]), (3, [])])
def test_a_task_with_no_limit_on_its_retries(scan, most, found):
    source = f"import celery\n@celery.shared_task(max_retries={most})\ndef work(): ask()"
    assert verdicts(scan, source) == found


def test_a_loop_in_a_recursion_states_no_count_above_the_whole(scan):
    source = """
    def explore(depth):
        ask()
        if depth == 0: return
        for _ in range(3): explore(depth - 1)
    explore(2)
    """
    found = scan(HEAD + dedent(source))
    assert {each.calls for each in (*found.entries, *found.cycles)} == {13, None}
