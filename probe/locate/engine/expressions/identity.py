"""`is`, `isinstance` and truth for the classes and objects that serve as sentinels."""

import ast

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Dictionary,
    Function,
    Instance,
    Items,
    Known,
    Value,
)
from probe.python import syntax

ELLIPSIS = Builtin("builtins.Ellipsis")
_OBJECT = Builtin("builtins.object")
_UNDECIDED = "it depends on a condition that cannot be decided"
_NUMBERS = ("numbers.Number", "numbers.Complex", "numbers.Real")
_KINDS: dict[type, tuple[str, ...]] = {
    bool: ("builtins.bool", "builtins.int", "numbers.Integral", *_NUMBERS),
    int: ("builtins.int", "numbers.Integral", *_NUMBERS),
    float: ("builtins.float", *_NUMBERS),
    str: ("builtins.str",),
    type(None): (),
}
# The standard types of which it is known what is, and what is not, one of them.
_STANDARD = frozenset(
    {
        *(name for names in _KINDS.values() for name in names),
        *(f"builtins.{name}" for name in ("bytes", "dict", "list", "set", "tuple", "type")),
        "datetime.timedelta",
    }
)


def is_same(left: Value, right: Value, context: Context) -> bool:
    if isinstance(left, Known) and isinstance(right, Known):
        if any(side.value is None or isinstance(side.value, bool) for side in (left, right)):
            return left.value is right.value
    elif isinstance(left, Items | Dictionary) and type(left) is type(right):
        # One display can make many objects, and Python may share equal tuples.
        raise context.unresolved("it depends on whether two containers are one object")
    elif left == right:
        # In a function, one call makes a new object each time.
        if not (isinstance(left, Instance) and left.context.function):
            return True
    elif isinstance(left, Instance) and isinstance(right, Instance) and left.of == right.of:
        # A class that makes its own objects may give the same one every time.
        if _is_ordinary(left, "__new__"):
            return False
    elif all(side == ELLIPSIS or not isinstance(side, Builtin) for side in (left, right)):
        return False
    raise context.unresolved(_UNDECIDED)


def _is_ordinary(value: Value, *methods: str) -> bool:
    """Whether it is a class or object with no metaclass or unread base, and none of the methods."""
    cls = value.of if isinstance(value, Instance) else value
    if not isinstance(cls, Class):
        return cls in (_OBJECT, ELLIPSIS) or isinstance(cls, Function)
    is_plain = all(
        isinstance(each, Class)
        and not (each.node.keywords or hierarchy.has_unknown_decorator(each))
        for each in hierarchy.mro(cls)
    )
    own = methods if isinstance(value, Instance) else ()
    return is_plain and not any(hierarchy.defines(cls, each) for each in own)


def compare_as_objects(left: Value, right: Value) -> bool:
    """Whether `==` means `is` for the two."""
    objects = [each for each in (left, right) if not isinstance(each, Known)]
    has_fields = any(
        isinstance(each, Instance) and isinstance(each.of, Class) and each.of.node.decorator_list
        for each in objects
    )
    is_plain = all(_is_ordinary(each, "__eq__", "__ne__") for each in objects)
    return bool(objects) and is_plain and not has_fields


def truth(value: Class | Function | Instance) -> bool | None:
    if not isinstance(value, Instance) or _is_ordinary(value, "__bool__", "__len__"):
        return True
    found = hierarchy.methods(value.of, "__bool__") if isinstance(value.of, Class) else []
    match [syntax.without_docstring(each.node.body) for each in found]:
        case [[ast.Return(ast.Constant(bool(answer)))]] if _is_ordinary(value):
            return answer
    return None


def is_instance(subject: Value, kind: ast.expr, context: Context) -> bool:
    match kind:
        case ast.Tuple(kinds):
            return any(is_instance(subject, each, context) for each in kinds)
        case ast.BinOp(left, ast.BitOr(), right):
            return is_instance(subject, left, context) or is_instance(subject, right, context)
    if (answer := _is_of(subject, evaluate.value_of(kind, context))) is None:
        raise context.unresolved(_UNDECIDED)
    return answer


def _is_of(subject: Value, kind: Value) -> bool | None:
    is_standard = isinstance(kind, Builtin) and kind.name in _STANDARD
    if isinstance(subject, Known):
        if isinstance(kind, Builtin):
            return kind.name in _KINDS[type(subject.value)] if is_standard else None
        return False if isinstance(kind, Class) and _holds_no_scalar(kind, subject) else None
    if isinstance(subject, Dictionary | Items) and isinstance(kind, Builtin) and is_standard:
        return kind.name == f"builtins.{subject.kind if isinstance(subject, Items) else 'dict'}"
    if isinstance(subject, Instance) and subject.of == kind:
        return True
    if not (_is_ordinary(subject, "__new__", "__class__") and (is_standard or _is_ordinary(kind))):
        return None
    if isinstance(subject, Instance) and isinstance(subject.of, Class):
        return kind in hierarchy.mro(subject.of)
    return kind == _OBJECT or (isinstance(subject, Class) and kind == Builtin("builtins.type"))


def _holds_no_scalar(kind: Class, subject: Known) -> bool:
    # A subclass of a scalar type is read as that scalar, and could have this class as a mixin.
    classes = (e.node for e in kind.module.scope.statements if isinstance(e.node, ast.ClassDef))
    bases = {syntax.last_name(base) for each in classes for base in each.bases}
    is_mixin = bases & {"int", "float", "str"}
    return _is_ordinary(kind) and (subject.value is None or not is_mixin)
