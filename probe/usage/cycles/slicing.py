"""Which variables a walk follows: those that reach a test by which a cycle may end."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from probe.python import flow, syntax
from probe.python.calls import bind
from probe.python.conditions import conditions
from probe.python.index import Scope, Statement, per_scope
from probe.python.stores import stores
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.cycles import exceptions
from probe.usage.cycles.effects import is_constant
from probe.usage.cycles.names import (
    changes,
    compared,
    names_in,
    operands,
    statement_names,
    variable_name,
)
from probe.usage.cycles.symbols import LEVELS
from probe.usage.libraries import lists

_TAKES = ("pop", "popleft", "get_nowait")
_JUMPS = (ast.Break, ast.Return, ast.Raise)
_LEAVING = (*_JUMPS, ast.Continue, ast.Assert)


class Slices:
    """Of some of one function's statements. Names are as in `effects`."""

    def __init__(self, graph: CallGraph, statements: list[Statement]) -> None:
        self._graph, self.statements = graph, statements
        self.tests = [(each, test) for each in statements for test in tests_of(each)]
        self._sources: dict[str, list[ast.expr]] = {}
        for name, value in (each for statement in statements for each in changes(statement)):
            self._sources.setdefault(name, []).extend(filter(None, [value]))
        targets = (each.target for statement in statements for each in statement.bindings)
        self.bound = {each.id for each in targets if isinstance(each, ast.Name)}

    def backwards(self, names: Iterable[str]) -> set[str]:
        """These, and the names whose values go into them."""
        pending = list(found := set(names))
        for name in pending:
            fresh = {
                e for value in self._sources.get(name, ()) for e in operands(value, set())
            } - found
            found |= fresh
            pending += fresh
        return found

    def forwards(self, names: Iterable[str], sources: Iterable[Statement]) -> set[str]:
        """These, and the names that depend on them or on those statements, by value or control."""
        found, reached = set(names), set(sources)
        while True:
            reached.update(e for e in self.statements if not found.isdisjoint(statement_names(e)))
            storing = (e for e in self.statements if changes(e) and reached.intersection(e.around))
            if not (more := {name for each in storing for name, _ in changes(each)} - found):
                return found
            found |= more

    def slice(self, criteria: Iterable[Statement], names: Iterable[str]) -> set[str]:
        """The names on which these statements and names depend, by value or control.

        A test that decides none of them, and no way out, leads to the same on both its sides.
        """
        results = (each for one in self._results for each in operands(one, set()))
        found = self.backwards([*names, *self.checked, *self.drained, *results])
        jumps = {each: _target(each) for each in self.statements if isinstance(each.node, _LEAVING)}
        # An inner loop's jumps matter once something in that loop does.
        needed = {*criteria, self.statements[0]}
        while True:
            needed.update(e for e in self.statements if not found.isdisjoint(dict(changes(e))))
            needed = {each for one in needed for each in one.around}
            more = {e for e, loop in jumps.items() if loop is None or loop in needed} - needed
            tests = (test for each, test in self.tests if each in needed or _is_case(each, needed))
            asked = self.backwards(name for test in tests for name in names_in(test))
            if not more and asked <= found:
                return found
            needed, found = needed | more, found | asked

    @cached_property
    def _results(self) -> list[ast.expr]:
        nodes = (each.node for each in self.statements)
        return [each.value for each in nodes if isinstance(each, ast.Return) and each.value]

    @cached_property
    def _asked(self) -> Counter[str]:
        return Counter(name for _, test in self.tests for name in names_in(test))

    @cached_property
    def tested(self) -> set[str]:
        """What reaches any test, or the result."""
        results = (each for one in self._results for each in operands(one, set()))
        return self.backwards([*self._asked, *self.checked, *self.drained, *results])

    @cached_property
    def checked(self) -> set[str]:
        """The counts that it hands to a callee which holds them against a limit: `check(turn)`."""
        made = ((name, each) for name, values in self._sources.items() for each in values)
        counts = {name for name, e in made if _is_step(name, e)}
        sites = (e for one in self.statements if counts for e in self._graph.sites(one).values())
        return counts & {name for site in sites for name in _checked_by(self._graph, site)}

    @cached_property
    def drained(self) -> set[str]:
        """The lists whose next item it takes, which tests that there is one."""
        made = (each for one in self.statements for each in stores(one.scope).get(one, ()))
        takes = (e for e in made if e.kind == "remove" and syntax.last_name(e.node) in _TAKES)
        return set(filter(None, (variable_name(e.holder) for e in takes if e.name in (None, 0))))

    @cached_property
    def in_results(self) -> set[str]:
        """Its own variables that reach any part of a result."""
        return self.bound & self.backwards(e for one in self._results for e in names_in(one))

    @cached_property
    def in_trees(self) -> set[str]:
        """Its own variables that may be given a child or a parent."""

        def is_link(name: str) -> bool:
            return name[0] == "." and any(lists(each, name[1:]) for each in LEVELS)

        return {each for each in self.bound if any(map(is_link, self.backwards([each])))}

    def is_length(self, node: ast.expr) -> bool:
        """`len(text)`, or a variable that is given nothing else."""
        values = self._sources.get(node.id, [node]) if isinstance(node, ast.Name) else [node]
        return {syntax.dotted_name(each) for each in values} == {"len()"}

    @cached_property
    def retested(self) -> set[str]:
        """What two tests ask about, and must answer alike."""
        return {name for name, count in self._asked.items() if count > 1}

    @cached_property
    def asked_twice(self) -> set[str]:
        """The calls that two tests make."""
        nodes = (each for _, test in self.tests for each in syntax.evaluated(test))
        calls = Counter(ast.unparse(each) for each in nodes if isinstance(each, ast.Call))
        return {text for text, count in calls.items() if count > 1}

    @cached_property
    def limits(self) -> set[str]:
        """What is compared by size."""
        stored = (each for name in self.tested for each in self._sources.get(name, ()))
        tests = (*(each for _, each in self.tests), *stored, *self._results)
        return self.checked.union(*map(compared, tests))

    @cached_property
    def switches(self) -> set[str]:
        """What decides whether a count moves or matters: `strict`, in `if strict and n > 3`."""
        steps = {
            statement: name
            for statement in self.statements
            for name, value in changes(statement)
            if isinstance(value, ast.BinOp) and _is_step(name, value)
        }
        found: set[str] = set()
        for statement in (e for e in self.statements if e in steps or isinstance(e.node, _JUMPS)):
            tests = (e.node.test for e in statement.around if isinstance(e.node, ast.If))
            names = {name for each in tests for name in operands(each, self.bound)}
            found |= names if statement in steps or names.intersection(steps.values()) else set()
        return found

    @cached_property
    def sized(self) -> set[str]:
        """The variables whose length a test takes."""
        calls = (call for statement, _ in self.tests for call in statement.calls)
        lengths = (each for each in calls if syntax.dotted_name(each.func) == "len")
        return {each.id for call in lengths for each in call.args if isinstance(each, ast.Name)}

    @cached_property
    def counts(self) -> set[str]:
        """What is a number, to go by how it is compared or computed."""
        sources = self._sources.items()
        return self.limits | {e for e, made in sources if ast.BinOp in map(type, made)}

    @cached_property
    def flags(self) -> set[str]:
        """Its own variables that it sets to a constant."""
        return {each for each in self.bound if any(map(is_constant, self._sources.get(each, ())))}

    @cached_property
    def tallies(self) -> set[str]:
        """Its own variables that it counts in."""
        made = ((name, each) for name in self.bound for each in self._sources.get(name, ()))
        return {
            name for name, e in made if isinstance(e, ast.BinOp) and variable_name(e.left) == name
        }

    @cached_property
    def deciding(self) -> set[Statement]:
        """The tests by which it may leave or set a flag, and what stores or returns an outcome."""

        def concludes(statement: Statement) -> bool:
            flags = (name for name, e in changes(statement) if is_constant(e))
            return isinstance(statement.node, _JUMPS) or not self.tested.isdisjoint(flags)

        def decides(statement: Statement) -> bool:
            if not isinstance(statement.node, ast.If):
                return True
            inner = [each for block in statement.blocks.values() for each in block]
            if statement.parent and isinstance(statement.node.body[-1], ast.Continue):
                # What follows it is its `else`.
                block = statement.parent.blocks[statement.field]
                inner += block[block.index(statement) + 1 :]
            return any(map(concludes, inner))

        return set(filter(decides, self.statements))

    @cached_property
    def calling_model(self) -> set[Statement]:
        """Surely, or if no statement does, perhaps."""
        sites = ((e, site) for e in self.statements for site in self._graph.sites(e).values())
        calls = [
            (each, call) for each, site in sites if (call := self._graph.site_model_call(site))
        ]
        return {each for each, call in calls if not call.doubt} or {each for each, _ in calls}

    @cached_property
    def from_model(self) -> set[str]:
        """What holds a model's reply, or something that is made from one."""
        # A run that the server holds gives its other news through the same client.
        called = (syntax.dotted_name(e.func) for one in self.calling_model for e in one.calls)
        found = {each.partition(".")[0] for each in called if lists("hosted_runs", each)} - {"self"}
        found.update(name for each in self.calling_model for name, _ in changes(each))
        return made_from(found, self.statements)


