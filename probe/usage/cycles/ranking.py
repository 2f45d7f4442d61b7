"""Whether the paths round a cycle must run out.

A path that passes a test of some measure, and lowers that measure, can be taken only so often,
unless another path raises it again. Once such paths are set aside, so are their resets, and the
rest are judged again. That is how `retries` may be reset by each step. It is a lexicographic
ranking function, with the paths' own guards as the candidates.
"""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from math import inf

from probe.python.calls import components
from probe.usage.cycles.paths import Path, substituted
from probe.usage.cycles.symbols import LEAST, LENGTH, Guard, Sum, Variable
from probe.usage.cycles.verdicts import BEYOND_REACH
from probe.usage.project.values import NONE, Constant, Unknown, Values

_FINEST_STEP = 2**-20


@dataclass(frozen=True)
class Measure:
    """A sum that a guard needs to be above 0, or at least 0."""

    sum: Sum
    is_strict: bool
    is_equality: bool
    """`n != 10`, which a variable can miss."""
    line: int = field(compare=False)


def measures(guard: Guard) -> Iterator[Measure]:
    operator, operand = ("!=", 0) if guard.test.operator == "true" else guard.test
    if isinstance(operand, int | float):
        above = Sum(guard.terms, -operand, -operand)
        for sign, operators in ((1, (">", ">=", "!=")), (-1, ("<", "<=", "!="))):
            if operator in operators:
                yield Measure(
                    Sum().plus(above, sign),
                    operator[-1] != "=" or operator == "!=",
                    operator == "!=",
                    guard.line,
                )


def measures_of(path: Path) -> list[Measure]:
    found = (each for guard in path.guards for each in measures(guard))
    return sorted(
        found, key=lambda e: (e.line, sorted((v.names, f) for v, f in e.sum.terms), e.sum.low)
    )


