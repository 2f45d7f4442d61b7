"""One run of a graph: whether it ends by itself, and what it costs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache, partial
from math import inf
from typing import Protocol

from probe.model.uses import GraphShape, Use
from probe.python.index import Scope, Statement
from probe.python.syntax import dotted_name
from probe.usage import amounts
from probe.usage.amounts import ONE, ZERO, Amount, largest, product, total
from probe.usage.calls.graph import CallGraph
from probe.usage.ceilings.context import Context
from probe.usage.ceilings.functions import Costs
from probe.usage.ceilings.walks import TooManyStates, Walks
from probe.usage.cycles.judging import Judge
from probe.usage.cycles.symbols import Variable
from probe.usage.cycles.verdicts import Judgement
from probe.usage.graphs import actions, ending, flows, state
from probe.usage.graphs.builders import Builders
from probe.usage.graphs.built import BuiltGraph
from probe.usage.graphs.graph import START, Graph, Node, NotPlain
from probe.usage.graphs.steps import Steps
from probe.usage.options import MAX_CALLS
from probe.usage.project.values import Activation, External, Unknown, Value, Values, chain_of, union
from probe.usage.sites.finding import SiteFinder
from probe.usage.sites.limits import Limit
from probe.usage.sites.routes import FoundSite, Route


class Agents(Protocol):
    costs: Costs

    def of_site(self, site: FoundSite, context: Context) -> Amount: ...
    def of_tool_node(
        self, use: Use, node: External, statement: Statement, context: Context
    ) -> Amount: ...
    def allowed(self, site: FoundSite, limit: Limit, calls: int | None) -> Amount: ...
    def count(self, site: FoundSite, given: Values, fact: str) -> Amount: ...


@dataclass(frozen=True)
class GraphRun:
    graph: Graph
    steps: Steps
    judgement: Judgement
    """`uncovered` where only the limit ends it."""
    walks: Walks | None
    inner: list[GraphRun | None] = field(default_factory=list)
    """Of the nodes that have steps of their own. None for one that can't be read."""

    @property
    def with_inner(self) -> list[GraphRun | None]:
        """They all get the same limit."""
        return [self, *(e for each in self.inner for e in (each.with_inner if each else [None]))]


class GraphRuns:
    def __init__(self, calls: CallGraph, judge: Judge, finder: SiteFinder, agents: Agents) -> None:
        self._calls, self._reader, self._judge = calls, calls.reader, judge
        self._finder, self._agents = finder, agents
        self._builders = Builders(calls.reader)
        self._steps: dict[object, tuple[Graph, Steps] | None] = {}
        self._run = cache(self._analysed)

    def of_site(self, site: FoundSite) -> list[GraphRun | None]:
        """Those that it may run, and those within them."""
        own = (self.of(site, e) for e in site.known_routes if site.use.graph or site.use.flow)
        return [each for run in own for each in (run.with_inner if run else [None])]

    def of(self, site: FoundSite, route: Route) -> GraphRun | None:
        """None where the graph cannot be read."""
        given: Values = (Unknown("it is not seen"),)
        if route.run and route.run.call and site.use.graph:
            given = self._reader.calls.argument(route.run.call, site.use.graph.input, 0)
        read = self._read(site, route)
        return self._run(*read, given) if read else None

    def _read(self, site: FoundSite, route: Route) -> tuple[Graph, Steps] | None:
        use, made = site.use, route.made
        if use.graph and use.graph.given and made:
            slot = use.graph.given
            built = self._reader.heap.setting(made, slot.argument, slot.position)
            made = built[0] if len(built) == 1 and isinstance(built[0], External) else None
        key = route.heir.scope if use.flow and route.heir else made and made.call and made.call.node
        if key not in self._steps:
            self._steps[key] = None
            with suppress(NotPlain):
                if use.flow and isinstance(key, Scope):
                    graph = flows.read(self._reader, use.flow, key)
                elif use.graph and made and made.call and chain_of(made)[1:]:
                    reading = BuiltGraph(self._reader, use.graph, made.call, chain_of(made)[-1])
                    graph = reading.read(self._builders)
                else:
                    return None
                writes = partial(self._writes, graph.shape)
                self._steps[key] = graph, Steps(self._calls, self._judge, graph, writes)
        return self._steps[key]

    def _writes(self, shape: GraphShape | None, action: Value) -> set[str] | None:
        """The keys of the state that a node which is not the project's may write."""
        site = self._finder.as_site(action)
        read = site and site.is_of_graph and self._read(site, site.routes[0])
        if read:
            return read[1].written
        is_tools = actions.tools_of(self._reader, shape, action) is not None
        is_agent = site and not site.is_of_graph
        gathering = {key for keys in shape.states.values() for key in keys} if shape else set()
        return gathering if is_tools or is_agent else None

    def _analysed(self, graph: Graph, steps: Steps, given: Values) -> GraphRun:
        @cache
        def starts(variable: Variable) -> Values:
            # A class keeps its state in an attribute: `self.state.rounds`.
            is_state = state.STATE.holds(variable) or (variable.fields[1:] and not graph.shape)
            if is_state and variable.fields:
                return state.at_start(self._reader, graph, given, variable)
            return steps.code.values(variable)

        def walked(*, is_driven: bool) -> Walks | None:
            with suppress(TooManyStates):
                return Walks(graph, steps, starts, is_driven=is_driven)
            return None

        walks = walked(is_driven=False)
        is_finite = bool(walks and walks.depth is not None)
        judgement = ending.judge(graph, steps, starts, is_finite=is_finite)
        walks = walked(is_driven=True) if judgement.verdict == "driven" else walks
        return GraphRun(graph, steps, judgement, walks, list(self._inner(graph)))

    def _inner(self, graph: Graph) -> Iterator[GraphRun | None]:
        reader, shape = self._reader, graph.shape
        for action in (each for node in graph.nodes.values() for each in node.actions):
            is_own = actions.function_of(reader, shape, action) or (shape and shape.given)
            if not is_own and actions.tools_of(reader, shape, action) is None:
                site = self._finder.as_site(action)
                yield self.of(site, site.routes[0]) if site and site.is_of_graph else None

    def turns(self, site: FoundSite, route: Route) -> int | None:
        """Of a team whose members take turns along a graph with no cycle."""
        run = self.of(site, route) if site.use.graph and site.use.graph.given else None
        if not (run and run.walks and run.walks.depth):
            return None
        costs = {name: ZERO if name == START else ONE for name in run.graph.nodes}
        return run.walks.dearest(costs, run.walks.depth).number

    def cost(self, site: FoundSite, route: Route, limit: Limit, context: Context) -> Amount:
        run, name = self.of(site, route), dotted_name(site.call.func)
        if not (run and run.walks):
            return amounts.unknown(f"the graph of `{name}` cannot be read in full", site.statement)
        costs = {
            e.name: self._of_node(site, run.graph, e, context) for e in run.graph.nodes.values()
        }
        if not any(costs.values()):
            why = f"no model call is seen in the graph of `{name}`"
            return amounts.unknown(why, site.statement)
        most = self._agents.allowed(site, limit, None if limit.is_budget else int(limit.value or 0))
        found = _dearest(run, run.walks, costs, most)
        return found.assuming(*["for each event"] * (run.judgement.verdict == "driven"))

    def _of_node(self, site: FoundSite, graph: Graph, node: Node, context: Context) -> Amount:
        routers = (
            largest(
                self._of_action(site, graph, node, e, context)
                for e in one.router
                if not self._is_plain_router(graph, e)
            )
            for one in node.branches
        )
        own = largest(self._of_action(site, graph, node, e, context) for e in node.actions)
        found = product(self._tries(site, graph, node), total(own, *routers))
        is_named = found.label and found.label.what == f"`{node.name}`"
        return found if is_named else found.called(f"the node `{node.name}`", node.statement)

    def _is_plain_router(self, graph: Graph, router: Value) -> bool:
        known = graph.shape.routers if graph.shape else {}
        return isinstance(router, External) and router.last_name in known

    def _of_action(
        self, site: FoundSite, graph: Graph, node: Node, action: Value, context: Context
    ) -> Amount:
        if function := actions.function_of(self._reader, graph.shape, action):
            return self._agents.costs.callee_cost(Activation(function, None), context)
        if inner := self._finder.as_site(action):
            return self._agents.of_site(inner, context)
        if (
            isinstance(action, External)
            and graph.shape
            and action.last_name in graph.shape.wrappers
        ):
            return self._agents.of_tool_node(site.use, action, node.statement, context)
        return amounts.unknown(f"what the node `{node.name}` runs cannot be told", node.statement)

    def _tries(self, site: FoundSite, graph: Graph, node: Node) -> Amount:
        """A node's retries lie outside the limit of steps."""
        items = self._reader.heap.items
        policies = union((e,) if isinstance(e, External) else items(e) for e in node.policies)
        if not (policies and graph.shape and graph.shape.tries):
            return ONE
        slot, fact = graph.shape.tries
        given = (
            self._reader.heap.setting(e, slot.argument, slot.position)
            if isinstance(e, External)
            else (e,)
            for e in policies
        )
        return self._agents.count(site, union(given), fact)


def _dearest(run: GraphRun, walks: Walks, costs: dict[str, Amount], most: Amount) -> Amount:
    """`most` is the run's limit: the steps of a graph, or the calls of each method of a flow."""
    graph, verdict = run.graph, run.judgement.verdict
    cycle = " and ".join(map(ending.route, ending.cycles(graph)))
    steps = most.number and (most.number if graph.shape else (most.number + 1) * len(graph.nodes))
    if walks.depth is not None:
        return walks.dearest(costs, min(walks.depth, steps or walks.depth))
    one_round = walks.dearest(costs, len(graph.nodes))
    if verdict in ("covered", "driven") and (most.number or inf) > MAX_CALLS:
        rounds = amounts.named(f"(rounds within {' and '.join(run.judgement.limits) or cycle})")
        return product(total(rounds, ONE), one_round)
    if steps:
        found = walks.dearest(costs, steps)
        by_method = product(total(most, ONE), total(*costs.values()))
        is_less = not graph.shape and (by_method.number or inf) < (found.number or 0)
        return by_method if is_less else found
    if not (most.gap and most.gap.kind == "unbounded"):
        return product(most, one_round)
    if verdict == "uncovered":
        return amounts.unbounded(cycle, graph.statement)
    return amounts.unknown(f"{cycle} may not end", graph.statement)
