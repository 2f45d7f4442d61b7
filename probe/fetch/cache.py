"""The cache on disk. Whatever is damaged or missing in it is a miss, never an error."""

import hashlib
import os
import re
import shutil
import tempfile
import threading
import time
import weakref
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO

from probe import limits
from probe.errors import FetchError
from probe.files import PARTIAL_SUFFIX, replacing

_DIGEST_BYTES = hashlib.sha256().digest_size
_OWN_FILE = re.compile(rf"[0-9a-f]{{64}}(\.whl)?|\.[0-9a-f]+{re.escape(PARTIAL_SUFFIX)}")
# A file touched this recently may be in use by another run.
_IN_USE_SECONDS = 3600


class Cache:
    def __init__(self) -> None:
        self.folder = _chosen_folder()
        self._root = self.folder / "v1"
        self._spare: Path | None = None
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

    def store(self, kind: str, key: str, data: bytes) -> None:
        with suppress(OSError), replacing(self._entry(kind, key), durable=False) as file:
            file.write(hashlib.sha256(data).digest() + data)

    def wheel(self, sha256: str) -> Path | None:
        """The wheel with this hash, if it is here and still has it."""
        for root in filter(None, (self._root, self._spare)):
            path = _wheel_path(root, sha256)
            with suppress(OSError), path.open("rb") as file:
                if hashlib.file_digest(file, "sha256").hexdigest() == sha256:
                    _mark_used(path)
                    return path
        return None

    def add_wheel(self, sha256: str, source: BinaryIO) -> Path:
        """Keep a wheel: in a folder that lasts for this run, if the cache cannot be written."""
        with suppress(OSError):
            return _copy(source, _wheel_path(self._root, sha256))
        try:
            return _copy(source, _wheel_path(self._spare_folder(), sha256))
        except OSError as error:
            raise FetchError(
                f"a wheel cannot be saved in {self.folder} or in a temporary folder: "
                f"{error.strerror}; set PROBE_CACHE_DIR to a folder with room"
            ) from error

    def trim(self) -> None:
        """Drop abandoned writes, then the least recently used files until the rest fit."""
        files = self._files()
        excess = sum(size for _, size, _ in files) - limits.CACHE_BYTES
        for used, size, path in sorted(files):
            if time.time() - used < _IN_USE_SECONDS:
                break
            if excess > 0 or path.name.endswith(PARTIAL_SUFFIX):
                with suppress(OSError):
                    path.unlink()
                    excess -= size

    def _files(self) -> list[tuple[float, int, Path]]:
        files = []
        for folder, _, names in os.walk(self._root):
            # The folder is the user's choice, and may hold files that are not ours.
            for name in filter(_OWN_FILE.fullmatch, names):
                with suppress(OSError):
                    path = Path(folder, name)
                    status = path.stat()
                    files.append((status.st_mtime, status.st_size, path))
        return files

    def _entry(self, kind: str, key: str) -> Path:
        return self._root / kind / hashlib.sha256(key.encode(errors="surrogatepass")).hexdigest()

    def _spare_folder(self) -> Path:
        with self._lock:
            if self._spare is None:
                self._spare = Path(tempfile.mkdtemp(prefix="probe-"))
                weakref.finalize(self, shutil.rmtree, self._spare, ignore_errors=True)
            return self._spare


def _chosen_folder() -> Path:
    if chosen := os.environ.get("PROBE_CACHE_DIR"):
        with suppress(RuntimeError):
            return Path(chosen).expanduser().absolute()
        return Path(chosen).absolute()
    from platformdirs import user_cache_path

    return user_cache_path("framework-defaults-probe", appauthor=False)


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
