"""A daemon, which sleeps, and calls a model only for work that it has just fetched from outside."""

import ast
from functools import cache

from probe.python.calls import Summaries
from probe.python.index import Scope, Statement
from probe.python.syntax import For, dotted_name, last_name
from probe.usage.calls.call_site import CallSite
from probe.usage.calls.graph import CallGraph
from probe.usage.calls.libraries import is_standard, lists
from probe.usage.cycles.conditions import conditions
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.effects import EffectsReader, changes, names_in, names_of
from probe.usage.cycles.slicing import Slices
from probe.usage.project.values import At, External


class Polling:
    def __init__(self, graph: CallGraph, effects: EffectsReader) -> None:
        self._graph, self._effects, self._is_idle = graph, effects, cache(self._may_be_idle)
        self._fetching = Summaries(graph.callees, self._any_fetches)
        self._asking: set[Scope] = set()

    def is_daemon(self, cycle: Cycle, slices: Slices) -> bool:
        """It stays when there is no work. One that leaves then is working towards a goal."""
        written = (dotted_name(call.func) for each in cycle.usual for call in each.calls)
        if not (cycle.loop and (cycle.pauses or lists("likely_waits", *written))):
            return False
        own = (e for e in slices.statements if isinstance(e.node, ast.Break | ast.Return))
        ending = set(names_of(cycle.loop))
        if cycle.loop in slices.calling_model:
            return False
        for leaving in (each for each in own if not _is_inner_break(each, cycle.loop)):
            tests = [(at, e) for at, e, _ in conditions(leaving) if at in slices.statements[1:]]
            is_failure = leaving not in cycle.usual
            if not (tests or is_failure) or any(at in slices.calling_model for at, _ in tests):
                return False
            ending.update(*(names_in(test) for _, test in tests))
        ending = slices.backwards(ending)
        flags = self._effects.of_callees([*slices.calling_model]).flags & names_of(cycle.loop)
        return not (flags or ending & slices.from_model) and self._only_for_work(slices, ending)

    def _only_for_work(self, slices: Slices, ending: set[str]) -> bool:
        return all(
            self._work_of(statement, slices) - ending
            or (not site.is_model_call and site.callees and all(map(self._is_idle, site.callees)))
            for statement in slices.calling_model
            for site in filter(self._graph.model_call_at, self._graph.sites(statement).values())
        )

    def _may_be_idle(self, function: Scope) -> bool:
        if function in self._asking:
            return False
        self._asking.add(function)
        return self._only_for_work(Slices(self._graph, function.statements), set())

    def _work_of(self, statement: Statement, slices: Slices) -> set[str]:
        """The variables that must hold something fetched, for a statement to be reached."""
        asked = [(at, test) for at, test, holds in conditions(statement) if _is_any(test, holds)]
        asked += ((e, e.node.iter) for e in statement.around if isinstance(e.node, For))
        found: set[str] = set()
        for at, test in (each for each in asked if each[0] in slices.statements):
            names = {each for each in slices.backwards(names_in(test)) if each[0] != "."}
            sources = [e for e in slices.statements if names.intersection(dict(changes(e)))]
            for source in (at, *sources):
                is_own = source in slices.calling_model or names_of(source) & slices.from_model
                if not is_own and any(map(self._fetches, self._graph.sites(source).values())):
                    found |= names
        return found

    def _any_fetches(self, group: list[Scope], below: list[bool]) -> bool:
        sites = (site for each in group for site in self._graph.sites_in(each))
        return any(below) or any(map(self._is_outside, sites))

    def _fetches(self, site: CallSite) -> bool:
        return self._is_outside(site) or any(self._fetching[each] for each in site.callees)

    def _is_outside(self, site: CallSite) -> bool:
        """The call graph does not resolve `requests.get`, which it takes for a dict's."""
        values = self._graph.reader.by_type.value(site.node.func, At(site.statement))
        names = [each.name for each in values if isinstance(each, External)]
        if lists("harmless", last_name(site.node), *names) and last_name(site.node) != "get":
            return False
        return (
            site.is_unresolved
            or lists("fetches", last_name(site.node), *names)
            or not all(map(is_standard, names))
        )


def _is_any(test: ast.expr, holds: bool) -> bool:
    """Whether it asks if there is anything, or anything new."""
    if isinstance(test, ast.Compare):
        return isinstance(test.ops[0], ast.IsNot | ast.NotEq | ast.NotIn | ast.Gt) == holds
    return holds


def _is_inner_break(statement: Statement, loop: Statement) -> bool:
    loops = (each for each in statement.around if isinstance(each.node, For | ast.While))
    return isinstance(statement.node, ast.Break) and next(loops) is not loop
