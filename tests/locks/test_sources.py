"""Versions from a pyproject.toml, a virtual environment and standard input."""

import json
from pathlib import Path

import pytest

from probe.errors import InputError
from probe.locks import loading, pins

POETRY = '[tool.poetry.dependencies]\npython = "^3.11"\n'
PROJECT = '[project]\nname = "app"\ndependencies = ["{}"]\n'


def load(text):
    Path("pyproject.toml").write_text(text)
    return loading.load(loading.find(print))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (PROJECT.format("a>=1"), [(pins.LOOSE, None)]),
        (
            PROJECT.format("a>=1") + 'optional-dependencies.x = ["a==1"]',
            [(pins.LOOSE, None), ("1", 'extra == "x"')],
        ),
        (
            '[dependency-groups]\nx = ["a==1"]\ny = [{include-group = "x"}]',
            [("1", '"x" in dependency_groups')],
        ),
        (PROJECT.format("a==1") + '[tool.uv.sources]\nA = {git = "x"}', [(pins.VCS, None)]),
        (PROJECT.format("a==1") + "[tool.uv.sources]\na = {workspace = true}", [(pins.PATH, None)]),
        (PROJECT.format("a==1") + '[tool.uv.sources]\na = {index = "x"}', [("1", None)]),
        (PROJECT.format("a==1") + '[tool.uv]\noverride-dependencies = ["a==2"]', [("2", None)]),
        (PROJECT.format("a") + '[tool.uv]\nconstraint-dependencies = ["a==2"]', [("2", None)]),
        (PROJECT.format("a==1") + POETRY + 'a = {path = "x"}', [(pins.PATH, None)]),
        (PROJECT.format("app[all]"), [(pins.PATH, None)]),
        (POETRY + 'a = "1.0"', [("1.0", None)]),
        (POETRY + 'a = "1.0 || 2.0"', [(pins.LOOSE, None)]),
        (
            POETRY + 'a = [{version = "=1", python = "<3.9"}, {version = "2", platform = "linux"}]',
            [("1", 'python_version < "3.9"'), ("2", 'sys_platform == "linux"')],
        ),
        ('[tool.poetry.group.x.dependencies]\na = "==1"', [("1", '"x" in dependency_groups')]),
    ],
)
def test_pyproject(text, expected):
    lock = load(text)
    assert [(pin.version or pin.reason, pin.marker) for pin in lock.pins] == expected
    assert "direct dependencies only" in lock.notes[0]


@pytest.mark.parametrize(
    ("constraint", "asked"),
    [
        ("^1.2.3", "a<2,>=1.2.3"),
        ("^0.2.3", "a<0.3,>=0.2.3"),
        ("^0.0", "a<0.1,>=0.0"),
        ("~1.2.3", "a<1.3,>=1.2.3"),
        ("~1", "a<2,>=1"),
        ("~=1.2", "a~=1.2"),
        (">= 1.2 < 2, !=1.5", "a!=1.5,<2,>=1.2"),
        ("1.*", "a==1.*"),
        ("*", "a"),
    ],
)
def test_poetrys_ranges(constraint, asked):
    [pin] = load(f'{POETRY}a = "{constraint}"').pins
    assert (pin.reason, pin.requirement) == (pins.LOOSE, asked)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[project]\ndynamic = ["dependencies"]', "does not list"),
        ("[tool.ruff]", "does not list"),
        ('[project]\ndependencies = "a==1"', "not a list"),
        ("[project]\ndependencies = [1]", "malformed"),
        (PROJECT.format("a 1"), "entry 1 of dependencies"),
        (POETRY + 'a = "latest"', "Poetry's a"),
    ],
)
def test_a_pyproject_that_cannot_be_read(text, cause):
    with pytest.raises(InputError, match=cause):
        load(text)


def test_a_pyproject_is_resolved(pinned, run):
    load(POETRY + 'loop = "^1.0"')
    assert "--resolve" in run("pinned").stderr
    result = run("pinned", "--resolve", "--format", "json").json
    assert [each["version"] for each in result["packages"]] == ["1.1"]
    assert "notes" not in result


def install(site, files=()):
    folder = Path(site, "loop-1.0.dist-info")
    folder.mkdir(parents=True)
    for name, text in {"METADATA": "Name: Loop\nVersion: 1.0\n", **dict(files)}.items():
        (folder / name).write_text(text)


@pytest.mark.parametrize(
    ("site", "named"),
    [
        ("env/lib/python3.12/site-packages", "env"),
        ("env/Lib/site-packages", "env"),
        ("target", "target"),
    ],
)
def test_an_environment(pinned, run, site, named):
    install(site)
    pinned("loop==2.0")
    changes = run("pinned", "new", "--against", named, "--format", "json").json["changes"]
    assert [(each["old"], each["new"]) for each in changes] == [(25, 99)]


@pytest.mark.parametrize(
    ("name", "content", "reason"),
    [
        ("direct_url.json", {"url": "file:///x", "dir_info": {"editable": True}}, "editable"),
        ("direct_url.json", {"url": "https://index.example/x", "vcs_info": {}}, "version control"),
        ("direct_url.json", {"url": "https://index.example/x", "archive_info": {}}, "URL"),
        ("direct_url.json", [], "cannot be read"),
        ("METADATA", "", "cannot be read"),
    ],
)
def test_what_was_not_installed_from_an_index(name, content, reason):
    install("site", {name: json.dumps(content)})
    [pin] = loading.load(Path("site")).pins
    assert (pin.package, pin.version) == ("loop", None) and reason in pin.reason


def test_what_an_environment_leaves_out_is_said():
    Path("env/Lib/site-packages").mkdir(parents=True)
    Path("env/Lib/site-packages/loop.egg-link").touch()
    Path("env/pyvenv.cfg").write_text("include-system-site-packages = true\n")
    lock = loading.load(Path("env"))
    assert "editable" in lock.of("loop")[0].reason and "system's packages" in lock.notes[0]


def test_a_projects_own_folder_is_no_environment():
    Path("app.egg-info").mkdir()
    with pytest.raises(InputError, match="no virtual environment"):
        loading.load(Path())


def test_standard_input(pinned, run):
    pinned("loop==2.0")
    piped = "loop==1.0\r\n".encode("utf-16")
    assert "25 -> 99" in run("pinned", "new", "--against", "-", stdin=piped).stdout
    assert "99 -> 25" in run("pinned", "-", "--against", "new", stdin=piped).stdout
    assert "only one" in run("pinned", "-", "--against", "-", stdin=piped).stderr
    assert "stdin: is empty" in run("pinned", "new", "--against", "-", stdin=b"").stderr


@pytest.mark.parametrize("named", ["circle", "circle/lock", "includes"])
def test_a_loop_of_links_is_named(run, named):
    Path("circle").symlink_to("circle")
    Path("includes").write_text("-r circle")
    result = run("pinned", named)
    assert result.exit_code == 2 and "circle" in result.stderr and "unexpected" not in result.stderr
