"""A graph's high limit is no finding only where the graph is seen to have no cycle."""

from textwrap import dedent

import pytest

START = """
from typing import Literal
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition
from langgraph.types import Command, Send
def step(state): return state
g = StateGraph(dict)
g.add_node("a", step)
g.add_node("b", step)
g.add_edge("a", "b")
"""
OTHERS = {
    "requirements.txt": "langgraph==1.3.6",
    "wiring.py": 'def back(g): g.add_edge("b", "a")',
    "onward.py": 'def on(g): g.add_edge("b", "c")',
    "jumping.py": 'from langgraph.types import Command\ndef to_a(): return Command(goto="a")',
    "leaving.py": 'from langgraph.types import Command\nCommand(goto="a", graph=Command.PARENT)',
    "copying.py": "from langgraph.types import Command\n"
    "def again(old): return Command(goto=old.goto, graph=old.graph)",
}
TOOLS = """
from langchain_community.tools import DuckDuckGoSearchRun, Tool
from langchain_core.tools import StructuredTool, create_retriever_tool, tool
from langchain_tavily import TavilySearch
import library
g.add_edge("b", "c")
g.add_node("c", ToolNode(%s))
"""
ACYCLIC = [
    "",
    'g.add_edge(end_key="b", start_key="a")',
    'g.add_conditional_edges("a", lambda s: "b" if s else END)',
    'g.add_conditional_edges("a", step, {"x": "b", "y": END})',
    'def r(s) -> Literal["b"]: return s["next"]\ng.add_conditional_edges("a", r)',
    'def r(s): return [Send("b", e) for e in s]\ng.add_conditional_edges("a", r, ["b"])',
    'def c(s): return Command(goto="b")\ng.add_node(c)\ng.add_edge("a", "c")',
    'def c(s): return s\ng.add_sequence([c, ("d", step)])\ng.add_edge("b", "c")',
    "for each in input().split(): g.add_edge(START, each)",
    "import onward\nonward.on(g)",
    'g.add_node("tools", ToolNode([]))\ng.add_conditional_edges("b", tools_condition)',
    'g.add_node("c", StateGraph(dict).add_node("x", step).compile())',
    "print(g)",
    "import jumping, copying",
    'import jumping\ng.add_node("c", lambda s: {"n": 1})\ng.add_edge("b", "c")',
    'def c(s): return Command(goto="b")\ng.add_node("c", ToolNode([c]))\ng.add_edge("a", "c")',
    TOOLS % "[TavilySearch(max_results=2), DuckDuckGoSearchRun(), step]",
    TOOLS % "[create_retriever_tool(library.store(), 'a', 'b')], handle_tool_errors=(KeyError,)",
    TOOLS % "[StructuredTool.from_function(step, description=f'{END}'), tool(step)]",
    TOOLS % "[Tool(name='find', func=DuckDuckGoSearchRun().run)]",
]
MAYBE_CYCLIC = [
    'g.add_edge("b", "a")',
    'g.add_edge(end_key="a", start_key="b")',
    'g.add_edge(["a", "b"], "a")',
    'g.add_conditional_edges("b", lambda s: "a" if s else END)',
    'g.add_conditional_edges("b", lambda s: s["next"])',
    'g.add_conditional_edges("b", step, [END], then="a")',
    'to = {"x": END}\nto["y"] = "a"\ng.add_conditional_edges("b", step, to)',
    'to = [END]\nto.append("a")\ng.add_conditional_edges("b", step, to)',
    'def r(s): return Send("a", s)\ng.add_conditional_edges("b", r, [END])',
    'def c(s): return Command(goto="a")\ng.add_node(c)\ng.add_edge("b", "c")',
    'def c(s): return Command(goto=s["next"])\ng.add_node(c)',
    "def c(s): return Command(**s)\ng.add_node(c)",
    'from jumping import to_a\ng.add_node("c", lambda s: to_a())\ng.add_edge("b", "c")',
    'from langgraph.types import Command as Go\ng.add_node("c", lambda s: Go(goto="c"))',
    'def c(s): return s\ng.add_sequence([c, ("d", step)])\ng.add_edge("d", "c")',
    'for x, y in [("b", "a")]: g.add_edge(x, y)',
    'for x, y in zip("ab", "ba"): g.add_edge(x, y)',
    'join = g.add_edge\njoin("b", "a")',
    "import wiring\nwiring.back(g)",
    "import plugin\nplugin.extend(builder=g)",
    'import names\ng.add_edge("b", names.FIRST)',
    'g.add_node("c", create_react_agent("m", []))',
    'g.add_node("c", step | create_react_agent("m", []))',
    'g.add_node("c", StateGraph(dict).add_node("x", step).add_edge("x", "x").compile())',
    'import library\ng.add_node("c", library.node)',
    'import library\ng.add_node("c", ToolNode([library.handoff("a")]))\ng.add_edge("b", "c")',
    TOOLS % "[Tool(name='go', func=library.handoff)]",
    TOOLS % "[step], wrap_tool_call=library.wrap",
    TOOLS % "[step, *library.tools()]",
    "from jumping import to_a" + TOOLS % "[StructuredTool.from_function(func=to_a)]",
    "import leaving",
    "import jumping\ndef c(s):\n s = jumping.to_a()\n return s\ng.add_sequence([('b', step), c])",
    "import jumping, library\n@library.wrap\ndef c(s): return s\ng.add_sequence([('b', step), c])",
    "import jumping\ndef c(s): yield jumping.to_a()\ng.add_node(c)\ng.add_edge('b', 'c')",
]


