"""The folder of snapshots, with its histories and measurements: one file a package in each."""

import os
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from packaging.utils import canonicalize_name

from probe.errors import InputError
from probe.settings import SNAPSHOTS, TARGETS, Settings, own_targets, packaged
from probe.store import locking


@dataclass(frozen=True)
class Store:
    folder: Path

    @property
    def history_folder(self) -> Path:
        return self.folder / "history"

    @property
    def measured_folder(self) -> Path:
        return self.folder / "measured"

    def locked(self) -> AbstractContextManager[None]:
        """Keep other runs out between a load and a save, and clear up after a killed one."""
        return locking.locked(self.folder, (self.folder, self.history_folder, self.measured_folder))


def file_name(package: str) -> str:
    return f"{canonicalize_name(package)}.json"


def check_package(kind: str, found: str, wanted: str) -> None:
    if canonicalize_name(found) != canonicalize_name(wanted):
        raise ValueError(f'is a {kind} of "{found}", not of "{wanted}"')


def open_store(settings: Settings, *, writing: bool = False) -> Store:
    if settings.snapshots is not None:
        folder = Path(settings.snapshots)
        if not writing and not os.path.lexists(folder):
            raise InputError(f"{folder}: no such folder; `probe snapshot` creates it")
    elif targets := own_targets(settings):
        folder = targets.parent / SNAPSHOTS
    elif writing:
        raise InputError(
            f"there is no {TARGETS} here, and the packaged snapshots are read-only: "
            "run `probe init` first, or pass --snapshots DIR"
        )
    else:
        folder = packaged() / SNAPSHOTS
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder}: is not a folder, so it cannot hold snapshots")
    return Store(folder)
