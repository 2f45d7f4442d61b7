"""How a test comes out for one option. None means that it may go either way."""

import ast
from collections.abc import Callable, Iterable
from contextlib import suppress

from probe.locate.engine.expressions import identity
from probe.locate.engine.outcomes import NO_VALUE
from probe.locate.engine.values import Class, Context, Function, Instance, Known, Value
from probe.locate.queries.effective.code import Code
from probe.locate.queries.effective.options import Given, Option, Table, is_none, value_of
from probe.python import syntax
from probe.python.index import Statement

Test = Callable[[Option], bool | None]


def of(node: ast.expr, code: Code, statement: Statement) -> tuple[ast.expr, Test]:
    """x and its test: `x is None`, `x != UNSET`, `x in (None, 0)`, `isinstance(x, T)`, `x`."""

    def one_of(others: list[ast.expr], is_expected: bool) -> Test:
        def test(option: Option) -> bool | None:
            values = (code.value(each, statement) for each in others)
            outcome = fold((_is_same(option, each, code.context) for each in values), is_or=True)
            return None if outcome is None else outcome == is_expected

        return test

    match node:
        case ast.Compare(left, [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq() as op], [right]):
            subject, other = (right, left) if _is_marker(left) else (left, right)
            if isinstance(op, ast.Is | ast.IsNot) or _is_marker(other):
                return subject, one_of([other], isinstance(op, ast.Is | ast.Eq))
        case ast.Compare(left, [ast.In() | ast.NotIn() as op], [right]):
            if isinstance(right, ast.Tuple | ast.List | ast.Set):
                return left, one_of(right.elts, isinstance(op, ast.In))
        case ast.Call(ast.Name("isinstance"), [subject, kinds]):
            return subject, lambda option: _is_instance(option, kinds, code.context.at(statement))
    return node, is_true


def fold(outcomes: Iterable[bool | None], *, is_or: bool) -> bool | None:
    """`or`, or else `and`."""
    found: bool | None = not is_or
    for outcome in outcomes:
        if outcome is is_or:
            return is_or
        found = None if outcome is None else found
    return found


def _is_marker(node: ast.expr) -> bool:
    """None, or what is written like a sentinel. `==` with anything else is a use of the value."""
    if isinstance(node, ast.Name | ast.Attribute):
        return syntax.last_name(node).lstrip("_")[:1].isupper()
    return isinstance(node, ast.Constant) and node.value is None


def is_true(option: Option) -> bool | None:
    if isinstance(option, Given | bool):
        return bool(option)
    if isinstance(value := value_of(option), Known):
        return bool(value.value)
    return identity.truth(value) if isinstance(value, Class | Function | Instance) else None


def _is_same(option: Option, other: Value | None, context: Context) -> bool | None:
    value = value_of(option)
    if isinstance(option, Given | Table):
        is_number = isinstance(other, Known) and other.value is not None
        return None if other is None or is_number else False
    if isinstance(value, Known) and isinstance(other, Known):
        return value.value == other.value
    with suppress(*NO_VALUE):
        return identity.is_same(value, other, context) if value and other else None
    return None


def _is_instance(option: Option, kinds: ast.expr, context: Context) -> bool | None:
    # None is an instance of few types, so these need not be at hand.
    if is_none(option):
        return any(each in ast.unparse(kinds) for each in ("None", "object"))
    with suppress(*NO_VALUE):
        value = value_of(option)
        return identity.is_instance(value, kinds, context) if value else None
    return None
