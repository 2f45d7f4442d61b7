"""What each call may run, and which functions lead to a model."""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain
from typing import Protocol

from probe.python.calls import Summaries, bind, positional
from probe.python.index import Scope, Statement, per_scope
from probe.python.stores import stores
from probe.python.syntax import FunctionDef, dotted_name, keyword, last_name
from probe.usage.calls import chains, declared, implicit, model_calls, recognition
from probe.usage.calls.call_site import STANDARD_METHODS, CallSite
from probe.usage.calls.dispatch import Dispatch
from probe.usage.calls.hidden import HiddenCalls
from probe.usage.calls.libraries import lists
from probe.usage.options import ScanOptions
from probe.usage.project.calls import Invocation
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    Activation,
    At,
    Call,
    External,
    Function,
    Instance,
    Partial,
    Unknown,
    Value,
    unbound,
)

__all__ = ["CallGraph", "CallSite", "Frameworks", "calls_a_parameter"]


class Frameworks(Protocol):
    """What the `scan` tables of the watched frameworks add."""

    def is_run(self, callee: Value, call: Call) -> bool:
        """Whether the call runs an agent or a graph, and so reaches a model whatever its name."""

    def sites(self, calls: Iterable[list[Invocation]]) -> Sequence[object]:
        """Those of the calls that use a limit of theirs."""

    def started(self, invocations: list[Invocation]) -> list[Scope]:
        """The project's functions that a run may call: its tools, nodes and hooks."""


