"""The bench's HTTP server."""

import socket
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from socketserver import ThreadingTCPServer
from typing import Any, Protocol

from probe import limits
from probe.measure.bench.exchange import DROPPED
from probe.measure.bench.protocols.base import HttpReply


class Responder(Protocol):
    def respond(self, method: str, path: str, content: bytes) -> HttpReply: ...

    def refuse(self, status: int, reason: str) -> HttpReply: ...


class BenchServer(ThreadingTCPServer):
    # Not HTTPServer, which looks its own name up when it binds.
    daemon_threads = True

    def __init__(self, bench: Responder, listening: socket.socket) -> None:
        """It serves on the socket, which may belong to another network namespace, until `stop`."""
        self.bench = bench
        super().__init__(listening.getsockname(), _Handler, bind_and_activate=False)
        self.socket.close()
        self.socket = listening
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def stop(self) -> None:
        # On Linux this wakes the loop, which would else sleep out its poll after every run.
        with suppress(OSError):
            self.socket.shutdown(socket.SHUT_RD)
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        # Clients are killed in mid-request as a matter of course.
        if not isinstance(sys.exception(), OSError):
            super().handle_error(request, client_address)


class _Handler(BaseHTTPRequestHandler):
    server: BenchServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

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
        if response.status == DROPPED:
            self.close_connection = True
        else:
            self._send(response)
        self.connection.settimeout(None)

    do_GET = do_PUT = do_DELETE = do_POST

    def send_error(self, code: int, message: str | None = None, explain: str | None = None) -> None:
        """For what is no plain HTTP, such as TLS or gRPC, and for the other methods."""
        self.close_connection = True
        what = f"{self.command} requests" if self.command else "what is not plain HTTP/1"
        self._send(self.server.bench.refuse(400, f"it does not serve {what}"))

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

    def _send(self, reply: HttpReply) -> None:
        data = reply.body.encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", reply.content_type)
        self.send_header("Content-Length", str(len(data)))
        for name, value in reply.headers:
            self.send_header(name, value)
        if self.close_connection:
            self.send_header("Connection", "close")
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, format: str, *args: Any) -> None:
        pass
