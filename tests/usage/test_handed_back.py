"""Values that reach the code by way of a framework or a wrapper, and not by a plain call."""

from textwrap import dedent

import pytest

PINS = """
    langchain-openai==1.8.11
    langgraph==1.3.6
    openai-agents==0.30.0
    pydantic-ai-slim==2.85.0
    crewai==1.15.44
"""
HEAD = """\
import asyncio, dataclasses, itertools, agents, chainlit, crewai, fastapi, openai, pydantic
import langchain_openai, pydantic_ai, pydantic_graph
from langgraph.graph import START, StateGraph
def ask(*_):
    return openai.OpenAI().chat.completions.create()
def writer(): return pydantic_ai.Agent("m")
"""
UNTIL_DONE = "while (await {}.run('?')).output != 'ok': pass"
GRAPH = """
    class State(pydantic.BaseModel): n: int = 2
    def plan(state: State): return {{"n": 9}}
    def work(state{}, config):
        for _ in range({}): ask()
    g = StateGraph(State).add_node(plan).add_node(work)
    g.add_edge(START, "plan").add_edge("plan", "work")
    def main(): g.compile().invoke({{}}, {{"configurable": {{"drafts": 7}}}})
"""
WRAPPED = """
    def around(f):
        def wrapper({}): {}
        return wrapper
    @around
    def work(n=2):
        for _ in range(n): ask()
    def main(): work({})
"""
RUN = "agents.Runner.run_sync({}, '?', max_turns=5)"

ENDLESS = {
    "an agent among a run's dependencies": f"""
        @dataclasses.dataclass
        class Deps: inner: object
        async def tool(ctx: pydantic_ai.RunContext[Deps]):
            {UNTIL_DONE.format("ctx.deps.inner")}
        pydantic_ai.Agent("m", tools=[tool]).run_sync("?", deps=Deps(writer()))
    """,
    "one that is injected": f"""
        async def page(one=fastapi.Depends(writer)):
            {UNTIL_DONE.format("one")}
    """,
    "one in a session": f"""
        def start(): chainlit.user_session.set("one", writer())
        async def reply():
            {UNTIL_DONE.format("chainlit.user_session.get('one')")}
    """,
    "a class that is mapped": """
        class Draft:
            def __init__(self, _): self.text = ask()
        while not any(each.text for each in map(Draft, "ab")): pass
    """,
    "a wrapper that lifts the limit": """
        def unlimited(f):
            def wrapper(*args, **named):
                named.setdefault("most", None)
                return f(*args, **named)
            return wrapper
        @unlimited
        def work(most=2):
            n = 0
            while most is None or n < most: ask(); n += 1
        work()
    """,
}
DOUBTFUL = {
    "a factory's own factory": """
        @dataclasses.dataclass
        class Title: text: str = dataclasses.field(default_factory=ask)
        @dataclasses.dataclass
        class Page: title: Title = dataclasses.field(default_factory=Title)
        while not Page().title.text: pass
    """,
    "tasks that are waited for": """
        async def main(pending):
            while pending:
                _, pending = await asyncio.wait(pending)
                ask()
    """,
    "a history that its maker caps": """
        from collections import deque
        def chat(history):
            while len(history) < 20: history.append(ask())
        chat(deque(maxlen=10))
    """,
    "work that a helper with a runner's name puts back": """
        import queue
        jobs = queue.Queue()
        def submit(job): jobs.put(job)
        def work(job):
            if not ask(job): submit(job)
        while not jobs.empty(): work(jobs.get())
    """,
    "batches": "items = iter('abc')\nwhile some := list(itertools.islice(items, 2)): ask(some)",
    "the rest of a list": """
        def go(names):
            match names:
                case [first, *rest]: ask(first); go(rest)
    """,
    "a list that is halved": """
        def fold(parts):
            if len(parts) == 1: return parts
            return fold([ask(parts[at : at + 2]) for at in range(0, len(parts), 2)])
    """,
    "a count of requests that runs share": """
        usage = pydantic_ai.RunUsage()
        while True: writer().run_sync("?", usage=usage)
    """,
}
CEILINGS = {
    "a key of the state": (GRAPH.format("", "state.get('n', 2)"), 9),
    "a field of the state": (GRAPH.format(": State", "state.n"), 9),
    "a key of the config": (GRAPH.format("", "config['configurable'].get('drafts', 2)"), 7),
    "a wrapper that passes all on": (WRAPPED.format("*a, **k", "f(*a, **k)", "4"), 4),
    "one that passes its own": (WRAPPED.format("", "f(9)", ""), 9),
    "one with a setting": (WRAPPED.format("times=1", "[f() for _ in range(times)]", "times=5"), 10),
    "one that asks at a recursion's last level": (
        """
        def guarded(f):
            def wrapper(depth): ask(); f(depth)
            return wrapper
        @guarded
        def split(depth):
            if depth == 0: return
            split(depth - 1); split(depth - 1)
        def main(): split(3)
        """,
        15,
    ),
    "a batch whose config comes first": (
        "def main(): langchain_openai.ChatOpenAI().batch(config={'a': 1}, inputs=[1, 2, 3])", 3
    ),
    "a batch in a thread": (
        "def main(): asyncio.to_thread(langchain_openai.ChatOpenAI().batch, [1, 2, 3])", 3
    ),
    "a hook that is set later": (
        f"def main():\n a = agents.Agent('a')\n a.instructions = ask\n {RUN.format('a')}", 10
    ),
    "a tool that a subclass adds": (
        "class Own(agents.Agent):\n def __init__(s): super().__init__(); s.tools.append(ask)\n"
        f"def main(): {RUN.format('Own()')}",
        10,
    ),
    "tools for one block": (
        "def main():\n a = pydantic_ai.Agent('m')\n with a.override(tools=[ask]): a.run_sync('?')",
        100,
    ),
    "guardrails from one factory": (
        "def guard(_): return lambda *_: ask()\n"
        "a = agents.Agent('a', input_guardrails=[guard(each) for each in 'abc'])\n"
        f"def main(): {RUN.format('a')}",
        None,
    ),
    "a job that is added to a crew": (
        "a = crewai.Agent(max_iter=2)\ndef main():\n"
        " crew = crewai.Crew(agents=[a], tasks=[crewai.Task(agent=a)])\n"
        " crew.tasks.append(crewai.Task(agent=a))\n crew.kickoff()",
        None,
    ),
    "a list that a helper extends": (
        "def more(items): items += [2, 3]\n"
        "def main():\n items = [1]\n more(items)\n for _ in items: ask()",
        None,
    ),
    "a mixin beside the base that calls it": (
        """
        class Twice:
            def call(self): super().call(); super().call()
        class Base:
            def call(self): ask()
            def go(self): self.call()
        class Both(Twice, Base): ...
        def main(): Both().go()
        """,
        2,
    ),
    "a subcommand": (
        "import argparse\ndef main():\n parser = argparse.ArgumentParser()\n"
        " parser.set_defaults(run=ask)\n given = parser.parse_args()\n ask(); given.run()",
        2,
    ),
    "a copy that is made anew": (
        "@dataclasses.dataclass\nclass Reply:\n def __post_init__(self): ask()\n"
        "def main(): dataclasses.replace(Reply())",
        None,
    ),
}  # fmt: skip


