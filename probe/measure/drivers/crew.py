"""One agent and one task. Nested: the task has a guardrail that always fails."""

from crewai import Agent, Crew, Task
from crewai.tools import tool

PACKAGE = "crewai"
NAME = "Crew"
LIMIT = "max_iter"
REQUIRES = ["openai"]


def reject(output):
    return False, "Try again."


def run(case):
    agent = Agent(
        role="Researcher",
        goal="Answer questions",
        backstory="Works in an archive.",
        llm=case.model,
        tools=[tool("lookup")(case.lookup)],
        **case.limit_as("max_iter"),
    )
    guardrail = reject if case.nested else None
    task = Task(description=case.task, expected_output="A line", agent=agent, guardrail=guardrail)
    return Crew(agents=[agent], tasks=[task]).kickoff().raw
