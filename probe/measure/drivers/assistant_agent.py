"""An agent alone. Nested: its tool is another agent with the same limit."""

import asyncio

from autogen_agentchat.agents import AssistantAgent
from autogen_ext.models.openai import OpenAIChatCompletionClient

PACKAGE = "autogen-agentchat"
NAME = "AssistantAgent"
LIMIT = "max_tool_iterations"
REQUIRES = ["autogen-ext[openai]", "autogen-core", "openai"]


def run(case):
    client = OpenAIChatCompletionClient(model=case.model)
    limit = case.limit_as("max_tool_iterations")
    agent = AssistantAgent("worker", client, tools=[case.lookup], **limit)
    if case.nested:
        from autogen_agentchat.tools import AgentTool  # Early releases have none.

        agent = AssistantAgent("manager", client, tools=[AgentTool(agent)], **limit)
    result = asyncio.run(agent.run(task=case.task))
    return result.messages[-1].content, result.stop_reason
