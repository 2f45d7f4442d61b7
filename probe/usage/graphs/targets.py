"""The nodes that a value names."""

import ast

from probe.model.uses import GraphShape
from probe.python.syntax import FunctionDef, last_name
from probe.usage import amounts
from probe.usage.graphs.graph import NOWHERE, START, NotPlain, Target, Targets
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    NONE,
    At,
    Constant,
    Display,
    External,
    Function,
    Value,
    Values,
    union,
)
from probe.usage.sizes import Sizes

END = "<end>"
Labels = dict[object, Targets] | None


class TargetReader:
    """Raises NotPlain for what can't be told."""

    def __init__(self, reader: Evaluator, shape: GraphShape) -> None:
        self._reader, self._shape = reader, shape
        self._open: set[ast.expr] = set()

    def label(self, value: Value) -> object:
        """A constant, a terminal, or an object that is itself a node."""
        terminals = self._shape.terminals
        if isinstance(value, Constant) and not value.env:
            spelled = [f"__{each.lower()}__" for each in terminals]
            is_terminal = value.value in spelled
            return self._terminal(spelled.index(value.value)) if is_terminal else value.value
        if isinstance(value, External) and value.last_name in terminals:
            return self._terminal(terminals.index(value.last_name))
        if isinstance(value, External) and value.call and self._shape.given:
            return f"{value.last_name} at {value.call.node.lineno}:{value.call.node.col_offset}"
        raise NotPlain

    def _terminal(self, position: int) -> str:
        return START if position == 0 and self._shape.terminals[1:] else END

    def names(self, values: Values) -> list[str]:
        return sorted({each.node for one in self.choices(values) for each in one})

    def choices(self, values: Values, labels: Labels = None) -> list[Targets]:
        return list(dict.fromkeys(e for value in values for e in self._choices(value, labels)))

    def _choices(self, value: Value, labels: Labels) -> list[Targets]:
        if value in (MISSING, NONE) and not labels:
            return [NOWHERE]
        if isinstance(value, External) and value.call and value.last_name in self._shape.jumps:
            slot = self._shape.jumps[value.last_name]
            found = self.choices(
                self._reader.calls.argument(value.call, slot.argument, slot.position)
            )
            if value.last_name not in self._shape.tasks:
                return found
            return [Targets(Target(e.node, amounts.ONE) for e in one) for one in found]
        if isinstance(value, Display) and value.node not in self._open:
            self._open.add(value.node)
            try:
                return [self._together(value, labels)]
            finally:
                self._open.remove(value.node)
        label = self.label(value)
        return [Targets([Target(str(label))]) if labels is None else labels.get(label, NOWHERE)]

    def _together(self, listed: Display, labels: Labels) -> Targets:
        """All of a list's items. Its tasks may all go to any one of their nodes."""
        found = NOWHERE.union(*self.choices(self._reader.heap.any_entry(listed), labels))
        if not any(each.tasks for each in found):
            return found
        size = Sizes(self._reader).of_value(listed, listed.at)
        if size == amounts.number(len(found)) and isinstance(listed.node, ast.List | ast.Tuple):
            return found
        sizes = {e: size or amounts.named(f"(tasks of {e.node})") for e in found if e.tasks}
        return Targets(Target(each.node, sizes.get(each)) for each in found)

    def labels(self, table: Value) -> Labels:
        """Of `{"again": "draft"}`. None where its keys can't all be told."""
        reader = self._reader
        if not (isinstance(table, Display) and isinstance(table.node, ast.Dict)):
            return None
        written = zip(table.node.keys, table.node.values, strict=True)
        try:
            found = {
                self.label(label): NOWHERE.union(*self.choices(reader.value(value, table.at)))
                for key, value in written
                for label in reader.value(key or value, table.at)
            }
            is_whole = NOWHERE.union(*found.values()) == NOWHERE.union(*self.choices((table,)))
            return found if is_whole else None
        except NotPlain:
            return None

    def declared(self, router: Value) -> Values:
        """A library's router; or `-> Literal["a", "b"]`, which the builder takes for its list."""
        if isinstance(router, External) and router.last_name in self._shape.routers:
            return tuple(map(Constant, (*self._shape.routers[router.last_name], END)))
        if not (isinstance(router, Function) and isinstance(router.scope.node, FunctionDef)):
            raise NotPlain
        assert router.scope.definition
        written = ast.walk(router.scope.node.returns or ast.Pass())
        listed = [
            e.slice for e in written if isinstance(e, ast.Subscript) and last_name(e) == "Literal"
        ]
        if not listed:
            raise NotPlain
        names = (e for one in listed for e in (one.elts if isinstance(one, ast.Tuple) else [one]))
        return union(self._reader.value(each, At(router.scope.definition)) for each in names)
