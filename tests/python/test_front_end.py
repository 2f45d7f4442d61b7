"""Scopes, star imports, the order of classes, arguments and newer syntax."""

import ast
import itertools
import random

import pytest

from probe.python import calls, classes, modules
from probe.python.index import File
from probe.python.stores import stores
from probe.python.syntax import dotted_name


def file(text):
    return File("m.py", text.encode())


def test_whose_variable_a_name_is():
    text = (
        "a = 1\ndef f(b):\n class C:\n  c = 1\n  def g(self):\n   nonlocal b\n   b = 2\n"
        "   return lambda d: see(a, b, c, d)\n"
    )
    inner = file(text).mentioning("see")[-1].scope
    assert [inner.home(name).name for name in "abcd"] == ["", "f", "", "lambda"]
    assert [each.statement.line for each in inner.home("b").rebindings("b")] == [7]


def test_each_form_of_a_store():
    text = "a.k = 1\nb['k'] += 1\nsetattr(c, 'k', 1)\nd.update(e, k=1)\nf.append(1)\ndel g.k"
    made = itertools.chain(*stores(file(text).scope).values())
    assert [(each.kind, dotted_name(each.holder), each.name) for each in made] == [
        ("attribute", "a", "k"),
        ("item", "b", "k"),
        ("attribute", "c", "k"),
        ("merge", "d", None),
        ("item", "d", "k"),
        ("add", "f", None),
        ("attribute", "g", "k"),
    ]


class Folder:
    def __init__(self, **texts):
        self.files = {name: file(text) for name, text in texts.items()}

    def imported(self, importer, name, level):
        return self.files.get(name)


@pytest.mark.parametrize(
    ("library", "is_bound"),
    [
        ("n = 1", True),
        ("m = 1", False),
        ("n = 1\ndel n", False),
        ("if a: n = 1", None),
        ("n = 1\n__all__ = ['m']", False),
        ("n = 1\n__all__ = ['m']\n__all__ += ['n']", True),
        ("n = 1\n__all__ = []\nif a: __all__.append('n')", None),
        ("n = 1\n__all__ = made()", None),
        ("from other import *", True),
        ("import other\nfrom other import *\n__all__ = [*other.__all__]", True),
        ("from missing import *", None),
        ("from app import *", False),
    ],
)
def test_what_a_star_import_binds(library, is_bound):
    folder = Folder(app="from lib import *", lib=library, other="n = 2\n__all__ = ['n']")
    (star,) = folder.files["app"].scope.bindings["*"]
    assert modules.star_binds(star, "n", folder) is is_bound


def test_the_order_of_classes_is_pythons():
    chance, made = random.Random(0), [type(name, (), {}) for name in "ABCD"]
    for _ in range(100):
        bases = tuple(chance.sample(made, chance.randint(1, 3)))
        order = classes.linearise([each.__mro__ for each in bases])
        try:
            made.append(type("C", bases, {}))
        except TypeError:
            assert order is None
        else:
            assert order == list(made[-1].__mro__[1:])
    assert 30 < len(made) < 100


def test_what_follows_a_star_has_no_sure_place():
    given = calls.bind(ast.parse("f(1, *rest, 2, c=3, **more)").body[0].value, ["a", "b"])
    assert (list(given.named), len(given.surplus)) == (["a", "c"], 1)
    assert list(map(dotted_name, (*given.starred, *given.mappings))) == ["rest", "more"]


def test_functions_that_call_one_another_share_a_summary_that_is_made_once():
    graph, made = {"a": "bd", "b": "c", "c": "bd", "d": ""}, []

    def summarise(group, below):
        made.append(sorted(group))
        return set(group).union(*below)

    summaries = calls.Summaries(graph.get, summarise)
    assert [summaries[each] for each in "bca"] == [set("bcd"), set("bcd"), set("abcd")]
    assert made == [["d"], ["b", "c"], ["a"]]


@pytest.mark.parametrize(
    "line",
    [
        'x = f"é{ask("a")}"; see()',
        'x = "a" f"{f"{ask("a")}":>{1}}"; see()',
        'x = t"{ask()}"; see()',
        'type X[T] = list["é"]; ask(); see()',
        "def f[T](a=ask(), b=see()): pass",
    ],
)
def test_newer_syntax_keeps_its_calls_in_their_places(line):
    made = (each for one in file(line).scope.statements for each in one.calls)
    places = {dotted_name(each.func): each.col_offset for each in made}
    assert [places[name] for name in ("ask", "see")] == [
        line.encode().index(name) for name in (b"ask", b"see")
    ]
