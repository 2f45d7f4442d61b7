"""OpenAI's Responses."""

from collections.abc import Iterator

from werkzeug import Response

from probe.measure.bench.exchange import Message, Reply, Request, call_id
from probe.measure.bench.protocols import base, openai
from probe.measure.bench.protocols.base import INPUT_TOKENS, OUTPUT_TOKENS, Json, Posted

_USAGE = {
    "input_tokens": INPUT_TOKENS,
    "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
    "output_tokens": OUTPUT_TOKENS,
    "output_tokens_details": {"reasoning_tokens": 0},
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}


class ResponsesApi(openai.OpenAiApi):
    name = "openai-responses"
    endings = ("/responses",)

    def decode(self, body: Json) -> Request:
        given = body.get("input") or []
        items = [{"content": given}] if isinstance(given, str) else given
        first = [{"content": body["instructions"]}] if body.get("instructions") else []
        return Request(
            messages=list(map(_message, [*first, *items])),
            schema=openai.schema_in((body.get("text") or {}).get("format")),
            is_continued=bool(body.get("previous_response_id")),
            **openai.offer(body.get("tools"), body.get("tool_choice")),
        )

    def encode(self, posted: Posted, reply: Reply) -> Response:
        is_cut = reply.kind == "cut-off"
        status = "incomplete" if is_cut else "completed"
        response = {
            "id": f"resp_{posted.number}",
            "object": "response",
            "created_at": openai.CREATED,
            "model": posted.body.get("model", ""),
            "status": status,
            "incomplete_details": {"reason": "max_output_tokens"} if is_cut else None,
            "output": [_item(reply, posted) | {"status": status}],
            "parallel_tool_calls": True,
            "tool_choice": "auto",
            "tools": [],
            "usage": _USAGE,
        }
        if not posted.body.get("stream"):
            return base.whole(response)
        events = (
            {"type": f"response.{name}", "sequence_number": position, **fields}
            for position, (name, fields) in enumerate(_events(response))
        )
        return base.streamed(events, named=True)


def _message(item: Json) -> Message:
    if item.get("type") in ("function_call_output", "custom_tool_call_output"):
        return Message(base.text_of(item.get("output")), str(item.get("call_id")))
    return Message(base.text_of(item.get("content")))


def _item(reply: Reply, posted: Posted) -> Json:
    number = posted.number
    if reply.tool:
        kind, call = openai.called(posted.body, reply)
        kind = "function_call" if kind == "function" else "custom_tool_call"
        return {"type": kind, "id": f"fc_{number}", "call_id": call_id(number), **call}
    part = {"type": "output_text", "text": reply.text, "annotations": []}
    return {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": [part]}


def _events(response: Json) -> Iterator[tuple[str, Json]]:
    item = response["output"][0]
    at = {"item_id": item["id"], "output_index": 0}
    begun = {"status": "in_progress"}
    empty: Json = {"output": [], "usage": None, "incomplete_details": None}
    yield "created", {"response": {**response, **begun, **empty}}
    if item["type"] != "message":
        key = "input" if "input" in item else "arguments"
        yield "output_item.added", {"output_index": 0, "item": {**item, **begun, key: ""}}
        yield f"{item['type']}_{key}.delta", {**at, "delta": item[key]}
        yield f"{item['type']}_{key}.done", {**at, "name": item["name"], key: item[key]}
    else:
        part = item["content"][0]
        at["content_index"] = 0
        yield "output_item.added", {"output_index": 0, "item": {**item, **begun, "content": []}}
        yield "content_part.added", {**at, "part": {**part, "text": ""}}
        yield "output_text.delta", {**at, "delta": part["text"], "logprobs": []}
        yield "output_text.done", {**at, "text": part["text"], "logprobs": []}
        yield "content_part.done", {**at, "part": part}
    yield "output_item.done", {"output_index": 0, "item": item}
    yield response["status"], {"response": response}
