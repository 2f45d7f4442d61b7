"""The ceiling of each entry: exact where it can be, and never too low."""

from textwrap import dedent

import pytest

SDK = """
import asyncio, functools, json, os, sys
from concurrent.futures import ThreadPoolExecutor
from openai import OpenAI
client = OpenAI()
def ask(text="?"):
    return client.chat.completions.create(model="m", messages=[text]).choices[0].message
"""
PINS = """
crewai==1.15.44
dspy==3.5.1
langchain==1.7.1
langgraph==1.3.6
openai-agents==0.28.0
pydantic-ai-slim==2.82.0
smolagents==1.26.0
"""


@pytest.fixture
def entry(scan):
    def of_main(source, **options):
        files = {"app.py": SDK + dedent(source), "requirements.txt": PINS}
        entries = scan(files, **options).entries
        (found,) = [e for e in entries if e.name == "main"] or [
            e for e in entries if e.name == "<module>"
        ]
        return found

    return of_main


def ceiling(entry):
    return entry.calls if entry.ceiling == "number" else entry.ceiling


THRICE = "def thrice(f):\n def run(*a):\n  for _ in range(3): f(*a)\n return run\n"
PLAIN = {
    "one after another": ("def main(): ask(); ask(ask())", 3),
    "the dearer branch": ("def main(x):\n if x: ask()\n else: ask(); ask()\n ask()", 3),
    "the dearer arm": ("def main(x): return ask() if x else [ask(), ask()]", 2),
    "a handler after the call": ("def main():\n try: ask()\n except OSError: ask()", 2),
    "loops in loops": ("def main():\n for _ in range(4):\n  for _ in range(1, 4): ask()", 12),
    "a dear way out": (
        "def main():\n for _ in range(10):\n  if ask():\n   ask(); ask()\n   break",
        12,
    ),
    "a loop's else": ("def main():\n for _ in range(3):\n  if ask(): break\n else: ask()", 4),
    "a call in the test": ("def main():\n n = 0\n while ask() and n < 3: n += 1", 4),
    "a list under a name": ("T = ['a', 'b', 'c']\ndef main():\n for t in T: ask(t)", 3),
    "a list that grows": (
        "T = ['a']\ndef more(x): T.append(x)\ndef main():\n for t in T: ask(t)",
        "depends",
    ),
    "a list that a helper fills": (
        "def fill(x): x.extend(input())\ndef main():\n t = [1]\n fill(t)\n for _ in t: ask()",
        "depends",
    ),
    "a list that a library fills": (
        "import lib\ndef main():\n t = [1]\n lib.fill(t)\n for _ in t: ask()",
        "depends",
    ),
    "a slice that runs backwards": ("def main():\n for _ in [1, 2, 3, 4][:0:-1]: ask()", 4),
    "a table that grows": (
        "T = {'a': 1}\nT['b'] = 2\ndef main():\n for t in T.items(): ask(t)",
        "depends",
    ),
    "a slice": ("def main():\n parts = ask().content.split()[:4]\n for p in parts: ask(p)", 5),
    "all but the last": ("def main(parts):\n for p in parts[:-1]: ask(p)", "depends"),
    "the lesser of two": ("def main(xs):\n for _ in range(min(len(xs), 5)): ask()", 5),
    "a comprehension": (
        "def main(): return [ask(a) for a in 'x y'.split()[:2] for b in (1, 2, 3)]",
        6,
    ),
    "a pool": ("def main(): return list(ThreadPoolExecutor().map(ask, ['a', 'b', 'c']))", 3),
    "a key of a sort": ("def main(xs): return sorted(xs, key=lambda x: ask(x))", "depends"),
    "each caller's own count": (
        "def tries(n):\n for _ in range(n): ask()\ndef other(): tries(50)\n"
        "def main(): tries(2); tries(3)",
        5,
    ),
    "a count two calls down": (
        "def a(n):\n for _ in range(n): ask()\ndef b(m): a(m)\ndef other(): b(9)\ndef main(): b(2)",
        2,
    ),
    "each object's own count": (
        "class A:\n def __init__(self, n): self.n = n\n def go(self):\n"
        "  for _ in range(self.n): ask()\ndef other(): A(9).go()\ndef main(): A(2).go()",
        2,
    ),
    "a function that is handed in": (
        "def thrice(f):\n for _ in range(3): f()\ndef main(): thrice(lambda: thrice(ask))",
        9,
    ),
    "a decorator of the project's": (
        "def again(n):\n def wrap(f):\n  def run(*a):\n   for _ in range(n): f(*a)\n  return run\n"
        " return wrap\n@again(4)\ndef two(): ask(); ask()\n@again(9)\ndef other(): ask()\n"
        "def main(): two()",
        8,
    ),
    "a wrapper that is made by a call": (THRICE + "def main():\n call = thrice(ask)\n call()", 3),
    "a wrapper that is mapped": (THRICE + "def main(): list(map(thrice(ask), [1, 2]))", "unknown"),
    "a wrapper of itself": (
        THRICE + "def main():\n f = ask\n for _ in range(2): f = thrice(f)\n f()",
        "unknown",
    ),
    "a decorator that calls a model itself": (
        "def checked(f):\n def run():\n  ask()\n  return f()\n return run\n"
        "@checked\ndef plain(): pass\ndef main(): plain(); plain()",
        2,
    ),
    "a class as a decorator": (
        "class Again:\n def __init__(self, f): self.f = f\n"
        " def __call__(self): self.f(); self.f()\n@Again\ndef go(): ask()\ndef main(): go()",
        "unknown",
    ),
    "a hook of a dataclass": (
        "import dataclasses\n@dataclasses.dataclass\nclass A:\n def __post_init__(self): ask()\n"
        "def main(): A(); A()",
        2,
    ),
    "code after a `with` that returns": (
        "def main(quiet):\n with quiet: return ask()\n ask(); ask()",
        3,
    ),
    "a count that `map` passes": (
        "def go(n=2):\n for _ in range(n): ask()\ndef main(): list(map(go, [6]))",
        6,
    ),
    "a callback of a library": ("import re\ndef main(): ask(); re.sub('a', ask, '')", "unknown"),
    "listeners in a table": (
        "HOOKS = {}\ndef on(k, f): HOOKS.setdefault(k, []).append(f)\n"
        "def main():\n on('x', ask)\n for f in HOOKS.get('x', []): f()",
        "unknown",
    ),
    "a table of aliases": (
        "def two(): ask(); ask()\ndef main(name):\n name = {'a': 'one'}.get(name, name)\n"
        " {'one': ask, 'two': two}[name]()",
        2,
    ),
    "a call that may not be a model's": (
        "import openai\ndef main():\n while True: openai.oracle.consult()",
        "unknown",
    ),
    "two retriers": (
        "from tenacity import retry, stop_after_attempt\nimport backoff\n"
        "@retry(stop=stop_after_attempt(3))\n@backoff.on_exception(1, OSError, max_tries=2)\n"
        "def main(): ask()",
        6,
    ),
    "a retrier that is called": (
        "from tenacity import Retrying, stop_after_attempt\n"
        "def go(): Retrying(stop=stop_after_attempt(4))(ask, 'x')\ndef main(): go()",
        4,
    ),
    "a retrier that is called, with no stop": (
        "from retry.api import retry_call\ndef go(): retry_call(ask)\ndef main(): go()",
        "unbounded",
    ),
    "a retrier that is not known": ("import x\n@x.retrying\ndef main(): ask()", "unknown"),
    "a reply's tool calls": (
        "def main():\n for _ in range(5):\n  for call in ask().tool_calls or []: ask(call)",
        10,
    ),
    "turns that end when no tool is called": (
        "def main():\n for _ in range(8):\n  reply = ask()\n"
        "  if reply.stop_reason != 'tool_use': return\n"
        "  for part in reply.content:\n   if part.type == 'tool_use': ask()",
        16,
    ),
    "a reply's other parts": (
        "def main():\n for part in ask().content:\n  if part.type == 'tool_use': continue\n  ask()",
        "depends",
    ),
    "the tool calls of a whole history": (
        "def main(items): [ask() for each in items if each.type == 'function_call']",
        "depends",
    ),
    "a return inside an attempt": (
        "from tenacity import Retrying, stop_after_attempt\ndef main():\n"
        " for attempt in Retrying(stop=stop_after_attempt(3)):\n  with attempt: return ask()",
        3,
    ),
    "a return inside a `with` that swallows errors": (
        "class Quiet:\n def __enter__(self): pass\n def __exit__(self, *e): return True\n"
        "def main():\n for _ in range(4):\n  with Quiet(): return ask()",
        4,
    ),
    "a count in `__enter__`": (
        "class Guard:\n n = 0\n def __enter__(self):\n  self.n += 1\n"
        "  if self.n > 25: raise OSError\n"
        "def main():\n guard = Guard()\n while True:\n  with guard: ask()",
        25,
    ),
    "a slice in a helper": (
        "def plan(): return ask().content.split()[:5]\ndef main():\n for q in plan(): ask(q)",
        6,
    ),
    "a depth": ("def main(n=0):\n if n < 4:\n  ask()\n  main(n + 1)", 4),
    "a depth and a breadth": (
        "def go(n):\n if n == 0: return\n ask()\n go(n - 1); go(n - 1)\ndef main(): go(4)",
        15,
    ),
    "two functions in turn": (
        "def a(n):\n if n >= 3: return\n ask()\n b(n)\ndef b(n): ask(); a(n + 1)\ndef main(): a(0)",
        6,
    ),
    "tries that a setting decides": (
        "from langchain_openai import ChatOpenAI\n"
        "def main(n): ChatOpenAI().with_retry(stop_after_attempt=n).invoke('')",
        "depends",
    ),
    "a closure sees no other branch's value": (
        "def main(x):\n if x:\n  n = 9\n else:\n  n = 2\n  def go():\n"
        "   for _ in range(n): ask()\n  go()",
        2,
    ),
    "a closure sees a later value": (
        "def main():\n n = 2\n def go():\n  for _ in range(n): ask()\n n = 9\n go()",
        9,
    ),
    "no depth": ("def main():\n if ask(): main()", "unbounded"),
    "no count": ("def main():\n while ask(): pass", "unbounded"),
    "each event": ("def main():\n while True:\n  ask(input())\n  ask()", 2),
    "a deadline": (
        "import time\ndef main():\n end = time.time() + 9\n while time.time() < end: ask()",
        "depends",
    ),
}

