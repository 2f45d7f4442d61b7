"""The dearest walk of a graph, within its state's counters and its limit of steps.

The graph is run on paper, a super-step at a time, with every choice left open and each counter as
an interval. A count past every bound that it is tested against is widened, so the states are few.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cache, reduce
from itertools import product
from math import inf

from probe import limits
from probe.python.calls import components
from probe.usage import amounts
from probe.usage.amounts import ONE, Amount
from probe.usage.cycles.paths import Path, substituted
from probe.usage.cycles.symbols import OPAQUE, Sum, Symbolic, Text, Variable, constant, joined
from probe.usage.graphs.graph import START, Graph, Target, Targets
from probe.usage.graphs.steps import Step, Steps
from probe.usage.project.values import Constant, Unknown, Values

Spent = tuple[tuple[str, Amount], ...]
"""The nodes that may call a model in one super-step, each with its number of tasks."""
_Walk = tuple[int, Spent, "_Walk | None"]
"""Its weight, its first super-step, and the rest."""


class TooManyStates(Exception):
    pass


@dataclass(frozen=True)
class _State:
    ready: Targets
    values: Path
    arrived: frozenset[tuple[str, str]] = frozenset()
    """At each join, the nodes that have run."""


class Walks:
    def __init__(
        self, graph: Graph, steps: Steps, starts: Callable[[Variable], Values], *, is_driven: bool
    ) -> None:
        """Of a graph that is driven, each walk lasts from one event to the next."""
        self._graph, self._steps = graph, steps
        self.assumes = set(graph.assumes)
        self._variables, self._updates = self._followed(), cache(self._changed_by)
        first = {each: self._interval(each, starts(each)) for each in self._variables}
        guards = (e for own in steps.of.values() for step in own for e in step.path.guards)
        bounds = [e.test.operand for e in guards if isinstance(e.test.operand, int | float)]
        known = [e for one in first.values() if isinstance(one, Sum) for e in (one.low, one.high)]
        self._far = max((abs(e) for e in bounds if abs(e) < inf), default=0) + 1
        self._far += max((abs(each) for each in known if abs(each) < inf), default=0)
        pending = [_State(Targets([Target(START)]), Path(frozenset(first.items())))]
        self._resumed: list[list[tuple[Spent, int | None]]] = []
        """The first super-steps after an event. A node that has waited is run again."""
        self._moves: list[list[tuple[Spent, int | None]]] = []
        numbers = {pending[0]: 0}
        for state in pending:
            moves = []
            for spent, waits, after in dict.fromkeys(self._super_steps(state)):
                if after not in numbers:
                    numbers[after] = len(pending)
                    pending.append(after)
                is_cut = is_driven and waits
                self._resumed += [[(spent, numbers[after])]] * is_cut
                moves.append((spent, None if is_cut else numbers[after]))
            self._moves.append(moves)
            if len(pending) > limits.SCAN_GRAPH_STATES:
                raise TooManyStates

    def _followed(self) -> set[Variable]:
        """Those that a guard tests, and those that go into them."""
        paths = [step.path for own in self._steps.of.values() for step in own]
        found = list({e for path in paths for guard in path.guards for e, _ in guard.terms})
        for variable in found:
            values = (each.read(variable) for each in paths)
            sources = {e for value in values if isinstance(value, Sum) for e, _ in value.terms}
            found += sources.difference(found) if len(variable.fields) < 4 else ()
        return set(found)

    def _interval(self, variable: Variable, values: Values) -> Symbolic:
        known = [constant(each.value) for each in values if isinstance(each, Constant)]
        rest = [each for each in values if not isinstance(each, Constant)]
        if not known or not all(
            isinstance(e, Unknown) and (e.is_open or e.drift > 0) for e in rest
        ):
            return OPAQUE
        found = reduce(joined, known)
        is_counted = any(isinstance(each, Unknown) and each.drift for each in rest)
        if is_counted and isinstance(found, Sum):
            return found._replace(high=inf)
        if rest and isinstance(found, Sum):
            self.assumes.add(f"{variable} starts at its default")
        self.assumes |= {f"{e.env} is not set" for e in values if isinstance(e, Constant) and e.env}
        return found if isinstance(found, Sum) or not rest else OPAQUE

    def _super_steps(self, state: _State) -> Iterator[tuple[Spent, bool, _State]]:
        nodes = self._graph.nodes
        ready = sorted(state.ready, key=lambda each: (each.node, str(each.tasks)))
        running = [each for each in ready if not nodes[each.node].is_deferred] or ready
        options = [self._options(each, state.values) for each in running]
        for count, chosen in enumerate(product(*options) if running else ()):
            if count > limits.SCAN_GRAPH_STATES:
                raise TooManyStates
            taken = list(zip(running, chosen, strict=True))
            spent = tuple((e.node, e.tasks or ONE) for e, step in taken if step.path.calls_model)
            arrived, joins = self._joins(state.arrived, {each.node for each in running})
            sent = [self._sent(source, each) for source, step in taken for each in step.targets]
            following = _merged([*(e for e in ready if e not in running), *sent, *joins])
            values = self._after(state.values, [each.path for each in chosen])
            yield spent, any(e.path.waits for e in chosen), _State(following, values, arrived)

    def _options(self, target: Target, values: Path) -> list[Step]:
        steps = [e for e in self._steps.of[target.node] if values.entering(e.path, values.read)]
        if target.tasks in (None, ONE) or not steps:
            return steps or [Step(Path(calls_model=True), Targets())]
        # Each of its tasks may go another way.
        targets = Targets().union(*(each.targets for each in steps))
        calls_model = any(each.path.calls_model for each in steps)
        return [Step(replace(each.path, calls_model=calls_model), targets) for each in steps]

    def _sent(self, source: Target, target: Target) -> Target:
        """In a graph, all that lead to a node in one super-step run it once, tasks aside."""
        if not target.tasks and self._graph.shape:
            return target
        return Target(target.node, amounts.product(source.tasks or ONE, target.tasks or ONE))

    def _joins(
        self, arrived: frozenset[tuple[str, str]], ran: set[str]
    ) -> tuple[frozenset[tuple[str, str]], list[Target]]:
        ready = []
        for sources, end in self._graph.joins:
            arrived |= {(each, end) for each in sources & ran}
            if (needed := {(each, end) for each in sources}) <= arrived:
                arrived -= needed
                ready.append(Target(end))
        return arrived, ready

    def _after(self, before: Path, paths: list[Path]) -> Path:
        store, read = dict(before.store), cache(before.read)
        updates = [self._updates(each) for each in paths]
        for variable in set[Variable]().union(*updates):
            new = [substituted(each[variable], read) for each in updates if variable in each]
            changed = [each for each in new if each != read(variable)] or [read(variable)]
            store[variable] = self._widened(reduce(joined, changed))
        return Path(frozenset(store.items()))

    def _changed_by(self, path: Path) -> dict[Variable, Symbolic]:
        values = {each: path.read(each) for each in self._variables}
        return {each: value for each, value in values.items() if value != Sum.of(each)}

    def _widened(self, value: Symbolic) -> Symbolic:
        if not isinstance(value, Sum):
            return OPAQUE if not isinstance(value, Text) else value
        if value.terms:
            return OPAQUE
        low = -inf if value.low < -self._far else min(value.low, self._far)
        return Sum.between(low, inf if value.high > self._far else max(value.high, -self._far))

    @property
    def depth(self) -> int | None:
        """The most super-steps of any walk. None if some walk never ends."""
        longest: dict[int, int] = {}
        for state, *others in components(range(len(self._moves)), self._following):
            if others or state in self._following(state):
                return None
            longest[state] = 1 + max((longest[e] for e in self._following(state)), default=0)
        return max(longest.values()) + 1

    def _following(self, state: int) -> list[int]:
        return [each for _, each in self._moves[state] if each is not None]

    def dearest(self, of_nodes: dict[str, Amount], limit: int) -> Amount:
        """In at most so many super-steps, the start aside."""
        moves = (*self._moves, *self._resumed)
        items = {item for own in moves for spent, _ in own for item in spent}
        costs = {item: amounts.product(item[1], of_nodes[item[0]]) for item in items}
        if any(each.gap for each in costs.values()):
            # There will be no number, so it is enough to reach each state.
            limit = min(limit, len(moves))
        numbers = {item: each.number for item, each in costs.items() if each.number is not None}
        # What is not a number can't be weighed against the rest, so each has its own worst walk.
        weights = [numbers, *({item: 1} for item in items - numbers.keys())]
        visits = Counter[tuple[str, Amount]]()
        for each in weights:
            visits.update({e: n for e, n in self._visits(each, limit + 1).items() if e in each})
        order = list(self._graph.nodes)
        found = sorted(visits.items(), key=lambda each: (order.index(each[0][0]), each[1]))
        parts = (amounts.product(amounts.number(times), costs[item]) for item, times in found)
        return amounts.total(*parts).assuming(*self.assumes)

    def _visits(
        self, weights: dict[tuple[str, Amount], int], limit: int
    ) -> Counter[tuple[str, Amount]]:
        def weighed(moves: list[tuple[Spent, int | None]]) -> list[tuple[int, Spent, int | None]]:
            return [(sum(weights.get(e, 0) for e in spent), spent, to) for spent, to in moves]

        moves = list(map(weighed, self._moves))
        # A very long walk is no dearer than so many of the dearest short ones.
        span = min(limit, max(limits.SCAN_GRAPH_WORK // sum(map(len, moves)) // 60, 1) * 60)
        best: list[_Walk | None] = [None] * len(moves)
        for _ in range(span):
            best = [_heaviest(each, best) for each in moves]
        ends = best if span < limit else [best[0]]
        ends += (_heaviest(weighed(each), best) for each in self._resumed)
        walk = max(filter(None, ends), key=lambda each: each[0], default=None)
        visits = Counter[tuple[str, Amount]]()
        while walk:
            visits.update(dict.fromkeys(walk[1], -(-limit // span)))
            walk = walk[2]
        return visits


def _heaviest(
    moves: list[tuple[int, Spent, int | None]], best: list["_Walk | None"]
) -> "_Walk | None":
    found = None
    for weight, spent, target in moves:
        rest = None if target is None else best[target]
        weight += rest[0] if rest else 0
        if found is None or weight > found[0]:
            found = (weight, spent, rest)
    return found


def _merged(targets: list[Target]) -> Targets:
    tasks: dict[str, Amount] = {}
    for node, more in targets:
        if more:
            tasks[node] = amounts.total(tasks.get(node, amounts.ZERO), more)
    return Targets([*(e for e in targets if not e.tasks), *(Target(*e) for e in tasks.items())])
