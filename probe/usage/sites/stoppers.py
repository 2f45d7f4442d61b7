"""The number in a termination condition, which may be several joined by `|` and `&`."""

import ast

from probe.model.uses import Stoppers
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import MISSING, NONE, Constant, Display, External, Value
from probe.usage.sites.given import Setting, agreed, number_of, untold
from probe.usage.sites.patterns import called_name
from probe.usage.sites.routes import read

_OPAQUE = untold("its termination condition cannot be followed")
_UNCOUNTED = Setting("default")


class StopperReader:
    def __init__(self, reader: Evaluator, stoppers: Stoppers) -> None:
        self._reader, self._stoppers = reader, stoppers
        self._units = [unit for _, unit in stoppers.counting.values()]
        self._open: set[ast.expr] = set()

    def setting(self, made: External) -> Setting | None:
        """None where no condition counts anything."""
        found = agreed([self._of(each) for each in read(self._reader, made, self._stoppers.slot)])
        return None if found == _UNCOUNTED else found

    def _of(self, value: Value) -> Setting:
        if value in (MISSING, NONE):
            return _UNCOUNTED
        if isinstance(value, Display) and isinstance(value.node, ast.BinOp):
            return self._joined(value, value.node)
        name = called_name(value)
        if isinstance(value, External) and name in self._stoppers.counting:
            slot, unit = self._stoppers.counting[name]
            doubt = Setting("unknown", why=f"the number of its `{name}` cannot be told", unit=unit)
            found = [
                Setting("explicit", e, name, unit)
                if isinstance(e, Constant) and number_of(e)
                else doubt
                for e in read(self._reader, value, slot)
            ]
            return doubt if agreed(found).bound == "unknown" else agreed(found)
        return _UNCOUNTED if name in self._stoppers.others else _OPAQUE

    def _joined(self, value: Display, node: ast.BinOp) -> Setting:
        if node in self._open:
            return _OPAQUE
        self._open.add(node)
        options = (self._reader.value(side, value.at) for side in (node.left, node.right))
        sides = [agreed([self._of(each) for each in side] or [_OPAQUE]) for side in options]
        self._open.remove(node)
        return self._either(sides) if isinstance(node.op, ast.BitOr) else _both(sides)

    def _either(self, sides: list[Setting]) -> Setting:
        """The lowest number in the unit that the table lists first. An untold one may be lower."""
        counting = [each for each in sides if each.unit]
        if counting:
            return min(counting, key=lambda each: (self._units.index(str(each.unit)), each.number))
        return next((each for each in sides if each != _UNCOUNTED), _UNCOUNTED)


def _both(sides: list[Setting]) -> Setting:
    """The run goes on until the later one is met, which may be never."""
    left, right = sides
    if _UNCOUNTED in sides:
        return _UNCOUNTED
    if left.bound == right.bound == "explicit" and left.unit == right.unit:
        return max(sides, key=lambda each: each.number)
    return untold("it ends only when two conditions hold, and which comes last cannot be told")
