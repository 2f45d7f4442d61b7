"""A function of a wheel, and what its names lead to. All that is asked of the engine is here."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from probe.locate.engine.classes import attributes, hierarchy, parameters
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import callees
from probe.locate.engine.outcomes import Absent, NeedsDependency, Unresolved
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Function,
    Imported,
    Value,
)
from probe.locate.engine.world import Module, Site, World
from probe.python import syntax
from probe.python.index import Binding, Scope, Statement, per_scope

NO_VALUE = (Unresolved, Absent, NeedsDependency)
_REEXPORTS = 3


@dataclass(frozen=True)
class Code:
    scope: Scope
    module: Module
    world: World = field(compare=False)
    receiver: Class | None = None
    """The class of `self`."""

    @classmethod
    def of(cls, function: Function) -> Code:
        context = function.context
        return cls(function.scope, context.module, context.world, function.receiver)

    @classmethod
    def of_module(cls, module: Module, world: World) -> Code:
        return cls(module.scope, module, world)

    def inside(self, scope: Scope) -> Code:
        """Another scope of its module."""
        holder = next((each.owner for each in _enclosing(scope) if each.owner), None)
        if not (holder and isinstance(holder.node, ast.ClassDef)):
            return replace(self, scope=scope, receiver=None)
        receiver = callees.context_at(holder.body[0], self.module, self.world).owner
        return replace(self, scope=scope, receiver=receiver)

    @cached_property
    def self_name(self) -> str | None:
        names = filter(None, (each.receiver for each in _enclosing(self.scope)))
        return next(names, "self" if self.scope.is_class else None) if self.receiver else None

    def place(self, node: ast.AST) -> str:
        """A variable, attribute or method's result, as in `self.limit` and `self.limit()`."""
        root, dot, rest = syntax.dotted_name(node).partition(".")
        is_self = self.self_name and root in (self.self_name, "type()")
        return f"self.{rest.removeprefix('__class__.')}" if is_self and dot else root + dot + rest

    def own_attribute(self, place: str) -> str | None:
        root, _, name = place.partition(".")
        return name if self.self_name and root == "self" and name.isidentifier() else None

    def value(self, node: ast.expr, line: int) -> Value | None:
        with suppress(*NO_VALUE):
            return self.evaluate(node, line)
        return None

    def evaluate(self, node: ast.expr, line: int) -> Value:
        """An attribute of `self` is that of an instance made with no optional arguments."""
        context = Context(self.world, Site(self.module, line, node))
        name = isinstance(node, ast.Attribute) and self.own_attribute(self.place(node))
        if self.receiver and name:
            return attributes.default(self.receiver, name, context)
        return evaluate.value_of(node, context)

    def refusal(self, node: ast.expr) -> Site | None:
        """What keeps it from having a value, such as a patch."""
        try:
            self.evaluate(node, node.lineno)
        except NO_VALUE as error:
            if isinstance(error, Unresolved) and isinstance(error.site, Site):
                return error.site
        return None

    def on_class(self, name: str) -> Value | None:
        assert self.receiver
        with suppress(*NO_VALUE):
            return attributes.on_class(self.receiver, name, Context.of(self.module, self.world))
        return None

    def source(self, binding: Binding) -> tuple[str, str]:
        """The module that an import names, and the name that it takes from there, if any."""
        node, alias = binding.statement.node, binding.alias
        assert alias
        if not isinstance(node, ast.ImportFrom):
            return alias.name if alias.asname else alias.name.partition(".")[0], ""
        package = self.module.package.rsplit(".", node.level - 1)[0] if node.level else ""
        module = f"{package}.{node.module or ''}".strip(".")
        is_submodule = self.world.find(f"{module}.{alias.name}") and not node.module
        return (f"{module}.{alias.name}", "") if is_submodule else (module, alias.name)

    def imported(self, binding: Binding) -> Value | None:
        home, name = self.source(binding)
        if (module := self.world.find(home)) is None:
            return Builtin(f"{home}.{name}".strip("."))
        return self.member(Imported(module), name) if name else Imported(module)

    def member(self, holder: Value, name: str) -> Value | None:
        with suppress(*NO_VALUE):
            return evaluate.attribute(holder, name, Context.of(self.module, self.world))
        return None

    def has_local(self, node: ast.expr) -> bool:
        names = (each.id for each in syntax.evaluated(node) if isinstance(each, ast.Name))
        return any(self.scope.home(name).parent for name in names)

    def external_names(self, dotted: str, depth: int = 0) -> Iterator[str]:
        """Each name outside the wheel that a name may stand for, whichever branch imports it."""
        root, dot, rest = dotted.partition(".")
        home = self.scope.home(root)
        if root not in home.bindings:
            yield "" if root in home.parameters else f"builtins.{dotted}"
        for binding in home.bindings.get(root, ()):
            source, name = self.source(binding) if binding.alias else ("", "")
            if name and depth < _REEXPORTS and (module := self.world.find(source)):
                inner = Code.of_module(module, self.world)
                yield from inner.external_names(name + dot + rest, depth + 1)
            else:
                yield f"{source}.{name}".strip(".") + dot + rest


def _enclosing(scope: Scope | None) -> Iterator[Scope]:
    while scope:
        yield scope
        scope = scope.parent


def mro(cls: Class) -> list[Code]:
    """The bodies of the classes that can be read."""
    return [Code(e.scope, e.module, cls.context.world, cls) for e in hierarchy.readable(cls)]


def methods(owners: list[Code], name: str | None = None) -> Iterator[Code]:
    """Those that can run, the nearest first. An overridden one can if `super()` leads to it."""
    hidden = set[str]()
    for owner in owners:
        own = _methods(owner.scope)
        kept = [e for e in own if e.name not in hidden and name in (None, e.name)]
        yield from (replace(owner, scope=each) for each in kept)
        hidden |= {each.name for each in kept if not mentioning(each, each.name)}


@per_scope
def _methods(cls: Scope) -> list[Scope]:
    defined = (each.defined for each in cls.statements if isinstance(each.node, syntax.FunctionDef))
    return [each for each in defined if each and "overload" not in each.decorators]


def constructor(cls: Class, after: Scope | None = None) -> Code | None:
    """`__init__`, or the class's body where its fields generate that."""
    with suppress(*NO_VALUE):
        passed = next((each for each in hierarchy.readable(cls) if each.scope is after), None)
        if made := parameters.constructor(cls, passed):
            return replace(
                Code.of(made) if isinstance(made, Function) else mro(made)[0], receiver=cls
            )
    return None


def mentioning(scope: Scope, word: str) -> list[Statement]:
    """A function's own statements in whose lines the word stands, in an inner function's too."""
    known = _lines(scope.file.scope)
    if word not in known:
        known[word] = [*dict.fromkeys(scope.file.lines_with(word))]
    if not scope.body:
        return []
    first, last = scope.body[0].line, syntax.end(scope.body[-1].node)[0]
    found = (e for line in known[word] if first <= line <= last for e in scope.on_line(line))
    return [each for each in dict.fromkeys(found) if each.scope is scope]


@per_scope
def _lines(_module: Scope) -> dict[str, list[int]]:
    return {}
