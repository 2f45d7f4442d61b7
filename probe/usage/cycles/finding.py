"""Every loop, retry and recursion that reaches a model, with its verdict."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property

from probe.python.calls import components
from probe.python.index import File, Scope, Statement
from probe.python.syntax import Loop, dotted_name
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.cycles import loops, reruns, retries
from probe.usage.cycles.judging import Judge
from probe.usage.cycles.verdicts import Judgement
from probe.usage.project.files import line_of
from probe.usage.project.values import Activation, At, Function
from probe.usage.results import CycleKind, Rule

_LARGEST_GROUP = 8
_CONTEXT = 3
"""How many calls deep a function is told apart by its arguments."""
Steps = tuple[tuple[Statement, str], ...]


@dataclass(frozen=True)
class FoundCycle:
    statement: Statement
    line: int
    kind: CycleKind
    judgement: Judgement
    model_call: CallSite
    calls: int | None = None
    rule: Rule | None = None
    """Where it does not follow from the verdict."""
    path: Steps = ()
    """Each step from the cycle to its model call."""


@dataclass(frozen=True)
class Recursion:
    judgement: Judgement
    group: list[Scope]
    route: str
    """Such as `ask → delegate → ask`."""
    is_delegation: bool
    """Whether a framework makes one of its calls."""


class CycleFinder:
    def __init__(self, graph: CallGraph, shares_budget: Callable[[CallSite], bool]) -> None:
        self._graph, self._shares_budget, self.judge = graph, shares_budget, Judge(graph)
        self._groups: dict[Scope, list[Scope]] = {}
        self.recursion, self.retry = cache(self._recursion), cache(self._retry)

    def cycles(self, file: File) -> Iterator[FoundCycle]:
        for rerun, call in self.reruns.items():
            if rerun.scope.file is file:
                yield self._found(rerun, "loop", reruns.JUDGEMENT, [call])
        for scope in file.scope.nested():
            yield from self._loops(scope)
            yield from self._retries(scope)
            if not (scope.is_function and (where := scope.definition)):
                continue
            # Its call of a parameter counts here, as in a loop.
            is_costly = scope.decorators and self.way_to_model(scope.statements)
            if is_costly and (retry := retries.of_function(self._graph.reader, scope)):
                yield self._found(where, "decorator", retry, scope.statements)
            if self._graph.function_model_call(scope) and (found := self.recursion(scope)):
                kind: CycleKind = "delegation" if found.is_delegation else "recursion"
                yield self._found(where, kind, found.judgement, scope.statements)
            elif site := self._may_lead_back(scope):
                why = f"`{dotted_name(site.node.func)}` may run a function that leads back to it"
                yield self._found(where, "recursion", Judgement("unclear", why), [site.statement])

    def _may_lead_back(self, function: Scope) -> CallSite | None:
        """As a bus's `emit` does, if a listener emits."""
        graph = self._graph
        for site in (each for each in graph.sites_in(function) if each.listeners):
            sites = (e for listener in site.listeners for e in graph.sites_in(listener))
            if graph.site_model_call(site) and graph.reaches(sites, {function}):
                return site
        return None

    def _found(
        self, statement: Statement, kind: CycleKind, judgement: Judgement, body: list[Statement]
    ) -> FoundCycle:
        way = self.way_to_model(body)
        assert way
        call, path = way
        judgement = as_sure_as(call, judgement)
        return FoundCycle(statement, statement.line, kind, judgement, call, path=path)

    def way_to_model(self, body: list[Statement]) -> tuple[CallSite, Steps] | None:
        """The surest model call that these statements reach, and the calls that lead to it."""
        graph, path = self._graph, list[CallSite]()
        sites = list(graph.sites_of(body))
        call = min(
            filter(None, map(graph.site_model_call, sites)),
            key=lambda e: bool(e.doubt),
            default=None,
        )
        if call is None:
            return None
        while call not in sites and (
            site := next(
                (e for e in sites if graph.site_model_call(e) is call and e not in path), None
            )
        ):
            path.append(site)
            sites = [e for one in (*site.callees, *site.namesakes) for e in graph.sites_in(one)]
        steps = ((e.statement, f"calls `{dotted_name(e.node.func)}`") for e in (*path, call))
        return call, tuple(steps)

    def _loops(self, scope: Scope) -> Iterator[FoundCycle]:
        found: dict[Statement, list[Statement]] = {}
        for statement in scope.statements:
            sites = self._graph.sites(statement).values()
            own = [statement] if sites and loops.draws_for_ever(self._graph, statement) else []
            around = [*own, *_loops_around(statement)]
            for each in around if around and any(map(self._graph.site_model_call, sites)) else ():
                found.setdefault(each, []).append(statement)
        for loop, body in found.items():
            judgement = self.judge.loop(loop)
            outer = next((each for each in _loops_around(loop) if each is not loop), None)
            if (
                judgement.verdict == "uncovered"
                and outer
                and self.judge.loop(outer).verdict == "covered"
            ):
                more = f"; the limit of the loop at line {line_of(outer)} does not count this one"
                judgement = replace(judgement, reason=judgement.reason + more)
            yield self._found(loop, "loop", judgement, body)

    @cached_property
    def reruns(self) -> dict[Statement, Statement]:
        return reruns.repeating(self._graph)

    def _retries(self, scope: Scope) -> Iterator[FoundCycle]:
        for site in self._graph.sites_in(scope):
            if found := self.retry(site):
                yield self._found(site.statement, "decorator", found[0], found[1].statements)

    def _retry(self, site: CallSite) -> tuple[Judgement, Scope] | None:
        """A retrier that is applied by a call, with the function that it tries again."""
        reader, node, at = self._graph.reader, site.node, At(site.statement)
        if not any("retr" in each.lower() for each in (*site.names, dotted_name(node.func))):
            return None
        if not (judgement := retries.applied(reader, node, at)):
            return None
        tried = (
            node.args[0]
            if node.args or not isinstance(node.func, ast.Attribute)
            else node.func.value
        )
        functions = (e.scope for e in reader.by_type.value(tried, at) if isinstance(e, Function))
        return next(((judgement, e) for e in functions if self._graph.function_model_call(e)), None)

    def _callees(self, scope: Scope) -> list[Scope]:
        return [
            each for each in self._graph.callees(scope) if self._graph.function_model_call(each)
        ]

    def group(self, scope: Scope) -> list[Scope]:
        """Itself, and the functions that it leads to and that lead back to it."""
        if scope not in self._groups:
            for group in components(
                [scope], lambda one: (e for e in self._callees(one) if e not in self._groups)
            ):
                self._groups |= dict.fromkeys(group, group)
        return self._groups[scope]

    def _recursion(self, scope: Scope) -> Recursion | None:
        """Functions that call one another are reported once, at the one nearest to the model.

        Any cycle that does not pass through that one is then judged in the same way.
        """
        group = self.group(scope)
        while len(group) > 1 or scope in self._callees(scope):
            head = min(group, key=self._preference)
            if head is scope:
                return self._of_group(scope, group) if self._may_recur(group) else None
            group = self._group_among(scope, [each for each in group if each is not head])
        return None

    def _may_recur(self, group: list[Scope]) -> bool:
        """A helper that runs whichever agent it is given leads back only for some callers."""
        if len(group) > _LARGEST_GROUP:
            return True
        following = cache(lambda run: self._called_within(run, group))
        found = components(map(_any_call, group), following)
        return any(e[1:] or e[0] in following(e[0]) for e in found)

    def _called_within(self, run: Activation, group: list[Scope]) -> list[Activation]:
        found: list[Activation] = []
        for site in self._graph.sites_in(run.function.scope):
            if not set(site.callees).isdisjoint(group):
                own = self._graph.in_context(site, run if run.call else None)
                deep = (each.function.scope for each in own.runs if each.depth > _CONTEXT)
                found += (each for each in own.runs if each.depth <= _CONTEXT)
                found += map(_any_call, (*deep, *own.callbacks, *own.started))
        return [each for each in found if each.function.scope in group]

    def _of_group(self, head: Scope, group: list[Scope]) -> Recursion:
        sites = [site for each in group for site in self._graph.sites_in(each)]
        inner = [each for each in sites if not set(each.callees).isdisjoint(group)]
        if all(map(self._shares_budget, inner)):
            judgement = Judgement(
                "covered", "its runs count against one limit", limits=("that limit",)
            )
        elif len(group) > _LARGEST_GROUP:
            judgement = Judgement(
                "unclear", f"it is one of {len(group)} functions that call one another"
            )
        else:
            judgement = self.judge.recursion(head, group)
        is_delegation = any(not set(each.started).isdisjoint(group) for each in inner)
        return Recursion(judgement, group, self._route(head, group), is_delegation)

    def _route(self, head: Scope, group: list[Scope]) -> str:
        """The shortest way back to it."""
        ways = [[head]]
        for way in ways:
            if head in self._callees(way[-1]):
                return " → ".join(each.name for each in (*way, head))
            seen = {each[-1] for each in ways}
            ways += ([*way, e] for e in self._callees(way[-1]) if e in group and e not in seen)
        return head.name

    def _group_among(self, scope: Scope, functions: list[Scope]) -> list[Scope]:
        *_, group = components(
            [scope], lambda one: (e for e in self._callees(one) if e in functions)
        )
        return group

    def _preference(self, scope: Scope) -> tuple[bool, bool, str, int]:
        calls_model = any(each.is_model_call for each in self._graph.sites_in(scope))
        return scope not in self._callees(scope), not calls_model, scope.file.path, scope.line


def _any_call(function: Scope) -> Activation:
    return Activation(Function(function), None)


def as_sure_as(call: CallSite | None, judgement: Judgement) -> Judgement:
    """A cycle that can run on is only a doubt, if its call may not be of a model."""
    if judgement.verdict == "uncovered" and call and call.doubt:
        return Judgement("unclear", f"{judgement.reason}, and {call.doubt}")
    return judgement


def _loops_around(statement: Statement) -> Iterator[Statement]:
    """A `for` reads its iterable once, and a loop's `else` runs once."""
    if isinstance(statement.node, ast.While):
        yield statement
    for each in statement.around:
        if each.parent and isinstance(each.parent.node, Loop) and each.field == "body":
            yield each.parent
