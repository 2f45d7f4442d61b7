"""The functions that a call runs without naming them: those it is handed, and wrappers."""

import ast
from collections.abc import Iterable, Iterator

from probe.python.calls import bind
from probe.python.index import Scope, Statement, per_scope
from probe.python.syntax import dotted_name, keyword, last_name
from probe.usage.calls import chains, recognition
from probe.usage.calls.call_site import STANDARD_METHODS, CallSite
from probe.usage.libraries import lists
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    Activation,
    At,
    Call,
    External,
    Function,
    Partial,
    Value,
)


class Callbacks:
    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._calling: dict[tuple[Scope, str], bool] = {}

    def of(self, run: Activation) -> list[Scope]:
        """For a call of one of the project's functions."""
        handed = self._with_closures(self._called_arguments(run))
        return [*handed, *self.closed_over(run.function), *self.wrappers(run.function.scope)]

    def wrappers(self, function: Scope) -> list[Scope]:
        """The closures that the project's own decorators put in the function's place."""
        return [e.scope for each in self._reader.local.decorators.layers(function) for e in each]

    def add_those_of_library(self, site: CallSite, call: Call) -> None:
        """Adds the functions that a library is handed here and calls."""
        reader, func = self._reader.by_type, call.given.func
        handed = [e for node, at in _run_by_library(site, call) for e in self._callables(node, at)]
        site.callbacks += self._with_closures(handed)
        if isinstance(func, ast.Attribute) and lists("step_runs", func.attr):
            site.callbacks += chains.functions(reader, reader.value(func.value, call.at))
        site.callbacks = list(dict.fromkeys(site.callbacks))
        if not site.is_model_call and any(map(recognition.is_model_function, handed)):
            site.is_model_call = True
            site.doubt = f"`{dotted_name(func)}` runs a model's function that it was handed"

    def _callables(self, node: ast.expr, at: At) -> Iterator[Value]:
        is_callable = isinstance(node, ast.Name | ast.Attribute | ast.Lambda | ast.Call)
        if is_callable and not parameter_owner(node, at.scope):
            values = self._reader.by_type.value(node, at)
            for each in (e.function if isinstance(e, Partial) else e for e in values):
                yield from self._reader.classes.constructors(each)
                yield each

    def _called_arguments(self, run: Activation) -> Iterator[Value]:
        """The values of those arguments that the callee calls."""
        assert run.call
        scope = run.function.scope
        given = bind(run.call.given, run.positional)
        for name, node in given.named.items():
            if name in scope.parameters and self._calls_parameter(scope, name):
                yield from self._callables(node, run.call.at)

    def may_call_argument(self, site: CallSite) -> bool:
        """Whether it may run what its own function was handed: itself, below, or in a closure."""
        for run in site.runs:
            assert run.call
            callee, given = run.function.scope, bind(run.call.given, run.positional)
            passed = (k for k, e in given.named.items() if parameter_owner(e, site.statement.scope))
            is_called = any(self._calls_parameter(callee, each) for each in passed)
            if is_called or _calls_outer_parameter(callee):
                return True
        return site.is_indirect or bool(site.callbacks)

    def closed_over(self, function: Function) -> list[Scope]:
        """The functions that a closure captured and calls: `send`, for `retried(send)`."""
        return self._with_closures([function])[1:]

    def _with_closures(self, values: Iterable[Value]) -> list[Scope]:
        """The functions among the values, then those that they captured and call, transitively."""
        found = [each for each in values if isinstance(each, Function)]
        for function in found:
            maker = function.closure
            if maker and maker.call and calls_a_parameter(function.scope, maker.function.scope):
                handed = (each for each in self._called_arguments(maker) if each not in found)
                found += (each for each in handed if isinstance(each, Function))
        return [each.scope for each in found]

    def _calls_parameter(self, function: Scope, name: str) -> bool:
        """Whether it calls the parameter: itself, in an inner function, or through a callee."""
        if (function, name) not in self._calling:
            self._calling[function, name] = False
            uses = _passed_or_called(function).get(name, ())
            self._calling[function, name] = any(
                self._call_runs_parameter(name, *each) for each in uses
            )
        return self._calling[function, name]

    def _call_runs_parameter(self, name: str, statement: Statement, node: ast.Call) -> bool:
        if dotted_name(self._reader.calls.unwrap(node).func) == name:
            return True
        if last_name(node) in STANDARD_METHODS:
            return False
        for run in self._reader.local.calls.activations(node, At(statement)):
            scope = run.function.scope
            given = bind(node, run.positional).named
            if any(
                dotted_name(e) == name and self._calls_parameter(scope, key)
                for key, e in given.items()
            ):
                return True
        return False


