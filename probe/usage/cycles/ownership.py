"""What a method of a new object may store into objects other than that one."""

import ast
from collections.abc import Iterable
from functools import cache

from probe.python.calls import Summaries
from probe.python.index import Scope, Statement
from probe.python.stores import stores
from probe.python.syntax import dotted_name
from probe.usage.calls.call_site import CallSite
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles.effects import EffectsReader, Names
from probe.usage.project.values import Class

_DEPTH = 8
Method = tuple[Scope, bool]
"""A function, with whether its receiver is new."""


def is_on_new_object(graph: CallGraph, site: CallSite) -> bool:
    called = site.node.func
    return isinstance(called, ast.Attribute) and _is_new(
        graph, called.value, site.statement, _DEPTH
    )


def _is_new(graph: CallGraph, node: ast.expr | None, at: Statement, depth: int) -> bool:
    """Made by a class's call, in this function or in a factory."""
    sources: list[tuple[ast.expr | None, Statement]] = []
    if isinstance(node, ast.Constant):
        return True
    if isinstance(node, ast.Name) and at.scope.is_function and node.id not in at.scope.parameters:
        made = at.scope.bindings.get(node.id, ())
        sources = [(None if each.selectors else each.value, each.statement) for each in made]
    elif isinstance(node, ast.Call) and (site := graph.sites(at).get(node)):
        if any(isinstance(callee, Class) for callee, _ in site.invocations):
            return True
        inside = (each for run in site.runs for each in run.function.scope.statements)
        sources = [(e.node.value, e) for e in inside if isinstance(e.node, ast.Return)]
    return bool(depth and sources) and all(_is_new(graph, *each, depth - 1) for each in sources)


def stored_elsewhere(graph: CallGraph, effects: EffectsReader) -> Summaries[Method, Names]:
    @cache
    def callees(method: Method) -> list[Method]:
        (function, is_new), found = method, []
        for site in (each for each in graph.sites_in(function) if each.callees):
            holder = dotted_name(site.node.func).rpartition(".")[0]
            is_own = holder in (function.receiver, "super()")
            is_inside = is_new if is_own else is_on_new_object(graph, site)
            found += [(e, is_inside or (e.name == "__init__" and not is_own)) for e in site.callees]
        return found

    def own(method: Method) -> Iterable[str]:
        function, is_new = method
        made = (each for own in stores(function).values() for each in own)
        others = {f".{e.name}" for e in made if dotted_name(e.holder) != function.receiver}
        others |= effects.own(function).resized
        stored = effects.own(function).stored
        return (each for each in stored if not is_new or each[0] != "." or each in others)

    return Summaries(callees, lambda group, below: Names().union(*map(own, group), *below))
