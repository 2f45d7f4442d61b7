"""Where a command finds its targets, its snapshots and its index."""

import os
from dataclasses import dataclass
from pathlib import Path

from probe.listener import Listener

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
    listener: Listener | None = None


def packaged() -> Path:
    """The folder of the packaged copies: inside an installed wheel, or a checkout's root."""
    package = Path(__file__).resolve().parent
    return package / "packaged" if (package / "packaged").is_dir() else package.parent


def own_targets(settings: Settings) -> Path | None:
    """The user's targets file, or None when the packaged one stands in."""
    if settings.targets is not None:
        return Path(settings.targets)
    # A broken link is an error to report, not a reason to watch other packages.
    return Path(TARGETS) if os.path.lexists(TARGETS) else None
