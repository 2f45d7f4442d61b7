"""Each verdict, and its place."""

import re
import shutil
from pathlib import Path
from textwrap import dedent

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples"
# One line, so that a case's own lines start at 2.
IMPORTS = "import json, math, time, backoff, requests, tenacity; from model import ask\n"
ASK = """
from openai import OpenAI
def ask():
    return OpenAI().chat.completions.create()
"""

# `# here` marks the cycle, and is followed by the names and lines that its reason must point to.
UNCOVERED = {
    "a histogram's record is no wait": """
        from opentelemetry import metrics
        tokens = metrics.get_meter("app").create_histogram("tokens")
        while True:  # here
            tokens.record(ask().usage.total_tokens)
    """,
    "a case that skips the count": """
        n = 0
        while n < 5:  # here: `n`
            match ask().reason:
                case "stop" | "length" as why:
                    n += 1
    """,
    "a call in an f-string": """
        while True:  # here
            text = f"{text} {ask(text + "?")}"
    """,
    "only failures are counted": """
        scores, tries = None, 0
        while not scores and tries < 5:  # here: `tries`, line 3
            try:
                scores = json.loads(ask().text)
            except ValueError:
                tries += 1
    """,
    "a plain tool loop": """
        while True:  # here
            if not ask().tool_calls:
                break
    """,
    "an except that skips the count": """
        n = 0
        while n < 5:  # here: `except ValueError`, line 7, `n`, line 3
            try:
                json.loads(ask().text)
                n += 1
            except ValueError:
                pass
    """,
    "a continue that skips the count": """
        n = 0
        while n < 5:  # here: `continue`, line 5, `n`
            if ask().tool_calls:
                continue
            n += 1
    """,
    "a retry inside a counted loop": """
        for step in range(10):
            while True:  # here: line 7, line 2
                try:
                    json.loads(ask().text)
                    break
                except ValueError:
                    pass
    """,
    "a reset": """
        n = 0
        while n < 5:  # here: `n`, line 3
            n += 1
            if ask().tool_calls:
                n = 0
    """,
    "a limit that defaults to infinity": """
        def run(limit=math.inf):
            n = 0
            while n < limit:  # here: `limit`
                n += 1
                ask()
    """,
    "a limit that None switches off": """
        def run(limit=None):
            n = 0
            while limit is None or n < limit:  # here: `limit`
                n += 1
                ask()
    """,
    "a limit of None that is never met": """
        def run(limit=None):
            n = 0
            while n != limit:  # here: `limit`
                n += 1
                ask()
    """,
    "a test that raises into a handler": """
        def run(limit=None):
            n = 0
            while True:  # here: `except Exception`, line 10
                ask()
                n += 1
                try:
                    if n >= limit:
                        break
                except Exception:
                    pass
    """,
    "a countdown from infinity": """
        left = math.inf
        while left > 0:  # here: `left`
            left -= 1
            ask()
    """,
    "a step over the limit": """
        n = 0
        while n != 5:  # here: `n`
            n += 2
            ask()
    """,
    "a count that ends nothing": """
        n = 0
        while ask().tool_calls:  # here: `n`
            n += 1
            if n > 5:
                print("slow")
    """,
    "tenacity without a stop": """
        @tenacity.retry(wait=tenacity.wait_fixed(1))
        def fetch():  # here: `stop`
            return ask()
    """,
    "backoff without a limit": """
        @backoff.on_exception(backoff.expo, Exception)
        def fetch():  # here: `max_tries`, `max_time`
            return ask()
    """,
    "a recursion": """
        def turn():  # here
            if ask().tool_calls:
                turn()
    """,
    "a mutual recursion": """
        def think():  # here
            if ask().tool_calls:
                act()
        def act():
            think()
    """,
    "a retry with a pause": """
        while True:  # here: `except OSError`, line 7
            try:
                if NAME.startswith("gpt"):
                    ask()
                break
            except OSError:
                time.sleep(90)
    """,
    "a hosted run's tool outputs": """
        while True:  # here
            run = client.beta.threads.runs.retrieve()
            if run.status == "requires_action":
                client.beta.threads.runs.submit_tool_outputs(model="any")
            elif run.status == "completed":
                break
            time.sleep(1)
    """,
    "plain HTTP": """
        while True:  # here
            reply = requests.post("http://localhost/v1/chat/completions", json={})
            if reply.json()["done"]:
                break
    """,
    "a wait that is only started": """
        async def run(cancel):
            while True:  # here
                stopping = asyncio.create_task(cancel.wait())
                history.record_turn(ask())
                stopping.cancel()
    """,
}

