"""Whether a list may come to have more items than it is written with."""

import ast
from collections.abc import Iterator

from probe.python.calls import bind
from probe.python.index import Binding, Scope, Statement
from probe.python.stores import stores
from probe.python.syntax import dotted_name, last_name
from probe.usage.libraries import may_resize
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import At, Display, External


class Growth:
    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._growing: dict[tuple[str, Scope], bool] = {}

    def is_changed(self, value: Display, use: At) -> bool:
        if isinstance(value.node, ast.Tuple):
            return False
        names = (last_name(each.target) for each in value.at.statement.bindings)
        changes = self._reader.heap.mutations.changes(value, None, use)
        return any(e.store.kind != "remove" for e in changes) or any(
            self.may_grow(name, value.at) for name in names
        )

    def may_grow(self, name: str, at: At) -> bool:
        """By a store into what has that name, or a library that gets it, wherever it is seen."""
        project, home = self._reader.project, at.scope.home(name)
        if (name, home) not in self._growing:
            # A recursion that hands it to itself adds nothing by that.
            self._growing[name, home] = False
            inside = (each for scope in home.nested() for each in scope.statements)
            own = inside if home.is_function else project.search(name, home.file)
            self._growing[name, home] = any(self._may_add(each, name) for each in own)
        return self._growing[name, home]

    def _may_add(self, statement: Statement, name: str) -> bool:
        made = stores(statement.scope).get(statement, ())
        if any(last_name(e.holder) == name and e.kind not in ("remove", "attribute") for e in made):
            return True
        # `items += more` extends the caller's list, and after `items = STEPS`, that one.
        own = statement.scope.bindings
        aliases = [last_name(e.target) for e in statement.bindings if _is_alias(e, name)]
        aliases += [name] * (name in statement.scope.parameters)
        is_extended = any(e.kind == "augment" for each in aliases for e in own.get(each, ()))
        return is_extended or self._may_be_handed(statement, name)

    def _may_be_handed(self, statement: Statement, name: str) -> bool:
        """To code that adds to it."""
        for call in statement.calls:
            given = (*call.args, *(each.value for each in call.keywords))
            if not {name, f"{name}.append"}.isdisjoint(map(dotted_name, given)):
                callees = self._reader.local.value(call.func, At(statement))
                if any(isinstance(each, External) and may_resize(each.name) for each in callees):
                    return True
                if any(self.may_grow(*each) for each in self._parameters(call, name, statement)):
                    return True
        return False

    def _parameters(self, call: ast.Call, name: str, place: Statement) -> Iterator[tuple[str, At]]:
        """Those of the project's callees that get the variable."""
        for run in self._reader.local.calls.activations(call, At(place)):
            scope = run.function.scope
            given = bind(call, run.positional).named
            named = (key for key, node in given.items() if dotted_name(node) == name)
            yield from ((key, At(scope.body[0])) for key in named if key in scope.parameters)


def _is_alias(binding: Binding, name: str) -> bool:
    is_reference = isinstance(binding.value, ast.Name | ast.Attribute | ast.Subscript)
    return is_reference and last_name(binding.value) == name
