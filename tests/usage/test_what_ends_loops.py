"""What really ends a loop or sets its pace, each beside a look-alike that does not."""

from textwrap import dedent

import pytest

HEAD = """\
import asyncio, queue, time, anyio, litellm, openai, requests
def ask(*_):
    return openai.OpenAI().chat.completions.create()
async def aask(*_):
    return await openai.AsyncOpenAI().chat.completions.create()
"""

# Each with the model calls that it can really make.
COUNTED = {
    "a flag for one retry": (2, """
        retried = False
        while True:
            try:
                ask()
                break
            except OSError:
                if retried:
                    raise
                retried = True
    """),
    "two counters": (7, """
        calls = errors = 0
        while calls < 5 and errors < 3:
            if ask().ok:
                calls += 1
            else:
                errors += 1
    """),
    "retries that each step resets": (30, """
        steps = retries = 0
        while steps < 10:
            try:
                ask()
                steps, retries = steps + 1, 0
            except OSError:
                retries += 1
                if retries >= 3:
                    raise
    """),
    "a delay that doubles": (4, """
        delay = 1
        while delay < 10:
            ask()
            delay *= 2
    """),
    "a list that must grow": (4, """
        def run():
            found = []
            while len(found) < 4:
                names = ask().names
                if not names:
                    break
                for name in names:
                    found.append(name)
    """),
    "a limit in a helper's own config": (6, """
        class Config:
            max_steps = 6
        def load():
            return Config()
        def is_over(n):
            config = load()
            return n >= config.max_steps
        def run():
            n = 0
            while not is_over(n):
                n += 1
                ask()
    """),
    "a count that comes back in a tuple": (10, """
        class Agent:
            n = 0
            def step(self):
                self.n += 1
                if self.n > 10:
                    return "over", True
                return ask().text, False
            def run(self):
                done = False
                while not done:
                    text, done = self.step()
    """),
    "a state of an enum": (5, """
        import enum
        class State(enum.Enum):
            BUSY = enum.auto()
            DONE = enum.auto()
            FAILED = enum.auto()
        class Agent:
            n, state = 0, State.BUSY
            def step(self):
                ask()
                self.n += 1
                if self.n >= 5:
                    self.state = State.FAILED
            def run(self):
                while self.state not in (State.DONE, State.FAILED):
                    self.step()
    """),
}  # fmt: skip

HELPER = """
    class Agent:
        def __init__(self, depth=0):
            self.depth = {kept}
        def run(self):
            if ask().hands_down and self.depth < 2:
                Agent(self.depth + 1).run()
"""
EDITOR = """
    class Coder:
        def __init__(self, boss=None):
            self.boss = boss
        def start(self):
            self.rounds = 0
            {more}
        def run(self):
            while self.rounds < 3:
                self.rounds += 1
                ask()
                editor = make(self)
                editor.start()
    def make(boss):
        return Coder(boss)
"""
BUDGET = """
    class Spent(Exception): ...
    class Garbled(Exception): ...
    class Agent:
        def __init__(self, limit={default}):
            self.limit, self.cost = limit, 0
        def query(self):
            if 0 < self.limit <= self.cost:
                raise Spent
            reply = dict(cost=litellm.completion_cost(litellm.completion()))
            self.cost += reply.get("cost", 0)
        def logged(self):
            try:
                self.query()
            except Exception:
                print("failed")
                raise
        def step(self):
            try:
                self.logged()
            except Garbled:
                pass
            except Spent:
                return {{"over": True}}
            return {{"over": False}}
        def run(self):
            result = {{"over": False}}
            while not result["over"]:
                result = self.step()
    Agent().run()
"""
CALLED = """
    async def think():
        while True:
            await aask()
    async def brief():
        async with asyncio.timeout(5):
            await think()
    async def main():
        await {call}
"""

