"""Never a wrong number: what is surely missing is absent, and the rest is unresolved."""

import pytest

from tests.locate.support import read

INIT = "pkg/__init__.py"
MODEL = "from pydantic import BaseModel, model_validator\nclass A(BaseModel):\n  n: int = 1\n"


@pytest.mark.parametrize(
    ("source", "symbol", "reason"),
    [
        ("LIMIT = 1", "pkg.LIMT", 'did you mean "LIMIT"'),
        ("N = 1", "pgk.N", 'no module "pgk"'),
        ("N = 1\ndel N", "pkg.N", 'no "N"'),
        ("def f(n): ...", "pkg.f(n)", "required"),
        ("def f(steps=1): ...", "pkg.f(step)", 'did you mean "steps"'),
        ("class A: ...", "pkg.A.n", 'no "n"'),
        ("import pydantic\nclass A(pydantic.BaseModel):\n  n: int", "pkg.A.n", "required"),
        ("import typing\nclass A(typing.TypedDict):\n  n: int", "pkg.A.n", "TypedDict"),
    ],
)
def test_absent(source, symbol, reason):
    reading = read(source, symbol)
    assert reading.status == "absent"
    assert reason in reading.reason


@pytest.mark.parametrize(
    ("files", "symbol", "reason"),
    [
        ("import os\nN = os.cpu_count()", "N", "run time"),
        ("import os\nN = int(os.environ['CAP'])", "N", "no fallback"),
        ("import os\nN = 1 if os.getenv('CI') else 2", "N", "environment variable CI"),
        ("import os\nclass A: n = 1\nN = getattr(A, os.getenv('KEY', 'n'))", "N", "variable KEY"),
        (
            {
                INIT: "import importlib as i, os\nN = i.import_module(os.getenv('M', 'pkg.a')).N",
                "pkg/a.py": "N = 1",
            },
            "N",
            "variable M",
        ),
        ("import sys\nN = 1\nif sys.platform == 'x':\n  N = 2", "N", "branch"),
        ("N = 1 if (1, 2) is (1, 2) else 2", "N", "one object"),
        ("N = 1\nfor N in range(3): pass", "N", "not followed"),
        ("N = 1\ndef f():\n  global N\n  N = 2\nf()", "N", "may be changed"),
        ("T = {'n': 1}\nT['n'] = 2\nN = T['n']", "N", "may be changed"),
        ("class A:\n  n = 1\nA.n = 2", "A.n", "changed after"),
        ("class A:\n  n = 1\n  def __init__(self):\n    self.n = 2", "A.n", "constructor"),
        ("class W(int):\n  def __new__(c, v): return 2\nN = W(1)", "N", "an object"),
        ("N = 1\nfrom elsewhere import *", "N", "elsewhere"),
        ("from elsewhere import B\nclass A(B): ...", "A.n", "base B"),
        ("def f(**options): ...", "f(n)", "cannot be traced"),
        ("def __getattr__(name): return make(name)", "N", "run time"),
        ("N = t'{x}'", "N", "not "),
        ("N = 1 +", "N", "cannot be parsed"),
        (b"N = '\xff'", "N", "cannot be decoded"),
        ({INIT: "from .c import N", "pkg/c.abi3.so": ""}, "N", "compiled"),
        ({INIT: "from .a import N", "pkg/a.py": "from pkg import N"}, "N", "cycle"),
        (
            {
                INIT: "from .a import B\nclass A(B): ...",
                "pkg/a.py": "from . import A\nclass B(A): ...",
            },
            "A.n",
            "cycle",
        ),
        ("def f(): return f()\nN = f()", "N", "cycle"),
        (
            MODEL
            + "  def __init__(self, **kw):\n    kw.setdefault('n', 2)\n    super().__init__(**kw)",
            "A.n",
            "may overwrite",
        ),
        (
            MODEL + "  @model_validator(mode='after')\n  def fix(self):\n    self.n = 2",
            "A.n",
            "sets it to 2",
        ),
        (
            "from dataclasses import *\n@dataclass\nclass A:\n  n: int = field(init=False)",
            "A.n",
            "while the program runs",
        ),
        ("N = 1 / 0", "N", "ZeroDivisionError"),
        ("N = 1e999", "N", "not a finite"),
    ],
)
def test_unresolved(files, symbol, reason):
    reading = read(files, f"pkg.{symbol}")
    assert (reading.status, reading.value) == ("unresolved", None)
    assert reason in reading.reason


HUGE = {
    "power": "N = 9 ** 9 ** 9",
    "shift": "N = 1 << 10 ** 12",
    "string": "N = 'x' * 10 ** 12",
    "digits": "N = " + "9" * 5000,
    "sum": "N = " + "1 + " * 20_000 + "1",
    "brackets": "N = " + "(" * 1000 + "1" + ")" * 1000,
    "indentation": "".join(" " * depth + "if 1:\n" for depth in range(600)) + " " * 600 + "N = 1",
    "chain": "N = 1\n" + "N = N + 0\n" * 1000,
    "squaring": "N = 3\n" + "N = N * N\n" * 40,
    "call tree": "def f0(): return 1\n"
    + "".join(f"def f{n + 1}(): return f{n}() + f{n}()\n" for n in range(30))
    + "N = f30()",
}


@pytest.mark.parametrize("case", HUGE)
def test_huge_expressions_are_unresolved(case):
    reading = read(HUGE[case], "pkg.N")
    assert reading.status == "unresolved"
    assert len(reading.expression or "") <= 120


@pytest.mark.parametrize("step", ["N = N + N\n", "N += N\n"])
def test_shared_constants_are_evaluated_once(step):
    assert read("N = 1\n" + step * 30, "pkg.N").value == 2**30
