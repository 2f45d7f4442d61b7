"""The stores that may change an object, and what they leave in it.

An object is known by its allocation site. A store counts if its holder, the `a` of `a.k = v`, may
be that object.
"""

from __future__ import annotations

import ast
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from probe.python import flow
from probe.python.index import File, Scope, Statement, per_scope
from probe.python.stores import Store, stores
from probe.python.syntax import Loop, dotted_name, start
from probe.usage.project.annotations import hinted
from probe.usage.project.names import decided_by_none
from probe.usage.project.store_search import StoreSearch
from probe.usage.project.values import (
    MISSING,
    NONE,
    Activation,
    At,
    Class,
    Display,
    External,
    Function,
    Instance,
    Module,
    Rest,
    Unknown,
    Value,
    Values,
    constants,
    is_open,
    is_told,
    present,
    union,
)

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator


class Change(NamedTuple):
    store: Store
    at: At
    is_strong: bool
    """Whether it is a strong update: it surely replaces what was there."""


class Mutations:
    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._search = StoreSearch(reader)
        self._is_exact = reader.by_type is not reader
        """True for the top evaluator. Those below only find callees, and search less widely."""

    def stored(
        self, owner: Value, key: object, initial: Callable[[], Values], use: At | None
    ) -> Values:
        """What `owner` may hold under `key` at `use`: its initial value, or a reaching store's."""
        work = partial(self._after_stores, owner, key, initial, use)
        made = self._allocation_site(owner)
        # Uses in one file share their answer, unless their function makes it or may store it.
        is_own = use and (_may_store(use.scope, key) or (made and made.scope is use.scope))
        place = use.scope.file if use and not is_own else use
        return self._reader.answers.get((owner, key, place), work)

    def _after_stores(
        self, owner: Value, key: object, initial: Callable[[], Values], use: At | None
    ) -> Values:
        changes = self.changes(owner, key, use)
        if not changes:
            return self._reader.answers.get((owner, key), initial)
        made = self._allocation_site(owner)
        scopes = {each.at.scope for each in changes}
        is_made_here = bool(use and made and use.scope is made.scope)
        reached, is_initial = changes, True
        if use and use.scope in scopes:
            own, is_initial = self._reaching(changes, use.scope, [use.statement])
            # An object that outlives this call keeps what any earlier call stored.
            later = () if is_made_here or not is_initial else changes
            reached = [
                *own,
                *(e._replace(at=At(e.at.statement)) for e in later if e.at.scope is use.scope),
                *(each for each in changes if each.at.scope is not use.scope),
            ]
        if made and made.scope in scopes and not is_made_here:
            own, is_left = self._reaching(changes, made.scope, self._escape_points(made, changes))
            others = [each for each in reached if each.at.scope is not made.scope]
            reached, is_initial = [*(own if is_initial else ()), *others], is_initial and is_left
        found = initial() if is_initial else ()
        stored = [
            self._stored_value(each.store, each.at, key, made)
            for each in reached
            if each.store.kind != "default"
        ]
        found = union([found, *((e for e in values if e is not MISSING) for values in stored)])
        for each in (each for each in reached if each.store.kind == "default"):
            filled = present(found, self._stored_value(each.store, each.at, key, made))
            is_sure = not each.at.statement.parent and each.at.scope in (
                use and use.scope,
                made and made.scope,
            )
            found = filled if is_sure else union([found, filled])
        return found

    def _allocation_site(self, owner: Value) -> At | None:
        """Where an object gets its first contents. For an instance, that is its constructor."""
        match owner:
            case Instance() if scope := self._reader.classes.method(owner, "__init__"):
                run = Activation(Function(scope, owner), owner.call) if owner.call else None
                return At(scope.body[0], run)
            case Display(_, at):
                return at
            case External(_, _, call) | Instance(_, call) if call:
                return call.at
            case Rest(run):
                return At(run.function.scope.body[0], run)
        return None

    def _escape_points(self, made: At, changes: list[Change]) -> list[Statement | None]:
        """Where other functions may see a new object: the end (None), and calls between stores."""
        last = max(start(e.at.statement.node) for e in changes if e.at.scope is made.scope)
        statements = made.scope.statements
        first = bisect_right(statements, start(made.statement.node), key=lambda e: start(e.node))
        between = statements[first : bisect_left(statements, last, key=lambda e: start(e.node))]
        calls = (
            (each, call)
            for each in between
            for call in each.calls
            if call.args or call.keywords or isinstance(call.func, ast.Name)
        )
        may_escape = made.scope.name != "__init__"
        found = (
            e
            for e, call in calls
            if may_escape and self._reader.calls.activations(call, At(e, made.run))
        )
        return [None, *found]

    def _reaching(
        self, changes: list[Change], scope: Scope, uses: list[Statement | None]
    ) -> tuple[list[Change], bool]:
        """The scope's changes that reach any of the uses, and whether the earlier value does."""
        own = [each for each in changes if each.at.scope is scope]
        kills = {each.at.statement: False for each in own}
        kills |= {each.at.statement: True for each in own if each.is_strong}
        found = {each for use in uses for each in flow.graph(scope).reaching(kills, use)}
        # Nothing reaches the end of a scope that never returns, so any of them may be in force.
        return [e for e in own if e.at.statement in found or not found], None in found or not found

    def from_outside(self, file: File, name: str) -> Values:
        """What stores into a module, as `config.LIMIT = 5`, may put in its variable."""
        changes = self.changes(Module.of(file), name, None)
        values = (self._stored_value(each.store, each.at, name, None) for each in changes)
        return present(union(values), ())

    def changes(self, owner: Value, key: object, use: At | None) -> list[Change]:
        """The stores that may change an object's key. With None for the key, its items."""
        reader, made = self._reader, self._allocation_site(owner)
        near, found = [each for each in (made, use) if each], []
        for store in self._search.candidates(owner, key, made, near):
            scope = store.statement.scope
            run = next((each.run for each in near if each.scope is scope), None)
            at = At(store.statement, run and run.any_pass)
            holders = reader.value(store.holder, at)
            if any(self._may_be(each, owner) for each in holders):
                is_one = len(holders) == 1 and _targets_one_object(made, store.statement)
                is_sure = store.kind != "default" and key is not None
                if is_sure and store.name != key:
                    is_sure = MISSING not in self._stored_value(store, at, key, made)
                found.append(Change(store, at, is_one and is_sure))
            elif self._is_exact and not is_told(holders) and _may_alias_nearby(store, owner):
                found.append(Change(store, at, False))
        return found

    def _may_be(self, holder: Value, owner: Value) -> bool:
        """Whether the two values may be one object, or `holder` a class that `owner` reads from."""
        match holder, owner:
            case Display(one, at), Display(other, where):
                return one is other and _may_be_one_call(at, where)
            case Instance(_, one), Instance(_, other) if not (one and other):
                family = self._reader.classes.family
                return holder.scope in family(owner) or owner.scope in family(holder)
            case (External(_, _, one), External(_, _, other)) | (
                Instance(_, one),
                Instance(_, other),
            ) if one and other:
                return one.node is other.node and _may_be_one_call(one.at, other.at)
            case External(name), External(same) if "()" not in name:
                return name == same
            case External(name, External() as one), External(same, External() as other):
                return name == same and self._may_be(one, other)
            case Class(scope), Class() | Instance():
                return scope in self._reader.classes.mro(owner.scope)
            case Module(one), Module(other):
                return one == other
            case Rest(one), Rest(other):
                return one.function.scope is other.function.scope
        return holder == owner

    def _stored_value(self, store: Store, at: At, key: object, made: At | None) -> Values:
        """What the store may put under the key, with MISSING if it may leave the key alone."""
        reader = self._reader
        keys = constants(reader.value(store.key, at)) if store.key else None
        if keys is not None and key not in keys:
            return (MISSING,)
        if store.value is None:
            return (Unknown(f"{key} is changed at run time"),)
        if table := store.value if store.kind == "merge" else _copied_table(store):
            return tuple(reader.heap.in_each(table, at, key))
        if keys is None:
            untold = Unknown(f"a computed key is set at line {at.statement.line}")
            is_entry = store.kind != "attribute"
            values = reader.value(store.value, at) if is_entry else ()
            return (
                untold,
                *(e for e in values if isinstance(e, Function | Class | Instance)),
                MISSING,
            )
        found = reader.heap.selected(reader.value(store.value, at), store.selectors)
        if isinstance(node := at.statement.node, ast.AnnAssign) and (
            NONE in found or not is_told(found)
        ):
            found = union([found, hinted(reader, node.annotation, at)])
        if is_open(found) and not found[1:] and self._is_used(at.scope):
            return (Unknown(f"{at.scope.name} sets {key} to what it is given"),)
        if NONE in found and made and at.scope is made.scope and self._is_none_replaced(store):
            found = tuple(each for each in found if each != NONE)
        return (*found, MISSING) if keys[1:] else found

    def _is_used(self, setter: Scope) -> bool:
        """Whether a setter, other than `__init__`, is mentioned anywhere but in its own `def`."""
        return setter.name != "__init__" and len(set(self._reader.project.uses(setter))) > 1

    def _is_none_replaced(self, store: Store) -> bool:
        """Whether a None never lasts: `self.n = n`, then `if self.n is None: self.n = 5`."""
        scope, name = store.statement.scope, dotted_name(store.node)
        same = (
            e.statement
            for own in stores(scope).values()
            for e in own
            if dotted_name(e.node) == name
        )
        decided = decided_by_none(scope, store.node, store.statement)
        left = flow.graph(scope).reaching(dict.fromkeys(same, True), None, decided)
        return bool(decided) and store.statement not in left


