"""One summary a function: what it may store, test and raise, and whether it may wait."""

import ast
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, fields
from functools import cache

from probe.python import flow, syntax
from probe.python.calls import Summaries
from probe.python.index import Scope, Statement, is_generator, per_scope
from probe.python.stores import stores
from probe.usage.calls.call_site import STANDARD_METHODS
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.cycles import exceptions
from probe.usage.cycles.names import (
    changes,
    compared,
    fresh_variables,
    is_initialiser,
    names_in,
    operands,
    statement_names,
    variable_name,
)
from probe.usage.libraries import lists
from probe.usage.project.calls import THREADS
from probe.usage.project.values import At, Call, External

Names = frozenset[str]
_NONE = Names()
_CONDITIONS = (ast.Compare, ast.BoolOp, ast.UnaryOp)


@dataclass(frozen=True)
class Effects:
    """Sets of names. The first six hold variables: `stored` has all that may be changed."""

    stored: Names = _NONE
    advanced: Names = _NONE
    """Those that are computed from themselves, or resized."""
    resized: Names = _NONE
    flags: Names = _NONE
    """Those that are set to a constant, or to the outcome of a test."""
    tested: Names = _NONE
    """Those that decide what it returns, or whether it raises or sets a flag."""
    limited: Names = _NONE
    """Those that are compared by size, to decide whether it raises or sets a flag."""
    raises: Names = _NONE
    waits: Names = _NONE
    """The calls, as they are written, by which it may wait for a person or an event."""
    lent: Names = _NONE
    """The objects on which it calls a method that is not resolved."""
    dynamic: Names = _NONE
    """The classes whose methods set attributes under computed names, or run `__init__` again."""

    @classmethod
    def combine(cls, parts: Iterable["Effects"]) -> "Effects":
        distinct = list({id(each): each for each in parts}.values())
        if len(distinct) == 1:
            return distinct[0]
        columns = ([vars(each)[kind.name] for each in distinct] for kind in fields(cls))
        return cls(*(_NONE.union(*each) for each in columns))


