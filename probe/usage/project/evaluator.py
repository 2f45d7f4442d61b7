"""What an expression may stand for, without running anything.

Its parts call each other in cycles, as Python's own rules do: a name is bound by an expression,
which uses names.
"""

import ast
import os
from collections.abc import Iterable, Iterator

from probe import limits
from probe.python.index import Scope, is_generator
from probe.python.syntax import Comprehension, FunctionDef, dotted_name, last_name
from probe.usage.project import annotations, by_name, library
from probe.usage.project.answers import Answers
from probe.usage.project.calls import THREADS, Calls
from probe.usage.project.classes import Classes
from probe.usage.project.decorators import Decorated, Decorators
from probe.usage.project.heap import Heap
from probe.usage.project.layout import Project
from probe.usage.project.names import Names, narrowed
from probe.usage.project.reflection import Reflection
from probe.usage.project.values import (
    NONE,
    Activation,
    At,
    Call,
    Class,
    Collection,
    Constant,
    Display,
    External,
    Function,
    Generator,
    Instance,
    LibraryMethod,
    Module,
    Rest,
    Unknown,
    Value,
    Values,
    constants,
    is_open,
    is_told,
    present,
    union,
)

_COMPUTED = (Unknown("it is computed at run time"),)
# To follow where a text came from takes long, and shows nothing.
_TEXT_METHODS = ("strip", "lstrip", "rstrip", "lower", "upper", "split", "rsplit", "splitlines")
_TABLE_METHODS = ("get", "pop", "copy", "keys", "values", "items")


