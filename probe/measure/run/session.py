"""One driver's harness process, and the runs that are forked from it."""

import json
import os
import socket
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from probe import limits
from probe.errors import ProbeError
from probe.measure.bench.scenarios import Scenario
from probe.measure.bench.server import Bench
from probe.measure.run.driver_files import Driver
from probe.measure.run.process import child, end_group, last_line
from probe.measure.run.providers import DUMMY_KEY, TELEMETRY_OFF

_HARNESS = Path(__file__).with_name("harness.py")
_POLL_SECONDS = 0.02

Event = dict[str, Any]


class DriverError(ProbeError):
    """A driver gave no measurement."""


@dataclass
class Report:
    """What a run has told of itself."""

    heard: float
    group: int | None = None
    tool_runs: int = 0
    ending: Event | None = None
    """Its `returned`, `raised` or `broken` event."""
    closed: bool = False
    unread: bytes = b""

    def listen(self, channel: socket.socket) -> None:
        try:
            received = channel.recv(65536)
        except TimeoutError:
            return
        except OSError:
            received = b""
        self.closed, self.heard = not received, time.monotonic()
        *lines, self.unread = (self.unread + received).split(b"\n")
        for event in map(json.loads, lines):
            if event["event"] == "started":
                self.group = event["group"]
            elif event["event"] == "tool":
                self.tool_runs += 1
            else:
                self.ending = event


class Session:
    """Several threads may start runs at once."""

    def __init__(self, control: socket.socket, folder: Path, output: IO[bytes]) -> None:
        self._control = control
        self._folder = folder
        self._output = output
        self.closing = threading.Event()

    def wait_for_import(self) -> None:
        self._control.settimeout(limits.IMPORT_SECONDS)
        try:
            ready = self._control.recv(1)
        except TimeoutError:
            raise DriverError(f"its imports took over {limits.IMPORT_SECONDS:g} s") from None
        if not ready:
            cause = last_line(self._output) or "the process ended"
            raise DriverError(f"it cannot be imported: {cause}")

    def run(self, scenario: Scenario, bench: Bench) -> Report:
        """Follow one run until it ends, reaches the backstop or falls silent."""
        case = {
            "url": bench.url,
            "limit": scenario.limit,
            "nested": scenario.nested,
            "path": scenario.path or "invoke",
            "with_config": scenario.with_config,
        }
        job = {
            "case": case,
            "addresses": _addresses(bench.url),
            "home": tempfile.mkdtemp(dir=self._folder),
            "tool": scenario.tool,
        }
        report = Report(time.monotonic())
        with self._fork(job) as channel:
            try:
                while not self._is_over(report, scenario, bench):
                    report.listen(channel)
                if bench.reached_backstop.is_set():
                    # The last tool run may still be on its way.
                    report.listen(channel)
            finally:
                if report.group:
                    end_group(report.group)
        return report

    def _fork(self, job: Event) -> socket.socket:
        ours, theirs = socket.socketpair()
        # If the harness has died, the channel reads as closed, which is reported.
        with theirs, suppress(OSError):
            ours.sendall(json.dumps(job).encode() + b"\n")
            socket.send_fds(self._control, [b"."], [theirs.fileno()])
        ours.settimeout(_POLL_SECONDS)
        return ours

    def _is_over(self, report: Report, scenario: Scenario, bench: Bench) -> bool:
        if report.ending or report.closed or bench.reached_backstop.is_set():
            return True
        hanging = scenario.tool == "hangs" and report.tool_runs
        patience = limits.HANGING_TOOL_SECONDS if hanging else limits.SILENCE_SECONDS
        silence = time.monotonic() - max(report.heard, bench.last_request)
        return silence > patience or self.closing.is_set()


@contextmanager
def open_session(python: Path, driver: Driver) -> Iterator[Session]:
    control, theirs = socket.socketpair()
    with (
        control,
        theirs,
        socket.socket() as unanswered,
        tempfile.TemporaryDirectory(prefix="probe-", ignore_cleanup_errors=True) as home,
        tempfile.TemporaryFile() as output,
    ):
        # Until a run has its bench, the model's address is a port of ours that refuses.
        unanswered.bind(("127.0.0.1", 0))
        env = _variables(python, home, f"http://127.0.0.1:{unanswered.getsockname()[1]}/v1")
        # A copy in UTF-8, as Python cannot run every encoding in which a file may be saved.
        source = Path(home, "driver.py")
        source.write_text(driver.source, encoding="utf-8-sig")
        argv = [str(python), "-I", str(_HARNESS), str(source), str(theirs.fileno())]
        with child(argv, env=env, cwd=Path(home), output=output, keep=[theirs.fileno()]):
            theirs.close()
            session = Session(control, Path(home), output)
            try:
                yield session
            finally:
                session.closing.set()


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
