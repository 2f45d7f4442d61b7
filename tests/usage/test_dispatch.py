"""Calls whose callee is picked at run time: by edges where they can be had, or else by a doubt."""

import pytest

ASK = "openai.responses.create(input='a')"
TOOL = f"import openai\ndef summarise(text):\n    return {ASK}\n"
DECORATED = TOOL.replace("def", "@tool\ndef")
FAMILY = f"""
import openai
class Tool:
    def use(self, text): return text
class Clock(Tool):
    def use(self, text): return 'noon'
class Digest(Tool):
    def use(self, text): return {ASK}
"""
COMMANDS = f"""
import openai
class Shell:
    def do_ask(self, text): return {ASK}
    def show_time(self, text): return 'noon'
    def serve(self):
        while True:
            CALL
"""


def loop(before, call):
    return f"{before}\nwhile True:\n    {call}\n"


EDGES = {
    "a lazy proxy": loop(
        "import importlib\nclass Lazy:\n    def __getattr__(self, name):\n"
        "        return getattr(importlib.import_module('litellm'), name)\nsdk = Lazy()",
        "sdk.completion()",
    ),
    "a base that runs forward": loop(
        f"import dspy, openai\nclass Judge(dspy.Module):\n    def forward(self): {ASK}", "Judge()()"
    ),
    "a thread's run": loop(
        f"import threading, openai\nclass Job(threading.Thread):\n    def run(self): {ASK}",
        "Job().start()",
    ),
    "a subclass of a predictor": loop("import dspy\nclass Own(dspy.Predict): ...", "Own()(a=1)"),
    "a tool by its name": loop(
        f"from langchain_core.tools import tool\n{DECORATED}"
        "tools = {each.name: each for each in [summarise]}",
        "tools[name].invoke(given)",
    ),
    "a step of a chain": loop(
        f"from langchain_core.runnables import RunnableLambda\n{TOOL}",
        "RunnableLambda(summarise).with_retry().invoke('a')",
    ),
    "a library's wrapper": loop(f"import memo\n{TOOL}kept = memo.cached()(summarise)", "kept('a')"),
    "a tool that is made of it": loop(
        f"from langchain_core.tools import Tool\n{TOOL}", "Tool(func=summarise).invoke('a')"
    ),
    "the last of very many": loop(
        TOOL + "".join(f"def f{n}(text): return text\n" for n in range(40)),
        f"[{', '.join(f'f{n}' for n in range(40))}, summarise][at]('a')",
    ),
    "a table of pairs": loop(f"{TOOL}tools = dict([('a', summarise)])", "tools[name]('a')"),
    "a module's members": {
        "app.py": loop("import inspect, lib", "dict(inspect.getmembers(lib))[name]('a')"),
        "lib.py": TOOL,
    },
    "a sort's key": loop(TOOL, "sorted(texts, key=summarise)"),
    "a timer": loop(f"import threading\n{TOOL}", "threading.Timer(1, summarise, ['a']).start()"),
    "joined lists": loop(f"{TOOL}tools = [print] + [summarise]", "tools[at]('a')"),
    "a dict() of functions": loop(f"{TOOL}tools = dict(a=summarise)", "tools[name]('a')"),
    "a table's items": loop(
        f"{TOOL}tools = {{'a': summarise}}", "[run(name) for name, run in tools.items()]"
    ),
    "a registry that another file fills": {
        "app.py": loop("from table import TOOLS", "TOOLS[name]('a')"),
        "table.py": "TOOLS = {'show': print}",
        "more.py": f"from table import TOOLS\n{TOOL}TOOLS['sum'] = summarise",
    },
    "a registering decorator": {
        "app.py": loop("from table import TOOLS", "TOOLS.get(name)('a')"),
        "table.py": "TOOLS = {}\ndef tool(f):\n    TOOLS[f.__name__] = f\n    return f",
        "more.py": f"from table import tool\n{DECORATED}",
    },
    "the subclasses": {
        "app.py": loop(
            "from tools import Tool", "next(c for c in Tool.__subclasses__() if c)().use('a')"
        ),
        "tools.py": FAMILY,
    },
    "a plugin with a fallback": loop(
        f"{FAMILY}def pick(): return vars(plugin)[name] if found else Clock()",
        "pick().use('a')",
    ),
    "a name with a prefix": COMMANDS.replace("CALL", "getattr(self, f'do_{word}')('a')"),
    "a module by its name": {
        "app.py": loop("import importlib", "importlib.import_module('lib').summarise('a')"),
        "lib.py": TOOL,
    },
}
DOUBTS = {
    "any method of itself": COMMANDS.replace("CALL", "getattr(self, word)('a')"),
    "any function of a module": {
        "app.py": loop("import lib", "getattr(lib, word)('a')"),
        "lib.py": TOOL,
    },
    "a field that some code fills with it": loop(
        f"import shelf\n{TOOL}class Spec:\n    def __init__(self): self.run = KEPT[0]\n"
        "shelf.keep(run=summarise)",
        "Spec().run('a')",
    ),
    "a name that is evaluated": loop(TOOL, "eval(word)('a')"),
    "a global that may be missing": loop(TOOL, "globals().get(word)('a')"),
    "a job from a queue": loop(
        f"import collections\n{TOOL}jobs = collections.deque([summarise])",
        "jobs.append(jobs.popleft()('a'))",
    ),
    "an SDK's function that is mapped": loop("import ollama", "pool.map(ollama.generate, texts)"),
    "any function of a plugin": {
        "app.py": loop("import importlib", "getattr(importlib.import_module(a), b)('a')"),
        "p/lib.py": TOOL,
    },
    "what may follow a protocol": {
        "app.py": "from typing import Protocol\nclass Usable(Protocol):\n"
        "    def use(self, text): ...\ndef run(tool: Usable):\n  while True:\n    tool.use('a')",
        "tools.py": FAMILY,
    },
    "what a framework hands back": {
        "app.py": "from pydantic_ai import RunContext\n"
        "def run(ctx: RunContext):\n  while True:\n    ctx.deps.tool.use('a')",
        "tools.py": FAMILY,
    },
    "any global": loop(TOOL, "globals()[word]('a')"),
    "a plugin that is loaded by its name": {
        "app.py": loop("import importlib", "importlib.import_module(f'p.{n}').summarise('a')"),
        "p/lib.py": TOOL,
    },
    "a method that only the project has": {
        "app.py": loop("import pickle", "pickle.load(f)[0].use('a')"),
        "tools.py": FAMILY,
    },
    "a function that was put in a container": loop(
        f"from collections import defaultdict\n{TOOL}hooks = defaultdict(list)\n"
        "hooks['end'].append(summarise)",
        "[hook('a') for hook in hooks['end']]",
    ),
}
APART = {
    "a name with another prefix": COMMANDS.replace("CALL", "getattr(self, f'show_{word}')('a')"),
    "a method that takes other arguments": {
        "app.py": loop("import pickle", "pickle.load(f)[0].use('a', 'b', 'c')"),
        "tools.py": FAMILY,
    },
    "a method of what a library holds": {
        "app.py": loop("import shelf", "shelf.load()[0].use('a')"),
        "tools.py": FAMILY,
    },
    "a sibling of a class that is known": loop(FAMILY, "Clock().use('a')"),
    "a callback from outside": f"{TOOL}tools = [summarise]\nclass Bar:\n"
    "    def __init__(self, tick): self.tick = tick\n"
    "    def run(self):\n        while True: self.tick('a')",
}


