"""Which branches of a scope are taken, for its control-flow graph."""

import ast
from collections.abc import Iterable
from contextlib import suppress

from probe.locate.engine.expressions import conditions, environment, evaluate
from probe.locate.engine.guards import tables
from probe.locate.engine.outcomes import NO_VALUE, NeedsDependency, Unresolved
from probe.locate.engine.scopes import imports
from probe.locate.engine.values import Context
from probe.locate.engine.world import per_world
from probe.python import flow, syntax
from probe.python.index import Scope, Statement, per_scope

Decision = tuple[dict[Statement, bool], tuple[str, ...]]
"""Whether each decided branch is taken, and the environment variables assumed unset for that."""


def may_precede(statement: Statement, use: Statement | None) -> bool:
    """Whether it is before the use, or in a loop with it. A use of None is the scope's end."""
    if use is None or syntax.start(statement.node) < syntax.start(use.node):
        return True
    loops = {each for each in use.around if isinstance(each.node, syntax.Loop)}
    # A `for` reads its iterable once, before any pass.
    loops -= {use} if isinstance(use.node, syntax.For) else set()
    return not loops.isdisjoint(statement.around)


@per_scope
def jumps(scope: Scope) -> list[Statement]:
    kinds = (ast.Return, ast.Break, ast.Continue)
    return [each for each in scope.statements if isinstance(each.node, kinds)]


def decide_around(statements: Iterable[Statement], context: Context) -> Decision:
    """Decides the branches around the statements, outermost first.

    Those around the use, `context.statement`, are skipped, as are those inside a dead branch.
    """
    around_use = set(context.statement.around) if context.statement else set()
    around = (each for one in statements for each in reversed([*one.around]) if each.blocks)
    decided: dict[Statement, bool] = {}
    env: tuple[str, ...] = ()
    for branch in dict.fromkeys(around):
        if branch not in around_use and not _is_ruled_out(branch, decided):
            more, unset = decide(context.at(branch))
            decided, env = decided | more, env + unset
    return decided, env


def _is_ruled_out(statement: Statement, decided: flow.Decided) -> bool:
    return any(
        each.parent in decided and decided[each.parent] != (each.field == "body")
        for each in statement.around
        if each.parent
    )


@per_world
def decide(context: Context) -> Decision:
    """The branch at the context's statement."""
    branch, world = context.statement, context.world
    assert branch
    # A module's test may let NeedsDependency through, to fetch a package. One in a function is
    # seldom about the value, so it stays undecided instead.
    unknown = NO_VALUE if context.function else (Unresolved,)
    with suppress(*unknown), world.aside(), world.following(context, "a test", context.site):
        match branch.node:
            case ast.If(test):
                whole = context.scope.node if context.function else branch.node
                answer = conditions.truth(test, context.at(branch, test), whole)
                return {branch: bool(answer.value)}, answer.env
            case ast.For(iter=source) if _is_empty(source, context):
                return {branch: False}, ()
            case ast.Try():
                return _decide_try(branch, context)
    return {}, ()


def _is_empty(source: ast.expr, context: Context) -> bool:
    match source:
        case ast.Call(ast.Name("enumerate" | "sorted" | "list"), [inner]) | ast.Call(
            ast.Attribute(inner, "items" | "keys" | "values"), []
        ):
            return _is_empty(inner, context)
    return tables.is_empty(evaluate.value_of(source, context))


def _decide_try(statement: Statement, context: Context) -> Decision:
    """Which handler runs, if that is known. False for the first statement means that it raises."""
    first, handlers = statement.blocks["body"][0], statement.blocks["handlers"]
    if unset := environment.fallback(statement, context.at(first)):
        variable, taken = unset
        return {first: False} | {each: each is taken for each in handlers}, (variable,)
    if len(handlers) == 1 and imports.is_missing(first, context):
        return {first: False, handlers[0]: True}, ()
    with suppress(NeedsDependency):
        # `cannot_fail` reads all that the imports lead to: too much for an unguarded question.
        if context.world.is_guarded and all(
            imports.cannot_fail(each, context) for each in statement.blocks["body"]
        ):
            return dict.fromkeys(handlers, False), ()
    return {}, ()
