"""One driver's harness process, and the runs that are forked from it."""

import json
import socket
import tempfile
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from probe import limits
from probe.errors import ProbeError
from probe.measure.bench.scenarios import Scenario
from probe.measure.bench.server import Bench
from probe.measure.costliest import Attempt
from probe.measure.run import providers
from probe.measure.run.driver_files import Driver
from probe.measure.run.process import Supervised
from probe.measure.runs import Ended

_HARNESS = Path(__file__).with_name("harness.py")
_POLL_SECONDS = 0.02
_CAUSE_LENGTH = 500


class DriverError(ProbeError):
    """A driver gave no measurement."""


@dataclass(frozen=True, kw_only=True)
class Played(Attempt):
    tool_runs: int
    ended: Ended | Literal["broken", "died"]
    text: str = ""
    reason: str | None = None
    exception: str | None = None
    cause: Literal["stack-overflow"] | None = None


class Session:
    """Making one starts the harness. Several threads may then start runs at once."""

    def __init__(self, python: Path, driver: Driver, until: ExitStack) -> None:
        self._driver = driver
        self._control, theirs = map(until.enter_context, socket.socketpair())
        home = tempfile.mkdtemp(prefix="probe-")
        # Until a run has its bench, the model's address is a port of ours that refuses.
        unanswered = until.enter_context(socket.socket())
        unanswered.bind(("127.0.0.1", 0))
        env = _variables(f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1")
        env |= {"PATH": f"{python.parent}:/bin:/usr/bin", "HOME": home, "TMPDIR": home}
        # A copy in UTF-8, as Python cannot run every encoding in which a file may be saved.
        source = Path(home, "driver.py")
        source.write_text(driver.source, encoding="utf-8-sig")
        argv = [str(python), "-I", str(_HARNESS), str(source), str(theirs.fileno())]
        self._output = Supervised(argv, env, until, [theirs.fileno()], scratch=home).output
        theirs.close()

    def wait_for_import(self) -> None:
        self._control.settimeout(limits.IMPORT_SECONDS)
        try:
            ready = self._control.recv(1)
        except TimeoutError:
            raise DriverError(f"its imports took over {limits.IMPORT_SECONDS:g} s") from None
        if not ready:
            self._output.drain()
            cause = self._output.text().rpartition("\n")[2][-_CAUSE_LENGTH:].strip()
            raise DriverError(f"it cannot be imported: {cause or 'the process ended'}")

    def play(self, scenario: Scenario, backstop: int) -> Played:
        case = {
            "limit": scenario.limit,
            "nested": scenario.nested,
            "path": scenario.path or "invoke",
            "with_config": scenario.with_config,
        }
        channel, theirs = socket.socketpair()
        with Bench(scenario, backstop, self._driver.cues(scenario)) as bench, channel:
            job = [case | {"url": bench.url}, _variables(bench.url), scenario.tool]
            # If the harness has died, the channel reads as closed, which is reported.
            with theirs, suppress(OSError):
                socket.send_fds(self._control, [b"."], [theirs.fileno()])
                channel.sendall(json.dumps(job).encode() + b"\n")
            told = self._listen(channel, bench, scenario)
        line = told.lstrip(b".")
        ending = json.loads(line) if line.endswith(b"\n") else {"ended": "hung"}
        if bench.reached_backstop.is_set():
            ending = {"ended": "backstop"}
        return Played(
            scenario=scenario,
            log=tuple(bench.log),
            raised=ending["ended"] == "raised",
            settles=ending["ended"] not in ("returned", "raised") or bool(ending.get("cause")),
            tool_runs=len(told) - len(line),
            **ending,
        )

    def _listen(self, channel: socket.socket, bench: Bench, scenario: Scenario) -> bytes:
        """What a run tells until it ends, reaches the backstop or falls silent."""
        channel.settimeout(_POLL_SECONDS)
        told, heard, is_over = b"", time.monotonic(), False
        while not (is_over or b"\n" in told):
            is_hanging = scenario.tool == "hangs" and told
            patience = limits.HANGING_TOOL_SECONDS if is_hanging else limits.SILENCE_SECONDS
            silence = time.monotonic() - max(heard, bench.last_request)
            is_closed = self._control.fileno() < 0
            # It listens once more, as the last tool run may still be on its way.
            is_over = silence > patience or bench.reached_backstop.is_set() or is_closed
            with suppress(TimeoutError, ConnectionResetError):
                told += channel.recv(65536) or b'{"ended": "died"}\n'
                heard = time.monotonic()
        return told


def _variables(url: str) -> dict[str, str]:
    """Nothing is inherited, so no key of the user's can be."""
    own = {
        "LANG": "C.UTF-8",
        # On macOS, asking the system for its proxies crashes a forked process.
        "no_proxy": "*",
        # Not for a user's program: it also stops calls to hosted models, before they can be seen.
        "HF_HUB_OFFLINE": "1",
    }
    return providers.environment(own, url, dotenvs=())
