"""Decorators, metaclasses and other hooks that may change a default as its owner is made."""

import ast

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import callees, patches, tables, uses
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.values import Builtin, Class, Context, Function, Value
from probe.python import calls, syntax
from probe.python.index import Scope, per_scope

_ON_SUBCLASS = ("__init_subclass__", "__pydantic_init_subclass__")
_DEFAULTS = ("__defaults__", "__kwdefaults__")


def check_function(function: Function, name: str) -> None:
    _check_decorators(function, name)
    for attribute in _DEFAULTS:
        patches.check(function, attribute, function.world, None)


def check_class_hooks(cls: Class, name: str) -> None:
    """A decorator, metaclass or `__init_subclass__` that sets the name."""
    for owner in hierarchy.readable(cls):
        _check_decorators(owner, name)
        hooks = [each.scope for each in metaclass_order(owner)]
        for hook in _ON_SUBCLASS if owner != cls else ():
            hooks += (each.scope for each in hierarchy.definitions(owner, hook))
        is_given = any(name in _names_set(each) for each in owner.node.keywords)
        if is_given or any(sets(each, name) or _copies_table(each, name) for each in hooks):
            reason = f"{name} may be set by a hook of {owner.name} when the class is made"
            raise Unresolved(reason, owner.site)


def metaclass_order(owner: Class) -> list[Class]:
    """The metaclass that its own statement names, and then that one's bases."""
    named = hierarchy.metaclass(owner)
    maker = evaluate.peek(named, owner.context) if named else None
    return hierarchy.readable(maker) if isinstance(maker, Class) else []


def _check_decorators(decorated: Class | Function, name: str) -> None:
    """A decorator is taken to leave a default alone, unless its call or source says otherwise."""
    context = decorated.context
    for decorator in decorated.node.decorator_list:
        value = _decorator(decorator, context)
        if isinstance(value, Builtin):
            continue
        suspect = name in _names_set(decorator)
        if isinstance(value, Function | Class):
            suspect = suspect or any(sets(value.scope, each) for each in (name, *_DEFAULTS))
        if isinstance(value, Function):
            given = decorator.args if isinstance(decorator, ast.Call) else []
            is_listed = any(e.value for each in given for e in tables.writes(each, name, context))
            suspect = suspect or _wrapper_supplies(value.scope, name)
            suspect = suspect or _copies_table(value.scope, name, is_listed=is_listed)
            suspect = suspect or (not isinstance(decorator, ast.Call) and _discards(value.scope))
        if suspect:
            reason = f"the decorator {syntax.last_name(decorator)} may change {name}"
            raise context.written(decorator.lineno, decorator).unresolved(reason)


def _decorator(node: ast.expr, context: Context) -> Value | None:
    return callees.declared(node.func if isinstance(node, ast.Call) else node, context)


def sets(scope: Scope, name: str) -> bool:
    """Whether the name is written anywhere in it as a target, a keyword or a key."""
    return scope.file.mentions(name) and name in _names_set_in(scope)


@per_scope
def _names_set_in(scope: Scope) -> set[object]:
    return _names_set(scope.node)


def _names_set(root: ast.AST) -> set[object]:
    found: set[object] = set()
    for node in ast.walk(root):
        given: list[ast.expr | None] = []
        match node:
            case ast.Attribute(ast.Subscript(slice=field), "default", ast.Store()):
                given = [field]
            case ast.keyword(arg=name) | ast.Attribute(attr=name, ctx=ast.Store()):
                found.add(name)
            case ast.Subscript(ctx=ast.Store()):
                given = [node.slice]
            case ast.Dict():
                given = node.keys
            case ast.Call() if syntax.last_name(node) in ("setattr", "__setattr__", "setdefault"):
                given = [*node.args]
        found.update(each.value for each in given if isinstance(each, ast.Constant))
    return found


def _copies_table(hook: Scope, name: str, *, is_listed: bool = False) -> bool:
    """Whether it stores under computed names, and its file or its arguments list this one."""
    is_listed = is_listed or any(hook.file.mentions(f"{mark}{name}{mark}") for mark in "\"'")
    return is_listed and any(map(_computes_names, hook.nested()))


def _computes_names(scope: Scope) -> bool:
    changes = uses.changes(scope)
    return any(
        e.key is None and (e.sets_attribute or syntax.last_name(e.node) == "update")
        for e in changes
    )


def _discards(decorator: Scope) -> bool:
    """Whether a decorator can return something that is not built from what it decorates."""
    taken = calls.positional(decorator, is_bound=decorator.receiver is not None)[:1]
    used = {each.id for each in ast.walk(decorator.node) if isinstance(each, ast.Name)}
    returned = (e.node.value for e in decorator.statements if isinstance(e.node, ast.Return))
    foreign = {each.id for each in returned if isinstance(each, ast.Name)} - {*decorator.bindings}
    return bool({*taken} - used or foreign - {*taken})


def _wrapper_supplies(decorator: Scope, name: str) -> bool:
    """Whether a wrapper has a default of its own for the name, or passes a literal by position."""
    functions = [each for each in decorator.nested() if each.is_function]
    if any(name in each.parameters and each.parameters[name].default for each in functions[1:]):
        return True
    taken = {first for each in functions for first in calls.positional(each)[:1]}
    return any(
        syntax.dotted_name(call.func) in taken
        and any(isinstance(each, ast.Constant) for each in call.args)
        for function in functions
        for statement in function.statements
        for call in statement.calls
    )


def makes_attributes(cls: Class) -> bool:
    """Whether the class's body, constructor or decorators set attributes under computed names."""
    code = [cls.scope, *(each.scope for each in hierarchy.definitions(cls, "__init__"))]
    for decorator in cls.node.decorator_list:
        value = _decorator(decorator, cls.context)
        code += value.scope.nested() if isinstance(value, Function) else ()
    changes = (use for scope in code for use in uses.changes(scope) if use.sets_attribute)
    return any(use.key is None or uses.is_own_namespace(use.origin.node) for use in changes)
