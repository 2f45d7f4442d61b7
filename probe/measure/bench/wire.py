"""Chat Completions and Responses, each plain and streamed."""

import json
from collections.abc import Callable, Iterator
from typing import Any

from probe.measure.bench.script import Reply, Request

Json = dict[str, Any]
Encoder = Callable[[Json, Reply, int], tuple[str, str]]
"""From a request's body, the reply and its number, to a content type and a body."""

_CREATED = 1_700_000_000
_INPUT_TOKENS, _OUTPUT_TOKENS = 10, 5
_STREAM, JSON = "text/event-stream", "application/json"


def decode(body: Json) -> Request:
    tools = {}
    if body.get("tool_choice") != "none":
        for tool in body.get("tools") or ():
            if tool.get("type", "function") == "function":
                function = tool.get("function", tool)
                tools[str(function["name"])] = function.get("parameters") or {}
    return Request(tools, body.get("messages") or [body.get("instructions"), body.get("input")])


def encoder_for(path: str) -> Encoder | None:
    path = path.partition("?")[0].rstrip("/")
    if path.endswith("/chat/completions"):
        return _chat
    return _responses if path.endswith("/responses") else None


def error(message: str, kind: str) -> str:
    return json.dumps({"error": {"message": message, "type": kind, "param": None, "code": None}})


def _chat(body: Json, reply: Reply, number: int) -> tuple[str, str]:
    head = {"id": f"chatcmpl-{number}", "created": _CREATED, "model": body.get("model", "")}
    usage = {
        "prompt_tokens": _INPUT_TOKENS,
        "completion_tokens": _OUTPUT_TOKENS,
        "total_tokens": _INPUT_TOKENS + _OUTPUT_TOKENS,
    }
    message: Json = {"role": "assistant", "content": None if reply.tool else reply.text}
    if reply.tool:
        function = {"name": reply.tool, "arguments": reply.arguments}
        call = {"id": f"call_{number}", "type": "function", "function": function}
        message["tool_calls"] = [{**call, "index": 0} if body.get("stream") else call]
    finish = "tool_calls" if reply.tool else "stop"
    if not body.get("stream"):
        choices = [{"index": 0, "message": message, "finish_reason": finish}]
        whole = {**head, "object": "chat.completion", "choices": choices, "usage": usage}
        return JSON, json.dumps(whole)
    chunks: list[Json] = [
        {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
        {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
    ]
    if (body.get("stream_options") or {}).get("include_usage"):
        chunks.append({"choices": [], "usage": usage})
    lines = [json.dumps({**head, "object": "chat.completion.chunk", **each}) for each in chunks]
    return _STREAM, "".join(f"data: {line}\n\n" for line in [*lines, "[DONE]"])


def _responses(body: Json, reply: Reply, number: int) -> tuple[str, str]:
    response = {
        "id": f"resp_{number}",
        "object": "response",
        "created_at": _CREATED,
        "model": body.get("model", ""),
        "status": "completed",
        "output": [_item(reply, number)],
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": _INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": _OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": _INPUT_TOKENS + _OUTPUT_TOKENS,
        },
    }
    if not body.get("stream"):
        return JSON, json.dumps(response)
    events = [
        {"type": f"response.{name}", "sequence_number": position, **fields}
        for position, (name, fields) in enumerate(_events(response))
    ]
    return _STREAM, "".join(f"event: {e['type']}\ndata: {json.dumps(e)}\n\n" for e in events)


def _item(reply: Reply, number: int) -> Json:
    if reply.tool:
        call = {"call_id": f"call_{number}", "name": reply.tool, "arguments": reply.arguments}
        return {"type": "function_call", "id": f"fc_{number}", "status": "completed", **call}
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    message = {"role": "assistant", "content": [part]}
    return {"type": "message", "id": f"msg_{number}", "status": "completed", **message}


def _events(response: Json) -> Iterator[tuple[str, Json]]:
    item = response["output"][0]
    at = {"item_id": item["id"], "output_index": 0}
    begun = {"status": "in_progress"}
    yield "created", {"response": {**response, **begun, "output": [], "usage": None}}
    if item["type"] == "function_call":
        yield "output_item.added", {"output_index": 0, "item": {**item, **begun, "arguments": ""}}
        yield "function_call_arguments.delta", {**at, "delta": item["arguments"]}
        done = {**at, "name": item["name"], "arguments": item["arguments"]}
        yield "function_call_arguments.done", done
    else:
        part = item["content"][0]
        at["content_index"] = 0
        yield "output_item.added", {"output_index": 0, "item": {**item, **begun, "content": []}}
        yield "content_part.added", {**at, "part": {**part, "text": ""}}
        yield "output_text.delta", {**at, "delta": part["text"], "logprobs": []}
        yield "output_text.done", {**at, "text": part["text"], "logprobs": []}
        yield "content_part.done", {**at, "part": part}
    yield "output_item.done", {"output_index": 0, "item": item}
    yield "completed", {"response": response}
