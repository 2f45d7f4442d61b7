"""Which of the project's functions a call may run, where its callee is not resolved."""

import ast
from collections.abc import Iterable, Iterator
from functools import cache

from probe.python.calls import bind, positional
from probe.python.index import File, Scope, Statement
from probe.python.stores import stores
from probe.python.syntax import FunctionDef, keyword, last_name
from probe.usage.calls import sources
from probe.usage.calls.call_site import CallSite
from probe.usage.calls.callbacks import parameter_owner
from probe.usage.libraries import lists
from probe.usage.project.answers import TOO_FAR
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.heap import FOREIGN
from probe.usage.project.reflection import LOADED, NAMED
from probe.usage.project.values import (
    Activation,
    At,
    Call,
    Function,
    Instance,
    Module,
    Unknown,
    Value,
    union,
)


class Dispatch:
    def __init__(self, reader: Evaluator) -> None:
        self._reader, self._project = reader, reader.project
        self._set_as, self._plugins = cache(self._functions_set_as), cache(self._never_imported)
        self._kept = cache(self._functions_kept_by)
        self._named, self._stored = self._project.functions, cache(self._used_as_values)

    def add_candidates(self, site: CallSite, call: Call, *, is_told: bool) -> None:
        """`is_told` says that some of its callees are known, and are not abstract."""
        func, home = call.given.func, call.at.scope.file
        is_method = isinstance(func, ast.Attribute)
        holders = self._reader.value(func.value, call.at) if isinstance(func, ast.Attribute) else ()
        if site.runs and _untold(holders):
            site.runs += self._siblings(site, call)
        methods = [e for e in self._named(last_name(func), home) if e.owner] if is_method else []
        if not is_told:
            near = (home, *self._project.imports(home)) if methods else ()
            site.namesakes = [each for each in methods if each.file in near]
        causes = () if site.is_indirect else _untold(callee for callee, _ in site.invocations)
        if LOADED.why in causes:
            found = self._named(last_name(func), home) if is_method else self._plugins()
        elif _untold(holders) or lists("held", *site.names) or (site.runs and not is_told):
            found = [] if is_told else methods
        elif NAMED.why in causes:
            found = list(self._by_any_name(call.at))
        elif causes and any(isinstance(each, Instance) for each in holders):
            found = self._set_as(last_name(func), home)
        elif causes and _is_looked_up(func, call.at.statement):
            found = [e for file in (home, *self._project.imports(home)) for e in self._stored(file)]
            site.listeners = self._kept(call.at.scope.owner or home.scope)
            found += site.listeners
            # Where the search gave up, the table may yet hold what is loaded at run time.
            found += self._plugins() if TOO_FAR.why in causes else ()
        else:
            found = []
        if not (is_told or methods) and (not is_method or lists("held", *site.names)):
            found = [*found, *sources.functions(self._reader, func, call.at.statement)]
        known = {call.at.scope, *site.namesakes, *(each.function.scope for each in site.runs)}
        others = (each for each in dict.fromkeys(found) if each not in known)
        site.suspects = [each for each in others if _takes(each, call.given)]
        site.listeners = [each for each in site.listeners if each in site.suspects]
        site.namesakes += site.suspects

    def _siblings(self, site: CallSite, call: Call) -> list[Activation]:
        """Where one receiver is the project's, the unknown ones are taken to share its base."""
        classes, name = self._reader.classes, last_name(call.given.func)
        receivers = (each.function.receiver for each in site.runs)
        # One that is known by an annotation stands for its subclasses already.
        owners = (each.scope for each in receivers if isinstance(each, Instance) and each.call)
        orders = ([e for e in classes.mro(owner) if name in e.bindings] for owner in owners)
        bases = dict.fromkeys(each[-1] for each in orders if each)
        found = (each for base in bases for each in classes.initial(Instance(base), name))
        known = {each.function.scope for each in site.runs}
        others = (each for each in found if isinstance(each, Function) and each.scope not in known)
        return [Activation(each, call) for each in others]

    def _functions_set_as(self, field: str, home: File) -> list[Scope]:
        """Those that are given that name anywhere: `Tool(run=search)` or `tool.run = search`."""
        found: list[Scope] = []
        for statement in self._project.search(field, home):
            passed = (keyword(each, field) for each in statement.calls)
            stored = (each.value for each in statement.bindings if last_name(each.target) == field)
            for given in filter(None, (*passed, *stored)):
                values = self._reader.local.value(given, At(statement))
                found += (each.scope for each in values if isinstance(each, Function))
        return found

    def _functions_kept_by(self, holder: Scope) -> list[Scope]:
        """Those that a class or a module is handed and stores, as `subscribe(topic, f)` does."""
        made = (e for scope in holder.nested() for own in stores(scope).values() for e in own)
        given = (e for e in made if e.value and parameter_owner(e.value, e.statement.scope))
        values = union(self._reader.value(e.value, At(e.statement)) for e in given if e.value)
        return [each.scope for each in values if isinstance(each, Function)]

    def _never_imported(self) -> list[Scope]:
        """The functions of the files that are no scripts, and that only a loader can reach."""
        files = [each for each in self._project.files.values() if each not in self._project.tests]
        imported = {each for file in files for each in self._project.imports(file)}
        left = (each for each in files if each not in imported and "__main__" not in each.words)
        defined = (each.defined for file in left for each in file.scope.body)
        return [each for each in defined if each and each.is_function]

    def _by_any_name(self, at: At) -> Iterator[Scope]:
        """The functions of each object that this function looks into by a computed name."""
        reader = self._reader
        for statement in at.scope.statements:
            for call in statement.calls:
                if last_name(call) in ("globals", "eval"):
                    yield from reader.reflection.functions(Module.of(at.scope.file))
                elif last_name(call) in ("getattr", "vars") and call.args:
                    owners = reader.value(call.args[0], At(statement))
                    yield from (e for owner in owners for e in reader.reflection.functions(owner))

    def _used_as_values(self, file: File) -> list[Scope]:
        """Its functions that are handed on or stored, and its objects that can be called."""
        scopes = list(file.scope.nested())
        statements = [each for scope in scopes for each in scope.statements]
        called = {call.func for each in statements for call in each.calls}
        used = {last_name(e) for one in statements for e in one.nodes if _is_value(e, called)}
        used |= {"__call__", "lambda"}
        return [
            each
            for each in scopes
            if each.is_function and (each.name in used or self._is_registered(each))
        ]

    def _is_registered(self, function: Scope) -> bool:
        assert isinstance(function.node, FunctionDef) and function.definition
        at = At(function.definition)
        written = (e.func if isinstance(e, ast.Call) else e for e in function.node.decorator_list)
        found = (e for one in written for e in self._reader.local.value(one, at))
        return any(isinstance(each, Function) for each in found)


