"""The value that a body plainly puts in place of a None or a sentinel."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from probe.locate import (
    attributes,
    bindings,
    classes,
    evaluate,
    forwarding,
    imports,
    instances,
    parameters,
    scopes,
)
from probe.locate.values import (
    Absent,
    Class,
    Function,
    FunctionNode,
    Known,
    NeedsDependency,
    Position,
    Unresolved,
    Value,
    start,
)

Subject = Callable[[ast.AST], bool]


@dataclass(frozen=True)
class Replacement:
    value: Known | None
    """None when something replaces the default, but not the same known value everywhere."""
    text: str


@dataclass(frozen=True)
class _Swap:
    """One place where `fallback` is used because the subject is unset."""

    function: Function
    statement: ast.stmt
    fallback: ast.expr
    conditional: bool


def replacement(
    name: str, default: Value, function: Function | None, owner: Class | None
) -> Replacement | None:
    swaps = list(_in_function(name, default, function)) if function else []
    if not swaps and owner:
        swaps = list(_in_methods(name, default, function, owner))
    if not swaps and function and (base := _base_that_receives(name, function)):
        return replacement(name, default, base, owner)
    values = [_value(swap) for swap in swaps]
    changed = [
        (swap, value)
        for swap, value in zip(swaps, values, strict=True)
        if value is None or value.value is not None
    ]
    if not changed:
        return None
    swap, first = changed[0]
    agreed = all(value and first and value.value == first.value for _, value in changed)
    return Replacement(first if agreed else None, swap.function.context.text(swap.fallback))


def _in_function(name: str, default: Value, function: Function) -> Iterator[_Swap]:
    node = function.node
    inner = (each for each in ast.walk(node) if isinstance(each, ast.arg) and each.arg == name)
    if sum(1 for _ in inner) > 1:
        return

    def is_subject(each: ast.AST) -> bool:
        return bindings.is_name(each, name) or _is_keyword_read(each, name)

    swaps = list(_swaps(function, name, default, is_subject))
    stores = [
        statement
        for statement in bindings.statements(node.body)
        if not bindings.blocks(statement)
        and name in bindings.bound_by(statement)
        and not is_subject(bindings.assigned(statement)[1] or statement)
    ]
    others = [each for each in stores if all(each is not swap.statement for swap in swaps)]
    for swap in swaps:
        # After some other assignment, the name may no longer hold its default.
        is_touched = any(start(each) < start(swap.statement) for each in others)
        yield replace(swap, conditional=swap.conditional or is_touched)
        value = _value(swap)
        if swap.statement in stores and not (value and value.value is None):
            return


def _base_that_receives(name: str, function: Function) -> Function | None:
    """The constructor to which `super().__init__(name=name)` hands the value unchanged."""
    if function.node.name != "__init__" or forwarding.count_uses(name, function.node) != 1:
        return None
    for statement in function.node.body:
        call = statement.value if isinstance(statement, ast.Expr) else None
        if isinstance(call, ast.Call) and bindings.is_name(bindings.keyword(call, name), name):
            with suppress(Unresolved, NeedsDependency):
                base = forwarding.base_call(call, function)
                found = parameters.constructor(*base) if base else None
                return found if isinstance(found, Function) and found != function else None
    return None


def _in_methods(
    name: str, default: Value, function: Function | None, owner: Class
) -> Iterator[_Swap]:
    """A value that is stored as it came, and replaced where the class uses it."""
    stored = _stored_as(name, function) if function else [name]
    is_keyword = bool(
        function and all(arg.arg != name for arg, _ in bindings.parameters(function.node))
    )
    for holder in classes.readable(owner):
        for method in instances.methods(holder):
            if not holder.module.source.spells(name, method):
                continue

            def is_subject(node: ast.AST, method: FunctionNode = method) -> bool:
                own = any(instances.is_own_attribute(node, method, each) for each in stored)
                return own or (is_keyword and _is_keyword_read(node, name))

            yield from _swaps(
                Function(method, holder.inside(method), owner), name, default, is_subject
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


def _swaps(function: Function, name: str, default: Value, is_subject: Subject) -> Iterator[_Swap]:
    choices = [
        each
        for each in ast.walk(function.node)
        if isinstance(each, ast.If | ast.IfExp | ast.BoolOp)
    ]
    candidates = [
        (each, taken)
        for each in choices
        if (taken := _when_unset(each, function, default, is_subject))
    ]
    parents = bindings.parents(function.node) if candidates else {}
    for choice, taken in sorted(candidates, key=lambda pair: start(pair[0])):
        for fallback in taken:
            statement = next(
                each for each in _upwards(fallback, parents) if isinstance(each, ast.stmt)
            )
            if name.strip("_") in _destination(
                choice if isinstance(choice, ast.expr) else fallback, parents, function
            ):
                yield _Swap(
                    function,
                    statement,
                    fallback,
                    _is_conditional(choice, statement, parents, is_subject),
                )


def _when_unset(
    choice: ast.If | ast.IfExp | ast.BoolOp, function: Function, default: Value, is_subject: Subject
) -> list[ast.expr]:
    """The expressions that a choice takes because the subject still has its default."""
    if isinstance(choice, ast.BoolOp):
        if not (
            isinstance(choice.op, ast.Or)
            and is_subject(choice.values[0])
            and isinstance(default, Known)
        ):
            return []
        rest = choice.values[1:]
        return rest if len(rest) == 1 else [choice]
    holds = _holds(choice.test, function, default, is_subject)
    if holds is None:
        return []
    if isinstance(choice, ast.IfExp):
        taken = choice.body if holds else choice.orelse
        return [] if is_subject(taken) else [taken]
    assignments = map(
        bindings.assigned, bindings.statements(choice.body if holds else choice.orelse)
    )
    return [value for _, value in assignments if value and not is_subject(value)]


def _holds(test: ast.expr, function: Function, default: Value, is_subject: Subject) -> bool | None:
    """The outcome of a test of the subject alone; None for any other test."""
    outside = function.context.world.context(function.context.module)
    match test:
        case ast.UnaryOp(op=ast.Not()):
            inner = _holds(test.operand, function, default, is_subject)
            return None if inner is None else not inner
        case ast.Compare(
            ops=[ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq() as op], comparators=[other]
        ) if is_subject(test.left):
            value = evaluate.peek(other, outside)
            if isinstance(default, Known):
                same = isinstance(value, Known) and value.value is None
            else:
                same = value == default
            return isinstance(op, ast.Is | ast.Eq) if same else None
        case ast.Call(func=ast.Name(id="isinstance"), args=[subject, kind]) if is_subject(subject):
            return True if evaluate.peek(kind, outside) == getattr(default, "of", False) else None
    return False if is_subject(test) and isinstance(default, Known) else None


def _upwards(node: ast.AST, parents: dict[ast.AST, ast.AST]) -> Iterator[ast.AST]:
    while node in parents:
        node = parents[node]
        yield node


def _destination(value: ast.AST, parents: dict[ast.AST, ast.AST], function: Function) -> str:
    """The name that a value goes on under. Only the subject's own name makes it a replacement."""
    parent = parents[value]
    match parent:
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            key = getattr(target, "slice", None)
            return str(key.value) if isinstance(key, ast.Constant) else bindings.last_name(target)
        case ast.keyword(arg=str(name)):
            return name
        case ast.Dict():
            keys = (
                key for key, held in zip(parent.keys, parent.values, strict=True) if held is value
            )
            return next((str(key.value) for key in keys if isinstance(key, ast.Constant)), "")
        case ast.Return() if function.context.owner:
            return function.node.name
        case ast.Call(func=ast.Name(id="range" | "int" | "float")) if parent.args == [value]:
            is_loop_bound = bindings.last_name(parent) == "range"
            return ast.unparse(value) if is_loop_bound else _destination(parent, parents, function)
    return ""


