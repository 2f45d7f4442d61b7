"""The model calls of one call of a function, with its recursion and its decorators.

A function has one cost for all its callers. It is worked out again for one call only where its
counts or callees depend on what it is given.
"""

import ast
from collections.abc import Callable, Container, Iterator
from dataclasses import replace

from probe import limits
from probe.python import flow
from probe.python.index import Scope, Statement
from probe.python.syntax import Comprehension, FunctionDef, dotted_name, evaluated, last_name
from probe.usage import amounts
from probe.usage.amounts import ZERO, Amount, largest, product, total
from probe.usage.calls.callbacks import calls_a_parameter
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.ceilings.context import Context
from probe.usage.ceilings.paths import Paths, passes_of
from probe.usage.cycles import loops, reruns, retries
from probe.usage.cycles.finding import CycleFinder, Recursion, as_sure_as
from probe.usage.cycles.verdicts import Judgement
from probe.usage.project.values import (
    Activation,
    At,
    Class,
    Function,
    Instance,
)
from probe.usage.sizes import Sizes, reads_variables

_MAPS = ("map", "imap", "imap_unordered", "starmap")
_BY_KEY = (["sorted"], ["min"], ["max"])
"""Each calls its `key` once for an item."""
_MAX_EXPONENT = 1000
"""The calls of a deeper recursion that branches are left as a symbol, not computed."""