class CallGraph:
    def __init__(self, reader: Evaluator, frameworks: Frameworks, options: ScanOptions) -> None:
        self.reader, self.frameworks, self.options = reader, frameworks, options
        self.sites, self.callees = cache(self._sites), cache(self._callees)
        self._defines, self.wrappers = cache(self._is_defined), cache(self._wrappers)
        self._is_implicit = cache(self._may_run_implicitly)
        self._declared_methods = {
            each.rpartition(".")[2] for each in (*options.model_calls, *options.waits)
        }
        self._calling: dict[tuple[Scope, str], bool] = {}
        self._model_calls = Summaries(cache(self.likely_callees), self._first_model_call)
        self._suspicions = Summaries(cache(self._may_call), self._first_suspicion)
        self._dispatch, self._hidden = Dispatch(reader.by_type), HiddenCalls(reader.by_type)

    def sites_in(self, scope: Scope) -> Iterator[CallSite]:
        return (site for each in scope.statements for site in self.sites(each).values())

    def _callees(self, scope: Scope) -> list[Scope]:
        direct = (each for each in self.sites_in(scope) if not each.is_indirect)
        return list(dict.fromkeys(callee for each in direct for callee in each.callees))

    def _may_call(self, scope: Scope) -> list[Scope]:
        return [*self.callees(scope), *(e for site in self.sites_in(scope) for e in site.namesakes)]

    def likely_callees(self, scope: Scope) -> list[Scope]:
        return [
            *self.callees(scope),
            *(e for site in self.sites_in(scope) for e in _likely_namesakes(site)),
        ]

    def _first_model_call(
        self, group: list[Scope], below: list[CallSite | None]
    ) -> CallSite | None:
        own = (each for scope in group for each in self.sites_in(scope) if each.is_model_call)
        return _most_certain([*own, *below])

    def _first_suspicion(self, group: list[Scope], below: list[CallSite | None]) -> CallSite | None:
        own = (self._suspicion(each) for scope in group for each in self.sites_in(scope))
        return next(filter(None, chain(own, below)), None)

    def _suspicion(self, site: CallSite) -> CallSite | None:
        """The call as a doubtful model call, if one of its suspects reaches a model."""
        for suspect in filter(self._model_calls.__getitem__, site.suspects):
            why = f"`{dotted_name(site.node.func)}` may run {suspect.name}, which reaches a model"
            return replace(site, is_model_call=True, doubt=why)
        return None

    def function_model_call(self, scope: Scope) -> CallSite | None:
        """A model call that the function or its callees make: a certain one, if there is any."""
        return self._model_calls[scope] or self._suspicions[scope]

    def site_model_call(self, site: CallSite) -> CallSite | None:
        """The model call that the site is or leads to: a certain one, if there is any."""
        own = [site] if site.is_model_call else []
        found = _most_certain(
            [*own, *map(self.function_model_call, (*site.callees, *_likely_namesakes(site)))]
        )
        below = (self._suspicions[each] for each in site.suspects)
        return found or self._suspicion(site) or next(filter(None, below), None)

    def is_named(self, site: CallSite, names: Collection[str]) -> bool:
        """Whether it resolves to one of these dotted names, a library's or the project's."""
        return any(declared.is_called(self.reader.local, site, each) for each in names)

    def _is_defined(self, method: str) -> bool:
        return any(each.mentions(f"def {method}(") for each in self.reader.project.having(method))

    def _may_run_implicitly(self, method: str) -> bool:
        """Whether this may name a property of the project's, or a special method with effects."""
        project, is_special = self.reader.project, method.startswith("__")
        files = (e for e in project.having(method) if is_special or e.mentions("property"))
        defining = (each for each in files if each.mentions(f"def {method}("))
        found = (each.defined for file in defining for each in project.mentioning(method, file))
        methods = (each for each in found if each and each.name == method)
        return any(_has_effects(each) if is_special else each.decorators for each in methods)

    def _sites(self, statement: Statement) -> dict[ast.expr, CallSite]:
        """Its calls by their nodes. A property or special method is keyed by its attribute."""
        found: dict[ast.expr, CallSite] = {}
        for method in implicit.methods(statement):
            if self._is_implicit(method.attr) and (site := self._implicit(method, statement)):
                found[method] = site
        return found | {node: self._site(CallSite(statement, node)) for node in statement.calls}

    def _implicit(self, method: ast.Attribute, statement: Statement) -> CallSite | None:
        name, at = method.attr, At(statement)
        # Any subscript may be a `__getitem__`, and to ask the callers for each takes too long.
        is_near = name.startswith("__") and not _parameter_owner(method.value, at.scope)
        reader = self.reader.local if is_near else self.reader.by_type
        call = Call.of(ast.copy_location(ast.Call(method, [], []), method), at)
        owners = (each for each in reader.value(method.value, at) if isinstance(each, Instance))
        runs = [
            Activation(Function(scope, owner), call)
            for owner in owners
            for scope in reader.classes.accessors(
                owner, name, is_store=isinstance(method.ctx, ast.Store)
            )
        ]
        if not runs:
            return None
        if name in ("__enter__", "__aenter__"):
            return CallSite(statement, call.node, runs=runs, is_unseen=True)
        if name.startswith("__") or isinstance(method.ctx, ast.Store):
            return CallSite(
                statement, call.node, callbacks=[e.function.scope for e in runs], is_unseen=True
            )
        return CallSite(statement, call.node, runs=runs)

    def _site(self, site: CallSite) -> CallSite:
        """Fills in what a written call may run, and whether it is a model call."""
        node, reader, at = site.node, self.reader.by_type, At(site.statement)
        method = node.func.attr if isinstance(node.func, ast.Attribute) else ""
        if method in STANDARD_METHODS and method not in self._declared_methods:
            reader = reader.local
            if not self._defines(method):
                return site
        site.invocations = reader.calls.invocations(node, at)
        for callee, call in site.invocations:
            if run := reader.calls.activation(callee, call):
                site.runs.append(run)
                site.callbacks += self._with_closures(self._called_arguments(run))
                site.callbacks += self.closed_over(run.function)
                site.callbacks += self.wrappers(run.function.scope)
            else:
                site.names += _library_names(reader, callee)
            site.is_unresolved |= isinstance(callee, Unknown)
            site.is_watched = site.is_watched or self.frameworks.is_run(callee, call)
        call = site.invocations[0][1]
        site.is_indirect = _parameter_owner(call.given.func, at.scope) is not None
        is_prompt = any(self._is_prompt(each.function.scope) for each in site.runs)
        site.is_model_call = site.is_watched or is_prompt
        has_body = is_prompt or not all(_is_abstract(each.function.scope) for each in site.runs)
        site.is_unresolved |= bool(site.runs) and not has_body
        if site.is_unresolved and method not in STANDARD_METHODS:
            self._dispatch.add_candidates(site, call, is_told=has_body)
            # An abstract method never runs: one of its namesakes does.
            site.runs = site.runs if has_body or not site.namesakes else []
        if site.names or site.is_unresolved:
            is_untold = site.is_unresolved and not has_body
            recognition.recognise(self.reader, site, call, is_untold=is_untold)
            self._add_library_callbacks(site, call)
        elif site.runs and recognition.is_handed_an_endpoint(reader.local, call):
            site.is_model_call = site.is_guessed = True
        hidden = self._hidden.of(site, call)
        site.suspects, site.namesakes = site.suspects + hidden, site.namesakes + hidden
        if recognition.repeats_a_step(site):
            site.is_model_call, site.doubt = True, "a middleware may run the step again"
        if self.is_named(site, self.options.model_calls):
            site.is_model_call = site.is_declared = True
            site.is_guessed, site.doubt = False, None
        if site.is_model_call and not model_calls.is_one_request(node, site.names):
            site.started = self.frameworks.started(site.invocations)
        return site

    def _wrappers(self, function: Scope) -> list[Scope]:
        """The closures that the project's own decorators put in the function's place."""
        if not (isinstance(function.node, FunctionDef) and function.definition):
            return []
        reader, at = self.reader.local, At(function.definition)
        decorators = (e for one in function.node.decorator_list for e in reader.value(one, at))
        made = (reader.returned(Activation(e, None)) for e in decorators if isinstance(e, Function))
        return [e.scope for each in made for e in each if isinstance(e, Function) and e.closure]

    def _is_prompt(self, function: Scope) -> bool:
        made = function.definition if function.decorators else None
        return bool(made and recognition.is_prompt(self.reader.local, made))

    def _add_library_callbacks(self, site: CallSite, call: Call) -> None:
        """Adds the functions that a library is handed here and calls."""
        reader, func = self.reader.by_type, call.given.func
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
        if is_callable and not _parameter_owner(node, at.scope):
            values = self.reader.by_type.value(node, at)
            yield from (each.function if isinstance(each, Partial) else each for each in values)

    def _called_arguments(self, run: Activation) -> Iterator[Value]:
        """The values of those arguments that the callee calls."""
        assert run.call
        scope = run.function.scope
        given = bind(run.call.given, positional(scope, is_bound=bool(run.function.receiver)))
        for name, node in given.named.items():
            if name in scope.parameters and self._calls_parameter(scope, name):
                yield from self._callables(node, run.call.at)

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
        if dotted_name(self.reader.calls.unwrap(node).func) == name:
            return True
        if last_name(node) in STANDARD_METHODS:
            return False
        for run in self.reader.local.calls.activations(node, At(statement)):
            scope = run.function.scope
            given = bind(node, positional(scope, is_bound=bool(run.function.receiver))).named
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


