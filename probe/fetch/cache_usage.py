"""`cache`: seeing and clearing the cache."""

import os
from dataclasses import dataclass

from probe.errors import InputError
from probe.fetch.cache import KINDS, Cache, CacheEntry
from probe.model.results import Failure, Result


@dataclass(frozen=True, kw_only=True)
class Usage:
    kind: str
    entries: int
    bytes: int


@dataclass(frozen=True, kw_only=True)
class CacheUsage(Result):
    folder: str
    limit: int
    """In bytes."""
    bytes: int
    kinds: tuple[Usage, ...]
    freed: int | None = None
    """The bytes that clearing removed. The other fields describe what is left."""


def cache(*, clear: bool = False) -> CacheUsage:
    """Where the cache is and what it holds. `clear` first removes what probe wrote there."""
    store = Cache()
    if os.path.lexists(store.folder) and not store.folder.is_dir():
        raise InputError(f"{store.folder}: is not a folder; set PROBE_CACHE_DIR to one")
    freed, errors = _clear(store.entries(exact=True)) if clear else (None, [])
    entries = store.entries(exact=True)
    sizes = {kind: [each.size for each in entries if each.kind == kind] for kind in KINDS}
    return CacheUsage(
        folder=str(store.folder),
        limit=store.limit,
        bytes=sum(each.size for each in entries),
        kinds=tuple(Usage(kind=kind, entries=len(of), bytes=sum(of)) for kind, of in sizes.items()),
        freed=freed,
        errors=tuple(errors),
    )


def _clear(entries: list[CacheEntry]) -> tuple[int, list[Failure]]:
    freed = 0
    # One message a folder and cause: a read-only cache may hold thousands of files.
    problems = set()
    for entry in entries:
        try:
            if entry.remove():
                freed += entry.size
            else:
                problems.add(f"{entry.path}: is in use; clear again when `probe verify` has ended")
        except OSError as error:
            problems.add(f"{entry.path.parent}: cannot be cleared: {error.strerror}")
    return freed, [Failure(None, problem) for problem in sorted(problems)]
