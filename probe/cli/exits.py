"""The one place where errors become messages and exit codes."""

import io
import os
from collections.abc import Iterator
from contextlib import contextmanager

import click
from click.exceptions import Exit

from probe.cli import streams
from probe.errors import ProbeError

COULD_NOT_FINISH = 2
INTERRUPTED = 130


def describe(error: Exception) -> str:
    if isinstance(error, ProbeError):
        return str(error)
    if os.environ.get("PROBE_DEBUG"):
        import traceback

        streams.say("".join(traceback.format_exception(error)))
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return (
        f"unexpected {type(error).__name__}: {error} "
        "(this is a bug in probe; PROBE_DEBUG=1 shows where)"
    )


@contextmanager
def guarded() -> Iterator[None]:
    """Scripts read 0 and 1 as answers, so no failure may end with either."""
    try:
        yield
    except Exit:
        raise
    except (KeyboardInterrupt, click.Abort):
        streams.say("interrupted")
        streams.settle()
        raise Exit(INTERRUPTED) from None
    except Exception as error:
        if isinstance(error, click.ClickException):
            streams.say(_usage(error))
        elif not isinstance(error, BrokenPipeError):
            streams.say(f"error: {describe(error)}")
        streams.settle()
        raise Exit(COULD_NOT_FINISH) from None


def _usage(error: click.ClickException) -> str:
    # Click quotes the arguments, which need the same escaping as any other text.
    shown = io.StringIO()
    error.show(shown)
    return shown.getvalue().rstrip()
