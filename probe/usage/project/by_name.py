"""What the project puts under a name anywhere, for an object that is not followed.

A framework hands a program its own values back: in a graph's state, a run's context, a session.
The way through the framework cannot be seen, but the name at both ends is the same.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

from probe.python.index import Statement
from probe.python.stores import stores
from probe.usage.project.values import At, Values, union

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator


def entries(reader: Evaluator, name: str, statements: Iterable[Statement]) -> Values:
    """By `{"name": v}`, `a["name"] = v` or `a.set("name", v)`."""
    return _values(reader, ((e, one) for one in statements for e in _entries(one, name)))


def keywords(reader: Evaluator, name: str, statements: Iterable[Statement]) -> Values:
    """By `f(name=v)`."""
    given = ((e, one) for one in statements for call in one.calls for e in call.keywords)
    return _values(reader, ((each.value, one) for each, one in given if each.arg == name))


def _values(reader: Evaluator, found: Iterable[tuple[ast.expr, Statement]]) -> Values:
    return union(reader.value(node, At(statement)) for node, statement in found)


def _entries(statement: Statement, name: str) -> Iterator[ast.expr]:
    made = stores(statement.scope).get(statement, ())
    yield from (e.value for e in made if e.name == name and e.value and e.kind == "item")
    for node in statement.nodes:
        match node:
            case ast.Dict(keys, values):
                pairs = zip(keys, values, strict=True)
                yield from (v for k, v in pairs if isinstance(k, ast.Constant) and k.value == name)
            case ast.Call(ast.Attribute(_, "set"), [ast.Constant(key), value]) if key == name:
                yield value
