"""What the items of a `for` say of how often it runs."""

import ast

from probe.python.calls import bind, positional
from probe.python.index import Statement
from probe.python.stores import stores
from probe.python.syntax import For, dotted_name, last_name
from probe.usage.calls.graph import CallGraph
from probe.usage.calls.implicit import NEXT
from probe.usage.calls.libraries import lists
from probe.usage.cycles import retries, worklists
from probe.usage.cycles.effects import variable_name
from probe.usage.cycles.slicing import Slices
from probe.usage.cycles.verdicts import BEYOND_REACH, Judgement
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, External, Function, Instance, Value, constants
from probe.usage.sizes import Sizes

_WRAPPERS = {"enumerate", "tqdm", "reversed", "list", "sorted", "track"}


def _items(loop: Statement) -> ast.expr:
    assert isinstance(loop.node, For)
    items = loop.node.iter
    while isinstance(items, ast.Call) and last_name(items) in _WRAPPERS and items.args:
        items = items.args[0]
    return items


def by_items(graph: CallGraph, loop: Statement) -> Judgement | None:
    """None where the items never end, and so the body decides."""
    reader, items = graph.reader, _items(loop)
    values, written = reader.value(items, At(loop)), loop.scope.file.excerpt(items)
    if retrier := retries.among(reader, values):
        return retrier
    if any(map(_is_endless, values)):
        return None
    if (size := Sizes(reader).of(items, At(loop)).number) is not None:
        if size >= BEYOND_REACH:
            return None
        return Judgement("covered", f"it runs over `{written}`", passes=size)
    if _is_added_to(graph, loop, items):
        if worklists.is_refilled(
            Slices(graph, [loop, *loop.within("body")]), str(variable_name(items))
        ):
            return None
        return Judgement("unclear", f"it works through `{written}`, to which it also adds")
    if any(
        isinstance(e, Instance) and reader.classes.method(e, one) for e in values for one in NEXT
    ):
        return Judgement("unclear", f"`{written}` is an iterator that may never end")
    if loop.comprehensions and draws_for_ever(graph, loop):
        return Judgement("unclear", f"`{written}` is a generator that may never end")
    called = reader.value(items.func, At(loop)) if isinstance(items, ast.Call) else ()
    if any(map(_may_never_end, called)):
        return Judgement("unclear", f"`{written}` is a generator that may never end")
    is_range = last_name(items) in ("range", "trange")
    return Judgement("covered", f"it runs {'over' if is_range else 'once for each of'} `{written}`")


def is_over_items(graph: CallGraph, loop: Statement) -> bool:
    """Whether it is the number of its items that ends it."""
    if not isinstance(loop.node, For):
        return False
    is_retry = retries.among(graph.reader, graph.reader.value(_items(loop), At(loop)))
    return not is_retry and by_items(graph, loop) is not None


def _is_added_to(graph: CallGraph, loop: Statement, items: ast.expr) -> bool:
    """By the body, or by a function that it calls. A copy, as `list(todo)`, does not grow."""
    assert isinstance(loop.node, For)
    if not variable_name(items) or last_name(loop.node.iter) in ("list", "sorted"):
        return False
    name, body = dotted_name(items), list(loop.within())
    places = [(statement, name) for statement in body]
    for run in (e for one in body for site in graph.sites(one).values() for e in site.runs):
        assert run.call
        scope = run.function.scope
        given = bind(run.call.given, positional(scope, is_bound=bool(run.function.receiver)))
        names = [key for key, each in given.named.items() if dotted_name(each) == name]
        is_shared = "." in name or scope.home(name) is loop.scope.home(name)
        places += ((e, one) for e in scope.statements for one in (*names, *[name] * is_shared))
    return any(
        store.kind in ("add", "extend") and dotted_name(store.holder) == held
        for statement, held in places
        for store in stores(statement.scope).get(statement, ())
    )


def draws_for_ever(graph: CallGraph, statement: Statement) -> bool:
    """Whether it makes a model call for each item of an iterator that has no plain end."""
    sites = [each for each in graph.sites(statement).values() if graph.site_model_call(each)]
    for site in sites:
        is_once = any(last_name(each) in ("next", "anext") for each in statement.calls)
        if (last_name(site.node) in NEXT and not is_once) or site.names == ["iter"]:
            return True
    clauses = (each for one in statement.comprehensions if sites for each in one.generators)
    return any(
        _is_endless(e) for one in clauses for e in graph.reader.value(one.iter, At(statement))
    )


def is_never_empty(reader: Evaluator, loop: Statement) -> bool:
    match _items(loop):
        case ast.Call(called, [*firsts, last]) if last_name(called) == "range" and not firsts[1:]:
            given = [constants(reader.value(each, At(loop))) or [None] for each in (*firsts, last)]
            is_known = all(type(each) is int for one in given for each in one)
            return is_known and min(given[-1]) > (max(given[0]) if firsts else 0)
        case ast.List([first, *_]) | ast.Tuple([first, *_]):
            return not isinstance(first, ast.Starred)
    return False


def _is_endless(items: Value) -> bool:
    """`count()`, `repeat(x)`, `iter(f, end)`, and a stream of events."""
    if not isinstance(items, External):
        return False
    given = len(items.call.given.args) + len(items.call.given.keywords) if items.call else 0
    is_repeated = (items.name, given) in (("itertools.repeat()", 1), ("iter()", 2))
    return is_repeated or _is_events(items) or lists("endless", items.name)


def _is_events(items: Value) -> bool:
    return isinstance(items, External) and lists("waits", items.name, items.name.removesuffix("()"))


def waits_for_items(reader: Evaluator, loop: Statement) -> bool:
    """As `for line in sys.stdin` does."""
    return any(map(_is_events, reader.by_type.value(_items(loop), At(loop))))


def _may_never_end(function: Value) -> bool:
    loops = function.scope.statements if isinstance(function, Function) else ()
    return any(
        isinstance(each.node, ast.While)
        and isinstance(each.node.test, ast.Constant)
        and not any(isinstance(e.node, ast.Break | ast.Return | ast.Raise) for e in each.within())
        for each in loops
    )


def counter_of(loop: Statement) -> ast.expr | None:
    """The variable that a `for` counts its passes in."""
    match loop.node:
        case ast.For(ast.Tuple([target, _]), ast.Call(ast.Name("enumerate"))):
            return target
        case ast.For(ast.Name() as target, ast.Call(_, [] | [_]) as items):
            return target if last_name(items) in ("count", "range") else None
    return None
