"""Looks names up in `libraries.toml` and `models.toml`."""

import re
import sys
import tomllib
from functools import cache, lru_cache
from importlib.resources import files

_TABLES: dict[str, list[str]] = {
    table: entries
    for name in ("libraries.toml", "models.toml")
    for table, entries in tomllib.loads((files(__package__) / name).read_text("utf-8")).items()
}


@cache
def _pattern(table: str) -> re.Pattern[str]:
    return re.compile("|".join(_TABLES[table]))


@lru_cache(maxsize=65536)
def lists(table: str, *names: str) -> bool:
    """Whether any of the names is in that table."""
    return any(map(_pattern(table).fullmatch, names))


def is_standard(name: str) -> bool:
    """Whether it is Python's own. A builtin has no dot before its first call."""
    top, _, rest = name.partition(".")
    return not rest or top.endswith("()") or top in sys.stdlib_module_names
