"""The verdict on one loop or recursion, from the paths round it."""

import ast
from dataclasses import replace
from functools import cache

from probe.python import syntax
from probe.python.conditions import conditions
from probe.python.index import Scope, Statement
from probe.usage.calls.graph import CallGraph
from probe.usage.cycles import (
    advice,
    doubts,
    loops,
    queues,
    resets,
    timeouts,
    unfollowed,
)
from probe.usage.cycles.counting import closed_at_last_level, longest_run, most_passes
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.effects import Effects, EffectsReader, tests_its_arguments
from probe.usage.cycles.frames import Frame, Interest
from probe.usage.cycles.names import changes, compared, fresh_variables, names_in, operands
from probe.usage.cycles.paths import TOO_MANY, Path, merged
from probe.usage.cycles.ranking import Ranking
from probe.usage.cycles.slicing import Slices
from probe.usage.cycles.starts import Starts
from probe.usage.cycles.symbols import CLOCK, Sum
from probe.usage.cycles.verdicts import Judgement
from probe.usage.cycles.walk import TooIntricate, Walker
from probe.usage.project.values import Activation

_LOST = "the way back to it could not be followed"
_PASSED = ("covered", "driven")


class Judge:
    def __init__(self, graph: CallGraph) -> None:
        self._graph, self.effects = graph, EffectsReader(graph)
        self.walker = Walker(graph, self.effects)
        self.loop = cache(self._loop)

    def _loop(self, loop: Statement) -> Judgement:
        if not isinstance(loop.node, syntax.Loop):
            return Judgement("unclear", "it draws from an iterator that may never end")
        if isinstance(loop.node, syntax.For) and (found := loops.by_items(self._graph, loop)):
            return found
        return self._judge(Cycle(self._graph, loop.scope, [loop, *loop.within("body")], loop))

    def recursion(self, head: Scope, group: list[Scope]) -> Judgement:
        found = self._judge(Cycle(self._graph, head, head.statements, None, frozenset(group)))
        return advice.for_recursion(found)

    def _judge(self, cycle: Cycle) -> Judgement:
        slices = Slices(self._graph, cycle.statements)
        found = self._by_paths(cycle, slices)
        if found.verdict in _PASSED:
            return found
        if timeouts.is_cut_short(cycle):
            return Judgement("covered", "a timeout around it cancels it", limits=("time",))
        return self.walker.polling.judge(cycle, slices) or found

    def _by_paths(self, cycle: Cycle, slices: Slices) -> Judgement:
        """By its own tests first. Only if those do not end it, by its callees' limits too."""
        effects = self.effects.summarise_block(cycle.statements)
        own = self._reaching_exits(cycle, slices, effects) | self._handed_down(cycle, slices)
        # A callee that calls the model may also say, by its result, that a count has run out.
        sites = self._graph.sites_of(slices.calling_model)
        told = (self.effects.result_inputs[each] for site in sites for each in site.callees)
        limited = effects.limited.union(*told) & (effects.advanced - effects.resized)
        limited |= effects.limited & effects.resized | self.effects.limits_near(cycle.statements)
        found = self._try(cycle, slices, effects, own)
        if found.verdict in _PASSED or found.reason in (TOO_MANY, _LOST) or limited <= own:
            return found
        return self._try(cycle, slices, effects, own | limited)

    def _try(self, cycle: Cycle, slices: Slices, effects: Effects, names: set[str]) -> Judgement:
        try:
            return self._walk(cycle, slices, effects, names)
        except (TooIntricate, RecursionError):
            return Judgement("unclear", TOO_MANY)

    def _reaching_exits(self, cycle: Cycle, slices: Slices, effects: Effects) -> set[str]:
        """The counters and flags, outside its own variables, by which it may end."""
        before = slices.deciding & cycle.before_next_pass
        deciding = [(each, test) for each, test in slices.tests if each in before]
        fresh = fresh_variables(slices.statements)
        # A test that skips the model call limits the calls as well as one that leaves.
        skips = (each for one in slices.calling_model for each in conditions(one))
        deciding += (
            (at, e)
            for at, e, _ in skips
            if compared(e) & effects.advanced and at in slices.statements
        )
        names = slices.backwards(e for _, test in deciding for e in operands(test, fresh))
        names |= slices.checked | slices.drained
        # For `while not self.is_done()`, what `is_done` tests.
        stores = (e for e in slices.statements if any(name in names for name, _ in changes(e)))
        asking = [
            e for e in (*(each for each, _ in deciding), *stores) if e not in slices.calling_model
        ]
        sites = self._graph.sites_of(asking)
        for site in sites:
            names.update(*(self.effects.result_inputs[each] for each in site.callees))
            names.update(names_in(site.node) if any(map(tests_its_arguments, site.callees)) else ())
        scope, below = slices.statements[0].scope, self.effects.summarise_callees(slices.statements)
        shared = (
            e
            for e in names
            if e[0] == "." or scope.home(e) is not scope or e in below.stored or e in below.tested
        )
        # What nothing is seen to store may be a limit that other code advances.
        steady = slices.limits - effects.stored
        # Its own variables are all followed, so an inner function's store into one must be too.
        own = {e for e in below.stored & slices.tested if e[0] != "." and scope.home(e) is scope}
        return own | steady.union(effects.advanced, effects.flags).intersection(shared)

    def _handed_down(self, cycle: Cycle, slices: Slices) -> set[str]:
        """The fields in which a recursion may carry its depth to the next level.

        That is `.depth`, where `if self.depth < 2` guards `Agent(depth=self.depth + 1).run()`.
        """
        sites = [site for each in cycle.group for site in self._graph.sites_in(each)]
        going_on = [site for site in sites if cycle.group.intersection(site.callees)]
        tests = (test for site in going_on for _, test, _ in conditions(site.statement))
        asked = slices.backwards(name for test in tests for name in names_in(test))
        made = (each for site in sites for each in site.callees if each.name == "__init__")
        found = asked & {f".{name}" for each in made for name in each.parameters}
        for site in (each for each in going_on if each.started):
            for given in site.node.keywords:
                if fields := asked & {f".{syntax.spelling(e)}" for e in ast.walk(given)}:
                    found |= {f".{given.arg}", *fields}
        return found

    def _walk(self, cycle: Cycle, slices: Slices, effects: Effects, names: set[str]) -> Judgement:
        head = None if cycle.loop else cycle.scope
        interest = Interest(frozenset(names), effects.resized & names, cycle.group, head)
        frame, region = self.walker.walk(slices, effects, interest, cycle.loop)
        if head and not region.recursions:
            return Judgement("unclear", _LOST)
        rounds = _without_untested(region.recursions if head else region.rounds)
        leaving = [path for each in region.exits.values() for path in each]

        @cache
        def in_call(run: Activation | None) -> Judgement:
            starts = Starts(cycle, rounds, frame.settings, run)
            ranking = Ranking(starts.possible(rounds), starts.of)
            found = _verdict(cycle, frame, ranking, starts.possible(leaving), starts)
            hidden = unfollowed.limits(cycle, frame, self.effects)
            if found.verdict == "uncovered" and (why := next(hidden, None)):
                return Judgement("unclear", why)
            measured = (starts.of(e) for each in ranking.by.values() for e, _ in each.sum.terms)
            is_relative = cycle.loop and any(each[1:] for each in measured)
            assumes = starts.assumptions(rounds) if found.passes else ()
            return replace(found, assumes=assumes, recount=in_call if is_relative else None)

        return in_call(None)


