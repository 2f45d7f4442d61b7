"""A dependency changes a value, with no release of the package."""

import pytest

import probe

ITEM = "loop.limit@1.0+loop-core@2.0"
SPANS = [("1.0", "1.0", 10), ("1.0", "1.0", 50)]


@pytest.fixture(params=[True, False], ids=["dated", "undated"])
def add(request, loop):
    days = iter(range(10, 30))

    def add(name, version, value=None, source="from loop_core import LIMIT", **options):
        options["uploaded"] = f"2025-01-{next(days)}" if request.param else None
        if name == "loop":
            loop.index.add(name, version, {"loop.py": source}, ["loop-core!=1.5"], **options)
        else:
            loop.index.add(name, version, {"loop_core.py": f"LIMIT = {value}"}, **options)

    add("loop-core", "1.0", 10)
    add("loop", "1.0")
    probe.snapshot()
    return add


def test_every_command_agrees_and_the_past_stays(loop, add, run):
    for version, value in {"1.5": 99, "2.0": 50, "2.1": 50}.items():
        add("loop-core", version, value)
    assert probe.show().packages[0].facts[0].value == 50
    assert [(c.old, c.new) for c in probe.diff().changes] == [(10, 50)]
    assert (loop.spans(), loop.claim(50).verdict) == (SPANS, "holds")
    assert "true of 1.0, but not of 1.0 (with loop-core 2.0)" in loop.claim(10).message
    assert "1 release." in run("history", "loop").stdout
    assert probe.snapshot().exit_code == probe.diff().exit_code == 0
    assert (probe.snapshot().written, loop.items()) == ((), [ITEM])
    feed = loop.published("feed.json")
    assert loop.published("facts.json")["facts"][0]["since"]["dependency"]["version"] == "2.0"
    add("loop", "2.0")
    for options in ({}, {"rebuild": True}):
        assert probe.snapshot(**options).exit_code == 0
        assert loop.published("feed.json") == feed
    loop.index.remove("loop-core", "1.0")
    loop.index.remove("loop-core", "2.0")
    assert probe.snapshot(rebuild=True).exit_code == 0
    assert loop.spans(rebuild=True) == [SPANS[0], ("1.0", "2.0", 50)]
    assert loop.claim(50, "loop==1.0", strict=True).verdict == "holds"


def test_a_value_that_is_only_computed_from_the_dependency(loop, add):
    add("loop", "2.0", source="import loop_core\nLIMIT = loop_core.LIMIT * 2")
    probe.snapshot()
    add("loop-core", "2.0", 50)
    assert loop.spans()[1:] == [("2.0", "2.0", 20), ("2.0", "2.0", 100)]


def test_a_yank_and_its_undoing_each_make_an_item(loop, add):
    for yanked in (False, True, False):
        add("loop-core", "2.0", 50, yanked=yanked)
        assert probe.snapshot().exit_code == 0
    assert sorted(loop.items()) == ["loop.limit@1.0+loop-core@1.0", ITEM, f"{ITEM}~2"]


def test_an_index_that_lags_on_the_dependency(loop, add):
    add("loop-core", "2.0", 50)
    probe.snapshot()
    before = loop.files()
    loop.index.remove("loop-core", "2.0")
    for result in (probe.snapshot(), probe.history("loop")):
        assert "has loop-core 2.0" in result.errors[0].message
    assert (loop.claim(50, fix=True).verdict, loop.files()) == ("unchecked", before)


def test_a_corrected_reading_is_not_blamed_on_the_dependency(loop, add):
    for path, data in loop.files().items():
        path.write_bytes(data.replace(b'"value": 10', b'"value": 9'))
    add("loop-core", "2.0", 10)
    probe.snapshot()
    assert loop.items() == []
