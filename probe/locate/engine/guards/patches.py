"""Stores into a module, class, function, object or the environment, from outside its definition.

One rule: if code that may run on import stores the name, or a computed name, into something that
may be this object, the value is unresolved. The whole package is searched, and its text tells
which files to parse.
"""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property

from probe.locate.engine.classes import hierarchy
from probe.locate.engine.guards import callees, startup, tables, uses, writes
from probe.locate.engine.guards.uses import Origin, Use
from probe.locate.engine.outcomes import Shadowed, Unresolved
from probe.locate.engine.sources import Text
from probe.locate.engine.values import (
    Builtin,
    Class,
    Context,
    Function,
    Imported,
    Instance,
    Known,
    Value,
)
from probe.locate.engine.world import Module, Site, World
from probe.python import syntax
from probe.python.index import Binding, Scope, Statement, per_scope

Owner = Imported | Class | Function | Instance | Builtin
_ENVIRONMENT = Builtin("os.environ")
_REFLECTION = ("setattr", "__setattr__", "delattr", "__dict__", "vars", *uses.FIELD_TABLES)
_SETS_VARIABLES = (
    *("environ[", "environ.update", "environ.setdefault", "environ.__", "environ |=", "putenv"),
    *("environ as ", "environ\n", "environ)", "environ,"),
)


def check(owner: Owner, name: str, context: Context, value: Value | None) -> None:
    """`value` is what the definition gives the name."""
    # No table of settings replaces a class or a method, so such a name must be written out.
    is_definition = isinstance(value, Class | Function | Imported | Builtin) or name[:2] == "__"
    if site := _patch(_Search(owner, name, is_definition, context.module, context.world)):
        raise Shadowed(f"{name} is changed after its definition, at {site}", site)


def check_class(owner: Class, name: str) -> None:
    inner = next((e.statement.defined for e in owner.scope.bindings.get(name, ())), None)
    check(owner, name, owner.context, Function(inner, owner.body) if inner else None)


def check_variable(variable: str, context: Context) -> None:
    """A variable is not unset if the package itself may set it."""
    if site := _patch(_Search(_ENVIRONMENT, variable, False, context.module, context.world)):
        reason = f"{site.module.name} sets the environment variable {variable} itself"
        raise Unresolved(reason, site)


def check_own_module(name: str, context: Context, reaching: list[Binding | None]) -> None:
    """What a module does to its own names, through `global` or its namespace."""
    world, module = context.world, context.module
    if not world.is_guarded:
        return
    for binding in module.scope.rebindings(name):
        with world.unguarded():
            here = callees.context_at(binding.statement, module, world)
            if site := startup.trigger(here, startup.is_constructor):
                raise Unresolved(f"{name} may be changed by {here.scope.name}", site)
    if _reaches_own_namespace(module.scope):
        is_definition = all(each and each.kind in ("define", "import") for each in reaching)
        is_definition = is_definition or (context.statement is not None and reaching == [None])
        search = _Search(Imported(module), name, is_definition, module, world, is_local=True)
        if site := _patch(search):
            raise Unresolved(f"{name} may be changed while {module.name} is imported", site)


@per_scope
def _reaches_own_namespace(module: Scope) -> bool:
    pieces = ("globals(", "locals(", "vars()", "exec(", ".modules[")
    return any(map(module.file.mentions, pieces))


def modules(texts: Iterable[Text], world: World) -> Iterator[Module]:
    """Parsed. One that is too large or damaged is passed over only if nothing imports it."""
    for text in texts:
        if module := world.module_at(text.path):
            try:
                _ = module.scope
            except Unresolved:
                # What cannot be parsed, Python cannot run either.
                if text.content is None and startup.may_be_imported(module, world):
                    raise
            else:
                yield module


def _patch(search: _Search) -> Site | None:
    if not search.world.is_guarded:
        return None
    with search.world.unguarded():
        return search.world.once(_Search.first, search)