AGENTS = "from agents import Agent, Runner, function_tool, input_guardrail\n"
PYDANTIC = "from pydantic_ai import Agent, UsageLimits\na, b = Agent('m'), Agent('m')\n"
CREW = "from crewai import Agent, Crew, Task\n"
LANGCHAIN = """
from langchain.agents import create_agent
from langchain.agents.middleware import AgentMiddleware
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.tools import Tool
from langchain_openai import ChatOpenAI
chain = ChatPromptTemplate.from_template("?") | ChatOpenAI()
"""


def with_middleware(body):
    return (
        f"{LANGCHAIN}class M(AgentMiddleware):\n def wrap_model_call(self, request, handler):\n"
        f"  {body}\ndef main():\n"
        " create_agent('m', middleware=[M()]).invoke({}, {'recursion_limit': 10})"
    )


def with_setting(setting):
    return (
        f"{LANGCHAIN}def main(): "
        f"create_agent('m', {setting}).invoke({{}}, {{'recursion_limit': 10}})"
    )


FRAMEWORKS = {
    "a middleware that passes the request on": (with_middleware("return handler(request)"), 5),
    "a middleware that passes it on either way": (
        with_middleware("if request.x: return handler(request.x)\n  return handler(request)"),
        5,
    ),
    "a middleware that asks in a loop": (
        with_middleware("for _ in range(3): handler(request)"),
        "unknown",
    ),
    "a middleware that asks again after an error": (
        with_middleware("try: return handler(request)\n  except OSError: return handler(request)"),
        "unknown",
    ),
    "a chain's method as a tool": (with_setting("tools=[Tool(func=chain.invoke)]"), "unknown"),
    "a chain as a tool": (with_setting("tools=[chain.as_tool()]"), "unknown"),
    "a reply that must have a format": (with_setting("response_format=dict"), "unknown"),
    "a chain's method that a pool maps": (
        LANGCHAIN + "def main(xs): ThreadPoolExecutor().map(chain.invoke, xs)",
        "unknown",
    ),
    "a library's decorator that is told to retry": (
        "import library\n@library.task(retries=3)\ndef job(): ask()\ndef main(): job()",
        "unknown",
    ),
    "the agent that another run ended with": (
        AGENTS + "def main():\n done = Runner.run_sync(Agent(tools=[ask]), '', max_turns=2)\n"
        " Runner.run_sync(done.last_agent, '', max_turns=2)",
        "unknown",
    ),
    "the dearest tool": (
        AGENTS + "def one(): ask()\ndef two(): ask(); ask()\n"
        "def main(): Runner.run_sync(Agent(tools=[one, function_tool(two)]), '', max_turns=3)",
        9,
    ),
    "a tool of an agent that it hands off to": (
        AGENTS + "inner = Agent(tools=[ask])\nouter = Agent(handoffs=[inner])\n"
        "def main(): Runner.run_sync(outer, '', max_turns=3)",
        6,
    ),
    "a tool that is added later": (
        AGENTS
        + "a = Agent()\na.tools.append(ask)\ndef main(): Runner.run_sync(a, '', max_turns=3)",
        6,
    ),
    "a tool that is wrapped": (
        AGENTS
        + THRICE
        + "def main(): Runner.run_sync(Agent(tools=[thrice(ask)]), '', max_turns=2)",
        8,
    ),
    "a tool's count, which the model passes": (
        AGENTS + "def t(depth=2):\n for _ in range(depth): ask()\n"
        "def main(): Runner.run_sync(Agent(tools=[t]), '', max_turns=2)",
        "depends",
    ),
    "a guardrail runs once": (
        AGENTS + "@input_guardrail\ndef check(c, a, x): ask()\n"
        "def main(): Runner.run_sync(Agent(input_guardrails=[check]), '', max_turns=3)",
        4,
    ),
    "tools that can't be told": (
        AGENTS + "def main(tools): Runner.run_sync(Agent(tools=tools), '', max_turns=3)",
        "unknown",
    ),
    "an agent that can't be told": (
        AGENTS + "def main(agent): Runner.run_sync(agent, '', max_turns=3)",
        "unknown",
    ),
    "each caller's own agent": (
        AGENTS + "def go(agent, n): Runner.run_sync(agent, '', max_turns=n)\n"
        "def main(): go(Agent(tools=[ask]), 2); go(Agent(), 5)",
        9,
    ),
    "agents as tools, three deep": (
        AGENTS + "c = Agent()\nb = Agent(tools=[c.as_tool('c', '', max_turns=2)])\n"
        "a = Agent(tools=[b.as_tool('b', '', max_turns=3)])\n"
        "def main(): Runner.run_sync(a, '', max_turns=4)",
        40,
    ),
    "the larger of two limits": (
        AGENTS + "def main(deep): Runner.run_sync(Agent(), '', max_turns=20 if deep else 5)",
        20,
    ),
    "a limit that is lifted": (
        AGENTS + "def main(): Runner.run_sync(Agent(), '', max_turns=None)",
        "unbounded",
    ),
    "a validator runs on each turn": (
        PYDANTIC + "@a.output_validator\ndef check(x): ask()\n"
        "def main(): a.run_sync('', usage_limits=UsageLimits(request_limit=3))",
        6,
    ),
    "a shared budget with a higher limit": (
        PYDANTIC + "@a.tool\ndef t(ctx):\n"
        " b.run_sync('', usage=ctx.usage, usage_limits=UsageLimits(request_limit=4))\n"
        "def main(): a.run_sync('', usage_limits=UsageLimits(request_limit=3))",
        6,
    ),
    "an agent whose tool runs it again": (
        PYDANTIC + "@a.tool_plain\ndef t(): a.run_sync('')\ndef main(): a.run_sync('')",
        "unbounded",
    ),
    "two agents whose tools run each other": (
        PYDANTIC
        + "@a.tool_plain\ndef s(): b.run_sync('')\n@b.tool_plain\ndef t(): a.run_sync('')\n"
        "def main(): a.run_sync('')",
        "unbounded",
    ),
    "a delegation with a depth": (
        PYDANTIC + "TWO = UsageLimits(request_limit=2)\n@a.tool\ndef t(ctx):\n"
        " if ctx.deps < 2: a.run_sync('', deps=ctx.deps + 1, usage_limits=TWO)\n"
        "def main(): a.run_sync('', deps=0, usage_limits=TWO)",
        "depends",
    ),
    "a delegation with a depth in its context": (
        AGENTS + "def t(ctx):\n n = ctx.context['n']\n if n >= 2: return\n"
        " Runner.run_sync(a, '', context={'n': n + 1}, max_turns=2)\na = Agent(tools=[t])\n"
        "def main(): Runner.run_sync(a, '', context={'n': 0}, max_turns=2)",
        "depends",
    ),
    "a delegation whose depth is tested, and never advanced": (
        AGENTS + "def t(ctx):\n n = ctx.context['n']\n if n >= 2: return\n"
        " Runner.run_sync(a, '', context={'n': 0}, max_turns=2)\na = Agent(tools=[t])\n"
        "def main(): Runner.run_sync(a, '', context={'n': 0}, max_turns=2)",
        "unbounded",
    ),
    "a budget of tokens": (
        PYDANTIC + "def main():\n"
        " a.run_sync('', usage_limits=UsageLimits(request_limit=None, total_tokens_limit=99))",
        "depends",
    ),
    "a last call after the steps": (
        "from smolagents import CodeAgent\ninner = CodeAgent([], max_steps=10)\n"
        "def main(): CodeAgent([], managed_agents=[inner], max_steps=10).run('')",
        121,
    ),
    "calls that the rule leaves out": (
        "from smolagents import CodeAgent\ndef main(): CodeAgent([], planning_interval=2).run('')",
        "unknown",
    ),
    "a subclass that forwards its arguments": (
        "from smolagents import CodeAgent\nclass Mine(CodeAgent):\n"
        " def __init__(self, n): super().__init__([ask], max_steps=n)\n"
        "def main(): Mine(3).run('')",
        7,
    ),
    "a retry around a run": (
        "from langchain.agents import create_agent\nagent = create_agent('m', [ask])\n"
        "def main(): agent.with_retry().invoke({}, {'recursion_limit': 4})",
        12,
    ),
    "a batch of runs": (
        "from langchain.agents import create_agent\nagent = create_agent('m')\n"
        "def main(): agent.batch([{}, {}, {}], {'recursion_limit': 4})",
        6,
    ),
    "a tool that is a class": (
        "from langchain.agents import create_agent\nfrom langchain_core.tools import BaseTool\n"
        "class T(BaseTool):\n def _run(self): self.twice()\n def twice(self): ask(); ask()\n"
        "def main(): create_agent('m', [T()]).invoke({}, {'recursion_limit': 4})",
        6,
    ),
    "a library's tool that is given a model": (
        "from langchain.agents import create_agent\nfrom kit import Toolkit\n"
        "agent = create_agent('m', Toolkit(llm=client).tools())\n"
        "def main(): agent.invoke({}, {'recursion_limit': 4})",
        "unknown",
    ),
    "a crew, with its reruns": (
        CREW + "a = Agent(max_iter=2, max_retry_limit=1)\n"
        "def main(): Crew(agents=[a], tasks=[Task(agent=a), Task(agent=a)]).kickoff()",
        18,
    ),
    "a crew whose members delegate": (
        CREW + "a = Agent(max_iter=2, allow_delegation=True)\n"
        "def main(): Crew(agents=[a], tasks=[Task(agent=a)]).kickoff()",
        "unknown",
    ),
}


