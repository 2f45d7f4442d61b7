"""Child processes for parsing what strangers publish, which can stall or exhaust a parser."""

import faulthandler
import math
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


def command(code: str) -> list[str]:
    """The command that runs code in a new Python, which can import what this one can."""
    # multiprocessing would import the caller's main module again, and cannot end one stuck task.
    start = f"import sys; sys.path += sys.argv[1:]; {code}"
    # The current folder is the user's, and may hold anything: it stays off the path.
    paths = [path for path in sys.path if path and Path(path) != Path.cwd()]
    return [sys.executable, "-I", "-S", "-c", start, str(Path(__file__).parents[2]), *paths]


def cap_memory(size: int) -> None:
    # Where there is no such limit, the size limits and the time limit still hold.
    if sys.platform != "win32":
        import resource

        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
            resource.setrlimit(resource.RLIMIT_DATA, (size, size))


@contextmanager
def ending_if_orphaned(seconds: float) -> Iterator[None]:
    """The parent ends a child after `seconds`, unless it was killed first."""
    _end_in(math.ceil(seconds * 2))
    try:
        yield
    finally:
        _end_in(0)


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
