"""A ledger of claims, in TOML or JSON."""

import math
import re
from pathlib import Path
from typing import Any

from probe.claims.statements import Statement
from probe.errors import InputError, unknown
from probe.files import read_json, read_text, read_toml

_TEXTS = ("id", "text", "package", "version", "fact", "file")
_FLAGS = ("past", "calls")
_KEYS = (*_TEXTS, "value", "line", *_FLAGS)
_HEADER = re.compile(r"""\s*\[\[\s*["']?claims?["']?\s*\]\]""", re.IGNORECASE)
_JSON_TOKEN = re.compile(r'"(?:[^"\\]|\\.)*"|[\[\]{}\n]|[^\s\[\]{},:"]+')


def load_toml(path: Path) -> list[Statement]:
    entries = _entries(path, read_toml(path), "start every claim with [[claim]]")
    lines = [n for n, row in enumerate(read_text(path).split("\n"), 1) if _HEADER.match(row)]
    if len(lines) != len(entries):
        lines = [1] * len(entries)
    return [_statement(entry, line) for entry, line in zip(entries, lines, strict=True)]


def load_json(path: Path) -> list[Statement]:
    data, advice = read_json(path), 'write {"claims": [...]}, or a list of claims'
    if not isinstance(data, dict | list):
        raise InputError(f"{path}:1: is not a ledger: {advice}")
    entries = data if isinstance(data, list) else _entries(path, data, advice)
    lines = _json_lines(read_text(path), depth=1 if isinstance(data, list) else 2)
    return [_statement(entry, line) for entry, line in zip(entries, lines, strict=True)]


def _entries(path: Path, data: dict[str, Any], advice: str) -> list[Any]:
    entries: list[Any] = []
    for key, value in data.items():
        if key.lower() in ("claim", "claims") and isinstance(value, list) and not entries:
            entries = value
        elif (key.lower(), value) != ("format", 1):
            raise InputError(f'{path}:1: unexpected "{key}": {advice}')
    return entries


def _json_lines(text: str, depth: int) -> list[int]:
    """The line on which each value at this depth starts, which `json` does not tell."""
    lines, line, level = [], 1, 0
    for token in _JSON_TOKEN.findall(text):
        if token == "\n":
            line += 1
        elif token in ("]", "}"):
            level -= 1
        else:
            if level == depth:
                lines.append(line)
            level += token in ("[", "{")
    return lines


def _statement(given: object, line: int) -> Statement:
    if not isinstance(given, dict):
        return Statement(line=line, problem="a claim must be a table of keys and values")
    entry: dict[str, Any] = {
        k.strip().lower(): v.strip() if isinstance(v, str) else v for k, v in given.items()
    }
    if len(entry) < len(given):
        return Statement(line=line, problem="a key is given twice")
    # JSON's null is None as a value, and leaves any other key out.
    entry = {k: v for k, v in entry.items() if v is not None or k == "value" or k not in _KEYS}
    if problem := _problem(entry):
        return Statement(line=line, problem=problem)
    version, value = entry.get("version"), entry["value"]
    return Statement(
        line=line,
        id=entry.get("id"),
        target=entry["package"] + ("" if version is None else f"=={version}"),
        fact=entry["fact"],
        written=value if isinstance(value, str) else None,
        value=sorted(value) if isinstance(value, list) else value,
        file=entry.get("file"),
        file_line=entry.get("line"),
        past=entry.get("past", False),
        calls=entry.get("calls", False),
    )


def _problem(entry: dict[str, Any]) -> str | None:
    for key, value in entry.items():
        if key not in _KEYS:
            return unknown("key", key, _KEYS)
        if key in _TEXTS and not isinstance(value, str):
            return f'"{key}" must be in quotes'
        if key in _FLAGS and not isinstance(value, bool):
            return f'"{key}" must be true or false, without quotes'
    if missing := [key for key in ("package", "fact", "value") if key not in entry]:
        return f'the claim has no "{missing[0]}"'
    if type(entry.get("line", 1)) is not int:
        return '"line" must be a whole number, without quotes'
    value = entry["value"]
    is_names = isinstance(value, list) and all(isinstance(each, str) for each in value)
    is_float = isinstance(value, float) and math.isfinite(value)
    if not (is_names or is_float or isinstance(value, int | str | None)):
        return '"value" must be a number, a string, true, false or a list of class names'
    return None
