"""A fact that says something of the code is cited, and checked, by those words."""

from pathlib import Path

import pytest

import probe

SAYS = "each lap calls `rest` first"
CASES = {
    (SAYS, "==1.0"): "outdated",
    (SAYS, ""): "wrong",
    ("Mind that *each lap* calls rest\nfirst", "==1.0"): "outdated",
    ("It is True", "==1.0"): "outdated",
    ("It is False", "==1.0"): "wrong",
    ("It is 1", "==1.0"): "unchecked",
    ("Each lap eats first", "==1.0"): "unchecked",
    (f"It isn't so that {SAYS}", "==1.0"): "unchecked",
}


@pytest.fixture(autouse=True)
def published(index):
    fact = f'symbol = "loop.RESTS"\nname = "max_laps"\nbounds = "steps"\nsays = "{SAYS}"'
    Path("targets.toml").write_text(f"[loop.rests]\n{fact}")
    index.add("loop", "1.0", {"loop/__init__.py": "RESTS = True"})
    index.add("loop", "2.0", {"loop/__init__.py": "OTHER = 1"})


def test_verdicts():
    Path("a.md").write_text("".join(f"{x}<!-- probe: loop{y} rests -->.\n\n" for x, y in CASES))
    verdicts = (each.verdict for each in probe.check("a.md").claims)
    assert dict(zip(CASES, verdicts, strict=True)) == CASES


def test_a_citation_is_the_statement_and_holds():
    Path("a.md").write_text(cited := probe.cite("loop==1.0", "rests", past=True).sentence)
    assert f"{SAYS}<!--" in cited and "True" not in cited and "max_laps" not in cited
    assert [each.verdict for each in probe.check("a.md").claims] == ["holds"]
