"""What an index offers."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class Release:
    """One version of a project, with the one wheel that probe reads for it."""

    package: str
    version: str
    wheel: str | None
    """None when the release has only a source distribution."""
    url: str = ""
    sha256: str | None = None
    uploaded: str | None = None
    """An ISO 8601 time in UTC."""
    yanked: bool = False

    @property
    def day(self) -> str | None:
        return self.uploaded[:10] if self.uploaded else None
