"""Runs the user's own program once against the bench."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Literal

from probe import limits
from probe.errors import ProbeError
from probe.measure.bench.scenarios import Scenario
from probe.measure.bench.script import Cues
from probe.measure.bench.server import Bench, Call
from probe.measure.run import providers
from probe.measure.run.output import Output
from probe.measure.run.process import child, has_members

_NAMESPACE = Path(__file__).with_name("namespace.py")
_POLL_SECONDS = 0.01

Stop = Literal["exited", "left-running", "backstop", "silent", "waiting", "refused"]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What the user asked for."""

    command: str
    scenarios: tuple[str, ...] = ()
    cues: Cues
    backstop: int = limits.BACKSTOP
    max_calls: int | None = None
    silence: float | None = None
    isolate: bool = True
    ignore_hosts: tuple[str, ...] = ()

    @property
    def patience(self) -> float:
        return self.silence or limits.SILENCE_SECONDS

    def is_over_limit(self, calls: int) -> bool:
        return self.max_calls is not None and calls > self.max_calls


@dataclass(frozen=True, kw_only=True)
class Seen:
    """All that one run showed."""

    scenario: Scenario
    log: list[Call]
    refused: dict[str, int]
    stop: Stop
    status: int
    last_line: str | None
    error: str | None
    crash: str | None
    """The error after its last model call, if that was not raised on purpose."""
    reached: tuple[str, ...] = ()
    """The addresses beyond the bench that it tried to reach, less those that are ignored."""


def run_once(trial: Trial, scenario: Scenario, dotenvs: providers.Dotenvs) -> Seen:
    with (
        Bench(scenario, trial.backstop, cues=trial.cues) as bench,
        Output() as output,
        _started(trial, bench, dotenvs, output) as process,
    ):
        output.let_go()
        while not (stop := _stop(trial, bench, process, output)):
            bench.reached_backstop.wait(_POLL_SECONDS)
    return Seen(
        scenario=scenario,
        log=bench.log,
        refused=bench.refused,
        stop=stop,
        status=process.returncode,
        last_line=output.last_line,
        error=output.error,
        crash=output.crash(since=bench.last_request),
    )


@contextmanager
def _started(
    trial: Trial, bench: Bench, dotenvs: providers.Dotenvs, output: Output
) -> Iterator["subprocess.Popen[bytes]"]:
    argv = ["/bin/sh", "-c", trial.command]
    # Buffered, Python's ordinary output would come after its error.
    env = providers.environment(os.environ, bench.url, dotenvs) | {"PYTHONUNBUFFERED": "1"}
    if not trial.isolate:
        with child(argv, env=env, output=output.descriptor) as process:
            yield process
        return
    if sys.platform != "linux":
        raise ProbeError("--isolate needs Linux's network namespaces")
    ours, theirs = socket.socketpair()
    enter = [sys.executable, "-I", "-S", str(_NAMESPACE), str(theirs.fileno()), str(bench.port)]
    with (
        ours,
        theirs,
        child(
            [*enter, *argv], env=env, output=output.descriptor, keep=[theirs.fileno()]
        ) as process,
    ):
        theirs.close()
        bench.serve(_socket_from(ours))
        yield process


def _socket_from(channel: socket.socket) -> socket.socket:
    said, descriptors, _, _ = socket.recv_fds(channel, 1024, 1)
    if not descriptors:
        raise ProbeError(
            f"--isolate: no network namespace can be made here ({said.decode() or 'no reason'}), "
            "so the command was not run. Allow user namespaces, or use a container with no network"
        )
    os.set_inheritable(descriptors[0], False)
    return socket.socket(fileno=descriptors[0])


def _stop(
    trial: Trial, bench: Bench, process: "subprocess.Popen[bytes]", output: Output
) -> Stop | None:
    """Why the run is over. An exit that the backstop caused counts as the backstop."""
    has_exited = process.poll() is not None
    is_gone = has_exited and not (output.has_writer or has_members(process.pid))
    if bench.reached_backstop.is_set():
        return "backstop"
    if is_gone:
        return "exited"
    if sum(bench.refused.values()) > limits.REFUSALS:
        return "refused"
    silence = time.monotonic() - bench.last_request
    if silence < min(limits.PAUSE_SECONDS, trial.patience):
        return None
    gaps = [later.at - first.at for first, later in pairwise(bench.log)]
    if silence > trial.patience:
        return "left-running" if has_exited else "silent"
    # A back-off that stays below the silence could take hours to reach the backstop.
    paused = silence + sum(gap for gap in gaps if gap > limits.PAUSE_SECONDS)
    is_slow = bench.log and paused > trial.patience * limits.SILENCES_IN_ALL
    return "waiting" if is_slow or trial.is_over_limit(bench.requests) else None
