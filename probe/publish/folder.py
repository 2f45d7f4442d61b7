"""Writing a feed into a folder that may also hold other people's files."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

from probe.errors import InputError, StoreError
from probe.files import read_text, write_file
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
    listed = before.files | (before.pending or {})
    own = {name: found for name in listed if (found := _own_hash(folder, name, before))}
    taken = [name for name in files if name not in own and os.path.lexists(folder / name)]
    if foreign := [name for name in taken if name not in listed]:
        raise _foreign(folder / foreign[0])
    if taken:
        raise InputError(
            f"{', '.join(str(folder / name) for name in taken)}: edited since probe wrote it, so "
            "nothing was written; move or delete what was edited, or choose another --out"
        )
    now = {name: _hash(text.encode()) for name, text in files.items()}
    # With both hashes on record, a run that is interrupted leaves no file that looks edited.
    if not now.items() <= own.items():
        _save(folder, own, pending=now)
    written = [str(folder / name) for name in files if write_file(folder / name, files[name])]
    if prune:
        for name in own.keys() - now.keys():
            _remove(folder, name)
    _save(folder, now if prune else listed | own | now)
    return written


def _own_hash(folder: Path, name: str, manifest: Manifest) -> str | None:
    """The file's hash in the manifest, if it is still as probe wrote it."""
    path = folder / name
    recorded = manifest.files.get(name), (manifest.pending or {}).get(name)
    with suppress(OSError, InputError):
        if path.is_file():
            # A checkout's own line ends, or an editor's byte-order mark, are no edit.
            hashes = map(_hash, (path.read_bytes(), read_text(path).encode()))
            return next((each for each in hashes if each in recorded), None)
    return None


def _hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def _load(path: Path) -> Manifest:
    try:
        return StoredFile(path, Manifest).load() or Manifest(files={})
    except StoreError as error:
        raise _foreign(path) from error


def _save(folder: Path, files: dict[str, str], pending: dict[str, str] | None = None) -> None:
    manifest = Manifest(files=dict(sorted(files.items())), pending=pending)
    StoredFile(folder / MANIFEST, Manifest).save(manifest)


def _foreign(path: Path) -> InputError:
    return InputError(f"{path}: was not written by probe; move it, or choose another --out")


def _remove(folder: Path, name: str) -> None:
    path = folder / name
    try:
        if Path(os.path.realpath(path)).is_relative_to(os.path.realpath(folder)):
            path.unlink()
    except OSError as error:
        raise StoreError(f"{path}: cannot be removed: {error.strerror}") from error
