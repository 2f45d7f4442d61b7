"""Nothing that cannot be read again is dropped unasked."""

import json
from pathlib import Path

import pytest

import probe

WHOLE = [("1.0", "1.0", 10), ("2.0", "2.0", 50)]


@pytest.fixture
def gone(loop):
    """1.0 is stored, and has left the index."""
    loop.targets(limit="LIMIT", other="OTHER")
    loop.publish({"1.0": 10, "2.0": 50})
    probe.snapshot()
    loop.index.remove("loop", "1.0")
    probe.snapshot()


@pytest.mark.parametrize(
    "edit",
    [
        {"renamed": "LIMIT", "other": "OTHER"},
        {"limit": "OTHER", "other": "LIMIT"},
        {"other": "OTHER"},
        {"renamed": "MISSING"},
        {"limit": "OTHER"},
        {"first": "2.0", "limit": "LIMIT"},
        {"first": None, "other": "OTHER"},
    ],
)
def test_an_edit_of_the_targets_can_be_undone(loop, gone, edit):
    before = loop.files()
    loop.targets(**edit)
    assert probe.snapshot(rebuild=True).exit_code == 0
    loop.targets(limit="LIMIT", other="OTHER")
    probe.snapshot(prune=True)
    assert (loop.spans(), loop.files()) == (WHOLE, before)


def test_a_renamed_fact_has_its_history_and_a_namesake_has_not(loop, gone):
    loop.targets(renamed="LIMIT", limit="MISSING")
    assert loop.spans("renamed") == WHOLE
    probe.snapshot()
    assert loop.items() == ["loop.renamed@2.0"]
    assert loop.spans("limit")[0] == ("1.0", "1.0", "unresolved")


def test_no_span_crosses_releases_that_a_raised_start_skipped(loop, gone):
    loop.publish({"3.0": 7, "4.0": 50})
    loop.targets("4.0")
    probe.snapshot()
    loop.targets()
    spans = loop.published("packages/loop.json")["history"][0]["spans"]
    assert [span["status"] for span in spans] == ["found", "found", "unresolved", "found"]


def test_pruning_drops_what_is_not_shown(loop, gone, run):
    loop.targets("2.0")
    assert run("snapshot", "--prune").exit_code == 0
    stored = Path("snapshots/history/loop.json").read_text()
    assert '"1.0"' not in stored and "other" not in stored
    loop.targets()
    probe.snapshot()
    assert probe.history("loop").unread_before == "2.0"


@pytest.mark.parametrize(
    "stops", [[], [{"other": "OTHER"}], [{"third": "LIMIT", "other": "OTHER"}]]
)
def test_a_last_good_reading_outlives_renaming_and_removal(loop, stops):
    loop.targets(None, limit="LIMIT", other="OTHER")
    loop.publish({"1.0": 10})
    probe.snapshot()
    loop.publish({"2.0": "unknown()"})
    loop.index.remove("loop", "1.0")
    for facts in [*stops, {"renamed": "LIMIT", "other": "OTHER"}]:
        loop.targets(None, **facts)
        probe.snapshot()
    stored = json.loads(Path("snapshots/loop.json").read_text())
    assert (stored["facts"][0]["id"], stored["facts"][0]["value"]) == ("renamed", 10)
    assert (stored["kept"][0]["version"], "retired" in stored) == ("1.0", False)
