"""What a name stands for, in a module, a class body or a function alike.

It is the one value that all its reaching definitions give, once the branches that can be decided
are closed.
"""

import ast
import builtins
from dataclasses import replace

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import containers, patches
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.scopes import arguments, branches, imports, modules
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Dictionary,
    Function,
    Items,
    Known,
    Value,
    with_env,
)
from probe.locate.engine.world import Module
from probe.model.readings import same_value
from probe.python import flow, syntax
from probe.python.index import STAR, Binding, Scope, Statement


def look_up(node: ast.Name, context: Context) -> Value:
    name = node.id
    if context.statement and context.statement.in_comprehension(node):
        raise context.unresolved(f"{name} is the variable of a comprehension")
    home = home_of(name, context)
    found = in_scope(name, home, syntax.start(node) if home is context else None)
    if found is None and home.owner:
        home = home.in_module
        found = in_scope(name, home)
    if found is not None:
        if home.frame is None and home.world.is_guarded and _may_be_patched_by_now(name, home):
            patches.check(home.module, name, home.world, found)
        return found
    if home.frame:
        raise context.unresolved(f"{name} has no value yet in {home.scope.name}()")
    if name in ("__name__", "__package__"):
        module = context.module
        return Known(module.name if name == "__name__" else module.package, context.site)
    if hasattr(builtins, name) and not name.startswith("__"):
        return Builtin(f"builtins.{name}")
    raise context.unresolved(f"{name} is not defined where it is used")


def home_of(name: str, context: Context) -> Context:
    """The scope around that has the variable, as far as it has run."""
    home = context
    while home.frame and home.scope.home(name) is not home.scope:
        home = home.frame.outer
    if home is not context and home.frame and not _is_bound_once(name, home.scope):
        # An inner function may be called at any time.
        raise context.unresolved(f"{name} is computed inside {home.scope.name}()")
    return home if home is context or not home.frame else home.frame.end


def _is_bound_once(name: str, scope: Scope) -> bool:
    return len(scope.bindings.get(name, ())) + (name in scope.parameters) == 1


def _may_be_patched_by_now(name: str, context: Context) -> bool:
    """Other code can have stored into the module if that is done importing, or has let it in."""
    scope, use = context.scope, context.statement
    first = next(iter(scope.bindings.get(name, ())), None)
    if use is None or first is None or first.kind != "assign":
        return use is None
    lines = range(first.statement.line, use.line + 1)
    return any(each.line in lines for each in imports.statements(scope))


def in_scope(name: str, context: Context, at: syntax.Position | None = None) -> Value | None:
    """None where the scope itself leaves the name unbound."""
    frame = context.frame
    if frame and name in frame.pinned:
        return evaluate.force(frame.pinned[name])
    bindings, env = reaching(name, context, at)
    if frame is None and context.world.is_guarded:
        context.world.visited.setdefault(context.module.name, context.module)
        patches.check_own_module(name, context, bindings)
    elif frame and context.scope.rebindings(name):
        raise context.unresolved(f"{name} may be changed by an inner function")
    value = _agreed(name, bindings, context)
    if isinstance(value, Dictionary) or (isinstance(value, Items) and value.kind != "tuple"):
        containers.check(name, value, context)
    return value and with_env(value, *env)


def reaching(
    name: str, context: Context, at: syntax.Position | None = None
) -> tuple[list[Binding | None], tuple[str, ...]]:
    """The bindings, latest first, and the environment variables that were taken to be unset.

    None is for a path with no binding, on which a parameter keeps its argument.
    """
    scope, use = context.scope, context.statement
    earlier = [
        each
        for each in modules.bindings(name, context)
        if branches.may_precede(each.statement, use) or (each.statement is use and each.after)
    ]
    if not earlier:
        return [None], ()
    last = earlier[-1]
    is_last = use is None or last.statement.line < use.line
    if is_last and not (last.statement.parent or last.statement.blocks or last.is_conditional):
        return [last], ()
    decided, env = branches.decide_around([each.statement for each in earlier], context)
    if not scope.is_function:
        # A context manager can swallow an error from any statement of its block.
        earlier = [replace(e, is_conditional=True) if _is_managed(e, use) else e for e in earlier]
    found = flow.Definitions(earlier).reaching(use, at, decided)
    found.sort(key=_preference)
    # A `try` that reads a variable supplies one name. For any other it is a switch between values.
    is_supplied = any(decided.get(each.statement) is False for each in earlier)
    if env and _is_tried([*earlier]) and not (scope.is_function or is_supplied):
        raise context.unresolved(f"it depends on the environment variable {env[0]}")
    return found or [None], env


def _is_tried(bindings: list[Binding | None]) -> bool:
    return any(isinstance(each.node, syntax.Try) for each in _around(bindings))


def _is_managed(binding: Binding, use: Statement | None) -> bool:
    around = set(binding.statement.around) - {binding.statement, *(use.around if use else ())}
    return any(isinstance(each.node, syntax.With) for each in around)


def _preference(binding: Binding | None) -> tuple[int, int]:
    """What a handler binds comes after what was tried."""
    if binding is None:
        return 2, 0
    return _handler_of(binding) is not None, -binding.statement.line


