"""Finding a lock, and telling its format from its content: a copy can have any name."""

import json
import os
import re
import tomllib
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from probe.errors import InputError
from probe.files import STDIN, read_stdin, read_text, refuse_conflict_marks
from probe.locks import pins
from probe.locks.pins import Lock

NAMES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "requirements.txt")
_OTHERS = ("pylock.*.toml", "requirements*.txt", "requirements*.lock")
_LOOSE = ("requirements.in", "pyproject.toml")
DASH = Path("-")

# The first line that says anything tells the format. JSON opens with a brace, and TOML with a
# table or `key = value`; no requirement or option of pip's does, though `name=1.0` is a usual slip.
_FIRST_LINE = re.compile(r"^[^\S\n]*+([^\s#].*)", re.MULTILINE)
_STRUCTURED = re.compile(r"""[{\["']|\w[\w.-]*+\s*+=\s*+(["'\[{]|(\d+|true|false)\s*+(#|$))""")

Resolver = Callable[[Lock], Lock]


def find(warn: Callable[[str], None]) -> Path:
    """The lock in the current folder."""
    here = {path.name.lower(): path for path in sorted(Path().iterdir()) if path.is_file()}
    found = [here[name.lower()] for name in NAMES if name.lower() in here]
    if len(found) > 1:
        warn(f"reading {found[0]}, not {', '.join(map(str, found[1:]))}; name a file to choose")
    if found:
        return found[0]
    others = [path for name, path in here.items() if any(map(Path(name).match, _OTHERS))]
    if len(others) == 1:
        return others[0]
    if others:
        raise InputError(f"several files may be the lock ({', '.join(map(str, others))}): name one")
    if "pyproject.toml" in here and "requirements.in" not in here:
        return here["pyproject.toml"]
    hint = ", or pass --resolve for requirements.in" if "requirements.in" in here else ""
    raise InputError(f"there is no lock here ({', '.join(NAMES)}): name a file{hint}")


def find_loose() -> Path:
    """What there is to resolve in the current folder."""
    return next((path for path in map(Path, _LOOSE) if path.is_file()), Path(_LOOSE[0]))


def load(path: Path, resolve: Resolver | None = None) -> Lock:
    """`resolve` turns what a requirements file or a pyproject.toml asks for into exact pins."""
    # The readers are imported late, as a scan that finds no site reads no lock.
    from probe.locks import installed
    from probe.locks.requirements import Requirements

    if path == DASH:
        path, text = STDIN, read_stdin()
    elif os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
        return installed.load(path)
    else:
        text = read_text(path)
    if not text.strip():
        raise InputError(f"{path}: is empty")
    first = _FIRST_LINE.search(text)
    if first and _STRUCTURED.match(first[1]):
        lock = _structured(path, text, resolve)
    else:
        parsed = Requirements(path, text)
        lock = Lock(str(path), tuple(parsed.pins), frozenset(parsed.included))
        lock = resolve(lock) if resolve else lock
    return replace(lock, pins=pins.merge(lock.pins))


def _structured(path: Path, text: str, resolve: Resolver | None) -> Lock:
    from probe.locks import pyproject, structured

    refuse_conflict_marks(path, text)
    is_json = text.lstrip().startswith("{")
    # The text is parsed as it was read, because a pipe cannot be read twice.
    text = text.replace("\xa0", " ")
    try:
        data = json.loads(text) if is_json else tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path}: is not valid {'JSON' if is_json else 'TOML'}: {error}") from None
    try:
        found = structured.from_json(data) if is_json else structured.from_toml(data)
    except KeyError as error:
        raise InputError(f"{path}: a package entry has no {error}; lock it again") from error
    except (AttributeError, TypeError, ValueError) as error:
        raise InputError(f"{path}: has a malformed package entry; lock it again") from error
    if found is not None:
        return Lock(str(path), tuple(found))
    if is_json or not pyproject.is_one(data):
        raise InputError(f"{path}: is not a lock; probe reads {', '.join(NAMES)}, pyproject.toml")
    lock = pyproject.load(str(path), data)
    if resolve:
        return resolve(lock)
    note = f"{path} lists direct dependencies only; --resolve adds what they bring in"
    return replace(lock, notes=(*lock.notes, note))
