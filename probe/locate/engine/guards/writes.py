"""The stores of one name into one object that may come before a point, the latest first.

A call is entered only if its summary has the name, or a computed one. A store is certain if no
path to the point avoids it.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from probe.locate.engine.classes import construction, fields
from probe.locate.engine.expressions import functions
from probe.locate.engine.guards import callees, tables, uses
from probe.locate.engine.guards.uses import Use
from probe.locate.engine.outcomes import NeedsDependency, Unresolved
from probe.locate.engine.scopes import branches
from probe.locate.engine.values import Class, Context, Deferred, Frame, Function, Passed
from probe.locate.engine.world import Site
from probe.python import calls, flow, syntax
from probe.python.index import Statement

_TRANSPARENT = frozenset({"classmethod", "staticmethod", "override", "final", "setter"})


@dataclass(frozen=True)
class Write:
    context: Context
    value: Deferred | None = None
    """None if it cannot be told."""
    is_certain: bool = False
    tests: tuple[ast.expr, ...] = ()
    """Those on which it depends, in its own function and in the callers."""
    field: fields.Declaration | None = None
    """For the store in a generated constructor. With no value, it stores the default."""
    problem: Unresolved | NeedsDependency | None = None
    """For a constructor that is not at hand, and so could store anything."""
    is_from_table: bool = False
    is_removal: bool = False
    is_users: bool = False
    """Whether it is there only if a required argument holds it, which makes it no default."""

    @property
    def site(self) -> Site:
        is_here = self.value and self.value.context.module == self.context.module
        return self.context.site._replace(
            expression=self.value.node if self.value and is_here else None
        )

    @property
    def author(self) -> str:
        frame = self.context.frame
        return frame.code.name if frame else self.context.module.name


def doubtful(found: Iterable[Write]) -> Iterator[Write]:
    return (replace(each, is_certain=False) for each in found)


def last(found: Iterable[Write]) -> list[Write]:
    """Those that may be the last: up to the first certain one."""
    kept = []
    for each in found:
        kept.append(each)
        if each.is_certain:
            break
    return kept


@dataclass(frozen=True)
class Search:
    key: str
    cls: Class | None = None
    """Where the object's methods are."""
    is_table: bool = False
    """Whether the key is that of an item, and not of an attribute."""
    env: list[str] = field(default_factory=list, compare=False)
    """The environment variables that were taken to be unset, to rule a store out."""

    def before(
        self, variable: str, context: Context, at: syntax.Position | None = None
    ) -> Iterator[Write]:
        """In the context's own scope. `at` is the point's place in its statement."""
        point = context.statement
        for use in reversed(uses.of_variable(context.scope, variable)):
            is_inline = use.statement is point and at is not None and uses.moment(use) < at
            if not (is_inline or branches.may_precede(use.statement, point)):
                continue
            here = context.at(use.statement)
            if (use.origin.is_part and self.is_table) or not self.may_concern(use, here):
                continue
            is_looped = point and syntax.start(use.statement.node) >= syntax.start(point.node)
            is_rebound = variable in context.scope.bindings and not self.is_table
            found = self._on_path(use, here, context)
            yield from doubtful(found) if is_looped or is_rebound else found

    def may_concern(self, use: Use, context: Context) -> bool:
        """A look-up in summaries, before any test is decided."""
        is_own = self._is_store(use) and use.key in (self.key, None)
        is_own = is_own or self.key in use.spelled
        return is_own or construction.is_base_call(use, context) or bool(self._takers(use, context))

    def _is_store(self, use: Use) -> bool:
        if use.store is None or self.is_table:
            return bool(use.store and use.store.kind != "attribute")
        return use.sets_attribute

    def _takers(self, use: Use, context: Context) -> list[callees.Taker]:
        if use.origin.is_part and use.method:
            return []
        found = callees.takers(use, self.cls, context) or []
        return [each for each in found if callees.summary(each) & {self.key, None}]

    def _on_path(self, use: Use, here: Context, point: Context) -> Iterator[Write]:
        statement = use.statement
        exits = [e for e in branches.jumps(here.scope) if branches.may_precede(e, statement)]
        # The branches around the point are taken, but a store may be in their other arm.
        decided, env = branches.decide_around([*exits, statement], point)
        self.env.extend(env)
        graph = flow.graph(here.scope)
        if not graph.reaches(statement, decided) or _is_in_other_arm(statement, point.statement):
            return
        loop = tables.loop_over_keys(use, here)
        found = self._in_pass(loop, use, here) if loop else self.made_by(use, here)
        if loop:
            is_avoided = _can_be_skipped(loop, point.statement, decided)
        else:
            is_avoided = graph.reaches(point.statement, {**decided, statement: False})
        is_sure = not is_avoided and _runs_with_statement(use) and not statement.blocks
        branching = flow.controlling([*exits, statement])
        tests = tuple(each.node.test for each in branching if isinstance(each.node, ast.If))
        for each in found:
            yield replace(each, is_certain=each.is_certain and is_sure, tests=each.tests + tests)

    def _in_pass(self, loop: Statement, use: Use, here: Context) -> Iterator[Write]:
        """`for key, value in TABLE.items(): setattr(self, key, value)`, for one key at a time."""
        assert here.frame
        keys = [self.key, *(each.function.scope.name for each in self._takers(use, here))]
        for key in dict.fromkeys(keys):
            for entry, pinned in tables.passes(loop, key, here.at(loop)):
                inside = replace(here.frame, pinned={**here.frame.pinned, **pinned}).end
                exits = [each for each in branches.jumps(here.scope) if loop in each.around]
                held = [use.statement, *exits]
                decided, _ = branches.decide_around(held, inside.at(loop))
                around = [e for one in held for e in one.around if e.blocks and loop in e.around]
                is_decided = all(each in decided for each in around if each is not loop)
                graph = flow.graph(here.scope)
                if graph.reaches(use.statement, decided):
                    leaves = any(not isinstance(each.node, ast.Continue) for each in exits)
                    is_sure = entry.is_certain and is_decided and not leaves
                    for each in self.made_by(use, inside.at(use.statement)):
                        is_certain = each.is_certain and is_sure
                        yield replace(each, is_certain=is_certain, is_from_table=True)

    def made_by(self, use: Use, context: Context) -> Iterator[Write]:
        """If it runs."""
        if construction.is_base_call(use, context):
            yield from construction.in_base(self, use, context)
            return
        # Code that is not at hand is suspected if it is given both the object and the name.
        if self.key in use.spelled and not callees.takers(use, self.cls, context):
            yield Write(context)
        takers = self._takers(use, context)
        is_taken_over = any(each.function.scope.name == self.key for each in takers)
        found = [*self._stored(use, context)] if self._is_store(use) and not is_taken_over else []
        yield from found if use.origin.is_exact else doubtful(found)
        for taker in takers:
            entered = self._entered(taker, use, context)
            is_sure = use.origin.is_exact and (use.store or len(takers) == 1)
            yield from entered if is_sure and _runs_at_once(taker.function) else doubtful(entered)

    def _stored(self, use: Use, context: Context) -> Iterator[Write]:
        store = use.store
        assert store
        is_removal = self.is_table and store.value is None
        if store.kind in ("merge", "extend", "add") and store.value:
            found = tables.writes(store.value, self.key, context, is_listed=store.kind == "add")
            yield from (replace(e, is_from_table=True) for e in found if not e.is_removal)
        elif store.key is None:
            yield Write(context, is_removal=is_removal)
        elif (is_key := self._is_key(use, self.key, context)) is not False:
            value = context.defer(store.value) if store.value and not store.selectors else None
            is_certain = bool(is_key) and store.kind != "default"
            yield Write(context, value, is_certain, is_removal=is_removal)

    @staticmethod
    def _is_key(use: Use, name: str, context: Context) -> bool | None:
        if use.key is not None or not (use.store and use.store.key):
            return use.key == name if use.key else None
        return tables.is_key(use.store.key, name, context)

    def _entered(self, taker: callees.Taker, use: Use, context: Context) -> Iterator[Write]:
        function, store = taker.function, use.store
        is_key: bool | None = True
        if store and use.sets_attribute:
            is_key = self._is_key(use, function.scope.name, context)
        if is_key is False:
            return
        frame = context.world.once(_frame, taker, use, context)
        if self.key in callees.stored_later(taker) or any(
            each.code == function for each in frame.callers
        ):
            yield Write(context)
            return
        inner = replace(self, cls=taker.cls, is_table=self.is_table or use.origin.is_namespace)
        found = inner.before(taker.variable, frame.end)
        yield from found if is_key else doubtful(found)


