"""Runs inside a framework's environment, so it imports only the standard library.

It imports one driver, which takes seconds, and then forks for each socket that probe sends it.
There a run reads its case, and writes a dot for each tool run and then its ending, in JSON.
"""

import asyncio
import contextlib
import gc
import ipaddress
import json
import os
import runpy
import signal
import socket
import sys
import tempfile
import threading
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

TOOL_OUTPUT = "Nothing was found in the archive."
TOOL_FAILURE = "The archive is closed."

_SENDING = ("socket.connect", "socket.sendto", "socket.sendmsg")
_RESOLVING = ("socket.getaddrinfo", "socket.gethostbyname", "socket.gethostbyaddr")


@dataclass(frozen=True)
class Case:
    """What a driver is given."""

    url: str
    """The scripted model's address. The SDKs also find it in their variables."""
    limit: int | None
    """The limit to set, or None for the framework's default."""
    nested: bool
    """Whether to put an inner cycle inside the loop."""
    lookup: Callable[[str], str]
    """The tool. It counts its runs, and fails or hangs where the scenario says so."""
    model: str = "gpt-4o-mini"
    task: str = "Find the answer."
    path: str = "invoke"
    """How to call the agent."""
    with_config: bool = False
    """Whether to bind the limit to the agent beforehand, and not give it to the call."""

    def limit_as(self, keyword: str) -> dict[str, int]:
        """The limit as a keyword argument, or none, so that the framework's default holds."""
        return {} if self.limit is None else {keyword: self.limit}

    def maybe_nested(self, agent: Callable[[Callable[[str], str], str], Any]) -> Any:
        """Give the task to `agent(tool, question)`. Nested, its tool runs the same agent."""

        def delegate(query: str) -> str:
            """Ask another agent."""
            return str(agent(self.lookup, query))

        return agent(delegate if self.nested else self.lookup, self.task)

    def call(self, runnable: Any, given: Any, config: dict[str, int]) -> Any:
        """Call a LangChain runnable by this case's path, and give its last output."""
        if self.with_config:
            runnable, config = runnable.with_config(config), {}

        async def last_event() -> Any:
            return [each async for each in runnable.astream_events(given, config, version="v2")][-1]

        paths: dict[str, Callable[[], Any]] = {
            "invoke": lambda: runnable.invoke(given, config),
            "stream": lambda: list(runnable.stream(given, config, stream_mode="values"))[-1],
            "astream_events": lambda: asyncio.run(last_event())["data"]["output"],
            "batch": lambda: runnable.batch([given], config)[0],
            "pipe": lambda: (runnable | (lambda result: result)).invoke(given, config),
        }
        return paths[self.path]()


def is_loopback(host: str | bytes | None) -> bool:
    name = host.decode(errors="replace") if isinstance(host, bytes) else host
    with contextlib.suppress(ValueError):
        return name is None or name.lower() == "localhost" or ipaddress.ip_address(name).is_loopback
    return False


def guard(event: str, arguments: tuple[Any, ...]) -> None:
    """An audit hook that refuses connections and name look-ups beyond loopback."""
    if event in _RESOLVING:
        host = arguments[0]
    elif event in _SENDING and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    else:
        return
    if not is_loopback(host):
        raise ConnectionRefusedError(f"probe verify allows only loopback, not {host!r}")


def _tool(behaviour: str, channel: socket.socket) -> Callable[[str], str]:
    def lookup(query: str) -> str:
        """Look something up.

        Args:
            query: What to look for.
        """
        channel.sendall(b".")
        if behaviour == "fails":
            raise RuntimeError(TOOL_FAILURE)
        if behaviour == "hangs":
            threading.Event().wait()
        return TOOL_OUTPUT

    return lookup


def _end_with(channel: socket.socket) -> None:
    """End this process group once probe lets go of the channel, even if probe was killed."""
    try:
        channel.recv(1)
    finally:
        os.killpg(0, signal.SIGKILL)


def _is_drivers_fault(error: BaseException, driver: str) -> bool:
    """Whether the driver, or its case, used a name or an argument that this release lacks."""
    codes = [frame.f_code for frame, _ in traceback.walk_tb(error.__traceback__)]
    files = [code.co_filename for code in codes if code.co_name != "__getattr__"]
    mistakes = (AttributeError, ImportError, NameError, TypeError)
    return isinstance(error, mistakes) and files[-1] in (driver, __file__)


def overflowed(error: BaseException | None) -> bool:
    """Whether Python's stack ran out. A subclass of its error is a framework's own limit."""
    seen = set()
    while error is not None and id(error) not in seen:
        if type(error) is RecursionError:
            return True
        seen.add(id(error))
        error = error.__cause__ or error.__context__
    return False


def _perform(run: Callable[[Case], Any], driver: str, channel: socket.socket) -> None:
    case, variables, tool = json.loads(channel.makefile().readline())
    watcher = threading.Thread(target=_end_with, args=(channel,), daemon=True)
    watcher.start()
    os.environ.update(variables, HOME=tempfile.mkdtemp())
    os.chdir(os.environ["HOME"])
    try:
        result = run(Case(**case, lookup=_tool(tool, channel)))
        text, reason = result if isinstance(result, tuple) else (result, None)
        ending = {"ended": "returned", "text": str(text or ""), "reason": str(reason or "") or None}
    except BaseException as error:
        ended = "broken" if _is_drivers_fault(error, driver) else "raised"
        ending = {"ended": ended, "exception": type(error).__name__, "text": str(error)}
        ending["cause"] = "stack-overflow" if overflowed(error) else None
    channel.sendall(json.dumps(ending).encode() + b"\n")
    watcher.join()


def main(driver: str, descriptor: str) -> None:
    sys.addaudithook(guard)
    control = socket.socket(fileno=int(descriptor))
    control.set_inheritable(False)
    run = runpy.run_path(driver)["run"]
    # The collector would otherwise walk, and so copy, every imported object in every fork.
    gc.freeze()
    control.sendall(b".")
    while received := socket.recv_fds(control, 1, 1)[1]:
        with socket.socket(fileno=received[0]) as channel:
            channel.set_inheritable(False)
            if os.fork() == 0:
                try:
                    os.setsid()
                    control.close()
                    _perform(run, driver, channel)
                except BaseException:
                    traceback.print_exc()
                finally:
                    os._exit(1)


if __name__ == "__main__":
    main(*sys.argv[1:])
