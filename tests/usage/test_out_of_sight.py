"""Code that undoes a count, or calls a model, where no plain call shows it."""

from textwrap import dedent

import pytest

HEAD = """\
import collections, contextlib, functools, itertools, threading, openai, plugins
def ask():
    return openai.OpenAI().chat.completions.create()
"""
COUNTED = """
class Agent:
    def __init__(self):
        self.n = 0
    def run(self):
        while self.n < 5:
            self.n += 1
            ask()
            {use}
    {more}
"""
UNDONE = {
    "a setter": (
        "self.x = 1",
        "@property\n    def x(self): ...\n    @x.setter\n    def x(self, v): self.n = 0",
    ),
    "a getter": ("print(self.fresh)", "@property\n    def fresh(self): self.n = 0"),
    "an exit": ("with self: pass", "def __exit__(self, *_): self.n = 0"),
    "a generator": ("next(self.feed)", "def topics(self):\n        self.n = 0\n        yield"),
    "a thread": ("pass", "def f(self): self.n = 0\n    def g(self): threading.Timer(9, self.f)"),
    "its constructor": ("self.__init__()", ""),
    "a library": ("plugins.after({'agent': self})", ""),
}  # fmt: skip
ENDLESS = {
    "a list that a helper's helper trims": """
        def cut(items): del items[:-4]
        def tidy(items): cut(items)
        def run():
            notes = []
            while len(notes) < 10:
                notes.append(ask())
                tidy(notes)
    """,
    "a list that keeps its last items": """
        notes, window = [], 4
        while len(notes) < 10:
            notes.append(ask())
            notes = notes[-window:]
    """,
    "the same with a negative setting": """
        notes, start = [], -4
        while len(notes) < 10:
            notes.append(ask())
            notes = notes[start:]
    """,
    "a list whose first item is deleted": """
        notes = [1]
        while len(notes) < 10:
            notes.append(ask())
            del notes[0]
    """,
    "a phase that leads back": """
        phase = "plan"
        while phase != "done":
            match phase:
                case "plan": phase = "work"
                case "work" | "mend": phase = "done" if ask() else "plan"
    """,
    "a key that may not be there": """
        pending = {"a": 1}
        while pending: pending.pop(ask(), None)
    """,
    "a deque": """
        notes = collections.deque(maxlen=4)
        while len(notes) < 10:
            notes.append(ask())
    """,
    "work that a helper adds": """
        def plan(tasks): tasks.append(ask())
        def run(todo):
            for task in todo:
                plan(todo)
    """,
    "work that a method of a helper's argument adds": """
        class Plan:
            def __init__(self): self.tasks = ["a"]
            def add(self, task): self.tasks.append(task)
        def work(plan): plan.add(ask())
        plan = Plan()
        for task in plan.tasks:
            work(plan)
    """,
    "work that an unresolved method may add": """
        class Agent:
            def __init__(self, make): self.planner = make()
            def replan(self): self.planner.replan(ask())
            def run(self):
                while self.planner.todo:
                    self.planner.todo.pop(0)
                    self.replan()
    """,
    "a call in a method that a list has too": """
        class Memory:
            def append(self, text): ask()
        def note(memory): memory.append("")
        while True: note(Memory())
    """,
    "a page that never turns": """
        def reviews():
            page = 1
            params = {"page": page}
            while True:
                items = plugins.fetch(params)
                if not items: return
                yield from items
                page += 1
        for review in reviews(): ask()
    """,
    "a stream that reports no usage": """
        tokens = 0
        while tokens < 5000:
            for chunk in openai.OpenAI().chat.completions.create(stream=True):
                if chunk.usage: tokens += chunk.usage.total_tokens
    """,
    "a limit that is swallowed": """
        @contextlib.contextmanager
        def logged():
            try: yield
            except Exception: pass
        n = 0
        while True:
            with logged():
                n += 1
                ask()
                if n > 5: raise RuntimeError
    """,
    "an event that stays set": """
        ready = threading.Event()
        while True:
            ready.wait()
            ask()
    """,
    "an answer that is remembered": """
        @functools.cache
        def key(): return input()
        while True:
            key()
            ask()
    """,
    "a call in a property": """
        class Bot:
            @property
            def reply(self): return ask()
        while not Bot().reply: pass
    """,
    "a call in a wrapper": """
        def judged(function):
            def wrapper(): return ask()
            return wrapper
        @judged
        def draft(): ...
        while not draft(): pass
    """,
    "an iterator": """
        class Chat:
            def __next__(self): return ask()
        replies = list(Chat())
    """,
    "a function that a library is handed": "while True: plugins.solve(objective=ask)",
    "a constructor's hook": """
        class Draft:
            def __init__(self): self.text = ""
            def __setattr__(self, name, value): ask()
        while True: Draft()
    """,
    "a sentinel": "replies = list(iter(ask, 'done'))",
    "a generator expression": "for reply in (ask() for _ in itertools.count()): pass",
} | {name: COUNTED.format(use=use, more=more) for name, (use, more) in UNDONE.items()}


