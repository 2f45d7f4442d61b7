"""What a call runs and passes, who calls a function, and so what its parameters may be."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import TYPE_CHECKING

from probe.python.index import Scope, Statement
from probe.python.syntax import dotted_name, keyword, last_name
from probe.usage.project.annotations import conclusive, hinted
from probe.usage.project.classes import AFTER_INIT
from probe.usage.project.decorators import decorator_call
from probe.usage.project.values import (
    MISSING,
    Activation,
    At,
    Call,
    Class,
    External,
    Function,
    Instance,
    LibraryMethod,
    Partial,
    Rest,
    Unknown,
    Value,
    Values,
    is_told,
    present,
    union,
)

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator

# Each calls the function at this position with the arguments that follow it.
_RUNNERS = {
    "to_thread": 0, "submit": 0, "run_in_executor": 1, "add_task": 0, "run_in_threadpool": 0,
    "call_soon": 0, "call_soon_threadsafe": 0, "call_later": 1, "start_soon": 0,
}  # fmt: skip
THREADS = ("Thread", "Process", "Timer")
_DISPATCHERS = {"singledispatch", "singledispatchmethod"}
_TOOL_RUNS = ("invoke", "ainvoke", "run", "arun")
# A decorator of another kind hands the function to a framework, which then calls it.
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "retry", "on_exception", "cache", "lru_cache"}

Invocation = tuple[Value, Call]


class Calls:
    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._forwarded_call, self._as_keywords = cache(_forwarded_call), cache(_as_keywords)
        self.find_calls = cache(self._find_calls)

    def invocations(self, node: ast.Call, at: At) -> list[Invocation]:
        """Each value that the call may call, with its arguments, through a thread or `partial`."""
        value, given = self._reader.value, self._forwarded_call(node)
        call, found = Call.of(node, at), list[Invocation]()
        # `form.submit(data)` has a runner's name, but is handed no function.
        if given and last_name(node) != "partial" and _are_callable(value(given.func, at)):
            # A runner of the project's own also runs its body.
            found = [(each, call) for each in value(node.func, at) if isinstance(each, Function)]
            if not found or any(isinstance(e, Function | Partial) for e in value(given.func, at)):
                call = Call(node, at, given)
        named = (_unwrap_partial(each, call) for each in value(call.given.func, at))
        found = list(dict.fromkeys([*named, *found]))
        found += [(each, made) for callee, made in found for each in self._hidden_callees(callee)]
        return (
            self._resolve_tools(call, found) if last_name(call.given.func) in _TOOL_RUNS else found
        )

    def _hidden_callees(self, callee: Value) -> Values:
        """What else a call may run: a subclass's `__call__`, `__post_init__`, a library's hook."""
        classes = self._reader.classes
        match callee:
            case Instance():
                own = classes.method(callee, "__call__")
                found = classes.initial(callee, "__call__")
                others = tuple(e for e in found if isinstance(e, Function) and e.scope is not own)
                return others if own else (*others, *classes.hooks(callee, "__call__"))
            case Class(scope) if not classes.method(Instance(scope), "__init__"):
                return union(classes.initial(Instance(scope), each) for each in AFTER_INIT)
            case LibraryMethod(method, Instance() as owner):
                return classes.hooks(owner, method.last_name)
            case Function(scope, receiver) if scope.decorators & _DISPATCHERS:
                users = filter(None, (each.defined for _, each in self._reader.project.uses(scope)))
                return tuple(Function(e, receiver) for e in users if "register" in e.decorators)
        return ()

    def _resolve_tools(self, call: Call, found: list[Invocation]) -> list[Invocation]:
        """`search.invoke(given)` is `search(**given)`, where a decorator made it a tool."""
        if not isinstance(call.given.func, ast.Attribute):
            return found
        holders = self._reader.value(call.given.func.value, call.at)
        tools = [each for each in holders if isinstance(each, Function) and each.scope.decorators]
        spread = replace(call, given=self._as_keywords(call.given)) if tools else call
        return [*((each, spread) for each in tools), *(found if len(tools) < len(holders) else ())]

    def unwrap(self, node: ast.Call) -> ast.Call:
        """`f(x)` for `to_thread(f, x)`."""
        return (last_name(node) != "partial" and self._forwarded_call(node)) or node

    def partials(self, call: Call) -> Values:
        """The result of `partial(f, x)`."""
        given = self._forwarded_call(call.node)
        functions = self._reader.value(given.func, call.at) if given else ()
        return tuple(Partial(e, Call(call.node, call.at, given)) for e in functions if given)

    def deferred(self, node: ast.Call, at: At) -> list[Invocation]:
        """For `partial(f, x)`: the call of f that it stands for."""
        made = self._reader.value(node, at) if last_name(node) == "partial" else ()
        partials = (each for each in made if isinstance(each, Partial))
        return [
            _unwrap_partial(each.function, replace(each.call, is_open=True)) for each in partials
        ]

    def activation(self, callee: Value, call: Call) -> Activation | None:
        """The project's code that calling this value runs."""
        if isinstance(callee, Function):
            return Activation(callee, call)
        if not isinstance(callee, Class | Instance):
            return None
        made = callee if isinstance(callee, Instance) else Instance(callee.scope, call)
        scope = self._reader.classes.method(made, "__call__" if made is callee else "__init__")
        return Activation(Function(scope, made), call) if scope else None

    def activations(self, node: ast.Call, at: At) -> list[Activation]:
        return list(filter(None, (self.activation(*each) for each in self.invocations(node, at))))

    def to_bases(self, run: Activation) -> list[Call]:
        """The calls of `super().__init__` in a constructor."""
        here = run if run.call else None
        calls = ((e, At(one, here)) for one in run.function.scope.statements for e in one.calls)
        return [Call.of(*each) for each in calls if last_name(each[0]) == "__init__"]

    def argument(self, call: Call, name: str | None, position: int | None) -> Values:
        """What a call passes by that name, or at that position."""
        reader, given, at = self._reader, call.given, call.at
        if name and (named := keyword(given, name)):
            return reader.value(named, at)
        before = len(call.earlier.given.args) if call.earlier else 0
        found: Values = (MISSING,)
        if position is not None and position >= before:
            found = self._positional(call, position - before)
        for spread in (each.value for each in given.keywords if name and each.arg is None):
            found = present(found, reader.heap.in_each(spread, at, name))
        if call.earlier:
            found = present(found, self.argument(call.earlier, name, position))
        return present(found, [Unknown("its callers may pass it")]) if call.is_open else found

    def _positional(self, call: Call, position: int) -> Values:
        args = call.given.args
        for index, given in enumerate(args[: position + 1]):
            if isinstance(given, ast.Starred):
                held = self._reader.value(given.value, call.at)
                if given is args[-1] and all(isinstance(each, Rest) for each in held):
                    return union(self._reader.heap.item(e, position - index) for e in held)
                return (Unknown(f"*{dotted_name(given.value)} may pass it"),)
        return self._reader.value(args[position], call.at) if args[position:] else (MISSING,)

    def parameter(self, scope: Scope, name: str, run: Activation | None) -> Values:
        """What a parameter may be in one call, or with no `run`, in any call."""
        run = run if run and run.function.scope is scope and not run.is_any else None
        if name == scope.receiver and scope.owner:
            any_receiver = (
                Class(scope.owner) if "classmethod" in scope.decorators else Instance(scope.owner)
            )
            return ((run and run.function.receiver) or any_receiver,)
        return self._reader.answers.get(
            (scope, name, run), lambda: self._parameter(scope, name, run)
        )

    def _parameter(self, scope: Scope, name: str, run: Activation | None) -> Values:
        assert scope.definition
        reader, parameter = self._reader, scope.parameters[name]
        outer = At(scope.definition, run and run.function.closure)
        if (
            not run
            and parameter.kind not in ("*", "**")
            and (found := conclusive(reader, parameter.node.annotation, outer))
        ):
            return found
        runs = [run] if run else self.callers(scope)
        given = [e for each in runs for e in reader.decorators.relayed(each, scope)]
        given += reader.decorators.wrapper_calls(scope, run) if parameter.default else ()
        groups = [self.passed(each, name) for each in given]
        is_called = run or any(not each.call or each.call.at.scope is not scope for each in runs)
        if not is_called or (not run and scope.decorators - _PLAIN_DECORATORS):
            groups.append(self.passed(Activation(Function(scope), None), name))
        default = reader.later(parameter.default, outer) if parameter.default else ()
        found = present(union(groups), default)
        if is_told(found):
            return found
        return union([found, hinted(reader, parameter.node.annotation, outer)]) or (
            _open_parameter(scope, name),
        )

    def passed(self, run: Activation, name: str) -> Values:
        """What one call passes for a parameter, with MISSING where the default may apply."""
        scope = run.function.scope
        kind = scope.parameters[name].kind
        if run.call is None:
            return (_open_parameter(scope, name), MISSING)
        if kind in ("*", "**"):
            return (Rest(run, kind == "**"),)
        names = run.positional
        position = names.index(name) if name in names else None
        found = self.argument(replace(run.call, is_open=False), name, position)
        return (
            present(found, [_open_parameter(scope, name), MISSING]) if run.call.is_open else found
        )

    def callers(self, scope: Scope) -> list[Activation]:
        """The calls of a function or class. One with no `call` is a use that is not followed."""
        below = self._reader.below
        if below is None or scope.name == "lambda":
            return [Activation(Function(scope), None)]
        return below.calls.find_calls(scope)

    def _find_calls(self, scope: Scope) -> list[Activation]:
        mentions = dict.fromkeys(self._mentions(scope))
        found = [run for name, one in mentions for run in self._runs(At(one), name, scope)]
        return [*found, *self._reader.decorators.applications(scope)]

    def _mentions(self, scope: Scope) -> Iterator[tuple[str, Statement]]:
        """The statements that may call it, each with the name that it has there."""
        project = self._reader.project
        made = scope.owner if scope.name == "__init__" else scope if scope.is_class else None
        classes = [made, *self._reader.classes.subclasses(made)] if made else []
        for named in classes or [scope]:
            yield from project.uses(named)
        for file in dict.fromkeys(each.file for each in classes):
            for word in ("cls", "__init__"):
                yield from ((word, each) for each in project.mentioning(word, file))

    def _runs(self, at: At, name: str, scope: Scope) -> Iterator[Activation]:
        """The calls of `scope` among a statement's uses of `name`."""
        statement, reader = at.statement, self._reader
        called = {each.func: each for each in statement.calls}
        called |= {
            given.func: each for each in statement.calls if (given := self._forwarded_call(each))
        }
        for use in statement.nodes:
            if not (isinstance(use, ast.Name | ast.Attribute) and last_name(use) == name):
                continue
            if node := called.get(use):
                for callee, call in self.deferred(node, at) or self.invocations(node, at):
                    yield from self._match_callee(scope, callee, call)
            elif isinstance(use.ctx, ast.Load) and name != "cls":
                functions = (each for each in reader.value(use, at) if isinstance(each, Function))
                applied = decorator_call(statement, use) or _map_call(statement, use)
                yield from (Activation(each, applied) for each in functions if each.scope is scope)

    def _match_callee(self, scope: Scope, callee: Value, call: Call) -> Iterator[Activation]:
        is_named = any(each.arg in scope.parameters for each in call.given.keywords)
        if isinstance(callee, Class) and scope in self._reader.classes.mro(callee.scope):
            yield Activation(Function(scope), call)
        elif (run := self.activation(callee, call)) and run.function.scope is scope:
            yield run
        # `x.run(steps=3)` of an x that is not known may be a call of this `run`.
        elif isinstance(callee, Unknown) and scope.owner and is_named:
            yield Activation(Function(scope, Instance(scope.owner)), call)