class EffectsReader:
    def __init__(self, graph: CallGraph) -> None:
        self._graph = graph
        self.summaries = Summaries(graph.callees, self._summarise_component)
        self.waits, self.can_always_wait = cache(self._waits), cache(self._can_always_wait)
        self.own = cache(lambda function: self._own(function.statements, function))
        self._visited: set[Scope] = set()
        self.result_inputs = Summaries(self._deciding_callees, self._collect_tested)
        """The names that decide what a function returns."""

    def _summarise_component(self, group: list[Scope], below: list[Effects]) -> Effects:
        return Effects.combine([*map(self.own, group), *below])

    def _deciding_callees(self, function: Scope) -> list[Scope]:
        """The callees whose results it returns or tests, other than those that reach a model."""
        asking = (each for each in function.statements if _is_deciding(each))
        sites = self._graph.sites_of(asking)
        return [e for site in sites if not self._graph.site_model_call(site) for e in site.callees]

    def _collect_tested(self, group: list[Scope], below: list[Names]) -> Names:
        return _NONE.union(*(self.own(each).tested for each in group), *below)

    def summarise_callees(self, statements: list[Statement]) -> Effects:
        sites = self._graph.sites_of(statements)
        return Effects.combine(self.summaries[each] for site in sites for each in site.callees)

    def limits_near(self, statements: list[Statement]) -> Names:
        """Names that callees compare by size and that may be budgets or deadlines.

        One counts if it is named like a limit, or its function reads a clock, since code that is
        not read may advance it. Calls below the direct callees are followed only within a file.
        """
        sites = self._graph.sites_of(statements)
        pending = list(dict.fromkeys(each for site in sites for each in site.callees))
        for function in pending:
            below = self._graph.callees(function)
            pending += (e for e in below if e.file is function.file and e not in pending)
        return frozenset(
            name
            for function in pending
            for name in self.own(function).limited
            if lists("likely_limits", name)
            or any(lists("clocks", *each.names) for each in self._graph.sites_in(function))
        )

    def summarise_block(self, statements: list[Statement]) -> Effects:
        """The effects of the statements and their callees, those on local variables included."""
        return Effects.combine([self._own(statements, None), self.summarise_callees(statements)])

    def _own(self, statements: list[Statement], function: Scope | None) -> Effects:
        found: defaultdict[str, set[str]] = defaultdict(set)
        fresh = fresh_variables(statements)
        for statement in statements:
            sites = self._graph.sites(statement).values()
            named = _classify_names(statement, fresh, calls_a_stop=self._calls_a_stop(statement))
            for kind, name in (*named, *_receivers(sites)):
                # A function's own variables end with it.
                if not function or name[0] == "." or function.home(name) is not function:
                    found[kind].add(name)
            node, scope = statement.node, statement.scope
            if isinstance(node, ast.Raise) and node.exc and not exceptions.raised_again(statement):
                found["raises"] |= exceptions.own_classes(
                    self._graph.reader, node.exc, At(statement)
                )
            for site in filter(self.waits, sites):
                found["waits"].add(syntax.dotted_name(site.node.func))
            for site in (each for each in sites if _runs_constructor_again(each)):
                found["dynamic"].update(e.owner.name for e in site.callees if e.owner)
            for store in stores(scope).get(statement, ()):
                if store.kind == "attribute" and store.name is None and not is_initialiser(store):
                    found["dynamic"].update([scope.owner.name] if scope.owner else [])
        return Effects(**{kind: frozenset(names) for kind, names in found.items()})

    def _calls_a_stop(self, branch: Statement) -> bool:
        """`if n > most: self.stop()`, where that function raises or sets a flag."""
        is_limit = isinstance(branch.node, ast.If) and compared(branch.node.test)
        sites = self._graph.sites_of(branch.blocks["body"] if is_limit else ())
        steps = (each for site in sites for callee in site.callees for each in callee.body)
        return any(_concludes(each) and not isinstance(each.node, ast.Return) for each in steps)

    def _can_always_wait(self, function: Scope) -> bool:
        """Whether every call that returns may have waited, given the right settings.

        A test of a setting may go the way that waits. Any other test may go either way.
        """
        if function in self._visited or not self.summaries[function].waits:
            return False
        self._visited.add(function)
        graph = flow.graph(function)
        waits = {graph.returns: False}
        for node in (each for each in graph.nodes if each.statement):
            assert node.statement
            sites = self._graph.sites(node.statement).values()
            # A node that is not yet seen is a loop's head, or leaves by an exception.
            after = [waits.get(e, True) for edge, e in node.successors.items() if edge != "error"]
            is_choice = (
                node.is_head or not statement_names(node.statement) & function.bindings.keys()
            )
            waits_here = any(
                self.waits(e) or any(map(self.can_always_wait, e.callees)) for e in sites
            )
            waits[node] = waits_here or (any(after) if is_choice and after[1:] else all(after))
        return waits[graph.entry]

    def _waits(self, site: CallSite) -> bool:
        names, call = site.names, site.node
        if self._graph.is_named(site, self._graph.options.waits):
            return True
        # The call graph leaves `get` unresolved, as if a dict's. This one may be a queue's.
        if (
            syntax.last_name(call) == "get"
            and not variable_name(call)
            and all(type(e) is ast.Constant for e in call.args[:1])
        ):
            values = self._graph.reader.value(call.func, At(site.statement))
            names = [each.name for each in values if isinstance(each, External)]
        if not (names and lists("waits", *names)) or is_timed(call) or _is_thread(call):
            return False
        # `create_task(cancel.wait())` lets the work be cut short, and holds nothing up.
        outer = (each for each in site.statement.calls if call in each.args)
        return not any(lists("spawners", syntax.last_name(e)) for e in outer)


def _runs_constructor_again(site: CallSite) -> bool:
    return syntax.last_name(site.node) == "__init__" != site.statement.scope.name


def _is_thread(call: ast.Call) -> bool:
    return syntax.last_name(call) in THREADS


