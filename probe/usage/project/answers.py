"""Remembers answers, and keeps a question that leads to itself, or too far, from going on."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from probe import limits
from probe.usage.project.values import Class, Function, Instance, Unknown, Value, Values, union

TOO_FAR = Unknown("it leads too far to follow")
# A question that was cut short is tried again within the first steps of another, a few times.
_FIRST_STEPS = 40
_TRIES = 3


@dataclass(frozen=True)
class Pending(Unknown):
    """The answer to a question that is still open.

    Where it comes back as it is, as for `f(n)` within f, it adds nothing to that answer. Whatever
    is made of it, as `n + 1` is, becomes a plain Unknown.
    """

    question: Hashable = None


class Answers:
    def __init__(self) -> None:
        self._known: dict[Hashable, Values] = {}
        self._cut: dict[Hashable, Values] = {}
        self._tries = Counter[Hashable]()
        self._open: set[Hashable] = set()
        self._steps = 0
        self._cuts = 0
        self._start = 0

    def get(self, key: Hashable, work: Callable[[], Values]) -> Values:
        if (known := self._known.get(key)) is not None:
            return known
        if key in self._open:
            return (Pending("it depends on itself", question=key),)
        depth, cuts = len(self._open), self._cuts
        if depth > self._start and key in self._cut:
            if self._steps > _FIRST_STEPS or self._tries[key] >= _TRIES:
                self._cuts += 1
                return self._cut[key]
            self._tries[key] += 1
        self._steps = self._steps + 1 if depth > self._start else 0
        is_far = depth - self._start > limits.SCAN_NESTING or depth > 4 * limits.SCAN_NESTING
        if is_far or self._steps > limits.SCAN_STEPS:
            self._cuts += 1
            return (TOO_FAR,)
        self._open.add(key)
        try:
            found = work()
        finally:
            self._open.remove(key)
        is_whole = cuts == self._cuts
        if Pending in map(type, found):
            found = tuple(e for e in found if not (isinstance(e, Pending) and e.question == key))
            is_whole = is_whole and Pending not in map(type, found)
        if len(found) > limits.SCAN_VALUES:
            found = _widened(found)
        # Asked by itself, a question that was cut short here may well be answered.
        (self._known if is_whole or depth == self._start else self._cut)[key] = found
        return found

    @contextmanager
    def afresh(self) -> Iterator[None]:
        """For work that serves many questions, and so is not charged to the first to need it."""
        kept, self._start = (self._start, self._steps, self._cuts), len(self._open)
        try:
            yield
        finally:
            self._start, self._steps, self._cuts = kept


def _widened(values: Values) -> Values:
    """Fewer values. The project's code stays among them, or a call of it would be lost."""
    first, rest = values[: limits.SCAN_VALUES], values[limits.SCAN_VALUES :]
    code = [each for each in rest if isinstance(each, Function | Class | Instance)]
    lost = [Unknown("it has too many possible values")] if len(code) < len(rest) else []
    return union([first, map(_general, code), lost])


def _general(value: Function | Class | Instance) -> Value:
    """Without the call that made it, of which there may be any number."""
    if isinstance(value, Function):
        receiver = value.receiver
        return Function(value.scope, receiver and type(receiver)(receiver.scope))
    return Instance(value.scope) if isinstance(value, Instance) else value
