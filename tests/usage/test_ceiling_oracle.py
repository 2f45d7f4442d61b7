"""Ceilings against running code: no run of a composed program makes more calls."""

import os

import pytest

from tests.support import composed, counting

PROGRAMS = int(os.environ.get("PROBE_PROGRAMS", 120))


def test_no_run_passes_its_ceiling(scan):
    exact = 0
    for seed in range(PROGRAMS):
        source = composed.program(seed)
        (entry,) = (each for each in scan(source).entries if each.name == "main")
        seen = counting.highest(source)
        assert entry.ceiling == "number" and seen <= entry.calls, source
        exact += seen == entry.calls
    # Random replies seldom find the worst run, but a ceiling far too high would never be met.
    assert exact > PROGRAMS / 2


TIMES = "def times(n):\n for _ in range(n): ask()\n"
UNTIL = "def until(n):\n while n > 0:\n  n -= 1\n  ask()\n"
TREE = "def tree(depth):\n {}\n ask()\n for _ in range(3): tree(depth + 1)\n ask()\n"
FIELDS = """
from dataclasses import dataclass, field
@dataclass
class Inner:
    n: int = 3
@dataclass
class Outer:
    inner: Inner = field(default_factory=Inner)
"""
EXACT = {
    "each number of a list": TIMES + "def main():\n for n in (1, 4): times(n)",
    "each pair": TIMES + "def main():\n for _, n in [('a', 1), ('b', 4)]: times(n)",
    "each stage": TIMES + "def two(): times(2)\ndef main():\n for run in [ask, two]: run()",
    "a while's own limit": UNTIL + "def main(): until(2); until(5)",
    "a base case": TREE.format("if depth >= 2: return ask()") + "def main(): tree(0)",
    "one among others": TREE.format("if depth > 1 or not ask(): return") + "def main(): tree(0)",
    "lists that are joined": "def main():\n for _ in [1, 2] + [3] * 2: ask()",
    "a generator's items": "def items(n):\n yield 0\n for i in range(n): yield from (i, i)\n"
    "def main():\n for _ in items(3): ask()",
    "the keys of a dict": "L = [1, 2]\ndef main():\n dict.fromkeys(L)\n for _ in L: ask()",
    "a wrapper's inner function": "def twice(f):\n def run():\n  def both(): f(); f()\n  both()\n"
    " return run\n@twice\ndef go(): ask()\ndef main(): go()",
    "a helper's inner function": "def twice(f):\n def both(): f(); f()\n both()\n"
    "def main(): twice(ask)",
    "a field's factory": FIELDS + TIMES + "def main(): times(Outer().inner.n)",
}
CARRIED = {
    "a variable": TIMES + "def main():\n k = 1\n for n in (5, 0, 0):\n  if n: k = n\n  times(k)",
    "an attribute": TIMES + "class C: k = 1\ndef main():\n c = C()\n for n in (5, 0, 0):\n"
    "  c.k = n or c.k\n  times(c.k)",
    "an earlier call's": TIMES + "class C:\n k = 1\n def go(s, n):\n  times(s.k)\n"
    "  if n: s.k = n\ndef main(): c = C(); c.go(5); c.go(0); c.go(0)",
    "an item": TIMES + "def main():\n ns = [1, 2]\n for n in ns:\n  ns[1] = 9; times(n)",
    "an order": TIMES + "def main():\n ns = [1, 5]\n for n in ns:\n  ns.reverse(); times(6 - n)",
    "a base case that is passed by": "def tree(depth, more):\n if depth < 2 or more:\n  ask()\n"
    "  if depth < 2: tree(depth + 1, True); tree(depth + 1, True)\ndef main(): tree(0, True)",
    "a depth that is moved first": "def tree(depth):\n ask()\n if not ask(): depth -= 9; return\n"
    " if depth < 2: tree(depth + 1); tree(depth + 1); ask()\ndef main(): tree(0)",
}


@pytest.mark.parametrize("case", EXACT | CARRIED)
def test_a_pass_that_is_costed_by_itself_is_never_too_cheap(scan, case):
    source = f"{composed.HEAD}{(EXACT | CARRIED)[case]}\nmain()\n"
    (entry,) = (each for each in scan(source).entries if each.name == "main")
    seen = counting.highest(source)
    assert entry.calls == seen if case in EXACT else entry.calls is None or entry.calls >= seen