@pytest.mark.parametrize(
    ("source", "wanted"), [*PLAIN.values(), *FRAMEWORKS.values()], ids=[*PLAIN, *FRAMEWORKS]
)
def test_the_ceiling(entry, source, wanted):
    assert ceiling(entry(source)) == wanted


def test_a_formula_names_its_inputs(entry):
    source = (
        "def each(items):\n for x in items: ask(); ask()\ndef main(tickets): ask(); each(tickets)"
    )
    assert entry(source).formula == "1 + 2 × len(tickets)"


def test_the_arithmetic_and_its_tree(entry):
    source = FRAMEWORKS["the dearest tool"][0]
    found = entry(source, explain=True)
    (run,) = found.terms
    assert found.formula == "3 × (1 + 2)"
    assert [each.what for each in run.terms] == ["`two`"]


def test_more_tool_calls_a_reply(entry):
    assert entry(FRAMEWORKS["the dearest tool"][0], tool_calls=3).calls == 21
    assert entry(PLAIN["a reply's tool calls"][0], tool_calls=3).calls == 20


def test_a_default_is_said_to_be_one(entry):
    found = entry("def main():\n for _ in range(int(os.getenv('N', 3))): ask()")
    assert (found.calls, len(found.assumes)) == (3, 1)
    assert "N" in found.assumes[0]


