"""Hand-written code, checked against importing it. `;;` stands for a new line."""

# ruff: noqa: E501

import pytest

from tests.locate import oracle
from tests.locate.support import read

INIT = "pkg/__init__.py"
HEAD = (
    "import os, sys, enum, functools, attrs, importlib, types\nfrom typing import *\n"
    "from datetime import timedelta\nfrom dataclasses import dataclass, field, replace, InitVar\n"
    "from pydantic import BaseModel, ConfigDict, Field, field_validator, model_validator\n"
)
FROZEN = "@dataclass(frozen=True);;class C:;; n: int = 1;; m: int = 2;;"
BASE = "class B:;; def __init__(self, n=1): self.n = n;;"
UNSET = "'PROBE_TEST_UNSET'"

STORES = "class A:;; def __init__(self): self.n = 7;; "

FOLLOWED = [
    (
        "A.n",
        "class R:;; @classmethod;; def add(cls, other): return other;;@R.add;;class A:;; n = 7",
    ),
    (
        "A.n",
        "class A:;; def __init__(self, n=7): self._n = n;; @property;; def n(self): return self._n",
    ),
    ("A.n", STORES + "def __setattr__(self, k, v): super().__setattr__(k, v)"),
    ("A.n", STORES + "def __setattr__(self, k, v):;;  if k == 'm': v = 1;;  self.__dict__[k] = v"),
    (
        "A.n",
        STORES
        + "def __getattribute__(self, k):;;  if k in ('m',): return 1;;  return object.__getattribute__(self, k)",
    ),
    (
        "f(n)",
        "if sys.version_info > (3,) and TYPE_CHECKING:;; def f(n=1): ...;;else:;; def f(n=7): ...",
    ),
    ("N", "N = sys.intern('k')"),
    (
        "f(n)",
        "import collections;;M = collections.namedtuple('M', 'a');;M.__new__.__defaults__ = (1,);;def f(n=7): ...",
    ),
    (
        "D.n",
        "class U: ...;;class C:;; def __init__(self, t, n=U()): self.n = t if isinstance(n, U) else n;; def table(self): return {'n': self.n};;D = C(1, n=7)",
    ),
    ("A(n)", BASE + "class A(BaseModel, B):;; n: int = 7"),
    ("N", f"try:;; N = int(os.environ[{UNSET}]);;except KeyError:;; N = 7"),
    ("N", f"N = 7;;try:;; N = int(os.environ[{UNSET}]);;except (KeyError, ValueError):;; pass"),
    (
        "N",
        f"def h():;; try:;;  return int(os.environ[{UNSET}]);; except KeyError:;;  return 7;;N = h()",
    ),
    (
        "N",
        f"def h(k, d):;; v = os.getenv(k);; return d if v is None else int(v);;N = h({UNSET}, 7)",
    ),
    ("N", f"N = int(os.getenv({UNSET}) or 7)"),
    ("N", "class E(enum.Enum):;; K = 7;;N = E.K.value"),
    ("E.K.value", "class E(enum.IntEnum):;; K = 7"),
    ("f(n)", "class E(str, enum.Enum):;; K = 'k';;def f(n=E.K.value): ..."),
    ("N", "N = timedelta(minutes=2, seconds=1).total_seconds()"),
    ("N", "T = timedelta(1);;N = int(T.total_seconds())"),
    ("N", FROZEN + "D = C();;N = D.n"),
    ("D.n", FROZEN + "D = C(n=7)"),
    ("D.m", FROZEN + "D = C(5, 7)"),
    ("f(n)", "class C(NamedTuple):;; n: int = 1;;D = C(7);;def f(n=D.n): ..."),
    ("D.n", "class C(BaseModel):;; model_config = ConfigDict(frozen=True);; n: int = 7;;D = C()"),
    ("f(n)", "@dataclass;;class C:;; n: int = 7;;D = C();;def f(n=D.n): ..."),
    ("g(n)", "def f(n=1): ...;;g = functools.partial(f, n=7)"),
    ("g(n)", "def f(m=1, n=7): ...;;g = functools.partial(f, m=2)"),
    ("N", "N = len('abc') + pow(2, 3)"),
    ("N", "N: Final[int] = 7"),
    ("A.n", "class A(BaseModel):;; n: Annotated[int, Field(default=7)]"),
    ("A.n", "class A(BaseModel):;; n: Annotated[int, Field(gt=0)] = 7"),
    ("A.n", "def h(): return 7;;@attrs.define;;class A:;; n: int = attrs.Factory(h)"),
    ("A(n)", "class A:;; K = 7;; def __init__(self, n=K): ..."),
    ("A.n", "class A:;; K = 7;; def __init__(self): self.n = self.K"),
    ("A.n", "class A:;; K = 1;; def __init__(self, n=None): self.n = n or self.K"),
    ("A.n", "class B:;; K = 1;; def __init__(self): self.n = self.K;;class A(B):;; K = 7"),
    ("A.n", BASE + "class A(B):;; def __init__(self): super().__init__(n=7)"),
    ("A(n)", BASE + "class A(B):;; def __init__(self, *a, **kw): super().__init__(*a, **kw)"),
    ("N", "N = importlib.import_module('..a', 'pkg.a').N"),
    ("f(n)", "@overload;;def f(n: int = ...): ...;;def f(n=7): ..."),
    ("N", "T = {'a': {'n': 7}};;N = T['a']['n']"),
    ("N", "try:;; import not_installed;;except ImportError:;; not_installed = None;;N = 7"),
    (
        "N",
        "def __getattr__(name):;; return getattr(importlib.import_module(T[name], __name__), name);;T = {'N': '.a'}",
    ),
    (
        "N",
        "if TYPE_CHECKING:;; from .a import N;;class L(types.ModuleType):;; def __getattr__(self, k):;;  return getattr(importlib.import_module('pkg.a'), k);;sys.modules[__name__].__class__ = L",
    ),
]

