"""The dearest path through one function's control-flow graph. A loop is its passes × its body."""

import ast
from collections.abc import Callable
from dataclasses import replace

from probe.python import flow
from probe.python.index import Scope, Statement, per_scope
from probe.usage import amounts
from probe.usage.amounts import ZERO, Amount, largest, product, total
from probe.usage.calls.graph import CallGraph
from probe.usage.ceilings.context import Context
from probe.usage.cycles import exceptions
from probe.usage.cycles.finding import CycleFinder, as_sure_as
from probe.usage.cycles.names import statement_names, variable_name
from probe.usage.cycles.verdicts import Judgement
from probe.usage.project.values import (
    Activation,
    At,
    Display,
    Function,
)
from probe.usage.sizes import Sizes

_OUTCOMES = {"true": True, "false": False}
_MOST_UNROLLED = 20


class Paths:
    def __init__(
        self,
        graph: CallGraph,
        cycles: CycleFinder,
        sizes: Sizes,
        statement_cost: Callable[[Statement, Context], Amount],
        costly_sites: Callable[[Statement, Context], object],
    ) -> None:
        self._graph, self._reader, self._cycles, self._sizes = graph, graph.reader, cycles, sizes
        self._statement_cost, self._costly_sites = statement_cost, costly_sites

    def body_cost(self, scope: Scope, context: Context) -> Amount:
        graph = flow.graph(scope)
        return largest(self._longest_paths(scope, None, graph.entry, context).values())

    def _longest_paths(
        self, scope: Scope, head: flow.Node | None, start: flow.Node, context: Context
    ) -> dict[flow.Node, Amount]:
        """The highest cost to each exit of one pass of the loop at `head`, or of the function."""
        best: dict[flow.Node, Amount] = {start: ZERO}
        for node in _regions(scope).get(head, ()):
            if node.statement is None or (before := best.pop(node, None)) is None:
                continue
            if node.is_head:
                ways = self.through_loop(node, context)
            else:
                is_run = node.kind in ("run", "test")
                own = self._statement_cost(node.statement, context) if is_run else ZERO
                edges = ((e, to) for e, to in node.successors.items() if e in _OUTCOMES)
                shut = [to for e, to in edges if (node.statement, _OUTCOMES[e]) == context.closed]
                ways = {to: own for to in node.successors.values() if to not in shut}
            for target, own in ways.items():
                after = total(before, own) if own or own.is_relative else before
                known = best.get(target, after)
                best[target] = after if known is after else largest([known, after])
        return best

    def through_loop(self, head: flow.Node, context: Context) -> dict[flow.Node, Amount]:
        """A whole loop's cost, by exit. Its last pass may take a costlier path than the rest."""
        loop = head.statement
        assert loop
        test = self._statement_cost(loop, context) if isinstance(loop.node, ast.While) else ZERO
        ways = self._longest_paths(loop.scope, head, head.successors["true"], context)
        ways = {target: total(test, each) for target, each in ways.items()}
        again = ways.pop(head, ZERO)
        if any(exceptions.may_swallow(self._reader.local, each) for each in loop.within("body")):
            # The graph has no edge for an error that a `with` swallows, so any path may repeat.
            again = largest([again, *ways.values()])
        done = {e: test for edge, e in head.successors.items() if edge != "true" and e not in ways}
        if not again:
            return ways | done
        passes = self.loop_passes(loop, context)
        unrolled = self._unrolled(head, passes, context) if again.is_relative else None

        def leaving(last: Amount) -> Amount:
            if unrolled:
                return unrolled
            if largest([again, last]) == again:
                return product(passes, again)
            if passes.number is None:
                return total(product(passes, again), last)
            return total(product(amounts.number(passes.number - 1), again), last).assuming(
                *passes.assumes
            )

        return {e: leaving(last).called("this loop", loop) for e, last in (ways | done).items()}

    def _unrolled(self, head: flow.Node, passes: Amount, context: Context) -> Amount | None:
        """Over a list that is written out, as of stages, each pass is costed with its own item."""
        loop = head.statement
        assert loop
        if not (isinstance(loop.node, ast.For) and 1 < (passes.number or 0) <= _MOST_UNROLLED):
            return None
        if any(variable_name(loop.node.iter) in statement_names(e) for e in loop.within()):
            return None
        run = context.run or Activation(Function(loop.scope), None, is_any=True)
        match self._reader.value(loop.node.iter, At(loop, context.run)):
            case [Display(ast.List(parts) | ast.Tuple(parts), at) as listed] if len(
                parts
            ) == passes.number and not self._reader.heap.additions(listed):
                items = [self._reader.value(each, at) for each in parts]
            case _:
                return None
        contexts = (replace(context, run=replace(run, item=(loop, each))) for each in items)
        ways = (self._longest_paths(loop.scope, head, head.successors["true"], e) for e in contexts)
        costs = [largest(each.values()) for each in ways]
        return replace(total(*costs), is_relative=True) if len(set(costs)) > 1 else None

    def loop_passes(self, loop: Statement, context: Context) -> Amount:
        at = At(loop, context.run)
        judgement = self._cycles.judge.loop(loop)
        costly = [each for each in loop.within() if self._costly_sites(each, context)]
        if judgement.is_over_items:
            return self._sizes.of_loop(at, costly)
        is_relative = bool(judgement.recount) and judgement.verdict in ("covered", "driven")
        if is_relative and judgement.recount and context.run:
            judgement = judgement.recount(context.run)
        if way := self._cycles.way_to_model([loop, *costly]):
            judgement = as_sure_as(way[0], judgement)
        cycle = f"the loop in `{at.scope.name}`" if at.scope.name else "the module's loop"
        return replace(passes_of(judgement, cycle, loop), is_relative=is_relative)


def passes_of(judgement: Judgement, cycle: str, statement: Statement) -> Amount:
    """A verdict as a number of passes. `cycle` names the loop, recursion or retry in words."""
    if judgement.verdict == "uncovered":
        return amounts.unbounded(cycle, statement)
    if judgement.verdict == "unclear":
        return amounts.unknown(f"{cycle} may not end", statement)
    conditions = ["for each event"] if judgement.verdict == "driven" else []
    if judgement.passes is not None:
        return amounts.number(judgement.passes).assuming(*conditions, *judgement.assumes)
    within = " and ".join(judgement.limits)
    name = f"passes within {within}" if within else f"passes of {cycle}"
    return amounts.named(f"({name})").assuming(*conditions)


@per_scope
def _regions(scope: Scope) -> dict[flow.Node | None, list[flow.Node]]:
    """The graph's nodes in topological order, by the head of their innermost loop, or None."""
    found: dict[flow.Node | None, list[flow.Node]] = {}
    for node in reversed(flow.graph(scope).nodes):
        found.setdefault(node.loop, []).append(node)
    return found
