"""The variables of a cycle, under one name each, however deep the call that touches them."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from probe.usage.cycles import effects
from probe.usage.cycles.nodes import per_node
from probe.usage.project.code import Namespace, Stmt
from probe.usage.project.syntax import last_name
from probe.usage.project.values import Activation, At

CLOCK = "the clock"
_SAME_SIZE = {"int", "float", "round", "Decimal"}
_OF_TIME = {"total_seconds", "timestamp", "seconds"}


@dataclass(frozen=True, eq=False)
class Level:
    """The function that holds the cycle, or one that is followed from it."""

    scope: Namespace
    prefix: str = ""
    """Sets its locals apart from those of every other call."""
    given: dict[str, Phrase] = field(default_factory=dict)
    """The parameters that are only other names for the caller's expressions."""
    run: Activation | None = None
    outer: Level | None = None

    @property
    def chain(self) -> Iterator[Level]:
        level: Level | None = self
        while level:
            yield level
            level = level.outer


@dataclass(frozen=True, eq=False)
class Phrase:
    """An expression, with what it takes to name its variables and to evaluate it."""

    node: ast.expr
    statement: Stmt
    level: Level

    def part(self, node: ast.expr) -> Phrase:
        return Phrase(node, self.statement, self.level)

    @property
    def at(self) -> At:
        return At(self.statement, self.level.run)

    @property
    def plain(self) -> Phrase:
        """Without `await`, and as the caller wrote it."""
        if isinstance(self.node, ast.Await):
            return self.part(self.node.value).plain
        if isinstance(self.node, ast.Name) and self.node.id in self.level.given:
            return self.level.given[self.node.id].plain
        return self

    @cached_property
    def key(self) -> str | None:
        """`n`, `self.turns` and `state["n"]` are variables, and so is the length of one."""
        self = self.plain
        match self.node:
            case ast.Name(name):
                return _name_key(name, self.level)
            case ast.NamedExpr(target):
                return self.part(target).key
            case ast.Attribute(holder, name) | ast.Subscript(holder, ast.Constant(name)):
                return _inside(self.part(holder).key, name)
            case ast.Subscript(holder, ast.Name() as index):
                return _inside(self.part(holder).key, f"[{self.part(index).key}]")
            case ast.Call(ast.Attribute(holder, "get"), [ast.Constant(name), *_]):
                return _inside(self.part(holder).key, name)
            case ast.Call(ast.Name("len"), [holder]) | ast.Call(ast.Attribute(holder, "qsize")):
                return length(self.part(holder).key)
            case ast.Call() if effects.is_clock(self.node):
                return CLOCK
        return None

    @cached_property
    def keys(self) -> set[str]:
        """Every variable in it."""
        here = self.plain
        parts = (
            e for e in nodes(here.node) if isinstance(e, ast.Name | ast.Attribute | ast.Subscript)
        )
        return {key for each in parts if (key := here.part(each).key)}


@per_node
def nodes(root: ast.expr) -> list[ast.AST]:
    """A cycle's code is walked twice, and a helper's once for each cycle that calls it."""
    return list(ast.walk(root))


def _name_key(name: str, level: Level) -> str:
    scope: Namespace | None = level.scope
    while scope and scope.parent:
        is_own = name in scope.parameters or (name in scope.bindings and name not in scope.outer)
        if is_own and (scope is level.scope or not scope.is_class):
            break
        scope = scope.parent
    home = next((each for each in level.chain if each.scope is scope), None)
    return f"{home.prefix if home else f'{id(scope)}/'}{name}"


def _inside(holder: str | None, name: object) -> str | None:
    return holder and f"{holder}.{name}"


def length(key: str | None) -> str | None:
    return _inside(key, "#")


@lru_cache(maxsize=4096)
def holders(key: str) -> list[str]:
    """A variable, and those whose replacement replaces it."""
    parts = key.split(".")
    indexes = [part[1:-1] for part in parts if part.startswith("[")]
    return [*(".".join(parts[:count]) for count in range(1, len(parts) + 1)), *indexes]


def shown(key: str) -> str:
    name = key.rpartition("/")[2]
    return f"len({name[:-2]})" if name.endswith(".#") else name


def quoted(key: str) -> str:
    return key if key == CLOCK else f"`{shown(key)}`"


def terms(phrase: Phrase, sign: int = 1) -> Iterator[tuple[int, Phrase]]:
    """The parts of a sum, each with the direction in which it moves the sum."""
    phrase = phrase.plain
    match phrase.node:
        case ast.BinOp(left, ast.Add() | ast.Sub() as op, right):
            yield from terms(phrase.part(left), sign)
            yield from terms(phrase.part(right), sign if isinstance(op, ast.Add) else -sign)
        case ast.UnaryOp(ast.USub(), inner):
            yield from terms(phrase.part(inner), -sign)
        case ast.Call(ast.Name(name), [inner, *_]) if name in _SAME_SIZE:
            yield from terms(phrase.part(inner), sign)
        case ast.Call(ast.Attribute(inner)) | ast.Attribute(ast.BinOp() as inner) if (
            last_name(phrase.node) in _OF_TIME
        ):
            yield from terms(phrase.part(inner), sign)
        case ast.NamedExpr(_, inner):
            yield from terms(phrase.part(inner), sign)
        case _:
            yield sign, phrase
