"""Worker processes, one a core, each under a time limit."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext

from probe import limits
from probe.workers import Worker, WorkerError

_MOST_WORKERS = limits.DOWNLOADS_AT_ONCE
_LONGEST_STRETCH = 40


class Pool:
    def __init__(self) -> None:
        self._workers = [
            Worker("probe.read.locating") for _ in range(min(os.cpu_count() or 1, _MOST_WORKERS))
        ]
        self._idle = list(self._workers)
        self._last_package: dict[Worker, str] = {}
        self._changed = threading.Condition()
        self._closed = False
        self._queues = [threading.Lock() for _ in self._workers]

    def warm(self) -> None:
        """Start one more worker, so that it is ready when a download ends."""
        with self._changed:
            cold = next((each for each in self._idle if each not in self._last_package), None)
            if cold and not self._closed:
                self._last_package[cold] = ""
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
                raise WorkerError("reading was interrupted")
            # The worker that last read this package still holds its parsed files.
            worker = max(
                (each for each in wanted if each in self._idle),
                key=lambda each: (
                    self._last_package.get(each) == package,
                    each in self._last_package,
                ),
            )
            self._idle.remove(worker)
            self._last_package[worker] = package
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
            worker.close()
