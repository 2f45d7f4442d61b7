"""Google's generateContent."""

import json
import re
from typing import Any

from werkzeug import Response

from probe.measure.bench.exchange import Choice, Message, Reply, Request
from probe.measure.bench.protocols import base
from probe.measure.bench.protocols.base import Json, ModelApi, Posted

_STATUSES = {404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED", 500: "INTERNAL"}
_CHOICES: dict[str, Choice] = {"NONE": "none", "ANY": "required"}
_ENUM = "text/x.enum"
_USAGE = {
    "promptTokenCount": base.INPUT_TOKENS,
    "candidatesTokenCount": base.OUTPUT_TOKENS,
    "totalTokenCount": base.INPUT_TOKENS + base.OUTPUT_TOKENS,
}


class GeminiApi(ModelApi):
    name = "gemini"
    endings = (":generateContent", ":streamGenerateContent")
    too_long = "The input token count exceeds the maximum number of tokens allowed (1048576)."

    def decode(self, body: Json) -> Request:
        calling = _get(_get(body, "toolConfig"), "functionCallingConfig")
        contents = [*_all(body, "systemInstruction"), *_all(body, "contents")]
        declared = (f for each in _all(body, "tools") for f in _all(each, "functionDeclarations"))
        return Request(
            messages=[_message(part) for each in contents for part in _all(each, "parts")],
            tools={
                str(each["name"]): _get(each, "parametersJsonSchema", "parameters") or {}
                for each in declared
            },
            choice=_CHOICES.get((_get(calling, "mode") or "").upper(), "auto"),
            named=tuple(map(str, _all(calling, "allowedFunctionNames"))),
            schema=_schema(_get(body, "generationConfig")),
            has_text_arguments=False,
        )

    def encode(self, posted: Posted, reply: Reply) -> Response:
        part: Json = {"text": reply.text}
        is_bare = _get(_get(posted.body, "generationConfig"), "responseMimeType") == _ENUM
        if is_bare and reply.kind == "structured":
            part = {"text": reply.text.strip('"')}
        if reply.tool:
            part = {"functionCall": {"name": reply.tool, "args": json.loads(reply.arguments)}}
        candidate = {
            "content": {"role": "model", "parts": [part]},
            "finishReason": "MAX_TOKENS" if reply.kind == "cut-off" else "STOP",
            "index": 0,
        }
        response = {
            "candidates": [candidate],
            "usageMetadata": _USAGE,
            "modelVersion": posted.path.rpartition("/")[2].partition(":")[0],
            "responseId": f"response-{posted.number}",
        }
        if ":streamGenerateContent" not in posted.path:
            return base.whole(response)
        return base.streamed([response]) if "alt=sse" in posted.path else base.whole([response])

    def error_body(self, status: int, message: str) -> Json:
        error = {"code": status, "message": message}
        error["status"] = _STATUSES.get(status, "INVALID_ARGUMENT")
        if status == 429:
            retry = {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "0s"}
            error["details"] = [retry]
        return {"error": error}


def _get(holder: Json | None, *names: str) -> Any:
    """The API takes `toolConfig` or `tool_config`, and its SDKs send both."""
    keys = (*names, *(re.sub("(?=[A-Z])", "_", name).lower() for name in names))
    return next((holder[key] for key in keys if holder and holder.get(key)), None)


def _all(holder: Json | None, name: str) -> list[Any]:
    """It also takes one item in place of a list."""
    found = _get(holder, name) or []
    return found if isinstance(found, list) else [found]


def _message(part: Json) -> Message:
    if result := _get(part, "functionResponse"):
        return Message(json.dumps(result.get("response")), str(result["name"]))
    return Message(base.text_of(part))


def _schema(config: Json | None) -> Any:
    is_json = _get(config, "responseMimeType") in ("application/json", _ENUM)
    return (_get(config, "responseJsonSchema", "responseSchema") or {}) if is_json else None
