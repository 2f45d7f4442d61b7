"""The shipped targets on real releases. Every version is pinned."""

import pytest

import probe

pytestmark = pytest.mark.real


@pytest.fixture
def show(settings):
    def show(release):
        survey = probe.show(release, settings=settings)
        assert survey.errors == ()
        return survey.packages[0]

    return show


@pytest.fixture
def diff(settings):
    def diff(package, old, new):
        comparison = probe.diff(package, from_version=old, to_version=new, settings=settings)
        assert not comparison.incomplete, comparison
        return comparison

    return diff


def drift(comparison):
    return {each.fact: (each.old, each.new) for each in comparison.changes if each.drift}


@pytest.mark.parametrize(
    ("release", "fact", "value", "where"),
    [
        (
            "langchain-classic==1.0.8",
            "max_iterations",
            15,
            "langchain_classic/agents/agent.py:1023",
        ),
        ("langgraph==1.2.11", "recursion_limit", 10007, "langgraph/_internal/_config.py:32"),
        (
            "crewai==1.15.16",
            "executor_max_iter",
            25,
            "crewai/agents/agent_builder/base_agent_executor.py:27",
        ),
        ("openai-agents==0.21.0", "max_turns", 10, "agents/run_config.py:43"),
        ("openai-agents==0.21.0", "turn_checked_before_call", True, "agents/run.py:1296"),
    ],
)
def test_the_published_table(show, release, fact, value, where):
    package = show(release)
    reading = package.fact(fact)
    assert (reading.value, type(reading.value)) == (value, type(value))
    assert f"{reading.file}:{reading.line}" == where
    assert "unresolved" not in {each.status for each in package.facts}


def test_three_of_eleven_termination_conditions_count_something(show):
    package = show("autogen-agentchat==0.7.5")
    reading = package.fact("termination_conditions")
    assert len(reading.value) == len(reading.members) == 11
    assert {each.name: (each.line, each.measures) for each in reading.members if each.measures} == {
        "MaxMessageTermination": (62, "messages"),
        "TokenUsageTermination": (235, "tokens"),
        "TimeoutTermination": (358, "seconds"),
    }
    assert [each.value for each in package.facts[1:6]] == [None, 20, 3, 1, 3]
    assert "unresolved" not in {each.status for each in package.facts}


@pytest.mark.parametrize(
    ("release", "fact", "value"),
    [
        ("langgraph==0.0.50", "retry_max_attempts", 10),
        ("langgraph==0.2.0", "retry_max_attempts", 3),
        ("langgraph==0.3.9", "recursion_limit", 25),
        ("crewai==0.165.1", "guardrail_max_retries", 3),
        ("crewai==0.175.0", "guardrail_max_retries", 3),
        ("openai-agents==0.0.2", "turn_checked_before_call", True),
        ("openai-agents==0.1.0", "turn_checked_before_call", True),
    ],
)
def test_old_names_are_followed(show, release, fact, value):
    assert show(release).fact(fact).value == value


def test_a_new_value_is_drift(diff):
    comparison = diff("langgraph", "1.0.5", "1.0.6")
    assert drift(comparison) == {"recursion_limit": (25, 10000)}
    assert comparison.exit_code == 1


def test_a_new_expression_with_the_same_value_is_not_drift(diff):
    comparison = diff("langgraph", "1.2.16", "1.2.17")
    (change,) = (each for each in comparison.changes if each.fact == "recursion_limit")
    assert change.old_reading.expression != change.new_reading.expression
    assert (change.kind, change.new, comparison.exit_code) == ("moved", 10007, 0)


def test_an_override_of_an_unchanged_base_is_drift(diff):
    comparison = diff("crewai", "0.55.2", "0.60.0")
    assert drift(comparison) == {"max_iter": (25, 15)}
    assert comparison.packages[0].fact("max_iter").file == "crewai/agent.py"


def test_a_new_termination_condition_is_drift_and_is_named(diff):
    comparison = diff("autogen-agentchat", "0.5.4", "0.5.5")
    (change,) = (each for each in comparison.changes if each.drift)
    assert [(each.name, each.parameters) for each in change.added_members] == [
        ("FunctionalTermination", ("func",))
    ]
