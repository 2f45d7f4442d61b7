"""What a scope does with each object that it names: stores into it, or hands it to a call.

These facts come from one file alone, and hold on any path through it.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

from probe.python import syntax
from probe.python.index import Scope, Statement, per_scope
from probe.python.stores import Store, stores

NAMESPACES = ("globals", "locals", "vars", "exec", "modules")
"""The words by which a module or a class gets hold of its own names."""
FIELD_TABLES = ("model_fields", "__fields__", "__pydantic_fields__", "__dataclass_fields__")
_VIEWS = frozenset({"items", "values", "get", "enumerate", "list", "zip", "reversed", "sorted"})
_WRAPPERS = frozenset({"cast", "proxy"})
ONLY_LOOK = frozenset({"getattr", "hasattr", "isinstance", "issubclass", "super", "type", "vars"})


class Origin(NamedTuple):
    """An expression whose object another one may stand for."""

    node: ast.expr
    statement: Statement
    is_exact: bool = True
    """Whether the other is this very expression, and not an alias or one of several."""
    is_namespace: bool = False
    """Whether the other is the dictionary of its attributes: `vars(node)`."""
    is_part: bool = False
    """Whether the other is something that it holds: `node[0]`."""


@dataclass(eq=False, slots=True)
class Use:
    statement: Statement
    node: ast.expr
    """The target of the store, or the call."""
    origin: Origin
    store: Store | None = None
    argument: ast.expr | None = None
    method: str | None = None
    """For a call on it; empty if the name is computed."""
    closure: str | None = None
    """For a call of an inner function, the variable through which that sees it."""

    @property
    def key(self) -> str | None:
        """The name that it stores; None if that is computed."""
        store, scope = self.store, self.statement.scope
        if store is None or store.name is None:
            return None
        is_written = isinstance(store.node, ast.Attribute)
        return mangled(str(store.name), scope) if is_written else str(store.name)

    @property
    def spelled(self) -> set[str]:
        """The keywords and strings of a call that is made for its effect, and is given it."""
        if not (self.argument and isinstance(self.statement.node, ast.Expr)):
            return set()
        words = (e for e in self.statement.nodes if isinstance(e, ast.keyword | ast.Constant))
        return set(map(syntax.spelling, words))

    @property
    def sets_attribute(self) -> bool:
        return self.store is not None and self.origin.is_namespace != (
            self.store.kind == "attribute"
        )


def mangled(name: str, scope: Scope) -> str:
    """`_Agent__limit` for `__limit` in a method of Agent."""
    is_private = name.startswith("__") and not name.endswith("__")
    return f"_{scope.owner.name.lstrip('_')}{name}" if is_private and scope.owner else name


def is_variable(name: str, scope: Scope) -> bool:
    """Whether it is a function's own, and not something that the function imports."""
    home = scope.home(name)
    return home.is_function and all(each.kind != "import" for each in home.bindings.get(name, ()))


def is_own_namespace(node: ast.AST) -> bool:
    match node:
        case ast.Call(ast.Name("globals" | "locals" | "vars"), []) | ast.Call(ast.Name("exec")):
            return True
    return False


def origins(node: ast.expr, statement: Statement) -> list[Origin]:
    """Through variables, choices and containers: a list that holds an object counts as it."""
    found, seen = [], set[tuple[ast.expr, bool]]()
    pending = [Origin(node, statement, is_namespace=is_own_namespace(node))]
    for origin in pending:
        if (origin.node, origin.is_namespace) not in seen:
            seen.add((origin.node, origin.is_namespace))
            pending += _inner(origin)
            if isinstance(origin.node, ast.Name | ast.Attribute | ast.Call | ast.Subscript):
                found.append(origin)
    return found


def _inner(origin: Origin) -> Iterator[Origin]:
    scope = origin.statement.scope
    match node := origin.node:
        case ast.Attribute(inner, "__dict__") | ast.Call(ast.Name("vars"), [inner]):
            yield origin._replace(node=inner, is_namespace=True)
        case ast.Call(ast.Name("super")) if scope.receiver:
            yield origin._replace(node=ast.copy_location(ast.Name(scope.receiver), node))
        case ast.Name(name):
            yield from _assigned(name, node, origin)
        case ast.Attribute(holder, attribute):
            for store in _stores_by_holder(scope).get(syntax.dotted_name(holder), ()):
                if store.value and store.kind == "attribute" and store.name == attribute:
                    yield origin._replace(
                        node=store.value, statement=store.statement, is_exact=False
                    )
        case _:
            parts, is_part = _parts(node, is_part=origin.is_part)
            for each in parts:
                is_namespace = origin.is_namespace or is_own_namespace(each)
                yield Origin(each, origin.statement, False, is_namespace, is_part)


