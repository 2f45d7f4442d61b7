"""What the words around a number do to its verdict, and to `--fix`. `@` is the marker."""

from pathlib import Path

import pytest

SOURCE = """
limit, timeout, budget, wait_ms, retries = 40, 600, 4096, 5000, 2
def plain(n=None): return n
def filled(n=None):
    n = n or 30
    return n
def opened(n=None):
    n = n or input()
    return n
"""
BOUNDS = {"timeout": "seconds", "wait_ms": "seconds", "budget": "tokens", "retries": "retries"}
BOUNDS |= dict.fromkeys(["limit", "plain(n)", "filled(n)", "opened(n)"], "steps")
TABLE = "| {} |\n|---|---|\n| {} |"
CASES = {
    ("timeout", "holds"): [
        "It is 10@ minutes.",
        "A 10@-minute limit.",
        "It is 600,000@ ms.",
        "It is 600@ seconds (10 minutes).",
        "It is 600@, or ten minutes.",
        "The timeout in minutes is 10@.",
        TABLE.format("Name | Default (min)", "timeout | 10@"),
        TABLE.format("Default | Unit", "10@ | minutes"),
        "## In minutes\n\nIt is 600@ s.",
    ],
    ("timeout", "unchecked"): [
        "It is 10 minutes@.",
        "About 0.17@ hours.",
        "It is 9@ minutes 60 seconds.",
        "It is 9 minutes and 60@ seconds.",
        "It is 600@ steps.",
        "Timeout (ms): 600@",
    ],
    ("timeout", "wrong"): ["It is 600@ minutes.", "It is 2@ hours.", "300@ s, or 5 minutes."],
    ("timeout", "fixed"): ["It is 300@ seconds.", "It is 0.5@.", "Wait 5 minutes. It is 30@."],
    ("wait_ms", "holds"): ["It is 5000@ ms.", "It is 5@ seconds."],
    ("budget", "holds"): ["It is 4096@ tokens.", "It is 4.096e0@ thousand tokens."],
    ("budget", "unchecked"): ["It is 4@k tokens.", "It is 3000@ words."],
    ("budget", "wrong"): ["It is 8@k tokens."],
    ("retries", "wrong"): ["It makes 3@ attempts."],
    ("limit", "wrong"): [
        "In 1.0.5 it\nis 25@.",
        "It is 25@ in v2.",
        "It is 25@ in Loop 1.",
        "It is 25@ before 2.0.",
        "In the 0.x line: 25@",
        "It has been 25@ since the start.",
        "It used to be 25@.",
        "Older releases stop at 25@.",
        TABLE.format("Release | Limit", "1.0 | 25@"),
        TABLE.format("Limit | Release", "25@ | 1.0"),
        TABLE.format("Name | 1.0", "limit | 25@"),
        "## 1.0.5\n\n### Limits\n\nIt is 25@.",
        '=== "v1"\n\n    It is 25@.',
        '<TabItem label="v1">\n\nIt is 25@.\n\n</TabItem>',
        "In 1.0:\n\n- one\n- limit 25@",
        "- v1\n  - limit 25@",
        "Version 1\n:   It is 25@.",
    ],
    ("limit", "fixed"): [
        "It is 25@ steps.",
        "In 1.0 it was 10. Today it is 25@.",
        "It was 10, and is 25@.",
        "## 1.0\n\nOld.\n\n## Today\n\nIt is 25@.",
        "It is 25@ calls, in 1.5 seconds.",
        TABLE.format("Release | Limit", "1.0 | 10 |\n| current | 25@"),
        '=== "v1"\n\n    Old.\n\n=== "Now"\n\n    It is 25@.',
    ],
    ("plain", "holds"): ["None@", "none declared@"],
    ("filled", "holds"): ["None@", "30@"],
    ("filled", "wrong"): ["none declared@", "None\ndeclared@"],
    ("opened", "holds"): ["None@"],
    ("opened", "unchecked"): ["none declared@"],
}


@pytest.fixture(autouse=True)
def published(index):
    facts = [
        f'[loop.{name.removesuffix("(n)")}]\nsymbol = "loop.{name}"\nbounds = "{bounds}"\n'
        for name, bounds in BOUNDS.items()
    ]
    Path("targets.toml").write_text("format = 1\n" + "".join(facts))
    index.add("loop", "2.0", {"loop/__init__.py": SOURCE})


@pytest.mark.parametrize(("fact", "outcome"), CASES)
def test_verdict_and_fix(run, fact, outcome):
    texts = {f"{n}.md": text for n, text in enumerate(CASES[fact, outcome])}
    marked = {name: t.replace("@", f"<!-- probe: loop {fact} -->") for name, t in texts.items()}
    for name, text in marked.items():
        Path(name).write_text(text)
    claims = run("check", *texts, "--fix", "--format", "json").json["claims"]
    got = {texts[c["source"]]: "fixed" if c.get("fixed") else c["verdict"] for c in claims}
    assert got == dict.fromkeys(texts.values(), outcome)
    for claim in claims:
        assert (Path(claim["source"]).read_text() != marked[claim["source"]]) == (
            outcome == "fixed"
        )
        assert ("edit this one yourself: " in claim["message"]) == (outcome == "wrong")


def test_none_declared_is_reported_as_none(run):
    Path("d.md").write_text("none declared<!-- probe: loop plain -->")
    assert run("check", "d.md", "--format", "json").json["claims"][0]["claimed"] is None


def test_a_citation_of_a_none_that_may_be_replaced_says_so_and_holds(run):
    sentence = run("cite", "loop", "opened").stdout
    assert "is declared as None<!--" in sentence and "-->, which may be replaced" in sentence
    Path("d.md").write_text(sentence)
    assert run("check", "d.md", "--strict").exit_code == 0
