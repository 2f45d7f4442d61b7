from textwrap import indent

import pytest

from tests.locate.support import read


def function(body):
    source = "import os\nN = 20\ndef f(limit=None, other=None):\n" + indent(body, "    ")
    return read({"pkg/__init__.py": source, "pkg/c.py": "M = 20"}, "pkg.f(limit)")


@pytest.mark.parametrize(
    "body",
    [
        "limit = limit or N",
        "if limit is None:\n    limit = 4 * 5",
        "if not limit:\n    limit = N",
        "run(limit=N if limit is None else limit)",
        "for _ in range(limit or 20):\n    pass",
        "if limit is None:\n    limit = os.getenv('LIMIT')\nif limit is None:\n    limit = N",
        "def inner():\n    from .c import M\n    real_limit = limit if limit is not None else M",
    ],
)
def test_a_plain_replacement_is_the_effective_value(body):
    reading = function(body)
    assert (reading.value, reading.effective.value) == (None, 20)


@pytest.mark.parametrize(
    "body",
    [
        "limit = limit or settings.limit",
        "limit = configured(limit)\nlimit = limit or N",
        "if other.fast:\n    run(limit=limit or 5)\nelse:\n    run(limit=limit)",
        "if limit is None:\n    if other.fast:\n        limit = 5\n    else:\n        limit = 6",
        "if other.fast:\n    return run(limit)\nwait(limit=limit or 0)",
        "a(limit=limit or 5)\nb(limit=limit or 6)",
    ],
)
def test_an_uncertain_replacement_is_said_but_not_given_a_number(body):
    reading = function(body)
    assert reading.effective is None
    assert reading.replaced_by


@pytest.mark.parametrize("body", ["total = (limit or 0) + 1", "if limit is None:\n    other = 5"])
def test_another_use_of_the_none_is_no_replacement(body):
    reading = function(body)
    assert (reading.effective, reading.replaced_by) == (None, None)


def test_a_base_constructor_can_replace_it():
    source = """
        class Base:
            def __init__(self, limit=None):
                self.limit = limit or 20
        class A(Base):
            def __init__(self, limit=None):
                super().__init__(limit=limit)
    """
    assert read(source, "pkg.A(limit)").effective.value == 20


def test_a_sentinel_stays_an_object_with_its_effective_value():
    source = "U = object()\ndef f(limit=U):\n    if limit is U:\n        limit = 20"
    reading = read(source, "pkg.f(limit)")
    assert (reading.status, reading.effective.value) == ("unresolved", 20)


@pytest.mark.parametrize(("passed", "value"), [("", 20), (", spare=7", 7), (", **more()", None)])
def test_a_method_that_is_handed_the_none_can_replace_it(passed, value):
    source = f"""
        class A:
            def get(self, limit=None):
                return self.send(limit=limit{passed})
            def send(self, limit=None, spare=20):
                limit = limit or spare
    """
    reading = read(source, "pkg.A.get(limit)")
    assert (reading.effective and reading.effective.value) == value
    assert reading.effective or reading.replaced_by == "spare"


@pytest.mark.parametrize(("target", "value"), [("limit", 20), ("pages", None)])
def test_a_helper_can_replace_it(target, value):
    helper = "def settle(n):\n  if n is None:\n    return 20\n  return n\n"
    reading = read(f"{helper}def f(limit=None):\n  {target} = settle(limit)", "pkg.f(limit)")
    assert (reading.effective and reading.effective.value) == value
    assert reading.effective or reading.replaced_by == "settle(limit)"
