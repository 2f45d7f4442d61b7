"""Steps through a small function that returns a constant or an environment fallback."""

import ast
from dataclasses import dataclass, field, replace

from probe.locate.engine.expressions import conditions, environment, evaluate
from probe.locate.engine.scopes import imports
from probe.locate.engine.values import Context, Deferred, Function, Items, Known, Value
from probe.locate.engine.world import Site
from probe.locate.syntax import bindings
from probe.locate.syntax.arguments import bind
from probe.locate.syntax.bindings import Position
from probe.locate.syntax.outcomes import Unresolved

_TRANSPARENT_DECORATORS = frozenset(
    {"builtins.staticmethod", "functools.cache", "functools.lru_cache"}
)
_LOGGING = frozenset({"debug", "info", "warn", "warning", "error", "exception", "print"})


@dataclass
class Frame:
    """The locals of one call."""

    function: Function
    values: dict[str, Value | Deferred]
    consulted: list[Known] = field(default_factory=list)
    """The tests that were decided on the way, for the environment variables behind them."""

    def get(self, name: str, at: Position) -> Value | None:
        if name in self.values:
            value = self.values[name]
            return evaluate.force(value) if isinstance(value, Deferred) else value
        spec = self.function.node.args
        source = self.function.context.module.source
        is_local = any(name in source.bound_by(part) for part in self.function.node.body)
        if is_local or name in [arg.arg for arg in (spec.vararg, spec.kwarg) if arg]:
            raise Unresolved(
                f"{name} has no known value in {self.function.name}()", self.function.site
            )
        return None


def call(function: Function, node: ast.Call, caller: Context) -> Value:
    # In a function, arguments are evaluated now: its locals may change before they are used.
    def passed(argument: ast.expr) -> Value | Deferred:
        return evaluate.value_of(argument, caller) if caller.locals else Deferred(argument, caller)

    named = bind(node, bindings.positional_names(function.node)).named
    try:
        return run(function, {name: passed(each) for name, each in named.items()}, caller)
    except Unresolved as error:
        raise caller.unresolved(f"it calls {function.name}(), in which {error.reason}") from error


def run(function: Function, given: dict[str, Value | Deferred], caller: Context) -> Value:
    node = function.node
    if not _is_plain(function):
        raise caller.unresolved("there is a decorator, generator or method, which is not followed")
    frame = Frame(function, _with_defaults(function, given, caller))
    # Its globals are as they stand at the time of the call.
    at = caller.at if caller.module == function.context.module else None
    context = Context(caller.world, function.site, at, locals=frame)
    with caller.world.following(node, f"{function.name}()", function.site):
        result = _block(node.body, frame, context)
    return conditions.with_env(result or Known(None, function.site), *frame.consulted)


def _is_plain(function: Function) -> bool:
    node, context = function.node, function.context
    decorators = {
        evaluate.builtin_name(each.func if isinstance(each, ast.Call) else each, context)
        for each in node.decorator_list
    }
    if context.owner and "builtins.staticmethod" not in decorators:
        return False
    if decorators - {"builtins.staticmethod"} and _reads_rebound_global(function):
        return False  # A cache may hold the result from before the rebinding.
    yields = any(isinstance(inner, ast.Yield | ast.YieldFrom) for inner in ast.walk(node))
    return (
        isinstance(node, ast.FunctionDef) and not yields and decorators <= _TRANSPARENT_DECORATORS
    )


def _reads_rebound_global(function: Function) -> bool:
    source = function.context.module.source
    read = {each.id for each in ast.walk(function.node) if isinstance(each, ast.Name)}
    bound = [name for each in source.tree.body for name in source.bound_by(each) & read]
    return len(bound) > len(set(bound))


def _with_defaults(
    function: Function, given: dict[str, Value | Deferred], caller: Context
) -> dict[str, Value | Deferred]:
    values = {}
    for arg, default in bindings.parameters(function.node):
        if arg.arg in given:
            values[arg.arg] = given[arg.arg]
        elif default is None:
            raise caller.unresolved(f"{arg.arg} is not given")
        else:
            values[arg.arg] = Deferred(default, function.context.written(arg.lineno, default))
    return values


def _block(block: list[ast.stmt], frame: Frame, context: Context) -> Value | None:
    """Run statements; the result is what they return, if they do."""
    for statement in block:
        expression = getattr(statement, "value", None) or getattr(statement, "test", None)
        here = replace(context, site=Site(context.module, statement.lineno, expression))
        result = _statement(statement, frame, here)
        if result is not None:
            return result
    return None


def _statement(statement: ast.stmt, frame: Frame, context: Context) -> Value | None:
    match statement:
        case ast.Return(value=value):
            return evaluate.value_of(value, context) if value else Known(None, context.site)
        case ast.If():
            with context.world.aside():
                test = conditions.truth(statement.test, context, frame.function.node)
            frame.consulted.append(test)
            return _block(statement.body if test.value else statement.orelse, frame, context)
        case ast.Try(finalbody=[]):
            if unset := environment.fallback(statement, context):
                frame.consulted.append(Known(None, context.site, unset[:1]))
                return _block(unset[1], frame, context)
            # Whatever we can evaluate does not raise, so the handlers do not run.
            return _block([*statement.body, *statement.orelse], frame, context)
        case ast.Import() | ast.ImportFrom():
            for name in map(bindings.imported_as, statement.names):
                frame.values[name] = imports.bound_value(name, statement, context)
        case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
            result = evaluate.value_of(value, context)
            for target in bindings.assigned(statement)[0]:
                _store(target, result, frame, context)
        case ast.Pass() | ast.AnnAssign() | ast.Expr(ast.Constant()):
            pass
        case ast.Expr(ast.Call() as logged) if bindings.last_name(logged) in _LOGGING:
            pass
        case _:
            raise context.unresolved(f"line {statement.lineno} is not followed")
    return None


def _store(target: ast.expr, value: Value, frame: Frame, context: Context) -> None:
    # A container that is built here could be changed, or could read locals that change.
    if getattr(value, "site", None) == context.site and not isinstance(value, Known):
        raise context.unresolved(f"line {context.site.line} builds an object")
    match target:
        case ast.Name():
            frame.values[target.id] = value
        case ast.Tuple() if isinstance(value, Items) and len(value.items) == len(target.elts):
            for part, item in zip(target.elts, value.items, strict=True):
                _store(part, evaluate.force(item), frame, context)
        case ast.Subscript(value=ast.Call(func=ast.Name(id="globals"))) if (
            frame.function.name == "__getattr__"
        ):
            pass  # The usual way for a lazy module to remember what it has imported.
        case _:
            raise context.unresolved(f"line {context.site.line} changes an object")