def is_detached(call: Call, callee: Scope) -> bool:
    """Whether the caller goes on without it: a thread, or a task or generator that it drops."""
    statement = call.at.statement
    is_later = call.given is not call.node or isinstance(callee.node, ast.AsyncFunctionDef)
    match statement.node:
        case ast.Expr(ast.Call() as whole) if whole is call.node:
            return is_later or is_generator(callee)
        case ast.Expr(ast.Call() as whole) if lists("spawners", syntax.last_name(whole)):
            return is_later
    return _is_thread(call.node)


def is_timed(wait: ast.Call) -> bool:
    """`event.wait(5)`, which returns by itself. Not `queue.get(timeout=5)`, which raises."""
    return syntax.last_name(wait) == "wait" and bool(wait.args or wait.keywords)


def _classify_names(
    statement: Statement, fresh: set[str], *, calls_a_stop: bool = False
) -> Iterator[tuple[str, str]]:
    """Each name, with the field of `Effects` that it belongs in."""
    for name, value in changes(statement):
        yield "stored", name
        is_cut = isinstance(value, ast.Subscript) and isinstance(value.slice, ast.Slice)
        if value is None or ((is_cut or isinstance(value, ast.List)) and name in names_in(value)):
            yield from (("advanced", name), ("resized", name))
        elif isinstance(value, _CONDITIONS) or is_constant(value):
            yield "flags", name
        elif isinstance(value, ast.BinOp | ast.Subscript | ast.Call) and name in names_in(value):
            yield "advanced", name
    match statement.node:
        case ast.Return(ast.Dict() | ast.Call() as result):
            yield from (("flags", name) for name in _boolean_fields(result))
        case ast.Return(
            ast.Compare() | ast.BoolOp() | ast.UnaryOp() | ast.BinOp() | ast.Attribute() as result
        ):
            yield from (("tested", name) for name in operands(result, fresh))
        case ast.If(test, body) if calls_a_stop or any(map(_concludes, statement.blocks["body"])):
            yield from (("tested", name) for name in operands(test, fresh))
            if not isinstance(body[-1], ast.Return) or len(body) > 1:
                yield from (("limited", name) for name in compared(test))


def _receivers(sites: Iterable[CallSite]) -> Iterator[tuple[str, str]]:
    for site in (each for each in sites if each.is_unresolved and not (each.runs or each.names)):
        if isinstance(method := site.node.func, ast.Attribute):
            name = None if method.attr in STANDARD_METHODS else variable_name(method.value)
            yield from [("lent", name)] if name else ()


def _boolean_fields(result: ast.Dict | ast.Call) -> Iterator[str]:
    """`.done` for `{"done": True}`, and for `Step(done=True)`."""
    fields: Iterable[tuple[ast.AST | None, ast.expr]] = (
        zip(result.keys, result.values, strict=True)
        if isinstance(result, ast.Dict)
        else ((each, each.value) for each in result.keywords)
    )
    for key, value in fields:
        if key and isinstance(value, ast.Constant) and type(value.value) is bool:
            yield f".{syntax.spelling(key)}"


def _is_deciding(statement: Statement) -> bool:
    is_test = isinstance(statement.node, ast.If) and any(map(_concludes, statement.blocks["body"]))
    return is_test or isinstance(statement.node, ast.Return)


@per_scope
def tests_its_arguments(function: Scope) -> bool:
    found = (
        each for statement in function.statements for each in _classify_names(statement, set())
    )
    return any(kind == "tested" and name in function.parameters for kind, name in found)


def _concludes(statement: Statement) -> bool:
    """Whether it returns, raises, or sets an attribute or key to a constant."""
    if isinstance(statement.node, ast.Raise | ast.Return):
        return True
    return any(name[0] == "." and is_constant(e) for name, e in changes(statement))


def is_constant(node: ast.expr | None) -> bool:
    """`True`, or `State.DONE`."""
    return isinstance(node, ast.Constant) or bool(node and syntax.spelling(node).isupper())
