"""The accepted readings of one package."""

from dataclasses import dataclass
from typing import Any, ClassVar

from probe.model.readings import Reading


@dataclass(frozen=True, kw_only=True)
class Kept:
    """Marks a reading as an earlier one, kept because the fact no longer resolves."""

    id: str
    version: str
    wheel: str
    sha256: str
    uploaded: str | None = None
    read: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Snapshot:
    package: str
    title: str
    version: str
    wheel: str
    sha256: str
    uploaded: str | None = None
    read: str
    """The day on which this release was first read."""
    facts: tuple[Reading, ...]
    kept: tuple[Kept, ...] | None = None

    # Strict, or an edited "25" would pass for 25 and a mistyped key would be dropped.
    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "strict": True,
        "extra": "forbid",
        "allow_inf_nan": False,
    }

    def fact(self, fact_id: str) -> Reading | None:
        return next((reading for reading in self.facts if reading.id == fact_id), None)

    def kept_from(self, fact_id: str) -> Kept | None:
        return next((mark for mark in self.kept or () if mark.id == fact_id), None)

    def version_of(self, fact_id: str) -> str:
        """The release that a fact's reading really comes from."""
        return (self.kept_from(fact_id) or self).version
