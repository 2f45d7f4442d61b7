"""A default that other code changes is never read as it is declared; one that it leaves is."""

# ruff: noqa: E501

import pytest

from tests.locate import oracle, overrides
from tests.locate.support import read

INIT = "pkg/__init__.py"


def written(files, old):
    files = {INIT: files} if isinstance(files, str) else files
    return {
        path: overrides.HEADER + overrides.source(text, old, 50) for path, text in files.items()
    }


def misread(files, *symbols, old=10):
    """The first symbol is imported, to prove that the value does change."""
    files = written(files, old)
    with oracle.imported(files) as package:
        assert oracle.default(package, f"pkg.{symbols[0]}") == 50, files
    readings = {each: read(files, f"pkg.{each}") for each in symbols}
    found = (each for each, got in readings.items() if got.status == "found" and got.value != 50)
    return [(each, files) for each in found]


def placed(definition, patch, name):
    """The patch beside the definition, in the package, and in modules that import leads to."""
    outside = f"from .a import {name};;{patch}"
    yield f"{definition};;{patch}"
    yield {INIT: outside, "pkg/a.py": definition}
    first = f"from .a import {name};;from . import b"
    yield {INIT: first, "pkg/a.py": definition, "pkg/b.py": "import pkg.c", "pkg/c.py": outside}
    called = f"def start():;; {outside.replace(';;', ';; ')}"
    yield {INIT: f"{first};;b.start()", "pkg/a.py": definition, "pkg/b.py": called}


@pytest.mark.parametrize("old", [10, None])
def test_a_store_while_the_object_is_made(old):
    assert not [
        each for cls in overrides.classes() for each in misread(cls, "K.n", "K(n)", old=old)
    ]


@pytest.mark.parametrize("old", [10, None])
def test_a_store_on_import(old):
    cases = [files for pair in overrides.patches() for files in placed(*pair, "K")]
    assert not [each for files in cases for each in misread(files, "K.n", old=old)]


def test_a_store_into_a_module():
    cases = [f"N = OLD;;{patch}" for patch in overrides.GLOBALS]
    wrong = [each for files in cases for each in misread(files, "N")]
    setter = "N = OLD;;def put(v):;; global N;; N = v"
    for patch in [
        "a.put(NEW)",
        "from pkg.a import put as p;;p(NEW)",
        "vars(a).update(N=NEW)",
        "a.__dict__['N'] = NEW",
        "sys.modules['pkg.a'].N = NEW",
        "def go(m, k): setattr(m, k, NEW);;go(a, 'N')",
    ]:
        for where in ({INIT: patch}, {INIT: "from . import b", "pkg/b.py": patch}):
            files = {path: f"from . import a;;{text}" for path, text in where.items()}
            wrong += misread(files | {"pkg/a.py": setter}, "a.N")
    assert not wrong


def test_a_store_by_a_module_that_is_imported_halfway():
    first = "N = OLD;;from . import b;;class K:;; n = N"
    assert not misread({INIT: first, "pkg/b.py": "import pkg;;pkg.N = NEW"}, "K.n")


def test_a_variable_that_the_package_sets():
    wrong = []
    for reader in overrides.READS_VARIABLE:
        for setter in overrides.SETS_VARIABLE:
            far = {INIT: "from . import b;;from .a import N", "pkg/b.py": "from . import c"}
            for files in ({INIT: f"{setter};;from .a import N"}, far | {"pkg/c.py": setter}):
                wrong += misread(files | {"pkg/a.py": reader}, "N")
    assert not wrong


@pytest.mark.parametrize("guard", overrides.GUARDS)
@pytest.mark.parametrize(
    ("symbol", "patch"),
    [("K.n", "K.n = NEW"), ("K.n", "go()"), ("N", "go()"), ("N", "globals()['N'] = NEW")],
)
def test_a_test_of_the_module_name(guard, symbol, patch):
    first = "N = OLD;;class K:;; n = OLD;;def go():;; global N;; N = K.n = NEW;;"
    assert not misread(first + overrides.nested(guard, "CODE", patch), symbol)


TUNABLE = "class K:;; n = OLD;; @classmethod;; def tune(cls, v): cls.n = v;;"
BEFORE = overrides.TAKERS[0]
SETTER = " @property;; def n(self): return self._n;; @n.setter;; def n(self, v):;;  if v < 0: raise ValueError;;  self._n = v"
OPTIONS = "class K:;; TABLE = {'m': 1, 'n': OLD};; def __init__(self, **kw):;;  "