def _library_names(reader: Evaluator, callee: Value) -> list[str]:
    """The callee's dotted names in libraries. An object with no `__call__` has its bases'."""
    if isinstance(callee, Instance) and not reader.classes.hooks(callee, "__call__"):
        return [each.called().name for each in reader.classes.libraries(callee.scope)]
    named = unbound(callee)
    return [named.name] if isinstance(named, External) else []


def _likely_namesakes(site: CallSite) -> list[Scope]:
    return [each for each in site.namesakes if each not in site.suspects]


def _most_certain(calls: Iterable[CallSite | None]) -> CallSite | None:
    return min(filter(None, calls), key=lambda each: bool(each.doubt), default=None)


@per_scope
def _passed_or_called(function: Scope) -> dict[str, list[tuple[Statement, ast.Call]]]:
    """For each parameter that may be a function, the calls that call it or pass it on."""
    found: dict[str, list[tuple[Statement, ast.Call]]] = {}
    for statement in (each for scope in function.nested() for each in scope.statements):
        for call in statement.calls:
            for part in (call.func, *call.args, *(each.value for each in call.keywords)):
                if type(part) is ast.Name and _parameter_owner(part, statement.scope) is function:
                    found.setdefault(part.id, []).append((statement, call))
    return {name: uses for name, uses in found.items() if _may_be_function(function, name)}


def calls_a_parameter(inner: Scope, maker: Scope) -> bool:
    """Whether `inner` calls or passes on a parameter of `maker`, the function around it."""
    uses = (each for own in _passed_or_called(maker).values() for each, _ in own)
    return any(each.scope in inner.nested() for each in uses)


def _may_be_function(function: Scope, name: str) -> bool:
    annotation = function.parameters[name].node.annotation
    is_data = last_name(annotation) in ("str", "int", "bool", "float", "list", "dict", "Path")
    return name != function.receiver and not is_data


def _parameter_owner(node: ast.expr, scope: Scope) -> Scope | None:
    """The function whose parameter a name is, if nothing binds it again."""
    if not isinstance(node, ast.Name):
        return None
    home = scope.home(node.id)
    is_given = node.id in home.parameters and node.id not in home.bindings
    return home if is_given and node.id != home.receiver else None


def _has_effects(method: Scope) -> bool:
    called = {last_name(call) for each in method.statements for call in each.calls}
    return bool(stores(method) or called - STANDARD_METHODS - vars(builtins).keys())


def _is_abstract(function: Scope) -> bool:
    return all(
        isinstance(each.node, ast.Pass | ast.Raise)
        or (isinstance(each.node, ast.Expr) and isinstance(each.node.value, ast.Constant))
        for each in function.body
    )
