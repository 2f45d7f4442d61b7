"""What a page says of a file beside its name: credentials, and whether it is yanked."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest

from tests.support.index import LoopbackIndex, reply

SECRET = "s3cret"
WHEEL = "demo-{}-py3-none-any.whl"


@pytest.fixture
def host(index, tmp_path):
    """Another server, which holds the files and wants a login."""
    with closing(LoopbackIndex(tmp_path)) as server:
        server.login = f"me:{SECRET}@"
        for version in ("1", "2"):
            server.add("demo", version, {"demo.py": f"X = {version}"})
        yield server


def serve_page(index, base, html=False):
    links = {name: f"{base}/files/{name}" for name in map(WHEEL.format, "12")}
    files = [{"filename": name, "url": url, "hashes": {}} for name, url in links.items()]
    anchors = "".join(f'<a href="{url}">{name}</a>' for name, url in links.items())
    body = anchors if html else json.dumps({"files": files})

    def answer(handler):
        status, text = (304, "") if handler.headers["If-None-Match"] else (200, body)
        reply(status, text.encode(), {"ETag": '"same"'})(handler)

    index.on("/simple/", answer)


def with_login(server, login=f"me:{SECRET}%40"):
    return server.origin.replace("//", f"//{login}@")


def get(run, *args):
    result = run("get", *args, "demo.X", "--format", "json")
    assert SECRET not in result.stdout + result.stderr
    cached = [path for path in Path(os.environ["PROBE_CACHE_DIR"]).rglob("*") if path.is_file()]
    assert cached and not any(SECRET.encode() in path.read_bytes() for path in cached)
    return result.json["packages"][0]["facts"][0]["value"] if result.exit_code == 0 else None


@pytest.mark.parametrize("html", [False, True])
def test_a_links_credentials_work_on_every_run(index, host, run, html):
    serve_page(index, with_login(host), html)
    assert [get(run, "demo==1"), get(run, "demo==2"), get(run, "demo", "--offline")] == [1, 2, 2]
    assert not any(headers["Authorization"] for headers in index.headers)


def test_they_do_not_follow_a_redirect_to_another_origin(index, host, run):
    serve_page(index, with_login(host))
    index.files = host.files
    host.on("/files/", reply(302, headers={"Location": f"{index.origin}/files/{WHEEL.format(2)}"}))
    assert get(run, "demo") == 2
    assert not any(headers["Authorization"] for headers in index.headers)


@pytest.mark.parametrize("login", [f"me:{SECRET}-wrong", f"me:{SECRET}/malformed"])
def test_bad_ones_are_neither_shown_nor_kept(index, host, run, login):
    serve_page(index, with_login(host, login))
    assert get(run, "demo") is None


def test_a_link_with_only_a_name_gets_the_indexs_password(host, run):
    serve_page(host, with_login(host, "me"))
    assert get(run, "demo", "--index-url", f"{with_login(host)}/simple/") == 2


@pytest.mark.parametrize(
    ("html", "yanked", "current"), [(False, "", 2), (False, "broken", 1), (True, True, 1)]
)
def test_an_empty_reason_is_yanked_only_in_html(index, run, html, yanked, current):
    index.html = html
    index.add("demo", "1", {"demo.py": "X = 1"})
    index.add("demo", "2", {"demo.py": "X = 2"}, yanked=yanked)
    assert get(run, "demo") == current
