"""Reading the JSON files that probe stores, whatever happened to them since."""

import json
from contextlib import suppress
from datetime import UTC, date, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from probe.errors import InputError, StoreError
from probe.files import read_text, refuse_conflict_marks
from probe.model.encoding import FORMAT

if TYPE_CHECKING:
    from pydantic import TypeAdapter

T = TypeVar("T")


def load(path: Path, model: type[T]) -> T:
    try:
        text = read_text(path)
        refuse_conflict_marks(path, text)
    except InputError as error:
        raise StoreError(str(error)) from error
    if not text.strip():
        raise damaged(path, "is empty")
    return parse(path, text, model)


def parse(path: Path, text: str, model: type[T]) -> T:
    from pydantic import ValidationError

    try:
        body = json.dumps(_body(path, json.loads(text, object_pairs_hook=_unique)))
    except (ValueError, RecursionError) as error:
        raise damaged(path, f"is not valid JSON: {error}") from error
    try:
        parsed: T = _adapter(model).validate_json(body)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(part) for part in first["loc"])
        cause = "unknown key" if first["type"].startswith("unexpected") else first["msg"]
        raise damaged(path, f"{where}: {cause}" if where else cause) from error
    return parsed


def damaged(path: Path, cause: str) -> StoreError:
    return StoreError(f"{path}: {cause}; restore the file, or delete it and run `probe snapshot`")


def today() -> str:
    """In UTC, as every stored or published day is written."""
    return datetime.now(UTC).date().isoformat()


def check_day(day: str | None) -> None:
    """Raise ValueError unless it is written as probe writes days, which are compared as text."""
    with suppress(ValueError):
        if day is None or date.fromisoformat(day).isoformat() == day:
            return
    raise ValueError(f'"{day}" is not a day written as YYYY-MM-DD')


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'"{key}" is given twice')
        found[key] = value
    return found


def _body(path: Path, data: object) -> dict[str, Any]:
    if not isinstance(data, dict):
        raise damaged(path, "is not a JSON object")
    if "format" not in data:
        raise damaged(path, f'lacks "format": {FORMAT}')
    version = data.pop("format")
    if type(version) is not int or version < FORMAT:
        raise damaged(path, f'"format" must be {FORMAT}, not {json.dumps(version)}')
    if version > FORMAT:
        raise StoreError(
            f"{path}: has format {version}, newer than this probe reads ({FORMAT}); upgrade probe"
        )
    return data


@cache
def _adapter(model: type) -> "TypeAdapter[Any]":
    from pydantic import TypeAdapter

    return TypeAdapter(model)
