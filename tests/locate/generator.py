"""Small random packages. Few names are used, so that they collide, shadow and go missing."""

from textwrap import indent

from tests.locate import overrides

MODULES = ["a", "b", "c"]
CONSTANTS = ["N", "M", "_P"]
CLASSES = ["A", "B", "C", "D"]
OVERRIDDEN = list(overrides.classes())
PATCHES = list(overrides.patches())
HEADER = """\
import os, sys, enum, functools, dataclasses, typing, attrs, pydantic, pydantic.v1, datetime
from typing import TYPE_CHECKING
def keep(f):
    @functools.wraps(f)
    def wrapper(*args, **kwargs): return f(*args, **kwargs)
    return wrapper
"""
SYMBOLS = [
    *CONSTANTS,
    "f(n)",
    "g(n)",
    *(f"{name}{part}" for name in [*CLASSES, "K"] for part in (".n", "(n)")),
]


class Writer:
    """Writes one module, mostly out of names that it has bound already."""

    def __init__(self, random, earlier):
        self.random, self.earlier = random, earlier
        self.bound = set()
        self.kinds = {}

    def pick(self, *choices):
        choice = self.random.choice(choices)
        return choice() if callable(choice) else choice

    def number(self):
        return str(self.random.randrange(1, 1000))

    def known(self, names):
        return [name for name in names if name in self.bound]

    def atom(self):
        return self.pick(self.number, *self.known(CONSTANTS))

    def expression(self):
        x, y = self.atom(), self.atom()
        return self.pick(
            *[x] * 12,
            f"({x} {self.pick('+', '-', '*', '//', '%', '/')} {self.number()})",
            f"({x} if {y} > 500 else -{y})",
            f"({self.pick('0', 'None', y)} {self.pick('or', 'and')} {x} or 1)",
            f"{self.pick('min', 'max')}({x}, {y})",
            f"int(os.environ.get('PROBE_TEST_UNSET', '{self.number()}'))",
            f"{{'k': {x}, 'j': {y}}}{self.pick('[%r]', '.get(%r)') % self.pick('k', 'j')}",
            f"({x}, {y})[{self.pick(0, 1, -1)}]",
            f"datetime.timedelta(minutes={x}, seconds={y}).total_seconds()",
        )

    def assignment(self):
        name, value = self.pick(*CONSTANTS), self.expression()
        rebinding = [f"{name} += {value}"] if name in self.bound else []
        self.bound.add(name)
        return self.pick(
            f"{name} = {value}", f"{name}: int = {value}", f"_, {name} = 0, {value}", *rebinding
        )

    def branch(self):
        test = self.pick("TYPE_CHECKING", "True", "sys.platform == 'x'", f"{self.atom()} > 500")
        before = set(self.bound)
        body = self.assignment()
        self.bound = set(before)
        other = self.assignment()
        self.bound = before
        risk = self.pick("pass", "import not_installed", "os.environ['PROBE_TEST_UNSET']", "1 / 0")
        return self.pick(
            f"if {test}:\n    {body}",
            f"if {test}:\n    {body}\nelse:\n    {other}",
            f"try:\n    {risk}\n    {body}\nexcept Exception:\n    {other}",
            f"try:\n    {body}\n    {risk}\nexcept Exception:\n    pass\nelse:\n    {other}",
            f"for _ in range({self.pick(0, 2)}):\n    {body}",
        )

    def indirect(self):
        name, x, y = self.pick(*CONSTANTS), self.expression(), self.atom()
        self.bound.add(name)
        return self.pick(
            f"def h(v={x}):\n    return v + {y}\n{name} = h({self.pick('', self.number)})",
            f"def h():\n    global {name}\n    {name} = {x}\n{name} = 1\n{self.pick('h()', '')}",
            f"T = {{'k': {x}}}\n{self.pick('', '', f'T.update(k={y})')}\n{name} = T['k']",
            f"try:\n    {name} = int(os.environ['PROBE_TEST_UNSET'])\n"
            f"except KeyError:\n    {name} = {x}",
            f"class E(enum.Enum):\n    K = {x}\n{name} = E.K.value",
            f"@dataclasses.dataclass(frozen=True)\nclass S:\n    k: int = {x}\n"
            f"S0 = S({self.pick('', y, f'k={y}')})\n{name} = S0.k",
        )

    def importing(self):
        if self.random.random() < 0.05:
            return f"from .{self.pick(*MODULES)} import *"
        if not self.earlier:
            return self.assignment()
        module, other = self.random.choice(list(self.earlier.items()))
        name = self.pick(*sorted(other.bound))
        alias = self.pick(*CONSTANTS) if name in CONSTANTS else name
        if self.random.random() < 0.4:
            self.bound |= other.exported
            self.kinds |= {k: kind for k, kind in other.kinds.items() if k in other.exported}
            return f"from .{module} import *"
        patch = f"from . import {module}\n{module}.{self.pick(*CONSTANTS)} = {self.number()}\n"
        self.bound.add(alias)
        self.kinds[alias] = other.kinds.get(name)
        return self.pick("", "", "", patch) + self.pick(
            f"from .{module} import {name} as {alias}",
            f"import pkg.{module} as z\n{alias} = z.{name}",
        )

    def function(self):
        x = self.expression()
        decorator = self.pick("", "", "@keep\n", "@functools.cache\n")
        if "f" not in self.bound or self.random.random() < 0.3:
            self.bound.add("f")
            return f"{decorator}def f({self.pick('', '*, ', 'm=1, ')}n={x}): return n"
        self.bound.add("g")
        first = self.pick("pass", "pass", f"kw.setdefault('n', {x})", f"return kw.pop('n', {x})")
        return self.pick(
            f"{decorator}def g(**kw):\n    {first}\n    return f(**kw)",
            f"g = functools.partial(f, {self.pick('', f'n={x}')})",
        )

    def members(self, kind):
        x = self.expression()
        plain = [f"n: int = {x}", f"n: int = {x}", "m: int = 0"]
        if kind == "plain":
            return self.pick(
                "pass",
                f"n = {x}",
                f"N = {self.number()}\ndef __init__(self, n=N): self.n = n",
                f"def __init__(self, n={x}): self.n = n",
                "def __init__(self, **kw): super().__init__(**kw)",
                f"def __init__(self):\n    super().__init__()\n    self.n = {x}",
            )
        field = {"dataclass": "dataclasses.field", "model": "pydantic.Field"}.get(kind)
        if field:
            made = [
                f"n: int = {field}(default={x})",
                f"n: int = {field}(default_factory=lambda: {x})",
            ]
            return self.pick(*plain, *made, "n: int")
        if kind == "attrs":
            return self.pick(*plain, f"n: int = attrs.field(default={x})")
        return self.pick(*plain)

    def definition(self):
        name = self.pick(*CLASSES)
        known = [
            each for each in self.known(CLASSES) if self.kinds.get(each) not in (None, "tuple")
        ]
        kind = self.pick("plain", "plain", "dataclass", "model", "attrs", "tuple")
        kind = self.kinds[self.pick(*known)] if known and self.random.random() < 0.7 else kind
        alike = [each for each in known if self.kinds[each] == kind]
        bases = self.random.sample(alike, min(len(alike), self.pick(1, 1, 2)))
        root = {"model": "pydantic.BaseModel", "tuple": "typing.NamedTuple"}.get(kind, "")
        mark = {"dataclass": "@dataclasses.dataclass\n", "attrs": "@attrs.define(slots=False)\n"}
        decorator = "" if bases and self.random.random() < 0.15 else mark.get(kind, "")
        body = indent(self.members(kind if decorator or root else "plain"), "    ")
        patch = f"\n{name}.n = {self.number()}" if self.random.random() < 0.05 else ""
        self.bound.add(name)
        self.kinds[name] = kind
        return f"{decorator}class {name}({', '.join(bases) or root}):\n{body}{patch}"

    def guarded(self, code):
        skipped = "if __name__ == '__main__':;; CODE"
        guard = self.pick("CODE", "CODE", "CODE", skipped, lambda: self.pick(*overrides.GUARDS))
        return overrides.nested(guard, "CODE", code)

    def override(self):
        """A default that other code changes, or would if it ran."""
        old = self.pick(self.expression, self.expression, "None")
        definition, patch = self.pick(*PATCHES)
        setter = self.guarded(self.pick(*overrides.SETS_VARIABLE))
        options = [
            ("K", self.pick(*OVERRIDDEN)),
            ("K", definition),
            ("K", f"{definition};;{self.guarded(patch)}"),
            ("N", f"N = OLD;;{self.guarded(self.pick(*overrides.GLOBALS))}"),
            ("N", self.pick(*overrides.READS_VARIABLE).replace("OLD", self.number())),
            (None, setter),
        ]
        if "K" in self.bound:
            options += [(None, self.guarded(self.pick(*overrides.PATCHES)))] * 3
        name, code = self.pick(*options)
        self.bound |= {name} - {None}
        return overrides.source(code, old, self.number())

    def module(self):
        kinds = [self.assignment, self.branch, self.indirect, self.function, self.override]
        kinds += [self.importing] * 3 + [self.definition] * 3
        parts = [HEADER, self.assignment(), *(self.pick(*kinds) for _ in range(7))]
        self.exported = self.bound - {"_P"}
        if self.random.random() < 0.3:
            self.exported = set(self.random.sample(sorted(self.bound), len(self.bound) // 2))
            parts.append(f"__all__ = {sorted(self.exported)}")
        return "\n".join(parts)


def package(random):
    writers, files = {}, {}
    for name in [*MODULES, "__init__"]:
        writer = Writer(random, dict(writers))
        files[f"pkg/{name}.py"] = writer.module()
        writers[name] = writer
    return files
