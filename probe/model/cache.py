"""What the cache holds."""

from dataclasses import dataclass

from probe.model.results import Result


@dataclass(frozen=True, kw_only=True)
class Usage:
    kind: str
    entries: int
    bytes: int


@dataclass(frozen=True, kw_only=True)
class CacheUsage(Result):
    folder: str
    limit: int
    bytes: int
    kinds: tuple[Usage, ...]
    freed: int | None = None
    """The bytes that clearing removed. The other fields describe what is left."""
