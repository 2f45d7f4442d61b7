"""A scripted model on 127.0.0.1 that counts its requests."""

import json
import socket
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Self

from probe import limits
from probe.measure.bench import wire
from probe.measure.bench.scenarios import Scenario
from probe.measure.bench.script import Kind, Script

_Response = tuple[int, str, str]


@dataclass(frozen=True)
class Call:
    """One counted request."""

    tools: tuple[str, ...]
    """The names of the tools that it offered."""
    kind: Kind


class Bench:
    """Answers `backstop` model calls. Any after those is refused, and sets `reached_backstop`.

    The model calls `tool`, whether offered or not, or else the first tool on offer.
    """

    def __init__(
        self,
        scenario: Scenario,
        backstop: int = limits.BACKSTOP,
        answer_on: int | None = None,
        tool: str | None = None,
    ) -> None:
        self.log: list[Call] = []
        self.reached_backstop = threading.Event()
        self.last_request = time.monotonic()
        self.refused: str | None = None
        """Why the latest request that was not a model call was turned away."""
        self._script = Script(scenario, answer_on, tool)
        self._backstop = backstop
        self._lock = threading.Lock()

    @property
    def requests(self) -> int:
        return len(self.log)

    def __enter__(self) -> Self:
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_address[1]}/v1"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()
        for connection in self._server.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)

    def respond(self, method: str, path: str, content: bytes) -> _Response:
        encode = wire.encoder_for(path)
        if method != "POST" or encode is None:
            return self.refuse(404, f"{method} {path[:80]!r} is not Chat Completions or Responses")
        try:
            return self._model_call(json.loads(content), encode)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            return self.refuse(400, f"the body is not a model request ({type(error).__name__})")

    def refuse(self, status: int, reason: str) -> _Response:
        self.refused = reason
        return status, wire.JSON, wire.error(reason, "invalid_request_error")

    def _model_call(self, body: wire.Json, encode: wire.Encoder) -> _Response:
        request = wire.decode(body)
        with self._lock:
            if self.requests >= self._backstop:
                self.reached_backstop.set()
                return 400, wire.JSON, wire.error("backstop reached", "invalid_request_error")
            reply = self._script.reply(request)
            self.log.append(Call(tuple(request.tools), reply.kind))
            self.last_request = time.monotonic()
            number = self.requests
        if reply.kind == "error":
            return 500, wire.JSON, wire.error("scripted failure", "server_error")
        return 200, *encode(body, reply, number)


class _Server(ThreadingTCPServer):
    # Not HTTPServer, which looks its own name up when it binds.
    daemon_threads = True
    request_queue_size = 128

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.connections: set[socket.socket] = set()
        super().__init__(("127.0.0.1", 0), _Handler)

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Clients are killed in mid-request as a matter of course.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        self.server.connections.add(self.connection)
        try:
            super().handle()
        finally:
            self.server.connections.discard(self.connection)

    def do_POST(self) -> None:
        # Only a request under way is timed: closing an idle connection could cause a retry.
        self.connection.settimeout(limits.SOCKET_SECONDS)
        try:
            content = self._content()
        except (ValueError, TimeoutError):
            self.close_connection = True
            response = self.server.bench.refuse(400, "the body is incomplete or too large")
        else:
            response = self.server.bench.respond(self.command, self.path, content)
        self._send(*response)
        self.connection.settimeout(None)

    do_GET = do_PUT = do_DELETE = do_POST

    def _content(self) -> bytes:
        if "chunked" not in self.headers.get("Transfer-Encoding", "").lower():
            return self._read(int(self.headers.get("Content-Length", 0)), 0)
        content = bytearray()
        while size := int(self.rfile.readline(1024).partition(b";")[0], 16):
            content += self._read(size, len(content))
            self.rfile.readline(2)
        while self.rfile.readline(1024).strip():
            pass  # Trailers.
        return bytes(content)

    def _read(self, size: int, held: int) -> bytes:
        if not 0 <= size <= limits.MODEL_REQUEST_BYTES - held:
            raise ValueError(size)
        return self.rfile.read(size)

    def _send(self, status: int, content_type: str, body: str) -> None:
        data = body.encode()
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.send_header("Content-Length", str(len(data)))
        if status == 500:
            self.send_header("retry-after-ms", "1")
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass
