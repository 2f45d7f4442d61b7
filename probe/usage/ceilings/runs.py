"""The model calls of what a library runs: a request, an agent with its tools, or a crew."""

import ast
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from probe.errors import ProbeError
from probe.locks.pins import Lock
from probe.model.uses import Role, Use
from probe.python.index import Scope, Statement, per_scope
from probe.python.syntax import dotted_name, last_name
from probe.usage import amounts
from probe.usage.amounts import ONE, ZERO, Amount, largest, product, total
from probe.usage.calls import model_calls
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.ceilings import crews
from probe.usage.ceilings.context import Context
from probe.usage.ceilings.functions import Costs
from probe.usage.ceilings.graphs import GraphRuns
from probe.usage.cycles.finding import CycleFinder
from probe.usage.project.values import (
    MISSING,
    Activation,
    At,
    Call,
    Constant,
    External,
    Values,
    constants,
    present,
)
from probe.usage.sites.finding import SiteFinder
from probe.usage.sites.holdings import Holdings
from probe.usage.sites.limits import Limit, LimitReader, inherits
from probe.usage.sites.routes import FoundSite, Route
from probe.usage.sizes import Sizes


class Runs:
    def __init__(
        self,
        calls: CallGraph,
        cycles: CycleFinder,
        finder: SiteFinder,
        limits: LimitReader,
        lock_of: Callable[[FoundSite], Lock | None],
    ) -> None:
        self._reader, self._finder = calls.reader, finder
        self._limits, self._lock_of = limits, lock_of
        self._tool_calls = amounts.number(calls.options.tool_calls)
        self._sizes = Sizes(calls.reader, calls.options.tool_calls)
        self.costs = Costs(calls, cycles, self._sizes, self._of_call, finder.holder.held)
        self.graphs = GraphRuns(calls, cycles.judge, finder, self)
        self._known: dict[tuple[Route, Context, int], Amount] = {}

    def _of_call(self, site: CallSite, context: Context) -> Amount:
        at, invocations = At(site.statement, context.run), site.invocations
        if context.run and site.invocations:
            here = self._reader.calls.invocations(site.node, at)
            invocations = here if self._finder.runs(here) else invocations
        general = replace(context, run=None, is_handed=False)
        is_inside = bool(context.inherited) and at.scope in self._finder.holder.held
        sites = (replace(each, is_only_inside=is_inside) for each in self._finder.runs(invocations))
        found = [self.of_site(each, general) for each in sites]
        found += (
            self._of_crew(*each, site.statement, general)
            for each in self._finder.crews(invocations)
        )
        cost = replace(largest(found), is_relative=True) if found else self._of_request(site)
        call = self._reader.calls.unwrap(site.node)
        if "batch" in last_name(call) or last_name(call).startswith("kickoff_for_each"):
            inputs = [*call.args, *(each.value for each in call.keywords if each.arg != "config")]
            cost = product(self._sizes.of(inputs[0], at), cost) if inputs else cost
        return cost

    def _of_request(self, site: CallSite) -> Amount:
        written = dotted_name(site.node.func)
        if (requests := model_calls.requests(self._reader, site)).gap:
            why = f"how many model calls `{written}` makes cannot be told"
            return amounts.unknown(why, site.statement)
        return requests.called(f"`{written}`", site.statement, site.node.lineno)

    def of_site(self, site: FoundSite, context: Context, jobs: int = 1) -> Amount:
        """`jobs` is how often it is run by a crew, where its reruns count over them all."""
        name = dotted_name(site.call.func)
        found = [
            self._of_route(replace(site, routes=[route]), route, context, jobs)
            for route in site.known_routes
        ]
        if site.is_open:
            found.append(amounts.unknown(f"`{name}` may run what cannot be seen", site.statement))
        return largest(found).called(f"`{name}`", site.statement, site.call.lineno)

    def uncounted(self, site: FoundSite) -> list[str]:
        held = (self._finder.holder.of(site.use, each) for each in site.known_routes)
        return [why for each in held for why in each.uncounted]

    def under(self, site: FoundSite, limit: Limit) -> Amount:
        """With this limit, and without the retries that lie around the run."""
        return largest(self._under(site, each, limit, Context(), 1) for each in site.known_routes)

    def _of_route(self, site: FoundSite, route: Route, context: Context, jobs: int) -> Amount:
        key = (route, context, jobs)
        if key not in self._known:
            self._known[key] = amounts.unbounded(
                f"`{site.agent}` may be led to run itself", site.statement
            )
            try:
                limits = self._limits.own(site, self._lock_of(site))
                each = largest(self._under(site, route, e, context, jobs) for e in limits)
            except ProbeError as error:
                each = amounts.unknown(f"a default could not be read: {error}", site.statement)
            self._known[key] = product(*self._repeats(site, route), each)
        return self._known[key]

    def _repeats(self, site: FoundSite, route: Route) -> list[Amount]:
        """As by `with_retry()`."""
        found = []
        for kept in (each for each in route.kept if each.last_name in site.use.cost.repeats):
            name, default = site.use.cost.repeats[kept.last_name]
            given = self._reader.heap.setting(kept, name, None)
            known = [default] if given == (MISSING,) else constants(given) or [None]
            is_known = all(type(each) is int for each in known)
            found.append(amounts.number(max(known)) if is_known else amounts.named(name))
        return found

    def _under(
        self, site: FoundSite, route: Route, limit: Limit, context: Context, jobs: int
    ) -> Amount:
        if context.inherited and inherits(site, limit):
            limit = self._limits.with_calls(replace(limit, value=context.inherited), site)
        inner = replace(context, inherited=None, budget=None)
        if site.use.passes_on and limit.value:
            inner = replace(inner, inherited=int(limit.value))
        if (turns := self.graphs.turns(site, route)) is not None:
            limit = replace(limit, value=turns, most_calls=turns, runs_on=False)
        if site.is_of_graph:
            found = self.graphs.cost(site, route, limit, inner)
        else:
            found = self._of_agent(site, route, limit, context.budget, inner, jobs)
        return found.assuming(*[f"{limit.env} is not set"] * bool(limit.env))

    def _of_agent(
        self,
        site: FoundSite,
        route: Route,
        limit: Limit,
        budget: int | None,
        context: Context,
        jobs: int,
    ) -> Amount:
        held, rule = self._finder.holder.of(site.use, route), site.use.cost
        calls = self.allowed(site, limit, limit.most_calls)
        if calls.gap:
            return calls
        if rule.shared:
            outer = budget if budget and site.shares_budget else 0
            context = replace(context, budget=max(calls.number or 0, outer))
        each_turn = total(
            product(self._tool_calls, self._of_tools(held, context)),
            product(self._tool_calls, self._of_functions(held, "hook", context, total)),
        )
        if site.shares_budget and budget and calls.number:
            run = total(amounts.number(calls.number - budget), product(calls, each_turn))
        elif each_turn and calls.number and limit.value and calls.number > limit.value:
            # The call that follows the last turn runs no tool.
            run = total(calls, product(amounts.number(int(limit.value)), each_turn))
        else:
            run = product(calls, total(ONE, each_turn))
        once = self._of_functions(held, "once", context, total)
        runs = total(amounts.number(jobs), self._reruns(site, route))
        gaps = (amounts.unknown(each, site.statement) for each in held.gaps)
        return total(product(runs, amounts.number(rule.tries), total(run, once)), *gaps)

    def allowed(self, site: FoundSite, limit: Limit, calls: int | None) -> Amount:
        """The calls that a limit allows, or else why that is no number."""
        name, statement = dotted_name(site.call.func), site.statement
        if limit.runs_on:
            return amounts.unbounded(f"`{name}` has no limit", statement)
        if limit.value is None:
            return amounts.unknown(f"the limit of `{name}` cannot be told", statement)
        if limit.is_budget and calls is None:
            return amounts.named(f"(turns within {limit.value:g} {limit.unit}s)")
        if calls is None:
            return amounts.unknown(
                f"the calls that the limit of `{name}` allows are not measured", statement
            )
        return amounts.number(calls)

    def of_tool_node(
        self, use: Use, node: External, statement: Statement, context: Context
    ) -> Amount:
        """It runs the tools that one reply calls."""
        held = self._finder.holder.of(use, Route(node))
        tools = largest(
            [self._of_tools(held, context), self._of_functions(held, "hook", context, total)]
        )
        gaps = (amounts.unknown(each, statement) for each in held.gaps)
        return total(product(self._tool_calls, tools), *gaps)

    def _of_tools(self, held: Holdings, context: Context) -> Amount:
        """The dearest."""
        agents = (self.of_site(each, context) for each in held.agents)
        return largest([self._of_functions(held, "tool", context, _largest), *agents])

    def _of_functions(
        self, held: Holdings, role: Role, context: Context, join: Callable[..., Amount]
    ) -> Amount:
        functions = (each for each, own in held.functions.items() if own == role)
        runs = (Activation(e, _any_call(e.scope) if role == "tool" else None) for e in functions)
        return join(*(self.costs.callee_cost(each, context) for each in runs))

    def _reruns(self, site: FoundSite, route: Route) -> Amount:
        if not ((name := site.use.cost.reruns) and route.made):
            return ZERO
        given = self._reader.heap.setting(route.made, name, None)
        return self.count(site, given, name)

    def count(self, site: FoundSite, given: Values, fact: str) -> Amount:
        """A setting as it is given, or by the default of the fact."""
        known = constants(
            present(given, [Constant(self._limits.default(site, fact, self._lock_of(site)))])
            if MISSING in given
            else given
        )
        if known and all(type(each) is int for each in known):
            return amounts.number(max(known))
        return amounts.named(fact)

    def _of_crew(self, use: Use, crew: External, statement: Statement, context: Context) -> Amount:
        """Each job is one run of its member. One with no member of its own may go to any."""
        held = self._finder.holder.of(use, Route(crew))
        assert use.cost.crew and crew.call
        added = self._finder.holder.attached(use.cost.crew.jobs, crew.call.at.scope.file)
        jobs = None if added.get(crew.call.node) else crews.members(self._reader, use, crew)
        sites = [[self._finder.as_site(each) for each in job] for job in jobs or ()]
        if not sites or any(None in each or not each for each in sites):
            return amounts.unknown(f"the jobs of `{crew.last_name}` cannot all be seen", statement)
        members = {each.routes[0]: each for job in sites for each in job if each}
        counts = Counter(each.routes[0] for job in sites for each in job if each)
        runs = (self.of_site(members[each], context, count) for each, count in counts.items())
        others = (e for e in held.functions if self.costs.callee_cost(Activation(e, None), context))
        gaps = [*held.gaps, *(f"how often `{e.scope.name}` runs is not known" for e in others)]
        return total(*runs, *(amounts.unknown(each, statement) for each in gaps))


def _largest(*costs: Amount) -> Amount:
    return largest(costs)


@per_scope
def _any_call(tool: Scope) -> Call:
    """A model may pass a tool anything, so the defaults of its parameters bound nothing."""
    assert tool.definition
    anything = ast.Starred(ast.JoinedStr([]))
    call = ast.Call(ast.Name(tool.name), [anything], [ast.keyword(None, anything.value)])
    return Call.of(ast.copy_location(call, tool.definition.node), At(tool.definition))