class Ranking:
    def __init__(self, rounds: list[Path], starts: Callable[[Variable], Values]) -> None:
        """`starts` gives the values that a variable may have before the first pass."""
        self.rounds, self.starts = rounds, starts
        self.follows = cache(lambda one, other: one.entering(other, one.read) is not None)
        self.change, self.is_changed = cache(self._change), cache(self._is_changed)
        self.by: dict[Path, Measure] = {}
        """What each path that was set aside runs out of."""

    def endless(self, paths: list[Path]) -> list[Path]:
        """Those that can be taken for ever."""
        found: list[Path] = []
        for group in components(paths, lambda one: (e for e in paths if self.follows(one, e))):
            if len(group) > 1 or self.follows(group[0], group[0]):
                spent = self._spent([each for each in paths if each in group])
                self.by |= spent
                gone = {*spent, *(each for each in group if self._is_taken_once(each, group))}
                found += (
                    self.endless([e for e in paths if e in group and e not in gone])
                    if gone
                    else group
                )
        return found

    def _is_taken_once(self, path: Path, paths: list[Path]) -> bool:
        """It sets a flag against itself, which no other path sets back."""

        def fails(guard: Guard, after: Path) -> bool:
            return Path().assuming(substituted(Sum(guard.terms), after.read), guard.test) is None

        def keeps(guard: Guard, after: Path) -> bool:
            return substituted(Sum(guard.terms), after.read) == Sum(guard.terms) or fails(
                guard, after
            )

        return any(fails(e, path) and all(keeps(e, other) for other in paths) for e in path.guards)

    def _spent(self, paths: list[Path]) -> dict[Path, Measure]:
        return {
            path: measure
            for path in paths
            for measure in reversed(measures_of(path))
            if self.change(measure, path)[1] < 0 and self.runs_out(measure, paths)
        }

    def runs_out(self, measure: Measure, paths: list[Path]) -> bool:
        if any(self.change(measure, each)[1] > 0 for each in paths) or self.is_too_far(measure):
            return False
        return not (measure.is_equality and self.can_miss(measure))

    def _is_changed(self, variable: Variable) -> bool:
        return any(each.read(variable) != Sum.of(variable) for each in self.rounds)

    def _change(self, measure: Measure, path: Path) -> tuple[float, float]:
        """The least and the most that a path adds to it."""
        after = substituted(measure.sum, path.read)
        if not isinstance(after, Sum):
            return -inf, inf
        change = after.plus(measure.sum, -1)
        total = change._replace(terms=frozenset())
        moving = [each for each in measure.sum.terms if self.is_changed(each[0])]
        for variable, factor in change.terms:
            numbers = self._numbers(variable)
            if not self.is_changed(variable):
                # A setting that is not known is taken to be positive, as a step must be.
                low, high = (
                    (min(numbers), max(numbers))
                    if numbers
                    else (0 if LENGTH in variable.fields else LEAST, inf)
                )
            elif numbers and [each for each, _ in moving] == [variable] and moving[0][1] < 0:
                # `wait *= 2`: what only ever rises stays above its start.
                low, high = min(numbers), inf
            else:
                low, high = 0 if LENGTH in variable.fields else -inf, inf
            total = total.plus(Sum.between(low, high), factor)
        return total.low, total.high

    def _numbers(self, variable: Variable, drift: float = 0) -> list[float]:
        """Empty unless all are known. A count that has since moved on is no further off."""
        values = [
            e
            for e in self.starts(variable)
            if e != NONE and not (isinstance(e, Unknown) and (e.is_open or e.drift * drift > 0))
        ]
        found = [
            e.value for e in values if isinstance(e, Constant) and isinstance(e.value, int | float)
        ]
        return found if len(found) == len(values) else []

    def distances(self, measure: Measure) -> list[float]:
        """The values that it may start with. Empty where they are not known."""
        totals = [measure.sum.low]
        for variable, factor in measure.sum.terms:
            numbers = self._numbers(variable, -factor)
            totals = [total + factor * each for total in totals for each in numbers]
        return totals

    def is_too_far(self, measure: Measure) -> bool:
        """`left = math.inf` is never counted down. One such value is enough, among any others."""
        far = (
            factor * each.value
            for variable, factor in measure.sum.terms
            for each in self.starts(variable)
            if isinstance(each, Constant) and isinstance(each.value, int | float)
        )
        return max((measure.sum.low, *far)) >= BEYOND_REACH

    def can_miss(self, measure: Measure) -> bool:
        """`n != 10` never fails for an n that starts beyond 10, or that passes it untested."""
        for path in self.rounds:
            is_last = not any(self.follows(path, each) for each in self.rounds)
            change = self.change(measure, path)
            if (
                change != (0, 0)
                and not is_last
                and (change != (-1, -1) or measure not in measures_of(path))
            ):
                return True
        starts = (each for variable, _ in measure.sum.terms for each in self.starts(variable))
        if any(isinstance(e, Constant) and not isinstance(e.value, int | float) for e in starts):
            return True
        numbers = (self._numbers(variable, -factor) for variable, factor in measure.sum.terms)
        return any(each < 0 or each % 1 for each in self.distances(measure)) or any(
            e % 1 for one in numbers for e in one
        )

    def most_passes(self, exits: list[Path]) -> int | None:
        """Only where one measure, with a known start, counts every pass but the last."""
        if len({each.sum.terms for each in self.by.values()}) != 1:
            return None
        counter = next(iter(self.by.values()))
        # A path that sets `done` comes to the end of the body, but no path round can follow it.
        final = [e for e in self.rounds if not any(self.follows(e, other) for other in self.rounds)]
        going = [each for each in self.rounds if each not in final]
        counted = [
            each for each in going if each.calls_model or self.change(counter, each) != (0, 0)
        ]
        step = -max((self.change(counter, each)[1] for each in counted), default=0)
        leaving = [each for each in exits if each.calls_model]
        # Ten times 0.1 is less than 1, so a step that a float cannot hold is counted by taking it.
        is_even = step > 0 and not step % _FINEST_STEP
        if not is_even or any(self.change(counter, each)[1] > 0 for each in exits):
            return None
        if any(self.follows(one, other) for one in final for other in leaving):
            return None

        def latest(path: Path) -> float:
            """The last pass on which a path can pass its tests of the counter."""
            own = (e for e in measures_of(path) if e.sum.terms == counter.sum.terms)
            sound = (each for each in own if not each.is_equality or each in self.by.values())
            return min((self._passes(each, step) for each in sound), default=inf)

        full = max(map(latest, counted))
        # The pass that leaves may have called the model first.
        last = (min(full + 1, latest(each)) for each in (*final, *leaving) if each.calls_model)
        return None if full == inf else int(max([full, *last]))

    def _passes(self, measure: Measure, step: float) -> float:
        distance = max(self.distances(measure), default=inf)
        if abs(distance) == inf:
            return max(distance, 0)
        return max(math.ceil(distance / step) if measure.is_strict else distance // step + 1, 0)
