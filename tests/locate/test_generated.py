"""probe against importing, on random packages. PROBE_TEST_PACKAGES asks for a longer run."""

import os
from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from tests.locate import generator, oracle
from tests.locate.support import Tree, read


def defaults(files):
    """Nothing where Python itself fails: random code is not always valid."""
    found = {}
    with suppress(Exception), oracle.imported(files) as package:
        for name in generator.SYMBOLS:
            with suppress(Exception):
                found[f"pkg.{name}"] = oracle.default(package, f"pkg.{name}")
    return found


@pytest.mark.filterwarnings("ignore:Field name")
def test_no_reading_differs_from_importing():
    packages = int(os.environ.get("PROBE_TEST_PACKAGES", "300"))
    counts, wrong = Counter(), []
    for seed in range(packages):
        files = generator.package(Random(seed))
        for symbol, expected in defaults(files).items():
            reading = read(Tree(files), symbol)
            verdict = oracle.verdict(reading, expected)
            counts[verdict, "absent" if expected == oracle.MISSING else "value"] += 1
            if verdict == "wrong":
                wrong.append((seed, symbol, expected, reading.value, reading.reason))
    print(dict(counts))
    assert not wrong
    assert counts["right", "value"] > max(2 * packages, 1.5 * counts["unresolved", "value"])
