"""The code that is being judged."""

from dataclasses import dataclass

from probe.python.index import Scope, Statement
from probe.usage.calls.graph import CallGraph


@dataclass(frozen=True)
class Cycle:
    graph: CallGraph
    scope: Scope
    statements: list[Statement]
    """A loop with its body, or all of a recursive function."""
    loop: Statement | None
    group: frozenset[Scope] = frozenset()
    """For a recursion: the functions through which it may call itself."""
