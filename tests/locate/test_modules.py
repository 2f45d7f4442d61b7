import pytest

from probe.model.facts import ByPattern, Symbol
from tests.locate.support import read

MAKER = "import sys\ndef remake(name, **names):\n    sys.modules[name].__dict__.update(names)"


@pytest.mark.parametrize(
    ("source", "status"),
    [
        ("from .maker import remake\nremake(__name__, X=3)", "unresolved"),
        ("import elsewhere\nelsewhere.install(__name__)", "unresolved"),
        ("import logging\nlog = logging.getLogger(__name__)", "absent"),
    ],
)
def test_a_module_that_hands_its_name_over_may_gain_names(source, status):
    assert read({"pkg/__init__.py": source, "pkg/maker.py": MAKER}, "pkg.X").status == status


@pytest.mark.parametrize(
    "source", ["N = 600\nT = Wait(total=N)\nN = 1", "N = 1\ndef f(N=600):\n    Wait(total=N)"]
)
def test_a_pattern_can_search_a_whole_module(source):
    locator = ByPattern((Symbol(("pkg",)),), {"pattern": "Wait(total=$V)"}, "V")
    assert read(source, locator).value == 600