@pytest.mark.parametrize(
    "source",
    [
        TUNABLE,
        TUNABLE + "def later(): K.tune(NEW)",
        TUNABLE + "if __name__ == '__main__':;; K.tune(NEW)",
        TUNABLE + "class Other:;; @classmethod;; def tune(cls, v): cls.n = v;;Other.tune(NEW)",
        TUNABLE + "for k in ('a', 'b'): setattr(K, k, NEW)",
        "class K:;; n = OLD;; def __init__(self, **kw): self.__dict__.update(kw)",
        "class K:;; n = OLD;; def __init__(self, **kw):;;  for k, v in kw.items(): setattr(self, k, v)",
        "class K:;; n = OLD;; def __init__(self, n=None):;;  if n is not None: self.n = n",
        "class K:;; n = OLD;; def __init__(self, n=None): self.n = n or self.n",
        "class K:;; n = OLD;; def __init__(self, **kw): self.n = kw.get('n', self.n)",
        "@dataclasses.dataclass;;class K:;; n: int = OLD;; def __post_init__(self):;;  if self.n < 1: self.n = 1",
        overrides.nested(BEFORE, "STORE", "if 'old' in data: data['n'] = data.pop('old')"),
        overrides.nested(BEFORE, "STORE", "for k, v in data.get('more', {}).items(): data[k] = v"),
        overrides.nested(BEFORE, "STORE", "data = {'m': NEW, **data}"),
        overrides.MODEL + overrides.FIELD,
        "class K:;; def __init__(self, n=OLD): self.n = n;;" + SETTER,
        "class K:;; def __init__(self, n=OLD): self.put(n);; def put(self, v): self.n = v",
        "class K:;; def __init__(self, n=OLD): self.__n = n;; @property;; def n(self): return self.__n",
        "class U: ...;;class K:;; def __init__(self, n=U): self.n = OLD if n is U else n",
        "class K:;; class U: ...;; def __init__(self, n=U):;;  self.n = OLD;;  if n != self.U: self.n = n",
        "class U: ...;;class K:;; def __init__(self, n=U): self.n = n if isinstance(n, (int, float)) else OLD",
        "class U:;; def __bool__(self): return False;;class K:;; def __init__(self, n=U()): self.n = n or OLD",
        "class K:;; def __init__(self, n=...): self.n = OLD if n is ... else n",
        "import threading;;class K(threading.Thread):;; def __init__(self):;;  super().__init__();;  self.n = OLD",
    ],
)  # fmt: skip
def test_what_leaves_the_default_alone_is_followed(source):
    files = written(source, 10)
    with oracle.imported(files) as package:
        assert oracle.default(package, "pkg.K.n") == 10
    reading = read(files, "pkg.K.n")
    assert reading.value == 10, reading.reason


@pytest.mark.parametrize(
    "body",
    [
        "for k, v in {**self.TABLE, **kw}.items(): setattr(self, k, v)",
        "for k, v in self.TABLE.items(): setattr(self, k, kw.get(k, v))",
        "for k in self.TABLE: setattr(self, k, kw.pop(k, self.TABLE[k]))",
        "t = dict(self.TABLE);;  t.update(kw);;  for k, v in t.items(): setattr(self, k, v)",
        "self.__dict__.update(self.TABLE);;  self.__dict__.update(kw)",
    ],
)
@pytest.mark.parametrize("symbol", ["pkg.K.n", "pkg.K(n)"])
def test_an_option_from_a_table(body, symbol):
    reading = read(written(OPTIONS + body, 10), symbol)
    assert reading.value == 10, reading.reason


def test_an_entry_that_no_keyword_overrides_is_no_parameter():
    files = written(OPTIONS + "for k, v in self.TABLE.items(): setattr(self, k, v)", 10)
    assert (read(files, "pkg.K.n").value, read(files, "pkg.K(n)").status) == (10, "unresolved")


MADE = "class K:;; def __init__(self, **kw):;;  self.n = OLD;;  "
TABLE = "class K:;; T = {'n': OLD};; def __init__(self):;;  "
SHARED = "T = {'n': OLD};;def table():;; return T;;class K:;; def __init__(self): self.n = T['n'];;"
MODEL = "from .b import before;;class K(pydantic.BaseModel):;; n: int = OLD;; @before;; def f(cls, d): return {'n': NEW, **d}"
READS = "import os;;class K:;; n = int(os.getenv('PKG_N', 'OLD'))"


