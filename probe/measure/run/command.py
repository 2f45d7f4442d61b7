"""Runs the user's own program once against the bench."""

import os
import socket
import sys
import time
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Literal

from probe import limits
from probe.errors import ProbeError
from probe.measure.bench.scenarios import Scenario
from probe.measure.bench.script import Cues
from probe.measure.bench.server import Bench
from probe.measure.costliest import Attempt
from probe.measure.run import providers
from probe.measure.run.attempts import Attempts
from probe.measure.run.output import OVERFLOW, Output
from probe.measure.run.process import Supervised, script
from probe.measure.runs import Ended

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
class Seen(Attempt):
    """All that one run showed."""

    refused: list[str]
    stop: Stop
    ended: Ended
    status: int
    output: Output
    crash: str | None
    """The error after its last model call, if that was not raised on purpose."""
    overflowed: bool
    """Under a fault any other error is a fair end, but this one is a retry without a limit."""
    reached: tuple[str, ...]
    """The addresses beyond the bench that it tried to reach, less those that are ignored."""


def run_once(trial: Trial, scenario: Scenario) -> Seen:
    attempts, dotenvs = Attempts(trial.ignore_hosts), providers.dotenvs(trial.command)
    with Bench(scenario, trial.backstop, trial.cues) as bench, ExitStack() as stack:
        env = providers.environment(os.environ, bench.url, dotenvs, trial.isolate)
        # Buffered, Python's ordinary output would come after its error.
        env["PYTHONUNBUFFERED"] = "1"
        start = partial(Supervised, ["/bin/sh", "-c", trial.command], env, stack)
        program = _isolated(start, bench, attempts, stack) if trial.isolate else start()
        while not (stop := _stop(trial, bench, program, attempts)):
            bench.reached_backstop.wait(_POLL_SECONDS)
            attempts.read()
        status = program.end()
        attempts.read()
    ended: Ended = "backstop" if stop == "backstop" else "hung"
    if stop in ("exited", "left-running"):
        ended = "raised" if status else "returned"
    crash, reached = program.output.crash(bench.last_request, status), attempts.reached()
    overflowed = bool(OVERFLOW.search(crash or ""))
    return Seen(
        scenario=scenario,
        log=tuple(bench.log),
        raised=ended == "raised",
        settles=ended in ("backstop", "hung") or overflowed or bool(reached),
        refused=bench.refused,
        stop=stop,
        ended=ended,
        status=status,
        output=program.output,
        crash=crash,
        overflowed=overflowed,
        reached=reached,
    )


def _isolated(
    start: partial[Supervised], bench: Bench, attempts: Attempts, stack: ExitStack
) -> Supervised:
    if sys.platform != "linux":
        raise _cannot_isolate("only Linux has them")
    ours, theirs = map(stack.enter_context, socket.socketpair())
    enter = script("namespace.py", theirs.fileno(), bench.port)
    program = start(keep=[theirs.fileno()], enter=enter)
    theirs.close()
    said, descriptors, _, _ = socket.recv_fds(ours, 1024, 3)
    if not descriptors:
        raise _cannot_isolate(said.decode() or "no reason was given")
    bench.serve(socket.socket(fileno=descriptors[0]))
    attempts.taps = [stack.enter_context(socket.socket(fileno=tap)) for tap in descriptors[1:]]
    return program


def _cannot_isolate(cause: str) -> ProbeError:
    return ProbeError(
        f"no network namespace can be made here ({cause}), so the command was not run. On Ubuntu "
        "24.04, `sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0` allows it. "
        "--no-isolate runs without one: the program can then call a real model, with any key that "
        "it finds itself, and those calls are not counted"
    )


def _stop(trial: Trial, bench: Bench, program: Supervised, attempts: Attempts) -> Stop | None:
    """Why the run is over. An exit that the backstop caused counts as the backstop."""
    is_gone = program.is_gone
    if bench.reached_backstop.is_set():
        return "backstop"
    if is_gone:
        return "exited"
    # Before the first call, a client on loopback may be waiting for the program's own server.
    retried = attempts.retried_for(bench.last_request, on_loopback=bool(bench.log))
    is_insisting = retried > (trial.silence or limits.PAUSE_SECONDS)
    if is_insisting or len(bench.refused) > limits.REFUSALS:
        return "refused"
    silence = time.monotonic() - bench.last_request
    if silence < min(limits.PAUSE_SECONDS, trial.patience):
        return None
    gaps = [later.at - first.at for first, later in pairwise(bench.log)]
    if silence > trial.patience:
        return "left-running" if program.has_exited else "silent"
    # A back-off that stays below the silence could take hours to reach the backstop.
    paused = silence + sum(gap for gap in gaps if gap > limits.PAUSE_SECONDS)
    is_slow = bench.log and paused > trial.patience * limits.SILENCES_IN_ALL
    return "waiting" if is_slow or trial.is_over_limit(len(bench.log)) else None
