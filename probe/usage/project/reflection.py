"""What is found by a name at run time: `getattr`, `__getattr__` and `import_module`."""

from __future__ import annotations

import ast
import re
from functools import cache
from typing import TYPE_CHECKING

from probe.python.index import Scope
from probe.usage.project.values import (
    Activation,
    At,
    Call,
    Class,
    Collection,
    Constant,
    Function,
    Instance,
    Module,
    Pair,
    Unknown,
    Value,
    Values,
    constants,
    union,
)

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator

LOADED = Unknown("it comes from a module that is loaded at run time")
NAMED = Unknown("its name is made at run time")


class Reflection:
    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._asking = cache(_asking)

    def attribute(self, holder: ast.expr, name: ast.expr, at: At) -> Values:
        """`getattr(holder, name)`. `f"do_{word}"` may be any function whose name starts so."""
        reader = self._reader
        owners, names = reader.value(holder, at), constants(reader.value(name, at))
        if names is not None:
            return union(reader.member(e, str(one), at) for e in owners for one in names)
        pattern = _pattern(name, at)
        found = union(
            reader.member(owner, each.name, at)
            for owner in owners
            for each in (self.functions(owner) if pattern else ())
            if pattern and pattern.fullmatch(each.name)
        )
        is_whole = found and not any(isinstance(each, Unknown) for each in owners)
        return found if is_whole else (*found, LOADED if LOADED in owners else NAMED)

    def members(self, holder: ast.expr, at: At) -> Values:
        """`inspect.getmembers(holder)`, as far as its functions go."""
        owners = self._reader.value(holder, at)
        found = union(
            self._reader.member(owner, each.name, at)
            for owner in owners
            for each in self.functions(owner)
            if not each.name.startswith("_") and each is not at.scope
        )
        others = LOADED if LOADED in owners else Unknown("it is a member that is found at run time")
        return (Collection((Pair(((NAMED,), (*found, others))),), False),)

    def functions(self, owner: Value) -> list[Scope]:
        """Those that it defines."""
        if isinstance(owner, Module) and (file := self._reader.project.at(owner.stem)):
            scopes = [file.scope]
        else:
            scopes = (
                self._reader.classes.family(owner) if isinstance(owner, Instance | Class) else []
            )
        defined = (each.defined for scope in scopes for each in scope.statements)
        return [each for each in defined if each and each.is_function]

    def missing(self, owner: Instance, name: str) -> Values:
        """What its `__getattr__` gives for an attribute that it lacks."""
        scope = self._reader.classes.method(owner, "__getattr__")
        if not (scope and scope.definition):
            return ()
        call = Call.of(self._asking(name, scope.definition.node), At(scope.definition))
        return self._reader.returned(Activation(Function(scope, owner), call))

    def module(self, name: ast.expr, at: At) -> Values:
        """`import_module(name)`."""
        found = (
            self._reader.names.module(at.scope.file, each.value)
            if isinstance(each, Constant) and re.fullmatch(r"\w+(\.\w+)*", str(each.value))
            else LOADED
            for each in self._reader.value(name, at)
        )
        return union([found])


def _asking(name: str, place: ast.AST) -> ast.Call:
    call = ast.Call(ast.Name("__getattr__", ast.Load()), [ast.Constant(name)], [])
    return ast.fix_missing_locations(ast.copy_location(call, place))


def _pattern(name: ast.expr, at: At) -> re.Pattern[str] | None:
    """What is fixed in a name that is put together, here or in the one assignment of it."""
    if isinstance(name, ast.Name) and len(made := at.scope.bindings.get(name.id, [])) == 1:
        name = made[0].value or name
    parts = name.values if isinstance(name, ast.JoinedStr) else []
    if isinstance(name, ast.BinOp) and isinstance(name.op, ast.Add):
        parts = [name.left, name.right]
    texts = [re.escape(str(e.value)) if isinstance(e, ast.Constant) else ".*" for e in parts]
    return re.compile("".join(texts)) if set(texts) - {".*"} else None
