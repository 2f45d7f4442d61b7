"""The code that is being judged."""

import ast
from dataclasses import dataclass

from probe.python.index import Scope, Statement
from probe.python.syntax import last_name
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

    @property
    def usual(self) -> list[Statement]:
        """Those outside its handlers, where a sleep is only the pause before a retry."""
        handlers = [each for each in self.statements if isinstance(each.node, ast.ExceptHandler)]
        return [each for each in self.statements if not any(e in handlers for e in each.around)]

    @property
    def pauses(self) -> list[tuple[ast.Call, Statement]]:
        calls = ((call, each) for each in self.usual for call in each.calls)
        return [each for each in calls if last_name(each[0]) in ("sleep", "wait")]
