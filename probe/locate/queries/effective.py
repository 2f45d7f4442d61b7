"""The value that a body plainly puts in place of a None or a sentinel."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from probe.locate.engine.classes import attributes, forwarding, hierarchy, instances, parameters
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.scopes import bodies, imports
from probe.locate.engine.values import Class, Function, Known, Value
from probe.locate.queries import swaps
from probe.locate.queries.swaps import Swap
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import FunctionNode, Position, start
from probe.locate.syntax.outcomes import Absent, NeedsDependency, Unresolved

_CALLS_FOLLOWED = 8


@dataclass(frozen=True)
class Replacement:
    value: Known | None
    """None when something replaces the default, but not the same known value everywhere."""
    text: str


def replacement(
    name: str, default: Value, function: Function | None, owner: Class | None
) -> Replacement | None:
    call = bodies.DefaultCall(function) if function else None
    for _ in range(_CALLS_FOLLOWED):
        found = list(_in_function(name, default, call)) if call else []
        if not found and owner:
            found = list(_in_methods(name, default, call.function if call else None, owner))
        use = _only_use(name, call.function) if call and not found else None
        if not (call and use):
            return _agreed(found, call)
        if helped := list(_in_helper(name, default, call.function, *use)):
            return _agreed(helped, call)
        call = _receiving_call(name, call, *use)
        if call is None:
            break
        owner = owner if call.function.node.name == "__init__" else None
    return None


def _agreed(found: list[Swap], call: bodies.DefaultCall | None) -> Replacement | None:
    values = [_value(swap, call) for swap in found]
    changed = [
        (swap, value)
        for swap, value in zip(found, values, strict=True)
        if value is None or value.value is not None
    ]
    if not changed:
        return None
    swap, first = changed[0]
    agreed = all(value and first and value.value == first.value for _, value in changed)
    return Replacement(first if agreed else None, swap.function.context.text(swap.fallback))


def _in_function(name: str, default: Value, call: bodies.DefaultCall) -> Iterator[Swap]:
    function, node = call.function, call.function.node
    nodes = function.context.module.source.walk_to([name], node)
    inner = (each for each in nodes if isinstance(each, ast.arg) and each.arg == name)
    if sum(1 for _ in inner) > 1:
        return

    def is_subject(each: ast.AST) -> bool:
        return bindings.is_name(each, name) or _is_keyword_read(each, name)

    found = list(swaps.find(function, name, default, is_subject))
    stores = [
        statement
        for statement in bindings.statements(node.body)
        if not bindings.blocks(statement)
        and function.context.module.source.spells(name, statement)
        and name in bindings.bound_by(statement)
        and not is_subject(bindings.assigned(statement)[1] or statement)
    ]
    others = [each for each in stores if all(each is not swap.statement for swap in found)]
    for swap in found:
        # After some other assignment, the name may no longer hold its default.
        is_touched = any(start(each) < start(swap.statement) for each in others)
        yield replace(swap, conditional=swap.conditional or is_touched)
        value = _value(swap, call)
        if swap.statement in stores and not (value and value.value is None):
            return


def _only_use(name: str, function: Function) -> tuple[ast.Call, ast.stmt] | None:
    """The call that is given the parameter, if the body does nothing else with it."""
    uses = forwarding.count_uses(name, function.node)
    for statement in function.node.body if uses <= 2 else ():
        takes_result = any(bindings.is_name(each, name) for each in bindings.assigned(statement)[0])
        if uses != 1 + takes_result:
            continue
        for node in bindings.run_at_once([statement]):
            if isinstance(node, ast.Call):
                given = [*node.args, *(each.value for each in node.keywords)]
                if any(bindings.is_name(each, name) for each in given):
                    return node, statement
    return None


def _receiving_call(
    name: str, caller: bodies.DefaultCall, made: ast.Call, statement: ast.stmt
) -> bodies.DefaultCall | None:
    """The base constructor or own method to which `name=name` hands the value unchanged."""
    function, called = caller.function, bindings.last_name(made)
    if not bindings.is_name(bindings.keyword(made, name), name):
        return None
    callee: Value | None = None
    with suppress(Unresolved, Absent, NeedsDependency):
        if called == "__init__" and (base := forwarding.base_call(made, function)):
            callee = parameters.constructor(*base)
        elif function.receiver and instances.is_own_attribute(made.func, function.node, called):
            callee = attributes.on_class(function.receiver, called, function.context)
    if not isinstance(callee, Function) or callee == function:
        return None
    try:
        given = instances.arguments(callee, made, caller, statement)
    except Unresolved:
        # Any other parameter may be among the unpacked arguments, and those have no known value.
        unknown = evaluate.defer(ast.Starred(made), caller.context(statement, made))
        given = {arg.arg: unknown for arg, _ in bindings.parameters(callee.node)}
        given[name] = evaluate.defer(bindings.keyword(made, name) or made, unknown.context)
    return bodies.DefaultCall(callee, given)


def _in_helper(
    name: str, default: Value, function: Function, call: ast.Call, statement: ast.stmt
) -> Iterator[Swap]:
    """`limit = resolve(limit)`, for a helper in the same module."""
    targets, value = bindings.assigned(statement)
    called, module = call.func, function.context.module
    if not (value is call and isinstance(called, ast.Name) and call.args):
        return
    if not (bindings.is_name(call.args[0], name) and f"def {called.id}(" in module.source.text):
        return
    helper = evaluate.peek(called, bodies.DefaultCall(function).context(statement, called))
    if not isinstance(helper, Function):
        return
    taken = bindings.positional_names(helper.node)
    if taken and swaps.returns_another(helper, taken[0], default):
        # Under another name, the result may be some other quantity.
        is_renamed = name.strip("_") not in bindings.last_name(targets[0])
        yield Swap(function, statement, call, conditional=is_renamed)


def _in_methods(
    name: str, default: Value, function: Function | None, owner: Class
) -> Iterator[Swap]:
    """A value that is stored as it came, and replaced where the class uses it."""
    stored = _stored_as(name, function) if function else [name]
    is_keyword = bool(
        function and all(arg.arg != name for arg, _ in bindings.parameters(function.node))
    )
    for holder in hierarchy.readable(owner):
        for method in instances.methods(holder):
            if not holder.module.source.spells(name, method):
                continue

            def is_subject(node: ast.AST, method: FunctionNode = method) -> bool:
                own = any(instances.is_own_attribute(node, method, each) for each in stored)
                return own or (is_keyword and _is_keyword_read(node, name))

            yield from swaps.find(
                Function(method, holder.inside(method), owner), name, default, is_subject, stored
            )


def _stored_as(name: str, function: Function) -> list[str]:
    assignments = map(bindings.assigned, function.node.body)
    return [
        target.attr
        for targets, value in assignments
        for target in targets
        if bindings.is_name(value, name) and isinstance(target, ast.Attribute)
    ]


def _is_keyword_read(node: ast.AST, name: str) -> bool:
    """`something.get("name")`, with no fallback of its own but None."""
    if not (
        isinstance(node, ast.Call) and bindings.last_name(node) in ("get", "pop") and node.args
    ):
        return False
    rest = [*node.args[1:], *(given.value for given in node.keywords)]
    return bindings.is_text(node.args[0], name) and all(
        isinstance(each, ast.Constant) and each.value is None for each in rest
    )


@dataclass
class _WithImports:
    """A function's locals, with any name that one import binds, in an inner function too."""

    call: bodies.DefaultCall

    def get(self, name: str, at: Position) -> Value | None:
        function = self.call.function
        nodes = function.context.module.source.walk_to([name], function.node)
        simple = (
            each for each in nodes if isinstance(each, ast.stmt) and not bindings.blocks(each)
        )
        binders = [each for each in simple if name in bindings.bound_by(each)]
        if len(binders) == 1 and isinstance(binders[0], ast.Import | ast.ImportFrom):
            return imports.bound_value(name, binders[0], self.call.context(binders[0], None))
        return self.call.get(name, at)


def _value(swap: Swap, made: bodies.DefaultCall | None) -> Known | None:
    if swap.conditional:
        return None
    function, fallback = swap.function, swap.fallback
    call = made if made and made.function == function else bodies.DefaultCall(function)
    context = replace(call.context(swap.statement, fallback), locals=_WithImports(call))
    try:
        if (
            function.receiver
            and isinstance(fallback, ast.Attribute)
            and instances.is_own_attribute(fallback, function.node, fallback.attr)
        ):
            value = attributes.default(function.receiver, fallback.attr, context)
        else:
            value = evaluate.value_of(fallback, context)
    except (Unresolved, Absent, NeedsDependency):
        return None
    return value if isinstance(value, Known) else None
