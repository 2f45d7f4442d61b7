"""What is known of libraries: the tables in this folder, and look-ups in them."""

import builtins
import re
import sys
import tomllib
from functools import cache, lru_cache
from importlib.resources import files
from typing import Any, NamedTuple


class UnwatchedAgent(NamedTuple):
    package: str
    runs: str
    limit: str


class Repeat(NamedTuple):
    """The setting by which a library asks again within one call."""

    default: int
    keyword: str = ""


def _read(name: str) -> dict[str, Any]:
    return tomllib.loads((files(__package__) / name).read_text("utf-8"))


_TABLES: dict[str, list[str]] = _read("libraries.toml") | _read("models.toml")
_UNWATCHED = [UnwatchedAgent(name, **each) for name, each in _read("unwatched.toml").items()]
REPEATS = {name: Repeat(**each) for name, each in _read("repeats.toml").items()}
_HOOKS: dict[str, list[str]] = _read("hooks.toml")
_SETTINGS = re.compile(r"\.(bind\w*|with_\w+)\(\)")


@cache
def _pattern(table: str) -> re.Pattern[str]:
    return re.compile("|".join(_TABLES[table]))


@lru_cache(maxsize=65536)
def lists(table: str, *names: str) -> bool:
    """Whether any of the names is in that table."""
    return any(map(_pattern(table).fullmatch, names))


@lru_cache(maxsize=65536)
def package_of(name: str) -> str:
    """The model's library that a name is of, or nothing."""
    parts = name.replace("()", "").split(".")
    is_listed = lists("packages", *(".".join(parts[:size]) for size in range(1, 5)))
    return parts[0] if is_listed else ""


def unwatched_agent(*names: str) -> UnwatchedAgent | None:
    """The library whose agent one of the names runs."""
    return next((e for e in _UNWATCHED for name in names if re.fullmatch(e.runs, name)), None)


def hooks(*methods: str) -> list[str]:
    """The methods of a subclass that a library's class runs for any of its own."""
    keys = (key for key in _HOOKS if any(re.fullmatch(key, each) for each in methods))
    return [name for key in keys for name in _HOOKS[key]]


def without_settings(name: str) -> str:
    """`llm.invoke` for `llm.bind_tools().invoke`."""
    return _SETTINGS.sub("", name)


def is_standard(name: str) -> bool:
    """Whether it is Python's own. A name with no dot before its first call is a builtin."""
    top, _, rest = name.partition(".")
    return not rest or top.endswith("()") or top in sys.stdlib_module_names or top in vars(builtins)


def may_resize(name: str) -> bool:
    """Whether a library's function may add to a list that it is handed."""
    only_reads = lists("harmless", name) or lists("readers", name) or package_of(name)
    return lists("mutators", name) or not (only_reads or is_standard(name))
