"""Limits that are written where the framework does not read them."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from probe.model.uses import Slot
from probe.python.index import Scope
from probe.python.syntax import dotted_name, keyword
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    At,
    Call,
    Constant,
    Display,
    External,
    Unknown,
    Value,
    is_told,
    union,
)
from probe.usage.sites.given import Setting, number_of
from probe.usage.sites.patterns import called_name, is_made_by
from probe.usage.sites.routes import FoundSite, Route, read

_UNREAD = "where it is not read"


def find(
    reader: Evaluator, site: FoundSite, route: Route, lost: list[Slot], version: str
) -> Setting | None:
    """`lost` are the slots that are read, but not on this path."""
    for slot, call in route.places([*lost, *site.use.misplaced], version):
        for value in read(reader, call, slot):
            if number_of(value) is not None or _is_spelled(reader, value, slot, call):
                holder = slot.argument if slot.call in ("made", "run") else slot.call
                where = f"in `{holder}`, which this path loses"
                return _misplaced(value, where if slot in lost else _where(slot, site.fact.name))
    held = (_on_holder(reader, site, route, *each) for each in site.use.misplaced_on)
    return next(filter(None, held), None)


def _misplaced(value: Value, where: str) -> Setting:
    return Setting("misplaced", value if isinstance(value, Constant) else None, where)


def _is_spelled(reader: Evaluator, value: Value, slot: Slot, call: External) -> bool:
    """An untold value counts where its name is written, and not where `**more` may hold it."""
    if not isinstance(value, Unknown):
        return False
    owners = read(reader, call, replace(slot, keys=slot.keys[:-1])) if slot.keys else (call,)
    return any(slot.name in _names_in(each) for each in owners)


def _names_in(owner: Value) -> list[object]:
    match owner:
        case Display(ast.Dict(keys)):
            return [each.value for each in keys if isinstance(each, ast.Constant)]
        case External(call=Call(given=ast.Call(keywords=keywords))):
            return [each.arg for each in keywords]
    return []


def _where(slot: Slot, name: str) -> str:
    if not slot.keys:
        call = {"run": "the run call", "made": "the constructor"}.get(slot.call, f"`{slot.call}`")
        return f"as `{slot.name}` to {call}, {_UNREAD}"
    inside = f"in `{'.'.join([slot.argument, *slot.keys[:-1]])}`, {_UNREAD}"
    return inside if slot.name == name else f"as `{slot.name}` {inside}"


def _on_holder(
    reader: Evaluator, site: FoundSite, route: Route, pattern: str, name: str
) -> Setting | None:
    """`Crew(agents=[agent], max_iter=4)`, where this is the site of `agent`."""
    for statement in reader.project.search(name, site.statement.scope.file):
        for node in (each for each in statement.calls if keyword(each, name)):
            call = Call.of(node, At(statement))
            holder = next(
                (e for e in reader.value(node, call.at) if is_made_by(e, (pattern,))), None
            )
            if holder and {route.maker, site.statement.scope.owner} & set(_held(reader, call)):
                where = f"as `{name}` of `{called_name(holder)}`, {_UNREAD}"
                return _misplaced(reader.calls.argument(call, name, None)[0], where)
    return None


def _held(reader: Evaluator, call: Call) -> Iterator[ast.Call | Scope]:
    """The calls that made its arguments. `self.agents`, filled by a decorator, is the class's."""
    scope = call.at.scope
    for each in call.given.keywords:
        given = reader.value(each.value, call.at)
        for held in union(
            [given, *(reader.heap.items(e) for e in given if isinstance(e, Display))]
        ):
            if isinstance(held, External) and held.call:
                yield held.call.node
        is_filled = dotted_name(each.value) == f"{scope.receiver}.{each.arg}" and not is_told(given)
        if is_filled and scope.owner and scope.owner.decorators:
            yield scope.owner