# Each with the most model calls, where that can be told.
COVERED = {
    "only failures are counted, and a number is not None": (5, """
        score, tries = None, 0
        while score is None and tries < 5:
            try:
                score = int(ask().text)
            except ValueError:
                tries += 1
    """),
    "only failures are counted, and an SDK gives a response or raises": (5, """
        reply, tries = None, 0
        while not reply and tries < 5:
            try:
                reply = client.chat.completions.create()
            except Exception:
                tries += 1
    """),
    "ten steps of three attempts": (30, """
        for step in range(10):
            for attempt in range(3):
                ask()
    """),
    "steps of a retried call": (30, """
        def run():
            for step in range(10):
                fetch()
        @tenacity.retry(stop=tenacity.stop_after_attempt(3))
        def fetch():
            return ask()
    """),
    "a counter": (5, """
        n = 0
        while n < 5:
            n += 1
            ask()
    """),
    "a test after the call": (6, """
        n = 0
        while True:
            ask()
            if n >= 5:
                break
            n += 1
    """),
    "a flag that is set on the last pass": (3, """
        left, stop = 3, False
        while not stop:
            ask()
            left -= 1
            stop = left <= 0
    """),
    "a count of failures alone": (3, """
        fails, done = 0, False
        while not done and fails < 3:
            try:
                ask()
                done = True
            except OSError:
                fails += 1
    """),
    "predicates on self": (4, """
        class Runner:
            def run(self):
                self.done = False
                self.n = 0
                while not self.is_halted() and not self.is_done():
                    self.n += 1
                    if not ask().tool_calls:
                        self.done = True
            def is_halted(self):
                return self.n >= 4 and not self.done
            def is_done(self):
                return self.done
    """),
    "a prompt for approval within a count": (5, """
        def run():
            n = 0
            while n < 5:
                n += 1
                if ask().tool_calls and input("allow? "):
                    act()
        def act():
            print("done")
    """),
    "a second test that the first rules out": (20, """
        n = 0
        while n < 20:
            if n >= 20:
                ask()
                continue
            n += 1
            ask()
    """),
    "a deadline": (None, """
        end = time.monotonic() + 60
        while time.monotonic() < end:
            ask()
    """),
    "a deadline under another name": (None, """
        first = time.time()
        while True:
            t = time.time()
            if t - first > 60:
                break
            ask()
    """),
    "a call in the guard of a case": (3, """
        for step in range(3):
            match step:
                case 1 if ask():
                    pass
    """),
    "a flag for each retry": (3, """
        def send(*, renewed=False, resent=False):
            try:
                return ask()
            except KeyError:
                return renewed or send(renewed=True, resent=resent)
            except OSError:
                return resent or send(renewed=renewed, resent=True)
    """),
    "a depth that is counted down for each child": (None, """
        def explore(depth):
            for topic in ask().topics:
                if depth > 1:
                    left = depth - 1
                    explore(left)
    """),
    "a budget of tokens, deep in a helper": (None, """
        import openai
        class Meter:
            def send(self):
                self.spent += openai.OpenAI().responses.create().usage.total_tokens
                if self.spent > 9000:
                    raise OverflowError
            def step(self):
                try:
                    self.send()
                except OverflowError:
                    return {"over": True}
                return {"over": False}
            def run(self):
                while not self.step()["over"]:
                    pass
    """),
    "a depth": (5, """
        def turn(depth=0):
            if depth < 5 and ask().tool_calls:
                turn(depth + 1)
    """),
}  # fmt: skip

DRIVEN = {
    "input": """
        while True:
            input()
            ask()
    """,
    "input in a helper": """
        def run():
            while True:
                turn()
        def turn():
            line()
            ask()
        def line():
            return input("> ")
    """,
    "a socket": """
        import fastapi
        async def serve(socket: fastapi.WebSocket):
            while True:
                await socket.receive_text()
                ask()
    """,
}

UNCLEAR = {
    "a recv of an unknown object": """
        async def serve(line):
            while True:  # here: `line.recv`
                await line.recv()
                ask()
    """,
    "a hook that gets the state": """
        def run(hook, state):
            while state["n"] < 5:  # here: `hook`, `state`
                state["n"] += 1
                hook(state)
                ask()
    """,
    "a reset through an alias": """
        def run(own, others):
            while own.n < 5:  # here: `own.n`
                own.n += 1
                others[ask().text].n = 0
    """,
    "a parse that may give None": """
        scores, tries = None, 0
        while scores is None and tries < 5:  # here: `json.loads`
            try:
                scores = json.loads(ask().text)
            except ValueError:
                tries += 1
    """,
    "a step that may be nothing": """
        wait = 0
        while wait < 60:  # here
            ask()
            wait *= 2
    """,
    "a timer": """
        while True:  # here
            ask()
            time.sleep(3600)
    """,
    "a method that may be a limit": """
        def run(meter):
            while not meter.budget_exceeded():  # here
                ask()
    """,
    "a depth that cannot be followed": """
        def run(node, max_depth):
            while True:  # here
                node = node.grow(ask())
                if node.depth() >= max_depth:
                    break
    """,
    "a prompt in a loop that may be empty": """
        while questions := ask().questions:  # here
            for question in questions.open:
                input(question)
    """,
    "a cost that other code advances": """
        class Runner:
            def run(self):
                while True:  # here: `self.meter.cost`
                    try:
                        self.step()
                    except OverflowError:
                        self.max_cost = float(input())
            def step(self):
                if self.max_cost <= self.meter.cost:
                    raise OverflowError
                ask()
    """,
    "tools that are withdrawn at a count": """
        turn = 0
        while True:  # here
            turn += 1
            if not ask(tools=None if turn >= 10 else TOOLS).tool_calls:
                break
    """,
    "a list that other code may fill": """
        while True:  # here: `pending`
            pending.clear()
            ask()
            if not pending:
                break
    """,
    "one question asked twice": """
        n = 0
        while n < 5:  # here
            reply = ask()
            if wants_tool(reply):
                n += 1
            if not wants_tool(reply):
                break
    """,
    "a queue that it fills itself": """
        import asyncio
        async def run(queue: asyncio.Queue):
            while True:  # here
                await queue.get()
                if ask().tool_calls:
                    queue.put_nowait(1)
    """,
    "a reset before a look-up that may fail": """
        fails = 0
        while fails < 3:  # here: line 7
            try:
                reply = ask()
                fails = 0
                print(reply.choices[0])
                break
            except Exception:
                fails += 1
    """,
}


