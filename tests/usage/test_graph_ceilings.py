"""What ends a framework's graph, and the dearest walk through it."""

from textwrap import dedent

import pytest

GRAPH = """
import operator
from typing import Annotated, Literal, TypedDict
from langchain_openai import ChatOpenAI
from langgraph.graph import END, START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, create_react_agent, tools_condition
from langgraph.types import Command, RetryPolicy, Send, interrupt
llm = ChatOpenAI()
class S(MessagesState):
    n: int
    most: int
    done: bool
    talk: dict
    total: Annotated[int, operator.add]
def ask(s): return {"text": llm.invoke("?")}
def step(s): return {"text": llm.invoke("?"), "n": s["n"] + 1}
def until(s): return END if s["n"] >= 3 else "a"
g = StateGraph(S)
g.add_edge(START, "a")
"""
PINS = {"requirements.txt": "langgraph==1.3.6\nlangchain==1.7.1"}


def loop(node="step", router="until", given="{'n': 0}", limit=None, more=""):
    config = f", {{'recursion_limit': {limit}}}" if limit else ""
    return (
        f"{dedent(more)}\ng.add_node('a', {node})\ng.add_conditional_edges('a', {router})\n"
        f"g.compile().invoke({given}{config})"
    )


def edges(nodes, wiring, limit=100, given="{'n': 0}"):
    added = "".join(f"g.add_node('{name}', {node})\n" for name, node in nodes.items())
    return f"{added}{dedent(wiring)}\ng.compile().invoke({given}, {{'recursion_limit': {limit}}})"


