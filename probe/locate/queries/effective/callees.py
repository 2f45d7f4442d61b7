"""The code that a call runs, and what is known of the calls that leave the wheel."""

from __future__ import annotations

import ast
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from probe.locate.engine.values import Class, Function, Instance
from probe.locate.queries.effective import readers
from probe.locate.queries.effective.code import Code, constructor, mentioning, methods, mro
from probe.locate.queries.effective.options import Expression
from probe.python import syntax
from probe.python.index import Statement

if TYPE_CHECKING:
    from probe.locate.queries.effective.frames import Frame

# Code outside the wheel is not read. In these, None means no limit, or is an error.
_KEEPING_NONE = (
    "asyncio.wait", "asyncio.timeout", "asyncio.as_completed", "asyncio.sleep", "builtins.",
    "concurrent.futures.wait", "concurrent.futures.as_completed", "collections.deque",
    "functools.lru_cache", "itertools.", "math.", "select.", "subprocess.", "time.",
    "async_timeout.", "anyio.fail_after", "anyio.move_on_after",
)  # fmt: skip
# The same for these methods of standard events, futures, threads and sockets.
_WAITING = {"wait", "result", "join", "acquire", "settimeout", "communicate"}
_SHOWING = {"print", "repr", "type", "bool", "len", "hash", "id", "callable", "warn"}
_LOG_LEVELS = {"debug", "info", "warn", "warning", "error", "exception", "critical", "log"}


@dataclass(frozen=True)
class Callee:
    code: Code
    """A class's body stands for the constructor that is generated from its fields."""
    is_bound: bool = True
    is_own: bool = False
    """Whether its `self` is the caller's."""
    makes: bool = False
    """Whether its `self` is a new object."""


def shows(call: ast.Call) -> bool:
    """Whether it only shows or inspects its arguments, so that they bound nothing."""
    if not isinstance(call.func, ast.Attribute):
        return syntax.last_name(call.func) in _SHOWING
    holder = syntax.last_name(call.func.value).lower().rpartition("_")[2].removeprefix("get")
    is_log = call.func.attr in _LOG_LEVELS and holder in ("log", "logger", "logging", "warnings")
    return is_log or call.func.attr in ("print", "echo")


def keeps_none(call: ast.Call, code: Code) -> bool:
    if isinstance(call.func, ast.Attribute) and call.func.attr in _WAITING:
        return True
    names = code.external_names(syntax.dotted_name(call.func))
    return not is_on_variable(call.func, code) and all(e.startswith(_KEEPING_NONE) for e in names)


def is_on_variable(node: ast.expr, code: Code) -> bool:
    """Whether it is an attribute of something that the function is given or has made."""
    root = syntax.dotted_name(node).partition(".")[0]
    home = code.scope.home(root)
    is_assigned = any(each.kind not in ("import", "define") for each in home.bindings.get(root, ()))
    is_variable = home.parent and (is_assigned or root in home.parameters)
    return isinstance(node, ast.Attribute) and bool(is_variable or not root.isidentifier())


def resolve(call: ast.Call, statement: Statement, frame: Frame) -> Callee | None:
    """None for code that is not at hand, or that only a subclass supplies."""
    code, name, cls = frame.code, syntax.last_name(call.func), frame.code.receiver
    place = code.place(call.func)
    if cls and place == f"super().{name}":
        owners = mro(cls)
        at = next((at for at, each in enumerate(owners) if each.scope is code.scope.owner), None)
        if name == "__init__" and at is not None:
            return _method(constructor(cls, code.scope.owner), is_own=True)
        return None if at is None else _method(_found(owners[at + 1 :], name), is_own=True)
    if cls and place in ("cls", "type()", "self.__class__"):
        return _maker(cls)
    if cls and code.own_attribute(place):
        return _method(_found(mro(cls), name), is_own=True)
    value = None if is_on_variable(call.func, code) else frame.evaluate(call.func, statement)
    if isinstance(value, Class):
        return _maker(value)
    if isinstance(value, Function):
        function = Code.of(value)
        if function.scope.receiver and call.args and code.place(call.args[0]) == code.self_name:
            return _method(replace(function, receiver=cls), is_own=True, is_bound=False)
        return _method(function, is_bound="classmethod" in function.scope.decorators)
    return _on_object(call.func, frame) if isinstance(call.func, ast.Attribute) else None


def _found(owners: list[Code], name: str) -> Code | None:
    return next(methods(owners, name), None)


def _maker(cls: Class) -> Callee | None:
    made = constructor(cls)
    return Callee(made, makes=True) if made else None


def _method(code: Code | None, *, is_own: bool = False, is_bound: bool = True) -> Callee | None:
    if code is None or readers.is_property(code.scope):
        return None
    if isinstance(node := code.scope.node, syntax.FunctionDef):
        match syntax.without_docstring(node.body):
            case [] | [ast.Pass() | ast.Raise() | ast.Expr(ast.Constant())]:
                return None
    has_self = "staticmethod" not in code.scope.decorators
    return Callee(code, is_bound and has_self, is_own and has_self)


def _on_object(method: ast.Attribute, frame: Frame) -> Callee | None:
    """For `x.run()` after `x = Runner(...)`."""
    classes = {_class_of(each) for each in origins(method.value, frame)}
    known = [each for each in classes if each]
    if len(known) != 1:
        return None
    # Where `x` may also come from elsewhere, the package must have no other such method.
    if None in classes and readers.count(f"def {method.attr}(", frame.code) > 1:
        return None
    return _method(_found(mro(known[0]), method.attr))


def _class_of(origin: Expression) -> Class | None:
    is_call = isinstance(origin.node, ast.Call)
    node = origin.node.func if isinstance(origin.node, ast.Call) else origin.node
    if origin.is_opaque or is_on_variable(node, origin.frame.code):
        return None
    value = origin.frame.evaluate(node, origin.statement)
    made = value if is_call else value.of if isinstance(value, Instance) else None
    return made if isinstance(made, Class) else None


def origins(node: ast.expr, frame: Frame) -> list[Expression]:
    """What the function stores in a variable, or its class in an attribute of `self`."""
    code, place = frame.code, frame.code.place(node)
    is_own = code.receiver and code.own_attribute(place)
    found = [
        Expression(frame.sibling(holder), binding.value, statement, bool(binding.selectors))
        for holder in (methods(mro(code.receiver)) if is_own and code.receiver else [code])
        for statement in mentioning(holder.scope, syntax.last_name(node))
        for binding in statement.bindings
        if binding.value and holder.place(binding.target) == place
    ]
    is_passed = place in code.scope.parameters
    return (
        found
        if found and not is_passed
        else [*found, Expression(frame, node, code.scope.body[-1], is_passed)]
    )
