"""Everyday ways to keep a count, a plan or a queue, each beside the form that really ends."""

from textwrap import dedent

import pytest

HEAD = """\
import asyncio, contextlib, functools, itertools, json, os, queue, time, openai, plugins
def ask(*_):
    return openai.OpenAI().chat.completions.create()
"""
PLAN = """
    class Plan:
        def __init__(self): self.steps = plugins.load()
        def add(self, step): self.steps.append(step)
        def listed(self): return self.steps
        def pending(self):
            while self.steps: yield self.steps.pop(0)
    plan = Plan()
    for step in {}: {}
"""
AGENT = """
    def logged(function):
        def wrapper(*given):
            try: function(*given)
            except Exception: pass
        return wrapper
    class Agent:
        def __init__(self): self.n = 0
        {}
"""
# An endless program, and the edit that makes it end.
MENDED = {
    "a plan that a method extends": (PLAN.format("plan.steps", "plan.add(ask())"), "plan.add", ""),
    "one behind a getter": (PLAN.format("plan.listed()", "plan.add(ask())"), "plan.add", ""),
    "one behind a generator": (PLAN.format("plan.pending()", "plan.add(ask())"), "plan.add", ""),
    "one behind a filter": (
        PLAN.format("filter(None, plan.steps)", "plan.steps.append(ask())"), "filter(None,", "list("
    ),
    "notes behind a property": (
        "class Log:\n def __init__(self): self.kept = []\n"
        " @property\n def notes(self): return list(self.kept)\n"
        "log = Log()\nwhile len(log.notes) < 9: log.notes.append(ask())",
        "list(self.kept)", "self.kept",
    ),
    "one under a key": (
        "plan = json.loads(ask())\nfor _ in plan.get('steps', []): plan['steps'].append(ask())",
        "plan['steps']", "plan['notes']",
    ),
    "a generator that is passed on": (
        "def turns():\n while True: yield 1\ndef debate(order):\n for _ in order: ask()\n"
        "debate(turns())",
        "while True", "for _ in 'ab'",
    ),
    "a generator's optional limit": (
        "def tries(most=None):\n n = 0\n while True:\n  n += 1\n  yield n\n"
        "  if most and n >= most: return\nfor _ in tries(): ask()",
        "most=None", "most=3",
    ),
    "names from a count": (
        "names = (str(n) for n in itertools.count())\nfor _ in names: ask()",
        "itertools.count()", "range(3)",
    ),
    "a slice with no end": (
        "most = None\nfor _ in itertools.islice(itertools.count(), most): ask()", "None", "3"
    ),
    "a limit that is text": (
        "most, n = os.getenv('N', '9'), 0\nwhile n != most:\n n += 1\n ask()",
        "os.getenv('N', '9')", "9",
    ),
    "a price that may be missing": (
        "spent, prices = 0, plugins.prices()\nwhile spent < 5:\n"
        " spent += ask().usage.total_tokens * prices.get(plugins.model, 0)",
        "prices.get(plugins.model, 0)", "2",
    ),
    "an error that a decorator swallows": (
        AGENT.format("""@logged
        def step(self): json.loads(ask()); self.n += 1
        def run(self):
            while self.n < 5: self.step()"""),
        "@logged", "",
    ),
    "a count that is not awaited": (
        AGENT.format("""async def bump(self): self.n += 1
        async def run(self):
            while self.n < 5: ask(); self.bump()"""),
        "self.bump()", "await self.bump()",
    ),
    "a test that is remembered": (
        AGENT.format("""@functools.cached_property
        def done(self): return self.n >= 5
        def run(self):
            while not self.done: ask(); self.n += 1"""),
        "functools.cached_property", "property",
    ),
    "a table with other tools": (
        "def confirm(): input()\ntools = {'confirm': confirm, **plugins.more()}\n"
        "while True: tools[ask()]()",
        ", **plugins.more()", "",
    ),
    "a poll that always has something": (
        "while True:\n if found := plugins.screenshot(): ask(found)\n time.sleep(1)",
        "screenshot", "new_mail",
    ),
}  # fmt: skip
FINITE = {
    "any of two tests": ("n = 0\nwhile not any([plugins.done, n >= 5]): n += 1; ask()", "covered"),
    "a queue that is emptied": (
        "def drain(jobs):\n while True:\n  try: job = jobs.get_nowait()\n"
        "  except queue.Empty: break\n  ask(job)",
        "covered",
    ),
    "the oldest message, dropped": (
        "def send(notes):\n while True:\n  try: return ask()\n  except Exception:\n"
        "   if len(notes) <= 2: raise\n   del notes[1]",
        "covered",
    ),
    "a table of phases": (
        "after, phase = {'a': 'b', 'b': 'end'}, 'a'\nwhile phase != 'end':\n ask()\n"
        " phase = after[phase]",
        "unclear",
    ),
    "a text that shrinks": ("def go(t):\n while t: ask(); t = t[9:].strip()", "unclear"),
    "a list of delays": (
        "n = 0\nwhile True:\n try: ask(); break\n except Exception: time.sleep([1, 2][n]); n += 1",
        "unclear",
    ),
    "a holder of a class that a caller may replace": (
        """
        import pydantic
        class Usage(pydantic.BaseModel): calls: int = 0
        class Agent:
            def __init__(self, kind=Usage): self.usage = kind()
            def save(self): return self.usage.model_dump()
            def run(self):
                while self.usage.calls < 3: self.usage.calls += 1; ask(); self.save()
        """,
        "covered",
    ),
    "a count of messages": (
        "notes = []\nwhile sum(map(bool, notes)) < 5: notes.append(ask())", "unclear"
    ),
}  # fmt: skip
CEILINGS = {
    "a step that a float cannot hold": ("t = 1.0\n while t > 0: ask(); t -= 0.1", 11),
    "a context manager as a decorator": (
        "@contextlib.contextmanager\n def reviewed(): yield; ask()\n"
        " @reviewed()\n def step(): ask()\n step(); step()",
        5,
    ),
    "several bases": (
        "class A:\n  def go(s): ask()\n class B(A):\n  def go(s): ask(); super().go()\n"
        " class C(A):\n  def go(s): ask(); super().go()\n class D(B, C): ...\n D().go()",
        3,
    ),
    "arguments that are spread": (
        "def run(n=3):\n  for _ in range(n): ask()\n list(itertools.starmap(run, [(20,)]))",
        None,
    ),
    "a queue that it fills itself": (
        "jobs = queue.Queue()\n for n in range(9): jobs.put(n)\n while True: ask(jobs.get())",
        None,
    ),
    "steps that are added to a table": (
        "from langchain_core.runnables import RunnableParallel\n"
        " from langchain_openai import ChatOpenAI\n steps = {}\n steps['a'] = ChatOpenAI()\n"
        " RunnableParallel(**steps).invoke('?')",
        None,
    ),
}  # fmt: skip


