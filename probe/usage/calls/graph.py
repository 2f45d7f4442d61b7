"""What each call may run, and which functions lead to a model."""

import ast
import builtins
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial
from itertools import chain
from typing import Protocol

from probe.python.calls import Summaries, components
from probe.python.index import File, Scope, Statement
from probe.python.stores import stores
from probe.python.syntax import Definition, dotted_name, last_name
from probe.usage.calls import declared, implicit, model_calls, recognition
from probe.usage.calls.call_site import STANDARD_METHODS, CallSite
from probe.usage.calls.callbacks import Callbacks, parameter_owner
from probe.usage.calls.dispatch import Dispatch
from probe.usage.calls.hidden import HiddenCalls
from probe.usage.libraries import lists
from probe.usage.options import ScanOptions
from probe.usage.project.calls import Invocation
from probe.usage.project.classes import PROPERTIES
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    Activation,
    At,
    Call,
    External,
    Function,
    Instance,
    Unknown,
    Value,
    unbound,
)

__all__ = ["CallGraph", "CallSite", "Frameworks"]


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
        self.callbacks = Callbacks(reader)
        self._is_implicit = cache(lambda file: cache(partial(self._may_run_implicitly, file)))
        self._declared_methods = {
            each.rpartition(".")[2] for each in (*options.model_calls, *options.waits)
        }
        self._model_calls = Summaries(cache(self.likely_callees), self._first_model_call)
        self._suspicions = Summaries(cache(self._may_call), self._first_suspicion)
        self._dispatch, self._hidden = Dispatch(reader.by_type), HiddenCalls(reader.by_type)

    def sites_in(self, scope: Scope) -> Iterator[CallSite]:
        return self.sites_of(scope.statements)

    def sites_of(self, statements: Iterable[Statement]) -> Iterator[CallSite]:
        return (site for each in statements for site in self.sites(each).values())

    def _callees(self, scope: Scope) -> list[Scope]:
        direct = (each for each in self.sites_in(scope) if not each.is_indirect)
        return list(dict.fromkeys(callee for each in direct for callee in each.callees))

    def reaches(self, sites: Iterable[CallSite], functions: set[Scope]) -> bool:
        callees = (each for site in sites if functions for each in site.callees)
        return any(functions.intersection(each) for each in components(callees, self.callees))

    def in_context(self, site: CallSite, run: Activation | None) -> CallSite:
        """The site in one call of its function. It is resolved anew where the caller may matter."""
        at, calls = At(site.statement, run), self.reader.calls
        is_on_self = dotted_name(site.node.func).partition(".")[0] == at.scope.receiver
        is_closure = any(e.parent and e.parent.is_function for e in site.callees)
        is_open = site.runs[1:] or site.started or site.is_indirect or is_on_self or is_closure
        invoked = calls.invocations(site.node, at) if run and site.invocations and is_open else []
        if not invoked or any(isinstance(callee, Unknown) for callee, _ in invoked):
            runs = [replace(e, call=e.call and replace(e.call, at=at)) for e in site.runs]
            return replace(site, runs=runs)
        runs = list(filter(None, (calls.activation(*each) for each in invoked)))
        return replace(site, runs=runs, started=site.started and self.frameworks.started(invoked))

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

    def _may_run_implicitly(self, home: File, method: str) -> bool:
        """Whether this may name a property of the project's, or a special method with effects."""
        is_special, methods = method.startswith("__"), self.reader.project.functions(method, home)
        return any(_has_effects(e) if is_special else e.decorators & PROPERTIES for e in methods)

    def _sites(self, statement: Statement) -> dict[ast.expr, CallSite]:
        """Its calls by their nodes. A property or special method is keyed by its attribute."""
        found: dict[ast.expr, CallSite] = {}
        for method in implicit.methods(statement, self._is_implicit(statement.scope.file)):
            if site := self._implicit(method, statement):
                found[method] = site
        if run := self._run_by_definition(statement):
            name = statement.bindings[-1].target
            call = ast.copy_location(ast.Call(name, [], []), name)
            found[call] = CallSite(statement, call, callbacks=run, is_unseen=True)
        return found | {node: self._site(CallSite(statement, node)) for node in statement.calls}

    def _run_by_definition(self, statement: Statement) -> list[Scope]:
        """A `class` runs its body, and a definition calls its decorators."""
        if not (isinstance(statement.node, Definition) and (defined := statement.defined)):
            return []
        reader, written = self.reader.local, statement.node.decorator_list
        values = (each for one in written for each in reader.value(one, At(statement)))
        decorators = [each.scope for each in values if isinstance(each, Function)]
        return [defined, *decorators] if defined.is_class else decorators

    def _reader_for(self, holder: ast.expr, at: At) -> Evaluator:
        """For `a[k]` and `a.get(k)`, which are so common that only a parameter is looked into."""
        return self.reader.by_type if parameter_owner(holder, at.scope) else self.reader.local

    def _implicit(self, method: ast.Attribute, statement: Statement) -> CallSite | None:
        name, at = method.attr, At(statement)
        reader = (
            self._reader_for(method.value, at) if name.startswith("__") else self.reader.by_type
        )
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
        is_listed = method in self._declared_methods or lists("remakers", dotted_name(node.func))
        if method in STANDARD_METHODS and not is_listed:
            if not reader.project.defines(method):
                return site
            assert isinstance(node.func, ast.Attribute)
            reader = self._reader_for(node.func.value, at)
        site.invocations = reader.calls.invocations(node, at)
        for callee, call in site.invocations:
            if run := reader.calls.activation(callee, call):
                site.runs.append(run)
                site.callbacks += self.callbacks.of(run)
            else:
                site.names += _library_names(reader, callee)
            site.is_unresolved |= isinstance(callee, Unknown)
            site.is_watched = site.is_watched or self.frameworks.is_run(callee, call)
        site.is_unresolved |= lists("held", *site.names)
        call = site.invocations[0][1]
        site.is_indirect = parameter_owner(call.given.func, at.scope) is not None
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
            self.callbacks.add_those_of_library(site, call)
        elif site.runs and recognition.is_handed_an_endpoint(reader.local, call):
            site.is_model_call = site.is_guessed = True
        hidden = self._hidden.of(site, call) if site.names or method not in STANDARD_METHODS else []
        site.suspects, site.namesakes = site.suspects + hidden, site.namesakes + hidden
        if recognition.repeats_a_step(site):
            site.is_model_call, site.doubt = True, "a middleware may run the step again"
        if self.is_named(site, self.options.model_calls):
            site.is_model_call = site.is_declared = True
            site.is_guessed, site.doubt = False, None
        if site.is_model_call and not model_calls.is_one_request(node, site.names):
            site.started = self.frameworks.started(site.invocations)
        return site

    def _is_prompt(self, function: Scope) -> bool:
        made = function.definition if function.decorators else None
        return bool(made and recognition.is_prompt(self.reader.local, made))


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


def _has_effects(method: Scope) -> bool:
    called = {last_name(call) for each in method.statements for call in each.calls}
    return bool(stores(method) or called - STANDARD_METHODS - vars(builtins).keys())


def _is_abstract(function: Scope) -> bool:
    return all(
        isinstance(each.node, ast.Pass | ast.Raise)
        or (isinstance(each.node, ast.Expr) and isinstance(each.node.value, ast.Constant))
        for each in function.body
    )