def test_entries_are_what_nothing_calls(scan):
    source = SDK + dedent("""
        def helper(): ask()
        def route(): helper(); helper()
        def tree(n=0):
            if n < 2: ask(); tree(n + 1)
        def idle(): print()
        if __name__ == "__main__":
            helper(); ask(); ask()
    """)
    files = {"app.py": source, "tests/test_app.py": "from app import route\ndef test(): route()"}
    found = {each.name: each.calls for each in scan(files).entries}
    assert found == {"route": 2, "tree": 2, "<module>": 3}


def test_a_function_that_another_file_calls_is_no_entry(scan):
    files = {"app.py": SDK, "main.py": "from app import ask\nask()", "pyproject.toml": ""}
    assert scan(files, "app.py").entries == ()


def test_a_limit_of_several_known_values_is_no_doubt(scan):
    source = FRAMEWORKS["the larger of two limits"][0]
    result = scan({"app.py": source, "requirements.txt": PINS})
    assert [(each.bound, each.value, each.calls) for each in result.sites] == [
        ("unknown", None, 20)
    ]
    assert result.exit_code == 0
    assert scan({}, max_calls=19).sites[0].rule == "high-limit"


def test_a_site_gives_no_count_that_leaves_calls_out(scan):
    source = FRAMEWORKS["calls that the rule leaves out"][0]
    assert [each.calls for each in scan({"app.py": source, "requirements.txt": PINS}).sites] == [
        None
    ]


