"""A scripted model on 127.0.0.1 that counts its requests."""

import json
import socket
import threading
import time
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote

from probe import limits
from probe.measure.bench import services
from probe.measure.bench.conversations import Comeback, Conversations
from probe.measure.bench.exchange import Reply, Request
from probe.measure.bench.http import BenchServer
from probe.measure.bench.protocols.anthropic import AnthropicApi
from probe.measure.bench.protocols.base import HttpReply, Json, ModelApi, Posted, whole
from probe.measure.bench.protocols.chat import ChatApi
from probe.measure.bench.protocols.gemini import GeminiApi
from probe.measure.bench.protocols.responses import ResponsesApi
from probe.measure.bench.scenarios import Scenario
from probe.measure.bench.script import Cues, Script
from probe.measure.bench.tactics import Tactician

APIS = (ChatApi(), ResponsesApi(), AnthropicApi(), GeminiApi())
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)
_BACKLOG = 128


@dataclass(frozen=True)
class Call:
    """One counted request."""

    api: str
    at: float
    request: Request
    """Without the middle of its conversation."""
    comeback: Comeback | None
    reply: Reply


class Bench:
    """Answers `backstop` model calls. Any after those is refused, and sets `reached_backstop`."""

    def __init__(
        self,
        scenario: Scenario,
        backstop: int = limits.BACKSTOP,
        answer_on: int | None = None,
        cues: Cues | None = None,
    ) -> None:
        self.log: list[Call] = []
        self.reached_backstop = threading.Event()
        self.last_request = time.monotonic()
        self.refused: dict[str, int] = {}
        """Why requests that were no model calls were turned away, and how many."""
        script = Script if scenario.tactics is None else Tactician
        self._script = script(scenario, answer_on, cues or Cues(all_tools=True))
        self._conversations = Conversations()
        self._backstop = backstop
        self._lock = threading.Lock()
        self._servers: list[BenchServer] = []

    @property
    def requests(self) -> int:
        return len(self.log)

    def __enter__(self) -> Self:
        listening = socket.create_server(("127.0.0.1", 0), backlog=_BACKLOG)
        self.port: int = listening.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.serve(listening)
        return self

    def serve(self, listening: socket.socket) -> None:
        self._servers.append(BenchServer(self, listening))

    def __exit__(self, *_: object) -> None:
        for server in self._servers:
            server.stop()

    def respond(self, method: str, path: str, content: bytes) -> HttpReply:
        # The query is left out of messages, as Gemini's may hold a key.
        route = unquote(path.partition("?")[0]).rstrip("/")
        api = next((each for each in APIS if route.endswith(each.endings)), None)
        try:
            if method == "POST" and api:
                return self._model_call(api, unquote(path), json.loads(content))
            served = services.listed(route) if method == "GET" else None
            if served := served or services.answer(route, json.loads(content or "{}")):
                return whole(served)
        except _MALFORMED as error:
            reason = f"the body is no request of {route[:80]} ({type(error).__name__})"
            return self.refuse(400, reason, api or APIS[0])
        return self.refuse(404, f"it does not serve {method} {route[:80] or '/'}")

    def refuse(self, status: int, reason: str, api: ModelApi = APIS[0]) -> HttpReply:
        with self._lock:
            self.refused = self.refused | {reason: self.refused.get(reason, 0) + 1}
        return api.error(status, f"probe's bench refused the request: {reason}")

    def _model_call(self, api: ModelApi, path: str, body: Json) -> HttpReply:
        sent = api.decode(body)
        with self._lock:
            if self.requests >= self._backstop:
                self.reached_backstop.set()
                return api.error(400, "backstop reached")
            request = self._conversations.with_earlier_tools(sent)
            comeback = self._conversations.comeback(request)
            # Without the call's id, a result looks just like a new conversation.
            follows = comeback.reply if comeback and comeback.message.answers else None
            reply = self._script.reply(request, follows)
            self.last_request = time.monotonic()
            self.log.append(Call(api.name, self.last_request, request.shortened(), comeback, reply))
            posted = Posted(path, body, self.requests)
            if reply.kind == "error":
                message = api.too_long if reply.status == 400 else "scripted failure"
                return api.error(reply.status, message)
            self._conversations.add(sent, request, reply, posted.number)
        return api.encode(posted, reply)
