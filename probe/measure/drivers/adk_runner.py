"""One agent in a runner. Nested: its tool is another agent."""

import asyncio

from google.adk.agents import Agent, RunConfig
from google.adk.runners import InMemoryRunner
from google.adk.tools.agent_tool import AgentTool
from google.genai import types

PACKAGE = "google-adk"
NAME = "Runner.run_async"
LIMIT = "max_llm_calls"
REQUIRES = ["google-genai"]
# Its one run to the default limit takes minutes.
SCENARIOS = [
    "complete",
    "never-finishes",
    "limit-10",
    "costliest",
    "tool-fails",
    "server-errors",
    "last-step",
    "nested",
]
MODEL = "gemini-2.5-flash"


async def ask(agent, case):
    runner = InMemoryRunner(agent, app_name="app")
    session = await runner.session_service.create_session(app_name="app", user_id="user")
    events = runner.run_async(
        user_id="user",
        session_id=session.id,
        new_message=types.UserContent(case.task),
        run_config=RunConfig(**case.limit_as("max_llm_calls")),
    )
    return [event async for event in events][-1].content.parts[0].text


def run(case):
    agent = Agent(name="worker", model=MODEL, tools=[case.lookup])
    if case.nested:
        agent = Agent(name="manager", model=MODEL, tools=[AgentTool(agent)])
    return asyncio.run(ask(agent, case))
