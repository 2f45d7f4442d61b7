"""Conditional constant propagation through one function, sliced to where the value goes."""

from __future__ import annotations

import ast
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial

from probe import limits
from probe.locate.engine.classes import hierarchy
from probe.locate.engine.outcomes import OverBudget
from probe.locate.engine.values import Class, Deferred, Function, Passed
from probe.locate.queries.effective import callees
from probe.locate.queries.effective.code import Code, mentioning
from probe.locate.queries.effective.expressions import NONE, Evaluator, Use
from probe.locate.queries.effective.options import (
    MISSING,
    Expression,
    Options,
    Table,
    filled,
    is_tracked,
    join,
)
from probe.python import flow, syntax
from probe.python.index import Scope, Statement

_PASSES = 6
SURPLUS = "*args"
"""The place of the arguments that no parameter takes by name."""
Places = dict[str, Options]


@dataclass(frozen=True)
class Start:
    """All that a frame depends on. Calls that agree in this share one."""

    function: Function | Class
    receiver: Class | None
    places: tuple[tuple[str, Options], ...]
    """Those that hold the value, or what stands in its place."""
    given: Frame | None = None
    """Where no value is given: the frame of the same call with one."""
    arguments: tuple[tuple[str, Options], ...] | None = ()
    """Other parameters, which a replacement may be. The rest are unknown. None for all defaults."""
    is_default_instance: bool = False
    is_setting_up: bool = False
    """Whether it runs as part of a constructor, where the order of methods is known."""
    outer: Frame | None = None
    """For an inner function."""

    def code(self) -> Code:
        if isinstance(self.function, Class):
            return Code(self.function.body, is_default_instance=True)
        known = dict(self.arguments or ())
        named = {name: _deferred(held) for name, held in known.items()}
        unknown = (e for e in self.function.scope.parameters if known.get(e) != MISSING)
        passed = Passed(
            {name: each for name, each in named.items() if each},
            unknown=frozenset(() if self.arguments is None else unknown),
        )
        return Code(self.function.entered(passed).end, self.is_default_instance)


def _deferred(held: Options) -> Deferred | None:
    match held:
        case [Expression(code, node, Statement() as statement, is_opaque=False)]:
            return Deferred(node, code.context.at(statement, node))
    return None


@dataclass
class Frames:
    """The summaries of one search."""

    made: dict[Start, Frame] = field(default_factory=dict)
    is_whole: bool = True
    """False once anything was given up."""
    active: list[Scope] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    """The environment variables that a test took to be unset."""

    def __getitem__(self, start: Start) -> Frame:
        if start not in self.made:
            if len(self.made) > limits.FUNCTIONS_FOLLOWED or len(self.active) > limits.CALLS_DEEP:
                raise OverBudget("it leads through too many functions")
            self.made[start] = Frame(start, self)
            self.active.append(start.function.scope)
            self.made[start].solve()
            self.active.pop()
        return self.made[start]

    def close(self) -> None:
        """Breaks their reference cycles, which are most of a worker's garbage."""
        while self.made:
            vars(self.made.popitem()[1]).clear()


