"""An agent with its built-in tools and one more. Nested: it hands a task to its subagent."""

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


def run(case):
    graph = create_deep_agent(f"openai:{case.model}", [case.lookup])
    state = {"messages": [("user", case.task)]}
    return case.call(graph, state, case.limit_as("recursion_limit"))["messages"][-1].text
