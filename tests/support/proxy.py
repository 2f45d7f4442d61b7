"""An HTTP proxy on the loopback interface, which leads to one loopback index and nowhere else."""

import base64
import select
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

from tests.support.index import reply


class LoopbackProxy:
    def __init__(self, index, login):
        self.requests = []
        expected = "Basic " + base64.b64encode(login.encode()).decode()
        target = urlsplit(index.origin)
        requests = self.requests

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                requests.append((self.command, self.path, self.headers))
                if self.headers["Proxy-Authorization"] != expected:
                    reply(407)(self)
                    return
                address = target.hostname, target.port
                with suppress(OSError), socket.create_connection(address) as upstream:
                    if self.command == "CONNECT":
                        self.wfile.write(b"HTTP/1.0 200 OK\r\n\r\n")
                    else:
                        line = f"GET {urlsplit(self.path).path} HTTP/1.0\r\n"
                        upstream.sendall(line.encode() + self.headers.as_bytes())
                    _relay(self.connection, upstream)

            do_CONNECT = do_GET

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_port}"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()


def _relay(one, other):
    while True:
        for source in select.select([one, other], [], [])[0]:
            if not (data := source.recv(65536)):
                return
            (other if source is one else one).sendall(data)
