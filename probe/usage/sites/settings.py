"""What a site is given, in one release of its framework."""

import ast
import math
from collections.abc import Iterator
from dataclasses import replace

from probe.model.facts import admits
from probe.model.uses import Detour, Slot, Special
from probe.python.calls import bind
from probe.python.index import Statement
from probe.python.stores import stores
from probe.python.syntax import dotted_name
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.files import line_of
from probe.usage.project.values import (
    MISSING,
    Constant,
    External,
    Unknown,
    Value,
    Values,
    present,
)
from probe.usage.sites import misplaced
from probe.usage.sites.given import Setting, agreed, number_of, untold
from probe.usage.sites.routes import FoundSite, Route, changed_at, read
from probe.usage.sites.stoppers import StopperReader


class SettingReader:
    def __init__(self, reader: Evaluator, site: FoundSite, version: str) -> None:
        self._reader, self._site, self._use, self._version = reader, site, site.use, version
        self._lifting = {e.value for e in site.use.lifted_by if admits(e.releases, version)}
        meaning = site.fact.meaning_at(version)
        if meaning and meaning.none_lifts:
            self._lifting.add("None")

    def setting(self) -> Setting:
        found = [
            each
            for route in self._site.known_routes
            for detour in self._detours(route)
            for each in self._of_route(route, detour)
        ]
        return agreed(found or [untold("what it is given cannot be followed")])

    def _detours(self, route: Route) -> list[Detour | None]:
        """None is the usual path. Both are taken where the run call leaves that open."""
        for detour in self._use.detours:
            if route.path in detour.methods and admits(detour.releases, self._version):
                return self._unless_exempt(detour, route)
        return [None]

    def _unless_exempt(self, detour: Detour, route: Route) -> list[Detour | None]:
        found: list[Detour | None] = []
        for name, exempt in detour.unless if route.run else ():
            assert route.run
            for each in read(self._reader, route.run, Slot("run", name)):
                if isinstance(each, Constant) or each == MISSING:
                    found.append(None if each == Constant(exempt) else detour)
                else:
                    found += [None, detour]
        return found or [detour]

    def _of_route(self, route: Route, detour: Detour | None) -> Iterator[Setting]:
        lost = [each for each in self._use.set_in if detour and each.call in detour.unread]
        for value in self._given(route, [each for each in self._use.set_in if each not in lost]):
            is_off = self._lifts(value) or (value == MISSING and self._use.stoppers)
            if is_off and (stopped := self._stopped(route)):
                yield stopped
            elif value != MISSING:
                yield self._of_value(value)
            else:
                unread = misplaced.find(self._reader, self._site, route, lost, self._version)
                path = route.path if detour else None
                yield replace(unread or Setting("default"), detour=detour, path=path)

    def _given(self, route: Route, slots: list[Slot]) -> Values:
        found: Values = (MISSING,)
        for slot, call in route.places(slots, self._version):
            found = present(found, self._in_slot(route, slot, call))
        return found

    def _in_slot(self, route: Route, slot: Slot, call: External) -> Iterator[Value]:
        found = (MISSING,) if self._is_handed_on(slot, call) else read(self._reader, call, slot)
        if slot.call != "run" and (change := self._change(route)):
            found = (Unknown(f"it is changed by line {line_of(change)}"),)
        if route.heir and slot.call == "made" and not slot.keys:
            # A subclass may store the setting, whatever it was given, or have a default of its own.
            if self._reader.heap.mutations.changes(route.heir, slot.name, None):
                found = (Unknown(f"{route.heir.scope.name} sets {slot.name} itself"),)
            found = present(found, self._reader.classes.initial(route.heir, slot.name) or [MISSING])
        unset = self._use.unset_by if slot.unset_by is None else slot.unset_by
        for each in found:
            is_unset = isinstance(each, Constant) and not each.env and _special(each) in unset
            yield MISSING if is_unset else each

    def _is_handed_on(self, slot: Slot, call: External) -> bool:
        """`inner.invoke(state, config)`, with the config that the framework gave its node."""
        if not (
            self._site.is_only_inside and self._use.inherits and slot.call == "run" and call.call
        ):
            return False
        names = [*[""] * (slot.position or 0), slot.argument]
        given, scope = bind(call.call.given, names).named.get(slot.argument), call.call.at.scope
        is_parameter = (
            isinstance(given, ast.Name)
            and given.id in scope.parameters.keys() - scope.bindings.keys()
        )
        stored = (e.holder for own in stores(scope).values() for e in own)
        return is_parameter and dotted_name(given or ast.Pass()) not in map(dotted_name, stored)

    def _change(self, route: Route) -> Statement | None:
        slots = (each for each in self._use.set_in if each.call == "made" and each.keys)
        return next(filter(None, (changed_at(self._reader, route, each) for each in slots)), None)

    def _stopped(self, route: Route) -> Setting | None:
        for slot, unit in self._use.budgets:
            for _, call in route.places([slot], self._version):
                given = read(self._reader, call, slot)
                if len(given) == 1 and isinstance(given[0], Constant) and number_of(given[0]):
                    return Setting("explicit", given[0], slot.name, unit)
        if not (self._use.stoppers and route.made):
            return None
        return StopperReader(self._reader, self._use.stoppers).setting(route.made)

    def _lifts(self, value: Value) -> bool:
        if not isinstance(value, Constant) or (value.env and value.value is None):
            return False
        return _special(value) in self._lifting or value.value == math.inf

    def _of_value(self, value: Value) -> Setting:
        if isinstance(value, Unknown):
            return untold(value.why)
        if not isinstance(value, Constant):
            return untold("it is an object that cannot be followed")
        if self._lifts(value):
            return Setting("disabled", value)
        if (number_of(value) or 0) > 0:
            return Setting("explicit", value)
        if value.env:
            return untold(f"it is read from the variable {value.env}")
        release = f"{self._site.target.name} {self._version}"
        return untold(f"{value.value!r} is not known to set or lift it in {release}")


def _special(given: Constant) -> Special | None:
    if given.value is None:
        return "None"
    number = number_of(given)
    if number is None or number > 0:
        return None
    return "0" if number == 0 else "negative"
