"""Stores into a module, class, function, object or the environment, from outside its definition.

One rule: if code that may run on import stores the name, or a computed name, into something that
may be this object, the value is unresolved. The whole package is searched.
"""

from __future__ import annotations

import ast
from dataclasses import dataclass
from functools import cached_property

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.guards import callees, startup, suspects, tables, uses, writes
from probe.locate.engine.outcomes import Shadowed, Unresolved
from probe.locate.engine.values import Builtin, Class, Context, Function, Instance, Known, Value
from probe.locate.engine.world import Module, Site, World, per_world
from probe.python import syntax
from probe.python.index import Binding, Scope

_ENVIRONMENT = Builtin("os.environ")


def check(
    owner: Module | Class | Function | Instance, name: str, world: World, value: Value | None
) -> None:
    """`value` is what the definition gives the name."""
    home = owner if isinstance(owner, Module) else owner.site.module
    # No table of settings replaces a class or a method, so such a name must be written out.
    is_definition = isinstance(value, Class | Function | Module | Builtin) or name[:2] == "__"
    if site := _patch(_Owner(owner, home, world), name, is_definition):
        raise Shadowed(f"{name} is changed after its definition, at {site}", site)


def check_class(owner: Class, name: str) -> None:
    inner = next((each.statement.defined for each in owner.scope.bindings.get(name, ())), None)
    check(owner, name, owner.world, Function(inner, owner.body) if inner else None)


def check_variable(variable: str, context: Context) -> None:
    """A variable is not unset if the package itself may set it."""
    if site := _patch(_Owner(_ENVIRONMENT, context.module, context.world), variable, False):
        reason = f"{site.module.name} sets the environment variable {variable} itself"
        raise Unresolved(reason, site)


def check_own_module(name: str, context: Context, reaching: list[Binding | None]) -> None:
    """What a module does to its own names, through `global` or its namespace."""
    world, module = context.world, context.module
    for binding in module.scope.rebindings(name):
        with world.unguarded():
            here = callees.context_at(binding.statement, module, world)
            if site := startup.trigger(here, startup.is_constructor):
                raise Unresolved(f"{name} may be changed by {here.scope.name}", site)
    if suspects.reaches_own_namespace(module.scope):
        is_definition = all(each and each.kind in ("define", "import") for each in reaching)
        is_builtin = context.statement is not None and reaching == [None]
        owner = _Owner(module, module, world, is_local=True)
        if site := _patch(owner, name, is_definition or is_builtin):
            raise Unresolved(f"{name} may be changed while {module.name} is imported", site)


def _patch(owner: _Owner, name: str, is_definition: bool) -> Site | None:
    """The statement that sets one off."""
    return _first(owner, name, is_definition) if owner.world.is_guarded else None


@per_world
def _first(owner: _Owner, name: str, is_definition: bool) -> Site | None:
    with owner.world.unguarded():
        found = owner.stores(name, is_definition)
        return next(filter(None, (startup.trigger(each, owner.is_made_by) for each in found)), None)


