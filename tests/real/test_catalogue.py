"""The rest of the shipped targets, on pinned releases whose source was read."""

import pytest

import probe

pytestmark = pytest.mark.real

VALUES = {
    "langgraph==1.3.6": {"step_timeout": None},
    "crewai==1.15.53": {"agent_guardrail_max_retries": 3},
    "openai-agents==0.3.0": {"as_tool_max_turns": 10},
    "openai-agents==0.28.0": {"as_tool_max_turns": 10, "tool_timeout": None},
    "autogen-agentchat==0.7.5": {"selector_max_turns": None, "max_retries_on_error": 0},
    "langchain==1.7.1": {"recursion_limit": 9999, "model_max_retries": 2, "tool_max_retries": 2},
    "langchain-core==1.9.6": {"recursion_limit": 25, "retry_max_attempts": 3},
    "pydantic-ai-slim==2.82.0": {
        "request_limit": 50,
        "retries": 1,
        "tool_calls_limit": None,
        "total_tokens_limit": None,
        "cost_limit": None,
        "tool_timeout": None,
    },
    "smolagents==1.26.0": {"max_steps": 20, "retry_max_attempts": 3, "code_timeout": 30},
    "google-adk==2.0.0": {"retry_max_attempts": 5},
    "google-adk==2.16.1": {"retry_max_attempts": 5},
    "google-adk==2.17.1": {
        "max_llm_calls": 500,
        "loop_max_iterations": None,
        "retry_max_attempts": 5,
    },
    "llama-index-core==0.14.26": {"max_iterations": 20, "timeout": None},
    "haystack-ai==3.4.1": {
        "max_agent_steps": 100,
        "max_runs_per_component": 100,
        "openai_max_retries": 5,
        "openai_timeout": 30.0,
    },
    "openai==3.76.1": {"max_retries": 2},
    "anthropic==2.25.0": {"max_retries": 2, "timeout": 600},
}


@pytest.mark.parametrize("release", VALUES)
def test_the_value_that_a_user_gets(settings, release):
    (package,) = probe.show(release, settings=settings).packages
    for fact, expected in VALUES[release].items():
        reading = package.fact(fact)
        assert (reading.status, (reading.effective or reading).value) == ("found", expected), fact


def test_a_bound_that_came_went_and_came_back(settings):
    releases = [f"smolagents=={version}" for version in ("1.15.0", "1.16.0", "1.16.1", "1.26.0")]
    packages = probe.show(*releases, settings=settings).packages
    readings = [package.fact("code_timeout") for package in packages]
    assert [each.status for each in readings] == ["absent", "found", "absent", "found"]
    assert [each.value for each in readings[1::2]] == [10, 30]
