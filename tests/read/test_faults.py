"""Faults as a user meets them: each is named, and costs only its own package."""

import gzip
import os
from contextlib import closing
from pathlib import Path

import pytest

from probe import limits
from tests.support.index import LoopbackIndex, reply

SECRET = "s3cret"
REPLIES = {
    "unauthorised": (reply(401), "credentials were refused"),
    "forbidden": (reply(403), "credentials were refused"),
    "missing": (reply(404), "not found"),
    "throttled": (reply(429), "too many requests"),
    "down": (reply(503), "HTTP 503"),
    "login": (reply(200, b"<form></form>", {"Content-Type": "text/html"}), "login page"),
    "cut": (reply(200, b"PK", {"Content-Length": 99}), "cut short"),
    "swelling": (reply(200, gzip.compress(bytes(2**21)), {"Content-Encoding": "gzip"}), "1 MiB"),
    "looping": (reply(302, headers={"Location": "?again"}), "redirects"),
}
WHEELS = {
    "escaping": ({"m.py": "X = 1", "../m.py": ""}, "outside"),
    "doubled": ({"m.py": "X = 1", "./m.py": "X = 2"}, "twice"),
    "large": ({"m.py": "X = 1" + " " * limits.MEMBER_BYTES}, "larger than"),
    "deep": ({"m.py": "".join(" " * n + "if X:\n" for n in range(600))}, "cannot be parsed"),
    "circular": ({"m.py": "from n import X", "n.py": "from m import X"}, "cycle"),
    "huge": ({"m.py": "X = 9 ** 9 ** 9"}, "too large"),
}


def assert_only_these_fail(run, index, expected):
    index.add("sound", "1", {"m.py": "X = 25"})
    fact = '[{}.x]\nsymbol = "m.X"\nbounds = "steps"\ncounts = "step"\n'
    Path("targets.toml").write_text("".join(map(fact.format, [*expected, "sound"])))
    url = index.url.replace("//", f"//me:{SECRET}@")
    result = run("show", "--format", "json", "--index-url", url)
    readings = {each["package"]: each["facts"][0] for each in result.json["packages"]}
    assert (result.exit_code, readings.pop("sound")["value"]) == (2, 25)
    said = {name: reading["reason"] for name, reading in readings.items()}
    said |= {each["package"]: each["message"] for each in result.json["errors"]}
    assert {name: said[name] for name in expected if expected[name] not in said[name]} == {}
    cached = [path for path in Path(os.environ["PROBE_CACHE_DIR"]).rglob("*") if path.is_file()]
    assert SECRET.encode() not in b"".join(map(Path.read_bytes, cached))
    assert SECRET not in result.stdout + result.stderr


@pytest.mark.parametrize("folder", ["simple", "files"])
def test_bad_replies(index, run, monkeypatch, folder):
    monkeypatch.setattr(limits, "PAGE_BYTES", limits.MIB)
    monkeypatch.setattr(limits, "WHEEL_BYTES", limits.MIB)
    for name, (answer, _) in REPLIES.items():
        index.add(name, "1", {"m.py": "X = 1"})
        index.on(f"/{folder}/{name}", answer)
    assert_only_these_fail(run, index, {name: said for name, (_, said) in REPLIES.items()})


def test_bad_releases(index, run):
    for name, (files, _) in WHEELS.items():
        index.add(name, "1", files)
    index.add_file("source", "1", "source-1.tar.gz")
    index.add_file("junk", "1", "junk-1-py3-none-any.whl", b"PK, and no more")
    index.files[index.add("altered", "1", {"m.py": "X = 1"}).name].data += b"!"
    expected = {"source": "never builds", "junk": "not a zip", "altered": "but the index says"}
    assert_only_these_fail(run, index, expected | {name: each[1] for name, each in WHEELS.items()})


@pytest.mark.parametrize("is_named", [True, False])
def test_a_private_index_has_no_fallback(index, run, tmp_path, monkeypatch, is_named):
    index.add("app", "1", {"app.py": "from app_core import X"}, ["app-core"])
    with closing(LoopbackIndex(tmp_path)) as public:
        public.add("app-core", "1", {"app_core.py": "X = 1"})
        monkeypatch.setattr("probe.fetch.pip_config._default_url", lambda: public.url)
        monkeypatch.setenv("PIP_INDEX_URL", public.url)
        monkeypatch.setenv("PIP_EXTRA_INDEX_URL", public.url)
        result = run("get", "app", "app.X", "--index-url", index.url if is_named else "")
    assert (result.exit_code, public.requests) == (2, [])
    assert ('"app-core" was not found' if is_named else "is empty") in result.stderr
