"""What an expression may hold at one point of a trace."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

from probe.locate.engine.classes import attributes, instances
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.scopes import bodies, imports
from probe.locate.engine.values import Context, Known, Value
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import Position
from probe.locate.syntax.outcomes import Absent, NeedsDependency, Unresolved

NO_VALUE = (Unresolved, Absent, NeedsDependency)

Key = str | int | None
"""The entry of a dict, list or tuple that holds a value. None for the value itself."""


@dataclass
class Scope:
    """A function's locals, with any name that one import binds, in an inner function too."""

    call: bodies.DefaultCall
    is_default_instance: bool
    """Whether `self` is an instance that was made with no optional arguments."""

    def context(self, statement: ast.stmt, node: ast.expr | None) -> Context:
        return replace(self.call.context(statement, node), locals=self)

    def get(self, name: str, at: Position) -> Value | None:
        function = self.call.function
        nodes = function.context.module.source.walk_to([name], function.node)
        simple = (n for n in nodes if isinstance(n, ast.stmt) and not bindings.blocks(n))
        binders = [each for each in simple if name in bindings.bound_by(each)]
        if len(binders) == 1 and isinstance(binders[0], ast.Import | ast.ImportFrom):
            return imports.bound_value(name, binders[0], self.call.context(binders[0], None))
        return self.call.get(name, at)

    def value_of(self, node: ast.expr, statement: ast.stmt) -> Value | None:
        function, name = self.call.function, bindings.last_name(node)
        is_own = instances.is_own_attribute(node, function.node, name)
        if is_own and function.receiver and self.is_default_instance:
            with suppress(*NO_VALUE):
                return attributes.default(function.receiver, name, self.context(statement, node))
        # The engine reads `self.CONSTANT` only with its own kind of locals.
        for context in (self.context(statement, node), self.call.context(statement, node)):
            with suppress(*NO_VALUE):
                return evaluate.value_of(node, context)
        return None


@dataclass(frozen=True)
class Option:
    """One thing that an expression may hold.

    - `given`: the caller's value.
    - `computed`: made from the value at a use that has been counted, as `now + timeout` is.
    - `unset`: the default, as it was.
    - `unsure`: what code that is not followed made of the default.
    - `flag`: the outcome of a test of the value.
    - `missing`: nothing, as a dict lacks the entry on some path.
    - `other`: any other expression. It is evaluated only if a use gets it.
    """

    kind: Literal["given", "computed", "unset", "unsure", "flag", "missing", "other"]
    node: ast.expr | None = None
    key: Key = None
    fixed: Value | bool | None = None
    """The default of an `unset`, or the outcome of a `flag`."""
    statement: ast.stmt | None = field(default=None, compare=False)
    scope: Scope | None = field(default=None, compare=False)
    is_readable: bool = True
    """False where `node` only shows the place at which some unknown value comes in."""

    @property
    def context(self) -> Context:
        assert self.scope and self.statement
        return self.scope.context(self.statement, self.node)

    @cached_property
    def value(self) -> Value | None:
        """None when it cannot be told."""
        if self.kind == "other" and self.is_readable and self.node and self.statement:
            assert self.scope
            return self.scope.value_of(self.node, self.statement)
        return None if isinstance(self.fixed, bool) else self.fixed

    @property
    def is_none(self) -> bool:
        return isinstance(self.value, Known) and self.value.value is None

    @property
    def is_carried(self) -> bool:
        return self.kind in ("given", "computed")


Options = tuple[Option, ...]
Places = dict[str, Options]
"""By a variable's name, or by an attribute as it is written: `self.limit`, or `self.limit()`."""
Carried = dict[Key, bool]
"""The entries that hold the caller's value, each with whether it is unchanged."""


def union(*groups: Iterable[Option]) -> Options:
    return tuple(dict.fromkeys(option for group in groups for option in group))


def carried(options: Options) -> Carried:
    found: Carried = {}
    for each in options:
        if each.is_carried:
            found[each.key] = found.get(each.key, False) or each.kind == "given"
    return found


def entry(options: Options, key: Key) -> Options:
    """What a container holds under a key. With None, the options that are not inside one."""
    return tuple(
        replace(each, key=None) if key is not None else each for each in options if each.key == key
    )


def under(key: Key, options: Iterable[Option]) -> Options:
    return tuple(each if key is None else replace(each, key=key) for each in options)


def as_given(entries: Carried) -> Options:
    return tuple(Option("given" if same else "computed", key=key) for key, same in entries.items())


def place_of(node: ast.AST) -> str | None:
    if isinstance(node, ast.Name):
        return node.id
    if isinstance(node, ast.Attribute):
        return f"{place_of(node.value) or ast.unparse(node.value)}.{node.attr}"
    return None


def word_of(place: str) -> str:
    return place.rpartition(".")[2].removesuffix("()")


def filled(options: Options, default: Options) -> Options:
    """With the default where the value may be missing."""
    present = [each for each in options if each.kind != "missing" or each.key is not None]
    return options if options and len(present) == len(options) else union(present, default)
