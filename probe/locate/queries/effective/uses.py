"""Holds each use in a frame with a value against the same use in the frame without one."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace

from probe.locate.engine.values import Function
from probe.locate.queries.effective import callees
from probe.locate.queries.effective.code import mentioning
from probe.locate.queries.effective.expressions import Use
from probe.locate.queries.effective.frames import SURPLUS, Frame, Start
from probe.locate.queries.effective.options import (
    MISSING,
    Expression,
    Given,
    carries,
    has_table,
    is_open,
    join,
    leaves,
    number,
)
from probe.locate.queries.effective.tally import Pair, Tally
from probe.python import flow, syntax
from probe.python.index import Scope


class Comparison:
    """`left_by` takes on what a callee has left in the attributes of another object."""

    def __init__(self, tally: Tally, left_by: Callable[[Frame, Frame, bool], None]) -> None:
        self._tally, self._left_by = tally, left_by
        self._done: set[tuple[Frame, Frame | None, bool]] = set()
        self._active: list[tuple[Scope, tuple[str, ...]]] = []

    def frames(self, given: Frame, unset: Frame | None) -> None:
        """With no second frame, the function runs only when a value is given."""
        if (given, unset, self._tally.is_sure) in self._done:
            return
        self._done.add((given, unset, self._tally.is_sure))
        for node, use in list(given.uses.items()):
            if not (use.callee or _carried(use)):
                continue
            if unset and node in unset.uses:
                self._uses(use, unset.uses[node])
            else:
                self._only_when_given(use, _in_its_place(use, unset) if unset else [])
        for statement in list(given.visited):
            for scope in statement.scopes.values():
                inner, other = given.inner(scope, statement, None), None
                if unset and statement in unset.visited:
                    other = unset.inner(scope, statement, inner)
                    self._left_by(inner, other, False)
                self.frames(inner, other)
                if other and inner.returns_value:
                    self._tally.use(Pair(inner.returned, other.returned))
        for place in given.tracked:
            self._variable(place, given, unset)

    def _variable(self, place: str, given: Frame, unset: Frame | None) -> None:
        """A store into anything but a local variable, or `self`, goes out of sight."""
        writers = [each for each in (given, unset) if each and each.defined.get(place)]
        is_kept = unset not in writers and place in given.entry
        if not writers or is_kept or given.code.own_attribute(place):
            return
        if not carries(held := join(given.initial(place), *given.defined.get(place, {}).values())):
            return
        last, scope = [*writers[0].defined[place]][-1], given.scope
        where = Expression(given.code, given.code.node(place), last, is_opaque=True)
        pair = Pair(held, unset.read(place, None) if unset else MISSING)
        if scope.home(place) is not scope or any(place in each.shared for each in writers):
            self._tally.use(pair, where)
            self._tally.lost += [] if unset in writers else [where]
        elif place in scope.parameters or mentioning(scope, place)[-1] is last:
            self._tally.unused += [] if any(map(is_open, leaves(pair.unset))) else [pair]

    def _uses(self, given: Use, unset: Use) -> None:
        if given.callee and unset.callee:
            self._enter(given, unset)
            return
        node, tally, operands = unset.origin.node, self._tally, unset.operands
        is_foreign = isinstance(node, ast.Call) and not callees.keeps_none(node, unset.frame.code)
        lost = len(tally.lost)
        for key in _carried(given):
            held, got = given.operands[key], operands.get(key, operands.get(..., MISSING))
            is_clamped = syntax.last_name(node) in ("min", "max") and Given() in held
            if is_clamped and not all(map(is_open, got)):
                got = (*got, replace(unset.origin, is_opaque=False))
            is_lost = unset.is_lost or is_foreign or has_table(held)
            tally.use(Pair(held, got), unset.origin if is_lost else None)
        if is_foreign and len(tally.lost) > lost:
            # In `first(limit, 30)` and `to_thread(work, limit)`, the rest may hold the replacement.
            rest = (e for key, held in operands.items() if isinstance(key, int) for e in held)
            written = (each for each in rest if isinstance(each, Expression))
            tally.unknown += [e for e in written if number(e) or isinstance(e.value, Function)]

    def _enter(self, given: Use, unset: Use) -> None:
        inner = given.frame.entered(given, None)
        other = inner and unset.frame.entered(unset, inner)
        if not (inner and other and unset.callee):
            return
        passed = {place: Pair(held, other.initial(place)) for place, held in inner.entry.items()}
        self._tally.context += _constants(unset)
        if surplus := passed.pop(SURPLUS, None):
            self._tally.use(surplus, unset.origin)
        unsettled = [each for each in passed.values() if self._tally.settle(each)]
        # What a function does with the value when it calls itself, it has done already.
        if unsettled and (call := (inner.scope, tuple(passed))) not in self._active:
            self._active.append(call)
            self.frames(inner, other)
            self._active.pop()
            if not unset.callee.is_own:
                self._left_by(inner, other, unset.callee.makes)

    def _only_when_given(self, use: Use, instead: list[Use]) -> None:
        """The default goes without this use. That leaves a like one, no limit, or another limit."""
        node, tally, code = use.origin.node, self._tally, use.frame.code
        like = [each for each in instead if _label(each) and _label(each) == _label(use)]
        for each in like:
            tally.alike.add(each.origin.node)
            callee = use.callee and each.frame.callee(each.origin.node, each.origin.statement)
            self._uses(use, replace(each, callee=callee))
        if like:
            return
        held = join(*(use.operands[key] for key in _carried(use)))
        is_unchanged, is_applied = Given() in leaves(held), tally.is_sure and not _only_reports(use)
        if use.is_lost or not isinstance(node, ast.Call):
            if is_applied and (use.is_lost or has_table(held)):
                tally.lost.append(use.origin)
            elif is_unchanged and _label(use):
                tally.unreplaced.append(None)
            return
        is_applied &= bool(use.origin.statement and type(use.origin.statement.node) is ast.Expr)
        # An exception only reports the value.
        is_error = _label(use).endswith(("Error", "Exception", "Exceeded"))
        if is_error or not (tally.is_sure and (is_unchanged or is_applied)):
            return
        callee = use.callee
        if callee and (callee.is_own or not (callee.makes or code.is_on_variable(node.func))):
            self._in_other_function(use, instead)
        elif not callee and callees.keeps_none(node, code) and _label(use) != "settimeout":
            tally.unreplaced.append(None)
        else:
            # In `if n: s.settimeout(n)`, `s` keeps a limit of its own.
            subject = node.func.value if isinstance(node.func, ast.Attribute) else node
            tally.unknown.append(replace(use.origin, node=subject))

    def _in_other_function(self, use: Use, instead: list[Use]) -> None:
        """For `wait_at_most(n) if n else wait()`, the like uses are in the other function."""
        if (inner := use.frame.entered(use, None)) is None:
            return
        self.frames(inner, None)
        wanted = {(_label(e), key) for e in inner.uses.values() for key in _carried(e) if _label(e)}
        for call in (each for each in instead if isinstance(each.origin.node, ast.Call)):
            callee = call.frame.callee(call.origin.node, call.origin.statement)
            if callee and not callee.makes:
                other = Frame(Start(callee.code, None, ()), use.frame.frames)
                for label, key in sorted(wanted, key=repr):
                    for statement in mentioning(other.scope, label):
                        other.visit(statement)
                    like = (each for each in other.uses.values() if _label(each) == label)
                    got = (option for each in like for option in each.operands.get(key, ()))
                    self._tally.unknown += [e for e in got if type(e) is Expression and number(e)]


def _carried(use: Use) -> list[object]:
    return [key for key, held in use.operands.items() if carries(held)]


def _label(use: Use) -> str:
    """Like uses have one: `run(20)` stands for `run(limit)`, and `n < 20` for `n < limit`.

    A comparison of the value with a literal has none, since it only checks the argument.
    """
    match node := use.origin.node:
        case ast.Call():
            return syntax.last_name(node)
        case ast.Compare(left, _, [right]):
            sides = [each for at, each in enumerate((left, right)) if at not in _carried(use)]
            return next(filter(None, map(syntax.last_name, sides)), "")
    return ""


def _in_its_place(use: Use, unset: Frame) -> list[Use]:
    """The uses that run because no value is given."""
    given, graph, statement = use.frame, flow.graph(unset.scope), use.origin.statement
    # With a value, a test that cannot be decided is taken to go the way that leads to the use.
    leading = {
        test: not outcome
        for test, outcome in unset.decided.items()
        if statement not in graph.live({test: outcome}) and not _only_reports(use)
    }
    shared = set(graph.live(leading | given.decided))
    own = {each for each in graph.live(unset.decided) if each not in shared}
    for each in sorted(own - set(unset.visited), key=lambda one: one.line):
        unset.visit(each)
    arms: list[ast.AST] = []
    for node in statement.nodes if statement else ():
        if isinstance(node, ast.IfExp) and node not in syntax.evaluated(use.origin.node):
            sides = [syntax.evaluated(node.body), syntax.evaluated(node.orelse)]
            arms += (
                e for one, other in (sides, sides[::-1]) if use.origin.node in one for e in other
            )
    return [e for node, e in unset.uses.items() if e.origin.statement in own or node in arms]


def _only_reports(use: Use) -> bool:
    """Behind a further test of the value, as `if steps > limit`, text only says that it fired."""
    assert use.origin.statement
    tests = (node for each in flow.controlling([use.origin.statement]) for node in each.nodes)
    compared = (use.frame.uses.get(each) for each in tests if isinstance(each, ast.Compare))
    return any(each and _carried(each) for each in compared)


def _constants(use: Use) -> Iterator[Expression]:
    """Those of a call, and those that its receiver was made with."""
    calls, node = [use.origin], use.origin.node
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        calls += callees.origins(node.func.value, use.origin.statement, use.frame.code)
    for call in calls:
        for part in syntax.evaluated(call.node):
            if isinstance(part, ast.Constant) or (isinstance(part, ast.Name) and part.id.isupper()):
                yield replace(call, node=part, is_opaque=False)
