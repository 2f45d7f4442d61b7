"""Whether what a `for` runs over may never run out."""

import ast

from probe.python.conditions import conditions
from probe.python.index import Scope, Statement, is_generator
from probe.python.stores import stores
from probe.python.syntax import For, Loop, last_name
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles.names import changes, names_in
from probe.usage.cycles.slicing import Slices
from probe.usage.libraries import lists
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    NONE,
    At,
    Call,
    Constant,
    Display,
    External,
    Generator,
    Instance,
    Value,
    Values,
)

_REPEATED = (("itertools.repeat()", 1), ("iter()", 2))
_JUMPS = (ast.Break, ast.Return, ast.Raise)


def is_endless(reader: Evaluator, items: Value, within: tuple[Value, ...] = ()) -> bool:
    """`count()`, `repeat(x)`, `iter(f, end)`, a stream of events, and what passes those on."""
    name, call = (items.name, items.call) if isinstance(items, External) else ("", None)
    given = len(call.given.args) + len(call.given.keywords) if call else 0
    if (name, given) in _REPEATED or is_events(items) or lists("endless", name):
        return True
    sources = _passed_on(reader, items) if items not in within else []
    endless = [any(is_endless(reader, e, (*within, items)) for e in each) for each in sources]
    return all(endless or [False]) if name == "zip()" else any(endless)


def _passed_on(reader: Evaluator, items: Value) -> list[Values]:
    """The iterables that it lasts as long as. `islice` does if its end may be None."""
    match items:
        case Display(ast.GeneratorExp(_, clauses), at):
            return [reader.value(each.iter, at) for each in clauses]
        case External(name, _, Call(at=at, given=ast.Call(args=args))):
            ends = args[1:3][-1:] if name == "itertools.islice()" else ()
            is_lazy = lists("lazy", name) or any(NONE in reader.value(each, at) for each in ends)
            return [reader.value(each, at) for each in args if is_lazy]
    return []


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
    """Those that it draws from: itself, through `enumerate` and its like, or as its `__iter__`."""
    found, values = list[Scope | None](), list(reader.value(items, at))
    for value in values:
        values += (e for each in _passed_on(reader, value) for e in each if e not in values)
        if isinstance(value, Instance):
            found += (reader.classes.method(value, each) for each in ("__iter__", "__aiter__"))
        found += [value.scope] if isinstance(value, Generator) else []
    return [each for each in found if each and is_generator(each)]


def _can_run_out(graph: CallGraph, loop: Statement) -> bool:
    """Whether it ends by something that it changes itself, as a cursor or a count."""
    body = list(loop.within("body"))
    changed = _moving(graph, [loop, *body])
    jumps = [each for each in body if isinstance(each.node, _JUMPS)]
    tests: list[ast.expr] = []
    for jump in jumps:
        own = [(test, At(at)) for at, test, _ in conditions(jump) if at in body]
        switches = (each for each in own if not changed & names_in(each[0]))
        tests += [] if any(_may_be_off(graph, *each) for each in switches) else [e for e, _ in own]
    # In `most is None or n < most`, the count may not matter.
    match loop.node:
        case ast.While(ast.BoolOp(ast.Or(), parts)):
            if all(changed & names_in(each) for each in parts):
                return True
        case ast.While(test):
            tests.append(test)
    is_caught = any(isinstance(e.node, ast.ExceptHandler) for one in jumps for e in one.around)
    return is_caught or any(changed & names_in(each) for each in tests)


def _may_be_off(graph: CallGraph, test: ast.expr, at: At) -> bool:
    """As `limit` may be, in `if limit and n >= limit`."""
    values = graph.reader.value(test.left if isinstance(test, ast.Compare) else test, at)
    return NONE in values or Constant(0) in values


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
