"""`effective` against running, on random packages. Every use of the value is a `time.sleep`."""

import os
import sys
import time
from collections import Counter
from random import Random
from textwrap import indent

from tests.locate import oracle
from tests.locate.support import Tree, read

GIVEN = 777
HEAD = """\
import os, time, dataclasses, logging
N = {}
def same(v): return v
def parse(v): return None if v is None else int(v)
def settle(v, spare={}): return spare if v is None else v
def sleep(v=N, **rest): time.sleep(v)
def relay(**options): sleep(**options)
def maybe(v, flag):
    if flag and v is None: return {}
    return v
"""


class Writer:
    def __init__(self, random, first_number):
        self.random, self.numbers = random, iter(range(first_number, GIVEN))

    def pick(self, *choices):
        return self.random.choice(choices)

    def number(self):
        return self.pick("N", "N", str(next(self.numbers)))

    def expression(self, x):
        n = self.number()
        return self.pick(
            *(x, x, x, f"same({x})", f"parse({x})", f"{{'k': {x}}}['k']", f"({x}, 1)[0]"),
            *(f"({x} or {n})", f"({n} if {x} is None else {x})", f"(parse({x}) or {n})"),
            *(f"settle({x})", f"settle({x}, {n})", f"maybe({x}, flag)", f"({x} if flag else {n})"),
            f"({x} or os.getenv('PROBE_TEST_UNSET') or {n})",
            f"({x} if isinstance({x}, int) else {n})",
            f"({x} if {x} and {x} > 0 else {n})",
            f"[each for each in [{x}]][0]",
        )

    def step(self, x):
        """Statements that leave the value, or something else, in `x`."""
        n, value = self.number(), self.expression(x)
        return self.pick(
            *["pass"] * 4,
            f"{x} = {value}",
            f"if {x} is None:\n    {x} = {n}",
            f"if flag:\n    {x} = {value}",
            f"y = {n}\nif {x} is not None:\n    y = {x}\n{x} = y",
            f"unset = {x} is None\nif unset:\n    {x} = {n}",
            f"d = {{'k': {n}}}\nif {x}:\n    d['k'] = {x}\n{x} = d['k']",
            f"d = {{}}\nif {x}:\n    d.update(k={x})\n{x} = d.get('k', {self.pick(n, None)})",
            f"for _ in range(flag):\n    {x} = {value}",
            f"try:\n    {x} = int({x})\nexcept TypeError:\n    {x} = {self.pick(n, None)}",
            f"try:\n    1 / flag\n    {x} = {value}\nexcept ZeroDivisionError:\n    pass",
            f"if {x} is not None and {x} < 0:\n    raise ValueError({x})",
            f"logging.debug('%s', {x} or {n})",
            f"match {x}:\n    case None:\n        {x} = {n}",
        )

    def use(self, x):
        value, n = self.expression(x), self.number()
        return self.pick(
            *[f"time.sleep({value})"] * 3,
            f"sleep({value})",
            f"relay(v={value})",
            f"if {x} is None:\n    sleep({self.pick('', n)})\nelse:\n    sleep({x})",
            f"if {x}:\n    return time.sleep({x})\ntime.sleep({self.pick(n, None)})",
            f"o = {{}}\nif {x} is not None:\n    o['v'] = {x}\nrelay(**o)",
            f"def later():\n    time.sleep({value})\nlater()",
            f"if flag:\n    time.sleep({value})\nelse:\n    time.sleep({self.expression(x)})",
        )

    def body(self, x, depth):
        return indent(f"{self.step(x)}\n{self.use(x)}", "    " * depth)

    def holder(self):
        """A class `A(n)`, whose instances `go` uses."""
        step, n = indent(self.step("n"), " " * 8), self.number()
        start = f"class A:\n    def __init__(self, n=None, flag=FLAG):\n{step}\n"
        made = self.pick(
            f"{start}        self.m = {self.expression('n')}",
            f"{start}        if n is not None:\n            self.m = n\n"
            f"    m = {self.pick(n, None)}",
            f"{start}        self.m = n\n        self._finish(flag)\n    def _finish(self, flag):\n"
            + indent(self.step("self.m"), " " * 8),
            f"class B:\n    def __init__(self, k=None, flag=FLAG):\n"
            f"        self.m = {self.expression('k')}\n"
            f"{start.replace('A:', 'A(B):')}        super().__init__(n)",
            "@dataclasses.dataclass\nclass A:\n    n: int = None\n"
            "    def __post_init__(self, flag=FLAG):\n"
            f"        self.m = {self.expression('self.n')}",
        )
        return made + self.pick("", "\n    def describe(self): return {'m': self.m or 0}")

    def package(self):
        head = (
            HEAD.format(*(next(self.numbers) for _ in range(3)))
            + "import flags\nFLAG = flags.FLAG\n"
        )
        if self.random.random() < 0.4:
            return {"pkg/__init__.py": f"{head}def A(n=None, flag=FLAG):\n{self.body('n', 1)}"}
        method = f"\n    def go(self, flag=FLAG):\n        x = self.m\n{self.body('x', 2)}"
        outside = f"from . import *\ndef go(a{self.pick('', ': A')}, flag=FLAG):\n    x = a.m\n"
        outside += self.body("x", 1)
        is_outside = self.random.random() < 0.3
        source = head + self.holder() + ("\nfrom .runner import go" if is_outside else method)
        return {"pkg/__init__.py": source, **({"pkg/runner.py": outside} if is_outside else {})}


def slept(files, monkeypatch, **given):
    """What the uses get, whatever the flag that the source does not show."""
    seen = []
    monkeypatch.setattr(time, "sleep", seen.append)
    for flag in (False, True):
        monkeypatch.setitem(sys.modules, "flags", type("flags", (), {"FLAG": flag}))
        with oracle.imported(files) as package:
            if made := package.A(**given):
                getattr(package, "go", type(made).__dict__.get("go"))(made)
    return seen


def test_no_number_and_no_none_differs_from_running(monkeypatch):
    packages = int(os.environ.get("PROBE_TEST_PACKAGES", "300"))
    counts, wrong = Counter(), []
    for seed in range(packages):
        files, changed = (Writer(Random(seed), first).package() for first in (10, 110))
        answer, got = read(Tree(files), "pkg.A(n)").answer, slept(files, monkeypatch)
        # A use that the caller's value never reaches says nothing of its default.
        reached = [each == GIVEN for each in slept(files, monkeypatch, n=GIVEN)]
        truth = {value for value, is_use in zip(got, reached, strict=True) if is_use}
        if answer.is_told and truth:
            counts["number" if answer.applied else "none"] += 1
            wrong += [(seed, answer.applied, truth)] if truth != {answer.applied} else []
        elif truth:
            counts["doubt, rightly" if len(truth) > 1 else "doubt"] += 1
            # Every number differs in the other package, so the evidence must.
            if truth != {None} and read(Tree(changed), "pkg.A(n)").answer == answer:
                wrong.append((seed, "same evidence", truth))
    print(dict(counts))
    assert not wrong
    assert counts["number"] > packages / 4 and counts["none"] > packages / 50
