"""The code that enforces a setting, as hashes that are free of layout, comments and wording.

It is a search by name, and follows no value. So it can raise a doubt about a sentence, and says
nothing of what the code does.
"""

import ast
import hashlib
import re
from collections.abc import Iterator, Sequence
from copy import deepcopy

from probe import limits
from probe.locate.engine.texts import texts
from probe.locate.engine.world import SourceTree
from probe.locate.syntax import bindings, grep
from probe.locate.syntax.outcomes import NeedsDependency
from probe.locate.syntax.source import Source
from probe.model.enforcement import Enforcer, EnforcerSearch

_TESTS = re.compile(r"(^|/)tests?/")


def enforcers(
    search: EnforcerSearch, trees: Sequence[SourceTree], searched: Sequence[str]
) -> list[Enforcer]:
    """`searched` are the modules that no dependency turned out to hold."""
    # A private attribute often holds what its constructor was given.
    names = "|".join(f"_*{re.escape(name)}" for name in search.names)
    found = []
    for tree, path in _files(search, trees, searched):
        content = texts.of_file(tree, path).content
        if any(name.encode() in content for name in search.names):
            source = Source(path, content)
            found += [_enforcer(read, source) for read in grep.reads(source.written, names)]
    return found


def _files(
    search: EnforcerSearch, trees: Sequence[SourceTree], searched: Sequence[str]
) -> Iterator[tuple[SourceTree, str]]:
    if not search.modules:
        paths = (path for path in trees[0].paths if path.endswith(".py"))
        yield from ((trees[0], path) for path in sorted(paths) if not _TESTS.search(path))
    for module in search.modules:
        top = module.partition(".")[0]
        if module not in searched and not any(_paths_in(top, tree) for tree in trees):
            raise NeedsDependency(module)
        yield from ((tree, path) for tree in trees for path in _paths_in(module, tree))


def _paths_in(module: str, tree: SourceTree) -> list[str]:
    stem = module.replace(".", "/")
    inside = (path for path in tree.paths if path.startswith((f"{stem}/", f"{stem}.")))
    return sorted(path for path in inside if path.endswith(".py"))


def _enforcer(read: grep.NameRead, source: Source) -> Enforcer:
    around = source.statements_at(read.line)
    scope = ".".join(each.name for each in around if isinstance(each, bindings.DEFINITIONS))
    functions = [each for each in around if isinstance(each, bindings.FunctionNode)]
    if read.is_handed_on or not functions:
        return Enforcer(source.path, read.line, scope, "handed on")
    code: ast.stmt = functions[-1]
    # A long function changes in most releases, mostly for other reasons. Of that, only the
    # statement counts, with its body if it is an `if` or a loop.
    if _size(code) > limits.ENFORCING_STATEMENTS:
        code = next((each for each in around if each.lineno == read.line), around[-1])
    bare = _Bare().visit(ast.Module([deepcopy(code)], []))
    digest = hashlib.sha256(ast.dump(bare).encode()).hexdigest()[:16]
    return Enforcer(source.path, read.line, scope, digest)


def _size(code: ast.stmt) -> int:
    statements = (node for node in ast.walk(code) if isinstance(node, ast.stmt))
    return sum(not _is_docstring(each) for each in statements)


def _is_docstring(node: ast.stmt) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


class _Bare(ast.NodeTransformer):
    """Leaves out what cannot change a run: types, docstrings, and the wording of messages.

    The signature goes too. A default there is a reading of its own.
    """

    def visit_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef) -> ast.AST:
        node.args, node.returns = ast.arguments([], [], None, [], [], None, []), None
        return self.generic_visit(node)

    visit_AsyncFunctionDef = visit_FunctionDef

    def visit_AnnAssign(self, node: ast.AnnAssign) -> ast.AST | None:
        return node.value and self.generic_visit(ast.Assign([node.target], node.value))

    def visit_Expr(self, node: ast.Expr) -> ast.AST | None:
        return None if _is_docstring(node) else self.generic_visit(node)

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.AST:
        return ast.Constant("")

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        is_message = isinstance(node.value, str) and " " in node.value
        return ast.Constant("" if is_message else node.value)