def test_a_served_factory_of_a_ready_made_agent_is_an_entry(scan):
    files = {
        "app.py": "from langchain.agents import create_agent\n"
        "def make(): return create_agent('m').with_config(recursion_limit=8)",
        "langgraph.json": '{"graphs": {"lead": "./app.py:make"}}',
        "requirements.txt": PINS,
    }
    assert [(each.name, each.calls) for each in scan(files).entries] == [("lead", 4)]


def test_a_function_that_a_call_only_may_run_is_still_an_entry(scan):
    source = "import importlib\ndef load(name): importlib.import_module(name).main()\n"
    entries = scan(SDK + source + "def main(): ask()").entries
    assert {each.name: each.calls for each in entries} == {"load": None, "main": 1}


ASKS = "class P:\n def {}(self, *_): return ask()\n"
TWICE = "def twice(*_): ask(); ask()\n"
HEIR = "import {0}\nclass P({0}.{1}):\n def visit_Call(self, node): ask()\n"
UNWRITTEN = {
    "an operator": (ASKS.format("__add__"), "P() + 1", "unknown"),
    "a text": (ASKS.format("__str__"), "print(P())", "unknown"),
    "an item": (ASKS.format("__getitem__"), "p = P(); [p[n] for n in range(3)]", 4),
    "an unpacking": (ASKS.format("__iter__"), "a, b = P()", 2),
    "a property of an argument": (
        "class P:\n @property\n def gist(self): return ask()\ndef use(p): return p.gist\n",
        "use(P())",
        2,
    ),
    "a validator": (
        "from pydantic import BaseModel, field_validator\nclass P(BaseModel):\n"
        " @field_validator('a')\n def check(cls, a): return ask(a)\n",
        "P.model_validate_json('')",
        "unknown",
    ),
    "a field's factory": (
        "import dataclasses as d\n@d.dataclass\nclass P:\n a: str = d.field(default_factory=ask)\n",
        "P()",
        "unknown",
    ),
    "a registered overload": (
        "@functools.singledispatch\ndef f(x): ...\n@f.register\ndef _(x: int): ask()\n",
        "f(1)",
        2,
    ),
    "a method of an object": (ASKS.format("step") + TWICE, "p = P(); p.step = twice; p.step()", 3),
    "one without spaces": (ASKS.format("step") + TWICE, "p = P(); p.step=twice; p.step()", 3),
    "one by setattr": (ASKS.format("go") + TWICE, "p = P(); setattr(p, 'go', twice); p.go()", 3),
    "a method with a list's name": ("class P:\n def  add (self): ask()\n", "P().add()", 2),
    "a method of a class": (ASKS.format("step") + TWICE, "P.step = twice; P().step()", 3),
    "a library's argument": ("import optuna\n", "optuna.create_study().optimize(ask)", "unknown"),
    "one in a variable": ("import optuna\n", "f = ask; optuna.optimize([f])", "unknown"),
    "one that is passed on": ("import lib\ndef go(fn): lib.go(fn)\n", "go(ask)", "unknown"),
    "a callable object": ("import lib\n" + ASKS.format("__call__"), "lib.go(P())", "unknown"),
    "an unknown method's argument": ("", "sys.modules['x'].solve(ask)", "unknown"),
    "a route, an entry of its own": ("import flask\n", "flask.Flask().add_url_rule('', ask)", 1),
    "a metaclass": (
        "class M(type):\n def __call__(cls): ask()\nclass P(metaclass=M): ...\n",
        "P()",
        "unknown",
    ),
    "a visitor": (HEIR.format("ast", "NodeVisitor"), "P().visit(0)", "unknown"),
    "a library's hook": (HEIR.format("lib", "Job"), "P().go()", "unknown"),
    "an object's hook": ("import lib\n" + ASKS.format("step"), "lib.go(P())", "unknown"),
    "a record's unused method": (HEIR.format("pydantic", "BaseModel"), "P().model_dump()", 1),
    "a table's unused method": ("class P(dict):\n def step(self): ask()\n", "P().keys()", 1),
    "a dict that a helper fills": (
        "def put(t): t['b'] = 1\n",
        "d = {'a': 1}; put(d); [ask() for _ in d]",
        "depends",
    ),
    "a method by its name": (
        "import operator\n" + ASKS.format("go"),
        "operator.methodcaller('go')(P())",
        "unknown",
    ),
    "a class's body": ("def make():\n class P: text = ask()\n", "make()", 2),
    "decorators": (
        "def noted(f): ask(); return f\ndef make():\n @noted\n class P: text = ask()\n",
        "make()",
        3,
    ),
    "a method that a class's decorator wraps": (
        "def doubled(c):\n old = c.go\n def go(s): old(s); old(s)\n c.go = go\n return c\n"
        "@doubled\n" + ASKS.format("go"),
        "P().go()",
        "unknown",
    ),
    "a key": ("", "sorted([1, 2, 3], key=ask)", 4),
    "a comparison": ("import functools as f\n", "max([1, 2, 3], key=f.cmp_to_key(ask))", "unknown"),
    "a class that asks nothing": ("class P:\n def __str__(self): return f()\n", "print(P())", 1),
}