def _target(jump: Statement) -> Statement | None:
    """The loop of a `break` or `continue`. Other jumps leave the function."""
    loops = (e.parent for e in jump.around if e.parent and e.field == "body")
    found = (each for each in loops if isinstance(each.node, syntax.Loop))
    return next(found, None) if isinstance(jump.node, ast.Break | ast.Continue) else None


def _is_case(clause: Statement, needed: set[Statement]) -> bool:
    """An earlier `case` decides whether a later one is tried."""
    return clause.field == "cases" and clause.parent in needed


def made_from(names: set[str], statements: Iterable[Statement]) -> set[str]:
    """These, and the names into which the statements put values that depend on them."""
    found, made = set(names), [(changes(e), statement_names(e)) for e in statements if changes(e)]
    while more := {name for own, read in made if read & found for name, _ in own} - found:
        found |= more
    return found


def _is_step(name: str, value: ast.expr) -> bool:
    """`n = n + 1`, or `n = advanced(n)`."""
    return isinstance(value, ast.BinOp | ast.Call) and name in names_in(value)


def _checked_by(graph: CallGraph, site: CallSite, *, is_direct: bool = True) -> Iterator[str]:
    """The variables among its arguments whose size a callee compares, there or one call down."""
    for run in site.runs:
        callee = run.function.scope
        given = {
            e: variable_name(node) for e, node in bind(site.node, run.positional).named.items()
        }
        limited = set(_limited(callee))
        for inner in graph.sites_in(callee) if is_direct and any(given.values()) else ():
            limited.update(_checked_by(graph, inner, is_direct=False))
        yield from (name for parameter, name in given.items() if name and parameter in limited)


