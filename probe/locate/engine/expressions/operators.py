"""Python's operators on known values, refusing any result that would be huge."""

import ast
import operator
from collections.abc import Callable
from typing import Any

from probe import limits
from probe.locate.engine.values import Context, Known

_OPERATORS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.Pow: operator.pow,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
    ast.USub: operator.neg,
    ast.UAdd: operator.pos,
    ast.Invert: lambda number: -operator.index(number) - 1,
}


def binary(op: ast.operator | ast.cmpop, left: Known, right: Known, context: Context) -> Known:
    if type(op) not in _OPERATORS or (isinstance(op, ast.Mod) and isinstance(left.value, str)):
        raise context.unresolved("it uses an operator that is not evaluated")
    if _would_be_huge(op, left.value, right.value):
        raise context.unresolved("its value is too large to evaluate")
    return apply(_OPERATORS[type(op)], [left, right], context)


def unary(op: ast.unaryop, operand: Known, context: Context) -> Known:
    return apply(_OPERATORS[type(op)], [operand], context)


def _would_be_huge(op: ast.AST, left: object, right: object) -> bool:
    if isinstance(left, int) and isinstance(right, int):
        grows = isinstance(op, ast.LShift) or (isinstance(op, ast.Pow) and abs(left) > 1)
        return grows and right > limits.INTEGER_BITS
    if isinstance(op, ast.Mult):
        for text, times in ((left, right), (right, left)):
            if isinstance(text, str) and isinstance(times, int):
                return len(text) * times > limits.STRING_LENGTH
    return False


def apply(function: Callable[..., Any], operands: list[Known], context: Context) -> Known:
    try:
        result = function(*(operand.value for operand in operands))
    except (ArithmeticError, TypeError, ValueError) as error:
        raise context.unresolved(f"evaluating it raises {type(error).__name__}") from error
    return scalar(result, context).with_env(*(name for each in operands for name in each.env))


def scalar(value: object, context: Context) -> Known:
    if not (value is None or isinstance(value, int | float | str)):
        raise context.unresolved(f"it is an object ({type(value).__name__}), not a plain value")
    too_wide = isinstance(value, int) and value.bit_length() > limits.INTEGER_BITS
    if too_wide or (isinstance(value, str) and len(value) > limits.STRING_LENGTH):
        raise context.unresolved("its value is too large to evaluate")
    return Known(value, context.site)
