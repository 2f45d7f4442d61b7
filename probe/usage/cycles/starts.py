"""The values that a cycle's variables may start with, and so which of its paths can be taken."""

import ast
from functools import cache

from probe.python.syntax import For, dotted_name, last_name
from probe.usage.cycles import loops
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.paths import Path
from probe.usage.cycles.symbols import LENGTH, Guard, Sum, Variable
from probe.usage.project.values import (
    NONE,
    Activation,
    At,
    Call,
    Constant,
    Unknown,
    Values,
    assumptions,
    constants,
    is_open,
    present,
    union,
)

_UNTOLD = (Unknown("it is not followed"),)


class Starts:
    def __init__(
        self, cycle: Cycle, rounds: list[Path], settings: set[str], run: Activation | None = None
    ) -> None:
        """Only `settings` have their default where a caller outside could pass another value."""
        self._reader, self._cycle, self._rounds = cycle.graph.reader, cycle, rounds
        self._settings, self._run = settings, run
        self.of = cache(self._values)

    def _values(self, variable: Variable) -> Values:
        reader, scope, loop = self._reader, variable.scope, self._cycle.loop
        if scope is None or LENGTH in variable.fields or variable.is_level:
            return _UNTOLD
        if node := variable.expression:
            run = self._run if scope is self._cycle.scope else None
            return reader.value(node, At(scope.statement_at((node.lineno, node.col_offset)), run))
        at = At(loop or self._cycle.statements[0], self._run)
        if loop and (counter := loops.counter_of(loop)) and dotted_name(counter) == variable.root:
            return self._before_counting(at)
        if at.scope.home(variable.root) is scope:
            use = ast.copy_location(ast.Name(variable.root, ast.Load()), at.statement.node)
            own = [e for each in self._cycle.statements for e in each.bindings] if loop else []
            found = reader.names.look_up(use, at, own)
        else:
            found = reader.names.in_file(scope.file, variable.root) if not scope.parent else _UNTOLD
        for name in variable.fields:
            found = union(
                reader.heap.item(e, name, at)
                if reader.heap.is_table(e)
                else reader.member(e, name, at)
                for e in found
            )
        return present(found, _UNTOLD) or _UNTOLD

    def _before_counting(self, at: At) -> Values:
        """`for n in count(1)` is walked as `n += 1`, so n starts at 0."""
        loop = at.statement.node
        if not (
            isinstance(loop, For)
            and isinstance(loop.iter, ast.Call)
            and last_name(loop.iter) == "count"
        ):
            return _UNTOLD
        firsts = constants(
            present(self._reader.calls.argument(Call.of(loop.iter, at), "start", 0), [Constant(0)])
        )
        return tuple(Constant(each - 1) for each in firsts or () if type(each) is int) or _UNTOLD

    def assumptions(self, paths: list[Path]) -> tuple[str, ...]:
        """Of the limits that these paths test, those that a caller or the environment may set."""
        found: set[str] = set()
        for variable in {e for path in paths for guard in path.guards for e, _ in guard.terms}:
            if variable.names[-1] in self._settings and constants(values := self.of(variable)):
                found |= assumptions(values, str(variable))
        return tuple(sorted(found))

    def possible(self, paths: list[Path]) -> list[Path]:
        """Those whose guards can hold of the variables that no path round changes."""
        return [path for path in paths if all(self._can_hold(path, each) for each in path.guards)]

    def _can_hold(self, path: Path, guard: Guard) -> bool:
        if not (guard.variable and _is_steady(guard.variable, self._rounds)):
            return guard.test.operator != "raises"
        values = self.of(guard.variable)
        if guard.test.operator == "raises":
            return NONE in values
        known = constants(values)
        is_fixed = guard.variable.names[-1] in self._settings or not (
            is_open(values) or any(isinstance(e, Constant) and e.env for e in values)
        )
        return not (known and is_fixed) or bool(self.fitting(path, guard.variable))

    def fitting(self, path: Path, variable: Variable) -> list[Constant]:
        """Its known values with which the path can be taken."""
        tests = [each.test for each in path.guards if each.variable == variable]
        known = (each for each in self.of(variable) if isinstance(each, Constant))
        return [each for each in known if all(test.admits(each.value) for test in tests)]

    def _is_switch(self, variable: Variable) -> bool:
        return any(isinstance(e, Constant) and isinstance(e.value, bool) for e in self.of(variable))

    def switched_off(self, path: Path) -> list[Variable]:
        """The limits that a path needs to be None or 0."""
        tested = (each for each in path.guards if each.test.operator != "raises")
        off = (e.variable for e in tested if not (e.test.admits(10) or e.test.admits(10**6)))
        limits = (
            each
            for each in off
            if each and each.names[-1] in self._settings and not self._is_switch(each)
        )
        # A person may be asked for a new limit. It is still a setting.
        unattended = [each for each in self._rounds if not each.waits]
        return sorted({each for each in limits if _is_steady(each, unattended)}, key=str)


def _is_steady(variable: Variable, rounds: list[Path]) -> bool:
    return all(each.read(variable) == Sum.of(variable) for each in rounds)