COVERED = {
    "a clock in a helper": """
        import datetime
        def expired(start):
            return datetime.datetime.now() - start > datetime.timedelta(minutes=10)
        start = datetime.datetime.now()
        while not expired(start):
            ask()
    """,
    "a timeout on a task": """
        async def work():
            while True:
                await aask()
        async def main():
            task = asyncio.create_task(work())
            await asyncio.wait_for(task, timeout=120)
    """,
    "a file in chunks": """
        with open("notes") as file:
            while chunk := file.read(8000):
                ask(chunk)
    """,
    "a list of delays": """
        delays = iter([1, 2, 4])
        while not ask().ok:
            delay = next(delays, None)
            if delay is None:
                break
    """,
    "a walk down a tree": """
        def place(node):
            while True:
                name = ask().text
                for child in node.children:
                    if child.name == name:
                        node = child
                        break
                else:
                    return node
    """,
    "a climb": """
        def report(agent):
            ask()
            if above := agent.data.get("parent"):
                report(above)
    """,
    "each child": """
        class Section:
            def sum_up(self):
                return ask([child.sum_up() for child in self.children])
        def sum_up(node):
            return ask([sum_up(child) for child in node.children])
    """,
    "tokens, where a reply reports them": """
        tokens = 0
        while tokens < 9000:
            reply = ask()
            if reply.usage:
                tokens += reply.usage.total_tokens
    """,
    "a price that is worked out from the tokens": """
        def price(usage):
            return (usage.prompt_tokens * 3 + usage.completion_tokens * 15) / 1e6
        class Meter:
            def __init__(self, budget=2.0):
                self.budget, self.total = budget, 0
            def charge(self, amount):
                self.total += amount
                if self.budget and self.total > self.budget:
                    raise OverflowError
        def run():
            meter = Meter()
            while True:
                meter.charge(price(ask().usage))
    """,
    "a budget that ends it through a result": BUDGET.format(default=3.0),
    "a depth that each new agent is given": HELPER.format(kept="depth"),
    "a deadline in a helper": """
        class Agent:
            def check(self):
                if int(time.monotonic() - self.began) > 300:
                    raise TimeoutError
            def run(self):
                while True:
                    self.check()
                    ask()
    """,
    "a text that is cut from the front": """
        def translate(text):
            while text:
                ask(text[:100])
                text = text[100:]
    """,
    "a count that a new object has too": EDITOR.format(more="pass"),
    "a count that skips the call": """
        class Warmer:
            def run(self):
                while True:
                    if self.left <= 0:
                        continue
                    self.left -= 1
                    ask()
    """,
    "a timeout around it": """
        async def run():
            with anyio.move_on_after(30):
                while True:
                    try:
                        await aask()
                    except Exception:
                        pass
    """,
    "a timeout at each caller": CALLED.format(call="asyncio.wait_for(think(), timeout=60)"),
    "a size that must fall": """
        def shorten(text):
            while True:
                shorter = ask(text).text
                if len(shorter) >= len(text):
                    return text
                text = shorter
    """,
}

DRIVEN = {
    "a file that changes": """
        import os
        last = None
        while True:
            changed = os.path.getmtime("notes")
            if changed != last:
                last = changed
                ask()
            time.sleep(2)
    """,
    "housekeeping between messages": """
        def tidy(store):
            for session in store.expired():
                ask(session)
        async def serve(inbox: asyncio.Queue, store):
            while True:
                try:
                    message = await asyncio.wait_for(inbox.get(), 1)
                except TimeoutError:
                    tidy(store)
                    continue
                ask(message)
    """,
    "a prompt that is set up first, and may fail": """
        import watcher
        def line():
            try:
                watcher.start()
                return input()
            except Exception:
                return ""
        def session(first=None):
            if first:
                return ask(first)
            ask(line())
        while True:
            session()
    """,
    "a page that changes": """
        last = None
        while True:
            page = requests.get("http://localhost").text
            if page != last:
                ask(page)
                last = page
            time.sleep(30)
    """,
    "a queue that is asked again after a second": """
        def work(jobs: queue.Queue):
            while True:
                try:
                    job = jobs.get(timeout=1)
                except Exception:
                    continue
                ask(job)
    """,
    "a daemon": """
        def answer(mails):
            for mail in mails:
                ask(mail)
        def check():
            if mails := requests.get("http://localhost/inbox").json():
                answer(mails)
        while True:
            check()
            time.sleep(5)
    """,
    "a worker that sleeps when it is idle": """
        def work(jobs):
            while True:
                job = jobs.claim()
                if job is None:
                    time.sleep(1)
                    continue
                ask(job)
    """,
}

