"""What the tests on the way to a statement have shown."""

import ast
from collections.abc import Iterator

from probe.python.index import Statement

_JUMPS = (ast.Break, ast.Continue, ast.Return, ast.Raise)


def conditions(statement: Statement) -> Iterator[tuple[Statement, ast.expr, bool]]:
    """Each test that must have been passed, or part of one, with its outcome."""
    for each in statement.around:
        parent = each.parent
        if parent and isinstance(parent.node, ast.If | ast.While):
            yield from _parts(parent, parent.node.test, each.field == "body")
        block = parent.blocks[each.field] if parent else each.scope.body
        for earlier in block[: block.index(each)]:
            if isinstance(earlier.node, ast.If) and isinstance(earlier.node.body[-1], _JUMPS):
                yield from _parts(earlier, earlier.node.test, False)


def _parts(
    at: Statement, test: ast.expr, holds: bool
) -> Iterator[tuple[Statement, ast.expr, bool]]:
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            yield from _parts(at, inner, not holds)
        case ast.BoolOp(op, parts) if isinstance(op, ast.And) == holds:
            yield from (each for part in parts for each in _parts(at, part, holds))
        case ast.Compare(ast.Call(ast.Name("len"), [inner]), [op], [ast.Constant(0)]) if isinstance(
            op, ast.Eq | ast.NotEq | ast.Gt
        ):
            yield at, inner, holds != isinstance(op, ast.Eq)
        case _:
            yield at, test.target if isinstance(test, ast.NamedExpr) else test, holds
