import json
import re
from datetime import UTC, datetime
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from jsonschema import Draft202012Validator

import probe
from probe.files import write_file
from probe.report import phrases
from probe.settings import packaged

LONG_AGO = "2025-07-01"


def load(path):
    return json.loads(Path(path).read_text("utf-8"))


def rows():
    return {row["id"]: row for row in load("site/facts.json")["facts"]}


def page():
    return BeautifulSoup(Path("site/index.html").read_text("utf-8"), "html.parser")


def contents():
    return {path: path.read_bytes() for path in Path("site").rglob("*") if path.is_file()}


def age_snapshots():
    for path in Path("snapshots").glob("*.json"):
        path.write_text(re.sub(r'"read": "[^"]+"', f'"read": "{LONG_AGO}"', path.read_text()))


def test_a_row_holds_the_claim_and_a_command_that_reproduces_it(release, run, index):
    index.requests.clear()
    assert run("feed", "--out", "site", "--base-url", "https://pages.example/d").exit_code == 0
    assert not index.requests
    assert list(rows()) == ["zed.limit", "zed.other", "loop.limit", "loop.other"]
    row = rows()["loop.limit"]
    assert row["claim"] == "In loop 2.0, the declared default of limit (run) is 40 steps."
    assert row["since"] == {"release": "2.0", "uploaded": "2025-02-03", "earliest": False}
    assert row["url"] == "https://pages.example/d/#loop.limit"
    again = run(*row["reproduce"].split()[1:], "--format", "json").json["packages"][0]
    assert again["sha256"] == row["evidence"]["sha256"]
    assert (again["facts"][0]["value"], again["facts"][0]["line"]) == (row["value"], 2)
    assert load("site/badges/loop.json")["message"] == "40 steps"
    spans = load("site/packages/loop.json")["history"][0]["spans"]
    assert [(s["first"], s["last"], s["value"]) for s in spans] == [
        ("1.0", "1.1", 25),
        ("2.0", "2.0", 40),
    ]


def test_items_are_newest_first_and_keep_their_ids(release):
    probe.feed("site")
    before = load("site/feed.json")["items"]
    assert probe.feed("site").written == ()
    release("zed", "1.1", 6)
    release("loop", "2.1", 40)
    probe.snapshot(rebuild=True)
    probe.feed("site")
    items = load("site/feed.json")["items"]
    assert [item["id"] for item in items] == ["zed.limit@1.1", "loop.limit@2.0"]
    assert items[1:] == before
    assert len(page().select("figure")) == 2


def test_real_output_fits_its_schemas_and_every_link_leads_somewhere():
    assert probe.feed("site").exit_code == 0
    site, snapshots = Path("site"), packaged() / "snapshots"
    documents = {
        "facts": [site / "facts.json"],
        "feed": [site / "feed.json"],
        "manifest": [site / "manifest.json"],
        "package": list(site.glob("packages/*")),
        "badge": list(site.glob("badges/*")),
        "snapshot": list(snapshots.glob("*.json")),
        "history": list(snapshots.glob("history/*.json")),
        "measurement": list(snapshots.glob("measured/*.json")),
        "measured": [site / "measured.json"],
    }
    for name, paths in documents.items():
        schema = load(site / f"schemas/{name}.json")
        Draft202012Validator.check_schema(schema)
        validator = Draft202012Validator(schema)
        assert paths and not validator.is_valid({})
        for path in paths:
            validator.validate(load(path))
    soup = page()
    ids = {element["id"] for element in soup.select("[id]")}
    assert len(ids) == len(soup.select("[id]"))
    assert ids >= {row["url"].partition("#")[2] for row in rows().values()}
    assert not soup.select("[src]")
    for href in (link["href"] for link in soup.select("a")):
        assert href[1:] in ids if href.startswith("#") else (site / href).is_file()


def test_a_fact_that_stops_resolving_keeps_its_release_and_date(release):
    age_snapshots()
    release("loop", "3.0", "mystery()")
    probe.snapshot()
    probe.feed("site")
    row = rows()["loop.limit"]
    assert (row["value"], row["release"], row["checked"]) == (40, "2.0", LONG_AGO)
    assert "3.0 could not be read" in row["stale"]
    assert row["evidence"]["wheel"].startswith("loop-2.0")


def test_an_unresolved_fact_is_a_row(release):
    release("loop", "3.0", "mystery()")
    Path("snapshots/loop.json").unlink()
    probe.snapshot()
    assert probe.feed("site").exit_code == 0
    row = rows()["loop.limit"]
    assert (row["status"], row["value"], row["since"]) == ("unresolved", None, None)
    assert "could not be determined" in row["claim"]


