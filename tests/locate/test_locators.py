"""Several symbols, dependencies, subclasses and patterns."""

import pytest

from probe.locate.engine.outcomes import NeedsDependency
from probe.locate.engine.sources import Sources
from probe.locate.engine.world import World
from probe.locate.queries import readings
from probe.model.facts import ByPattern, BySubclasses, BySymbol, Fact, Symbol
from probe.model.readings import Origin
from tests.locate.support import Tree, read


@pytest.mark.parametrize(
    ("source", "status", "value"),
    [
        ("NEW = 1\nOLD = 2", "found", 1),
        ("OLD = 2", "found", 2),
        ("NEW = make()\nOLD = 2", "unresolved", None),
        ("", "absent", None),
    ],
)
def test_only_a_sure_absence_moves_on_to_the_next_symbol(source, status, value):
    reading = read(source, BySymbol((Symbol.parse("pkg.NEW"), Symbol.parse("pkg.OLD"))))
    assert (reading.status, reading.value) == (status, value)


@pytest.mark.parametrize(("releases", "value"), [("<2", 1), (">=2", None)])
def test_a_symbol_limited_to_some_releases(releases, value):
    assert read("N = 1", BySymbol((Symbol.parse("pkg.N", releases),))).value == value


@pytest.mark.parametrize("module", ["other", "pkg.shared"])
def test_a_dependency_is_asked_for_and_named(module):
    own = Tree({"pkg/a.py": f"from {module} import N"})
    fact = Fact("n", BySymbol((Symbol.parse("pkg.a.N"),)))
    with pytest.raises(NeedsDependency) as need:
        readings.read(fact, World([own], Sources()))
    assert need.value.module == module
    assert readings.read(fact, World([own], Sources(), {module})).status == "unresolved"
    dependency = Tree({module.replace(".", "/") + ".py": "N = 7"}, "dep", "2.0")
    reading = readings.read(fact, World([own, dependency], Sources()))
    assert (reading.value, reading.origin) == (7, Origin("dep", "2.0"))


STOPS = """
    from abc import ABC, abstractmethod
    class Stop(ABC):
        @abstractmethod
        def check(self): ...
    class Unfinished(Stop): ...
    class Count(Stop):
        def __init__(self, max_messages, strict=False): ...
        def check(self): ...
    class Child(Count): ...
    class Novel(Count):
        def __init__(self, mood): ...
    class _Private(Count): ...
    class Unrelated: ...
"""
SUBCLASSES = BySubclasses(
    Symbol.parse("pkg.stops.Stop"), Symbol.parse("pkg"), (("messages", ("max_mess*",)),)
)


def test_subclasses_are_concrete_exported_and_measured_by_their_parameters():
    reading = read({"pkg/__init__.py": "from .stops import *", "pkg/stops.py": STOPS}, SUBCLASSES)
    assert reading.value == ["Child", "Count", "Novel"]
    assert [(each.line, each.measures, each.parameters) for each in reading.members] == [
        (10, "messages", ("max_messages", "strict")),
        (7, "messages", ("max_messages", "strict")),
        (11, None, ("mood",)),
    ]


@pytest.mark.parametrize(
    ("exports", "status", "value"),
    [
        ("__all__ = ['Count']", "found", ["Count"]),
        ("class Made(make()): ...", "unresolved", None),
        ("__all__ = ['Count', 'Lost']\nfrom .gone import Lost", "unresolved", None),
    ],
)
def test_subclasses_are_never_a_partial_list(exports, status, value):
    files = {"pkg/__init__.py": f"from .stops import *\n{exports}", "pkg/stops.py": STOPS}
    reading = read(files, SUBCLASSES)
    assert (reading.status, reading.value) == (status, value)


LOOP = """
    CAP = 7
    class A:
        def go(self):
            turn += 1  # advance
            run("é", limit=CAP)
            wait(1); wait(2)
    def elsewhere():
        stop()
"""


@pytest.mark.parametrize(
    ("pattern", "options", "expected"),
    [
        ("turn += 1", {}, ("found", True, 5)),
        ("run($_, limit=$N)", {"capture": "N"}, ("found", 7, 2)),
        ("wait($N)", {"capture": "N"}, ("unresolved", None, 4)),
        ("stop()", {}, ("absent", None, None)),
        ("turn -= 1", {"mentions": "turn"}, ("unresolved", None, 4)),
    ],
)
def test_patterns(pattern, options, expected):
    reading = read(LOOP, ByPattern((Symbol.parse("pkg.A.go"),), {"pattern": pattern}, **options))
    assert (reading.status, reading.value, reading.line) == expected


def test_a_bad_rule_is_explained():
    reading = read(LOOP, ByPattern((Symbol.parse("pkg.A"),), {"kind": "no_such_kind"}))
    assert reading.status == "unresolved"
    assert "rule is not valid" in reading.reason
