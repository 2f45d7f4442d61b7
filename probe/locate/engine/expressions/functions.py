"""What a small function returns, found by taking the one path that its tests allow."""

import ast

from probe.locate.engine.expressions import conditions, environment, evaluate
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.scopes import names
from probe.locate.engine.values import (
    Context,
    Deferred,
    Frame,
    Function,
    Known,
    Passed,
    Value,
    with_env,
)
from probe.python import calls, flow, syntax
from probe.python.index import Scope, Statement, is_generator

_TRANSPARENT = frozenset({"builtins.staticmethod", "functools.cache", "functools.lru_cache"})
_LOGGING = frozenset({"debug", "info", "warn", "warning", "error", "exception", "print"})


def call(function: Function, node: ast.Call, caller: Context) -> Value:
    given = calls.bind(node, calls.positional(function.scope))
    named = {name: Deferred(each, caller) for name, each in given.named.items()}
    passed = Passed(named, tuple(map(caller.defer, given.surplus)))
    try:
        if not _is_plain(function):
            raise Unresolved("there is a decorator, generator or method, which is not followed")
        with caller.world.following(function, f"{function.name}()", function.site):
            return returned(function.entered(passed, caller))
    except Unresolved as error:
        raise caller.unresolved(f"it calls {function.name}(), in which {error.reason}") from error


def is_lazy(function: Scope) -> bool:
    """Whether a call only makes a coroutine or a generator."""
    return is_generator(function) or isinstance(function.node, ast.AsyncFunctionDef)


def _is_plain(function: Function) -> bool:
    decorators = {
        evaluate.builtin_name(each.func if isinstance(each, ast.Call) else each, function.context)
        for each in function.node.decorator_list
    }
    if function.context.owner and "builtins.staticmethod" not in decorators:
        return False
    if decorators - {"builtins.staticmethod"} and _reads_rebound_global(function.scope):
        return False  # A cache may hold the result from before the rebinding.
    return decorators <= _TRANSPARENT and not is_lazy(function.scope)


def _reads_rebound_global(function: Scope) -> bool:
    read = {each.id for each in ast.walk(function.node) if isinstance(each, ast.Name)}
    return any(len(function.file.scope.bindings.get(name, ())) > 1 for name in read)


def returned(frame: Frame) -> Value:
    """Each statement on the way must be one that changes nothing, and is known not to raise."""
    end = frame.end
    node, env = flow.graph(frame.code.scope).entry, list[str]()
    while statement := node.statement:
        context = end.at(statement)
        match statement.node:
            case ast.Return(result) if not _has_finally(statement):
                context = end.at(statement, result)
                value = evaluate.value_of(result, context) if result else Known(None, context.site)
                return with_env(value, *env)
            case ast.If(test):
                with end.world.aside():
                    answer = conditions.truth(test, end.at(statement, test), end.scope.node)
                env += answer.env
                node = node.successors["true" if answer.value else "false"]
            case ast.Try() if unset := environment.fallback(statement, context):
                env.append(unset[0])
                node = flow.graph(end.scope).first[unset[1]][0].successors["true"]
            case _:
                _pass_over(statement, context)
                node = node.successors["next"]
    return Known(None, frame.code.site, tuple(env))


def _has_finally(statement: Statement) -> bool:
    return any(each.blocks.get("finalbody") for each in statement.around)


def _pass_over(statement: Statement, context: Context) -> None:
    match statement.node:
        case ast.Pass() | ast.Expr(ast.Constant()) | ast.Try(finalbody=[]):
            return
        case ast.Expr(ast.Call() as logged) if syntax.last_name(logged) in _LOGGING:
            return
        case ast.Assign() | ast.AnnAssign() | ast.AugAssign() | ast.Import() | ast.ImportFrom():
            for binding in statement.bindings:
                target = syntax.last_name(binding.target)
                if isinstance(binding.target, ast.Name):
                    names.bound_value(binding, target, context)
                # That is the usual way for a lazy module to remember what it has imported.
                elif (target, context.scope.name) != ("globals", "__getattr__"):
                    raise context.unresolved(f"line {statement.line} changes an object")
            return
    raise context.unresolved(f"line {statement.line} is not followed")
