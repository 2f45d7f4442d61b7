from pathlib import Path

import pytest

TARGET = """
[{0}.limit]
symbol = "{0}.LIMIT"
entry = "run"
bounds = "steps"
counts = "step"
"""
FRAMEWORK = """
import json, os, urllib.request

LIMIT = {limit}
TOOLS = [{{"type": "function", "function": {{"name": "lookup"}}}}]

def run(tool, limit=LIMIT):
    body = json.dumps({{"messages": [], "tools": TOOLS}}).encode()
    for _ in range(limit + {extra}):
        with urllib.request.urlopen(os.environ["OPENAI_BASE_URL"] + "/chat/completions", body) as r:
            message = json.load(r)["choices"][0]["message"]
        if "tool_calls" not in message:
            return message["content"]
        tool("query")
    return {text!r}
"""
DRIVER = """
import {package}

PACKAGE = "{package}"
NAME = "{name}"
LIMIT = "limit"
REQUIRES = ["sdk"]

def run(case):
    result = {package}.run(case.lookup, **case.limit_as("limit"))
    {then}
"""


class Toys:
    """Small frameworks on the loopback index, which uv really installs."""

    def __init__(self, index, run):
        self.index, self._run, self.files = index, run, {}

    def release(self, name, version, limit=25, extra=0, text="Stopped.", requires=(), **more):
        source = FRAMEWORK.format(limit=limit, extra=extra, text=text)
        self.index.add(name, version, {f"{name}/__init__.py": source}, requires, **more)

    def driver(self, package, then="return result", name="run"):
        path = self.files[package, name] = Path(f"{package}_{name}.py")
        path.write_text(DRIVER.format(package=package, name=name, then=then))
        return path

    def verify(self, *arguments, scenarios=("never-finishes", "limit-10")):
        options = [f"--driver-file={path}" for path in self.files.values()]
        options += [f"--scenario={name}" for name in scenarios]
        return self._run("verify", *arguments, *options)


@pytest.fixture
def toys(index, run, tmp_path_factory, monkeypatch):
    monkeypatch.setenv("UV_CACHE_DIR", str(tmp_path_factory.mktemp("uv")))
    names = ("loop", "zed", "driverless")
    Path("targets.toml").write_text("format = 1\n" + "".join(map(TARGET.format, names)))
    index.add("sdk", "3.0", {"sdk.py": ""})
    made = Toys(index, run)
    for name in names:
        made.release(name, "1.0")
    made.driver("loop")
    return made
