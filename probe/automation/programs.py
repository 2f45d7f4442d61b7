"""Running git and gh, never through a shell."""

import subprocess
from pathlib import Path

from probe import limits
from probe.errors import ProbeError


def run(program: str, *arguments: str, stdin: str = "", folder: Path | None = None) -> str:
    """What the program prints. It is captured, so that none of it reaches the runner unescaped."""
    name = " ".join([program, *arguments[:2]])
    try:
        done = subprocess.run(
            [program, *arguments],
            input=stdin.encode(),
            capture_output=True,
            cwd=folder,
            timeout=limits.PROGRAM_SECONDS,
        )
    except OSError as error:
        raise ProbeError(f"{program} cannot be started: {error.strerror}") from error
    except subprocess.TimeoutExpired as error:
        raise ProbeError(f"`{name}` did not finish in {error.timeout:.0f} s") from error
    if done.returncode:
        raise ProbeError(f"`{name}` failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout.decode(errors="replace")
