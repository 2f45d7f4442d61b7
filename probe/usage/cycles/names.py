"""The names that a statement reads and stores.

A variable is known here by its name alone, and an attribute or key by `.name`.
"""

import ast
from collections import defaultdict

from probe.python import syntax
from probe.python.index import Scope, Statement, per_scope
from probe.python.stores import Store, stores

Change = tuple[str, ast.expr | None]
"""A name, with its new value. That is None for a list or dict that is resized."""
ARITHMETIC = ("len", "min", "max", "abs", "int", "float", "round", "bool", "Decimal")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)


def variable_name(node: ast.AST) -> str | None:
    """`n` for `n`, and `.n` for `a.n`, `a["n"]` or `a.get("n")`. None for anything else."""
    match node:
        case ast.Name(name):
            return name
        case (
            ast.Attribute(_, name)
            | ast.Subscript(_, ast.Constant(str(name)))
            | ast.Call(ast.Attribute(_, "get"), [ast.Constant(str(name)), *_])
        ):
            return f".{name}"
    return None


def names_in(root: ast.AST) -> set[str]:
    """The `variable_name` of each part that it evaluates, other than the functions it calls."""
    parts = syntax.evaluated(root)
    called = {each.func for each in parts if type(each) is ast.Call}
    return {name for each in parts if each not in called and (name := variable_name(each))}


def statement_names(statement: Statement) -> set[str]:
    return _names(statement.scope)[statement]


@per_scope
def _names(scope: Scope) -> dict[Statement, set[str]]:
    return {each: names_in(each.node) for each in scope.statements}


def operands(test: ast.expr, fresh: set[str]) -> set[str]:
    """The names whose values decide a test, other than through a callee.

    `reply.role == "user"` gives none if `reply` is `fresh`: each pass makes it anew, so it is no
    state of the cycle.
    """
    match test:
        case ast.Compare(ast.Attribute() | ast.Subscript() | ast.Call() as left, [op]) if (
            not isinstance(op, _ORDERINGS) and syntax.dotted_name(left).partition(".")[0] in fresh
        ):
            return set()
        case ast.Call(ast.Name(name), parts) if name in ARITHMETIC:
            return set().union(*(operands(each, fresh) for each in parts))
        case ast.Call(ast.Attribute(inner, "total_seconds" | "timestamp" | "qsize")):
            return operands(inner, fresh)
        case (
            ast.Compare()
            | ast.BoolOp()
            | ast.UnaryOp()
            | ast.BinOp()
            | ast.NamedExpr()
            | ast.IfExp()
        ):
            inside = (each for each in ast.iter_child_nodes(test) if isinstance(each, ast.expr))
            return set().union(*(operands(each, fresh) for each in inside))
    return set(filter(None, [variable_name(test)]))


def fresh_variables(statements: list[Statement]) -> set[str]:
    """The variables that the statements bind to an item or a new value, not to an alias."""
    bindings = (each for statement in statements for each in statement.bindings)
    new = (e for e in bindings if e.selectors or not isinstance(e.value, ast.Name | ast.Attribute))
    return {syntax.dotted_name(each.target) for each in new}


def compared(root: ast.expr) -> set[str]:
    """The names that it compares by size."""
    comparisons = (each for each in syntax.evaluated(root) if type(each) is ast.Compare)
    return set().union(*(names_in(e) for e in comparisons if isinstance(e.ops[0], _ORDERINGS)))


def is_resize(store: Store) -> bool:
    """Whether a store may change a length: any but of an attribute or under a constant key."""
    is_keyed = store.kind in ("item", "default") and store.name is not None
    is_removed = isinstance(store.name, int) and isinstance(store.statement.node, ast.Delete)
    return store.kind != "attribute" and (is_removed or not is_keyed)


def is_initialiser(store: Store) -> bool:
    """`self.n = 0` in `__init__`, which changes no object that existed before."""
    scope = store.statement.scope
    return scope.name == "__init__" and syntax.dotted_name(store.holder) == scope.receiver


def changes(statement: Statement) -> list[Change]:
    return _changes(statement.scope).get(statement, [])


@per_scope
def _changes(scope: Scope) -> dict[Statement, list[Change]]:
    found: defaultdict[Statement, list[Change]] = defaultdict(list)
    for name, bindings in scope.bindings.items():
        for binding in bindings:
            found[binding.statement].append((name, binding.value or binding.target))
    for store in (
        each for own in stores(scope).values() for each in own if not is_initialiser(each)
    ):
        holder = variable_name(store.holder)
        made = scope.home(holder).bindings.get(holder, []) if holder else []
        is_imported = any(each.alias for each in made)
        is_module = any(isinstance(each.statement.node, ast.Import) for each in made)
        if is_resize(store):
            found[store.statement] += [(holder, None)] if holder and not is_module else []
        elif store.name is not None:
            # An attribute of what is imported may be another module's variable.
            names = [f".{store.name}", str(store.name)] if is_imported else [f".{store.name}"]
            found[store.statement] += ((name, store.value or store.node) for name in names)
    return found
