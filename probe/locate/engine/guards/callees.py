"""Where an object goes when it is handed to a call, and a summary of what is stored into it."""

import ast
from dataclasses import dataclass, replace

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import uses
from probe.locate.engine.guards.uses import Use
from probe.locate.engine.values import Class, Context, Function, Instance, Value
from probe.locate.engine.world import Module, World
from probe.python import calls, syntax
from probe.python.index import Scope, Statement, per_scope

OF_CONTAINERS = frozenset(dir(dict) + dir(list) + dir(set) + dir(str))
Keys = frozenset[str | None]
"""The names that may be stored. None stands for a computed one."""


@dataclass(frozen=True)
class Taker:
    """A function, with the variable in which it gets an object."""

    function: Function
    variable: str
    cls: Class | None
    """Where the object's methods are."""
    is_bound: bool = False
    """Whether the call fills the first parameter without writing an argument for it."""


def context_at(statement: Statement, module: Module, world: World) -> Context:
    """Anywhere in a file. Nothing is known of the arguments of the functions around it."""
    return world.once(_inside, statement.scope, module, world).at(statement)


def _inside(scope: Scope, module: Module, world: World) -> Context:
    if scope.definition is None:
        return Context.of(module, world)
    outer = context_at(scope.definition, module, world)
    if scope.is_class:
        return Class(scope, outer).body
    return Function(scope, outer, outer.owner).entered(None).end


def declared(node: ast.expr, context: Context) -> Value | None:
    """What it is declared to be. For a method's receiver, that is an object of its class."""
    function = context.function
    if function and function.receiver and syntax.dotted_name(node) == function.scope.receiver:
        made = Instance(ast.Call(node, [], []), function.receiver, context)
        return function.receiver if function.takes_class else made
    with context.world.unguarded():
        return evaluate.peek(node, context)


def functions(call: ast.Call, context: Context) -> list[tuple[Function, bool]] | None:
    """What a call may run, each with whether it is bound. None if that is not at hand."""
    func, caller = call.func, context.function
    if isinstance(func, ast.Attribute):
        if caller and caller.receiver and syntax.dotted_name(func.value) == "super()":
            found = hierarchy.methods(caller.receiver, func.attr, caller.context.owner)
            return [(each, each.scope.receiver is not None) for each in found]
        holder = declared(func.value, context)
        cls = holder.of if isinstance(holder, Instance) else holder
        if isinstance(cls, Class) and (found := hierarchy.methods(cls, func.attr)):
            return [(each, _is_bound(each, on_class=cls is holder)) for each in found]
        if holder is None:
            found = [] if func.attr in OF_CONTAINERS else _methods_in_file(func.attr, context)
            return [(each, _is_bound(each)) for each in found] or None
    match declared(func, context):
        case Function() as function:
            return [(function, _is_bound(function, on_class=True))]
        case Class() as cls:
            return [(each, True) for each in hierarchy.methods(cls, "__init__")]
        case Instance(of=Class() as cls):
            return [(each, True) for each in hierarchy.methods(cls, "__call__")]
        case None:
            return None
    return []


def _is_bound(method: Function, *, on_class: bool = False) -> bool:
    is_static = "staticmethod" in method.scope.decorators or not (
        method.receiver or method.context.owner
    )
    return not is_static and (method.takes_class or not on_class)


@per_scope
def _classes(module: Scope) -> list[Scope]:
    defined = (each.defined for each in module.statements)
    return [each for each in defined if each and each.is_class]


def _methods_in_file(name: str, context: Context) -> list[Function]:
    """For a receiver of which nothing is known."""
    holders = (each for each in _classes(context.module.scope) if name in each.bindings)
    bodies = (context_at(each.body[0], context.module, context.world) for each in holders)
    return [one for each in bodies if each.owner for one in hierarchy.methods(each.owner, name)]


