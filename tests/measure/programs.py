"""Small programs for `verify --command`, each a few lines on top of one client."""

import shlex
import sys
import textwrap
from pathlib import Path

import probe

CLIENT = (
    """
import itertools, json, os, socket, sys, time

def post(path="/chat/completions", **body):
    """
    + '"""Not urllib, which takes longer to import than a run takes."""'
    + """
    address, _, prefix = os.environ["OPENAI_BASE_URL"].removeprefix("http://").partition("/")
    data = json.dumps(body)
    with socket.create_connection(("127.0.0.1", int(address.partition(":")[2]))) as server:
        head = f"POST /{prefix}{path} HTTP/1.0\\r\\nContent-Length: {len(data)}"
        server.sendall(f"{head}\\r\\n\\r\\n{data}".encode())
        head, _, text = server.makefile().read().partition("\\n\\n")
    if " 200 " not in head:
        raise OSError(head.split()[1])
    return json.loads(text)["choices"][0]

def say(*texts, **more):
    return post(messages=[{"content": each} for each in texts], **more)["message"]["content"]

def loop(steps, tool=lambda q: "Sunny", name="find", field={}):
    schema = {"properties": {"q": field}, "required": ["q"]}
    tools = [{"type": "function", "function": {"name": name, "parameters": schema}}]
    messages = [{"content": f"Use {name}"}]
    for _ in itertools.count() if steps is None else range(steps):
        message = post(messages=messages, tools=tools)["message"]
        if not message.get("tool_calls"):
            return True
        call = message["tool_calls"][0]
        result = {name: tool}[call["function"]["name"]](**json.loads(call["function"]["arguments"]))
        if result is None:
            return False
        messages[1:] = [message, {"role": "tool", "tool_call_id": call["id"], "content": result}]
"""
)


def written(source):
    Path("client.py").write_text(CLIENT)
    Path("agent.py").write_text("from client import *\n" + textwrap.dedent(source))
    return shlex.join([sys.executable, "-S", "agent.py"])


def verify(source, *scenarios, **options):
    options = {"backstop": 20, "scenarios": scenarios} | options
    return probe.verify(command=written(source), **options)


def verify_unisolated(source, *scenarios, **options):
    """For tests of many runs, which a namespace each would make twice as slow."""
    return verify(source, *scenarios, **{"isolate": False} | options)


def counts(result):
    return {run.scenario: run.requests for run in result.runs}
