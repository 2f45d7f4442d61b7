import subprocess
import sys
from pathlib import Path

import pytest

import probe
from tests.support.wheels import build_wheel

FACT = '[{0}.{1}]\nsymbol = "{2}"\nentry = "run"\nbounds = "steps"\ncounts = "step"\n'
TARGETS = (
    "format = 1\n"
    + FACT.format("my-loop", "limit", "loop.LIMIT")
    + FACT.format("other", "limit", "other.LIMIT")
)
STORED = Path("snapshots/my-loop.json")


class Warnings(probe.Listener):
    def __init__(self):
        self.heard = []

    def warn(self, text):
        self.heard.append(text)


@pytest.fixture
def publish(index):
    def publish(version, source):
        index.add("my-loop", version, {"loop/__init__.py": source})

    Path("targets.toml").write_text(TARGETS)
    publish("1.0", "LIMIT = 25\n")
    index.add("other", "1.0", {"other/__init__.py": "LIMIT = 3\n"})
    return publish


def changes(result):
    return [(change.kind, change.old, change.new) for change in result.changes]


def test_names_are_normalised_and_read_once(publish):
    publish("2.0", "LIMIT = 15\n")
    result = probe.show("My_Loop", "my.loop == 1", "my-loop==1.0.0")
    assert [(p.version, p.facts[0].value) for p in result.packages] == [("2.0", 15), ("1.0", 25)]


def test_drift_is_reported_until_it_is_accepted(publish):
    assert len(probe.snapshot().written) == 2
    assert probe.snapshot().written == ()
    publish("2.0", "LIMIT = 15\n")
    before = STORED.read_bytes()
    result = probe.diff()
    assert (changes(result), result.exit_code) == ([("changed", 25, 15)], 1)
    assert STORED.read_bytes() == before
    assert probe.snapshot().written == (str(STORED),)
    assert probe.diff().exit_code == 0


def test_a_move_is_drift_only_when_strict(publish):
    publish("2.0", "\nLIMIT = 5 * 5\n")
    result = probe.diff("my-loop", from_version="1.0", to_version="2.0")
    assert (changes(result), result.exit_code) == ([("moved", 25, 25)], 0)
    assert probe.diff("my-loop", from_version="1.0", strict=True).exit_code == 1


def test_an_edited_snapshot_and_a_new_fact_show_at_the_same_version(publish):
    probe.snapshot()
    STORED.write_text(STORED.read_text().replace('"value": 25', '"value": 26'))
    Path("targets.toml").write_text(TARGETS + FACT.format("other", "again", "other.LIMIT"))
    assert changes(probe.diff()) == [("changed", 26, 25), ("added", None, 3)]


def test_an_unresolved_reading_or_a_failed_fetch_replaces_nothing(publish):
    probe.snapshot()
    before = STORED.read_bytes()
    publish("2.0", "import random\nLIMIT = random.randint(1, 9)\n")
    assert changes(probe.diff()) == [("unresolved", 25, None)]
    assert probe.snapshot().exit_code == 2
    result = probe.snapshot("my-loop==9", "other")
    assert [error.package for error in result.errors] == ["my-loop"]
    assert STORED.read_bytes() == before


@pytest.mark.parametrize("command", [probe.diff, probe.snapshot])
def test_a_damaged_snapshot_spoils_only_its_package_and_is_left_alone(publish, command):
    probe.snapshot()
    STORED.write_text("{")
    result = command()
    assert [error.package for error in result.errors] == ["my-loop"]
    assert (len(result.packages), result.exit_code, STORED.read_text()) == (2, 2, "{")


def test_a_missing_snapshot_and_an_older_release_are_warned_of(publish):
    publish("2.0", "LIMIT = 25\n")
    probe.snapshot("my-loop")
    listener = Warnings()
    result = probe.diff("my-loop==1.0", "other", settings=probe.Settings(listener=listener))
    assert changes(result) == [("added", None, 3)]
    assert "older than the snapshot's 2.0" in listener.heard[0]
    assert "other has no snapshot" in listener.heard[1]


def test_snapshots_lie_beside_the_targets(publish):
    Path("watch").mkdir()
    targets = Path("targets.toml").rename("watch/mine.toml")
    result = probe.snapshot("my-loop", settings=probe.Settings(targets=targets))
    assert result.written == (str("watch" / STORED),)


def test_get_reads_a_release_or_a_file_without_any_targets(publish, tmp_path):
    Path("targets.toml").write_text("[broken")
    assert probe.get("my-loop==1.0", "loop.LIMIT").packages[0].fact("loop.LIMIT").value == 25
    wheel = build_wheel(tmp_path, "local", "1", {"local.py": "N = 7\n"})
    assert probe.get(str(wheel), "local.N").packages[0].facts[0].value == 7
    assert probe.get(wheel, "local.M").exit_code == 1
    assert "cannot be read" in probe.get("gone.whl", "local.N").errors[0].message


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: probe.show("my-lop"), 'did you mean "my-loop"'),
        (lambda: probe.show("my-loop>=1"), "NAME==VERSION"),
        (lambda: probe.show("my-loop=="), "not an exact version"),
        (lambda: probe.get("my-loop"), "at least one symbol"),
        (lambda: probe.get("my-loop", "a b"), "not a symbol"),
        (lambda: probe.diff(from_version="1"), "exactly one target"),
        (lambda: probe.diff("other", from_version=""), "--from"),
        (lambda: probe.diff("other==1", to_version="2"), "disagree"),
        (lambda: probe.diff(settings=probe.Settings(snapshots=Path("no"))), "no such folder"),
        (lambda: probe.snapshot("other==1", "other==2"), "two versions"),
        (lambda: probe.init("targets.toml"), "not a folder"),
    ],
)
def test_bad_input_is_refused_before_any_request(publish, index, call, message):
    with pytest.raises(probe.ProbeError, match=message):
        call()
    assert index.requests == []


def test_the_packaged_snapshots_are_read_only(index):
    with pytest.raises(probe.ProbeError, match="probe init"):
        probe.snapshot()


def test_init_never_overwrites():
    Path("targets.toml").write_text("mine")
    with pytest.raises(probe.ProbeError, match="never overwrites"):
        probe.init()
    assert Path("targets.toml").read_text() == "mine"
    assert not Path("snapshots").exists()


def test_the_package_imports_its_names_only_when_used():
    code = "import probe, sys; print([name for name in sys.modules if name.startswith('probe.')])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "[]"
    assert [getattr(probe, name).__name__ for name in probe.__all__] == probe.__all__
    assert not hasattr(probe, "shwo")