def _handler_of(binding: Binding) -> ast.ExceptHandler | None:
    around = (each.node for each in binding.statement.around)
    return next((each for each in around if isinstance(each, ast.ExceptHandler)), None)


def _agreed(name: str, bindings: list[Binding | None], context: Context) -> Value | None:
    values: list[Value | None] = []
    is_tried = _is_tried(bindings)
    for binding in bindings:
        is_optional = is_tried and values and isinstance(values[0], Class | Function | Module)
        if is_optional and binding and _is_made_from_error(binding):
            continue
        value = bound_value(binding, name, context) if binding else _unbound(name, context)
        if not (is_optional and _is_placeholder(value)):
            values.append(value)
    present = [each for each in values if each is not None]
    # A name that is either imported or missing has one meaning. One that is assigned on a
    # single branch has a value only on some hosts.
    is_assigned = any(each and each.kind != "import" for each in bindings)
    is_partial = present and len(present) < len(values) and isinstance(present[0], Known)
    if all(_same(present[0], other) for other in present) and not (is_partial and is_assigned):
        return present[0] if present else None
    raise _doubt(name, bindings, context)


def _unbound(name: str, context: Context) -> Value | None:
    frame = context.frame
    return arguments.value(name, frame) if frame and name in context.scope.parameters else None


def _around(bindings: list[Binding | None]) -> list[Statement]:
    return [each for binding in bindings if binding for each in binding.statement.around]


def _doubt(name: str, bindings: list[Binding | None], context: Context) -> Unresolved:
    around = _around(bindings)
    branch = next((each for each in around if each.blocks), around[0])
    if isinstance(branch.node, ast.If):
        reason = f"{name} depends on a branch that cannot be decided"
        return context.at(branch, branch.node.test).unresolved(reason)
    reason = f"{name} depends on how the statement at line {branch.line} runs"
    return context.at(branch).unresolved(reason)


def _same(one: Value, other: Value) -> bool:
    if isinstance(one, Known) and isinstance(other, Known):
        return type(one.value) is type(other.value) and same_value(one.value, other.value)
    return one == other


def _is_placeholder(value: Value | None) -> bool:
    """The None or the stub that stands in for a class or function whose import failed."""
    if isinstance(value, Function):
        return _only_raises(value.node)
    if isinstance(value, Class):
        is_made = {"__init__", "__new__"} & value.scope.bindings.keys()
        return bool(is_made) and all(map(_only_raises, syntax.without_docstring(value.node.body)))
    return isinstance(value, Known) and value.value is None


def _only_raises(node: ast.stmt) -> bool:
    code = syntax.without_docstring(node.body) if isinstance(node, ast.FunctionDef) else []
    rest = [each for each in code if not isinstance(each, ast.Assign)]
    return bool(rest) and isinstance(rest[0], ast.Raise)


def _is_made_from_error(binding: Binding) -> bool:
    """`except ImportError as error: Name = unavailable(error)`."""
    handler, made = _handler_of(binding), binding.value
    if not (handler and isinstance(made, ast.Call)):
        return False
    given = {*map(syntax.dotted_name, [*made.args, *(each.value for each in made.keywords)])}
    is_import = syntax.last_name(handler.type) in ("ImportError", "ModuleNotFoundError")
    return is_import and handler.name in given


def bound_value(binding: Binding, name: str, context: Context) -> Value | None:
    """What a binding of the scope gives; None when it deletes the name."""
    # Constants are shared, so without the cache a chain of doublings would take for ever.
    return context.world.once(_bound_value, binding, name, context.at(binding.statement))


def _bound_value(binding: Binding, name: str, context: Context) -> Value | None:
    statement = binding.statement
    with context.world.following((binding, name, context.frame), name, context.site):
        match binding:
            case Binding(kind="define") if scope := statement.defined:
                return Class(scope, context) if scope.is_class else Function(scope, context)
            case Binding(kind="import", alias=ast.alias(name=imported)) if imported == STAR:
                return modules.from_star(name, context)
            case Binding(kind="import"):
                return imports.bound_value(binding, context)
            case Binding(kind="delete"):
                return None
            case Binding(kind="assign" | "augment", value=ast.expr() as node) if not isinstance(
                statement.node, syntax.For
            ):
                context = context.at(statement, node)
                if binding.kind == "assign" and not context.function:
                    context.world.step(f"{name} = {context.text(node)}", context.site)
                return _part(evaluate.value_of(node, context), binding, context)
    kind = type(statement.node).__name__.lower()
    raise context.unresolved(f"{name} is bound in a way that is not followed ({kind} statement)")


def _part(value: Value, binding: Binding, context: Context) -> Value:
    for index in binding.selectors:
        items = value.items if isinstance(value, Items) and value.kind != "set" else ()
        if index is None or index >= len(items):
            raise context.unresolved(f"{syntax.last_name(binding.target)} is bound by unpacking")
        value = evaluate.force(items[index])
    return value


def class_binding(name: str, owner: Class) -> Binding | None:
    """The one that a class's body leaves."""
    if name not in owner.scope.bindings:
        return None
    found, _ = reaching(name, owner.body)
    if len(found) > 1:
        raise _doubt(name, found, owner.body)
    return found[0] if found[0] and found[0].kind != "delete" else None
