"""Puts a call's arguments into the paths of its callee's summary."""

import ast
from collections.abc import Callable
from functools import cache

from probe.python.calls import bind
from probe.python.index import Scope
from probe.python.syntax import dotted_name
from probe.usage.cycles import trees
from probe.usage.cycles.expressions import Expressions
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.names import names_in, operands
from probe.usage.cycles.paths import Path, field_of, in_order, substituted
from probe.usage.cycles.symbols import (
    OPAQUE,
    Guard,
    Opaque,
    Sum,
    Symbolic,
    Test,
    Variable,
)
from probe.usage.project.values import Activation

TRUTHY = Opaque(frozenset([Test("true")]))

Given = Callable[[str], tuple[Symbolic, Variable | None]]
"""For a parameter: its value, and the object that a store into it changes."""


def arguments(path: Path, run: Activation, exprs: Expressions) -> Given:
    """Each is evaluated when it is asked for, as a summary reads few of them."""
    frame, scope = exprs.frame, run.function.scope
    nodes = _argument_nodes(run, frame)

    @cache
    def given(name: str) -> tuple[Symbolic, Variable | None]:
        is_made = scope.name == "__init__" and name == scope.receiver
        if (node := nodes.get(name)) is None:
            return OPAQUE, Variable(None, "a new object") if is_made else None
        # With `Child(parent=self)`, `parent or Parent()` makes no second parent.
        if scope.name == "__init__" and not is_made and dotted_name(node) == frame.scope.receiver:
            return TRUTHY, frame.holder(path, node)
        return exprs.pure_value(path, node), frame.holder(path, node)

    return given


def _argument_nodes(run: Activation, frame: Frame) -> dict[str, ast.expr]:
    """The expression that each parameter gets, with the receiver and the defaults."""
    assert run.call
    scope, call = run.function.scope, run.call.given
    given = bind(call, run.positional)
    nodes = dict(given.named)
    if run.function.receiver and scope.receiver:
        if isinstance(call.func, ast.Attribute) and call.func.attr == scope.name:
            nodes[scope.receiver] = call.func.value
        elif scope.name == "__call__":
            nodes[scope.receiver] = call.func
    if not (given.starred or given.mappings or run.call.earlier):
        # A default is evaluated in the caller's frame, so its names must resolve alike there.
        for name, parameter in scope.parameters.items():
            read = names_in(parameter.default) if parameter.default else set()
            homes = ((scope.parent or scope).home(e) is frame.scope.home(e) for e in read)
            if parameter.default and all(homes):
                nodes.setdefault(name, parameter.default)
    return nodes


def at_recursion(path: Path, run: Activation, exprs: Expressions) -> Path:
    """The path at a recursive call, which ends a pass by giving the parameters new values."""
    scope, given = run.function.scope, arguments(path, run, exprs)
    after = path.keeping(lambda each: each.scope is not scope or each.root in scope.parameters)
    for name in scope.parameters:
        variable, (value, _) = Variable(scope, name), given(name)
        after = after if value == path.read(variable) else after.writing(variable, value)
    for name, node in _argument_nodes(run, exprs.frame).items():
        target = Variable(scope, name)
        after = trees.track_levels(path, after, target, node, exprs.frame, exprs.statement)
    return after


def handed_counters(run: Activation, frame: Frame) -> frozenset[str]:
    """The parameters that get one of the caller's counters."""
    assert run.call
    if not (counters := set(filter(frame.follows, frame.handed))):
        return frozenset()
    named = bind(run.call.given, run.positional).named
    return frozenset(name for name, each in named.items() if counters & operands(each, set()))


def instantiator(
    path: Path, callee: Scope, given: Given, frame: Frame
) -> Callable[[Path], Path | None]:
    """Gives `path`, then a path of the callee with the arguments put in. None if infeasible.

    The callee's paths share most of their variables, so each is read once.
    """

    @cache
    def read(variable: Variable) -> Symbolic:
        if variable.scope is not callee or variable.expression:
            return frame.read(path, variable)
        value, holder = given(variable.root)
        if holder and variable.fields:
            return frame.read(path, holder.inside(*variable.fields))
        return field_of(value, variable.fields)

    def is_kept(guard: Guard) -> bool:
        value = substituted(Sum(guard.terms), read)
        terms = value.terms if isinstance(value, Sum) else ()
        return not terms or any(frame.is_recorded(each) for each, _ in terms)

    def instantiate(later: Path) -> Path | None:
        after = path.entering(later, read, is_kept)
        if after is None:
            return None
        for variable, value in in_order(later.store):
            if variable.scope is callee:
                _, holder = given(variable.root)
                if holder is None or holder.scope:
                    after = frame.write(after, holder, variable.fields, substituted(value, read))
            else:
                after = after.writing(variable, substituted(value, read))
        return after

    return instantiate
