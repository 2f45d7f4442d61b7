"""What is found of one cycle."""

from collections.abc import Callable
from dataclasses import dataclass, field

from probe.python.index import Statement
from probe.usage.project.values import Activation
from probe.usage.results import CycleVerdict

Branch = tuple[Statement, bool]
"""An `if`, and an outcome of its test."""
BEYOND_REACH = 10**9
"""A count so large that it bounds nothing."""


@dataclass(frozen=True)
class Judgement:
    verdict: CycleVerdict
    reason: str
    fix: str | None = None
    passes: int | None = None
    """The most passes that reach a model: a recursion's depth, or those for each event."""
    limits: tuple[str, ...] = ()
    """What its counters are held against, as it is written."""
    assumes: tuple[str, ...] = ()
    """What `passes` rests on, where a limit is only a default."""
    is_over_items: bool = False
    """Whether it is the number of a `for`'s items that ends it."""
    recount: Callable[[Activation], "Judgement"] | None = field(default=None, compare=False)
    """For a loop whose limit may differ from one call of its function to the next."""
    closed: Branch | None = None
    """For a recursion: the way to the next level, which the last level cannot take."""
