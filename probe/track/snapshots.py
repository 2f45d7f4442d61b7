"""The folder of snapshots: one file a package."""

import hashlib
import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from probe.errors import StoreError
from probe.files import PARTIAL_SUFFIX, write_file
from probe.model.encoding import document, dumps
from probe.model.snapshots import Kept, Snapshot
from probe.track import stored

# The lock is held only while files are written, so a wait this long means a stopped process.
_LOCK_SECONDS = 30.0


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def history_folder(self) -> Path:
        return self.folder / "history"

    @property
    def measured_folder(self) -> Path:
        return self.folder / "measured"

    def path(self, package: str) -> Path:
        return self.folder / f"{canonicalize_name(package)}.json"

    def load(self, package: str) -> Snapshot | None:
        path = self.path(package)
        if not os.path.lexists(path):
            return None
        snapshot = stored.load(path, Snapshot)
        try:
            _check(snapshot, package)
        except ValueError as error:
            raise stored.damaged(path, str(error)) from error
        return snapshot

    def save(self, snapshot: Snapshot) -> bool:
        """Write a snapshot under `locked`, and say whether the file changed."""
        path = self.path(snapshot.package)
        text = dumps(document(snapshot))
        try:
            stored.parse(path, text, Snapshot)
        except StoreError as error:
            raise StoreError(f"{path}: not written: a reading cannot be stored as JSON") from error
        # A checkout's own line ends, or an editor's byte-order mark, are no reason to write.
        with suppress(StoreError):
            old = self.load(snapshot.package)
            if old and dumps(document(old)) == text:
                return False
        return write_file(path, text)

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other runs out between a load and a save, and clear up after a killed one."""
        from filelock import FileLock, Timeout

        with ExitStack() as held:
            try:
                held.enter_context(FileLock(self._lock_path(), timeout=_LOCK_SECONDS))
            except Timeout as error:
                raise StoreError(f"{self.folder}: another run is writing it; try again") from error
            except OSError as error:
                raise StoreError(f"{self.folder}: cannot be locked: {error}") from error
            with suppress(OSError):
                for folder in (self.folder, self.history_folder, self.measured_folder):
                    for partial in folder.glob(f".*{PARTIAL_SUFFIX}"):
                        partial.unlink()
            yield

    def _lock_path(self) -> Path:
        # Outside the folder, which is committed; one a user, who cannot open another's lock.
        key = os.path.normcase(os.path.realpath(self.folder)) + os.path.expanduser("~")  # noqa: PTH111
        digest = hashlib.sha256(os.fsencode(key)).hexdigest()[:24]
        return Path(tempfile.gettempdir(), f"probe-{digest}.lock")


def _check(snapshot: Snapshot, package: str) -> None:
    """Raise ValueError for what the types alone let through."""
    if canonicalize_name(snapshot.package) != canonicalize_name(package):
        raise ValueError(f'is a snapshot of "{snapshot.package}", not of "{package}"')
    sources: list[Snapshot | Kept] = [snapshot, *(snapshot.kept or ())]
    for source in sources:
        Version(source.version)
        for day in (source.read, source.uploaded):
            if day is not None and date.fromisoformat(day).isoformat() != day:
                raise ValueError(f'"{day}" is not a day written as YYYY-MM-DD')
    ids = [reading.id for reading in snapshot.facts]
    for reading in snapshot.facts:
        if ids.count(reading.id) > 1:
            raise ValueError(f'lists the fact "{reading.id}" twice')
        if reading.status != "found" and (reading.value is not None or reading.effective):
            raise ValueError(f'"{reading.id}" is {reading.status}, yet has a value')
