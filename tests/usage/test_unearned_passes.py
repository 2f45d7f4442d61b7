"""Endless loops whose end is only in sight: a store, an item or an error that may not come."""

from textwrap import dedent

import pytest

HEAD = """\
import asyncio, json, openai, plugins, time
def ask(*_):
    return openai.OpenAI().chat.completions.create()
"""
CHANGED = {
    "a frontier that replies refill": """
        def run(todo):
            while todo:
                nxt = []
                for t in todo:
                    nxt.extend(ask(t).split())
                todo = nxt
    """,
    "a list that a helper fills": """
        def fill(out):
            out.append(ask())
        def run(todo):
            while True:
                out = []
                fill(out)
                if not out: break
    """,
    "a list that a library fills": """
        def run(todo):
            while True:
                out = []
                plugins.parse(ask(), out)
                if not out: break
    """,
    "a list that a callback fills": """
        def run(todo):
            while True:
                out = []
                def note(x): out.append(x)
                plugins.parse(ask(), note)
                if not out: break
    """,
    "a bound append": """
        def run(todo):
            while True:
                out = []
                plugins.parse(ask(), on_call=out.append)
                if not out: break
    """,
    "a list under another name": """
        def run(todo):
            while True:
                out = []
                b = out
                b.append(ask())
                if not out: break
    """,
    "a heap": """
        import heapq
        def run(todo):
            while True:
                out = []
                heapq.heappush(out, ask())
                if len(out) == 0: break
    """,
    "a dict that a library gets": """
        def run(todo):
            while True:
                st = {"again": False}
                plugins.handle(ask(), st)
                if not st["again"]: break
    """,
    "a dict that is updated": """
        def run(todo):
            while True:
                st = {"again": False}
                st.update(json.loads(ask()))
                if not st["again"]: break
    """,
    "a computed key": """
        def run(todo):
            while True:
                st = {"again": False}
                for k in ask().split(): st[k] = True
                if not st["again"]: break
    """,
    "a dict that a callback sets": """
        def run(todo):
            while True:
                st = {"again": False}
                def more(): st["again"] = True
                plugins.handle(ask(), more)
                if not st["again"]: break
    """,
    "a flag that a callback sets": """
        def run(todo):
            while True:
                again = False
                def more():
                    nonlocal again
                    again = True
                plugins.handle(ask(), more)
                if not again: break
    """,
    "a flag that an unknown method may set": """
        def run(todo):
            while True:
                todo.again = False
                todo.handle(ask())
                if not todo.again: break
    """,
    "a computed attribute": """
        class R:
            def __init__(self, again): self.again = again
        def run(todo):
            while True:
                r = R(again=False)
                for k in ask().split(): setattr(r, k, True)
                if not r.again: break
    """,
    "a state that is cleared": """
        def run(state):
            while state.get("n", 0) < 5:
                state["n"] = state.get("n", 0) + 1
                if ask(): state.clear()
    """,
    "a count that is popped": """
        def run(state):
            while state.get("n", 0) < 5:
                state["n"] = state.get("n", 0) + 1
                if ask(): state.pop("n")
    """,
    "a namespace that is updated": """
        class A:
            def __init__(self): self.n = 0; self.tasks = ["a"]; self.done = False
            def run(self):
                while self.n < 5:
                    self.n += 1
                    self.__dict__.update(json.loads(ask()))
    """,
    "a count between two questions": """
        def run(st):
            while True:
                if st.n >= 5:
                    input(); st.n = 0
                st.n += 1
                plugins.after(st, ask())
    """,
    "a count that a callback resets": """
        def run():
            n = 0
            def reset():
                nonlocal n
                n = 0
            plugins.on_progress(reset)
            while n < 5:
                n += 1; ask()
    """,
    "a plan that a library revises": """
        def run(plan):
            n = 0
            while n < len(plan):
                n += 1; plugins.revise(plan, ask())
    """,
    "a flag that a subscriber sets back": """
        class A:
            def __init__(self): self.n = 0; self.tasks = ["a"]; self.done = False
            def on_ok(self): self.done = False
            def run(self):
                plugins.subscribe(self.on_ok)
                while True:
                    ask()
                    if self.done: break
                    self.done = True
    """,
}
NEVER_OUT = {
    "a list that a helper's helper adds to": """
        class A:
            def __init__(self): self.n = 0; self.tasks = ["a"]; self.done = False
            def add(self, t): self.tasks.append(t)
            def handle(self, t): self.add(ask(t))
            def run(self):
                for t in self.tasks: self.handle(t)
    """,
    "a list that `+=` extends": """
        def run(todo):
            for t in todo: todo += ask(t).split()
    """,
    "a list that a library gets": """
        def run(todo):
            for t in todo: plugins.expand(todo, ask(t))
    """,
    "a list that grows under another name": """
        def run(plan):
            steps = plan.steps
            for t in steps: plan.steps.append(ask(t))
    """,
    "a slice that is filled in": """
        def run(todo):
            for i, t in enumerate(todo): todo[i+1:i+1] = ask(t).split()
    """,
    "a list that its owner adds to": """
        class Plan:
            def __init__(self): self.steps = ["a"]
            def add(self, s): self.steps.append(s)
        def run():
            plan = Plan()
            for t in plan.steps: plan.add(ask(t))
    """,
    "a generator with a flag": """
        class A:
            def __init__(self): self.n = 0; self.tasks = ["a"]; self.done = False
            def turns(self):
                while not self.done: yield 1
            def run(self):
                for t in self.turns(): self.done = "DONE" in ask()
    """,
    "a generator in a variable": """
        def forever():
            while True: yield 1
        def run():
            g = forever()
            for t in g: ask()
    """,
    "a generator over a count": """
        import itertools
        def attempts():
            for i in itertools.count(): yield i
        def run():
            for t in attempts():
                if ask(): break
    """,
    "a generator that hands on": """
        import itertools
        def attempts():
            yield 0
            yield from itertools.repeat(1)
        def run():
            for t in attempts():
                if ask(): break
    """,
    "a generator with no cap": """
        def delays(most=None):
            n = 0
            while most is None or n < most:
                yield n
                n += 1
        def run():
            for t in delays():
                if ask(): break
    """,
    "a chain with an endless part": """
        import itertools
        def run():
            for t in itertools.chain([1, 2], itertools.repeat(5)):
                if ask(): break
    """,
    "a zip of endless parts": """
        import itertools
        def run(agents):
            for n, a in zip(itertools.count(), itertools.cycle(agents)):
                if ask(): break
    """,
    "an iterable object": """
        class Turns:
            def __iter__(self):
                while True: yield 1
        def run():
            for n in Turns():
                if ask(): break
    """,
}
CHECKED = """
import threading
def safe(function):
    def run(*given):
        try: return function(*given)
        except Exception: pass
    return run
class Agent:
    def __init__(self): self.n = 0
    {head} check(self):
        self.n += 1
        if self.n > 5: raise RuntimeError
        {tail}
    async def run(self):
        while True:
            ask()
            {use}
"""
APART = {
    "a wrapper that swallows": ("@safe\n    def", "", "self.check()"),
    "a library's catcher": ("@plugins.logger.catch\n    def", "", "self.check()"),
    "a dropped task": ("async def", "", "asyncio.create_task(self.check())"),
    "a dropped coroutine": ("async def", "", "self.check()"),
    "a dropped future": ("def", "", "plugins.pool.submit(self.check)"),
    "a dropped generator": ("def", "yield", "self.check()"),
    "a gather": ("async def", "", "await asyncio.gather(self.check(), return_exceptions=True)"),
    "a thread": ("def", "", "threading.Thread(target=self.check).start()"),
}
ENDLESS = CHANGED | NEVER_OUT
ENDLESS |= {name: CHECKED.format(head=a, tail=b, use=c) for name, (a, b, c) in APART.items()}
ENDLESS |= {
    "a prompt in a thread": """
        import threading
        def run():
            while True:
                threading.Thread(target=input).start()
                ask()
    """,
    "a prompt in a task": """
        async def person(): await asyncio.to_thread(input)
        async def run():
            while True:
                asyncio.create_task(person())
                ask()
    """,
}
COUNTED = {
    "a count that a helper tests": (
        """
        def check(n):
            if n >= 5: raise OSError
        def run():
            n = 0
            while True:
                ask(); n += 1; check(n)
    """,
        5,
    ),
    "a count that a helper advances": (
        """
        def bump(n, most):
            if n >= most: raise OSError
            return n + 1
        def run():
            n = 0
            while True:
                try: return ask()
                except OSError: n = bump(n, 5)
    """,
        6,
    ),
    "one that comes back in a tuple": (
        """
        def bump(n, d, most=10):
            if n >= most: raise OSError
            n += 1
            return n, d * 2
        def run():
            n, d = 0, 1
            while True:
                try: return ask()
                except OSError: n, d = bump(n, d)
    """,
        11,
    ),
    "an awaited check": (CHECKED.format(head="async def", tail="", use="await self.check()"), 6),
}


