"""Tables of source, a symbol, and the value that Python would give it."""

from unittest import mock

import pytest

from probe.python import source
from tests.locate.support import Tree, read

INIT = "pkg/__init__.py"
DATACLASS = "from dataclasses import dataclass, field\n"
MODEL = "from pydantic import BaseModel, Field\n"
BASE = "class Base:\n  def __init__(self, n=7): ...\n"


def assert_found(reading, value):
    assert (reading.status, reading.value) == ("found", value), reading.reason
    assert type(reading.value) is type(value)


IMPORTS = {
    "relative": {INIT: "from .a import N", "pkg/a.py": "N = 7"},
    "absolute": {INIT: "from pkg.a import N", "pkg/a.py": "N = 7"},
    "parent": {INIT: "from .s.a import N", "pkg/s/a.py": "from ..b import N", "pkg/b.py": "N = 7"},
    "aliased name": {INIT: "from .a import M as N", "pkg/a.py": "N = 1\nM = 7"},
    "aliased module": {INIT: "import pkg.a as z\nN = z.M", "pkg/a.py": "M = 7"},
    "submodule": {INIT: "from . import a\nN = a.M", "pkg/a.py": "M = 7"},
    "star": {INIT: "N = 1\nfrom .a import *", "pkg/a.py": "N = 7"},
    "star obeys __all__": {INIT: "N = 7\nfrom .a import *", "pkg/a.py": "__all__ = []\nN = 1"},
    "star with a run-time __all__": {
        INIT: "N = 1\nfrom .a import *",
        "pkg/a.py": "from typing import TYPE_CHECKING\nNAMES = ['N']\nN = 7\n"
        "if TYPE_CHECKING:\n  __all__ = []\nelse:\n  __all__ = NAMES",
    },
    "stars in a ring": {INIT: "from .a import *", "pkg/a.py": "from pkg import *\nN = 7"},
    "lazy module": {
        INIT: "def __getattr__(name):\n  if name == 'N':\n    from .a import N\n    return N\n"
        "  raise AttributeError(name)",
        "pkg/a.py": "N = 7",
    },
    "fallback import": {
        INIT: "try:\n  from .gone import N\nexcept ImportError:\n  from .a import N",
        "pkg/a.py": "N = 7",
    },
}


@pytest.mark.parametrize("case", IMPORTS)
def test_imports_are_followed(case):
    assert_found(read(IMPORTS[case], "pkg.N"), 7)


CLASSES = {
    "parameter": ("class A:\n  def __init__(self, m, n=7, /, k=1): ...", "A(n)"),
    "keyword-only": ("async def f(*, m, n=7): ...", "f(n)"),
    "method": ("class A:\n  @classmethod\n  def go(cls, n=7): ...", "A.go(n)"),
    "default bound at definition": ("N = 7\ndef f(n=N): ...\nN = 1", "f(n)"),
    "overloads": (
        "from typing import overload\n@overload\ndef f(n=...): ...\ndef f(n=7): ...",
        "f(n)",
    ),
    "class attribute": ("M = 1\nclass A:\n  M = 7\n  n = M", "A.n"),
    "instance attribute": ("class A:\n  def __init__(self, m=7):\n    self.n = m", "A.n"),
    "local rebound around a loop": (
        "class A:\n  def __init__(self, n=None):\n    if n is None:\n      for _ in (): pass\n"
        "      n = 7\n      self.n = n\n      n = 1",
        "A.n",
    ),
    "override": ("class B:\n  n = 1\nclass A(B):\n  n = 7", "A.n"),
    "aliased base": (BASE + "Other = Base\nclass A(Other): ...", "A(n)"),
    "subscripted base": (BASE + "class A(Base[int]): ...", "A(n)"),
    "diamond": (
        "class T:\n  n = 1\nclass L(T): ...\nclass R(T):\n  n = 7\nclass A(L, R): ...",
        "A.n",
    ),
    "forwarded keywords": (
        BASE + "class A(Base):\n  def __init__(self, **kw):\n    super().__init__(**kw)",
        "A(n)",
    ),
    "dataclass": (DATACLASS + "@dataclass\nclass A:\n  n: int = 7", "A(n)"),
    "dataclass field": (DATACLASS + "@dataclass\nclass A:\n  n: int = field(default=7)", "A.n"),
    "factory": (
        DATACLASS + "@dataclass\nclass A:\n  n: int = field(default_factory=lambda: 7)",
        "A.n",
    ),
    "pydantic": (MODEL + "class A(BaseModel):\n  n: int = Field(7, ge=1)", "A(n)"),
    "pydantic base": (
        MODEL + "class B(BaseModel):\n  n: int = Field(default=7)\nclass A(B): ...",
        "A.n",
    ),
    "pydantic by either star": (
        "try:\n  from pydantic.v1 import *\nexcept ImportError:\n  from pydantic import *\n"
        "class A(BaseModel):\n  n: int = Field(7)",
        "A.n",
    ),
    "pydantic Annotated": (
        MODEL + "from typing import Annotated\n"
        "class A(BaseModel):\n  n: Annotated[int, Field(default=7)]",
        "A.n",
    ),
    "required field that the constructor supplies": (
        MODEL + "class A(BaseModel):\n  n: int\n"
        "  def __init__(self, n=7):\n    super().__init__(n=n)",
        "A.n",
    ),
    "attrs": ("import attrs\n@attrs.define\nclass A:\n  _n: int = attrs.field(default=7)", "A(n)"),
    "NamedTuple": ("import typing\nclass A(typing.NamedTuple):\n  n: int = 7", "A(n)"),
}


