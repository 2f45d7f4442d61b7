"""What an attribute, an entry or an item may hold."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING

from probe.python.calls import positional
from probe.python.index import Selectors
from probe.python.syntax import dotted_name
from probe.usage.project import data_files
from probe.usage.project.mutations import Change, Mutations
from probe.usage.project.reflection import NAMED
from probe.usage.project.values import (
    MISSING,
    Activation,
    At,
    Call,
    Class,
    Collection,
    Constant,
    Display,
    External,
    Generator,
    Instance,
    Loaded,
    Module,
    Pair,
    Rest,
    Unknown,
    Value,
    Values,
    constants,
    present,
    union,
)

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator

# Each gives the items of its first argument, `enumerate` with a count.
_ITERATORS = ("sorted()", "reversed()", "set()", "frozenset()", "enumerate()")
_COUNT = Unknown("it is a count")
FOREIGN = Unknown("it is taken out of a library's object")


class Heap:
    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self.mutations = Mutations(reader)

    def attribute(
        self, owner: Module | Class | Instance | External, name: str, use: At | None
    ) -> Values:
        reader = self._reader
        if isinstance(owner, Instance | Class):
            members = reader.classes.members(owner, name)
            defined = [each.statement.defined for each in members if each.kind == "define"]
            # A store into a property runs its setter, and replaces nothing.
            is_plain = not any(each and each.decorators for each in defined)
            # `agent.step = other` is rare, and to search for it takes long.
            if defined and not (is_plain and reader.project.stores(name)):
                return reader.classes.initial(owner, name)
        # Of a library's objects, only a store of state is followed: `st.session_state.graph`.
        if isinstance(owner, External) and not owner.name.endswith("state"):
            return (owner.member(name),)

        def initial() -> Values:
            if isinstance(owner, Module):
                return reader.names.in_module(owner, name) or (External(f"{owner.name}.{name}"),)
            return () if isinstance(owner, External) else reader.classes.initial(owner, name)

        found = self.mutations.stored(owner, name, initial, use)
        if found or isinstance(owner, Module):
            return found
        if isinstance(owner, External):
            return (owner.member(name),)
        unset = (Unknown(f"{owner.scope.name} is not seen to set {name}"),)
        missing = reader.reflection.missing(owner, name) if isinstance(owner, Instance) else ()
        return (*reader.classes.inherited(owner, name), *missing) or unset

    def item(self, owner: Value, key: object, use: At | None = None) -> Values:
        """An entry of a dict, or what a library's object was given under that name."""
        if isinstance(owner, External) and owner.name.endswith("state") and isinstance(key, str):
            return self.attribute(owner, key, use)
        if isinstance(owner, Module) and isinstance(key, str):
            return self.attribute(owner, key, use)
        if not isinstance(owner, Display | Rest | Loaded | External | Instance):
            return self._made_with(owner, key)
        return self.mutations.stored(owner, key, lambda: self._made_with(owner, key), use)

    def setting(self, made: External, name: str, position: int | None) -> Values:
        """An argument of the call that made a library's object, or what is set in its place."""
        if (call := made.call) is None:
            return (MISSING,)
        return self.mutations.stored(
            made, name, lambda: self._reader.calls.argument(call, name, position), None
        )

    def _made_with(self, owner: Value, key: object) -> Values:
        reader = self._reader
        match owner:
            case Loaded(dict() as content, file):
                return (data_files.part(content[key], file) if key in content else MISSING,)
            case Display(ast.Dict() as node, at):
                return self._written(node, at, key)
            case Display(ast.List()) if isinstance(key, int) and self.additions(owner):
                return (*self.items(owner), Unknown("it is in a list that is changed"))
            case Display(ast.List(parts) | ast.Tuple(parts), at) if isinstance(key, int):
                is_plain = not any(isinstance(each, ast.Starred) for each in parts)
                if is_plain and -len(parts) <= key < len(parts):
                    return reader.value(parts[key], at)
            case Display(ast.BinOp(left, ast.BitOr(), right), at):
                return present(tuple(self.in_each(right, at, key)), self.in_each(left, at, key))
            case Display(ast.Call(ast.Attribute(original, "copy")) | ast.Call(_, [original]), at):
                return tuple(self.in_each(original, at, key))
            case Collection(items):
                return items
            case Pair(both) if key in (0, 1):
                return both[key == 1]
            case Display(ast.DictComp()):
                return (*self.any_entry(owner), Unknown(f"{key} may be among its computed keys"))
            case Constant(None):
                return (MISSING,)
            case Unknown():
                return (owner.derived,)
        return self._passed(owner, key)

    def _passed(self, owner: Value, key: object) -> Values:
        """An entry that comes from the arguments of a call."""
        reader = self._reader
        match owner:
            case Rest(Activation(function, call), True) if call and isinstance(key, str):
                is_taken = key in function.scope.parameters
                return (MISSING,) if is_taken else reader.calls.argument(call, key, None)
            case Rest(Activation(function, call), False) if call and isinstance(key, int):
                taken = positional(function.scope, is_bound=bool(function.receiver))
                return reader.calls.argument(call, None, len(taken) + key)
            case External(_, _, call) | Instance(_, call) if call and isinstance(key, str):
                if self._takes_entries(owner):
                    given = reader.calls.argument(call, key, None)
                    if isinstance(owner, Instance):
                        given = present(given, reader.classes.initial(owner, key) or [MISSING])
                    copied = (
                        e for one in call.given.args[:1] for e in self.in_each(one, call.at, key)
                    )
                    return present(given, copied if call.given.args else [MISSING])
        return _untold(owner, f"{key} is looked up in something that cannot be followed")

    def _takes_entries(self, owner: External | Instance) -> bool:
        """`dict(k=1)`, a library's settings, or a TypedDict."""
        if isinstance(owner, Instance):
            return not self._reader.classes.method(owner, "__init__")
        return owner.name == "dict()" or owner.last_name[:1].isupper()

    def _written(self, node: ast.Dict, at: At, key: object) -> Values:
        found: Values = (MISSING,)
        for name, value in reversed(list(zip(node.keys, node.values, strict=True))):
            if name is None:
                found = present(found, self.in_each(value, at, key))
            elif (names := constants(self._reader.value(name, at))) is None:
                found = present(found, [Unknown(f"the key {dotted_name(name)} is computed")])
            elif key in names:
                found = present(found, self._reader.later(value, at))
        return found

    def in_each(self, table: ast.expr, at: At, key: object) -> Iterator[Value]:
        for each in self._reader.value(table, at):
            yield from self.item(each, key, at)

    def selected(self, values: Values, selectors: Selectors) -> Values:
        for step in selectors:
            values = union(self.items(e) if step is None else self.item(e, step) for e in values)
        return values

    def items(self, owner: Value) -> Values:
        """What a loop over it may get."""
        return self._reader.answers.get((owner,), lambda: self._items(owner))

    def _items(self, owner: Value) -> Values:
        reader = self._reader
        match owner:
            case Display(ast.List(parts) | ast.Tuple(parts) | ast.Set(parts), at):
                return union([*(self._spread(each, at) for each in parts), self._added(owner)])
            case Collection(items, False):
                return items
            case Generator(scope, run):
                nodes = ((e, At(one, run)) for one in scope.statements for e in one.nodes)
                return union(self._yielded(*each) for each in nodes)
            case Display(ast.Dict()):
                return self._keys(owner)
            case Display(ast.ListComp(part) | ast.SetComp(part) | ast.GeneratorExp(part), at):
                return reader.value(part, at)
            case Display(ast.BinOp(left, ast.Add(), right), at):
                return union(
                    self.items(e) for side in (left, right) for e in reader.value(side, at)
                )
            case Display(ast.Call(ast.Attribute(table, "keys" | "values" | "items" as view)), at):
                return union(self._viewed(each, view) for each in reader.value(table, at))
            case External(name, _, Call(at=at, given=ast.Call(args=[first, *_]))) if (
                name in _ITERATORS
            ):
                items = union(map(self.items, reader.value(first, at)))
                return (Pair(((_COUNT,), items)),) if name == "enumerate()" else items
            case Rest(Activation(function, call), False) if call:
                taken = positional(function.scope, is_bound=bool(function.receiver))
                return union(self._spread(each, call.at) for each in call.given.args[len(taken) :])
            case Unknown():
                return (owner.derived,)
        return _untold(owner, "it is an item of something that cannot be followed")

    def _yielded(self, node: ast.AST, at: At) -> Values:
        match node:
            case ast.Yield(ast.expr() as item):
                return self._reader.value(item, at)
            case ast.YieldFrom(items):
                return union(map(self.items, self._reader.value(items, at)))
        return ()

    def _viewed(self, table: Value, view: str) -> Values:
        if view != "items":
            return self._keys(table) if view == "keys" else self.any_entry(table)
        return (Pair((self._keys(table), self.any_entry(table))),)

    def _keys(self, table: Value) -> Values:
        match table:
            case Display(ast.Dict(keys), at) if all(keys) and not self.additions(table):
                return union(self._reader.value(each, at) for each in keys if each)
        return (Unknown("it is a key of something that cannot be followed"),)

    def any_entry(self, owner: Value) -> Values:
        """What a key that is not known may find."""
        return self._reader.answers.get((owner, ...), lambda: self._any_entry(owner))

    def _entries(self, table: ast.expr, at: At) -> Values:
        """The values of a table, or of a list of pairs."""
        return union(
            self.selected((each,), (None, 1)) if _is_list(each) else self.any_entry(each)
            for each in self._reader.value(table, at)
        )

    def _any_entry(self, owner: Value) -> Values:
        match owner:
            case Display(ast.Dict(keys, values), at):
                written = (
                    self._reader.value(each, at) if key else self._entries(each, at)
                    for key, each in zip(keys, values, strict=True)
                )
                return union([*written, self._added(owner)])
            case Display(ast.BinOp(left, ast.BitOr(), right), at):
                return union(self._entries(each, at) for each in (left, right))
            case External("dict()", _, Call(at=at, given=given)):
                named = (self._reader.value(e.value, at) for e in given.keywords if e.arg)
                copied = (*given.args, *(e.value for e in given.keywords if not e.arg))
                return union([*named, *(self._entries(e, at) for e in copied), self._added(owner)])
            case Collection(items):
                return items
            case Module() | Instance():
                return (NAMED,)
            case Display(ast.DictComp(_, value), at):
                return union([self._reader.value(value, at), self._added(owner)])
            case Loaded(dict() as content, file):
                return tuple(data_files.part(each, file) for each in content.values())
        return self.items(owner)

    def additions(self, owner: Value) -> list[Change]:
        """`tools.append(tool)` and `agents[name] = agent`."""
        is_local = self._reader.local is self._reader
        return [] if is_local else self.mutations.changes(owner, None, None)

    def _added(self, owner: Value) -> Iterator[Value]:
        reader = self._reader
        for store, at, _ in self.additions(owner):
            values = reader.value(store.value, at) if store.value else ()
            if store.kind in ("extend", "merge"):
                values = union(map(self.any_entry, values))
            yield from values

    def _spread(self, part: ast.expr, at: At) -> Values:
        if isinstance(part, ast.Starred):
            return union(map(self.items, self._reader.value(part.value, at)))
        return self._reader.value(part, at)

    @staticmethod
    def is_table(value: Value) -> bool:
        if isinstance(value, Display):
            return isinstance(value.node, ast.Dict | ast.DictComp | ast.Call | ast.BinOp)
        is_dict = isinstance(value, External) and value.name == "dict()"
        return is_dict or isinstance(value, Loaded | Rest | Collection)


def _is_list(value: Value) -> bool:
    if isinstance(value, Display):
        return isinstance(value.node, ast.List | ast.Tuple | ast.ListComp | ast.GeneratorExp)
    return isinstance(value, Collection) and not value.is_mapping


def _untold(owner: Value, why: str) -> Values:
    """Python's own containers hold the project's objects, and another library's hold its own."""
    top, dot, _ = owner.name.partition(".") if isinstance(owner, External) else ("", "", "")
    is_foreign = dot and top.isidentifier() and top not in sys.stdlib_module_names
    return (FOREIGN if is_foreign else Unknown(why),)
