"""The forms in which code changes an object, a dictionary or a list, as one kind of record."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from probe.python.index import Scope, Selectors, Statement, per_scope
from probe.python.syntax import last_name

Kind = Literal["attribute", "item", "default", "merge", "add", "extend", "remove"]
"""`a.k = v`, `a[k] = v`, `a.setdefault(k, v)`, `a.update(v)`, `a.append(v)`, `a.extend(v)`, and
`a.pop(k)` or `a.clear()`."""

_ADDS = {"append", "appendleft", "add", "insert", "put", "put_nowait"}
_REMOVES = {"pop", "popleft", "popitem", "remove", "discard", "clear", "get_nowait"}
_SETTERS = {"setattr": 3, "__setattr__": 3, "delattr": 2, "__delattr__": 2}


@dataclass(eq=False, slots=True)
class Store:
    statement: Statement
    node: ast.expr
    """The target, or the call."""
    kind: Kind
    holder: ast.expr
    key: ast.expr | None = None
    """An attribute's name is a constant here. None where the kind has no one key."""
    value: ast.expr | None = None
    """None where it deletes, or the value is no expression's."""
    selectors: Selectors = ()

    @property
    def name(self) -> object:
        """Its key, where that is written out. Otherwise None."""
        return self.key.value if isinstance(self.key, ast.Constant) else None


@per_scope
def stores(scope: Scope) -> dict[Statement, list[Store]]:
    """Those of each statement that has any, in source order."""
    found = ((each, list(made_by(each))) for each in scope.statements)
    return {statement: made for statement, made in found if made}


def made_by(statement: Statement) -> Iterator[Store]:
    for call in statement.calls:
        yield from _by_call(statement, call)
    for binding in statement.bindings:
        target, value = binding.target, binding.value
        if isinstance(target, ast.Attribute):
            key = _text(target.attr, target)
            yield Store(statement, target, "attribute", target.value, key, value, binding.selectors)
        elif isinstance(target, ast.Subscript):
            key = target.slice
            yield Store(statement, target, "item", target.value, key, value, binding.selectors)
    if isinstance(node := statement.node, ast.AugAssign) and isinstance(node.op, ast.BitOr):
        yield Store(statement, node.target, "merge", node.target, None, node.value)


def _by_call(statement: Statement, call: ast.Call) -> Iterator[Store]:
    method, given = last_name(call.func), call.args
    holder = call.func.value if isinstance(call.func, ast.Attribute) else None
    if method in _SETTERS:
        given = [holder, *given] if holder and len(given) < _SETTERS[method] else given
        if given:
            # With `*pair`, the key is an expression that stands for no constant.
            key, value = given[min(1, len(given) - 1)], given[2] if given[2:] else None
            yield Store(statement, call, "attribute", given[0], key, value)
    elif holder is None:
        return
    elif method == "update":
        for each in given:
            yield Store(statement, call, "merge", holder, None, each)
        for named in call.keywords:
            name = _text(named.arg, call) if named.arg else None
            yield Store(statement, call, "item" if name else "merge", holder, name, named.value)
    elif method in ("setdefault", "__setitem__") and given:
        kind: Kind = "default" if method == "setdefault" else "item"
        yield Store(statement, call, kind, holder, given[0], given[1] if given[1:] else None)
    elif (method in _ADDS or method == "extend") and given:
        yield Store(
            statement, call, "add" if method in _ADDS else "extend", holder, None, given[-1]
        )
    elif method in _REMOVES:
        yield Store(statement, call, "remove", holder, given[0] if given else None)


def _text(name: str, place: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Constant(name), place)
