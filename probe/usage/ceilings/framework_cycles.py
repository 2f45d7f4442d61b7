"""The cycles that frameworks make: graphs, and agents that hold one another as tools."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from probe.python.calls import components
from probe.report import phrases
from probe.usage.calls.graph import CallGraph
from probe.usage.ceilings.graphs import GraphRun, GraphRuns
from probe.usage.cycles.finding import CycleFinder, FoundCycle
from probe.usage.cycles.verdicts import Judgement
from probe.usage.graphs import ending
from probe.usage.results import Rule
from probe.usage.sites.finding import SiteFinder
from probe.usage.sites.limits import Limit
from probe.usage.sites.routes import FoundSite

_WORST_LAST = ("covered", "driven", "unclear", "high-limit", "uncovered")


@dataclass(frozen=True)
class GraphUse:
    """A run of a graph. With no limit, it is only the call that makes the graph."""

    site: FoundSite
    limit: Limit | None = None
    is_excused: bool = False
    is_test: bool = False


def graphs(runs: GraphRuns, finder: CycleFinder, uses: list[GraphUse]) -> Iterator[FoundCycle]:
    """Each by its worst run. Those of tests count only where there is no other."""
    by_origin: dict[ast.AST, list[tuple[GraphRun, GraphUse]]] = {}
    for use in uses:
        for run in filter(None, runs.of_site(use.site)):
            by_origin.setdefault(run.graph.origin, []).append((run, use))
    for seen in by_origin.values():
        # Of a builder that is built twice, the place is the program's own and not a test's.
        graph = min(seen, key=lambda each: (each[1].is_test, each[1].limit is not None))[0].graph
        code = [each for function in seen[0][0].steps.functions for each in function.statements]
        if not (ending.cycles(graph) and (way := finder.way_to_model(code))):
            continue
        least = min((use.limit is None, use.is_test) for _, use in seen)
        judged = [
            (*_judged(*e), e[1].limit) for e in seen if (not e[1].limit, e[1].is_test) == least
        ]
        judgement, rule, limit = max(judged, key=lambda e: _WORST_LAST.index(e[1] or e[0].verdict))
        calls = limit.calls if limit and judgement.verdict == "covered" else None
        call, path = way
        yield FoundCycle(graph.statement, graph.line, "graph", judgement, call, calls, rule, path)


def _judged(run: GraphRun, use: GraphUse) -> tuple[Judgement, Rule | None]:
    """With the run's limit, which covers what nothing else ends."""
    own, limit, name = run.judgement, use.limit, use.site.fact.name
    if own.verdict in ("covered", "driven"):
        return own, None
    if limit is None:
        return Judgement(
            "unclear", f"{own.reason}, and no run that gives it a `{name}` is seen"
        ), None
    if limit.runs_on:
        return own, None
    if limit.value is None or limit.rule == "unknown-limit":
        return Judgement("unclear", f"{own.reason}, so it rests on the `{name}` of its run"), None
    amount = phrases.count(int(limit.value), limit.unit or "step")
    reason = f"{own.reason}; only `{name}` ends it, after {amount}"
    if limit.rule == "high-limit" and not use.is_excused:
        return Judgement("covered", reason, own.fix), "high-limit"
    return Judgement("covered", reason), None


def delegations(
    finder: SiteFinder, calls: CallGraph, sites: list[FoundSite]
) -> Iterator[FoundCycle]:
    """Agents that hold one another as tools. Each run has a new limit, and nothing counts them."""
    by_maker = {each.call: each for each in sites if each.use.site == "made"}

    def held(maker: ast.Call) -> Iterator[ast.Call]:
        site = by_maker[maker]
        inner = (e for route in site.routes for e in finder.holder.of(site.use, route).agents)
        return (each.call for each in inner if each.call in by_maker)

    for group in components(by_maker, held):
        if group[1:] or group[0] in held(group[0]):
            site = by_maker[group[0]]
            route = " → ".join(by_maker[each].agent for each in (*group, group[0]))
            reason = (
                f"each run of {route} starts the next with a new limit, and nothing counts them"
            )
            judgement = Judgement("uncovered", reason, "let only one of the agents call the other")
            call = calls.sites(site.statement)[site.call]
            yield FoundCycle(site.statement, site.call.lineno, "delegation", judgement, call)