@pytest.mark.parametrize("case", UNWRITTEN)
def test_a_call_that_is_not_written_as_one_is_counted_or_doubted(entry, case):
    head, use, expected = UNWRITTEN[case]
    assert ceiling(entry(f"{head}def main(): ask(); {use}")) == expected


@pytest.mark.parametrize(
    ("head", "assumes"),
    [
        ("def main(most=3):", ("`most` keeps its default",)),
        ("import os\nmost = int(os.getenv('N', '3'))\ndef main():", ("N is not set",)),
        ("most = 3\ndef main():", ()),
    ],
)
@pytest.mark.parametrize("loop", ["for n in range(most): ask()", "while n < most: n += 1; ask()"])
def test_a_count_says_when_it_rests_on_a_default(entry, head, assumes, loop):
    found = entry(f"{head}\n n = 0\n {loop}")
    assert (found.calls, found.assumes) == (3, assumes)


SIZED = {
    "a grid": ("for _ in itertools.product([1, 2], range(3)): ask()", 6),
    "a grid that repeats": ("for _ in itertools.product([1, 2], repeat=3): ask()", "depends"),
    "an enum": ("class C(enum.Enum): A = 1; B = 2\nfor _ in C: ask()", 2),
    "a list that is cut": ("xs = lib.load()\nxs = xs[:6]\nfor _ in xs: ask()", 6),
    "one that may be cut": (
        "xs = lib.load()\nif lib.x: xs = xs[:6]\nfor _ in xs: ask()",
        "depends",
    ),
    "one that is cut too late": ("xs = lib.load()\nfor _ in xs: ask()\nxs = xs[:6]", "depends"),
    "one that may be set": ("xs = [1]\nlib.x and (xs := lib.y)\nfor _ in xs: ask()", "depends"),
    "one that grows again": ("xs = lib.load()[:6]\nxs += lib.more\nfor _ in xs: ask()", "depends"),
}


