"""The most model calls of a function, or of one pass of a loop: its graph's longest path."""

import ast
from collections.abc import Callable
from functools import cache

from probe.python import flow
from probe.python.index import Scope, Statement, per_scope
from probe.python.syntax import evaluated
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.cycles import retries
from probe.usage.cycles.judging import Judge

Cost = int | None
"""None where it is not known."""


class Costs:
    def __init__(
        self, graph: CallGraph, judge: Judge, of_model_call: Callable[[CallSite], Cost]
    ) -> None:
        self._graph, self._judge, self._of_model_call = graph, judge, of_model_call
        self._functions: dict[Scope, Cost] = {}
        self.longest = cache(self._longest)

    def _of_function(self, scope: Scope) -> Cost:
        if scope not in self._functions:
            # A recursion has no count.
            self._functions[scope] = None
            retry = retries.of_function(self._graph.reader, scope)
            each, tries = self.longest(scope, None), retry.passes if retry else 1
            is_wrapped = not retry and self._may_be_repeated(scope)
            self._functions[scope] = (
                None if is_wrapped else 0 if each == 0 else each * tries if each and tries else None
            )
        return self._functions[scope]

    def _may_be_repeated(self, scope: Scope) -> bool:
        """By a decorator that is not a known retrier."""
        for wrapper in self._graph.wrappers(scope):
            calls = [each for each in self._graph.sites_in(wrapper) if each.is_indirect]
            is_repeated = any(each.statement.comprehensions for each in calls)
            if (
                calls[1:]
                or is_repeated
                or flow.graph(wrapper).heads
                or self._graph.model_call_of(wrapper)
            ):
                return True
        return any("retr" in each.lower() for each in scope.decorators)

    def _longest(self, scope: Scope, head: flow.Node | None) -> Cost:
        best: dict[flow.Node, int] = {}
        for node in _regions(scope).get(head, ()):
            own = self._of_loop(scope, node) if node.is_head else self._of_node(node)
            if own is None:
                return None
            following = _exits(scope, node) if node.is_head else node.successors.values()
            best[node] = own + max((best.get(each, 0) for each in following), default=0)
        return best.get(head.successors["true"] if head else flow.graph(scope).entry, 0)

    def _of_loop(self, scope: Scope, head: flow.Node) -> Cost:
        assert head.statement
        each = self.of_pass(head.statement)
        passes = each and self._judge.loop(head.statement).passes
        return 0 if each == 0 else each * passes if each and passes is not None else None

    def of_pass(self, loop: Statement) -> Cost:
        if (head := flow.graph(loop.scope).heads.get(loop)) is None:
            return None
        in_test = self._of_statement(loop) if isinstance(loop.node, ast.While) else 0
        return self.longest(loop.scope, head) if in_test == 0 else None

    def _of_node(self, node: flow.Node) -> Cost:
        return (
            self._of_statement(node.statement)
            if node.statement and node.kind in ("run", "test")
            else 0
        )

    def _of_statement(self, statement: Statement) -> Cost:
        total = 0
        for site in filter(self._graph.model_call_at, self._graph.sites(statement).values()):
            is_repeated = any(site.node in evaluated(each) for each in statement.comprehensions)
            costs = [self._of_function(each.function.scope) for each in site.runs]
            costs += [self._of_model_call(site)] if site.is_model_call else []
            # How often a library calls what it is handed is not known.
            if is_repeated or None in costs or site.namesakes or (site.callbacks and not site.runs):
                return None
            total += max(filter(None, costs), default=0)
        return total


@per_scope
def _regions(scope: Scope) -> dict[flow.Node | None, list[flow.Node]]:
    """By the head of their loop. Each node comes after those that it leads to."""
    found: dict[flow.Node | None, list[flow.Node]] = {}
    for node in flow.graph(scope).nodes:
        found.setdefault(node.loop, []).append(node)
    return found


def _exits(scope: Scope, head: flow.Node) -> set[flow.Node]:
    inside = _regions(scope).get(head, [])
    following = (_exits(scope, e) if e.is_head else e.successors.values() for e in inside)
    return set(head.successors.values()).union(*following) - {head, *inside}
