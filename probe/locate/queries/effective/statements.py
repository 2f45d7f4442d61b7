"""The order in which a function's statements can run, and what each place then holds."""

import ast
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import lru_cache

from probe.locate.queries.effective.options import Option, Options, Places, Scope, entry, union
from probe.locate.syntax import bindings
from probe.locate.syntax.bindings import FunctionNode

State = Places | None
"""None where no path leads."""


@dataclass
class _Jumps:
    """The states with which a loop's body, or a function, is left early."""

    states: list[Places] = field(default_factory=list)


class Statements(ABC):
    """Walks only the statements that spell one of `words`, and takes both ways where in doubt."""

    def __init__(self, scope: Scope, words: set[str]) -> None:
        self.scope, self.words = scope, words
        self.function = scope.call.function
        self.statement: ast.stmt = self.function.node.body[0]
        self.is_sure = True
        """False in code that an undecided test of the value may or may not lead to."""
        self.doubts = 0
        """How many such tests there have been."""
        self.depth = 0
        """Of inner functions."""
        self._source = self.function.context.module.source
        self._exits, self._loop = _Jumps(), _Jumps()

    @abstractmethod
    def value(self, node: ast.expr, places: Places) -> Options: ...

    @abstractmethod
    def fork(self, test: ast.expr, places: Places) -> tuple[State, State]:
        """The states in which the test is true, and false."""

    @abstractmethod
    def store(self, target: ast.expr, options: Options, places: Places) -> None: ...

    @abstractmethod
    def iterate(self, target: ast.expr, source: ast.expr, places: Places) -> None: ...

    @abstractmethod
    def give_back(self, node: ast.stmt | ast.expr, options: Options) -> None: ...

    @abstractmethod
    def earlier(self, place: str) -> Options:
        """What a place holds before the function stores anything there."""

    def leave(self, places: Places) -> None:  # noqa: B027
        """A function ends in this state."""

    def other(self, node: ast.expr, *, is_readable: bool = True) -> Options:
        here = Option(
            "other", node, statement=self.statement, scope=self.scope, is_readable=is_readable
        )
        return (here,)

    def run(self, places: Places) -> State:
        """The state in which the function ends."""
        last = self._block(self.function.node.body, dict(places))
        if last is not None:
            self.statement = self.function.node.body[-1]
            self.give_back(self.function.node, self._nothing())
        return self.join([last, *self._exits.states])

    def join(self, states: Iterable[State]) -> State:
        live = [each for each in states if each is not None]
        if len(live) < 2:
            return live[0] if live else None
        names = dict.fromkeys(name for each in live for name in each)
        return {
            name: self._joined(
                name, [each[name] if name in each else self.earlier(name) for each in live]
            )
            for name in names
        }

    def _joined(self, place: str, paths: list[Options]) -> Options:
        keys = dict.fromkeys(each.key for held in paths for each in held if each.key is not None)
        lacking = [
            Option(
                "other" if entry(held, None) else "missing",
                _name(place),
                key,
                None,
                self.statement,
                self.scope,
                False,
            )
            for key in keys
            for held in paths
            if not entry(held, key)
        ]
        return union(*paths, lacking)

    def _nothing(self) -> Options:
        return self.other(ast.copy_location(ast.Constant(None), self.statement))

    def _block(self, block: list[ast.stmt], state: State) -> State:
        for statement in block:
            if state is None:
                break
            self.statement = statement
            jumps = isinstance(statement, ast.Raise | ast.Break | ast.Continue)
            words = (
                self.words
                if isinstance(statement, bindings.DEFINITIONS)
                else (*self.words, "return")
            )
            if jumps or any(self._source.spells(word, statement) for word in words):
                state = self._statement(statement, state)
        return state

    def _statement(self, statement: ast.stmt, places: Places) -> State:
        match statement:
            case ast.If():
                return self._if(statement, places)
            case ast.For() | ast.AsyncFor() | ast.While():
                return self._repeat(statement, places)
            case ast.Try() | ast.TryStar():
                return self._try(statement, places)
            case ast.Match():
                self.value(ast.UnaryOp(ast.USub(), statement.subject), places)
                return self.join(
                    [places, *(self._block(c.body, dict(places)) for c in statement.cases)]
                )
            case ast.With() | ast.AsyncWith():
                for item in statement.items:
                    self.value(item.context_expr, places)
                    self._rebind(item.optional_vars, places)
                return self._block(statement.body, places)
            case ast.Return(value):
                self.give_back(statement, self.value(value, places) if value else self._nothing())
                self._exits.states.append(places)
            case ast.Break() | ast.Continue():
                self._loop.states.append(places)
            case ast.Raise():
                pass  # A value in an error's message is only shown.
            case _:
                self._simple(statement, places)
                return places
        return None

    def _simple(self, statement: ast.stmt, places: Places) -> None:
        match statement:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                self.inner(statement, places)
            case ast.ClassDef():
                self._block(statement.body, dict(places))
            case ast.Assign(value=value) | ast.AnnAssign(value=ast.expr() as value):
                options = self.value(value, places)
                for target in bindings.assigned(statement)[0]:
                    self.store(target, options, places)
            case ast.AugAssign(target, op, value):
                whole = ast.copy_location(ast.BinOp(target, op, value), statement)
                self.store(target, self.value(whole, places), places)
            case ast.Expr(value):
                self.value(value, places)

    def _rebind(self, target: ast.expr | None, places: Places) -> None:
        if target:
            self.store(target, self.other(target, is_readable=False), places)

    def _if(self, statement: ast.If, places: Places) -> State:
        doubts, was_sure = self.doubts, self.is_sure
        jumped = len(self._exits.states) + len(self._loop.states)
        true, false = self.fork(statement.test, places)
        is_doubtful = self.doubts > doubts
        self.is_sure &= not is_doubtful
        ends = [self._block(statement.body, true), self._block(statement.orelse, false)]
        # After `if valid(limit): return`, all the rest depends on that test.
        if is_doubtful and jumped == len(self._exits.states) + len(self._loop.states):
            self.is_sure = was_sure
        return self.join(ends)

    def _repeat(self, loop: ast.For | ast.AsyncFor | ast.While, places: Places) -> State:
        outer, self._loop = self._loop, _Jumps()
        ends: list[State] = []
        # The second round starts from what the first one stored.
        for _ in range(2):
            self.statement = loop
            if isinstance(loop, ast.While):
                inside, _ = self.fork(loop.test, places)
            else:
                inside = dict(places)
                self.iterate(loop.target, loop.iter, inside)
            ends = [places, self._block(loop.body, inside), *self._loop.states]
            before, places = places, self.join(ends) or places
            if places == before:
                break
        self._loop = outer
        return self.join([places, self._block(loop.orelse, dict(places))])

    def _try(self, statement: ast.Try | ast.TryStar, places: Places) -> State:
        done = self._block(statement.body, dict(places))
        partly = self.join([places, done]) or places
        ends = [self._block(each.body, dict(partly)) for each in statement.handlers]
        state = self.join([self._block(statement.orelse, done), *ends])
        after = self._block(statement.finalbody, dict(partly) if state is None else state)
        return None if state is None else after

    def inner(self, node: FunctionNode | ast.Lambda, places: Places) -> None:
        """An inner function is taken to run where it is defined."""
        taken = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
        inside = {
            name: held for name, held in places.items() if name.partition(".")[0] not in taken
        }
        for arg, default in bindings.parameters(node):
            if default:
                self.store(ast.Name(arg.arg), self.value(default, places), inside)
        outer = self._exits, self.statement, self.is_sure
        self._exits, self.depth = _Jumps(), self.depth + 1
        if isinstance(node, ast.Lambda):
            self.give_back(node, self.value(node.body, inside))
        elif last := self.join([self._block(node.body, inside), *self._exits.states]):
            self.leave(last)
            for name, held in last.items():
                if "." in name and name.partition(".")[0] not in taken:
                    places[name] = union(places.get(name, ()), held)
        self._exits, self.statement, self.is_sure = outer
        self.depth -= 1


@lru_cache(maxsize=256)
def _name(place: str) -> ast.expr:
    """One node a place, so that joining again adds nothing."""
    return ast.parse(place, mode="eval").body
