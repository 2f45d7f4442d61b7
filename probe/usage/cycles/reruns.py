"""A script that has itself run again, as by streamlit's `rerun`."""

import ast

from probe.python import flow
from probe.python.conditions import conditions
from probe.python.index import Scope, Statement
from probe.python.syntax import last_name
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles.verdicts import Judgement
from probe.usage.libraries import lists

JUDGEMENT = Judgement(
    "unclear", "it runs the script again after a model call, and not only for a click or a message"
)


def repeating(graph: CallGraph) -> dict[Statement, Statement]:
    """Each rerun that may come again, with a model call that may come before it each time."""
    sites = graph.sites_of(graph.reader.project.search("rerun"))
    found = (each.statement for each in sites if lists("reruns", *each.names))
    unasked = (each for each in found if not _needs_event(graph, each, set()))
    return {each: call for each in unasked if (call := _model_call_before(graph, each))}


def _model_call_before(graph: CallGraph, statement: Statement) -> Statement | None:
    """One that needs no event of its own, in this function or in a caller."""
    pending = [statement]
    for each in pending:
        costly = (e.statement for e in graph.sites_in(each.scope) if graph.site_model_call(e))
        unasked = {one: False for one in costly if not _is_for_event(one)}
        if found := next(filter(None, flow.graph(each.scope).reaching(unasked, each)), None):
            return found
        pending += (one for one in _callers(graph, each.scope) if one and one not in pending)
    return None


def _needs_event(graph: CallGraph, statement: Statement, seen: set[Scope]) -> bool:
    if _is_for_event(statement) or statement.scope in seen:
        return True
    seen.add(statement.scope)
    callers = _callers(graph, statement.scope)
    return bool(callers) and all(each and _needs_event(graph, each, seen) for each in callers)


def _callers(graph: CallGraph, scope: Scope) -> list[Statement | None]:
    runs = graph.reader.calls.callers(scope) if scope.is_function else []
    return [each.call.at.statement if each.call else None for each in runs]


def _is_for_event(statement: Statement) -> bool:
    """Under `if st.button(...)`. Such a widget is true for one run only."""
    for test, part, holds in conditions(statement):
        made = test.scope.bindings.get(part.id, []) if isinstance(part, ast.Name) else []
        sources = [each.value for each in made] or [part]
        if holds and all(each and lists("widgets", last_name(each)) for each in sources):
            return True
    return False
