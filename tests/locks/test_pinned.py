import json
from pathlib import Path

import pytest

UV = 'version = 1\nrequires-python = ">=3.11"\n'
ENTRY = '[[package]]\nname = "Loop"\nversion = "1.0"\n'
PYLOCK = 'lock-version = "1.0"\n' + ENTRY.replace("package", "packages")
POETRY = '[metadata]\ncontent-hash = "0"\n' + ENTRY
PDM = '[metadata]\nlock_version = "4.5"\n' + ENTRY
SECRET = "https://ada:hunter2@index.example/loop"
TWICE = '{0}==1.0 ; os_name == "nt"\n{0}==2.0 ; os_name != "nt"\n'


def pipfile(**entry):
    return json.dumps({"_meta": {}, "default": {}, "develop": {"loop": entry}}, indent=1)


def values(result):
    return [each["facts"][0].get("value") for each in result.json["packages"]]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        f"-i {SECRET}\n-e .\n LOOP[a] == 1.0 \\ \n  --hash=sha256:00\n  # via x\nloop>=1\nloop==1",
        UV + ENTRY + f'source = {{ registry = "{SECRET}" }}',
        f'--index-url="{SECRET}"\nloop==1.0',
        f"# [x]\nloop==1.0 \\\n  --hash='sha256:00'\n--find-links = '{SECRET}'",
        '[project]\ndependencies = ["Loop[a] == 1.0"]',
        PYLOCK,
        POETRY,
        PDM + ENTRY + 'extras = ["a"]',
        pipfile(version="==1.0"),
    ],
)
def test_each_format_under_any_name(pinned, text, encoding):
    result = pinned(text.replace("\n", "\r\n"), encoding=encoding)
    assert (result.exit_code, values(result), result.json["skipped"]) == (0, [25], [])
    assert [(each["old"], each["new"]) for each in result.json["changes"]] == [(25, 99)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (f"loop @ {SECRET}", "URL"),
        (f"-e git+{SECRET}.git@main", "version control"),
        ("# Editable install with no version control (Loop==1.0)\n-e /src/x", "path"),
        ("loop-1.0-py3-none-any.whl", "path"),
        ("loop==1.*", "exact"),
        ("loop==${V}", "variable"),
        ("loop==1.0+mine", "local"),
        (UV + ENTRY + f'source = {{ git = "{SECRET}" }}', "version control"),
        (PYLOCK + f'archive = {{ url = "{SECRET}" }}', "URL"),
        (POETRY + 'source = { type = "directory" }', "path"),
        (PDM + 'path = "x"', "path"),
        (pipfile(version="==1.0", file=SECRET), "URL"),
    ],
)
def test_skipped(pinned, text, reason):
    result = pinned(text)
    assert (result.exit_code, values(result)) == (2, [])
    assert reason in result.json["skipped"][0]["reason"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "empty"),
        (f"-r {SECRET}", "never follows"),
        ("-r gone.txt", "gone.txt"),
        (f"\nloop 1.0 {SECRET}", "new:2"),
        ("<<<<<<< HEAD", "conflict"),
        ("[other]", "not a lock"),
        ("loop=1.0", "new:1"),
        (UV + "package = 3", "malformed"),
        (PDM.replace("Loop", ""), "malformed"),
        (UV + ENTRY, "no 'source'"),
        ("{", "JSON"),
    ],
)
def test_bad_input(pinned, text, cause):
    result = pinned(text)
    assert result.exit_code == 2 and cause in result.stderr


def test_includes_constraints_and_finding_the_lock(pinned, run):
    assert "no lock here" in run("pinned").stderr
    Path("requirements.txt").write_text("-r new\nloop\n")
    Path("limits").write_text("loop==1.0\nshell==1.0\n")
    result = pinned("-r requirements.txt\n-c limits")
    assert values(result) == [25]
    assert "constraints" in result.json["skipped"][0]["reason"]
    assert "loop 1.0" in run("pinned").stdout


def test_locked_twice(pinned):
    result = pinned(TWICE.format("loop"))
    assert values(result) == [25, 99]
    assert result.json["packages"][0]["marker"] == 'os_name == "nt"'


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("\ncore==1.0", 25),
        ("\ncore==1.0\ncore==1.1", 25),
        (' ; os_name == "nt"\n' + TWICE.format("core"), 25),
        ("\n" + TWICE.format("core"), None),
        (f"\ncore @ {SECRET}", None),
        ("\ncore<2", None),
    ],
)
def test_a_dependency_never_gives_another_versions_number(pinned, text, value):
    result = pinned("shell==1.0" + text)
    assert (values(result), result.exit_code) == ([value], 0 if value else 2)


@pytest.mark.parametrize(
    ("old", "new", "code", "kinds"),
    [
        (PDM, "loop==2.0", 1, ["changed"]),
        (PDM, "loop==1.1", 0, []),
        ("shell==1.0\ncore==1.0", "shell==1.0\ncore==2.0", 1, ["changed"]),
        (TWICE.format("loop"), TWICE.format("loop"), 0, []),
        (TWICE.format("loop"), "loop==2.0", 1, ["changed"]),
        ("x==1", PDM, 1, ["added"]),
        (PDM, "x==1", 1, ["removed"]),
        (PDM, f"loop @ {SECRET}", 2, []),
        ("loop==7", PDM, 2, []),
    ],
)
def test_against(pinned, old, new, code, kinds):
    result = pinned(new, old=old)
    assert (result.exit_code, [each["kind"] for each in result.json["changes"]]) == (code, kinds)


def test_a_package_that_leaves_is_no_longer_locked(pinned, run):
    pinned("x==1", old=PDM)
    shown = run("pinned", "new", "--against", "old").stdout
    assert "loop 1.0 is no longer locked" in shown and "no longer locked: was 25" in shown
    assert "absent" not in shown


def test_resolve(pinned, run, monkeypatch):
    Path("requirements.in").write_text("shell\ncore<2\n-e ./loop")
    result = run("pinned", "--resolve", "--format", "json")
    assert values(result) == [25], result.stderr
    assert result.json["skipped"][0]["package"] == "loop"
    Path("requirements.in").write_text("loop>5")
    assert "loop>5" in run("pinned", "--resolve").stderr
    monkeypatch.setattr("probe.locks.resolving.find_spec", lambda _: None)
    assert "[resolve]" in run("pinned", "--resolve").stderr
