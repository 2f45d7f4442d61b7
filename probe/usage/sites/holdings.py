"""What an agent or a graph is handed, and so what the framework may call while it runs."""

import ast
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache

from probe.model.uses import Role, Slot, Use
from probe.python.index import File, Scope, Statement
from probe.python.stores import stores
from probe.python.syntax import Comprehension, Definition, Loop, dotted_name, last_name
from probe.usage.libraries import is_standard, lists, package_of
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import (
    Activation,
    At,
    Call,
    Collection,
    Display,
    External,
    Function,
    Instance,
    LibraryMethod,
    Partial,
    Rest,
    Unknown,
    Value,
    Values,
    chain_of,
)
from probe.usage.sites.routes import FoundSite, Route

_Held = tuple[Value, Role, bool]
"""With whether it must be code, so that it matters if it can't be told."""
_Owner = ast.Call | Scope
"""The call that made a library's object, or the project's class that derives from one."""


@dataclass
class Holdings:
    functions: dict[Function, Role] = field(default_factory=dict)
    agents: list[FoundSite] = field(default_factory=list)
    """Those that run under a limit of their own."""
    gaps: list[str] = field(default_factory=list)
    """Why a run may make more calls than these and its own turns."""
    uncounted: list[str] = field(default_factory=list)
    """Among those, the settings by which the framework itself adds calls."""


