"""The code that is being judged."""

import ast
from dataclasses import dataclass

from probe.python import flow
from probe.python.calls import components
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
    def going_on(self) -> list[Statement]:
        """Those whose calls may lead a recursion to its next level."""
        sites = self.graph.sites_in(self.scope)
        return [each.statement for each in sites if self.group.intersection(each.callees)]

    @property
    def before_next_pass(self) -> set[Statement]:
        """In a recursion, a test from which no way leads to the call again cannot prevent it."""
        if self.loop:
            return set(self.statements)
        calls = (node for each in self.going_on for node in flow.graph(self.scope).first[each])
        found = components(calls, lambda node: (each for each, _ in node.predecessors))
        return {each.statement for group in found for each in group if each.statement}

    def may_run(self, statement: Statement) -> bool:
        """Whether a pass may: itself, or in a callee."""
        sites = self.graph.sites_of(self.statements)
        return statement in self.statements or self.graph.reaches(sites, {statement.scope})

    @property
    def usual(self) -> list[Statement]:
        """Those outside its handlers, where a sleep is only the pause before a retry."""
        handlers = [each for each in self.statements if isinstance(each.node, ast.ExceptHandler)]
        return [each for each in self.statements if not any(e in handlers for e in each.around)]

    @property
    def pauses(self) -> list[tuple[ast.Call, Statement]]:
        calls = ((call, each) for each in self.usual for call in each.calls)
        return [each for each in calls if last_name(each[0]) in ("sleep", "wait")]