def _map_call(statement: Statement, use: ast.expr) -> Call | None:
    """`map(use, items)` as the call `use(item)`, for any one item."""
    for call in statement.calls:
        if last_name(call) in ("map", "starmap") and call.args[:1] == [use]:
            # `items[()]` has a key that is no constant, and so evaluates to any item.
            items = (ast.Subscript(each, ast.Tuple([]), ast.Load()) for each in call.args[1:])
            given = map(ast.Starred, items) if last_name(call) == "starmap" else items
            return Call(call, At(statement), ast.Call(use, [*given], []))
    return None


def _open_parameter(scope: Scope, name: str) -> Unknown:
    """The value of a parameter that an unseen caller may set."""
    holder = scope.owner.name if scope.owner and scope.name == "__init__" else scope.name
    return Unknown(f"{name} is a parameter of {holder} that its callers do not settle", True)


def _unwrap_partial(callee: Value, call: Call) -> Invocation:
    if isinstance(callee, Partial):
        function, earlier = _unwrap_partial(callee.function, callee.call)
        return function, replace(call, earlier=earlier)
    return callee, call


def _are_callable(values: Values) -> bool:
    return any(
        isinstance(each, Function | Partial | LibraryMethod | Unknown)
        or (isinstance(each, External) and not each.name.endswith("()"))
        for each in values
    )


