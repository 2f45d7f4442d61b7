"""For a cycle that seems to end: why what ends it may be undone out of the walk's sight."""

from collections.abc import Iterator

from probe.python.stores import Store
from probe.python.syntax import dotted_name, keyword
from probe.usage.cycles import exceptions
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.ranking import Ranking
from probe.usage.cycles.symbols import LENGTH, Sum, Variable
from probe.usage.project.files import line_of
from probe.usage.project.values import At, Constant, External, Instance, Module, Unknown, Values


def counters_of(ranking: Ranking) -> list[Variable]:
    measured = (variable for each in ranking.by.values() for variable, _ in each.sum.terms)
    return sorted(set(filter(ranking.is_changed, measured)), key=str)


def doubts(cycle: Cycle, frame: Frame, ranking: Ranking) -> Iterator[str]:
    counters = counters_of(ranking)
    guarded = (each for path in ranking.rounds for guard in path.guards for each, _ in guard.terms)
    is_counted = all(each in ranking.by for each in ranking.rounds if each.calls_model)
    flags = sorted(set(filter(ranking.is_changed, guarded)), key=str)
    for variable in counters if is_counted else flags:
        if _has_other_names(variable, cycle, frame, ranking):
            yield f"a store may reset {variable} under another name"
    for flag in () if is_counted else flags:
        for value in (each.read(flag) for each in ranking.rounds):
            known = value.number if isinstance(value, Sum) else None
            if known is not None and (why := frame.escapes.why(flag, repr(known))):
                yield why
    if not ranking.rounds and (unplaced := frame.unplaced & frame.slices.tested):
        yield f"a store may reset `{min(unplaced)}` under another name"
    yield from of_measures(frame, ranking)
    yield from _by_aliases(cycle, ranking)
    yield from _by_context_managers(cycle)


def of_measures(frame: Frame, ranking: Ranking) -> Iterator[str]:
    for variable, factor in _terms(ranking):
        # One more step of a counter, at any time, only ends the cycle sooner.
        harmless = "+=" if factor < 0 else ""
        is_held = ranking.is_changed(variable) or LENGTH in variable.fields
        if why := frame.escapes.why(variable, harmless, is_held=is_held):
            yield why
        for holder in (e for e in variable.names[:-1] if is_held and e in frame.effects.lent):
            yield f"a method of `{holder.lstrip('.')}` is not resolved, and may change {variable}"
        yield from _by_maxlen(variable, ranking)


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
    roots = ranking.starts(variable._replace(fields=())) if frame.effects.dynamic else ()
    classes = [cycle.scope.owner, *(each.scope for each in roots if isinstance(each, Instance))]
    owners = (each for cls in classes if cls for each in cycle.graph.reader.classes.mro(cls))
    return any(each.name in frame.effects.dynamic for each in owners)


def _by_aliases(cycle: Cycle, ranking: Ranking) -> Iterator[str]:
    """A walk knows a store by its spelling. The points-to analysis finds those spelt otherwise."""
    for variable, factor in _terms(ranking):
        *holder, key = variable.root, *variable.fields
        for store in _stores_into(variable, cycle, ranking):
            if key == LENGTH:
                is_harmful = (store.kind in ("add", "extend")) == (factor > 0)
            else:
                is_harmful = store.name is None or not holder
            is_own = store.statement.scope is cycle.scope
            is_plain = is_own and dotted_name(store.holder) == ".".join(holder)
            if is_harmful and not is_plain and cycle.may_run(store.statement):
                yield f"line {line_of(store.statement)} may change {variable} under another name"


def _stores_into(variable: Variable, cycle: Cycle, ranking: Ranking) -> Iterator[Store]:
    """Into its list, the object that has it, or its module."""
    if not variable.scope or variable.is_level or variable.expression:
        return
    owners: Values = () if variable.scope.parent else (Module.of(variable.scope.file),)
    if variable.fields:
        owners = ranking.starts(variable._replace(fields=variable.fields[:-1]))
    key = None if LENGTH in variable.fields else (variable.root, *variable.fields)[-1]
    for owner in (each for each in owners if not isinstance(each, Unknown | Constant)):
        changes = cycle.graph.reader.heap.mutations.changes(owner, key, At(cycle.statements[0]))
        yield from (each.store for each in changes)


def _terms(ranking: Ranking) -> list[tuple[Variable, float]]:
    measured = {term for each in ranking.by.values() for term in each.sum.terms}
    return sorted(measured, key=lambda term: str(term[0]))


def _by_maxlen(variable: Variable, ranking: Ranking) -> Iterator[str]:
    if variable.fields[-1:] != (LENGTH,):
        return
    values = ranking.starts(variable._replace(fields=variable.fields[:-1]))
    made = (e.call for e in values if isinstance(e, External) and e.last_name == "deque")
    if any(each.given.args[1:] or keyword(each.given, "maxlen") for each in made if each):
        yield f"{variable} stops growing at its `maxlen`"


def _by_context_managers(cycle: Cycle) -> Iterator[str]:
    for statement in cycle.statements:
        if exceptions.may_swallow(cycle.graph.reader.local, statement):
            yield f"the `with` at line {line_of(statement)} may swallow an exception"
