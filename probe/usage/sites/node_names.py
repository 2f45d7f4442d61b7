"""The nodes of a graph that an expression, or a router's result, may name."""

import ast

from probe.model.uses import GraphShape
from probe.python.syntax import FunctionDef, last_name
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    Activation,
    At,
    Constant,
    Display,
    External,
    Function,
    Value,
    Values,
)
from probe.usage.sites.builders import NotPlain
from probe.usage.sites.patterns import called_name


class NodeNames:
    """Raises NotPlain for what can't be told. The start and the end are on no cycle: left out."""

    def __init__(self, reader: Evaluator, shape: GraphShape) -> None:
        self._reader, self._shape = reader, shape
        self._open: set[ast.expr] = set()

    def of(self, values: Values) -> set[object]:
        return {name for each in values for name in self._of(each)}

    def _of(self, value: Value) -> set[object]:
        if isinstance(value, Constant) and not value.env:
            return {value.value}
        if isinstance(value, External):
            # A jump is read where it is written.
            is_jump = called_name(value) in self._shape.jumps
            if is_jump or value.name.rpartition(".")[2] in self._shape.terminals:
                return set()
        if isinstance(value, Display) and value.node not in self._open:
            self._open.add(value.node)
            found = self.of(self._reader.heap.any_entry(value))
            self._open.remove(value.node)
            return found
        raise NotPlain

    def returned_by(self, router: Value) -> set[object]:
        match router:
            case External(name) if name.rpartition(".")[2] in self._shape.routers:
                return set(self._shape.routers[name.rpartition(".")[2]])
            case Function():
                try:
                    return self.of(self._reader.returned(Activation(router, None)))
                except NotPlain:
                    return self.of(self._annotated(router))
        raise NotPlain

    def _annotated(self, router: Function) -> Values:
        """`-> Literal["a", "b"]`, which the builder takes as the list of destinations."""
        match router.scope.node.returns if isinstance(router.scope.node, FunctionDef) else None:
            case ast.Subscript(kind, inner) if (
                last_name(kind) == "Literal" and router.scope.definition
            ):
                names = inner.elts if isinstance(inner, ast.Tuple) else [inner]
                at = At(router.scope.definition)
                return tuple(each for name in names for each in self._reader.value(name, at))
        raise NotPlain
