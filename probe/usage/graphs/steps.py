"""Each way through a node of a graph: what it leaves in the state, and which nodes come next."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import product

from probe import limits
from probe.python.calls import components
from probe.python.index import Scope
from probe.python.syntax import spelling
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles import exceptions
from probe.usage.cycles.judging import Judge
from probe.usage.cycles.names import changes
from probe.usage.cycles.paths import Path, field_of
from probe.usage.cycles.symbols import CLASS, OPAQUE, OTHERS, Opaque, Record, Sum, Symbolic, Text
from probe.usage.graphs import actions, state
from probe.usage.graphs.code import NodeCode, Outcome
from probe.usage.graphs.graph import NOWHERE, Branch, Graph, Node, NotPlain, Targets
from probe.usage.graphs.state import STATE
from probe.usage.graphs.targets import TargetReader
from probe.usage.project.values import (
    MISSING,
    Activation,
    Constant,
    Function,
    Unknown,
    Value,
    Values,
)

_NO_UPDATE = Record(frozenset())


@dataclass(frozen=True)
class Step:
    path: Path
    targets: Targets
    result: Symbolic = OPAQUE
    """The node's, until a branch has read it."""


class Steps:
    def __init__(
        self,
        calls: CallGraph,
        judge: Judge,
        graph: Graph,
        writes: Callable[[Value], set[str] | None],
    ) -> None:
        """`writes` gives the keys that a library's node may write, or None for any."""
        self._calls, self._reader, self._graph, self._writes = calls, calls.reader, graph, writes
        nodes = graph.nodes.values()
        self.functions = [each for node in nodes for each in self._functions_of(node)]
        self.code = NodeCode(calls, judge, graph, self.functions)
        self._keys = {each[1:] for each in self.code.tested if each[0] == "."}
        self.of = {node.name: self._of_node(node) for node in nodes}
        counts = ((e.name, self.code.hidden_count(f)) for e in nodes for f in self._functions_of(e))
        self.doubts = {name: why for name, why in counts if why}
        self.unplaced = self.code.unplaced

    def _function(self, code: Value) -> Function | None:
        return actions.function_of(self._reader, self._graph.shape, code)

    def _functions_of(self, node: Node) -> list[Scope]:
        code = (*node.actions, *(each for branch in node.branches for each in branch.router))
        return [each.scope for each in map(self._function, code) if each]

    @property
    def written(self) -> set[str] | None:
        """The keys that it may write, to go by every key in its code. None for any."""
        found: set[str] = set()
        for action in (each for node in self._graph.nodes.values() for each in node.actions):
            function = self._function(action)
            own = set[str]() if function else self._writes(action)
            if own is None or (function and Unknown in map(type, self._results(function))):
                return None
            found |= own
        reached = (e for group in components(self.functions, self._calls.callees) for e in group)
        for statement in (each for scope in reached for each in scope.statements):
            found.update(name.removeprefix(".") for name, _ in changes(statement))
            for node in statement.nodes:
                keys = node.keys if isinstance(node, ast.Dict) else [node]
                found.update(
                    spelling(e) for e in keys if e and (e is not node or type(e) is ast.keyword)
                )
        return found

    def _results(self, function: Function) -> Values:
        return actions.results(self._reader, function)

    def _of_node(self, node: Node) -> list[Step]:
        steps = [each for action in node.actions for each in self._run(node, action)]
        steps = steps or [Step(Path(), NOWHERE)]
        for branch in node.branches:
            steps = list(dict.fromkeys(e for step in steps for e in self._branch(branch, step)))
        edges = [NOWHERE.union(*each) for each in product(*node.edges)]
        if len(edges) * len(steps) > limits.SCAN_GRAPH_STATES:
            raise NotPlain
        found = [
            Step(
                replace(step.path, waits=step.path.waits or node.pauses),
                Targets(each for each in step.targets | more if each.node in self._graph.nodes),
            )
            for step in steps
            for more in edges
        ]
        failing = [Step(path, NOWHERE) for path in self._failures(node, found)]
        return list(dict.fromkeys([*found, *failing]))

    def _failures(self, node: Node, steps: list[Step]) -> Iterator[Path]:
        """A router fails after its node has run, and so on any of the node's paths."""
        for function in filter(None, map(self._function, node.actions)):
            is_task = self._graph.is_sent(node.name)
            yield from self.code.failures(function.scope, Path(), is_task=is_task)
        routers = (self._function(each) for branch in node.branches for each in branch.router)
        if any(self.code.failures(each.scope, Path()) for each in routers if each):
            yield from (replace(each.path, calls_model=True) for each in steps)

    def _run(self, node: Node, action: Value) -> Iterator[Step]:
        function = self._function(action)
        outcomes = self._of_function(node, function) if function else [self._of_library(action)]
        for path, result in outcomes:
            update, jumps = self._read(node, result)
            if function and not isinstance(update, Record) and update != Sum.of(STATE):
                update = self._by_values(function, update)
            after = state.updated(self._graph, path, self._keys, update, node.name)
            yield from (Step(after, each, result) for each in jumps)

    def _of_function(self, node: Node, function: Function) -> list[Outcome]:
        """A wrapper around it, or a function that it wraps, may call a model or end an error."""
        calls, scope = self._calls, function.scope
        found = self.code.outcomes(scope, Path(), is_task=self._graph.is_sent(node.name))
        if exceptions.may_be_caught(calls, Activation(function, None)):
            why = f"what `{scope.name}` gives after an error is not followed"
            found = [*found, (Path(calls_model=True), Opaque(doubt=why))]
        around = (*calls.callbacks.closed_over(function), *calls.callbacks.wrappers(scope))
        is_costly = any(map(calls.function_model_call, around))
        return [(replace(e, calls_model=e.calls_model or is_costly), given) for e, given in found]

    def _read(self, node: Node, result: Symbolic) -> tuple[Symbolic, list[Targets]]:
        """A result as its changes to the state, and where it may jump to."""
        shape, anywhere = self._graph.shape, [*node.jumps, NOWHERE]
        if not (shape and isinstance(result, Record)):
            return result, anywhere
        fields = dict(result.fields)
        if not isinstance(kind := fields.get(CLASS), Text):
            return result, anywhere if OTHERS in fields else [NOWHERE]
        if OTHERS in fields:
            return OPAQUE, anywhere
        goto = fields.get(shape.jumps[str(kind.value)].argument, Text(None))
        return fields.get(shape.update, _NO_UPDATE), self._lead(goto, Branch((), anywhere))

    def _of_library(self, action: Value) -> Outcome:
        """A node of tools, an agent or an inner graph."""
        written = self._writes(action)
        tools = actions.tools_of(self._reader, self._graph.shape, action)
        functions = filter(None, map(self._function, tools or ()))
        is_costly = tools is None or any(
            self._calls.function_model_call(e.scope) for e in functions
        )
        # A tool that jumps may also write to the state.
        is_open = any(actions.makes_jumps(self._reader, self._graph, each) for each in tools or ())
        if written is None or is_open:
            return Path(calls_model=is_costly), OPAQUE
        lost = Opaque(doubt="what an inner graph leaves in the state is not followed")
        return Path(calls_model=is_costly), Record(frozenset((each, lost) for each in written))

    def _by_values(self, function: Function, update: Symbolic) -> Symbolic:
        """For a result that the walk lost: a key that none of its values has is left as it is."""
        if update == Text(None):
            return _NO_UPDATE
        heap, returned = self._reader.heap, self._results(function)
        if not all(map(heap.is_table, returned)):
            return update
        lost = Opaque(doubt=f"what `{function.scope.name}` leaves in the state is not followed")
        written = (k for k in self._keys if any(heap.item(e, k) != (MISSING,) for e in returned))
        return Record(frozenset((each, lost) for each in written))

    def _branch(self, branch: Branch, step: Step) -> Iterator[Step]:
        outcomes: list[Outcome] = [] if branch.router else [(step.path, step.result)]
        for function in map(self._function, branch.router):
            found = self.code.outcomes(function.scope, step.path) if function else None
            outcomes += found or [(step.path, OPAQUE)]
        # What a router stores into the state is lost.
        own = frozenset(each for each in step.path.store if STATE.holds(each[0]))
        for path, result in outcomes:
            others = frozenset(each for each in path.store if not STATE.holds(each[0]))
            after = replace(path, store=own | others)
            yield from (Step(after, step.targets | each) for each in self._lead(result, branch))

    def _lead(self, result: Symbolic, branch: Branch) -> list[Targets]:
        """Where a result leads. Of an event, its class decides."""
        shape = self._graph.shape
        if shape is None and isinstance(result, Record):
            result = field_of(result, (CLASS,))
        values = self._values(result)
        try:
            if shape and branch.labels != {}:
                return TargetReader(self._reader, shape).choices(values, branch.labels)
        except NotPlain:
            return branch.choices
        known = [each.value for each in values if isinstance(each, Constant)]
        if shape or branch.labels is None or len(known) < len(values):
            return branch.choices
        return [branch.labels.get(each, NOWHERE) for each in known]

    def _values(self, result: Symbolic) -> Values:
        if isinstance(result, Text):
            return (Constant(result.value),)
        if isinstance(result, Sum) and result.number is not None:
            return (Constant(result.number),)
        # A name for a constant, such as END. What a node stores into is no constant.
        variable = result.variable if isinstance(result, Sum) else None
        if variable and not STATE.holds(variable):
            return self.code.values(variable)
        return (Unknown("it is not followed"),)
