"""A model node and a tool node in a loop. Nested: the same graph, called from a tool."""

from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

PACKAGE = "langgraph"
NAME = "StateGraph"
LIMIT = "recursion_limit"
REQUIRES = ["langchain-openai", "langchain-core", "openai"]
RECORDS = ["langgraph-prebuilt"]
LAST_CALL = 2
PATHS = ["invoke", "stream", "astream_events", "batch", "pipe"]


def build(model, tools):
    bound = model.bind_tools(tools)
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [bound.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "model")
    graph.add_conditional_edges("model", tools_condition)
    graph.add_edge("tools", "model")
    return graph.compile()


def run(case):
    def ask(function, question):
        graph = build(ChatOpenAI(model=case.model), [function])
        state = {"messages": [("user", question)]}
        return case.call(graph, state, case.limit_as("recursion_limit"))["messages"][-1].content

    return case.maybe_nested(ask)