@pytest.fixture
def cycles(scan):
    def of(source):
        return scan({"app.py": IMPORTS + dedent(source).lstrip("\n"), "model.py": ASK}).cycles

    return of


def assert_placed(cycle, source):
    before, _, after = source.partition("# here")
    assert cycle.line == 1 + before.count("\n")
    cited = re.findall(r"`[^`]+`|line \d+", after.partition("\n")[0])
    assert [each for each in cited if each not in cycle.reason] == []


@pytest.mark.parametrize("case", UNCOVERED)
def test_a_way_round_that_nothing_counts_is_a_finding(cycles, case):
    (found,) = (each for each in cycles(UNCOVERED[case]) if each.verdict != "covered")

    assert (found.verdict, found.finding, bool(found.fix)) == ("uncovered", True, True)
    assert_placed(found, UNCOVERED[case])


@pytest.mark.parametrize("case", COVERED)
def test_a_covered_cycle_gives_its_calls(cycles, case):
    calls, source = COVERED[case]
    found = cycles(source)

    assert {each.verdict for each in found} == {"covered"}
    assert min(found, key=lambda each: each.line).calls == calls


@pytest.mark.parametrize("case", DRIVEN)
def test_a_loop_that_waits_is_no_finding(cycles, case):
    assert [(each.verdict, each.finding) for each in cycles(DRIVEN[case])] == [("driven", False)]


@pytest.mark.parametrize("case", UNCLEAR)
def test_what_cannot_be_shown_either_way_is_a_doubt(cycles, case):
    (found,) = cycles(UNCLEAR[case])

    assert (found.verdict, found.finding) == ("unclear", False)
    assert_placed(found, UNCLEAR[case])


def test_a_stream_is_no_cycle(cycles):
    assert not cycles("for chunk in ask():\n    print(chunk)\n")


def test_a_reset_after_a_wait_is_not_covered(cycles):
    source = """
        class Chat:
            def run(self):
                while self.n < 5:
                    self.n += 1
                    input()
                    self.turn()
            def turn(self):
                ask()
                self.n = 0
    """
    assert [each.verdict for each in cycles(source)] == ["driven"]


def test_a_model_is_reached_through_methods_in_other_files(scan):
    files = {
        "app.py": """
            from brain import Brain
            brain = Brain()
            while brain.think():
                pass
        """,
        "brain.py": """
            import anthropic
            class Brain:
                def think(self):
                    return self.request().content
                def request(self):
                    return anthropic.Anthropic().messages.create()
        """,
    }
    (found,) = scan(files).cycles

    assert (found.file, found.line, found.verdict) == ("app.py", 3, "uncovered")
    assert (found.call.file, found.call.line) == ("brain.py", 6)


def test_of_the_examples_only_the_retry_inside_a_loop_is_found(scan):
    shutil.copytree(EXAMPLES, "examples")
    found = scan({}, strict=True).cycles
    loops = {"guarded_loop", "nested_agents", "repeat_guard", "retry_inside_loop", "shared_budget"}

    assert {Path(each.file).stem for each in found} == loops
    assert [each.file for each in found if each.finding] == ["examples/retry_inside_loop.py"]


def test_a_reset_at_any_depth_is_seen(cycles):
    methods = "".join(f"    def f{at}(self): self.f{at + 1}()\n" for at in range(30))
    source = (
        "class Runner:\n    def run(self):\n        while self.n < 5:\n"
        "            self.n += 1\n            ask()\n            self.f0()\n"
        f"{methods}    def f30(self): self.n = 0\n"
    )
    (found,) = cycles(source)

    assert (found.verdict, found.line) == ("uncovered", 4)
