"""The rest of the shipped targets, on pinned releases whose source was read."""

from pathlib import Path

import pytest

import probe
from probe.model.readings import headlines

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


@pytest.mark.parametrize(
    ("release", "fact", "name", "value"),
    [
        ("langchain==0.3.20", "max_iterations", "max_iterations", 15),
        ("langchain==1.0.4", "recursion_limit", "recursion_limit", 25),
        ("langchain==1.2.13", "recursion_limit", "recursion_limit", 10000),
        ("langchain==1.2.14", "recursion_limit", "recursion_limit", 9999),
        ("langchain-core==0.1.10", "recursion_limit", "recursion_limit", 25),
        ("smolagents==1.0.0", "max_steps", "max_iterations", 6),
        ("pydantic-ai-slim==0.0.14", "request_limit", "request_limit", 50),
        ("pydantic-ai-slim==1.50.0", "retries", "retries", 1),
        ("anthropic==0.45.0", "timeout", "timeout", 600),
        ("anthropic==0.68.0", "tool_runner_max_iterations", "max_iterations", None),
        ("openai==0.28.1", "timeout", "request_timeout", 600),
        ("haystack-ai==2.0.0", "max_runs_per_component", "max_loops_allowed", 100),
        ("autogen-agentchat==0.2.40", "max_turns", "max_round", 10),
        ("crewai==0.1.0", "max_iter", "max_iterations", 15),
        ("deepagents==0.7.32", "recursion_limit", "recursion_limit", 9999),
        ("deepagents==0.4.12", "recursion_limit", "recursion_limit", 1000),
        ("strands-agents==1.70.0", "limits", "limits", None),
        ("agno==3.1.10", "tool_call_limit", "tool_call_limit", None),
        ("dspy==3.5.1", "max_iters", "max_iters", 20),
        ("dspy==2.6.0", "num_retries", "num_retries", 8),
        (
            "semantic-kernel==1.45.0",
            "maximum_auto_invoke_attempts",
            "maximum_auto_invoke_attempts",
            5,
        ),
        ("semantic-kernel==1.0.0", "maximum_auto_invoke_attempts", "max_auto_invoke_attempts", 5),
        ("agent-framework-core==1.26.0", "max_iterations", "max_iterations", 40),
        ("browser-use==1.0.12", "max_steps", "max_steps", 100),
        ("browser-use==0.11.9", "max_steps", "max_steps", 500),
        ("google-genai==3.12.0", "maximum_remote_calls", "maximum_remote_calls", 10),
        ("instructor==1.18.0", "max_retries", "max_retries", 3),
        ("langgraph-api==0.16.7", "job_timeout", "BG_JOB_TIMEOUT_SECS", 86400),
        ("langgraph-api==0.7.37", "job_timeout", "BG_JOB_TIMEOUT_SECS", 3600),
    ],
)
def test_what_a_release_cites(settings, release, fact, name, value):
    reading = probe.cite(release, fact, settings=settings).reading
    assert (reading.name, reading.answer.applied) == (name, value)


def test_a_lock_of_old_releases_and_an_umbrella(settings):
    Path("lock.txt").write_text("langchain==0.3.20\npydantic-ai==1.50.0\n")
    old, brought = probe.pinned("lock.txt", against="lock.txt", settings=settings).packages
    assert [(one.id, one.value) for one in headlines(old.facts)] == [("max_iterations", 15)]
    assert (brought.package, brought.version) == ("pydantic-ai-slim", "1.50.0")
    assert "unresolved" not in {one.status for one in (*old.facts, *brought.facts)}


@pytest.mark.parametrize(
    ("package", "old", "new", "fact", "function"),
    [
        ("crewai", "1.15.53", "1.15.55", "max_execution_time", "Agent._prepare_kickoff"),
        ("langgraph", "1.3.3", "1.3.4", "step_timeout", "Pregel.stream"),
    ],
)
def test_a_rework_that_made_a_sentence_false(settings, package, old, new, fact, function):
    result = probe.diff(package, from_version=old, to_version=new, settings=settings)
    (found,) = (each for each in result.reworked if each.fact == fact)
    assert [place.function for place in found.places] == [function]


def test_diff_mentions_when_none_began_to_lift_a_limit(settings):
    result = probe.diff(
        "openai-agents", from_version="0.15.0", to_version="0.16.0", settings=settings
    )
    assert [(one.name, one.differences) for one in result.meanings] == [
        ("max_turns", ("`None` now lifts the limit.",))
    ]


@pytest.mark.parametrize(
    ("release", "symbol", "applied", "is_told"),
    [
        ("botocore==1.45.11", "botocore.config.Config.read_timeout", 60, True),
        ("rq==3.1.0", "rq.Queue.enqueue_call(timeout)", 180, True),
        ("crewai==1.15.56", "crewai.Agent.max_execution_time", None, True),
        ("agno==3.1.10", "agno.team.Team.tool_call_limit", None, False),
    ],
)
def test_what_replaces_a_none(settings, release, symbol, applied, is_told):
    (package,) = probe.get(release, symbol, settings=settings).packages
    answer = package.facts[0].answer
    assert (answer.status, answer.applied, answer.is_told) == ("found", applied, is_told)
