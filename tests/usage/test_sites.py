"""What each site is given. The comment on a line is its site; a line without one is no site."""

import re
from pathlib import Path
from textwrap import dedent

import pytest

LOCK = """
langgraph==1.3.6
langchain==1.7.1
langchain-core==1.9.6
langchain-classic==1.1.0
crewai==1.15.53
openai-agents==0.28.0
autogen-agentchat==0.7.5
pydantic-ai-slim==2.82.0
smolagents==1.26.0
google-adk==2.17.1
"""
GRAPH = 'from langgraph.prebuilt import create_react_agent\nloop = create_react_agent("m", [])\n'
AGENT = 'from langchain.agents import create_agent\nloop = create_agent("m")\n'
TEAM = """import autogen_agentchat.conditions as c
from autogen_agentchat.teams import MagenticOneGroupChat, RoundRobinGroupChat as Team
"""
CREW = "from crewai import Agent, Crew, Task\nfrom crewai.project import CrewBase\n"
EXECUTOR = "from langchain_classic.agents import AgentExecutor, ZeroShotAgent, initialize_agent\n"


def check(scan, source, pins="", **files):
    locked = dict(each.split("==") for each in (LOCK + pins).split())
    lock = "".join(f"{name}=={version}\n" for name, version in locked.items())
    report = scan({"app.py": source, "requirements.txt": lock, **files})
    lines = enumerate(Path("app.py").read_text().splitlines(), 1)
    expected = [(n, found[1]) for n, line in lines if (found := re.search(r"  # (.*)", line))]
    told = [
        (each.line, " ".join(str(e) for e in (each.bound, each.value, each.env) if e))
        for each in report.sites
    ]
    assert not report.errors
    assert told == expected
    return report.sites


@pytest.mark.parametrize(
    "source",
    [
        "loop.invoke({})  # default 10007",
        'loop.invoke({}, {"configurable": {"thread_id": 1}})  # default 10007',
        'loop.stream({}, config={"recursion_limit": 3 * 4 + 2})  # explicit 14',
        'loop.invoke({}, {"recursion_limit": None})  # default 10007',
        'loop.invoke({}, {"configurable": {"recursion_limit": 8}})  # misplaced 10007',
        "loop.invoke({}, recursion_limit=8)  # misplaced 10007",
        'loop.invoke({"recursion_limit": 8})  # misplaced 10007',
        'loop.invoke({}, {"max_iterations": 8})  # misplaced 10007',
        "loop.with_config(recursion_limit=8).invoke({})  # explicit 8",
        'loop.with_config({"recursion_limit": 8}).invoke({}, {"recursion_limit": 6})  # explicit 6',
        """
        first = loop.with_config(recursion_limit=8)
        first.with_config({"recursion_limit": 6}).invoke({})  # explicit 6
        """,
        "loop.with_config(recursion_limit=8)\nloop.invoke({})  # default 10007",
        'loop.astream_events({}, version="v2")  # default 25',
        'loop.astream_events({}, version="v3")  # default 10007',
        "def f(v): loop.astream_events({}, version=v)  # unknown",
        "loop.with_config(recursion_limit=8).batch([{}])  # misplaced 25",
        'loop.batch([{}], {"recursion_limit": 8})  # explicit 8',
        "(loop | str).invoke({})  # default 25",
        "def f(a): (loop if a else loop | str).invoke({})  # unknown",
        'loop.config = {"recursion_limit": 8}\nloop.invoke({})  # explicit 8',
        'loop.config["recursion_limit"] = 8\nloop.invoke({})  # unknown',
        """
        kept = loop.with_config(recursion_limit=8)
        kept.config.update(recursion_limit=6)
        kept.invoke({})  # unknown
        kept.invoke({}, {"recursion_limit": 4})  # explicit 4
        loop.invoke({})  # default 10007
        """,
        """
        from copy import deepcopy
        shared = {"recursion_limit": 8}
        one, other, same = shared.copy(), deepcopy(shared), shared.copy()
        one["recursion_limit"] = 6
        other["recursion_limit"] = 4
        loop.invoke({}, shared)  # explicit 8
        loop.invoke({}, one)  # explicit 6
        loop.invoke({}, other)  # explicit 4
        loop.invoke({}, same)  # explicit 8
        """,
        """
        by_name = {}
        for name in input().split():
            by_name[name] = loop.with_config(recursion_limit=8)
        def f(name): by_name[name].invoke({})  # explicit 8
        """,
        """
        shared = dict(recursion_limit=8)
        own = shared.copy()
        own["recursion_limit"] = 6
        loop.invoke({}, shared)  # explicit 8
        """,
        """
        config = {"recursion_limit": 8}
        config.clear()
        loop.invoke({}, config)  # unknown
        """,
        "def f(config): loop.invoke({}, config)  # unknown",
        "def f(**more): loop.invoke({}, **more)  # unknown",
        """
        from langgraph.pregel import Pregel
        def f(graph: Pregel): graph.invoke({})  # default 10007
        """,
        """
        from langgraph.graph import MessageGraph, StateGraph
        def f(graph: StateGraph): graph.invoke({})  # default 10007
        def g(graph: MessageGraph): graph.stream({}, {"recursion_limit": 8})  # explicit 8
        StateGraph(dict).invoke({})
        """,
        'def f(more): loop.invoke({}, {"tags": [], **more})  # unknown',
        "def f(**more): loop.invoke({}, **more)  # explicit 8\nf(config=dict(recursion_limit=8))",
        """
        def f(n):
            config = {"configurable": {"recursion_limit": n}}
            loop.invoke({}, config)  # misplaced 10007
        """,
        """
        from langchain_core.runnables import RunnableConfig
        loop.invoke({}, RunnableConfig(recursion_limit=8))  # explicit 8
        loop.invoke({}, RunnableConfig({"recursion_limit": 6}))  # explicit 6
        loop.invoke({}, RunnableConfig(tags=[]))  # default 10007
        """,
        """
        import os
        loop.invoke({}, {"recursion_limit": int(os.getenv("N", "8"))})  # explicit 8 N
        loop.invoke({}, {"recursion_limit": os.getenv("N")})  # unknown
        """,
        'def f(graph): graph.invoke({}, {"recursion_limit": 8})  # explicit 8',
        'def f(chain): chain.invoke({}, {"recursion_limit": 8})',
    ],
)
def test_a_graph(scan, source):
    check(scan, GRAPH + dedent(source))