ENDS = {
    "a counter": (loop(), 3),
    "a counter that only a node's annotation declares": (
        loop(
            "count",
            "lambda s: END if s['k'] >= 3 else 'a'",
            "{}",
            more="class Own(TypedDict):\n k: int\n"
            "def count(s: Own): return {'t': llm.invoke(''), 'k': s.get('k', 0) + 1}",
        ),
        3,
    ),
    "a counter that starts higher": (loop(given="{'n': 2}"), 1),
    "a last visit that calls no model": (
        loop(
            "lambda s: {'done': True} if s['n'] >= 3 else step(s)",
            "lambda s: END if s['done'] else 'a'",
            "{'n': 0, 'done': False}",
        ),
        3,
    ),
    "a lower limit of steps": (loop(limit=2), 2),
    "a test of equality": (loop(router="lambda s: END if s['n'] == 4 else 'a'"), 4),
    "a default of get": (
        loop("lambda s: {'t': llm.invoke(''), 'n': s.get('n', -1) + 1}", given="{}"),
        4,
    ),
    "a limit in the state": (
        loop(router="lambda s: 'a' if s['n'] < s['most'] else END", given="{'n': 0, 'most': 7}"),
        7,
    ),
    "a reducer that adds": (
        loop(
            "lambda s: {'t': llm.invoke(''), 'total': 1}",
            "lambda s: END if s['total'] >= 5 else 'a'",
            "{'total': 0}",
        ),
        5,
    ),
    "the number of messages": (
        loop(
            "lambda s: {'messages': [llm.invoke('')]}",
            "lambda s: END if len(s['messages']) > 6 else 'a'",
            "{'messages': ['hi']}",
        ),
        6,
    ),
    "a state that is returned whole": (
        loop("whole", more="def whole(s):\n llm.invoke('')\n s['n'] += 1\n return s"),
        3,
    ),
    "a copy of the state": (loop("lambda s: {**s, 't': llm.invoke(''), 'n': s['n'] + 1}"), 3),
    "a helper that counts": (
        loop("lambda s: bump(s, llm.invoke(''))", more="def bump(s, t): return {'n': s['n'] + 1}"),
        3,
    ),
    "a helper that tests": (
        loop(router="lambda s: END if over(s) else 'a'", more="def over(s): return s['n'] > 4"),
        5,
    ),
    "a count within a key": (
        loop(
            "lambda s: {'t': llm.invoke(''), 'talk': {'count': s['talk']['count'] + 1}}",
            "lambda s: END if over(s) else 'a'",
            "{'talk': {'count': 0}}",
            more="def over(s): return s['talk']['count'] > 1",
        ),
        2,
    ),
    "a table of labels": (loop(router="lambda s: s['n'] < 2, {True: 'a', False: END}"), 2),
    "a flag": (
        loop(
            "once",
            "lambda s: END if s['n'] else 'a'",
            more="def once(s):\n llm.invoke('')\n return {'n': 1}",
        ),
        1,
    ),
    "a jump by a variable": (
        "def a(s):\n llm.invoke('')\n goto = 'a'\n if s['n'] > 1: goto = END\n"
        " return Command(goto=goto, update={'n': s['n'] + 1})\n"
        "g.add_node(a)\ng.compile().invoke({'n': 0})",
        3,
    ),
    "a branch in a jump": (
        "def a(s):\n llm.invoke('')\n"
        " return Command(goto=END if s['n'] > 2 else 'a', update={'n': s['n'] + 1})\n"
        "g.add_node(a)\ng.compile().invoke({'n': 0})",
        4,
    ),
    "a count within a count": (
        "def outer(s): return {'most': s['most'] + 1, 'n': 0, 't': llm.invoke('')}\n"
        + edges(
            {"a": "outer", "b": "step"},
            """
            g.add_edge('a', 'b')
            g.add_conditional_edges('b',
                lambda s: 'b' if s['n'] < 3 else 'a' if s['most'] < 2 else END)
            """,
            10000,
            "{'n': 0, 'most': 0}",
        ),
        8,
    ),
    "branches that meet run it once": (
        edges(
            dict.fromkeys("abcd", "ask"),
            "for x in 'b', 'c': g.add_edge('a', x); g.add_edge(x, 'd')",
        ),
        4,
    ),
    "branches of unequal length run it twice": (
        edges(
            dict.fromkeys("abcd", "ask"),
            "g.add_edge('a', 'b').add_edge('b', 'c').add_edge('c', 'd').add_edge('a', 'd')",
        ),
        5,
    ),
    "a join waits for both": (
        edges(
            dict.fromkeys("abcd", "ask"),
            "g.add_edge('a', 'b').add_edge('b', 'c').add_edge(['a', 'c'], 'd')",
        ),
        4,
    ),
    "a router that asks": (
        edges(
            {"a": "ask", "b": "ask"},
            "g.add_conditional_edges('a', lambda s: llm.invoke('').content, ['b', END])",
        ),
        3,
    ),
    "a router that names several": (
        edges(dict.fromkeys("abc", "ask"), "g.add_conditional_edges('a', lambda s: ['b', 'c'])"),
        3,
    ),
    "tasks for data": (
        edges(
            {"a": "ask", "b": "ask"},
            "g.add_conditional_edges('a', lambda s: [Send('b', e) for e in s['x']])",
        ),
        "depends",
    ),
    "a default policy of retries": (loop("step, retry_policy=RetryPolicy()"), 9),
    "a limit that a caller gives": (
        loop(
            router="lambda s: 'a' if s['n'] < s['most'] else END",
            given="{'n': 0, 'most': int(input())}",
        ),
        "depends",
    ),
    "a person on each round": (
        loop(
            "person",
            "lambda s: 'a'",
            more="def person(s): return {'t': llm.invoke(interrupt('?'))}",
        ),
        2,
    ),
}
ONLY_THE_LIMIT = {
    "a counter that nothing writes": loop("ask"),
    "a counter that the state does not declare": loop(
        "lambda s: {'t': llm.invoke(''), 'k': s.get('k', 0) + 1}",
        "lambda s: END if s.get('k', 0) >= 3 else 'a'",
        "{'k': 5}",
    ),
    "a store that is not returned": loop("lost", more="def lost(s):\n s['n'] += 1\n return ask(s)"),
    "a store in the router": loop(
        "ask", "count", more="def count(s):\n s['n'] += 1\n return until(s)"
    ),
    "a counter that is reset": loop(
        "again", more="def again(s):\n return {'n': 0 if llm.invoke('') else s['n'] + 1}"
    ),
    "a reset in a helper": loop(
        "again",
        more="def zero(s): return {'n': 0}\ndef again(s):\n"
        " if llm.invoke(''): return zero(s)\n return step(s)",
    ),
    "a test that one way skips": loop(router="lambda s: 'a' if s['text'] else until(s)"),
    "a count that passes its value by": loop(
        router="lambda s: END if s['n'] == 4 else 'a'", given="{'n': 4}"
    ),
    "a score from the model": loop(
        "lambda s: {'n': int(llm.invoke('').content)}", "lambda s: END if s['n'] > 8 else 'a'"
    ),
    "a reducer that undoes the step": loop(
        "lambda s: {'t': llm.invoke(''), 'total': s['total'] - 1}",
        "lambda s: END if s['total'] <= 0 else 'a'",
        "{'total': 5}",
    ),
}