RUNS_ON = {
    "tools that a switch may withdraw": """
        def answer(tools, plain, short):
            if plain or short:
                tools = None
            if ask(tools).tool_calls:
                answer(tools, plain, short)
    """,
    "a clock in a helper that starts anew": """
        def expired(start):
            return time.time() - start > 600
        while not expired(time.time()):
            ask()
    """,
    "a task that the timeout is not for": """
        async def work():
            while True:
                await aask()
        async def main():
            task = asyncio.create_task(work())
            await asyncio.wait_for(asyncio.shield(task), timeout=120)
    """,
    "a list that the model refills": """
        tasks = ["plan"]
        while tasks:
            tasks.extend(ask(tasks.pop()).splitlines())
    """,
    "a plan that grows as it fails": """
        steps = ["plan"]
        for step in steps:
            result = ask(step)
            if "FAILED" in result:
                steps.append("mend")
    """,
    "a total whose first value is no default": """
        class Agent:
            steps = misses = 0
            def __init__(self, patience):
                self.patience = patience
            def run(self):
                while self.steps < 5:
                    self.steps += 1
                    self.misses += len(ask().misses)
                    self.forgive()
            def forgive(self):
                if 0 < self.misses < self.patience:
                    self.steps = 0
    """,
    "a model that is asked whenever a wait times out": """
        async def work(jobs: asyncio.Queue):
            while True:
                try:
                    await asyncio.wait_for(jobs.get(), 1)
                except TimeoutError:
                    await aask()
    """,
    "a depth that a new agent forgets": HELPER.format(kept="0"),
    "a model that is asked whenever the queue is empty": """
        def work(jobs: queue.Queue):
            while True:
                try:
                    jobs.get(timeout=1)
                except queue.Empty:
                    ask()
    """,
    "a helper that repairs until the tests pass": """
        def mend(suite):
            if not (failures := suite.failures()):
                return True
            ask(failures)
        def repair(suite):
            while not mend(suite):
                time.sleep(1)
    """,
    "a budget that is off": BUDGET.format(default=0),
    "a budget that failed calls do not spend": """
        spent = 0
        while spent < 5:
            try:
                spent += litellm.completion_cost(litellm.completion())
            except Exception:
                pass
    """,
    "a caller without a timeout": CALLED.format(call="think()"),
    "a caller whose timeout is off": CALLED.format(call="asyncio.wait_for(think(), None)"),
    "a caller that waits for a day": CALLED.format(call="asyncio.wait_for(think(), 86400)"),
    "a swallowed cancellation": """
        async def safely():
            try:
                await aask()
            except BaseException:
                return None
        async def run():
            async with asyncio.timeout(30):
                while True:
                    await safely()
    """,
    "a timeout that no await lets in": """
        async def run():
            async with asyncio.timeout(30):
                while True:
                    ask()
    """,
    "work that it makes for itself": """
        def run(tasks):
            while True:
                if tasks:
                    task = tasks.pop()
                    tasks.extend(ask(task).tasks)
                time.sleep(1)
    """,
    "a repair until the tests pass": """
        def repair(suite):
            while True:
                failures = suite.failures()
                if not failures:
                    break
                ask(failures)
                time.sleep(1)
    """,
    "an agent that looks, and leaves when the model says so": """
        def operate(screen):
            while True:
                picture = screen.grab()
                if picture and ask(picture).is_done:
                    return
                time.sleep(1)
    """,
    "a walk round a graph": """
        def play(state):
            while True:
                state = state.moves[ask().text]
    """,
    "a walk down and up": """
        def browse(node):
            while True:
                if ask().up:
                    node = node.parent
                else:
                    node = node.children[0]
    """,
    "a walk that starts again": """
        def browse(root):
            node = root
            while True:
                node = root if ask().lost else node.children[0]
    """,
    "a tree that grows": """
        def grow(node):
            while True:
                node.children.append(ask())
                node = node.children[-1]
    """,
    "a size that may stay": """
        def shorten(text):
            while True:
                shorter = ask(text).text
                if len(shorter) > len(text):
                    return text
                text = shorter
    """,
    "a list that is filtered after its test": """
        def run():
            found = []
            while len(found) < 4:
                names = ask().names
                if not names:
                    break
                names = [each for each in names if each not in found]
                for name in names:
                    found.append(name)
    """,
    "a question that is asked twice, and ends nothing": """
        def run(is_quiet, log):
            n = 0
            while ask().tool_calls:
                n += 1
                if is_quiet(log) and n > 5:
                    print("slow")
                if not is_quiet(log):
                    print(n)
    """,
}


@pytest.fixture
def cycles(scan):
    return lambda source: scan(HEAD + dedent(source)).cycles


@pytest.mark.parametrize("case", COUNTED)
def test_its_calls_are_counted(cycles, case):
    calls, source = COUNTED[case]

    assert [(each.verdict, each.calls) for each in cycles(source)] == [("covered", calls)]


