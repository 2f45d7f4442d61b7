"""The code that runs as an instance is made, in order, and what it leaves in an attribute."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property

from probe.locate.engine.classes import fields, hierarchy, parameters, validation
from probe.locate.engine.expressions import evaluate
from probe.locate.engine.guards import callees, hooks, tables, uses, writes
from probe.locate.engine.outcomes import NeedsDependency, Unresolved
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Frame,
    Function,
    Known,
    Passed,
    Value,
    with_env,
)
from probe.python import calls, syntax

AFTER_INIT = ("__post_init__", "__attrs_post_init__", "model_post_init")


@dataclass(frozen=True)
class _Generated:
    """The constructor that a field library writes, or one that is not at hand and so may be."""

    owner: Class
    passed: Passed
    context: Context
    problem: Unresolved | NeedsDependency | None = None


Steps = tuple[Frame | _Generated, ...]


@dataclass(frozen=True)
class Making:
    """A function's part in making an instance."""

    construction: Construction
    variable: str
    """The one that holds the instance."""
    earlier: Steps = ()
    """What has run since its caller's statement."""
    at: syntax.Position | None = None
    """Where in that statement it is called."""
    is_certain: bool = True


@dataclass(frozen=True, eq=False)
class Construction:
    """One call of a class."""

    cls: Class
    passed: Passed = field(default_factory=Passed)
    env: dict[str, list[str]] = field(default_factory=dict)
    """By attribute, the environment variables that were taken to be unset to rule a store out."""

    @staticmethod
    def of(cls: Class) -> Construction:
        """With no optional argument."""
        return cls.world.once(Construction, cls)

    @cached_property
    def steps(self) -> Steps:
        cls, steps = self.cls, Steps()
        for each in hierarchy.in_every_class(cls, "__new__"):
            steps += (self._frame(each, Passed(), Making(self, "__new__", is_certain=False)),)
        where = cls.context.written(cls.node.lineno, None)
        steps = self.constructor(cls, None, self.passed, where, Making(self, "", steps))
        for order in filter(None, map(hooks.metaclass_order, hierarchy.readable(cls))):
            for each in hierarchy.methods(order[0], "__call__"):
                making = Making(self, "__call__", steps, is_certain=False)
                steps += (replace(each.entered(Passed()), making=making),)
        return steps

    def _frame(
        self, method: Function, passed: Passed, making: Making, caller: Context | None = None
    ) -> Frame:
        caller = caller if caller and caller.frame and caller.frame.making else None
        return replace(replace(method, receiver=self.cls).entered(passed, caller), making=making)

    def constructor(
        self, cls: Class, after: Class | None, passed: Passed, caller: Context, making: Making
    ) -> Steps:
        """The steps so far, and those of the `__init__` that a look-up finds."""
        try:
            found = parameters.constructor(cls, after)
        except (Unresolved, NeedsDependency) as error:
            problem = error.with_traceback(None)
            return self.generated(_Generated(cls, passed, caller, problem), making)
        if found is None:
            return making.earlier
        if isinstance(found, Class):
            return self.generated(_Generated(found, passed, caller), making)
        variable, *names = calls.positional(found.scope) or [""]
        placed = dict(zip(names, passed.surplus, strict=False)) if not passed.starred else {}
        named, surplus = {**passed.named, **placed}, passed.surplus[len(placed) :]
        passed = replace(passed, named=named, surplus=surplus)
        frame = self._frame(found, passed, replace(making, variable=variable), caller)
        return (*making.earlier, frame)

    def generated(self, step: _Generated, making: Making) -> Steps:
        steps = (*making.earlier, step)
        after = [each for name in AFTER_INIT for each in hierarchy.methods(self.cls, name)]
        for hook in (*after, *validation.validators(self.cls)):
            names = calls.positional(hook.scope)
            # A wrapping validator gets the object from its handler.
            is_wrapping = validation.mode(hook) == "wrap"
            if names and (is_wrapping or not hook.takes_class):
                variable = names[2:3] or names[-1:] if is_wrapping else names
                inside = replace(making, variable=variable[0], earlier=steps)
                steps += (self._frame(hook, Passed(), inside, step.context),)
        return steps

    def history(
        self, name: str, context: Context | None = None, at: syntax.Position | None = None
    ) -> Iterator[writes.Write]:
        """The stores that may come before a point of the making, or in all of it; latest first."""
        search = writes.Search(name, self.cls, env=self.env.setdefault(name, []))
        if context is None:
            yield from _choosing_class(self.cls)
            yield from _in_steps(search, self.steps)
        while context and context.frame and (making := context.frame.making):
            yield from search.before(making.variable, context, at)
            yield from _in_steps(search, making.earlier)
            context, at = context.frame.caller, making.at

    def last(
        self, name: str, context: Context | None = None, at: syntax.Position | None = None
    ) -> list[writes.Write]:
        return self.cls.world.once(Construction._last, self, name, context, at)

    def _last(
        self, name: str, context: Context | None, at: syntax.Position | None
    ) -> list[writes.Write]:
        world, label = self.cls.world, f"{self.cls.name}.{name}"
        with world.following((self, name, context, at), label, self.cls.site), world.aside():
            return writes.last(self.history(name, context, at))

    def stored(self, name: str, last: list[writes.Write]) -> Value | None:
        """The value that these surely leave; None if there are none."""
        if not last:
            return None
        for each in last:
            if each.problem:
                raise each.problem
        *others, first = last
        value = value_of(first, name) if first.is_certain else None
        for each in others if value else [first]:
            if not (isinstance(value, Known) and leaves(each, name, value)):
                reason = f"{each.author} sets {name} in a way that is not followed"
                raise Unresolved(reason, each.site)
        return value and with_env(value, *self.env[name])