@pytest.mark.parametrize(
    "files",
    [
        TUNABLE + "tune = K.tune;;tune(NEW)",
        "class K:;; n = OLD;;def get(): return K;;get().n = NEW",
        "D = OLD;;def load():;; global D;; D = NEW;;class K:;; def __init__(self):;;  load();;  self.n = D",
        SHARED + "table()['n'] = NEW",
        SHARED + "t = table();;t.update(n=NEW)",
        TABLE + "self.T.update(n=NEW);;  self.__dict__.update(self.T)",
        TABLE + "self.__dict__.update(self.T);;class S(K): ...;;S.T['n'] = NEW",
        MADE + "getattr(self, '_as_' + kw.get('m', 'a'))();; def _as_a(self): self.n = NEW",
        MADE + "{'a': self.a}['a']();; def a(self): self.n = NEW",
        MADE + "self['n'] = NEW;; def __setitem__(self, k, v): setattr(self, k, v)",
        MADE + "self.p = P(self);;class P:;; def __init__(self, k):;;  self.k = k;;  self.k.n = NEW",
        "class K:;; n = OLD;; def __new__(cls): return super().__new__(S);;class S(K): n = NEW",
        "class K:;; n = OLD;; def __init__(self): self.__class__ = S;;class S(K): n = NEW",
        "class B(pydantic.BaseModel):;; @classmethod;; def __pydantic_init_subclass__(cls):;;  cls.model_fields['n'].default = NEW;;  cls.model_rebuild(force=True);;class K(B):;; n: int = OLD",
        {INIT: MADE + "self.go();; from .b import go", "pkg/b.py": "def go(self): self.n = NEW"},
        {INIT: "from .a import K;;from . import b", "pkg/a.py": "class K: n = OLD", "pkg/b.py": "from .a import K;;from .c import go;;go(K)", "pkg/c.py": "def put(c): c.n = NEW;;def go(c): put(c)"},
        {INIT: "from .a import K;;from . import m0", "pkg/a.py": "class K: n = OLD", "pkg/m60.py": "from .a import K;;K.n = NEW"} | {f"pkg/m{n}.py": f"from . import m{n + 1}" for n in range(60)},
        {INIT: MODEL, "pkg/b.py": "before = pydantic.model_validator(mode='before')"},
        {INIT: MODEL, "pkg/b.py": "def before(f): return pydantic.model_validator(mode='before')(classmethod(f))"},
        {INIT: "from .a import K;;import importlib;;importlib.import_module('pkg.b')", "pkg/a.py": "class K: n = OLD", "pkg/b.py": "from .a import K;;K.n = NEW"},
        {INIT: "import os;;put = os.environ.setdefault;;put('PKG_N', 'NEW');;from .a import K", "pkg/a.py": READS},
        "import os;;class K:;; def __init__(self):;;  os.environ.setdefault('PKG_N', 'NEW');;  self.n = int(os.getenv('PKG_N', 'OLD'))",
    ],
)  # fmt: skip
def test_a_store_by_a_roundabout_way(files):
    assert not misread(files, "K.n")


FALLS_BACK = "class K:;; D = 1;; def __init__(self, n=None): self.n = n or self.D;; @classmethod;; def tune(cls, v): cls.D = v"
USES = (
    "import os;;D = 1;;T = {'n': 1};;def tune(v):;; global D;; D = v;;def K(n=None): return n or "
)


@pytest.mark.parametrize(
    ("defined", "patch"),
    [
        (FALLS_BACK, "a.K.tune(OLD)"),
        (FALLS_BACK, "a.K.D = OLD"),
        (USES + "D", "a.D = OLD"),
        (USES + "D", "a.tune(OLD)"),
        (USES + "T['n']", "a.T['n'] = OLD"),
        (USES + "int(os.getenv('PKG_N', '1'))", "import os;;os.environ.setdefault('PKG_N', 'OLD')"),
    ],
)
def test_a_patch_to_what_replaces_a_none_is_evidence(defined, patch):
    def answer(number, head=""):
        files = {INIT: f"{head}from . import a;;{patch}", "pkg/a.py": defined}
        return read(written(files, number), "pkg.a.K(n)").answer

    assert answer(10) == answer(10, head="OTHER = 1;;") != answer(50)
