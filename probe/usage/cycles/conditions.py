"""What the tests on the way to a statement have shown."""

import ast
from collections.abc import Iterator

from probe.python.index import Statement
from probe.python.syntax import dotted_name, start
from probe.usage.calls.graph import CallGraph
from probe.usage.calls.libraries import lists
from probe.usage.cycles.effects import changes, name_of, names_in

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


def has_items(graph: CallGraph, statement: Statement, items: ast.expr) -> bool:
    """A reply's stream has, and so has what a test finds true, here or in the callee."""
    made = statement.scope.bindings.get(dotted_name(items), [])
    at, call = (
        (made[0].statement, made[0].value)
        if len(made) == 1 and not made[0].selectors
        else (statement, items)
    )
    call = call.value if isinstance(call, ast.Await) else call
    site = graph.sites(at).get(call) if call else None
    if site and site.is_model_call and lists("requests", dotted_name(site.node.func)):
        return True
    if site and at is statement and site.runs and not site.is_unresolved:
        ends = (each.function.scope.body[-1] for each in site.runs)
        inside = (e for each in site.runs for e in each.function.scope.statements)
        return all(isinstance(each.node, ast.Return) for each in ends) and all(
            each.node.value and _is_tested(each, each.node.value)
            for each in inside
            if isinstance(each.node, ast.Return)
        )
    return _is_tested(statement, items)


def _is_tested(statement: Statement, items: ast.expr) -> bool:
    written, names = dotted_name(items), names_in(items)
    if not name_of(items) or "?" in written or "(" in written:
        return False
    for test, part, holds in conditions(statement):
        if holds and dotted_name(part) == written:
            # A loop that starts after the test may change it before its next pass.
            last = [e for e in statement.around if e not in test.around and e.blocks][-1:]
            later = (e for e in statement.scope.statements if start(test.node) < start(e.node))
            since = [e for e in later if start(e.node) < start(statement.node)]
            since += (e for each in last for e in each.within())
            return not any(name in names for each in since for name, _ in changes(each))
    return False
