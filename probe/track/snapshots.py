"""The folder of snapshots: one file a package."""

import os
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name
from packaging.version import Version

from probe.errors import StoreError
from probe.files import write_file
from probe.model.encoding import document, dumps
from probe.model.snapshots import Kept, Snapshot
from probe.track import locking, stored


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

    def locked(self) -> AbstractContextManager[None]:
        """Keep other runs out between a load and a save, and clear up after a killed one."""
        return locking.locked(self.folder, (self.folder, self.history_folder, self.measured_folder))


def _check(snapshot: Snapshot, package: str) -> None:
    """Raise ValueError for what the types alone let through."""
    if canonicalize_name(snapshot.package) != canonicalize_name(package):
        raise ValueError(f'is a snapshot of "{snapshot.package}", not of "{package}"')
    sources: list[Snapshot | Kept] = [snapshot, *(snapshot.kept or ())]
    for source in sources:
        Version(source.version)
        stored.check_day(source.read)
        stored.check_day(source.uploaded)
    ids = [reading.id for reading in snapshot.facts]
    for reading in snapshot.facts:
        if ids.count(reading.id) > 1:
            raise ValueError(f'lists the fact "{reading.id}" twice')
        if reading.status != "found" and (reading.value is not None or reading.effective):
            raise ValueError(f'"{reading.id}" is {reading.status}, yet has a value')
