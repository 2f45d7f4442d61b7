"""Which handlers an exception may reach. A class is known by its name and those of its bases."""

import ast
import builtins
from functools import cache

from probe.python.index import Scope, Statement, is_generator
from probe.python.syntax import For, With, dotted_name, keyword, last_name
from probe.usage.calls.graph import CallGraph
from probe.usage.libraries import lists
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import Activation, At, Class, Function, Instance

UNTOLD = "?"
ANY = frozenset({"Exception", "BaseException", UNTOLD})
"""Whatever a call may raise."""
OF_A_PERSON = {"KeyboardInterrupt", "EOFError", "CancelledError"}
_EXITS = ("__exit__", "__aexit__")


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


def may_swallow(reader: Evaluator, statement: Statement) -> bool:
    """Whether it is a `with` that may end an error: the project's own, or a retrier's attempt."""
    loops = (each.node for each in statement.around if isinstance(each.node, For))
    attempts = {dotted_name(each.target) for each in loops}
    for item in statement.node.items if isinstance(statement.node, With) else ():
        made, at = item.context_expr, At(statement)
        objects = (each for each in reader.value(made, at) if isinstance(each, Instance))
        exits = (reader.classes.method(each, name) for each in objects for name in _EXITS)
        called = reader.value(made.func, at) if isinstance(made, ast.Call) else ()
        functions = (each.scope for each in called if isinstance(each, Function))
        managers = (*filter(None, exits), *filter(is_generator, functions))
        if dotted_name(made) in attempts or any(map(_swallows, managers)):
            return True
    return False


def may_be_caught(graph: CallGraph, run: Activation) -> bool:
    """Whether a decorator, or `gather(return_exceptions=True)`, may end the function's errors."""
    function, calls = run.function.scope, run.call.at.statement.calls if run.call else ()
    clauses = (
        each.node for wrapper in graph.callbacks.wrappers(function) for each in wrapper.statements
    )
    handlers = (each for each in clauses if isinstance(each, ast.ExceptHandler))
    return (
        any(not isinstance(each.body[-1], ast.Raise) for each in handlers)
        or lists("catchers", *function.decorators)
        or any(keyword(each, "return_exceptions") for each in calls)
    )


def _swallows(manager: Scope) -> bool:
    for statement in manager.statements:
        match statement.node:
            case ast.Return(None | ast.Constant(None | False)):
                pass
            case ast.ExceptHandler(body=[*_, ast.Raise()]):
                pass
            case ast.Return() if not is_generator(manager):
                return True
            case ast.ExceptHandler() if is_generator(manager):
                return True
    return False
