"""The prebuilt agent. Nested: the same agent, called from a tool."""

from langchain_openai import ChatOpenAI
from langgraph.prebuilt import create_react_agent

PACKAGE = "langgraph"
NAME = "create_react_agent"
LIMIT = "recursion_limit"
REQUIRES = ["langchain-openai", "langchain-core", "openai"]
RECORDS = ["langgraph-prebuilt"]
LAST_CALL = 2


def run(case):
    def ask(function, question):
        graph = create_react_agent(ChatOpenAI(model=case.model), [function])
        state = graph.invoke({"messages": [("user", question)]}, case.limit_as("recursion_limit"))
        return state["messages"][-1].content

    return case.maybe_nested(ask)