class Frame:
    """A function's summary for one state on entry: its uses, its result, and what it stores."""

    def __init__(self, start: Start, frames: Frames) -> None:
        self.start, self.frames, self.code = start, frames, start.code()
        self.scope, self.entry = self.code.scope, dict(start.places)
        self.tracked: dict[str, None] = dict.fromkeys(self.entry)
        self.tracked |= start.given.tracked if start.given else {}
        self.defined: dict[str, dict[Statement, Options]] = {}
        self.decided: dict[Statement, bool] = {}
        self.visited: list[Statement] = []
        self.uses: dict[ast.AST, Use] = {}
        self.held: dict[ast.expr, Options] = {}
        """What each expression that can run may hold."""
        self.shared: set[str] = set()
        """The containers that it stores into, and that other code may hold too."""
        # Each pass must find the same options again, or none would be the last.
        self.expression, self.initial = cache(partial(Expression, self.code)), cache(self._initial)
        self.callee = cache(lambda call, statement: callees.resolve(call, statement, self.code))

    def solve(self) -> None:
        for _ in range(_PASSES):
            defined = {place: dict(each) for place, each in self.defined.items()}
            before = len(self.tracked), defined, dict(self.decided)
            self.uses, self.held, self.visited, self.shared = {}, {}, [], set()
            for statement in self._slice():
                if not self.decided or statement in flow.graph(self.scope).live(self.decided):
                    self.visit(statement)
            # In source order, one pass is enough unless something leads back.
            if len(self.tracked) == before[0] and not any(map(_may_read_itself, self.visited)):
                return
            if before == (len(self.tracked), self.defined, self.decided):
                return
        self.frames.is_whole = False  # A loop keeps changing it.

    def _slice(self) -> list[Statement]:
        """The statements that name a tracked place, or may read one without naming it."""
        if isinstance(self.start.function, Class):
            return []
        words = {place.rpartition(".")[2].removesuffix("()") for place in self.tracked}
        if self.start.is_setting_up and self.attributes:
            words |= {"super", self.scope.receiver or "self"}
        found = {e for word in (*words, "locals", "vars") for e in mentioning(self.scope, word)}
        return sorted(found, key=lambda each: syntax.start(each.node))

    def visit(self, statement: Statement) -> None:
        self.visited.append(statement)
        assigned = Evaluator(self, statement).run()
        for defined in self.defined.values():
            defined.pop(statement, None)
        for place, held in assigned.items():
            self.defined.setdefault(place, {})[statement] = held

    @property
    def attributes(self) -> list[str]:
        return [place for place in self.tracked if self.code.own_attribute(place)]

    def _initial(self, place: str) -> Options:
        parameter, first = self.scope.parameters.get(place), self.scope.body[0]
        earlier = Expression(self.code, self.code.node(place), first, place in self.entry)
        if parameter and parameter.default:
            default = Expression(Code(self.start.function.context), parameter.default, None)
            return filled(self.entry.get(place, (earlier,)), (default,))
        if parameter and parameter.kind == "**":
            rest = MISSING if self.start.arguments is None else (replace(earlier, is_opaque=True),)
            return self.entry.get(place, (Table((), rest, earlier),))
        if place in self.entry:
            return filled(self.entry[place], (replace(earlier, is_opaque=False),))
        if not parameter and self.scope.home(place) is self.scope:
            return ()
        return (earlier, *self._on_class(place, earlier))

    def _on_class(self, place: str, earlier: Expression) -> Options:
        """Where it cannot be told what a constructor finds in `self`, the class's is one option."""
        cls, name = self.code.receiver, self.code.own_attribute(place)
        if not (cls and name and self.start.is_setting_up) or earlier.value:
            return ()
        bound = ((o, e) for o in hierarchy.readable(cls) for e in o.scope.bindings.get(name, ()))
        return tuple(Expression(Code(o.body), e.value, e.statement) for o, e in bound if e.value)

    def read(self, place: str, statement: Statement | None) -> Options:
        """What a tracked place holds before a statement, or with none, when the function ends."""
        if not (defined := self.defined.get(place)):
            return self.initial(place)
        graph = flow.graph(self.scope)
        found = graph.reaching(dict.fromkeys(defined, True), statement, self.decided)
        if statement and statement in defined and any(each.after for each in statement.bindings):
            found.append(statement)  # `(n := limit) and run(n)`
        rebound = (
            Expression(self.code, e.target, None, True) for e in self.scope.rebindings(place)
        )
        return join(*(defined[each] if each else self.initial(place) for each in found), rebound)

    def left(self) -> Places:
        """What the attributes of `self` hold in the end, where it may have changed them."""
        changed = (each for each in self.attributes if each in self.defined or each in self.entry)
        return {place: self.read(place, None) for place in changed}

    @cached_property
    def returns_value(self) -> bool:
        """Whether its result is the value, or would be if one were given."""
        returns = (each.node.value for each in self.visited if isinstance(each.node, ast.Return))
        is_own = any(is_tracked(self.held.get(each, ())) for each in returns if each)
        return is_own or bool(self.start.given and self.start.given.returns_value)

    @cached_property
    def returned(self) -> Options:
        graph, found = flow.graph(self.scope), {}
        for statement in graph.live(self.decided):
            if isinstance(statement.node, ast.Return):
                found[statement] = Evaluator(self, statement).values(statement.node.value or NONE)
        falls_off = None in graph.reaching(dict.fromkeys(found, True), None, self.decided)
        return join(*found.values(), [self.expression(NONE, None)] if falls_off else [])

    def entered(self, use: Use, given: Frame | None) -> Frame | None:
        """The callee's frame. None if it gets nothing that is tracked."""
        callee, passed = use.callee, _bind(use)
        assert callee
        wanted = given.entry if given else {}
        places = {name: e for name, e in passed.items() if name in wanted or is_tracked(e)}
        for place in self.attributes if callee.is_own else ():
            if mentioning(callee.code.scope, place.removeprefix("self.")):
                places[place] = self.read(place, use.origin.statement)
        others = given.consulted if given else passed if self.start.given else ()
        start = Start(
            callee.code,
            callee.code.receiver if isinstance(callee.code, Function) else None,
            tuple(places.items()),
            given,
            tuple((name, e) for name, e in passed.items() if name in others and name not in places),
            callee.is_own and self.start.is_default_instance,
            callee.makes or (callee.is_own and self.start.is_setting_up),
        )
        return self.frames[start] if places else None

    @cached_property
    def consulted(self) -> set[str]:
        """The names in the slice, but for those that are only handed on, as in `f(a=a)`."""
        nodes = [node for each in self._slice() for node in each.nodes]
        handed = {each.value for each in nodes if isinstance(each, ast.keyword)}
        return {each.id for each in nodes if isinstance(each, ast.Name) and each not in handed}

    def inner(self, scope: Scope, statement: Statement, given: Frame | None) -> Frame:
        """A closure sees its variables as they are when it is defined, or at any later time."""
        places = {}
        for place in self.tracked:
            if scope.home(place.partition(".")[0]) is not scope:
                defined = self.defined.get(place, {})
                later = (defined[each] for each in defined if each.line > statement.line)
                places[place] = join(self.read(place, statement), *later)
        for name, parameter in scope.parameters.items():
            parts = syntax.evaluated(parameter.default) if parameter.default else []
            if parameter.default and any(self.code.place(each) in self.tracked for each in parts):
                places[name] = Evaluator(self, statement).values(parameter.default)
        function = Function(scope, self.code.context.at(statement))
        start = replace(self.start, function=function, places=(*places.items(),), given=given)
        return self.frames[replace(start, arguments=(), outer=self)]


def _may_read_itself(statement: Statement) -> bool:
    is_looped = any(isinstance(each.node, syntax.Loop) for each in statement.around)
    return is_looped or any(each.after for each in statement.bindings)


def _bind(use: Use) -> Places:
    """What each parameter, or each field of a generated constructor, gets."""
    assert use.callee
    code, (names, ordered) = use.callee.code, use.callee.names
    positions: dict[object, object] = dict(enumerate(ordered))
    passed = {positions.get(key, key): held for key, held in use.operands.items()}
    unknown, holder = passed.pop(..., MISSING), "self." if isinstance(code, Class) else ""
    found = {holder + name: passed.pop(name, unknown) for name in dict.fromkeys(names)}
    for name, parameter in code.scope.parameters.items():
        if parameter.kind == "**":
            rest = tuple((key, passed.pop(key)) for key in list(passed) if isinstance(key, str))
            found[name] = (Table(rest, unknown, use.origin),)
    return found | {SURPLUS: join(*passed.values())}
