"""Drift where the value cannot be told, or is declared in another way."""

import json
import re
from pathlib import Path

import pytest

import probe

TARGETS = """
[loop]
history_from = "0"
[loop.limit]
symbol = "loop.run(limit)"
bounds = "steps"
counts = "step"
none_lifts = true
"""
HEAD = "import time\nfrom datetime import timedelta\nfrom conf import settings\nU = object()\n"
PLAIN = "def run(limit=None): time.sleep(limit)"
TEN = "def run(limit=10): time.sleep(limit)"
BECOMES = "def run(limit=None): time.sleep(limit or {})"
DURATION = "D = timedelta(seconds={})\n" + BECOMES.format("D")
SENTINEL = "def run(limit=U): time.sleep({} if limit is U else limit)"


@pytest.fixture
def upgrade(index):
    def upgrade(old, new):
        Path("targets.toml").write_text(TARGETS)
        index.add("loop", "1", {"loop.py": HEAD + old})
        assert probe.snapshot().exit_code == 0
        index.add("loop", "2", {"loop.py": HEAD + new})

    return upgrade


def items():
    probe.snapshot()
    probe.feed("site")
    return [each["title"] for each in json.loads(Path("site/feed.json").read_text())["items"]]


@pytest.mark.parametrize(
    ("old", "new", "kinds", "exit_code"),
    [
        (DURATION.format(60), DURATION.format(600), ["unresolved"], 2),
        (DURATION.format(60), "\n\n" + DURATION.format("6 * 10"), ["moved"], 0),
        (PLAIN, BECOMES.format("settings().steps"), ["unresolved"], 2),
        (PLAIN, "def run(limit=None): time.sleep(settings(limit))", ["unresolved"], 2),
        (PLAIN, "def run(limit=None): settings.loop(limit)", ["unresolved"], 2),
        (PLAIN, "def run(limit=None): settings.first(limit, 30)", ["unresolved"], 2),
        (BECOMES.format(10), BECOMES.format("settings().steps"), ["unresolved"], 2),
        (TEN, BECOMES.format(10), ["moved"], 0),
        (TEN, SENTINEL.format(10), ["moved"], 0),
        (SENTINEL.format(10), SENTINEL.format(50), ["changed"], 1),
        (PLAIN, BECOMES.format(10), ["changed"], 1),
        ("def run(limit=None): settings.loop(1, limit)", TEN, ["changed"], 1),
    ],
)
def test_drift_is_what_the_user_gets_or_else_the_evidence(upgrade, old, new, kinds, exit_code):
    upgrade(old, new)
    result = probe.diff()
    assert ([each.kind for each in result.changes], result.exit_code) == (kinds, exit_code)
    assert len(items()) == (exit_code != 0)
    assert probe.diff().exit_code == 0


def test_each_release_keeps_its_own_words(upgrade, run):
    upgrade(PLAIN, BECOMES.format("settings().steps"))
    assert "Drift cannot be ruled out" in run("diff").stdout
    rows = [line.split(maxsplit=2) for line in run("history", "loop").stdout.splitlines()[2:4]]
    assert [(row[0], row[2]) for row in rows] == [
        ("1", "none declared, so unlimited"),
        ("2", "None, may be replaced at run time"),
    ]
    assert items() == ["loop 2: limit may have changed"]


def test_a_value_declared_in_another_way_is_not_dated_anew(upgrade):
    upgrade(TEN, BECOMES.format(10))
    assert items() == []
    (row,) = json.loads(Path("site/facts.json").read_text())["facts"]
    assert (row["display"], row["since"]["release"]) == ("None, effective 10 steps", "1")


def test_a_sentinel_as_the_first_release_stored_it_opens_and_is_mended(upgrade):
    upgrade(SENTINEL.format(10), SENTINEL.format(10))
    for path, key in (
        (Path("snapshots/loop.json"), None),
        (Path("snapshots/history/loop.json"), "runs"),
    ):
        data = json.loads(path.read_text())
        stored = data["facts"][0][key][0] if key else data["facts"][0]
        stored["status"] = "unresolved"
        del stored["value"]
        path.write_text(json.dumps(data))
    assert probe.diff().errors == ()
    assert (probe.snapshot(rebuild=True).exit_code, probe.diff().exit_code) == (0, 0)


def as_stored_by_the_last_release():
    """Its fingerprints were made in another way, and had no prefix."""
    for path in Path("snapshots").rglob("loop.json"):
        text, count = re.subn(r'"2-\w{16}"', '"0123456789abcdef"', path.read_text())
        assert count
        path.write_text(text)


@pytest.mark.parametrize(("seconds", "exit_code"), [(60, 0), (600, 2)])
def test_a_fingerprint_of_an_earlier_probe_is_made_anew(upgrade, seconds, exit_code):
    upgrade(DURATION.format(60), DURATION.format(seconds) + "\n")
    as_stored_by_the_last_release()
    assert probe.diff("loop==1").changes == ()
    assert probe.diff().exit_code == exit_code
    assert len(items()) == (exit_code != 0)


def test_a_fingerprint_that_cannot_be_made_anew_is_a_doubt(upgrade, index):
    upgrade(DURATION.format(60), DURATION.format(60) + "\n")
    as_stored_by_the_last_release()
    index.remove("loop", "1")
    result = probe.diff()
    assert result.exit_code == 2 and "not renewed" in " ".join(result.notes)
