import hashlib
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from probe.errors import FetchError
from probe.fetch.cache import Cache
from probe.fetch.index import Index
from probe.fetch.versions import current, exact, finals
from probe.fetch.wheel import Wheel
from tests.support.index import reply

FILES = {"demo.py": "LIMIT = 1\n"}
both_formats = pytest.mark.parametrize("html", [False, True])


def releases(**options):
    return Index(Cache(), **options).releases("demo")


def fetch(**options):
    client = Index(Cache(), **options)
    return client.wheel(current(client.releases("demo")))


def downloads(index):
    return sum(path.endswith(".whl") for path in index.requests)


@both_formats
def test_releases_come_in_version_order(index, html):
    index.html = html
    index.add("De.mo", "1.10", FILES, uploaded="2025-01-01T23:30:00-02:00")
    index.add("De.mo", "2.0rc1", FILES, uploaded="not a Time")
    index.add("De.mo", "1.11", FILES, yanked="broken")
    index.add("De.mo", "1.9", FILES)
    index.add_file("de-mo", "1.12", "de_mo-1.12.tar.gz")
    for odd in ("de_mo-latest-py3-none-any.whl", "other-9-py3-none-any.whl", "notes.txt"):
        index.add_file("de-mo", "", odd)
    found = Index(Cache()).releases("DE_MO")
    assert [each.version for each in found] == ["1.9", "1.10", "1.11", "1.12", "2.0rc1"]
    assert [each.version for each in finals(found)] == ["1.9", "1.10", "1.11"]
    assert (current(found).version, current(found).day) == ("1.10", "2025-01-02")
    assert current(found, pre=True).version == "2.0rc1"
    assert exact(found, "v1.11.0").yanked
    for version, message in [("1.9.5", "nearest: 1.9, 1.10"), ("1.12", "no wheel"), ("x", "not a")]:
        with pytest.raises(FetchError, match=message):
            exact(found, version)


@pytest.mark.parametrize(
    ("version", "yanked", "message"), [("1a1", False, "--pre"), ("1", True, "yanked")]
)
def test_no_current_release_says_why(index, version, yanked, message):
    index.add("demo", version, FILES, yanked=yanked)
    with pytest.raises(FetchError, match=message):
        current(releases())


def test_an_old_source_release_may_have_a_hyphen_in_its_version(index):
    index.add_file("de-mo", "1.0rc1", "De.Mo-1.0-rc1.tar.gz")
    index.add_file("de-mo", "2", "de-mo-extra-2.tar.gz")
    assert [each.version for each in Index(Cache()).releases("de-mo")] == ["1.0rc1"]


def test_a_page_is_new_only_once_however_its_name_is_spelled(index):
    index.add("de-mo", "1", FILES)
    assert Index(Cache()).is_new("De_Mo")
    Index(Cache()).releases("de.mo")
    assert not Index(Cache()).is_new("De_Mo")


def test_the_wheel_is_chosen_by_a_fixed_order(index):
    for tag in ["py2-none-any", "cp39-cp39-win32", "cp39-abi3-manylinux1_x86_64", "py3-none-any"]:
        index.add("demo", "1", FILES, tag=tag)
        assert releases()[0].wheel == f"demo-1-{tag}.whl"
    index.files["demo-1-py3-none-any.whl"].yanked = True
    assert "manylinux1" in current(releases()).wheel


@both_formats
def test_a_wheel_is_downloaded_once_and_serves_offline(index, html):
    index.html = html
    data = index.add("demo", "1", FILES).read_bytes()
    path, sha256 = fetch()
    assert (path.read_bytes(), sha256) == (data, hashlib.sha256(data).hexdigest())
    assert fetch() == fetch(offline=True) == (path, sha256)
    assert (len(index.requests), downloads(index)) == (3, 1)


def test_threads_share_one_download(index):
    index.add("demo", "1", FILES)
    client = Index(Cache())
    with ThreadPoolExecutor(8) as pool:
        results = set(pool.map(lambda _: client.wheel(client.releases("demo")[0]), range(16)))
    assert (len(results), len(index.requests)) == (1, 2)


