"""An index, or a cached copy of one, that ends before the snapshot's release."""

from pathlib import Path

import pytest

import probe

COMMANDS = [
    "show",
    "diff",
    "diff loop --from 1.0",
    "snapshot",
    "history loop",
    "cite loop limit",
    "check d.md --fix",
    "pinned requirements.txt",
]
DRAFT = "It is 50<!-- probe: loop limit -->.\n"


@pytest.fixture
def ahead(loop):
    loop.publish({"1.0": 10, "3.0": 50})
    probe.snapshot()
    Path("d.md").write_text(DRAFT)
    Path("requirements.txt").write_text("loop==1.0\n")


@pytest.mark.parametrize("cause", ["mirror", "cache", "no wheel"])
def test_nothing_passes_and_nothing_is_written(loop, ahead, run, cause):
    before = loop.files()
    loop.index.remove("loop", "3.0")
    if cause == "no wheel":
        loop.index.add_file("loop", "3.0", "loop-3.0.tar.gz")
    assert run("get", "loop", "loop.LIMIT").exit_code == 0
    for line in COMMANDS:
        result = run(*line.split(), "--format=json", *["--offline"] * (cause == "cache"))
        assert (result.exit_code, "snapshot has loop 3.0" in result.stdout) == (2, True), line
        assert ("without --offline" in result.stdout) == (cause == "cache")
    assert (loop.files(), Path("d.md").read_text()) == (before, DRAFT)


def test_naming_a_version_rolls_back(loop, ahead):
    loop.index.remove("loop", "3.0")
    assert probe.snapshot("loop==1.0").exit_code == probe.diff().exit_code == 0
    assert loop.spans() == [("1.0", "1.0", 10), ("3.0", "3.0", 50)]


@pytest.mark.parametrize("form", ["text", "markdown", "json"])
def test_a_yanked_release_is_said_in_the_result(loop, ahead, run, form):
    loop.publish({"3.0": 50}, yanked=True)
    for line in sorted(COMMANDS, key="snapshot".__eq__):
        result = run(*line.split(), "--format", form)
        assert (result.exit_code < 2, "3.0 has been yanked" in result.stdout) == (True, True), line


def test_a_snapshot_of_a_pre_release_is_no_lag(loop, ahead):
    loop.publish({"4.0rc1": 50})
    probe.snapshot(settings=probe.Settings(pre=True))
    result = probe.diff()
    assert (result.exit_code, "needs --pre" in result.notes[0]) == (0, True)
    loop.index.remove("loop", "4.0rc1")
    assert probe.diff(settings=probe.Settings(pre=True)).exit_code == 2


def test_packaged_snapshots_ahead_of_a_mirror_say_what_to_do(index):
    index.add("smolagents", "0.1", {"smolagents.py": ""})
    (error,) = probe.show("smolagents").errors
    assert "`probe init` and `probe snapshot smolagents==0.1`" in error.message


def test_a_damaged_snapshot_is_no_evidence(loop, ahead):
    Path("snapshots/loop.json").write_text("{")
    assert "would go unseen" in probe.show().notes[0]


@pytest.mark.parametrize(
    ("line", "confirms"),
    [
        ("diff", True),
        ("diff loop --to 4.0", True),
        ("diff loop --to 3.0", False),
        ("diff loop --to 2.0", False),
        ("diff --offline", False),
    ],
)
def test_only_a_look_at_the_current_release_confirms_a_row(loop, ahead, run, line, confirms):
    loop.publish({"2.0": 50, "4.0": 50})
    probe.diff()
    Path("diff.json").write_text(run(*line.split(), "--format=json").stdout)
    (row,) = loop.published("facts.json", checked="diff.json")["facts"]
    assert (row["stale"] is None) == confirms


def test_an_older_release_with_the_same_value_confirms_nothing(loop, ahead, run):
    loop.publish({"2.0": 50})
    loop.publish({"3.0": 50}, yanked=True)
    Path("diff.json").write_text(run("diff", "--format=json").stdout)
    (row,) = loop.published("facts.json", checked="diff.json")["facts"]
    assert "older release 2.0" in row["stale"]