def rule_of(scan, more):
    source = f"{START}{dedent(more)}\ng.compile().invoke({{}})\n"
    (site,) = scan({"app.py": source, **OTHERS}).sites
    return site.rule


@pytest.mark.parametrize("more", ACYCLIC)
def test_a_graph_with_no_way_back_is_no_finding(scan, more):
    assert rule_of(scan, more) is None


@pytest.mark.parametrize("more", MAYBE_CYCLIC)
def test_a_graph_that_may_have_a_way_back_is_a_finding(scan, more):
    assert rule_of(scan, more) == "high-limit"


@pytest.mark.parametrize(
    ("more", "rule"),
    [
        ("pass", None),
        ('g.add_edge("b", "a")', "high-limit"),
        ('def wire(): g.add_edge("b", "a")', "high-limit"),
        ('same = g.add_edge("a", "b"); same.add_edge("b", "a")', "high-limit"),
        ("wiring.back(g)", "high-limit"),
    ],
)
def test_a_builder_within_a_function(scan, more, rule):
    source = f"""
        import wiring
        from langgraph.graph import StateGraph
        def build():
            g = StateGraph(dict)
            g.add_node("a", lambda s: s).add_node("b", lambda s: s).add_edge("a", "b")
            {more}
            return g.compile()
        build().invoke({{}})
    """
    assert [each.rule for each in scan({"app.py": source, **OTHERS}).sites] == [rule]


def test_a_jump_in_a_tool_that_a_caller_hands_in(scan):
    source = f"""{START}
def run(tools):
    g.add_node("c", ToolNode(tools))
    g.add_edge("b", "c")
    g.compile().invoke({{}})
"""
    caller = "import app, jumping\napp.run([jumping.to_a])"
    (site,) = scan({"app.py": source, "main.py": caller, **OTHERS}).sites
    assert site.rule == "high-limit"


def test_an_annotation_does_not_hide_that_there_is_no_cycle(scan):
    source = f"""{START}
built: StateGraph = None
def build():
    global built
    built = g.compile()
def run(): built.invoke({{}})
"""
    (site,) = scan({"app.py": source, **OTHERS}).sites
    assert site.rule is None
