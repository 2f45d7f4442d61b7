"""What a name may be where it is read, and what an import gives."""

from __future__ import annotations

import ast
import builtins
import os
from collections.abc import Collection
from functools import cache
from typing import TYPE_CHECKING

from probe.python import flow, modules, syntax
from probe.python.index import STAR, Binding, File, Scope, Statement, per_scope
from probe.usage.project.annotations import hinted
from probe.usage.project.layout import origin
from probe.usage.project.values import (
    NONE,
    Activation,
    At,
    Class,
    Constant,
    External,
    Function,
    Instance,
    Module,
    Unknown,
    Value,
    Values,
    is_told,
    union,
)

if TYPE_CHECKING:
    from probe.usage.project.evaluator import Evaluator


class Names:
    def __init__(self, reader: Evaluator) -> None:
        self._reader = reader
        self._bindings = cache(lambda scope, name: modules.bindings_of(scope, name, reader.project))
        self._definitions = cache(lambda scope, name: flow.Definitions(self._bindings(scope, name)))

    def look_up(self, node: ast.Name, at: At, without: Collection[Binding] = ()) -> Values:
        """`without` are bindings whose values are not wanted."""
        name, scope, run = node.id, at.scope, at.run
        if name == "__file__":
            return (Constant(scope.file.path),)
        if inner := at.statement.in_comprehension(node):
            return self.bound(inner, run)
        home, closure = scope.home(name), None
        while scope is not home and scope.parent:
            run = run.function.closure if run and scope.is_function else run
            scope, closure = scope.parent, scope.definition
        bindings: list[Binding | None] = [*self._bindings(home, name)]
        bindings += [None] if name in home.parameters else []
        if home is at.scope and bindings[1:]:
            bindings = self._definitions(home, name).reaching(at.statement, syntax.start(node))
        elif closure and home.is_function and bindings[1:]:
            bindings = self._definitions(home, name).seen_within(closure)
        groups = []
        for binding in (each for each in bindings if each not in without):
            found = self._made_by(binding, home, name, run)
            if home is at.scope and NONE in found and not self._passes_none(binding, node, at):
                found = tuple(each for each in found if each != NONE)
            groups.append(found)
        groups += (self.bound(each, None) for each in home.rebindings(name) if each not in without)
        groups.append(self._from_outside(home, name) if bindings else ())
        return union(groups) or (() if name in home.bindings else (External(name),))

    def _made_by(
        self, binding: Binding | None, scope: Scope, name: str, run: Activation | None
    ) -> Values:
        if binding and binding.alias and binding.alias.name == STAR:
            # A library may export any name, but hardly one of Python's own, or of the module's.
            is_free = not (hasattr(builtins, name) or name in scope.bindings)
            found = self._imported_from(binding.statement, name)
            is_likely = name[0].isupper() or is_free
            return tuple(e for e in found if is_likely or not isinstance(e, External))
        if binding:
            return self.bound(binding, run)
        return self._reader.calls.parameter(scope, name, run) if name in scope.parameters else ()

    def _passes_none(self, binding: Binding | None, use: ast.Name, at: At) -> bool:
        """It does not in `if n is None: n = 10`, nor in `if n: use(n)`."""
        decided = decided_by_none(at.scope, use, binding.statement if binding else None)
        definitions = self._definitions(at.scope, use.id)
        if not (decided and self._bindings(at.scope, use.id)):
            return not decided or bool(flow.graph(at.scope).reaching({}, at.statement, decided))
        return binding in definitions.reaching(at.statement, syntax.start(use), decided)

    def bound(self, binding: Binding, run: Activation | None) -> Values:
        statement, reader = binding.statement, self._reader
        if run and run.item and run.item[0] is statement and binding.selectors:
            return reader.heap.selected(run.item[1], binding.selectors[1:])
        at = At(statement, run.any_pass if run and run.function.scope is statement.scope else None)
        if binding.kind == "define" and (scope := statement.defined):
            return (Class(scope) if scope.is_class else Function(scope, None, at.run),)
        if binding.alias:
            return self._imported(statement, binding.alias)
        if binding.value is None:
            return (Unknown(f"it is changed at line {statement.line}"),)
        found = reader.value(binding.value, at)
        found = union(map(self._entered, found)) if binding.kind == "with" else found
        found = reader.heap.selected(found, binding.selectors)
        if isinstance(statement.node, ast.AnnAssign) and (NONE in found or not is_told(found)):
            return union([found, hinted(reader, statement.node.annotation, at)])
        return found

    def _entered(self, manager: Value) -> Values:
        """What `with` gives of it. A library's object is taken to give itself."""
        if isinstance(manager, Instance):
            methods = (self._reader.classes.method(manager, e) for e in ("__enter__", "__aenter__"))
            if own := next(filter(None, methods), None):
                return self._reader.returned(Activation(Function(own, manager), None))
        return (manager,)

    def _imported(self, statement: Statement, alias: ast.alias) -> Values:
        if isinstance(statement.node, ast.ImportFrom):
            return self._imported_from(statement, alias.name)
        name = alias.name if alias.asname else alias.name.partition(".")[0]
        return (self.module(statement.scope.file, name),)

    def module(self, importer: File, name: str) -> Module | External:
        stems = self._reader.project.modules(importer, name)
        return Module(stems[0], name) if stems else External(name)

    def _imported_from(self, statement: Statement, name: str) -> Values:
        """A project's `agents` folder does not hide the library `agents` if it lacks the name."""
        module, level = origin(statement)
        for stem in self._reader.project.modules(statement.scope.file, module, level):
            if found := self.in_module(Module(stem, module), name, statement.scope.file):
                return found
        if level:
            return (Unknown(f"{name} comes from a module that is not in the project"),)
        return (External(f"{module}.{name}"),)

    def in_module(self, module: Module, name: str, asker: File | None = None) -> Values:
        """Nothing, if the module has no such name."""
        project, inner = self._reader.project, os.path.join(module.stem, name)
        file = project.at(module.stem)
        # `from . import name`, in a package's own file, is of the submodule.
        if file and file is not asker and (found := self.in_file(file, name)):
            return found
        return (Module(inner, f"{module.name}.{name}"),) if project.exists(inner) else ()

    def in_file(self, file: File, name: str) -> Values:
        """Once the module has run."""
        return self._reader.answers.get((file, name), lambda: self._in_file(file.scope, name))

    def _in_file(self, scope: Scope, name: str) -> Values:
        bindings = self._bindings(scope, name)
        left = self._definitions(scope, name).reaching(None) if bindings[1:] else bindings
        # A module that never ends, as one with `while True`, leaves any of them.
        made = (
            self._made_by(e, scope, name, None)
            for e in left or bindings
            if e and e.kind != "delete"
        )
        later = (self.bound(each, None) for each in scope.rebindings(name))
        return union([*made, *later, self._from_outside(scope, name)])

    def _from_outside(self, scope: Scope, name: str) -> Values:
        """It takes a search, which is made only for a value, and not to find a callee."""
        reader = self._reader
        is_code = any(e.kind == "define" for e in scope.bindings.get(name, [])[-1:])
        if scope.parent or is_code or reader.by_type is reader:
            return ()

        def work() -> Values:
            stars = (
                modules.source_of(e.statement, reader.project) for e in scope.bindings.get(STAR, ())
            )
            passed_on = (self._from_outside(each.scope, name) for each in stars if each)
            return union([reader.heap.mutations.from_outside(scope.file, name), *passed_on])

        return reader.answers.get((scope, name), work)