def _frame(taker: callees.Taker, use: Use, caller: Context) -> Frame:
    function, store = taker.function, use.store
    names = calls.positional(function.scope, is_bound=taker.is_bound)
    passed = None
    if store and store.key and store.value and not store.selectors:
        given = [store.value] if use.sets_attribute else [store.key, store.value]
        passed = Passed(dict(zip(names, map(caller.defer, given), strict=False)))
    elif isinstance(use.node, ast.Call) and not store and (use.origin.is_exact or not use.method):
        passed = Passed.by(use.node, names, caller)
    frame = function.entered(passed, caller)
    making = caller.frame.making if caller.frame else None
    is_made = making and use.origin.is_exact and not use.origin.is_namespace
    if making and is_made and syntax.dotted_name(use.origin.node) == making.variable:
        inside = construction.Making(making.construction, taker.variable, at=uses.moment(use))
        return replace(frame, making=inside)
    return frame


def _runs_at_once(function: Function) -> bool:
    scope = function.scope
    is_plain = scope.decorators <= _TRANSPARENT or scope.name == "__init__"
    return is_plain and not functions.is_lazy(scope)


def _runs_with_statement(use: Use) -> bool:
    """Not so in `x or self.reset()`."""
    match use.statement.node:
        case ast.Expr(value) | ast.Assign(value=value) | ast.Return(value) if value is use.node:
            return True
    return not isinstance(use.node, ast.Call)


def _is_in_other_arm(statement: Statement, point: Statement | None) -> bool:
    arms = {each.parent: each.field for each in point.around} if point else {}
    is_looped = any(isinstance(each.node, syntax.Loop) for each in statement.around)
    return not is_looped and any(
        isinstance(each.parent.node, ast.If) and arms.get(each.parent, each.field) != each.field
        for each in statement.around
        if each.parent
    )


def _can_be_skipped(loop: Statement, point: Statement | None, decided: flow.Decided) -> bool:
    exits = [each for each in branches.jumps(loop.scope) if each.line < loop.line]
    graph = flow.graph(loop.scope)
    is_held = all(each in decided for each in [*loop.around][1:])
    is_inside = point is not None and loop in point.around
    return is_inside or not is_held or any(graph.reaches(each, decided) for each in exits)
