"""What replaces a None: a number, nothing (None), or what cannot be told (DOUBT)."""

from textwrap import dedent, indent

import pytest

from probe import limits
from tests.locate.support import read

DOUBT = "may be replaced"
HEAD = """\
import os, time, logging, dataclasses, typing
from datetime import timedelta
from pydantic import BaseModel, model_validator
from elsewhere import run, settings
N = 20
def parse(text):
    return None if text is None else int(text)
def settle(n):
    if n is None:
        return 20
    return n
def in_ms(n):
    return n * 1000 if n is not None else None
def wait(limit=20):
    time.sleep(limit)
class Box:
    def __init__(self, size):
        self.size = size
"""


def outcome(reading):
    assert reading.status == "found", reading.reason
    return DOUBT if reading.replaced_by else reading.answer.applied


def package(source, **others):
    files = {"pkg/__init__.py": HEAD + dedent(source), "pkg/c.py": "M = 20"}
    return files | {f"pkg/{name}.py": dedent(text) for name, text in others.items()}


def function(body):
    return read(package("def f(limit=None, other=None):\n" + indent(body, "    ")), "pkg.f(limit)")


@pytest.mark.parametrize(
    "body",
    [
        "limit = limit or N",
        "if limit is None:\n    limit = 4 * 5",
        "if not limit:\n    limit = N\nprint(limit)",
        "run(anything=N if limit is None else limit)",
        "for _ in range(limit or 20):\n    pass",
        "deadline = time.time() + (limit or 20)\nrun(deadline if other else 5)",
        "if limit is None:\n    limit = os.getenv('LIMIT')\nif limit is None:\n    limit = N",
        "def inner():\n    from .c import M\n    real = limit if limit is not None else M",
        "return parse(limit) or 20",
        "return Box(limit or 20)",
        "pages = settle(limit)",
        "run(int(limit or '20'))",
        "n = 20\nif limit is not None:\n    n = limit\nrun(n)",
        "if limit is None:\n    return run(20)\nreturn run(limit)",
        "if limit:\n    wait(limit)\nelse:\n    wait()",
        "options = {}\nif limit is not None:\n    options['limit'] = limit\nwait(**options)",
        "options = {'limit': 20}\nif limit:\n    options.update(limit=limit)\n"
        "run(options['limit'])",
        "if limit is not None and limit < 1:\n    raise ValueError(limit)\nrun(limit or 20)",
        "run(limit if isinstance(limit, int) else 20)",
        "is_set = limit is not None\nrun(limit if is_set else 20)",
        "logging.info('limit: %s', limit)\nrun(limit or 20)",
        "if limit is None:\n    return other < 20\nif other < limit:\n    run()\nelse:\n    run(1)",
        "if not isinstance(limit, int):\n    return time.sleep(20)\ntime.sleep(limit)",
        "time.sleep(limit) if isinstance(limit, int) else time.sleep(20)",
        "a, b = limit or 20, 5\nrun(a, b)",
    ],
)
def test_a_number_that_every_use_gets_is_the_effective_value(body):
    reading = function(body)
    assert (reading.value, outcome(reading)) == (None, 20)


@pytest.mark.parametrize(
    "body",
    [
        "limit = limit or settings.limit",
        "limit = run(limit)\nlimit = limit or N",
        "run(limit)",
        "other.limit = limit",
        "if limit is not None:\n    other.limit = limit",
        "other['limit'] = limit",
        "if other.fast:\n    time.sleep(limit or 5)\nelse:\n    time.sleep(limit)",
        "if limit is None:\n    if other.fast:\n        limit = 5\n    else:\n        limit = 6",
        "if other:\n    limit = limit or 5\ntime.sleep(limit)",
        "time.sleep(limit or 5)\ntime.sleep(limit or 6)",
        "time.sleep(in_ms(limit) or 30)",
        "time.sleep(limit * 1000 if limit else 30000)",
        "time.sleep(limit if run(limit) else 30)",
        "total = (limit or 0) + 1",
        "limit = limit or float('inf')",
        "run(**locals())",
        "if limit is not None:\n    return run(other, limit)\nreturn settings()",
        "if limit is not None:\n    other.settimeout(limit)",
        "time.sleep(min(limit or 20, 10))",
        "time.sleep(limit or -1)",
        "global f\nf = settings.pick()\nreturn f(limit)",
        "free = run() if limit is None else limit - 1\nwhile free > 0:\n    free -= 1",
        "run(f'LIMIT {limit or 20}')",
        "time.sleep(limit or other.limit)",
        "n = other.limit or 5\nif limit:\n    n = limit\ntime.sleep(n)",
        "options = run()\nif limit:\n    options['limit'] = limit\nwait(**options)",
    ],
)
def test_anything_less_sure_gets_no_number(body):
    assert outcome(function(body)) == DOUBT


