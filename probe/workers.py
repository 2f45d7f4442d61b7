"""Child processes for parsing what strangers publish, which can stall or exhaust a parser."""

import faulthandler
import gc
import math
import pickle
import pkgutil
import signal
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from probe import limits
from probe.errors import ProbeError

_START = "import sys; sys.path += sys.argv[3:]; from probe.workers import serve; serve()"


@dataclass(frozen=True)
class Job:
    """A call to make in a worker."""

    function: str
    """As `module:name`, so that only the worker imports it."""
    arguments: tuple[object, ...]
    what: str
    """The start of a message about it, such as "reading max_iter"."""
    seconds: float


class WorkerError(ProbeError):
    """A job gave no answer. That tells nothing of what it was to read."""


class TooSlow(WorkerError):
    """It was ended at its time limit."""


class Worker:
    """One process, started on first use and again after a job has taken it down."""

    def __init__(self, preload: str, *, is_capped: bool = True) -> None:
        """`is_capped` limits its memory, which only work on the user's own files can do without."""
        self._preload, self._is_capped = preload, is_capped
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = threading.Event()
        self._deadline = math.inf

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None:
            # The current folder is the user's, and may hold anything: it stays off the path.
            paths = [path for path in sys.path if path and Path(path) != Path.cwd()]
            given = [
                str(limits.WORKER_BYTES if self._is_capped else 0),
                self._preload,
                str(Path(__file__).parents[1]),
                *paths,
            ]
            # multiprocessing would import the caller's main module, and cannot end a stuck task.
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", _START, *given],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
            )
            self._closed = threading.Event()
            watched = (self._process, self._closed)
            threading.Thread(target=self._watch, args=watched, daemon=True).start()
        return self._process

    def _is_late(self) -> bool:
        return time.monotonic() > self._deadline

    def _watch(self, process: subprocess.Popen[bytes], closed: threading.Event) -> None:
        while not closed.is_set() and not self._is_late():
            closed.wait(0.1)
        process.kill()

    def run(self, job: Job) -> Any:
        """What the job's function returns. A ProbeError of its own is raised here."""
        process = self.start()
        assert process.stdin and process.stdout
        self._deadline = time.monotonic() + job.seconds
        try:
            pickle.dump(job, process.stdin)
            process.stdin.flush()
            outcome = pickle.load(process.stdout)
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            self.close()
            if self._is_late():
                raise TooSlow(f"{job.what} took more than {job.seconds:g} seconds") from error
            raise WorkerError(f"{job.what} crashed the parser, or used too much memory") from error
        finally:
            self._deadline = math.inf
        if isinstance(outcome, ProbeError):
            # What the job left half done, or held open, must not serve the next one.
            self.close()
            raise outcome
        return outcome

    def close(self) -> None:
        process, self._process = self._process, None
        self._closed.set()
        if process:
            process.kill()
            process.wait()
            for pipe in filter(None, (process.stdin, process.stdout)):
                with suppress(OSError):
                    pipe.close()


def serve() -> None:
    _cap_memory(int(sys.argv[1]))
    sys.setrecursionlimit(4000)
    # Syntax trees are millions of objects, and the collector would visit each many times.
    # Jobs collect between readings instead.
    gc.disable()
    pkgutil.resolve_name(sys.argv[2])
    with suppress(EOFError):
        while True:
            sys.stdout.buffer.write(_perform(pickle.load(sys.stdin.buffer)))
            sys.stdout.buffer.flush()


def _perform(job: Job) -> bytes:
    try:
        # The parent ends a child after the job's seconds, unless it was killed first.
        _end_in(math.ceil(job.seconds * 2))
        answer = pickle.dumps(pkgutil.resolve_name(job.function)(*job.arguments))
        # The parent has no memory cap of its own.
        if len(answer) > limits.PAGE_BYTES:
            raise MemoryError
    except ProbeError as error:
        return pickle.dumps(error)
    except MemoryError:
        return pickle.dumps(WorkerError(f"{job.what} used too much memory"))
    except Exception as error:  # A fault of ours must not pass for a reading.
        return pickle.dumps(WorkerError(f"{job.what} hit a fault in probe: {error!r}"))
    finally:
        _end_in(0)
    return answer


def _cap_memory(size: int) -> None:
    # Where there is no such limit, the size limits and the time limit still hold.
    if size and sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))


def _end_in(seconds: int) -> None:
    """0 cancels. Unlike a Python thread, both timers work while a parser holds the GIL."""
    if sys.platform != "win32":
        # A signal that the parent's own parent ignored is still ignored here.
        signal.signal(signal.SIGALRM, signal.SIG_DFL)
        signal.alarm(seconds)
    elif seconds:
        faulthandler.dump_traceback_later(seconds, exit=True)
    else:
        faulthandler.cancel_dump_traceback_later()
