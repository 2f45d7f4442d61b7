"""An agent with no middleware. Nested: the same agent, called from a tool."""

from langchain.agents import create_agent
from langchain_openai import ChatOpenAI

PACKAGE = "langchain"
NAME = "create_agent"
LIMIT = "recursion_limit"
REQUIRES = ["langchain-openai", "langchain-core", "langgraph", "openai"]
RECORDS = ["langgraph-prebuilt"]
LAST_CALL = 2
PATHS = ["invoke", "stream", "astream_events", "batch", "pipe"]


def run(case):
    def ask(function, question):
        graph = create_agent(ChatOpenAI(model=case.model), [function])
        state = {"messages": [("user", question)]}
        return case.call(graph, state, case.limit_as("recursion_limit"))["messages"][-1].content

    return case.maybe_nested(ask)