@pytest.mark.parametrize("trouble", ["failed", "drifted", "left out"])
def test_only_what_the_diff_confirms_is_checked_today(release, run, trouble):
    age_snapshots()
    start = datetime.now(UTC).date().isoformat()
    if trouble == "drifted":
        release("loop", "3.0", 99)
    diff = run("diff", *(["zed"] if trouble == "left out" else []), "--format", "json").json
    if trouble == "failed":
        diff["errors"] = [{"package": "loop", "message": "private.example is down"}]
    Path("diff.json").write_text(json.dumps(diff), "utf-16")
    assert run("feed", "--out", "site", "--checked", "diff.json").exit_code == 0
    good, bad = rows()["zed.limit"], rows()["loop.limit"]
    assert good["checked"] >= start and not good["stale"]
    ledger = load("site/facts.json")
    assert (ledger["checked"], ledger["not_confirmed"]) == (LONG_AGO, ["loop"])
    assert page().select_one(".pill").text == "Last checked 1 Jul 2025 or later"
    for name in ("feed.json", "feed.xml"):
        assert f"{LONG_AGO} or later. Not confirmed: loop." in Path("site", name).read_text()
    assert (bad["value"], bad["checked"]) == (40, LONG_AGO) and bad["stale"]
    assert "As of 1 Jul 2025" in page().select_one("#overview").text
    assert LONG_AGO in load("site/badges/loop.json")["message"]
    assert not any(b"private.example" in data for data in contents().values())


def test_last_checked_is_true_of_every_package(release, run):
    age_snapshots()
    release("zed", "2.0", 6)
    probe.snapshot("zed")
    probe.feed("site")
    assert load("site/facts.json")["checked"] == LONG_AGO < rows()["zed.limit"]["checked"]
    Path("diff.json").write_text(run("diff", "--format", "json").stdout)
    probe.feed("site", checked="diff.json")
    ledger = load("site/facts.json")
    assert {row["checked"] for row in ledger["facts"]} == {ledger["checked"]} != {LONG_AGO}
    assert "not_confirmed" not in ledger and "later" not in page().select_one(".pill").text


def test_the_packaged_sentences_can_be_published():
    probe.feed("site")
    for row in rows().values():
        assert not re.search(
            r"not followed|no symbol|is [Tt]rue|None, (may|effective)", row["citation"]
        )
    closing = rows()["crewai.Crew.limit-10"]["claim"]
    assert "11 model calls" in closing and "included in the count" in closing
    items = {item["id"]: item for item in load("site/feed.json")["items"]}
    said = items["instructor.max_retries@1.15.3:meaning"]["content_text"]
    assert "allow 4 model calls" in said and "n allows n model calls" in said
    assert "From 1.15.1 to 1.15.3 it changed its meaning" in page().text
    # In the latter, only what None does has changed.
    dated = " ".join(each.text for each in page().select(".since"))
    assert "meaning changed in 1.15.3" in dated and "changed in 0.16.0" not in dated


@pytest.mark.parametrize("holds", [True, False])
def test_a_statement_is_never_shown_as_a_value(index, run, holds):
    Path("targets.toml").write_text(
        '[loop]\nhistory_from = "0"\n[loop.deep]\nbounds = "steps"\nsays = "it recurses"\n'
        'pattern.symbol = "loop.run"\npattern.rule.pattern = "run()"'
    )
    for version, recurses in (("1.0", not holds), ("2.0", holds)):
        index.add(
            "loop", version, {"loop.py": f"def run():\n    {'run()' if recurses else 'pass'}"}
        )
    probe.snapshot()
    probe.feed("site")
    row, (item,) = rows()["loop.deep"], load("site/feed.json")["items"]
    assert row["value"] is (holds or None)
    shown = "it recurses" if holds else "no sign that it recurses"
    assert row["display"] == load("site/badges/loop.json")["message"] == shown
    assert item["_probe"]["new_display"] == shown and shown in row["claim"]
    soup = page()
    lookup = json.loads(soup.select_one(".lookup script").string)["lines"]
    texts = [row["citation"], item["title"], item["content_text"], run("history", "loop").stdout]
    for text in (*texts, soup.main.text, str([line[2] for line in lookup])):
        assert "it recurses" in text and not re.search(r"true|absent|no default for", text)


def test_a_sentence_says_when_it_was_last_checked(release):
    probe.feed("site")
    assert not any("last_checked_in" in row for row in rows().values())
    targets = Path("targets.toml")
    targets.write_text(
        targets.read_text().replace("[loop.limit]", '[loop.limit]\nchecked_in = "1.1"')
    )
    probe.feed("site")
    row, said = rows()["loop.limit"], phrases.last_checked("1.1")
    assert row["last_checked_in"] == "1.1" and f"40 steps. {said} (" in row["citation"]
    for name, path in (("facts", "facts.json"), ("package", "packages/loop.json")):
        Draft202012Validator(load(f"site/schemas/{name}.json")).validate(load(f"site/{path}"))
    loop = page().select(".framework")[1]
    assert said in loop.summary.text and said in loop.select_one(".cite > summary").text
    lines = json.loads(loop.select_one(".lookup script").string)["lines"]
    assert {line[2] for line in lines if line[0] == "limit" and said in line} == {"40 steps"}


