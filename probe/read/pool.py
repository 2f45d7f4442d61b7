"""Worker processes, one a core, each under a time limit."""

import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from probe import limits
from probe.errors import WheelError
from probe.read.jobs import Job, Outcome, Refusal

# multiprocessing would import the caller's main module again, and cannot end one stuck task.
_START = "import sys; sys.path += sys.argv[1:]; from probe.read.worker import serve; serve()"
_MOST_WORKERS = 16


class Worker:
    def __init__(self) -> None:
        self.package: str | None = None
        self._process: subprocess.Popen[bytes] | None = None

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            # The current folder is the user's, and may hold anything: it stays off the path.
            paths = [path for path in sys.path if path and Path(path) != Path.cwd()]
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START, str(Path(__file__).parents[2]), *paths],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
        return self._process

    def perform(self, job: Job) -> Outcome:
        process = self.start()
        assert process.stdin and process.stdout
        expired = threading.Event()

        def expire() -> None:
            expired.set()
            process.kill()

        timer = threading.Timer(limits.READ_SECONDS, expire)
        timer.daemon = True
        timer.start()
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            outcome: Outcome | Refusal = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            self.stop()
            slow = f"took more than {limits.READ_SECONDS:g} seconds"
            cause = slow if expired.is_set() else "crashed the parser, or used too much memory"
            raise WheelError(f"reading {job.fact.id} {cause}") from error
        finally:
            timer.cancel()
        if isinstance(outcome, Refusal):
            raise WheelError(outcome.message)
        return outcome

    def stop(self) -> None:
        process, self._process = self._process, None
        if process:
            process.kill()
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()


class Pool:
    def __init__(self) -> None:
        self._workers = [Worker() for _ in range(min(os.cpu_count() or 1, _MOST_WORKERS))]
        self._idle = list(self._workers)
        self._changed = threading.Condition()
        self._closed = False

    def warm(self) -> None:
        """Start one more worker, so that it is ready when a download ends."""
        with self._changed:
            cold = next((each for each in self._idle if each.package is None), None)
            if cold and not self._closed:
                cold.package = ""
                cold.start()

    @contextmanager
    def worker(self, package: str) -> Iterator[Worker]:
        with self._changed:
            self._changed.wait_for(lambda: self._idle)
            if self._closed:
                raise WheelError("reading was interrupted")
            # The worker that last read this package still holds its parsed files.
            worker = max(
                self._idle, key=lambda each: (each.package == package, each.package is not None)
            )
            self._idle.remove(worker)
            worker.package = package
        try:
            yield worker
        finally:
            with self._changed:
                self._idle.append(worker)
                self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closed = True
        for worker in self._workers:
            worker.stop()