@pytest.mark.parametrize("case", COVERED)
def test_it_ends(cycles, case):
    assert {each.verdict for each in cycles(COVERED[case])} == {"covered"}


@pytest.mark.parametrize("case", DRIVEN)
def test_something_outside_sets_its_pace(cycles, case):
    assert {each.verdict for each in cycles(DRIVEN[case])} - {"covered"} == {"driven"}


@pytest.mark.parametrize("case", RUNS_ON)
def test_a_look_alike_runs_on(cycles, case):
    assert "uncovered" in [each.verdict for each in cycles(RUNS_ON[case])]


IN_DOUBT = {
    "a limit that a helper gives": """
        tries = 1
        while not ask().ok:
            allowed = requests.limit_for(tries)
            if tries < allowed:
                tries += 1
                continue
            break
    """,
    "a flag that is set before the way back": """
        class Engine:
            def run(self):
                ask()
                if not self.warm:
                    self.warm = True
                    self.app.engine.run()
        class App:
            def __init__(self):
                self.engine = Engine()
                self.engine.app = self
    """,
    "a file that is opened anew": """
        while True:
            file = open("notes")
            if not (chunk := file.read(10)):
                break
            ask(chunk)
    """,
    "a count for each item": """
        jobs = [("a", 0)]
        while jobs:
            name, tries = jobs.pop()
            if not ask(name).ok and tries < 2:
                jobs.append((name, tries + 1))
    """,
    "pages": """
        url = "first"
        while url:
            page = requests.get(url).json()
            ask(page)
            url = page.get("next")
    """,
}


@pytest.mark.parametrize("case", IN_DOUBT)
def test_neither_an_end_nor_an_escape_is_shown(cycles, case):
    assert [each.verdict for each in cycles(IN_DOUBT[case])] == ["unclear"]


def test_a_new_object_may_reset_its_maker(cycles):
    (found,) = cycles(EDITOR.format(more="self.boss.rounds = 0"))

    assert found.verdict in ("unclear", "uncovered")


@pytest.mark.parametrize(("given", "verdict"), [("tools", "uncovered"), ("BASIC", "unclear")])
def test_a_helper_may_lack_the_tool_that_starts_helpers(cycles, given, verdict):
    source = f"""
        def agent(tools):
            if ask(tools).hands_down:
                agent({given})
    """
    assert [each.verdict for each in cycles(source)] == [verdict]


def test_a_way_back_through_a_pool_is_not_hidden_by_a_counted_one(cycles):
    source = """
        def solve(task, tries=0):
            if (reply := ask(task)).failed and tries < 3:
                return solve(task, tries + 1)
            return list(map(solve, reply.parts))
    """
    assert cycles(source)[0].verdict in ("unclear", "uncovered")


def test_no_one_is_told_to_advance_a_count_of_errors(cycles):
    source = """
        errors = 0
        while errors < 3:
            try:
                ask()
            except TimeoutError:
                errors += 1
    """
    (found,) = cycles(source)

    assert found.verdict == "uncovered"
    assert "errors" not in found.fix


@pytest.mark.parametrize("name", ["desk.next_ticket", "app.prompt"])
def test_a_project_names_its_own_waits(scan, name):
    source = """
        import desk
        def prompt():
            return desk.next_ticket()
        while True:
            ask(prompt())
    """
    files = {"app.py": HEAD + dedent(source), "pyproject.toml": f"[tool.probe]\nwaits = ['{name}']"}

    assert [each.verdict for each in scan(files).cycles] == ["driven"]


@pytest.mark.parametrize(
    ("step", "ends"),
    [
        ("round(n + 0.25)", False),
        ("int(n + 0.5)", False),
        ("round(n + 0.001, 2)", False),
        ("round(n + 0.29, 2)", True),
        ("int(n + 1)", True),
        ("float(n + 0.25)", True),
    ],
)
def test_a_step_that_rounding_may_undo_counts_nothing(cycles, step, ends):
    (found,) = cycles(f"n = 0\nwhile n < 5:\n    ask()\n    n = {step}\n")
    assert (found.verdict == "covered") == ends


@pytest.mark.parametrize("before", ["", "print(url)"])
def test_a_record_of_what_was_seen_counts_on_a_recursions_first_line_too(cycles, before):
    source = f"""
        def visit(todo, seen, url):
            {before}
            if url in seen: return
            if not todo: return
            todo.pop()
            reply = ask()
            todo.append(reply.id)
            visit(todo, seen, reply.id)
    """
    assert [each.verdict for each in cycles(source)] == ["unclear"]
