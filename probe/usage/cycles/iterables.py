"""Whether what a `for` runs over may never run out: it has no end, or the loop adds to it."""

import ast
from collections.abc import Iterator

from probe.python.calls import bind, components
from probe.python.conditions import conditions
from probe.python.index import Scope, Statement, is_generator
from probe.python.stores import Store, stores
from probe.python.syntax import For, Loop, dotted_name, last_name
from probe.usage.calls.graph import CallGraph
from probe.usage.calls.libraries import lists
from probe.usage.cycles import escapes
from probe.usage.cycles.names import changes, names_in, variable_name
from probe.usage.cycles.slicing import Slices
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Display, External, Instance, Value

_JUMPS = (ast.Break, ast.Return, ast.Raise)


def is_endless(reader: Evaluator, items: Value, within: tuple[Value, ...] = ()) -> bool:
    """`count()`, `repeat(x)`, `iter(f, end)`, a stream of events, and what passes those on."""
    if not isinstance(items, External):
        return False
    given = len(items.call.given.args) + len(items.call.given.keywords) if items.call else 0
    is_repeated = (items.name, given) in (("itertools.repeat()", 1), ("iter()", 2))
    if is_repeated or is_events(items) or lists("endless", items.name):
        return True
    if not (items.call and given and items not in within and lists("lazy", items.name)):
        return False
    sources = (reader.value(each, items.call.at) for each in items.call.given.args)
    endless = [any(is_endless(reader, e, (*within, items)) for e in each) for each in sources]
    return all(endless) if items.name == "zip()" else any(endless)


def is_events(items: Value) -> bool:
    return isinstance(items, External) and lists("waits", items.name, items.name.removesuffix("()"))


def may_generate_for_ever(graph: CallGraph, items: ast.expr, at: At) -> bool:
    """Whether the items may come from a generator of the project's that nothing is seen to end."""
    reader = graph.reader
    pending = _generators(reader, items, at)
    for generator in pending:
        for statement in generator.statements:
            drawn = [each.value for each in statement.nodes if isinstance(each, ast.YieldFrom)]
            yields = drawn or any(isinstance(each, ast.Yield) for each in statement.nodes)
            around = statement.around if yields else ()
            held = (each for each in around if isinstance(each.node, Loop))
            loops = [each.node for each in held if not _can_run_out(graph, each)]
            if any(isinstance(each, ast.While) for each in loops):
                return True
            for source in (*drawn, *(each.iter for each in loops if isinstance(each, For))):
                values = reader.value(source, At(statement))
                if any(is_endless(reader, each) and not is_events(each) for each in values):
                    return True
                inner = _generators(reader, source, At(statement))
                pending += (each for each in inner if each not in pending)
    return False


def _generators(reader: Evaluator, items: ast.expr, at: At) -> list[Scope]:
    """Those that it is a call of, here or where its variable is set, and its `__iter__`."""
    made = at.scope.bindings.get(items.id, ()) if isinstance(items, ast.Name) else ()
    sources = [(items, at), *((e.value, At(e.statement)) for e in made if not e.selectors)]
    calls = ((node, where) for node, where in sources if isinstance(node, ast.Call))
    called = (run.function.scope for each in calls for run in reader.calls.activations(*each))
    objects = (each for each in reader.value(items, at) if isinstance(each, Instance))
    methods = (reader.classes.method(e, one) for e in objects for one in ("__iter__", "__aiter__"))
    return list(filter(is_generator, (*called, *filter(None, methods))))


def _can_run_out(graph: CallGraph, loop: Statement) -> bool:
    """Whether it ends by something that it changes itself, as a cursor or a count."""
    body = list(loop.within("body"))
    changed = _moving(graph, [loop, *body])
    jumps = [each for each in body if isinstance(each.node, _JUMPS)]
    tests = [test for each in jumps for at, test, _ in conditions(each) if at in body]
    # In `most is None or n < most`, the count may not matter.
    match loop.node:
        case ast.While(ast.BoolOp(ast.Or(), parts)):
            if all(changed & names_in(each) for each in parts):
                return True
        case ast.While(test):
            tests.append(test)
    is_caught = any(isinstance(e.node, ast.ExceptHandler) for one in jumps for e in one.around)
    return is_caught or any(changed & names_in(each) for each in tests)