def test_offline_names_what_is_missing(index):
    index.add("demo", "1", FILES)
    with pytest.raises(FetchError, match="demo is not in the cache"):
        fetch(offline=True)
    releases()
    with pytest.raises(FetchError, match="whl is not in the cache"):
        fetch(offline=True)
    assert len(index.requests) == 1


def test_a_failing_index_is_never_answered_from_the_cache(index):
    index.add("demo", "1", FILES)
    fetch()
    index.fail("/simple/", 503)
    with pytest.raises(FetchError, match=r"HTTP 503.*--offline"):
        fetch()


def test_an_etag_saves_the_page_but_hides_no_release(index):
    index.etags = True
    index.add("demo", "1", FILES)
    assert releases() == releases()
    assert index.headers[1]["If-None-Match"]
    index.add("demo", "2", FILES)
    assert current(releases()).version == "2"


def test_an_unchanged_page_is_not_parsed_again(index):
    index.add("demo", "1", FILES)
    releases()
    code = (
        "import sys; from probe.fetch.index import Cache, Index; Index(Cache()).releases('demo');"
        "print('pypi_simple' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("etags", [False, True])
def test_a_replaced_wheel_with_no_hash_is_noticed(index, etags):
    index.hashes, index.etags = False, etags
    index.add("demo", "1", FILES)
    assert fetch() == fetch() == fetch(offline=True)
    replaced = index.add("demo", "1", {"demo.py": "LIMIT = 2\n"})
    assert fetch()[0].read_bytes() == replaced.read_bytes()


def test_a_wrong_hash_is_refused_and_not_kept(index):
    index.files[index.add("demo", "1", FILES).name].data += b"!"
    with pytest.raises(FetchError, match="but the index says"):
        fetch()
    assert not list(Cache().folder.rglob("*.whl"))


def test_a_hash_cannot_name_a_path(index):
    index.files[index.add("demo", "1", FILES).name].sha256 = "../../elsewhere"
    with pytest.raises(FetchError, match="malformed sha256"):
        fetch()


def test_a_damaged_cache_is_filled_again(index):
    data = index.add("demo", "1", FILES).read_bytes()
    fetch()
    for path in Cache().folder.rglob("*"):
        if path.is_file():
            path.write_bytes(path.read_bytes()[:-9])
    assert fetch()[0].read_bytes() == data
    assert downloads(index) == 2


def test_an_unwritable_cache_does_not_stop_a_run(index, tmp_path, monkeypatch):
    data = index.add("demo", "1", FILES).read_bytes()
    (tmp_path / "file").touch()
    monkeypatch.setenv("PROBE_CACHE_DIR", str(tmp_path / "file" / "cache"))
    client = Index(Cache())
    path, _ = client.wheel(client.releases("demo")[0])
    assert path.read_bytes() == data


@pytest.mark.parametrize(
    ("match", "body", "message"),
    [
        ("/simple/", b'<form><a href="/help">Sign in</a></form>', "login page"),
        ("/files/", b"<form></form>", "login page"),
        ("/simple/", b"", "lists no file"),
        ("/simple/", b'{"files": [', "not a valid"),
        ("/simple/", b'{"files": [3]}', "not a valid"),
        ("/simple/", b'{"meta": {"api-version": "2.0"}}', "newer index API"),
    ],
)
def test_a_reply_that_is_something_else(index, match, body, message):
    index.add("demo", "1", FILES)
    index.on(match, reply(200, body, {"Content-Type": "text/html"}))
    with pytest.raises(FetchError, match=message):
        fetch()


@pytest.mark.parametrize(("name", "message"), [("nope", "not found"), ("../x", "not a package")])
def test_a_bad_name(index, name, message):
    with pytest.raises(FetchError, match=message):
        Index(Cache()).releases(name)


@pytest.mark.real
def test_a_real_release():
    client = Index(Cache())
    path, _ = client.wheel(exact(client.releases("langgraph"), "1.0.5"))
    with Wheel(path) as wheel:
        assert (wheel.package, wheel.version) == ("langgraph", "1.0.5")
        assert b"DEFAULT_RECURSION_LIMIT" in wheel.read("langgraph/_internal/_config.py")
