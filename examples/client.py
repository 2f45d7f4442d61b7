"""A minimal Chat Completions client and one harmless tool, shared by the example loops."""

import json
import os
from urllib.request import Request, urlopen

LOOKUP = {
    "name": "lookup",
    "description": "Look something up.",
    "parameters": {
        "type": "object",
        "properties": {"query": {"type": "string"}},
        "required": ["query"],
    },
}


def task():
    return [{"role": "user", "content": "Find the answer."}]


def ask(messages, *, tools=True):
    """One model call, with no retry of its own."""
    body = {"model": "gpt-4o-mini", "messages": messages}
    if tools:
        body["tools"] = [{"type": "function", "function": LOOKUP}]
    request = Request(
        os.environ["OPENAI_BASE_URL"] + "/chat/completions",
        json.dumps(body).encode(),
        {
            "Content-Type": "application/json",
            "Authorization": "Bearer " + os.environ["OPENAI_API_KEY"],
        },
    )
    with urlopen(request, timeout=30) as response:
        return json.load(response)["choices"][0]["message"]


def parse(reply):
    """The tool call's name and arguments. Raises ValueError if they are not JSON."""
    function = reply["tool_calls"][0]["function"]
    return function["name"], json.loads(function["arguments"])


def lookup(arguments):
    return f"Nothing about {arguments.get('query')}."


def exchange(reply, result):
    """The two messages that a tool call adds to the history."""
    call_id = reply["tool_calls"][0]["id"]
    return [reply, {"role": "tool", "tool_call_id": call_id, "content": result}]
