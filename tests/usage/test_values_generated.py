"""Generated programs are run, and whatever reaches `probe(X)` must be among X's values."""

import os
import random
from collections import Counter
from contextlib import suppress
from pathlib import Path

import pytest

from probe.usage.project.evaluator import Evaluator
from probe.usage.project.layout import Project
from probe.usage.project.values import At, Constant, constants
from tests.locate import generator, oracle

PROGRAMS = int(os.environ.get("PROBE_TEST_PROGRAMS", "400"))
PRELUDE = """
LIMIT = {a}
SHARED = {{"limit": {b}}}
class Box:
    limit = {c}
    def __init__(self, limit=None):
        if limit is not None:
            self.limit = limit
    def raise_it(self):
        self.limit = {d}
class Kept:
    def __init__(self, limit={a}):
        self.limit = limit
def make(limit={b}, **more):
    return {{"limit": limit, **more}}
def relay(**given):
    return make(**given)
def tighten(config):
    config["limit"] = {c}
def pick(limit=None):
    if limit is None:
        limit = {d}
    return limit
"""
NUMBERS = (
    "{k}", "n", "m", "LIMIT", "n + {k}", "c['limit']", "d.get('limit', {k})", "SHARED['limit']",
    "o.limit", "p.limit", "pick()", "pick(n)", "n if flip() else m", "n or m", "max(n, {k})",
    "(n, m)[1]", "make(n)['limit']",
)  # fmt: skip
TABLES = (
    "{{'limit': {n}}}", "make()", "make({n})", "relay(limit={n})", "{{**c}}", "dict(d, limit={n})",
    "c", "d", "SHARED", "c.copy()", "c | {{'limit': {n}}}", "dict(limit={n})", "c if flip() else d",
)  # fmt: skip
OBJECTS = ("Box()", "Box({n})", "Kept()", "Kept(limit={n})", "o", "p")
STATEMENTS = (
    "n = {n}", "m = {n}", "n += 1", "n, m = m, n", "c = {t}", "d = {t}", "o = {o}", "p = {o}",
    "c['limit'] = {n}", "d.update(limit={n})", "c.update(d)", "d.setdefault('limit', {n})",
    "tighten(c)", "o.limit = {n}", "SHARED['limit'] = {n}", "c |= {{'limit': {n}}}",
)  # fmt: skip


def line(chance):
    def number():
        return chance.choice(NUMBERS).format(k=chance.randint(1, 99))

    parts = {"t": chance.choice(TABLES), "o": chance.choice(OBJECTS)}
    filled = {key: text.format(n=number()) for key, text in parts.items()}
    return chance.choice(STATEMENTS).format(n=number(), **filled), number()


def block(chance, indent, size):
    lines = []
    for _ in range(size):
        head = chance.choice(["if flip():", "for _ in range(2):", *[None] * 5])
        if head and len(indent) < 8:
            lines += [indent + head, *block(chance, indent + "    ", chance.randint(1, 2))]
        else:
            lines.append(indent + line(chance)[0])
    return lines


def program(chance):
    numbers = {name: chance.randint(100, 999) for name in "abcd"}
    indent = chance.choice(["", "    "])
    start = ["n = 1", "m = 2", "c = {'limit': 3}", "d = make()", "o = Box()", "p = Kept(4)"]
    body = [indent + each for each in start] + block(chance, indent, chance.randint(1, 4))
    body += [f"{indent}probe({line(chance)[1]})", *block(chance, indent, chance.randint(0, 1))]
    lines = ["def main():", *body, "main()"] if indent else body
    return PRELUDE.format(**numbers) + "\n".join(lines)


def seen_by_running(source):
    seen = set()
    for seed in range(6):
        flips = random.Random(seed)
        exec(source, {"probe": seen.add, "flip": lambda flips=flips: flips.random() < 0.5})
    return seen


def test_no_value_differs_from_running():
    exact = 0
    for seed in range(PROGRAMS):
        source = program(random.Random(seed))
        Path("app.py").write_text(source)
        project = Project([str(Path("app.py").resolve())])
        statement = list(project.search("probe"))[-1]
        found = Evaluator(project, {}).value(statement.calls[-1].args[0], At(statement))
        if all(isinstance(each, Constant) for each in found):
            told, seen = {each.value for each in found}, seen_by_running(source)
            assert seen <= told, f"seed {seed}: {seen} and not {told}\n{source}"
            exact += seen == told
    print(f"{exact} of {PROGRAMS} exact")
    assert exact > PROGRAMS * 0.6


def as_a_use(symbol):
    """Code that gives a symbol's default. The generated functions return their parameter."""
    path, _, parameter = symbol.partition("(")
    if not parameter:
        owner, _, name = path.rpartition(".")
        return f"{owner}().{name}" if owner[4:5].isupper() else path
    return f"{path}().{parameter[:-1]}" if path.rpartition(".")[2][0].isupper() else f"{path}()"


def by_running(files, uses):
    found = {}
    with suppress(Exception), oracle.imported(files) as package:
        for use in uses:
            with suppress(Exception):
                found[use] = eval(use, {"pkg": package})
    return {use: value for use, value in found.items() if type(value) is int}


@pytest.mark.filterwarnings("ignore:Field name")
def test_no_value_of_the_locators_packages_differs_from_running():
    uses, told, wrong = [as_a_use(f"pkg.{each}") for each in generator.SYMBOLS], Counter(), []
    Path("pkg").mkdir()
    for seed in range(PROGRAMS // 2):
        files = generator.package(random.Random(seed))
        seen = by_running(files, uses)
        files["app.py"] = "\n".join(["import pkg", *seen])
        for name, text in files.items():
            Path(name).write_text(text)
        project = Project(str(Path(name).resolve()) for name in files)
        reader, app = Evaluator(project, {}), project.files[str(Path("app.py").resolve())]
        for statement, (use, value) in zip(app.scope.body[1:], seen.items(), strict=True):
            values = reader.value(statement.node.value, At(statement))
            # A value that names its variable of the environment is only the fallback.
            found = (
                None if any(getattr(each, "env", None) for each in values) else constants(values)
            )
            told[found is not None] += 1
            if found is not None and value not in found:
                wrong.append((seed, use, value, found))
    print(told)
    assert not wrong
    assert told[True] > told[False]
