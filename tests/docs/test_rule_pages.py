"""Each rule's page shows code that gets the rule, then code that passes."""

import re
from pathlib import Path
from typing import get_args

import pytest

import probe
from probe.usage.results import Rule
from probe.usage.rules import RULES

DOCS = Path(__file__).parents[2] / "docs"
LOCK = "langchain==1.2.0\nopenai-agents==0.16.0\nautogen-agentchat==0.7.5\nlanggraph=={}\n"


def scanned(source, **options):
    Path("app.py").write_text(source)
    Path("old.txt").write_text(LOCK.format("1.0.5"))
    Path("requirements.txt").write_text(LOCK.format("1.1.4"))
    return probe.scan(strict=True, settings=probe.Settings(offline=True), **options)


def test_every_rule_has_a_page_and_a_row():
    assert set(RULES) == {*get_args(Rule), "changed-limit"}
    assert {page.stem for page in DOCS.glob("rules/*.md")} == set(RULES)
    assert all(f"(rules/{rule}.md)" in (DOCS / "scan.md").read_text("utf-8") for rule in RULES)


@pytest.mark.parametrize("rule", RULES)
def test_the_examples(rule):
    page = (DOCS / "rules" / f"{rule}.md").read_text("utf-8")
    bad, good = re.findall(r"```python\n(.*?)```", page, re.S)
    options = {"max_calls": 100} if rule == "high-ceiling" else {}
    if rule == "changed-limit":
        assert [(e.old, e.new) for e in scanned(bad, against="old.txt").changes] == [(25, 10007)]
    else:
        assert [each.rule for each in scanned(bad, **options).judged if each.finding] == [rule]
    result = scanned(good, against="old.txt", **options)
    assert result.remarks and result.exit_code == 0, result
