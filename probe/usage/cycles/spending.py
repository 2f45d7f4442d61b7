"""Whether an amount is what a model call has cost, in tokens or money, and so more than nothing."""

import ast
from collections.abc import Iterator

from probe import limits
from probe.python.calls import bind
from probe.python.index import Statement
from probe.python.syntax import For, dotted_name, spelling
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles.names import changes, variable_name
from probe.usage.libraries import lists

Source = tuple[ast.expr, Statement]


def is_cost(graph: CallGraph, amount: ast.expr, at: Statement) -> bool:
    """It is computed from the usage that a reply reports, or from a library's price for one."""
    pending = [(amount, at)]
    for node, statement in pending:
        site = graph.sites(statement).get(node)
        if lists("spending", _written(node), *(site.names if site else ())):
            return True
        if len(pending) < limits.SCAN_STEPS:
            pending += (e for e in _sources(graph, node, statement) if e not in pending)
    return False


def is_unreported(reading: Statement) -> bool:
    """Whether it reads a stream that tells its usage only when asked, and was not asked."""
    for loop in (each.node for each in reading.around if isinstance(each.node, For)):
        made = reading.scope.bindings.get(dotted_name(loop.iter), ())
        sources = (loop.iter, *(each.value for each in made if each.value))
        for call in (e for one in sources for e in ast.walk(one) if isinstance(e, ast.Call)):
            may_ask = any(each.arg in (None, "stream_options") for each in call.keywords)
            if lists("silent_streams", dotted_name(call.func)) and not may_ask:
                return True
    return False


def _written(node: ast.expr) -> str:
    match node:
        case ast.Call(ast.Attribute(inner, "get"), [key, *_]) | ast.Call(
            ast.Name("getattr"), [inner, key, *_]
        ):
            return f"{_written(inner)}.{spelling(key)}"
    return dotted_name(node)


def _sources(graph: CallGraph, node: ast.expr, at: Statement) -> Iterator[Source]:
    site, name = graph.sites(at).get(node), variable_name(node)
    if isinstance(node, ast.Name):
        home = at.scope.home(node.id)
        yield from ((e.value, e.statement) for e in home.bindings.get(node.id, ()) if e.value)
        for run in graph.reader.calls.callers(home) if node.id in home.parameters else ():
            if run.call and (given := bind(run.call.given, run.positional).named.get(node.id)):
                yield given, run.call.at.statement
    elif site and site.runs:
        inside = (each for run in site.runs for each in run.function.scope.statements)
        returns = ((e.node.value, e) for e in inside if isinstance(e.node, ast.Return))
        yield from ((value, statement) for value, statement in returns if value)
    elif name:
        # A field travels in messages and errors, so any object's counts. Its name spares a search.
        holders = graph.reader.project.search(name[1:]) if lists("likely_costs", name) else ()
        yield from ((value, each) for each in holders for value in _given(name, each))
    elif not _may_be_nothing(node):
        parts = node.args if isinstance(node, ast.Call) else ast.iter_child_nodes(node)
        yield from ((each, at) for each in parts if isinstance(each, ast.expr))


def _may_be_nothing(node: ast.expr) -> bool:
    match node:
        case ast.BinOp(left, ast.Mult(), right):
            return _may_be_nothing(left) or _may_be_nothing(right)
        case ast.Call(ast.Attribute(_, "get"), [key, ast.Constant(0)]):
            # A price that a table may lack.
            return not isinstance(key, ast.Constant)
    is_less = isinstance(node, ast.BinOp) and isinstance(node.op, ast.FloorDiv | ast.Mod)
    return is_less or isinstance(node, ast.Compare) or dotted_name(node) == "len()"


def _given(field: str, statement: Statement) -> Iterator[ast.expr]:
    yield from (value for name, value in changes(statement) if value and name == field)
    for node in statement.nodes:
        if isinstance(node, ast.keyword) and node.arg == field[1:]:
            yield node.value
        elif isinstance(node, ast.Dict):
            pairs = zip(node.keys, node.values, strict=True)
            yield from (value for key, value in pairs if key and spelling(key) == field[1:])
