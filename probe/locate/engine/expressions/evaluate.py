"""The value of an expression, for the part of Python that gives the same answer on every host."""

import ast
import math
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from probe.locate.engine.classes import attributes
from probe.locate.engine.expressions import calls, conditions, identity, objects, operators
from probe.locate.engine.guards import tables
from probe.locate.engine.outcomes import Absent, NeedsDependency, NotScalar, Unresolved
from probe.locate.engine.scopes import modules, names
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Deferred,
    Dictionary,
    Function,
    Instance,
    Items,
    Known,
    Value,
)
from probe.locate.engine.world import Module
from probe.model.readings import Scalar
from probe.python import syntax

_SAME_LIBRARY = {
    "typing_extensions": "typing",
    "pydantic.v1": "pydantic",
    "pydantic.fields": "pydantic",
    "pydantic.main": "pydantic",
    "pydantic_settings": "pydantic",
}
_CONSTANTS: dict[str, Scalar] = {
    "typing.TYPE_CHECKING": False,
    "math.inf": math.inf,
    "math.pi": math.pi,
    "math.e": math.e,
}


def builtin(name: str) -> Builtin:
    """One spelling for each name, whichever compatibility module it came through."""
    for alias, library in _SAME_LIBRARY.items():
        if name == alias or name.startswith(f"{alias}."):
            name = library + name[len(alias) :]
    return Builtin(name)


def value_of(node: ast.expr, context: Context) -> Value:
    context.world.spend()
    match node:
        case ast.Constant() if node.value is ...:
            return identity.ELLIPSIS
        case ast.Constant():
            return operators.scalar(node.value, context)
        case ast.Name():
            return names.look_up(node, context)
        case ast.Attribute():
            return _dotted(node, context)
        case ast.Call():
            return calls.result_of(node, context)
        case ast.BinOp():
            left, right = known(node.left, context), known(node.right, context)
            return operators.binary(node.op, left, right, context)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd() | ast.Invert()):
            return operators.unary(node.op, known(node.operand, context), context)
        case ast.UnaryOp() | ast.BoolOp() | ast.IfExp() | ast.Compare():
            return conditions.value_of(node, context)
        case ast.NamedExpr():
            return value_of(node.value, context)
        case ast.Subscript():
            return _subscript(node, context)
        case ast.JoinedStr():
            return _formatted(node, context)
        case ast.Dict():
            return _table(node, context)
        case ast.Tuple() | ast.List() | ast.Set():
            return _items(node, context)
    raise context.unresolved(f"it is not a plain value ({type(node).__name__} expression)")


def known(node: ast.expr, context: Context) -> Known:
    return plain(value_of(node, context), context)


def plain(value: Value, context: Context) -> Known:
    """The value if it is a number, string, boolean or None."""
    match value:
        case Known():
            return value
        case Builtin():
            raise context.unresolved(
                f"it is {value.name}, which depends on the host or is an object"
            )
        case Dictionary() | Items():
            kind = value.kind if isinstance(value, Items) else "dict"
            raise NotScalar(f"it is an object (a {kind}), not a plain value", value.site)
        case Instance():
            raise Unresolved(f"it is an object ({value.of.name}), not a plain value", value.site)
        case Class() | Function():
            kind = type(value).__name__.lower()
            advice = f"; name one of its parameters, as in {value.name}(parameter)"
            asked = context.site.expression is None
            raise Unresolved(
                f"it is a {kind} ({value.name}), not a plain value{advice if asked else ''}",
                value.site if asked else context.site,
            )
    raise context.unresolved("it is a module, not a plain value")


def force(item: Deferred) -> Value:
    return value_of(item.node, item.context)


def peek(node: ast.expr, context: Context) -> Value | None:
    """The value if it can be had without another wheel. For side questions."""
    with context.world.aside(), suppress(Unresolved, NeedsDependency):
        return value_of(node, context)
    return None


def builtin_name(node: ast.expr, context: Context) -> str:
    """The standard or field-library name that an expression stands for, or ''."""
    value = peek(node, context) if syntax.last_name(node) else None
    return value.name if isinstance(value, Builtin) else ""


@contextmanager
def expecting_presence(context: Context) -> Iterator[None]:
    """Code that uses a missing name is not understood; that is no proof of absence."""
    try:
        yield
    except Absent as error:
        raise context.unresolved(str(error)) from error


