"""What one statement reads that is the same on every pass: limits, switches and constants."""

import ast
from itertools import pairwise

from probe.python.index import Statement
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.names import changes, variable_name
from probe.usage.cycles.spending import is_unreported
from probe.usage.cycles.symbols import (
    LENGTH,
    MIRRORED,
    OPERATORS,
    Symbolic,
    Test,
    Variable,
    constant,
)
from probe.usage.libraries import lists
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Class, Constant, constants


class Settings:
    def __init__(self, reader: Evaluator, frame: Frame, statement: Statement) -> None:
        self._reader, self._frame, self._statement = reader, frame, statement

    def enum_member(self, node: ast.expr) -> Symbolic | None:
        """`State.DONE` or `State.DONE.value`, which differs from any other member."""
        match node:
            case ast.Attribute(ast.Attribute() as inner, "value"):
                return self.enum_member(inner)
            case ast.Attribute(holder, name) if name[0].isupper():
                at, reader = At(self._statement), self._reader.local
                classes = (e.scope for e in reader.value(holder, at) if isinstance(e, Class))
                bases = (base for each in classes for base in reader.classes.libraries(each))
                if any(each.name.startswith("enum.") for each in bases):
                    return constant((constants(reader.value(node, at)) or [name])[0])
        return None

    def is_configured(self, variable: Variable, node: ast.expr) -> bool:
        """`config.max_steps` after `config = load()`: a limit whose number is written down."""
        frame, (root, *fields) = self._frame, variable.names
        if not fields or fields[-1] not in frame.slices.limits or LENGTH in variable.fields:
            return False
        if root in frame.slices.from_model or len(frame.scope.bindings.get(root, ())) != 1:
            return False
        is_steady = frame.effects.stored.isdisjoint(fields)
        return is_steady and any(type(each) in (int, float) for each in self._defaults(node))

    def ruled_out(self, test: ast.expr) -> bool | None:
        """The outcome that no value of a setting gives. To drop it now spares many paths."""
        match test:
            case ast.Compare(setting, [op], [ast.Constant(known)]) if type(op) in OPERATORS:
                asked = Test(OPERATORS[type(op)], known)
            case ast.Compare(ast.Constant(known), [op], [setting]) if type(op) in OPERATORS:
                asked = Test(MIRRORED.get(OPERATORS[type(op)], OPERATORS[type(op)]), known)
            case _:
                setting, asked = test, Test("true")
        name = variable_name(setting)
        if name and lists("usages", name) and asked.operand is None and self._only_adds_up():
            return None if is_unreported(self._statement) else not asked.admits(1)
        if not (name and name[0] == "." and name in self._frame.settings):
            return None
        values = constants(self._reader.value(setting, At(self._statement)))
        values = values or (self._defaults(setting) if self._is_own_switch(name) else [])
        outcomes = set(map(asked.admits, values))
        return not outcomes.pop() if len(outcomes) == 1 else None

    def _defaults(self, field: ast.expr) -> list[object]:
        """What a file of settings may put in their place is the deployment's choice.

        A counter has none: its first value says nothing of the later ones.
        """
        name, values = variable_name(field) or "", self._reader.value(field, At(self._statement))
        known = [each.value for each in values if isinstance(each, Constant)]
        stores = (e for one in self._reader.project.search(name[1:]) for e in changes(one))
        counts = (isinstance(e, ast.BinOp) and variable_name(e.left) == name for _, e in stores)
        return known if known and not any(counts) else []

    def _is_own_switch(self, limit: str) -> bool:
        """As in `0 < limit < spent`, or `limit and spent > limit`."""
        tests = (each for each in self._statement.nodes if isinstance(each, ast.Compare))
        pairs = (pair for each in tests for pair in pairwise([each.left, *each.comparators]))
        return any(
            limit in map(variable_name, e) and ast.Constant not in map(type, e) for e in pairs
        )

    def _only_adds_up(self) -> bool:
        """`if reply.usage:` around a sum. A reply is taken to report what it used."""
        inside = {type(each.node) for each in self._statement.within()}
        return ast.AugAssign in inside and inside.isdisjoint((ast.Break, ast.Continue, ast.Return))
