"""Anthropic's Messages."""

import json
from collections.abc import Iterator
from typing import Any

from werkzeug import Response

from probe.measure.bench.exchange import Choice, Message, Reply, Request, call_id
from probe.measure.bench.protocols import base
from probe.measure.bench.protocols.base import Json, ModelApi, Posted

_ERRORS = {
    529: "overloaded_error",
    404: "not_found_error",
    429: "rate_limit_error",
    500: "api_error",
}
_CHOICES: dict[str, Choice] = {"none": "none", "any": "required", "tool": "required"}
# The program runs these, though they come without a schema.
_BUILT_IN = ("bash", "browser", "computer", "memory", "text_editor")
# A toolset has no name, and is called by its members'. Both have this one, which changes nothing.
_MEMBER = "screenshot"


class AnthropicApi(ModelApi):
    name = "anthropic-messages"
    endings = ("/messages",)
    too_long = "prompt is too long: 200001 tokens > 200000 maximum"

    def decode(self, body: Json) -> Request:
        choice = body.get("tool_choice") or {}
        form = (body.get("output_config") or {}).get("format") or body.get("output_format")
        contents = [body.get("system"), *(each["content"] for each in body["messages"])]
        tools = body.get("tools") or []
        own = [t for t in tools if "input_schema" in t or t.get("type", "").startswith(_BUILT_IN)]
        return Request(
            messages=[message for each in contents if each for message in _messages(each)],
            tools={str(each.get("name", _MEMBER)): each.get("input_schema") or {} for each in own},
            can_pause=len(own) < len(tools),
            choice=_CHOICES.get(choice.get("type", ""), "auto"),
            named=(str(choice["name"]),) if choice.get("name") else (),
            schema=(form.get("schema") or {}) if form else None,
            is_continued=(body.get("thread") or {}).get("type") == "continue",
            has_text_arguments=False,
        )

    def encode(self, posted: Posted, reply: Reply) -> Response:
        block: Json = {"type": "text", "text": reply.text}
        stop = {"cut-off": "max_tokens", "paused": "pause_turn"}.get(reply.kind, "end_turn")
        if reply.tool:
            call = {"id": call_id(posted.number), "name": reply.tool}
            block = {"type": "tool_use", **call, "input": json.loads(reply.arguments)}
            for tool in posted.body.get("tools") or ():
                if (
                    reply.tool == _MEMBER
                    and "name" not in tool
                    and tool["type"].startswith(_BUILT_IN)
                ):
                    block["toolset_name"] = tool["type"].partition("_")[0]
            stop = "tool_use"
        message = {
            "id": f"msg_{posted.number}",
            "type": "message",
            "role": "assistant",
            "model": posted.body.get("model", ""),
            "content": [block] if reply.tool or reply.text else [],
            "stop_reason": stop,
            "stop_sequence": None,
            "usage": {"input_tokens": base.INPUT_TOKENS, "output_tokens": base.OUTPUT_TOKENS},
        }
        if posted.body.get("stream"):
            return base.streamed(_events(message), named=True)
        return base.whole(message)

    def error_body(self, status: int, message: str) -> Json:
        kind = _ERRORS.get(status, "invalid_request_error")
        return {"type": "error", "error": {"type": kind, "message": message}}


def _messages(content: Any) -> Iterator[Message]:
    for block in content if isinstance(content, list) else [{"text": content}]:
        if block.get("type") == "tool_result":
            text = base.text_of(block.get("content"))
            yield Message(text, str(block.get("tool_use_id")), bool(block.get("is_error")))
        else:
            yield Message(base.text_of(block))


def _events(message: Json) -> Iterator[Json]:
    yield {"type": "message_start", "message": {**message, "content": [], "stop_reason": None}}
    for block in message["content"]:
        yield from _events_of_block(block)
    ending = {"stop_reason": message["stop_reason"], "stop_sequence": None}
    yield {"type": "message_delta", "delta": ending, "usage": message["usage"]}
    yield {"type": "message_stop"}


def _events_of_block(block: Json) -> Iterator[Json]:
    if block["type"] == "text":
        empty: Json = {"text": ""}
        delta = {"type": "text_delta", "text": block["text"]}
    else:
        empty = {"input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    yield {"type": "content_block_start", "index": 0, "content_block": block | empty}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
