"""A path through some code: what must hold at its start, and what it leaves in the variables."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import reduce
from math import inf

from probe import limits
from probe.usage.cycles.symbols import (
    LENGTH,
    MIRRORED,
    OPAQUE,
    Guard,
    Opaque,
    Record,
    Sum,
    Symbolic,
    Test,
    Text,
    Variable,
    can_hold,
    doubt_of,
    joined,
)

Reader = Callable[[Variable], Symbolic]
Store = frozenset[tuple[Variable, Symbolic]]
TOO_MANY = "it has too many branches to follow one by one"


@dataclass(frozen=True, slots=True)
class Path:
    store: Store = frozenset()
    guards: frozenset[Guard] = frozenset()
    calls_model: bool = False
    waits: bool = False
    doubt: str | None = None
    """Why it may not really be taken."""
    raised: frozenset[str] = frozenset()
    """While an exception is on its way: its class, with that one's bases."""
    perhaps: frozenset[str] = frozenset()
    """Where the class is not known, those of the project that it may be."""
    turns: tuple[str, ...] = field(default=(), compare=False)
    """The handlers and jumps that it took, in words."""

    def doubting(self, why: str | None) -> Path:
        return self if self.doubt or not why else replace(self, doubt=why)

    def read(self, variable: Variable) -> Symbolic:
        holders = [e for e in self.store if e[0].root == variable.root and e[0].holds(variable)]
        if not holders:
            return Sum.of(variable)
        holder, value = max(holders, key=lambda each: len(each[0].fields))
        rest = variable.fields[len(holder.fields) :]
        # After `stats = self.stats`, a store to `stats.n` is kept under `self.stats.n`.
        if rest and isinstance(value, Sum) and value.variable:
            inner = value.variable.inside(*rest)
            return dict(self.store).get(inner, Sum.of(inner))
        value = field_of(value, rest)
        return self._as_it_is(variable, value) if isinstance(value, Record) else value

    def _as_it_is(self, variable: Variable, made: Record) -> Record:
        """With the fields that were set since it was made: `items = []`, `items.append(x)`."""
        depth = len(variable.fields) + 1
        inside = (each for each, _ in self.store if variable.holds(each) and each != variable)
        since = {each.fields[depth - 1] for each in inside}
        fields = dict(made.fields) | {each: self.read(variable.inside(each)) for each in since}
        return Record(frozenset(fields.items())) if since else made

    def writing(self, variable: Variable, value: Symbolic) -> Path:
        kept = [e for e in self.store if e[0].root != variable.root or not variable.holds(e[0])]
        is_as_before = not variable.fields and value == Sum.of(variable)
        kept += [] if is_as_before else [(variable, value)]
        return self._with(frozenset(kept), self.guards)

    def keeping(self, is_kept: Callable[[Variable], bool]) -> Path:
        kept = [each for each in self.store if is_kept(each[0])]
        return self if len(kept) == len(self.store) else self._with(frozenset(kept), self.guards)

    def _with(self, store: Store, guards: frozenset[Guard]) -> Path:
        """`dataclasses.replace` takes three times as long, and most steps of a walk come here."""
        rest = self.calls_model, self.waits, self.doubt, self.raised, self.perhaps, self.turns
        return Path(store, guards, *rest)

    def assuming(self, value: Symbolic, test: Test, line: int = 0) -> Path | None:
        """None if the value cannot pass the test."""
        match value:
            case Text(known):
                return self if test.admits(known) else None
            case Opaque(passed, doubt):
                is_possible = test.operator != "raises" and can_hold(*passed, test)
                return self.doubting(doubt) if is_possible else None
            case Record(fields):
                size = dict(fields).get(LENGTH)
                if size and test.operator in ("true", "false"):
                    return self.assuming(
                        size, Test(">" if test.operator == "true" else "<=", 0), line
                    )
                return (
                    self
                    if test.operand is not None or test.operator not in ("==", "raises")
                    else None
                )
        if not value.terms:
            return self if can_hold(test, Test(">=", value.low), Test("<=", value.high)) else None
        if not value.variable and not isinstance(test.operand, int | float):
            if test.operator not in ("true", "false"):
                # A sum is a number.
                return self if test.admits(0) else None
            test = Test("!=" if test.operator == "true" else "==", 0)
        guard = _guard(value, test, line)
        if guard is None:
            return self
        same = (each.test for each in self.guards if each.terms == guard.terms)
        is_possible = can_hold(*same, guard.test)
        return self._with(self.store, self.guards | {guard}) if is_possible else None

    def entering(
        self, later: Path, read: Reader, is_kept: Callable[[Guard], bool] | None = None
    ) -> Path | None:
        """This path, if `later` can follow it. `read` gives the values that `later` starts with."""
        path: Path | None = self
        for guard in filter(is_kept, later.guards):
            path = path and path.assuming(
                substituted(Sum(guard.terms), read), guard.test, guard.line
            )
        return path and Path(
            path.store,
            path.guards,
            calls_model=path.calls_model or later.calls_model,
            waits=path.waits or later.waits,
            doubt=path.doubt or later.doubt,
            raised=later.raised or path.raised,
            perhaps=later.perhaps or path.perhaps,
            turns=tuple(dict.fromkeys((*path.turns, *later.turns))),
        )

    def then(self, later: Path) -> Path | None:
        path = self.entering(later, self.read)
        for variable, value in in_order(later.store):
            path = path and path.writing(variable, substituted(value, self.read))
        return path


def in_order(store: Iterable[tuple[Variable, Symbolic]]) -> list[tuple[Variable, Symbolic]]:
    """A holder comes before its fields, which were stored after it."""
    return sorted(store, key=lambda each: len(each[0].fields))


