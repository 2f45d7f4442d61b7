"""One run of a function or of a module's body, with the arguments that it was given."""

from __future__ import annotations

import ast
import copy
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Protocol

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import keys
from probe.locate.engine.scopes import bodies, imports
from probe.locate.engine.values import Class, Context, Deferred, Function, Instance, Value
from probe.locate.engine.world import Module, Site, World
from probe.locate.syntax import bindings, writes
from probe.locate.syntax.arguments import Bound
from probe.locate.syntax.bindings import FunctionNode, Position, start
from probe.locate.syntax.outcomes import Unresolved

_EMPTY = ast.parse("def module(): ...").body[0]
Role = Literal["object", "table"]
"""What an expression is to the object that is watched: itself, or the dictionary of its names."""
Moment = tuple[Position, ...]
"""The positions of the calls that are under way, and then that of the code itself."""


class Attributes(Protocol):
    """The object that a run is making."""

    def read(self, name: str, until: Moment, context: Context) -> Value: ...

    def origins(self, name: str, until: Moment) -> list[tuple[ast.expr, Invocation] | None]: ...


@dataclass(eq=False)
class Invocation:
    function: Function
    given: dict[str, Deferred] = field(default_factory=dict)
    """The arguments of a run that has no caller."""
    caller: Invocation | None = None
    passed: Bound = field(default_factory=lambda: Bound({}, [], []))
    roles: dict[str, Role] = field(default_factory=dict)
    """By the parameter's name."""
    is_open: bool = False
    """Whether it may have been called with anything. If not, no optional argument is given."""
    moment: Moment = ()
    making: Attributes | None = None
    made_as: str = ""
    """The parameter that holds the object being made, if not the receiver."""
    pinned: dict[str, Deferred] = field(default_factory=dict)
    """A loop's variables, while one pass of it is read."""
    top: Module | None = None
    """Set when what runs is a module's body."""

    @classmethod
    def of_module(cls, module: Module, world: World) -> Invocation:
        node = copy.copy(_EMPTY)
        assert isinstance(node, FunctionNode)
        node.name, node.body = module.name, module.source.tree.body
        return cls(Function(node, Context.of(module, world)), top=module)

    @property
    def node(self) -> FunctionNode:
        return self.function.node

    @property
    def world(self) -> World:
        return self.function.context.world

    @property
    def module(self) -> Module:
        return self.function.context.module

    @cached_property
    def outer(self) -> Invocation | None:
        """The run whose locals this one sees, or else its module's."""
        around = self.function.context.locals
        if isinstance(around, Invocation) or self.top:
            return around if isinstance(around, Invocation) else None
        return Invocation.of_module(self.module, self.world)

    @cached_property
    def receiver(self) -> str:
        """The name of a method's `self` or `cls`, or ''."""
        is_method = self.function.context.owner and not is_marked(self.node, "staticmethod")
        return "".join(bindings.positional_names(self.node)[:1]) if is_method else ""

    @cached_property
    def has_inner(self) -> bool:
        """Whether it may define a function, which can then use its variables."""
        return any(self.module.source.holds("def ", each) for each in self.node.body)

    def at(self, node: ast.stmt | ast.expr) -> Context:
        site = Site(self.module, node.lineno, node if isinstance(node, ast.expr) else None)
        if self.top:
            return Context(self.world, site, start(node))
        return Context(self.world, site, locals=self)

    def peek(self, node: ast.expr) -> Value | None:
        """What a name of a module, class or function stands for. Variables are not followed."""
        first: ast.AST = node
        while isinstance(first, ast.Attribute | ast.Call | ast.Subscript):
            first = first.func if isinstance(first, ast.Call) else first.value
        if isinstance(first, ast.Name) and self._is_variable(first.id):
            return None
        with self.world.unguarded():
            return evaluate.peek(node, self.at(node))

    def _is_variable(self, name: str) -> bool:
        home = None if self.top else self.home_of(name, globally=False)
        if home is None or (name == home.receiver and takes_class(home.node)):
            return False
        return home.takes(name) or any(map(origin, home.binders(name)))

    def class_of(self, node: ast.expr) -> Value | None:
        """For the receiver of a method call: its class if it is an instance, and else itself."""
        if self.is_receiver(node):
            return self.function.receiver
        binders = self.binders(node.id) if isinstance(node, ast.Name) and not self.top else []
        only = binders[0] if len(binders) == 1 else None
        value = self.peek(only.value if isinstance(only, ast.Assign) else node)
        return value.of if isinstance(value, Instance) else value

    def is_within(self, function: FunctionNode) -> bool:
        """Whether this run, or one that it was called from, is of that function."""
        return self.node is function or bool(self.caller and self.caller.is_within(function))

    def is_receiver(self, node: ast.expr) -> bool:
        return bindings.is_name(node, self.receiver)

    def is_being_made(self, node: ast.expr) -> bool:
        name = self.made_as or self.receiver
        return bool(self.making) and bindings.is_name(node, name) and not self.binders(name)

    def is_bag(self, name: str) -> bool:
        """Whether the name is that of `*args` or `**kwargs`."""
        return any(
            each and each.arg == name for each in (self.node.args.vararg, self.node.args.kwarg)
        )

    def takes(self, name: str) -> bool:
        return name in self._parameters

    @cached_property
    def _parameters(self) -> frozenset[str]:
        spec = self.node.args
        taken = (*spec.posonlyargs, *spec.args, *spec.kwonlyargs, spec.vararg, spec.kwarg)
        return frozenset(each.arg for each in taken if each)

    def is_required(self, name: str) -> bool:
        """Whether the name holds an argument that the user must give, as it was given."""
        given = self.passed.named.get(name)
        if self.caller and isinstance(given, ast.Name):
            return self.caller.is_required(given.id) and not self.binders(name)
        required = (arg.arg for arg, default in bindings.parameters(self.node) if not default)
        return name in required and not (given or self.binders(name))

    def binders(self, name: str) -> list[ast.AST]:
        """What binds the name here, wherever in the body. For a value, see `origin`."""
        scope = self.top.source.tree if self.top else self.node
        return writes.binders(scope).get(name, [])

    def home_of(self, name: str, *, globally: bool = True) -> Invocation | None:
        """The run in which the name is bound."""
        if self.takes(name) or self.binders(name):
            return self
        if not (globally or self.function.context.locals):
            return None
        return self.outer.home_of(name, globally=globally) if self.outer else None

    def get(self, name: str, at: Position) -> Value | None:
        if name in self.pinned:
            return evaluate.force(self.pinned[name])
        match self.binders(name):
            case [ast.Import() | ast.ImportFrom() as only]:
                return imports.bound_value(name, only, self.at(only))
            case [ast.FunctionDef() as only]:
                return Function(only, self.at(only))
            case [ast.ClassDef() as only]:
                return Class(only, self.module, self.at(only))
        found = bodies.DefaultCall(self.function, run=self).get(name, at)
        around = self.function.context.locals
        if found is None and (
            self.binders(name) or (isinstance(around, Invocation) and around.takes(name))
        ):
            raise Unresolved(
                f"{name} is computed inside {self.function.name}()", self.function.site
            )
        return found or (around.get(name, at) if around else None)

    def parameter(self, name: str) -> Value | None:
        if not self.takes(name):
            return None
        if name == self.receiver and self.function.receiver and takes_class(self.node):
            return self.function.receiver
        if self.caller and name in self.passed.named:
            given = self.passed.named[name]
            return evaluate.value_of(given, self.caller.at(given))
        if name not in self.given and (self.is_open or keys.may_unpack(name, self)):
            raise Unresolved(f"it depends on the argument {name}", self.function.site)
        return bodies.DefaultCall(self.function, self.given).parameter(name)


