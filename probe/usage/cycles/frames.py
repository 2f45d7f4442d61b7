"""The variables of one function during a walk: what a name means, and what a store changes."""

import ast
from dataclasses import dataclass, field
from functools import cached_property
from math import inf

from probe.python.index import Scope
from probe.python.stores import Store
from probe.python.syntax import last_name
from probe.usage.cycles import loops
from probe.usage.cycles.effects import Effects, Names
from probe.usage.cycles.escapes import Escapes
from probe.usage.cycles.paths import Path
from probe.usage.cycles.slicing import Slices
from probe.usage.cycles.symbols import (
    CLOCK,
    LENGTH,
    OTHERS,
    Opaque,
    Record,
    Sum,
    Symbolic,
    Test,
    Text,
    Variable,
    doubt_of,
)


@dataclass(frozen=True)
class Interest:
    """What a walk follows in every function. Walks that agree in it share their summaries."""

    names: Names
    """Of attributes, keys and outer variables."""
    lists: Names
    """Those of them that are resized, and so are true while they have items."""
    group: frozenset[Scope] = frozenset()
    head: Scope | None = None
    """For a recursion: the function that is judged, and those through which it may call itself."""
    jumps: Names | None = None
    """For a graph's node, whose whole result matters: the classes by which it names the next."""


@dataclass(eq=False)
class Frame:
    scope: Scope
    slices: Slices
    effects: Effects
    interest: Interest
    own: set[str]
    """Those of its own variables that are followed."""
    is_root: bool
    handed: set[str]
    """Those that a callee may test or resize, if it is handed one."""
    escapes: Escapes
    settings: set[str] = field(default_factory=set)
    """The names that it or a callee takes for a limit, or for the switch of a wait."""
    unplaced: set[str] = field(default_factory=set)
    """The followed names that it or a callee may reset, in an object that is not known."""

    @cached_property
    def counter(self) -> ast.expr | None:
        """That of the `for` which is judged."""
        is_loop = self.is_root and not self.interest.head
        return loops.counter_of(self.slices.statements[0]) if is_loop else None

    def follows(self, name: str) -> bool:
        return name in self.interest.names or name in self.own

    def changes(self, variable: Variable) -> list[str]:
        """The names of its parts that a pass or a call may store."""
        root, *fields = variable.names
        is_own = variable.scope is self.scope and not self.is_root
        is_bound = root in (self.slices.bound if is_own else self.effects.stored)
        return [*[root] * is_bound, *(each for each in fields if each in self.effects.stored)]

    def is_recorded(self, variable: Variable) -> bool:
        """Whether a test of it is worth a guard. Each guard may split the paths."""
        name = variable.names[-1]
        return variable is CLOCK or self.follows(name) or name in self.settings

    def read(self, path: Path, variable: Variable) -> Symbolic:
        """What a pass has stored holds only if nothing out of sight may have stored since."""
        match value := self._stored(path, variable):
            case Record(fields):
                parts = (variable.inside(name) for name in sorted({*dict(fields), OTHERS}))
                why = next(filter(None, (self.escapes.why(each, "") for each in parts)), None)
            case Sum(terms, low) if not terms:
                why = self.escapes.why(variable, repr(low))
            case Text(known):
                why = self.escapes.why(variable, repr(known))
            case _:
                why = None
        return Opaque(doubt=why) if why else value

    def _stored(self, path: Path, variable: Variable) -> Symbolic:
        lost = [each for each in self.changes(variable) if not self.follows(each)]
        if not lost or variable.scope is None:
            return path.read(variable)
        is_counter = lost[-1] != variable.names[-1] and variable.names[-1] in self.effects.advanced
        doubt = f"what holds {variable} may be replaced" if is_counter else None
        return dict(path.store).get(variable, Opaque(doubt=doubt))

    def variable(self, node: ast.expr) -> Variable | None:
        """As it is written."""
        match node:
            case ast.Name(name) | ast.NamedExpr(ast.Name(name)):
                return Variable(self.scope.home(name), name)
            case ast.Call(ast.Name("super")) if self.scope.receiver:
                return Variable(self.scope, self.scope.receiver)
            case (
                ast.Attribute(inner, name)
                | ast.Subscript(inner, ast.Constant(str(name)))
                | ast.Call(ast.Attribute(inner, "get"), [ast.Constant(str(name)), *_])
            ):
                return (holder := self.variable(inner)) and holder.inside(name)
            case ast.Call(ast.Name("len"), [inner]) | ast.Call(ast.Attribute(inner, "qsize")):
                return (holder := self.variable(inner)) and holder.inside(LENGTH)
        return None

    def holder(self, path: Path, node: ast.expr) -> Variable | None:
        """The object that a store goes into: `self.stats` after `stats = self.stats`."""
        variable = self.variable(node)
        value = variable and self._stored(path, variable)
        if isinstance(value, Sum) and value.variable:
            return value.variable
        return variable if isinstance(value, Record) else None

    def write(
        self, path: Path, holder: Variable | None, fields: tuple[str, ...], value: Symbolic
    ) -> Path:
        """With no holder, it may be any object."""
        if holder is None:
            self.unplaced.update(f".{each}" for each in fields[-1:])
            return path
        variable = holder.inside(*fields)
        if self.follows(variable.names[-1]):
            return path.writing(variable, value)
        return path.keeping(lambda each: not variable.holds(each))

    def resize(self, path: Path, store: Store) -> Path:
        """`notes.append(note)` advances `len(notes)`."""
        holder = self.holder(path, store.holder) or self.variable(store.holder)
        if holder is None or not self.follows(holder.names[-1]):
            return path
        method, size = last_name(store.node), path.read(holder.inside(LENGTH))
        if method == "clear":
            size = Opaque(doubt=f"it goes on only if other code has added to {holder}")
        if not isinstance(size, Sum):
            return path.writing(holder.inside(LENGTH), Opaque(doubt=doubt_of(size)))
        if isinstance(store.key, ast.Slice):
            step = Sum.between(-inf, inf if store.value else 0)
        elif store.kind == "remove" or store.value is None:
            has_default = isinstance(store.node, ast.Call) and store.node.args[1:]
            step = Sum.between(-1, 0 if method == "discard" or has_default else -1)
            # With nothing to take, it would have raised.
            path = (step.high and path.assuming(size, Test(">", 0))) or path
        elif store.kind == "add":
            step = Sum.between(0 if method == "add" else 1, 1)
        else:
            step = size_of(store.value) if store.kind == "extend" else Sum.between(0, inf)
        return path.writing(holder.inside(LENGTH), size.plus(step))


def size_of(node: ast.expr) -> Sum:
    parts = node.elts if isinstance(node, ast.List | ast.Tuple) else [ast.Starred(node)]
    plain = sum(not isinstance(each, ast.Starred) for each in parts)
    return Sum.between(plain, plain if plain == len(parts) else inf)