def _without_untested(rounds: list[Path]) -> list[Path]:
    """What no guard of any pass depends on cannot bear on the next one."""
    wanted = {each for path in rounds for guard in path.guards for each, _ in guard.terms}
    names = {name for each in wanted for name in each.names}
    values = (value for path in rounds for each, value in path.store if each.names[-1] in names)
    names |= {
        name
        for value in values
        if isinstance(value, Sum)
        for each, _ in value.terms
        for name in each.names
    }
    return merged(path.keeping(lambda each: each.names[-1] in names) for path in rounds)


def _verdict(
    cycle: Cycle, frame: Frame, ranking: Ranking, exits: list[Path], starts: Starts
) -> Judgement:
    rounds = ranking.rounds
    endless = ranking.endless(rounds)
    if not any(each.calls_model for each in endless):
        return _covered(cycle, frame, ranking, exits)
    unattended = ranking.endless([each for each in endless if not each.waits])
    if not any(each.calls_model for each in unattended):
        if why := next(resets.of_measures(frame, ranking), None):
            return Judgement("unclear", why)
        if queue := queues.fed_back(cycle.graph, cycle.statements):
            return Judgement("unclear", f"what it takes from `{queue}` may lead to more in it")
        which = "each pass" if all(e.waits for e in rounds) else "each pass that is not counted"
        passes = 1 if all(each.waits for each in rounds if each.calls_model) else None
        nest = [each for each in cycle.statements[0].around if isinstance(each.node, syntax.Loop)]
        passes = passes or longest_run(
            _counted(cycle, ranking), exits, from_event=True, is_outermost=nest == [cycle.loop]
        )
        reason = f"{which} waits for a person or an outside event"
        if queue := queues.filled_by_maker(cycle.graph, cycle.statements):
            return Judgement("driven", reason, limits=(f"len({queue})",))
        return Judgement("driven", reason, passes=passes, limits=_limits(ranking))
    # A finding must not rest on a doubtful path, not even on its reset of a counter.
    reasons = {
        each: each.doubt or doubts.of_path(each, frame, ranking, starts) for each in unattended
    }
    sure = ranking.endless([each for each in unattended if not reasons[each]])
    if not (escapes := [each for each in sure if each.calls_model]):
        return Judgement("unclear", min(filter(None, reasons.values())))
    if why := doubts.of_cycle(cycle, frame) or doubts.of_mode(escapes, ranking, starts):
        return Judgement("unclear", why)
    escape = min(escapes, key=lambda each: (len(each.turns), each.turns, len(each.guards)))
    broken = advice.of_broken_limit(escape, sure, ranking, frame, starts)
    if not broken and (why := doubts.of_carried_state(cycle, frame, ranking)):
        return Judgement("unclear", why)
    return Judgement("uncovered", *(broken or advice.of_no_limit(escape, frame)))


