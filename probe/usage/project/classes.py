"""The project's classes: their order, their subclasses, and what their bodies declare."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from functools import cache
from itertools import takewhile
from typing import TYPE_CHECKING

from probe.python import classes
from probe.python.calls import components
from probe.python.index import Binding, Scope, per_scope
from probe.python.syntax import dotted_name, keyword, last_name, spelling
from probe.usage.libraries import hooks
from probe.usage.project import by_name, data_files
from probe.usage.project.annotations import conclusive, hinted
from probe.usage.project.values import (
    MISSING,
    NO_ARGUMENTS,
    Activation,
    At,
    Call,
    Class,
    Constant,
    External,
    Function,
    Instance,
    LibraryMethod,
    Unknown,
    Value,
    Values,
    is_any,
    is_told,
    present,
    union,
)

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator

PROPERTIES = {"property", "cached_property", "computed_field"}
AFTER_INIT = ("__post_init__", "model_post_init")
_DATACLASSES = {"dataclass", "define", "frozen"}
_ALIASES = ("validation_alias", "alias")
_FIELDS = {"Field", "field", "PrivateAttr", "ib", "attrib"}


class Classes:
    def __init__(self, reader: Evaluator, config_files: dict[str, tuple[str, str]]) -> None:
        self._reader, self._config_files = reader, config_files
        self._orders: dict[Scope, list[Scope]] = {}
        self._look_up, self.libraries = cache(self._bindings), cache(self._libraries)
        self.subclasses, self._children = cache(self._subclasses), cache(self._derived_from)

    def _bases(self, cls: Scope) -> Values:
        assert isinstance(cls.node, ast.ClassDef) and cls.definition
        written = (e.value if isinstance(e, ast.Subscript) else e for e in cls.node.bases)
        with self._reader.answers.afresh():
            return union(self._reader.value(each, At(cls.definition)) for each in written)

    def mro(self, cls: Scope) -> list[Scope]:
        """Of the project's own classes."""
        if cls not in self._orders:
            self._orders[cls] = [cls]
            orders = [self.mro(each.scope) for each in self._bases(cls) if isinstance(each, Class)]
            above = classes.linearise(orders) or [each for order in orders for each in order]
            self._orders[cls] = list(dict.fromkeys([cls, *above]))
        return self._orders[cls]

    def _libraries(self, cls: Scope) -> list[External]:
        """The bases that are not the project's."""
        found = (base for each in self.mro(cls) for base in self._bases(each))
        return [each for each in found if isinstance(each, External)]

    def _subclasses(self, cls: Scope) -> list[Scope]:
        found = (each for group in components([cls], self._children) for each in group)
        return [each for each in found if each is not cls]

    def _derived_from(self, cls: Scope) -> list[Scope]:
        named = dict.fromkeys(each.defined for _, each in self._reader.project.uses(cls))
        return [e for e in named if e and e.is_class and Class(cls) in self._bases(e)]

    def family(self, owner: Instance | Class) -> list[Scope]:
        """The classes whose code may run on it."""
        return [*self.mro(owner.scope), *(self.subclasses(owner.scope) if is_any(owner) else ())]

    def _declared(self, owner: Instance | Class, name: str) -> list[Binding]:
        return self._look_up(
            owner.scope, name, owner.after if isinstance(owner, Instance) else None
        )

    def _bindings(self, cls: Scope, name: str, after: Scope | None) -> list[Binding]:
        order = self.mro(cls)
        if after and after in order:
            order = order[order.index(after) + 1 :]
        found = classes.member(order, name)
        # A property's setter is bound last, and its getter is what a look-up runs.
        scope = found[0].statement.defined if found else None
        if scope and scope.parent and scope.decorators & {"setter", "deleter"}:
            return scope.parent.bindings[name][:1]
        return found

    def method(self, owner: Instance, name: str) -> Scope | None:
        found = self._declared(owner, name)
        scope = found[-1].statement.defined if found else None
        if scope and name == "__init__" and not owner.after:
            # A dataclass is given a constructor of its own.
            below = takewhile(lambda each: each is not scope.parent, self.mro(owner.scope))
            return None if any(each.decorators & _DATACLASSES for each in below) else scope
        return scope

    def constructors(self, value: Value) -> list[Function]:
        """What a call of it runs, if it is a class."""
        made = Instance(value.scope) if isinstance(value, Class) else None
        found = (self.method(made, each) for each in ("__init__", *AFTER_INIT) if made)
        return [Function(each, made) for each in found if each]

    def members(self, owner: Instance | Class, name: str) -> list[Binding]:
        """What a look-up may find in a class body, with the overrides of subclasses."""
        after = owner.after if isinstance(owner, Instance) else None
        below = self.subclasses(owner.scope) if is_any(owner) else ()
        # In a subclass with several bases, a look-up or `super()` may lead to another of them.
        overriding = (e for e in below if after or name in e.bindings or self._bases(e)[1:])
        overrides = (e for cls in overriding for e in self._look_up(cls, name, after))
        return list(dict.fromkeys([*self._declared(owner, name), *overrides]))

    def accessors(self, owner: Instance, name: str, *, is_store: bool) -> list[Scope]:
        """The methods that run unasked: a property's getter or setter, or a special method."""
        found = filter(None, (each.statement.defined for each in self.members(owner, name)))
        if name.startswith("__"):
            return list(found)
        getters = [each for each in found if each.decorators & PROPERTIES]
        beside = (
            e.statement.defined for one in getters if one.parent for e in one.parent.bindings[name]
        )
        return (
            [each for each in beside if each and "setter" in each.decorators]
            if is_store
            else getters
        )

    def initial(self, owner: Instance | Class, name: str) -> Values:
        """An attribute before any statement stores it. Nothing if no class declares it."""
        if loaded := self._config_file(owner, name):
            return loaded
        groups = [self._as_member(each, owner) for each in self.members(owner, name)]
        found = union(groups)
        annotated = next((e for e in self.mro(owner.scope) if name in classes.annotations(e)), None)
        if annotated and isinstance(owner, Instance):
            found = self._field(owner, annotated, name, found)
        return union([found, self._by_hooks(owner, name)]) if found else ()

    def _by_hooks(self, owner: Instance | Class, name: str) -> Values:
        """`__new__` and validators may put another value in place of a field's."""
        methods = [each for cls in self.mro(owner.scope) for each in _possible_hooks(cls)]
        if not methods or any(each.kind == "define" for each in self.members(owner, name)):
            return ()
        hooks = (each for each in methods if self._may_replace(each, name))
        return tuple(Unknown(f"{each.name} may replace {name}") for each in hooks)

    def inherited(self, owner: Instance | Class, name: str) -> Values:
        """What a library's base may supply."""
        bases = self.libraries(owner.scope)[:1]
        if isinstance(owner, Class):
            return tuple(each.member(name) for each in bases)
        return tuple(LibraryMethod(each.called().member(name), owner) for each in bases)

    def hooks(self, owner: Instance, name: str) -> Values:
        """Its own methods that a library's base runs for one that it inherits."""
        own = hooks(*(f"{each.name}.{name}" for each in self.libraries(owner.scope)))
        return union(self.initial(Instance(owner.scope, owner.call), each) for each in own)

    def _as_member(self, binding: Binding, owner: Instance | Class) -> Values:
        scope, reader = binding.statement.defined, self._reader
        if not (scope and scope.is_function):
            if isinstance(binding.value, ast.Call) and last_name(binding.value) in _FIELDS:
                call = Call.of(binding.value, At(binding.statement))
                return present(reader.calls.argument(call, "default", 0), self._by_factory(call))
            return reader.names.bound(binding, None)
        if "classmethod" in scope.decorators:
            return (Function(scope, Class(owner.scope)),)
        if not (isinstance(owner, Instance) and scope.receiver):
            return (Function(scope),)
        method = Function(scope, Instance(owner.scope, owner.call))
        is_property = scope.decorators & PROPERTIES
        return reader.returned(Activation(method, None)) if is_property else (method,)

    def _by_factory(self, field: Call) -> Iterator[Value]:
        """Only the project's own factories are followed."""
        made = Call(field.node, field.at, NO_ARGUMENTS)
        for factory in self._reader.calls.argument(field, "default_factory", None):
            if isinstance(factory, Class | Function):
                yield from self._reader.result(factory, made)
            else:
                yield Unknown("a field with no plain default")

    def _field(self, owner: Instance, holder: Scope, name: str, default: Values) -> Values:
        """What the constructor of a dataclass or a model takes as an argument."""
        reader, annotation = self._reader, classes.annotations(holder)[name].annotation
        if not owner.call and (found := conclusive(reader, annotation, At(holder.body[0]))):
            return found
        typed = hinted(reader, annotation, At(holder.body[0]))
        if own := self.method(owner, "__init__"):
            above = reader.calls.to_bases(Activation(Function(own, owner), owner.call))
            given = union(reader.calls.argument(call, name, None) for call in above)
            found = present(given or (MISSING,), default)
            return found if is_told(found) else union([found, typed])
        if any(base.name.endswith("Settings") for base in self.libraries(owner.scope)):
            default = tuple(data_files.overridden(each, name.upper()) for each in default)
        fields = (
            each for cls in reversed(self.mro(owner.scope)) for each in classes.annotations(cls)
        )
        position = list(dict.fromkeys(fields)).index(name)
        made = [owner.call] if owner.call else [e.call for e in reader.calls.callers(owner.scope)]
        declared = classes.annotations(holder)[name].value
        aliases = (keyword(declared, e) for e in _ALIASES if isinstance(declared, ast.Call))
        other = next((str(e.value) for e in aliases if isinstance(e, ast.Constant)), name)
        given = union(
            present(reader.calls.argument(e, other, position), reader.calls.argument(e, name, None))
            for e in made
            if e
        )
        outside = (
            Unknown(f"{name} is a field that code outside the project may set", True),
            MISSING,
        )
        found = present(given or outside, default)
        found = union([found, self._updates(holder, name)]) if not owner.call else found
        # What can't be told may be a table that lacks the field, as in `Config(**loaded)`.
        return found if is_told(found) else union([found, default, typed])

    def _updates(self, cls: Scope, field: str) -> Values:
        """A function that takes the class as a graph's state returns its changes as a dict."""
        reader, project = self._reader, self._reader.project
        if reader.by_type is reader:
            return ()
        takers = {each.defined for _, each in project.uses(cls)}
        inside = (each for each in project.search(field, cls.file) if each.scope in takers)
        return by_name.entries(reader, field, (e for e in inside if isinstance(e.node, ast.Return)))

    def _config_file(self, owner: Instance | Class, name: str) -> Values:
        """An attribute that a library's class decorator fills from a file."""
        decorator, default = self._config_files.get(name, ("", ""))
        holder = next((e for e in self.mro(owner.scope) if decorator in e.decorators), None)
        if not (decorator and holder):
            return ()
        named = union(self._reader.names.bound(e, None) for e in holder.bindings.get(name, ()))
        return tuple(data_files.load(each, holder.file) for each in named or [Constant(default)])

    def _may_replace(self, method: Scope, field: str) -> bool:
        assert method.definition
        at, words = At(method.definition), set(map(spelling, method.definition.nodes))
        made = (e for call in at.statement.calls for e in self._reader.value(call.func, at))
        words |= {each.last_name for each in made if isinstance(each, External)}
        if words & {"field_validator", "validator"} and words & {field, "*"}:
            results = (
                each.node.value for each in method.statements if isinstance(each.node, ast.Return)
            )
            given = method.parameters.keys() - method.bindings.keys()
            return not all(each and dotted_name(each) in given for each in results)
        is_early = bool(words & {"model_validator", "root_validator"}) and "after" not in words
        return is_early or method.name == "__new__"


@per_scope
def _possible_hooks(cls: Scope) -> list[Scope]:
    methods = filter(None, (each.defined for each in cls.body))
    return [each for each in methods if each.decorators or each.name == "__new__"]
