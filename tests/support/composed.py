"""Programs that are composed at random of loops, retries, agents and graphs."""

import random

HEAD = """\
import json
from openai import OpenAI
client = OpenAI(max_retries=0)
def ask():
    messages = [{"role": "user", "content": "Go on."}]
    reply = client.chat.completions.create(model="m", messages=messages)
    return reply.choices[0].message.content or ""
def says_done():
    return "done" in ask()
"""
GRAPHS = """\
import operator
from typing import Annotated, TypedDict
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command, RetryPolicy, Send
class State(TypedDict):
    n: int
    m: int
    done: bool
    notes: Annotated[list, operator.add]
"""
AGENTS = """\
import agents, pydantic_ai
from openai import AsyncOpenAI
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider
MODEL = agents.OpenAIChatCompletionsModel("m", AsyncOpenAI(max_retries=0))
OTHER = OpenAIChatModel("m", provider=OpenAIProvider(openai_client=AsyncOpenAI(max_retries=0)))
def in_thread(work):
    from concurrent.futures import ThreadPoolExecutor
    return ThreadPoolExecutor().submit(work).result()
"""

# Each defines `{f}`, which takes nothing, from the functions `{a}` and `{b}` and the number `{n}`.
PLAIN = [
    "def {f}():\n    {a}()\n    {b}()",
    "def {f}():\n    if says_done():\n        {a}()\n    else:\n        {b}()",
    "def {f}():\n    return {a}() if says_done() else [{b}(), {b}()]",
    "def {f}():\n    for _ in range({n}):\n        {a}()",
    "def {f}():\n    for _ in range({n}):\n        if says_done():\n            {a}()\n"
    "            break\n    else:\n        {b}()",
    "def {f}():\n    i = 0\n    while i < {n}:\n        i += 1\n        if says_done():\n"
    "            continue\n        {a}()",
    "def {f}():\n    left = {n}\n    while not says_done() and left > 0:\n        left -= 1\n"
    "        {a}()",
    "def {f}():\n    i = 0\n    while True:\n        {a}()\n        i += 1\n"
    "        if i >= {n} or says_done():\n            return {b}()",
    "def {f}():\n    for _ in range({n}):\n        try:\n            {a}()\n"
    "            return json.loads(ask())\n        except ValueError:\n            pass\n    {b}()",
    "def {f}():\n    for _ in range({n}):\n        try:\n            if says_done():\n"
    "                return\n        finally:\n            {a}()",
    "L{f} = list(range({n}))\ndef {f}():\n    return [{a}() for _ in L{f} for _ in (1, 2)]",
    "def {f}():\n    for _ in (ask() + ' a b c d').split()[:{n}]:\n        {a}()",
    "def {f}_times(n):\n    for _ in range(n):\n        {a}()\n"
    "def {f}():\n    {f}_times({n})\n    {f}_times(1)",
    "def {f}_twice(work):\n    work()\n    work()\ndef {f}():\n    {f}_twice({a})\n"
    "    {f}_twice(lambda: {b}())",
    "def {f}_tree(depth):\n    if depth == 0:\n        return\n    {a}()\n"
    "    for _ in range(2):\n        {f}_tree(depth - 1)\ndef {f}():\n    {f}_tree({n})",
    "def {f}_down(depth=0):\n    if depth < {n} and not says_done():\n        {f}_down(depth + 1)\n"
    "    {a}()\ndef {f}():\n    {f}_down()",
    "def {f}_again(work):\n    def run():\n        for _ in range({n}):\n            work()\n"
    "    return run\n@{f}_again\ndef {f}():\n    {a}()",
    "class C{f}:\n    def __init__(self, n):\n        self.n = n\n    def go(self):\n"
    "        for _ in range(self.n):\n            {a}()\ndef {f}():\n    C{f}({n}).go()",
]
WITH_AGENTS = [
    "@agents.function_tool\ndef {f}_tool(text: str) -> str:\n    in_thread({a})\n    return 'ok'\n"
    "A{f} = agents.Agent(name='a', model=MODEL, tools=[{f}_tool])\n"
    "def {f}():\n    try:\n        agents.Runner.run_sync(A{f}, 'Go', max_turns={n})\n"
    "    except agents.MaxTurnsExceeded:\n        pass",
    "@agents.function_tool\ndef {f}_tool(text: str) -> str:\n    in_thread({a})\n    return 'ok'\n"
    "B{f} = agents.Agent(name='b', model=MODEL, tools=[{f}_tool])\n"
    "A{f} = agents.Agent(name='a', model=MODEL, tools=[B{f}.as_tool('b{f}', 'B', max_turns=2)])\n"
    "def {f}():\n    try:\n        agents.Runner.run_sync(A{f}, 'Go', max_turns={n})\n"
    "    except agents.MaxTurnsExceeded:\n        pass",
    "A{f} = pydantic_ai.Agent(OTHER)\n@A{f}.tool_plain\ndef {f}_tool(text: str) -> str:\n"
    "    {a}()\n    return 'ok'\ndef {f}():\n    try:\n"
    "        A{f}.run_sync('Go', usage_limits=pydantic_ai.UsageLimits(request_limit={n}))\n"
    "    except pydantic_ai.UsageLimitExceeded:\n        pass",
]
UPDATES = [
    "{}",
    "{}",
    "{'n': s['n'] + 1}",
    "{'n': s['n'] + 1}",
    "{'n': s['n'] + 2, 'notes': [1]}",
    "{'m': s['m'] + 1, 'n': 0}",
    "{'m': s.get('m', 0) + 1}",
    "{'done': says_done()}",
    "{'done': True}",
    "{'notes': [1, 2]}",
    "{'n': 0 if says_done() else s['n'] + 1}",
]
TESTS = [
    "s['n'] >= {n}",
    "s['n'] == {n}",
    "s['m'] > {n}",
    "s['done']",
    "says_done()",
    "len(s['notes']) > {n}",
    "s['done'] or s['n'] > {n}",
    "s['n'] > {n} and says_done()",
]


