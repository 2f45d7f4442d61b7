"""Running git and gh, never through a shell."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from probe import limits
from probe.errors import ProbeError


def run(program: str, *arguments: str, stdin: str = "", folder: Path | None = None) -> str:
    """What the program prints. It is captured, so that none of it reaches the runner unescaped."""
    done = finished([program, *arguments], stdin=stdin, folder=folder)
    if done.returncode:
        name = " ".join([program, *arguments[:2]])
        raise ProbeError(f"`{name}` failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")


def finished(
    command: Sequence[str],
    *,
    stdin: str = "",
    folder: Path | None = None,
    variables: Mapping[str, str] | None = None,
) -> subprocess.CompletedProcess[bytes]:
    try:
        return subprocess.run(
            command,
            input=stdin.encode(),
            capture_output=True,
            cwd=folder,
            env=variables,
            timeout=limits.PROGRAM_SECONDS,
        )
    except OSError as error:
        raise ProbeError(f"{command[0]} cannot be started: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        name = " ".join(command[:3])
        raise ProbeError(f"`{name}` did not finish in {error.timeout:.0f} s") from error