@pytest.mark.parametrize("case", SIZED)
@pytest.mark.parametrize("head", ["def main():", "if __name__ == '__main__':"])
def test_the_size_of_what_a_loop_runs_over(entry, case, head):
    body, expected = SIZED[case]
    source = f"import enum, itertools, lib\n{head}\n " + body.replace("\n", "\n ")
    assert ceiling(entry(source)) == expected


EQUIPPED = """
import dataclasses, itertools
from agents import Agent, Runner, function_tool
@function_tool
def tool(q): return ask(q)
@function_tool
def dig(q, most=2):
    n = 0
    while n < most:
        n += 1
        ask(q)
class Own(Agent):
    def __init__(self): super().__init__(name="a", tools=[tool])
def armed(agent):
    kit = agent.tools
    kit.append(tool)
    return agent
"""


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        ("Agent(tools=sorted([tool], key=str))", 6),
        ("Agent(tools=list(map(function_tool, [ask])))", 6),
        ("Agent(tools=list(itertools.chain([tool])))", 6),
        ("dataclasses.replace(Agent(), tools=[tool])", 6),
        ("Own()", 6),
        ("armed(Agent())", 6),
        ("Agent(tools=[dig])", "depends"),
    ],
)
def test_tools_count_however_they_are_handed_over(entry, agent, expected):
    source = f"{EQUIPPED}def main(): Runner.run_sync({agent}, '?', max_turns=3)"
    assert ceiling(entry(source)) == expected


