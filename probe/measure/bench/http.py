"""The bench's HTTP server."""

import socket
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from typing import Any

from werkzeug import Request, Response
from werkzeug.serving import WSGIRequestHandler, make_server

from probe import limits


def serve(
    listening: socket.socket,
    respond: Callable[[Request], Response],
    refuse: Callable[[str], object],
    until: ExitStack,
) -> None:
    """The socket may belong to another network namespace."""

    class Handler(WSGIRequestHandler):
        timeout = limits.SOCKET_SECONDS
        disable_nagle_algorithm = True

        def send_error(self, *error: Any, **_: Any) -> None:
            # Such as TLS or gRPC.
            refuse("it does not serve what is not plain HTTP/1")
            super().send_error(*error)

        def log(self, *_: Any) -> None:
            pass

    def stop() -> None:
        # On Linux this wakes the loop, which would else sleep out its poll after every run.
        with listening, suppress(OSError):
            listening.shutdown(socket.SHUT_RD)
        server.shutdown()

    application, descriptor = Request.application(respond), listening.fileno()
    server = make_server("127.0.0.1", 0, application, True, request_handler=Handler, fd=descriptor)
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    until.callback(stop)