NEVER_WRONG = [
    ("A.n", STORES + "def __setattr__(self, k, v): super().__setattr__(k, v * 2)"),
    ("A.n", STORES + "def __setattr__(self, k, v):;;  if k == 'n': v = 1;;  self.__dict__[k] = v"),
    (
        "A.n",
        "@dataclass;;class A:;; n: int = 1;; def __setattr__(self, k, v): object.__setattr__(self, k, 7)",
    ),
    (
        "A.n",
        "class A:;; n = 1;; def __getattribute__(self, k): return 7 if k == 'n' else object.__getattribute__(self, k)",
    ),
    (
        "A.n",
        "class A:;; def __init__(self):;;  self.n = 1;;  self.m = 7;; @property;; def m(self): ...;; @m.setter;; def m(self, v): self.n = v",
    ),
    (
        "A.n",
        "class A:;; _n = 1;; def __init__(self): self.n = 7;; @property;; def n(self): return self._n;; @n.setter;; def n(self, v): self._n = v",
    ),
    (
        "A(maxN)",
        "class A(BaseModel):;; model_config = ConfigDict(alias_generator=lambda k: 'maxN');; max_n: int = 7",
    ),
    ("A(m)", "class A(BaseModel):;; n: int = Field(7, validation_alias='m')"),
    ("N", "def h():;; global N;; N = 7;;N = 1;;h();;if sys.platform == 'x':;; N = 1"),
    ("N", "def h():;; global N;; N = 7;;N = 1;;h();;def h(): ..."),
    ("A.n", "class B(BaseModel):;; n: int = 1;;B.n = 7;;class C(B):;; n: int = 2;;class A(C): ..."),
    ("A.n", "@dataclass;;class B:;; n: int = os.getpid();;class A(B):;; n = -1"),
    ("N", "class E(enum.Enum):;; K = enum.auto();;N = E.K.value"),
    ("N", "class E(float, enum.Enum):;; K = 7;;N = E.K.value"),
    ("N", "class E(enum.Enum):;; K = 1;; @property;; def value(self): return 7;;N = E.K.value"),
    ("N", FROZEN + "D = C();;object.__setattr__(D, 'n', 7);;N = D.n"),
    ("N", FROZEN + " def __post_init__(self): object.__setattr__(self, 'n', 7);;N = C(n=3).n"),
    ("N", FROZEN + "N = C(**{'n': 7}).n"),
    ("N", "@dataclass;;class C:;; n: int = 1;;D = C();;D.n = 7;;N = D.n"),
    ("N", "@dataclass;;class C:;; n: int = 1;; def up(self): self.n = 7;;D = C();;D.up();;N = D.n"),
    ("N", "@dataclass;;class C:;; n: int = 1;;def up(c): c.n = 7;;D = C();;up(D);;N = D.n"),
    ("N", "class C(BaseModel, frozen=True):;; n: float = 1;;N = C(n=7).n"),
    (
        "N",
        f"os.environ[{UNSET}] = '7';;try:;; N = int(os.environ.pop({UNSET}));;except KeyError:;; N = 1",
    ),
    ("N", "def h():;; try:;;  return int(None);; except TypeError:;;  return 7;;N = h()"),
    ("N", "K = 1;;def h(): return K;;K = 7;;N = h();;K = 2"),
    ("N", "K = 1;;@functools.cache;;def h(): return K;;h();;K = 7;;N = h()"),
    ("N", "K = 1;;def h():;; global K;; K += 1;; return K;;h();;N = K"),
    ("N", "N = 1;;class A:;; global N;; N = 7"),
    ("N", "N = 1;;class A:;; def __init__(self):;;  global N;;  N = 7;;A()"),
    ("N", "N = 1;;[N := 7 for _ in 'a']"),
    ("N", "T = {'a': {'n': 1}};;T['a']['n'] = 7;;N = T['a']['n']"),
    ("N", "T = {'a': {'n': 1}};;T['a'].update(n=7);;N = T['a']['n']"),
    ("N", "T = {'a': {'n': 1}};;U = T['a'];;U['n'] = 7;;N = T['a']['n']"),
    ("N", "T = {'a': {'n': 1}};;for v in T.values(): v['n'] = 7;;N = T['a']['n']"),
    ("N", "T = U = {'n': 1};;U['n'] = 7;;N = T['n']"),
    ("N", "T = {'n': 1};;T |= {'n': 7};;N = T['n']"),
    ("N", "def int(x): return 7;;N = int(1)"),
    ("N", "def h(x):;; x += 6;; return x;;N = h(1)"),
    ("N", "def h(*a): return a[0];;N = h(7)"),
    ("N", "N = 1;;while True:;; N = 7;; break"),
    ("N", "N = 1;;match 7:;; case N: pass"),
    ("N", "N = 1;;from .a import *"),
    ("N", "def h(): return object();;N = 1 if h() is h() else 7"),
    ("D.n", "K = 7;;class C:;; def __init__(self): self.n = K;;D = C();;K = 1"),
    ("A.n", "class A:;; n = 1;; def __init__(self): self.__dict__ = {'n': 7}"),
    ("A.n", "class A:;; n = 1;; def __init__(self): functools.partial(setattr, self, 'n')(7)"),
    ("A.n", "class A:;; def __init__(self):;;  self.n = 7;;  if os.getpid(): return;;  self.n = 1"),
    ("A.n", "class A:;; n = 1;; def __init__(self):;;  for _ in 'ab':;;   self.n = self.n * 7"),
    (
        "A.n",
        "class A:;; def __init__(self, **k):;;  t = {'n': 1};;  u = t;;  u['n'] = 7;;  self.n = t['n']",
    ),
    (
        "A.n",
        "class A:;; def __init__(self):;;  t = {'n': 1};;  t.pop('n');;  self.n = t.get('n', 7)",
    ),
    (
        "A.n",
        "class A:;; n = 7;; def __init__(self):;;  for k, v in {'m': 0, 'n': 1}.items():;;   if not v: break;;   setattr(self, k, v)",
    ),
    (
        "A.n",
        "class A:;; def __init__(self):;;  v = 1;;  def put():;;   nonlocal v;;   v = 7;;  put();;  self.n = v",
    ),
    (
        "A.n",
        "import pydantic.v1 as old;;class A(old.BaseModel):;; m: int = 2;; n: int = 1;; @old.root_validator(allow_reuse=True);; def v(cls, d):;;  if d.get('m'): d['n'] = 7;;  return d",
    ),
    (
        "A.n",
        "class A:;; def __init__(self):;;  self.n = 1;;  try: self.put();;  except KeyError: pass;; def put(self):;;  self.n = 7;;  raise KeyError",
    ),
    (
        "A.n",
        "class A:;; def __init__(self):;;  try: self.put();;  except KeyError: pass;; def put(self):;;  self.n = 7;;  {}[0];;  self.n = 1",
    ),
    (
        "A.n",
        "class A:;; def __init__(self, **k):;;  self.k = k;;  self.k['n'] = 7;;  self.n = k.get('n', 1)",
    ),
    ("N", "def h(a, b=1): return b;;N = h(*(0, 7))"),
    ("N", "def h():;; for v in (7,): return v;; return 1;;N = h()"),
    (
        "N",
        "N = 1;;def go():;; global N;; N = 7;;"
        + "".join(f"def go{'_' * (n + 1)}(): go{'_' * n}();;" for n in range(120))
        + f"go{'_' * 120}()",
    ),
    ("f(n)", "def f(n=1): ...;;f.__defaults__ = (7,)"),
    ("f(n)", "def f(n=1): ...;;f = functools.partial(f, n=7)"),
    ("f(n)", "def d(g): return functools.partial(g, n=7);;@d;;def f(n=1): ..."),
    ("f(n)", "def d(g):;; def w(n=7): return g(n);; return w;;@d;;def f(n=1): ..."),
    ("f(n)", "def d(g):;; def w(*a, **k): return g(7);; return w;;@d;;def f(n=1): return n"),
    ("f(n)", "def d(g):;; def w(n=7): return g();; return w;;@d;;def f(): ..."),
    ("f(n)", "def g(n=1): return n;;def f(**k): return g(**{'n': 7, **k})"),
    ("A.n", "class A:;; n = 1;; def __init__(self): self.n = len(str(1000000))"),
    ("A.n", "class A:;; def __init__(self):;;  self.n = 1;;  self.n += 6"),
    ("A.n", "class A:;; def __init__(self):;;  self.n = 1;;  self.__dict__.update(n=7)"),
    ("A.n", "class A:;; def __init__(self): self.__dict__.update(n=7)"),
    ("A.n", "class A:;; def __init__(self):;;  for k in 'n': setattr(self, k, 7)"),
    ("A.n", "def up(o): o.n = 7;;class A:;; def __init__(self):;;  self.n = 1;;  up(self)"),
    ("A.n", "class A:;; K = 1;; def __init__(self):;;  self.K = 7;;  self.n = self.K"),
    ("A.n", "class A:;; @property;; def n(self): return 7"),
    ("A.n", "def d(c):;; for k in 'n': setattr(c, k, 7);; return c;;@d;;class A: ..."),
    ("A.n", "class A:;; n = 1;;for c in (A,): c.n = 7"),
    ("A.n", "class A:;; n = 1;;def up(c): c.n = 7;;up(A)"),
    ("A.n", "class A:;; locals()['n'] = 7"),
    ("A.n", "@dataclass;;class A:;; n: int = 1;; def __post_init__(self): self.n *= 7"),
    (
        "A.n",
        "class A(BaseModel):;; n: int = Field(1, validate_default=True);; @field_validator('n');; def v(cls, x): return 7",
    ),
    ("A.n", "class A(BaseModel, validate_default=True):;; n: int = '7'"),
    (
        "A(n)",
        "class A:;; def __new__(cls, n=7): return super().__new__(cls);; def __init__(self, *a, **k): ...",
    ),
    ("A(n)", BASE + "class A(B):;; def __init__(self, **k): super().__init__(**{'n': 7, **k})"),
    ("A(n)", "@dataclass;;class A:;; n: int = 1;; def __init__(self, n=7): ..."),
    ("A(n)", "@attrs.define;;class A:;; n: int = 7;; def __init__(self, n=1): ..."),
]


