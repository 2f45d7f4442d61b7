"""The end of what a program prints."""

import os
import re
import threading
import time
from collections import deque
from contextlib import suppress
from typing import Self

from probe import limits

_KEPT_BYTES = 65_536
_DRAIN_SECONDS = 0.5
_COLOUR = re.compile(r"\x1b\[[\d;]*m")
_NODE_TRAILER = re.compile(r"Node\.js v[\d.]+")
_PYTHON_ERROR = re.compile(r"^Traceback \(most recent call last\):\n((?:[ \t].*\n)*)(\S.*)", re.M)
_GROUP_MARGIN = re.compile(r"^ +\| ", re.M)
# What Python, Node.js and Go say of a programmer's slip, with or without its class.
_SLIP = re.compile(
    r"^(Index|Key|Type|Attribute|Name|UnboundLocal|ZeroDivision|Overflow|Memory|Reference)"
    r"Error\b.*|.*(maximum recursion depth|Maximum call stack|index out of range|runtime error:).*",
    re.M,
)
_NODE_ERROR = re.compile(r"^([\w$]*(?:Error|Exception)\b[^:\n]*: .*)", re.M)


class Output:
    """A pipe, which unlike a file cannot fill a disk, and shows when its last writer has gone."""

    def __enter__(self) -> Self:
        self._chunks: deque[tuple[float, bytes]] = deque()
        source, self.descriptor = os.pipe()
        self._is_ours = True
        self._reader = threading.Thread(target=self._read, args=(source,), daemon=True)
        self._reader.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.let_go()
        self._reader.join(_DRAIN_SECONDS)

    def let_go(self) -> None:
        """Call it once the program has its own copy."""
        if self._is_ours:
            self._is_ours = False
            os.close(self.descriptor)

    @property
    def has_writer(self) -> bool:
        return self._reader.is_alive()

    def _read(self, source: int) -> None:
        with open(source, "rb", buffering=0) as pipe, suppress(OSError):
            size = 0
            while more := pipe.read(_KEPT_BYTES):
                self._chunks.append((time.monotonic(), more))
                size += len(more)
                while size - len(self._chunks[0][1]) > _KEPT_BYTES:
                    size -= len(self._chunks.popleft()[1])

    def _lines(self, since: float = 0) -> list[str]:
        kept = b"".join(chunk for at, chunk in self._chunks.copy() if at >= since)
        text = _COLOUR.sub("", kept.decode(errors="replace"))
        return [line.rstrip() for line in text.splitlines() if line.strip()]

    @property
    def last_line(self) -> str | None:
        """After an error, Node.js ends with a stack and its own version, which say nothing."""
        last = ["", *self._lines()][-1]
        return (_NODE_TRAILER.fullmatch(last) and self.error) or _short(last) or None

    @property
    def error(self) -> str | None:
        """The first line of the last error that Python or Node.js printed."""
        text = "\n".join(self._lines())
        found = [error for _, error in _PYTHON_ERROR.findall(text)] or _NODE_ERROR.findall(text)
        return _short(found[-1]) if found else None

    def crash(self, since: float) -> str | None:
        """An error that no `raise` or `assert` threw, or a slip that was caught or wrapped."""
        text = _GROUP_MARGIN.sub("", "\n".join(self._lines(since)))
        if slip := _SLIP.search(text):
            return _short(slip[0])
        for stack, error in _PYTHON_ERROR.findall(text)[-1:]:
            # Under the innermost frame's place stands its code, unless the source is not at hand.
            code = stack.rpartition('File "')[2].split("\n")[1]
            if code and not re.search(r"\b(raise|assert)\b", code):
                return _short(error)
        return None


def _short(line: str) -> str:
    line = line.strip()
    return line if len(line) <= limits.RETURNED_LENGTH else f"{line[: limits.RETURNED_LENGTH]}..."