def origin(binder: ast.AST) -> ast.expr | None:
    """The expression from which a binder takes its value, or a part of which it takes."""
    parts = (getattr(binder, each, None) for each in ("value", "iter", "context_expr"))
    return next(filter(None, parts), None)


def is_marked(node: FunctionNode, *decorators: str) -> bool:
    return any(bindings.last_name(each) in decorators for each in node.decorator_list)


def takes_class(node: FunctionNode) -> bool:
    first = bindings.positional_names(node)[:1]
    return is_marked(node, "classmethod") or node.name == "__init_subclass__" or first == ["cls"]


def mangled(name: str, function: Function) -> str:
    """`_Agent__limit` for `__limit` in a method of Agent."""
    owner = function.context.owner
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{owner.name.lstrip('_')}{name}" if owner and is_private else name


def inside(top: Invocation, *patterns: str) -> Iterator[Invocation]:
    """An open run of each function in another, at any depth, whose lines match a pattern."""
    return _inside(top.node.body, top.at(top.node), patterns)


def methods(owner: Class, *patterns: str) -> Iterator[Invocation]:
    return _inside(owner.node.body, owner.inside(owner.node), patterns)


def _inside(
    block: list[ast.stmt], context: Context, patterns: Sequence[str]
) -> Iterator[Invocation]:
    source = context.module.source
    for each in bindings.statements(block):
        if not isinstance(each, bindings.DEFINITIONS):
            continue
        if not source.holds_any(patterns, each):
            continue
        site, at = Site(context.module, each.lineno), None if context.locals else start(each)
        here = Context(context.world, site, at, context.owner, context.locals)
        if isinstance(each, ast.ClassDef):
            cls = Class(each, context.module, here)
            yield from _inside(each.body, replace(here, owner=cls), patterns)
        else:
            run = Invocation(Function(each, here, context.owner), is_open=True)
            yield run
            yield from inside(run, *patterns)
