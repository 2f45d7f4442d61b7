"""Forks a path on a test of values that are already evaluated, and keeps what each side learns."""

import ast
from collections.abc import Callable
from math import inf

from probe.python.index import Statement
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.names import names_in
from probe.usage.cycles.paths import Path
from probe.usage.cycles.symbols import (
    LENGTH,
    MIRRORED,
    OPAQUE,
    OPERATORS,
    OPPOSITES,
    Opaque,
    Record,
    Sum,
    Symbolic,
    Test,
    Text,
    Variable,
    constant,
    doubt_of,
)
from probe.usage.libraries import lists
from probe.usage.project.files import line_of


class Forks:
    def __init__(
        self,
        frame: Frame,
        statement: Statement,
        fail: Callable[[Path | None, str], None],
        *,
        is_wanted: bool,
    ) -> None:
        """`fail` takes a path that raises, with the name of its error."""
        self._frame, self._statement, self._line = frame, statement, line_of(statement)
        self._fail, self._is_wanted = fail, is_wanted

    def remember_answer(self, path: Path, node: ast.expr, holds: bool) -> Path:
        """Two tests of `wants_tool(reply)` should agree, so a path on which they don't is doubted.

        The first answer is kept as a field of `reply`, so that rebinding `reply` forgets it.
        """
        match node:
            case ast.Call(_, [ast.Name() as first, *_]) if self._frame.is_root:
                text = ast.unparse(node)
                if text in self._frame.slices.asked_twice and (
                    holder := self._frame.variable(first)
                ):
                    if path.read(holder.inside(text)) == constant(not holds):
                        return path.doubting(f"it takes `{text}` to be both true and false")
                    return path.writing(holder.inside(text), constant(holds))
        return path

    def assume_shorter(self, path: Path, node: ast.Compare, holds: bool) -> Path:
        """Where `len(new) < last` holds, `len(new)` becomes at most `last - 1`, and `last > 0`."""
        operator = OPERATORS[type(node.ops[0])]
        sides, frame = (node.left, node.comparators[0]), self._frame
        order = {"<": sides, ">": sides[::-1]}.get(operator if holds else OPPOSITES[operator])
        if not (order and frame.slices.is_length(order[0])):
            return path
        small, large = map(frame.variable, order)
        replaced = (frame.slices.bound & frame.own) - frame.effects.resized
        if not (small and large and {small.names[-1], large.names[-1]} <= replaced):
            return path
        if not isinstance(bound := frame.read(path, large), Sum):
            return path
        size = bound.plus(Sum.between(-inf, -1))
        value = Record(frozenset([(LENGTH, size)])) if small.fields else size
        path = path.assuming(bound, Test(">", 0)) or path
        return path.writing(small._replace(fields=()), value)

    def compare(
        self, path: Path, node: ast.Compare, left: Symbolic, right: Symbolic
    ) -> list[tuple[Path, bool]]:
        operator, sides = OPERATORS[type(node.ops[0])], (node.left, node.comparators[0])
        is_ordering = operator in MIRRORED
        if isinstance(right, Text) or isinstance(left, Text):
            is_swapped = not isinstance(right, Text)
            value, known = (right, left) if is_swapped else (left, right)
            assert isinstance(known, Text)
            if is_ordering:
                self._fail(path, "TypeError")
            tested = sides[1] if is_swapped else sides[0]
            return self.branch(path, tested, value, Test(operator, known.value))
        if isinstance(left, Sum) and isinstance(right, Sum):
            for limit in (each for each in (left, right) if is_ordering and each.variable):
                if limit.variable and limit.variable.names[-1] in self._frame.settings:
                    self._fail(path.assuming(limit, Test("raises")), "TypeError")
            return self.branch(path, node, left.plus(right, -1), Test(operator, 0))
        if is_ordering and self._decides and self._may_be_limit(node):
            path = path.doubting(f"line {self._line} tests a limit against what cannot be followed")
        if isinstance(right, Sum) and right.number is not None:
            return self.branch(path, node.left, left, Test(operator, right.number))
        path = path.doubting(doubt_of(left) or doubt_of(right))
        return [(path, holds) for holds in (True, False)]

    def _may_be_limit(self, node: ast.Compare) -> bool:
        """Whether a comparison that cannot be followed may still bound the cycle.

        A test of a model's reply does so only if a name in it suggests a limit. A callee's count of
        its own tries never does.
        """
        names, frame = names_in(node), self._frame
        is_named = lists("likely_limits", *names)
        if not frame.is_root:
            return is_named and not (names <= frame.slices.bound or names & frame.slices.tallies)
        is_reply = names & frame.slices.from_model or self._statement in frame.slices.calling_model
        # In `count(messages) < 5`, the replies only add to what is measured.
        numbers = (each.value for each in node.comparators if isinstance(each, ast.Constant))
        is_measured = names & frame.effects.resized and any(each not in (0, 1) for each in numbers)
        return is_named or bool(is_measured) or not is_reply

    @property
    def _decides(self) -> bool:
        """Whether this statement's test may end the cycle."""
        return self._statement in self._frame.slices.deciding and self._is_wanted

    def branch(
        self, path: Path, node: ast.expr, value: Symbolic, test: Test
    ) -> list[tuple[Path, bool]]:
        """Forks the path on a test of the value, and drops a side that is infeasible."""
        variable = self._frame.variable(node)
        if variable and test.operator == "true" and variable.names[-1] in self._lists:
            variable = variable.inside(LENGTH)
            value, test = self._frame.read(path, variable), Test(">", 0)
        if (
            isinstance(value, Sum)
            and value.terms
            and not any(self._frame.is_recorded(e) for e, _ in value.terms)
        ):
            value = OPAQUE
            variable = None
        found = []
        for holds, passed in ((True, test), (False, test.opposite)):
            if (one := path.assuming(value, passed, self._line if self._decides else 0)) is None:
                continue
            if variable and isinstance(value, Opaque) and self._is_remembered(variable):
                one = one.writing(variable, Opaque(value.passed | {passed}, value.doubt))
            found.append((one, holds))
        return found

    @property
    def _lists(self) -> set[str]:
        """The names that are true while they have items."""
        return (self._frame.own & self._frame.effects.resized) | self._frame.interest.lists

    def _is_remembered(self, variable: Variable) -> bool:
        """Whether to keep a test's outcome: it is tested again, and no store to it goes unseen."""
        *_, name = variable.names
        is_kept = self._frame.follows(name) or (
            self._frame.is_root and name not in self._frame.effects.stored
        )
        return is_kept and name in self._frame.slices.retested
