"""Runs that are made inside a node or a tool of another run, and so inherit its limit."""

from probe.python.calls import components
from probe.usage.calls.graph import CallGraph
from probe.usage.sites.holdings import Holder
from probe.usage.sites.routes import FoundSite


def link(holder: Holder, calls: CallGraph, sites: list[FoundSite]) -> None:
    """Fill in each site's `outer`."""
    inner = [each for each in sites if each.use.inherits]
    for outer in (each for each in sites if inner and each.use.passes_on):
        handed = [each for route in outer.routes for each in holder.functions(outer.use, route)]
        reached = {each for group in components(handed, calls.callees) for each in group}
        makers = {each.maker for each in outer.routes}
        for site in (each for each in inner if each.statement.scope in reached):
            if makers.isdisjoint(each.maker for each in site.routes):
                site.outer.append(outer)
                scope = site.statement.scope
                is_called = any(each.call for each in calls.reader.calls.callers(scope))
                site.is_only_inside |= scope in handed and not is_called
