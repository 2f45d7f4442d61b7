"""A program under a supervisor, so that nothing that it starts outlives its run."""

import os
import select
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from probe.errors import ProbeError

_TAIL_BYTES = 500
_SUPERVISOR = Path(__file__).with_name("supervisor.py")


def last_line(output: IO[bytes]) -> str:
    """Where Python puts the error that ended it."""
    output.seek(max(0, output.seek(0, os.SEEK_END) - _TAIL_BYTES))
    return output.read().decode(errors="replace").strip().rpartition("\n")[2]


def script(path: Path, *arguments: object) -> list[str]:
    """How to run one of probe's own, untouched by the variables that are meant for the program."""
    return [sys.executable, "-I", "-S", str(path), *map(str, arguments)]


@contextmanager
def child(
    argv: Sequence[str],
    *,
    env: Mapping[str, str],
    cwd: Path | None = None,
    output: IO[bytes] | int = subprocess.DEVNULL,
    keep: Sequence[int] = (),
    enter: Sequence[str] = (),
) -> Iterator["subprocess.Popen[bytes]"]:
    """Start a program with no stdin, and give its supervisor. Leaving the block ends both."""
    try:
        supervisor = subprocess.Popen(
            [*enter, *script(_SUPERVISOR, *argv)],
            env=env,
            cwd=cwd,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=output,
            start_new_session=True,
            pass_fds=keep,
        )
    except (OSError, ValueError) as error:
        raise ProbeError(f"cannot start {argv[0]}: {error}") from error
    with supervisor:
        yield supervisor


def has_exited(supervisor: "subprocess.Popen[bytes]") -> bool:
    """Whether the program itself has, whatever it left running."""
    assert supervisor.stdout
    return bool(select.select([supervisor.stdout], [], [], 0)[0])


def end(supervisor: "subprocess.Popen[bytes]") -> int:
    """The program's exit status. If its supervisor was killed, it was not seen to its end."""
    status, _ = supervisor.communicate()
    return supervisor.returncode or int(status or -signal.SIGKILL)


def end_group(leader: int) -> None:
    # macOS refuses to signal a group that holds only zombies.
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)