@pytest.mark.parametrize(
    "source",
    [
        "asyncio.to_thread(loop.invoke, {}, eight)  # explicit 8",
        "asyncio.to_thread(loop.invoke, {})  # default 10007",
        "events.run_in_executor(None, loop.invoke, {}, eight)  # explicit 8",
        "run_in_threadpool(loop.invoke, {}, config=eight)  # explicit 8",
        "events.run_in_executor(None, partial(loop.invoke, {}, config=eight))  # explicit 8",
        "events.run_in_executor(None, partial(loop.invoke, {}), eight)  # explicit 8",
        "events.run_in_executor(None, partial(loop.invoke, {}))  # default 10007",
        "Thread(target=loop.invoke, args=({}, eight))  # explicit 8",
        'Thread(target=loop.invoke, args=[{}], kwargs={"config": eight})  # explicit 8',
        "def f(given): Thread(target=loop.invoke, args=given)  # unknown",
        """
        invoke = partial(loop.invoke, config=eight)
        invoke({})  # explicit 8
        asyncio.to_thread(invoke, {}, config={"recursion_limit": 6})  # explicit 6
        invoke = print
        invoke({})
        """,
        "go = loop.invoke\ngo({}, eight)  # explicit 8\nprint(go)",
        "def f(): return partial(loop.invoke, config=eight)  # explicit 8",
        "def f(): return partial(loop.invoke, {})  # unknown",
        """
        from agents import Runner
        events.run_in_executor(None, partial(Runner.run_sync, 1, "x", max_turns=3))  # explicit 3
        run = partial(Runner.run, max_turns=4)
        run(1, "x")  # explicit 4
        """,
    ],
)
def test_a_run_method_that_is_handed_over(scan, source):
    head = 'import asyncio\nfrom functools import partial\neight = {"recursion_limit": 8}\n'
    check(scan, GRAPH + head + dedent(source))


@pytest.mark.parametrize(
    ("config", "inner"), [("{}", "default 10007"), ('{"recursion_limit": 8}', "default 8")]
)
def test_a_graph_inside_a_node_inherits_the_outer_limit(scan, config, inner):
    source = f"""
        from langgraph.graph import StateGraph
        def work(state): return loop.invoke(state)  # {inner}
        def aside(): return loop.invoke({{}})  # default 10007
        outer = StateGraph(dict).add_node("work", work).compile()
        outer.invoke({{}}, {config})  # {"explicit 8" if "8" in config else inner}
    """
    check(scan, GRAPH + dedent(source))


