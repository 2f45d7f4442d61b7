"""A function as the engine sees it: its `self`, its imports, and the values of its expressions."""

from __future__ import annotations

import ast
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from probe.locate.engine.classes import attributes, hierarchy
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.outcomes import NO_VALUE
from probe.locate.engine.values import Class, Context, Function, Value
from probe.locate.engine.world import absolute, per_world
from probe.python import syntax
from probe.python.index import Binding, Scope, Statement, per_scope
from probe.python.source import lines_with


@dataclass(frozen=True)
class Code:
    context: Context
    is_default_instance: bool = False
    """Whether `self` was made with no optional arguments."""

    @property
    def scope(self) -> Scope:
        return self.context.scope

    @cached_property
    def _self(self) -> tuple[Class | None, str | None]:
        frame = self.context.frame
        while frame and isinstance(frame.code, Function):
            if frame.code.scope.receiver:
                return frame.code.receiver, frame.code.scope.receiver
            frame = frame.outer.frame
        return (self.context.owner, "self") if self.context.owner else (None, None)

    @property
    def receiver(self) -> Class | None:
        """The class of `self`."""
        return self._self[0]

    def place(self, node: ast.AST) -> str:
        """A variable, attribute or method's result, as in `self.limit` and `self.limit()`."""
        root, dot, rest = syntax.dotted_name(node).partition(".")
        return ("self" if root == self._self[1] else root) + dot + rest

    def node(self, place: str) -> ast.expr:
        holder, _, name = place.rpartition(".")
        root = ast.Name(self._self[1] or holder if holder == "self" else holder or name, ast.Load())
        return ast.fix_missing_locations(ast.Attribute(root, name, ast.Load()) if holder else root)

    def own_attribute(self, place: str) -> str | None:
        root, _, name = place.partition(".")
        return name if self.receiver and root == "self" and name.isidentifier() else None

    def has_local(self, node: ast.expr) -> bool:
        names = (each.id for each in syntax.evaluated(node) if isinstance(each, ast.Name))
        return any(self.scope.home(name).parent for name in names)

    def is_on_variable(self, node: ast.expr) -> bool:
        """Whether it is an attribute of something that the function is given or has made."""
        root = syntax.dotted_name(node).partition(".")[0]
        home = self.scope.home(root)
        is_imported = any(each.alias for each in home.bindings.get(root, ()))
        is_variable = not root.isidentifier() or bool(home.parent and not is_imported)
        return isinstance(node, ast.Attribute) and is_variable

    def evaluate(self, node: ast.expr, statement: Statement | None) -> Value:
        context = self.context.at(statement, node) if statement else self.context
        name = isinstance(node, ast.Attribute) and self.own_attribute(self.place(node))
        if name and self.receiver and (self.is_default_instance or name.isupper()):
            return attributes.default(self.receiver, name, context)
        return evaluate.value_of(node, context)

    def value(self, node: ast.expr, statement: Statement | None = None) -> Value | None:
        with suppress(*NO_VALUE):
            return self.evaluate(node, statement)
        return None

    def source(self, binding: Binding) -> tuple[str, str, Code | None]:
        """The module that an import names, the name that it takes from there, and its code."""
        node, alias, context = binding.statement.node, binding.alias, self.context
        assert alias
        if not isinstance(node, ast.ImportFrom):
            return alias.name if alias.asname else alias.name.partition(".")[0], "", None
        home = absolute(node.module or "", node.level, context.module) or ""
        module = context.world.find(home)
        return home, alias.name, Code(Context.of(module, context.world)) if module else None


@per_world
def methods(cls: Class) -> list[Function]:
    """Those that can run, the nearest first. An overridden one can if `super()` leads to it."""
    found, hidden = [], set[str]()
    for owner in hierarchy.readable(cls):
        written = hierarchy.written_methods(owner.scope)
        own = [e for e in written if e.name not in hidden and "overload" not in e.decorators]
        found += [Function(e, owner.body.at(e.definition), cls) for e in own if e.definition]
        hidden |= {each.name for each in own if f".{each.name}" not in text(each)}
    return found


def is_property(method: Scope) -> bool:
    return any(each.endswith("property") for each in method.decorators)


@per_scope
def text(scope: Scope) -> str:
    last = syntax.end(scope.body[-1].node)[0] if scope.body else 0
    return unicodedata.normalize("NFKC", "\n".join(scope.file.lines[scope.line - 1 : last]))


def mentioning(scope: Scope, word: str) -> list[Statement]:
    """A scope's own statements in whose lines the word stands, in an inner function's too."""
    known = _mentions(scope)
    if word not in known:
        lines = lines_with(text(scope), word, scope.line)
        found = (each for line in lines for each in scope.on_line(line) if each.scope is scope)
        known[word] = list(dict.fromkeys(found))
    return known[word]


@per_scope
def _mentions(_scope: Scope) -> dict[str, list[Statement]]:
    return {}


def nodes_near(scope: Scope, word: str) -> Iterator[ast.AST]:
    """Those of the statements that mention a word, at any depth."""
    for statement in mentioning(scope, word):
        yield from statement.nodes
        for inner in statement.scopes.values():
            yield from nodes_near(inner, word)
