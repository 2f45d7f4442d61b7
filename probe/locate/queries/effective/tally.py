"""What the uses of a value get in its place."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field

from probe.locate.engine.values import Known, Value
from probe.locate.queries.effective.options import (
    Expression,
    Given,
    Options,
    Table,
    Unset,
    carries,
    entry,
    is_none,
    is_open,
    join,
    number,
    value_of,
)


@dataclass(frozen=True)
class Pair:
    """What one place holds when a value is given, and when none is."""

    given: Options
    unset: Options

    def parts(self) -> Iterator["Pair"]:
        """The value itself, and each entry that holds it."""
        own = [each for each in self.given if isinstance(each, Given)]
        if not all(each.is_text for each in own):
            yield self
        elif own:
            # Nothing replaces a None that has become text, but a number there may be a limit.
            yield Pair(self.given, tuple(e for e in self.unset if number(e) is not None))
        for table in (each for each in self.given if isinstance(each, Table)):
            for key, held in (*table.entries, (..., table.rest)):
                if carries(held):
                    yield from Pair(held, entry(self.unset, key)).parts()


@dataclass
class Tally:
    is_sure: bool = True
    """False for code that may be reading another object's attribute of the same name."""
    has_sure_value: bool = False
    values: list[tuple[Expression, Known]] = field(default_factory=list)
    unknown: list[Expression] = field(default_factory=list)
    """Replacements whose value cannot be told."""
    lost: list[Expression] = field(default_factory=list)
    """Where the default goes into code that is not followed."""
    unreplaced: list[Value | None] = field(default_factory=list)
    alike: set[ast.AST | None] = field(default_factory=set)
    """The operations that run in the place of one on the value."""
    unused: list[Pair] = field(default_factory=list)
    """Variables that nothing reads. `limit = limit or 20` counts if no use gets anything."""
    context: list[Expression] = field(default_factory=list)
    """The constants of the calls that were followed, which may choose between replacements."""

    def use(self, pair: Pair, lost_at: Expression | None = None) -> None:
        for part in pair.parts():
            got = part.unset
            if lost_at and any(map(is_open, got)):
                self.lost.append(lost_at)
            # In `report(limit or 0)`, the 0 may be a limit or may stand for none. So may -1.
            self._count(part.given, got, is_exact=not {0, -1} & set(map(number, got)))

    def settle(self, pair: Pair) -> Pair | None:
        """Counts the replacements. What is left, if anything, is still to be followed."""
        parts = list(pair.parts())
        for part in parts:
            self._count(part.given, tuple(e for e in part.unset if not is_open(e)))
        if not any(is_open(each) for part in parts for each in part.unset):
            return None
        # One None is as good as another, so a place is followed once however it is reached.
        left = (each for each in pair.unset if isinstance(each, Table) or is_open(each))
        unset = join(Unset(value) if (value := value_of(e)) else e for e in left)
        return Pair(tuple(each for each in pair.given if carries((each,))), unset)

    def _count(self, given: Options, got: Options, *, is_exact: bool = True) -> None:
        operations = {each.changed_by for each in given if isinstance(each, Given)}
        is_unchanged = None in operations
        if not is_unchanged:
            # `deadline = now + limit` was counted there, and what it may be either way is no
            # replacement.
            shared = {each.node for each in given if isinstance(each, Expression)}
            counted = operations | self.alike | shared
            got = tuple(e for e in got if not (isinstance(e, Expression) and e.node in counted))
        for each in got:
            value = value_of(each)
            if isinstance(each, Unset) or is_none(each):
                self.unreplaced += [value] if is_unchanged else []
            elif isinstance(each, Table):
                self.unknown.append(each.origin)
            elif not isinstance(each, Expression):
                continue
            elif isinstance(value, Known) and is_unchanged and is_exact:
                self.values.append((each, value))
                self.has_sure_value |= self.is_sure
            elif not (isinstance(value, Known) and isinstance(value.value, str | bool)):
                self.unknown.append(each)
