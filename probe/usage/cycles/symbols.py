"""Values in terms of those that the variables had at the start of a pass or a call."""

from __future__ import annotations

import ast
import operator
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache
from math import ceil, floor, inf, isfinite
from typing import Any, Literal, NamedTuple

from probe.python.index import Scope

LENGTH = "#"
LEVELS = ("levels_below", "levels_above")
"""As fields of a node in a tree. Each is also the table of the links that lower it."""
CLASS, OTHERS = "<class>", "**"
"""As fields of a record: the name of its class, and what it is a copy of."""
_SIZES = {LENGTH, *LEVELS}
LEAST = 1e-9
"""Stands for an amount of which it is only known that it is more than nothing."""


class Variable(NamedTuple):
    """`n`, `self.turns` or `state["n"]`, and the length of one."""

    scope: Scope | None
    root: str
    fields: tuple[str, ...] = ()
    expression: ast.expr | None = None
    """For an expression that no pass changes, which stands in a sum as a variable does."""

    def inside(self, *fields: str) -> Variable:
        return Variable(self.scope, self.root, self.fields + fields, self.expression)

    def holds(self, other: Variable) -> bool:
        is_same_root = self.root == other.root and self.scope is other.scope
        return is_same_root and other.fields[: len(self.fields)] == self.fields

    @property
    def names(self) -> list[str]:
        """As a function's effects know its parts."""
        return [self.root, *[f".{each}" for each in self.fields if each not in _SIZES]]

    @property
    def is_level(self) -> bool:
        return bool(self.fields) and self.fields[-1] in LEVELS

    def __str__(self) -> str:
        name = "".join(self.names).removesuffix(f".{OTHERS}")
        return name if self is CLOCK else f"`len({name})`" if LENGTH in self.fields else f"`{name}`"


CLOCK = Variable(None, "the clock")
Terms = frozenset[tuple[Variable, float]]


class Sum(NamedTuple):
    """Multiples of variables, and an amount between two bounds."""

    terms: Terms = frozenset()
    low: float = 0
    high: float = 0

    @classmethod
    def of(cls, variable: Variable) -> Sum:
        return cls(frozenset([(variable, 1)]))

    @classmethod
    def between(cls, low: float, high: float) -> Sum:
        return cls(frozenset(), low, high)

    def plus(self, other: Sum, times: float = 1) -> Sum:
        factors = dict(self.terms)
        for variable, factor in other.terms:
            factors[variable] = factors.get(variable, 0) + factor * times
        low, high = sorted((other.low * times, other.high * times)) if times else (0, 0)
        terms = frozenset(each for each in factors.items() if each[1])
        # Infinity less infinity is not a number, and may be any.
        low, high = self.low + low, self.high + high
        return Sum(terms, low if low == low else -inf, high if high == high else inf)

    def rounded(self, digits: int) -> Sum:
        """With its bounds moved outwards to that many digits."""
        scale = 10**digits
        # Without the inner rounding, 0.29 * 100 would go down to 28.
        low, high = (round(each * scale, 12) for each in (self.low, self.high))
        return Sum(
            self.terms,
            floor(low) / scale if isfinite(low) else low,
            ceil(high) / scale if isfinite(high) else high,
        )

    @property
    def variable(self) -> Variable | None:
        """The one that it is, unchanged."""
        if self.low or self.high or len(self.terms) != 1:
            return None
        [(variable, factor)] = self.terms
        return variable if factor == 1 else None

    @property
    def number(self) -> float | None:
        return self.low if self.low == self.high and not self.terms else None


Operator = Literal["<", "<=", ">", ">=", "==", "!=", "true", "false", "raises"]
_OPERATIONS: dict[Operator, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "true": lambda value, _: value,
    "false": lambda value, _: not value,
    "raises": lambda value, _: value is None,
}
OPERATORS: dict[type[ast.cmpop], Operator] = {
    ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.Eq: "==", ast.NotEq: "!=", ast.Is: "==", ast.IsNot: "!=",
}  # fmt: skip
OPPOSITES: dict[Operator, Operator] = {"<": ">=", ">": "<=", "==": "!=", "true": "false"}
OPPOSITES |= {other: one for one, other in OPPOSITES.items()}
MIRRORED: dict[Operator, Operator] = {"<": ">", ">": "<", "<=": ">=", ">=": "<="}


class Test(NamedTuple):
    """`raises` is for a limit that is None, and so fails its comparison with a TypeError."""

    operator: Operator
    operand: Any = None

    def admits(self, value: object) -> bool:
        try:
            return bool(_OPERATIONS[self.operator](value, self.operand))
        except TypeError:
            return False

    @property
    def opposite(self) -> Test:
        return Test(OPPOSITES.get(self.operator, "!="), self.operand)


@lru_cache(maxsize=4096)
def can_hold(*tests: Test) -> bool:
    """If any value passes them all, one of these few does."""
    numbers = [0, *(each.operand for each in tests if isinstance(each.operand, int | float))]
    near = (number + step for number in numbers for step in (0, 1e-6, -1e-6))
    tried = (*(each.operand for each in tests), *near, None, "", "?")
    return any(all(each.admits(value) for each in tests) for value in tried)


@dataclass(frozen=True)
class Guard:
    """What must hold at the start for a path to be taken."""

    terms: Terms
    test: Test
    line: int = field(default=0, compare=False)
    """That of its test, if that can end the cycle."""

    @property
    def variable(self) -> Variable | None:
        return Sum(self.terms).variable


@dataclass(frozen=True)
class Text:
    """A constant that is no number: a string, or None."""

    value: object


@dataclass(frozen=True)
class Record:
    """A new object, with those of its fields that are known."""

    fields: frozenset[tuple[str, Symbolic]]


@dataclass(frozen=True)
class Opaque:
    passed: frozenset[Test] = frozenset()
    """What the path has learnt of it."""
    doubt: str | None = None
    """Why a test of it proves nothing."""


OPAQUE = Opaque()
Symbolic = Sum | Text | Record | Opaque


def constant(value: object) -> Symbolic:
    return Sum.between(value, value) if isinstance(value, int | float) else Text(value)


def doubt_of(value: Symbolic) -> str | None:
    return value.doubt if isinstance(value, Opaque) else None


def joined(one: Symbolic, other: Symbolic) -> Symbolic:
    """A value that stands for either."""
    if isinstance(one, Sum) and isinstance(other, Sum) and one.terms == other.terms:
        return Sum(one.terms, min(one.low, other.low), max(one.high, other.high))
    return one if one == other else OPAQUE
