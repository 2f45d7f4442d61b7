"""What an expression may stand for. Each program ends in `probe(X)`, and X is asked for."""

from pathlib import Path
from textwrap import dedent

import pytest

from probe.usage.project.evaluator import Evaluator
from probe.usage.project.layout import Project
from probe.usage.project.values import At, Constant, External, Unknown

UNKNOWN = "?"


def values(files):
    files = {"app.py": files} if isinstance(files, str) else files
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(dedent(text))
    project = Project(str(Path(name).resolve()) for name in files if name.endswith(".py"))
    statement = [e for f in project.files.values() for e in f.mentioning("probe") if e.calls][-1]
    found = Evaluator(project, {}).value(statement.calls[-1].args[0], At(statement))
    kinds = {Constant: lambda v: v.value, External: lambda v: v.name, Unknown: lambda _: UNKNOWN}
    return {kinds[type(each)](each) for each in found}


CASES = {
    "arithmetic": ("N = 2 * 4 + 1\nprobe(N)", {9}),
    "the last binding": ("n = 1\nn = 2\nprobe(n)\nn = 3", {2}),
    "either branch": ("n = 1\nif x:\n n = 2\nprobe(n)", {1, 2}),
    "not the other branch": ("n = 1\nif x:\n n = 2\nelse:\n probe(n)", {1}),
    "round a loop": ("n = 1\nwhile x:\n probe(n)\n n = 2", {1, 2}),
    "augmented": ("n = 2\nn *= 3\nprobe(n)", {6}),
    "a counter": ("n = 1\nwhile x:\n n += 1\nprobe(n)", {1, 2, UNKNOWN}),
    "an attribute that is multiplied": ("class C:\n n = 5\nc = C()\nc.n *= 10\nprobe(c.n)", {50}),
    "a walrus": ("n = 1\nprint(n := 9)\nprobe(n)", {9}),
    "a capture": ("n = 1\nmatch x:\n case 1 | 2 as n: pass\nprobe(n)", {1, UNKNOWN}),
    "a diamond": (
        "class X: pass\nclass Y: n = 5\nclass A(X, Y): pass\nclass B(X): n = 9\n"
        "class D(A, B): pass\nprobe(D.n)",
        {9},
    ),
    "a star import over a binding": (
        {"app.py": "n = 5\nfrom local import *\nprobe(n)", "local.py": "n = None"},
        {None},
    ),
    "an argument that only a test passes": (
        {"app.py": "def f(n=3):\n probe(n)\nf()", "tests/a.py": "from app import f\nf(40)"},
        {3},
    ),
    "an entry that is read before it is set": (
        "c = {'n': 1}\ndef f(): probe(c['n'])\nf()\nc['n'] = 2",
        {1, 2},
    ),
    "global": ("n = 1\ndef f():\n global n\n n = 2\ndef g():\n probe(n)", {1, 2}),
    "a comprehension's variable": ("n = 1\n[probe(n) for n in xs]", {UNKNOWN}),
    "a lambda's parameter": ("n = 1\nf = lambda n: probe(n)", {UNKNOWN}),
    "an open parameter": ("def f(n=5):\n probe(n)", {5, UNKNOWN}),
    "a settled parameter": ("def f(n=5):\n probe(n)\nif __name__ == '__main__':\n f(7)", {7}),
    "callers that differ": ("def f(n=5):\n probe(n)\nf()\nf(n=7)", {5, 7}),
    "a function that is handed on": ("def f(n=5):\n probe(n)\nf(7)\nregister(f)", {5, 7, UNKNOWN}),
    "a None that is filled": ("def f(n=None):\n if n is None:\n  n = 4\n probe(n)\nf()", {4}),
    "a route": ("@app.get('/')\ndef f(n=5):\n probe(n)\nf(7)", {5, 7, UNKNOWN}),
    "a thread": ("def f(n):\n probe(n)\nasyncio.to_thread(f, 7)", {7}),
    "a factory": ("def make(n):\n return {'n': n}\nmake(1)\nprobe(make(2)['n'])", {2}),
    "kwargs": ("def f(n=5):\n probe(n)\ndef g(**kw):\n f(**kw)\ng(n=3)", {3}),
    "an entry set later": ("c = {'n': 1}\nc['n'] = 2\nprobe(c['n'])", {2}),
    "an entry that may be set": ("c = {'n': 1}\nif x:\n c.update(n=2)\nprobe(c['n'])", {1, 2}),
    "an update from elsewhere": ("c = {'n': 1}\nc.update(load())\nprobe(c['n'])", {UNKNOWN}),
    "a key that is a constant": ("K = 'n'\nc = {}\nc[K] = 9\nprobe(c['n'])", {9}),
    "another key": ("K = 'm'\nc = {'n': 1}\nc[K] = 9\nprobe(c['n'])", {1}),
    "a computed key": ("c = {'n': 1}\nfor k in ks():\n c[k] = 9\nprobe(c['n'])", {1, UNKNOWN}),
    "an entry that another file sets": (
        {
            "app.py": "from lib import fill\nc = {}\nfill(c)\nprobe(c.get('limit'))",
            "lib.py": "def fill(c):\n c['limit'] = 9",
        },
        {None, 9},
    ),
    "an entry that is raised": ("c = {'n': 1}\nc['n'] += 1\nprobe(c['n'])", {2}),
    "an entry that is deleted": ("c = {'n': 1}\ndel c['n']\nprobe(c.get('n'))", {UNKNOWN}),
    "a partial": (
        "from functools import partial\ndef f(n=1): return n\ng = partial(f, n=3)\nprobe(g())",
        {3},
    ),
    "attributes from a table": (
        "class A:\n n = 1\n def __init__(self, **k):\n  self.__dict__.update(k)\nprobe(A(n=2).n)",
        {2},
    ),
    "a merge": ("a = {'n': 1}\nprobe({**a, 'm': 2}.get('n', 9))", {1}),
    "a dict merged into itself": (
        "c = {'n': 1}\nwhile x:\n c = {**c}\nprobe(c['n'])",
        {1},
    ),
    "an attribute": (
        "class A:\n def __init__(self, n): self.n = n\nA(1)\nprobe(A(2).n)",
        {2},
    ),
    "an attribute set from outside": (
        "class A:\n def __init__(self): self.n = 1\n def f(self): probe(self.n)\na = A()\na.n = 2",
        {1, 2},
    ),
    "a subclass's": ("class A:\n n = 1\n def f(self): probe(self.n)\nclass B(A):\n n = 2", {1, 2}),
    "a dataclass": ("@dataclass\nclass C:\n m: int\n n: int = 5\nprobe(C(1).n + C(1, 2).n)", {7}),
    "a property": ("class A:\n @property\n def n(self): return 4\nprobe(A().n)", {4}),
    "a method of an unknown object": (
        "class A:\n def go(self, n=1): probe(n)\nA().go()\ndef f(a): a.go(n=9)",
        {1, 9},
    ),
    "a variable's fallback": ("import os\nprobe(int(os.getenv('N', '12')))", {12}),
    "a variable that the program sets": (
        "import os\nos.environ['N'] = '50'\nprobe(int(os.getenv('N', '12')))",
        {50},
    ),
    "one that a function may set": (
        "from os import environ\ndef up(): environ['N'] = '50'\nprobe(int(environ.get('N', '12')))",
        {12, 50},
    ),
    "one with a default of the program's": (
        "import os\nos.environ.setdefault('N', '50')\nprobe(int(os.getenv('N', '12')))",
        {50},
    ),
    "a variable with none": ("import os\nprobe(int(os.environ['N']))", {UNKNOWN}),
    "an option": (
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--max-n', default=3)\n"
        "probe(p.parse_args().max_n)",
        {3, UNKNOWN},
    ),
    "recursion": ("def f(n=0):\n probe(n)\n f(n + 1)\nf()", {0, UNKNOWN}),
    "recursion that passes it on": ("def f(n):\n probe(n)\n f(n)\nf(3)", {3}),
    "a huge number": (f"probe(0x{'f' * 5000})", {UNKNOWN}),
    "a huge power": ("probe(9 ** 9 ** 9)", {UNKNOWN}),
    "a re-export": (
        {
            "app.py": "from pkg import M as N\nprobe(N)",
            "pkg/__init__.py": "from .a import *",
            "pkg/a.py": "M = 6",
        },
        {6},
    ),
    "a src layout": ({"tests/t.py": "import pkg.a\nprobe(pkg.a.M)", "src/pkg/a.py": "M = 6"}, {6}),
    "a module with a library's name": (
        {"app.py": "from agents import Runner\nprobe(Runner)", "agents/own.py": "X = 1"},
        {"agents.Runner"},
    ),
    "a caller among many programs": (
        {
            "a/lib.py": "def run(n=5):\n probe(n)",
            "a/again.py": "from lib import run",
            "a/main.py": "from again import run as go\ngo(7)",
            **{f"{name}/main.py": "def run(n): ...\nrun(1)" for name in "bcde"},
        },
        {7},
    ),
    "a data file": (
        {
            "app.py": "import yaml\nc = yaml.safe_load(open('c.yaml'))\nprobe(c['a']['n'])",
            "c.yaml": "a: {n: 8}",
        },
        {8},
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_values(case):
    files, expected = CASES[case]
    assert values(files) == expected


def test_a_chain_too_long_to_follow_is_unknown():
    chain = "".join(f"n{at + 1} = n{at}\n" for at in range(500))
    assert values(f"n0 = 1\n{chain}probe(n500)") == {UNKNOWN}
