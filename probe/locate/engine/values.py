"""What an expression can stand for while it is being followed."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field, replace
from typing import Protocol

from probe.locate.engine.world import Module, Site, World
from probe.locate.syntax.bindings import FunctionNode, Position, start
from probe.locate.syntax.outcomes import Unresolved
from probe.model.readings import Scalar
from probe.python.index import Scope


class Locals(Protocol):
    """The names of a function that is being read."""

    def get(self, name: str, at: Position) -> Value | None:
        """The name's value, or None when it is not local."""


@dataclass(frozen=True)
class Context:
    """Where an expression is evaluated."""

    world: World
    site: Site
    at: Position | None = None
    """How far the module has run; None once it is fully imported."""
    owner: Class | None = None
    """The class whose body the expression is in."""
    locals: Locals | None = None

    @classmethod
    def of(cls, module: Module, world: World) -> Context:
        """Outside any class or function of a module that is fully imported."""
        return cls(world, Site(module, 1))

    @property
    def module(self) -> Module:
        return self.site.module

    def written(self, line: int, expression: ast.expr | None) -> Context:
        return replace(self, site=Site(self.module, line, expression))

    def unresolved(self, reason: str) -> Unresolved:
        return Unresolved(reason, self.site)

    def text(self, node: ast.expr) -> str:
        return self.module.source.excerpt(node)


@dataclass(frozen=True)
class Known:
    """A number, string, boolean or None."""

    value: Scalar
    site: Site
    env: tuple[str, ...] = ()
    """The environment variables that were taken to be unset."""

    def with_env(self, *names: str) -> Known:
        return replace(self, env=tuple(dict.fromkeys((*self.env, *names))))


@dataclass(frozen=True)
class Deferred:
    """An expression that is evaluated only if it is needed."""

    node: ast.expr
    context: Context


@dataclass(frozen=True)
class Dictionary:
    """A dictionary whose keys are all known."""

    entries: dict[Scalar, Deferred] = field(hash=False)
    site: Site


@dataclass(frozen=True)
class Items:
    """A tuple, list or set display."""

    items: tuple[Deferred, ...]
    site: Site
    kind: str


@dataclass(frozen=True)
class Instance:
    """An object that a call of a class made. The call's node is its identity."""

    call: ast.Call
    of: Class | Builtin = field(compare=False)
    context: Context = field(compare=False)

    @property
    def site(self) -> Site:
        return self.context.site


@dataclass(frozen=True)
class Builtin:
    """A name from the standard library or a field library, which is known by name alone."""

    name: str


@dataclass(frozen=True)
class Imported:
    module: Module


@dataclass(frozen=True)
class Class:
    node: ast.ClassDef
    module: Module
    context: Context = field(compare=False)
    """Where the class statement runs."""

    @property
    def name(self) -> str:
        return self.node.name

    @property
    def site(self) -> Site:
        return Site(self.module, self.node.lineno)

    @property
    def scope(self) -> Scope:
        return self.module.source.file.scope_of(self.node)

    def inside(self, statement: ast.stmt, expression: ast.expr | None = None) -> Context:
        site = Site(self.module, statement.lineno, expression)
        return Context(self.context.world, site, start(statement), self)


@dataclass(frozen=True)
class Function:
    node: FunctionNode
    context: Context = field(compare=False)
    """Where the def statement runs, and so where its defaults are evaluated."""
    receiver: Class | None = field(default=None, compare=False)
    """The class through which a method was reached."""

    @property
    def name(self) -> str:
        owner = self.context.owner
        return f"{owner.name}.{self.node.name}" if owner else self.node.name

    @property
    def site(self) -> Site:
        return Site(self.context.module, self.node.lineno)

    @property
    def scope(self) -> Scope:
        return self.context.module.source.file.scope_of(self.node)


Value = Known | Dictionary | Items | Instance | Builtin | Imported | Class | Function