class Costs:
    def __init__(
        self,
        graph: CallGraph,
        cycles: CycleFinder,
        sizes: Sizes,
        model_call_cost: Callable[[CallSite, Context], Amount],
        held: Container[Scope],
    ) -> None:
        """`held` are the functions that are counted with the run of an agent or a graph."""
        self._held = held
        self._graph, self._reader, self._cycles = graph, graph.reader, cycles
        self._sizes, self._model_call_cost = sizes, model_call_cost
        self._paths = Paths(graph, cycles, sizes, self._statement_cost, self._costly_sites)
        self._known: dict[tuple[Scope, Context, tuple[tuple[Scope, Amount], ...]], Amount] = {}
        self._wrapped: dict[Scope, Amount] = {}
        """While a decorator's wrapper is read: what the function under it costs."""
        self._refined = 0
        """How many calls have been costed with their own arguments."""

    def function_cost(self, scope: Scope, context: Context) -> Amount:
        if scope in self._wrapped:
            return self._wrapped[scope]
        if scope in context.heads:
            return amounts.named(_recursion_symbol(scope))
        heads = frozenset(e for e in context.heads if scope in self._recursion(e).group)
        context = replace(context, heads=heads, closed=None)
        key = (scope, context, tuple(self._wrapped.items() if context.is_handed else ()))
        if key not in self._known:
            where = scope.definition or scope.body[0]
            # A placeholder, in case the function is reached again while it is being costed.
            again = amounts.unknown(f"`{scope.name}` may be led to call itself", where)
            self._known[key] = replace(again, is_relative=True)
            found = self._solve_recursion(scope, context)
            self._known[key] = found.called(f"`{scope.name}`", where, scope.line)
        return self._known[key]

    def callee_cost(self, run: Activation, context: Context, *, is_handed: bool = False) -> Amount:
        """The cost for any caller, refined with this call's arguments where they may change it."""
        scope, general = run.function.scope, replace(context, run=None, is_handed=False)
        is_handed |= any(
            map(self._graph.function_model_call, self._graph.callbacks.closed_over(run.function))
        )
        if not is_handed:
            found = self.function_cost(scope, general)
            is_any_call = run == Activation(Function(scope), None)
            if (
                is_any_call
                or not found.is_relative
                or (found.gap and found.gap.kind == "unbounded")
            ):
                return replace(found, is_relative=False)
        if run.depth > limits.SCAN_CALLS_DEEP or self._refined > limits.SCAN_CONTEXTS:
            if self._wrapped and is_handed and scope not in self._wrapped and scope.definition:
                # For any call, a wrapper's helper would run every function under that decorator.
                return amounts.unknown(f"what `{scope.name}` runs cannot be told", scope.definition)
            return replace(
                self.function_cost(scope, replace(general, is_handed=is_handed)), is_relative=False
            )
        self._refined += 1
        return self.function_cost(scope, replace(context, run=run, is_handed=is_handed))

    def _recursion(self, head: Scope) -> Recursion:
        found = self._cycles.recursion(head)
        assert found
        return found

    def _solve_recursion(self, scope: Scope, context: Context) -> Amount:
        """A body of cost `a + b × itself`, n levels deep, costs `a × (1 + b + ... + b^(n-1))`."""
        recursion = self._cycles.recursion(scope) if scope.is_function else None
        if not (recursion and scope.definition):
            return self._decorated_cost(scope, context)
        judgement = as_sure_as(self._graph.function_model_call(scope), recursion.judgement)
        depth = passes_of(judgement, recursion.route, scope.definition)
        if depth.gap:
            return depth
        if self._has_costly_wrapper(scope) and not judgement.closed:
            # It runs at the last level too, which is left uncounted if the body asks nothing there.
            depth = total(depth, amounts.ONE)
        # Its parameters change from one level to the next, so no one call settles them.
        context = replace(context, run=None, heads=context.heads | {scope})
        own, breadth = self._level_cost(scope, context, "each call of it")
        times, levels = breadth.number, depth.number
        if times is None or not levels or (times > 1 and levels > _MAX_EXPONENT):
            calls = depth if times in (0, 1) else amounts.named(f"calls of {scope.name}")
            return product(calls, own)
        at_base = replace(context, closed=judgement.closed)
        last, _ = self._level_cost(scope, at_base, "its base case")
        leaves = max(times, 1) ** (levels - 1)
        above = (leaves - 1) // (times - 1) if times > 1 else levels - 1
        counts = [(above + leaves, own)] if last == own else [(above, own), (leaves, last)]
        return total(*(product(amounts.number(n), e) for n, e in counts)).assuming(*depth.assumes)

    def _level_cost(self, head: Scope, context: Context, what: str) -> tuple[Amount, Amount]:
        """What one level of a recursion costs itself, and how often it calls the next."""
        assert head.definition
        own, breadth = self._decorated_cost(head, context).split(_recursion_symbol(head))
        return replace(own.called(what, head.definition), is_relative=False), breadth

    def _decorated_cost(self, scope: Scope, context: Context) -> Amount:
        """The body's cost, as its retries and wrappers multiply it, innermost first."""
        found = self._paths.body_cost(scope, context)
        is_costly = found or self._has_costly_wrapper(scope)
        if not (is_costly and isinstance(scope.node, FunctionDef) and scope.definition):
            return found
        at = At(scope.definition)
        for decorator in reversed(scope.node.decorator_list):
            values = self._reader.value(decorator, at)
            if retry := retries.of_decorator(self._reader, scope, decorator):
                tries = passes_of(retry, f"the retry of `{scope.name}`", at.statement)
                found = product(tries, total(found, *self._hook_costs(decorator, at, context)))
            elif wrappers := self._reader.decorators.wrappers(decorator, at):
                self._wrapped[scope] = found
                try:
                    costs = [
                        self._decorated_cost(
                            e.scope, replace(context, run=Activation(e, None), is_handed=True)
                        )
                        for e in wrappers
                    ]
                finally:
                    del self._wrapped[scope]
                found = replace(largest([*costs, found]), is_relative=found.is_relative)
            elif (site := self._costly_sites(at.statement, Context()).get(decorator)) and site.runs:
                found = total(found, self._site_cost(site, Context()))
            elif self._may_retry(scope, decorator) or {Class, Instance} & {*map(type, values)}:
                why = f"`@{last_name(decorator)}` may call `{scope.name}` any number of times"
                return amounts.unknown(why, at.statement)
        return found

    def _has_costly_wrapper(self, scope: Scope) -> bool:
        return any(map(self._graph.function_model_call, self._graph.callbacks.wrappers(scope)))

    def _hook_costs(self, retry: ast.expr, at: At, context: Context) -> Iterator[Amount]:
        """Of the functions that a retry is given, such as `before_sleep`."""
        for given in retry.keywords if isinstance(retry, ast.Call) else ():
            hooks = (e for e in self._reader.value(given.value, at) if isinstance(e, Function))
            yield largest(self.callee_cost(Activation(each, None), context) for each in hooks)

    def _may_retry(self, function: Scope, decorator: ast.expr) -> bool:
        """`@retrying`, or `@task(retries=3)`. The retries of a tool are turns of its agent."""
        names = [last_name(decorator)]
        if isinstance(decorator, ast.Call) and function not in self._held:
            names += (each.arg or "" for each in decorator.keywords)
        return any("retr" in each.lower() for each in names)

    def cycle_cost(self, cycle: Statement) -> Amount:
        """Of a loop, or of a function with its retries and its recursion."""
        if cycle.defined:
            return self.function_cost(cycle.defined, Context())
        head = flow.graph(cycle.scope).heads.get(cycle)
        return largest(self._paths.through_loop(head, Context()).values()) if head else ZERO

    def _costly_sites(self, statement: Statement, context: Context) -> dict[ast.expr, CallSite]:
        return {
            node: site
            for node, site in self._graph.sites(statement).items()
            if self._graph.site_model_call(site)
            or self._cycles.retry(site)
            or (context.is_handed and self._graph.callbacks.may_call_argument(site))
        }

    def _statement_cost(self, statement: Statement, context: Context) -> Amount:
        if statement in self._cycles.reruns.values():
            return passes_of(reruns.JUDGEMENT, "the script's reruns", statement)
        if not (sites := self._costly_sites(statement, context)):
            return ZERO
        at = At(statement, context.run)
        if loops.draws_for_ever(self._graph, statement):
            return product(
                self._paths.loop_passes(statement, context), amounts.named("calls for each item")
            )
        unseen = [each for each in sites.values() if each.is_unseen]

        def cost(node: ast.AST) -> Amount:
            site = sites.get(node) if isinstance(node, ast.expr) else None
            made = [each for each in unseen if _trigger(each) is node]
            made += [site] if site and not site.is_unseen else []
            own = total(*(self._site_cost(each, context) for each in made))
            match node:
                case ast.IfExp(test, body, other):
                    return total(cost(test), largest([cost(body), cost(other)]), own)
                case _ if isinstance(node, Comprehension):
                    first = node.generators[0].iter
                    inner = [e for e in _parts(node) if e is not node.generators[0]]
                    each = total(*map(cost, (*inner, *node.generators[0].ifs)))
                    size = self._sizes.of_clauses(node.generators, at) if each else ZERO
                    return total(cost(first), product(size, each), own)
            return total(*map(cost, _parts(node)), own)

        return cost(statement.node)

    def _site_cost(self, site: CallSite, context: Context) -> Amount:
        graph, statement = self._graph, site.statement
        for each in filter(graph.function_model_call, site.namesakes):
            written = statement.scope.file.excerpt(site.node.func)
            which = "" if each.name == last_name(site.node) else f", and may be `{each.name}`"
            return amounts.unknown(f"what `{written}` runs cannot be told{which}", statement)
        if retry := self._cycles.retry(site):
            return self._retry_cost(site, *retry, context)
        handed = [
            each for each in site.callbacks if graph.function_model_call(each) or context.is_handed
        ]
        runs = graph.in_context(site, context.run).runs
        wrappers = {each for run in runs for each in graph.callbacks.wrappers(run.function.scope)}
        handed = [each for each in handed if each not in wrappers]
        is_handed = bool(handed) or (context.is_handed and graph.callbacks.may_call_argument(site))
        found = [self.callee_cost(each, context, is_handed=is_handed) for each in runs]
        found += [self._model_call_cost(site, context)] if site.is_model_call else []
        called_back = self._callbacks_cost(site, handed, context) if not runs else ZERO
        cost = total(largest(found), called_back)
        is_relative = cost.is_relative or len(set(found)) > 1
        return replace(cost, is_relative=is_relative and reads_variables(site.node, At(statement)))

    def _retry_cost(
        self, site: CallSite, retry: Judgement, tried: Scope, context: Context
    ) -> Amount:
        tries = passes_of(retry, f"the retry of `{tried.name}`", site.statement)
        found = product(tries, self.callee_cost(Activation(Function(tried), None), context))
        if any(each.endswith(("Retrying()", "retry_call")) for each in site.names):
            return found
        why = f"the calls of `{tried.name}` with its retry are not followed"
        return total(found, amounts.unknown(why, site.statement))

    def _callbacks_cost(self, site: CallSite, callbacks: list[Scope], context: Context) -> Amount:
        """The cost of functions handed to a library, whose number of calls is seldom known."""
        closure = context.run if context.is_handed else None
        runs = (
            Activation(Function(each, None, closure), None)
            for each in callbacks
            if each not in self._held
        )
        costs = [self.callee_cost(each, context, is_handed=context.is_handed) for each in runs]
        if not (each := largest(costs)) or site.is_unseen:
            return total(*costs)
        # A wrapper among them may call another any number of times.
        is_plain = not any(e.parent and calls_a_parameter(e, e.parent) for e in site.callbacks)
        if is_plain and last_name(site.node) in _MAPS and site.node.args[1:]:
            return product(self._sizes.of(site.node.args[1], At(site.statement, context.run)), each)
        if is_plain and site.names in _BY_KEY and len(site.node.args) == 1:
            return product(self._sizes.of(site.node.args[0], At(site.statement, context.run)), each)
        if is_plain and last_name(site.node) in ("call", "run") and not site.is_unresolved:
            return each
        why = f"how often `{dotted_name(site.node.func)}` calls what it is handed cannot be told"
        return total(amounts.unknown(why, site.statement), each)


def _recursion_symbol(head: Scope) -> str:
    return f"{head.name} at {head.file.path}:{head.line}"


def _trigger(unseen: CallSite) -> ast.AST:
    """A special method runs as often as its object is read, and a decorator with its statement."""
    called = unseen.node.func
    return called.value if isinstance(called, ast.Attribute) else unseen.statement.node


def _parts(node: ast.AST) -> list[ast.AST]:
    """The children that are evaluated with the node: not its blocks, or a lambda's body."""
    inside = set(evaluated(node))
    return [each for each in ast.iter_child_nodes(node) if each in inside]
