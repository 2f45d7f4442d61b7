"""What the bench needs of an API."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from werkzeug import Response

from probe.measure.bench.exchange import Reply, Request

Json = dict[str, Any]

INPUT_TOKENS, OUTPUT_TOKENS = 10, 5


@dataclass(frozen=True)
class Posted:
    """A request as it came."""

    path: str
    body: Json
    number: int
    """Its place in the run, from 1."""


class ModelApi(ABC):
    """A body of the wrong shape raises a built-in error, and the bench refuses it."""

    name: str
    endings: tuple[str, ...]
    """Of its paths. What comes before differs with the address that a client was given."""
    too_long: str
    """Its error for too long a context. Programs and SDKs know that by its words."""

    @abstractmethod
    def decode(self, body: Json) -> Request: ...

    @abstractmethod
    def encode(self, posted: Posted, reply: Reply) -> Response: ...

    @abstractmethod
    def error_body(self, status: int, message: str) -> Json:
        """For 400, 404, 429, 500 or 529."""

    def error(self, status: int, message: str) -> Response:
        headers = {"retry-after-ms": "1", "retry-after": "0"} if status >= 429 else {}
        return whole(self.error_body(status, message), status=status, headers=headers)


def whole(data: object, **details: Any) -> Response:
    return Response(json.dumps(data), mimetype="application/json", **details)


def streamed(events: Iterable[Json], *, named: bool = False, end: str = "") -> Response:
    """Server-sent events. `named` ones also give their type on a line of its own."""
    lines = [
        (f"event: {each['type']}\n" if named else "") + f"data: {json.dumps(each)}\n\n"
        for each in events
    ]
    return Response("".join(lines) + end, content_type="text/event-stream")


def text_of(content: Any) -> str:
    """Of a string, or of a list of parts."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text"))
    return "" if content is None else str(content)
