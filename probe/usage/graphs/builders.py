"""All the calls that are made on one graph's builder, or else the word that some may be unseen."""

import ast
from collections.abc import Iterator
from functools import cache

from probe.model.uses import GraphShape
from probe.python.index import File
from probe.python.syntax import dotted_name, last_name
from probe.usage.graphs.graph import NotPlain
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Call, Class, External, Function, Unknown, Value
from probe.usage.sites.patterns import called_name, root_of

_ONLY_LOOKING = ("print", "type", "isinstance", "repr", "str", "dir")


class Builders:
    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._by_builder = cache(self._all_adding)

    def adding(self, shape: GraphShape, builder: External) -> list[Call]:
        """The calls that are seen to add nodes and edges to it."""
        made = builder.call
        return self._by_builder(shape, made.at.scope.file).get(made.node, []) if made else []

    def _all_adding(self, shape: GraphShape, home: File) -> dict[ast.Call, list[Call]]:
        found: dict[ast.Call, list[Call]] = {}
        search = self._reader.project.search
        for statement in dict.fromkeys(e for word in shape.adding for e in search(word, home)):
            for node in (each for each in statement.calls if last_name(each) in shape.adding):
                for callee, call in self._reader.calls.invocations(node, At(statement)):
                    if (root := root_of(callee)) and root.call:
                        found.setdefault(root.call.node, []).append(call)
        return found

    def calls(self, shape: GraphShape, builder: External) -> Iterator[Call]:
        """Of any method. Each scope that is seen to work on it is read for other uses."""
        assert builder.call
        made = builder.call.at
        scopes = [made.scope, *(each.at.scope for each in self.adding(shape, builder))]
        for scope in dict.fromkeys(inner for each in scopes for inner in each.nested()):
            for statement in scope.statements:
                at = At(statement, made.run if scope is made.scope else None)
                yield from self._calls_in(at, shape, builder.call.node)

    def _calls_in(self, at: At, shape: GraphShape, builder: ast.Call) -> Iterator[Call]:
        def is_builder(node: ast.expr) -> bool:
            return any(_maker(each, shape) is builder for each in self._reader.value(node, at))

        called = {call.func: call for call in at.statement.calls}
        for node in (each for each in at.statement.nodes if isinstance(each, ast.Attribute)):
            if is_builder(node.value):
                # `add = builder.add_edge`, or `builder.edges.add(...)`.
                if node not in called:
                    raise NotPlain
                yield Call.of(called[node], at)
            elif node.attr in shape.adding and Unknown in map(type, self._reader.value(node, at)):
                raise NotPlain
        for call in (
            each for each in called.values() if dotted_name(each.func) not in _ONLY_LOOKING
        ):
            given = (*call.args, *(each.value for each in call.keywords))
            if any(isinstance(e, ast.Name | ast.Attribute) and is_builder(e) for e in given):
                # The project's own functions are read; any other may add edges.
                callees = self._reader.value(call.func, at)
                if not all(isinstance(each, Function | Class) for each in callees):
                    raise NotPlain


def _maker(value: Value, shape: GraphShape) -> ast.Call | None:
    """Through what a builder's methods return for chaining, but not the graph that it built."""
    while isinstance(value, External) and called_name(value) in shape.methods:
        if not (value.parent and value.parent.parent):
            break
        value = value.parent.parent
    return value.call.node if isinstance(value, External) and value.call else None