def _moving(graph: CallGraph, statements: list[Statement]) -> set[str]:
    """The names that depend on an earlier pass. Without one, each pass asks for the same page."""
    read, fresh, carried, taking = set[str](), set[str](), set[str](), list[Statement]()
    for statement in statements:
        is_taken = any(last_name(e) == "get" and not e.args for e in statement.calls)
        if is_taken or lists("consuming", *map(last_name, statement.calls)):
            taking.append(statement)
        read |= names_in(statement.node) - fresh - _only_stored(statement)
        for name, value in changes(statement):
            if name in read or (value is None and name not in fresh):
                carried.add(name)
            fresh.add(name)
        # After `params["page"] = page`, the whole of `params` is another.
        carried.update(last_name(e.holder) for e in stores(statement.scope).get(statement, ()))
    drawn = (each.node.target for each in statements if isinstance(each.node, For))
    carried.update(*map(names_in, drawn))
    return Slices(graph, statements).forwards(carried, taking)


def _only_stored(statement: Statement) -> set[str]:
    """`items` of `items = fetch()`, and not `page` of `page += 1` or `page = after(page)`."""
    if isinstance(statement.node, ast.AugAssign):
        return set()
    names = [each for each in statement.nodes if isinstance(each, ast.Name)]
    loaded = {each.id for each in names if isinstance(each.ctx, ast.Load)}
    return {each.id for each in names} - loaded


def is_added_to(graph: CallGraph, loop: Statement, items: ast.expr) -> bool:
    """By the body, or by code that it calls. A copy, as `list(todo)`, does not grow."""
    assert isinstance(loop.node, For)
    if not variable_name(items) or last_name(loop.node.iter) in ("list", "sorted"):
        return False
    body, written = list(loop.within()), dotted_name(items)
    sources = (each.value for each in loop.scope.bindings.get(written, ()) if not each.selectors)
    names = {written, *(dotted_name(e) for e in sources if e and variable_name(e))}
    sites = list(graph.sites_of(body))
    if any(escapes.is_unread(each) and names.intersection(escapes.given(each)) for each in sites):
        return True
    places = [(statement, name) for statement in body for name in names]
    for run in (each for site in sites for each in site.runs):
        assert run.call
        scope = run.function.scope
        given = bind(run.call.given, run.positional)
        held = [key for key, each in given.named.items() if dotted_name(each) in names]
        is_shared = "." in written or scope.home(written) is loop.scope.home(written)
        places += ((e, one) for e in scope.statements for one in (*held, *[written] * is_shared))
    if any(name in _grown_by(statement) for statement, name in places):
        return True
    # Further down, a name says little, so the list is known by where it was made.
    adders: set[Scope] = set()
    for made in (each for each in graph.reader.value(items, At(loop)) if isinstance(each, Display)):
        additions = (each.store for each in graph.reader.heap.additions(made) if _adds(each.store))
        # Another call of the function that made it fills a list of its own.
        adders |= {each.statement.scope for each in additions} - {loop.scope, made.at.scope}
    callees = (each for site in sites if adders for each in site.callees)
    return any(adders.intersection(each) for each in components(callees, graph.callees))


def _grown_by(statement: Statement) -> Iterator[str]:
    made = stores(statement.scope).get(statement, ())
    yield from (dotted_name(each.holder) for each in made if _adds(each))
    if isinstance(statement.node, ast.AugAssign) and isinstance(statement.node.op, ast.Add):
        yield dotted_name(statement.node.target)


def _adds(store: Store) -> bool:
    return store.kind in ("add", "extend") or bool(isinstance(store.key, ast.Slice) and store.value)
