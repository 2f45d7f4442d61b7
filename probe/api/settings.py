"""Where a command finds its targets, its snapshots and its index."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from probe.errors import InputError
from probe.model.facts import Target
from probe.track.snapshots import Store

if TYPE_CHECKING:
    from probe.read.reader import Listener, Reader

TARGETS = "targets.toml"
SNAPSHOTS = "snapshots"


@dataclass(frozen=True)
class Settings:
    """The options that the commands share."""

    targets: Path | None = None
    snapshots: Path | None = None
    index_url: str | None = None
    offline: bool = False
    pre: bool = False
    listener: "Listener | None" = None


def packaged() -> Path:
    """The folder of the packaged copies: inside an installed wheel, or a checkout's root."""
    package = Path(__file__).resolve().parents[1]
    return package / "packaged" if (package / "packaged").is_dir() else package.parent


def own_targets(settings: Settings) -> Path | None:
    """The user's targets file, or None when the packaged one stands in."""
    if settings.targets is not None:
        return Path(settings.targets)
    # A broken link is an error to report, not a reason to watch other packages.
    return Path(TARGETS) if os.path.lexists(TARGETS) else None


def load_targets(settings: Settings) -> dict[str, Target]:
    from probe import catalog

    return catalog.load(own_targets(settings) or packaged() / TARGETS)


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


@contextmanager
def open_reader(settings: Settings) -> Iterator["Reader"]:
    from probe.fetch.cache import Cache
    from probe.fetch.index import Index
    from probe.read.reader import Reader

    cache = Cache()
    index = Index(cache, settings.index_url, settings.offline)
    with Reader(index, cache, pre=settings.pre, listener=settings.listener) as reader:
        yield reader