def field_of(value: Symbolic, fields: tuple[str, ...]) -> Symbolic:
    for name in fields:
        if isinstance(value, Record):
            value = dict(value.fields).get(name, OPAQUE)
        elif isinstance(value, Sum) and value.variable:
            value = Sum.of(value.variable.inside(name))
        else:
            value = Opaque(doubt=doubt_of(value))
    return value


def substituted(value: Symbolic, read: Reader) -> Symbolic:
    if isinstance(value, Record):
        return Record(frozenset((name, substituted(each, read)) for name, each in value.fields))
    if not isinstance(value, Sum):
        return value
    if variable := value.variable:
        return read(variable)
    total = Sum.between(value.low, value.high)
    for variable, factor in value.terms:
        part = read(variable)
        if not isinstance(part, Sum):
            return Opaque(doubt=doubt_of(part))
        total = total.plus(part, factor)
    return total


def _guard(value: Sum, test: Test, line: int) -> Guard | None:
    """The test of the variables alone, in one spelling. None if it says nothing of them."""
    operator, operand = test
    if not isinstance(operand, int | float):
        return Guard(value.terms, test, line)
    if min(value.terms, key=lambda each: each[0].names)[1] < 0:
        value, operator, operand = Sum().plus(value, -1), MIRRORED.get(operator, operator), -operand
    amount = value.high if operator in (">", ">=") else value.low
    if value.low != value.high and (operator not in MIRRORED or abs(amount) == inf):
        return None
    return Guard(value.terms, Test(operator, operand - amount), line)


def repeated(paths: list[Path]) -> Path:
    """Stands for any number of them, one after another."""
    store: dict[Variable, Symbolic] = {}
    for variable in {each for path in paths for each, _ in path.store}:
        value = reduce(joined, (each.read(variable) for each in (Path(), *paths)))
        if isinstance(value, Sum):
            store[variable] = Sum(value.terms, -inf if value.low else 0, inf if value.high else 0)
        else:
            doubts = (doubt_of(each.read(variable)) for each in paths)
            store[variable] = Opaque(doubt=next(filter(None, doubts), None))
    return Path(frozenset(store.items()), calls_model=any(each.calls_model for each in paths))


def merged(paths: Iterable[Path]) -> list[Path]:
    """Without those for which another stands. Past a limit, those that are alike become two.

    One stands for them all, and can still show that all are counted. The other is one of them,
    and can still show an escape.
    """
    found = list(dict.fromkeys(paths))
    if len(found) < 2:
        return found
    found = [each for group in _grouped(found, lambda e: e.store) for each in _simplified(group)]
    if len(found) <= limits.SCAN_PATHS:
        return found
    room, alike = limits.SCAN_PATHS // 2, _grouped(found, _counts)
    samples = sorted((min(each, key=_weakness) for each in alike), key=_weakness)
    groups = alike if len(alike) <= room else _grouped(found, lambda each: each.waits)
    return list(dict.fromkeys([*(reduce(_either, each) for each in groups), *samples[:room]]))


def _weakness(path: Path) -> tuple[bool, bool, bool, int]:
    """As the evidence for an escape."""
    return bool(path.doubt), path.waits, not path.calls_model, len(path.guards)


def _grouped(paths: list[Path], key: Callable[[Path], object]) -> list[list[Path]]:
    groups: dict[object, list[Path]] = {}
    for path in paths:
        groups.setdefault((key(path), path.raised), []).append(path)
    return list(groups.values())


def _counts(path: Path) -> object:
    moves = frozenset(each for each in path.store if isinstance(each[1], Sum) and each[1].terms)
    return moves, frozenset(e for e in path.guards if e.test.operator in MIRRORED), path.waits


def _simplified(paths: list[Path]) -> list[Path]:
    """Of paths that store the same."""
    if any(each.perhaps for each in paths):
        # What is raised before a model call, or after a wait, must not seem to come elsewhere.
        groups = _grouped(paths, lambda each: (each.calls_model, each.waits, bool(each.doubt)))
        pooled = ((e, frozenset[str]().union(*(one.perhaps for one in e))) for e in groups)
        paths = [replace(each, perhaps=perhaps) for group, perhaps in pooled for each in group]
    pending = sorted(paths, key=lambda each: -len(each.guards))
    kept: list[Path] = []
    while pending:
        path = pending.pop()
        if any(_is_as_bad(each, path) and each.guards <= path.guards for each in kept):
            continue
        # Both sides of one test, as after an `if` that changes nothing of note.
        twin = next((each for each in kept if _differ_in_one_test(each, path)), None)
        if twin:
            pending.append(replace(path, guards=path.guards & twin.guards))
        else:
            kept = [e for e in kept if not (_is_as_bad(path, e) and path.guards <= e.guards)]
            kept.append(path)
    return kept


def _is_as_bad(one: Path, other: Path) -> bool:
    is_as_sure = bool(one.doubt) <= bool(other.doubt) and one.perhaps >= other.perhaps
    return is_as_sure and one.calls_model >= other.calls_model and one.waits <= other.waits


def _differ_in_one_test(one: Path, other: Path) -> bool:
    own, others = one.guards - other.guards, other.guards - one.guards
    opposites = {Guard(each.terms, each.test.opposite) for each in own}
    return len(own) == 1 and opposites == others and _is_as_bad(one, other)


def _either(one: Path, other: Path) -> Path:
    variables = {each for each, _ in one.store | other.store}
    return Path(
        frozenset((each, joined(one.read(each), other.read(each))) for each in variables),
        one.guards & other.guards,
        one.calls_model or other.calls_model,
        one.waits and other.waits,
        TOO_MANY,
        one.raised,
        one.perhaps | other.perhaps,
    )
