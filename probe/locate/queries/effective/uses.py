"""Holds each use in a frame with a value against the same use in the frame without one."""

import ast
from collections.abc import Callable, Iterator
from dataclasses import replace

from probe.locate.engine.values import Function
from probe.locate.queries.effective import callees
from probe.locate.queries.effective.code import mentioning
from probe.locate.queries.effective.expressions import Use
from probe.locate.queries.effective.frames import Frame
from probe.locate.queries.effective.options import (
    GIVEN,
    MISSING,
    TEXT,
    Expression,
    Given,
    carries,
    is_open,
    join,
    keys,
    leaves,
    number,
    value_of,
)
from probe.locate.queries.effective.tally import Pair, Tally
from probe.python import flow, syntax


class Comparison:
    """`stored` takes on what a callee has left in the attributes of another object."""

    def __init__(self, tally: Tally, stored: Callable[[Frame, Frame, bool], None]) -> None:
        self._tally, self._stored = tally, stored
        self._done: set[tuple[Frame, Frame | None, bool]] = set()
        self.unused: list[Pair] = []
        """What variables hold in the end. `limit = limit or 20` counts if no use gets anything."""
        self.context: list[Expression] = []
        """The numbers given to the calls that were followed. They may choose a replacement."""

    def frames(self, given: Frame, unset: Frame | None) -> None:
        """With no second frame, the function runs only when a value is given."""
        if (given, unset, self._tally.is_sure) in self._done:
            return
        self._done.add((given, unset, self._tally.is_sure))
        for node, use in list(given.uses.items()):
            if not (use.callee or any(map(carries, use.operands.values()))):
                continue
            if unset and node in unset.uses:
                self._uses(use, unset.uses[node])
            else:
                self._skipped(use, _in_its_place(use, unset) if unset else [])
        for statement in given.visited:
            for scope in statement.scopes.values():
                inner = given.inner(scope, statement, None)
                other = (
                    unset.inner(scope, statement, inner)
                    if unset and statement in unset.visited
                    else None
                )
                self.frames(inner, other)
                if other:
                    self._stored(inner, other, False)
                if other and inner.returns_value:
                    self._tally.use(Pair(inner.returned, other.returned))
        for place in given.tracked:
            self._variable(place, given, unset)

    def _variable(self, place: str, given: Frame, unset: Frame | None) -> None:
        held = join(given.initial(place), *given.defined.get(place, {}).values())
        if given.code.own_attribute(place) or not carries(held):
            return
        writers = [each for each in (given, unset) if each and place in each.defined]
        if not writers or (unset not in writers and place in dict(given.start.places)):
            return
        where = Expression(given, given.named(place), [*writers[0].defined[place]][-1], True)
        pair = Pair(held, unset.read(place, None) if unset else MISSING)
        is_local = "." not in place and given.scope.home(place) is given.scope
        if not is_local or any(place in each.shared for each in writers):
            self._tally.use(pair, where)
            self._tally.lost += [] if unset in writers else [where]
        elif not any(map(is_open, leaves(pair.unset))) and (
            place in given.scope.parameters or mentioning(given.scope, place)[-1] is where.statement
        ):
            self.unused.append(pair)

    def _uses(self, given: Use, unset: Use) -> None:
        node, frame = unset.origin.node, unset.origin.frame
        if given.callee and unset.callee:
            self._enter(given, unset)
            return
        is_call = isinstance(node, ast.Call)
        is_lost = unset.is_lost or (
            isinstance(node, ast.Call) and not callees.keeps_none(node, frame.code)
        )
        lost = len(self._tally.lost)
        operands = unset.operands
        if isinstance(node, ast.Compare) and node is not given.origin.node:
            operands = dict(zip(given.operands, operands.values(), strict=False))
        for key, held in given.operands.items():
            got = operands.get(key, operands.get(..., MISSING))
            if (
                syntax.last_name(node) in ("min", "max")
                and not all(map(is_open, got))
                and GIVEN[0] in held
            ):
                got = (*got, replace(unset.origin, is_opaque=False))  # It may be clamped.
            is_container = any(each != TEXT for each in keys(held))
            self._tally.use(Pair(held, got), unset.origin if is_lost or is_container else None)
        if is_call and len(self._tally.lost) > lost:
            # In `first(limit, 30)` and `to_thread(work, limit)`, the rest may hold the replacement.
            rest = (e for key, held in operands.items() if isinstance(key, int) for e in held)
            self._tally.unknown += [
                each
                for each in rest
                if isinstance(each, Expression)
                and (number(each) or isinstance(value_of(each), Function))
            ]

    def _enter(self, given: Use, unset: Use) -> None:
        inner = given.origin.frame.entered(given, None)
        if inner is None or unset.callee is None:
            return
        other = unset.origin.frame.entered(unset, inner)
        assert other
        passed = {place: Pair(held, other.initial(place)) for place, held in inner.start.places}
        self.context += _numbers_given(unset)
        if surplus := passed.pop("", None):
            self._tally.use(surplus, unset.origin)
        texts = [each for each in passed.values() if TEXT in keys(each.given)]
        unsettled = [each for each in passed.values() if self._tally.settle(each)]
        if unsettled or texts:
            self.frames(inner, other)
            if not unset.callee.is_own:
                self._stored(inner, other, unset.callee.makes)

    def _skipped(self, use: Use, instead: list[Use]) -> None:
        """The default goes without this use. That leaves a like one, no limit, or another limit."""
        node, tally = use.origin.node, self._tally
        like = [each for each in instead if _label(each) and _label(each) == _label(use)]
        for each in like:
            tally.alike.add(each.origin.node)
            callee = (
                each.origin.frame.callee(each.origin.node, each.origin.statement)
                if use.callee
                else None
            )
            self._uses(use, replace(each, callee=callee))
        is_unchanged = any(
            each == Given()
            for e in use.operands.values()
            for each in leaves(e)
            if TEXT not in keys(e)
        )
        is_applied = tally.is_sure and not _only_reports(use)
        if like:
            return
        if not isinstance(node, ast.Call) or use.is_lost:
            is_container = any(e != TEXT for held in use.operands.values() for e in keys(held))
            if is_applied and (use.is_lost or is_container):
                tally.lost.append(use.origin)
            # A comparison with a literal only checks the argument.
            elif is_unchanged and _label(use):
                tally.unreplaced.append(None)
            return
        assert use.origin.statement
        is_applied &= isinstance(use.origin.statement.node, ast.Expr)
        # An exception only reports the value.
        is_error = syntax.last_name(node).endswith(("Error", "Exception", "Exceeded"))
        if is_error or not (tally.is_sure and (is_unchanged or is_applied)):
            return
        code, callee = use.origin.frame.code, use.callee
        if (
            callee
            and not callee.makes
            and (callee.is_own or not callees.is_on_variable(node.func, code))
        ):
            self._in_other_function(use, instead)
        elif (
            not callee and callees.keeps_none(node, code) and syntax.last_name(node) != "settimeout"
        ):
            tally.unreplaced.append(None)
        else:
            # In `if n: s.settimeout(n)`, `s` keeps a limit of its own.
            subject = node.func.value if isinstance(node.func, ast.Attribute) else node
            tally.unknown.append(replace(use.origin, node=subject))

    def _in_other_function(self, use: Use, instead: list[Use]) -> None:
        """For `wait_at_most(n) if n else wait()`, the like uses are in the other function."""
        inner = use.origin.frame.entered(use, None)
        if inner is None:
            return
        self.frames(inner, None)
        labels = {
            _label(e): e for e in inner.uses.values() if any(map(carries, e.operands.values()))
        }
        for each in instead:
            callee = each.origin.frame.callee(each.origin.node, each.origin.statement)
            other = each.origin.frame.sibling(callee.code) if callee and not callee.makes else None
            for found in other.uses_naming(filter(None, labels)) if other else ():
                if (like := labels.get(_label(found))) and _label(found):
                    got = (
                        e
                        for key in like.operands
                        if carries(like.operands[key])
                        for e in found.operands.get(key, ())
                    )
                    self._tally.unknown += [
                        e for e in got if isinstance(e, Expression) and number(e)
                    ]