@pytest.mark.parametrize("case", CLASSES)
def test_defaults_of_functions_and_classes(case):
    source, symbol = CLASSES[case]
    assert_found(read(source, f"pkg.{symbol}"), 7)


@pytest.mark.parametrize(
    ("source", "value", "env"),
    [
        ("N = None", None, None),
        ("N = 'stop'", "stop", None),
        ("M = 60\nN = -(2 * M + 1_000) // 4", -280, None),
        ("N = 1 ^ 2 & 3", 3, None),
        ("from typing import TYPE_CHECKING as N", False, None),
        ("N = 3\nN += 4", 7, None),
        ("M, N = 1, 7", 7, None),
        ("N = float('7')", 7.0, None),
        ("from typing import cast\nN = cast(int, 7)", 7, None),
        ("T = {'n': 7}\nN = T['n']", 7, None),
        ("class Marked(int):\n  'A default.'\nN = Marked(7)", 7, None),
        ("from os import getenv\nN = int(getenv('CAP', '7'))", 7, "CAP"),
        ("import os\nN = int(os.environ.get('CAP') or 7)", 7, "CAP"),
        ("import os\nN = int(os.environ['CAP']) if 'CAP' in os.environ else 7", 7, "CAP"),
        (
            "import os\ndef cap():\n  raw = os.getenv('CAP')\n  if raw is None:\n    return 7\n"
            "  return int(raw)\nN = cap()",
            7,
            "CAP",
        ),
    ],
)
def test_expressions(source, value, env):
    reading = read(source, "pkg.N")
    assert_found(reading, value)
    assert reading.env == env


@pytest.mark.parametrize(
    "newer",
    [
        "class B[T, *Ts, **P]: ...",
        "class B[T = int]: ...",
        "def g[T: (int, str)](x: T): ...",
        "type Pair[T] = tuple[T, T]",
        "text = t'é {x!r}'",
        "text = f'{row['key']}'",
        "try: pass\nexcept KeyError, OSError: pass",
        "class B[\n  T,\n]: ...",
    ],
)
def test_newer_syntax_keeps_values_and_lines(newer):
    reading = read(f"{newer}\nclass A[T]:\n  def go[U](self, n=3 + 4): ...", "pkg.A.go(n)")
    assert_found(reading, 7)
    assert (reading.line, reading.expression) == (newer.count("\n") + 3, "3 + 4")


@pytest.mark.parametrize(
    "data",
    [b"\xef\xbb\xbf#\nN = 7", b"#\r\nN = 7\r\n", b"#\rN = 7", b"# coding: latin-1\nN = 7  # \xe9"],
)
def test_encodings_and_line_ends(data):
    reading = read(data, "pkg.N")
    assert (reading.value, reading.line) == (7, 2)


def test_keywords_that_are_handed_to_a_method_of_a_base():
    source = (
        "class B:\n  def go(self, n=7): ...\n"
        "class A(B):\n  def go(self, **kw): return super().go(**kw)\n"
    )
    assert_found(read(source, "pkg.A.go(n)"), 7)
    patched = read(source + "B.go = lambda self, n=1: n", "pkg.A.go(n)")
    assert (patched.status, patched.line) == ("unresolved", 5)


def test_the_place_is_the_literal_and_unrelated_files_stay_unparsed():
    tree = Tree(
        {
            INIT: "from .other import B\nfrom .a import A",
            "pkg/a.py": "from .caps import N\nclass A:\n  n = N",
            "pkg/caps.py": "\nN = max(\n  7,  # why\n  1,\n)",
            "pkg/other.py": "def later():\n  from .deep import B\nB.m = ) not parsed",
            "pkg/deep.py": "class B: ...",
        }
    )
    with mock.patch.object(source, "parse", wraps=source.parse) as parse:
        reading = read(tree, "pkg.A.n")
    assert (reading.file, reading.line, reading.expression) == ("pkg/caps.py", 2, "max(7, 1)")
    assert parse.call_count == 3


@pytest.mark.parametrize(
    "body", ["if n is None:\n    n = 7", "n = n or 7", "n = 7 if n is None else n"]
)
def test_a_none_that_the_body_replaces(body):
    reading = read(f"def f(n=None):\n  {body}", "pkg.f(n)")
    assert_found(reading, None)
    assert reading.effective.value == 7


def test_a_replacement_on_one_path_is_not_the_effective_value():
    source = "def f(fast, n=None):\n  if fast:\n    n = n or 7\n  return run(n)"
    reading = read(source, "pkg.f(n)")
    assert (reading.effective, reading.replaced_by) == (None, "7")


@pytest.mark.parametrize(
    ("parsed", "then", "skipped", "value"),
    [
        ("dict(given)", "pass", "other", 60),
        ("{'limit': 5, **given}", "pass", "other", None),
        ("dict(given)", "self.given['limit'] = 5", "other", None),
        ("dict(given)", "self.adjust()", "other", None),
        ("dict(given)", "self.given = load()", "other", None),
        ("dict(given)", "pass", "limit", None),
    ],
)
def test_options_that_are_kept_in_an_attribute_and_then_set(parsed, then, skipped, value):
    source = f"""
class A:
    DEFAULTS = {{"limit": 60, "other": 1}}
    def __init__(self, **kwargs):
        self.given = self.parse(kwargs)
        {then}
        options = dict(self.DEFAULTS)
        options.update(self.given)
        for key, value in options.items():
            if key == "{skipped}":
                continue
            setattr(self, key, value)
    def parse(self, given):
        return {parsed}
"""
    if "adjust" in then:
        source += "    def adjust(self):\n        self.given.update(limit=5)\n"
    reading = read(source, "pkg.A.limit")
    assert (reading.status == "found", reading.value) == (value is not None, value)
