"""Prints the defaults that importing shows. `bounds` runs it in the measured environment."""

import importlib
import inspect
import json
import math
import os
import pkgutil
import re
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import MagicMock

Found = Iterator[tuple[str, Any]]
_HINT = re.compile(sys.argv[2], re.IGNORECASE)
_LEFT_OUT = re.compile(r"\.(_|tests?\b|testing\b|vendor)")
_FORBIDDEN = ("socket.connect", "socket.bind", "socket.send", "subprocess.", "os.fork", "os.kill")
_FAILED = object()


def _forbid(event: str, _: object) -> None:
    """Constructors are run, and `unshare -n` does not cover local sockets or child processes."""
    if event.startswith(_FORBIDDEN):
        raise PermissionError(event)


def _attempt(action: Callable[[], Any], seconds: int = 2) -> Any:
    with suppress(BaseException):
        signal.alarm(seconds)
        try:
            return action()
        finally:
            signal.alarm(0)
    return _FAILED


def _parameters(symbol: str, callee: Any) -> Found:
    with suppress(TypeError, ValueError):
        for name, each in inspect.signature(callee).parameters.items():
            if each.default is not each.empty and _HINT.search(name):
                yield f"{symbol}({name})", each.default


def _made(cls: type) -> Any:
    """An instance made with no optional argument."""
    taken = inspect.signature(cls).parameters.values()
    named = (each for each in taken if each.kind not in (each.VAR_KEYWORD, each.VAR_POSITIONAL))
    return cls(**{each.name: MagicMock() for each in named if each.default is each.empty})


def _members(symbol: str, cls: type) -> Found:
    made = _attempt(partial(_made, cls))
    holder = cls if made is _FAILED else made
    for name in dir(holder) if type(made) is cls or holder is cls else ():
        own = vars(cls).get(name)
        if name.startswith("_"):
            continue
        if inspect.isfunction(own) or isinstance(own, classmethod | staticmethod):
            yield from _parameters(f"{symbol}.{name}", getattr(cls, name))
        elif _HINT.search(name):
            value = _attempt(partial(getattr, holder, name))
            if not (value is _FAILED or callable(value) or hasattr(value, "__get__")):
                yield f"{symbol}.{name}", value


def _defaults(module: Any) -> Found:
    for name, value in list(vars(module).items()):
        symbol = f"{module.__name__}.{name}"
        if name.startswith("_") or inspect.ismodule(value):
            continue
        if not callable(value) and _HINT.search(name):
            yield symbol, value
        is_code = inspect.isclass(value) or inspect.isfunction(value)
        if (is_code and value.__module__ == getattr(module, "__name__", "")) or (
            is_code and value.__module__.startswith(f"{module.__name__}._")
        ):
            yield from _parameters(symbol, value)
            yield from _members(symbol, value) if inspect.isclass(value) else ()


def _shown(value: object) -> object:
    is_plain = type(value) in (int, str, bool, type(None))
    return value if is_plain or (type(value) is float and math.isfinite(value)) else ["object"]


def main(output: str, top: str) -> None:
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    package = importlib.import_module(top)
    sys.addaudithook(_forbid)
    inner = pkgutil.walk_packages(package.__path__, f"{top}.", onerror=lambda _: None)
    names = [top, *(each.name for each in inner if not _LEFT_OUT.search(each.name))]
    modules = [_attempt(partial(importlib.import_module, name), 30) for name in names]
    found = [pair for each in modules if each is not _FAILED for pair in _defaults(each)]
    Path(output).write_text(json.dumps({symbol: _shown(value) for symbol, value in found}))
    os._exit(0)  # Some constructors start threads.


main(sys.argv[1], sys.argv[3])