def test_a_diff_that_failed_outright_confirms_nothing(release, run):
    Path("diff.json").write_text(run("diff", "--targets", "missing", "--format", "json").stdout)
    assert probe.feed("site", checked="diff.json").exit_code == 0
    assert all(row["stale"] for row in rows().values())


@pytest.mark.parametrize(
    ("option", "value", "message"),
    [
        ("--checked", "targets.toml", "is not the output of"),
        ("--checked", "snapshots/loop.json", "is not the output of"),
        ("--checked", "missing.json", "cannot be read"),
        ("--base-url", "pages.example", "--base-url must be"),
        ("--repository", "owner/probe", "--repository must be"),
        ("--repository", "https://me:secret@git.example/probe", "--repository must be"),
        ("--out", "targets.toml", "is not a folder"),
    ],
)
def test_bad_input_writes_nothing(release, run, option, value, message):
    result = run("feed", "--out", "site", option, value)
    assert result.exit_code == 2 and message in result.stderr
    assert not Path("site").exists()


def test_a_damaged_snapshot_leaves_the_rest_published(release):
    Path("snapshots/zed.json").write_text("{")
    assert probe.feed("site").exit_code == 2
    assert list(rows()) == ["loop.limit", "loop.other"]
    assert "zed" in page().select_one(".notice").text


@pytest.mark.parametrize("name", ["index.html", "feed.xml", "manifest.json"])
def test_someone_elses_file_is_never_replaced(release, run, name):
    Path("site").mkdir()
    Path("site", name).write_text("mine")
    assert "was not written by probe" in run("feed", "--out", "site").stderr
    assert contents() == {Path("site", name): b"mine"}


@pytest.mark.parametrize("name", ["index.html", "feed.xml", "badges/loop.json"])
def test_an_edited_file_is_never_replaced(release, run, name):
    probe.feed("site")
    path = Path("site", name)
    path.write_bytes(path.read_bytes() + b"mine")
    before = contents()
    release("loop", "3.0", 50)
    probe.snapshot()
    result = run("feed", "--out", "site")
    assert (result.exit_code, contents()) == (2, before)
    assert f"{path}: edited since probe wrote it" in result.stderr
    path.unlink()
    assert run("feed", "--out", "site").exit_code == 0


def test_a_checkouts_line_ends_are_no_edit(release, run):
    probe.feed("site")
    for path, data in contents().items():
        path.write_bytes(data.replace(b"\n", b"\r\n"))
    assert run("feed", "--out", "site").exit_code == 0


def test_interrupted_runs_leave_nothing_that_looks_edited(release, monkeypatch):
    def until_the_page(path, text):
        if path.name == "index.html":
            raise KeyboardInterrupt
        return write_file(path, text)

    probe.feed("site")
    for version, limit in (("3.0", 50), ("4.0", 60)):
        release("loop", version, limit)
        probe.snapshot()
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr("probe.publish.folder.write_file", until_the_page)
            probe.feed("site")
    probe.feed("site")
    probe.feed("fresh")
    assert all(
        Path("fresh", *path.parts[1:]).read_bytes() == data for path, data in contents().items()
    )


def test_only_probes_own_untouched_leftovers_are_removed(release):
    probe.feed("site")
    for name in ("badges/mine.json", "packages/loop.json"):
        Path("site", name).write_text("mine")
    targets = Path("targets.toml")
    targets.write_text(targets.read_text().partition("[loop]")[0])
    probe.feed("site")
    assert not Path("site/badges/loop.json").exists()
    assert list(contents().values()).count(b"mine") == 2


def test_text_from_a_wheel_stays_text(release):
    text = '"><marquee>{{ 1 + 1 }}</marquee>\u202e'
    release("loop", "3.0", ascii(text))
    probe.snapshot()
    probe.feed("site")
    assert rows()["loop.limit"]["value"] == text
    soup = page()
    assert not soup.select("marquee") and "\u202e" not in str(soup)
    assert "<marquee>{{ 1 + 1 }}" in soup.select_one("#overview").text


def test_releases_without_dates_are_still_drawn(release):
    release("loop", "3.0", 50, day=None)
    probe.snapshot()
    probe.feed("site")
    bars = [bar["style"] for bar in page().select(".track i")]
    assert bars == ["left:0.0%;width:50.0%", "left:50.0%;width:25.0%", "left:75.0%;width:25.0%"]
