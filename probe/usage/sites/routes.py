"""A site, with the calls that made, configured and ran its object, and what those were given."""

import ast
from dataclasses import dataclass, field

from probe.model.facts import Fact, Target, admits
from probe.model.uses import Slot, Use
from probe.python.index import Statement
from probe.python.syntax import dotted_name, keyword
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    External,
    Instance,
    Value,
    Values,
    chain_of,
    union,
)


@dataclass(frozen=True)
class Route:
    """One way in which the object may come to be run."""

    made: External | None
    kept: tuple[External, ...] = ()
    """The calls that configured it, the last first."""
    run: External | None = None
    path: str | None = None
    """The method that runs it, or a pipe."""
    heir: Instance | None = None
    """The object, where it is of the project's own subclass."""

    @property
    def maker(self) -> ast.Call | None:
        """None where only an annotation tells what the object is."""
        return self.made.call.node if self.made and self.made.call else None

    def places(self, slots: list[Slot], version: str) -> list[tuple[Slot, External]]:
        """Each slot with its call, the one that wins first.

        That is the table's order, but a later `with_config` wins over an earlier one.
        """
        slots = [each for each in slots if admits(each.releases, version)]
        found: list[tuple[Slot, External]] = []
        for slot in slots:
            if slot.call in ("made", "run"):
                call = self.made if slot.call == "made" else self.run
                found += [(slot, call)] if call else []
            else:
                found += [(e, kept) for kept in self.kept for e in slots if _is_of(e, kept)]
        return list(dict.fromkeys(found))


def _is_of(slot: Slot, kept: External) -> bool:
    return slot.call == kept.last_name


@dataclass(eq=False)
class FoundSite:
    target: Target
    fact: Fact
    use: Use
    statement: Statement
    call: ast.Call
    routes: list[Route] = field(default_factory=list)
    is_open: bool = False
    """Whether it may also run something that can't be told."""
    rivals: list["FoundSite"] = field(default_factory=list)
    """The same call as a site of other facts, where it may run an object of either kind."""
    outer: list["FoundSite"] = field(default_factory=list)
    """The runs within which this one may be made, and whose limit it then inherits."""
    is_only_inside: bool = False
    """Whether it is in one of their nodes or tools, which nothing else calls."""

    @property
    def known_routes(self) -> list[Route]:
        """An annotation adds nothing where the call that made the object is known."""
        return [each for each in self.routes if each.maker] or self.routes

    @property
    def agent(self) -> str:
        """As it is written: `coder` of `coder.as_tool()`, and of `coder = Agent()`."""
        called, bound = self.call.func, self.statement.bindings
        if isinstance(called, ast.Attribute):
            return dotted_name(called.value)
        return dotted_name(bound[0].target if bound else called)

    @property
    def is_of_graph(self) -> bool:
        """Whether it may run a graph of the project's own, and not only a library's loop."""
        is_built = (len(chain_of(e.made)) != 1 for e in self.known_routes)
        shape = self.use.graph
        return bool(self.use.flow or (shape and not shape.given and any(is_built)))

    @property
    def shares_budget(self) -> bool:
        """As with `usage=ctx.usage`."""
        name = self.use.cost.shared
        given = keyword(self.call, name) if name else None
        return isinstance(given, ast.Attribute) and given.attr == name


def read(reader: Evaluator, call: External, slot: Slot) -> Values:
    """What one call is given in a slot."""
    found = reader.heap.setting(call, slot.argument, slot.position)
    for key in slot.keys:
        found = union(_entry(reader, each, key, call) for each in found)
    return found


def _entry(reader: Evaluator, owner: Value, key: str, made: External) -> Values:
    use = made.call.at if made.call else None
    return (MISSING,) if owner == MISSING else reader.heap.item(owner, key, use)


def changed_at(reader: Evaluator, route: Route, slot: Slot) -> Statement | None:
    """The statement `made.config["limit"] = 5`, for the slot `made.config.limit`."""
    holders = filter(None, (route.made, *route.kept))
    changes = (
        reader.heap.mutations.changes(each.member(slot.argument), slot.name, None)
        for each in holders
    )
    return next((each.at.statement for found in changes for each in found), None)
