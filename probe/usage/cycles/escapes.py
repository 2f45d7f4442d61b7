"""How a variable may be changed out of a walk's sight: by code that gets hold of its object."""

import ast
from collections.abc import Iterator
from functools import cache
from itertools import chain

from probe.python.index import Scope, Statement, is_generator, per_scope
from probe.python.stores import Store, stores
from probe.python.syntax import dotted_name, last_name
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.cycles.names import changes
from probe.usage.cycles.symbols import LENGTH, OTHERS, Variable
from probe.usage.libraries import lists, may_resize
from probe.usage.project.files import line_of


class Escapes:
    """Of some of one function's statements, in whatever order they run."""

    def __init__(self, graph: CallGraph, statements: list[Statement], followed: set[str]) -> None:
        """`followed` are the lists whose resizing is followed into callees."""
        self._graph, self._statements, self._followed = graph, statements, followed
        self._scope = statements[0].scope
        self.why = cache(self._why)

    def _why(self, variable: Variable, harmless: str, *, is_held: bool = True) -> str | None:
        """`harmless` is a store that changes nothing of note, such as `True` or `+=`.

        Unless `is_held`, as of a limit, the calls that get its object are taken to leave it alone.
        """
        by_holder = next(self._by_holders(variable), None) if is_held else None
        others = chain(self._by_getters(variable), self._by_escaping_code(variable, harmless))
        return by_holder or next(others, None)

    def _by_getters(self, variable: Variable) -> Iterator[str]:
        """What is stored into a property's result is lost, if each read makes that anew."""
        for store in self._stores():
            held = store.holder
            if isinstance(held, ast.Attribute) and f".{held.attr}" in variable.names:
                site = self._graph.sites(store.statement).get(held)
                if site and any(_returns_new(each.function.scope) for each in site.runs):
                    yield f"`{dotted_name(held)}` may give a copy each time"

    def _stores(self) -> Iterator[Store]:
        return (each for one in self._statements for each in stores(self._scope).get(one, ()))

    def _by_holders(self, variable: Variable) -> Iterator[str]:
        is_length = LENGTH in variable.fields
        holder = "".join(variable.names if is_length else variable.names[:-1])
        for statement in self._statements if holder and not variable.is_level else ():
            for site in self._graph.sites(statement).values():
                is_lent = is_length and site.runs and variable.names[-1] not in self._followed
                if (is_lent or is_unread(site)) and holder in _handed(site):
                    called = dotted_name(site.node.func)
                    yield f"`{called}` is handed `{holder}`, and may change {variable}"
            for store in () if is_length else stores(self._scope).get(statement, ()):
                if _may_replace(store, holder, variable.fields[-1]):
                    yield f"line {line_of(statement)} may change {variable} with the rest"
            for binding in statement.bindings if is_length else ():
                is_alias = binding.value and dotted_name(binding.value) == holder
                if is_alias and not binding.selectors and self._is_resized(binding.target):
                    yield f"`{dotted_name(binding.target)}` is another name of `{holder}`"

    def _is_resized(self, name: ast.expr) -> bool:
        return any(dotted_name(each.holder) == dotted_name(name) for each in self._stores())

    def _by_escaping_code(self, variable: Variable, harmless: str) -> Iterator[str]:
        """A thread, a task, a generator or a callback runs at times that no call shows."""
        name, home = variable.names[-1], variable.scope
        for statement in _shared_stores(home.file.scope).get(name, ()) if home else ():
            scope = statement.scope
            is_same = name[0] == "." or scope.home(name) is home
            if not is_same or scope is self._scope or _effect(statement) == harmless:
                continue
            if self._escapes(scope):
                line = line_of(statement)
                yield f"`{scope.name}` may change {variable} at any time (line {line})"

    def _escapes(self, function: Scope) -> bool:
        if not function.is_function or function.name == "__init__":
            return False
        is_closure = function.parent and function.parent.is_function
        if is_generator(function) or (is_closure and function.parent is not self._scope):
            return True
        for run in self._graph.reader.calls.callers(function):
            if run.call is None or run.call.given is not run.call.node:
                return True
            outer = (each for each in run.call.at.statement.calls if run.call.node in each.args)
            if any(lists("spawners", last_name(each)) for each in outer):
                return True
        return False


def _effect(store: Statement) -> str | None:
    """`True` for `done = True`, and `+=` for `n += 1`."""
    match store.node:
        case ast.AugAssign(op=ast.Add()):
            return "+="
        case ast.Assign(value=ast.Constant(value)):
            return repr(value)
    return None


def is_unread(site: CallSite) -> bool:
    """Whether it runs code that is not at hand, and that may change what it is given."""
    if site.runs or site.is_model_call or lists("harmless", dotted_name(site.node.func)):
        return False
    return site.is_unresolved or any(map(may_resize, site.names))


def given(site: CallSite) -> Iterator[str]:
    """Its arguments, and what they are new lists or dicts of."""
    pending = [*site.node.args, *(each.value for each in site.node.keywords)]
    for node in pending:
        match node:
            case ast.List(parts) | ast.Tuple(parts) | ast.Dict(_, parts):
                pending += parts
            case ast.Attribute(holder, "append" | "extend" | "add" | "update"):
                yield dotted_name(holder)
            case _:
                yield dotted_name(node)


def _handed(site: CallSite) -> Iterator[str]:
    """Also the receiver of a method that is not known, as `append` and `pop` are."""
    yield from given(site)
    known = stores(site.statement.scope).get(site.statement, ())
    is_unknown = site.is_unresolved and all(each.node is not site.node for each in known)
    if is_unknown and isinstance(site.node.func, ast.Attribute):
        yield dotted_name(site.node.func.value)


def _may_replace(store: Store, holder: str, field: str) -> bool:
    """Other than by a plain store, which a walk follows: `state.update(new)`, `state.clear()`."""
    # What is asked of the other fields is whether one was set, and a removal sets none.
    sparing = ("add", "extend", "default", *(["remove"] if field == OTHERS else []))
    is_any = store.name is None and store.kind not in sparing
    is_removed = store.kind == "remove" and store.name == field
    own = (holder, f"{holder}.__dict__")
    return (is_any or is_removed) and dotted_name(store.holder) in own


@per_scope
def _shared_stores(module: Scope) -> dict[str, list[Statement]]:
    """By name, where its functions store into an attribute, or a variable that is not their own."""
    found: dict[str, list[Statement]] = {}
    for scope in (each for each in module.nested() if each.is_function):
        for statement in scope.statements:
            for name, _ in changes(statement):
                if name[0] == "." or scope.home(name) is not scope:
                    found.setdefault(name, []).append(statement)
    return found


def _returns_new(getter: Scope) -> bool:
    results = (each.node.value for each in getter.statements if isinstance(each.node, ast.Return))
    is_kept = all(isinstance(each, ast.Name | ast.Attribute) for each in results)
    return not (is_kept or "cached_property" in getter.decorators)
