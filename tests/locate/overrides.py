"""Ways to change a default behind its declaration, for the generator and for a table test.

Each turns OLD into NEW in `n` or `N`. `;;` stands for a new line, and a space for an indent.
"""

# ruff: noqa: E501

HEADER = """\
import os, sys, dataclasses, functools, typing, attrs, pydantic, pydantic.v1
"""
LOOP = "for k, v in {'n': NEW}.items():"

# In the body of a class with an attribute `n`, and then what runs on import.
METHODS = [
    ("@classmethod;;def tune(cls, v): cls.n = v", "K.tune(NEW)"),
    ("@classmethod;;def tune(cls, v): setattr(cls, 'n', v)", "K.tune(NEW)"),
    (
        "@classmethod;;def tune(c, **kw):;; for k, v in kw.items(): setattr(c, k, v)",
        "K.tune(n=NEW)",
    ),
    ("@classmethod;;def tune(cls, k, v): setattr(cls, k, v)", "K.tune('n', NEW)"),
    ("@classmethod;;def tune(cls): cls.put();;@classmethod;;def put(cls): cls.n = NEW", "K.tune()"),
    ("@classmethod;;def tune(cls, v): cls.n = v", "t = K.tune;;t(NEW)"),
    (
        "@classmethod;;def tune(cls, v): cls.n = v",
        "def go(): K.tune(NEW);;def begin(): go();;begin()",
    ),
    ("@classmethod;;def tune(cls, v): cls.n = v", "_ = [K.tune(v) for v in (NEW,)]"),
    ("@classmethod;;def tune(cls, v): cls.n = v", "functools.partial(K.tune, NEW)()"),
    ("@classmethod;;def tune(cls, v): cls.n = v", "getattr(K, 'tune')(NEW)"),
    ("@classmethod;;def tune(cls, v): cls.n = v", "for c in (K,): c.tune(NEW)"),
    ("@classmethod;;def update(cls, v): cls.n = v", "K.update(NEW)"),
    ("@staticmethod;;def tune(): K.n = NEW", "K.tune()"),
    ("def tune(self): type(self).n = NEW", "K().tune()"),
    ("def tune(self): self.__class__.n = NEW", "o = K();;o.tune()"),
    ("def __init__(self): type(self).n = NEW", ""),
    ("def __init_subclass__(cls): K.n = NEW", "class Sub(K): ..."),
]
# After the class.
PATCHES = [
    "K.n = NEW",
    "setattr(K, 'n', NEW)",
    f"{LOOP} setattr(K, k, v)",
    "for k in ('m', 'n'): setattr(K, k, NEW)",
    "setattr(K, 'N'.lower(), NEW)",
    "type.__setattr__(K, 'n', NEW)",
    "def put(c, **kw):;; for k in kw: setattr(c, k, kw[k]);;put(K, n=NEW)",
    "def put(c): c.n = NEW;;def go(c): put(c);;go(K)",
    "def go():;; c = K;; c.n = NEW;;go()",
    "class Tuner:;; def go(self): K.n = NEW;;Tuner().go()",
    "class Tuner:;; def go(self, c): c.n = NEW;;t = Tuner();;t.go(K)",
    "class Tuner:;; def __init__(self, c): self.c = c;; def go(self): self.c.n = NEW;;Tuner(K).go()",
    "class Tuner:;; def __enter__(self): K.n = NEW;; def __exit__(self, *a): ...;;with Tuner(): pass",
    "class Tuner:;; def __call__(self): K.n = NEW;;Tuner()()",
    "def now(f): f();;@now;;def go(): K.n = NEW",
    "go = lambda: setattr(K, 'n', NEW);;go()",
    "def go(): K.n = NEW;;for step in [go]: step()",
    "def go(): K.n = NEW;;STEPS = [go];;for step in STEPS: step()",
    "ALL = {'k': K};;ALL['k'].n = NEW",
    "ALL = [];;ALL.append(K);;for c in ALL: c.n = NEW",
    "Other = K;;Other.n = NEW",
]
# After `N = OLD`, in its own module.
GLOBALS = [
    "def go():;; global N;; N = NEW;;go()",
    "class Tuner:;; @classmethod;; def go(cls):;;  global N;;  N = NEW;;Tuner.go()",
    "class Tuner:;; def go(self):;;  global N;;  N = NEW;;t = Tuner();;t.go()",
    "def go(**kw): globals().update(kw);;go(N=NEW)",
    "class Tuner:;; def go(self, k): globals()[k] = NEW;;Tuner().go('N')",
    "def go(m): m.N = NEW;;go(sys.modules[__name__])",
    "me = sys.modules[__name__];;me.N = NEW",
    "vars(sys.modules[__name__]).update(N=NEW)",
]
# In a constructor or a hook. The second part is in the class, and the third before it.
STORES = [
    ("self.__dict__.update(n=NEW)", "", ""),
    ("self.__dict__.update({'n': NEW})", "", ""),
    ("self.__dict__.update(TABLE)", "", "TABLE = {'n': NEW}"),
    ("self.__dict__.update(**table())", "", "def table(): return dict(n=NEW)"),
    ("self.__dict__.update(zip(['n'], [NEW]))", "", ""),
    ("self.__dict__['n'] = NEW", "", ""),
    ("self.__dict__ |= {'n': NEW}", "", ""),
    ("vars(self).update(n=NEW)", "", ""),
    ("d = vars(self);;d['n'] = NEW", "", ""),
    ("t = {};;t['n'] = NEW;;vars(self).update(t)", "", ""),
    (f"{LOOP} setattr(self, k, v)", "", ""),
    ("for k, v in TABLE: object.__setattr__(self, k, v)", "", "TABLE = [('n', NEW)]"),
    ("for k in self.table(): setattr(self, k, NEW)", "def table(self): yield 'n'", ""),
    ("for k in ('_n',): setattr(self, k[1:], NEW)", "", ""),
    ("for k in 'm n'.split()[1:]: setattr(self, k, NEW)", "", ""),
    (
        "for k, v in vars(Preset).items():;; if k[0] != '_': setattr(self, k, v)",
        "",
        "class Preset: n = NEW",
    ),
    ("[setattr(self, k, v) for k, v in TABLE.items()]", "", "TABLE = {'n': NEW}"),
    ("object.__setattr__(self, 'n', NEW)", "", ""),
    ("self.__setattr__('n', NEW)", "", ""),
    ("self.put()", "def put(self): self.n = NEW", ""),
    ("self.put(n=NEW)", "def put(self, **kw): self.__dict__.update(kw)", ""),
    (
        "self.a()",
        "def a(self): self.b();;def b(self): self.c();;def c(self): self.d();;def d(self): self.n = NEW",
        "",
    ),
    ("put(self, 'n')", "", "def put(o, k): setattr(o, k, NEW)"),
    ("put(self.__dict__)", "", "def put(d): d['n'] = NEW"),
    ("Tuner().put(self)", "", "class Tuner:;; def put(self, o): o.n = NEW"),
    ("_ = Tuner(self)", "", "class Tuner:;; def __init__(self, o):;;  o.n = NEW"),
    ("def put(): self.n = NEW;;put()", "", ""),
    ("for step in (self.put,): step()", "def put(self): self.n = NEW", ""),
    ("self.put()", "put = fill", "def fill(o): o.n = NEW"),
    ("me = self;;me.n = NEW", "", ""),
    ("_, self.n = 0, NEW", "", ""),
    ("if os.getpid(): self.n = NEW", "", ""),
    ("try: self.n = NEW;;except KeyError: pass", "", ""),
]
# A class whose constructor or hook has the body STORE.
MAKERS = [
    "class K:;; n = OLD;; def __init__(self):;;  STORE",
    "class K:;; def __init__(self, n=OLD):;;  self.n = n;;  STORE",
    "class K:;; n = OLD;; def __new__(cls):;;  self = super().__new__(cls);;  STORE;;  return self",
    "@dataclasses.dataclass;;class K:;; n: int = OLD;; def __post_init__(self):;;  STORE",
    "@attrs.define(slots=False);;class K:;; n: int = OLD;; def __attrs_post_init__(self):;;  STORE",
    "class K(pydantic.BaseModel):;; n: int = OLD;; def model_post_init(self, _):;;  STORE",
    "class K(pydantic.BaseModel):;; n: int = OLD;; def __init__(self, **kw):;;  super().__init__(**kw);;  STORE",
    "class K(pydantic.BaseModel):;; n: int = OLD;; @pydantic.model_validator(mode='after');; def v(self):;;  STORE;;  return self",
    "class K(pydantic.BaseModel):;; n: int = OLD;; @pydantic.model_validator(mode='wrap');; @classmethod;; def v(cls, data, handler):;;  self = handler(data);;  STORE;;  return self",
]
# Ways to put `n` into `data`. The second part comes before the class.
SUPPLIES = [
    ("data = {**data, 'n': NEW}", ""),
    ("data = {'n': NEW} | data", ""),
    ("data = dict(data, n=NEW)", ""),
    ("data = {**TABLE, **data}", "TABLE = {'n': NEW}"),
    ("data.update(n=NEW)", ""),
    ("data.setdefault('n', NEW)", ""),
    ("if 'n' not in data: data['n'] = NEW", ""),
    ("if data.get('n') is None: data['n'] = NEW", ""),
    ("data['m'] = 1;;if 'm' in data: data['n'] = NEW", ""),
    (f"{LOOP} data.setdefault(k, v)", ""),
    ("fill(data)", "def fill(d): d['n'] = NEW"),
    ("data = filled(data)", "def filled(d): return {'n': NEW, **d}"),
]
MODEL = "class K(pydantic.BaseModel):;; n: int = OLD;; "
OLD_MODEL = MODEL.replace("pydantic", "pydantic.v1")
TAKERS = [
    MODEL + "@pydantic.model_validator(mode='before');; @classmethod;; def v(cls, data):;;  STORE;;  return data",
    MODEL + "@pydantic.model_validator(mode='wrap');; @classmethod;; def v(cls, data, handler):;;  STORE;;  return handler(data)",
    MODEL + "def __init__(self, **data):;;  STORE;;  super().__init__(**data)",
    OLD_MODEL + "@pydantic.v1.root_validator(pre=True, allow_reuse=True);; def v(cls, data):;;  STORE;;  return data",
]  # fmt: skip
FIELD = "@pydantic.field_validator('n');; @classmethod;; def v(cls, x): return NEW"
WHOLE = [
    "def fill(cls, d): return {'n': NEW, **d};;" + MODEL + "_v = pydantic.model_validator(mode='before')(classmethod(fill))",
    "from pydantic import model_validator as mv;;" + MODEL + "@mv(mode='before');; @classmethod;; def v(cls, d): return {'n': NEW, **d}",
    "class K(pydantic.v1.BaseSettings):;; n: int = OLD;; class Config: env_prefix = 'PROBE_TEST_';;os.environ['PROBE_TEST_N'] = 'NEW'",
    "class K:;; n = OLD;; T = {};; def __init__(self): vars(self).update(self.T);; @classmethod;; def tune(cls, **kw): cls.T.update(kw);;K.tune(n=NEW)",
    "class K:;; n = OLD;;def init(self): self.n = NEW;;K.__init__ = init",
    OLD_MODEL + "@pydantic.v1.root_validator(allow_reuse=True);; def v(cls, data): return {**data, 'n': NEW}",
    OLD_MODEL + "@pydantic.v1.validator('n', pre=True, always=True, allow_reuse=True);; def v(cls, x): return NEW",
    OLD_MODEL + "class Config: validate_all = True;; @pydantic.v1.validator('*', pre=True, allow_reuse=True);; def v(cls, x): return NEW",
    MODEL.replace("int = OLD", "object = pydantic.Field(OLD, validate_default=True)") + FIELD,
    "SHARED = {'validate_default': True};;" + MODEL.replace("int", "object") + "model_config = SHARED;; " + FIELD,
    "class Base(pydantic.BaseModel):;; n: object = OLD;;class K(Base, validate_default=True):;; " + FIELD,
    "class K(pydantic.BaseModel, validate_default=True):;; n: typing.Annotated[int, pydantic.BeforeValidator(lambda x: NEW)] = OLD",
    MODEL + "@classmethod;; def tune(cls):;;  f = cls.model_fields['n'];;  f.default = NEW;;  cls.model_rebuild(force=True);;K.tune()",
    "class K:;; def __init__(self, n=OLD): self.n = n;; @classmethod;; def tune(cls): cls.__init__.__defaults__ = (NEW,);;K.tune()",
    "def preset(t):;; def go(c):;;  for k in t: setattr(c, k, t[k]);;  return c;; return go;;TABLE = {'n': NEW};;@preset(TABLE);;class K:;; n = OLD",
    "TABLE = {'n': NEW};;class Meta(type):;; def __call__(cls):;;  o = super().__call__();;  vars(o).update(TABLE);;  return o;;class K(metaclass=Meta):;; n = OLD",
    "@attrs.define;;class K:;; n: int = attrs.field(default=OLD);; @n.validator;; def v(self, *a): object.__setattr__(self, 'n', NEW)",
]  # fmt: skip
VARIABLE = "PROBE_TEST_SET"
SETS_VARIABLE = [
    "os.environ.setdefault('VAR', 'NEW')",
    "os.environ['VAR'] = 'NEW'",
    "os.environ.update(VAR='NEW')",
    "os.environ.update({'VAR': 'NEW'})",
    "os.environ |= {'VAR': 'NEW'}",
    "for k, v in {'VAR': 'NEW'}.items(): os.environ.setdefault(k, v)",
    "KEY = 'VAR';;os.environ[KEY] = 'NEW'",
    "os.environ['PROBE_' + 'test_set'.upper()] = 'NEW'",
    "from os import environ as env;;env['VAR'] = 'NEW'",
    "env = os.environ;;env['VAR'] = 'NEW'",
    "def put(k, v): os.environ[k] = v;;put('VAR', 'NEW')",
    "def put(e): e['VAR'] = 'NEW';;put(os.environ)",
    "class Env:;; def put(self): os.environ['VAR'] = 'NEW';;Env().put()",
]
READS_VARIABLE = [
    "N = int(os.getenv('VAR', 'OLD'))",
    "N = int(os.environ['VAR']) if 'VAR' in os.environ else OLD",
    "try: N = int(os.environ['VAR']);;except KeyError: N = OLD",
]
GUARDS = [
    "if __name__ != '__main__':;; CODE",
    "if __name__ == '__main__':;; pass;;else:;; CODE",
    "if not __name__ == '__main__':;; CODE",
    "if __name__ not in ('__main__', '__mp_main__'):;; CODE",
    "if '__main__' not in __name__:;; CODE",
    "if __name__ == '__main__' or os.getpid():;; CODE",
    "if __name__ in ('__main__', __name__):;; CODE",
]


def nested(outer, mark, inner):
    """Puts lines in the place of a mark, with its indent."""
    line = next(each for each in outer.split(";;") if each.strip() == mark)
    return outer.replace(mark, inner.replace(";;", ";;" + line.removesuffix(mark)))


def with_members(cls, members):
    return f"{cls};; {members.replace(';;', ';; ')}" if members else cls


def classes():
    """Modules that define `K`."""
    for maker in MAKERS:
        for store, members, before in STORES:
            yield f"{before};;{with_members(nested(maker, 'STORE', store), members)}"
    for taker in TAKERS:
        for store, before in SUPPLIES:
            yield f"{before};;{nested(taker, 'STORE', store)}"
    yield from WHOLE


def patches():
    """A definition of `K`, and code that changes it from any module."""
    plain = "class K:;; n = OLD"
    yield from ((with_members(plain, members), call or "pass") for members, call in METHODS)
    yield from ((plain, patch) for patch in PATCHES)


def source(text, old, new):
    for mark, value in {"OLD": old, "NEW": new, "VAR": VARIABLE, ";;": "\n"}.items():
        text = text.replace(mark, str(value))
    return text
