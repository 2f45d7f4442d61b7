"""A loop that works through a list to which it also adds."""

import ast
from collections.abc import Iterator

from probe.python.calls import bind
from probe.python.conditions import conditions
from probe.python.index import Scope, Statement, is_generator
from probe.python.stores import Store, stores
from probe.python.syntax import For, Loop, dotted_name, evaluated, last_name
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.cycles import escapes
from probe.usage.cycles.names import names_in, statement_names, variable_name
from probe.usage.cycles.slicing import Slices
from probe.usage.libraries import lists
from probe.usage.project.values import At, Display

_RESTRAINTS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE, ast.In, ast.NotIn)


def additions(slices: Slices, name: str) -> list[Statement]:
    made = (each for one in slices.statements for each in stores(one.scope).get(one, ()))
    adding = (each for each in made if each.kind in ("add", "extend"))
    return [each.statement for each in adding if variable_name(each.holder) == name]


def is_refilled(slices: Slices, name: str) -> bool:
    """Whether the model decides what is added, with no count and no record of what was seen."""
    for statement in additions(slices, name):
        tests = _tests_before(slices, statement)
        inputs = statement_names(statement).union(*map(names_in, tests)) - {name}
        is_from_model = statement in slices.calling_model or inputs & slices.from_model
        if is_from_model and not is_restrained(slices, statement):
            return True
    return False


def is_restrained(slices: Slices, addition: Statement) -> bool:
    """Whether a test such as `tries < 3` or `url not in seen` guards it. Not `"more" in reply`."""
    tests = _tests_before(slices, addition)
    parts = (*addition.nodes, *(each for test in tests for each in evaluated(test)))
    for part in (each for each in parts if isinstance(each, ast.Compare)):
        is_word = isinstance(part.left, ast.Constant) and isinstance(part.left.value, str)
        if isinstance(part.ops[0], _RESTRAINTS) and not is_word:
            return True
    return False


def _tests_before(slices: Slices, addition: Statement) -> list[ast.expr]:
    """Its path conditions within the cycle, but for the test of the loop that is the cycle."""
    first = slices.statements[0]
    is_loop = isinstance(first.node, Loop) and set(slices.statements) <= {first, *first.within()}
    inside = slices.statements[1:] if is_loop else slices.statements
    return [test for at, test, _ in conditions(addition) if at in inside]


def is_added_to(graph: CallGraph, loop: Statement) -> bool:
    """Whether a `for` reads a list to which its body adds, itself or through code that it calls."""
    assert isinstance(loop.node, For)
    names, body = _read_while_looping(graph, loop.node.iter, loop), list(loop.within())
    sites = list(graph.sites_of(body)) if names else []
    if any(escapes.is_unread(each) and names.intersection(escapes.given(each)) for each in sites):
        return True
    places = [(statement, name) for statement in body for name in names]
    for run in (each for site in sites for each in site.runs):
        assert run.call
        scope, given = run.function.scope, bind(run.call.given, run.positional)
        held = [key for key, each in given.named.items() if _path(each) in names]
        held += (e for e in names if "." in e or scope.home(e) is loop.scope.home(e))
        places += ((statement, name) for statement in scope.statements for name in held)
    if any(name in _grown_by(statement) for statement, name in places):
        return True
    # Further down, a name says little: the list is known by where it was made, or by its holder.
    adders: set[Scope] = set()
    for made in graph.reader.value(_unwrapped(loop.node.iter), At(loop)) if names else ():
        if isinstance(made, Display):
            additions = (e.store for e in graph.reader.heap.additions(made) if _adds(e.store))
            # Another call of the function that made it fills a list of its own.
            adders |= {each.statement.scope for each in additions} - {loop.scope, made.at.scope}
    return graph.reaches(sites, adders) or any(_grows_field(graph, sites, e) for e in names)


def _grows_field(graph: CallGraph, sites: list[CallSite], path: str) -> bool:
    """`plan.add(step)` or `extend(plan)`, for the list `plan.steps`."""
    holder, _, field = path.rpartition(".")
    receivers = {site: _path(site.node.func).rpartition(".")[0] for site in sites}
    handed = [site for site in sites if holder in (receivers[site], *escapes.given(site))]
    uses = graph.reader.project.search(field) if holder and handed else ()
    # The object goes by one name there, as `self` or a parameter.
    adders = {e.scope for e in uses if any(one.partition(".")[2] == field for one in _grown_by(e))}
    return graph.reaches(handed, adders)


def _unwrapped(items: ast.expr) -> ast.expr:
    """`todo` for `enumerate(todo)` and `filter(keep, todo)`."""
    match items:
        case ast.Call(ast.Name("map" | "filter"), [_, inner]):
            return _unwrapped(inner)
        case ast.Call(called, [inner, *_]) if lists("lazy", f"{last_name(called)}()"):
            return _unwrapped(inner)
    return items


def _read_while_looping(graph: CallGraph, items: ast.expr, loop: Statement) -> set[str]:
    """The lists that it reads as it goes, by their paths. A copy, as `list(todo)`, reads none."""
    found: set[str] = set()
    pending = [items]
    for node in map(_unwrapped, pending):
        if variable_name(node) and _path(node) not in found:
            found.add(_path(node))
            made = loop.scope.bindings.get(_path(node), ())
            pending += (each.value for each in made if each.value and not each.selectors)
        elif isinstance(node, ast.BoolOp | ast.GeneratorExp):
            pending += node.values if isinstance(node, ast.BoolOp) else [node.generators[0].iter]
        site = graph.sites(loop).get(node)
        for method in (each.function.scope for each in site.runs) if site else ():
            # A getter gives its object's list, and a generator draws from it.
            holder = _path(node.func if isinstance(node, ast.Call) else node).rpartition(".")[0]
            parts = (_path(e).partition(".") for e in _given_out(method))
            found.update(f"{holder}.{rest}" for root, _, rest in parts if root == method.receiver)
    return found


def _given_out(method: Scope) -> Iterator[ast.expr]:
    for statement in method.statements:
        match statement.node:
            case ast.Return(ast.expr() as items):
                yield items
            case ast.While(items) | ast.For(_, items) | ast.Expr(ast.YieldFrom(items)):
                yield from [items] if is_generator(method) else ()


def _path(node: ast.expr) -> str:
    """`plan.steps`, also for `plan["steps"]` and `plan.get("steps")`."""
    match node:
        case ast.Call(ast.Attribute(holder, "get"), [ast.Constant(str(key)), *_]):
            return f"{_path(holder)}.{key}"
    return dotted_name(node)


def _grown_by(statement: Statement) -> Iterator[str]:
    made = stores(statement.scope).get(statement, ())
    yield from (_path(each.holder) for each in made if _adds(each))
    if isinstance(statement.node, ast.AugAssign) and isinstance(statement.node.op, ast.Add):
        yield _path(statement.node.target)


def _adds(store: Store) -> bool:
    return store.kind in ("add", "extend") or bool(isinstance(store.key, ast.Slice) and store.value)
