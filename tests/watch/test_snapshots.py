import threading
from dataclasses import replace

import pytest

from probe import limits
from probe.errors import StoreError
from probe.files import PARTIAL_SUFFIX
from probe.model.facts import Meaning
from probe.model.readings import Member, PackageReading, Reading
from probe.store.folder import Store
from probe.watch import snapshot_file
from probe.watch.changes import compare
from probe.watch.snapshot import accept

UNKNOWN = object()


def release(version, **values):
    meaning = Meaning(bounds="steps", entry="run", counts="step")
    facts = tuple(
        Reading(id=name, status="unresolved", reason="computed")
        if value is UNKNOWN
        else Reading(id=name, status="found", value=value, line=1, via=("x",), meaning=meaning)
        for name, value in values.items()
    )
    return PackageReading(
        package="demo", version=version, wheel=f"{version}.whl", sha256=version, facts=facts
    )


def follow(old, new, today="2026-01-01"):
    return accept(old, new, title="Demo", today=today)


def stored(store):
    return snapshot_file.file(store, "demo")


@pytest.fixture
def store(tmp_path):
    store = Store(tmp_path / "snapshots")
    stored(store).save(follow(None, release("1", a=25, b=3)))
    return store


@pytest.mark.parametrize("value", [None, True, 0, 1, 1.0, 0.5, 2**200, "25", "é\n", [], ["A"]])
def test_values_come_back_with_their_type(store, value):
    stored(store).save(follow(None, release("2", a=value)))
    reading = snapshot_file.file(store, "Demo").load().fact("a")
    assert repr(reading.value) == repr(value)
    assert (reading.via, reading.meaning.counts) == (None, "step")


def test_members_come_back(store):
    member = Member(name="A", file="a.py", line=1, measures=None, parameters=("n",))
    facts = (Reading(id="a", status="found", value=["A"], members=(member,)),)
    stored(store).save(replace(stored(store).load(), facts=facts))
    assert stored(store).load().facts == facts


def test_a_value_that_could_not_be_read_back_is_not_written(store):
    with pytest.raises(StoreError, match="not written"):
        stored(store).save(follow(None, release("2", a="\ud800")))
    assert stored(store).load().version == "1"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_later_day_changes_no_byte(store, encoding):
    path = stored(store).path
    path.write_text(path.read_text(), encoding=encoding, newline="\r\n")
    before = path.read_bytes()
    assert not stored(store).save(
        follow(stored(store).load(), release("1", a=25, b=3), "2027-01-01")
    )
    assert path.read_bytes() == before


def test_a_mirror_without_upload_times_loses_nothing():
    old = follow(None, replace(release("1", a=1), uploaded="2025-05-05"))
    assert follow(old, release("1", a=1)) == old


def test_an_unresolved_fact_keeps_its_last_good_reading_and_its_source(store):
    for version in "23":
        stored(store).save(
            follow(stored(store).load(), release(version, a=UNKNOWN, b=4), "2026-02-02")
        )
    last = stored(store).load()
    assert (last.version, last.read, last.fact("a").value) == ("3", "2026-02-02", 25)
    (mark,) = last.kept
    assert (mark.version, mark.wheel, mark.sha256) == ("1", "1.whl", "1")
    assert (mark.read, mark.reason) == ("2026-01-01", "computed")
    mended = release("4", a=30, b=4)
    assert [(c.old_version, c.old, c.new) for c in compare(last, mended)] == [("1", 25, 30)]
    assert follow(last, mended).kept is None


def test_nothing_resolved_gives_nothing_to_store(store):
    assert follow(stored(store).load(), release("2", a=UNKNOWN, b=UNKNOWN)) is None


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('  "title"', '<<<<<<< HEAD\n  "title"', "demo.json:4: has merge-conflict marks"),
        ('"format": 1', '"format": 2', "upgrade probe"),
        ('"format": 1', '"format": true', '"format" must be 1, not true'),
        ('"format": 1,', "", 'lacks "format"'),
        ('"format": 1,', '"format": 1', "not valid JSON"),
        ('"value": 25', '"value": 25, "value": 9', "given twice"),
        ('"value": 25', '"valeu": 25', "facts.0.valeu: unknown key"),
        ('"value": 25', '"value": NaN', "facts.0.value"),
        ('"line": 1', '"line": "1"', "facts.0.line"),
        ('"found"', '"absent"', "yet has a value"),
        ('"id": "b"', '"id": "a"', "twice"),
        ('"demo"', '"other"', 'snapshot of "other"'),
        ('"version": "1"', '"version": "one"', "Invalid version"),
        ("2026-01-01", "20260101", "not a day"),
        ("2026-01-01", "01/01/2026", "not a day"),
    ],
)
def test_a_damaged_file_names_its_cause(store, old, new, message):
    path = stored(store).path
    path.write_text(path.read_text().replace(old, new))
    with pytest.raises(StoreError, match=message):
        stored(store).load()


def test_locking_sweeps_partial_files_and_leaves_none_of_its_own(store):
    (store.folder / f".abc{PARTIAL_SUFFIX}").touch()
    with store.locked():
        assert [path.name for path in store.folder.iterdir()] == ["demo.json"]


def test_a_second_run_is_kept_out(store, monkeypatch):
    monkeypatch.setattr(limits, "LOCK_SECONDS", 0)
    outcomes = []

    def second():
        try:
            with Store(store.folder / ".." / "snapshots").locked():
                outcomes.append("entered")
        except StoreError as error:
            outcomes.append(str(error))

    with store.locked():
        thread = threading.Thread(target=second)
        thread.start()
        thread.join()
    second()
    assert "another run" in outcomes[0]
    assert outcomes[1] == "entered"


def test_saving_applies_the_checks_of_loading(store):
    good = stored(store).load()
    with pytest.raises(StoreError, match=r"not written.*twice"):
        stored(store).save(replace(good, facts=good.facts * 2))
    assert stored(store).load() == good
