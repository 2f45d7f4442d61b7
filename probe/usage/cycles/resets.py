"""For a cycle that seems to end: why what ends it may be undone out of the walk's sight."""

import ast
from collections.abc import Iterator

from probe.python.index import Scope, Statement, is_generator, per_scope
from probe.python.syntax import dotted_name, last_name
from probe.usage.calls.libraries import is_standard, lists
from probe.usage.cycles import exceptions
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.effects import changes
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.ranking import Ranking
from probe.usage.cycles.symbols import LENGTH, Sum, Variable
from probe.usage.project.files import line_of


def doubts(cycle: Cycle, frame: Frame, ranking: Ranking, counters: list[Variable]) -> Iterator[str]:
    guarded = (each for path in ranking.rounds for guard in path.guards for each, _ in guard.terms)
    is_counted = all(each in ranking.by for each in ranking.rounds if each.calls_model)
    flags = sorted(set(filter(ranking.is_changed, guarded)), key=str)
    for variable in counters if is_counted else flags:
        if _has_other_names(variable, cycle, frame, ranking):
            yield f"a store may reset {variable} under another name"
    if not ranking.rounds and (unplaced := frame.unplaced & frame.slices.tested):
        yield f"a store may reset `{min(unplaced)}` under another name"
    measured = {term for each in ranking.by.values() for term in each.sum.terms}
    for variable, factor in sorted(measured, key=lambda term: str(term[0])):
        yield from _by_escaping_code(cycle, variable, is_rising=factor < 0)
        yield from _by_maxlen(variable)
    yield from _by_unknown_calls(cycle, counters)
    yield from _by_context_managers(cycle)


def _has_other_names(variable: Variable, cycle: Cycle, frame: Frame, ranking: Ranking) -> bool:
    if variable.names[-1] in frame.unplaced:
        return True
    if variable.is_level or not (variable.fields and variable.scope):
        return False
    # Objects are not told apart, so the same field of any other may be this one.
    stored = (each for path in ranking.rounds for each in path.store)
    reset = (e for e, value in stored if not (isinstance(value, Sum) and value.terms))
    field = variable.fields[-1]
    if field != LENGTH and any(e != variable and e.fields[-1:] == (field,) for e in reset):
        return True
    # `state.n` is `n` within the module `state`.
    is_imported = any(each.alias for each in variable.scope.bindings.get(variable.root, ()))
    if is_imported and field in frame.effects.flags:
        return True
    owner = cycle.scope.owner
    owners = cycle.graph.reader.classes.mro(owner) if owner else []
    return any(each.name in frame.effects.dynamic for each in owners)


def _by_escaping_code(cycle: Cycle, variable: Variable, *, is_rising: bool) -> Iterator[str]:
    """A thread, a task, a generator or a callback runs at times that no call shows."""
    name = variable.names[-1]
    if variable.scope is None or not (variable.fields or variable.scope.parent is None):
        return
    for statement in _shared_stores(variable.scope.file.scope).get(name, ()):
        scope = statement.scope
        # One more step of a counter, at any time, only ends the cycle sooner.
        node = statement.node
        is_step = is_rising and isinstance(node, ast.AugAssign) and isinstance(node.op, ast.Add)
        if scope is not cycle.scope and not is_step and _escapes(cycle, scope):
            yield f"`{scope.name}` may change {variable} at any time (line {line_of(statement)})"


@per_scope
def _shared_stores(module: Scope) -> dict[str, list[Statement]]:
    """By name, where its functions store into an attribute or a variable of the module."""
    found: dict[str, list[Statement]] = {}
    for statement in (
        e for scope in module.nested() if scope.is_function for e in scope.statements
    ):
        for name, _ in changes(statement):
            if name[0] == "." or statement.scope.home(name) is module:
                found.setdefault(name, []).append(statement)
    return found


def _escapes(cycle: Cycle, function: Scope) -> bool:
    if not function.is_function or function.name == "__init__":
        return False
    if is_generator(function) or (function.parent and function.parent.is_function):
        return function.parent is not cycle.scope or is_generator(function)
    for run in cycle.graph.reader.calls.callers(function):
        if run.call is None or run.call.given is not run.call.node:
            return True
        outer = (each for each in run.call.at.statement.calls if run.call.node in each.args)
        if any(lists("spawners", last_name(each)) for each in outer):
            return True
    return False


def _by_maxlen(variable: Variable) -> Iterator[str]:
    scope = variable.scope
    for statement in scope.file.mentioning("maxlen") if scope and LENGTH in variable.fields else ():
        if any(name == variable.names[-1] for name, _ in changes(statement)):
            yield f"{variable} stops growing at its `maxlen`"


def _by_unknown_calls(cycle: Cycle, counters: list[Variable]) -> Iterator[str]:
    holders = {"".join(e.names if LENGTH in e.fields else e.names[:-1]): e for e in counters}
    for site in (each for one in cycle.statements for each in cycle.graph.sites(one).values()):
        called = dotted_name(site.node.func)
        is_unknown = site.is_unresolved or not all(map(is_standard, site.names))
        if not is_unknown or site.runs or site.is_model_call or lists("harmless", called):
            continue
        given = (*site.node.args, *(each.value for each in site.node.keywords))
        for name in (dotted_name(e) for one in given for e in _held(one)):
            if name in holders:
                yield f"`{called}` is handed `{name}`, and may reset {holders[name]}"


def _held(argument: ast.expr) -> list[ast.expr]:
    """Itself, or what it is a new list or dict of."""
    match argument:
        case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
            return [each for part in parts for each in _held(part)]
    return [argument]


def _by_context_managers(cycle: Cycle) -> Iterator[str]:
    for statement in cycle.statements:
        if exceptions.may_swallow(cycle.graph.reader.local, statement):
            yield f"the `with` at line {line_of(statement)} may swallow an exception"
