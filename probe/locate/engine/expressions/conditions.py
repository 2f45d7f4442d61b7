"""Tests, comparisons and the expressions that choose between values."""

import ast
from dataclasses import replace

from probe.locate.engine.expressions import evaluate, identity, operators
from probe.locate.engine.guards import patches, tables
from probe.locate.engine.outcomes import NeedsDependency, Unresolved
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Dictionary,
    Function,
    Instance,
    Items,
    Known,
    Value,
    env_of,
    with_env,
)


def value_of(node: ast.UnaryOp | ast.BoolOp | ast.IfExp | ast.Compare, context: Context) -> Value:
    match node:
        case ast.UnaryOp():
            operand = _test(node.operand, context)
            return replace(operand, value=not operand.value)
        case ast.BoolOp():
            return _short_circuit(node, context)
        case ast.IfExp():
            with context.world.aside():
                test = truth(node.test, context, node)
            chosen = node.body if test.value else node.orelse
            return with_env(evaluate.value_of(chosen, context), *test.env)
    try:
        return _comparison(node, context)
    except Unresolved as error:
        match node:
            case ast.Compare(key, [ast.In() | ast.NotIn() as op], [table]):
                is_there = tables.entry(table, key, context, error) is not None
                return Known(is_there == isinstance(op, ast.In), context.site)
        raise


def truth(test: ast.expr, context: Context, whole: ast.AST) -> Known:
    """Decide the test of `whole`.

    A test of an environment variable is decided, as unset, only where the variable supplies the
    value on the other branch. One that merely switches between values has no default among them.
    """
    result = _test(test, context)
    if result.env and not _is_used_outside(test, whole, result.env, context):
        raise context.unresolved(f"it depends on the environment variable {result.env[0]}")
    return result


def _test(test: ast.expr, context: Context) -> Known:
    """`anything and False` is false, even where the first part cannot be decided."""
    if not isinstance(test, ast.BoolOp):
        return _truth_of(evaluate.value_of(test, context), context)
    settles, consulted, doubts = isinstance(test.op, ast.Or), [], []
    for part in test.values:
        try:
            consulted.append(_test(part, context))
        except (Unresolved, NeedsDependency) as error:
            doubts.append(error)
            continue
        if consulted[-1].value == settles:
            return consulted[-1].with_env(*env_of(*consulted))
    if doubts:
        raise doubts[0]
    return consulted[-1].with_env(*env_of(*consulted))


def _is_used_outside(
    test: ast.expr, whole: ast.AST, env: tuple[str, ...], context: Context
) -> bool:
    tests = [node.test for node in ast.walk(whole) if isinstance(node, ast.If | ast.IfExp)]
    in_tests = {inner for each in tests for inner in ast.walk(each)}
    holders = set()
    for node in ast.walk(test):
        match node:
            case ast.Name(name, ast.Load()) | ast.NamedExpr(ast.Name(name)):
                held = evaluate.peek(node, context)
                holders |= {name} if isinstance(held, Known) and held.env else set()
    inside = whole.body if isinstance(whole, ast.FunctionDef) else [whole]
    outside = (node for part in inside for node in ast.walk(part) if node not in in_tests)
    for node in outside:
        match node:
            case ast.Name(ctx=ast.Load()) if node.id in holders:
                return True
            case ast.Subscript(value=ast.Attribute(attr="environ") | ast.Name(id="environ")):
                return True
            case ast.Call(args=[ast.Call(args=[ast.Constant(str(name)), *_])]) if name in env:
                return True
    return False


def _truth_of(value: Value, context: Context) -> Known:
    match value:
        case Known():
            return Known(bool(value.value), context.site, value.env)
        case Dictionary():
            return Known(bool(value.entries), context.site)
        case Items():
            return Known(bool(value.items), context.site)
        case Class() | Function() | Instance() if (known := identity.truth(value)) is not None:
            return Known(known, context.site)
    raise context.unresolved("it depends on a condition that cannot be decided")


def _short_circuit(node: ast.BoolOp, context: Context) -> Value:
    consulted = []
    for operand in node.values[:-1]:
        value = evaluate.value_of(operand, context)
        consulted.append(_truth_of(value, context))
        if consulted[-1].value == isinstance(node.op, ast.Or):
            return with_env(value, *env_of(*consulted))
    return with_env(evaluate.value_of(node.values[-1], context), *env_of(*consulted))


def _comparison(node: ast.Compare, context: Context) -> Known:
    left = evaluate.value_of(node.left, context)
    result = Known(True, context.site)
    for op, operand in zip(node.ops, node.comparators, strict=True):
        right = evaluate.value_of(operand, context)
        result = _compare(op, left, right, context).with_env(*result.env)
        if not result.value:
            break
        left = right
    return result


def _compare(op: ast.cmpop, left: Value, right: Value, context: Context) -> Known:
    is_equality = isinstance(op, ast.Eq | ast.NotEq) and identity.compare_as_objects(left, right)
    if is_equality or isinstance(op, ast.Is | ast.IsNot):
        outcome = Known(identity.is_same(left, right, context), context.site)
    elif isinstance(op, ast.In | ast.NotIn):
        outcome = _contains(right, evaluate.plain(left, context), context)
    else:
        sides = evaluate.plain(left, context), evaluate.plain(right, context)
        return operators.binary(op, *sides, context)
    answer = outcome.value != isinstance(op, ast.IsNot | ast.NotIn | ast.NotEq)
    return replace(outcome, value=answer).with_env(*env_of(left, right))


def _contains(container: Value, item: Known, context: Context) -> Known:
    if isinstance(container, Dictionary):
        return Known(item.value in container.entries, context.site)
    if isinstance(container, Items):
        members = [evaluate.known(each.node, each.context).value for each in container.items]
        return Known(item.value in members, context.site)
    if container == Builtin("os.environ") and isinstance(item.value, str):
        patches.check_variable(item.value, context)
        return Known(False, context.site, (item.value,))
    return operators.apply(
        lambda part, text: part in text, [item, evaluate.plain(container, context)], context
    )
