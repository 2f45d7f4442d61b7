import signal
import sys
from contextlib import closing

import pytest

from probe.errors import InputError
from probe.workers import Job, Worker, WorkerError


@pytest.fixture
def worker():
    with closing(Worker("probe.errors")) as started:
        yield started


def job(function, *arguments, seconds=60):
    return Job(function, arguments, "the job", seconds)


@pytest.mark.parametrize(
    ("failing", "error", "message"),
    [
        (job("time:sleep", 60, seconds=1), WorkerError, "the job took more than 1 seconds"),
        (job("os:abort"), WorkerError, "the job crashed"),
        (job("builtins:int", "x"), WorkerError, "the job hit a fault in probe: ValueError"),
        (job("probe.model.facts:Symbol.parse", "1"), InputError, "is not a symbol"),
    ],
)
def test_a_failure_is_named_and_costs_only_its_own_job(worker, failing, error, message):
    with pytest.raises(error, match=message):
        worker.run(failing)
    assert worker.run(job("builtins:int", "7")) == 7


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no alarm signal")
def test_a_stalled_worker_ends_itself_if_its_parent_does_not(worker, monkeypatch):
    monkeypatch.setattr(Worker, "_watch", lambda *_: None)
    worker.run(job("builtins:exec", "import signal; signal.signal(14, signal.SIG_IGN)"))
    process = worker.start()
    with pytest.raises(WorkerError):
        worker.run(job("time:sleep", 60, seconds=0.1))
    assert process.returncode == -signal.SIGALRM
