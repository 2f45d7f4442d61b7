import os
from pathlib import Path

import pytest

import probe
from probe.fetch.cache import Cache
from tests.measure.conftest import toys  # noqa: F401


def files(folder):
    return [path for path in folder.rglob("*") if path.is_file() and path.stat().st_size]


def counts(result):
    return {each["kind"]: each["entries"] for each in result.json["kinds"]}


def test_all_that_a_run_wrote_is_counted_and_cleared_and_nothing_else(index, run):
    index.hashes = False
    index.add("demo", "1.0", {"demo.py": "X = 1"})
    assert run("get", "demo", "demo.X").exit_code == 0
    folder = Cache().folder
    size = sum(path.stat().st_size for path in files(folder))
    names = ["notes", "v1/wheels/own.whl", f"v1/blobs/{'a' * 64}", "environments/prod/installed"]
    others = {folder / name for name in names}
    for path in others:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("mine")
    shown = run("cache", "--format=json")
    assert (shown.json["folder"], shown.json["bytes"]) == (str(folder), size)
    assert (counts(shown)["wheels"], counts(shown)["pages"]) == (1, 1)
    assert "| wheels | 1 |" in run("cache", "--format=markdown").stdout
    cleared = probe.cache(clear=True)
    assert (cleared.exit_code, cleared.freed, cleared.bytes) == (0, size, 0)
    assert set(files(folder)) == others
    assert "0 B in all; the limit is 2.0 GiB." in run("cache").stdout


@pytest.mark.skipif(os.name != "posix", reason="verify needs process groups")
def test_clearing_renews_an_environment(toys, run):  # noqa: F811
    def sdk():
        result = toys.verify("--format=json", scenarios=["limit-10"])
        return result.json["packages"][0]["dependencies"]["sdk"]

    assert sdk() == "3.0"
    assert counts(run("cache", "--format=json"))["environments"] == 1
    toys.index.add("sdk", "4.0", {"sdk.py": ""})
    assert run("cache", "--clear").exit_code == 0
    assert sdk() == "4.0"


def test_an_environment_in_use_is_kept_and_reported(run):
    install = Cache().install("key")
    held = install.claim(install.folder.mkdir, install.folder)
    result = run("cache", "--clear", "--format=json")
    held.release()
    assert (result.exit_code, counts(result)["environments"]) == (2, 1)
    assert "is in use" in result.stderr


def test_what_cannot_be_removed_is_reported_once(run, monkeypatch):
    def refuse(*_, **__):
        raise PermissionError(13, "Permission denied")

    for key in "ab":
        Cache().store("readings", key, b"data")
    monkeypatch.setattr(Path, "unlink", refuse)
    result = run("cache", "--clear", "--format=json")
    assert (result.exit_code, result.json["freed"], counts(result)["readings"]) == (2, 0, 2)
    assert result.stderr.count("cannot be cleared: Permission denied") == 1


def test_a_missing_folder_is_empty_and_a_file_is_refused(run, monkeypatch):
    monkeypatch.setenv("PROBE_CACHE_DIR", "place")
    assert run("cache", "--clear").exit_code == 0
    Path("place").write_text("mine")
    result = run("cache", "--clear")
    assert result.exit_code == 2 and "is not a folder" in result.stderr
