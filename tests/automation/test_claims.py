"""What the pull request says of the repository's marked claims."""

import json
import shutil
from itertools import pairwise
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from tests.automation.runner import git

LEDGER = '[[claim]]\npackage = "loop"\nfact = "limit"\nvalue = 25\n'


@pytest.fixture
def said(hub, run, publish, monkeypatch):
    """The section, after the files are tracked and `loop` has gone from 25 to 50."""
    for name in ("GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"):
        monkeypatch.delenv(name, raising=False)
    publish("loop", "2.0", 50)

    def said(files, *options):
        for name, text in files.items():
            Path(name).write_bytes(text if isinstance(text, bytes) else text.encode())
            git(".", "--literal-pathspecs", "add", "--", name)
        out = hub.folder / "out"
        run("action", "check", "--out", out, "--update-snapshots", "true", *options)
        section = json.loads((out / "proposal.json").read_text())["claims"]
        assert section in (out / "report.md").read_text()
        return section

    return said


def places(section):
    """The first cell of each row, by the first words of its table's lead."""
    parts = section.split("\n\n")
    return {
        " ".join(lead.split()[:2]): [row.split("`")[1] for row in table.splitlines()[2:]]
        for lead, table in pairwise(parts)
        if table.startswith("|")
    }


def test_each_claim_is_listed_by_what_the_drift_does_to_it(said):
    Path("untracked.md").write_text("25<!-- probe: loop limit -->")
    draft = """
        25<!-- probe: loop limit -->
        25<!-- probe: loop==1.0 limit -->
        7<!-- probe: loop limit -->
        25<!-- probe: loop==2.0 limit -->
        50<!-- probe: loop limit -->
        3<!-- probe: other limit -->
        4<!-- probe: other limit -->
        25<!-- probe: loop limt -->
        `25<!-- probe: loop limit -->`
    """
    section = said(
        {
            "a.md": "\n".join(line.strip() for line in draft.strip().splitlines()),
            "b.MDX": "\r\n25{/* probe: loop limit */}".encode("utf-16"),
            "c.toml": LEDGER,
            "d.json": '[\n{"package": "loop", "fact": "limit", "value": 25}]',
            "e.toml": LEDGER + "oops",
            "f.rst": "25<!-- probe: loop limit -->",
            "insurance.json": '{"claims": [{"id": 1}], "note": "in fact"}',
            "logo.png": b"\x89PNG\0probe\xff",
            "plain.md": "probe says that it is 25.",
        }
    )
    assert places(section) == {
        "Wrong because": ["a.md:1", "b.MDX:2", "c.toml:1", "d.json:2"],
        "Still true": ["a.md:2"],
        "Not checked:": ["a.md:8", "e.toml", "f.rst"],
        "Wrong or": ["a.md:3", "a.md:4", "a.md:7"],
    }
    assert "breaks 4 of the 10 claims checked, and outdates 1. It may break" in section
    assert "were not judged: `a.md:9`" in section


def test_none_broken_is_said_only_of_what_was_checked(said, index):
    index.fail("/simple/other", 404)
    section = said({"a.md": "3<!-- probe: other limit -->\n3<!-- probe: other==1.0 limit -->"})
    assert "No marked claim could be checked" in section and "breaks none" not in section
    assert places(section) == {"Not checked:": ["a.md:1", "a.md:2"]}


def test_none_is_broken(said):
    section = said({"a.md": "3<!-- probe: other limit -->"})
    assert "breaks none of the 1 claim checked. Looked in 4 tracked files" in section


def test_without_a_snapshot_it_is_not_known_what_held(said):
    git(".", "rm", "snapshots/loop.json")
    assert places(said({"c.toml": LEDGER})) == {"Not checked:": ["c.toml:1"]}


def test_a_none_that_gains_an_effective_value_breaks_none_declared(said, run, index):
    def release(version, body):
        index.add("loop", version, {"loop.py": f"def run(limit=None):\n    {body}"})

    targets = Path("targets.toml")
    targets.write_text(targets.read_text().replace("loop.LIMIT", "loop.run(limit)"))
    index.remove("loop", "2.0")
    release("3.0", "return limit is None")
    assert run("snapshot", "loop").exit_code == 0
    release("4.0", "limit = limit or 10\n    return range(limit)")
    section = said(
        {"a.md": "none declared<!-- probe: loop limit -->\nNone<!-- probe: loop limit -->"}
    )
    assert places(section) == {"Wrong because": ["a.md:1"]}


def test_pathspecs_narrow_the_search_and_a_mistyped_one_is_said(said):
    section = said({"c.toml": LEDGER, "d.toml": LEDGER}, "--claims", "c.*\n psots \n")
    assert places(section) == {"Wrong because": ["c.toml:1"], "Not checked:": ["psots"]}


def test_outside_a_checkout_nothing_is_passed(said):
    shutil.rmtree(".git")
    assert "The claims were not checked" in said({})


def test_text_from_a_draft_stays_text(said):
    name = "`<b>|@ada\n<!-- claims -->.toml"
    section = said({name: LEDGER + LEDGER.replace("limit", "<b> [a](b) @ada #1")})
    page = MarkdownIt().enable("table").render(section)
    assert page.count("<tr>") == 4
    assert not any(live in page for live in ("<b>", "<a ", "<!--", " @ada", " #1"))


def test_a_claim_of_model_calls_is_held_against_the_calls(said):
    targets = Path("targets.toml")
    targets.write_text(targets.read_text().replace('"step"\n', '"step"\ncalls = "n + 1"\n', 1))
    run = {"driver": "a", "scenario": "limit-10", "requests": 11, "ended": "returned"}
    runs = {"package": "loop", "version": "1.0", "runs": [run], "limits": {"a": "limit"}}
    Path("snapshots/measured").mkdir()
    Path("snapshots/measured/loop.json").write_text(json.dumps({"format": 1, **runs}))
    draft = "".join(f"{calls}<!-- probe: loop limit calls -->\n\n" for calls in (26, 25, 51))
    assert places(said({"a.md": draft})) == {"Wrong because": ["a.md:1"], "Wrong or": ["a.md:3"]}