@pytest.mark.parametrize("case", ENDLESS)
def test_it_does_not_pass(scan, case):
    (found,) = scan(HEAD + dedent(ENDLESS[case])).cycles

    assert found.verdict in ("uncovered", "unclear")


def test_the_same_loop_is_covered_where_nothing_undoes_it(scan):
    (found,) = scan(HEAD + COUNTED.format(use="pass", more="def clear(self): self.m = 0")).cycles

    assert (found.verdict, found.calls) == ("covered", 5)


@pytest.mark.parametrize(
    ("case", "bug", "mended"),
    [
        ("a phase that leads back", 'else "plan"', 'else "done"'),
        ("a page that never turns", "fetch(params)", "fetch(page)"),
        ("a page that never turns", "page += 1", "params['page'] = items.after"),
        ("a page that never turns", "fetch(params)", "cursor.fetchmany(9)"),
        ("a stream that reports no usage", "True", "True, stream_options={'include_usage': True}"),
    ],
)
def test_once_it_is_mended_it_passes(scan, case, bug, mended):
    result = scan(HEAD + dedent(ENDLESS[case]).replace(bug, mended))

    assert [each.verdict for each in result.cycles] == ["covered"]


def test_an_operator_that_asks_a_model_is_a_doubt_wherever_it_is_used(scan):
    result = scan(HEAD + "class P:\n def __add__(self, n): ask()\np = P()\nwhile True: p + 1")

    assert [(each.fact, each.bound) for each in result.sites] == [("__add__", "unknown")]
    assert result.exit_code == 2


def test_a_limit_in_a_property_counts(scan):
    more = "@property\n    def spent(self): return self.n >= 5"
    source = COUNTED.format(use="pass", more=more).replace("self.n < 5", "not self.spent")

    assert [each.calls for each in scan(HEAD + source).cycles] == [5]


def test_a_module_variable_is_one_under_both_its_names(scan):
    files = {
        "state.py": "n = 0\ndef clear():\n    global n\n    n = 0\n",
        "app.py": HEAD + "import state\nwhile state.n < 5:\n state.n += 1\n ask()\n state.clear()",
    }

    assert [each.verdict for each in scan(files).cycles] == ["unclear"]


MAY_END = {
    "a prompt of the project's": """
        class Ui:
            def ask_question(self): return plugins.dialog()
        while Ui().ask_question() != "yes": ask()
    """,
    "a queue that other code fills": "def drain(app):\n while app.queue: ask(app.queue.first())",
    "a batch that is taken": """
        def drain(app):
            while True:
                batch = app.pop_batch()
                if not batch: break
                ask()
    """,
    "a count that travels in a result": """
        def review(draft):
            if draft["attempt"] >= plugins.MAX_ATTEMPTS: return plugins.Done()
            return {**draft, "notes": ask()}
        def run(draft):
            while True:
                result = review(draft)
                if isinstance(result, plugins.Done): return
                draft = plugins.mend(result)
    """,
    "a part of the same base": """
        class Agent:
            def run(self): ask()
        class Lead(Agent):
            def pick(self) -> Agent: ...
            def run(self): ask(); self.pick().run()
    """,
}


@pytest.mark.parametrize("case", MAY_END)
def test_it_is_no_finding(scan, case):
    assert [each.verdict for each in scan(HEAD + dedent(MAY_END[case])).cycles] == ["unclear"]
