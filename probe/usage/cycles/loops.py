"""What the items of a `for` say of how often it runs."""

import ast

from probe.python.index import Statement
from probe.python.syntax import For, last_name
from probe.usage.calls.graph import CallGraph
from probe.usage.calls.implicit import NEXT
from probe.usage.cycles import iterables, retries, worklists
from probe.usage.cycles.names import changes, variable_name
from probe.usage.cycles.slicing import Slices
from probe.usage.cycles.verdicts import BEYOND_REACH, Judgement
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Instance, constants
from probe.usage.sizes import Sizes

_COUNTS = ("count", "range")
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
    if loop.comprehensions and draws_for_ever(graph, loop):
        return Judgement("unclear", f"`{written}` is a generator that may never end")
    if any(iterables.is_endless(reader, each) for each in values):
        return None
    if (size := Sizes(reader).of(items, At(loop)).number) is not None:
        if size >= BEYOND_REACH:
            return None
        return Judgement("covered", f"it runs over `{written}`", passes=size, is_over_items=True)
    if worklists.is_added_to(graph, loop):
        if worklists.is_refilled(
            Slices(graph, [loop, *loop.within("body")]), str(variable_name(items))
        ):
            return None
        return Judgement("unclear", f"it works through `{written}`, to which it also adds")
    if any(
        isinstance(e, Instance) and reader.classes.method(e, one) for e in values for one in NEXT
    ):
        return Judgement("unclear", f"`{written}` is an iterator that may never end")
    if iterables.may_generate_for_ever(graph, items, At(loop)):
        return Judgement("unclear", f"`{written}` is a generator that may never end")
    is_range = last_name(items) in ("range", "trange")
    reason = f"it runs {'over' if is_range else 'once for each of'} `{written}`"
    return Judgement("covered", reason, is_over_items=True)


def draws_for_ever(graph: CallGraph, statement: Statement) -> bool:
    """Whether it makes a model call for each item of an iterator that has no plain end."""
    sites = [each for each in graph.sites(statement).values() if graph.site_model_call(each)]
    for site in sites:
        is_once = any(last_name(each) in ("next", "anext") for each in statement.calls)
        if (last_name(site.node) in NEXT and not is_once) or site.names == ["iter"]:
            return True
    clauses = (each for one in statement.comprehensions if sites for each in one.generators)
    values = (each for one in clauses for each in graph.reader.value(one.iter, At(statement)))
    return any(iterables.is_endless(graph.reader, each) for each in values)


def is_never_empty(reader: Evaluator, loop: Statement) -> bool:
    match _items(loop):
        case ast.Call(called, [*firsts, last]) if last_name(called) == "range" and not firsts[1:]:
            given = [constants(reader.value(each, At(loop))) or [None] for each in (*firsts, last)]
            is_known = all(type(each) is int for one in given for each in one)
            return is_known and min(given[-1]) > (max(given[0]) if firsts else 0)
        case ast.List([first, *_]) | ast.Tuple([first, *_]):
            return not isinstance(first, ast.Starred)
    return False


def waits_for_items(reader: Evaluator, loop: Statement) -> bool:
    """As `for line in sys.stdin` does."""
    return any(map(iterables.is_events, reader.by_type.value(_items(loop), At(loop))))


def counter_of(loop: Statement) -> ast.expr | None:
    """The variable that a `for` counts its passes in, unless its body stores into that too."""
    rebound = {name for each in loop.within("body") for name, _ in changes(each)}
    match loop.node:
        case ast.For(ast.Tuple([target, _]), ast.Call(ast.Name("enumerate"))):
            return None if variable_name(target) in rebound else target
        case ast.For(ast.Name(name) as target, ast.Call(_, [] | [_]) as items):
            return target if last_name(items) in _COUNTS and name not in rebound else None
    return None
