"""Runs a program, and ends all that it started once stdin closes: `supervisor.py TEMP PROGRAM...`

Only probe holds the other end of stdin, so it closes however probe ends. The program writes to
stderr; stdout gets its exit status. The supervisor exits when no descendant is left, and removes
the folder TEMP, if one is named.
"""

import ctypes
import os
import select
import shutil
import signal
import sys
import time
from contextlib import suppress
from pathlib import Path

_SET_CHILD_SUBREAPER = 36
_POLL_SECONDS = 0.005
# A process that `sudo` started cannot be ended, and must not hold probe up for ever.
_KILL_ROUNDS = 1000


def _any_left(leader: int) -> bool:
    with suppress(ChildProcessError):
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            if ended[0] == leader:
                with suppress(BrokenPipeError):
                    os.write(1, b"%d" % os.waitstatus_to_exitcode(ended[1]))
        return True
    # macOS hands orphans to launchd, so only their group tells of them.
    with suppress(OSError):
        os.killpg(leader, 0)
        return True
    return False


def _kill_children(leader: int) -> None:
    """Their own children then become ours, for the next round."""
    with suppress(OSError):
        os.killpg(leader, signal.SIGKILL)
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            if b"\nPPid:\t%d\n" % os.getpid() in (process / "status").read_bytes():
                os.kill(int(process.name), signal.SIGKILL)


def main(scratch: str, *program: str) -> None:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    streams = [(os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDWR, 0), (os.POSIX_SPAWN_DUP2, 2, 1)]
    # Python ignores these, and the program would inherit that.
    ignored = (signal.SIGPIPE, signal.SIGXFSZ)
    leader = os.posix_spawn(
        program[0], program, os.environ, file_actions=streams, setpgroup=0, setsigdef=ignored
    )
    # Our copy of a channel would hide that the program has closed its own.
    os.closerange(3, os.sysconf("SC_OPEN_MAX"))
    try:
        while _any_left(leader) and not select.select([0], [], [], _POLL_SECONDS)[0]:
            pass
    finally:
        for _ in range(_KILL_ROUNDS):
            if not _any_left(leader):
                break
            _kill_children(leader)
            time.sleep(_POLL_SECONDS)
        if scratch:
            shutil.rmtree(scratch, ignore_errors=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
