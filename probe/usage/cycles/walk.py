"""The paths through a cycle, from the control-flow graph of its function and from summaries.

A callee that bears on the followed variables is walked once, and its paths serve every caller. Any
other call is one step, which may call a model and may raise.
"""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from heapq import heappop, heappush

from probe import limits
from probe.python import flow
from probe.python.conditions import conditions
from probe.python.index import Scope, Statement
from probe.python.stores import stores
from probe.python.syntax import For, dotted_name
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles import loops, slicing, steps
from probe.usage.cycles.calling import RESULT, Calls, Summary
from probe.usage.cycles.effects import Effects, EffectsReader
from probe.usage.cycles.escapes import Escapes
from probe.usage.cycles.expressions import Expressions
from probe.usage.cycles.frames import Frame, Interest
from probe.usage.cycles.names import compared, names_in
from probe.usage.cycles.nonempty import has_items
from probe.usage.cycles.paths import Path, merged, repeated
from probe.usage.cycles.polling import Polling
from probe.usage.cycles.slicing import Slices
from probe.usage.cycles.symbols import Sum, Variable
from probe.usage.libraries import lists

Leaving = Iterator[tuple[flow.Node, Path]]


class TooIntricate(Exception):
    pass


@dataclass
class Region:
    """The paths through one pass of a loop, or through a function."""

    rounds: list[Path] = field(default_factory=list)
    exits: dict[flow.Node, list[Path]] = field(default_factory=dict)
    """By the node outside it that they go to."""
    recursions: list[Path] = field(default_factory=list)
    """Those that end in a call of the recursive function that is being judged."""