@per_scope
def _limited(function: Scope) -> set[str]:
    """What it compares by size, to decide whether it raises."""
    raising = (each for each in function.statements if isinstance(each.node, ast.Raise))
    tests = [test for each in raising for _, test, _ in conditions(each)]
    tests += (e.node.test for e in function.statements if isinstance(e.node, ast.Assert))
    return set().union(*map(compared, tests))


def tests_of(statement: Statement) -> Iterator[ast.expr]:
    if isinstance(statement.node, ast.If | ast.While | ast.Assert):
        yield statement.node.test
    elif isinstance(statement.node, ast.match_case):
        yield from filter(None, [_case_tests(statement.scope).get(statement)])


@per_scope
def _case_tests(scope: Scope) -> dict[Statement, ast.expr]:
    """`phase == A or phase == B` for `case A | B`. A case of any other form has no test."""
    found: dict[Statement, ast.expr] = {}
    for statement in scope.statements:
        match statement.parent and statement.parent.node, statement.node:
            case ast.Match(subject), ast.match_case(pattern, guard) if variable_name(subject):
                options = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
                values = [each.value for each in options if isinstance(each, ast.MatchValue)]
                if len(values) == len(options):
                    test = ast.BoolOp(
                        ast.Or(), [ast.Compare(subject, [ast.Eq()], [e]) for e in values]
                    )
                    found[statement] = ast.BoolOp(ast.And(), [test, guard]) if guard else test
    return found


@per_scope
def live_names(scope: Scope) -> dict[flow.Node, frozenset[str]]:
    """The variables that may be read from each node on, before they are bound again."""
    nodes = flow.graph(scope).nodes
    live = dict.fromkeys(nodes, frozenset[str]())
    pending = dict.fromkeys(reversed(nodes))
    while pending:
        node, _ = pending.popitem()
        if node.statement is None:
            continue
        sure = (e for e in node.statement.bindings if not e.is_conditional and e.kind != "augment")
        bound = {syntax.dotted_name(each.target) for each in sure}
        if isinstance(node.statement.node, ast.ExceptHandler):
            bound.add(exceptions.holder_of(node.statement.node))
        after = (
            live[e] - bound if node.binds(edge) else live[e] for edge, e in node.successors.items()
        )
        names = (each for each in node.statement.nodes if type(each) is ast.Name)
        read = (each.id for each in names if type(each.ctx) is ast.Load or each.id not in bound)
        again = filter(None, [exceptions.raised_again(node.statement)])
        if (found := frozenset(read).union(again, *after)) != live[node]:
            live[node] = found
            pending |= dict.fromkeys(each for each, _ in node.predecessors)
    return live
