"""The functions that went into a callee whose value was lost, as in a queue or a `zip`.

It is a backward slice by names, within the function and through its callers' arguments.
"""

import ast
from collections.abc import Iterator

from probe.python.calls import bind
from probe.python.index import Scope, Statement, per_scope
from probe.python.syntax import dotted_name, evaluated, last_name
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Function

_MOST_STEPS = 40
_Use = tuple[ast.AST, Statement]


def functions(reader: Evaluator, callee: ast.expr, statement: Statement) -> Iterator[Scope]:
    pending: list[_Use] = [(callee, statement)]
    for root, at in pending:
        nodes = evaluated(root)
        called = {each.func for each in nodes if isinstance(each, ast.Call)}
        for node in (each for each in nodes if isinstance(each, ast.Name | ast.Attribute)):
            if node not in called and reader.project.defines(last_name(node)):
                values = reader.value(node, At(at))
                yield from (each.scope for each in values if isinstance(each, Function))
            if isinstance(node, ast.Name) and len(pending) < _MOST_STEPS:
                pending += (e for e in _sources(reader, node.id, at.scope) if e not in pending)


def _sources(reader: Evaluator, name: str, user: Scope) -> Iterator[_Use]:
    home = user.home(name)
    if name == home.receiver:
        return
    for scope in dict.fromkeys([user, home]):
        yield from ((each.node, each) for each in _fillers(scope).get(name, ()))
    for run in reader.calls.callers(home) if name in home.parameters else ():
        if run.call and (given := bind(run.call.given, run.positional).named.get(name)):
            yield given, run.call.at.statement


@per_scope
def _fillers(scope: Scope) -> dict[str, list[Statement]]:
    """By a variable, the statements that bind it, store into it or call a method of it."""
    found: dict[str, list[Statement]] = {}
    for statement in scope.statements:
        targets = (each.target for each in statement.bindings if each.kind != "define")
        methods = (e.func for e in statement.calls if isinstance(e.func, ast.Attribute))
        # A `case` binds a part of its `match`'s subject.
        source = statement.parent if statement.field == "cases" and statement.parent else statement
        for name in {dotted_name(each).partition(".")[0] for each in (*targets, *methods)}:
            found.setdefault(name, []).append(source)
    return found