def run(scan, source):
    return scan({"app.py": GRAPH + source, **PINS})


def ceiling(result, name="<module>"):
    (entry,) = (each for each in result.entries if each.name == name)
    return entry.calls if entry.ceiling == "number" else entry.ceiling


@pytest.mark.parametrize(("source", "wanted"), ENDS.values(), ids=ENDS)
def test_a_graph_that_ends_by_itself(scan, source, wanted):
    result = run(scan, source)
    assert (result.exit_code, ceiling(result)) == (0, wanted)


@pytest.mark.parametrize("source", ONLY_THE_LIMIT.values(), ids=ONLY_THE_LIMIT)
def test_a_graph_that_only_its_limit_ends(scan, source):
    result = run(scan, source)
    (cycle,) = result.cycles
    assert (cycle.kind, cycle.rule, result.exit_code) == ("graph", "high-limit", 1)
    assert ceiling(result) >= 10007


def test_a_low_limit_covers_a_graph(scan):
    result = run(scan, loop("ask", limit=40))
    assert (result.exit_code, result.cycles[0].verdict, ceiling(result)) == (0, "covered", 40)


def test_a_counter_that_unread_code_may_reset_is_doubt(scan):
    source = loop("lambda s: library.tidy(step(s))", more="import library")
    assert run(scan, source).exit_code == 2


def test_the_number_of_messages_is_doubt_where_some_may_be_removed(scan):
    more = "from langchain_core.messages import RemoveMessage as Drop"
    node = "lambda s: {'messages': [llm.invoke(''), Drop(id=s['messages'][0].id)]}"
    source = loop(node, "lambda s: END if len(s['messages']) > 6 else 'a'", more=more)
    assert run(scan, source).exit_code == 2


@pytest.mark.parametrize(
    "router",
    [
        "def pick(s) -> list[str]: return library.pick(s)",
        "def pick(s): return s['text'].split(',')",
        "pick = lambda s: sorted(s['text'])",
    ],
)
def test_a_router_that_returns_a_list_may_start_every_node(scan, router):
    wiring = f"import library\n{router}\ng.add_conditional_edges('a', pick, ['b', 'c'])"
    assert ceiling(run(scan, edges({"a": "ask", "b": "ask", "c": "ask"}, wiring))) == 3


@pytest.mark.parametrize("added", ["f", "f.__name__, f"])
def test_nodes_that_a_loop_adds_under_their_own_names(scan, added):
    wiring = (
        "def a(s): ask(s)\ndef b(s): ask(s); ask(s)\n"
        f"for f in (a, b): g.add_node({added})\ng.add_edge('a', 'b')"
    )
    assert ceiling(run(scan, edges({}, wiring))) == 3


def test_a_graph_that_is_not_seen_to_run_is_doubt(scan):
    (cycle,) = run(scan, loop("ask").replace(".invoke({'n': 0})", "")).cycles
    assert cycle.verdict == "unclear"


def test_a_run_in_a_node_has_the_limit_of_the_run_around_it(scan):
    inner = "def b(s, config): return create_react_agent(llm, []).invoke(s, config)\n"
    result = run(scan, inner + edges({"a": "ask", "b": "b"}, "g.add_edge('a', 'b')", 6))
    assert ([each.value for each in result.sites], result.exit_code) == ([6, 6], 0)


def test_a_builder_that_is_built_twice_is_one_cycle(scan):
    result = run(scan, loop("ask") + "\nspare = g.compile()")
    assert [each.rule for each in result.cycles] == ["high-limit"]


