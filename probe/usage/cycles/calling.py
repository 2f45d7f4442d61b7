"""What a call does to a path: it applies the callee's summary, or is one opaque step."""

import ast
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from math import inf

from probe.python.calls import bind
from probe.python.index import Scope, is_generator, per_scope
from probe.python.syntax import dotted_name, last_name
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.cycles import draws, exceptions, ownership
from probe.usage.cycles.effects import EffectsReader, is_detached
from probe.usage.cycles.expressions import Expressions, Outcomes
from probe.usage.cycles.frames import Frame, Interest
from probe.usage.cycles.instantiation import (
    TRUTHY,
    arguments,
    at_recursion,
    handed_counters,
    instantiator,
)
from probe.usage.cycles.names import statement_names, variable_name
from probe.usage.cycles.paths import Path
from probe.usage.cycles.slicing import Slices
from probe.usage.cycles.symbols import (
    CLOCK,
    LEAST,
    OPAQUE,
    Opaque,
    Sum,
    Test,
    Text,
    Variable,
)
from probe.usage.libraries import lists
from probe.usage.project.values import Activation, At, Call, Class, Function

RESULT = Variable(None, "the result")
_CACHES = {"cache", "lru_cache", "cached_property"}
_NOT_NONE = Opaque(frozenset([Test("!=", None)]))


@dataclass(frozen=True)
class Summary:
    """A function's paths, in terms of its parameters."""

    frame: Frame
    returns: list[Path]
    raises: list[Path]
    recursions: list[Path]


