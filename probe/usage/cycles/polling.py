"""A daemon, which sleeps, and calls a model only for work that it has just fetched from outside."""

import ast

from probe.python.calls import Summaries
from probe.python.conditions import conditions
from probe.python.index import Scope, Statement
from probe.python.syntax import For, Loop, dotted_name, last_name
from probe.usage.calls.call_site import CallSite
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.effects import EffectsReader
from probe.usage.cycles.names import changes, names_in, statement_names
from probe.usage.cycles.slicing import Slices
from probe.usage.cycles.verdicts import Judgement
from probe.usage.libraries import is_standard, lists
from probe.usage.project.values import At, External


class Polling:
    def __init__(self, graph: CallGraph, effects: EffectsReader) -> None:
        self._graph, self._effects = graph, effects
        self._fetching = Summaries(graph.callees, self._any_fetches)
        self._found: dict[Scope, list[CallSite]] = {}

    def judge(self, cycle: Cycle, slices: Slices) -> Judgement | None:
        """A daemon stays when there is no work. A loop that leaves then is after a goal."""
        written = (dotted_name(call.func) for each in cycle.usual for call in each.calls)
        if not (cycle.loop and (cycle.pauses or lists("likely_waits", *written))):
            return None
        deciding = [cycle.loop]
        for leaving in (each for each in slices.statements if _leaves(each, cycle.loop)):
            tests = [at for at, _, _ in conditions(leaving) if at in slices.statements[1:]]
            if not tests and leaving in cycle.usual:
                return None
            deciding += tests
        ending = slices.backwards(name for each in deciding for name in statement_names(each))
        flags = self._effects.summarise_callees([*slices.calling_model]).flags & statement_names(
            cycle.loop
        )
        if flags or ending & slices.from_model or slices.calling_model.intersection(deciding):
            return None
        reason = "it calls a model only for work that it has just fetched from outside"
        if not (others := self._without_work(slices, ending)):
            return Judgement("driven", reason, passes=1)
        is_doubtful = all(each.doubt for each in others)
        return Judgement("unclear", f"it polls, and {others[0].doubt}") if is_doubtful else None

    def is_housekeeping(self, handler: Statement) -> bool:
        """Whether it looks for other work when a wait times out, and then waits again."""
        block = handler.parent.within("body") if handler.parent else ()
        sites = list(self._graph.sites_of(block))
        return (
            any(lists("waits_with_timeout", *each.names) for each in sites)
            and isinstance(handler.blocks["body"][-1].node, ast.Continue)
            and not any(map(self._graph.site_model_call, sites))
            and not self._without_work(Slices(self._graph, list(handler.within())), set())
        )

    def _without_work(self, slices: Slices, ending: set[str]) -> list[CallSite]:
        """The model calls that it may make when nothing has been fetched."""
        graph, found = self._graph, list[CallSite]()
        is_helper = slices.statements is slices.statements[0].scope.statements
        for site in graph.sites_of(slices.statements):
            # In a helper, what a parameter does is counted where it was passed.
            call = None if site.is_indirect and is_helper else graph.site_model_call(site)
            if call and not self._work_of(site.statement, slices) - ending:
                is_own = site.is_model_call or not any(map(graph.function_model_call, site.callees))
                found += [call] if is_own else (e for one in site.callees for e in self._below(one))
        return found

    def _below(self, function: Scope) -> list[CallSite]:
        if function not in self._found:
            # Within a recursion, any of its model calls may be one.
            self._found[function] = list(filter(None, [self._graph.function_model_call(function)]))
            if self._found[function]:
                slices = Slices(self._graph, function.statements)
                self._found[function] = list(dict.fromkeys(self._without_work(slices, set())))
        return self._found[function]

    def _work_of(self, statement: Statement, slices: Slices) -> set[str]:
        """The variables that must hold something fetched, for a statement to be reached."""
        asked = [(at, test) for at, test, holds in conditions(statement) if _is_any(test, holds)]
        asked += ((e, e.node.iter) for e in statement.around if isinstance(e.node, For))
        found: set[str] = set()
        for at, test in (each for each in asked if each[0] in slices.statements):
            names = {each for each in slices.backwards(names_in(test)) if each[0] != "."}
            sources = [e for e in slices.statements if names.intersection(dict(changes(e)))]
            for source in (at, *sources):
                is_own = (
                    source in slices.calling_model or statement_names(source) & slices.from_model
                )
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
        if lists("observers", last_name(site.node)):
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


def _leaves(statement: Statement, loop: Statement) -> bool:
    if isinstance(statement.node, ast.Break):
        return next(each for each in statement.around if isinstance(each.node, Loop)) is loop
    return isinstance(statement.node, ast.Return)
