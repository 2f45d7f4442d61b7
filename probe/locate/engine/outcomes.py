"""The ways in which following a name can end without a value."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from probe.locate.engine.world import Site


class Unresolved(Exception):
    """The code does something that cannot be told without running it."""

    def __init__(self, reason: str, site: "Site | None" = None) -> None:
        super().__init__(reason)
        self.reason = reason
        self.site = site


class NotScalar(Unresolved):
    """It is a list, a table or an enum member, where a plain value is needed."""


class Cycle(Unresolved):
    """The answer depends on itself, or on which module of a ring is imported first."""


class Shadowed(Unresolved):
    """A star import or a patch may put something else in the place of the definition."""


class Absent(Exception):
    """The code was understood, and has no such default."""


class NeedsDependency(Exception):
    """It leads into a module that a declared dependency may hold."""

    def __init__(self, module: str) -> None:
        super().__init__(module)
        self.module = module


class OverBudget(Exception):
    """Following took too many steps. Unlike Unresolved, nothing recovers from it."""


NO_VALUE = (Unresolved, Absent, NeedsDependency)
"""How a side question ends when it has no answer from the wheels at hand."""
