"""The calls that are not written as calls: of properties, and of the methods behind syntax."""

import ast
from collections.abc import Iterator

from probe.python.index import Statement
from probe.python.syntax import For, last_name

NEXT = ("__next__", "__anext__")
_ITERATION = ("__iter__", "__aiter__", *NEXT)
_CONSUMERS = ("list", "tuple", "set", "sorted", "sum", "any", "all", "join", "enumerate", "zip")
_CONTEXT = ("__enter__", "__exit__", "__aenter__", "__aexit__")


def methods(statement: Statement) -> Iterator[ast.Attribute]:
    """`cache.__getitem__` for `cache[key]`. Each attribute is here too, as it may be a property."""
    called = {each.func for each in statement.calls}
    for node in statement.nodes:
        if type(node) is ast.Attribute and node not in called:
            yield node
        elif type(node) is ast.Subscript:
            is_read = isinstance(node.ctx, ast.Load)
            yield from _on(node.value, ("__getitem__" if is_read else "__setitem__",))
        elif type(node) is ast.withitem:
            yield from _on(node.context_expr, _CONTEXT)
        elif isinstance(node, ast.comprehension | For):
            yield from _on(node.iter, _ITERATION)
        elif isinstance(node, ast.If | ast.While):
            yield from _on(
                node.test.operand if isinstance(node.test, ast.UnaryOp) else node.test,
                ("__bool__",),
            )
        elif type(node) is ast.Call and last_name(node) in ("next", "anext") and node.args:
            yield from _on(node.args[0], NEXT)
        elif type(node) is ast.Call and last_name(node) in _CONSUMERS and node.args:
            yield from _on(node.args[0], _ITERATION)


def _on(holder: ast.expr, names: tuple[str, ...]) -> Iterator[ast.Attribute]:
    return (ast.copy_location(ast.Attribute(holder, each, ast.Load()), holder) for each in names)
