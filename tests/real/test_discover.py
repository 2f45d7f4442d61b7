from dataclasses import replace

import pytest

import probe

pytestmark = pytest.mark.real


@pytest.mark.parametrize(
    ("release", "symbol"),
    [
        ("crewai==1.15.53", "crewai.Agent.max_iter"),
        ("langgraph==1.3.6", "langgraph._internal._config.DEFAULT_RECURSION_LIMIT"),
        ("openai-agents==0.28.0", "agents.Runner.run(max_turns)"),
        ("smolagents==1.26.0", "smolagents.MultiStepAgent(max_steps)"),
    ],
)
def test_the_loop_bound_is_near_the_top_and_get_agrees(settings, release, symbol):
    found = probe.discover(release, settings=settings).candidates
    assert symbol in [each.symbol for each in found[:8]]
    (package,) = probe.get(release, *(each.symbol for each in found), settings=settings).packages
    assert [
        (replace(each.answer, fingerprint=""), each.file, each.line) for each in package.facts
    ] == [(each.reading.answer, each.file, each.line) for each in found]
