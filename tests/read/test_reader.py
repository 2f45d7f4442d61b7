import os
from pathlib import Path

import pytest
from packaging.markers import default_environment

from probe import limits
from probe.read import markers
from tests.support.wheels import build_wheel

APP = {"app/__init__.py": "from app_core import LIMIT\nOWN = 7\n"}


def reading(run, *args):
    return run("get", *args, "--format", "json").json["packages"][0]["facts"][0]


@pytest.fixture
def family(index):
    for version, limit, day in (("1.0", 10, "01"), ("1.1", 11, "10"), ("2.0", 20, "11")):
        index.add(
            "app-core",
            version,
            {"app_core.py": f"LIMIT = {limit}"},
            uploaded=f"2025-01-{day}T00:00:00Z",
        )
    for version, day in (("1.0", "05"), ("2.0", "06")):
        index.add(
            "app",
            version,
            APP,
            requires=["app-core<2", "unrelated"],
            uploaded=f"2025-01-{day}T00:00:00Z",
        )
    return index


@pytest.mark.parametrize(
    ("target", "value", "version"), [("app", 11, "1.1"), ("app==1.0", 10, "1.0")]
)
def test_a_name_is_followed_into_the_dependency_of_its_time(family, run, target, value, version):
    found = reading(run, target, "app.LIMIT")
    assert (found["value"], found["origin"]) == (value, {"package": "app-core", "version": version})
    assert not any("unrelated" in path for path in family.requests)


def test_no_dependency_is_fetched_unless_the_name_leads_there(family, run):
    assert reading(run, "app", "app.OWN")["value"] == 7
    assert not any("core" in path for path in family.requests)


def test_an_undeclared_dependency_is_unresolved(index, run):
    index.add("app", "1.0", APP)
    assert reading(run, "app", "app.LIMIT")["status"] == "unresolved"


def test_a_new_dependency_release_is_not_hidden_by_the_cache(family, run):
    assert reading(run, "app", "app.LIMIT")["value"] == 11
    family.add("app-core", "1.2", {"app_core.py": "LIMIT = 12"})
    assert reading(run, "app", "app.LIMIT")["value"] == 12


def test_a_damaged_cached_reading_is_read_again(family, run):
    reading(run, "app", "app.OWN")
    (entry,) = [
        path
        for path in Path(os.environ["PROBE_CACHE_DIR"]).rglob("*")
        if path.is_file() and b'"value": 7' in path.read_bytes()
    ]
    entry.write_bytes(entry.read_bytes().replace(b'"value": 7', b'"value": 8'))
    assert reading(run, "app", "app.OWN")["value"] == 7


def test_a_reading_that_stalls_is_unresolved_and_a_sound_one_is_not(tmp_path, run, monkeypatch):
    monkeypatch.setattr(limits, "READ_SECONDS", 4)
    # Bad syntax goes to ast-grep, which takes quadratic time over a run of comments.
    files = {"sound.py": "X = 1", "stalls.py": "X = 1\n" + "# comment\n" * 100_000 + "def ?"}
    wheel = build_wheel(tmp_path, "app", "1.0", files)
    result = run("get", wheel, "stalls.X", "sound.X", "--format", "json")
    slow, sound = result.json["packages"][0]["facts"]
    assert (result.exit_code, slow["status"], sound["value"]) == (2, "unresolved", 1)
    assert "took more than 4 seconds" in slow["reason"]


def test_nothing_in_a_wheel_is_run(tmp_path, run):
    marker = tmp_path / "ran"
    source = f"open({str(marker)!r}, 'w')\nX = 3\n"
    wheel = build_wheel(tmp_path, "app", "1.0", {"app.py": source})
    assert reading(run, str(wheel), "app.X")["value"] == 3
    assert not marker.exists()


@pytest.mark.parametrize(
    ("requires", "value"),
    [
        (['app-core<1.1; python_version < "3.8"', 'app-core; python_version >= "3.8"'], 20),
        (['app-core<2; python_version == "3.12"', 'app-core; python_version != "3.12"'], 11),
        (["app-core<2", 'App_Core!=1.1; sys_platform == "linux"'], 10),
        (["app-core", 'app-core<2; extra == "old"'], 20),
        (['app-core<2; extra == "a"', 'app-core<1.1; extra == "a" and os_name == "nt"'], 11),
        (['app-core>=1; extra == "a"', 'app-core<2; extra == "b"'], 11),
        (["app-core", 'app-core<2; extra == "old-core"', "app[Old_Core]"], 11),
        (["app-core", 'app-core<2; extra == "old"', "other[old]"], 20),
        (['app-core; sys_platform == "win32"'], None),
        (["app-core", "app-core @ https://index.example/core.whl"], None),
        (["app-core", 'app-core<2; os_name ~= "posix"'], None),
    ],
)
def test_only_the_requirements_that_apply_choose_a_dependency(family, run, requires, value):
    family.add("app", "3.0", APP, requires=requires)
    found = reading(run, "app", "app.LIMIT")
    assert (found["status"], found.get("value")) == ("found" if value else "unresolved", value)


def test_no_marker_is_left_to_the_host():
    assert markers.ENVIRONMENT.keys() == default_environment().keys()
