"""What is kept about a file, which many readings share."""

import sys

import pytest

from probe.locate.engine.sources import Sources
from tests.locate.support import read

# Python reads a name in its normal form, in which this is `limit`.
WIDE = "\N{FULLWIDTH LATIN SMALL LETTER L}imit"


def test_a_reading_that_broke_off_leaves_nothing_for_the_next():
    branches = "elif a: pass\n" * sys.getrecursionlimit()
    source = f"N = 1\nif a: pass\n{branches}N = 2\n"
    sources = Sources()
    first, second = (read(source, "pkg.N", sources=sources) for _ in range(2))
    assert first == second
    assert (first.status, first.reason) == ("unresolved", "it is too deeply nested or too large")


@pytest.mark.parametrize(
    ("source", "symbol"),
    [
        ("def f(limit=None):\n  NAME = 3\n  if limit is None:\n    limit = 5", "pkg.f(limit)"),
        ("class A:\n  limit = 1\nA.NAME = 2", "pkg.A.limit"),
        ("class A:\n  def start(self):\n    self.NAME = 2", "pkg.A.limit"),
    ],
)
def test_a_name_is_seen_however_it_is_spelled(source, symbol):
    plain, wide = (read(source.replace("NAME", name), symbol) for name in ("limit", WIDE))
    assert wide.answer == plain.answer
