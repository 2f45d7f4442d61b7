"""A timeout around a cycle, which cancels it at an `await`."""

import ast

from probe.python.index import Scope, Statement
from probe.python.syntax import With, dotted_name, keyword, last_name
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles import exceptions
from probe.usage.cycles.cycle import Cycle
from probe.usage.libraries import lists
from probe.usage.project.values import NONE, At, constants

_BACKSTOP = 600
"""In seconds. A caller's longer timeout is for a run that hangs, and leaves time for any number."""


def is_cut_short(cycle: Cycle) -> bool:
    is_timed = _is_within(cycle.graph, cycle.statements[0]) or _is_run_within(
        cycle.graph, cycle.scope, cycle.group
    )
    return is_timed and _can_be_cancelled(cycle)


def _is_within(graph: CallGraph, statement: Statement, longest: float = 1e9) -> bool:
    blocks = (each for each in statement.around if isinstance(each.node, With))
    return any(_is_timeout(graph, e, call, 0, longest) for e in blocks for call in e.calls)


def _is_timeout(
    graph: CallGraph, at: Statement, call: ast.Call, place: int, longest: float
) -> bool:
    """`place` is that of the seconds among its arguments."""
    table = "waits_with_timeout" if place else "timeouts"
    given = call.args[place] if call.args[place:] else None
    given = given or keyword(call, "timeout") or keyword(call, "delay")
    if not (given and lists(table, *graph.sites(at)[call].names)):
        return False
    values = graph.reader.value(given, At(at))
    seconds = (each for each in constants(values) or () if isinstance(each, int | float))
    return NONE not in values and max(seconds, default=0) <= longest


def _is_run_within(graph: CallGraph, function: Scope, seen: frozenset[Scope]) -> bool:
    """Whether each caller awaits it under a timeout. A decorator may hand it to other callers."""
    if not isinstance(function.node, ast.AsyncFunctionDef) or function.decorators - {
        "staticmethod"
    }:
        return False
    calls = [each.call for each in graph.reader.calls.callers(function)]
    outer = [each for each in calls if not (each and each.at.scope in {function, *seen})]
    return bool(outer) and all(
        each and _is_timed(graph, each.at.statement, each.node, seen | {function}) for each in outer
    )


def _is_timed(graph: CallGraph, at: Statement, call: ast.AST, seen: frozenset[Scope]) -> bool:
    """A timeout cancels a task too, and so the coroutine is followed into one."""
    for outer in (each for each in at.calls if call in each.args):
        if lists("spawners", last_name(outer)):
            return _is_timed(graph, at, outer, seen)
        return _is_timeout(graph, at, outer, 1, _BACKSTOP)
    for name in (last_name(each.target) for each in at.bindings if each.value is call):
        nodes = ((one, node) for one in at.scope.statements for node in one.nodes)
        uses = [(one, e) for one, e in nodes if dotted_name(e) == name and one is not at]
        return bool(uses) and _is_timed(graph, *uses[0], seen)
    return _is_awaited(at, call) and (
        _is_within(graph, at, _BACKSTOP) or _is_run_within(graph, at.scope, seen)
    )


def _is_awaited(statement: Statement, call: ast.AST) -> bool:
    awaited = (each.value for each in statement.nodes if isinstance(each, ast.Await))
    return any(each is call for each in awaited) or isinstance(
        statement.node, ast.AsyncFor | ast.AsyncWith
    )


def _can_be_cancelled(cycle: Cycle) -> bool:
    """Each model call is awaited, and nothing on the way to it swallows the cancellation."""
    graph, pending, seen = cycle.graph, list(cycle.statements), {cycle.scope}
    for statement in pending:
        if _swallows(statement, cycle):
            return False
        for site in filter(graph.site_model_call, graph.sites(statement).values()):
            if not any(_is_awaited(statement, each) for each in statement.calls):
                return False
            callees = {each for each in site.callees if graph.function_model_call(each)} - seen
            pending += (each for callee in callees for each in callee.statements)
            seen |= callees
    return True


def _swallows(statement: Statement, cycle: Cycle) -> bool:
    ends = (ast.Raise, ast.Return) if statement.scope is cycle.scope else ast.Raise
    caught: list[ast.expr] = []
    if isinstance(statement.node, ast.ExceptHandler):
        is_passed_on = isinstance(statement.node.body[-1], ends)
        caught = [] if is_passed_on else exceptions.caught(statement.node)
    caught += (e for call in statement.calls if last_name(call) == "suppress" for e in call.args)
    return any(lists("cancellations", last_name(each)) for each in caught)
