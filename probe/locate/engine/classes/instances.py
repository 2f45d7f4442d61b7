"""Attributes that a constructor sets on the instance."""

from __future__ import annotations

import ast
from collections.abc import Iterator

from probe.locate.engine.classes import fields, forwarding, hierarchy, parameters
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import hooks
from probe.locate.engine.scopes import bodies
from probe.locate.engine.values import Class, Context, Deferred, Function, Value
from probe.locate.syntax import bindings
from probe.locate.syntax.arguments import bind
from probe.locate.syntax.bindings import FunctionNode
from probe.locate.syntax.outcomes import Cycle, Unresolved

_AFTER_INIT = ("__post_init__", "__attrs_post_init__", "model_post_init")


def _is_validator(method: FunctionNode) -> bool:
    decorators = map(bindings.last_name, method.decorator_list)
    return any(name in ("model_validator", "root_validator") for name in decorators)


def check_arguments_untouched(cls: Class, name: str) -> None:
    """A constructor or validator that always fills in the keyword hides the field's default."""
    for holder in hierarchy.readable(cls):
        found_hooks = (
            each for each in methods(holder) if each.name == "__init__" or _is_validator(each)
        )
        for hook in found_hooks:
            taken = {each.arg for each in ast.walk(hook.args) if isinstance(each, ast.arg)}
            for statement in hook.body:
                match statement:
                    case ast.Assign(targets=[ast.Subscript(ast.Name(bag), key)]) | ast.Expr(
                        ast.Call(ast.Attribute(ast.Name(bag), "setdefault"), [key, _])
                    ) if bag in taken and bindings.is_text(key, name):
                        reason = f"{holder.name}.{hook.name} fills in {name} itself"
                        raise holder.inside(statement).unresolved(reason)


def check_not_overwritten(cls: Class, name: str) -> None:
    """A constructor that always stores something else hides the class's own value."""
    for base in hierarchy.lineage(cls):
        if isinstance(base, hierarchy.Opaque) and isinstance(base.problem, Cycle):
            raise base.problem
    for holder in hierarchy.readable(cls):
        _check_not_a_field_below(cls, holder, name)
        for hook in methods(holder) if holder.module.source.matches(rf"\.{name}\b") else ():
            for statement in hook.body if hook.name in ("__init__", *_AFTER_INIT) else ():
                targets, value = bindings.assigned(statement)
                if isinstance(statement, ast.AugAssign):
                    targets = [statement.target]
                elif value is None or (_mentions(value, name) and not _has_default(value, hook)):
                    continue
                if any(is_own_attribute(target, hook, name) for target in targets):
                    reason = f"{holder.name}.{hook.name} overwrites {name}"
                    raise holder.inside(statement, value).unresolved(reason)


def _check_not_a_field_below(cls: Class, holder: Class, name: str) -> None:
    """A bare `name = 1` does not change the default of a base's generated constructor."""
    if not hierarchy.field_decorator(holder) or not fields.declaration(holder, name):
        return
    nearest = next(
        filter(None, (fields.declaration(each, name) for each in hierarchy.readable(cls)))
    )
    if not fields.is_field(nearest) and fields.find(holder, name):
        raise Unresolved(f"the constructor of {holder.name} overwrites {name}", holder.site)


def _mentions(value: ast.expr, name: str) -> bool:
    """`self.limit = limit or self.limit` may well keep the class's value."""
    words = (
        getattr(each, "value", "") if isinstance(each, ast.Constant) else bindings.last_name(each)
        for each in ast.walk(value)
    )
    return any(str(word).strip("_") == name.strip("_") for word in words)


def _has_default(value: ast.expr, method: FunctionNode) -> bool:
    taken = bindings.parameters(method)
    return any(default and bindings.is_name(value, arg.arg) for arg, default in taken)


def set_by_constructor(cls: Class, name: str) -> Value | None:
    sources = [holder.module.source for holder in hierarchy.readable(cls)]
    if not any(source.matches(rf"\.{name}\b", f"{name}[\"'=:]") for source in sources):
        # No class at hand can set it. Going through the bases raises if one is not at hand.
        list(hierarchy.search(cls))
        return None
    return _set_by(cls, name, None, None)


def _set_by(
    cls: Class,
    name: str,
    after: Class | None,
    made: tuple[ast.Call, bodies.DefaultCall, ast.stmt] | None,
) -> Value | None:
    constructor = parameters.constructor(cls, after)
    if isinstance(constructor, Class):
        return _set_by_generated(cls, constructor, name, made)
    if constructor is None:
        return None
    hooks.check_decorators(constructor.node, constructor.context, name)
    call = bodies.DefaultCall(constructor, arguments(constructor, *made) if made else {})
    return last_set(constructor.node.body, cls, name, call)


def _set_by_generated(
    cls: Class, owner: Class, name: str, made: tuple[ast.Call, bodies.DefaultCall, ast.stmt] | None
) -> Value | None:
    sources = [holder.module.source for holder in hierarchy.readable(cls)]
    stores = (rf"\.{name}\b[^\n=(]*=(?!=)", rf"setattr_*\([^)]*{name}")
    for holder in hierarchy.readable(cls) if any(each.matches(*stores) for each in sources) else ():
        for hook in methods(holder):
            if hook.name in _AFTER_INIT or _is_validator(hook):
                call = bodies.DefaultCall(Function(hook, holder.inside(hook), cls))
                if value := last_set(hook.body, cls, name, call):
                    return value
    if made and (given := bindings.keyword(made[0], name)):
        return evaluate.value_of(given, made[1].context(made[2], given))
    if made and made[0].args:
        raise Unresolved(f"{name} may be passed by position to {owner.name}", owner.site)
    declared = fields.find(owner, name)
    return fields.default(declared) if declared else None


