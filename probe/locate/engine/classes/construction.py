"""What an instance holds while it is made, and once it is, going by the stores into it."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field

from probe.locate.engine.classes import (
    attributes,
    fields,
    steps,
)
from probe.locate.engine.expressions import conditions, evaluate
from probe.locate.engine.guards import keys, stores
from probe.locate.engine.scopes import runs
from probe.locate.engine.values import Class, Context, Deferred, Known, Value
from probe.locate.syntax.outcomes import Cycle, NeedsDependency, Unresolved

END: runs.Moment = ((3, 0),)


@dataclass(frozen=True)
class Trace:
    """The stores of one name, in order."""

    made: list[stores.Overwrite]
    env: tuple[str, ...]

    @property
    def last(self) -> list[stores.Overwrite]:
        """Those that may be the last: the last certain one, if any, and all after it."""
        certain = [index for index, each in enumerate(self.made) if each.is_certain]
        return self.made[max(certain, default=0) :]


@dataclass(eq=False)
class Construction:
    """One call of a class, with no optional argument but those in `given`."""

    cls: Class
    given: dict[str, Deferred] = field(default_factory=dict)

    def trace(self, name: str, until: runs.Moment | None = None) -> Trace:
        world, until = self.cls.context.world, None if until and until >= END else until
        key = (self.cls, name, until, *((each, item.node) for each, item in self.given.items()))
        if key not in world.memo:
            with world.following(key, f"{self.cls.name}.{name}", self.cls.site), world.aside():
                search = stores.Search(keys.Key(name), steps.NewObject(self, name), self.cls, until)
                world.memo[key] = Trace(steps.Steps(search, self).in_all(), tuple(search.env))
        found: Trace = world.memo[key]
        return found

    def stored(self, name: str, until: runs.Moment | None = None) -> Value | None:
        """The value that is surely left in the attribute; None if nothing may store it."""
        trace = self.trace(name, until)
        if not trace.last:
            return None
        first, *others = trace.last
        for each in trace.last:
            if each.problem:
                raise each.problem
        value = value_of(first, name) if first.is_certain else None
        for each in others if value else [first]:
            if not (isinstance(value, Known) and leaves(each, name, value)):
                raise not_followed(each, name)
        return value and conditions.with_env(value, Known(None, first.site, trace.env))

    def read(self, name: str, until: runs.Moment, context: Context) -> Value:
        """`self.name` at that moment."""
        with evaluate.expecting_presence(context):
            return attributes.at_moment(self, name, until, context)

    def origins(
        self, name: str, until: runs.Moment
    ) -> list[tuple[ast.expr, runs.Invocation] | None]:
        """The expressions that `self.name` may hold at that moment; None for an unknown one."""
        try:
            last = self.trace(name, until).last
        except Cycle:
            return []  # What it holds cannot come from itself alone.
        made = (each for each in last if not (each.field or each.problem))
        return [
            (each.write.value, each.run) if each.write and each.write.value else None
            for each in made
        ]


def value_of(store: stores.Overwrite, name: str) -> Value:
    if store.field and not store.entry:
        return fields.default(store.field)
    given = store.given
    if given is None:
        raise not_followed(store, name)
    context = given.context
    text = context.text(given.node)
    context.world.step(f"{store.run.function.name} sets {name} to {text}", context.site)
    return evaluate.force(given)


def leaves(store: stores.Overwrite, name: str, value: Known) -> bool:
    """Whether the store is known to put that same value there."""
    with store.run.world.aside():
        try:
            stored = value_of(store, name)
        except (Unresolved, NeedsDependency):
            return False
    return isinstance(stored, Known) and repr(stored.value) == repr(value.value)


def not_followed(store: stores.Overwrite, name: str) -> Unresolved:
    reason = f"{store.run.function.name} sets {name} in a way that is not followed"
    return Unresolved(reason, store.site)
