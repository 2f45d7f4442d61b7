"""An agent with one tool. Nested: it manages another agent with the same limit."""

from smolagents import OpenAIServerModel, ToolCallingAgent, tool

PACKAGE = "smolagents"
NAME = "ToolCallingAgent"
LIMIT = "max_steps"
REQUIRES = ["openai"]
TOOLS = ["lookup", "worker"]


def run(case):
    lookup = tool(case.lookup)
    model, limit = OpenAIServerModel(case.model), case.limit_as("max_steps")
    agent = ToolCallingAgent([lookup], model, name="worker", description="An agent.", **limit)
    if case.nested:
        agent = ToolCallingAgent([], model, managed_agents=[agent], **limit)
    return agent.run(case.task)
