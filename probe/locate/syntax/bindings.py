"""Questions about syntax alone: what a statement binds, and what runs in which scope."""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import TypeVar

Position = tuple[int, int]
FunctionNode = ast.FunctionDef | ast.AsyncFunctionDef
STAR = "*"
DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_Node = TypeVar("_Node", bound=ast.AST)
_Answer = TypeVar("_Answer")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_TARGETS = (ast.Tuple, ast.List, ast.Starred)


def per_node(question: Callable[[_Node], _Answer]) -> Callable[[_Node], _Answer]:
    """Keeps the answer on the node, so that it lasts as long as the file stays parsed."""
    key = f"{question.__module__}.{question.__name__}"

    @wraps(question)
    def remembered(node: _Node) -> _Answer:
        if key not in node.__dict__:
            node.__dict__[key] = question(node)
        answer: _Answer = node.__dict__[key]
        return answer

    return remembered


def start(node: ast.stmt | ast.expr) -> Position:
    return node.lineno, node.col_offset


def end(node: ast.stmt | ast.expr) -> Position:
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def bound_by(statement: ast.stmt, *, walrus: bool = True) -> frozenset[str]:
    """The names that a statement binds or deletes in its own scope; STAR for a star import."""
    match statement:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.ClassDef():
            return frozenset([statement.name])
        case ast.Import() | ast.ImportFrom():
            return frozenset(map(imported_as, statement.names))
        case ast.AnnAssign(value=None):
            return frozenset()
        case ast.Assign(targets=[ast.Name(id=name)]) if not walrus:
            return frozenset([name])
        case ast.AnnAssign(target=ast.Name(id=name)) if not walrus:
            return frozenset([name])
        case ast.Expr() if not walrus:
            return frozenset()
    return frozenset(_bound_within(statement, walrus))


def _bound_within(statement: ast.stmt, walrus: bool) -> Iterator[str]:
    pending = list(ast.iter_child_nodes(statement))
    while pending:
        node = pending.pop()
        match node:
            case ast.stmt():
                yield from bound_by(node, walrus=walrus)
                continue
            case ast.Lambda() | ast.comprehension():
                pending += getattr(node, "ifs", [])
                continue
            case ast.Name(ctx=ast.Store() | ast.Del()):
                yield node.id
            case ast.ExceptHandler() | ast.MatchAs() | ast.MatchStar() if node.name:
                yield node.name
            case ast.MatchMapping(rest=str(rest)):
                yield rest
            case ast.expr() if not (walrus or isinstance(node, _TARGETS)):
                continue
        pending += ast.iter_child_nodes(node)


def imported_as(alias: ast.alias) -> str:
    return alias.asname or alias.name.partition(".")[0]


@per_node
def blocks(statement: ast.stmt) -> list[list[ast.stmt]]:
    """The blocks of a compound statement that run in the scope around it."""
    if isinstance(statement, DEFINITIONS):
        return []
    clauses = [*getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    found = [getattr(statement, "body", []), *(clause.body for clause in clauses)]
    found += [getattr(statement, "orelse", []), getattr(statement, "finalbody", [])]
    return [block for block in found if block]


def statements(block: Iterable[ast.stmt]) -> Iterator[ast.stmt]:
    """Every statement of a scope, those inside compound statements too, in source order."""
    for statement in block:
        yield statement
        for inner in blocks(statement):
            yield from statements(inner)


def without_docstring(block: list[ast.stmt]) -> list[ast.stmt]:
    match block:
        case [ast.Expr(ast.Constant(str())), *rest]:
            return rest
    return block


def run_at_once(block: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """Every node that runs when the block does, which leaves out the bodies of functions."""
    pending = list(block)
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, _FUNCTIONS):
            defaults = filter(None, [*node.args.defaults, *node.args.kw_defaults])
            pending += [*defaults, *getattr(node, "decorator_list", ())]
        elif isinstance(node, ast.AnnAssign):
            pending += filter(None, [node.target, node.value])
        elif not isinstance(node, ast.Name | ast.Constant | ast.alias):
            pending += ast.iter_child_nodes(node)


@per_node
def in_head(statement: ast.stmt) -> list[ast.expr]:
    """A statement's calls and targets, without those of its blocks, its own targets last."""
    found: list[ast.expr] = []
    is_bare = isinstance(statement, ast.AnnAssign) and statement.value is None
    pending = [] if is_bare else list(ast.iter_child_nodes(statement))
    pending.sort(key=lambda node: node is getattr(statement, "value", None))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.stmt | ast.Name | ast.Constant | ast.expr_context):
            continue
        is_target = isinstance(getattr(node, "ctx", None), ast.Store | ast.Del)
        if isinstance(node, ast.expr) and (is_target or isinstance(node, ast.Call)):
            found.append(node)
        if node is not getattr(statement, "annotation", None):
            pending += ast.iter_child_nodes(node)
    return found