@pytest.mark.parametrize("case", ENDLESS)
def test_it_does_not_pass(scan, case):
    assert scan(HEAD + dedent(ENDLESS[case])).cycles[0].verdict in ("uncovered", "unclear")


@pytest.mark.parametrize("case", COUNTED)
def test_a_limit_in_a_helper_counts(scan, case):
    source, calls = COUNTED[case]
    assert [(e.verdict, e.calls) for e in scan(HEAD + dedent(source)).cycles] == [
        ("covered", calls)
    ]


def test_a_frontier_is_a_finding_only_if_replies_refill_it(scan):
    source = HEAD + dedent(CHANGED["a frontier that replies refill"])
    assert scan(source).cycles[0].verdict == "uncovered"
    by_data = source.replace("nxt.extend(ask(t).split())", "ask(t); nxt.extend(t.children)")
    assert scan(by_data).cycles[0].verdict == "unclear"


def test_a_generator_that_runs_out_is_data(scan):
    source = """
        def pages():
            cursor = "first"
            while cursor:
                page, cursor = plugins.fetch(cursor)
                yield page
        for page in pages(): ask(page)
    """
    assert scan(HEAD + dedent(source)).cycles[0].verdict == "covered"


def test_a_prompt_that_insists_on_an_answer_has_waited(scan):
    source = """
        def wants_more():
            answer = None
            while answer not in ("y", "n"):
                answer = input()
                if answer == "y": return True
            return False
        def step():
            ask()
            again = wants_more()
            return again
        while step(): pass
    """
    assert scan(HEAD + dedent(source)).cycles[0].verdict == "driven"


def test_a_method_that_is_left_to_subclasses_may_return(scan):
    source = """
        class Base:
            def check(self, history): raise NotImplementedError
        def run(history):
            while len(history) > 0:
                history.append(ask())
                Base().check(history)
    """
    assert scan(HEAD + dedent(source)).cycles[0].verdict != "covered"