@pytest.mark.parametrize(
    "body",
    [
        "return limit",
        "if limit is None:\n    other = 5",
        "time.sleep(parse(limit))\ntime.sleep(5)",
        "wait(limit)",
        "if limit is not None and other > limit:\n    raise ValueError",
        "end = time.time() + limit if limit else None\ntime.sleep(end)",
        "print(f'{limit or 5}')",
        "return Box(limit)",
        "if limit and other:\n    error = settings.LimitError(limit)",
        "time.sleep(other.limit or limit)",
        "if limit is None:\n    return run()\ntime.sleep(limit)\nreturn f'gave up after {limit}'",
        "if limit is not None and other > limit:\n    raise ValueError\nif other > 20:\n    run()",
        "if limit is not None and limit < 1:\n    raise ValueError\n"
        "if limit:\n    time.sleep(limit)\ntime.sleep(20)",
        "time.sleep(limit)\nif other:\n    return f(limit, other - 1)",
        "time.sleep(other.limit if other.limit is not None else limit)",
    ],
)
def test_a_none_that_plainly_survives(body):
    assert outcome(function(body)) is None


@pytest.mark.parametrize(("other", "expected"), [("", None), ("def stop_after(): ...", DOUBT)])
def test_a_method_is_followed_where_the_object_may_come_from_elsewhere(other, expected):
    source = """
        class Executor:
            def stop_after(self, seconds):
                self._deadline = None if seconds is None else time.monotonic() + seconds
            def go(self):
                if self._deadline is not None and time.monotonic() > self._deadline:
                    raise TimeoutError
        def f(limit=None):
            if settings.resumes:
                executor = settings.executor
            else:
                executor = Executor()
            executor.stop_after(limit)
    """
    assert outcome(read(package(source, other=other), "pkg.f(limit)")) == expected


@pytest.mark.parametrize(("plain", "expected"), [("run()", None), ("time.sleep(20)", DOUBT)])
def test_another_function_may_run_in_the_place_of_the_one_with_the_limit(plain, expected):
    source = f"def plain(): {plain}\ndef f(limit=None): wait(limit) if limit else plain()"
    assert outcome(read(package(source), "pkg.f(limit)")) == expected


@pytest.mark.parametrize("depth", [3, limits.FUNCTIONS_FOLLOWED])
def test_giving_up_is_doubt(depth):
    chain = "".join(f"def f{at}(n=None): f{at + 1}(n)\n" for at in range(depth))
    source = f"{chain}def f{depth}(n): time.sleep(n)"
    assert outcome(read(package(source), "pkg.f0(n)")) == (None if depth == 3 else DOUBT)


@pytest.mark.parametrize(("path", "expected"), [("pkg/b.py", DOUBT), ("pkg/._b.py", None)])
def test_a_module_that_cannot_be_read_may_use_it(path, expected):
    files = package("class A:\n  def __init__(self, n=None): self.n = n") | {path: b"\0\xff"}
    assert outcome(read(files, "pkg.A(n)")) == expected


def test_a_variable_on_the_way_is_named():
    assert function("run(limit or os.getenv('LIMIT') or 20)").effective.env == "LIMIT"


