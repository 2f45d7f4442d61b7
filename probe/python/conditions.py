"""Path conditions: what the tests on the way to a statement have shown."""

import ast
from collections.abc import Iterator

from probe.python.index import Statement

_JUMPS = (ast.Break, ast.Continue, ast.Return, ast.Raise)


def conditions(statement: Statement) -> Iterator[tuple[Statement, ast.expr, bool]]:
    """The `if` or `while`, test and outcome of each condition for reaching the statement.

    They come from the statements around it and from earlier guards like `if done: return`. Whether
    a tested name was rebound since is not checked.
    """
    for each in statement.around:
        parent = each.parent
        if parent and isinstance(parent.node, ast.If | ast.While):
            yield from _conjuncts(parent, parent.node.test, each.field == "body")
        block = parent.blocks[each.field] if parent else each.scope.body
        for earlier in block[: block.index(each)]:
            if isinstance(earlier.node, ast.If) and isinstance(earlier.node.body[-1], _JUMPS):
                yield from _conjuncts(earlier, earlier.node.test, False)


def _conjuncts(
    at: Statement, test: ast.expr, holds: bool
) -> Iterator[tuple[Statement, ast.expr, bool]]:
    """Splits a true `a and b` or a false `a or b`. `len(a) > 0` and `(a := f())` become `a`."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            yield from _conjuncts(at, inner, not holds)
        case ast.BoolOp(op, parts) if isinstance(op, ast.And) == holds:
            yield from (each for part in parts for each in _conjuncts(at, part, holds))
        case ast.Compare(ast.Call(ast.Name("len"), [inner]), [op], [ast.Constant(0)]) if isinstance(
            op, ast.Eq | ast.NotEq | ast.Gt
        ):
            yield at, inner, holds != isinstance(op, ast.Eq)
        case _:
            yield at, test.target if isinstance(test, ast.NamedExpr) else test, holds
