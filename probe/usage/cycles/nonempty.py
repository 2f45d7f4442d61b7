"""Whether a `for` is sure to make a pass."""

import ast

from probe.python.conditions import conditions
from probe.python.index import Statement
from probe.python.syntax import dotted_name, start
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles.names import changes, names_in, variable_name
from probe.usage.libraries import lists


def has_items(graph: CallGraph, statement: Statement, items: ast.expr) -> bool:
    """A reply's stream has, and so has what a test finds true, here or in the callee."""
    made = statement.scope.bindings.get(dotted_name(items), [])
    at, call = (
        (made[0].statement, made[0].value)
        if len(made) == 1 and not made[0].selectors
        else (statement, items)
    )
    call = call.value if isinstance(call, ast.Await) else call
    site = graph.sites(at).get(call) if call else None
    if site and site.is_model_call and lists("requests", dotted_name(site.node.func)):
        return True
    if site and at is statement and site.runs and not site.is_unresolved:
        ends = (each.function.scope.body[-1] for each in site.runs)
        inside = (e for each in site.runs for e in each.function.scope.statements)
        return all(isinstance(each.node, ast.Return) for each in ends) and all(
            each.node.value and _is_tested(each, each.node.value)
            for each in inside
            if isinstance(each.node, ast.Return)
        )
    return _is_tested(statement, items)


def _is_tested(statement: Statement, items: ast.expr) -> bool:
    written, names = dotted_name(items), names_in(items)
    if not variable_name(items) or "?" in written or "(" in written:
        return False
    for test, part, holds in conditions(statement):
        if holds and dotted_name(part) == written:
            # A loop that starts after the test may change it before its next pass.
            last = [e for e in statement.around if e not in test.around and e.blocks][-1:]
            later = (e for e in statement.scope.statements if start(test.node) < start(e.node))
            since = [e for e in later if start(e.node) < start(statement.node)]
            since += (e for each in last for e in each.within())
            return not any(name in names for each in since for name, _ in changes(each))
    return False
