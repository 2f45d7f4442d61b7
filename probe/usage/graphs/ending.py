"""Whether a graph ends by itself, by the argument that serves any loop.

Its passes are the steps of its nodes, and the node that comes next is one more variable.
"""

from collections.abc import Callable

from probe.python.calls import components
from probe.usage.cycles.paths import Path, substituted
from probe.usage.cycles.ranking import Ranking, measures_of
from probe.usage.cycles.symbols import Sum, Test, Text, Variable, doubt_of
from probe.usage.cycles.verdicts import Judgement
from probe.usage.graphs.graph import START, Graph
from probe.usage.graphs.state import STATE
from probe.usage.graphs.steps import Steps
from probe.usage.project.values import Values

_NEXT = Variable(None, "the next node")
_NAMED = 4


def cycles(graph: Graph) -> list[list[str]]:
    """The sets of nodes that lead to one another, of those that a run can reach."""
    groups = components([START], lambda name: sorted(graph.successors(name)))
    return [each for each in groups if each[1:] or each[0] in graph.successors(each[0])]


def route(nodes: list[str]) -> str:
    shown = nodes if len(nodes) <= _NAMED else [*nodes[: _NAMED - 1], "..."]
    return " → ".join([*shown, nodes[0]])


def judge(
    graph: Graph, steps: Steps, starts: Callable[[Variable], Values], *, is_finite: bool
) -> Judgement:
    """`uncovered` is that only a limit from outside can end it.

    `is_finite` is whether every walk from the run's own first state was seen to end.
    """
    passes = _passes(graph, steps)
    ranking = Ranking(list(passes), starts)
    endless = [] if is_finite else _endless(ranking, ranking.rounds)
    if unattended := _endless(ranking, [each for each in endless if not each.waits]):
        return _runs_on(steps, ranking, unattended, passes)
    tested = {e for path in passes for guard in path.guards for e, _ in guard.terms} - {_NEXT}
    measured = {e for path in passes for one in measures_of(path) for e, _ in one.sum.terms}
    counters = sorted(filter(lambda e: _is_counter(ranking, e), measured), key=str)
    if why := _undone(graph, steps, counters if not is_finite else [], tested):
        return Judgement("unclear", why)
    if endless:
        return Judgement("driven", "each way round it that is not counted waits for a person")
    if not counters:
        return Judgement("covered", "no way round it can be taken for ever")
    limits = sorted(str(each).strip("`") for each in measured if not ranking.is_changed(each))
    reason = f"every way round advances {' or '.join(map(str, counters))}, and tests it"
    return Judgement("covered", reason, limits=tuple(limits))


def _passes(graph: Graph, steps: Steps) -> dict[Path, str]:
    """Each step along a cycle, with its node."""
    found = {}
    for group in cycles(graph):
        for name, step in ((one, each) for one in group for each in steps.of[one]):
            here = step.path.assuming(Sum.of(_NEXT), Test("==", name))
            joined = (end for sources, end in graph.joins if name in sources)
            for target in sorted({*(each.node for each in step.targets), *joined}):
                if here and target in group:
                    found[here.writing(_NEXT, Text(target))] = name
    return found


def _endless(ranking: Ranking, paths: list[Path]) -> list[Path]:
    """One node may advance a counter, and another test it.

    A run can't both lower a measure and pass its test for ever, so it comes to do without either.
    """
    found: list[Path] = []
    stuck = ranking.endless(paths)
    for group in components(stuck, lambda one: (e for e in stuck if ranking.follows(one, e))):
        for measure in (each for path in group for each in measures_of(path)):
            idle = [each for each in group if ranking.change(measure, each)[1] >= 0]
            if idle != group and ranking.runs_out(measure, group):
                untested = [each for each in group if measure not in measures_of(each)]
                found += (*_endless(ranking, idle), *_endless(ranking, untested))
                break
        else:
            found += group
    return [each for each in paths if each in found]


def _is_counter(ranking: Ranking, variable: Variable) -> bool:
    values = (each.read(variable) for each in ranking.rounds)
    return any(isinstance(e, Sum) and e.terms and e != Sum.of(variable) for e in values)


def _runs_on(
    steps: Steps, ranking: Ranking, paths: list[Path], nodes: dict[Path, str]
) -> Judgement:
    tested = [each for path in paths for each in measures_of(path)]

    def doubt(path: Path) -> str | None:
        lost = (doubt_of(substituted(each.sum, path.read)) for each in tested)
        return path.doubt or steps.doubts.get(nodes[path]) or next(filter(None, lost), None)

    sure = _endless(ranking, [each for each in paths if not doubt(each)])
    if not sure:
        return Judgement("unclear", min(filter(None, map(doubt, paths))))
    cycle = route(list(dict.fromkeys(nodes[each] for each in sure)))
    for measure in (each for path in sure for each in measures_of(path) if each.line):
        keys = sorted((e for e, _ in measure.sum.terms if STATE.holds(e)), key=str)
        if keys and not (measure.is_equality or any(map(ranking.is_changed, keys))):
            reason = f"{keys[0]} is tested, but no node of {cycle} advances it"
            return Judgement("uncovered", reason, "advance it in the result of one of those nodes")
    fix = "count the rounds in the state, and leave at a limit"
    return Judgement("uncovered", f"nothing counts the rounds of {cycle}", fix)


def _undone(
    graph: Graph, steps: Steps, counters: list[Variable], tested: set[Variable]
) -> str | None:
    """A branch that runs beside a cycle is not among its passes, and may still reset a count."""
    if lost := sorted(str(each) for each in tested if each.names[-1] in steps.unplaced):
        return f"a store may reset {lost[0]} under another name"
    on_cycles = {name for group in cycles(graph) for name in group}
    forks = (e.targets for name in on_cycles for e in steps.of[name] if len(e.targets) > 1)
    roots = sorted({target.node for each in forks for target in each})
    beside = (e for group in components(roots, graph.successors) for e in group)
    for name in sorted(set(beside) - on_cycles):
        for counter in counters:
            values = (each.path.read(counter) for each in steps.of[name])
            if any(each != Sum.of(counter) for each in values):
                return f"`{name}` may change {counter} while the cycle runs"
    return None
