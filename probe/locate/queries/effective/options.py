"""What an expression may hold at one point of a trace."""

import ast
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal
from weakref import WeakKeyDictionary

from probe.locate.engine.classes import attributes, instances
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.scopes import bodies, imports
from probe.locate.engine.values import Context, Function, Known, Value
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import Position
from probe.locate.syntax.outcomes import Absent, NeedsDependency, Unresolved

NO_VALUE = (Unresolved, Absent, NeedsDependency)
_BINDERS: WeakKeyDictionary[ast.AST, dict[str, list[ast.AST]]] = WeakKeyDictionary()

TEXT = "<text>"
"""The key of a value that has been written into a string."""

Key = str | int | None
"""The entry of a dict, list or tuple that holds a value. None for the value itself."""


@dataclass
class Scope:
    """A function's locals, with any name that one import binds, in an inner function too."""

    call: bodies.DefaultCall
    is_default_instance: bool
    """Whether `self` is an instance that was made with no optional arguments."""
    _values: dict[ast.expr, Value | None] = field(default_factory=dict)

    def context(self, statement: ast.stmt, node: ast.expr | None) -> Context:
        return replace(self.call.context(statement, node), locals=self)

    def get(self, name: str, at: Position) -> Value | None:
        match binders(self.call.function, name):
            case [ast.Import() | ast.ImportFrom() as only]:
                return imports.bound_value(name, only, self.call.context(only, None))
            case []:
                return None
        return self.call.get(name, at)

    def value_of(self, node: ast.expr, statement: ast.stmt) -> Value | None:
        if node not in self._values:
            self._values[node] = self._evaluate(node, statement)
        return self._values[node]

    def _evaluate(self, node: ast.expr, statement: ast.stmt) -> Value | None:
        function, name = self.call.function, bindings.last_name(node)
        is_own = instances.is_own_attribute(node, function.node, name)
        if is_own and function.receiver and self.is_default_instance:
            with suppress(*NO_VALUE):
                return attributes.default(function.receiver, name, self.context(statement, node))
            if statement is function.node and (value := attributes.on_entry(function, name)):
                return value
        # The engine reads `self.CONSTANT` only with its own kind of locals.
        has_self = any(bindings.is_name(each, "self") for each in ast.walk(node))
        with suppress(*NO_VALUE):
            return evaluate.value_of(
                node, (self.call if has_self else self).context(statement, node)
            )
        return None

    def is_on_variable(self, node: ast.expr) -> bool:
        """Whether it is an attribute of something that the function is given or has made."""
        root = (place_of(node) or "").partition(".")[0]
        is_variable = not root.isidentifier() or any(
            isinstance(each, ast.Name | ast.arg) for each in binders(self.call.function, root)
        )
        return isinstance(node, ast.Attribute) and is_variable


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


def binders(function: Function, name: str) -> list[ast.AST]:
    """What binds a name anywhere in a function, its inner functions included."""
    if function.node not in _BINDERS:
        found: dict[str, list[ast.AST]] = {}
        for node in ast.walk(function.node):
            for bound in _bound_by(node) if node is not function.node else ():
                found.setdefault(bound, []).append(node)
        _BINDERS[function.node] = found
    return _BINDERS[function.node].get(name, [])


def _bound_by(node: ast.AST) -> Iterable[str]:
    match node:
        case ast.Name(name, ast.Store() | ast.Del()) | ast.arg(name):
            return [name]
        case ast.Import(aliases) | ast.ImportFrom(names=aliases):
            return map(bindings.imported_as, aliases)
    # A definition, or the name of an exception or of a pattern.
    named = None if isinstance(node, ast.alias) else getattr(node, "name", None)
    return [named] if isinstance(named, str) else []
