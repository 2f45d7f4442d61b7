"""The transfer function: what one statement assigns, and the uses inside it.

"The value" is the argument being followed. A place is a variable or an attribute, as text.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, TypeGuard

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.values import Known
from probe.locate.queries.effective import callees, conditions, options
from probe.locate.queries.effective.callees import Callee
from probe.locate.queries.effective.conditions import Test
from probe.locate.queries.effective.options import (
    MISSING,
    Expression,
    Given,
    Option,
    Options,
    Table,
    changed,
    entry,
    filled,
    has_table,
    is_tracked,
    join,
    select,
    table,
)
from probe.python import syntax
from probe.python.index import Statement
from probe.python.stores import Store, made_by

if TYPE_CHECKING:
    from probe.locate.queries.effective.frames import Frame

NONE = ast.parse("None", mode="eval").body
_STORING = ("attribute", "item", "default", "merge")


@dataclass(frozen=True)
class Use:
    """A call, arithmetic, a comparison, or anything else that takes its operands' values."""

    frame: Frame
    origin: Expression
    operands: dict[object, Options]
    """By position or keyword. Under `...` is what is unpacked from something unknown."""
    callee: Callee | None = None
    is_lost: bool = False
    """Whether the operands escape to where they cannot be followed."""


class Evaluator:
    def __init__(self, frame: Frame, statement: Statement) -> None:
        self._frame, self._statement, self._code = frame, statement, frame.code
        self._assigned: dict[str, Options] = {}
        self._stores = [each for each in made_by(statement) if each.kind in _STORING]

    def run(self) -> dict[str, Options]:
        """Evaluates the statement, and returns what it assigns to each tracked place."""
        self._evaluate_head()
        for each in self._statement.bindings:
            if isinstance(each.target, ast.Name):
                held: Options = (self._opaque(each.target),)
                if each.value and each.kind != "with":
                    held = select(self.values(each.value), each.selectors)
                self._assign(each.target.id, held, not each.is_conditional)
        for store in self._stores:
            # A call stores only if it was reached. `a |= b`, which has no key, is bound above.
            if store.node in self._frame.held if isinstance(store.node, ast.Call) else store.key:
                self._store(store)
        return self._assigned

    def _evaluate_head(self) -> None:
        """Decides its test and records its uses. `raise` and `assert` only show a value."""
        decided, statement = self._frame.decided, self._statement
        match statement.node:
            case ast.If(test) | ast.While(test):
                decided.pop(statement, None)
                if (outcome := self._truth(test)) is not None:
                    decided[statement] = outcome
            case ast.Match(subject):
                self._record_use(subject, [subject], is_lost=True)
            case ast.Assign(value=whole) if any(e.value is None for e in statement.bindings):
                self._record_use(whole, [whole], is_lost=True)  # `first, *rest = whole`
            case ast.Expr(value) | ast.Return(ast.expr() as value):
                self.values(value)
            case ast.With(items) | ast.AsyncWith(items):
                for item in items:
                    self.values(item.context_expr)
            case ast.FunctionDef(decorator_list=above) | ast.AsyncFunctionDef(decorator_list=above):
                for decorator in above:
                    self.values(decorator)

    def _opaque(self, node: ast.expr) -> Expression:
        return Expression(self._code, node, self._statement, is_opaque=True)

    def _assign(self, place: str, held: Options, is_sure: bool) -> None:
        if place in self._frame.tracked or is_tracked(held):
            self._frame.tracked[place] = None
            kept = () if is_sure else self._frame.read(place, self._statement)
            self._assigned[place] = join(held, kept)

    def _always_runs(self, node: ast.expr) -> bool:
        """Whether no `and`, `or` or conditional expression in the statement can skip the node."""
        choices = (e for e in self._statement.nodes if isinstance(e, ast.BoolOp | ast.IfExp))
        return not any(node in syntax.evaluated(each) for each in choices)

    def _store(self, store: Store) -> None:
        frame, code, origin = self._frame, self._code, self._opaque(store.node)
        held = select(self.values(store.value), store.selectors) if store.value else (origin,)
        holder, name, is_sure = code.place(store.holder), store.name, self._always_runs(store.node)
        if name is None and store.kind != "merge":
            frame.uses[store.node] = Use(frame, origin, {0: held}, is_lost=True)
        elif store.kind == "attribute":
            cls = code.receiver if holder == "self" else None
            if setter := cls and hierarchy.setters(cls).get(str(name)):
                self._enter(Use(frame, origin, {0: held}, Callee(setter, is_own=True)))
            else:
                self._assign(f"{holder}.{name}", held, is_sure)
        else:
            old = self._assigned.get(holder) or self.values(store.holder)
            held = filled(entry(old, name), held) if store.kind == "default" else held
            new = table([(..., old), (... if name is None else name, held)], origin)
            self._assign(holder, (new,), is_sure)
            parameter = code.scope.parameters.get(holder)
            if (parameter and parameter.kind != "**") or not all(type(e) is Table for e in old):
                frame.shared.add(holder)

    def values(self, node: ast.expr) -> Options:
        frame, held = self._frame, self._frame.held
        if node not in held:
            found = self._values(node)
            held[node] = (frame.expression(node, self._statement),) if found is None else found
        return held[node]

    def _values(self, node: ast.expr) -> Options | None:
        """What the node may hold. None if nothing more is known than the expression itself."""
        match node:
            case ast.Name() if loop := self._statement.in_comprehension(node):
                return select(self.values(loop.value), loop.selectors) if loop.value else None
            case _ if place := self._tracked_place(node):
                return self._frame.read(place, self._statement)
            case ast.Name() | ast.Constant() | ast.Lambda():
                return None
            case ast.Compare(ast.Constant(str()), [ast.In() | ast.NotIn()], [_]):
                return (self._opaque(node),)  # It looks only at keys.
            case ast.Await(inner) | ast.NamedExpr(_, inner):
                return self.values(inner)
            case ast.IfExp():
                return self._conditional(node)
            case ast.BoolOp():
                return self._short_circuit(node)
            case _ if _is_not(node) or self._test(node)[0] is not node:
                outcome = self._truth(node)
                return (self._opaque(node) if outcome is None else outcome,)
            case ast.Call():
                return self._call(node)
        return self._container(node)

    def _tracked_place(self, node: ast.expr) -> str | None:
        match node:
            case ast.Call(ast.Name("getattr"), [owner, ast.Constant(str(name)), *_]):
                node = ast.Attribute(owner, name)
        if not isinstance(node, ast.Name | ast.Attribute | ast.Call):
            return None
        return place if (place := self._code.place(node)) in self._frame.tracked else None

    def _container(self, node: ast.expr) -> Options | None:
        match node:
            case ast.JoinedStr(parts):
                return self._formatted(
                    node, [e.value for e in parts if type(e) is ast.FormattedValue]
                )
            case ast.Tuple(parts) | ast.List(parts) if ast.Starred not in map(type, parts):
                return (self._table(node, enumerate(parts)),)
            case ast.Dict(names, parts) if all(isinstance(e, ast.Constant | None) for e in names):
                written = (e.value if isinstance(e, ast.Constant) else ... for e in names)
                return (self._table(node, zip(written, parts, strict=True)),)
            case ast.BinOp(left, ast.BitOr(), right) if has_table(
                self.values(left) + self.values(right)
            ):
                return (self._table(node, [(..., left), (..., right)]),)
            case ast.Subscript(holder, ast.Constant(key)) if has_table(self.values(holder)):
                return filled(entry(self.values(holder), key), ())
            case ast.GeneratorExp(element, [loop]) | ast.ListComp(element, [loop]):
                self.values(loop.iter)
                is_empty = False in [self._truth(each) for each in loop.ifs]
                return (Table((), () if is_empty else self.values(element), self._opaque(node)),)
        children = ast.iter_child_nodes(node)
        found = (
            e for c in children for e in ([c.iter, *c.ifs] if type(c) is ast.comprehension else [c])
        )
        return self._record_use(node, [each for each in found if isinstance(each, ast.expr)])

    def _table(self, node: ast.expr, parts: Iterable[tuple[object, ast.expr]]) -> Table:
        return table(((key, self.values(part)) for key, part in parts), self._opaque(node))

    def _record_use(
        self, node: ast.expr, operands: list[ast.expr], *, is_lost: bool = False
    ) -> Options | None:
        """Records the node as a use of its operands. Returns its result, if made from the value."""
        held = dict[object, Options](enumerate(map(self.values, operands)))
        self._frame.uses[node] = Use(self._frame, self._opaque(node), held, is_lost=is_lost)
        return None if isinstance(node, ast.Compare | ast.Slice) else changed(node, *held.values())

    def _formatted(self, node: ast.expr, parts: list[ast.expr]) -> Options | None:
        """An f-string, `str()` or `format()`, which uses the value as text and not as a number."""
        text = Given(node, is_text=True)
        result, held = self._record_use(node, parts), self._frame.uses[node].operands
        for key, part in held.items():
            held[key] = join(text if type(each) is Given else each for each in options.leaves(part))
        return (text,) if result else None

    def _conditional(self, node: ast.IfExp) -> Options:
        outcome = self._truth(node.test)
        taken = (
            [node.body, node.orelse] if outcome is None else [node.body if outcome else node.orelse]
        )
        # `a if a is not None else limit` is `a or limit`.
        tested = ast.dump(self._test(node.test)[0])
        kept = [e for e in taken if ast.dump(e) != tested or self._involves_value(e)]
        return join(*map(self.values, kept if any(map(self._involves_value, kept)) else taken))

    def _short_circuit(self, node: ast.BoolOp) -> Options | None:
        """What an `and` or an `or` may give, if an operand involves the value.

        Earlier operands of an `or` are left out: in `tool.limit or limit`, `tool.limit` overrides
        whatever `limit` is, so it is no fallback for it.
        """
        is_or, found, has_seen_value = isinstance(node.op, ast.Or), list[Option](), False
        for operand in node.values:
            held = self.values(operand)
            has_seen_value |= self._involves_value(operand)
            if not has_seen_value:
                found += [] if is_or else [self._opaque(operand)]
                continue
            if operand is node.values[-1]:
                return join(found, held)
            outcomes = {each: self._outcome(each, conditions.is_true) for each in held}
            found += [each for each in held if outcomes[each] in (is_or, None)]
            if set(outcomes.values()) == {is_or}:
                return join(found)
        return None

    def _involves_value(self, node: ast.expr) -> bool:
        """Whether it holds the value or its default, or would if the caller gave one."""
        given = self._frame.start.given
        held = self.values(node) + (given.held.get(node, ()) if given else ())
        return is_tracked(held) or self._tracked_place(node) is not None

    def _outcome(self, option: Option, test: Test) -> bool | None:
        """Tests one option, and notes the environment variables that it assumes to be unset."""
        if isinstance(value := options.value_of(option), Known):
            self._frame.frames.variables += value.env
        return test(option)

    def _truth(self, node: ast.expr) -> bool | None:
        """A test's outcome, or None. Only a test of the value is decided: other arguments vary."""
        if _is_not(node):
            return None if (outcome := self._truth(node.operand)) is None else not outcome
        if isinstance(node, ast.BoolOp):
            return conditions.fold(map(self._truth, node.values), is_or=type(node.op) is ast.Or)
        subject, test = self._test(node)
        if not self._involves_value(subject):
            return None
        outcomes = {self._outcome(each, test) for each in self.values(subject)}
        return outcomes.pop() if len(outcomes) == 1 else None

    def _test(self, node: ast.expr) -> tuple[ast.expr, Test]:
        return conditions.of(node, self._code, self._statement)

    def _call(self, node: ast.Call) -> Options | None:
        frame = self._frame
        match node:
            case ast.Call(ast.Name("int" | "float"), [inner], []):
                return tuple(options.cast(each, node.func) for each in self.values(inner))
            case ast.Call(ast.Name("str" | "format") | ast.Attribute(ast.Constant(), "format")):
                return self._formatted(node, [*node.args, *(each.value for each in node.keywords)])
            case ast.Call(ast.Name("cast") | ast.Attribute(attr="cast"), [_, inner], []):
                return self.values(inner)
            case ast.Call(ast.Name("dict"), whole, named):
                parts = [*((..., e) for e in whole), *((e.arg or ..., e.value) for e in named)]
                return (self._table(node, parts),)
            case ast.Call(ast.Name("locals" | "vars"), []):
                held = (frame.read(e, self._statement) for e in frame.tracked if "." not in e)
                frame.uses[node] = Use(frame, self._opaque(node), {0: join(*held)}, is_lost=True)
                return None
            case ast.Call(ast.Attribute(holder, "copy"), []) if has_table(self.values(holder)):
                return self.values(holder)
            case ast.Call(
                ast.Attribute(holder, "get" | "pop" | "setdefault"), [ast.Constant(key), *rest]
            ) if has_table(self.values(holder)):
                found, default = entry(self.values(holder), key), rest[0] if rest else NONE
                return filled(found, self.values(default)) if None in found else found
        is_store = any(each.node is node for each in self._stores)
        if is_store or callees.shows(node) or self._tracked_place(node.func):
            return None
        if isinstance(node.func, ast.Attribute) and (method := self._values(node.func)):
            return changed(node, method)
        return self._other_call(node)

    def _other_call(self, node: ast.Call) -> Options | None:
        frame, name = self._frame, syntax.last_name(node.func)
        operands: dict[object, Options] = {}
        for position, part in enumerate(node.args):
            key = ... if isinstance(part, ast.Starred) or ... in operands else position
            operands[key] = join(operands.get(key, ()), self.values(part))
        named = self._table(node, [(each.arg or ..., each.value) for each in node.keywords])
        operands |= {**dict(named.entries), ...: filled(named.rest, operands.get(..., MISSING))}
        given = frame.start.given and frame.start.given.uses.get(node)
        is_handed = any(map(is_tracked, operands.values())) or bool(given and given.callee)
        is_own = self._code.place(node.func) in (f"self.{name}", f"super().{name}")
        is_followed = is_handed or (is_own and frame.start.is_setting_up and frame.attributes)
        callee = frame.callee(node, self._statement) if is_followed else None
        frame.uses[node] = use = Use(frame, self._opaque(node), operands, callee)
        if callee:
            return self._enter(use)
        # The result of `timedelta(seconds=n)` stands for its argument.
        is_alone = len(node.args + node.keywords) == 1 and not self._code.is_on_variable(node.func)
        whole = (held for held in operands.values() if not has_table(held))
        return changed(node, *whole) if is_alone or name in ("min", "max") else None

    def _enter(self, use: Use) -> Options | None:
        """Applies the callee's summary: what it stores in `self`, and its result."""
        frame, node, callee = self._frame, use.origin.node, use.callee
        assert callee
        frame.uses[node] = use
        is_dropped = isinstance(whole := self._statement.node, ast.Expr) and whole.value is node
        is_running = callee.code.scope in frame.frames.active
        if is_running or callee.makes or (is_dropped and not callee.is_own):
            return None
        given = frame.start.given.uses.get(node) if frame.start.given else None
        with_value = given.frame.entered(given, None) if given and given.callee else None
        inner = frame.entered(use, with_value)
        for place, held in inner.left().items() if inner and callee.is_own else ():
            self._assign(place, held, self._always_runs(node))
        return inner.returned if inner and inner.returns_value else None


def _is_not(node: ast.expr) -> TypeGuard[ast.UnaryOp]:
    return isinstance(node, ast.UnaryOp) and isinstance(node.op, ast.Not)
