"""An agent with its built-in tools and one more. Nested: it hands a task to its subagent."""

import asyncio

from deepagents import create_deep_agent

PACKAGE = "deepagents"
NAME = "create_deep_agent"
LIMIT = "recursion_limit"
REQUIRES = ["langchain-openai", "langchain-core", "langchain", "langgraph", "openai"]
TOOLS = ["lookup"]
INNER_CALL = ("task", {"subagent_type": "general-purpose"})
PATHS = ["invoke", "stream", "astream_events", "batch", "pipe"]
SCENARIOS = [
    "complete",
    "never-finishes",
    "limit-10",
    "costliest",
    "tool-fails",
    "hanging-tool",
    "server-errors",
    "nested",
    "nested-flaky",
]


async def last_event(events):
    return [event async for event in events][-1]["data"]["output"]


def call(graph, question, case):
    state, config = {"messages": [("user", question)]}, case.limit_as("recursion_limit")
    if case.with_config:
        graph, config = graph.with_config(config), {}
    paths = {
        "invoke": lambda: graph.invoke(state, config),
        "stream": lambda: list(graph.stream(state, config, stream_mode="values"))[-1],
        "astream_events": lambda: asyncio.run(
            last_event(graph.astream_events(state, config, version="v2"))
        ),
        "batch": lambda: graph.batch([state], config)[0],
        "pipe": lambda: (graph | (lambda result: result)).invoke(state, config),
    }
    return paths[case.path]()["messages"][-1]


def run(case):
    return call(create_deep_agent(f"openai:{case.model}", [case.lookup]), case.task, case).text