def _is_conditional(
    choice: ast.AST, statement: ast.stmt, parents: dict[ast.AST, ast.AST], is_subject: Subject
) -> bool:
    """Whether some path uses the subject without passing through the replacement."""
    if isinstance(choice, ast.If) and parents[statement] is not choice:
        return True
    for outer in _upwards(choice, parents):
        if not isinstance(outer, ast.If | ast.IfExp):
            continue
        branches = [outer.body, outer.orelse]
        blocks = [branch if isinstance(branch, list) else [branch] for branch in branches]
        chain = {choice, *_upwards(choice, parents)}
        own = {
            node
            for block in blocks
            if chain & set(block)
            for part in block
            for node in ast.walk(part)
        }
        own.update(ast.walk(outer.test))
        elsewhere = [node for node in parents if node not in own and is_subject(node)]
        if any(not isinstance(parents[node], ast.Compare) for node in elsewhere):
            return True
        if any(
            bindings.assigned(part)[0] and _same_target(part, statement)
            for block in blocks
            for part in block
            if isinstance(part, ast.stmt) and part not in own
        ):
            return True
    return False


def _same_target(one: ast.stmt, other: ast.stmt) -> bool:
    spelled = [
        {ast.unparse(target) for target in bindings.assigned(each)[0]} for each in (one, other)
    ]
    return bool(spelled[0] & spelled[1])


@dataclass
class _WithImports:
    """A function's locals, with any name that one import binds, in an inner function too."""

    call: scopes.DefaultCall

    def get(self, name: str, at: Position) -> Value | None:
        nodes = ast.walk(self.call.function.node)
        simple = (
            each for each in nodes if isinstance(each, ast.stmt) and not bindings.blocks(each)
        )
        binders = [each for each in simple if name in bindings.bound_by(each)]
        if len(binders) == 1 and isinstance(binders[0], ast.Import | ast.ImportFrom):
            return imports.bound_value(name, binders[0], self.call.context(binders[0], None))
        return self.call.get(name, at)


def _value(swap: _Swap) -> Known | None:
    if swap.conditional:
        return None
    function, fallback = swap.function, swap.fallback
    call = scopes.DefaultCall(function)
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
