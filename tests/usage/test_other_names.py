"""A count, a limit or a list that is changed under another name. Each program is also run."""

from textwrap import dedent, indent

import pytest

from probe import limits
from tests.support import composed, counting

BOX = """
class Box:
    def __init__(self):
        self.n, self.items, self.me = 0, [], self
def drain(items):
    while items: items.pop()
def zero(table, key="n"):
    table[key] = 0
G = 0
"""
ENDLESS = {
    "a list that a helper drains": ("len(xs) < 5", "xs.append(1); drain(xs)"),
    "a list in an expression": ("len(xs) < 5", "xs.append(1); (xs or []).clear()"),
    "a list by another way": ("len(o.items) < 5", "o.items.append(1); o.me.items.clear()"),
    "a list that a loop names": ("len(xs) < 5", "xs.append(1)\nfor each in (xs,): each.clear()"),
    "a key that a helper computes": ("d['n'] < 5", "d['n'] += 1; zero(d)"),
    "a module's namespace": ("G < 5", "G += 1; globals()['G'] = 0"),
    "a constructor that is run again": ("o.n < 5", "o.n += 1; o.__init__()"),
    "an object that a closure replaces": ("o.n < 5", "o.n += 1; renew()"),
    "a limit that a closure raises": ("o.n < most", "o.n += 1; extend()"),
    "a key that is put back": ("d", "d.popitem(); d['again'] = 1"),
    "an amount that may be negative": ("o.n < 5", "o.n += 1; o.n += (ask() is None) - 2"),
}
SETUP = """
def main():
    global G
    xs, o, d, most = [], Box(), {"n": 0}, 5
    def renew():
        nonlocal o
        o = Box()
    def extend():
        nonlocal most
        most = o.n + 2
"""
FINITE = {
    "an item by its position": "n = [2]\nn[0] = 7\nfor _ in range(n[0]): ask()",
    "an alias that is extended": "a = [1]\nb = a\nb += [2, 3]\nfor _ in a if ask() else a: ask()",
    "a list that is made anew": "xs = []\nwhile len(xs) < 4: xs = [*xs, ask()]",
    "a count in a cell": "n = [0]\nwhile n[0] < 4: n[0] += 1; ask()",
    "an endless count with two limits": "import itertools\nfor i in itertools.count():\n"
    " most = 3 if ask() is None else 6\n if i >= most: break",
}


@pytest.mark.parametrize(("test", "body"), ENDLESS.values(), ids=ENDLESS)
def test_it_does_not_pass(scan, test, body):
    loop = f"while {test}:\n    ask()\n{indent(body, '    ')}"
    source = composed.HEAD + BOX + SETUP + indent(loop, "    ")
    ran = {"calls": []}
    stop = "\ndef ask():\n    calls.append(1)\n    assert len(calls) < 99, 'ran on'\nmain()"
    with pytest.raises(AssertionError, match="ran on"):
        exec(source.removeprefix(composed.HEAD) + stop, ran)
    assert scan(source + "\nmain()").exit_code


@pytest.mark.parametrize("body", FINITE.values(), ids=FINITE)
def test_it_is_no_finding_and_not_too_low(scan, body):
    source = f"{composed.HEAD}def main():\n{indent(body, '    ')}\nmain()\n"
    found = scan(source)
    [entry] = (each for each in found.entries if each.name == "main")
    assert not found.has_finding
    assert entry.calls is None or entry.calls >= counting.highest(source)


def test_an_error_in_a_reply_comes_before_the_prompt(scan):
    source = """
    import json
    while True:
        reply = ask()
        try:
            json.loads(reply)
            input("go on?")
        except ValueError:
            continue
    """
    assert [each.verdict for each in scan(composed.HEAD + dedent(source)).cycles] == ["uncovered"]


def test_a_look_up_that_gives_up_may_find_a_plugin(scan, monkeypatch):
    app = """
    import importlib
    LOADED = {}
    def backend(name):
        LOADED[name] = getattr(importlib.import_module(name), "ask")
        return LOADED[name]
    while True: backend(input)()
    """
    monkeypatch.setattr(limits, "SCAN_NESTING", 1)
    found = scan({"app.py": app, "plugin.py": composed.HEAD}, "app.py")
    assert [each.verdict for each in found.cycles] == ["unclear"]


CARRIED = {
    "a queue": "q = queue.Queue(); q.put(X); x = q.get_nowait()",
    "a zip": "for _, x in zip([1], [X]): pass",
    "the least of a list": "x = min([X], key=id)",
    "a context variable": "v = contextvars.ContextVar('v'); v.set(X); x = v.get()",
    "an exit stack": "x = contextlib.ExitStack().enter_context(contextlib.nullcontext(X))",
    "a namespace": "x = types.SimpleNamespace(held=X).held",
    "a context manager": "with Holder(X) as x: pass",
}
HOLDER = """
import contextlib, contextvars, queue, types
class Worker:
    def work(self): return ask()
class Holder:
    def __init__(self, held): self.held = held
    def __enter__(self): return self.held
def spin(run):
    while True: run()
"""


@pytest.mark.parametrize("carrier", CARRIED.values(), ids=CARRIED)
@pytest.mark.parametrize(
    ("value", "use", "passes"),
    [
        ("ask", "while True: x()", False),
        ("ask", "spin(x)", False),
        ("Worker()", "while True: x.work()", False),
        ("print", "while True: x()", True),
    ],
)
def test_code_that_comes_out_of_a_container(scan, carrier, value, use, passes):
    found = scan(f"{composed.HEAD}{HOLDER}{carrier.replace('X', value)}\n{use}")
    assert (found.exit_code == 0) == passes


def test_a_modules_count_that_the_module_resets(scan):
    state = "n = 0\ndef reset():\n    global n\n    n = 0"
    app = f"import state\n{composed.HEAD}while state.n < 5: state.n += 1; ask(); state.reset()"
    assert scan({"app.py": app, "state.py": state}).exit_code
