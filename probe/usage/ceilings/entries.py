"""Where a run starts: a module's body, a served graph, or a function that nothing else calls."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from probe.python.index import File, Scope, Statement
from probe.usage.amounts import Amount
from probe.usage.calls.graph import CallGraph
from probe.usage.ceilings import formulas
from probe.usage.ceilings.context import Context
from probe.usage.ceilings.functions import Costs
from probe.usage.cycles.finding import CycleFinder
from probe.usage.remarks import place
from probe.usage.results import Entry


@dataclass(frozen=True)
class FoundEntry:
    statement: Statement
    line: int
    name: str
    cost: Amount

    def reported(self, *, explain: bool) -> Entry:
        cost, formula = self.cost, formulas.formula(self.cost)
        return Entry(
            **place(self.statement, self.line),
            name=self.name,
            ceiling=cost.gap.kind if cost.gap else "depends" if cost.number is None else "number",
            calls=cost.number,
            formula="" if formula == str(cost.number) else formula,
            finding=False,
            assumes=() if cost.gap else tuple(sorted(cost.assumes)),
            terms=formulas.terms(cost, set()) if explain else None,
        )


class EntryFinder:
    def __init__(
        self, graph: CallGraph, cycles: CycleFinder, costs: Costs, files: Iterable[File]
    ) -> None:
        """`files` are those that are reported on. Each is to be read before any is asked for."""
        self._graph, self._cycles, self._costs = graph, cycles, costs
        self._files = set(files) - graph.reader.project.tests
        self._callers: dict[Scope, set[Scope]] = {}

    def read(self, file: File) -> Iterator[Scope]:
        """Notes its calls, and gives its scopes that reach a model."""
        for scope in file.scope.nested() if file in self._files else ():
            self.note_calls(scope, self._graph.likely_callees(scope))
            yield from [scope] if self._graph.function_model_call(scope) else ()

    def note_calls(self, caller: Scope, callees: Iterable[Scope]) -> None:
        for each in callees:
            self._callers.setdefault(each, set()).add(caller)

    def among(self, scopes: list[Scope]) -> Iterator[FoundEntry]:
        for scope in scopes:
            is_called = scope.parent and self._is_called(scope)
            if not is_called and (cost := self._costs.function_cost(scope, Context())):
                yield _of_scope(scope, cost) if scope.definition else self._of_module(scope, cost)

    def _of_module(self, module: Scope, cost: Amount) -> FoundEntry:
        """A script whose calls are all those of `main` is known by that name."""
        (body,) = cost.parts
        defined = body.label.statement.defined if body.label else None
        if defined and defined.is_function and defined.parent is module:
            return _of_scope(defined, body)
        sites = filter(self._graph.site_model_call, self._graph.sites_in(module))
        *_, outermost = next(sites).statement.around
        return FoundEntry(outermost, outermost.line, "<module>", cost)

    def _is_called(self, function: Scope) -> bool:
        """From outside its own recursion, of which only the first function is an entry."""
        group = self._cycles.group(function)
        is_first = function is min(group, key=lambda each: (each.file.path, each.line))
        return not is_first or any(self._is_called_from_outside(each, group) for each in group)

    def _is_called_from_outside(self, function: Scope, group: list[Scope]) -> bool:
        if self._callers.get(function, set()).difference(group):
            return True
        named = function.owner if function.name == "__init__" and function.owner else function
        uses = (each for _, each in self._graph.reader.project.uses(named))
        unread = (e for e in uses if e.scope.file not in self._files and e.scope not in group)
        return any(function in e.callees for one in unread for e in self._graph.sites(one).values())


def _of_scope(scope: Scope, cost: Amount) -> FoundEntry:
    assert scope.definition
    return FoundEntry(scope.definition, scope.line, _qualified_name(scope), cost)


def _qualified_name(scope: Scope) -> str:
    is_inner = scope.parent and scope.parent.parent
    return (
        f"{_qualified_name(scope.parent)}.{scope.name}" if scope.parent and is_inner else scope.name
    )