@dataclass(frozen=True)
class _Search:
    owner: Owner
    name: str
    is_definition: bool
    asker: Module
    world: World
    is_local: bool = False
    """Whether to look only in the owner's own module."""

    @cached_property
    def home(self) -> Module:
        owner = self.owner
        if isinstance(owner, Builtin):
            return self.asker
        return owner.module if isinstance(owner, Imported) else owner.site.module

    @cached_property
    def cls(self) -> Class | None:
        found = self.owner.of if isinstance(self.owner, Instance) else self.owner
        return found if isinstance(found, Class) else None

    @cached_property
    def word(self) -> str:
        """What its own module, or its package, calls the owner."""
        match self.owner:
            case Instance(call, context=Context(statement=statement)):
                made = (e for e in statement.bindings if e.value is call) if statement else ()
                return next((syntax.last_name(each.target) for each in made), "")
            case Class() | Function():
                return self.owner.scope.name
        name = self.owner.module.name if isinstance(self.owner, Imported) else self.owner.name
        return name.rpartition(".")[2]

    def first(self) -> Site | None:
        homes = [self.home, *(e.module for e in (hierarchy.readable(self.cls) if self.cls else ()))]
        searched = [each for each in dict.fromkeys(homes) if each.path.endswith(".py")]
        if not self.is_local:
            searched += (e for e in modules(self._suspects(), self.world) if e not in homes)
        for module in searched:
            for use in self._uses(module):
                here = callees.context_at(use.statement, module, self.world)
                if self._may_store(use, here) and (site := startup.trigger(here, self._is_made_by)):
                    return site
                if use.key == self.name and _is_parameter(use.origin) and self.word:
                    # `def tune(cls): cls.limit = 5` counts where the owner is handed to it.
                    near = self.world.mentioning(use.statement.scope.name, self.home)
                    handing = (each for each in near if each.mentions(self.word))
                    searched += (e for e in modules(handing, self.world) if e not in searched)
        return None

    def _suspects(self) -> list[Text]:
        name, word = self.name, self.word

        if self.owner == _ENVIRONMENT:
            near = [
                e
                for piece in ("environ", "putenv")
                for e in self.world.mentioning(piece, self.home)
            ]
            found = [each for each in near if each.mentions(*_SETS_VARIABLES)]
        else:
            found = [e for e in self.world.mentioning(name, self.home) if self._may_spell_store(e)]
        if word and not (self.is_definition or self.owner == _ENVIRONMENT):
            given = [f"attr({word}", f"__({word}", f"{word}.__", f"vars({word}"]
            given += [f"({word},", f"{word}.model_fields"] if self.cls else []
            found += (e for e in self.world.mentioning(word, self.home) if e.mentions(*given))
        return list(dict.fromkeys(found))

    def _may_spell_store(self, text: Text) -> bool:
        name, word = self.name, self.word
        if text.may_store(name):
            return True
        if not text.mentions(word):
            return False
        if text.mentions(f'"{name}"', f"'{name}'") and text.mentions("setattr"):
            return True
        # Variables are often named like modules, so here a call counts only beside the name.
        handed = (f"({word},", f"({word})", f", {word},", f", {word})")
        return not (self.cls or self.is_definition) and text.mentions(*handed)

    def _uses(self, module: Module) -> Iterator[Use]:
        """The stores of the name or of a computed one, and the calls that get the owner."""
        file = module.file
        if file.mentions(self.name):
            near = file.mentioning(self.name)
            for scope in dict.fromkeys(each.scope for each in near if _may_be_store(each)):
                yield from (use for use in uses.changes(scope) if use.key == self.name)
        is_spelled = file.mentions(f'"{self.name}"') or file.mentions(f"'{self.name}'")
        if self.is_definition and not is_spelled:
            return
        yield from _computed(module.scope)
        words = _names_for(self.word, module.scope) if self.word else []
        if self.cls and any(each.module == module for each in hierarchy.readable(self.cls)):
            words += ["cls", "type", "__class__"]
        for word in (*words, "modules", "putenv"):
            for scope in dict.fromkeys(each.scope for each in file.mentioning(word)):
                used = uses.by_name(scope).get(word, ())
                yield from (use for use in used if use.key is None)

    def _may_store(self, use: Use, context: Context) -> bool:
        is_table = self.owner == _ENVIRONMENT
        # The owner's own methods are searched as they stand, and need not be entered.
        search = writes.Search(self.name, None, is_table)
        node = use.origin.node
        if context.scope.name == "__getattr__" and uses.is_own_namespace(node):
            return False  # That is how a lazy module remembers what it supplies.
        if syntax.last_name(use.node) == "exec" and use.node is node:
            return self._may_be_owner(use.origin, use, context)
        if use.store and isinstance(node, ast.Attribute) and node.attr in _TABLES:
            # `Model.model_fields["limit"].default = 5`, or `f.__kwdefaults__["limit"] = 5`.
            inner = uses.origins(node.value, use.origin.statement)
            return any(self._may_be_owner(each, use, context) for each in inner)
        if use.store and not is_table and not use.sets_attribute:
            return False
        if not self._may_be_owner(use.origin, use, context):
            return False
        if use.argument and isinstance(use.node, ast.Call) and not self._may_be_defined(use.node):
            return self.name in use.spelled
        if is_table and use.method in ("setdefault", "update") and not use.origin.is_exact:
            return True
        return bool(tables.present(search.made_by(use, context)))

    def _may_be_defined(self, call: ast.Call) -> bool:
        """A method that the package lacks is not worth finding its receiver for."""
        if not isinstance(call.func, ast.Attribute):
            return True
        near = self.world.mentioning(name := call.func.attr, self.home)
        return any(
            each.mentions(f"def {name}", f"class {name}", f"{name} =", f"as {name}")
            for each in near
        )

    def _may_be_owner(self, origin: Origin, use: Use, context: Context) -> bool:
        node, owner = origin.node, self.owner
        context = callees.context_at(origin.statement, context.module, self.world)
        method = context.function
        is_own = bool(self.cls and method and method.context.owner in hierarchy.readable(self.cls))
        match node:
            case ast.Call() if uses.is_own_namespace(node):
                is_global = syntax.last_name(node) == "globals" or context.frame is None
                return owner == (Imported(context.module) if is_global else context.owner)
            case ast.Subscript(ast.Attribute(attr="modules"), key):
                name = callees.declared(key, context)
                if not isinstance(owner, Imported):
                    return False
                return name.value == owner.module.name if isinstance(name, Known) else bool(use.key)
            case ast.Attribute(inner, "__class__") | ast.Call(ast.Name("type"), [inner]):
                is_receiver = syntax.dotted_name(inner) == context.scope.receiver
                return is_own and is_receiver and isinstance(owner, Class)
            case ast.Name(name) if method and name == method.scope.receiver:
                if isinstance(owner, Class):
                    # A hook is given the subclass, and is judged apart.
                    return is_own and method.takes_class and "subclass" not in method.scope.name
                return is_own and not startup.is_constructor(method.scope)
        if isinstance(node, ast.Name) and uses.is_variable(node.id, context.scope):
            return False  # What it is given has an origin of its own.
        if (value := callees.declared(node, context)) is not None:
            return value == owner
        # What cannot be told counts if it has the owner's name, or a module takes it from anywhere.
        is_taken = use.key is not None and use.sets_attribute and context.frame is None
        root = syntax.dotted_name(node).partition(".")[0]
        return is_taken or (
            syntax.last_name(node) == self.word and not uses.is_variable(root, context.scope)
        )

    def _is_made_by(self, scope: Scope) -> bool:
        """Whether the function counts although no import calls it."""
        if self.owner == _ENVIRONMENT:
            return startup.is_constructor(scope)
        own = hierarchy.readable(self.owner) if isinstance(self.owner, Class) else []
        return startup.is_constructor(scope) and any(scope.owner is each.scope for each in own)