def assigned(statement: ast.stmt) -> tuple[list[ast.expr], ast.expr | None]:
    """The targets and the value of a plain or annotated assignment."""
    if isinstance(statement, ast.Assign):
        return statement.targets, statement.value
    if isinstance(statement, ast.AnnAssign) and statement.value:
        return [statement.target], statement.value
    return [], None


def parameters(node: FunctionNode | ast.Lambda) -> list[tuple[ast.arg, ast.expr | None]]:
    """Each named parameter with its default."""
    spec = node.args
    positional = [*spec.posonlyargs, *spec.args]
    defaults = [*[None] * (len(positional) - len(spec.defaults)), *spec.defaults]
    return [
        *zip(positional, defaults, strict=True),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    ]


def positional_names(node: FunctionNode) -> list[str]:
    return [arg.arg for arg in (*node.args.posonlyargs, *node.args.args)]


def parents(nodes: Iterable[ast.AST]) -> dict[ast.AST, ast.AST]:
    return {child: node for node in nodes for child in ast.iter_child_nodes(node)}


def is_name(node: ast.AST | None, name: str) -> bool:
    return isinstance(node, ast.Name) and node.id == name


def is_text(node: ast.AST | None, text: str) -> bool:
    return isinstance(node, ast.Constant) and node.value == text


def last_name(node: ast.AST) -> str:
    """`c` for `a.b.c`, `a.b.c(...)` and `a.b.c[...]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((given.value for given in call.keywords if given.arg == name), None)


def holds_on_import(test: ast.expr) -> bool | None:
    """What a test for being run as a script, or in a browser, gives on an ordinary import."""
    match test:
        case ast.UnaryOp(op=ast.Not()):
            inner = holds_on_import(test.operand)
            return None if inner is None else not inner
        case ast.BoolOp():
            settles, parts = isinstance(test.op, ast.Or), set(map(holds_on_import, test.values))
            return settles if settles in parts else None if None in parts else not settles
        case ast.Compare(ast.Attribute(attr="platform"), [ast.Eq()], [ast.Constant("emscripten")]):
            return False
        case ast.Compare(left=left, ops=[op], comparators=[right]):
            other = right if is_name(left, "__name__") else left
            if (other is right or is_name(right, "__name__")) and all(
                isinstance(each, ast.Constant) and each.value in ("__main__", "__mp_main__")
                for each in getattr(other, "elts", [other])
            ):
                return {ast.Eq: False, ast.NotEq: True, ast.In: False, ast.NotIn: True}.get(
                    type(op)
                )
    return None


def on_import(block: list[ast.stmt]) -> Iterator[ast.stmt]:
    """A module's statements, with each such test replaced by the branch that runs."""
    for each in block:
        taken = holds_on_import(each.test) if isinstance(each, ast.If) else None
        if isinstance(each, ast.If) and taken is not None:
            yield from on_import(each.body if taken else each.orelse)
        else:
            yield each


def run_on_import(tree: ast.Module) -> Iterator[tuple[ast.AST, ast.stmt]]:
    """What runs when a module is imported, with the bodies of its own functions that it calls.

    Each node comes with the top-level statement that sets it off.
    """
    # A name that is defined twice could mean either.
    bodies: dict[str, list[list[ast.stmt]]] = {}
    for each in statements(tree.body):
        if isinstance(each, FunctionNode):
            bodies.setdefault(each.name, []).append(each.body)
        elif isinstance(each, ast.ClassDef):
            methods = (part for part in each.body if isinstance(part, FunctionNode))
            bodies.setdefault(each.name, []).extend(m.body for m in methods if m.name == "__init__")
    for statement in on_import(tree.body):
        pending, called = [[statement]], set[str]()
        while pending:
            for node in run_at_once(pending.pop()):
                yield node, statement
                callees = (
                    [node.func]
                    if isinstance(node, ast.Call)
                    else getattr(node, "decorator_list", [])
                )
                for name in {each.id for each in callees if isinstance(each, ast.Name)} - called:
                    called.add(name)
                    pending += bodies.get(name, [])
