"""probe as a user gets it: built into a wheel, installed, and run in an empty folder."""

import json
import os
import pkgutil
import subprocess
import sys
from pathlib import Path

import probe

ROOT = Path(__file__).parent.parent


def python(*arguments, **options):
    command = [sys.executable, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)


def test_an_installed_wheel_compares_against_its_packaged_snapshots(index, tmp_path):
    site, empty = tmp_path / "site", tmp_path / "empty"
    empty.mkdir()
    # pip builds the wheel first. The dependencies are those of the running environment.
    flags = ("--quiet", "--no-index", "--no-deps", "--no-build-isolation")
    installed = python("-m", "pip", "install", *flags, "--target", site, ROOT)
    assert installed.returncode == 0, installed.stderr
    options = {"cwd": empty, "env": {**os.environ, "PYTHONPATH": str(site)}}
    assert python("-c", "import probe; print(probe.__file__)", **options).stdout.startswith(
        str(site)
    )

    files = {
        "langgraph/_internal/_config.py": "DEFAULT_RECURSION_LIMIT = 7",
        "langgraph/types.py": "class RetryPolicy:\n    max_attempts = 3",
    }
    index.add("langgraph", "999", files)
    result = python(site / "bin" / "probe", "diff", "langgraph", "--format", "json", **options)

    assert result.returncode == 1, result.stderr
    changes = {change["fact"]: change for change in json.loads(result.stdout)["changes"]}
    limit = changes["recursion_limit"]
    assert (limit["kind"], limit["new_version"], limit["new"]) == ("changed", "999", 7)
    assert list(empty.iterdir()) == []


def test_no_subpackage_hides_a_name_of_the_api():
    assert not {module.name for module in pkgutil.iter_modules(probe.__path__)} & {*probe.__all__}
