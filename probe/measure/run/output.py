"""The end of what a program prints."""

import re
import threading
import time
from collections import deque
from contextlib import suppress
from typing import IO

from probe import limits

_KEPT_LINES, _LINE_BYTES = 1000, 1000
_DRAIN_SECONDS = 0.5
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
# A warning about probe's own dummies. With an empty token, older SDKs send an illegal header.
_BOTH_KEYS = "ANTHROPIC_API_KEY and ANTHROPIC_AUTH_TOKEN are both set"
# An error may start on a line that a progress bar, or a streamed reply, has left unfinished.
_PYTHON_ERROR = re.compile(r"Traceback \(most recent call last\):\n((?:[ \t].*\n)*)(\S.*)")
_GROUP_MARGIN = re.compile(r"^ +\| ", re.M)
OVERFLOW = re.compile("maximum recursion depth|Maximum call stack")
# What Python, Node.js and Go say of a programmer's slip, with or without its class.
_SLIP = re.compile(
    r"^(Index|Key|Type|Attribute|Name|UnboundLocal|ZeroDivision|Overflow|Memory|Reference)Error\b.*"
    rf"|^.*({OVERFLOW.pattern}|index out of range|pop from (an )?empty"
    r"|object (has no attribute|is not)|division by zero|No such file|no such file|invalid literal"
    r"|Cannot read properties|is not (a function|defined)|runtime error:).*",
    re.M,
)
# Node.js starts an uncaught error with its place, that line of code and a caret.
_NODE_THROW = re.compile(r"^(.+):\d+\n(.*)\n *\^+\n(.*)", re.M)
_STANDARD_LIBRARY = re.compile(r"node:|^<frozen|/lib/python[\d.]+/(?!\w+-packages)")
_NODE_ERROR = re.compile(r"^([\w$]*(?:Error|Exception)\b[^:\n]*: .*)", re.M)


class Output:
    """A pipe, which unlike a file cannot fill a disk, and shows when its last writer has gone."""

    def __init__(self, pipe: IO[bytes]) -> None:
        self._lines: deque[tuple[float, bytes]] = deque(maxlen=_KEPT_LINES)
        self._reader = threading.Thread(target=self._read, args=(pipe,), daemon=True)
        self._reader.start()

    def drain(self) -> None:
        self._reader.join(_DRAIN_SECONDS)

    @property
    def has_writer(self) -> bool:
        return self._reader.is_alive()

    def _read(self, pipe: IO[bytes]) -> None:
        with pipe, suppress(OSError):
            while line := pipe.readline(_LINE_BYTES):
                self._lines.append((time.monotonic(), line))

    def text(self, since: float = 0) -> str:
        kept = b"".join(line for at, line in self._lines.copy() if at >= since)
        lines = _COLOUR.sub("", kept.decode(errors="replace")).splitlines()
        return "\n".join(line.rstrip() for line in lines if line.strip() and _BOTH_KEYS not in line)

    @property
    def last_line(self) -> str | None:
        """After an error, Node.js ends with a stack and its own version, which say nothing."""
        last = self.text().rpartition("\n")[2]
        return (last.startswith("Node.js v") and self.error) or _short(last) or None

    @property
    def error(self) -> str | None:
        """The first line of the last error that Python or Node.js printed."""
        text = self.text()
        found = [error for _, error in _PYTHON_ERROR.findall(text)] or _NODE_ERROR.findall(text)
        return _short(found[-1]) if found else None

    def crash(self, since: float, status: int) -> str | None:
        """An error that neither the program nor a package threw on purpose, caught or not."""
        last = self.text(since)
        text = _GROUP_MARGIN.sub("", last)
        thrown = _NODE_THROW.findall(text)
        for stack, error in _PYTHON_ERROR.findall(text):
            place, code, *_ = (stack.rpartition('File "')[2] + "\n").split("\n")
            thrown.append((place, code, error))
        # It only passes on a child's status, and the child's own error comes before it.
        thrown = [e for at, e in enumerate(thrown) if not (at and "CalledProcessError" in e[2])]
        found = [slip[0] for slip in _SLIP.finditer(text)]
        for place, code, error in thrown[-1:]:
            # Without its source, a frame shows no code.
            is_meant = not code or re.search(r"\b(raise|assert|throw)\b", code)
            found += [] if is_meant and not _STANDARD_LIBRARY.search(place) else [error]
        # An error that it had logged and lived through before is not what ended it well.
        earlier = "" if status else self.text().removesuffix(last)
        return next((_short(each) for each in found if not _was_logged(each, earlier)), None)


def _was_logged(error: str, earlier: str) -> bool:
    """Its numbers and names differ from one time to the next, and its class does not."""
    start = error.partition(":")[0] if re.match(r"[\w.]+Error\b", error) else error
    return start in earlier


def _short(line: str) -> str:
    line = line.strip()
    return line if len(line) <= limits.RETURNED_LENGTH else f"{line[: limits.RETURNED_LENGTH]}..."