def verdict(scan, source):
    (found,) = scan(HEAD + dedent(source)).cycles
    return found.verdict


@pytest.mark.parametrize("case", MENDED)
def test_it_passes_only_once_it_is_mended(scan, case):
    source, bug, mended = MENDED[case]
    assert verdict(scan, source) in ("uncovered", "unclear")
    assert verdict(scan, source.replace(bug, mended)) in ("covered", "driven")


@pytest.mark.parametrize("case", FINITE)
def test_what_ends_is_no_finding(scan, case):
    source, expected = FINITE[case]
    assert verdict(scan, source) == expected


@pytest.mark.parametrize("case", CEILINGS)
def test_the_ceiling_is_not_too_low(scan, case):
    body, calls = CEILINGS[case]
    (main,) = (e for e in scan(f"{HEAD}def main():\n {body}\n").entries if e.name == "main")
    assert main.calls == calls


@pytest.mark.parametrize(("seen", "expected"), [("Whole", "covered"), ("Part", "unclear")])
def test_a_node_counts_only_in_the_keys_that_it_is_handed(scan, seen, expected):
    source = f"""
        from typing import TypedDict
        from langgraph.graph import END, START, StateGraph
        class Part(TypedDict): text: str
        class Whole(Part): n: int
        def write(state: {seen}): return {{"text": ask(), "n": state.get("n", 0) + 1}}
        g = StateGraph(Whole).add_node(write).add_edge(START, "write")
        g.add_conditional_edges("write", lambda state: END if state["n"] >= 3 else "write")
        g.compile()
    """
    files = {"app.py": HEAD + dedent(source), "requirements.txt": "langgraph==1.3.6"}
    assert [each.verdict for each in scan(files).cycles] == [expected]
