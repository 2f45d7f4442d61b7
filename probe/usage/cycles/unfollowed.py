"""Limits that a walk steps over, or takes a way round. Each only makes a finding `unclear`."""

import ast
from collections.abc import Iterator

from probe.python.index import Scope
from probe.python.syntax import dotted_name, evaluated, last_name
from probe.usage.cycles.cycle import Cycle
from probe.usage.cycles.effects import EffectsReader
from probe.usage.cycles.frames import Frame
from probe.usage.cycles.names import changes, compared, names_in, variable_name
from probe.usage.libraries import lists
from probe.usage.project.files import line_of


def limits(cycle: Cycle, frame: Frame, effects: EffectsReader) -> Iterator[str]:
    counts = frame.effects.limited & (frame.effects.advanced - frame.effects.resized)
    yield from _in_results(cycle, frame, effects)
    for name in sorted(each for each in counts & frame.unplaced if each[0] != "."):
        yield f"a wrapper or a callback holds `{name}` against a limit"
    yield from _in_hooks(cycle, effects)
    yield from _in_cells(frame)
    yield from _by_timers(cycle, frame)


def _in_results(cycle: Cycle, frame: Frame, effects: EffectsReader) -> Iterator[str]:
    """The cycle leaves by a callee's result, which a limit may decide."""
    slices = frame.slices
    tests = [test for at, test in slices.tests if at in slices.deciding]
    asked = {name for test in tests for name in names_in(test)}
    for site in cycle.graph.sites_of(cycle.statements):
        results = dict(changes(site.statement))
        for callee in (e.function.scope for e in site.runs if not asked.isdisjoint(results)):
            tested = [*({each} for each in effects.result_inputs[callee]), *_guards(callee)]
            if any(lists("likely_ceilings", *e) and not any(map(frame.follows, e)) for e in tested):
                yield f"`{callee.name}` returns at a limit that cannot be followed"


def _guards(function: Scope) -> Iterator[set[str]]:
    """What each of its early returns compares, its own variables too."""
    for statement in function.body:
        match statement.node:
            case ast.If(test, [*_, ast.Return()]):
                yield compared(test)


def _in_hooks(cycle: Cycle, effects: EffectsReader) -> Iterator[str]:
    """`for hook in hooks: hook.check()` runs them all, where a path takes any one, or none."""
    items = {dotted_name(e.target) for one in cycle.statements for e in one.bindings if e.selectors}
    for site in cycle.graph.sites_of(cycle.statements):
        called = dotted_name(site.node.func)
        clauses = (e for one in site.statement.comprehensions for e in one.generators)
        if called.partition(".")[0] in items.union(dotted_name(each.target) for each in clauses):
            for hook in map(effects.own, site.callees):
                if (hook.limited | hook.tested) & (hook.advanced - hook.resized):
                    yield f"one of the functions that `{called}` runs keeps a count"


def _in_cells(frame: Frame) -> Iterator[str]:
    """`count[0] += 1`. A walk knows no item by its position, which the list may change."""
    for statement, test in frame.slices.tests:
        compares = (each for each in evaluated(test) if isinstance(each, ast.Compare))
        for item in (e for each in compares for e in (each.left, *each.comparators)):
            match item:
                case ast.Subscript(_, ast.Constant(int(at))) if f".{at}" in frame.effects.stored:
                    line = line_of(statement)
                    yield f"line {line} tests `{ast.unparse(item)}`, which may be a count"


def _by_timers(cycle: Cycle, frame: Frame) -> Iterator[str]:
    """`Timer(60, stop.set)`, for `while not stop.is_set()`."""
    tested = set().union(*(names_in(test) for _, test in frame.slices.tests))
    scopes = (cycle.scope.owner or cycle.scope).nested()
    for call in (e for scope in scopes for one in scope.statements for e in one.calls):
        if lists("timers", last_name(call)):
            handed = (each.value for each in call.args if isinstance(each, ast.Attribute))
            if tested.intersection(map(variable_name, handed)) - {cycle.scope.receiver}:
                yield f"the timer at line {call.lineno} may end it"