class Walker:
    def __init__(self, graph: CallGraph, effects: EffectsReader) -> None:
        self._graph, self._effects = graph, effects
        self.polling = Polling(graph, effects)
        self._calls = Calls(graph, effects, self._summary)
        self._summaries: dict[tuple[Scope, Interest, frozenset[str]], Summary | None] = {}
        self._work = 0

    def walk(
        self, slices: Slices, effects: Effects, interest: Interest, loop: Statement | None
    ) -> tuple[Frame, Region]:
        """One pass of a loop, or with none, of the recursion at `interest.head`."""
        scope, self._work = slices.statements[0].scope, 0
        own, settings = self._slice(slices, interest)
        # Of a variable that no pass changes, only the tests of a setting are worth a guard.
        own &= own if interest.head else effects.stored | slices.retested | slices.sized
        handed = _counters(slices, effects, interest) | slices.sized
        settings |= slices.limits | (slices.switches - effects.stored)
        escapes = Escapes(self._graph, slices.statements, handed)
        frame = Frame(scope, slices, effects, interest, own, True, handed, escapes, settings)
        return frame, self._region(frame, flow.graph(scope).heads[loop] if loop else None)

    def of_node(self, scope: Scope, interest: Interest, state: frozenset[str]) -> Summary:
        """The paths through a graph's node or router, whose `state` is among its parameters."""
        self._work = 0
        return self._summarise(scope, interest, state)

    def _slice(self, slices: Slices, interest: Interest) -> tuple[set[str], set[str]]:
        """The function's own variables that reach a test, and the switches of its waits."""
        scope, seeds = slices.statements[0].scope, {*slices.in_trees, *interest.names}
        criteria = [each for each in slices.statements if self._matters(each, interest)]
        switches: set[str] = set()
        for statement in slices.statements:
            for site in self._graph.sites(statement).values():
                if self._effects.waits(site) or any(
                    map(self._effects.can_always_wait, site.callees)
                ):
                    tests = (test for each in statement.around for test in slicing.tests_of(each))
                    switches.update(*map(names_in, tests))
                    passed = (name for _, e, _ in conditions(statement) for name in names_in(e))
                    switches.update(each for each in passed if each in scope.parameters)
                if not interest.group.isdisjoint(site.callees):
                    seeds |= names_in(site.node)
        names = slices.slice(criteria, seeds)
        return {each for each in names if each[0] != "." and scope.home(each) is scope}, switches

    def _summary(self, scope: Scope, interest: Interest, given: frozenset[str]) -> Summary | None:
        key = (scope, interest, given)
        if key not in self._summaries:
            self._summaries[key] = None
            try:
                self._summaries[key] = self._summarise(scope, interest, given)
            except TooIntricate:
                del self._summaries[key]
                raise
        return self._summaries[key]

    def _summarise(self, scope: Scope, interest: Interest, given: frozenset[str]) -> Summary:
        slices, effects = Slices(self._graph, scope.statements), self._effects.summaries[scope]
        own, settings = self._slice(slices, interest)
        # In a callee, only what also depends on the caller's interest is followed: a chop.
        sources = (e for e in scope.statements if self._bears(e, interest))
        depending = slices.forwards({*interest.names, *given}, sources)
        stored = (store for each in stores(scope).values() for store in each)
        depending.update(dotted_name(e.holder) for e in stored if f".{e.name}" in interest.names)
        tests = (test for _, test in slices.tests if names_in(test) & depending)
        settings.update(slices.limits & depending, *map(compared, tests))
        settings |= slices.switches - effects.stored
        is_whole = interest.jumps is not None
        own = (
            slices.in_results | own if is_whole else own & slices.backwards(depending | settings)
        ) | given
        handed = _counters(slices, effects, interest) | given
        escapes = Escapes(self._graph, scope.statements, handed)
        frame = Frame(scope, slices, effects, interest, own, False, handed, escapes, settings)
        graph, region = flow.graph(scope), self._region(frame, None)

        def lasts(variable: Variable) -> bool:
            """What it stored into its arguments does."""
            return variable.scope is not scope or (
                variable.root in scope.parameters and bool(variable.fields)
            )

        raises = [each.keeping(RESULT.__ne__) for each in region.exits.get(graph.raises, [])]
        ends = (region.exits.get(graph.returns, []), raises, region.recursions)
        return Summary(frame, *(merged(each.keeping(lasts) for each in paths) for paths in ends))

    def _matters(self, statement: Statement, interest: Interest) -> bool:
        """Whether a path that runs it differs from one that does not."""
        return any(
            self._graph.site_model_call(site)
            or self._effects.waits(site)
            or lists("exits", *site.names)
            or any(self._effects.summaries[each].waits for each in site.callees)
            for site in self._graph.sites(statement).values()
        ) or self._bears(statement, interest)

    def _bears(self, statement: Statement, interest: Interest) -> bool:
        below = self._effects.summarise_callees([statement])
        return not interest.names.isdisjoint(below.stored | below.tested)

    def _region(self, frame: Frame, head: flow.Node | None) -> Region:
        """From a loop's head, or from the function's entry. Each node comes after all before it."""
        found, start = Region(), head or flow.graph(frame.scope).entry
        arrived, pending = {start: [Path()]}, [(-start.rank, start)]
        while pending:
            _, node = heappop(pending)
            paths = self._live(frame, node, arrived.pop(node))
            self._work += len(paths)
            if self._work > limits.SCAN_WORK:
                raise TooIntricate
            leave = self._through_loop if node.is_head and node is not head else self._leave
            for target, path in leave(frame, node, paths, found):
                if target is head:
                    found.rounds.append(path)
                elif target.loop is not head or target.statement is None:
                    found.exits.setdefault(target, []).append(path)
                else:
                    if target not in arrived:
                        heappush(pending, (-target.rank, target))
                    arrived.setdefault(target, []).append(path)
        exits = {target: merged(paths) for target, paths in found.exits.items()}
        return Region(self._live(frame, start, found.rounds), exits, merged(found.recursions))

    def _live(self, frame: Frame, node: flow.Node, paths: list[Path]) -> list[Path]:
        """Paths that differ only in what is never read again are one."""
        if len(paths) < 2 or not any(each.store for each in paths):
            return merged(paths)
        scope, live = frame.scope, slicing.live_names(frame.scope)[node]
        # `for n in count()` binds n anew, but is walked as `n += 1`.
        live |= {dotted_name(frame.counter)} if frame.counter else set()

        def is_live(variable: Variable) -> bool:
            is_local = variable.scope is scope and variable.root not in scope.parameters
            return not is_local or variable.root in live or variable.root in frame.interest.names

        return merged(each.keeping(is_live) for each in paths)

    def _leave(self, frame: Frame, node: flow.Node, paths: list[Path], found: Region) -> Leaving:
        assert node.statement
        exprs = Expressions(self._graph, frame, node.statement, self._calls.make, found.recursions)
        for unseen in (key for key, site in exprs.sites.items() if site.is_unseen):
            paths = [after for path in paths for after, _ in self._calls.make(path, unseen, exprs)]
        is_handler = frame.is_root and isinstance(node.statement.node, ast.ExceptHandler)
        is_paced = is_handler and self.polling.is_housekeeping(node.statement)
        for path in paths:
            for edge, after in steps.take(exprs, node, path):
                if edge in node.successors:
                    waits = is_paced and edge == "true"
                    yield node.successors[edge], replace(after, waits=True) if waits else after
        yield from ((node.successors["error"], each) for each in dict.fromkeys(exprs.raised))

    def _through_loop(
        self, frame: Frame, head: flow.Node, paths: list[Path], found: Region
    ) -> Leaving:
        """It leaves at once, or after any number of passes and then one that is followed."""
        assert head.statement
        inner = self._region(frame, head)
        many = repeated(inner.rounds)
        later = _then(_then(paths, [many]), inner.rounds)
        # Widening hides that all passes may leave a count as it was.
        moved = [variable for variable, value in many.store if isinstance(value, Sum)]
        idle = (e for e in inner.rounds if all(e.read(each) == Sum.of(each) for each in moved))
        later += _then(paths, list(idle)) if moved else []
        found.recursions += _then([*paths, *later], inner.recursions)
        for target, leaving in inner.exits.items():
            is_done = target is head.successors.get("false")
            first = self._without_a_pass(head.statement, paths) if is_done else paths
            self._work += (len(first) + len(later)) * len(leaving)
            yield from ((target, each) for each in _then([*first, *later], leaving))

    def _without_a_pass(self, loop: Statement, paths: list[Path]) -> list[Path]:
        if not isinstance(loop.node, For):
            return paths
        body = list(loop.within("body"))
        if loops.is_never_empty(self._graph.reader, loop) or has_items(
            self._graph, loop, loop.node.iter
        ):
            return paths if any(isinstance(each.node, ast.Break) for each in body) else []
        if any(self._effects.waits(e) for one in body for e in self._graph.sites(one).values()):
            return [each.doubting("it waits only if there is something to ask") for each in paths]
        return paths


def _counters(slices: Slices, effects: Effects, interest: Interest) -> set[str]:
    return (slices.counts | effects.resized | interest.names) & effects.advanced


def _then(paths: list[Path], later: list[Path]) -> list[Path]:
    return merged(filter(None, (one.then(other) for one in paths for other in later)))
