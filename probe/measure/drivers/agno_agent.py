"""One agent. It has no inner cycle, as no limit ends the outer one."""

from agno.agent import Agent
from agno.models.openai import OpenAIChat

PACKAGE = "agno"
NAME = "Agent.run"
LIMIT = "tool_call_limit"
REQUIRES = ["openai"]
SCENARIOS = ["complete", "never-finishes", "limit-10", "costliest", "hanging-tool", "server-errors"]


def run(case):
    model = OpenAIChat(id=case.model)
    agent = Agent(model=model, tools=[case.lookup], **case.limit_as("tool_call_limit"))
    result = agent.run(case.task)
    return result.content, result.status.value
