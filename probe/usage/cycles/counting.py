"""The most passes of a cycle: the longest walk through its states.

A state holds the values of the variables between two passes. One that is not known passes any test,
so the walk is never too short.
"""

import ast
from itertools import islice, product
from math import inf

from probe import limits
from probe.python.conditions import conditions
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.names import compared
from probe.usage.cycles.paths import Path, in_order
from probe.usage.cycles.ranking import Ranking, measures_of
from probe.usage.cycles.symbols import LENGTH, OPAQUE, Sum, Symbolic, Variable, constant
from probe.usage.cycles.verdicts import Branch
from probe.usage.project.files import line_of
from probe.usage.project.values import Constant, Unknown, Values, constants


def most_passes(ranking: Ranking, exits: list[Path]) -> int | None:
    """By division where one counter moves in even steps, which serves for large counts too."""
    found = ranking.most_passes(exits)
    changes = (ranking.change(measure, path) for path, measure in ranking.by.items())
    if found is not None and all(least == most for least, most in changes):
        return found
    counts = (found, longest_run(ranking, exits))
    return min((each for each in counts if each is not None), default=None)


def longest_run(
    ranking: Ranking, exits: list[Path], *, from_event: bool = False, is_outermost: bool = False
) -> int | None:
    """The most passes that call a model: in all, or from one pass that waits to the next."""
    rounds, leaving = ranking.rounds, [each for each in exits if each.calls_model]
    firsts = _first_states(ranking, leaving, is_outermost=is_outermost)
    pending, work = [(each, 0) for each in firsts], 0
    most: dict[Path, int] = {}
    """For each state, the most passes with which it has been reached."""
    longest = 0
    for state, passes in pending:
        if most.get(state, -1) >= passes:
            continue
        most[state], work = passes, work + len(rounds) + 1
        if work > limits.SCAN_COUNTED:
            return None
        last = (1 if from_event and e.waits else passes + 1 for e in leaving if state.then(e))
        longest = max(longest, passes, *last)
        for path in rounds:
            if after := state.then(path):
                before = 0 if from_event and path.waits else passes
                if before and path.calls_model and after.store == state.store:
                    return None
                pending.append((Path(after.store), before + path.calls_model))
    return longest


def closed_at_last_level(cycle: Cycle, ranking: Ranking, levels: int | None) -> Branch | None:
    """The branch that a recursion's base case cannot take, as `if depth < 3:` has."""
    tested = {(e.sum.terms, e.sum.low, e.line) for one in ranking.rounds for e in measures_of(one)}
    if len(tested) != 1 or levels != (ranking.most_passes([]) or inf) + 1:
        return None
    [(terms, _, line)], scope = tested, cycle.scope
    moving = {each.names[-1] for each, _ in terms if ranking.is_changed(each)}
    given = moving & (scope.parameters.keys() - scope.bindings.keys())
    branches = (
        {
            (at, call in at.within("body"))
            for at, test, _ in conditions(call)
            if line_of(at) == line and isinstance(test, ast.Compare) and given & compared(test)
        }
        for call in cycle.going_on
    )
    return next(iter(set.intersection(*branches)), None)


def _first_states(ranking: Ranking, leaving: list[Path], *, is_outermost: bool) -> list[Path]:
    """Only what no unseen store can reset gets its value: a measure, or a function's variable.

    An inner loop may find such a variable as it left it the last time.
    """
    guards = (each for path in (*ranking.rounds, *leaving) for each in path.guards)
    unknown: dict[Variable, Symbolic] = {e: OPAQUE for guard in guards for e, _ in guard.terms}
    own = (e for e in unknown if e.scope and e.scope.is_function and not (e.fields or e.expression))
    flags = (each for each in own if is_outermost and _is_settled(ranking.starts(each)))
    measured = list({*flags, *(e for measure in ranking.by.values() for e, _ in measure.sum.terms)})
    choices = product(*(_first_values(ranking, each) for each in measured))
    states = []
    for values in islice(choices, limits.SCAN_COUNTED + 1):
        state = Path()
        for variable, value in in_order(
            (unknown | dict(zip(measured, values, strict=True))).items()
        ):
            state = state.writing(variable, value)
        states.append(state)
    return states


def _is_settled(values: Values) -> bool:
    return len(values) == 1 and isinstance(values[0], Constant) and not values[0].env


def _first_values(ranking: Ranking, variable: Variable) -> list[Symbolic]:
    if LENGTH in variable.fields:
        return [Sum.between(0, inf)]
    values = ranking.starts(variable)
    drifts = {each.drift for each in values if isinstance(each, Unknown)}
    known = constants(tuple(e for e in values if not (isinstance(e, Unknown) and e.drift)))
    # A count that outlives the cycle may have moved on from where it started.
    moved = Sum.between(-inf if -1 in drifts else 0, inf if 1 in drifts else 0)
    found = map(constant, known or ())
    return [e.plus(moved) if isinstance(e, Sum) else e for e in found] or [OPAQUE]