def _run_by_library(site: CallSite, call: Call) -> Iterator[tuple[ast.expr, At]]:
    """The arguments that a library calls.

    These are lambdas, a `key`, callbacks, the function of a `map`, and those that the called
    wrapper or tool was made from.
    """
    func, args = call.given.func, call.given.args
    is_mapper = lists("mappers", dotted_name(func), *site.names)
    mapped = [*args[:1], keyword(call.given, "func")] if is_mapper else []
    run = [*mapped, keyword(call.given, "key")]
    if lists("callers", *site.names) or last_name(func) == "add_done_callback":
        run += _arguments(call)
    yield from ((e, call.at) for e in _arguments(call) if isinstance(e, ast.Lambda) or e in run)
    for callee in (each for each, _ in site.invocations if isinstance(each, External)):
        wrapper = callee.parent if lists("step_runs", callee.last_name) else callee
        if wrapper and wrapper.call and not site.is_model_call:
            yield from ((each, wrapper.call.at) for each in _arguments(wrapper.call))


def _arguments(call: Call) -> list[ast.expr]:
    return [*call.given.args, *(each.value for each in call.given.keywords)]


@per_scope
def _passed_or_called(function: Scope) -> dict[str, list[tuple[Statement, ast.Call]]]:
    """For each parameter that may be a function, the calls that call it or pass it on."""
    found: dict[str, list[tuple[Statement, ast.Call]]] = {}
    for statement in (each for scope in function.nested() for each in scope.statements):
        for call in statement.calls:
            for part in (call.func, *call.args, *(each.value for each in call.keywords)):
                if type(part) is ast.Name and parameter_owner(part, statement.scope) is function:
                    found.setdefault(part.id, []).append((statement, call))
    return {name: uses for name, uses in found.items() if _may_be_function(function, name)}


def calls_a_parameter(inner: Scope, maker: Scope) -> bool:
    """Whether `inner` calls or passes on a parameter of `maker`, the function around it."""
    uses = (each for own in _passed_or_called(maker).values() for each, _ in own)
    return any(each.scope in inner.nested() for each in uses)


@per_scope
def _calls_outer_parameter(closure: Scope) -> bool:
    """Of any function around it: itself, or through the other closures that it names."""
    closures = [closure] if closure.parent and closure.parent.is_function else []
    for inner in closures:
        for statement in (each for scope in inner.nested() for each in scope.statements):
            for name in (e for e in statement.nodes if type(e) is ast.Name):
                home = statement.scope.home(name.id)
                if home.is_function and home not in inner.nested():
                    if name.id in _passed_or_called(home):
                        return True
                    defined = (each.statement.defined for each in home.bindings.get(name.id, ()))
                    closures += (each for each in defined if each and each not in closures)
    return False


def _may_be_function(function: Scope, name: str) -> bool:
    annotation = function.parameters[name].node.annotation
    is_data = last_name(annotation) in ("str", "int", "bool", "float", "list", "dict", "Path")
    return name != function.receiver and not is_data


def parameter_owner(node: ast.expr, scope: Scope) -> Scope | None:
    """The function whose parameter a name is, if nothing binds it again."""
    if not isinstance(node, ast.Name):
        return None
    home = scope.home(node.id)
    is_given = node.id in home.parameters and node.id not in home.bindings
    return home if is_given and node.id != home.receiver else None