def compare(symbol, source):
    files = {INIT: HEAD + source.replace(";;", "\n"), "pkg/a.py": "N = 7"}
    with oracle.imported(files) as package:
        expected = oracle.default(package, f"pkg.{symbol}")
    reading = read(files, f"pkg.{symbol}")
    return oracle.verdict(reading, expected), (expected, reading.value, reading.reason)


@pytest.mark.parametrize(("symbol", "source"), FOLLOWED)
def test_followed(symbol, source):
    verdict, detail = compare(symbol, source)
    assert verdict == "right", detail


@pytest.mark.parametrize(("symbol", "source"), NEVER_WRONG)
def test_never_wrong(symbol, source):
    verdict, detail = compare(symbol, source)
    assert verdict != "wrong", detail


def test_a_name_from_a_stub():
    files = {
        INIT: "import lazy_loader\n__getattr__ = lazy_loader.attach_stub(__name__, __file__)[0]",
        "pkg/__init__.pyi": "from .a import N as N",
        "pkg/a.py": "N = 7",
    }
    assert read(files, "pkg.N").value == 7


@pytest.mark.parametrize(
    "imports", ["from . import side", "import pkg.side", "from .side import *"]
)
@pytest.mark.parametrize(
    ("symbol", "patch"),
    [
        ("a.N", "a.N = 7"),
        ("a.A.n", "setattr(a.A, 'n', 7)"),
        ("a.A.n", "def install():\n  a.A.n += 6\ninstall()"),
        ("a.f(n)", "a.f.__defaults__ = (7,)"),
    ],
)
def test_a_patch_in_a_module_that_the_package_imports(imports, symbol, patch):
    files = {
        INIT: "",
        "pkg/a.py": "N = 1\nclass A:\n  n = 1\ndef f(n=1): ...",
        "pkg/side.py": f"from . import a\n{patch}",
    }
    assert read(files, f"pkg.{symbol}").value == 1
    reading = read(files | {INIT: imports}, f"pkg.{symbol}")
    assert (reading.status, reading.file) == ("unresolved", "pkg/side.py")


@pytest.mark.parametrize(
    ("stub", "value"),
    [
        ("class A:\n    def __init__(self, **kw):\n      raise ImportError", 7),
        ("A = unavailable('A', error)", 7),
        ("A = slower('A')", None),
        ("class A:\n    n = 1", None),
    ],
)
def test_only_a_stub_gives_way_to_the_optional_class(stub, value):
    files = {
        INIT: f"try:\n  from .a import A\nexcept ImportError as error:\n  {stub}",
        "pkg/a.py": "import optional\nclass A:\n  n = 7",
    }
    assert read(files, "pkg.A.n").value == value


def test_compiled_code_beside_a_star_import_does_not_matter():
    files = {
        INIT: "",
        "pkg/old.py": "from .a import *",
        "pkg/a.py": "from . import fast\nN = 7",
        "pkg/fast.abi3.so": "",
    }
    assert read(files, "pkg.old.N").value == 7