def _in_steps(search: writes.Search, steps: Steps) -> Iterator[writes.Write]:
    for step in reversed(steps):
        if isinstance(step, _Generated):
            yield from _in_generated(search, step)
            continue
        assert step.making and isinstance(step.code, Function)
        if step.code.scope.name == "__init__":
            try:
                hooks.check_function(step.code, search.key)
            except Unresolved:
                yield writes.Write(step.end)
        if any(each.code == step.code for each in step.callers):
            continue  # It is running, and its stores are counted there.
        found = search.before(step.making.variable, step.end)
        yield from found if step.making.is_certain else writes.doubtful(found)


def _in_generated(search: writes.Search, step: _Generated) -> Iterator[writes.Write]:
    name, passed, context = search.key, step.passed, step.context
    assert search.cls
    yield from validation.supplied(search.cls, name, passed)
    declared = None if step.problem else fields.find(step.owner, name)
    for key in dict.fromkeys([name, *(declared.aliases if declared else ())]):
        for each in tables.present(tables.in_keywords(passed, key, context)):
            is_certain = each.is_certain and not (step.problem or (declared and declared.aliases))
            yield replace(each, is_certain=is_certain, field=declared if each.value else None)
    if step.problem:
        yield writes.Write(context, problem=step.problem)
    elif declared:
        held = (evaluate.peek(each.node, each.context) for each in passed.starred)
        if passed.surplus or not all(map(tables.is_empty, held)):
            yield writes.Write(context)
        yield writes.Write(context, is_certain=True, field=declared)


def is_base_call(use: uses.Use, context: Context) -> bool:
    """`super().__init__(...)` or `Base.__init__(self, ...)`, on the object that is being made."""
    making = context.frame.making if context.frame else None
    match use.node:
        case ast.Call(ast.Attribute(attr="__init__"), given) if making and not use.store:
            return use.method == "__init__" or any(each is use.argument for each in given[:1])
    return False


def in_base(search: writes.Search, use: uses.Use, context: Context) -> Iterator[writes.Write]:
    return _in_steps(search, context.world.once(_base_steps, use, context))


def _base_steps(use: uses.Use, context: Context) -> Steps:
    call, frame, method = use.node, context.frame, context.function
    assert isinstance(call, ast.Call) and isinstance(call.func, ast.Attribute)
    assert frame and frame.making and method
    made = frame.making.construction
    making = Making(made, "", at=uses.moment(use))
    passed = Passed.by(call, [], context)
    passed = replace(passed, surplus=passed.surplus[bool(use.argument) :])
    named = callees.declared(call.func.value, context)
    if named in hierarchy.MODELS:
        return made.generated(_Generated(made.cls, passed, context), making)
    if isinstance(named, Builtin) and hierarchy.carries_no_defaults(named):
        return ()
    try:
        is_own = syntax.dotted_name(call.func.value) == frame.making.variable
        where = (made.cls, None) if is_own else hierarchy.base_call(call, method)
        if where is None:
            raise context.unresolved(f"{context.text(call.func)} is not read")
    except (Unresolved, NeedsDependency) as error:
        return made.generated(_Generated(made.cls, passed, context, error), making)
    return made.constructor(*where, passed, context, making)


def _choosing_class(cls: Class) -> Iterator[writes.Write]:
    """Where a constructor makes the object one of another class, with that one's defaults."""
    for method in hierarchy.in_every_class(cls, "__new__", "__init__"):
        scope, inside = method.scope, method.entered(None).end
        own = [*calls.positional(scope)[:1], cls.name]
        for use in uses.changes(scope) if scope.file.mentions("__class__") else ():
            if use.key == "__class__":
                yield writes.Write(inside.at(use.statement))
        for statement in scope.statements if scope.name == "__new__" else ():
            for call in statement.calls:
                is_own = call.args and syntax.last_name(call.args[0]) in own
                if syntax.last_name(call) == "__new__" and (not is_own or own[0] in scope.bindings):
                    yield writes.Write(inside.at(statement))


def value_of(write: writes.Write, name: str) -> Value:
    if write.field and not write.value:
        return fields.default(write.field)
    if write.value is None:
        raise Unresolved(f"{write.author} sets {name} in a way that is not followed", write.site)
    context = write.value.context
    context.world.step(
        f"{write.author} sets {name} to {context.text(write.value.node)}", context.site
    )
    return evaluate.force(write.value)


def peek(write: writes.Write, name: str) -> Known | None:
    """The plain value that it stores, if that can be told."""
    with write.context.world.aside(), suppress(Unresolved, NeedsDependency):
        if isinstance(stored := value_of(write, name), Known):
            return stored
    return None


def leaves(write: writes.Write, name: str, value: Known) -> bool:
    """Whether the store is known to put that same value there."""
    stored = peek(write, name)
    return stored is not None and repr(stored.value) == repr(value.value)