STORES = "class A:;; def __init__(self, n=None): self.n = n;; "
FIELD = "@dataclasses.dataclass;;class A:;; n: int = None;; "
LOOPS = "def go(self):;;  if self.n and self.i > self.n: raise StopIteration;; "
DESCRIBES = "def describe(self): return {'n': self.n or 0};; "


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (STORES + DESCRIBES, None),
        (STORES + LOOPS + DESCRIBES, None),
        (STORES + "def __repr__(self):;;  n = self.n or 0;;  return f'{n}'", None),
        (STORES + "def go(self): return range(self.n or 20);; " + DESCRIBES, 20),
        (STORES + "def go(self): steps = self.n or 20", 20),
        (STORES + "def go(self): range(self.n or 20);; def stop(self): time.sleep(self.n)", DOUBT),
        (
            STORES
            + "def config(self): return {'n': self.n or 20};; def go(self): run(**self.config())",
            20,
        ),
        (STORES + "@property;; def m(self): return self.n;; def go(self): range(self.m or 20)", 20),
        (STORES + "def go(self): self.client.get(timeout=self.n)", DOUBT),
        (STORES + "def go(self): run(dataclasses.asdict(self))", DOUBT),
        (STORES + "def go(self): return [getattr(self, k) for k in ('a', 'b')]", None),
        (STORES + "def go(self): return [getattr(self, k) for k in ('a', 'n')]", DOUBT),
        (STORES + "def go(me, key): run(getattr(me, key))", DOUBT),
        (STORES + "pass;;class B(A):;; def go(self): range(self.n or 20)", DOUBT),
        (STORES + "pass;;class B:;; def go(self): range(self.n or 20)", None),
        (STORES + "pass;;def go(a: A): range(a.n or 20)", 20),
        (STORES + "pass;;def go(a): range(a.n or 20)", DOUBT),
        (STORES + "pass;;def go(a: Box): range(a.n or 20)", None),
        ("class A:;; n = 20;; def __init__(self, n=None):;;  if n is not None: self.n = n", 20),
        ("class A:;; def __init__(self, n=None): self._t = parse(n) or self.T;; T = 20", 20),
        ("class A:;; def __init__(self, **kw): self.n = kw.get('n') or 20", 20),
        (
            "class A:;; def __init__(self, n=None):;;  self.n = n;;  self._settle();;"
            " def _settle(self): self.n = self.n or 20;; " + LOOPS,
            20,
        ),
        (
            "class A:;; def __init__(self, n=None): self.n = n;; @property;;"
            " def n(self): return self._n;; @n.setter;; def n(self, v): self._n = v or 20",
            20,
        ),
        (
            "class B:;; def __init__(self, m=None): self.m = m or 20;;class A(B):;;"
            " def __init__(self, n=None): super().__init__(n)",
            20,
        ),
        (
            "class B:;; def __init__(self, t, spare=5): self.t, self.spare = t, spare;;"
            " def go(self): range(self.t or self.spare);;class A:;;"
            " def __init__(self, n=None): self.b = B(n, 7)",
            DOUBT,
        ),
        (FIELD + "def __post_init__(self):;;  if self.n is None: self.n = 20;; " + LOOPS, 20),
        (
            "class A(BaseModel):;; n: int = None;; @model_validator(mode='after');;"
            " def v(self):;;  self.n = self.n or 20;;  return self",
            20,
        ),
    ],
)
def test_a_stored_default_is_followed_to_its_uses(source, expected):
    assert outcome(read(package(source.replace(";;", "\n")), "pkg.A(n)")) == expected


@pytest.mark.parametrize("symbol", ["pkg.A.n", "pkg.A(n)"])
@pytest.mark.parametrize(("parameter", "expected"), [("config: A", 20), ("config", DOUBT)])
def test_a_use_in_another_module_counts(symbol, parameter, expected):
    runner = f"def go({parameter}):\n    return range(config.n or 20)"
    files = package(FIELD.replace(";;", "\n"), runner=runner)
    assert outcome(read(files, symbol)) == expected


@pytest.mark.parametrize(("passed", "value"), [("", 20), (", spare=7", 7), (", **run()", DOUBT)])
def test_a_replacement_may_be_another_parameter(passed, value):
    source = f"""
        class A:
            def get(self, limit=None):
                return self.send(limit=limit{passed})
            def send(self, limit=None, spare=20):
                limit = limit or spare
    """
    assert outcome(read(package(source), "pkg.A.get(limit)")) == value


@pytest.mark.parametrize(
    ("sentinel", "test"),
    [
        ("U = object()", "limit is U"),
        ("class U: ...", "limit is U"),
        ("class Unset: ...\nU = Unset()", "isinstance(limit, Unset)"),
        ("class Unset:\n  def __bool__(self): return False\nU = Unset()", "not limit"),
        ("U = object()\ndef is_given(x): return x is not U", "not is_given(limit)"),
    ],
)
@pytest.mark.parametrize("value", [20, None])
def test_a_sentinel_reads_as_what_replaces_it(sentinel, test, value):
    body = f"def f(limit=U):\n  if {test}:\n    limit = {value}\n  time.sleep(limit)"
    reading = read(package(f"{sentinel}\n{body}"), "pkg.f(limit)")
    assert (outcome(reading), reading.value, bool(reading.sentinel)) == (value, value, True)