def last_set(
    block: list[ast.stmt], cls: Class, name: str, call: bodies.DefaultCall
) -> Value | None:
    function = call.function
    for statement in reversed(block):
        targets, value = bindings.assigned(statement)
        if value and any(is_own_attribute(target, function.node, name) for target in targets):
            if _may_return_before(statement, function.node):
                break
            context = call.context(statement, value)
            context.world.step(
                f"{function.name} sets {name} to {context.text(value)}", context.site
            )
            return evaluate.value_of(value, context)
        if _may_set(statement, cls, name, function.node):
            if not isinstance(statement, ast.If):
                break
            taken = evaluate.decide(
                statement.test, call.context(statement, statement.test), statement
            )
            if result := last_set(statement.body if taken else statement.orelse, cls, name, call):
                return result
        elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
            made = statement.value
            start = (
                forwarding.base_call(made, function)
                if bindings.last_name(made) == "__init__"
                else None
            )
            if start and (result := _set_by(start[0], name, start[1], (made, call, statement))):
                return result
    else:
        return None
    raise call.context(statement, value).unresolved(
        f"{function.name} sets {name} in a way that is not followed"
    )


def _may_return_before(statement: ast.stmt, node: FunctionNode) -> bool:
    earlier = (each for each in bindings.statements(node.body) if each.lineno < statement.lineno)
    return any(isinstance(each, ast.Return) for each in earlier)


def _may_set(
    statement: ast.stmt, cls: Class, name: str, method: FunctionNode, depth: int = 0
) -> bool:
    """Whether a statement stores the attribute, itself or through a method that it calls."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Attribute) and not isinstance(node.ctx, ast.Load):
            if is_own_attribute(node, method, name) and not _is_bare_annotation(statement):
                return True
            if node.attr != name and _runs_method_that_sets(node, cls, name, method, depth):
                return True
        elif isinstance(node, ast.Call):
            called = bindings.last_name(node)
            if called in ("setattr", "__setattr__") and any(
                bindings.is_text(arg, name) for arg in node.args
            ):
                return True
            if _changes_receiver(node, cls, name, method):
                return True
            if called == "__init__" and not isinstance(statement, ast.Expr):
                return True
            if _runs_method_that_sets(node.func, cls, name, method, depth):
                return True
    return False


def _runs_method_that_sets(
    node: ast.expr, cls: Class, name: str, method: FunctionNode, depth: int
) -> bool:
    """For `self.other`, which is called, or is stored and so may run a property's setter."""
    other = bindings.last_name(node)
    if depth >= 3 or not is_own_attribute(node, method, other):
        return False
    callees = [
        each for owner in hierarchy.readable(cls) for each in methods(owner) if each.name == other
    ]
    return any(_may_set(part, cls, name, each, depth + 1) for each in callees for part in each.body)


def _changes_receiver(call: ast.Call, cls: Class, name: str, method: FunctionNode) -> bool:
    """`self.__dict__.update(name=...)`, or `helper(self)` for a helper that sets the name."""
    if isinstance(call.func, ast.Attribute):
        return is_own_attribute(call.func.value, method, "__dict__") and hooks.sets(call, name)
    if not any(bindings.is_name(arg, "self") for arg in call.args):
        return False
    holder = next((each for each in hierarchy.readable(cls) if method in each.node.body), cls)
    helper = evaluate.peek(call.func, Context.of(holder.module, holder.context.world))
    return isinstance(helper, Function) and hooks.sets(helper.node, name)


def _is_bare_annotation(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.AnnAssign) and statement.value is None


def methods(cls: Class) -> Iterator[FunctionNode]:
    return (each for each in cls.node.body if isinstance(each, FunctionNode))


def is_own_attribute(node: ast.AST, method: FunctionNode, name: str) -> bool:
    """Whether the node is `self.name` in the method."""
    receiver = bindings.positional_names(method)[:1]
    return (
        isinstance(node, ast.Attribute)
        and node.attr == name
        and any(bindings.is_name(node.value, each) for each in receiver)
    )


def arguments(
    callee: Function, made: ast.Call, caller: bodies.DefaultCall, statement: ast.stmt
) -> dict[str, Deferred]:
    """What a call of a method passes, when its own caller passed nothing extra."""
    context = caller.context(statement, made)
    spec = caller.function.node.args
    passed_on = [arg.arg for arg in (spec.vararg, spec.kwarg) if arg]
    given = bind(made, bindings.positional_names(callee.node)[1:])
    untouched = all(
        isinstance(each, ast.Name)
        and each.id in passed_on
        and forwarding.count_uses(each.id, caller.function.node) == 1
        for each in given.unpacked
    )
    if not untouched:
        raise context.unresolved(f"{caller.function.name} builds the arguments of {callee.name}")
    return {name: evaluate.defer(node, context) for name, node in given.named.items()}
