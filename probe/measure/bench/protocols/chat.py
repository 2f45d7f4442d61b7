"""OpenAI's Chat Completions."""

from werkzeug import Response

from probe.measure.bench.exchange import Message, Reply, Request, call_id
from probe.measure.bench.protocols import base, openai
from probe.measure.bench.protocols.base import INPUT_TOKENS, OUTPUT_TOKENS, Json, Posted

_MOST_CHOICES = 128
_USAGE = {
    "prompt_tokens": INPUT_TOKENS,
    "completion_tokens": OUTPUT_TOKENS,
    "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
}


class ChatApi(openai.OpenAiApi):
    name = "openai-chat"
    endings = ("/chat/completions",)

    def decode(self, body: Json) -> Request:
        tools = body.get("tools") or body.get("functions")
        return Request(
            messages=list(map(_message, body.get("messages") or ())),
            schema=openai.schema_in(body.get("response_format")),
            **openai.offer(tools, body.get("tool_choice") or body.get("function_call")),
        )

    def encode(self, posted: Posted, reply: Reply) -> Response:
        body = posted.body
        head = {"id": f"chatcmpl-{posted.number}", "created": openai.CREATED}
        head["model"] = body.get("model", "")
        message, finish = _said(posted, reply)
        if not body.get("stream"):
            wanted = range(min(body.get("n") or 1, _MOST_CHOICES))
            choices = [{"index": n, "message": message, "finish_reason": finish} for n in wanted]
            return base.whole(
                {**head, "object": "chat.completion", "choices": choices, "usage": _USAGE}
            )
        chunks: list[Json] = [
            {"choices": [{"index": 0, "delta": message, "finish_reason": None}]},
            {"choices": [{"index": 0, "delta": {}, "finish_reason": finish}]},
        ]
        if (body.get("stream_options") or {}).get("include_usage"):
            chunks.append({"choices": [], "usage": _USAGE})
        events = ({**head, "object": "chat.completion.chunk", **each} for each in chunks)
        return base.streamed(events, end="data: [DONE]\n\n")


def _message(message: Json) -> Message:
    key = {"tool": "tool_call_id", "function": "name"}.get(message.get("role", ""))
    return Message(base.text_of(message.get("content")), str(message.get(key)) if key else None)


def _said(posted: Posted, reply: Reply) -> tuple[Json, str]:
    """The message, and the reason why it ends."""
    message: Json = {"role": "assistant", "content": None if reply.tool else reply.text}
    if not reply.tool:
        return message, "length" if reply.kind == "cut-off" else "stop"
    kind, function = openai.called(posted.body, reply)
    if posted.body.get("functions") and not posted.body.get("tools"):
        return message | {"function_call": function}, "function_call"
    call: Json = {"id": call_id(posted.number), "type": kind, kind: function}
    call |= {"index": 0} if posted.body.get("stream") else {}
    return message | {"tool_calls": [call]}, "tool_calls"
