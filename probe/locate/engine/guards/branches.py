"""Which branches of a run are taken. None stands for "it cannot be told"."""

from __future__ import annotations

import ast
from contextlib import suppress

from probe.locate.engine.expressions import conditions
from probe.locate.engine.guards import keys
from probe.locate.engine.scopes import runs
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import end, start
from probe.locate.syntax.outcomes import NeedsDependency, Unresolved


def decide(test: ast.expr, run: runs.Invocation, env: list[str] | None = None) -> bool | None:
    """A variable of the environment is taken to be unset only if `env` is there to list it."""
    if run.top or run.is_open:
        return bindings.holds_on_import(test)
    match test:
        case ast.NamedExpr():
            return decide(test.value, run, env)
        case ast.UnaryOp(op=ast.Not()):
            inner = decide(test.operand, run, env)
            return None if inner is None else not inner
        case ast.BoolOp():
            settles, answers = isinstance(test.op, ast.Or), []
            for each in test.values:
                answers.append(decide(each, run, env))
                if answers[-1] is settles:
                    return settles
            return None if None in answers else not settles
    if keys.is_empty(test, run):
        return False
    with run.world.aside(), suppress(Unresolved, NeedsDependency):
        answer = conditions.truth(test, run.at(test), run.node)
        if env is not None:
            env += answer.env
        return None if answer.env and env is None else bool(answer.value)
    return None


@bindings.per_node
def may_leave(statement: ast.stmt) -> bool:
    if isinstance(statement, ast.For | ast.While):
        return any(isinstance(each, ast.Return) for each in bindings.statements([statement]))
    inner = (each for block in bindings.blocks(statement) for each in block)
    return isinstance(statement, ast.Return | ast.Continue | ast.Break) or any(
        map(may_leave, inner)
    )


def leaves(
    block: list[ast.stmt], run: runs.Invocation, env: list[str] | None = None
) -> bool | None:
    """Whether the block ends in `return`, `continue` or `break`."""
    answers: list[bool | None] = []
    for each in filter(may_leave, block):
        if isinstance(each, ast.If) and (taken := decide(each.test, run, env)) is not None:
            answers.append(leaves(each.body if taken else each.orelse, run, env))
        else:
            answers.append(None if bindings.blocks(each) else True)
        if answers[-1]:
            return True
    return None if None in answers else False


def rules_out(node: ast.AST, run: runs.Invocation) -> bool:
    """Whether the node is in a branch that is not taken."""
    if run.top or not isinstance(node, ast.stmt | ast.expr):
        return False
    at = start(node)
    for each in bindings.statements(run.node.body):
        if isinstance(each, ast.If) and start(each.body[0]) <= at < end(each):
            is_in_body = at < end(each.body[-1])
            if decide(each.test, run) is (not is_in_body):
                return True
    return False
