"""One agent. Nested: a tool calls another agent with the same limit."""

from strands import Agent, tool
from strands.models.openai import OpenAIModel

PACKAGE = "strands-agents"
NAME = "Agent"
LIMIT = "limits"
REQUIRES = ["openai"]
SCENARIOS = [
    "complete",
    "never-finishes",
    "limit-10",
    "costliest",
    "nested-costliest",
    "hanging-tool",
    "server-errors",
    "last-step",
    "nested",
    "nested-flaky",
]


def run(case):
    def ask(function, question):
        agent = Agent(model=OpenAIModel(model_id=case.model), tools=[tool(function)])
        return agent(question, **({"limits": {"turns": case.limit}} if case.limit else {}))

    result = case.maybe_nested(ask)
    return str(result), result.stop_reason
