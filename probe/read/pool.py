"""Worker processes, one a core, each under a time limit."""

import math
import os
import pickle
import subprocess
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from typing import cast

from probe import limits
from probe.errors import WheelError
from probe.fetch import confinement
from probe.read.jobs import Job, Outcome, Refusal, Search, Searched

_START = "from probe.read.worker import serve; serve()"
_MOST_WORKERS = limits.DOWNLOADS_AT_ONCE
_LONGEST_STRETCH = 40


class Worker:
    def __init__(self) -> None:
        self.package: str | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._deadline = math.inf

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            self._process = subprocess.Popen(
                confinement.command(_START),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            threading.Thread(target=self._watch, args=[self._process], daemon=True).start()
        return self._process

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _watch(self, process: subprocess.Popen[bytes]) -> None:
        while self._process is process and not self._is_late():
            time.sleep(0.1)
        process.kill()

    def perform(self, job: Job) -> Outcome:
        return cast(Outcome, self._ask(job, f"reading {job.fact.id}", limits.READ_SECONDS))

    def search(self, job: Search) -> Searched:
        return cast(Searched, self._ask(job, "discovery", limits.DISCOVER_SECONDS))

    def _ask(self, job: Job | Search, what: str, seconds: float) -> object:
        process = self.start()
        assert process.stdin and process.stdout
        self._deadline = time.monotonic() + seconds
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            outcome: object = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            self.stop()
            slow = f"took more than {seconds:g} seconds"
            cause = slow if self._is_late() else "crashed the parser, or used too much memory"
            raise WheelError(f"{what} {cause}") from error
        finally:
            self._deadline = math.inf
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
        self._queues = [threading.Lock() for _ in self._workers]

    def warm(self) -> None:
        """Start one more worker, so that it is ready when a download ends."""
        with self._changed:
            cold = next((each for each in self._idle if each.package is None), None)
            if cold and not self._closed:
                cold.package = ""
                cold.start()

    def schedule(self, count: int) -> list[tuple[int, int | None]]:
        """An order for `count` items, each with the worker that should take it.

        Neighbouring releases share most of their files, so each worker gets an unbroken stretch
        of a long list and parses those files once. The stretches advance in turn.
        """
        if count <= limits.DOWNLOADS_AT_ONCE * 2:
            return [(position, None) for position in range(count)]
        stretch = min(-(-count // len(self._workers)), _LONGEST_STRETCH)
        lanes = len(self._workers)
        order = sorted(range(count), key=lambda at: (at // (stretch * lanes), at % stretch))
        return [(position, position // stretch % lanes) for position in order]

    @contextmanager
    def worker(self, package: str, lane: int | None) -> Iterator[Worker]:
        wanted = self._workers if lane is None else [self._workers[lane]]
        # Queueing on a lock spares waking every waiting thread after every job.
        with (
            nullcontext() if lane is None else self._queues[lane],
            self._one_of(wanted, package) as worker,
        ):
            yield worker

    @contextmanager
    def _one_of(self, wanted: list[Worker], package: str) -> Iterator[Worker]:
        with self._changed:
            self._changed.wait_for(lambda: any(each in self._idle for each in wanted))
            if self._closed:
                raise WheelError("reading was interrupted")
            # The worker that last read this package still holds its parsed files.
            worker = max(
                (each for each in wanted if each in self._idle),
                key=lambda each: (each.package == package, each.package is not None),
            )
            self._idle.remove(worker)
            worker.package = package
        try:
            yield worker
        finally:
            with self._changed:
                self._idle.append(worker)
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
        for worker in self._workers:
            worker.stop()