@pytest.mark.parametrize(
    ("code", "node"),
    [
        ("def work(state, n): return loop.invoke(state)", "lambda state: work(state, 1)"),
        ("def work(state, n): return loop.invoke(state)", "functools.partial(work, n=1)"),
        ("def make():\n def work(s): return loop.invoke(s)\n return work", "make()"),
        ("class Work:\n def __call__(self, s): return loop.invoke(s)\nwork = Work()", "work"),
        (
            "def inner(s): return loop.invoke(s)\n"
            "def work(s): return StateGraph(dict).add_node(inner).compile().invoke(s)",
            "work",
        ),
    ],
)
def test_each_kind_of_node_inherits_the_outer_limit(scan, code, node):
    head = GRAPH + "import functools\nfrom langgraph.graph import StateGraph\n"
    # A helper may have other callers, so only a node's own run surely inherits.
    said = "unknown" if "n)" in code else "default 8"
    code = re.sub(r"(?m)invoke\(\w+\)$", rf"\g<0>  # {said}", code)
    outer = f'StateGraph(dict).add_node("a", {node}).compile()'
    check(scan, f'{head}{code}\n{outer}.invoke({{}}, {{"recursion_limit": 8}})  # explicit 8')


@pytest.mark.parametrize(("release", "inner"), [("1.0.4", "default 8"), ("1.0.5", "default 10000")])
def test_create_agent_inherited_until_it_set_its_own_limit(scan, release, inner):
    source = f"""
        from langgraph.graph import StateGraph
        outer = StateGraph(dict)
        outer.add_node("a", lambda state: loop.invoke(state))  # {inner}
        outer.compile().invoke({{}}, {{"recursion_limit": 8}})  # explicit 8
    """
    check(scan, AGENT + dedent(source), f"langchain=={release} langgraph==1.0.2")


def test_a_graph_inside_a_tool_inherits_the_outer_limit(scan):
    source = """
        from langchain.agents import create_agent
        def ask(text): return loop.invoke(text)  # default 9999
        create_agent("m", [ask]).invoke({})  # default 9999
    """
    check(scan, GRAPH + dedent(source))


@pytest.mark.parametrize(
    "source",
    [
        "loop.invoke({})  # default 9999",
        "loop.astream_events({})  # default 25",
        'loop.ainvoke({}, {"recursion_limit": 8})  # explicit 8',
        """
        from langgraph.graph.state import CompiledStateGraph
        def f(graph: CompiledStateGraph): graph.invoke({})  # default 9999
        f(loop), f(globals()["x"].y[0])
        """,
        """
        from langgraph.prebuilt import create_react_agent
        def f(old):
            either = create_react_agent("m", []) if old else loop
            either.invoke({})  # default 10007
            either.invoke({}, {"recursion_limit": 8})  # explicit 8
        """,
    ],
)
def test_create_agent_is_one_site_a_call(scan, source):
    check(scan, AGENT + dedent(source))


@pytest.mark.parametrize(
    "source",
    [
        "AgentExecutor(agent=1).invoke({})  # default 15",
        "AgentExecutor.from_agent_and_tools(1, [], max_iterations=3)  # explicit 3",
        "AgentExecutor(agent=ZeroShotAgent(max_iterations=70))  # misplaced 15",
        'initialize_agent([], 1, agent_kwargs={"max_iterations": 3})  # misplaced 15',
        "initialize_agent([], 1, max_iteration=3)  # misplaced 15",
        "initialize_agent([], 1, max_iterations=None)  # disabled",
        "made = AgentExecutor()  # explicit 3\nmade.max_iterations = 3",
        "class Mine(AgentExecutor): pass\nMine(max_iterations=3)  # explicit 3",
        """
        class Mine(AgentExecutor):
            max_iterations: int = 4
        Mine()  # explicit 4
        Mine(max_iterations=3)  # explicit 3
        """,
        """
        class Mine(AgentExecutor):
            def __init__(self):
                super().__init__(max_iterations=3)  # explicit 3
        Mine()
        """,
        """
        class Mine(AgentExecutor):
            def __init__(self, n):
                super().__init__()  # unknown
                self.max_iterations = n
        """,
    ],
)
def test_an_executor(scan, source):
    check(scan, EXECUTOR + dedent(source))


