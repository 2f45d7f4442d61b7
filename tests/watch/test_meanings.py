"""Real names, conditions and meanings by release, wherever a person reads a fact."""

import json
from pathlib import Path

import pytest

import probe

TARGETS = """
[loop]
title = "Loop"
history_from = "0"

[loop.kinds]
symbol = "loop.Team(kinds)"
entry = "Team"
bounds = "steps"

[loop.chat_turns]
symbol = ["loop.Chat(max_turns)", { name = "loop.Chat(max_rounds)", releases = "<2" }]
entry = "Chat"
bounds = "steps"
counts = "turn"
none_lifts = true
by_release = [{ releases = "<2", name = "max_rounds" }, { releases = "<3", none_lifts = false }]
conditions = ["It holds under `run`.", { text = "A `stream` gets <5>.", releases = ">=3" }]

[loop.team_turns]
symbol = "loop.Team(max_turns)"
entry = "Team"
bounds = "steps"
counts = "turn"
none_lifts = true
headline = true
"""
SOURCE = """
import os
class Chat:
    def __init__(self, {name}=int(os.environ.get("TURNS", {value}))): ...
class Team:
    def __init__(self, {kinds}max_turns=None): ...
"""


@pytest.fixture(autouse=True)
def watch(index):
    Path("targets.toml").write_text(TARGETS)
    for version, name, value, kinds in (
        ("1.0", "max_rounds", 6, ""),
        ("2.0", "max_turns", 20, "kinds=11, "),
        ("3.0", "max_turns", 20, "kinds=11, "),
    ):
        source = SOURCE.format(name=name, value=value, kinds=kinds)
        index.add("loop", version, {"loop.py": source}, uploaded=f"2025-0{version[0]}-01")


def published(name):
    probe.snapshot()
    probe.feed("site")
    text = Path("site", name).read_text()
    return json.loads(text) if name.endswith(".json") else text


def words(result):
    return " ".join(result.stdout.split())


def test_a_citation_has_the_real_name_and_the_conditions_of_its_release():
    new, old = (probe.cite(pin, "chat_turns").sentence for pin in ("loop", "loop==1.0"))
    assert new.startswith("In loop 3.0, `max_turns` of `Chat` defaults to 20<!-- probe: loop==3.0 ")
    assert "env TURNS overrides it" in new
    assert new.endswith("). It holds under `run`. A `stream` gets \\<5\\>.")
    assert old.startswith("In loop 1.0, `max_rounds` of `Chat` defaults to 6<!--")
    assert old.endswith("). It holds under `run`.")


def test_a_citation_says_unlimited_and_can_be_checked():
    sentences = [probe.cite("loop", fact).sentence for fact in ("team_turns", "chat_turns")]
    assert "None<!-- probe: loop==3.0 team_turns -->, so unlimited (" in sentences[0]
    Path("d.md").write_text("\n\n".join(sentences))
    assert [claim.verdict for claim in probe.check("d.md").claims] == ["holds", "holds"]


def test_a_fact_is_found_by_its_real_name_only_where_that_is_of_one():
    with pytest.raises(probe.ProbeError, match="may be chat_turns or team_turns"):
        probe.cite("loop", "max_turns")
    Path("targets.toml").write_text(TARGETS.partition("[loop.team_turns]")[0])
    assert probe.cite("loop", "max_turns").reading.id == "chat_turns"


@pytest.mark.parametrize("command", [("show", "loop"), ("pinned", "lock.txt")])
def test_reports_give_names_and_conditions(run, command):
    Path("lock.txt").write_text("loop==3.0")
    shown = words(run(*command))
    assert "max_turns 20 turns of Chat; its id is chat_turns" in shown
    assert "A stream gets <5>." in shown


def test_a_change_of_meaning_is_mentioned_and_is_not_drift(run):
    Path("old.txt").write_text("loop==2.0")
    Path("new.txt").write_text("loop==3.0")
    for command in ("diff loop --from 2.0", "pinned new.txt --against old.txt", "pinned old.txt"):
        shown = run(*command.split())
        assert shown.exit_code == 0
        assert "max_turns: None now lifts the limit." in words(shown)
        (change,) = run(*command.split(), "--format", "json").json["meanings"]
        assert (change["fact"], change["differences"][1]) == (
            "chat_turns",
            "In 3.0: A `stream` gets <5>.",
        )
    assert probe.diff("loop", from_version="3.0").meanings is None
    renamed = probe.diff("loop", from_version="1.0", to_version="2.0").meanings[0].differences
    assert renamed == (
        "It was set by `max_rounds` of `Chat`, and is set by `max_turns` of `Chat`.",
    )


def test_rewording_the_targets_is_no_change_of_meaning_and_reaches_the_feed():
    probe.snapshot()
    Path("targets.toml").write_text(TARGETS.replace("It holds", "It applies"))
    assert probe.diff().meanings is None
    probe.feed("site")
    assert "It applies under" in Path("site/facts.json").read_text()


