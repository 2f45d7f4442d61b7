"""The cache's folders of installed packages: whether one is whole, in use, or free to remove.

Each has a lock beside it, held while it is filled, claimed or removed. A run that uses it holds
a lock of its own inside it, which the system releases however that run ends.
"""

import os
import re
import secrets
import shutil
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from probe.files import replacing

if TYPE_CHECKING:
    from filelock import BaseFileLock

NAME_LENGTH = 24
_OWN_FOLDER = re.compile(rf"[0-9a-f]{{{NAME_LENGTH}}}")
_CLAIMS = "in-use"


@dataclass(frozen=True)
class Install:
    folder: Path

    @property
    def _mark(self) -> Path:
        """Written last and removed first. Its time is that of the last use."""
        return self.folder / "installed"

    def last_used(self) -> float | None:
        """None for a folder that is not whole."""
        with suppress(OSError):
            return self._mark.stat().st_mtime
        return None

    def size(self, *, exact: bool) -> int:
        """The size at the last use will do for trimming, which cannot wait for a long walk."""
        noted = None if exact else self._noted()
        return (noted or self._measure())[1]

    def claim(self, fill: Callable[[], None], program: Path) -> "BaseFileLock":
        """Fill the folder unless it is whole. Nothing removes it while the returned lock lives."""
        self.folder.parent.mkdir(parents=True, exist_ok=True)
        with _lock(self.folder.with_suffix(".lock"), wait=True):
            if not (self._is_in_use() or (program.exists() and self._is_whole())):
                self._delete()
                try:
                    fill()
                except BaseException:
                    shutil.rmtree(self.folder, ignore_errors=True)
                    raise
            files, size = self._measure()
            # The first count stays: a run may add files, and remove them again.
            files, _ = self._noted() or (files, size)
            with replacing(self._mark) as file:
                file.write(f"{files} {size}\n".encode())
            (self.folder / _CLAIMS).mkdir(exist_ok=True)
            claim = _lock(self.folder / _CLAIMS / secrets.token_hex(8))
            claim.acquire()
            return claim

    def remove(self) -> bool:
        """Delete the folder, unless a run is filling or using it."""
        with suppress(TimeoutError), _lock(self.folder.with_suffix(".lock")):
            if not self._is_in_use():
                self._delete()
                return True
        return False

    def _delete(self) -> None:
        self._mark.unlink(missing_ok=True)
        if os.path.lexists(self.folder):
            shutil.rmtree(self.folder)

    def _is_in_use(self) -> bool:
        for path in self.folder.glob(f"{_CLAIMS}/*"):
            try:
                with _lock(path):
                    pass
            except TimeoutError:
                return True
            path.unlink(missing_ok=True)
        return False

    def _is_whole(self) -> bool:
        # Another program that was stopped while deleting may have left the mark.
        files, _ = self._noted() or (0, 0)
        return self._mark.exists() and self._measure()[0] >= files

    def _noted(self) -> tuple[int, int] | None:
        with suppress(OSError, ValueError):
            files, size = map(int, self._mark.read_bytes().split())
            return files, size
        return None

    def _measure(self) -> tuple[int, int]:
        """How many installed files there are, and the bytes of everything."""
        files = size = 0
        for place, _, names in os.walk(self.folder):
            folder = Path(place)
            if folder != self.folder and folder.name not in ("__pycache__", _CLAIMS):
                files += len(names)
            for name in names:
                with suppress(OSError):
                    size += (folder / name).lstat().st_size
        return files, size


def installs_in(parent: Path) -> list[Install]:
    with suppress(OSError):
        named = [path for path in parent.iterdir() if _OWN_FOLDER.fullmatch(path.name)]
        return [Install(path) for path in named if path.is_dir() and not path.is_symlink()]
    return []


def _lock(path: Path, *, wait: bool = False) -> "BaseFileLock":
    from filelock import FileLock

    return FileLock(path, timeout=-1 if wait else 0, thread_local=False)
