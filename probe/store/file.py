"""One stored file, whatever has happened to it since probe wrote it."""

import json
import os
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, TypeVar

from probe.errors import InputError, StoreError
from probe.files import read_text, refuse_conflict_marks, unique_keys, write_file
from probe.model.encoding import FORMAT, adapter, document, dumps

T = TypeVar("T")
STRICT = {"strict": True, "extra": "forbid", "allow_inf_nan": False}
"""A model's config, without which an edited "25" passes for 25 and a mistyped key is dropped."""


@dataclass(frozen=True)
class StoredFile(Generic[T]):
    path: Path
    model: type[T]
    check: Callable[[T], object] = lambda _: None
    """Raises ValueError for what the model's types alone let through."""
    width: int = 100
    written_by: str = "probe snapshot"

    def load(self) -> T | None:
        """None when there is no such file."""
        if not os.path.lexists(self.path):
            return None
        try:
            text = read_text(self.path)
            refuse_conflict_marks(self.path, text)
            return self.parse(text)
        except InputError as error:
            raise StoreError(str(error)) from error
        except ValueError as error:
            advice = f"restore the file, or delete it and run `{self.written_by}`"
            raise StoreError(f"{self.path}: {error}; {advice}") from error

    def save(self, item: T) -> bool:
        """Write only what `load` would take, and say whether the file changed."""
        try:
            text = self._text(item)
            self.parse(text)
        except ValueError as error:
            raise StoreError(
                f"{self.path}: not written: it could not be read back: {error}"
            ) from error
        # A checkout's own line ends, or an editor's byte-order mark, are no reason to write.
        with suppress(StoreError):
            if (old := self.load()) and self._text(old) == text:
                return False
        return write_file(self.path, text)

    def _text(self, item: T) -> str:
        return dumps(document(item), width=self.width)

    def parse(self, text: str) -> T:
        """Raises ValueError, which says what is wrong with the text."""
        from pydantic import ValidationError

        if not text.strip():
            raise ValueError("is empty")
        try:
            data = json.loads(text, object_pairs_hook=unique_keys)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"is not valid JSON: {error}") from error
        try:
            item: T = adapter(self.model).validate_json(json.dumps(self._body(data)))  # type: ignore[arg-type]
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(str(part) for part in first["loc"])
            cause = "unknown key" if first["type"].startswith("unexpected") else first["msg"]
            raise ValueError(f"{where}: {cause}" if where else cause) from error
        self.check(item)
        return item

    def _body(self, data: object) -> dict[str, Any]:
        if not isinstance(data, dict):
            raise ValueError("is not a JSON object")
        if "format" not in data:
            raise ValueError(f'lacks "format": {FORMAT}')
        version = data.pop("format")
        if type(version) is not int or version < FORMAT:
            raise ValueError(f'"format" must be {FORMAT}, not {json.dumps(version)}')
        if version > FORMAT:
            newer = f"has format {version}, newer than this probe reads ({FORMAT})"
            raise StoreError(f"{self.path}: {newer}; upgrade probe")
        return data