@pytest.mark.parametrize(
    "source",
    [
        "Agent()  # default 25",
        "Agent(max_iterations=3)  # misplaced 25",
        """
        one = Agent()  # misplaced 25
        other = Agent()  # default 25
        Crew(agents=[one], max_iter=3)
        """,
        "Task(agent=Agent(), max_iter=3)  # misplaced 25",
        """
        @CrewBase
        class Shop:
            def a(self): return Agent(config=self.agents_config["set"])  # explicit 6
            def b(self): return Agent(config=self.agents_config["set"], max_iter=3)  # explicit 3
            def c(self): return Agent(config=self.agents_config["set"], max_iter=None)  # explicit 6
            def d(self): return Agent(config=self.agents_config["plain"])  # default 25
            def e(self): return Agent(config=self.agents_config["wrong"])  # misplaced 25
        """,
        """
        @CrewBase
        class Shop:
            agents_config = "gone.yaml"
            def a(self): return Agent(config=self.agents_config["set"])  # unknown
        """,
        """
        @CrewBase
        class Shop:
            def a(self): return Agent()  # misplaced 25
            def crew(self): return Crew(agents=self.agents, max_iter=3)
        """,
    ],
)
def test_a_crew(scan, source):
    yaml = "set:\n  max_iter: 6\nplain:\n  role: x\nwrong:\n  max_iterations: 6\n"
    check(scan, CREW + dedent(source), **{"config/agents.yaml": yaml})


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("None", "default"),
        ("word", "default"),
        ("six", "explicit 6"),
        ("word | six", "explicit 6"),
        ("word & six", "default"),
        ("c.MaxMessageTermination(9) | word | six", "explicit 6"),
        ("c.MaxMessageTermination(9) & six", "explicit 9"),
        ("c.TimeoutTermination(2) | six", "explicit 6"),
        ("c.TimeoutTermination(2) & six", "unknown"),
        ("c.MaxMessageTermination(other) | six", "unknown"),
        ("other | six", "explicit 6"),
        ("other & six", "unknown"),
        ("other", "unknown"),
        ("six, max_turns=11", "explicit 11"),
        ("six, max_turns=None", "explicit 6"),
    ],
)
def test_a_teams_conditions(scan, condition, expected):
    source = f"""
        word, six = c.TextMentionTermination("x"), c.MaxMessageTermination(max_messages=6)
        def f(other): Team([], termination_condition={condition})  # {expected}
    """
    check(scan, TEAM + dedent(source))


@pytest.mark.parametrize(
    "source",
    [
        TEAM + "MagenticOneGroupChat([], 1)  # default 20",
        TEAM + "n = c.MaxMessageTermination(6)\n"
        "MagenticOneGroupChat([], 1, termination_condition=n)  # explicit 6",
        """
        from agents import Agent, Runner
        Runner.run(1, "x")  # default 10
        Runner.run_streamed(1, "x", None, 3)  # explicit 3
        Runner.run_sync(1, "x", max_turns=None)  # disabled
        Agent().as_tool("a", "b", max_turns=None)  # default 10
        """,
        """
        from pydantic_ai import Agent
        from pydantic_ai.usage import UsageLimits
        class Mine(Agent): pass
        Agent().run("x", usage_limits=None)  # default 50
        Agent().run("x", usage_limits=UsageLimits(total_tokens_limit=9))  # default 50
        Agent().iter("x", usage_limits=UsageLimits(request_limit=None))  # disabled
        Mine().run_sync("x", usage_limits=UsageLimits(request_limit=3))  # explicit 3
        """,
        """
        from google.adk.agents import LoopAgent, RunConfig
        from google.adk.runners import InMemoryRunner
        InMemoryRunner().run_async()  # default 500
        InMemoryRunner().run(run_config=RunConfig(max_llm_calls=-1))  # disabled
        LoopAgent(max_iterations=0)  # unknown
        """,
        """
        from smolagents import CodeAgent
        CodeAgent(max_steps=7).run("x", max_steps=0)  # explicit 7
        CodeAgent(max_steps=7).run("x", max_steps=3)  # explicit 3
        CodeAgent(max_steps=0)  # unknown
        """,
        """
        from anthropic import AsyncAnthropic
        AsyncAnthropic().beta.messages.tool_runner(max_iterations=3)  # explicit 3
        """,
        """
        from semantic_kernel.agents import RoundRobinGroupChatManager, StandardMagenticManager
        RoundRobinGroupChatManager(max_rounds=3)  # explicit 3
        StandardMagenticManager(1)  # default
        """,
        """
        from llama_index.core.agent import FunctionAgent, ReActAgent
        FunctionAgent().run("x", max_iterations=3)  # explicit 3
        ReActAgent.from_tools([])  # default 10
        """,
        """
        import crewai, elsewhere  # unknown
        elsewhere.Agent(max_iter=3)
        crewai.LiteAgent(max_iterations=3)
        """,
    ],
)
def test_other_frameworks(scan, source):
    check(scan, dedent(source))


