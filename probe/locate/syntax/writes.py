"""The forms in which code stores into an object or a dictionary."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass

from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import FunctionNode

_SETTERS = frozenset({"setattr", "__setattr__", "delattr", "__delattr__"})
_GROWS = frozenset({"update", "setdefault", "__setitem__", "__ior__"})
_BINDS = (ast.stmt, ast.comprehension, ast.withitem, ast.NamedExpr)
_ADDS = frozenset({"add", "append", "extend", "insert"})


@dataclass(frozen=True)
class Write:
    holder: ast.expr
    key: ast.expr
    """The name, or a table of names."""
    into_table: bool = False
    """Whether the holder is a dictionary. If not, one of its attributes is stored."""
    value: ast.expr | None = None
    """Only where this is the value under that one key afterwards."""
    is_bulk: bool = False


def text(name: str, place: ast.expr) -> ast.expr:
    return ast.copy_location(ast.Constant(name), place)


def made_by(node: ast.AST, value: ast.expr | None = None) -> Iterator[Write]:
    """`value` is what is assigned, if the node is the whole target of an assignment."""
    match node:
        case ast.Attribute(attr="__dict__", ctx=ast.Store()) if value:
            yield Write(node, value, into_table=True, is_bulk=True)
        case ast.Attribute(ctx=ast.Store() | ast.Del()):
            yield Write(node.value, text(node.attr, node), value=value)
        case ast.Subscript(ctx=ast.Store() | ast.Del()):
            yield Write(node.value, node.slice, into_table=True, value=value)
        case ast.AugAssign(op=ast.BitOr()):
            yield Write(node.target, node.value, into_table=True, is_bulk=True)
        case ast.Call() if is_setattr(node):
            yield from _set_attribute(node)
        case ast.Call(func=ast.Attribute(value=holder, attr=method)) if method in _GROWS:
            is_bulk = method in ("update", "__ior__")
            for each in node.args if is_bulk else node.args[:1]:
                yield Write(holder, each, into_table=True, is_bulk=is_bulk)
            for given in node.keywords:
                if given.arg:
                    yield Write(holder, text(given.arg, node), into_table=True, value=given.value)
                else:
                    yield Write(holder, given.value, into_table=True, is_bulk=True)


def is_setattr(call: ast.Call) -> bool:
    return bindings.last_name(call.func) in _SETTERS


def assigned(statement: ast.stmt) -> tuple[list[ast.expr], ast.expr | None]:
    """As in `bindings`, and `a += 1` as `a = a + 1`."""
    if isinstance(statement, ast.AugAssign) and not isinstance(statement.op, ast.BitOr):
        whole = ast.BinOp(statement.target, statement.op, statement.value)
        return [statement.target], ast.copy_location(whole, statement)
    return bindings.assigned(statement)


def _set_attribute(call: ast.Call) -> Iterator[Write]:
    stores = "set" in bindings.last_name(call)
    args = call.args
    if isinstance(call.func, ast.Attribute) and len(args) < 2 + stores:
        args = [call.func.value, *args]
    if args[1:]:
        yield Write(args[0], args[1], value=args[2] if args[2:] else None)
    elif args:
        yield Write(args[0], args[0])


@bindings.per_node
def binders(scope: FunctionNode | ast.Module) -> dict[str, list[ast.AST]]:
    """The statements and clauses that bind each name, those of comprehensions and classes too."""
    found: dict[str, list[ast.AST]] = {}
    for node in bindings.run_at_once(scope.body):
        for name in _bound(node) if isinstance(node, _BINDS) else ():
            found.setdefault(name, []).append(node)
    return found


def _bound(node: ast.AST) -> Iterator[str]:
    if isinstance(node, (ast.Import, ast.ImportFrom, *bindings.DEFINITIONS)):
        yield from bindings.bound_by(node)
    targets = [getattr(node, "target", None), getattr(node, "optional_vars", None)]
    targets += getattr(node, "targets", [])
    for each in targets:
        if isinstance(each, ast.Name):
            yield each.id
        targets += [each.value] if isinstance(each, ast.Starred) else getattr(each, "elts", [])


def dotted(node: ast.AST) -> str:
    """`a.b` for that expression, and '' for any other kind."""
    if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
        return f"{node.value.id}.{node.attr}"
    return node.id if isinstance(node, ast.Name) else ""


def appended(name: str, block: list[ast.stmt]) -> Iterator[ast.expr]:
    """What a block adds to a list or set."""
    for node in bindings.run_at_once(block):
        match node:
            case ast.Call(func=ast.Attribute(value=holder, attr=method)) if method in _ADDS:
                yield from node.args if dotted(holder) == name else ()


def is_only_read(name: str, function: FunctionNode) -> bool:
    """Whether a function neither adds to a dictionary nor lets other code do so."""
    for node in ast.walk(function):
        held: list[ast.AST] = [each.holder for each in made_by(node) if each.into_table]
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
            held += [*node.value.args, *(each.value for each in node.value.keywords if each.arg)]
        elif isinstance(node, ast.Assign):
            held.append(node.value)
        if any(bindings.is_name(each, name) for each in held):
            return False
    return True
