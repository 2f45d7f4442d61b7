"""Runs that are made inside a node or a tool of another run, and so inherit its limit."""

from collections.abc import Iterator

from probe.python.calls import components
from probe.python.index import Scope
from probe.usage.calls.graph import CallGraph
from probe.usage.project.values import Display, External, Function, Instance, Partial, Value
from probe.usage.sites.builders import root_of
from probe.usage.sites.graphs import Graphs
from probe.usage.sites.routes import FoundSite


def link(graphs: Graphs, calls: CallGraph, sites: list[FoundSite]) -> None:
    """Fill in each site's `outer`."""
    inner = [each for each in sites if each.use.inherits]
    for outer in (each for each in sites if inner and each.use.passes_on):
        reached = {e for group in components(_handed(graphs, outer), calls.callees) for e in group}
        makers = {each.maker for each in outer.routes}
        for site in (each for each in inner if each.statement.scope in reached):
            if makers.isdisjoint(each.maker for each in site.routes):
                site.outer.append(outer)


def _handed(graphs: Graphs, site: FoundSite) -> Iterator[Scope]:
    """The project's functions that its object, or that object's builder, was given at any depth."""
    reader = graphs.reader
    pending: list[Value] = [each.made for each in site.routes if each.made]
    for value in pending:
        held: list[Value] = []
        match value:
            case Function(scope):
                yield scope
            case Instance():
                yield from filter(None, [reader.classes.method(value, "__call__")])
            case Partial(function):
                held = [function]
            case Display():
                held = [*reader.heap.any_entry(value)]
            case External() if (root := root_of(value)) and root.call:
                added = graphs.builders.adding(site.use.graph, root) if site.use.graph else []
                for call in (root.call, *added):
                    given = (*call.given.args, *(each.value for each in call.given.keywords))
                    held += (each for one in given for each in reader.value(one, call.at))
        pending += (each for each in dict.fromkeys(held) if each not in pending)
