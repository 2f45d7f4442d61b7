"""The places where a body chooses another value because a default was left unset."""

import ast
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.values import Context, Function, Known, Value
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import end, start

Subject = Callable[[ast.AST], bool]


@dataclass(frozen=True)
class Swap:
    """One place where `fallback` is used because the subject is unset."""

    function: Function
    statement: ast.stmt
    fallback: ast.expr
    conditional: bool


def find(
    function: Function, name: str, default: Value, is_subject: Subject, stored: Sequence[str] = ()
) -> Iterator[Swap]:
    """The subject is spelled `name`, or as one of the attributes in which it is `stored`."""
    nodes = list(function.context.module.source.walk_to([name, *stored], function.node))
    choices = [each for each in nodes if isinstance(each, ast.If | ast.IfExp | ast.BoolOp)]
    candidates = [
        (each, taken)
        for each in choices
        if (taken := _when_unset(each, function, default, is_subject))
    ]
    inside = (node for choice, _ in candidates for node in ast.walk(choice))
    parents = bindings.parents([*nodes, *inside]) if candidates else {}
    for choice, taken in sorted(candidates, key=lambda pair: start(pair[0])):
        for fallback in taken:
            statement = next(
                each for each in _upwards(fallback, parents) if isinstance(each, ast.stmt)
            )
            if name.strip("_") in _destination(
                choice if isinstance(choice, ast.expr) else fallback, parents, function
            ):
                yield Swap(
                    function,
                    statement,
                    fallback,
                    _is_conditional(choice, statement, parents, is_subject),
                )


def returns_another(helper: Function, name: str, default: Value) -> bool:
    """Whether a function starts by returning something else for a parameter that is unset."""

    def is_subject(node: ast.AST) -> bool:
        return bindings.is_name(node, name)

    match bindings.without_docstring(helper.node.body):
        case [ast.If(test=test, body=[ast.Return(value=ast.expr() as result)]), *_]:
            results = [result] if _holds(test, helper, default, is_subject) else []
        case [ast.Return(value=ast.IfExp() | ast.BoolOp() as choice)]:
            results = _when_unset(choice, helper, default, is_subject)
        case _:
            results = []
    return any(not is_subject(each) and ast.unparse(each) != "None" for each in results)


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
    outside = Context.of(function.context.module, function.context.world)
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
    if _leaves_earlier(choice, parents, is_subject):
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


def _leaves_earlier(choice: ast.AST, parents: dict[ast.AST, ast.AST], is_subject: Subject) -> bool:
    """Whether an earlier `return` hands the subject on, whatever its value."""
    line = getattr(choice, "lineno", 0)
    for node in parents:
        if (
            isinstance(node, ast.Return)
            and end(node)[0] < line
            and any(map(is_subject, ast.walk(node)))
        ):
            tests = (each.test for each in _upwards(node, parents) if isinstance(each, ast.If))
            if not any(is_subject(part) for test in tests for part in ast.walk(test)):
                return True
    return False


def _same_target(one: ast.stmt, other: ast.stmt) -> bool:
    spelled = [
        {ast.unparse(target) for target in bindings.assigned(each)[0]} for each in (one, other)
    ]
    return bool(spelled[0] & spelled[1])
