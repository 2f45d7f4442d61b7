"""The queues that a loop waits on, where what fills them is no outside event."""

import ast
from collections.abc import Iterator

from probe.python.calls import components
from probe.python.index import Statement
from probe.python.syntax import Loop, dotted_name
from probe.usage.calls.graph import CallGraph
from probe.usage.libraries import lists
from probe.usage.project.values import At, External


def filled_by_maker(graph: CallGraph, statements: list[Statement]) -> str | None:
    """One that its maker fills with work that no event brought."""
    for name, queue in _awaited(graph, statements):
        assert queue.call
        maker = queue.call.at.scope
        is_filled = any(each.scope is maker for each in _fillers(graph, queue))
        if is_filled and not _waits(graph, maker.statements):
            return name
    return None


def fed_back(graph: CallGraph, statements: list[Statement]) -> str | None:
    """One of a ring of queues, as of two agents that answer each other."""

    def sources(node: External | Statement) -> list[External | Statement]:
        """What a queue is filled by, and what a statement is run for."""
        if isinstance(node, External):
            return [*_fillers(graph, node)]
        loops = (each for each in node.around if isinstance(each.node, Loop))
        passes = [each for loop in loops for each in loop.within("body")]
        if _waits(graph, passes):
            return []
        runs = graph.reader.calls.callers(node.scope) if node.scope.is_function else []
        callers = (each.call.at.statement for each in runs if each.call)
        return [queue for _, queue in _awaited(graph, passes)] or [*callers]

    for name, queue in _awaited(graph, statements):
        start: External | Statement = queue
        *_, ring = components([start], sources)
        if ring[1:]:
            return name
    return None


def _awaited(graph: CallGraph, statements: list[Statement]) -> Iterator[tuple[str, External]]:
    for call, at in ((each, At(one)) for one in statements for each in one.calls):
        if isinstance(get := call.func, ast.Attribute) and get.attr == "get" and not call.args:
            made = (e for e in graph.reader.value(get.value, at) if isinstance(e, External))
            found = (each for each in made if each.call and lists("waits", f"{each.name}.get"))
            yield from ((dotted_name(get.value), each) for each in found)


def _fillers(graph: CallGraph, queue: External) -> list[Statement]:
    return [e.at.statement for e in graph.reader.heap.additions(queue) if e.store.kind == "add"]


def _waits(graph: CallGraph, statements: list[Statement]) -> bool:
    """For a person or an event. A queue's `get` is not resolved, and so is not among these."""
    return any(lists("waits", *each.names) for each in graph.sites_of(statements))