def _as_keywords(call: ast.Call) -> ast.Call:
    """`f(**x)` for `f(x)`."""
    return ast.Call(call.func, [], [ast.keyword(None, each) for each in call.args[:1]])


def _unpacked(listed: ast.expr) -> list[ast.expr]:
    return [*listed.elts] if isinstance(listed, ast.Tuple | ast.List) else [ast.Starred(listed)]


def _forwarded_call(call: ast.Call) -> ast.Call | None:
    """`f(x)` for `to_thread(f, x)`, `partial(f, x)` and `Thread(target=f, args=(x,))`."""
    name = last_name(call.func)
    if name in THREADS and (target := keyword(call, "target")):
        listed, named = keyword(call, "args") or ast.Tuple([]), keyword(call, "kwargs")
        return ast.Call(target, _unpacked(listed), [ast.keyword(None, named)] if named else [])
    if name == "Timer" and call.args[1:]:
        listed = keyword(call, "args") or next(iter(call.args[2:]), ast.Tuple([]))
        return ast.Call(call.args[1], _unpacked(listed), [])
    is_first = name == "partial" or dotted_name(call.func).endswith("to_thread.run_sync")
    position = 0 if is_first else _RUNNERS.get(name)
    if position is None or len(call.args) <= position:
        return None
    return ast.Call(call.args[position], call.args[position + 1 :], call.keywords)
