"""`probe snapshot` in processes that are killed, short of room, or not alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import probe
from probe.fetch.cache import Cache
from probe.files import PARTIAL_SUFFIX

TARGETS = """\
[loop]
history_from = "0"

[loop.limit]
symbol = "loop.LIMIT"
entry = "run"
bounds = "steps"
counts = "step"
"""
# Ends the process, with no clean-up, just before its nth step on a partial file in snapshots/.
DIE = """
steps = itertools.count(1)
def hook(event, details):
    if event in ("open", "os.rename", "os.remove"):
        path = str(details[0])
        if "snapshots" in path and path.endswith("{suffix}") and next(steps) == {step}:
            os._exit(9)
sys.addaudithook(hook)
"""
NO_ROOM = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))"
# Permissions do not bind root, so the refusal is made here.
READ_ONLY_CACHE = """
def hook(event, details):
    writes = event in ("os.mkdir", "os.utime") or (event == "open" and details[2] & os.O_CREAT)
    if writes and str(details[0]).startswith(os.environ["PROBE_CACHE_DIR"]):
        raise PermissionError(13, "Permission denied")
sys.addaudithook(hook)
"""
posix = pytest.mark.skipif(os.name != "posix", reason="needs a limit on the size of files")


def start(fault=""):
    script = f"import itertools, os, sys\nfrom probe.cli import main\n{fault}\nmain(['snapshot'])"
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([sys.executable, "-B", "-c", script], text=True, **pipes)


def finish(process):
    _, said = process.communicate(timeout=60)
    return process.returncode, said


def stored(folder="snapshots"):
    found = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in found}


@pytest.fixture
def states(index):
    """The files as they are, and as an undisturbed run would leave them."""
    Path("targets.toml").write_text(TARGETS)
    index.add("loop", "1.0", {"loop.py": "LIMIT = 25"})
    probe.snapshot()
    index.add("loop", "2.0", {"loop.py": "LIMIT = 9"})
    shutil.copytree("snapshots", "undisturbed")
    probe.snapshot(settings=probe.Settings(snapshots=Path("undisturbed")))
    old, new = stored(), stored("undisturbed")
    assert [name for name in sorted(old) if old[name] != new[name]] == [
        "history/loop.json",
        "loop.json",
    ]
    return old, new


@pytest.mark.parametrize("step", range(1, 7))
def test_killed_at_each_step(states, step):
    old, new = states
    assert finish(start(DIE.format(suffix=PARTIAL_SUFFIX, step=step)))[0] == 9
    assert all(stored()[name] in (old[name], new[name]) for name in old)
    assert (probe.snapshot().exit_code, stored()) == (0, new)


@posix
def test_killed_in_the_middle_of_a_write(states):
    old, new = states
    fault = f"{NO_ROOM}; import signal; signal.signal(signal.SIGXFSZ, signal.SIG_DFL)"
    assert finish(start(fault))[0] < 0
    assert [len(data) for name, data in stored().items() if data != old.get(name)] == [200]
    assert (probe.snapshot().exit_code, stored()) == (0, new)


@posix
def test_no_room(states):
    code, said = finish(start(NO_ROOM))
    assert (code, stored()) == (2, states[0])
    assert "loop.json: cannot be written: File too large" in said


def test_two_runs_at_once_from_an_empty_cache(states):
    probe.cache(clear=True)
    assert [finish(each) for each in [start(), start()]] == [(0, ""), (0, "")]
    assert stored() == states[1]


def test_a_read_only_cache(states):
    probe.cache(clear=True)
    assert (finish(start(READ_ONLY_CACHE)), stored()) == ((0, ""), states[1])
    assert probe.cache().bytes == 0


def test_a_cache_with_every_file_cut_short(states):
    for entry in Cache().entries(exact=True):
        os.truncate(entry.path, entry.size // 2)
    assert (probe.snapshot().exit_code, stored()) == (0, states[1])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("{\n<<<<<<< HEAD\n=======\n>>>>>>> main\n}", ":2: has merge-conflict marks"),
        ("{\n=======\n}", ":2: has merge-conflict marks"),
        ('{"format": 2, "new": []}', ": has format 2, newer than this probe reads"),
        ("", ": is empty"),
    ],
)
def test_each_kind_of_stored_file_names_a_conflict_or_a_newer_format(states, run, text, message):
    # In the reverse of the order in which they are read, as the first fault hides the next.
    for name in ("measured/loop.json", "history/loop.json", "loop.json"):
        path = Path("snapshots", name)
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        result = run("feed", "--out=site")
        assert result.exit_code == 2 and f"{path}{message}" in result.stderr


@pytest.mark.parametrize("arguments", [("feed", "--out=out"), ("init", "out")])
def test_other_commands_clear_up_after_a_killed_run_too(states, run, arguments):
    left = Path("out", f".abc{PARTIAL_SUFFIX}")
    left.parent.mkdir()
    left.touch()
    assert (run(*arguments).exit_code, left.exists()) == (0, False)