def _dotted(node: ast.Attribute, context: Context) -> Value:
    inner = node.value
    if node.attr == "value" and isinstance(inner, ast.Attribute):
        member = objects.member_value(value_of(inner.value, context), inner.attr)
        if member:
            return member
    with expecting_presence(context):
        own = attributes.of_receiver(node, context)
    return own or attribute(value_of(inner, context), node.attr, context)


def attribute(owner: Value, name: str, context: Context) -> Value:
    with expecting_presence(context):
        match owner:
            case Builtin():
                found = builtin(f"{owner.name}.{name}")
                is_constant = found.name in _CONSTANTS
                return Known(_CONSTANTS[found.name], context.site) if is_constant else found
            case Module():
                return modules.attribute(owner, name, context)
            case Class():
                return attributes.on_class(owner, name, context)
            case Instance():
                return objects.attribute(owner, name, context)
    raise context.unresolved(f"it reads .{name} of an object")


def _subscript(node: ast.Subscript, context: Context) -> Value:
    try:
        container = value_of(node.value, context)
    except Unresolved as error:
        if found := tables.entry(node.value, node.slice, context, error):
            return force(found)
        raise
    if isinstance(container, Builtin) and container.name in ("os.environ", "sys.modules"):
        raise context.unresolved(f"it depends on {container.name}, and has no fallback")
    if isinstance(container, Class | Builtin):
        # `Base[T]` is Base for every question that we ask.
        return container
    with context.world.aside():
        key = known(node.slice, context)
    entry = entry_of(container, key, context)
    if entry is None:
        raise context.unresolved(f"it looks up {key.value!r}, which is not there")
    return entry


def selector(key: Known, context: Context) -> Known:
    """A key or a name that picks a value. A variable's fallback is only one of its choices."""
    if key.env:
        raise context.unresolved(f"it is chosen by the environment variable {key.env[0]}")
    return key


def entry_of(container: Value, key: Known, context: Context) -> Value | None:
    key = selector(key, context)
    if isinstance(container, Dictionary):
        return force(container.entries[key.value]) if key.value in container.entries else None
    if isinstance(container, Items) and container.kind != "set" and isinstance(key.value, int):
        size = len(container.items)
        return force(container.items[key.value]) if -size <= key.value < size else None
    raise context.unresolved("it indexes something that is not a constant table")


def entries(value: Value, context: Context) -> dict[Scalar, Deferred]:
    """Those of a dictionary, or of a list of pairs."""
    if isinstance(value, Dictionary):
        return value.entries
    found: dict[Scalar, Deferred] = {}
    for pair in map(force, value.items) if isinstance(value, Items) else [value]:
        if not (isinstance(pair, Items) and pair.kind != "set" and len(pair.items) == 2):
            raise context.unresolved("it is not a constant table")
        key, held = pair.items
        found[known(key.node, key.context).value] = held
    return found


def defer(node: ast.expr, context: Context) -> Deferred:
    """A part of a table is cited at the line where the table starts."""
    return Deferred(node, context.written(context.site.line, node))


def _table(node: ast.Dict, context: Context) -> Dictionary:
    found: dict[Scalar, Deferred] = {}
    for key, value in zip(node.keys, node.values, strict=True):
        with context.world.aside():
            if key is None:
                found |= entries(value_of(value, context), context)
            else:
                found[known(key, context).value] = defer(value, context)
    return Dictionary(found, context.site)


def _items(node: ast.Tuple | ast.List | ast.Set, context: Context) -> Items:
    kind = type(node).__name__.lower()
    if any(isinstance(item, ast.Starred) for item in node.elts):
        raise NotScalar(f"it is an object (a {kind}), not a plain value", context.site)
    return Items(tuple(defer(item, context) for item in node.elts), context.site, kind)


def _formatted(node: ast.JoinedStr, context: Context) -> Known:
    parts = []
    for part in node.values:
        if isinstance(part, ast.FormattedValue):
            if part.format_spec or part.conversion != -1:
                raise context.unresolved("it is a formatted string")
            part = part.value
        parts.append(known(part, context))
    return operators.apply(lambda *values: "".join(map(str, values)), parts, context)