_TABLES = (*uses.FIELD_TABLES, "__kwdefaults__")


def _may_be_store(statement: Statement) -> bool:
    is_assigned = any(not isinstance(each.target, ast.Name) for each in statement.bindings)
    return is_assigned or any(
        syntax.last_name(each) in ("setattr", "__setattr__", "delattr", "update", "setdefault")
        for each in statement.calls
    )


def _is_parameter(origin: Origin) -> bool:
    node, scope = origin.node, origin.statement.scope
    is_name = isinstance(node, ast.Name)
    name = syntax.dotted_name(node)
    return is_name and name in scope.home(name).parameters and name != scope.receiver


def _names_for(word: str, module: Scope) -> list[str]:
    found = [word]
    for each in module.file.mentioning(word) if module.file.mentions(f"{word} as ") else ():
        found += (e.alias.asname for e in each.bindings if e.alias and e.alias.asname)
    return list(dict.fromkeys(found))


@per_scope
def _computed(module: Scope) -> list[Use]:
    """The file's stores of attributes under computed names."""
    words = (*_REFLECTION, *uses.NAMESPACES, "__kwdefaults__")
    near = [each for word in words for each in module.file.mentioning(word)]
    found = [
        use
        for scope in dict.fromkeys(each.scope for each in near)
        for use in uses.changes(scope)
        if (use.key is None and use.sets_attribute) or syntax.last_name(use.origin.node) in _TABLES
    ]
    for statement in module.file.mentioning("exec"):
        for call in statement.calls:
            spaces = call.args[1:]
            if syntax.dotted_name(call.func) == "exec" and all(map(uses.is_own_namespace, spaces)):
                found.append(Use(statement, call, Origin(call, statement)))
    return found
