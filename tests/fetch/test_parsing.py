import subprocess
import sys

import pytest

from probe import limits
from probe.errors import FetchError
from probe.fetch.parsing import releases_on

URL = "https://index.example/simple/demo/"
LINK = b'<a href="demo-1-py3-none-any.whl" data-requires-python=">=3.9">demo</a><br />\n'


def test_only_an_unusual_page_costs_a_process_and_it_reads_the_same(monkeypatch):
    unusual = releases_on("demo", b"<p></p>" * 100 + LINK, "text/html", URL)
    monkeypatch.delattr(subprocess, "Popen")
    assert releases_on("demo", b"<html><body>" + LINK * 100, "text/html", URL) == unusual
    assert [each.version for each in unusual] == ["1"]


@pytest.mark.parametrize(
    "body",
    [
        b"<a href=x>x" * 100_000,
        b"<a " * 300_000,
        b'<a x="</a>' * 100_000,
        LINK * 20_000,
        b'<base href="/' + b"x" * 10**5 + b'/">' + LINK * 1000,
    ],
    ids=["nested", "unclosed", "unquoted", "many", "long base"],
)
def test_a_page_that_may_be_costly_is_never_parsed_in_this_process(monkeypatch, body):
    monkeypatch.setattr("probe.workers.Worker.run", lambda *_: ["from a worker"])
    assert releases_on("demo", body, "text/html", URL) == ["from a worker"]


def test_a_page_that_stalls_the_parser_is_refused_and_a_sound_one_is_not(monkeypatch):
    monkeypatch.setattr(limits, "READ_SECONDS", 5)
    assert releases_on("demo", b"<p></p>" * 100 + LINK, "text/html", URL)
    with pytest.raises(FetchError, match="parsing the page took more than"):
        releases_on("demo", b"<a href=x>x" * 100_000, "text/html", URL)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux is known to enforce the cap")
def test_a_page_that_swells_in_memory_is_refused(monkeypatch):
    monkeypatch.setattr(limits, "WORKER_BYTES", 128 * limits.MIB)
    body = b'{"files": [' + b'{"":{}},' * 1_000_000 + b"{}]}"
    with pytest.raises(FetchError, match="too much memory"):
        releases_on("demo", body, "application/json", URL)
