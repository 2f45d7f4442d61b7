"""Finding a lock, and telling its format from its content: a copy can have any name."""

import json
import re
import tomllib
from collections.abc import Callable
from pathlib import Path

from probe.errors import InputError
from probe.files import read_text, refuse_conflict_marks
from probe.locks import pins, structured
from probe.locks.pins import Lock, Pin
from probe.locks.requirements import Requirements

NAMES = ("uv.lock", "poetry.lock", "pdm.lock", "Pipfile.lock", "pylock.toml", "requirements.txt")
_OTHERS = ("pylock.*.toml", "requirements*.txt", "requirements*.lock")
_TOML = re.compile(
    r"""^[ \t]*(\[\[?[\w. -]+\]\]?[ \t]*$|[\w-]+[ \t]*=[ \t]*["'\[])""", re.MULTILINE
)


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
    hint = ", or pass --resolve for requirements.in" if "requirements.in" in here else ""
    raise InputError(f"there is no lock here ({', '.join(NAMES)}): name a file{hint}")


def load(path: Path, resolve: Callable[[list[Pin]], list[Pin]] | None = None) -> Lock:
    """`resolve` turns the lines of a requirements file into exact pins."""
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path}: is empty")
    if text.lstrip().startswith("{") or _TOML.search(text):
        return Lock(str(path), pins.merge(_structured(path, text)))
    parsed = Requirements(path, text)
    found = resolve(parsed.pins) if resolve else parsed.pins
    return Lock(str(path), pins.merge(found), frozenset(parsed.included))


def _structured(path: Path, text: str) -> list[Pin]:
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
    if found is None:
        raise InputError(f"{path}: is not a lock; probe reads {', '.join(NAMES)}")
    return found
