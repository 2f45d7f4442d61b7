"""What the items of a `for` say of how often it runs."""

import ast
import math

from probe.python.calls import bind, positional
from probe.python.index import Statement
from probe.python.stores import stores
from probe.python.syntax import For, dotted_name, last_name
from probe.usage.calls.graph import CallGraph
from probe.usage.calls.implicit import NEXT
from probe.usage.calls.libraries import lists
from probe.usage.cycles import retries
from probe.usage.cycles.effects import name_of
from probe.usage.cycles.verdicts import BEYOND_REACH, Judgement
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Display, External, Function, Instance, Value, constants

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
    if retrier := next(filter(None, (retries.judge(reader, each) for each in values)), None):
        return retrier
    if any(map(_is_endless, values)):
        return None
    if sizes := _sizes(reader, loop):
        if max(sizes) >= BEYOND_REACH:
            return None
        return Judgement("covered", f"it runs over `{written}`", passes=max(sizes))
    if _is_added_to(graph, loop, items):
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


def _is_added_to(graph: CallGraph, loop: Statement, items: ast.expr) -> bool:
    """By the body, or by a function that it calls. A copy, as `list(todo)`, does not grow."""
    assert isinstance(loop.node, For)
    if not name_of(items) or last_name(loop.node.iter) in ("list", "sorted"):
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
    sites = [each for each in graph.sites(statement).values() if graph.model_call_at(each)]
    for site in sites:
        is_once = any(last_name(each) in ("next", "anext") for each in statement.calls)
        if (last_name(site.node) in NEXT and not is_once) or site.names == ["iter"]:
            return True
    clauses = (each for one in statement.comprehensions if sites for each in one.generators)
    return any(
        _is_endless(e) for one in clauses for e in graph.reader.value(one.iter, At(statement))
    )


def is_never_empty(reader: Evaluator, loop: Statement) -> bool:
    return min(_sizes(reader, loop), default=0) > 0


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


def _sizes(reader: Evaluator, loop: Statement) -> list[int]:
    """Each number of items that it may have. Empty where that is not known."""
    items, at = _items(loop), At(loop)
    if isinstance(items, ast.Call) and last_name(items) in ("range", "trange"):
        given = [constants(reader.value(each, at)) or [None] for each in items.args]
        if not 0 < len(given) <= 3 or not all(type(e) is int for one in given for e in one):
            return []
        first, last, steps = [[0], *given, [1]] if len(given) == 1 else [*given, [1]][:3]
        spans = ((end - start) / step for start in first for end in last for step in steps if step)
        return [max(math.ceil(each), 0) for each in spans]
    sizes = [_size(each, items) for each in reader.value(items, at)]
    return [] if None in sizes else [each for each in sizes if each is not None]


def _size(value: Value, written: ast.expr) -> int | None:
    """A list under a name may have grown since it was written."""
    match value:
        case Display(ast.Tuple(parts) | ast.List(parts) as node) if (
            node is written or type(node) is ast.Tuple
        ):
            return None if any(isinstance(each, ast.Starred) for each in parts) else len(parts)
    return None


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
