"""What the commands do, as functions that return data."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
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

# A command pays for importing only the function that it calls.
_HOMES = {
    "Settings": "settings",
    "cache": "caching",
    "check": "checking",
    "cite": "citing",
    "diff": "comparing",
    "discover": "discovering",
    "feed": "publishing",
    "get": "reading",
    "history": "histories",
    "init": "storing",
    "pinned": "pinning",
    "show": "reading",
    "snapshot": "storing",
    "verify": "verifying",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"module 'probe.api' has no attribute {name!r}")
        return getattr(import_module(f"probe.api.{_HOMES[name]}"), name)
