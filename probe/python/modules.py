"""Imports between files: what a module exports, and so what a star import binds."""

import ast
from collections import OrderedDict
from dataclasses import replace
from typing import Protocol

from probe.python.index import STAR, Binding, File, Scope, Statement
from probe.python.stores import stores
from probe.python.syntax import dotted_name, start

# A tree takes about 40 times the memory of its text.
_KEPT_SOURCE_BYTES = 2_000_000
_ALL = "__all__"


class Modules(Protocol):
    """Where imports lead: among wheels, or in a project's folders."""

    def imported(self, importer: File, name: str, level: int) -> File | None:
        """None where its source is not at hand."""


class Computed(Exception):
    """`__all__` is built in a way that only running it can tell."""


def bindings_of(scope: Scope, name: str, modules: Modules) -> list[Binding]:
    """A name's bindings in source order, with the star imports that bind it, or may."""
    own = scope.bindings.get(name, [])
    for star in scope.bindings.get(STAR, ()):
        if (is_bound := star_binds(star, name, modules)) is not False:
            own = [*own, star if is_bound else replace(star, is_conditional=True)]
    return sorted(own, key=lambda e: start(e.statement.node)) if STAR in scope.bindings else own


def source_of(statement: Statement, modules: Modules) -> File | None:
    """The module of a `from ... import`."""
    node = statement.node
    assert isinstance(node, ast.ImportFrom)
    return modules.imported(statement.scope.file, node.module or "", node.level)


def star_binds(
    star: Binding, name: str, modules: Modules, through: tuple[File, ...] = ()
) -> bool | None:
    """None for perhaps. `through` are the modules whose star imports have led here."""
    through = (*through, star.statement.scope.file)
    if (file := source_of(star.statement, modules)) is None:
        return None
    if file in through:
        return False
    try:
        listed = exports(file, modules)
    except Computed:
        return False if _defines(file, name, modules, through) is False else None
    if listed is not None:
        return (listed[name] or None) if name in listed else False
    return False if name.startswith("_") else _defines(file, name, modules, through)


def _defines(file: File, name: str, modules: Modules, through: tuple[File, ...]) -> bool | None:
    own = file.scope.bindings.get(name, [])
    if own and not own[-1].statement.parent:
        return own[-1].kind != "delete"
    found = {star_binds(e, name, modules, through) for e in file.scope.bindings.get(STAR, ())}
    return True if True in found else None if own or None in found else False


def exports(file: File, modules: Modules, through: tuple[File, ...] = ()) -> dict[str, bool] | None:
    """The names in `__all__`, each with whether it surely is there. None if there is no list."""
    if not file.mentions(_ALL) or _ALL not in file.scope.bindings:
        return None
    if file in through:
        raise Computed
    listed: dict[str, bool] = {}

    def names(node: ast.expr | None) -> dict[str, bool]:
        match node:
            case ast.Constant(str(name)):
                return {name: True}
            case ast.List(parts) | ast.Tuple(parts):
                return {name: sure for each in parts for name, sure in names(each).items()}
            case ast.Starred(inner) | ast.Call(ast.Name("list" | "tuple" | "sorted"), [inner]):
                return names(inner)
            case ast.BinOp(left, ast.Add(), right):
                return names(left) | names(right)
            case ast.Name("__all__"):
                return listed
            case ast.Attribute(ast.Name(held), "__all__"):
                if other := _module_named(file, held, modules):
                    return exports(other, modules, (*through, file)) or {}
        raise Computed

    for statement in file.scope.statements:
        changes = [
            e for e in stores(file.scope).get(statement, ()) if dotted_name(e.holder) == _ALL
        ]
        values = [e.value for e in statement.bindings if dotted_name(e.target) == _ALL]
        if any(each.kind not in ("add", "extend") for each in changes):
            raise Computed
        for new in [*map(names, values), *(listed | names(each.value) for each in changes)]:
            either = {e: listed.get(e, False) and new.get(e, False) for e in listed | new}
            listed = either if statement.parent else new
    return listed


def _module_named(file: File, name: str, modules: Modules) -> File | None:
    match file.scope.bindings.get(name):
        case [Binding(statement, alias=ast.alias(imported))]:
            if isinstance(node := statement.node, ast.ImportFrom):
                return modules.imported(
                    file, f"{node.module or ''}.{imported}".strip("."), node.level
                )
            return modules.imported(file, imported, 0)
    # `from .name import *` also binds the submodule in its package.
    return None if name in file.scope.bindings else modules.imported(file, name, 1)


class FileCache:
    """Keeps recent files by content, so one that many releases share is parsed once."""

    def __init__(self) -> None:
        self._files: OrderedDict[tuple[str, bytes], File] = OrderedDict()
        self._size = 0

    def get(self, path: str, data: bytes) -> File:
        key = (path, data)
        if key not in self._files:
            self._files[key] = File(path, data)
            self._size += len(data)
        self._files.move_to_end(key)
        return self._files[key]

    def trim(self, room: int = _KEPT_SOURCE_BYTES) -> None:
        """Closes the files that were last asked for longest ago. None of those may be in use."""
        while self._size > room:
            (_, data), file = self._files.popitem(last=False)
            self._size -= len(data)
            file.close()
