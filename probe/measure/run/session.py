"""One driver's harness process, and the runs that are forked from it."""

import json
import os
import signal
import socket
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from probe import limits
from probe.errors import ProbeError
from probe.measure.bench.scenarios import Scenario
from probe.measure.bench.server import Bench
from probe.measure.run.driver_files import Driver
from probe.measure.run.process import Supervised
from probe.measure.run.providers import DUMMY_KEY, TELEMETRY_OFF
from probe.measure.runs import Ended

_HARNESS = Path(__file__).with_name("harness.py")
_POLL_SECONDS = 0.02
_CAUSE_LENGTH = 500


class DriverError(ProbeError):
    """A driver gave no measurement."""


@dataclass(frozen=True)
class Ending:
    event: Ended | Literal["broken", "died"]
    text: str = ""
    reason: str | None = None
    exception: str | None = None
    cause: Literal["stack-overflow"] | None = None


@dataclass
class Report:
    """What a run has told of itself. Until it tells more, it hangs."""

    heard: float
    group: int | None = None
    tool_runs: int = 0
    ending: Ending = Ending("hung")
    unread: bytes = b""

    def listen(self, channel: socket.socket) -> None:
        try:
            received = channel.recv(65536)
        except TimeoutError:
            return
        except OSError:
            received = b""
        self.heard = time.monotonic()
        if not received:
            self.ending = Ending("died")
        *lines, self.unread = (self.unread + received).split(b"\n")
        for event in map(json.loads, lines):
            if event["event"] == "started":
                self.group = event["group"]
            elif event["event"] == "tool":
                self.tool_runs += 1
            else:
                self.ending = Ending(**event)


@dataclass
class Session:
    """Several threads may start runs at once."""

    control: socket.socket
    harness: Supervised
    is_closing: bool = False

    def wait_for_import(self) -> None:
        self.control.settimeout(limits.IMPORT_SECONDS)
        try:
            ready = self.control.recv(1)
        except TimeoutError:
            raise DriverError(f"its imports took over {limits.IMPORT_SECONDS:g} s") from None
        if not ready:
            self.harness.output.drain()
            cause = self.harness.output.text().rpartition("\n")[2][-_CAUSE_LENGTH:].strip()
            raise DriverError(f"it cannot be imported: {cause or 'the process ended'}")

    def run(self, scenario: Scenario, bench: Bench) -> Report:
        """Follow one run until it ends, reaches the backstop or falls silent."""
        case = {
            "url": bench.url,
            "limit": scenario.limit,
            "nested": scenario.nested,
            "path": scenario.path or "invoke",
            "with_config": scenario.with_config,
        }
        job = {"case": case, "addresses": _addresses(bench.url), "tool": scenario.tool}
        report = Report(time.monotonic())
        with self._fork(job) as channel:
            while not self._is_over(report, scenario, bench):
                report.listen(channel)
            if bench.reached_backstop.is_set():
                # The last tool run may still be on its way.
                report.listen(channel)
            # macOS refuses to signal a group that holds only zombies.
            with suppress(ProcessLookupError, PermissionError):
                if report.group:
                    os.killpg(report.group, signal.SIGKILL)
        return report

    def _fork(self, job: dict[str, Any]) -> socket.socket:
        ours, theirs = socket.socketpair()
        # If the harness has died, the channel reads as closed, which is reported.
        with theirs, suppress(OSError):
            ours.sendall(json.dumps(job).encode() + b"\n")
            socket.send_fds(self.control, [b"."], [theirs.fileno()])
        ours.settimeout(_POLL_SECONDS)
        return ours

    def _is_over(self, report: Report, scenario: Scenario, bench: Bench) -> bool:
        if report.ending.event != "hung" or bench.reached_backstop.is_set():
            return True
        hanging = scenario.tool == "hangs" and report.tool_runs
        patience = limits.HANGING_TOOL_SECONDS if hanging else limits.SILENCE_SECONDS
        silence = time.monotonic() - max(report.heard, bench.last_request)
        return silence > patience or self.is_closing


@contextmanager
def open_session(python: Path, driver: Driver) -> Iterator[Session]:
    control, theirs = socket.socketpair()
    with (
        control,
        theirs,
        socket.socket() as unanswered,
        tempfile.TemporaryDirectory(prefix="probe-", ignore_cleanup_errors=True) as home,
    ):
        # Until a run has its bench, the model's address is a port of ours that refuses.
        unanswered.bind(("127.0.0.1", 0))
        env = _variables(python, home, f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1")
        # A copy in UTF-8, as Python cannot run every encoding in which a file may be saved.
        source = Path(home, "driver.py")
        source.write_text(driver.source, encoding="utf-8-sig")
        argv = [str(python), "-I", str(_HARNESS), str(source), str(theirs.fileno())]
        with closing(Supervised(argv, env, keep=[theirs.fileno()], scratch=home)) as harness:
            theirs.close()
            session = Session(control, harness)
            try:
                yield session
            finally:
                session.is_closing = True


def _variables(python: Path, home: str, url: str) -> dict[str, str]:
    """All that the child gets: nothing is inherited, so no key of the user's can be."""
    return {
        "PATH": f"{python.parent}{os.pathsep}{os.defpath}",
        "HOME": home,
        "TMPDIR": home,
        "LANG": "C.UTF-8",
        # On macOS, asking the system for its proxies crashes a forked process.
        "no_proxy": "*",
        **_addresses(url),
        **dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GOOGLE_API_KEY"), DUMMY_KEY),
        **TELEMETRY_OFF,
        # Not for a user's program: it also stops calls to hosted models, before they can be seen.
        "HF_HUB_OFFLINE": "1",
    }


def _addresses(url: str) -> dict[str, str]:
    return {
        # Older clients read the second name.
        **dict.fromkeys(("OPENAI_BASE_URL", "OPENAI_API_BASE"), url),
        # These clients add the API's version themselves.
        **dict.fromkeys(("ANTHROPIC_BASE_URL", "GOOGLE_GEMINI_BASE_URL"), url.removesuffix("/v1")),
    }
