"""Writing to stdout and stderr, whatever they are connected to."""

import io
import os
import sys
from contextlib import suppress
from typing import TextIO

import click

from probe.errors import ProbeError
from probe.report.escaping import terminal


def prepare() -> None:
    """Spell out what a stream's encoding lacks, where Python would raise."""
    # Unbuffered, Python drops the rest of a write that a full disk or a closed pipe cuts short.
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.FileIO):
        buffered = io.BufferedWriter(io.FileIO(raw.fileno(), "w", closefd=False))
        sys.stdout = io.TextIOWrapper(buffered, sys.stdout.encoding, line_buffering=True)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")


def is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour() -> bool:
    return is_terminal(sys.stdout) and not os.environ.get("NO_COLOR")


def output(text: str) -> None:
    """Print a finished report."""
    if sys.stdout is None:
        raise BrokenPipeError
    try:
        click.echo(text, file=sys.stdout, nl=False)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise ProbeError(f"the result cannot be printed: {error.strerror}") from error


def say(message: str) -> None:
    """Print a message. A broken stderr must not cost the result."""
    if sys.stderr is None:
        return
    try:
        print(terminal(message), file=sys.stderr, flush=True)
    except OSError:
        _discard(sys.stderr)


def settle() -> None:
    """Drop output that cannot be delivered, or Python would complain of it when it exits."""
    if sys.stdout is not None:
        try:
            sys.stdout.flush()
        except OSError:
            _discard(sys.stdout)


def _discard(stream: TextIO) -> None:
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
