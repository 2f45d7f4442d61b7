"""Warnings and progress, on stderr."""

import sys
import threading
from typing import TYPE_CHECKING

from probe.cli import streams
from probe.listener import Listener
from probe.report.escaping import terminal

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID


class Console(Listener):
    """Called from several threads at once."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._on_terminal = streams.is_terminal(sys.stderr)
        self._bars: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def warn(self, text: str) -> None:
        with self._lock:
            streams.say(f"warning: {text}")

    def note(self, text: str) -> None:
        # On one screen with the result, it would be said twice.
        if not (self._on_terminal and streams.is_terminal(sys.stdout)):
            self.warn(text)

    def progress(self, label: str, done: int, total: int) -> None:
        with self._lock:
            if not self._on_terminal:
                return
            if self._bars is None:
                self._bars = _bars()
                self._bars.start()
            if label not in self._tasks:
                self._tasks[label] = self._bars.add_task(terminal(label or "Reading"), total=total)
            self._bars.update(self._tasks[label], completed=done, total=total)

    def close(self) -> None:
        with self._lock:
            # After Ctrl-C, a thread that is still working must not bring the bars back.
            self._on_terminal = False
            if self._bars is not None:
                self._bars.stop()


def _bars() -> "Progress":
    from rich import console, progress

    return progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=console.Console(file=sys.stderr, markup=False, emoji=False, highlight=False),
        transient=True,
        redirect_stdout=False,
    )
