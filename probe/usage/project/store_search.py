"""The stores that are worth evaluating for an object, found by their text."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING

from probe.python.index import File
from probe.python.stores import Store, stores
from probe.python.syntax import dotted_name, last_name
from probe.usage.project.values import (
    At,
    Class,
    Display,
    External,
    Instance,
    Module,
    Value,
)

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator

_SETTERS = ("setattr", "__setattr__", "delattr", "__delattr__")
_NAMESPACES = ("__dict__", "vars", "globals")


class StoreSearch:
    def __init__(self, reader: Evaluator) -> None:
        self._reader, self._is_exact = reader, reader.by_type is not reader
        self._keyed, self._unkeyed = cache(self._stores_with_key), cache(self._stores_with_any_key)
        self._computed = cache(self._stores_by_computed_name)
        self._into, self._patching = cache(self._stores_into), cache(self._stores_into_modules)

    def candidates(
        self, owner: Value, key: object, made: At | None, near: list[At]
    ) -> Iterator[Store]:
        """The stores whose text could match. Only the top evaluator searches the whole project."""
        project, files = self._reader.project, [each.scope.file for each in near]
        if isinstance(owner, Module):
            files = list(filter(None, [project.at(owner.stem), *files]))
        elif isinstance(owner, Instance | Class):
            files = [each.file for each in self._reader.classes.family(owner)] + files
        home = files[0] if files else None
        if isinstance(owner, Module | Class | Instance):
            # A helper elsewhere may be handed the object.
            setting = project.having("setattr", home) if self._is_exact else ()
            computed = self._patching if isinstance(owner, Module) else self._computed
            found = [e for file in dict.fromkeys([*files, *setting]) for e in computed(file)]
        else:
            found = [each for file in dict.fromkeys(files) for each in self._unkeyed(file)]
            found = [each for each in found if key is None or each.kind not in ("add", "extend")]
        if key is None or isinstance(owner, Display):
            found += self._stores_by_holder_name(made, key) if made else ()
        if isinstance(key, str):
            is_far = self._is_exact or isinstance(owner, External)
            searched = [*(project.having(key, home) if is_far else dict.fromkeys(files))]
            if not is_far and self._reader.below and isinstance(owner, Instance):
                # Objects are wired together where they are made: `buyer.peer = seller`.
                makers = project.having(owner.scope.name, home)
                searched += (each for each in makers if key in each.may_store)
            found += (each for file in searched for each in self._keyed(key, file))
        if isinstance(owner, Display) and not self._is_exact:
            names = {last_name(each.target) for each in owner.at.statement.bindings}
            scopes = {each.scope for each in near}
            found = [
                e for e in found if e.statement.scope in scopes or last_name(e.holder) in names
            ]
        return (each for each in dict.fromkeys(found) if not self._is_into_other_class(each, owner))

    def _stores_by_holder_name(self, made: At, key: object) -> Iterator[Store]:
        """The stores into a table under the name that it was bound to, as `TOOLS[name] = f`."""
        for name in (last_name(each.target) for each in made.statement.bindings):
            is_private = made.scope.is_function and name in made.scope.bindings
            home = made.scope.file
            for file in [home] if is_private else self._reader.project.having(name, home):
                found = self._into(name, file)
                yield from (
                    e for e in found if key is None or (e.name is None and e.kind == "item")
                )

    def _stores_near(self, word: str, file: File) -> Iterator[Store]:
        statements = self._reader.project.mentioning(word, file)
        return (each for one in statements for each in stores(one.scope).get(one, ()))

    def _stores_into(self, holder: str, file: File) -> list[Store]:
        found = self._stores_near(holder, file)
        return [e for e in found if e.kind != "attribute" and last_name(e.holder) == holder]

    def _is_into_other_class(self, store: Store, owner: Value) -> bool:
        """A quick filter: a store into `self`, in a class that is unrelated to the owner."""
        scope = store.statement.scope
        if not (scope.owner and dotted_name(store.holder) == scope.receiver):
            return False
        return not (
            isinstance(owner, Instance | Class)
            and scope.owner in self._reader.classes.family(owner)
        )

    def _stores_into_modules(self, file: File) -> list[Store]:
        """The stores like `setattr(module, name, value)`.

        Every imported name is checked against these, so other holders are filtered out once.
        """
        reader = self._reader.below or self._reader
        return [
            store
            for store in self._computed(file)
            if not self._reader.below
            or Module in map(type, reader.value(store.holder, At(store.statement)))
        ]

    def _stores_with_key(self, key: str, file: File) -> list[Store]:
        return [each for each in self._stores_near(key, file) if each.name == key]

    def _stores_with_any_key(self, file: File) -> list[Store]:
        made = (e for scope in file.scope.nested() for own in stores(scope).values() for e in own)
        return [each for each in made if each.name is None]

    def _stores_by_computed_name(self, file: File) -> list[Store]:
        """`setattr(a, name, value)` and `a.__dict__.update(values)`."""
        near = (e for word in _SETTERS + _NAMESPACES for e in self._stores_near(word, file))
        computed = (each for each in dict.fromkeys(near) if each.name is None)
        return [e for e in computed if e.kind == "attribute" or last_name(e.holder) in _NAMESPACES]