def _is_looked_up(callee: ast.expr, statement: Statement) -> bool:
    """Whether it is taken out of a table or a list, here or where its variable is set."""
    if not isinstance(callee, ast.Name):
        is_got = isinstance(callee, ast.Call) and last_name(callee) not in ("getattr", "type")
        return is_got or isinstance(callee, ast.Subscript)
    bindings = statement.scope.home(callee.id).bindings.get(callee.id, [])
    values = (each.value for each in bindings if not isinstance(each.value, ast.Name))
    is_item = bool(statement.in_comprehension(callee)) or any(each.selectors for each in bindings)
    return is_item or any(each and _is_looked_up(each, statement) for each in values)


def _is_value(node: ast.AST, called: set[ast.expr]) -> bool:
    is_name = type(node) is ast.Name or type(node) is ast.Attribute
    return is_name and node not in called


def _untold(values: Iterable[Value]) -> list[str]:
    """Why some are not known. What only code outside the project supplies is not its function."""
    unknown = (each for each in values if isinstance(each, Unknown) and not each.is_open)
    return [each.why for each in unknown if each.why != FOREIGN.why]


def _takes(function: Scope, call: ast.Call) -> bool:
    """Whether Python would accept the arguments."""
    given = bind(call, positional(function, is_bound=bool(function.receiver)))
    kinds = {each.kind for each in function.parameters.values()}
    needed = {
        name
        for name, each in function.parameters.items()
        if each.kind not in ("*", "**") and not each.default and name != function.receiver
    }
    return (
        ("*" in kinds or not given.surplus)
        and ("**" in kinds or given.named.keys() <= function.parameters.keys())
        and bool(given.starred or given.mappings or needed <= given.named.keys())
    )
