"""Every cycle that reaches a model, with its verdict and the calls that it allows."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from probe.python.calls import components
from probe.python.index import File, Scope, Statement
from probe.python.syntax import Loop
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.cycles import loops, retries
from probe.usage.cycles.costs import Cost, Costs
from probe.usage.cycles.judging import Judge
from probe.usage.cycles.verdicts import Judgement
from probe.usage.project.files import line_of
from probe.usage.results import CycleKind, Rule

_LARGEST_GROUP = 8


@dataclass(frozen=True)
class FoundCycle:
    statement: Statement
    line: int
    kind: CycleKind
    judgement: Judgement
    model_call: CallSite
    each: Cost = None
    rule: Rule | None = None
    """Where it does not follow from the verdict."""
    path: tuple[tuple[Statement, str], ...] = ()
    """Each step from the cycle to its model call."""

    @property
    def calls(self) -> Cost:
        return self.judgement.passes * self.each if self.judgement.passes and self.each else None


class CycleFinder:
    def __init__(self, graph: CallGraph, of_model_call: Callable[[CallSite], Cost]) -> None:
        self._graph, self._judge = graph, Judge(graph)
        self._costs = Costs(graph, self._judge, of_model_call)
        self._groups: dict[Scope, list[Scope]] = {}

    def cycles(self, file: File) -> Iterator[FoundCycle]:
        for scope in file.scope.nested():
            yield from self._loops(scope)
            if (
                scope.is_function
                and scope.definition
                and (call := self._graph.model_call_of(scope))
            ):
                if retry := retries.of_function(self._graph.reader, scope):
                    each = self._costs.longest(scope, None) if retry.passes else None
                    yield FoundCycle(scope.definition, scope.line, "decorator", retry, call, each)
                if recursion := self._recursion(scope):
                    yield FoundCycle(scope.definition, scope.line, "recursion", recursion, call)

    def _loops(self, scope: Scope) -> Iterator[FoundCycle]:
        found: dict[Statement, CallSite] = {}
        for statement in scope.statements:
            sites = self._graph.sites(statement).values()
            own = [statement] if sites and loops.draws_for_ever(self._graph, statement) else []
            if around := [*own, *_loops_around(statement)]:
                calls = map(self._graph.model_call_at, sites)
                if call := next(filter(None, calls), None):
                    found |= {each: call for each in around if each not in found}
        for loop, call in found.items():
            judgement = self._judge.loop(loop)
            outer = next((each for each in _loops_around(loop) if each is not loop), None)
            if (
                judgement.verdict == "uncovered"
                and outer
                and self._judge.loop(outer).verdict == "covered"
            ):
                more = f"; the limit of the loop at line {line_of(outer)} does not count this one"
                judgement = replace(judgement, reason=judgement.reason + more)
            each = self._costs.of_pass(loop) if judgement.verdict == "covered" else None
            yield FoundCycle(loop, loop.line, "loop", judgement, call, each)

    def _callees(self, scope: Scope) -> list[Scope]:
        return [each for each in self._graph.callees(scope) if self._graph.model_call_of(each)]

    def _recursion(self, scope: Scope) -> Judgement | None:
        """Functions that call one another are reported once, at the one nearest to the model.

        Any cycle that does not pass through that one is then judged in the same way.
        """
        if scope not in self._groups:
            for group in components(
                [scope], lambda one: (e for e in self._callees(one) if e not in self._groups)
            ):
                self._groups |= dict.fromkeys(group, group)
        group = self._groups[scope]
        while len(group) > 1 or scope in self._callees(scope):
            head = min(group, key=self._preference)
            if head is scope:
                if len(group) > _LARGEST_GROUP:
                    return Judgement(
                        "unclear", f"it is one of {len(group)} functions that call one another"
                    )
                return self._judge.recursion(scope, group)
            group = self._group_among(scope, [each for each in group if each is not head])
        return None

    def _group_among(self, scope: Scope, functions: list[Scope]) -> list[Scope]:
        *_, group = components(
            [scope], lambda one: (e for e in self._callees(one) if e in functions)
        )
        return group

    def _preference(self, scope: Scope) -> tuple[bool, bool, str, int]:
        calls_model = any(each.is_model_call for each in self._graph.sites_in(scope))
        return scope not in self._callees(scope), not calls_model, scope.file.path, scope.line


def _loops_around(statement: Statement) -> Iterator[Statement]:
    """A `for` reads its iterable once, and a loop's `else` runs once."""
    if isinstance(statement.node, ast.While):
        yield statement
    for each in statement.around:
        if each.parent and isinstance(each.parent.node, Loop) and each.field == "body":
            yield each.parent
