"""A scripted model on 127.0.0.1 that counts its requests."""

import json
import socket
import threading
import time
from contextlib import ExitStack
from dataclasses import dataclass

import werkzeug
from werkzeug.exceptions import HTTPException

from probe import limits
from probe.measure.bench import http, services
from probe.measure.bench.conversations import Comeback, Conversations
from probe.measure.bench.exchange import DROPPED, Reply, Request
from probe.measure.bench.protocols.anthropic import AnthropicApi
from probe.measure.bench.protocols.base import ModelApi, Posted, whole
from probe.measure.bench.protocols.chat import ChatApi
from probe.measure.bench.protocols.gemini import GeminiApi
from probe.measure.bench.protocols.responses import ResponsesApi
from probe.measure.bench.scenarios import Scenario
from probe.measure.bench.script import Cues, Script
from probe.measure.bench.tactics import Tactician

APIS = (ChatApi(), ResponsesApi(), AnthropicApi(), GeminiApi())
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, ArithmeticError, RecursionError)


@dataclass(frozen=True)
class Call:
    """One counted request."""

    api: str
    at: float
    request: Request
    """Without the middle of its conversation."""
    comeback: Comeback | None
    reply: Reply


class Bench(ExitStack):
    """Answers `backstop` model calls. Any after those is refused, and sets `reached_backstop`."""

    def __init__(self, scenario: Scenario, backstop: int, cues: Cues) -> None:
        super().__init__()
        self.log: list[Call] = []
        self.reached_backstop = threading.Event()
        self.last_request = time.monotonic()
        self.refused: list[str] = []
        """Why each request that was no model call was turned away."""
        self._script = (Script if scenario.tactics is None else Tactician)(scenario, cues)
        self._conversations = Conversations()
        self._backstop = backstop
        self._lock = threading.Lock()
        listening = socket.create_server(("127.0.0.1", 0))
        self.port: int = listening.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}/v1"
        self.serve(listening)

    def serve(self, listening: socket.socket) -> None:
        http.serve(listening, self._respond, self.refused.append, until=self)

    def _respond(self, sent: werkzeug.Request) -> werkzeug.Response:
        sent.max_content_length = limits.MODEL_REQUEST_BYTES
        # The query is left out of messages, as Gemini's may hold a key.
        route = sent.path.rstrip("/")
        api = next((each for each in APIS if route.endswith(each.endings)), None)
        try:
            if sent.method == "POST" and api:
                return self._model_call(api, sent)
            served = services.listed(route) if sent.method == "GET" else None
            if served := served or services.answer(route, json.loads(sent.get_data() or "{}")):
                return whole(served)
            status, reason = 404, f"it does not serve {sent.method} {route[:80] or '/'}"
        except (*_MALFORMED, HTTPException) as error:
            status, reason = 400, f"the body is no request of {route[:80]} ({type(error).__name__})"
        self.refused.append(reason)
        return (api or APIS[0]).error(status, f"probe's bench refused the request: {reason}")

    def _model_call(self, api: ModelApi, received: werkzeug.Request) -> werkzeug.Response:
        body = json.loads(received.get_data())
        sent = api.decode(body)
        with self._lock:
            if len(self.log) >= self._backstop:
                self.reached_backstop.set()
                return api.error(400, "backstop reached")
            request = self._conversations.with_earlier_tools(sent)
            comeback = self._conversations.comeback(request)
            # Without the call's id, a result looks just like a new conversation.
            follows = comeback.reply if comeback and comeback.message.answers else None
            reply = self._script.reply(request, follows)
            self.last_request = time.monotonic()
            self.log.append(Call(api.name, self.last_request, request.shortened(), comeback, reply))
            posted = Posted(received.full_path, body, len(self.log))
            if reply.status == DROPPED:
                received.environ["werkzeug.socket"].shutdown(socket.SHUT_RDWR)
            if reply.kind == "error":
                message = api.too_long if reply.status == 400 else "scripted failure"
                return api.error(reply.status, message)
            self._conversations.add(sent, request, reply, posted.number)
        return api.encode(posted, reply)
