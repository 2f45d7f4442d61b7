"""Whether a graph plainly has no cycle, and so cannot reach its limit however high that is."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property

from probe.model.uses import GraphShape, Slot
from probe.python.calls import components
from probe.python.index import File
from probe.python.syntax import last_name
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    MISSING,
    NONE,
    At,
    Call,
    Display,
    External,
    Function,
    Instance,
    Partial,
    Unknown,
    Value,
    Values,
)
from probe.usage.sites import actions
from probe.usage.sites.builders import Builders, NotPlain, root_of
from probe.usage.sites.node_names import NodeNames
from probe.usage.sites.patterns import called_name

Edges = dict[object, set[object]]


class Graphs:
    def __init__(self, reader: Evaluator) -> None:
        self.reader, self.builders = reader, Builders(reader)
        self._edges: dict[External, Edges | None] = {}

    def is_acyclic(self, shape: GraphShape, made: External | None) -> bool:
        if (edges := self._edges_of(shape, made)) is None:
            return False
        groups = components(edges, lambda node: edges.get(node, ()))
        return all(len(each) == 1 for each in groups) and not self.repeats_a_node(shape, made)

    def repeats_a_node(self, shape: GraphShape, made: External | None) -> bool:
        """Whether a node is seen to lead straight back to itself, with no tools in between."""
        return any(node in ends for node, ends in (self._edges_of(shape, made) or {}).items())

    def _edges_of(self, shape: GraphShape, made: External | None) -> Edges | None:
        """None where they cannot all be read."""
        builder = root_of(made) if made else None
        if not (made and builder) or builder.call is made.call:
            return None
        if builder not in self._edges:
            self._edges[builder] = None
            with suppress(NotPlain):
                self._edges[builder] = _GraphReader(self, shape).edges(builder)
        return self._edges[builder]


class _GraphReader:
    def __init__(self, graphs: Graphs, shape: GraphShape) -> None:
        self._graphs, self._reader, self._shape = graphs, graphs.reader, shape
        self._names = NodeNames(graphs.reader, shape)
        self._edges: Edges = {}
        self._nodes: set[object] = set()
        self._code: list[tuple[Value, set[object]]] = []
        """Each node's action and each router, with the nodes at which it runs."""

    def edges(self, builder: External) -> Edges:
        calls = list(self._graphs.builders.calls(self._shape, builder))
        for each in calls:
            self._read(each)
        if not self._nodes:
            raise NotPlain
        self._read_jumps([each.at.scope.file for each in calls])
        return self._edges

    def _read(self, made: Call) -> None:
        shape, method = self._shape, last_name(made.node)
        if method == shape.nodes:
            self._add_node(self._given(made, 0), self._given(made, 1))
        elif method == shape.edges:
            self._add_edge(self._given(made, 0), self._given(made, 1))
        elif method == shape.branches:
            self._add_branch(made)
        elif method == shape.sequence:
            self._add_sequence(self._given(made, 0))
        elif method not in (*shape.others, shape.builds):
            raise NotPlain

    def _given(self, made: Call, position: int) -> Values:
        name = self._shape.parameters[last_name(made.node)][position]
        return self._reader.calls.argument(made, name, position)

    def _join(self, starts: set[object], ends: set[object]) -> None:
        for start in starts:
            self._edges.setdefault(start, set()).update(ends)

    def _add_edge(self, starts: Values, ends: Values) -> None:
        """One from the start or to the end is on no cycle, whatever its other node is."""
        if not (self._is_terminal(starts) or self._is_terminal(ends)):
            self._join(self._names.of(starts), self._names.of(ends))

    def _is_terminal(self, values: Values) -> bool:
        return all(isinstance(each, External) for each in values) and not self._names.of(values)

    def _add_node(self, first: Values, given: Values) -> set[object]:
        if given == (MISSING,):
            names, given = {_name_of(each) for each in first}, first
        else:
            names = self._names.of(first)
        self._nodes |= names
        self._code += [(each, names) for action in given for each in self._code_of(action)]
        return names

    def _code_of(self, action: Value) -> list[Value]:
        """A node that is itself a graph gets the same limit for its own steps."""
        if isinstance(action, Partial) or called_name(action) in self._shape.wrappers:
            return list(actions.wrapped(self._reader, self._shape, action))
        if actions.is_own_code(action):
            return [action]
        if isinstance(action, External) and self._graphs.is_acyclic(self._shape, action):
            return []
        raise NotPlain

    def _add_branch(self, made: Call) -> None:
        known = self._shape.parameters[last_name(made.node)]
        if len(made.given.args) > len(known) or any(
            e.arg not in known for e in made.given.keywords
        ):
            raise NotPlain
        starts, routers = self._names.of(self._given(made, 0)), self._given(made, 1)
        if any(isinstance(each, Unknown) for each in routers):
            raise NotPlain
        self._code += [(each, starts) for each in routers]
        for listed in self._given(made, 2) if starts else ():
            if listed in (MISSING, NONE):
                self._join(starts, {e for one in routers for e in self._names.returned_by(one)})
            else:
                self._join(starts, self._names.of((listed,)))

    def _add_sequence(self, given: Values) -> None:
        """`[first, ("name", second)]`."""
        match given:
            case (Display(ast.List(steps) | ast.Tuple(steps), at) as listed,):
                if len(self._reader.heap.items(listed)) != len(steps):
                    raise NotPlain
            case _:
                raise NotPlain
        before: set[object] = set()
        for step in steps:
            parts = step.elts if isinstance(step, ast.Tuple) else [step]
            first, *rest = (self._reader.value(each, at) for each in parts)
            names = self._add_node(first, rest[0] if rest else (MISSING,))
            self._join(before, names)
            before = names

    def _read_jumps(self, files: list[File]) -> None:
        files += [
            each.scope.file for each, _ in self._code if isinstance(each, Function | Instance)
        ]
        for file in self._reader.project.with_imported(files):
            for jump, slot in self._jumps_in(file):
                if starts := self._starts(jump):
                    given = self._reader.calls.argument(jump, slot.argument, slot.position)
                    ends = self._names.of(tuple(each for each in given if each != MISSING))
                    self._join(starts, ends & self._nodes)

    def _starts(self, jump: Call) -> set[object]:
        """A jump in a helper may be made from any node that may return one."""
        scope = jump.at.scope
        own = [names for e, names in self._code if isinstance(e, Function) and e.scope is scope]
        if own and not any(each.call for each in self._reader.calls.callers(scope)):
            return set().union(*own)
        return self._nodes if self._may_leave(jump.given) else self._jumping

    @cached_property
    def _jumping(self) -> set[object]:
        reader, shape = self._reader, self._shape
        return {
            name for e, names in self._code if actions.may_jump(reader, shape, e) for name in names
        }

    def _may_leave(self, jump: ast.Call) -> bool:
        """A jump out of an inner graph passes its node by as an exception.

        `Jump(graph=old.graph)` only copies one that is read where it is written.
        """
        return any(
            each.arg in (None, self._shape.outward)
            and not (isinstance(each.value, ast.Attribute) and each.value.attr == each.arg)
            for each in jump.keywords
        )

    def _jumps_in(self, file: File) -> Iterator[tuple[Call, Slot]]:
        for name, slot in self._shape.jumps.items():
            for statement in self._reader.project.mentioning(name, file):
                aliases = (each.alias for each in statement.bindings if each.alias)
                if any(each.name == name and each.asname for each in aliases):
                    raise NotPlain
                for node in (each for each in statement.calls if last_name(each) == name):
                    yield Call.of(node, At(statement)), slot


def _name_of(action: Value) -> object:
    if isinstance(action, Function):
        return action.scope.name
    raise NotPlain
