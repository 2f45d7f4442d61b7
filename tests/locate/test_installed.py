"""probe against `inspect`, over every plain default of the packages installed with the tests."""

import importlib
import inspect
import json
import math
import os
import subprocess
import sys
import sysconfig
import warnings
from collections import Counter
from pathlib import Path

import pytest

from probe.locate.engine.world import World
from probe.locate.queries import readings
from probe.locate.syntax.outcomes import NeedsDependency
from probe.locate.syntax.source import SourceCache
from probe.model.facts import BySymbol, Fact, Symbol
from tests.locate import oracle

SITE = Path(sysconfig.get_path("purelib"))
PACKAGES = os.environ.get(
    "PROBE_TEST_INSTALLED",
    "attr bs4 click hypothesis jinja2 jsonschema markdown_it packaging pydantic requests rich"
    " urllib3 yaml",
).split()


class Installed:
    package, version = "installed", "0"

    def __init__(self):
        files = (path for path in SITE.rglob("*") if path.suffix in (".py", ".pyi", ".so", ".pyd"))
        self.paths = {path.relative_to(SITE).as_posix() for path in files}
        self.folders = {p[:i] for p in self.paths for i, c in enumerate(p) if c == "/"}

    def stamp(self, path):
        return "installed"

    def read(self, path):
        return (SITE / path).read_bytes()


def is_plain(value):
    if type(value) is float:
        return math.isfinite(value)
    return type(value) in (int, str, bool, type(None))


def parameters(symbol, callee):
    try:
        taken = inspect.signature(callee).parameters
    except (TypeError, ValueError):
        return []
    return [(f"{symbol}({name})", each.default) for name, each in taken.items()]


def defaults_of(module):
    top = module.__name__.partition(".")[0]
    for name, value in list(vars(module).items()):
        symbol = f"{module.__name__}.{name}"
        if name.startswith("_"):
            continue
        yield symbol, value
        is_code = inspect.isfunction(value) or inspect.isclass(value)
        if not (
            (is_code and value.__module__ in (module.__name__, top))
            or (is_code and module.__name__ == top)
        ):
            continue
        yield from parameters(symbol, value)
        for member, held in vars(value).items() if inspect.isclass(value) else ():
            if not member.startswith("_"):
                yield f"{symbol}.{member}", held
                if inspect.isfunction(held) or isinstance(held, classmethod | staticmethod):
                    yield from parameters(f"{symbol}.{member}", getattr(value, member))


def inspected():
    warnings.simplefilter("ignore")
    found = {}
    for path in sorted(path for name in PACKAGES for path in (SITE / name).rglob("*.py")):
        parts = [
            each for each in path.relative_to(SITE).with_suffix("").parts if each != "__init__"
        ]
        if {"__main__", "tests", "extra", "contrib"} & set(parts):
            continue
        try:
            module = importlib.import_module(".".join(parts))
        except Exception:  # It is for another platform, or needs an optional dependency.
            continue
        found |= {symbol: value for symbol, value in defaults_of(module) if is_plain(value)}
    return found


def read(symbol, tree, sources):
    searched = set()
    while True:
        try:
            fact = Fact("fact", BySymbol((Symbol.parse(symbol),)))
            world = World([tree], sources, searched)
            world.wants_evidence = False  # Thousands of Nones, and only the value is compared.
            return readings.read(fact, world)
        except NeedsDependency as need:
            searched.add(need.module)


@pytest.mark.real
def test_no_reading_differs_from_inspect():
    # A fresh process, since this one has used some of the packages and changed their globals.
    command = [sys.executable, "-m", __name__]
    output = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, check=True)
    tree, sources = Installed(), SourceCache()
    counts, wrong = Counter(), []
    for symbol, expected in json.loads(output.stdout.splitlines()[-1]).items():
        reading = read(symbol, tree, sources)
        counts[verdict := oracle.verdict(reading, expected)] += 1
        if verdict == "wrong":
            wrong.append((symbol, expected, reading.value, reading.reason))
    print(dict(counts))
    assert not wrong
    assert counts["right"] > max(2000, 0.85 * counts.total())


if __name__ == "__main__":
    print(json.dumps(inspected()))