@pytest.mark.parametrize(
    "body", ["run(limit)", "if limit is not U: run(limit)", "run(run() if limit is U else limit)"]
)
def test_any_other_object_stays_unresolved(body):
    reading = read(package(f"U = object()\ndef f(limit=U):\n  {body}"), "pkg.f(limit)")
    assert (reading.status, reading.effective) == ("unresolved", None)


USES = "\ndef f(limit=None): run(limit or {})"


@pytest.mark.parametrize(
    "source",
    [
        "D = timedelta(seconds=@)" + USES.format("D"),
        "S = @\nD = timedelta(seconds=S)" + USES.format("D"),
        "from .d import D" + USES.format("D"),
        "from .d import *" + USES.format("D"),
        "from . import d" + USES.format("d.D"),
        "D = run(@)" + USES.format("D"),
        "D = settings()\nD.steps = @" + USES.format("D.steps"),
        "class S(BaseModel):\n  steps: int = @\ndef load(): return S(**settings())"
        + USES.format("load().steps"),
        "def load():\n  for _ in run(): return @" + USES.format("load()"),
        "def f(limit=None):\n  d = run(@)\n  run(limit or d)",
        "def f(limit=None): run(run(limit) or @)",
        "def f(fast, limit=None): run((limit or @) if fast else limit)",
        "class f:\n  def __init__(self, limit=None):\n    self.d = run(@)\n"
        "    self.n = limit or self.d",
        "def g(n): time.sleep(n or @)\ndef f(limit=None): run(target=g, args=(limit,))",
        "def g(limit=@): run(limit)\ndef f(limit=None):\n  given = run(locals())\n  g(**given)",
        "class C:\n  def __init__(self, d=1): self.d = d\n  def go(self, n): run(n or self.d)\n"
        "def f(limit=None):\n  c = C(d=@)\n  c.go(limit)",
        "D = run('defaults.json')" + USES.format("D['steps']"),
        "D = {}\ndef add(k, v): D[k] = v\nadd('steps', @)" + USES.format("D['steps']"),
        "D = {'a': {'steps': run(@)}, 'steps': 1}" + USES.format("D['a']['steps']"),
        "D = {'a': {'steps': run(@)}, 'steps': 1}" + USES.format("D[run()]['steps']"),
    ],
)
def test_the_evidence_holds_the_constants_and_not_the_layout(source):
    def answer(number, head=""):
        files = package(
            head + source.replace("@", number), d=f"{head}import x\nD = x.Timeout({number})"
        )
        files["pkg/defaults.json"] = f'{{"steps": {number.strip("()")}}}'
        return read(files, "pkg.f(limit)").answer

    assert answer("60").replaced
    assert answer("60") == answer("(\n60\n)", head="\n\n# moved\nUNRELATED = 1\n")
    assert answer("60") != answer("600")


def answer_of(source):
    return read(package(source), "pkg.f(limit)").answer


def test_the_evidence_leaves_out_the_rest_of_a_table():
    source = "D = {'steps': run(), 'colour': %r}" + USES.format("D['steps']")
    assert answer_of(source % "red") == answer_of(source % "blue")


def test_where_a_none_goes_out_of_sight_is_evidence():
    bodies = ("time.sleep(limit)", "other.get(limit=limit)", "other.post(limit=limit)")
    plain, got, posted = (answer_of(f"import other\ndef f(limit=None): {each}") for each in bodies)
    assert plain != got != posted
    assert got == answer_of("import other\ndef f(limit=None): other.get('/', limit=limit)")


@pytest.mark.parametrize(
    ("applied", "expected"),
    [
        ("os.environ['LIMIT'] = str(limit)", DOUBT),
        ("os.putenv('LIMIT', str(limit))", DOUBT),
        ("held += ['-m', str(limit)]", DOUBT),
        ("held.append(f'-m{limit}')", DOUBT),
        ("held.execute(f'set timeout {limit}')", DOUBT),
        ("held.settimeout(limit / 1000)", DOUBT),
        ("held[run()] = limit", DOUBT),
        ("print(f'at most {limit}')", None),
        ("held.print(f'at most {limit}')", None),
        ("if run() > limit: held.append(f'over {limit}')", None),
    ],
)
def test_a_value_applied_only_when_given_leaves_some_other_limit(applied, expected):
    source = f"import os\ndef f(held, limit=None):\n  if limit is not None:\n    {applied}"
    assert outcome(read(package(source), "pkg.f(limit)")) == expected


def test_a_method_of_an_object_that_has_no_name():
    assert outcome(function("(other or run).start(limit)")) == DOUBT
