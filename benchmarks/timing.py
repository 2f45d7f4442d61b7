"""Runs contenders in turn, so that a busy spell on the machine slows them all."""

import os
import statistics
import subprocess
import sys
import sysconfig
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

PROBE = str(Path(sysconfig.get_path("scripts"), "probe"))


@dataclass(frozen=True)
class Contender:
    argv: Sequence[str]
    folder: Path
    cache: Path | None = None
    """None gives every round an empty one."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float
    """The peak of its largest process."""


def once(contender: Contender) -> Cost:
    with tempfile.TemporaryDirectory() as empty, tempfile.TemporaryFile() as errors:
        env = os.environ | {"PROBE_CACHE_DIR": str(contender.cache or empty)}
        # An installed program has its bytecode.
        env.pop("PYTHONDONTWRITEBYTECODE", None)
        started = time.perf_counter()
        process = subprocess.Popen(
            contender.argv, cwd=contender.folder, env=env, stdout=subprocess.DEVNULL, stderr=errors
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        # Drift is an answer. Any other failure would be timed as if it were the work.
        if process.returncode not in ((0, 1) if contender.argv[0] == PROBE else (0,)):
            errors.seek(0)
            sys.exit(f"{' '.join(contender.argv)} failed:\n{errors.read().decode()}")
    return Cost(seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))


def race(contenders: Sequence[Contender], rounds: int) -> list[Cost]:
    """Each one's median, after a round that warms the machine and is not counted."""
    costs = [[once(each) for each in contenders] for _ in range(rounds + 1)][1:]
    return [
        Cost(
            statistics.median(each.seconds for each in own),
            statistics.median(each.megabytes for each in own),
        )
        for own in zip(*costs, strict=True)
    ]