def test_the_feed_and_the_page_carry_names_and_conditions():
    kinds, chat, team = published("facts.json")["facts"]
    assert (chat["id"], chat["name"]) == ("loop.chat_turns", "max_turns")
    assert chat["conditions"] == ["It holds under `run`.", "A `stream` gets <5>."]
    assert "max_turns (Chat) is 20 turns. The environment variable TURNS" in chat["citation"]
    assert "A stream gets <5>." in chat["citation"]
    assert "None, so unlimited" in team["citation"]
    assert (kinds["conditions"], kinds["name"]) == ([], "kinds")
    assert "A <code>stream</code> gets &lt;5&gt;." in published("index.html")
    texts = [item["content_text"] for item in published("feed.json")["items"]]
    was = "max_turns of Chat was 6 turns (as max_rounds) in Loop 1.0, and is 20 turns in 2.0."
    assert any(text.startswith(was) for text in texts)


def test_no_limit_is_a_headline_beside_the_first_fact(run):
    rows = published("facts.json")["facts"]
    assert [row["headline"] for row in rows] == [True, False, False]
    assert rows[0]["claim"].endswith("Team has no default limit: its max_turns is None.")
    shown = words(run("diff"))
    assert "loop 3.0 kinds: 11" in shown
    assert "loop 3.0 max_turns: none declared, so unlimited" in shown


def test_a_headline_that_a_release_lacks_gives_way(run):
    shown = words(run("diff", "loop", "--from", "1.0", "--to", "1.0"))
    assert "loop 1.0 max_turns: none declared" in shown
    assert "kinds" not in shown


def test_a_history_says_what_diff_says_of_each_change_of_meaning(run):
    assert "It was set by max_rounds of Chat" in words(run("history", "loop", "chat_turns"))
    (fact,) = run("history", "loop", "chat_turns", "--format", "json").json["facts"]
    assert [one["changed"] for one in fact["meanings"]] == [["name"], ["none_lifts"]]
    for one in fact["meanings"]:
        diff = probe.diff("loop", from_version=one["previous_release"], to_version=one["release"])
        assert list(diff.meanings[0].differences) == one["differences"]


def test_a_release_is_one_feed_item_whether_the_value_or_the_meaning_changed():
    items = {item["id"]: item["_probe"] for item in published("feed.json")["items"]}
    assert {key: (one["kind"], "meaning" in one) for key, one in items.items()} == {
        "loop.chat_turns@3.0:meaning": ("meaning", True),
        "loop.chat_turns@2.0": ("value", True),
        "loop.kinds@2.0": ("added", False),
    }
    assert "None now lifts the limit." in published("feed.xml")


@pytest.mark.parametrize(
    ("lines", "changed"),
    [
        ('conditions = [{ text = "So.", releases = ">=2" }]', []),
        ('by_release = [{ releases = "<2", headline = false }]', []),
        ('calls = "n + 1"\ncalls_in = ">=2"', [("calls",)]),
        ('by_release = [{ releases = "==2.0", counts = "round" }]', [("counts",), ("counts",)]),
    ],
)
def test_what_is_a_change_of_meaning(lines, changed):
    Path("targets.toml").write_text(TARGETS + lines)
    (fact,) = probe.history("loop", "team_turns").facts
    assert [one.changed for one in fact.meanings or ()] == changed
    assert (fact.meaning_of(fact.spans[0]).counts is None) == (("counts",) in changed)
    # No stored run bears the rule out.
    assert "n + 1" not in str(fact.meanings)


def test_no_change_of_meaning_is_dated_across_a_release_that_was_not_read(index):
    index.add("loop", "2.5", {"loop.py": SOURCE.format(name="max_turns", value="f()", kinds="")})
    assert not any("@3.0:" in item["id"] for item in published("feed.json")["items"])
    last = probe.history("loop", "chat_turns").facts[0].meanings[-1]
    assert (last.previous_release, last.release) == ("2.0", "3.0")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('conditions = [{ text = "A.", releases = "two" }]', 'conditions.releases: "two" is not'),
        ("conditions = [5]", "conditions: must be a quoted sentence"),
        ('by_release = [{ releases = "<2" }]', "by_release: says nothing"),
        ('by_release = [{ releases = "<2", nme = "x" }]', 'did you mean "name"'),
        ('calls = "2n"', 'calls: unknown rule "2n"'),
        ('scenario = "flaky"', 'scenario: needs "calls"'),
    ],
)
def test_mistakes_are_named(run, line, message):
    Path("targets.toml").write_text(TARGETS + line)
    shown = run("show")
    assert shown.exit_code == 2
    assert message in " ".join(shown.stderr.split())


def test_a_pattern_cites_the_line_of_its_literal(index):
    source = "def build(graph):\n    return graph.compile(\n        a=1,\n    ).use({\n'limit': 9})"
    index.add("graph", "1.0", {"graph.py": source})
    rule = '{ context = "{\'limit\': $N}", selector = "pair" }'
    Path("targets.toml").write_text(
        f'[graph.limit]\nbounds = "steps"\npattern.symbol = "graph.build"\n'
        f'pattern.capture = "N"\npattern.rule.pattern = {rule}'
    )
    (reading,) = probe.show().packages[0].facts
    assert (reading.value, reading.line) == (9, 5)


def test_an_unknown_target_points_to_get_and_the_recipe():
    with pytest.raises(probe.ProbeError, match=r"probe get rq SYMBOL.*probe discover rq"):
        probe.show("rq")
