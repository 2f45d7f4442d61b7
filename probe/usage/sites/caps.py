"""Objects that count a run's model calls themselves, beside its limit."""

import ast
from math import inf

from probe.model.uses import Slot
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import Display, External, Value, Values
from probe.usage.sites.given import number_of
from probe.usage.sites.patterns import called_name
from probe.usage.sites.routes import FoundSite, Route

Cap = tuple[int, str]
"""The most model calls, and the class that counts them."""


def of(reader: Evaluator, site: FoundSite, version: str) -> Cap | None:
    """None unless every object that the site may run is sure to have one."""
    if site.rivals or site.is_open:
        return None
    return _loosest([_of_route(reader, site, each, version) for each in site.known_routes])


def _of_route(reader: Evaluator, site: FoundSite, route: Route, version: str) -> Cap | None:
    by_argument: dict[Values, list[Slot]] = {}
    for slot, call in route.places(list(site.use.capped_by), version):
        given = reader.heap.setting(call, slot.argument, slot.position)
        by_argument.setdefault(given, []).append(slot)
    return _tightest([_among(reader, given, slots) for given, slots in by_argument.items()])


def _among(reader: Evaluator, options: Values, slots: list[Slot]) -> Cap | None:
    return _loosest([_in(reader, each, slots) for each in options])


def _in(reader: Evaluator, value: Value, slots: list[Slot]) -> Cap | None:
    """Of a list, only what is written in it: what is appended may be so on a condition."""
    match value:
        case Display(ast.List(parts) | ast.Tuple(parts), at):
            return _tightest([_among(reader, reader.value(each, at), slots) for each in parts])
        case External():
            return _tightest([_counted(reader, value, *each.keys) for each in slots])
    return None


def _counted(reader: Evaluator, made: External, kind: str, keyword: str) -> Cap | None:
    if called_name(made) != kind:
        return None
    numbers = map(number_of, reader.heap.setting(made, keyword, None))
    return _loosest([(int(e), kind) if e is not None and 0 <= e < inf else None for e in numbers])


def _tightest(caps: list[Cap | None]) -> Cap | None:
    return min(filter(None, caps), default=None)


def _loosest(caps: list[Cap | None]) -> Cap | None:
    return max(filter(None, caps), default=None) if all(caps) else None
