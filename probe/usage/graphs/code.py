"""The paths through the functions of a graph's nodes and routers, in terms of one shared state."""

import ast
from collections.abc import Iterator
from dataclasses import replace

from probe.python.calls import components
from probe.python.classes import annotations
from probe.python.index import Scope, Statement
from probe.python.syntax import last_name
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles.calling import RESULT, Summary
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.frames import Interest
from probe.usage.cycles.judging import Judge
from probe.usage.cycles.names import changes, names_in, operands, statement_names, variable_name
from probe.usage.cycles.paths import TOO_MANY, Path, Reader, in_order, substituted
from probe.usage.cycles.slicing import Slices
from probe.usage.cycles.starts import Starts
from probe.usage.cycles.symbols import OPAQUE, Opaque, Symbolic, Text, Variable
from probe.usage.cycles.walk import TooIntricate
from probe.usage.graphs.actions import state_parameter
from probe.usage.graphs.graph import Graph
from probe.usage.graphs.state import BARE_BASES, STATE
from probe.usage.project.values import At, Class, Unknown, Values

Outcome = tuple[Path, Symbolic]
"""A path, with what it returns."""


class NodeCode:
    def __init__(
        self, calls: CallGraph, judge: Judge, graph: Graph, functions: list[Scope]
    ) -> None:
        self._calls, self._judge, self._graph = calls, judge, graph
        self.tested = frozenset(name for each in functions for name in self._tested_in(each))
        """The keys, attributes and outer variables that reach a test in any of them."""
        self.unplaced: set[str] = set()
        """Those that may be stored into an object that is not known."""
        self._readers: dict[Variable, Scope] = {}
        """For each variable outside the state, a function that reads it."""
        self._selves: dict[Scope | None, Variable] = {}
        self._summaries: dict[Scope, Summary | None] = {}

    def _tested_in(self, function: Scope) -> Iterator[str]:
        calls, result_inputs = self._calls, self._judge.effects.result_inputs
        sites = (each for each in calls.sites_in(function) if not calls.site_model_call(each))
        asked = (result_inputs[callee] for site in sites for callee in site.callees)
        slices = Slices(calls, function.statements)
        parts = (each for statement in function.statements for each in statement.nodes)
        arms = (
            e for each in parts if isinstance(each, ast.IfExp) for e in operands(each.test, set())
        )
        names = slices.tested.union(slices.backwards(arms), *asked)
        # For `state["debate"]["count"]`, a new `debate` is a new count.
        names |= self._holders(names, function)
        return (each for each in names if each[0] == "." or function.home(each) is not function)

    def _holders(self, names: set[str], function: Scope) -> set[str]:
        """Those through which it, or a function that it asks, reads any of the names."""
        calls = self._calls

        def asked(scope: Scope) -> list[Scope]:
            return [each for each in calls.callees(scope) if not calls.function_model_call(each)]

        scopes = (each for group in components([function], asked) for each in group)
        nodes = (e for scope in scopes for statement in scope.statements for e in statement.nodes)
        reads = (
            each for each in nodes if variable_name(each) in names and type(each) is not ast.Name
        )
        return {name for each in reads for name in names_in(each) if name[0] == "."}

    def outcomes(self, function: Scope, before: Path, *, is_task: bool = False) -> list[Outcome]:
        """A task is handed a state of its own, of which nothing is known."""
        if (summary := self._summary(function)) is None:
            is_costly = before.calls_model or bool(self._calls.function_model_call(function))
            return [(replace(before, calls_model=is_costly, doubt=TOO_MANY), OPAQUE)]
        read = self._reader(function, before, is_task)
        found: list[Outcome] = []
        for later in summary.returns:
            if (path := before.entering(later, read)) is None:
                continue
            for variable, value in in_order(later.store):
                own = self._as_shared(variable, function)
                if variable != RESULT and not (is_task and STATE.holds(own)):
                    path = path.writing(own, substituted(value, read))
            found.append((path, substituted(dict(later.store).get(RESULT, Text(None)), read)))
        # One that only raises may have called a model first.
        is_costly = before.calls_model or any(each.calls_model for each in summary.raises)
        return found or [(replace(before, calls_model=is_costly), OPAQUE)]

    def failures(self, function: Scope, before: Path, *, is_task: bool = False) -> list[Path]:
        """The paths that call a model and then raise, which ends the run."""
        summary, read = self._summary(function), self._reader(function, before, is_task)
        costly = (each for each in (summary.raises if summary else ()) if each.calls_model)
        return list(filter(None, (before.entering(each, read) for each in costly)))

    def _reader(self, function: Scope, before: Path, is_task: bool) -> Reader:
        keys = self._keys_handed(function)

        def read(variable: Variable) -> Symbolic:
            found = self._as_shared(variable, function)
            if keys and STATE.holds(found) and found.fields and found.fields[0] not in keys:
                return Opaque(doubt=f"the annotation of `{function.name}` may hide {found} from it")
            return OPAQUE if is_task and STATE.holds(found) else before.read(found)

        return read

    def _keys_handed(self, function: Scope) -> set[str]:
        """A node gets only the keys of the class that it is annotated with. Empty for all."""
        reader, name = self._calls.reader, self._graph.shape and state_parameter(function)
        written = function.parameters[name].node.annotation if name else None
        match written and function.definition and reader.value(written, At(function.definition)):
            case [Class(scope)]:
                order, bases = reader.classes.mro(scope), reader.classes.libraries(scope)
                if all(each.last_name in BARE_BASES for each in bases):
                    return {key for each in order for key in (*annotations(each), *each.bindings)}
        return set()

    def _summary(self, function: Scope) -> Summary | None:
        if function not in self._summaries:
            shape, resized = self._graph.shape, self._judge.effects.summaries[function].resized
            fields = [shape.update, *(e.argument for e in shape.jumps.values())] if shape else []
            names = self.tested.union(f".{each}" for each in fields)
            interest = Interest(names, names & resized, jumps=self._graph.results)
            try:
                summary = self._judge.walker.of_node(function, interest, self._states(function))
            except (TooIntricate, RecursionError):
                summary = None
            self._summaries[function] = summary
            self.unplaced |= summary.frame.unplaced if summary else set()
        return self._summaries[function]

    def _states(self, function: Scope) -> frozenset[str]:
        """The parameters that are handed the state: the first; or in a class, the event."""
        if self._graph.shape:
            return frozenset(filter(None, [state_parameter(function)]))
        names = [each for each in function.parameters if each != function.receiver]
        written = {e: ast.walk(function.parameters[e].node.annotation or ast.Pass()) for e in names}
        return frozenset(e for e in names if self._graph.results & {*map(last_name, written[e])})

    def _as_shared(self, variable: Variable, function: Scope) -> Variable:
        """Every node's `state` is one, and so is the `self` of the methods of one class."""
        if variable.scope is function and variable.root in self._states(function):
            return STATE.inside(*variable.fields)
        if variable.scope is function and variable.root == function.receiver:
            own = self._selves.setdefault(function.owner, Variable(function, variable.root))
            variable = own.inside(*variable.fields)
        is_local = variable.scope and variable.scope.is_function
        self._readers.setdefault(
            variable, variable.scope if is_local and variable.scope else function
        )
        return variable

    def values(self, variable: Variable) -> Values:
        """Those that a variable outside the state has before the run."""
        if (scope := self._readers.get(variable)) is None:
            return (Unknown("it is not followed"),)
        return Starts(Cycle(self._calls, scope, scope.statements, None), [], set()).of(variable)

    def hidden_count(self, function: Scope) -> str | None:
        """One that is fetched by a call, as from a store, is out of the walk's sight."""
        slices = Slices(self._calls, function.statements)
        fetching = (
            e for e in function.statements if e.calls and not statement_names(e) & self.tested
        )
        fetched = {name for each in fetching for name, _ in changes(each)} - slices.from_model
        stepped = {name for each in function.statements for name in _stepped(each)}
        if names := fetched & slices.limits & stepped:
            return f"`{function.name}` counts in `{min(names)}`, which cannot be followed"
        return None


def _stepped(statement: Statement) -> Iterator[str]:
    """`n` of `n + 1`, and of `n = fetch() + 1`."""
    sums = (each for each in statement.nodes if isinstance(each, ast.BinOp))
    yield from (each.left.id for each in sums if isinstance(each.left, ast.Name))
    yield from (name for name, value in changes(statement) if isinstance(value, ast.BinOp))