def test_the_site_excuses_its_graph(scan):
    assert run(scan, loop("ask") + "  # probe: ignore it is meant to").exit_code == 0


@pytest.mark.parametrize(
    ("node", "wanted"),
    [
        ("ToolNode([ask])", 6),
        ("ToolNode([print])", 3),
        ("create_react_agent(llm, [])", 12),
        ("lambda s: create_react_agent(llm, []).invoke(s)", 12),
        ("lambda s, config: create_react_agent(llm, []).invoke(s, config)", 12),
        ("library.node", "unknown"),
    ],
)
def test_a_node_of_a_library_gets_the_same_limit(scan, node, wanted):
    source = edges({"a": "ask", "b": node}, "g.add_edge('a', 'b').add_edge('b', 'a')", 6)
    assert ceiling(run(scan, "import library\n" + source)) == wanted


@pytest.mark.parametrize("spec", ["./app.py:graph", "app:graph", "./app.py:g", "./app.py:make"])
@pytest.mark.parametrize(("node", "code", "least"), [("ask", 1, 10007), ("counts", 0, 3)])
def test_a_graph_that_a_server_runs(scan, spec, node, code, least):
    source = f"""
def counts(s): return {{"t": llm.invoke(""), "n": s.get("n", 0) + 1}}
g.add_node("a", {node}).add_conditional_edges("a", until)
def make(): return g.compile()
graph = make()
"""
    manifest = f'{{"graphs": {{"desk": "{spec}"}}}}'
    result = scan({"app.py": GRAPH + source, "langgraph.json": manifest, **PINS})
    assert result.exit_code == code
    assert least <= ceiling(result, "desk") < 2 * least


def test_a_served_graph_that_cannot_be_followed_is_doubt(scan):
    manifest = '{"graphs": {"desk": {"path": "./app.py:graph"}}}'
    source = f"{GRAPH}import library\ngraph = library.wrap()"
    result = scan({"app.py": source, "langgraph.json": manifest, **PINS})
    assert (result.exit_code, ceiling(result, "desk")) == (2, "unknown")


def test_a_broken_manifest_is_an_error(scan):
    result = scan({"app.py": GRAPH + loop(), "langgraph.json": "{", **PINS})
    assert result.exit_code == 2
    assert "langgraph.json" in result.errors[0].message


FLOW = """
from crewai.flow.flow import Flow, listen, or_, router, start
from openai import OpenAI
def ask(): return OpenAI().responses.create(model="m", input="?").output_text
class Menu(Flow):
    @start()
    def first(self): self.tries = 0
    @listen(or_(first, "redo"))
    def draft(self): ask()
    @router(draft)
    def taste(self):
        {count}
        return "serve" if ask() else "redo"
    @listen("serve")
    def plate(self): ask()
Menu().kickoff()
"""
COUNT = "self.state.n += 1\n        if self.state.n >= 3: return 'serve'"


@pytest.mark.parametrize(
    ("release", "count", "verdict", "code", "wanted"),
    [
        ("1.6.1", "pass", "uncovered", 1, "unbounded"),
        ("1.15.44", "pass", "covered", 0, 303),
        ("1.6.1", COUNT, "covered", 0, 6),
    ],
)
def test_a_flow(scan, release, count, verdict, code, wanted):
    state = "class State:\n    n: int = 0\n"
    result = scan(
        {"app.py": FLOW.format(count=count) + state, "requirements.txt": f"crewai=={release}"}
    )
    (cycle,) = result.cycles
    assert (cycle.kind, cycle.line, cycle.verdict) == ("graph", 4, verdict)
    assert (result.exit_code, ceiling(result)) == (code, wanted)


TEAM = """
from autogen_agentchat.agents import AssistantAgent
from autogen_agentchat.teams import DiGraphBuilder, GraphFlow
a, b = AssistantAgent("a"), AssistantAgent("b")
builder = DiGraphBuilder()
builder.add_node(a).add_node(b).add_edge(a, b)
builder.set_entry_point(a)
{back}
GraphFlow([a, b], graph=builder.build(){limit}).run(task="")
"""


