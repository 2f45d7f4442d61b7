import gc
import json
import os
from dataclasses import dataclass

import pytest
from click.testing import CliRunner

from tests.support import workers
from tests.support.index import LoopbackIndex

# As in the product: looking for cycles among syntax trees takes longer than making them.
gc.set_threshold(100_000)


@pytest.fixture(autouse=True)
def isolated(request, tmp_path, tmp_path_factory, monkeypatch):
    """A throwaway cache and working folder; only marked tests can reach the machine's index."""
    monkeypatch.setenv("PROBE_CACHE_DIR", str(tmp_path_factory.mktemp("cache")))
    monkeypatch.delenv("PROBE_CACHE_LIMIT", raising=False)
    monkeypatch.delenv("PROBE_DEBUG", raising=False)
    monkeypatch.chdir(tmp_path)
    if not any(map(request.node.get_closest_marker, ("real", "frameworks"))):
        monkeypatch.setenv("PIP_CONFIG_FILE", os.devnull)
        monkeypatch.setenv("PIP_INDEX_URL", "this test has no index fixture")
        monkeypatch.setenv("no_proxy", "127.0.0.1")


@pytest.fixture(autouse=True)
def shared_workers(request, monkeypatch):
    if not any(map(request.node.get_closest_marker, ("real", "frameworks", "own_workers"))):
        monkeypatch.setattr("probe.read.workspace.Pool", workers.SharingPool)


def pytest_sessionfinish():
    for worker in workers.SPARE:
        worker.close()


@pytest.fixture
def index(isolated, tmp_path_factory, monkeypatch):
    server = LoopbackIndex(tmp_path_factory.mktemp("index"))
    monkeypatch.setenv("PIP_INDEX_URL", server.url)
    monkeypatch.setattr("probe.fetch.http.FIRST_PAUSE_SECONDS", 0)
    yield server
    server.close()


@dataclass
class Result:
    exit_code: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


@pytest.fixture
def run():
    """Run a command in this process. An exception that escapes it fails the test."""

    def invoke(*args, stdin=None):
        from probe.cli import main

        arguments = [str(arg) for arg in args]
        result = CliRunner().invoke(
            main, arguments, stdin, prog_name="probe", catch_exceptions=False
        )
        return Result(result.exit_code, result.stdout, result.stderr)

    return invoke
