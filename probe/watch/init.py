"""`init`: starting a watch from the packaged one."""

import os
from pathlib import Path

from probe.errors import InputError, StoreError
from probe.files import write_file
from probe.settings import SNAPSHOTS, TARGETS, packaged
from probe.store import locking
from probe.watch.results import Written


def init(directory: str | os.PathLike[str] = ".") -> Written:
    """Copy the packaged targets and snapshots. No file is ever overwritten."""
    folder, source = Path(directory), packaged()
    # The targets come last: a folder counts as a watch once it has them.
    originals = [*sorted((source / SNAPSHOTS).rglob("*.json")), source / TARGETS]
    for needed in (folder, folder / SNAPSHOTS):
        if os.path.lexists(needed) and not needed.is_dir():
            raise InputError(f"{needed}: is not a folder")
    try:
        copies = {folder / path.relative_to(source): path.read_bytes() for path in originals}
        with locking.locked(folder / SNAPSHOTS, {path.parent for path in copies}):
            _refuse_to_overwrite(copies)
            written = [str(path) for path, data in copies.items() if write_file(path, data)]
    except OSError as error:
        raise StoreError(f"{error.filename}: cannot be read: {error.strerror}") from error
    return Written(written=tuple(written))


def _refuse_to_overwrite(copies: dict[Path, bytes]) -> None:
    # Identical files are let through, so that an interrupted init can be run again.
    for path, data in reversed(copies.items()):
        if os.path.lexists(path) and not (path.is_file() and path.read_bytes() == data):
            raise InputError(f"{path}: already exists, and init never overwrites; nothing written")
