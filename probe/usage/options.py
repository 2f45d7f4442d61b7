"""A scan's options: the arguments, or else `[tool.probe]` in pyproject.toml."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, get_args

from probe.errors import InputError, unknown
from probe.files import read_text, read_toml
from probe.project_files import enclosing
from probe.usage.paths import shown
from probe.usage.results import Rule

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

MAX_CALLS = 500
_MENTION = re.compile(r"""\btool["']?\s*\.\s*["']?probe\b|^\s*probe\s*[=.]""", re.MULTILINE)
_KEYS: dict[str, type[Any]] = {
    "max-calls": int,
    "strict": bool,
    "lock": str,
    "baseline": str,
    "exclude": list,
    "ignore": list,
    "tool-calls": int,
    "model-calls": list,
    "waits": list,
}
_KINDS = {bool: "true or false", int: "a whole number", str: "text", list: "a list of texts"}


@dataclass(frozen=True)
class ScanOptions:
    max_calls: int | None = None
    """Where it is given, it holds the entries too. Otherwise `MAX_CALLS` holds the sites."""
    strict: bool = False
    lock: str = ""
    baseline: str = ""
    exclude: tuple[str, ...] = ()
    """Patterns as in .gitignore, relative to `folder`."""
    ignore: tuple[str, ...] = ()
    """Rules that are no findings."""
    tool_calls: int = 1
    """In one reply."""
    model_calls: tuple[str, ...] = ()
    waits: tuple[str, ...] = ()
    """The dotted names of calls that reach a model, and that wait for a person or an event."""
    explain: bool = False
    folder: Path | None = None
    """That of the pyproject.toml which gave them."""

    def included(self, paths: Iterable[str]) -> list[str]:
        """Those that `exclude` leaves. Its patterns say nothing of a path outside `folder`."""
        if not self.exclude:
            return list(paths)
        spec, base = _patterns(self.exclude), os.path.join(str(self.folder), "")

        def is_excluded(path: str) -> bool:
            slash = "/" if os.path.isdir(path) else ""
            return path.startswith(base) and spec.match_file(path.removeprefix(base) + slash)

        return [path for path in paths if not is_excluded(path)]


def _patterns(lines: Sequence[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise InputError(f"exclude: {error}") from error


def load(named: Sequence[Path]) -> ScanOptions:
    """From the nearest pyproject.toml that has the table, and is above all that is named."""
    chains = [enclosing(each if each.is_dir() else each.parent) for each in named]
    for folder in (each for each in chains[0] if all(each in chain for chain in chains)):
        path = folder / "pyproject.toml"
        if (table := _table(path)) is None:
            continue
        try:
            if not isinstance(table, dict):
                raise InputError("must be a table")
            given = dict(_option(key, value, folder) for key, value in table.items())
        except InputError as error:
            raise InputError(f"{shown(str(path))}: [tool.probe]: {error}") from None
        return ScanOptions(**given, folder=folder)
    return ScanOptions()


def _table(path: Path) -> object:
    # A mistake in a file without the table is no reason not to scan.
    if not (os.path.isfile(path) and _MENTION.search(read_text(path))):
        return None
    tool = read_toml(path).get("tool")
    return tool.get("probe") if isinstance(tool, dict) else None


def _option(key: str, value: Any, folder: Path) -> tuple[str, Any]:
    name = key.lower().replace("_", "-")
    if name not in _KEYS:
        raise InputError(unknown("key", key, _KEYS))
    kind = _KEYS[name]
    if kind is list and isinstance(value, str):
        value = [value]
    has_stray = isinstance(value, list) and not all(isinstance(each, str) for each in value)
    if has_stray or type(value) is not kind:
        raise InputError(f"{key} must be {_KINDS[kind]}")
    return name.replace("-", "_"), _checked(name, value, folder)


def _checked(name: str, value: Any, folder: Path) -> Any:
    if name in ("max-calls", "tool-calls") and value < 1:
        raise InputError(f"{name} must be at least 1")
    if name == "ignore":
        value = [each.lower() for each in value]
        if stray := [each for each in value if each not in get_args(Rule)]:
            raise InputError(f"{name}: {unknown('rule', stray[0], get_args(Rule))}")
    if name == "exclude":
        _patterns(value)
    if name in ("model-calls", "waits"):
        for each in value:
            if not all(map(str.isidentifier, each.split("."))):
                raise InputError(f'{name}: "{each}" is no dotted name, such as "acme.llm.ask"')
    if name in ("lock", "baseline") and value:
        return shown(str(folder / value))
    return tuple(value) if isinstance(value, list) else value
