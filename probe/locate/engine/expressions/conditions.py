"""Tests, comparisons and the expressions that choose between values."""

import ast
from dataclasses import replace

from probe.locate.engine.expressions import (
    environment,
    evaluate,
    identity,
    interpreter,
    operators,
    tables,
)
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
)
from probe.locate.syntax import bindings

Choice = ast.UnaryOp | ast.BoolOp | ast.IfExp | ast.Compare | ast.NamedExpr


def value_of(node: Choice, context: Context) -> Value:
    match node:
        case ast.UnaryOp():
            operand = _truth_of(evaluate.value_of(node.operand, context), context)
            return replace(operand, value=not operand.value)
        case ast.BoolOp():
            return _short_circuit(node, context)
        case ast.IfExp():
            with context.world.aside():
                test = truth(node.test, context, node)
            return with_env(
                evaluate.value_of(node.body if test.value else node.orelse, context), test
            )
        case ast.Compare(left=key, ops=[ast.In() | ast.NotIn() as op], comparators=[table]) if (
            tables.is_argument(table, context) and tables.lacks(table, key, context)
        ):
            return Known(isinstance(op, ast.NotIn), context.site)
        case ast.Compare():
            return _comparison(node, context)
    if not isinstance(context.locals, interpreter.Frame):
        raise context.unresolved("it assigns inside an expression")
    value = context.locals.values[node.target.id] = evaluate.value_of(node.value, context)
    return value


def with_env(value: Value, *consulted: Known) -> Value:
    names = [name for each in consulted for name in each.env]
    return value.with_env(*names) if isinstance(value, Known) else value


def truth(test: ast.expr, context: Context, whole: ast.AST) -> Known:
    """Decide the test of `whole`.

    A test of an environment variable is decided, as unset, only where the variable supplies the
    value on the other branch. One that merely switches between values has no default among them.
    """
    if _is_for_type_checkers(test, context):
        return Known(False, context.site)
    result = _truth_of(evaluate.value_of(test, context), context)
    if result.env and not _is_used_outside(test, whole, result.env, context):
        raise context.unresolved(f"it depends on the environment variable {result.env[0]}")
    return result


def _is_for_type_checkers(test: ast.expr, context: Context) -> bool:
    """`anything and TYPE_CHECKING` is false, even where the first part cannot be decided."""
    parts = test.values if isinstance(test, ast.BoolOp) and isinstance(test.op, ast.And) else []
    flags = (each for each in parts if bindings.last_name(each) == "TYPE_CHECKING")
    values = (evaluate.peek(each, context) for each in flags)
    return any(isinstance(each, Known) and each.value is False and not each.env for each in values)


def _is_used_outside(
    test: ast.expr, whole: ast.AST, env: tuple[str, ...], context: Context
) -> bool:
    tests = [node.test for node in ast.walk(whole) if isinstance(node, ast.If | ast.IfExp)]
    in_tests = {inner for each in tests for inner in ast.walk(each)}
    holders = {
        node.id
        for node in ast.walk(test)
        if isinstance(node, ast.Name)
        and isinstance(held := evaluate.peek(node, context), Known)
        and held.env
    }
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
            return with_env(value, *consulted)
    return with_env(evaluate.value_of(node.values[-1], context), *consulted)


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
        outcome = identity.is_same(left, right, context)
    elif isinstance(op, ast.In | ast.NotIn):
        outcome = _contains(right, evaluate.plain(left, context), context)
    else:
        sides = evaluate.plain(left, context), evaluate.plain(right, context)
        return operators.binary(op, *sides, context)
    result = Known(
        outcome.value != isinstance(op, ast.IsNot | ast.NotIn | ast.NotEq),
        context.site,
        outcome.env,
    )
    return result.with_env(*(name for side in (left, right) for name in getattr(side, "env", ())))


def _contains(container: Value, item: Known, context: Context) -> Known:
    if isinstance(container, Dictionary):
        return Known(item.value in container.entries, context.site)
    if isinstance(container, Items):
        members = [evaluate.known(each.node, each.context).value for each in container.items]
        return Known(item.value in members, context.site)
    if container == Builtin("os.environ") and isinstance(item.value, str):
        environment.check_not_set(item.value, context)
        return Known(False, context.site, (item.value,))
    return operators.apply(
        lambda part, text: part in text, [item, evaluate.plain(container, context)], context
    )
