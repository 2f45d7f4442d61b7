"""One agent. Nested: its tool is another agent, with that agent's default limit."""

import asyncio

from agents import Agent, Runner, function_tool

PACKAGE = "openai-agents"
NAME = "Runner.run"
LIMIT = "max_turns"
REQUIRES = ["openai"]


def run(case):
    agent = Agent(name="worker", model=case.model, tools=[function_tool(case.lookup)])
    if case.nested:
        delegate = agent.as_tool("delegate", "Ask another agent.")
        agent = Agent(name="manager", model=case.model, tools=[delegate])
    return asyncio.run(Runner.run(agent, case.task, **case.limit_as("max_turns"))).final_output