@dataclass(frozen=True)
class _Owner:
    value: Module | Class | Function | Instance | Builtin
    home: Module
    world: World
    is_local: bool = False
    """Whether to look only in its own module."""

    @cached_property
    def classes(self) -> list[Class]:
        """Those whose methods may get it."""
        cls = self.value.of if isinstance(self.value, Instance) else self.value
        return hierarchy.readable(cls) if isinstance(cls, Class) else []

    @cached_property
    def word(self) -> str:
        """What its own module, or its package, calls it."""
        match self.value:
            case Instance(call, context=Context(statement=statement)):
                made = (e for e in statement.bindings if e.value is call) if statement else ()
                return next((syntax.last_name(each.target) for each in made), "")
            case Class() | Function():
                return self.value.scope.name
        return self.value.name.rpartition(".")[2]

    @per_world
    def stores(self, name: str, is_definition: bool) -> list[Context]:
        """The statements that may store the name into it, whenever they run."""
        world, found = self.world, []
        searched = self._searched(name, is_definition)
        for module in searched:
            written = [*suspects.stores_of(name, module.scope)]
            is_quoted = any(module.file.mentions(f"{mark}{name}{mark}") for mark in "\"'")
            unwritten = self._uses(module) if is_quoted or not is_definition else []
            for use in (*(each for each in written if self._may_get(each, module)), *unwritten):
                here = callees.context_at(use.statement, module, world)
                if self._may_store(use, name, here):
                    found.append(here)
            # `def tune(cls): cls.limit = 5` counts where the owner is handed to it.
            for use in filter(_is_into_parameter, written if self.word else ()):
                near = suspects.calling(use, self.word, self.home, world)
                handing = suspects.modules(near, world)
                searched += [each for each in handing if each not in searched]
        return found

    def _searched(self, name: str, is_definition: bool) -> list[Module]:
        home, world, texts = self.home, self.world, []
        if self.value == _ENVIRONMENT:
            texts = suspects.setting_variables(home, world)
        elif not self.is_local:
            texts = suspects.storing(name, self.word, home, world)
            if self.word and not is_definition:
                texts += suspects.handing(self.word, home, world, None if self.classes else name)
        # These may store into it without naming it, as through `self`, `cls` or `globals()`.
        homes = [home, *(each.module for each in self.classes)]
        homes = [] if is_definition and not self.is_local else homes
        found = dict.fromkeys([*homes, *suspects.modules(texts, world)])
        return [each for each in found if each.path.endswith(".py")]

    @per_world
    def _uses(self, module: Module) -> list[uses.Use]:
        """Its stores under computed names, and the calls that get it."""
        words = [self.word, "putenv" if self.value == _ENVIRONMENT else "modules"]
        if any(each.module == module for each in self.classes):
            words += ["cls", "__class__", *(["type"] if module.file.mentions("type(self") else [])]
        found = [use for word in words if word for use in suspects.uses_of(word, module.scope)]
        return [e for e in (*suspects.computed(module.scope), *found) if self._may_get(e, module)]

    def _may_get(self, use: uses.Use, module: Module) -> bool:
        node = use.origin.node
        if use.store and isinstance(node, ast.Attribute) and node.attr in suspects.TABLES:
            # `Model.model_fields["limit"].default = 5`, or `f.__kwdefaults__["limit"] = 5`.
            inner = uses.origins(node.value, use.origin.statement)
            return any(self._may_be(each, use, module) for each in inner)
        if use.statement.scope.name == "__getattr__" and uses.is_own_namespace(node):
            return False  # That is how a lazy module remembers what it supplies.
        # Its own methods are searched as they stand, so a call of one need not be entered.
        is_idle = use.method is not None or (use.store and not use.sets_attribute)
        return (self.value == _ENVIRONMENT or not is_idle) and self._may_be(use.origin, use, module)

    def _may_store(self, use: uses.Use, name: str, context: Context) -> bool:
        is_table = self.value == _ENVIRONMENT
        if use.node is use.origin.node or syntax.last_name(use.origin.node) in suspects.TABLES:
            return True  # `exec`, or a table of defaults.
        if is_table and use.method in ("setdefault", "update") and not use.origin.is_exact:
            return True
        match use.node:
            case ast.Call(ast.Attribute(attr=method)) if use.argument:
                # A method that the package lacks is not worth finding its receiver for.
                forms = (f"def {method}", f"class {method}", f"{method} =", f"as {method}")
                if not any(e.mentions(*forms) for e in self.world.mentioning(method, self.home)):
                    return name in use.spelled
        return bool(tables.present(writes.Search(name, None, is_table).made_by(use, context)))

    def _may_be(self, origin: uses.Origin, use: uses.Use, module: Module) -> bool:
        node, owner, scope = origin.node, self.value, origin.statement.scope
        is_own = any(scope.owner is each.scope for each in self.classes)
        is_variable = isinstance(node, ast.Name) and uses.is_variable(node.id, scope)
        if is_variable and not (is_own and syntax.dotted_name(node) == scope.receiver):
            return False  # What it is given has an origin of its own.
        context = callees.context_at(origin.statement, module, self.world)
        match node:
            case ast.Name() if is_variable and context.function:
                if isinstance(owner, Class):
                    # A hook is given the subclass, and is judged apart.
                    return context.function.takes_class and "subclass" not in scope.name
                return not startup.is_constructor(scope)
            case ast.Call() if uses.is_own_namespace(node):
                is_global = syntax.last_name(node) == "globals" or context.frame is None
                return owner == (module if is_global else context.owner)
            case ast.Subscript(ast.Attribute(attr="modules"), key):
                name = callees.declared(key, context)
                is_named = name.value == self.home.name if isinstance(name, Known) else use.key
                return isinstance(owner, Module) and bool(is_named)
            case ast.Attribute(inner, "__class__") | ast.Call(ast.Name("type"), [inner]):
                is_receiver = syntax.dotted_name(inner) == scope.receiver
                return is_own and is_receiver and isinstance(owner, Class)
        if (value := callees.declared(node, context)) is not None:
            return value == owner
        # What cannot be told counts if it has the owner's name, or a module takes it from anywhere.
        is_taken = use.key is not None and use.sets_attribute and context.frame is None
        is_taken = is_taken and not isinstance(node, ast.Attribute)
        root = syntax.dotted_name(node).partition(".")[0]
        is_named = bool(self.word) and syntax.last_name(node) == self.word
        return is_taken or (is_named and not uses.is_variable(root, scope))

    def is_made_by(self, scope: Scope) -> bool:
        """Whether the function counts although no import calls it."""
        is_own = isinstance(self.value, Class) and any(scope.owner is e.scope for e in self.classes)
        return startup.is_constructor(scope) and (is_own or self.value == _ENVIRONMENT)


def _is_into_parameter(use: uses.Use) -> bool:
    name, scope = syntax.dotted_name(use.origin.node), use.origin.statement.scope
    return use.sets_attribute and name in scope.home(name).parameters and name != scope.receiver