def _covered(cycle: Cycle, frame: Frame, ranking: Ranking, exits: list[Path]) -> Judgement:
    if why := next(resets.doubts(cycle, frame, ranking), None):
        return Judgement("unclear", why)
    counters = resets.counters_of(ranking)
    passes = most_passes(_counted(cycle, ranking), exits)
    names = " or ".join(map(str, counters))
    if not counters:
        reason = "no way round it that calls a model can be taken twice"
    elif all(each.is_level for each in counters):
        reason = f"every way round takes {names} one level further through a tree"
    else:
        reason = f"every way round advances {names}, and tests it"
    closed = None if cycle.loop else closed_at_last_level(cycle, ranking, passes)
    return Judgement("covered", reason, passes=passes, limits=_limits(ranking), closed=closed)


def _counted(cycle: Cycle, ranking: Ranking) -> Ranking:
    """Each level of a recursion counts, since it may call a model once the inner ones return."""
    if cycle.loop or all(each.calls_model for each in ranking.rounds):
        return ranking
    counted = Ranking([replace(each, calls_model=True) for each in ranking.rounds], ranking.starts)
    counted.endless(counted.rounds)
    return counted


def _limits(ranking: Ranking) -> tuple[str, ...]:
    """What each measure is held against, or else the measure itself."""
    found: set[str] = set()
    for measure in ranking.by.values():
        variables = [each for each, _ in measure.sum.terms]
        steady = [each for each in variables if not ranking.is_changed(each)]
        names = (
            f"depth({e.root})" if e.is_level else str(e).strip("`") for e in steady or variables
        )
        found.update(["time"] if CLOCK in variables else names)
    return tuple(sorted(found))