def takers(use: Use, cls: Class | None, context: Context) -> list[Taker] | None:
    """The functions that get the object through this use. None if they are not at hand."""
    if use.store:
        methods = _accessors(use, cls) if cls and not use.origin.is_namespace else []
    elif use.method is not None:
        methods = _methods(use, cls, context) if cls and not use.origin.is_namespace else []
    else:
        return _as_argument(use, cls, context)
    first = ((each, calls.positional(each.scope)[:1]) for each in methods if _is_bound(each))
    return [Taker(each, names[0], cls, is_bound=True) for each, names in first if names]


def _accessors(use: Use, cls: Class) -> list[Function]:
    if not use.sets_attribute:
        return hierarchy.methods(cls, "__setitem__")
    setters = hierarchy.setters(cls)
    return [each for name, each in setters.items() if use.key in (name, None)]


def _methods(use: Use, cls: Class, context: Context) -> list[Function]:
    assert isinstance(use.node, ast.Call)
    if use.method == "":
        names = dict.fromkeys(name for e in hierarchy.readable(cls) for name in e.scope.bindings)
        return [e for name in names if name[:2] != "__" for e in hierarchy.methods(cls, name)]
    is_super = syntax.dotted_name(use.node.func).startswith("super()") and context.function
    after = context.function.context.owner if is_super and context.function else None
    return hierarchy.methods(cls, use.method or "", after)


def _as_argument(use: Use, cls: Class | None, context: Context) -> list[Taker] | None:
    assert isinstance(use.node, ast.Call)
    if (called := functions(use.node, context)) is None:
        return None
    found = []
    for function, is_bound in called:
        given = calls.bind(use.node, calls.positional(function.scope, is_bound=is_bound))
        parameters = function.scope.parameters
        names = [name for name, each in given.named.items() if each is use.argument]
        if use.closure:
            names = [use.closure]
        elif not names or names[0] not in parameters:
            kind = "**" if names else "*"
            names = [name for name, each in parameters.items() if each.kind == kind]
        for name in names:
            is_own = cls and name == function.scope.receiver
            taker = replace(function, receiver=cls) if is_own else function
            found.append(Taker(taker, name, None if use.origin.is_namespace else cls, is_bound))
    return found


def summary(taker: Taker) -> Keys:
    """All that the function may store into the object, itself or through its callees."""
    world = taker.function.world
    with world.unguarded():
        return world.once(_summaries, world)[taker]


def _summaries(world: World) -> calls.Summaries[Taker, Keys]:
    return calls.Summaries(lambda taker: world.once(_successors, taker), _summarise)


def _successors(taker: Taker) -> list[Taker]:
    inside = taker.function.entered(None).end
    inside.world.spend()
    used = uses.of_variable(taker.function.scope, taker.variable)
    whole = (use for use in used if not use.origin.is_part)
    return [e for use in whole for e in takers(use, taker.cls, inside.at(use.statement)) or ()]


def _summarise(group: list[Taker], below: list[Keys]) -> Keys:
    used = [use for each in group for use in uses.of_variable(each.function.scope, each.variable)]
    # A constructor may be generated, or not be at hand.
    own = (use.key for use in used if use.store or syntax.last_name(use.node) == "__init__")
    return frozenset(own).union(*below, *(use.spelled for use in used), *map(stored_later, group))


def stored_later(taker: Taker) -> set[str]:
    """After `self.agent = agent`, the names that any method stores into `self.agent`."""
    scope = taker.function.scope
    kept = {
        use.key
        for use in uses.changes(scope)
        if use.store and use.store.value and syntax.dotted_name(use.store.value) == taker.variable
    }
    if not (kept and scope.owner) or taker.variable == scope.receiver:
        return set()
    return {key for holder, key in _stored_into_attributes(scope.owner) if holder in kept}


@per_scope
def _stored_into_attributes(cls: Scope) -> set[tuple[str, str]]:
    targets = (
        binding.target
        for method in cls.statements
        for statement in (method.defined.statements if method.defined else ())
        for binding in statement.bindings
    )
    return {
        (each.value.attr, each.attr)
        for each in targets
        if isinstance(each, ast.Attribute) and isinstance(each.value, ast.Attribute)
    }
