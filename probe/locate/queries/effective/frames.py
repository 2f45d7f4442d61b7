"""Conditional constant propagation through one function, sliced to where the value goes."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from probe import limits
from probe.locate.engine.outcomes import OverBudget
from probe.locate.engine.values import Dictionary, Items, Known, Value
from probe.locate.queries.effective import callees, options
from probe.locate.queries.effective.callees import Callee
from probe.locate.queries.effective.code import Code, mentioning, methods, mro
from probe.locate.queries.effective.expressions import NONE, STORING, Evaluator, Use
from probe.locate.queries.effective.options import (
    MISSING,
    Expression,
    Options,
    Table,
    entry,
    filled,
    is_tracked,
    join,
    select,
    table,
    value_of,
)
from probe.python import calls, classes, flow, syntax
from probe.python.index import Binding, Scope, Statement
from probe.python.stores import Store, stores

_PASSES = 12
Places = dict[str, Options]


@dataclass(frozen=True)
class Start:
    """All that a frame depends on. Calls that agree in this share one."""

    code: Code
    places: tuple[tuple[str, Options], ...] = ()
    """Those that hold the value, or what stands in its place."""
    given: Frame | None = None
    """Where no value is given: the frame of the same call with one."""
    arguments: tuple[tuple[str, Options], ...] = ()
    """Other parameters, which a replacement may be. The rest are unknown."""
    is_default_instance: bool = False
    """Whether `self` was made with no optional arguments."""
    is_setting_up: bool = False
    """Whether it runs as part of a constructor, where the order of methods is known."""
    outer: Frame | None = None
    """For an inner function."""


@dataclass
class Frames:
    made: dict[Start, Frame] = field(default_factory=dict)
    unfollowed: dict[Code, Frame] = field(default_factory=dict)
    active: list[Scope] = field(default_factory=list)
    variables: list[str] = field(default_factory=list)
    """The environment variables that a test took to be unset."""

    def plain(self, code: Code) -> Frame:
        if code not in self.unfollowed:
            self.unfollowed[code] = Frame(Start(code), self)
        return self.unfollowed[code]

    def __getitem__(self, start: Start) -> Frame:
        if start not in self.made:
            if len(self.made) > limits.FUNCTIONS_FOLLOWED or len(self.active) > limits.CALLS_DEEP:
                raise OverBudget("it leads through too many functions")
            self.plain(start.code)
            self.active.append(start.code.scope)
            self.made[start] = Frame(start, self).solved()
            self.active.pop()
        return self.made[start]


class Frame:
    """A function's summary for one state on entry: its uses, its result, and what it stores."""

    def __init__(self, start: Start, frames: Frames) -> None:
        self.start, self.frames, self.code, self.scope = start, frames, start.code, start.code.scope
        self.tracked: dict[str, None] = dict.fromkeys(
            [*dict(start.places), *(start.given.tracked if start.given else ())]
        )
        self.defined: dict[str, dict[Statement, Options]] = {}
        self.decided: dict[Statement, bool] = {}
        self.uses: dict[ast.AST, Use] = {}
        self.held: dict[ast.expr, Options] = {}
        """What each expression that can run may hold."""
        self.visited: list[Statement] = []
        self.shared: set[str] = set()
        """The containers that it stores into, and that other code may hold too."""
        self._callees: dict[ast.Call, Callee | None] = {}
        self._values: dict[ast.expr, Value | None] = {}

    def solved(self) -> Frame:
        for _ in range(_PASSES):
            before = (
                len(self.tracked),
                {p: dict(e) for p, e in self.defined.items()},
                {**self.decided},
            )
            self.uses, self.held, self._values, self.visited = {}, {}, {}, []
            self.shared = set()
            for statement in self.statements():
                if not self.decided or statement in flow.graph(self.scope).live(self.decided):
                    self.visited.append(statement)
                    self.visit(statement)
            if before == (len(self.tracked), self.defined, self.decided):
                return self
        raise OverBudget("a loop keeps changing it")

    def statements(self) -> list[Statement]:
        """The slice: those that name a tracked place, or may read one without naming it."""
        if self.scope.is_class and not self.start.outer:
            return []
        words = {place.rpartition(".")[2].removesuffix("()") for place in self.tracked}
        if self.start.is_setting_up and self.attributes:
            words |= {"super", self.code.self_name or "self"}
        found = {e for word in (*words, "locals", "vars") for e in mentioning(self.scope, word)}
        return sorted(found, key=lambda each: syntax.start(each.node))

    @property
    def attributes(self) -> list[str]:
        return [place for place in self.tracked if self.code.own_attribute(place)]

    def visit(self, statement: Statement) -> None:
        here = Evaluator(self, statement)
        match node := statement.node:
            case ast.Raise() | ast.Assert():
                return  # A value in an error's message is only shown.
            case ast.If(test) | ast.While(test):
                self.decided.pop(statement, None)
                outcome = here.truth(test)
                self.decided |= {} if outcome is None else {statement: outcome}
            case ast.Match(whole) | ast.Assign(
                [ast.Tuple([ast.Starred(), *_] | [*_, ast.Starred()])], whole
            ):
                here.operation(whole, [whole], is_lost=True)
            case ast.With(items) | ast.AsyncWith(items):
                for item in items:
                    here.values(item.context_expr)
            case _:
                for child in ast.iter_child_nodes(node):
                    if (
                        isinstance(child, ast.expr)
                        and child in statement.nodes
                        and not _is_target(child)
                    ):
                        here.values(child)
        for binding in statement.bindings:
            if isinstance(binding.target, ast.Name):
                here.assign(
                    binding.target.id, self._bound(binding, here), not binding.is_conditional
                )
        for store in stores(self.scope).get(statement, ()):
            is_made = (
                store.node in self.held
                if isinstance(store.node, ast.Call)
                else store.kind != "merge"
            )
            if is_made and store.kind in STORING:
                self._store(store, here)
        for defined in self.defined.values():
            defined.pop(statement, None)
        for place, held in here.assigned.items():
            self.defined.setdefault(place, {})[statement] = held

    def _bound(self, binding: Binding, here: Evaluator) -> Options:
        if binding.value and binding.kind in ("assign", "augment"):
            return select(here.values(binding.value), binding.selectors)
        return (here.opaque(binding.target),)

    def _store(self, store: Store, here: Evaluator) -> None:
        origin, holder = here.opaque(store.node), self.code.place(store.holder)
        held = select(here.values(store.value), store.selectors) if store.value else MISSING
        is_sure = not isinstance(store.node, ast.Call) or here.is_whole(store.node)
        if store.kind == "attribute" and isinstance(store.name, str):
            place = self.code.place(ast.Attribute(store.holder, store.name))
            owners = (
                mro(self.code.receiver)
                if self.code.receiver and self.code.own_attribute(place)
                else []
            )
            setters = (e for e in methods(owners, store.name) if "setter" in e.scope.decorators)
            if setter := next(setters, None):
                here.enter(Use(origin, {0: held}, Callee(setter, is_own=True)), is_sure)
            else:
                here.assign(place, filled(held, (origin,)), is_sure)
            return
        if store.kind != "merge" and store.name is None:
            self.uses[store.node] = Use(origin, {0: held}, is_lost=True)
            return
        old = here.assigned.get(holder) or here.values(store.holder)
        if store.kind == "default":
            held = filled(entry(old, store.name), held)
        key = ... if store.kind == "merge" else store.name
        here.assign(holder, table([(..., old), (key, held)], origin), is_sure)
        is_passed = holder in self.scope.parameters and self.scope.parameters[holder].kind != "**"
        if is_passed or not all(isinstance(each, Table) for each in old):
            self.shared.add(holder)

    def named(self, place: str) -> ast.expr:
        return _named(place, self.code.self_name)

    def uses_naming(self, words: Iterable[str]) -> list[Use]:
        for statement in dict.fromkeys(e for word in words for e in mentioning(self.scope, word)):
            self.visit(statement)
        return list(self.uses.values())

    def left(self) -> Places:
        """What the attributes of `self` hold in the end, where it may have changed them."""
        changed = (e for e in self.attributes if e in self.defined or e in dict(self.start.places))
        return {place: self.read(place, None) for place in changed}

    def read(self, place: str, statement: Statement | None) -> Options:
        """What a tracked place holds before a statement, or with none, when the function ends."""
        defined = self.defined.get(place, {})
        if not defined:
            return self.initial(place)
        found = flow.graph(self.scope).reaching(
            dict.fromkeys(defined, True), statement, self.decided
        )
        if (
            any(each.after for each in statement.bindings)
            if statement in defined and statement
            else False
        ):
            found.append(statement)  # `(n := limit) and run(n)`
        rebound = [
            (Expression(self, e.target, statement, True),) for e in self.scope.rebindings(place)
        ]
        return join(*(defined[each] if each else self.initial(place) for each in found), *rebound)

    def initial(self, place: str) -> Options:
        parameter = self.scope.parameters.get(place)
        passed = dict((*self.start.arguments, *self.start.places)).get(place)
        if parameter and parameter.default:
            passed = passed and filled(passed, (self.expression(parameter.default, None),))
        earlier = (Expression(self, self.named(place), None, bool(parameter)),)
        if passed is not None:
            return filled(passed, earlier)
        if place in self.scope.bindings and not parameter and self.scope.home(place) is self.scope:
            return ()
        return earlier

    @cached_property
    def returned(self) -> Options:
        graph, found = flow.graph(self.scope), []
        for statement in graph.live(self.decided):
            if isinstance(statement.node, ast.Return):
                found.append(Evaluator(self, statement).values(statement.node.value or NONE))
        returns = dict.fromkeys((e for e in graph.first if isinstance(e.node, ast.Return)), True)
        if None in graph.reaching(returns, None, self.decided):
            found.append((self.expression(NONE, self.scope.body[-1]),))
        return join(*found)

    @cached_property
    def returns_value(self) -> bool:
        """Whether its result is the value, or would be if one were given."""
        returns = (e.node.value for e in self.statements() if isinstance(e.node, ast.Return))
        is_own = any(is_tracked(self.held.get(each, ())) for each in returns if each)
        return is_own or bool(self.start.given and self.start.given.returns_value)

    def callee(self, call: ast.expr, statement: Statement | None) -> Callee | None:
        if not (isinstance(call, ast.Call) and statement):
            return None
        if call not in self._callees:
            self._callees[call] = callees.resolve(call, statement, self)
        return self._callees[call]

    def sibling(self, code: Code) -> Frame:
        """For what is the same in every call of a function."""
        return self.frames.plain(code)

    def expression(self, node: ast.expr, statement: Statement | None) -> Expression:
        """A constant is one option in all frames, or a call in a loop would never settle."""
        is_fixed = isinstance(node, ast.Constant) or (
            isinstance(node, ast.Name)
            and not (self.code.has_local(node) or node.id in self.tracked)
        )
        return Expression(self.sibling(self.code) if is_fixed else self, node, statement)

    def entered(self, use: Use, given: Frame | None) -> Frame | None:
        """The callee's frame. None if it gets nothing that is tracked."""
        callee = use.callee
        assert callee
        passed = _bind(use)
        wanted = dict(given.start.places) if given else {}
        places = {name: e for name, e in passed.items() if name in wanted or is_tracked(e)}
        is_setting_up = callee.makes or (callee.is_own and self.start.is_setting_up)
        for place in self.attributes if callee.is_own else ():
            if mentioning(callee.code.scope, place.removeprefix("self.")):
                places[place] = self.read(place, use.origin.statement)
        if not places:
            return None
        is_unset = given or any(not options.carries(each) for each in places.values())
        others = {e: passed[e] for e in passed if is_unset and (not given or e in given.consulted)}
        is_default = callee.code.scope.is_class or (
            callee.is_own and self.start.is_default_instance
        )
        start = Start(
            callee.code, (*places.items(),), given, (*others.items(),), is_default, is_setting_up
        )
        return self.frames[start]

    def inner(self, scope: Scope, statement: Statement, given: Frame | None) -> Frame:
        """A closure sees its variables as they are when it is defined, or at any later time."""
        here, places = Evaluator(self, statement), {}
        for place in self.tracked:
            if scope.home(place.partition(".")[0]) is not scope:
                later = (
                    e for at, e in self.defined.get(place, {}).items() if at.line > statement.line
                )
                places[place] = join(self.read(place, statement), *later)
        places |= {
            n: here.values(e.default)
            for n, e in scope.parameters.items()
            if e.default and self._names_tracked(e.default)
        }
        code = replace(self.code, scope=scope)
        return self.frames[
            replace(
                self.start,
                code=code,
                places=(*places.items(),),
                given=given,
                arguments=(),
                outer=self,
            )
        ]

    def _names_tracked(self, node: ast.expr) -> bool:
        return any(self.code.place(each) in self.tracked for each in syntax.evaluated(node))

    @cached_property
    def consulted(self) -> set[str]:
        """The names in the slice, but for those that are only handed on, as in `f(a=a)`."""
        nodes = [node for each in self.statements() for node in each.nodes]
        handed = {each.value for each in nodes if isinstance(each, ast.keyword)}
        return {each.id for each in nodes if isinstance(each, ast.Name) and each not in handed}

    def evaluate(self, node: ast.expr, statement: Statement | None) -> Value | None:
        if node not in self._values:
            self._values[node] = None  # What a loop makes of a variable cannot be told.
            self._values[node] = self._evaluate(node, statement)
        return self._values[node]

    def _evaluate(self, node: ast.expr, statement: Statement | None) -> Value | None:
        code = self.code
        if isinstance(node, ast.Attribute) and (name := code.own_attribute(code.place(node))):
            value = (
                code.value(node, node.lineno)
                if self.start.is_default_instance or name.isupper()
                else None
            )
            if value or statement or not self.start.is_setting_up:
                return value
            is_alone = all(each.frame.scope is self.scope for each in callees.origins(node, self))
            return code.on_class(name) if is_alone else None
        if statement is None:
            is_default = any(node is each.default for each in self.scope.parameters.values())
            return (
                code.value(node, node.lineno) if is_default and not code.has_local(node) else None
            )
        if not code.has_local(node):
            return code.value(node, statement.line)
        if isinstance(node, ast.Name):
            found = list(self._variable(node.id, statement))
            is_one = found and found.count(found[0]) == len(found)
            return found[0] if is_one and not isinstance(found[0], Dictionary | Items) else None
        if isinstance(node, ast.Attribute):
            holder = self.evaluate(node.value, statement)
            return holder and code.member(holder, node.attr)
        # The engine knows no local variable, so each is replaced by its value.
        copy = deepcopy(
            node, {id(e): c for e in syntax.evaluated(node) if (c := self._constant(e, statement))}
        )
        value = None if code.has_local(copy) else code.value(copy, statement.line)
        return (
            replace(value, site=replace(value.site, expression=node))
            if isinstance(value, Known) and value.site.expression is copy
            else value
        )

    def _constant(self, node: ast.AST, statement: Statement) -> ast.expr | None:
        is_local = isinstance(node, ast.Name | ast.Attribute) and self.code.has_local(node)
        if not (
            is_local
            and isinstance(node, ast.expr)
            and isinstance(value := self.evaluate(node, statement), Known)
        ):
            return None
        self.frames.variables += value.env
        return ast.copy_location(ast.Constant(value.value), node)

    def _variable(self, name: str, statement: Statement) -> Iterator[Value | None]:
        if name in self.tracked:
            yield from map(value_of, self.read(name, statement))
        elif (home := self.scope.home(name)) is not self.scope:
            outer, definition = (
                self.start.outer or self.sibling(replace(self.code, scope=home)),
                self.scope.definition,
            )
            yield from (
                outer._variable(name, definition)
                if definition and definition.scope is outer.scope
                else [None]
            )
        else:
            yield from (None for _ in self.scope.rebindings(name))
            definitions = flow.Definitions(self.scope.bindings.get(name, ()))
            for binding in definitions.reaching(statement, None, self.decided):
                if binding is None:
                    yield from map(value_of, self.initial(name))
                elif binding.alias:
                    yield self.code.imported(binding)
                elif binding.value and binding.kind == "assign" and not binding.selectors:
                    yield self.evaluate(binding.value, binding.statement)
                else:
                    yield None


