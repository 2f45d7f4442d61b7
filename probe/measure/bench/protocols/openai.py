"""What OpenAI's two APIs share."""

import json
from typing import Any

from probe.measure.bench.exchange import Reply
from probe.measure.bench.protocols.base import Json, ModelApi

_NO_SCHEMA = {"function": {}, "custom": {"properties": {"input": {"type": "string"}}}}
CREATED = 1_700_000_000
_ERRORS = {429: ("requests", "rate_limit_exceeded"), 500: ("server_error", None)}


class OpenAiApi(ModelApi):
    too_long = "This model's maximum context length is 128000 tokens. Please reduce the length."

    def error_body(self, status: int, message: str) -> Json:
        kind, code = _ERRORS.get(status, ("invalid_request_error", None))
        code = "context_length_exceeded" if message == self.too_long else code
        return {"error": {"message": message, "type": kind, "param": None, "code": code}}


def offer(tools: Any, choice: Any) -> Json:
    """The fields of a request that say which tools the model may call."""
    found: Json = {
        "tools": {
            str(f["name"]): f.get("parameters", _NO_SCHEMA[f["type"]]) or {}
            for f in own_tools(tools)
        }
    }
    if isinstance(choice, dict):
        allowed = choice.get("allowed_tools", choice)
        named = tuple(str(each["name"]) for each in own_tools(allowed.get("tools", [choice])))
        is_required = named and allowed.get("mode", "required") == "required"
        return found | {"named": named, "choice": "required" if is_required else "auto"}
    return found | {"choice": choice if choice in ("none", "required") else "auto"}


def own_tools(tools: Any) -> list[Json]:
    """Those that the program runs, each with its `type`, and its `namespace` if it is in one."""
    found = []
    for tool in tools or ():
        kind = tool.get("type", "function")
        if kind == "namespace":
            found += [each | {"namespace": tool["name"]} for each in own_tools(tool["tools"])]
        elif kind in ("function", "custom"):
            found.append(tool.get(kind, tool) | {"type": kind})
    return found


def called(body: Json, reply: Reply) -> tuple[str, Json]:
    """The type of the reply's tool, and its call. A custom tool takes text in place of JSON."""
    tool = next((each for each in own_tools(body.get("tools")) if each["name"] == reply.tool), {})
    call = {key: tool[key] for key in ("namespace",) if key in tool} | {"name": reply.tool}
    if tool.get("type") != "custom":
        return "function", call | {"arguments": reply.arguments}
    given = (
        json.loads(reply.arguments).values() if reply.kind != "unparsable" else [reply.arguments]
    )
    return "custom", call | {"input": " ".join(map(str, given))}


def schema_in(form: Json | None) -> Any:
    if not form or form.get("type") not in ("json_schema", "json_object"):
        return None
    return form.get("json_schema", form).get("schema") or {}
