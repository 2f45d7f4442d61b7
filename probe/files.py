"""Reading text as people save it, and writing files so that they are never left half done."""

import json
import math
import os
import re
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from probe.errors import InputError, StoreError

STDIN = Path("stdin")
"""What standard input is called in a message."""
PARTIAL_SUFFIX = ".probe-partial"
PARTIAL_NAME = re.compile(rf"\.[0-9a-f]+{re.escape(PARTIAL_SUFFIX)}")

_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]


@dataclass(frozen=True)
class SavedText:
    """A file's text, with what it takes to write it back in the same form."""

    text: str
    encoding: str
    mark: str

    def encode(self, text: str) -> bytes:
        return (self.mark + text).encode(self.encoding)


def read_saved(path: Path) -> SavedText:
    """Decode a file, leaving its line ends as they are."""
    try:
        data = path.read_bytes()
    except OSError as error:
        cause = "it is a folder" if isinstance(error, IsADirectoryError) else error.strerror
        raise InputError(f"{path}: cannot be read: {cause}") from error
    return _decoded(data, path)


def _decoded(data: bytes, path: Path) -> SavedText:
    from charset_normalizer import from_bytes

    # By its score alone, the library takes some valid UTF-8 that is rich in signs for cp1252. So it
    # lists every encoding that fits, and its score only tells the two byte orders apart.
    fits = from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf, preemptive_behaviour=False)
    texts = (each for each in fits if "\0" not in str(each))
    found = min(
        texts, key=lambda each: (each.encoding != "utf_8", each.encoding != "cp1252"), default=None
    )
    # Nearly any bytes fit UTF-16, but a real text has a zero beside each ASCII letter.
    if found is None or (
        found.encoding.endswith(("_le", "_be")) and data.count(0) <= len(data) // 4
    ):
        raise InputError(f"{path}: is not text in a known encoding; save it as UTF-8")
    # Under its bare name, Python would write either in this machine's byte order.
    order = "_le" if data.startswith(b"\xff") else "_be"
    encoding = found.encoding + (order if found.encoding in ("utf_16", "utf_32") else "")
    return SavedText(str(found), encoding, "\ufeff" if found.bom else "")


def read_text(path: Path) -> str:
    """Decode a file, with every line ending in a line feed."""
    return _with_line_feeds(read_saved(path).text)


def read_stdin() -> str:
    """Decode standard input, as `read_text` does a file."""
    try:
        data = sys.stdin.buffer.read()
    except (OSError, ValueError, AttributeError) as error:
        raise InputError(f"{STDIN}: cannot be read") from error
    return _with_line_feeds(_decoded(data, STDIN).text)


def _with_line_feeds(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        refuse_conflict_marks(path, text)
        hint = "; it has a non-breaking space, which TOML does not allow" if "\xa0" in text else ""
        raise InputError(f"{path}: is not valid TOML: {error}{hint}") from error


def read_json(path: Path) -> Any:
    text = read_text(path)
    try:
        return json.loads(text, object_pairs_hook=unique_keys)
    except (ValueError, RecursionError) as error:
        refuse_conflict_marks(path, text)
        raise InputError(f"{path}: is not valid JSON: {error}") from error


def unique_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f'"{key}" is given twice')
        found[key] = value
    return found


def refuse_conflict_marks(path: Path, text: str) -> None:
    for number, line in enumerate(text.split("\n"), 1):
        if line.startswith(("<<<<<<<", ">>>>>>>", "|||||||")) or line.rstrip() == "=======":
            raise InputError(f"{path}:{number}: has merge-conflict marks; resolve the conflict")


@contextmanager
def replacing(path: Path, *, durable: bool = True) -> Iterator[BinaryIO]:
    """Open a file that takes the place of `path` only once it is complete."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{os.urandom(8).hex()}{PARTIAL_SUFFIX}")
    try:
        with partial.open("xb") as file:
            yield file
            if durable:
                file.flush()
                os.fsync(file.fileno())
        with suppress(FileNotFoundError):
            partial.chmod(path.stat().st_mode)
        partial.replace(path)
    finally:
        with suppress(OSError):
            partial.unlink()


def write_file(path: Path, content: str | bytes) -> bool:
    """Write atomically, and say whether any byte changed."""
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.is_file() and path.read_bytes() == data:
            return False
        # Resolving keeps a symbolic link a link.
        with replacing(_followed(path)) as file:
            file.write(data)
    except OSError as error:
        raise StoreError(f"{path}: cannot be written: {error.strerror}") from error
    return True


def _followed(path: Path) -> Path:
    """Where links lead. A loop is an OSError, which with `Path.resolve` depends on the Python."""
    with suppress(FileNotFoundError):
        path.stat()
    return Path(os.path.realpath(path))


def edit_file(path: Path, data: bytes) -> None:
    """Change a user's file in place, so that it keeps its owner, permissions and hard links.

    That is not atomic, so a copy lies beside it until the file is whole, new or old.
    """
    try:
        with path.open("r+b", buffering=0) as file:
            old = file.read()
            copy = _copy_beside(path, old)
            try:
                _overwrite(file, data)
            except BaseException:
                _restore(file, old, copy)
                raise
            copy.unlink()
    except OSError as error:
        raise StoreError(f"{path}: cannot be written: {error.strerror}") from error


def _copy_beside(path: Path, data: bytes) -> Path:
    handle, name = tempfile.mkstemp(".probe-backup", f"{path.name[:40]}.", _followed(path).parent)
    try:
        with open(handle, "wb", buffering=0) as file:  # noqa: PTH123
            _overwrite(file, data)
    except BaseException:
        Path(name).unlink()
        raise
    return Path(name)


def _restore(file: BinaryIO, old: bytes, copy: Path) -> None:
    try:
        _overwrite(file, old)
    except OSError as error:
        cause = f"cannot be written: {error.strerror}; its text is kept in {copy}"
        raise StoreError(f"{file.name}: {cause}") from error
    copy.unlink()


def _overwrite(file: BinaryIO, data: bytes) -> None:
    done = file.seek(0)
    while done < len(data):
        done += file.write(data[done:])
    file.truncate()
    os.fsync(file.fileno())
