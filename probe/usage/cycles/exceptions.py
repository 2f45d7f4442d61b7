"""Which handlers an exception may reach. A class is known by its name and those of its bases."""

import ast
import builtins
from functools import cache

from probe.python.index import Statement
from probe.python.syntax import dotted_name, last_name
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Class, Instance

UNTOLD = "?"
ANY = frozenset({"Exception", "BaseException", UNTOLD})
"""Whatever a call may raise."""
OF_A_PERSON = {"KeyboardInterrupt", "EOFError", "CancelledError"}


@cache
def with_bases(*names: str) -> frozenset[str]:
    known = [each for name in names if isinstance(each := vars(builtins).get(name), type)]
    bases = (base.__name__ for each in known or [Exception] for base in each.__mro__)
    return frozenset({*names, *bases})


def raised(reader: Evaluator, node: ast.expr | None, at: At) -> frozenset[str]:
    node = node.func if isinstance(node, ast.Call) else node
    if not node or not last_name(node).lstrip("_")[:1].isupper():
        return ANY
    classes = [each.scope for each in reader.value(node, at) if isinstance(each, Class)]
    own = (each.name for cls in classes for each in reader.classes.mro(cls))
    others = (each.last_name for cls in classes for each in reader.classes.libraries(cls))
    return with_bases(last_name(node), *own, *others)


def own_classes(reader: Evaluator, node: ast.expr, at: At) -> frozenset[str]:
    """The project's classes that a `raise` may raise."""
    values = reader.local.value(node, at)
    return frozenset(each.scope.name for each in values if isinstance(each, Class | Instance))


def raised_again(statement: Statement) -> str | None:
    """For `raise` or `raise error` in a handler: the variable that holds what was caught."""
    if isinstance(node := statement.node, ast.Raise):
        for each in statement.around:
            if isinstance(each.node, ast.ExceptHandler):
                is_same = not node.exc or dotted_name(node.exc) == each.node.name
                return holder_of(each.node) if is_same else None
    return None


def holder_of(handler: ast.ExceptHandler) -> str:
    return f"except at {handler.lineno}"


def caught(handler: ast.ExceptHandler) -> list[ast.expr]:
    if handler.type is None:
        return [ast.Name("BaseException")]
    return handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]
