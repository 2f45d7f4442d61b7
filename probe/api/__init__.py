"""What the commands do, as functions that return data."""

from probe.api.caching import cache
from probe.api.checking import check
from probe.api.citing import cite
from probe.api.comparing import diff
from probe.api.discovering import discover
from probe.api.histories import history
from probe.api.pinning import pinned
from probe.api.publishing import feed
from probe.api.reading import get, show
from probe.api.settings import Settings
from probe.api.storing import init, snapshot
from probe.api.verifying import verify

__all__ = [
    "Settings",
    "cache",
    "check",
    "cite",
    "diff",
    "discover",
    "feed",
    "get",
    "history",
    "init",
    "pinned",
    "show",
    "snapshot",
    "verify",
]
