"""What is found of one cycle."""

from dataclasses import dataclass

from probe.usage.results import CycleVerdict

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