class Holder:
    def __init__(self, reader: Evaluator, as_site: Callable[[Value], FoundSite | None]) -> None:
        """`as_site` tells an object that has a watched limit."""
        self._reader, self._as_site = reader, as_site
        self.held: set[Scope] = set()
        """The functions that have been found so far in any of them."""
        self.of, self.attached = cache(self._of), cache(self._attached_by)

    def functions(self, use: Use, route: Route) -> list[Scope]:
        """Those of the agents that it holds too."""
        pending = [(use, route)]
        for each in pending:
            inner = ((site.use, e) for site in self.of(*each).agents for e in site.routes)
            pending += (e for e in inner if e not in pending)
        found = (e.scope for each in pending for e in self.of(*each).functions)
        return list(dict.fromkeys(found))

    def _of(self, use: Use, route: Route) -> Holdings:
        found, pending = Holdings(), list[_Held]()
        if not route.maker:
            found.gaps.append("where it was made cannot be seen")
        own = [*chain_of(route.made), *route.kept]
        for made in own:
            pending += self._given(use, made, "hook", found)
        if route.run and route.run.call:
            pending += self._arguments(use, route.run.call, "hook", found, by_name=True)
        pending += self._of_object(use, route.heir, "hook") if route.heir else ()
        seen = set(pending)
        for value, role, is_code in pending:
            if isinstance(value, Unknown) and is_code:
                found.gaps.append(f"one of its {role}s can't be told: {value.why}")
            for each in self._inside(use, value, role, is_code, found):
                pending += [each] * (each not in seen)
                seen.add(each)
        return found

    def _inside(
        self, use: Use, value: Value, role: Role, is_code: bool, found: Holdings
    ) -> Iterator[_Held]:
        match value:
            case Function():
                self.held.add(value.scope)
                found.functions.setdefault(value, "tool" if role == "agent" else role)
            case Partial(function):
                yield function, role, is_code
            case Display() | Collection() | Rest() if role != "hook" or isinstance(value, Display):
                yield from ((each, role, is_code) for each in self._reader.heap.any_entry(value))
                # Those that one line makes are one value here, and all of them run.
                if role == "once" and isinstance(value, Display) and self._is_generated(value):
                    found.gaps.append("the functions that a loop adds to it are not counted")
            case External() if any(lists("runs", each.last_name) for each in chain_of(value)):
                # What another run gave is data, unless it stands where an agent must.
                if is_code and role == "agent":
                    found.gaps.append("one of its agents comes from another run")
            case External() | Instance() if site := self._as_site(value):
                found.agents.append(site)
            case Instance():
                yield from self._of_object(use, value, role)
                for call in self._base_calls(value) if role == "agent" else ():
                    yield from self._arguments(use, call, "hook", found)
            case LibraryMethod(method):
                yield from self._of_library(use, method, role, found)
            case External():
                yield from self._of_library(use, value, role, found)

    def _of_object(self, use: Use, value: Instance, role: Role) -> Iterator[_Held]:
        """Its methods, and what they add to a library's agent that it derives from."""
        yield from ((each, role, False) for each in self._methods(value))
        classes = self._reader.classes
        if any(package_of(each.name) for each in classes.libraries(value.scope)):
            for cls in classes.mro(value.scope):
                yield from self._added(use, cls, cls.file, use.cost.roles)

    def _is_generated(self, listed: Display) -> bool:
        added = (each.at.statement for each in self._reader.heap.additions(listed))
        around = (each.node for statement in added for each in statement.around)
        return isinstance(listed.node, Comprehension) or any(isinstance(e, Loop) for e in around)

    def _of_library(
        self, use: Use, value: External, role: Role, found: Holdings
    ) -> Iterator[_Held]:
        if role == "tool" and not value.call and lists("runs", value.last_name):
            found.gaps.append(f"what its tool `{value.last_name}` runs is not followed")
        for made in chain_of(value):
            if site := self._as_site(made):
                found.agents.append(site)
                found.gaps.append(f"what `{value.last_name}` does with an agent is not followed")
            # `sorted(tools)` holds them still, but a `Thread` among its settings is no hook.
            elif role != "hook" or not is_standard(made.name):
                yield from self._given(use, made, "hook" if role == "agent" else role, found)

    def _given(self, use: Use, made: External, role: Role, found: Holdings) -> Iterator[_Held]:
        """When it was made, and since."""
        assert made.call
        if made.last_name in use.cost.uncounted:
            found.gaps.append(f"the calls of `{made.last_name}` are not counted")
        yield from self._arguments(use, made.call, role, found)
        adding, at = use.graph.adding if use.graph else (), made.call.at
        words = (*use.cost.roles, *adding, *_fields_set(at.statement))
        yield from self._added(use, made.call.node, at.scope.file, words)

    def _added(self, use: Use, owner: _Owner, home: File, words: Iterable[str]) -> Iterator[_Held]:
        for word in words:
            own = use.cost.roles.get(word, "hook")
            yield from ((e, own, own != "hook") for e in self.attached(word, home).get(owner, ()))

    def _arguments(
        self, use: Use, call: Call, role: Role, found: Holdings, *, by_name: bool = False
    ) -> Iterator[_Held]:
        reader, taken = self._reader, set[object]()
        is_agent = not by_name and role == "hook"
        for slot in (*use.cost.tools, *use.cost.agents):
            position = slot.position if is_agent and _is_of(slot, call) else None
            own = use.cost.roles[slot.argument]
            taken |= {slot.argument, position}
            given = reader.calls.argument(call, slot.argument, position)
            yield from ((each, own, is_agent or own == "agent") for each in given)
        positional = [] if by_name else enumerate(call.given.args)
        for name, node in (*positional, *((e.arg, e.value) for e in call.given.keywords)):
            is_off = isinstance(node, ast.Constant) and not node.value
            if not is_off and (name in use.cost.uncounted or (role == "tool" and name in _MODELS)):
                found.gaps.append(f"the calls that `{name}` adds are not counted")
                found.uncounted += found.gaps[-1:] * (name in use.cost.uncounted)
            if name not in taken or name is None:
                own = use.cost.roles.get(str(name), role)
                yield from ((each, own, False) for each in reader.value(node, call.at))

    def _base_calls(self, agent: Instance) -> list[Call]:
        """What a subclass of a library's agent hands to that one's constructor."""
        own = self._reader.classes.method(agent, "__init__")
        if own is None:
            return [agent.call] if agent.call else []
        return self._reader.calls.to_bases(Activation(Function(own, agent), agent.call))

    def _methods(self, value: Instance) -> Iterator[Function]:
        """`__call__`; and under a library's class, any method that its own do not call."""
        classes = self._reader.classes
        names = {name for each in classes.mro(value.scope) for name in each.bindings}
        methods = [each for name in sorted(names) if (each := classes.method(value, name))]
        called = {last_name(e) for one in methods for each in one.statements for e in each.calls}
        bases = (each for each in classes.libraries(value.scope) if each.last_name != "BaseModel")
        is_plugged = any(not is_standard(each.name) for each in bases)
        for each in methods:
            is_hook = (
                is_plugged
                and (each.decorators or each.name not in called)
                and each.name != "__init__"
            )
            if each.is_function and (is_hook or each.name == "__call__"):
                yield Function(each, value)

    def _attached_by(self, word: str, home: File) -> dict[_Owner, list[Value]]:
        """What each `a` gets by `@a.tool`, `a.tool(f)` or `a.tools.append(f)`."""
        found: dict[_Owner, list[Value]] = {}
        for statement in self._reader.project.search(word, home):
            for holder, given in _attachments(statement, word):
                values = self._reader.by_type.value(holder, At(statement))
                owners: list[_Owner] = [e.scope for e in values if isinstance(e, Instance)]
                owners += (e.call.node for one in values for e in chain_of(one) if e.call)
                for owner in owners:
                    found.setdefault(owner, []).extend(self._values(statement, given))
        return found

    def _values(self, statement: Statement, given: list[ast.expr] | None) -> Values:
        if given is None:
            return (Function(statement.defined),) if statement.defined else ()
        return tuple(each for node in given for each in self._reader.value(node, At(statement)))


