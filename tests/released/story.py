"""One small package, and every command run on it."""

import json
import shlex
import sys
from pathlib import Path

from click.testing import CliRunner

from probe.cli import main

_SOURCE = """
import json, os, urllib.request
from loop_core import RETRIES

LIMIT = int(os.getenv("LOOP_LIMIT", "{limit}"))
MAX_TURNS = {limit}
ODD = {odd}
class Stop: ...
class AfterMessages(Stop):
    def __init__(self, max_messages): ...

def wait(timeout=None):
    timeout = timeout or 30
    for _ in range(3): ...
    return timeout

def poll(timeout=None):
    timeout = timeout or input()
    return timeout

def run(tool, limit=LIMIT):
    tools = [{{"type": "function", "function": {{"name": "lookup"}}}}]
    body = json.dumps({{"messages": [], "tools": tools}}).encode()
    for _ in range(limit):
        urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body).close()
        tool("query")
    return "Stopped."
"""
_TARGETS = """format = 1

[loop]
title = "Loop"
history_from = "0"

[loop.limit]
symbol = ["loop.LIMIT", { name = "loop.OLD_LIMIT", releases = "<1" }]
fallback = { symbol = "loop.run", rule = "range($N)", capture = "N", mentions = "range" }
entry = "run"
bounds = "steps"
counts = "step"
none_lifts = true
calls = "n"
conditions = ["Only under `run`.", { text = "It was new then.", releases = "<2" }]
by_release = [{ releases = "<2", counts = "turn" }]
scan = { made_by = "loop.run", set_in = "made.limit@1", lifted_by = "None" }

[loop.retries]
symbol = "loop.RETRIES"
bounds = "retries"

[loop.timeout]
symbol = "loop.wait(timeout)"
bounds = "seconds"
counts = "second"

[loop.poll_timeout]
symbol = "loop.poll(timeout)"
bounds = "seconds"

[loop.polls]
pattern = { symbol = "loop.wait", rule = "range($N)", capture = "N" }
bounds = "retries"

[loop.stops]
subclasses = { module = "loop", base = "loop.Stop", measures.messages = ["max_messages"] }
bounds = "steps"
says = "ways to stop"

[loop.odd]
symbol = "loop.ODD"
bounds = "steps"

[loop.missing]
symbol = "loop.MISSING"
bounds = "steps"
"""
WRITTEN_BY_THE_USER = {
    "targets.toml": _TARGETS,
    "draft.md": "It was 10<!-- probe: loop==1.0 limit -->, and is 20<!-- probe: loop limit -->.\n",
    "claims.toml": '[[claim]]\nid = "now"\ntext = "It is 20."\npackage = "loop"\nversion = "3.0"\n'
    'fact = "limit"\nvalue = 20\nfile = "loop/__init__.py"\nline = 5\n',
    "driver.py": 'import loop\n\nPACKAGE = "loop"\nNAME = "run"\nLIMIT = "limit"\n'
    'RECORDS = ["loop-core"]\n\n\ndef run(case):\n'
    '    return loop.run(case.lookup, **case.limit_as("limit"))\n',
}
_OTHER_FILES = {
    "wrong.md": "10<!-- probe: loop limit -->\n",
    "app.py": "import loop, openai\nloop.run(print, limit=900)\nloop.run(print)\nwhile True:\n"
    "    openai.OpenAI().chat.completions.create(model='m', messages=[])\n",
    "old.txt": "loop==1.0\nloop-core==1.0\n",
    "new.txt": 'loop==3.0; os_name != "x"\nloop-core==1.0\nloop; os_name == "x"\n',
    "agent.py": _SOURCE.format(limit=99, odd=0).replace("from loop_core", "#") + "run(print)",
}
VERIFY = "verify --driver-file driver.py --scenario never-finishes --scenario limit-10"
_LINES = [
    "show loop==3.0",
    "get loop loop.LIMIT",
    "get loop loop.MISSING",
    "get loop loop.ODD",
    "diff loop --from 1.0 --to 3.0 --discover",
    "diff loop==3.0",
    "history loop limit",
    "history loop",
    "discover loop --limit 1 --toml",
    "discover loop",
    "cite loop limit",
    "check draft.md claims.toml",
    "check draft.md --strict",
    "check wrong.md",
    "check wrong.md --fix",
    "scan app.py --lock new.txt --against old.txt",
    "pinned old.txt",
    "pinned new.txt",
    "pinned old.txt --against old.txt",
    f"{VERIFY} loop==1.0",
    "verify --command 'PYTHON agent.py' --scenario never-parses --backstop 5",
    "feed --out site --base-url https://pages.example/",
    "cache",
    "init fresh",
    "show nothing",
]


def publish(index):
    """2.0 is yanked, and 4.0 has a fact that cannot be read. 1.1 is gone once it is stored."""
    index.add("loop-core", "1.0", {"loop_core.py": "RETRIES = 2"}, uploaded="2024-01-01")
    releases = {"1.0": 10, "1.1": 10, "2.0": 15, "3.0": 20, "4.0": 20}
    for day, (version, limit) in enumerate(releases.items(), 2):
        source = _SOURCE.format(limit=limit, odd="os.getpid()" if version == "4.0" else 1)
        files, uploaded = {"loop/__init__.py": source}, f"2024-01-0{day}"
        index.add("loop", version, files, ["loop-core"], uploaded, yanked=version == "2.0")


def tell(index):
    """Each command's exit code and JSON."""
    publish(index)
    for name, text in (WRITTEN_BY_THE_USER | _OTHER_FILES).items():
        Path(name).write_text(text)
    told = {"snapshot loop==3.0": run("snapshot loop==3.0")}
    index.remove("loop", "1.1")
    return told | {line: run(line) for line in ("snapshot", f"{VERIFY} --save", *_LINES)}


def run(line):
    words = shlex.split(line.replace("PYTHON", sys.executable))
    result = CliRunner().invoke(main, [*words, "--format", "json"], catch_exceptions=False)
    return result.exit_code, json.loads(result.stdout)
