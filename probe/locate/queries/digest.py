"""One hash of code, free of layout, comments, docstrings and types."""

import ast
import hashlib
from collections.abc import Callable

# These say nothing of a run.
_IGNORED = {"annotation", "returns", "type_comment", "type_params", "ctx", "simple", "kind"}
Meaning = Callable[[ast.AST], object]
"""What stands for a node in place of its parts. None keeps the parts."""


def digest(shaped: object) -> str:
    return hashlib.sha256(repr(shaped).encode()).hexdigest()[:16]


def shape(node: object, meaning: Meaning) -> object:
    """Code as nested tuples."""
    if isinstance(node, ast.AST) and (meant := meaning(node)) is not None:
        return meant
    match node:
        case list():
            return [shape(each, meaning) for each in node if not does_nothing(each)]
        case ast.Constant(value):
            return literal(value)
        case ast.AnnAssign(target, value=value):
            return shape(ast.Assign([target], value), meaning) if value else None
        case ast.Call(callee, positional, keywords):
            named = sorted(keywords, key=lambda each: each.arg or "")
            return shape(callee, meaning), shape([*positional, *named], meaning)
        case ast.AST():
            # Empty fields are left out, as newer Pythons add them.
            fields = (each for each in ast.iter_fields(node) if each[0] not in _IGNORED and each[1])
            return type(node).__name__, [(name, shape(part, meaning)) for name, part in fields]
    return node


def literal(value: object) -> str:
    """30.0 and 30 are one bound."""
    return repr(int(value) if isinstance(value, float) and value.is_integer() else value)


def does_nothing(node: object) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.AnnAssign(value=None):
            return True
    return False