def narrowed(test: ast.expr, variable: ast.expr) -> bool | None:
    """What a test gives where the variable is None. None if it is no test of that."""
    match test:
        case ast.UnaryOp(ast.Not(), inner):
            holds = narrowed(inner, variable)
            return None if holds is None else not holds
        case ast.BoolOp(op, parts):
            settles = isinstance(op, ast.Or)
            return settles if settles in (narrowed(each, variable) for each in parts) else None
        case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
            return isinstance(op, ast.Is) if _is_same(left, variable) else None
    return False if _is_same(test, variable) else None


def _is_same(one: ast.expr, other: ast.expr) -> bool:
    name = syntax.dotted_name(one)
    return name == syntax.dotted_name(other) and "?" not in name and "(" not in name


def decided_by_none(scope: Scope, variable: ast.expr, after: Statement | None) -> flow.Decided:
    """The tests that a None settles, once a statement has put it in the variable."""
    start = syntax.start(after.node) if after else (0, 0)
    tests = _tests(scope).get(syntax.last_name(variable), ())
    found = ((e, narrowed(test, variable)) for e, test in tests if syntax.start(e.node) > start)
    return {statement: holds for statement, holds in found if holds is not None}


@per_scope
def _tests(scope: Scope) -> dict[str, list[tuple[Statement, ast.expr]]]:
    """Each `if`, under the names in its test."""
    found: dict[str, list[tuple[Statement, ast.expr]]] = {}
    for statement in scope.statements:
        if isinstance(statement.node, ast.If):
            for name in set(map(syntax.last_name, statement.nodes)):
                found.setdefault(name, []).append((statement, statement.node.test))
    return found
