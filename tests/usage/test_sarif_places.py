"""What code scanning needs to put an alert on its line, and to keep it there."""

import subprocess
from pathlib import Path

import pytest

from tests.usage.programs import ASK, HEAD

ENDLESS = f"    while True:\n        {ASK}\n"
TWO_LOOPS = f"{HEAD}def work(busy):\n  if busy:\n{ENDLESS}  else:\n{ENDLESS}"


@pytest.fixture
def results(run):
    def scanned(*paths):
        return run("scan", "--offline", "--format", "sarif", *paths).json["runs"][0]["results"]

    return scanned


def uri(location):
    return location["physicalLocation"]["artifactLocation"]["uri"]


def test_paths_start_at_the_top_of_the_repository(results, monkeypatch):
    Path("clone/src").mkdir(parents=True)
    Path("clone/src/a.py").write_text(TWO_LOOPS)
    subprocess.run(["git", "init", "-q", "clone"], check=True)
    outside = results("clone")
    monkeypatch.chdir("clone/src")
    assert results() == outside
    (related,) = outside[0]["relatedLocations"]
    assert uri(outside[0]["locations"][0]) == uri(related) == "src/a.py"
    assert f"]({related['id']})" in outside[0]["message"]["text"]


def test_fingerprints_differ_and_survive_moved_lines(results):
    def fingerprints(source):
        Path("a.py").write_text(source)
        return [each["partialFingerprints"]["primaryLocationLineHash"] for each in results()]

    before = fingerprints(TWO_LOOPS)
    assert len(set(before)) == 2 and fingerprints(f"\n\n# Moved\n{TWO_LOOPS}") == before
