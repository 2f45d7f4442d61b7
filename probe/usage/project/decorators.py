"""The project's own decorators: their wrappers, and what those pass to the function below."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from probe.python.calls import positional
from probe.python.index import Scope, Statement
from probe.python.syntax import Definition, FunctionDef
from probe.usage.project.values import Activation, At, Call, Function

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator


class Decorated(ast.expr):
    """The function or class under a decorator, as the argument that the decorator gets."""


class Decorators:
    def __init__(self, reader: Evaluator) -> None:
        self._reader, self.layers = reader, cache(self._layers)

    def wrappers(self, decorator: ast.expr, at: At) -> list[Function]:
        """The closures that it returns in the function's place."""
        reader, call = self._reader, decorator_call(at.statement, decorator)
        own = (each for each in reader.value(decorator, at) if isinstance(each, Function))
        made = (e for each in own for e in reader.returned(Activation(each, call)))
        return [each for each in made if isinstance(each, Function) and each.closure]

    def _layers(self, function: Scope) -> list[list[Function]]:
        """The wrappers of each decorator that has any, the outermost first."""
        if not (isinstance(function.node, FunctionDef) and function.definition):
            return []
        found = (self.wrappers(e, At(function.definition)) for e in function.node.decorator_list)
        return [each for each in found if each]

    def applications(self, scope: Scope) -> Iterator[Activation]:
        """The calls of an inner function as a decorator: `@retry(3)` calls what `retry` returns."""
        for run in self._reader.calls.find_calls(maker) if (maker := _maker(scope)) else ():
            if run.call and (call := decorator_call(run.call.at.statement, run.call.node)):
                returned = (e for e in self._reader.returned(run) if isinstance(e, Function))
                yield from (Activation(each, call) for each in returned if each.scope is scope)

    def relayed(self, run: Activation, wanted: Scope) -> list[Activation]:
        """The calls of a decorated function, or of one of its wrappers, that this call leads to.

        Where a wrapper is not seen to call it, the arguments are taken to arrive as they are.
        """
        function, runs = run.function.scope, [run]
        for wrappers in self._reader.local.decorators.layers(function) if run.call else ():
            entered = [
                Activation(replace(each, receiver=outer.function.receiver), outer.call)
                for outer in runs
                for each in wrappers
            ]
            if found := [each for each in entered if each.function.scope is wanted]:
                return found
            runs = [e for each in entered for e in self._passed_on(each, run.function)] or runs
        return runs if function is wanted else []

    def _passed_on(self, wrapper: Activation, function: Function) -> Iterator[Activation]:
        own, calls = wrapper.function.scope, self._reader.calls
        # A wrapper that names its first parameter passes the receiver as an argument.
        called = replace(function, receiver=None) if positional(own, is_bound=False) else function
        for statement in own.statements:
            for node in statement.calls:
                name = calls.unwrap(node).func
                if isinstance(name, ast.Name) and name.id in own.home(name.id).parameters:
                    for callee, call in calls.invocations(node, At(statement, wrapper)):
                        if isinstance(callee, Function) and callee.scope is function.scope:
                            yield Activation(called, call)

    def wrapper_calls(self, wrapper: Scope, run: Activation | None) -> list[Activation]:
        """A wrapper is called wherever the function that it stands for is."""
        calls, maker = self._reader.calls, _maker(wrapper)
        if not maker or (run and run.call):
            return []
        made = [run.function.closure] if run else calls.callers(maker)
        decorated = (each.call.at.statement.defined for each in made if each and each.call)
        outer = (each for one in filter(None, decorated) for each in calls.callers(one))
        return [each for one in outer for each in self.relayed(one, wrapper)]


def decorator_call(statement: Statement, use: ast.expr) -> Call | None:
    """`@use` above `def f` as the call `use(f)`. None if it is no decorator."""
    node = statement.node
    if not (isinstance(node, Definition) and use in node.decorator_list):
        return None
    return Call.of(ast.copy_location(ast.Call(use, [Decorated()], []), use), At(statement))


def _maker(inner: Scope) -> Scope | None:
    """The plain function around it."""
    outer = inner.parent
    return outer if outer and outer.is_function and not outer.receiver else None
