"""What an expression can stand for, and where it is evaluated."""

from __future__ import annotations

import ast
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.world import Module, Site, World
from probe.model.readings import Scalar
from probe.python import calls
from probe.python.index import Scope, Statement
from probe.python.syntax import FunctionDef

if TYPE_CHECKING:
    from probe.locate.engine.classes.construction import Making


class Context(NamedTuple):
    """Where an expression is evaluated, and the site to cite for its value."""

    world: World
    site: Site
    statement: Statement | None = None
    """How far its scope has run; None once that has ended."""
    frame: Frame | None = None
    """None outside any class or function."""

    @classmethod
    def of(cls, module: Module, world: World) -> Context:
        """Outside any class or function of a module that is fully imported."""
        return cls(world, Site(module, 1))

    @property
    def module(self) -> Module:
        return self.site.module

    @property
    def scope(self) -> Scope:
        return self.frame.code.scope if self.frame else self.module.scope

    @property
    def owner(self) -> Class | None:
        """The class whose body the expression is in."""
        return self.frame.code if self.frame and isinstance(self.frame.code, Class) else None

    @property
    def function(self) -> Function | None:
        return self.frame.code if self.frame and isinstance(self.frame.code, Function) else None

    @property
    def in_module(self) -> Context:
        """As far as the module has run."""
        return self.frame.outer.in_module if self.frame else self

    def at(self, statement: Statement, expression: ast.expr | None = None) -> Context:
        """At a statement of the same scope."""
        site = Site(self.module, statement.line, expression)
        return Context(self.world, site, statement, self.frame)

    def written(self, line: int, expression: ast.expr | None) -> Context:
        return Context(self.world, Site(self.module, line, expression), self.statement, self.frame)

    def defer(self, node: ast.expr) -> Deferred:
        return Deferred(node, self.written(node.lineno, node))

    def unresolved(self, reason: str) -> Unresolved:
        return Unresolved(reason, self.site)

    def text(self, node: ast.expr) -> str:
        return self.module.file.excerpt(node)


@dataclass(frozen=True)
class Deferred:
    """An expression that is evaluated only if it is needed."""

    node: ast.expr
    context: Context


@dataclass(frozen=True, eq=False)
class Passed:
    """The arguments of one call, as `calls.bind` sorts them. It also stands for `**kwargs`."""

    named: Mapping[str, Deferred | Passed] = field(default_factory=dict)
    surplus: tuple[Deferred, ...] = ()
    starred: tuple[Deferred, ...] = ()
    mappings: tuple[Deferred, ...] = ()
    unknown: frozenset[str] = frozenset()
    """The keywords that may be there too, with any value."""
    taken: frozenset[str] = frozenset()
    """The keys of the mappings that went to parameters of their own."""

    @classmethod
    def by(cls, call: ast.Call, names: list[str], context: Context) -> Passed:
        given = calls.bind(call, names)
        named = {name: context.defer(each) for name, each in given.named.items()}
        rest = (given.surplus, given.starred, given.mappings)
        surplus, starred, mappings = (tuple(map(context.defer, each)) for each in rest)
        return cls(named, surplus, starred, mappings)


@dataclass(frozen=True, eq=False)
class Frame:
    """One run of a class's body or of a function."""

    code: Class | Function
    outer: Context
    """Where the names that are not its own are looked up."""
    passed: Passed | None = None
    """None if it may have been called with anything."""
    caller: Context | None = None
    making: Making | None = None
    """Set while it has a part in making an instance."""
    pinned: Mapping[str, Deferred] = field(default_factory=dict)
    """A loop's variables, while one pass of it is read."""

    @property
    def end(self) -> Context:
        return Context(self.outer.world, self.code.site, None, self)

    @property
    def callers(self) -> Iterator[Frame]:
        frame = self
        while frame.caller and frame.caller.frame:
            frame = frame.caller.frame
            yield frame


@dataclass(frozen=True)
class Known:
    """A number, string, boolean or None."""

    value: Scalar
    site: Site
    env: tuple[str, ...] = ()
    """The environment variables that were taken to be unset."""

    def with_env(self, *names: str) -> Known:
        return replace(self, env=tuple(dict.fromkeys((*self.env, *names)))) if names else self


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
class _Definition:
    scope: Scope
    context: Context = field(compare=False)
    """Where its statement runs, and so where bases, decorators and defaults are evaluated."""

    @property
    def module(self) -> Module:
        return self.context.module

    @property
    def world(self) -> World:
        return self.context.world

    @property
    def site(self) -> Site:
        return Site(self.module, self.scope.line)

    @property
    def enclosing(self) -> Context:
        """Its code does not see the names of a class around it."""
        frame = self.context.frame
        return frame.outer if frame and self.context.owner else self.context


@dataclass(frozen=True)
class Class(_Definition):
    @property
    def node(self) -> ast.ClassDef:
        assert isinstance(self.scope.node, ast.ClassDef)
        return self.scope.node

    @property
    def name(self) -> str:
        return self.scope.name

    @cached_property
    def body(self) -> Context:
        """Once that has run."""
        return Frame(self, self.enclosing).end


@dataclass(frozen=True)
class Function(_Definition):
    receiver: Class | None = field(default=None, compare=False)
    """The class through which a method was reached."""

    @property
    def node(self) -> FunctionDef:
        assert isinstance(self.scope.node, FunctionDef)
        return self.scope.node

    @property
    def name(self) -> str:
        owner = self.context.owner
        return f"{owner.name}.{self.scope.name}" if owner else self.scope.name

    @property
    def takes_class(self) -> bool:
        scope = self.scope
        is_implied = scope.name in ("__new__", "__init_subclass__") or scope.receiver == "cls"
        return "classmethod" in scope.decorators or is_implied

    def entered(self, passed: Passed | None, caller: Context | None = None) -> Frame:
        """Its globals are as they stand at the time of the call."""
        outer, running = self.enclosing, caller
        while running and (running.function or running.module != self.module):
            running = running.frame.caller if running.frame else None
        if outer.frame is None:
            outer = running.in_module if running else Context.of(self.module, self.world)
        return Frame(self, outer, passed, caller)


Value = Known | Dictionary | Items | Instance | Builtin | Module | Class | Function


def site_of(value: Value) -> Site | None:
    return None if isinstance(value, Builtin | Module) else value.site


def env_of(*values: Value) -> list[str]:
    return [name for each in values if isinstance(each, Known) for name in each.env]


def with_env(value: Value, *names: str) -> Value:
    return value.with_env(*names) if isinstance(value, Known) else value
