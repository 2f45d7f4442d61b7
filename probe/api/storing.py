"""Starting a watch, and accepting readings into it."""

import os
from pathlib import Path

from probe.api.comparing import warn_if_older
from probe.api.histories import extend
from probe.api.reading import read_all
from probe.api.selection import choose
from probe.api.settings import (
    SNAPSHOTS,
    TARGETS,
    Settings,
    load_targets,
    open_reader,
    open_store,
    packaged,
)
from probe.errors import InputError, ProbeError, StoreError
from probe.files import write_file
from probe.model.results import Failure, Written
from probe.track import histories, locking, stored
from probe.track.accept import accept


def snapshot(*targets: str, rebuild: bool = False, settings: Settings | None = None) -> Written:
    """Accept the readings of each `name` or `name==version`, or of every target.

    Histories gain the releases that they lack; `rebuild` reads them all again.
    """
    settings = settings or Settings()
    known = load_targets(settings)
    choices = choose(known, targets)
    names = [choice.target.name for choice in choices]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"{twice} is named at two versions, but a snapshot holds one")
    store = open_store(settings, writing=True)
    today = stored.today()
    written = []
    with open_reader(settings) as reader:
        packages, errors = read_all(reader, choices, fresh=rebuild)
        for new in packages:
            try:
                with store.locked():
                    old = store.load(new.package)
                    if old:
                        warn_if_older(reader, old, new)
                    accepted = accept(old, new, title=known[new.package].title, today=today)
                    if accepted and store.save(accepted):
                        written.append(str(store.path(new.package)))
                if known[new.package].history_from:
                    changed, failures = extend(reader, store, known[new.package], rebuild=rebuild)
                    errors += failures
                    if changed:
                        written.append(str(histories.path(store, new.package)))
            except ProbeError as error:
                errors.append(Failure(new.package, str(error)))
    return Written(packages=tuple(packages), written=tuple(written), errors=tuple(errors))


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
