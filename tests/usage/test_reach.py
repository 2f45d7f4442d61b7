"""How far from a loop its model call may be. Each loop is endless, so reaching one is a finding."""

import pytest

ASK = "client.chat.completions.create(model='m', messages=[])"
LIB = f"def ask():\n    return {ASK}\n"
CLASS = f"class Planner:\n    def plan(self):\n        return {ASK}\n"


def loop(call, before=""):
    return f"{before}\nwhile True:\n    {call}\n"


REACHING = {
    "an alias on import": {"app.py": loop("go()", "from lib import ask as go"), "lib.py": LIB},
    "a re-export": {
        "app.py": loop("pkg.ask()", "import pkg"),
        "pkg/__init__.py": "from .lib import *",
        "pkg/lib.py": LIB,
    },
    "a method under another name": loop("send()", "send = client.chat.completions.create"),
    "a thread": loop("asyncio.to_thread(ask)", LIB),
    "a callback": f"{LIB}def repeat(work):\n    while True:\n        work()\nrepeat(ask)",
    "a table of functions": loop("TOOLS[name]()", f"{LIB}TOOLS = {{'a': ask}}"),
    "a decorator": "def again(f):\n    def inner():\n        while True:\n            f()\n"
    f"    return inner\n@again\n{LIB}",
    "a base class": {
        "base.py": "class Base:\n    def run(self):\n        while True:\n            self.step()",
        "own.py": f"from base import Base\nclass Own(Base):\n    def step(self):\n        {ASK}",
    },
    "an object that is handed in": {
        "app.py": "def run(helper):\n    while True:\n        helper.plan()",
        "lib.py": f"from app import run\n{CLASS}run(Planner())",
    },
    "an object that is called": loop("p()", CLASS.replace("plan", "__call__") + "p = Planner()"),
    "a chat address that is handed to one's own client": loop(
        "fetch(URL)", "URL = 'http://localhost/v1/chat/completions'\ndef fetch(to): urlopen(to)"
    ),
    "a constructor": loop("Planner()", CLASS.replace("plan", "__init__")),
}
NOT_REACHING = {
    "a method that only shares its name with one in another file": {
        "app.py": "def run(helper):\n    while True:\n        helper.plan()",
        "lib.py": CLASS,
    },
    "a helper that another caller hands a model call": loop(
        "timed(print)", f"{LIB}def timed(work): work()\ntimed(ask)"
    ),
    "another module's function of that name": {
        "app.py": loop("ask()", "from other import ask"),
        "other.py": "def ask(): return 1",
        "lib.py": LIB,
    },
    "another class's method": loop(
        "Other().plan()", f"{CLASS}class Other:\n    def plan(self): return 1"
    ),
    "a function that is only registered": loop("tools.append(ask)", LIB),
    "a function that is only defined": f"while True:\n    def ask():\n        {ASK}",
}


@pytest.mark.parametrize("case", REACHING)
def test_it_reaches_a_model(scan, case):
    assert [each.verdict for each in scan(REACHING[case]).cycles] == ["uncovered"]


@pytest.mark.parametrize("case", NOT_REACHING)
def test_it_does_not(scan, case):
    result = scan(NOT_REACHING[case])
    assert (result.files > 0, result.cycles) == (True, ())


def test_branches_that_bear_on_no_exit_do_not_cloud_a_verdict(scan):
    arms = "".join(f"    elif x == {n}:\n        y = {n}\n" for n in range(300))
    (cycle,) = scan(f"while True:\n    if x:\n        {ASK}\n{arms}").cycles
    assert cycle.verdict == "uncovered"


def test_a_loop_that_takes_too_much_work_is_unclear(scan, monkeypatch):
    monkeypatch.setattr("probe.limits.SCAN_WORK", 2)
    (cycle,) = scan(f"n = 0\nwhile n < 3:\n    n += 1\n    {ASK}").cycles
    assert cycle.verdict == "unclear"