@pytest.mark.parametrize("case", EDGES)
def test_it_reaches_a_model(scan, case):
    result = scan(EDGES[case])
    (cycle,) = result.cycles
    sure = [(each.file, each.line) for each in result.model_calls if not each.guessed]
    assert (cycle.verdict, (cycle.call.file, cycle.call.line) in sure) == ("uncovered", True)


@pytest.mark.parametrize("case", DOUBTS)
def test_it_may_reach_one(scan, case):
    (cycle,) = scan(DOUBTS[case]).cycles
    assert (cycle.call.file, cycle.call.line) == (cycle.file, cycle.line + 1)
    assert cycle.verdict in ("uncovered", "unclear")


@pytest.mark.parametrize("case", APART)
def test_it_does_not(scan, case):
    result = scan(APART[case])
    assert (len(result.model_calls), result.cycles) == (1, ())


@pytest.mark.parametrize(("key", "bound"), [("colour", "explicit"), ("steps", "unknown")])
def test_a_key_from_a_constant_table_touches_no_other(scan, key, bound):
    source = f"""
    import os
    from agents import Runner
    OVERRIDES = {{"APP_MODEL": "model", "APP_OTHER": "{key}"}}
    settings = {{"steps": 8}}
    for variable, key in OVERRIDES.items():
        settings[key] = os.environ[variable]
    Runner.run_sync(agent, "a", max_turns=settings["steps"])
    """
    assert [each.bound for each in scan(source).sites] == [bound]
