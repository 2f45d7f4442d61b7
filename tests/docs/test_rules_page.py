"""Each rule's example gets that rule before its change, and passes after it."""

import re
from pathlib import Path
from typing import get_args

import pytest

import probe
from probe.usage.results import Rule
from probe.usage.rules import RULES

PAGE = (Path(__file__).parents[2] / "docs" / "rules.md").read_text("utf-8")
START = re.findall(r"```py\n(.*?)```", PAGE, re.S)[0]
EXAMPLES = dict(re.findall(r"^## (\S+).*?```diff\n(.*?)```", PAGE, re.S | re.M))
LOCK = "langchain==1.2.0\nopenai-agents==0.16.0\nautogen-agentchat==0.7.5\nlanggraph=={}\n"


def scanned(source, **options):
    Path("app.py").write_text(source)
    Path("old.txt").write_text(LOCK.format("1.0.5"))
    Path("requirements.txt").write_text(LOCK.format("1.1.4"))
    return probe.scan(strict=True, settings=probe.Settings(offline=True), **options)


def without(sign, diff):
    return START + "".join(line[1:] for line in diff.splitlines(True) if line[0] != sign)


def test_every_rule_has_an_example():
    assert set(RULES) == set(EXAMPLES) == {*get_args(Rule), "changed-limit"}


@pytest.mark.parametrize("rule", RULES)
def test_the_examples(rule):
    bad, good = (without(sign, EXAMPLES[rule]) for sign in "+-")
    options = {"max_calls": 100} if rule == "high-ceiling" else {}
    if rule == "changed-limit":
        assert [(e.old, e.new) for e in scanned(bad, against="old.txt").changes] == [(25, 10007)]
    else:
        assert [each.rule for each in scanned(bad, **options).judged if each.finding] == [rule]
    result = scanned(good, against="old.txt", **options)
    assert result.remarks and result.exit_code == 0, result