@pytest.mark.parametrize(
    ("pins", "source"),
    [
        ("langgraph==1.0.5", GRAPH + "loop.invoke({})  # default 25"),
        ("langgraph==1.0.6", GRAPH + "loop.invoke({})  # default 10000"),
        ("langgraph==0.2.60 langchain-core==0.3.40", GRAPH + "loop.invoke({})  # default 25"),
        (
            "langgraph==0.2.14",
            GRAPH + "loop.with_config(recursion_limit=8).batch([])  # explicit 8",
        ),
        ("langchain==1.0.2 langgraph==1.0.1", AGENT + "loop.invoke({})  # default 25"),
        ("langchain==1.0.2 langgraph==1.0.6", AGENT + "loop.invoke({})  # default 10000"),
        ("langchain==0.3.20", "import langchain.agents as a\na.AgentExecutor()  # default 15"),
        ("crewai==0.64.0", CREW + "Agent()  # default 20"),
        ("openai-agents==0.3.0", "import agents\nagents.Runner.run(max_turns=None)  # unknown"),
        (
            "smolagents==1.0.0",
            "import smolagents as s\ns.CodeAgent(max_iterations=3)  # explicit 3",
        ),
        ("google-adk==2.8.0", "import google.adk as a\na.LoopAgent(max_iterations=0)  # disabled"),
        ("autogen-agentchat==0.4.0", TEAM + "Team([], None, 3)  # explicit 3"),
        ("strands-agents==1.0.0", "import strands\nask = strands.Agent()\nask('x')  # default"),
    ],
)
def test_an_old_release(scan, pins, source):
    check(scan, source, pins)


@pytest.mark.parametrize(
    ("source", "calls", "rule"),
    [
        (GRAPH + "loop.invoke({})  # default 10007", 5004, "high-limit"),
        (GRAPH + 'loop.invoke({}, {"recursion_limit": 9})  # explicit 9', 5, None),
        (CREW + "Agent(max_iterations=3)  # misplaced 25", 26, "misplaced-limit"),
        ("import smolagents\nsmolagents.CodeAgent()  # default 20", 21, None),
        (TEAM + "Team([])  # default", None, "no-limit"),
        (TEAM + "Team([], c.TokenUsageTermination(9000))  # explicit 9000", None, None),
    ],
)
def test_the_calls_that_a_limit_allows(scan, source, calls, rule):
    (site,) = check(scan, source)
    assert (site.calls, site.rule) == (calls, rule)


@pytest.mark.parametrize(
    ("middleware", "calls"),
    [
        ("[other, Cap(run_limit=7)]", 7),
        ("[Cap(run_limit=7, thread_limit=4)]", 4),
        ("[Cap(run_limit=7)] if other else (Cap(thread_limit=9),)", 9),
        ("[Cap(run_limit=900)]", 900),
        ("[Cap(run_limit=90000)]", 5000),
        ("[Cap(run_limit=7)] if other else []", 5000),
        ("[Cap(run_limit=7) if other else other]", 5000),
        ("[Cap(run_limit=other)]", 5000),
        ("[Cap(run_limit=7 if other else None)]", 5000),
        ("[ToolCallLimitMiddleware(run_limit=7)]", 5000),
    ],
)
def test_middleware_that_counts_the_model_calls(scan, middleware, calls):
    source = f"""
        from langchain.agents import create_agent
        from langchain.agents.middleware import ModelCallLimitMiddleware as Cap
        def f(other): create_agent("m", middleware={middleware}).invoke({{}})  # default 9999
    """
    (site,) = check(scan, dedent(source))
    assert (site.calls, site.finding) == (calls, calls > 500)


@pytest.mark.parametrize(
    "lines",
    [
        "cook = Agent()\nsetattr(cook, 'max_iter', 3)",
        "from functools import partial\nmake = partial(Agent, max_iter=3)\nmake()",
    ],
)
def test_a_limit_that_is_set_in_a_roundabout_way_is_never_the_default(scan, lines):
    sites = scan(f"from crewai import Agent\n{lines}").sites
    assert {(each.bound, each.value) for each in sites} <= {("explicit", 3)}
    assert sites or "partial" in lines


def test_advice_names_no_number_above_the_budget(scan):
    source = "from agents import Agent, Runner\nRunner.run_sync(Agent(), '', max_turns=8)"
    files = {"app.py": source, "requirements.txt": "openai-agents==0.28.0"}
    (site,) = scan(files, max_calls=5).sites
    assert re.findall(r"\d+", site.fix) == ["5"]