@pytest.mark.parametrize(
    ("back", "limit", "code"),
    [
        ("", "", 0),
        ("builder.add_edge(b, a, condition='NO')", "", 1),
        ("builder.add_edge(b, a)", ", max_turns=6", 0),
    ],
)
def test_a_team_that_follows_a_graph(scan, back, limit, code):
    files = {
        "app.py": TEAM.format(back=back, limit=limit),
        "requirements.txt": "autogen-agentchat==0.7.5",
    }
    result = scan(files)
    assert result.exit_code == code
    assert (ceiling(result) == "unbounded") == bool(code)


def test_agents_that_hold_each_other(scan):
    source = """
        from agents import Agent, Runner
        a, b = Agent(), Agent()
        a.tools = [b.as_tool("b", "", max_turns=2)]
        b.tools += [a.as_tool("a", "", max_turns=2)]
        Runner.run_sync(a, "", max_turns=2)
    """
    result = scan({"app.py": source, "requirements.txt": "openai-agents==0.28.0"})
    assert [(e.kind, e.verdict) for e in result.cycles] == [("delegation", "uncovered")]
    assert ceiling(result) == "unbounded"


WORKFLOW = """
from llama_index.core.workflow import Event, StartEvent, StopEvent, Workflow, step
from openai import OpenAI
class Again(Event):
    tries: int
class Poem(Workflow):
    @step
    async def begin(self, ev: StartEvent) -> Again:
        return Again(tries=0)
    @step
    async def write(self, ev: Again) -> Again | StopEvent:
        if OpenAI().responses.create(model="m", input="?").output_text{count}:
            return StopEvent()
        return Again(tries=ev.tries + 1)
Poem({timeout}).run()
"""


@pytest.mark.parametrize(
    ("count", "timeout", "verdict", "wanted"),
    [
        ("", "timeout=None", "uncovered", "unbounded"),
        ("", "", "covered", "depends"),
        (" or ev.tries >= 2", "timeout=None", "covered", 3),
    ],
)
def test_a_workflow(scan, count, timeout, verdict, wanted):
    pins = "llama-index-core==0.14.26\nllama-index-workflows==2.26.1"
    source = WORKFLOW.format(count=count, timeout=timeout)
    result = scan({"app.py": source, "requirements.txt": pins})
    assert ([each.verdict for each in result.cycles], ceiling(result)) == ([verdict], wanted)


def changed(how):
    node = f"def node(s):\n llm.invoke('?')\n new = {{'n': s['n'] + 1}}\n {how}\n return new"
    return loop("node", limit=40, more=f"import plugins\n{node}")


def through_plan(given):
    router = "lambda s: 'a' if s['n'] < len(s['messages']) else END"
    return loop(router=router, given=given, limit=40)


SOFT = "def soft(f):\n def run(s):\n  try: return f(s)\n  except OSError: return {}\n return run\n"
BY_THE_LIMIT = {
    "a plan that the run is given": (through_plan("{'n': 0, 'messages': input().split()}"), 40),
    "a plan that is written out": (through_plan("{'n': 0, 'messages': [1, 2, 3, 4]}"), 4),
    "a limit that the run is given": (
        loop(
            router="lambda s: 'a' if s['n'] < s.get('most', 3) else END",
            given="{'n': 0, 'most': int(input())}",
            limit=40,
        ),
        40,
    ),
    "a result that is left alone": (changed("print(new)"), 3),
    "a result that a library gets": (changed("plugins.mend(new)"), 40),
    "a result that is updated": (changed("new.update(plugins.more())"), 40),
    "a result that loses its count": (changed("if plugins.slow: new.pop('n')"), 40),
    "a node in a closure": (loop("soft(step)", limit=40, more=SOFT), 40),
    "a node under a wrapper": (
        loop("node", limit=40, more=f"{SOFT}@soft\ndef node(s): return step(s)"),
        40,
    ),
}


@pytest.mark.parametrize("case", BY_THE_LIMIT)
def test_what_is_not_known_of_the_state_leaves_the_count_to_the_limit(scan, case):
    source, calls = BY_THE_LIMIT[case]
    assert scan({"app.py": GRAPH + source, **PINS}).entries[-1].calls == calls