class Calls:
    def __init__(
        self,
        graph: CallGraph,
        effects: EffectsReader,
        summary: Callable[[Scope, Interest, frozenset[str]], Summary | None],
    ) -> None:
        """`summary` takes the parameters to follow, and gives None for a summary in progress."""
        self._graph, self._effects, self._summary = graph, effects, summary
        self._is_clock = cache(self._depends_on_clock)
        self._stored_elsewhere = ownership.stored_elsewhere(graph, effects)

    def make(self, path: Path, node: ast.expr, exprs: Expressions) -> Outcomes:
        """The outcomes of a call whose arguments are evaluated. Those that raise go to `exprs`."""
        site, frame = exprs.sites.get(node), exprs.frame
        if site is None:
            return [(path, OPAQUE)]
        if lists("exits", *site.names):
            exprs.fail(path, "SystemExit")
            return []
        if lists("clocks", *site.names):
            now = Sum.of(CLOCK).plus(Sum.between(LEAST, inf))
            return [(path.writing(CLOCK, now) if exprs.is_wanted else path, now)]
        if site.runs and self._effects.waits(site):
            path = replace(path, waits=True)
        elif site.runs and not self._graph.site_model_call(site):
            path = _may_have_waited(path, dotted_name(site.node.func))
        for callback in site.callbacks:
            path = self._as_one_step(path, callback, exprs)
        # What these store is not followed, since they may run at any point, or not at all.
        unseen = (*site.started, *site.suspects) if frame.interest.names else ()
        stores = (self._effects.summaries[each].stored for each in unseen)
        frame.unplaced.update(*(each & frame.interest.names for each in stores))
        for tool in (each for each in site.started if each in frame.interest.group):
            self._start_tool(path, tool, site, exprs)
        # A callee's call of its own parameter is counted at the site that passed the function.
        runs = [] if site.is_indirect and not frame.is_root else site.runs
        if frame.interest.group.intersection(site.callees) and _is_one_of_many(site):
            written = dotted_name(site.node.func)
            path = path.doubting(
                f"`{written}` holds one of several functions, and may not lead back"
            )
        unplaced = set(frame.unplaced)
        found = [each for run in runs for each in self._enter(path, run, site, exprs)]
        if frame.unplaced - unplaced and ownership.is_on_new_object(self._graph, site):
            # What a method stores into a new object resets none of the cycle's state.
            stored = (self._stored_elsewhere[each, True] for each in site.callees)
            frame.unplaced &= unplaced.union(*stored)
        is_suspect = any(map(self._graph.function_model_call, site.suspects))
        if runs and not (site.names or site.is_model_call or is_suspect):
            if not (site.is_unresolved and isinstance(site.node.func, ast.Subscript)):
                return found
            path = path.doubting(f"the table at line {exprs.line} may hold other functions")
        before, path = path, self._call_external(path, site, frame)
        began_waiting = path.waits and not before.waits
        is_timed_get = last_name(site.node) == "get" and (site.node.args or site.node.keywords)
        if (is_timed_get and began_waiting) or lists("waits_with_timeout", *site.names):
            # A timeout raises, and that path does not count as having waited.
            exprs.raised.append(replace(path, raised=exceptions.ANY, waits=False))
        elif not lists("harmless", dotted_name(site.node.func)):
            perhaps = frozenset([exceptions.UNTOLD] if self._may_run_project_code(site) else [])
            exprs.raised.append(replace(path, raised=exceptions.ANY, perhaps=perhaps))
        return [*found, *self._external_results(path, site, exprs)]

    def _may_run_project_code(self, site: CallSite) -> bool:
        """Whether a call that is not resolved may run the project's code, and raise its errors."""
        called = site.node.func
        if site.runs or not (site.is_unresolved and isinstance(called, ast.Attribute)):
            return site.is_unresolved and not site.runs
        project = self._graph.reader.project
        return project.defines(called.attr) or project.stores(called.attr)

    def _call_external(self, path: Path, site: CallSite, frame: Frame) -> Path:
        """The path after a library's or an unresolved call, which may call a model or wait."""
        called = self._graph.reader.calls.unwrap(site.node).func
        written = dotted_name(called)
        if site.is_model_call or any(map(self._graph.function_model_call, site.namesakes)):
            return replace(path, calls_model=True)
        if self._effects.waits(site):
            is_resized = (
                isinstance(called, ast.Attribute)
                and variable_name(called.value) in frame.effects.resized
            )
            if last_name(called) == "wait" and not is_resized:
                return path.doubting(f"`{written}` waits only while its event is not set")
            if is_resized and last_name(called) == "get" and (site.node.args or site.node.keywords):
                return path
            if is_resized and last_name(called) != "wait":
                return path.doubting(
                    f"it waits on `{written}`, which both it and other tasks may fill"
                )
            return replace(path, waits=True)
        return _may_have_waited(path, written)

    def _external_results(self, path: Path, site: CallSite, exprs: Expressions) -> Outcomes:
        written = dotted_name(site.node.func)
        if not exprs.is_wanted:
            return [(path, OPAQUE)]
        if drawn := draws.outcomes(path, site, exprs):
            return drawn
        if site.is_model_call and lists("requests", written):
            # An SDK raises where it has no response to give.
            return [(path, TRUTHY)]
        if lists("parsers", written):
            why = f"it goes round uncounted only if `{written}` reads a null"
            return [(path, _NOT_NONE), (path.doubting(why), Text(None))]
        if any(isinstance(callee, Class) for callee, _ in site.invocations):
            return [(path, exprs.record(path, bind(site.node).named))]
        if lists("likely_limits", last_name(site.node)) and exprs.frame.is_root:
            return [(path, Opaque(doubt=f"`{written}()` may be a limit, but cannot be followed"))]
        return [(path, _NOT_NONE if lists("converters", written) else OPAQUE)]

    def _as_one_step(self, path: Path, callee: Scope, exprs: Expressions) -> Path:
        """Steps over a callee that affects no followed name, or has no summary."""
        frame = exprs.frame
        head, stored = frame.interest.head, self._effects.summaries[callee].stored
        frame.unplaced |= stored & frame.interest.names
        if head and callee in frame.interest.group:
            unknown = frozenset((Variable(head, each), OPAQUE) for each in head.parameters)
            lost = replace(path, store=unknown)
            exprs.recursions.append(lost.doubting("the way back to it could not be followed"))
        return replace(path, calls_model=True) if self._graph.function_model_call(callee) else path

    def _start_tool(self, path: Path, tool: Scope, site: CallSite, exprs: Expressions) -> None:
        """Follows a tool of an agent's run, which may recurse.

        Its first parameter may be the run's context: `ctx.deps` for `run(deps=...)`.
        """
        named = [each for each in site.node.keywords if each.arg]
        context = ast.Dict([ast.Constant(e.arg) for e in named], [e.value for e in named])
        given = ast.Call(site.node.func, [ast.copy_location(context, site.node)], [])
        given.args += [ast.Starred(site.node)]
        call = Call(site.node, At(site.statement), given)
        # A tool runs only because a model asked for it.
        self._enter(replace(path, calls_model=True), Activation(Function(tool), call), site, exprs)

    def _enter(self, path: Path, run: Activation, site: CallSite, exprs: Expressions) -> Outcomes:
        """Calls a function of the project: by its summary if it matters, or else as one step."""
        assert run.call
        scope = run.function.scope
        if scope is exprs.frame.interest.head:
            exprs.recursions.append(at_recursion(path, run, exprs))
            path = replace(path, calls_model=True)
        elif summary := self._summary_for(run, site, exprs):
            return self._apply(path, summary, run, exprs)
        else:
            path = self._as_one_step(path, scope, exprs)
        perhaps = self._effects.summaries[scope].raises
        exprs.raised.append(replace(path, raised=exceptions.ANY, perhaps=perhaps))
        is_made = scope.name == "__init__" and exprs.is_wanted
        return [(path, exprs.new_instance(path, run.call.given, scope) if is_made else OPAQUE)]

    def _summary_for(self, run: Activation, site: CallSite, exprs: Expressions) -> Summary | None:
        """For a callee that may recurse, wait, read a clock, or bear on what is followed."""
        assert run.call
        scope, frame = run.function.scope, exprs.frame
        effects, interest = self._effects.summaries[scope], frame.interest
        if scope in interest.group:
            return self._summary(scope, interest, frozenset(scope.parameters) - {scope.receiver})
        if _is_unimplemented(scope) or scope.decorators & _CACHES:
            return None
        is_clock = exprs.is_wanted and self._is_clock(scope)
        handed = frozenset(scope.parameters) if is_clock else handed_counters(run, frame)
        if handed and interest.jumps is not None:
            return self._summary(scope, interest, handed)
        names = (interest.names & effects.stored) | (interest.names & effects.tested)
        bears = not (names.isdisjoint(frame.effects.stored) and names.isdisjoint(effects.limited))
        if bears or handed or is_clock or self._may_wait(scope, site, exprs):
            return self._summary(scope, Interest(names, interest.lists & names), handed)
        return None

    def _may_wait(self, callee: Scope, site: CallSite, exprs: Expressions) -> bool:
        """Whether it can wait on every path, or its result tells on which it did."""
        is_asked = exprs.is_wanted and any(self._effects.summaries[e].waits for e in site.callees)
        return (is_asked and _result_reveals_path(callee)) or self._effects.can_always_wait(callee)

    def _apply(self, path: Path, summary: Summary, run: Activation, exprs: Expressions) -> Outcomes:
        assert run.call
        scope, frame = run.function.scope, exprs.frame
        frame.settings |= summary.frame.settings
        frame.unplaced |= summary.frame.unplaced
        after = instantiator(path, scope, arguments(path, run, exprs), frame)
        raises = list(filter(None, map(after, summary.raises)))
        exprs.raised += raises
        exprs.recursions += filter(None, map(after, summary.recursions))
        gives_result = not is_generator(scope) and scope.name != "__init__"
        returns = list(filter(None, map(after, summary.returns)))
        if exceptions.may_be_caught(self._graph, run):
            why = f"an error of `{scope.name}` may not reach the cycle"
            caught = (replace(each, raised=frozenset(), perhaps=frozenset()) for each in raises)
            returns += (each.doubting(why) for each in caught)
        if is_detached(run.call, scope):
            later = path.doubting(f"it goes on whether or not `{scope.name}` has run")
            costly = replace(later, calls_model=any(each.calls_model for each in (path, *returns)))
            returns = [*(replace(each, waits=path.waits) for each in returns), costly]
        results = (dict(each.store).get(RESULT, Text(None)) for each in returns)
        return [
            (each.keeping(RESULT.__ne__), result if gives_result else OPAQUE)
            for each, result in zip(returns, results, strict=True)
        ]

    def _depends_on_clock(self, function: Scope) -> bool:
        """Whether a clock decides its result, as in `expired()` or `seconds_left()`."""
        sites = (e for e in self._graph.sites_in(function) if lists("clocks", *e.names))
        if not (readings := [each.statement for each in sites]):
            return False
        slices = Slices(self._graph, function.statements)
        answers = [each for each in function.statements if isinstance(each.node, ast.Return)]
        timed = slices.forwards((), readings)
        is_timed = (
            any(e in readings or statement_names(e) & timed for e in one.around) for one in answers
        )
        return any(is_timed) and not self._graph.callees(function)


def _may_have_waited(path: Path, called: str) -> Path:
    if lists("likely_waits", called):
        return path.doubting(f"`{called}` may wait for a person or an event")
    return path


def _is_unimplemented(method: Scope) -> bool:
    """It stands for an override, which may well return."""
    match method.body[-1].node:
        case ast.Raise(error) if not any(each.blocks for each in method.body):
            return last_name(error) == "NotImplementedError"
    return False


def _is_one_of_many(site: CallSite) -> bool:
    """`hook.func()`, where each object holds another function, or `part.run()` within `run`."""
    if not isinstance(called := site.node.func, ast.Attribute):
        return False
    functions, caller = {each.function.scope for each in site.runs}, site.statement.scope
    is_composite = caller in functions and dotted_name(called.value) != caller.receiver
    return len(functions if is_composite else {each.name for each in functions}) > 1


@per_scope
def _result_reveals_path(function: Scope) -> bool:
    """Whether its result may show which path it took: it is a stub, or may return a constant."""
    results = [e.node.value for e in function.statements if isinstance(e.node, ast.Return)]
    is_stub = len(function.body) <= 2 and not any(each.calls for each in function.statements)
    return is_stub or any(not each or isinstance(each, ast.Constant) for each in results)
