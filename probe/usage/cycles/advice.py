"""The words for a path that can be taken for ever: why, and what to write instead."""

import ast
from dataclasses import replace
from math import inf

from probe.python.syntax import Try, With
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.names import changes
from probe.usage.cycles.paths import Path
from probe.usage.cycles.ranking import Measure, Ranking, measures_of
from probe.usage.cycles.starts import Starts
from probe.usage.cycles.symbols import LENGTH, Opaque, Sum, Variable
from probe.usage.cycles.verdicts import BEYOND_REACH, Judgement
from probe.usage.project.values import NONE, Constant, is_open

Advice = tuple[str, str]
"""A reason and its fix."""
_UNCOUNTED = "nothing counts its passes"
_COUNT = (
    "count every pass at the top of the loop, and leave at a limit: `for step in range(MAX_STEPS):`"
)
_RETRY = "count the tries, and give up at a limit: `for attempt in range(MAX_TRIES):`"
_DEFAULT = "give the limit a number as its default"
_REACHABLE = "give the limit a number that a run can reach"
_DEPTH = "pass a depth along, and stop at a limit: `if depth >= MAX_DEPTH: raise ...`"


def of_broken_limit(
    path: Path, endless: list[Path], ranking: Ranking, frame: Frame, starts: Starts
) -> Advice | None:
    """How `path`, one of the `endless` ones, gets past a limit. None if it meets none."""
    for limit in starts.switched_off(path):
        value = starts.fitting(path, limit)[0].value
        if all(each.test.admits(1) for each in path.guards if each.variable == limit):
            # As in `tries < 3`: it is a count, and no setting.
            return f"nothing in the cycle advances {limit}, which stays {value}", _COUNT
        return f"{limit} {_verb(limit, starts)} {value}, which switches the limit off", _DEFAULT
    tested = (each for one in (path, *ranking.rounds) for each in measures_of(one) if each.line)
    for measure in tested:
        moving = (each for each, _ in measure.sum.terms if ranking.is_changed(each))
        is_counted = any(each.names[-1] in frame.effects.advanced for each in moving)
        # A test of a count that nothing moves towards it was never meant to end the cycle.
        is_counted &= any(ranking.change(measure, e)[0] < 0 for e in ranking.rounds) or not any(
            ranking.change(measure, e)[1] > 0 for e in ranking.rounds
        )
        is_counted &= all(
            LENGTH not in e.fields or e.names[-1] in frame.slices.sized
            for e, _ in measure.sum.terms
        )
        if is_counted and (found := _past(measure, path, endless, ranking, frame, starts)):
            return found
    return None


def of_no_limit(path: Path, frame: Frame) -> Advice:
    if any("continue" not in each for each in path.turns):
        return f"{_named(path)} tries again, and nothing counts the tries", _RETRY
    counters = frame.effects.advanced & frame.slices.bound & frame.slices.limits
    counters -= frame.effects.resized | frame.slices.sized
    if counters:
        return f"`{min(counters)}` is advanced, but no test of it ends the cycle", _COUNT
    return _UNCOUNTED, _COUNT


def for_recursion(found: Judgement) -> Judgement:
    if found.fix in (None, _DEFAULT, _REACHABLE):
        return found
    reason = found.reason.replace(_UNCOUNTED, "nothing counts how often it calls itself")
    return replace(found, reason=reason, fix=_DEPTH)


def _verb(limit: Variable, starts: Starts) -> str:
    values = starts.of(limit)
    return "defaults to" if is_open(values) else "is" if len(values) == 1 else "can be"


def _past(
    measure: Measure,
    path: Path,
    endless: list[Path],
    ranking: Ranking,
    frame: Frame,
    starts: Starts,
) -> Advice | None:
    """How a path gets past a test that was meant to end the cycle."""
    variables = sorted((each for each, _ in measure.sum.terms), key=str)
    name, line = next(filter(ranking.is_changed, variables)), measure.line
    least, most = ranking.change(measure, path)
    if measure.is_equality and isinstance(path.read(name), Opaque):
        return None
    for limit in (each for each in variables if not ranking.is_changed(each)):
        values = starts.of(limit)
        sizes = [
            abs(e.value)
            for e in values
            if isinstance(e, Constant) and type(e.value) in (int, float)
        ]
        if max(sizes, default=0) >= BEYOND_REACH:
            size = "infinity" if inf in sizes else "a huge number"
            verb = _verb(limit, starts) if min(sizes) >= BEYOND_REACH else "can be"
            return f"{limit} {verb} {size}", _REACHABLE
        if measure.is_equality and NONE in values:
            return f"{limit} can be None, which no count is equal to", _REACHABLE
    if least == most == 0:
        fix = f"advance {name} at the top of the loop, before anything can fail or skip it"
        reason = f"{_named(path)} does not advance {name}, which line {line} tests"
        return reason, fix if _counts_passes(name, frame) else _COUNT
    if any(ranking.change(measure, each)[1] > 0 for each in endless):
        fix = "also count the passes in a variable that is never reset"
        rising = [each for each in endless if ranking.change(measure, each)[1] > 0]
        lost = (e for e in variables for one in rising if not isinstance(one.read(e), Sum))
        name = next(lost, name)
        return f"{name} is reset within the cycle, so its test at line {line} may never fail", fix
    if ranking.is_too_far(measure):
        return f"{name} starts too far from its end to reach it", _REACHABLE
    if most == 0:
        return f"{name} advances only by what the model sends, which may be nothing", _COUNT
    if measure not in measures_of(path):
        return (
            f"{_named(path)} skips the test of {name} at line {line}",
            f"test {name} at the top of the loop" if _counts_passes(name, frame) else _COUNT,
        )
    if measure.is_equality:
        fix = "test with `<` or `>=`, and start from a positive limit"
        return f"{name} can miss the one value at which line {line} ends the cycle", fix
    return None


def _counts_passes(counter: Variable, frame: Frame) -> bool:
    """One that only a branch, a handler or a callee advances counts something else, as errors."""
    body = frame.slices.statements[1:]
    storing = [e for e in body if any(name == counter.names[-1] for name, _ in changes(e))]
    around = (each.node for one in storing for each in one.around if each in body)
    is_plain = all(isinstance(each, ast.AugAssign | ast.Assign | Try | With) for each in around)
    return len(storing) == 1 and is_plain and LENGTH not in counter.fields


def _named(path: Path) -> str:
    return f"the way through {' and '.join(path.turns[-2:])}" if path.turns else "one way round"