def graph(rng, name, parts):
    """Nodes that write one key side by side are refused by the framework, as a run's error."""
    nodes = [f"{name}_{each}" for each in range(rng.randint(1, 4))]
    code, wiring = [], [f"G{name} = StateGraph(State)", f"G{name}.add_edge(START, '{nodes[0]}')"]
    for at, node in enumerate(nodes):
        ends = [*map(repr, nodes), "END"]
        onward, back = rng.choice(ends[at + 1 :]), rng.choice(ends)
        test, result = rng.choice(TESTS).format(n=rng.randint(1, 4)), rng.choice(UPDATES)
        way = rng.choice(["edge", "edge", "route", "route", "route", "jump", "fork", "send"])
        if way == "jump":
            result = f"Command(goto={onward} if {test} else {back}, update={result})"
        elif way == "route":
            wiring.append(
                f"G{name}.add_conditional_edges('{node}', lambda s: {onward} if {test} else {back})"
            )
        elif way == "send" and onward != "END":
            tasks = f"[Send({onward}, s) for _ in range({rng.randint(1, 3)})]"
            wiring.append(f"G{name}.add_conditional_edges('{node}', lambda s: {tasks})")
        else:
            targets = {onward, back} if way == "fork" else {rng.choice([onward, onward, back])}
            wiring += (f"G{name}.add_edge('{node}', {each})" for each in sorted(targets))
        work = f"    {rng.choice(parts)}()\n" if rng.random() < 0.8 else ""
        code.append(f"def {node}(s):\n{work}    return {result}")
        wiring.insert(1, f"G{name}.add_node({node})")
    state = "{'n': 0, 'm': 0, 'done': False, 'notes': []}"
    run = f"G{name}.compile().invoke({state}, {{'recursion_limit': {rng.randint(3, 14)}}})"
    return "\n".join(
        [
            *code,
            *wiring,
            f"def {name}():\n    try:\n        {run}\n    except Exception:\n        pass",
        ]
    )


def program(seed, *, size=3, graphs=False, agents=False):
    rng, parts = random.Random(seed), ["ask"]
    code = [HEAD, GRAPHS * graphs, AGENTS * agents]
    for at in range(size):
        name, kind = f"f{at}", rng.random()
        if graphs and (kind > 0.6 or (at == size - 1 and not agents)):
            code.append(graph(rng, name, parts))
        else:
            shape = rng.choice(WITH_AGENTS if agents and kind < 0.45 else PLAIN)
            code.append(shape.format(f=name, a=parts[-1], b=rng.choice(parts), n=rng.randint(1, 3)))
        parts.append(name)
    return "\n".join([*code, f"def main():\n    {parts[-1]}()\nmain()\n"])
