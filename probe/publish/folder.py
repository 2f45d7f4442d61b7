"""Writing a feed into a folder that may also hold other people's files."""

import hashlib
import os
from pathlib import Path

from probe.errors import InputError, StoreError
from probe.files import write_file
from probe.publish.formats import Manifest
from probe.store import locking
from probe.store.file import StoredFile

MANIFEST = "manifest.json"


def publish(folder: Path, files: dict[str, str], *, prune: bool) -> list[str]:
    """Write the files and name those that changed. `prune` removes probe's own leftovers."""
    if os.path.lexists(folder) and not folder.is_dir():
        raise InputError(f"{folder}: is not a folder")
    with locking.locked(folder, {(folder / name).parent for name in (MANIFEST, *files)}):
        return _publish(folder, files, prune)


def _publish(folder: Path, files: dict[str, str], prune: bool) -> list[str]:
    before = _load(folder / MANIFEST)
    for name in files:
        if name not in before and os.path.lexists(folder / name):
            raise _foreign(folder / name)
    now = {name: hashlib.sha256(text.encode()).hexdigest() for name, text in files.items()}
    # The manifest comes first, so that an interrupted run can be run again.
    _save(folder, before | now)
    written = [str(folder / name) for name in files if write_file(folder / name, files[name])]
    if prune:
        for name in before.keys() - now.keys():
            _remove_if_untouched(folder, name, before[name])
        _save(folder, now)
    return written


def _load(path: Path) -> dict[str, str]:
    try:
        manifest = StoredFile(path, Manifest).load()
        return manifest.files if manifest else {}
    except StoreError as error:
        raise _foreign(path) from error


def _save(folder: Path, files: dict[str, str]) -> None:
    StoredFile(folder / MANIFEST, Manifest).save(Manifest(files=dict(sorted(files.items()))))


def _foreign(path: Path) -> InputError:
    return InputError(f"{path}: was not written by probe; move it, or choose another --out")


def _remove_if_untouched(folder: Path, name: str, sha256: str) -> None:
    path = folder / name
    try:
        is_inside = path.is_file() and path.resolve().is_relative_to(folder.resolve())
        if is_inside and hashlib.sha256(path.read_bytes()).hexdigest() == sha256:
            path.unlink()
    except OSError as error:
        raise StoreError(f"{path}: cannot be removed: {error.strerror}") from error
