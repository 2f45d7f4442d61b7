"""Settings from outside the code: variables, and YAML, JSON or TOML files at a known path."""

import json
import os
import tomllib
from pathlib import Path

from probe import limits
from probe.errors import InputError
from probe.files import read_text
from probe.python.index import File, Scope, per_scope
from probe.usage.project.values import Constant, Loaded, Unknown, Value


def overridden(value: Value, variable: str) -> Value:
    """A fallback, which that variable of the environment replaces."""
    return Constant(value.value, variable, value.written) if isinstance(value, Constant) else value


def load(path: Value, loader: File) -> Value:
    """A relative path is tried beside the code first, and then from the working folder."""
    if not (isinstance(path, Constant) and isinstance(path.value, str)) or path.env:
        return Unknown("it is in a file whose path is chosen at run time")
    tried = (os.path.join(each, path.value) for each in (os.path.dirname(loader.path), os.curdir))
    found = next((os.path.abspath(each) for each in tried if os.path.isfile(each)), None)
    if found is None:
        return Unknown(f"it is in {path.value}, which is not there")
    known = _loaded_by(loader.scope)
    if found not in known:
        known[found] = _parsed(Path(found))
    return known[found]


@per_scope
def _loaded_by(_: Scope) -> dict[str, Value]:
    return {}


def part(content: object, file: str) -> Value:
    if isinstance(content, dict | list):
        return Loaded(content, file)
    if content is None or isinstance(content, str | int | float):
        return Constant(content, written=(file, 0))
    return Unknown(f"it is a {type(content).__name__} in {os.path.basename(file)}")


def _parsed(path: Path) -> Value:
    import yaml

    parsers = {".json": json.loads, ".toml": tomllib.loads}
    try:
        if path.stat().st_size > limits.MEMBER_BYTES:
            return Unknown(f"it is in {path.name}, which is too large")
        return part(parsers.get(path.suffix.lower(), yaml.safe_load)(read_text(path)), str(path))
    except (InputError, OSError, ValueError, RecursionError, yaml.YAMLError):
        return Unknown(f"it is in {path.name}, which cannot be read")
