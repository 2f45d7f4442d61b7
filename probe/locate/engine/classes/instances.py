"""Attributes that a constructor sets on the instance."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace

from probe.locate.engine.classes import construction, forwarding, hierarchy
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import stores
from probe.locate.engine.scopes import bodies
from probe.locate.engine.values import Class, Deferred, Function, Known, Value
from probe.locate.syntax import bindings
from probe.locate.syntax.arguments import bind
from probe.locate.syntax.bindings import FunctionNode
from probe.locate.syntax.outcomes import Cycle, NeedsDependency, Shadowed, Unresolved


def set_by_constructor(cls: Class, name: str) -> Value | None:
    owners = hierarchy.readable(cls)
    is_spelled = any(each.module.source.matches(name) for each in owners)
    if not is_spelled and hierarchy.kind_of(cls) == "pydantic":
        # A model refuses to store what it does not declare. This raises if a base is not at hand.
        list(hierarchy.search(cls))
        return None
    return construction.Construction(cls).stored(name)


def option(cls: Class, name: str) -> Known | None:
    """The default of a keyword that `__init__` lays over a table, and stores under its own name."""
    try:
        made = construction.Construction(cls)
        value, last = made.stored(name), made.trace(name).last
    except Unresolved:
        return None
    if not (isinstance(value, Known) and (last[0].entry or last[0].run.pinned)):
        return None
    # It is an option only if giving it makes a difference.
    given = {name: Deferred(ast.Slice(), cls.context)}
    with cls.context.world.aside():
        changed = construction.Construction(cls, given).trace(name).last
    return None if all(construction.leaves(each, name, value) for each in changed) else value


def check_kept(cls: Class, name: str, declared: Known) -> Known:
    """A class attribute that the constructor may override is not surely what anyone gets."""
    for base in hierarchy.lineage(cls):
        if isinstance(base, hierarchy.Opaque) and isinstance(base.problem, Cycle | Shadowed):
            raise base.problem
    trace = construction.Construction(cls).trace(name)
    for store in trace.last:
        if isinstance(store.problem, Shadowed):
            raise store.problem
        if store.problem or (declared.value is None and _fills_in(store, name)):
            continue
        if not construction.leaves(store, name, declared):
            raise _overwritten(store, f"{cls.name}.{name} is {declared.value!r} on the class", name)
    return declared.with_env(*trace.env)


def check_parameter_kept(cls: Class, name: str, default: Known, taker: Function | None) -> None:
    """A parameter's default counts for nothing if its attribute is then set to something else."""
    trace = construction.Construction(cls).trace(name)
    is_kept = bool(taker and _is_unused(name, taker.node))
    for store in trace.made:
        # A test of the parameter leads to a replacement for None, but overrides a number.
        by_test = default.value is None or not store.is_certain
        if store.field or _mentions(store if by_test else replace(store, around=()), name):
            is_kept = True
            continue
        counts = is_kept and not store.problem and any(store is each for each in trace.last)
        if counts and not construction.leaves(store, name, default):
            raise _overwritten(store, f"{cls.name}({name}) is {default.value!r}", name)


def _is_unused(name: str, node: FunctionNode) -> bool:
    is_named = any(arg.arg == name for arg, _ in bindings.parameters(node))
    return is_named and not any(forwarding.count_uses(each, node) for each in (name, "locals"))


def _overwritten(store: stores.Overwrite, declared: str, name: str) -> Unresolved:
    try:
        with store.run.world.aside():
            value = construction.value_of(store, name) if store.is_certain else None
    except (Unresolved, NeedsDependency):
        value = None
    if isinstance(value, Known):
        return Unresolved(f"{declared}, but the constructor sets it to {value.value!r}", value.site)
    return Unresolved(f"{declared}, but {store.run.function.name} may overwrite it", store.site)


def _fills_in(store: stores.Overwrite, name: str) -> bool:
    """`self.limit = self.limit or 5` replaces a None, which is shown beside the default.

    A None that only stands in for a required argument is no different from having no default.
    """
    value, run = store.write.value if store.write else None, store.run
    if not (value and isinstance(store.node, ast.Attribute)):
        return False
    if isinstance(value, ast.Name) and run.is_required(value.id):
        return True
    return any(is_own_attribute(each, run.node, name) for each in _read_for(store))


def _mentions(store: stores.Overwrite, name: str) -> bool:
    """Whether what is stored, or whether it is, may depend on the parameter."""
    words = (
        each.value if isinstance(each, ast.Constant) else bindings.last_name(each)
        for each in _read_for(store)
    )
    return any(str(word).strip("_") == name.strip("_") for word in words)


def _read_for(store: stores.Overwrite) -> Iterator[ast.AST]:
    tests = [each.test for each in store.around if isinstance(each, ast.If)]
    for each in filter(None, [store.write.value if store.write else None, *tests]):
        yield from ast.walk(each)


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
