"""The one way between the model and JSON."""

import json
from dataclasses import MISSING, Field, fields, is_dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 1


def plain(item: object) -> Any:
    """Dictionaries, lists and scalars. Optional fields that are unset are left out."""
    if is_dataclass(item) and not isinstance(item, type):
        shown = [field.name for field in fields(item) if _is_shown(item, field)]
        return {name: plain(getattr(item, name)) for name in shown}
    if isinstance(item, dict):
        return {key: plain(value) for key, value in item.items()}
    if isinstance(item, list | tuple):
        return [plain(value) for value in item]
    return item


def _is_shown(item: object, field: Field[Any]) -> bool:
    if field.default is MISSING:
        return True
    if field.name == "value":
        # A default of None is a value like any other.
        return getattr(item, "status", "found") == "found"
    value = getattr(item, field.name)
    return not (value is field.default and value in (None, False))


def document(item: object) -> dict[str, Any]:
    """A result or a stored file, as its JSON document."""
    return {"format": FORMAT, **plain(item)}


def dumps(data: object, *, width: int = 100) -> str:
    """JSON in which whatever fits on a line takes one, so that a git diff stays small."""
    return _dump(data, "", width) + "\n"


def _dump(data: object, indent: str, width: int) -> str:
    flat = json.dumps(data, allow_nan=False)
    if not isinstance(data, dict | list) or not data:
        return flat
    if indent and len(indent) + len(flat) <= width:
        return flat
    inner = indent + "  "
    if isinstance(data, dict):
        rows = [f"{json.dumps(key)}: {_dump(value, inner, width)}" for key, value in data.items()]
    else:
        rows = [_dump(value, inner, width) for value in data]
    return f"{flat[0]}\n{inner}" + f",\n{inner}".join(rows) + f"\n{indent}{flat[-1]}"


@cache
def adapter(shape: Any) -> "TypeAdapter[Any]":
    """The way back from JSON. A worker never takes it, and so never imports pydantic."""
    from pydantic import TypeAdapter

    return TypeAdapter(shape)
