"""How a test comes out for one option. None means that it may go either way."""

import ast
from collections.abc import Callable
from contextlib import suppress

from probe.locate.engine.classes import hierarchy, instances
from probe.locate.engine.values import Builtin, Class, Dictionary, Instance, Items, Known, Value
from probe.locate.queries.effective.options import NO_VALUE, Option
from probe.locate.syntax import bindings

Test = Callable[[Option], bool | None]
Evaluate = Callable[[ast.expr], Value | None]


def of(node: ast.expr, evaluate: Evaluate) -> tuple[ast.expr, Test] | None:
    """x and its test, for `x is None`, `x != UNSET`, `x in (None, 0)` or `isinstance(x, T)`."""
    match node:
        case ast.Compare(left, [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq() as op], [right]):
            subject, other = (right, left) if _is_marker(left) else (left, right)
            if isinstance(op, ast.Is | ast.IsNot) or _is_marker(other):
                return subject, _one_of([other], isinstance(op, ast.Is | ast.Eq), evaluate)
        case ast.Compare(
            left, [ast.In() | ast.NotIn() as op], [ast.Tuple(o) | ast.List(o) | ast.Set(o)]
        ):
            return left, _one_of(o, isinstance(op, ast.In), evaluate)
        case ast.Call(ast.Name("isinstance"), [subject, kinds]):
            return subject, lambda option: _is_instance(option, kinds, evaluate)
    return None


def _is_marker(node: ast.expr) -> bool:
    """None, or what is written like a sentinel. `==` with anything else is a use of the value."""
    if isinstance(node, ast.Name | ast.Attribute):
        return bindings.last_name(node).lstrip("_")[:1].isupper()
    return isinstance(node, ast.Constant) and node.value is None


def _one_of(others: list[ast.expr], expected: bool, evaluate: Evaluate) -> Test:
    def test(option: Option) -> bool | None:
        outcomes = [_is_same(option, evaluate(each)) for each in others]
        if any(outcomes):
            return expected
        return None if None in outcomes else not expected

    return test


def _is_same(option: Option, other: Value | None) -> bool | None:
    if option.is_carried:
        is_number = isinstance(other, Known) and other.value is not None
        return None if other is None or is_number else False
    value = option.value
    if value is None or other is None or Builtin in (type(value), type(other)):
        return None
    if isinstance(value, Known) and isinstance(other, Known):
        return value.value == other.value
    return value == other


def _is_instance(option: Option, kinds: ast.expr, evaluate: Evaluate) -> bool | None:
    if isinstance(kinds, ast.Tuple | ast.BinOp):
        parts = kinds.elts if isinstance(kinds, ast.Tuple) else [kinds.left, kinds.right]
        outcomes = [_is_instance(option, each, evaluate) for each in parts]
        return True if any(outcomes) else None if None in outcomes else False
    if ast.unparse(kinds) in ("None", "NoneType", "types.NoneType", "type(None)"):
        return False if option.is_carried else option.is_none if option.value else None
    if bindings.is_name(kinds, "object"):
        return True
    value = option.value
    if isinstance(value, Known) and value.value is None:
        return False
    kind = evaluate(kinds)
    if isinstance(value, Known) and isinstance(kind, Builtin) and kind.name.startswith("builtins."):
        return kind.name in [f"builtins.{each.__name__}" for each in type(value.value).__mro__]
    if isinstance(value, Instance) and isinstance(kind, Class | Builtin):
        return _descends(value.of, kind)
    if isinstance(value, Class) and isinstance(kind, Builtin):
        return kind.name == "builtins.type"
    return None


def _descends(cls: Class | Builtin, kind: Class | Builtin) -> bool | None:
    with suppress(*NO_VALUE):
        order = hierarchy.lineage(cls) if isinstance(cls, Class) else [cls]
        is_whole = all(
            isinstance(each, Class) or each == Builtin("builtins.object") for each in order
        )
        return True if kind in order else False if is_whole else None
    return None


def is_true(option: Option) -> bool | None:
    if option.is_carried:
        return True
    if isinstance(option.fixed, bool):
        return option.fixed
    match option.value:
        case Known(value):
            return bool(value)
        case Dictionary(entries):
            return bool(entries)
        case Items(items):
            return bool(items)
        case Class(node) if not node.keywords:
            return True
        case Instance(of=Builtin("builtins.object")):
            return True
        case Instance(of=Class() as cls):
            return _truth_of_instance(cls)
    return None


def _truth_of_instance(cls: Class) -> bool | None:
    methods = [method for each in hierarchy.readable(cls) for method in instances.methods(each)]
    hook = next((each for each in methods if each.name in ("__bool__", "__len__")), None)
    match bindings.without_docstring(hook.body) if hook else None:
        case None if all(isinstance(each, Class) for each in hierarchy.lineage(cls)):
            return True
        case [ast.Return(ast.Constant(outcome))]:
            return bool(outcome)
    return None
