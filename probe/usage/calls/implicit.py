"""The calls that are not written as calls: of properties, and of the methods behind syntax."""

import ast
from collections.abc import Callable, Iterator

from probe.python.index import Statement

NEXT = ("__next__", "__anext__")
_ITERATION = ("__iter__", "__aiter__", *NEXT)
_CONSUMERS = {
    "list", "tuple", "set", "dict", "sorted", "sum", "min", "max", "any", "all", "join", "extend",
    "enumerate", "zip",
}  # fmt: skip
# Most nodes are of these kinds, which run no method.
_PLAIN = {ast.Name, ast.Constant, ast.keyword, ast.Expr, ast.Compare, ast.FormattedValue}
_CONTEXT = ("__enter__", "__exit__", "__aenter__", "__aexit__")
FOLLOWED = (*_ITERATION, *_CONTEXT, "__getitem__", "__setitem__")
"""The special methods whose every plain use is seen."""


def methods(statement: Statement, is_defined: Callable[[str], bool]) -> Iterator[ast.Attribute]:
    """`cache.__getitem__` for `cache[key]`. Each attribute is here too, as it may be a property."""
    for node in statement.nodes:
        if type(node) is ast.Attribute:
            if is_defined(node.attr) and all(each.func is not node for each in statement.calls):
                yield node
        elif type(node) not in _PLAIN and (found := _special_methods(node)):
            holder, names = found
            for name in filter(is_defined, names):
                yield ast.copy_location(ast.Attribute(holder, name, ast.Load()), holder)


def _special_methods(node: ast.AST) -> tuple[ast.expr, tuple[str, ...]] | None:
    """An object, and the methods of it that the node runs."""
    match node:
        case ast.Call(ast.Name(name) | ast.Attribute(attr=name), [first, *_]):
            is_next = name in ("next", "anext")
            return first, NEXT if is_next else _ITERATION if name in _CONSUMERS else ()
        case ast.Subscript(holder, _, context):
            return holder, ("__getitem__" if type(context) is ast.Load else "__setitem__",)
        case ast.withitem(manager):
            return manager, _CONTEXT
        case (
            ast.comprehension(_, items)
            | ast.For(_, items)
            | ast.AsyncFor(_, items)
            | ast.Starred(items)
            | ast.YieldFrom(items)
            | ast.Assign([ast.Tuple() | ast.List()], items)
        ):
            return items, _ITERATION
        case ast.If(test) | ast.While(test):
            return test.operand if isinstance(test, ast.UnaryOp) else test, ("__bool__",)
    return None
