"""What stops this agent framework's loop, in this release, and when did that change?"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from probe.errors import ProbeError
    from probe.model.cache import CacheUsage
    from probe.model.claims import Checked, Citation, Claim
    from probe.model.locks import LockComparison, Pinned
    from probe.model.readings import PackageReading, Reading
    from probe.model.results import (
        Change,
        Comparison,
        Discovery,
        Failure,
        Lookup,
        Survey,
        Timeline,
        Written,
    )
    from probe.model.verification import CommandVerified, Verified
    from probe.read.reader import Listener

__all__ = [
    "CacheUsage",
    "Change",
    "Checked",
    "Citation",
    "Claim",
    "CommandVerified",
    "Comparison",
    "Discovery",
    "Failure",
    "Listener",
    "LockComparison",
    "Lookup",
    "PackageReading",
    "Pinned",
    "ProbeError",
    "Reading",
    "Settings",
    "Survey",
    "Timeline",
    "Verified",
    "Written",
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

# Cheapest first. Nothing is imported until it is used, as every worker process loads this file.
_HOMES = (
    "errors",
    "model.readings",
    "model.results",
    "model.cache",
    "model.locks",
    "model.claims",
    "model.verification",
    "api",
    "read.reader",
)

# Hidden from type checkers, which would otherwise accept any mistyped name.
if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name in __all__:
            # A function's name, such as `cache`, may be something else in another module.
            for home in ("api",) if name.islower() else _HOMES:
                module = import_module(f"probe.{home}")
                if hasattr(module, name):
                    return getattr(module, name)
        raise AttributeError(f"module 'probe' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