def _may_store(scope: Scope, key: object) -> bool:
    return not _keys(scope).isdisjoint((key, None))


@per_scope
def _keys(scope: Scope) -> set[object]:
    """Those that it stores, with None for a computed one. To add an item stores no key."""
    made = (each for own in stores(scope).values() for each in own)
    return {each.name for each in made if each.kind not in ("add", "extend")}


def _may_alias_nearby(store: Store, owner: Value) -> bool:
    """Whether a store into an unknown object may hit the owner: it is in the class's own file."""
    is_near = isinstance(owner, Instance) and store.statement.scope.file is owner.scope.file
    return is_near and store.kind == "attribute" and store.name is not None


def _copied_table(store: Store) -> ast.expr | None:
    """The table in `for name, value in table.items(): setattr(self, name, value)`."""
    loops = (each.node for each in store.statement.around if isinstance(each.node, ast.For))
    for loop in loops:
        match loop.target, loop.iter:
            case ast.Tuple(pair), ast.Call(ast.Attribute(table, "items")):
                stored = (dotted_name(each) for each in (store.key, store.value) if each)
                return table if [*map(dotted_name, pair)] == [*stored] else None
    return None


def _may_be_one_call(one: At, other: At) -> bool:
    """Whether both may be in the same call, as each call allocates objects of its own."""
    first, second = (each.run and each.run.call for each in (one, other))
    return not (first and second) or first.node is second.node


def _targets_one_object(made: At | None, store: Statement) -> bool:
    """A site in a loop allocates many objects. Only a store in the same block hits the newest."""
    in_loop = made and any(isinstance(each.node, Loop) for each in made.statement.around)
    return not (made and in_loop) or store.parent is made.statement.parent