@pytest.fixture
def report(scan):
    return lambda source: scan({"app.py": HEAD + dedent(source), "requirements.txt": PINS})


@pytest.mark.parametrize("case", ENDLESS)
def test_the_loop_is_found(report, case):
    assert [each.verdict for each in report(ENDLESS[case]).cycles] == ["uncovered"]


@pytest.mark.parametrize("case", DOUBTFUL)
def test_it_is_neither_a_pass_nor_a_finding(report, case):
    assert [each.verdict for each in report(DOUBTFUL[case]).cycles] == ["unclear"]


@pytest.mark.parametrize("case", CEILINGS)
def test_the_ceiling_is_not_too_low(report, case):
    source, calls = CEILINGS[case]
    assert [each.calls for each in report(source).entries if each.name == "main"] == [calls]


def test_a_graph_of_a_library_that_is_not_watched_is_no_pass(report):
    assert report("pydantic_graph.Graph(nodes=[]).run_sync(None)").exit_code == 2


def test_a_listener_of_another_module_is_not_free(scan):
    bus = """
        from collections import defaultdict
        class Bus:
            def __init__(self): self.listeners = defaultdict(list)
            def subscribe(self, topic, listener): self.listeners[topic].append(listener)
            def publish(self, topic):
                for listener in self.listeners[topic]: listener()
        bus = Bus()
    """
    app = "from bus import bus\ndef main(): bus.subscribe('a', ask); ask(); bus.publish('a')"
    entries = scan({"bus.py": bus, "app.py": HEAD + app}).entries
    assert [each.ceiling for each in entries if each.name == "main"] == ["unknown"]


def test_a_count_that_stays_at_zero_is_not_called_a_switch(report):
    (loop,) = report("tries = 0\nwhile tries < 3: ask()").cycles
    assert "nothing in the cycle advances `tries`" in loop.reason
