"""A number that the sentence takes for a count of something else does not hold."""

from pathlib import Path

import pytest

import probe

FACTS = {
    "halves": 'counts = "super-step"\ncalls = "n / 2"',
    "turns": 'counts = "turn"\ncalls = "n"',
    "tools": 'counts = "tool call"',
    "repeats": 'counts = "repeated request"',
    "tries": 'counts = "node attempt"',
}
CASES = {
    "halves": (["steps", "super-steps"], ["model calls", "LLM calls", "requests", "tool calls"]),
    "turns": (["turns", "for tasks"], ["model calls", "retries", "attempts", "handoffs"]),
    "tools": (["tool calls", "calls", "tool executions"], ["model calls", "steps", "retries"]),
    "repeats": (["retries", "more attempts", "repeated requests"], ["attempts", "total requests"]),
    "tries": (["attempts", "tries"], ["retries"]),
}


@pytest.mark.parametrize("fact", CASES)
def test_the_words_after_the_number(index, fact):
    index.add("loop", "1.0", {"loop/__init__.py": "limit = 8"})
    Path("targets.toml").write_text(
        f'[loop.{fact}]\nsymbol = "loop.limit"\nbounds = "steps"\n{FACTS[fact]}\n'
    )
    same, other = CASES[fact]
    said = [f"It makes 8<!-- probe: loop {fact} --> {words}." for words in (*same, *other)]
    Path("d.md").write_text("\n\n".join(said))

    verdicts = [each.verdict for each in probe.check("d.md").claims]
    assert verdicts == ["holds"] * len(same) + ["unchecked"] * len(other)
