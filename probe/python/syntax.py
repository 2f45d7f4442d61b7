"""Questions that a piece of syntax answers alone."""

import ast

FunctionDef = ast.FunctionDef | ast.AsyncFunctionDef
Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
For = ast.For | ast.AsyncFor
Loop = ast.For | ast.AsyncFor | ast.While
With = ast.With | ast.AsyncWith
Try = ast.Try | ast.TryStar
Comprehension = ast.ListComp | ast.SetComp | ast.DictComp | ast.GeneratorExp
Clause = ast.stmt | ast.ExceptHandler | ast.match_case
"""A statement, or a clause of one that has a head of its own."""
Position = tuple[int, int]

_BLOCKS = ("body", "handlers", "cases", "orelse", "finalbody")
# Leaving out the fields that hold no code to run makes a walk three times as fast.
_NOT_RUN = {
    "annotation", "arg", "args", "attr", "conversion", "ctx", "id", "is_async", "kwd_attrs",
    "name", "op", "ops", "rest", "returns", "simple", "str", "type_comment", "type_params",
}  # fmt: skip
_LEAVES = (ast.Constant, ast.MatchSingleton, ast.Global, ast.Nonlocal, ast.Import, ast.ImportFrom)


def _run_fields(kind: type[ast.AST]) -> tuple[str, ...]:
    if kind in (ast.Call, ast.arguments):
        return ("func", "args", "keywords") if kind is ast.Call else ("defaults", "kw_defaults")
    if kind in (ast.Lambda, ast.FunctionDef, ast.AsyncFunctionDef):
        return ("args",) if kind is ast.Lambda else ("decorator_list", "args")
    skipped = {*_NOT_RUN, *(_BLOCKS if issubclass(kind, Clause) else ())}
    return () if kind in _LEAVES else tuple(each for each in kind._fields if each not in skipped)


_KINDS = [e for e in vars(ast).values() if isinstance(e, type) and issubclass(e, ast.AST)]
_RUN_FIELDS = {kind: _run_fields(kind) for kind in _KINDS}
_SPELLING_FIELDS = {
    ast.Name: "id",
    ast.Attribute: "attr",
    ast.keyword: "arg",
    ast.Constant: "value",
}
_BLOCK_FIELDS = {kind: [each for each in _BLOCKS if each in kind._fields] for kind in _KINDS}


def evaluated(root: ast.AST) -> list[ast.AST]:
    """The node and all that runs with it: no block, annotation or lambda's body. Outer first."""
    found = [root]
    for node in found:
        for name in _RUN_FIELDS.get(type(node), ()):
            child = getattr(node, name)
            if type(child) is list:
                found += filter(None, child)
            elif child is not None:
                found.append(child)
    return found


def blocks(clause: Clause) -> dict[str, list[Clause]]:
    """By field, in source order. A definition's body is another scope, and is left out."""
    if isinstance(clause, Definition):
        return {}
    return {name: getattr(clause, name) for name in _BLOCK_FIELDS[type(clause)]}


def start(node: ast.expr | ast.pattern | Clause) -> Position:
    """A definition starts at its first decorator."""
    if isinstance(node, ast.match_case):
        return start(node.pattern)
    if isinstance(node, Definition) and node.decorator_list:
        return start(node.decorator_list[0])
    return node.lineno, node.col_offset


def end(node: ast.expr | ast.pattern | Clause) -> Position:
    if isinstance(node, ast.match_case):
        return end(node.body[-1])
    return node.end_lineno or node.lineno, node.end_col_offset or 0


def last_name(node: ast.AST | None) -> str:
    """`c` for `c`, `a.b.c`, `a.b.c(...)` and `a.b.c[...]`."""
    if type(node) is ast.Name:
        return node.id
    if type(node) is ast.Attribute:
        return node.attr
    if type(node) is ast.Call:
        return last_name(node.func)
    return last_name(node.value) if type(node) is ast.Subscript else ""


def spelling(node: ast.AST) -> str:
    """The word that a node itself holds, as a name, an attribute, a keyword or a string."""
    field = _SPELLING_FIELDS.get(type(node))
    return word if field and isinstance(word := getattr(node, field), str) else ""


def dotted_name(node: ast.AST) -> str:
    """A chain of names and calls without its arguments, such as `Client().chat.create`."""
    if type(node) is ast.Name:
        return node.id
    if type(node) is ast.Attribute:
        return f"{dotted_name(node.value)}.{node.attr}"
    match node:
        case ast.Call(inner):
            return f"{dotted_name(inner)}()"
        case ast.Await(inner):
            return dotted_name(inner)
        case ast.Subscript(inner, ast.Constant(str() | int() as key)):
            return f"{dotted_name(inner)}.{key}"
    return "?"


def keyword(call: ast.Call, name: str) -> ast.expr | None:
    return next((given.value for given in call.keywords if given.arg == name), None)


def without_docstring(block: list[ast.stmt]) -> list[ast.stmt]:
    match block:
        case [ast.Expr(ast.Constant(str())), *rest]:
            return rest
    return block
