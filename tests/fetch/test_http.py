import gzip
import threading
import time
import traceback

import pytest

from probe import limits
from probe.errors import FetchError
from probe.fetch.cache import Cache
from probe.fetch.index import Index
from tests.support.index import LoopbackIndex, reply

SECRET = "s3cret"


@pytest.fixture
def wheel(index):
    return index.add("demo", "1", {"demo.py": ""})


def fetch(url=None):
    client = Index(Cache(), url)
    return client.wheel(client.releases("demo")[0])[0].read_bytes()


@pytest.mark.parametrize("match", ["/simple/", "/files/"])
@pytest.mark.parametrize(
    "fault",
    [
        reply(503),
        reply(429, headers={"Retry-After": "soon"}),
        reply(200, b"PK" * 5000, {"Content-Length": 20_000}),
        reply(200, b"not gzip", {"Content-Encoding": "gzip"}),
        lambda handler: None,
    ],
)
def test_passing_faults_are_retried(index, wheel, match, fault):
    index.on(match, fault, times=limits.RETRIES)
    assert fetch() == wheel.read_bytes()


@pytest.mark.parametrize(("status", "tries"), [(500, limits.RETRIES + 1), (403, 1), (304, 1)])
def test_retries_end(index, status, tries):
    index.fail("/", status)
    with pytest.raises(FetchError, match=f"HTTP {status}"):
        fetch()
    assert len(index.requests) == tries


def test_retry_after_is_capped(index, wheel, monkeypatch):
    pauses = []
    monkeypatch.setattr(time, "sleep", pauses.append)
    index.on("/simple/", reply(429, headers={"Retry-After": 9999}), times=1)
    fetch()
    assert pauses == [limits.RETRY_AFTER_SECONDS]


@pytest.mark.parametrize(
    "answer",
    [
        reply(200, bytes(5000)),
        reply(200, gzip.compress(bytes(10**5)), {"Content-Encoding": "gzip"}),
    ],
)
def test_bodies_are_capped(index, monkeypatch, answer):
    monkeypatch.setattr(limits, "PAGE_BYTES", 1000)
    index.on("/", answer)
    with pytest.raises(FetchError, match="larger than the limit"):
        fetch()


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_a_dripping_reply_meets_the_deadline(index, monkeypatch, start):
    over = threading.Event()

    def drip(handler):
        handler.wfile.write(start)
        while not over.wait(0.02):
            handler.wfile.write(b"x")

    monkeypatch.setattr(limits, "PAGE_SECONDS", 0.2)
    index.on("/", drip)
    with pytest.raises(FetchError, match="timed out"):
        fetch()
    over.set()


def test_a_wheel_that_never_begins_is_not_given_a_wheels_time(index, wheel, monkeypatch):
    client, over = Index(Cache()), threading.Event()
    (release,) = client.releases("demo")
    monkeypatch.setattr(limits, "PAGE_SECONDS", 0.2)
    index.on("/files/", lambda handler: over.wait())
    with pytest.raises(FetchError, match=r"not received in 0\.2 seconds"):
        client.wheel(release)
    over.set()


@pytest.mark.parametrize(
    ("location", "message"), [("/simple/demo/", "10 redirects"), ("demo:x", "not an HTTP")]
)
def test_bad_redirects(index, location, message):
    index.on("/", reply(302, headers={"Location": location}))
    with pytest.raises(FetchError, match=message):
        fetch()


def test_credentials_go_only_to_the_index(index, wheel, tmp_path):
    other = LoopbackIndex(tmp_path)
    other.files = index.files
    index.login = f"me:{SECRET}@/"
    index.on("/files/", reply(302, headers={"Location": f"{other.origin}/files/{wheel.name}"}))
    try:
        assert fetch(index.url.replace("//", f"//me:{SECRET}%40%2F@")) == wheel.read_bytes()
    finally:
        other.close()
    assert all(headers["Authorization"] for headers in index.headers)
    assert [headers["Authorization"] for headers in other.headers] == [None]
    kept = [path.read_bytes() for path in Cache().folder.rglob("*") if path.is_file()]
    assert kept and SECRET.encode() not in b"".join(kept)


@pytest.mark.parametrize("login", [f"me:{SECRET}", SECRET, f"me:{SECRET}/x", f"me:{SECRET}#x"])
def test_credentials_stay_out_of_messages(index, login):
    index.login = "someone:else"
    url = index.url.replace("//", f"//{login}@")
    with pytest.raises(FetchError, match=r"refused|percent-encode") as caught:
        fetch(url)
    assert SECRET not in "".join(traceback.format_exception(caught.value))
