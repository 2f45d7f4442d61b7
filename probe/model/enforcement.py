"""The code that enforces a setting: what is searched for, and what is found."""

from dataclasses import dataclass


@dataclass(frozen=True)
class EnforcerSearch:
    names: tuple[str, ...] = ()
    """What the code calls the setting."""
    modules: tuple[str, ...] = ()
    """Where to look, in the package or its dependencies. With none, all of the package."""


@dataclass(frozen=True)
class Enforcer:
    """One place that reads the setting."""

    file: str
    line: int
    function: str
    digest: str
