import json
from pathlib import Path

import pytest

import probe
from probe.read.reader import Reader
from probe.store.folder import Store
from probe.watch import history_file

FACT = '[loop.limit]\nsymbol = "loop.{}"\nentry = "run"\nbounds = "steps"\ncounts = "step"\n'
STORED = Path("snapshots/history/loop.json")


def watch(name="LIMIT", first="0"):
    start = f'[loop]\nhistory_from = "{first}"\n' if first else ""
    Path("targets.toml").write_text("format = 1\n" + start + FACT.format(name))


@pytest.fixture
def publish(index):
    def publish(values, **options):
        for version, value in values.items():
            source = f"# {version}\nLIMIT = {value}\nOTHER = 7\n"
            index.add("loop", version, {"loop/__init__.py": source}, **options)

    watch()
    publish({"1.0": 25}, uploaded="2024-01-02")
    return publish


@pytest.fixture
def forget(index, tmp_path_factory, monkeypatch):
    def forget():
        monkeypatch.setenv("PROBE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
        index.requests.clear()

    return forget


def spans(**options):
    found = probe.history("loop", **options).facts[0].spans
    return [(s.first, s.last, s.value if s.status == "found" else s.status) for s in found]


def downloads(index):
    return sorted(path.split("-")[1] for path in index.requests if path.endswith(".whl"))


def stored():
    return history_file.load(Store(Path("snapshots")), "loop")


def since(version):
    history = stored()
    return history.since("limit", version, history.spans("limit", upto=version)[-1].answer)


def feed_items():
    probe.feed("site")
    return [item["id"] for item in json.loads(Path("site/feed.json").read_text())["items"]]


def changes(**options):
    return [(c.kind, c.since, c.drift) for c in probe.diff("loop", **options).changes]


def test_spans_follow_version_order_and_mark_yanked_releases(publish, run):
    publish({"1.10": 25, "1.2": "5 * 5", "2.0rc1": 9})
    publish({"1.9": 10}, yanked=True)
    assert spans() == [("1.0", "1.2", 25), ("1.9", "1.9", 10), ("1.10", "1.10", 25)]
    text = run("history", "Loop", "LIMIT").stdout
    assert "2024-01-02" in text
    assert "10 steps (yanked: 1.9)" in text
    assert not STORED.parent.exists()


def test_true_is_not_one_even_after_storing(publish):
    publish({"2": 1, "3": True, "4": None})
    probe.snapshot()
    assert [repr(span.value) for span in stored().spans("limit")] == ["25", "1", "True", "None"]


def test_only_lacking_releases_are_read_even_a_backport(publish, index, forget):
    publish({"2.0": 25, "3.0": 25})
    probe.snapshot()
    assert probe.snapshot().written == ()
    forget()
    publish({"1.1": 5})
    assert probe.snapshot().written == (str(STORED),)
    assert downloads(index) == ["1.1", "3.0"]
    assert stored().answer_at("limit", "1.1").value == 5
    assert stored().answer_at("limit", "1.5") is None
    assert since("3.0").release == "2.0"


def test_a_vanished_release_stays_and_offline_needs_no_cache(publish, index, forget, run):
    publish({"2.0": 5})
    probe.snapshot()
    index.remove("loop", "1.0")
    probe.snapshot(rebuild=True)
    forget()
    result = run("history", "loop", "--offline", "--format", "json")
    first = result.json["facts"][0]["spans"][0]
    assert (result.exit_code, first["value"], first["gone"], index.requests) == (0, 25, ["1.0"], [])


def test_a_redefined_fact_is_read_again(publish, index):
    publish({"2.0": 5})
    probe.snapshot()
    index.remove("loop", "1.0")
    watch("OTHER")
    probe.snapshot()
    assert [(s.value, s.outdated) for s in stored().spans("limit")] == [(25, ("1.0",)), (7, None)]


def test_a_failed_fetch_is_a_gap_until_it_is_read(publish, index):
    publish({"2.0": 5, "3.0": 25})
    index.fail("loop-2.0", 404)
    assert probe.snapshot().exit_code == 2
    assert stored().answer_at("limit", "2.0") is None
    assert (since("3.0"), feed_items()) == (None, [])
    index.faults.clear()
    assert probe.snapshot().exit_code == 0
    assert feed_items() == ["loop.limit@3.0", "loop.limit@2.0"]


def test_an_unresolved_reading_replaces_no_good_one(publish):
    probe.snapshot()
    before = STORED.read_bytes()
    publish({"1.0": "unknown()"})
    probe.snapshot(rebuild=True)
    assert STORED.read_bytes() == before
    assert spans(rebuild=True) == [("1.0", "1.0", "unresolved")]


def test_an_interrupted_run_saves_what_it_read(publish, monkeypatch):
    publish({"2.0": 5, "3.0": 25})
    read = Reader.follow

    def interrupted(self, release, *args, **options):
        if release.version == "2.0":
            raise KeyboardInterrupt
        return read(self, release, *args, **options)

    monkeypatch.setattr(Reader, "follow", interrupted)
    with pytest.raises(KeyboardInterrupt):
        probe.snapshot()
    assert stored().answer_at("limit", "1.0").value == 25


@pytest.mark.parametrize(("first", "start"), [("2.0", "2.0"), (None, "1.0")])
def test_history_from_sets_the_start_and_what_is_stored(publish, first, start):
    publish({"2.0": 25})
    watch(first=first)
    probe.snapshot()
    assert (spans(), STORED.exists()) == ([(start, "2.0", 25)], bool(first))


@pytest.mark.parametrize("edit", [{"last": "9"}, {"first": "x"}, {"status": "absent"}, {"no": 1}])
def test_a_damaged_file_is_left_alone_and_a_quiet_diff_never_opens_it(publish, run, edit):
    probe.snapshot()
    data = json.loads(STORED.read_text())
    data["facts"][0]["runs"][0] |= edit
    STORED.write_text(json.dumps(data))
    for result in (run("history", "loop"), run("snapshot")):
        assert (result.exit_code, str(STORED) in result.stderr) == (2, True)
    assert json.loads(STORED.read_text()) == data
    quiet = run("diff")
    assert (quiet.exit_code, quiet.stderr) == (0, "")


@pytest.mark.parametrize(
    ("arguments", "message"), [(["loop==1.0"], "no version"), (["loop", "limt"], '"limit"')]
)
def test_bad_arguments_are_explained(publish, run, arguments, message):
    result = run("history", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_diff_names_the_release_that_brought_the_value(publish, index, forget):
    probe.snapshot()
    publish({"2.0": 25, "3.0": 5, "4.0": 5})
    assert changes() == [("changed", "3.0", True)]
    assert changes(from_version="4.0", to_version="1.0") == [("changed", None, True)]
    probe.snapshot()
    forget()
    assert changes(from_version="1.0") == [("changed", "3.0", True)]
    assert downloads(index) == ["1.0", "4.0"]


def test_diff_reports_a_value_that_changed_back(publish, run):
    probe.snapshot()
    publish({"2.0": 5, "3.0": 25})
    assert changes() == [("reverted", "3.0", True)]
    assert changes(from_version="1.0") == [("reverted", "3.0", False)]
    assert "was 5 in 2.0" in run("diff").stdout
    probe.snapshot()
    assert changes() == []


@pytest.mark.parametrize("cause", ["failure", "too many"])
def test_diff_claims_no_release_that_it_cannot_know(publish, index, run, monkeypatch, cause):
    watch(first=None)
    publish({"2.0": 5, "3.0": 5})
    if cause == "failure":
        index.fail("loop-2.0", 404)
    else:
        monkeypatch.setattr("probe.limits.RELEASES_BETWEEN", 0)
    result = run("diff", "loop", "--from", "1.0", "--format", "json")
    assert (result.exit_code, "not read" in result.stderr) == (1, True)
    assert "since" not in result.json["changes"][0]
