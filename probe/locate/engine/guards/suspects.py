"""Where a patch may be, going by text and syntax alone. The text tells which files to parse."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator

from probe.locate.engine.guards import startup, uses
from probe.locate.engine.outcomes import Unresolved
from probe.locate.engine.sources import Text
from probe.locate.engine.world import Module, World
from probe.python import calls, syntax
from probe.python.index import Scope, Statement, per_scope

TABLES = (*uses.FIELD_TABLES, "__kwdefaults__")
"""Attributes that hold the defaults of a class or a function."""
_REFLECTION = ("setattr", "__setattr__", "delattr", "__dict__", *uses.NAMESPACES, *TABLES)
_SETS_VARIABLES = (
    *("environ[", "environ.update", "environ.setdefault", "environ.__", "environ |=", "putenv"),
    *("environ as ", "environ\n", "environ)", "environ,"),
)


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


def storing(name: str, word: str, home: Module, world: World) -> list[Text]:
    """The files that may write out a store of the name, into what is called `word`."""
    quoted = (f'"{name}"', f"'{name}'")
    return [
        each
        for each in world.mentioning(name, home)
        if each.may_store(name)
        or (
            each.mentions(*quoted, holding=name)
            and each.mentions("setattr")
            and each.mentions(word)
        )
    ]


def handing(word: str, home: Module, world: World, beside: str | None) -> list[Text]:
    """The files that may store computed names into it, or give it to a call.

    Variables are often named like modules, so for those a call counts only `beside` the name.
    """
    reflected = (f"attr({word}", f"__({word}", f"{word}.__", f"vars({word}", f"{word}.model_fields")
    given = (f"({word},", f"({word})", f", {word},", f", {word})") if beside else (f"({word},",)
    named = set(world.mentioning(beside or word, home))
    return [
        each
        for each in world.mentioning(word, home)
        if each.mentions(*reflected, *(given if each in named else ()), holding=word)
    ]


def calling(store: uses.Use, word: str, home: Module, world: World) -> list[Text]:
    """The files that may hand it to the function of a store, or to that one's callers nearby."""
    function = store.statement.scope
    names = [function.name]
    for name in names:
        near = (each.scope.name for each in function.file.mentioning(name))
        names += [each for each in dict.fromkeys(near) if each and each not in names]
    first = tuple(f"{name}({word}" for name in names)
    is_first = (
        syntax.dotted_name(store.origin.node)
        in calls.positional(function, is_bound=bool(function.receiver))[:1]
    )
    later = (f"={word},", f"={word})", *(() if is_first else (f", {word},", f", {word})")))
    return [
        each
        for each in world.mentioning(word, home)
        if each.mentions(*first, holding=word)
        or (each.mentions(*later, holding=word) and each.mentions(f"{function.name}("))
    ]


def setting_variables(home: Module, world: World) -> list[Text]:
    near = (each for piece in ("environ", "putenv") for each in world.mentioning(piece, home))
    return [each for each in near if each.mentions(*_SETS_VARIABLES)]


def stores_of(name: str, module: Scope) -> Iterator[uses.Use]:
    """Those that write the name out."""
    near = module.file.mentioning(name)
    is_store = {"setattr", "__setattr__", "delattr", "update", "setdefault"}
    scopes = (
        each.scope
        for each in near
        if any(not isinstance(binding.target, ast.Name) for binding in each.bindings)
        or not is_store.isdisjoint(map(syntax.last_name, each.calls))
    )
    return (use for each in dict.fromkeys(scopes) for use in uses.changes(each) if use.key == name)


def uses_of(word: str, module: Scope) -> list[uses.Use]:
    """All that may store a computed name into what has this last name, or an alias of it."""
    known, file = _uses_by_word(module), module.file
    if word not in known:
        aliases = (e.alias for each in file.mentioning(word) for e in each.bindings if e.alias)
        found: list[uses.Use] = []
        for name in {word, *(e.asname for e in aliases if e.asname and e.name == word)}:
            scopes = dict.fromkeys(e.scope for e in file.mentioning(name) if _lets_go(name, e))
            found += (use for each in scopes for use in uses.by_name(each).get(name, ()))
        known[word] = sorted((use for use in found if use.key is None), key=uses.moment)
    return known[word]


@per_scope
def _uses_by_word(_module: Scope) -> dict[str, list[uses.Use]]:
    return {}


def _lets_go(name: str, statement: Statement) -> bool:
    """Whether it does more with the object than call it, test it or read an attribute."""
    named = {each for each in statement.nodes if syntax.spelling(each) == name}
    for node in statement.nodes if name not in ("type", "environ", "putenv") else ():
        match node:
            case ast.Call(func, given):
                named -= {
                    func,
                    *(given if syntax.dotted_name(func) in uses.ONLY_LOOK - {"vars"} else ()),
                }
            case ast.Attribute(holder, attribute) if attribute != "__dict__":
                named.discard(holder)
    return any(isinstance(each, ast.Name | ast.Attribute) for each in named)


@per_scope
def computed(module: Scope) -> list[uses.Use]:
    """The file's stores of attributes under computed names."""
    near = [each for word in _REFLECTION for each in module.file.mentioning(word)]
    found = [
        use
        for scope in dict.fromkeys(each.scope for each in near)
        for use in uses.changes(scope)
        if (use.key is None and use.sets_attribute) or syntax.last_name(use.origin.node) in TABLES
    ]
    for statement in module.file.mentioning("exec"):
        for call in statement.calls:
            spaces = call.args[1:]
            if syntax.dotted_name(call.func) == "exec" and all(map(uses.is_own_namespace, spaces)):
                found.append(uses.Use(statement, call, uses.Origin(call, statement)))
    return found


@per_scope
def reaches_own_namespace(module: Scope) -> bool:
    pieces = ("globals(", "locals(", "vars()", "exec(", ".modules[")
    return any(map(module.file.mentions, pieces))