def _is_target(node: ast.expr) -> bool:
    can_be = ast.Name | ast.Attribute | ast.Subscript | ast.Tuple | ast.List
    return isinstance(node, can_be) and not isinstance(node.ctx, ast.Load)


@lru_cache(maxsize=256)
def _named(place: str, self_name: str | None) -> ast.expr:
    """One node a place, so that joining again adds nothing."""
    holder, _, name = place.rpartition(".")
    node = ast.Name(self_name if holder == "self" and self_name else holder or name, ast.Load())
    return ast.fix_missing_locations(ast.Attribute(node, name, ast.Load()) if holder else node)


def _bind(use: Use) -> Places:
    """What each parameter, or each field of a generated constructor, gets."""
    assert use.callee
    code, passed = use.callee.code, dict(use.operands)
    declared = code.scope.parameters
    if code.scope.is_class and code.receiver:
        names = [
            *{
                e: None
                for owner in mro(code.receiver)[::-1]
                for e in classes.annotations(owner.scope)
            }
        ]
        ordered = names if len(mro(code.receiver)) == 1 else []
    else:
        names = [name for name, each in declared.items() if each.kind not in ("*", "**")]
        ordered = calls.positional(code.scope, is_bound=use.callee.is_bound)
    unknown = passed.pop(..., MISSING)
    passed = {
        ordered[k] if isinstance(k, int) and k < len(ordered) else k: e for k, e in passed.items()
    }
    holder = "self." if code.scope.is_class else ""
    found = {holder + name: passed.pop(name, unknown) for name in names}
    surplus = [(key, passed.pop(key)) for key in list(passed) if isinstance(key, str)]
    for name, each in declared.items():
        if each.kind == "**":
            found[name], surplus = (Table(tuple(surplus), unknown, use.origin),), []
    return found | {"": join(*passed.values(), *(held for _, held in surplus))}
