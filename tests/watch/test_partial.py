"""What was not read is said in the result."""

import json
from pathlib import Path

import pytest

import probe

FORMS = ["text", "markdown", "json"]
SAID = "releases before 2.0 were not read"


@pytest.fixture
def three(loop):
    loop.publish({"1.0": 6, "2.0": 10, "3.0": 20})


@pytest.mark.parametrize(("first", "unread"), [("0", None), ("1.0", None), ("1.5", "2.0")])
def test_where_reading_began(loop, three, run, first, unread):
    loop.targets(first)
    probe.snapshot()
    probe.cache(clear=True)
    for options in (["--offline"], []):
        assert run("history", "loop", "--format=json", *options).json["unread_before"] == unread
        for form in FORMS[:2]:
            assert (SAID in run("history", "loop", "--format", form, *options).stdout) == bool(
                unread
            )
    package = loop.published("packages/loop.json")
    assert package["unread_before"] == package["facts"][0].get("unread_before") == unread
    assert (SAID in Path("site/index.html").read_text()) == bool(unread)


def test_a_history_that_does_not_say_where_it_starts_is_not_whole(loop, three):
    probe.snapshot()
    path = Path("snapshots/history/loop.json")
    stored = json.loads(path.read_text())
    del stored["starts"]
    path.write_text(json.dumps(stored))
    assert loop.published("packages/loop.json")["unread_before"] == "1.0"
    assert probe.history("loop").unread_before is None


def test_the_start_of_reading_is_not_a_first_change(loop, three):
    assert loop.claim(6, "loop==1.0").message.endswith("since 3.0 (it first changed in 2.0)")
    loop.targets("2.0")
    claim = loop.claim(6, "loop==1.0")
    assert claim.message.endswith(f"since 3.0; {SAID}")
    assert (claim.verdict, claim.since, claim.unread_before) == ("outdated", "3.0", "2.0")


@pytest.mark.parametrize("first", [None, "0"])
def test_a_wrong_claim_reads_few_releases(loop, monkeypatch, first):
    monkeypatch.setattr("probe.limits.RELEASES_EXPLAINED", 3)
    loop.targets(first)
    loop.publish({f"{number}.0": 6 if number < 8 else 20 for number in range(1, 10)})
    claim = loop.claim(6)
    assert sum(path.endswith(".whl") for path in loop.index.requests) == 3
    assert (claim.true_of, claim.unread_before) == ((("7.0", "7.0"),), "7.0")


def test_a_gap_after_the_stored_history_is_named(loop, three, monkeypatch):
    probe.snapshot()
    monkeypatch.setattr("probe.limits.RELEASES_EXPLAINED", 1)
    loop.publish({"4.0": 20, "5.0": 30, "6.0": 30})
    claim = loop.claim(20, "loop==3.0")
    assert (claim.since, claim.not_known) == (None, (("4.0", "5.0"),))
    assert claim.message.endswith("it is 30; not read or not known: 4.0 to 5.0")


@pytest.mark.parametrize("form", FORMS)
def test_diff_says_what_it_did_not_look_at(loop, run, monkeypatch, form):
    def said():
        return " ".join(run("diff", "--format", form).stdout.split())

    loop.targets(None, limit="LIMIT", other="OTHER")
    loop.publish({"1.0": 6})
    Path("snapshots").mkdir()
    assert "has no snapshot yet" in said()
    probe.snapshot()
    loop.targets(None)
    loop.publish({"2.0": "unknown()", "3.0": 6})
    assert "no longer watched: other" in said() and "limit is not known in 2.0" in said()
    monkeypatch.setattr("probe.limits.RELEASES_BETWEEN", 0)
    assert "between 1.0 and 3.0 were not read" in said()
    assert probe.diff().exit_code == 0


def test_a_failed_download_in_between_earns_no_pass(loop):
    loop.publish({"1.0": 6})
    probe.snapshot()
    loop.publish({"2.0": 9, "3.0": 6})
    loop.index.fail("loop-2.0", 404)
    assert probe.diff().exit_code == 2
    assert probe.diff("loop", from_version="1.0").exit_code == 0
