"""The cache on disk. Whatever is damaged or missing in it is a miss, never an error."""

import hashlib
import math
import os
import re
import shutil
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from probe import limits
from probe.errors import FetchError, InputError
from probe.fetch.installs import NAME_LENGTH, Install, installs_in
from probe.files import PARTIAL_NAME, replacing

_DIGEST_BYTES = hashlib.sha256().digest_size
_OWN_FILE = re.compile(rf"[0-9a-f]{{64}}(\.whl)?|{PARTIAL_NAME.pattern}")
_SIZE = re.compile(r"([0-9]{1,18}(?:\.[0-9]+)?) *(?:([kmgt])(i?))?b?")
# A file touched this recently may be in use by another run.
_IN_USE_SECONDS = 3600

_INSTALLS = "environments"
KINDS = ("wheels", "pages", "readings", _INSTALLS, "other")
# The user may keep other files in the cache's folder, so only `_OWN_FILE`s in these are listed or
# removed. A number after the name is the version of the entries' format.
_OWN_FOLDER = re.compile(r"(?:(wheels|pages|readings)|unhashed|defaults)(?:-[0-9]+)?")


@dataclass(frozen=True)
class CacheEntry:
    kind: str
    path: Path
    size: int
    used: float
    """When it was last used, as a timestamp."""
    is_whole: bool
    """False for a write or an install that has not finished."""

    def remove(self) -> bool:
        """Deletes it, and says whether it did: an environment that a run is using stays."""
        if self.kind == _INSTALLS:
            return Install(self.path).remove()
        self.path.unlink(missing_ok=True)
        return True


class Cache:
    def __init__(self) -> None:
        self.folder = _chosen_folder()
        self.limit = _chosen_limit()
        self._root = self.folder / "v1"
        self._temporary: Path | None = None
        self._lock = threading.Lock()

    def load(self, kind: str, key: str) -> bytes | None:
        path = self._entry(kind, key)
        try:
            stored = path.read_bytes()
        except OSError:
            return None
        checksum, data = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
        if hashlib.sha256(data).digest() != checksum:
            return None
        _mark_used(path)
        return data

    def has(self, kind: str, key: str | None = None) -> bool:
        """Whether the entry exists, though it may be damaged. With no key, the kind's folder."""
        return os.access(self._root / kind if key is None else self._entry(kind, key), os.F_OK)

    def store(self, kind: str, key: str, data: bytes) -> None:
        with suppress(OSError), replacing(self._entry(kind, key), durable=False) as file:
            file.write(hashlib.sha256(data).digest() + data)

    def wheel(self, sha256: str) -> Path | None:
        """The cached wheel with this hash, if its bytes still match."""
        for root in filter(None, (self._root, self._temporary)):
            path = _wheel_path(root, sha256)
            with suppress(OSError), path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                    _mark_used(path)
                    return path
        return None

    def add_wheel(self, sha256: str, source: BinaryIO) -> Path:
        """Saves a wheel: in a temporary folder for this run, if the cache cannot be written."""
        with suppress(OSError):
            return _copy(source, _wheel_path(self._root, sha256))
        try:
            return _copy(source, _wheel_path(self._temporary_folder(), sha256))
        except OSError as error:
            raise FetchError(
                f"a wheel cannot be saved in {self.folder} or in a temporary folder: "
                f"{error.strerror}; set PROBE_CACHE_DIR to a folder with room"
            ) from error

    def install(self, key: str) -> Install:
        name = hashlib.sha256(key.encode()).hexdigest()[:NAME_LENGTH]
        return Install(self.folder / _INSTALLS / name)

    def trim(self) -> None:
        """Drop abandoned writes, then the least recently used entries until the rest fit."""
        entries = self.entries(exact=False)
        excess = sum(entry.size for entry in entries) - self.limit
        for entry in sorted(entries, key=lambda entry: (entry.is_whole, entry.used)):
            # An environment has a lock to say whether it is in use. A file has only its age.
            if entry.kind != _INSTALLS and time.time() - entry.used < _IN_USE_SECONDS:
                continue
            with suppress(OSError):
                if (excess > 0 or not entry.is_whole) and entry.remove():
                    excess -= entry.size

    def entries(self, *, exact: bool) -> list[CacheEntry]:
        """All that probe wrote here. Unless `exact`, an environment has the size last noted."""
        entries = []
        with suppress(OSError):
            for folder in self._root.iterdir():
                if match := _OWN_FOLDER.fullmatch(folder.name):
                    entries += _files_in(folder, match[1] or "other")
        for install in installs_in(self.folder / _INSTALLS):
            size, used = install.size(exact=exact), install.last_used()
            entries.append(CacheEntry(_INSTALLS, install.folder, size, used or 0, used is not None))
        return entries

    def _entry(self, kind: str, key: str) -> Path:
        return self._root / kind / hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()

    def _temporary_folder(self) -> Path:
        with self._lock:
            if self._temporary is None:
                self._temporary = Path(tempfile.mkdtemp(prefix="probe-"))
                weakref.finalize(self, shutil.rmtree, self._temporary, ignore_errors=True)
            return self._temporary


def _files_in(folder: Path, kind: str) -> list[CacheEntry]:
    files = []
    with suppress(OSError), os.scandir(folder) as found:
        for file in found:
            with suppress(OSError):
                if _OWN_FILE.fullmatch(file.name) and file.is_file(follow_symlinks=False):
                    status, is_whole = file.stat(), not PARTIAL_NAME.fullmatch(file.name)
                    files.append(
                        CacheEntry(kind, Path(file), status.st_size, status.st_mtime, is_whole)
                    )
    return files


def _chosen_folder() -> Path:
    if chosen := os.environ.get("PROBE_CACHE_DIR"):
        # Unlike Path.expanduser, this does not raise for a user who has no home.
        return Path(os.path.expanduser(chosen)).absolute()  # noqa: PTH111
    from platformdirs import user_cache_path

    return user_cache_path("framework-defaults-probe", appauthor=False)


def _chosen_limit() -> int:
    chosen = os.environ.get("PROBE_CACHE_LIMIT", "").strip()
    if not chosen:
        return limits.CACHE_BYTES
    match = _SIZE.fullmatch(chosen.lower())
    # A fraction needs a prefix: "1.5GB" is a size, and "1.5" is not.
    if not match or ("." in chosen and not match[2]):
        raise InputError(f'PROBE_CACHE_LIMIT: "{chosen}" is not a size such as 500MB or 1.5GiB')
    number, prefix, binary = match.groups()
    power = "kmgt".index(prefix) + 1 if prefix else 0
    return round(float(number) * math.pow(1024 if binary else 1000, power))


def _wheel_path(root: Path, sha256: str) -> Path:
    return root / "wheels" / f"{sha256}.whl"


def _copy(source: BinaryIO, path: Path) -> Path:
    source.seek(0)
    with replacing(path, durable=False) as file:
        shutil.copyfileobj(source, file)
    return path


def _mark_used(path: Path) -> None:
    with suppress(OSError):
        os.utime(path)
