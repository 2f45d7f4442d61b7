"""The project's functions that Python or a library may run, where no call shows when or how often.

They are no edges of the call graph. One that reaches a model makes a doubt of the call that hands
it over: `study.optimize(objective)`, or `Prompt()` for a class whose `__str__` asks a model.
"""

import ast
from collections.abc import Iterator
from functools import cache

from probe.python.index import Scope
from probe.python.syntax import keyword, last_name, spelling
from probe.usage.calls import implicit
from probe.usage.calls.call_site import CallSite
from probe.usage.libraries import is_standard, lists, package_of
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    At,
    Call,
    Class,
    Function,
    Instance,
    LibraryMethod,
    Partial,
    Value,
    union,
)

_FOLLOWED = {"__init__", "__post_init__", "__call__", *implicit.FOLLOWED}


def is_hidden(method: Scope) -> bool:
    """Whether it is a special method that may run wherever its object goes."""
    is_special = method.name.startswith("__") and method.name.endswith("__")
    return bool(method.owner) and is_special and method.name not in _FOLLOWED


def _heirs(site: CallSite) -> list[Instance]:
    """The project's objects on which it calls a library's method that may call them back."""
    receivers = (each.receiver for each, _ in site.invocations if isinstance(each, LibraryMethod))
    heirs = [each for each in receivers if isinstance(each, Instance)]
    return [] if lists("quiet_methods", *site.names) else heirs


class HiddenCalls:
    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._of_class, self._hooks = cache(self._hidden_methods), cache(self._unnamed_methods)

    def of(self, site: CallSite, call: Call) -> list[Scope]:
        handed = [callee for callee, _ in site.invocations if isinstance(callee, Class)]
        libraries = [each for each in site.names if not is_standard(each)]
        values = list(self._handed(call)) if libraries or site.is_unresolved else []
        handed += (each for each in values if isinstance(each, Class))
        if libraries and isinstance(func := call.given.func, ast.Attribute):
            # As in `Plan.model_validate(reply)`.
            handed += (e for e in self._reader.value(func.value, call.at) if isinstance(e, Class))
        found = [method for each in handed for method in self._of_class(each.scope)]
        for copied in call.given.args[:1] if lists("remakers", *site.names) else ():
            objects = [e for e in self._reader.value(copied, call.at) if isinstance(e, Instance)]
            made = (self._reader.classes.constructors(Class(each.scope)) for each in objects)
            found += (each.scope for own in made for each in own)
        if "operator.methodcaller" in site.names:
            names = map(spelling, call.given.args[:1])
            found += (e for name in names for e in self._reader.project.functions(name, None))
        # What a model's library does with a function is in its tables, and a retry is counted.
        is_kept = lists("keepers", *site.names) or lists("registrars", last_name(call.given))
        if not (is_kept or any(map(package_of, libraries))):
            found += (each.scope for each in values if isinstance(each, Function))
            objects = [each for each in values if isinstance(each, Instance)]
            found += filter(None, (self._reader.classes.method(e, "__call__") for e in objects))
            held = [*(objects if libraries else ()), *_heirs(site)]
            found += (e for one in held for e in self._hooks(one.scope) if e is not call.at.scope)
        return [each for each in dict.fromkeys(found) if each not in site.callees]

    def _handed(self, call: Call) -> Iterator[Value]:
        """The values of those of its arguments that may be code."""
        nodes = [*call.given.args, *(each.value for each in call.given.keywords)]
        for node in nodes:
            if isinstance(node, ast.List | ast.Tuple):
                nodes += node.elts
            elif self._may_be_code(node, call.at.scope):
                values = self._reader.value(node, call.at)
                yield from (e.function if isinstance(e, Partial) else e for e in values)

    def _may_be_code(self, node: ast.expr, scope: Scope) -> bool:
        """Most arguments are data, which is not worth following."""
        name = last_name(node)
        made = scope.bindings.get(name, ()) if isinstance(node, ast.Name) else ()
        sources = [last_name(each.value) for each in made if each.value]
        is_defined = any(map(self._reader.project.defines, sources or [name]))
        return is_defined or lists("likely_callables", name, *sources)

    def _unnamed_methods(self, cls: Scope) -> list[Scope]:
        """A method that the project never names is there for a library, as `visit_Call` is."""
        bodies = (each for owner in self._reader.classes.mro(cls) for each in owner.body)
        methods = (e for each in bodies if (e := each.defined) and not e.name.startswith("__"))
        having = self._reader.project.having
        return [e for e in methods if not any(f.mentions(f".{e.name}") for f in having(e.name))]

    def _metaclass_methods(self, cls: Scope) -> Iterator[Scope]:
        assert isinstance(cls.node, ast.ClassDef) and cls.definition
        written = (each.value for each in cls.node.keywords if each.arg == "metaclass")
        for meta in (e for node in written for e in self._reader.value(node, At(cls.definition))):
            owners = self._reader.classes.mro(meta.scope) if isinstance(meta, Class) else ()
            methods = (each.defined for owner in owners for each in owner.body)
            yield from (each for each in methods if each and each.name == "__call__")

    def _hidden_methods(self, cls: Scope) -> list[Scope]:
        """Also its validators, the factories of its fields, and its metaclass's `__call__`."""
        found: list[Scope] = []
        owners = [*self._reader.classes.mro(cls)]
        for owner in owners:
            methods = filter(None, (each.defined for each in owner.body))
            found += (e for e in methods if is_hidden(e) or lists("validators", *e.decorators))
            found += self._metaclass_methods(owner)
            for statement in owner.body:
                factories = (keyword(each, "default_factory") for each in statement.calls)
                values = union(self._reader.value(e, At(statement)) for e in factories if e)
                found += (each.scope for each in values if isinstance(each, Function))
                for inner in (each for each in values if isinstance(each, Class)):
                    found += (each.scope for each in self._reader.classes.constructors(inner))
                    owners += (e for e in self._reader.classes.mro(inner.scope) if e not in owners)
        return found