# A library's tool that is given one of these may call a model itself.
_MODELS = ("llm", "model", "chain", "query_engine", "agent")


def _is_of(slot: Slot, call: Call) -> bool:
    """A position is that of one function, which the slot names."""
    return slot.call == last_name(call.given)


def _fields_set(making: Statement) -> list[str]:
    """`hooks`, where `a = Agent()` has `a.hooks = h` in the same file."""
    names = {dotted_name(each.target) for each in making.bindings}
    near = (e for name in names for e in making.scope.file.mentioning(name.rpartition(".")[2]))
    made = (store for each in near for store in stores(each.scope).get(each, ()))
    fields = (e.name for e in made if e.kind == "attribute" and dotted_name(e.holder) in names)
    return sorted({each for each in fields if isinstance(each, str)})


def _attachments(
    statement: Statement, word: str
) -> Iterator[tuple[ast.expr, list[ast.expr] | None]]:
    """Each holder, with what it is given. None stands for the function that is decorated."""
    node = statement.node
    for written in node.decorator_list if isinstance(node, Definition) else ():
        called = written.func if isinstance(written, ast.Call) else written
        if isinstance(called, ast.Attribute) and called.attr == word:
            yield called.value, None
    for call in statement.calls:
        if isinstance(call.func, ast.Attribute) and call.func.attr == word:
            yield call.func.value, [*call.args, *(each.value for each in call.keywords)]
        elif isinstance(call.func, ast.Attribute) and isinstance(node, ast.With | ast.AsyncWith):
            # As in `with a.override(tools=[f])`.
            yield call.func.value, [each.value for each in call.keywords if each.arg == word]
    for store in stores(statement.scope).get(statement, ()):
        if store.value and store.kind == "attribute" and store.name == word:
            added = (
                store.value.right
                if isinstance(node, ast.AugAssign) and isinstance(store.value, ast.BinOp)
                else store.value
            )
            yield store.holder, [added]
        elif store.value and isinstance(store.holder, ast.Attribute) and store.holder.attr == word:
            yield store.holder.value, [store.value]
    for alias in statement.bindings:
        if isinstance(alias.value, ast.Attribute) and alias.value.attr == word:
            made = (each for own in stores(statement.scope).values() for each in own)
            into = (each for each in made if dotted_name(each.holder) == dotted_name(alias.target))
            yield alias.value.value, [each.value for each in into if each.value]
