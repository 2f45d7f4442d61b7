"""A package index on the loopback interface, which can be told to misbehave."""

import base64
import hashlib
import json
import threading
from contextlib import suppress
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from packaging.utils import canonicalize_name

from tests.support.wheels import build_wheel


@dataclass
class File:
    project: str
    version: str
    data: bytes
    sha256: str
    uploaded: str | None
    yanked: bool | str


@dataclass
class Fault:
    match: str
    answer: object
    times: float


def reply(status=200, body=b"", headers=None):
    """An answer for `LoopbackIndex.on`. A Content-Length above the body's makes it a cut one."""

    def answer(handler):
        handler.send_response(status)
        for name, value in {"Content-Length": len(body), **(headers or {})}.items():
            handler.send_header(name, str(value))
        handler.end_headers()
        handler.wfile.write(body)

    return answer


class LoopbackIndex:
    def __init__(self, folder, tls=None):
        """`tls` is a server's SSLContext, for an index that speaks HTTPS."""
        self.folder = folder
        self.files = {}
        self.faults = []
        self.requests = []
        self.headers = []
        self.html = False
        self.etags = False
        self.hashes = True
        self.login = None  # "user:password"
        index = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                with suppress(OSError):
                    index._answer(self.path, self.headers)(self)

            def do_HEAD(self):
                # uv asks whether it may read a wheel in ranges. It may not.
                reply()(self)

            def log_message(self, *_):
                pass

        class Server(ThreadingHTTPServer):
            request_queue_size = 64

        self._lock = threading.Lock()
        self._server = Server(("127.0.0.1", 0), Handler)
        if tls:
            self._server.socket = tls.wrap_socket(self._server.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self._server.server_port}"
        self.url = f"{self.origin}/simple/"
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()

    def add(self, name, version, files, requires=(), uploaded=None, yanked=False, **options):
        path = build_wheel(self.folder, name, version, files, requires, **options)
        self.add_file(name, version, path.name, path.read_bytes(), uploaded, yanked)
        return path

    def add_file(self, name, version, filename, data=b"", uploaded=None, yanked=False):
        if uploaded and "T" not in uploaded:
            uploaded += "T12:00:00Z"
        sha256 = hashlib.sha256(data).hexdigest()
        self.files[filename] = File(
            canonicalize_name(name), version, data, sha256, uploaded, yanked
        )

    def remove(self, name, version):
        gone = (canonicalize_name(name), version)
        self.files = {
            filename: file
            for filename, file in self.files.items()
            if (file.project, file.version) != gone
        }

    def on(self, match, answer, times=float("inf")):
        """Let `answer(handler)` serve the paths that contain `match`."""
        self.faults.append(Fault(match, answer, times))

    def fail(self, match, status=500, times=float("inf")):
        self.on(match, reply(status), times)

    def close(self):
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path, headers):
        with self._lock:
            self.requests.append(path)
            self.headers.append(headers)
            for fault in self.faults:
                if fault.match in path and fault.times > 0:
                    fault.times -= 1
                    return fault.answer
        if self.login:
            expected = "Basic " + base64.b64encode(self.login.encode()).decode()
            if headers["Authorization"] != expected:
                return reply(401)
        body, content_type = self._content(path)
        if body is None:
            return reply(404)
        etag = {"ETag": f'"{hashlib.sha256(body).hexdigest()}"'} if self.etags else {}
        if etag and headers["If-None-Match"] == etag["ETag"]:
            return reply(304, headers=etag)
        return reply(200, body, {"Content-Type": content_type, **etag})

    def _content(self, path):
        folder, _, name = path.strip("/").partition("/")
        if folder == "files" and name in self.files:
            return self.files[name].data, "application/octet-stream"
        files = {filename: file for filename, file in self.files.items() if file.project == name}
        if folder != "simple" or not files:
            return None, None
        if self.html:
            links = "".join(self._link(*item) for item in files.items())
            return f"<!DOCTYPE html><html><body>{links}</body></html>".encode(), "text/html"
        entries = [self._entry(*item) for item in files.items()]
        page = {"meta": {"api-version": "1.0"}, "name": name, "files": entries}
        return json.dumps(page).encode(), "application/vnd.pypi.simple.v1+json"

    def _entry(self, filename, file):
        return {
            "filename": filename,
            "url": f"../../files/{filename}",
            "hashes": {"sha256": file.sha256} if self.hashes else {},
            "yanked": file.yanked,
            **({"upload-time": file.uploaded} if file.uploaded else {}),
        }

    def _link(self, filename, file):
        fragment = f"#sha256={file.sha256}" if self.hashes else ""
        marks = ' data-yanked=""' if file.yanked else ""
        marks += f' data-upload-time="{file.uploaded}"' if file.uploaded else ""
        return f'<a href="../../files/{filename}{fragment}"{marks}>{filename}</a>'
