"""The code that enforces a setting, as hashes that are free of layout, comments and wording.

It is a search by name, and follows no value. So it can raise a doubt about a sentence, and says
nothing of what the code does.
"""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache

from probe import limits
from probe.locate.engine.outcomes import NeedsDependency, Unresolved
from probe.locate.engine.sources import Sources, SourceTree
from probe.locate.queries import grep
from probe.locate.queries.digest import digest, does_nothing, shape
from probe.model.enforcement import Enforcer, EnforcerSearch
from probe.python.index import File, Statement
from probe.python.source import Unreadable

_TESTS = re.compile(r"(^|/)tests?/")


def enforcers(
    search: EnforcerSearch, trees: Sequence[SourceTree], sources: Sources, searched: Sequence[str]
) -> list[Enforcer]:
    """`searched` are the modules that no dependency turned out to hold."""
    # A private attribute often holds what its constructor was given.
    names = "|".join(f"_*{re.escape(name)}" for name in search.names)

    @cache
    def mentioning(tree: SourceTree, top: str) -> set[str]:
        return {each.path for name in search.names for each in sources.mentioning(tree, top, name)}

    found = []
    for tree, path in _files(search, trees, searched):
        try:
            if path in mentioning(tree, path.partition("/")[0].removesuffix(".py")):
                file = sources.get(path, tree.read(path))
                found += [_enforcer(read, file) for read in grep.reads(file.text, names)]
        except Unreadable as error:
            raise Unresolved(f"{path} {error}") from error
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


def _enforcer(read: grep.NameRead, file: File) -> Enforcer:
    found = list(file.scope.on_line(read.line))
    starting = (each for each in found if each.line == read.line)
    statement = next(starting, found[-1])
    around: list[Statement] = []
    scope = statement.scope
    while scope.definition:
        around += [scope.definition] if scope.name != "lambda" else []
        scope = scope.definition.scope
    name = ".".join(each.defined.name for each in reversed(around) if each.defined)
    function = next((e.defined for e in around if e.defined and e.defined.is_function), None)
    if read.is_handed_on or not function:
        return Enforcer(file.path, read.line, name, "handed on")
    # A long function changes in most releases, mostly for other reasons. Of that, only the
    # statement counts, with its body if it is an `if` or a loop.
    nodes = (each for each in ast.walk(function.node) if isinstance(each, ast.stmt))
    size = sum(not does_nothing(each) for each in nodes)
    code = statement.node if size > limits.ENFORCING_STATEMENTS else function.node
    return Enforcer(file.path, read.line, name, digest(shape(code, _without_wording)))


def _without_wording(node: ast.AST) -> object:
    """A message cannot change a run. The signature goes too: a default is a reading of its own."""
    match node:
        case ast.JoinedStr() | ast.arguments():
            return ""
        case ast.Constant(str(text)) if " " in text:
            return ""
    return None