def _label(use: Use) -> str:
    """Like uses have one label: `run(20)` stands for `run(limit)`, and `n < 20` for `n < limit`."""
    match node := use.origin.node:
        case ast.Call():
            return syntax.last_name(node)
        case ast.Compare(left, _, [right]):
            sides = [e for at, e in enumerate((left, right)) if not carries(use.operands[at])]
            return next(filter(None, map(syntax.last_name, sides)), "")
    return ""


def _in_its_place(use: Use, unset: Frame) -> list[Use]:
    """The uses that run because no value is given."""
    given, graph = use.origin.frame, flow.graph(unset.scope)
    opposite = {test: not outcome for test, outcome in unset.decided.items()}
    shared = set(graph.live(opposite | given.decided))
    own = [each for each in graph.live(unset.decided) if each not in shared]
    for statement in own:
        if statement not in unset.visited:
            unset.visit(statement)
    return [
        each
        for node, each in unset.uses.items()
        if each.origin.statement in own
        or (each.origin.statement is use.origin.statement and not _is_shared(node, use, given))
    ]


def _is_shared(node: ast.AST, use: Use, given: Frame) -> bool:
    """Not so for the other arm of a conditional expression."""
    assert use.origin.statement
    choices = (each for each in use.origin.statement.nodes if isinstance(each, ast.IfExp))
    arms = ([syntax.evaluated(e) for e in (each.body, each.orelse)] for each in choices)
    pair = (node, use.origin.node)
    return node in given.uses and not any(
        a in one and b in other for one, other in arms for a, b in (pair, pair[::-1])
    )


def _only_reports(use: Use) -> bool:
    """Behind a further test of the value, as `if steps > limit`, text only says that it fired."""
    given, statement = use.origin.frame, use.origin.statement
    assert statement
    tests = (node for each in flow.controlling([statement]) for node in each.nodes)
    compared = (given.uses[e] for e in tests if isinstance(e, ast.Compare) and e in given.uses)
    return any(carries(held) for each in compared for held in each.operands.values())


def _numbers_given(use: Use) -> Iterator[Expression]:
    """Those of a call, and those that its receiver was made with."""
    calls, node = [use.origin], use.origin.node
    if (
        isinstance(node, ast.Call)
        and isinstance(node.func, ast.Attribute)
        and use.callee
        and not use.callee.is_own
    ):
        calls += callees.origins(node.func.value, use.origin.frame)
    for call in calls:
        for part in syntax.evaluated(call.node):
            if isinstance(part, ast.Constant) or (isinstance(part, ast.Name) and part.id.isupper()):
                yield replace(call, node=part, is_opaque=False)
