"""Two agents and no termination condition. Nested: each may take ten tool steps a turn."""

import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import RoundRobinGroupChat
from autogen_ext.models.openai import OpenAIChatCompletionClient

PACKAGE = "autogen-agentchat"
NAME = "RoundRobinGroupChat"
LIMIT = "max_turns"
REQUIRES = ["autogen-ext[openai]", "autogen-core", "openai"]


def run(case):
    client = OpenAIChatCompletionClient(model=case.model)
    inner = {"max_tool_iterations": 10} if case.nested else {}
    agents = [AssistantAgent(name, client, tools=[case.lookup], **inner) for name in ("a", "b")]
    team = RoundRobinGroupChat(agents, **case.limit_as("max_turns"))
    result = asyncio.run(team.run(task=case.task))
    return result.messages[-1].content, result.stop_reason