def test_a_default_limit_does_not_hold_for_a_call_through_a_variable(entry):
    loop = "def go(most=3):\n n = 0\n while n < most:\n  n += 1\n  ask()\n"
    assert ceiling(entry(loop + "def main(): run = go; run(8)")) == 8
    assert ceiling(entry(loop + "def main(): run = go; run()")) == 3


def test_a_retry_that_a_star_import_gives_is_counted(entry):
    source = "from tenacity import *\nthrice = retry(stop=stop_after_attempt(3))\n"
    assert ceiling(entry(source + "@thrice\ndef main(): ask()")) == 3


def test_a_retrys_own_hooks_are_counted(entry):
    source = "import tenacity as t\n@t.retry(stop=t.stop_after_attempt(3), after=ask)\n"
    assert ceiling(entry(source + "def main(): ask()")) == 6


def test_a_stop_that_other_code_replaces_is_not_counted(entry):
    source = "import tenacity as t\n@t.retry(stop=t.stop_after_attempt(3))\ndef go(): ask()\n"
    assert ceiling(entry(source + "def main(): go.retry.wait = None; go()")) == 3
    assert ceiling(entry(source + "def main(): go.retry.stop = t.stop_never; go()")) == "unknown"


SHARED_RUNNER = """
def run(agent): return Runner.run_sync(agent, "?", max_turns=3)
def through(agent): return run(agent)
@function_tool
def search(q): return {}
inner, outer = Agent(name="i"), Agent(name="o", tools=[search])
def main(): through(outer)
"""


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("run(inner)", 12),
        ("through(inner)", 12),
        ("run(outer)", "unbounded"),
        ("through(outer)", "unbounded"),
        ("run(inner if q else outer)", "unbounded"),
    ],
)
def test_a_helper_that_runs_any_agent_leads_back_only_with_one_that_does(entry, call, expected):
    assert ceiling(entry(AGENTS + SHARED_RUNNER.format(call))) == expected


@pytest.mark.parametrize("result", ["again", "lambda: again()"])
@pytest.mark.parametrize(
    ("stop", "expected"), [("stop=t.stop_after_attempt(3)", 3), ("", "unbounded")]
)
def test_a_retry_within_a_decorator_counts(entry, result, stop, expected):
    wrapper = f"def retried(f):\n @t.retry({stop})\n def again(): f()\n return {result}\n"
    found = entry(f"import tenacity as t\n{wrapper}@retried\ndef go(): ask()\ndef main(): go()")
    assert ceiling(found) == expected
