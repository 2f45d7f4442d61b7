"""A fault of the machine is an error of that run. What is true of the file is a reading."""

import errno
import os
import sys
import zipfile
from contextlib import closing
from hashlib import sha256
from pathlib import Path

import pytest

import probe
from probe import limits
from probe.errors import FetchError
from probe.fetch.wheel import Wheel
from probe.locate.engine.sources import Sources
from probe.locate.engine.world import World
from probe.model.facts import Fact
from probe.read.locating import locate
from probe.workers import Job, Worker, WorkerError
from tests.support.wheels import build_wheel

pytestmark = pytest.mark.own_workers

FACT = Fact.of_symbol("m.X")
TARGETS = '[m]\nhistory_from = "0"\n[m.x]\nsymbol = "m.X"\nbounds = "steps"\n'


@pytest.fixture
def wheel(tmp_path):
    path = build_wheel(tmp_path, "m", "1", {"m.py": "X = 25", "filler": os.urandom(50_000)})
    with Wheel(path, sha256=sha256(path.read_bytes()).hexdigest()) as opened:
        yield opened


@pytest.mark.skipif(sys.platform != "linux", reason="needs a cap on memory")
def test_a_lack_of_memory_is_neither_cached_nor_stored(index, monkeypatch):
    Path("targets.toml").write_text(TARGETS)
    index.add("m", "1", {"m.py": "X = 25\nY = [" + "0," * 100_000 + "]"})
    index.add("m", "2", {"m.py": "X = 25"})
    with monkeypatch.context() as short:
        short.setattr(limits, "WORKER_BYTES", 70 * limits.MIB)
        (error,) = probe.snapshot().errors
    assert error.message.startswith("1: ") and "memory" in error.message
    assert "unresolved" not in Path("snapshots/history/m.json").read_text()
    assert probe.show("m==1").packages[0].facts[0].value == 25


def test_nesting_that_the_parser_calls_a_lack_of_memory_is_unresolved(tmp_path):
    path = build_wheel(tmp_path, "m", "1", {"m.py": "X = " + "-" * 10_000 + "1"})
    assert "too deeply nested" in probe.get(path, "m.X").packages[0].facts[0].reason


@pytest.mark.parametrize(
    ("where", "fault", "raised"),
    [
        ("zipfile.ZipFile.open", OSError(errno.EIO, "Input/output error"), FetchError),
        ("zipfile.ZipFile.open", MemoryError(), MemoryError),
        ("probe.python.index._bindings", MemoryError(), MemoryError),
    ],
)
def test_a_fault_is_raised_and_then_forgotten(wheel, monkeypatch, where, fault, raised):
    def fail(*_, **__):
        raise fault

    world = World([wheel], Sources())
    with monkeypatch.context() as faulty, pytest.raises(raised):
        faulty.setattr(where, fail)
        locate(FACT, world)
    assert locate(FACT, world).value == 25


def test_a_copy_that_changes_on_disk_is_not_a_damaged_release(wheel):
    os.truncate(wheel.path, 10)
    with pytest.raises(FetchError, match="changed on disk"):
        locate(FACT, World([wheel], Sources()))


def test_a_member_that_was_published_damaged_is_unresolved(tmp_path):
    path = build_wheel(tmp_path, "m", "1", {})
    with zipfile.ZipFile(path, "a") as archive:
        archive.writestr("m.py", "X = 25")
    path.write_bytes(path.read_bytes().replace(b"X = 25", b"X = 26"))
    assert "is damaged" in probe.get(path, "m.X").packages[0].facts[0].reason


def test_a_worker_that_ran_short_is_replaced():
    with closing(Worker("probe.errors")) as worker:
        first = worker.start()
        with pytest.raises(WorkerError, match="too much memory"):
            worker.run(Job("builtins:exec", ("raise MemoryError",), "the job", 60))
        assert worker.start() is not first
