"""What the expressions of one statement may hold, and the uses inside them."""

from __future__ import annotations

import ast
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from probe.locate.engine.values import Known
from probe.locate.queries.effective import callees, options
from probe.locate.queries.effective.callees import Callee
from probe.locate.queries.effective.options import (
    MISSING,
    TEXT,
    Expression,
    Given,
    Option,
    Options,
    Table,
    any_of,
    carries,
    entry,
    filled,
    is_tracked,
    join,
    keys,
    select,
    table,
)
from probe.python import syntax
from probe.python.index import Statement
from probe.python.stores import stores

if TYPE_CHECKING:
    from probe.locate.queries.effective.frames import Frame

Test = Callable[[Option], bool | None]
STORING = ("attribute", "item", "default", "merge")
NONE = ast.parse("None", mode="eval").body


@dataclass(frozen=True)
class Use:
    """A call, arithmetic, a comparison, or anything else that takes its operands' values."""

    origin: Expression
    operands: dict[object, Options]
    """By position or keyword. Under `...` is what is unpacked from something unknown."""
    callee: Callee | None = None
    is_lost: bool = False
    """Whether they go on out of sight."""


class Evaluator:
    def __init__(self, frame: Frame, statement: Statement) -> None:
        self.frame, self.statement, self.code = frame, statement, frame.code
        self.assigned: dict[str, Options] = {}

    def opaque(self, node: ast.expr) -> Expression:
        return Expression(self.frame, node, self.statement, is_opaque=True)

    def assign(self, place: str, held: Options, is_sure: bool) -> None:
        if place in self.frame.tracked or is_tracked(held):
            self.frame.tracked[place] = None
            kept = () if is_sure else self.frame.read(place, self.statement)
            self.assigned[place] = join(held, kept)

    def is_whole(self, call: ast.Call) -> bool:
        """Whether no `and`, `or` or `if` in the statement can pass the call over."""
        choices = (e for e in self.statement.nodes if isinstance(e, ast.BoolOp | ast.IfExp))
        return not any(call in syntax.evaluated(each) for each in choices)

    def values(self, node: ast.expr) -> Options:
        held = self.frame.held
        if node not in held or node is NONE:
            found = self._values(node)
            held[node] = (self.frame.expression(node, self.statement),) if found is None else found
        return held[node]

    def _values(self, node: ast.expr) -> Options | None:
        """None where it is only the expression itself."""
        match node:
            case ast.Constant() | ast.Lambda():
                return None
            case ast.Name() if loop := self.statement.in_comprehension(node):
                return select(self.values(loop.value), loop.selectors) if loop.value else None
            case ast.Name() | ast.Attribute() | ast.Call() if self._is_tracked_place(node):
                return self.frame.read(self.code.place(node), self.statement)
            case ast.Name():
                return None
            case ast.Await(inner) | ast.NamedExpr(_, inner):
                return self.values(inner)
            case ast.IfExp() | ast.BoolOp():
                return self._choice(node)
            case _ if self._test(node) or (
                isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
            ):
                outcome = self.truth(node)
                return (self.opaque(node) if outcome is None else outcome,)
            case ast.Call():
                return self._call(node)
        return self._container(node)

    def _is_tracked_place(self, node: ast.expr) -> bool:
        return self.code.place(node) in self.frame.tracked and not isinstance(node, ast.Subscript)

    def _container(self, node: ast.expr) -> Options | None:
        origin = self.opaque(node)
        match node:
            case ast.JoinedStr(parts):
                return self._text(
                    node, [e.value for e in parts if isinstance(e, ast.FormattedValue)]
                )
            case ast.Tuple(parts) | ast.List(parts) if not any(
                isinstance(e, ast.Starred) for e in parts
            ):
                return table(enumerate(map(self.values, parts)), origin)
            case ast.Dict(names, parts) if all(isinstance(e, ast.Constant | None) for e in names):
                written = [e.value if isinstance(e, ast.Constant) else ... for e in names]
                return self._dictionary(node, list(zip(written, parts, strict=True)))
            case ast.BinOp(left, ast.BitOr(), right) if keys(self.values(right)) or keys(
                self.values(left)
            ):
                return self._dictionary(node, [(..., left), (..., right)])
            case ast.Subscript(holder, ast.Constant(key)) if _is_table(self.values(holder)):
                return filled(entry(self.values(holder), key), ())
            case ast.GeneratorExp(element, [loop]) | ast.ListComp(element, [loop]):
                self.values(loop.iter)
                is_empty = False in [self.truth(each) for each in loop.ifs]
                return (Table((), () if is_empty else self.values(element), origin),)
        return self.operation(node, _operands(node))

    def _dictionary(self, node: ast.expr, parts: Sequence[tuple[object, ast.expr]]) -> Options:
        return table(((key, self.values(part)) for key, part in parts), self.opaque(node))

    def _text(self, node: ast.expr, parts: list[ast.expr]) -> Options | None:
        """A string is a use only where it goes on to, as a query does and a log line does not."""
        shown = [options.leaves(self.values(e)) for e in parts if self._is_about_value(e)]
        return table([(TEXT, join(*shown))], self.opaque(node)) if shown else None

    def operation(
        self, node: ast.expr, operands: list[ast.expr], *, is_lost: bool = False
    ) -> Options | None:
        held = dict[object, Options](enumerate(map(self.values, operands)))
        self.frame.uses[node] = Use(self.opaque(node), held, is_lost=is_lost)
        is_changed = any(map(carries, held.values())) and not isinstance(
            node, ast.Compare | ast.Slice
        )
        return (Given(node),) if is_changed else None

    def _choice(self, node: ast.IfExp | ast.BoolOp) -> Options | None:
        """In `tool.limit or limit`, the first wins over any value, so it replaces no default."""
        if isinstance(node, ast.IfExp):
            outcome = self.truth(node.test)
            taken = [
                e
                for e, side in ((node.body, True), (node.orelse, False))
                if outcome in (side, None)
            ]
            tested = ast.dump((self._test(node.test) or [node.test])[0])
            others = [each for each in taken if ast.dump(each) != tested]
            if any(map(self._is_about_value, others)):
                taken = [e for e in taken if e in others or self._is_about_value(e)]
            return join(*map(self.values, taken))
        is_or, found, is_met = isinstance(node.op, ast.Or), list[Option](), False
        for operand in node.values:
            held = self.values(operand)
            if not (is_met or self._is_about_value(operand)):
                found += [] if is_or else [self.opaque(operand)]
                continue
            is_met = True
            if operand is node.values[-1]:
                return join(found, held)
            outcomes = [self._outcome(each, options.is_true) for each in held]
            found += [
                e for e, outcome in zip(held, outcomes, strict=True) if outcome in (is_or, None)
            ]
            if set(outcomes) == {is_or}:
                return join(found)
        return None

    def _is_about_value(self, node: ast.expr) -> bool:
        given = self.frame.start.given
        is_carried = given and is_tracked(given.held.get(node, ()))
        return is_tracked(self.values(node)) or bool(is_carried) or self._is_tracked_place(node)

    def _outcome(self, option: Option, test: Test) -> bool | None:
        if isinstance(value := options.value_of(option), Known):
            self.frame.frames.variables += value.env
        return test(option)

    def truth(self, node: ast.expr) -> bool | None:
        """Only a test of the value is decided: the caller may set any other argument."""
        if isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not):
            return _negated(self.truth(node.operand))
        if isinstance(node, ast.BoolOp):
            is_or, is_sure = isinstance(node.op, ast.Or), True
            for outcome in map(self.truth, node.values):
                if outcome is is_or:
                    return is_or
                is_sure &= outcome is not None
            return not is_or if is_sure else None
        subject, test = self._test(node) or (node, options.is_true)
        if not self._is_about_value(subject):
            return None
        outcomes = {self._outcome(each, test) for each in self.values(subject)}
        return outcomes.pop() if len(outcomes) == 1 else None

    def _test(self, node: ast.expr) -> tuple[ast.expr, Test] | None:
        """x and its test, for `x is None`, `x != UNSET`, `x in (None, 0)` or `isinstance(x, T)`."""
        match node:
            case ast.Compare(
                left, [ast.Is() | ast.IsNot() | ast.Eq() | ast.NotEq() as op], [right]
            ):
                subject, other = (right, left) if _is_marker(left) else (left, right)
                if isinstance(op, ast.Is | ast.IsNot) or _is_marker(other):
                    return subject, self._one_of([other], isinstance(op, ast.Is | ast.Eq))
            case ast.Compare(
                left,
                [ast.In() | ast.NotIn() as op],
                [ast.Tuple(listed) | ast.List(listed) | ast.Set(listed)],
            ):
                return left, self._one_of(listed, isinstance(op, ast.In))
            case ast.Call(ast.Name("isinstance"), [subject, kinds]):
                return subject, lambda option: self._is_instance(option, kinds)
        return None

    def _one_of(self, others: list[ast.expr], is_expected: bool) -> Test:
        def test(option: Option) -> bool | None:
            values = (self.frame.evaluate(each, self.statement) for each in others)
            outcome = any_of(options.is_same(option, each) for each in values)
            return outcome if is_expected else _negated(outcome)

        return test

    def _is_instance(self, option: Option, kinds: ast.expr) -> bool | None:
        if isinstance(kinds, ast.Tuple | ast.BinOp):
            return any_of(self._is_instance(option, each) for each in _operands(kinds))
        if ast.unparse(kinds).endswith(("None", "NoneType", "type(None)")):
            return options.is_same(option, self.frame.evaluate(NONE, self.statement))
        if options.is_none(option):
            return syntax.last_name(kinds) == "object"
        return (
            None
            if isinstance(option, Given)
            else options.is_instance(option, self.frame.evaluate(kinds, self.statement))
        )

    def _call(self, node: ast.Call) -> Options | None:
        match node:
            case _ if callees.shows(node):
                return None
            case ast.Call(ast.Name("int" | "float"), [inner], []):
                return tuple(_cast(each, node) for each in self.values(inner))
            case ast.Call(ast.Name("str" | "format") | ast.Attribute(ast.Constant(), "format")):
                return self._text(node, [*node.args, *(each.value for each in node.keywords)])
            case ast.Call(ast.Name("cast") | ast.Attribute(attr="cast"), [_, inner], []):
                return self.values(inner)
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]) if (
                self._is_tracked_place(ast.Attribute(owner, name))
            ):
                return self.frame.read(self.code.place(ast.Attribute(owner, name)), self.statement)
            case ast.Call(ast.Name("dict"), whole, named):
                return self._dictionary(
                    node, [*((..., e) for e in whole), *((e.arg or ..., e.value) for e in named)]
                )
            case ast.Call(ast.Name("locals" | "vars"), []):
                taken: dict[object, Options] = {
                    e: self.frame.read(e, self.statement)
                    for e in self.frame.tracked
                    if "." not in e
                }
                self.frame.uses[node] = Use(self.opaque(node), taken, is_lost=True)
                return None
            case ast.Call(ast.Attribute(holder, "copy"), []) if _is_table(self.values(holder)):
                return self.values(holder)
            case ast.Call(
                ast.Attribute(holder, "get" | "pop" | "setdefault"), [ast.Constant(key), *rest]
            ) if _is_table(self.values(holder)):
                held = entry(self.values(holder), key)
                return filled(held, self.values([*rest, NONE][0])) if None in held else held
        return self._other_call(node)

    def _other_call(self, node: ast.Call) -> Options | None:
        frame, name = self.frame, syntax.last_name(node.func)
        if any(
            e.node is node and e.kind in STORING
            for e in stores(frame.scope).get(self.statement, ())
        ):
            return None
        if self._is_tracked_place(node.func):
            return None
        if isinstance(node.func, ast.Attribute) and self._values(node.func):
            return (Given(node),)
        operands = self._arguments(node)
        given = frame.start.given and frame.start.given.uses.get(node)
        is_handed = any(map(is_tracked, operands.values())) or bool(given and given.callee)
        is_own = self.code.place(node.func) in (f"self.{name}", f"super().{name}")
        is_followed = is_handed or (is_own and frame.start.is_setting_up and frame.attributes)
        callee = frame.callee(node, self.statement) if is_followed else None
        use = Use(self.opaque(node), operands, callee)
        if callee:
            return self.enter(use, self.is_whole(node))
        frame.uses[node] = use
        # The result of `timedelta(seconds=n)` stands for its argument.
        is_alone = len(node.args) + len(node.keywords) == 1 and not callees.is_on_variable(
            node.func, self.code
        )
        is_converted = (is_alone or name in ("min", "max")) and any(map(carries, operands.values()))
        return (Given(node),) if is_converted else None

    def _arguments(self, node: ast.Call) -> dict[object, Options]:
        found: dict[object, Options] = {}
        for position, part in enumerate(node.args):
            key = ... if isinstance(part, ast.Starred) or ... in found else position
            found[key] = join(found.get(key, ()), self.values(part))
        named = self._dictionary(node, [(e.arg or ..., e.value) for e in node.keywords])
        (whole,) = named
        assert isinstance(whole, Table)
        return found | dict(whole.entries) | {...: filled(whole.rest, found.get(..., MISSING))}

    def enter(self, use: Use, is_sure: bool) -> Options | None:
        """Applies the callee's summary: what it stores in `self`, and its result."""
        frame, node, callee = self.frame, use.origin.node, use.callee
        assert callee
        frame.uses[node] = use
        scope = callee.code.scope
        is_dropped = isinstance(self.statement.node, ast.Expr) and self.statement.node.value is node
        if scope in frame.frames.active or (not callee.is_own and (callee.makes or is_dropped)):
            return None
        twin = frame.start.given
        given = (
            twin
            and node in twin.uses
            and twin.uses[node].callee
            and twin.entered(twin.uses[node], None)
        )
        inner = frame.entered(use, given or None)
        if inner and callee.is_own:
            for place, held in inner.left().items():
                self.assign(place, held, is_sure)
        return inner.returned if inner and inner.returns_value else None


def _is_table(held: Options) -> bool:
    return any(isinstance(each, Table) for each in held)


def _negated(outcome: bool | None) -> bool | None:
    return None if outcome is None else not outcome


def _is_marker(node: ast.expr) -> bool:
    """None, or what is written like a sentinel. `==` with anything else is a use of the value."""
    if isinstance(node, ast.Name | ast.Attribute):
        return syntax.last_name(node).lstrip("_")[:1].isupper()
    return isinstance(node, ast.Constant) and node.value is None


def _cast(option: Option, cast: ast.Call) -> Option:
    """`int(limit or "5")` gives 5, and leaves the caller's number as it is."""
    if not isinstance(option, Expression) or option.statement is None:
        return option
    return replace(option, node=_called(cast.func, option.node))


@lru_cache(maxsize=256)
def _called(function: ast.expr, argument: ast.expr) -> ast.expr:
    """The same node each time, so that another pass adds nothing."""
    return ast.copy_location(ast.Call(function, [argument], []), argument)


def _operands(node: ast.AST) -> list[ast.expr]:
    found = []
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.comprehension):
            found += [child.iter, *child.ifs]
        elif isinstance(child, ast.expr):
            found.append(child)
    return found
