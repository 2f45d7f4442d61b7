"""Decorators, metaclasses and other hooks that may change a default as its owner is made."""

import ast

from probe.locate import bindings, classes, evaluate, tampering
from probe.locate.values import (
    Builtin,
    Class,
    Context,
    Function,
    FunctionNode,
    Unresolved,
)

_DEFAULTS = ("__defaults__", "__kwdefaults__")


def check_function(function: Function, name: str) -> None:
    check_decorators(function.node, function.context, name)
    for attribute in _DEFAULTS:
        if attribute in function.context.module.source.text:
            tampering.check_patches(function, attribute, function.context)


def check_class_hooks(cls: Class, name: str) -> None:
    """A decorator, metaclass or `__init_subclass__` that sets the name."""
    for owner in classes.readable(cls):
        check_decorators(owner.node, owner.context, name)
        meta = classes.metaclass(owner)
        maker = evaluate.peek(meta, owner.context) if meta else None
        hooks: list[ast.AST] = [*owner.node.keywords]
        hooks += [each.node for each in classes.readable(maker)] if isinstance(maker, Class) else []
        if owner != cls:
            hooks += [
                each for each in owner.node.body if getattr(each, "name", "") == "__init_subclass__"
            ]
        if any(_sets(hook, name) for hook in hooks):
            raise Unresolved(
                f"{name} may be set by a hook of {owner.name} when the class is made", owner.site
            )


def check_decorators(node: FunctionNode | ast.ClassDef, context: Context, name: str) -> None:
    """A decorator is taken to leave a default alone, unless its call or source says otherwise."""
    for decorator in node.decorator_list:
        is_called = isinstance(decorator, ast.Call)
        value = evaluate.peek(
            decorator.func if isinstance(decorator, ast.Call) else decorator, context
        )
        suspect = _sets(decorator, name) and not isinstance(value, Builtin)
        if isinstance(value, Function | Class):
            suspect = suspect or _sets(value.node, name) or _sets(value.node, *_DEFAULTS)
        if isinstance(value, Function) and not is_called:
            suspect = suspect or _discards_argument(value.node)
        if suspect:
            where = context.written(decorator.lineno, decorator)
            raise where.unresolved(
                f"the decorator {bindings.last_name(decorator)} may change {name}"
            )


def _sets(root: ast.AST, *names: str) -> bool:
    for node in ast.walk(root):
        match node:
            case ast.keyword(arg=name) | ast.Attribute(attr=name, ctx=ast.Store()) if name in names:
                return True
            case ast.Subscript(slice=ast.Constant(name), ctx=ast.Store()) if name in names:
                return True
            case ast.Dict() if any(
                isinstance(key, ast.Constant) and key.value in names for key in node.keys
            ):
                return True
            case ast.Call() if bindings.last_name(node) in ("setattr", "setdefault"):
                if any(isinstance(arg, ast.Constant) and arg.value in names for arg in node.args):
                    return True
    return False


def _discards_argument(node: FunctionNode) -> bool:
    """Whether a decorator can return something that is not built from what it decorates."""
    taken = bindings.positional_names(node)[:1]
    if taken and not any(bindings.is_name(each, taken[0]) for each in ast.walk(node)):
        return True
    local = {*taken, *(name for part in node.body for name in bindings.bound_by(part))}
    returned = (
        each.value for each in bindings.statements(node.body) if isinstance(each, ast.Return)
    )
    return any(isinstance(each, ast.Name) and each.id not in local for each in returned)