class Evaluator:
    """There are three, and each finds a function's callers with the one below it.

    `local` knows no caller, and no entry of a table. `by_type` stops at an annotation, which is
    enough to find callees. The one on top follows each value to where it was written.
    """

    def __init__(
        self, project: Project, config_files: dict[str, tuple[str, str]], level: int = 2
    ) -> None:
        """`config_files` has, for an attribute, the class decorator that loads a file into it,
        and the usual file."""
        self.below = Evaluator(project, config_files, level - 1) if level else None
        self.by_type: Evaluator = self.below if self.below and level == 2 else self
        self.local: Evaluator = self.below.local if self.below else self
        self.project, self.answers = project, Answers()
        self.names, self.classes = Names(self), Classes(self, config_files)
        self.heap, self.calls, self.reflection = Heap(self), Calls(self), Reflection(self)
        self.decorators = Decorators(self)

    def value(self, node: ast.expr, at: At) -> Values:
        if type(node) is ast.Constant:
            if isinstance(node.value, int) and node.value.bit_length() > limits.INTEGER_BITS:
                return (Unknown("it is too large a number"),)
            return (Constant(node.value, written=(at.scope.file.path, node.lineno)),)
        found = self.answers.get((node, at.run), lambda: self._value(node, at))
        return found or (Unknown("it cannot be followed"),)

    def later(self, node: ast.expr, at: At) -> Iterator[Value]:
        yield from self.value(node, at)

    def _value(self, node: ast.expr, at: At) -> Values:
        match node:
            case ast.Name():
                return self.names.look_up(node, at)
            # An object's namespace is the object itself: its items are the attributes.
            case ast.Attribute(holder, "__dict__") | ast.Call(ast.Name("vars"), [holder]):
                return self.value(holder, at)
            case ast.Attribute(holder, "__class__") | ast.Call(ast.Name("type"), [holder]):
                values = self.value(holder, at)
                return tuple(
                    Class(e.scope) if isinstance(e, Instance) else _COMPUTED[0] for e in values
                )
            case ast.Call(ast.Name("globals")) | ast.Subscript(
                ast.Attribute(_, "modules"), ast.Name("__name__")
            ):
                return (Module.of(at.scope.file),)
        return self._by_form(node, at)

    def _by_form(self, node: ast.expr, at: At) -> Values:
        match node:
            case ast.Attribute(holder, name):
                return union(self.member(each, name, at) for each in self.value(holder, at))
            case ast.Call():
                return self._call(node, at)
            case ast.Subscript(holder, key):
                # `Agent[Deps]` is `Agent`.
                classes = tuple(filter(_is_class, self.value(holder, at)))
                lacking = Unknown(f"{dotted_name(node)} is not seen to be set")
                return classes or self._entry(holder, key, at, [lacking])
            case ast.Await(inner) | ast.NamedExpr(_, inner):
                return self.value(inner, at)
            case ast.IfExp():
                return self._either(node, at)
            case ast.BoolOp():
                return self._short_circuit(node, at)
            case ast.BinOp(left, op, right) if type(op) in library.OPERATORS:
                sides = self.value(left, at), self.value(right, at)
                is_list = any(isinstance(e, Display | Rest) for side in sides for e in side)
                if is_list and isinstance(op, ast.Add):
                    return (Display(node, at),)
                return library.operate(op, *sides)
            case ast.UnaryOp(op, inner) if type(op) in library.OPERATORS:
                return library.compute(library.OPERATORS[type(op)], [self.value(inner, at)])
            case ast.Lambda() if node in at.statement.scopes:
                return (Function(at.statement.scopes[node], None, at.run),)
            case Decorated() if scope := at.statement.defined:
                return (Class(scope) if scope.is_class else Function(scope),)
        is_joined = isinstance(node, ast.BinOp) and isinstance(node.op, ast.BitOr | ast.BitAnd)
        is_display = isinstance(node, ast.Dict | ast.List | ast.Tuple | ast.Set | Comprehension)
        return (Display(node, at),) if is_joined or is_display else _COMPUTED

    def _either(self, choice: ast.IfExp, at: At) -> Values:
        arms = ((choice.body, True), (choice.orelse, False))
        taken = ((arm, holds) for arm, holds in arms if self._truth(choice.test, at) != (not holds))
        # In `x if x is not None else 5`, the first arm is not None.
        return union(
            (
                e
                for e in self.value(arm, at)
                if e != NONE or narrowed(choice.test, arm) != (not holds)
            )
            for arm, holds in taken
        )

    def _truth(self, test: ast.expr, at: At) -> bool | None:
        """Whether a test is settled, by constants that nothing can override."""
        match test:
            case ast.Compare(left, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
                values = self.value(left, at)
                verdicts = {(each == NONE) == isinstance(op, ast.Is) for each in values}
            case ast.Name() | ast.Attribute() | ast.UnaryOp():
                values = self.value(test, at)
                verdicts = {bool(each.value) for each in values if isinstance(each, Constant)}
            case _:
                return None
        is_fixed = all(isinstance(each, Constant) and not each.env for each in values)
        return verdicts.pop() if is_fixed and len(verdicts) == 1 else None

    def _short_circuit(self, node: ast.BoolOp, at: At) -> Values:
        wanted, found = isinstance(node.op, ast.Or), []
        for part in node.values[:-1]:
            values = self.value(part, at)
            kept = [e for e in values if not isinstance(e, Constant) or bool(e.value) == wanted]
            found += kept
            # An object may be empty, and so false.
            if len(kept) == len(values) and all(isinstance(e, Constant) for e in values):
                return union([found])
        return union([found, self.value(node.values[-1], at)])

    def _entry(
        self,
        holder: ast.expr,
        key: ast.expr,
        at: At,
        lacking: Iterable[Value],
        *,
        may_lack: bool = False,
    ) -> Values:
        """`may_lack` says that a key which is not known may give `lacking` too."""
        if self.local is self:
            return _COMPUTED
        owners, given = self.value(holder, at), self.value(key, at)
        if (keys := constants(given)) is None or is_open(given):
            return union([*map(self.heap.any_entry, owners), lacking if may_lack else ()])
        found = union(self.heap.item(each, one, at) for each in owners for one in keys)
        return present(found, lacking)

    def _call(self, call: ast.Call, at: At) -> Values:
        match call:
            case ast.Call(ast.Name("super")) if at.scope.receiver:
                selves = self.calls.parameter(at.scope, at.scope.receiver, at.run)
                instances = (each for each in selves if isinstance(each, Instance))
                return tuple(Instance(each.scope, each.call, at.scope.owner) for each in instances)
            case ast.Call(called) if last_name(called) in THREADS:
                # It runs its target, and is not that one's result.
                return union(self.result(e, Call.of(call, at)) for e in self.value(called, at))
            case ast.Call(ast.Attribute(_, method)) if method in _TEXT_METHODS:
                if not self.project.defines(method):
                    return _COMPUTED
            case ast.Call(ast.Attribute(holder, "__subclasses__")):
                bases = self.value(holder, at)
                below = (
                    Class(e.scope, True) if isinstance(e, Class) else _COMPUTED[0] for e in bases
                )
                return (Collection(tuple(below), False),)
            case ast.Call(ast.Attribute(holder, method), args) if method in _TABLE_METHODS:
                owners = self.value(holder, at)
                default = self.later(args[1], at) if args[1:] else [NONE]
                if any(map(self.heap.is_table, owners)) or last_name(holder) == "globals":
                    if args:
                        return self._entry(holder, args[0], at, default, may_lack=bool(args[1:]))
                    return (Display(call, at),) if method != "pop" else _COMPUTED
                if method == "get" and args[1:] and all(isinstance(e, Unknown) for e in owners):
                    untold = Unknown(f"{dotted_name(call)} is read at run time", True)
                    return union([[untold], default, self._written_as(args[0], at)])
        return union(self.result(*each) for each in self.calls.invocations(call, at))

    def _written_as(self, key: ast.expr, at: At) -> Values:
        """A fallback is the value only if the project puts no other under that key."""
        if self.by_type is self or not (isinstance(key, ast.Constant) and type(key.value) is str):
            return ()
        return by_name.entries(self, key.value, self.project.search(key.value, at.scope.file))

    def result(self, callee: Value, call: Call) -> Values:
        match callee:
            case Class(scope, is_any):
                return (Instance(scope, None if is_any else call),)
            case External():
                known = library.result(self, callee.name, call)
                return (callee.called(call),) if known is None else known
            case LibraryMethod(method):
                return (method.called(call),)
            case Unknown():
                return (Unknown(callee.why),)
        run = self.calls.activation(callee, call)
        if not run and isinstance(callee, Instance) and self.classes.hooks(callee, "__call__"):
            return ()
        return self.returned(run) if run else (Unknown(f"{dotted_name(call.node)} is called"),)

    def returned(self, run: Activation) -> Values:
        # Any call stands for a deep one, which keeps a recursion from going on for ever.
        here = run if run.depth < limits.SCAN_CALLS_DEEP else None
        scope = run.function.scope
        if is_generator(scope) and not any("contextmanager" in each for each in scope.decorators):
            return (Generator(scope, here),)
        return self.answers.get((scope, here), lambda: self._returned(scope, here))

    def _returned(self, scope: Scope, run: Activation | None) -> Values:
        declared = scope.node.returns if isinstance(scope.node, FunctionDef) else None
        outer = At(scope.definition or scope.body[0])
        if found := annotations.conclusive(self, declared, outer):
            return found
        groups: list[Values] = []
        for statement in scope.statements:
            match statement.node:
                # A context manager's result is what it yields.
                case ast.Return(ast.expr() as result) | ast.Expr(ast.Yield(ast.expr() as result)):
                    groups.append(self.value(result, At(statement, run)))
        found = union(groups)
        return (
            found if is_told(found) else union([found, annotations.hinted(self, declared, outer)])
        )

    def member(self, owner: Value, name: str, use: At | None = None) -> Values:
        match owner:
            case External():
                return library.member(self, owner, name) or self.heap.attribute(owner, name, use)
            case Module() | Class() | Instance():
                return self.heap.attribute(owner, name, use)
            case Display(ast.BinOp(op=ast.BitOr())):
                return (LibraryMethod(External("|").member(name), owner),)
            case Constant(str() as path) if name == "parent":
                return (Constant(os.path.dirname(path)),)
            case Constant(None):
                return ()
            case Unknown():
                return (owner.derived,)
        return (Unknown(f"{name} is an attribute of something that cannot be followed"),)


def _is_class(value: Value) -> bool:
    name = value.name.rpartition(".")[2] if isinstance(value, External) else ""
    is_capitalised = name[:1].isupper() and name.isalnum() and not name.isupper()
    return isinstance(value, Class) or is_capitalised