def _parts(node: ast.expr, *, is_part: bool) -> tuple[list[ast.expr], bool]:
    """The operands whose objects an expression may give, and whether it reaches inside them."""
    match node:
        case ast.Tuple(parts) | ast.List(parts) | ast.Set(parts) | ast.Dict(values=parts):
            return parts, False
        case ast.BoolOp(values=parts):
            return parts, is_part
        case ast.IfExp(_, one, other):
            return [one, other], is_part
        case ast.NamedExpr(value=inner) | ast.Starred(inner) | ast.Await(inner):
            return [inner], is_part
        case ast.Subscript(inner) if not is_own_namespace(inner):
            return [inner], True
        case ast.Call(args=[*_, inner]) if syntax.last_name(node) in _WRAPPERS:
            return [inner], is_part
        case ast.Call(ast.Attribute(inner, method)) if method in _VIEWS:
            return [inner], True
        case ast.Call(ast.Name(called), parts) if called in _VIEWS:
            return parts, True
    return [], is_part


def _assigned(name: str, node: ast.Name, origin: Origin) -> Iterator[Origin]:
    """What a variable is given anywhere in its scope, and what is put into it there."""
    statement = origin.statement
    inline = statement.in_comprehension(node)
    home = statement.scope.home(name)
    for each in [inline] if inline else home.bindings.get(name, ()):
        if each.value and each.kind != "augment":
            is_namespace = origin.is_namespace or is_own_namespace(each.value)
            is_part = origin.is_part or bool(each.selectors)
            yield Origin(each.value, each.statement, False, is_namespace, is_part)
    if origin.is_part and name in home.bindings:
        for store in _stores_by_holder(home).get(name, ()):
            if store.value and store.kind != "attribute":
                yield Origin(store.value, store.statement, False, origin.is_namespace)


@per_scope
def _stores_by_holder(scope: Scope) -> dict[str, list[Store]]:
    found: dict[str, list[Store]] = {}
    for store in (each for made in stores(scope).values() for each in made):
        found.setdefault(syntax.dotted_name(store.holder), []).append(store)
    return found


@per_scope
def changes(scope: Scope) -> list[Use]:
    """Its stores, once for each object that they may go into."""
    found: list[Use] = []
    for store in (each for made in stores(scope).values() for each in made):
        if store.kind == "attribute" and store.name == "__dict__":
            store = replace(store, kind="merge", holder=store.node, key=None)
        held = origins(store.holder, store.statement)
        found += (Use(store.statement, store.node, origin, store) for origin in held)
    return found


@per_scope
def by_name(scope: Scope) -> dict[str, list[Use]]:
    """All uses, in the order in which they are made, by the last name of the object."""
    calls = (use for each in scope.statements for call in each.calls for use in _lent(call, each))
    found: dict[str, list[Use]] = {}
    for use in sorted([*calls, *changes(scope)], key=moment):
        found.setdefault(syntax.last_name(use.origin.node), []).append(use)
    return found


def of_variable(scope: Scope, name: str) -> list[Use]:
    """The name of a function stands for what a call of it gives."""
    uses = by_name(scope).get(name, ())
    return [each for each in uses if isinstance(each.origin.node, ast.Name | ast.Call)]


def moment(use: Use) -> syntax.Position:
    """A target is stored after the value is read."""
    is_call = isinstance(use.node, ast.Call) or use.statement.blocks
    return syntax.end(use.node if is_call else use.statement.node)


def _lent(call: ast.Call, statement: Statement) -> Iterator[Use]:
    called = syntax.dotted_name(call.func)
    if called in ONLY_LOOK or called in ("setattr", "delattr"):
        return
    for argument in (*call.args, *(each.value for each in call.keywords if each.arg)):
        for origin in () if isinstance(argument, ast.Constant) else origins(argument, statement):
            yield Use(statement, call, origin, argument=argument)
    for callee in origins(call.func, statement):
        match callee.node:
            case ast.Attribute(holder, method) | ast.Call(
                ast.Name("getattr"), [holder, ast.Constant(str(method)), *_]
            ):
                pass
            case ast.Call(ast.Name("getattr"), [holder, *_]):
                method = ""
            case ast.Name(name):
                yield from _closures(name, call, statement)
                continue
            case _:
                continue
        for origin in origins(holder, callee.statement):
            is_exact = origin.is_exact and callee.node is call.func
            yield Use(statement, call, origin._replace(is_exact=is_exact), method=method)


def _closures(name: str, call: ast.Call, statement: Statement) -> Iterator[Use]:
    scope = statement.scope
    for binding in scope.bindings.get(name, ()) if scope.is_function else ():
        if inner := binding.statement.defined:
            for variable in by_name(inner):
                if inner.home(variable) is scope:
                    held = ast.copy_location(ast.Name(variable), call)
                    for origin in origins(held, statement):
                        yield Use(statement, call, origin, closure=variable)
