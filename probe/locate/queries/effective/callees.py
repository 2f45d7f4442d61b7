"""The code that a call runs, and what is known of the calls that leave the wheel."""

import ast
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from probe.locate.engine.classes import hierarchy, parameters
from probe.locate.engine.outcomes import NO_VALUE
from probe.locate.engine.values import Class, Function, Instance
from probe.locate.queries.effective.code import Code, mentioning, methods
from probe.locate.queries.effective.options import Expression
from probe.python import calls, classes, syntax
from probe.python.index import Statement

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
_REEXPORTS = 3


@dataclass(frozen=True)
class Callee:
    code: Function | Class
    """A class stands for the constructor that is generated from its fields."""
    is_bound: bool = True
    is_own: bool = False
    """Whether its `self` is the caller's."""
    makes: bool = False
    """Whether its `self` is a new object."""

    @property
    def names(self) -> tuple[list[str], list[str]]:
        """Its parameters or fields, and those that can be filled by position."""
        scope = self.code.scope
        if isinstance(self.code, Function):
            named = [name for name, each in scope.parameters.items() if "*" not in each.kind]
            return named, calls.positional(scope, is_bound=self.is_bound)
        owners = hierarchy.readable(self.code)
        named = [name for each in owners for name in classes.annotations(each.scope)]
        return named, named if len(owners) == 1 else []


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
    names = _external_names(syntax.dotted_name(call.func), code, _REEXPORTS)
    return not code.is_on_variable(call.func) and all(e.startswith(_KEEPING_NONE) for e in names)


def _external_names(dotted: str, code: Code, depth: int) -> Iterator[str]:
    """Each name outside the wheel that a name may stand for, whichever branch imports it."""
    root, dot, rest = dotted.partition(".")
    home = code.scope.home(root)
    if root not in home.bindings:
        yield "" if root in home.parameters else f"builtins.{dotted}"
    for binding in home.bindings.get(root, ()):
        module, name, inner = code.source(binding) if binding.alias else ("", "", None)
        if inner and depth and name in inner.scope.bindings:
            yield from _external_names(name + dot + rest, inner, depth - 1)
        else:
            yield f"{module}.{name}".strip(".") + dot + rest


def resolve(call: ast.Call, statement: Statement, code: Code) -> Callee | None:
    """None for code that is not at hand, or that only a subclass supplies."""
    if isinstance(call.func, ast.Name) and code.scope.home(call.func.id).rebindings(call.func.id):
        return None
    # A search for patches would cost more than all the rest, for each name of a function.
    with code.context.world.unguarded(), suppress(*NO_VALUE):
        found = _callee(call, statement, code)
        return None if found and _is_stub(found.code) else found
    return None


def _callee(call: ast.Call, statement: Statement, code: Code) -> Callee | None:
    caller, cls, func = code.context.function, code.receiver, call.func
    if caller and isinstance(func, ast.Attribute) and (base := hierarchy.base_call(call, caller)):
        if func.attr != "__init__":
            return _method(base[0], func.attr, base[1], is_own=True)
        made = parameters.constructor(*base)
        made = replace(made, receiver=cls) if isinstance(made, Function) else made
        return Callee(made, isinstance(func.value, ast.Call), is_own=True) if made else None
    if cls and (name := code.own_attribute(code.place(func))) and name != "__class__":
        return _method(cls, name, is_own=True)
    value = None if code.is_on_variable(func) else code.value(func, statement)
    value = cls if ast.unparse(func) in ("type(self)", "self.__class__") else value
    if isinstance(value, Class):
        made = parameters.constructor(value)
        return Callee(value if isinstance(made, Class) else made, makes=True) if made else None
    if isinstance(value, Function) and (value.takes_class or not value.scope.receiver):
        return Callee(value, is_bound=value.takes_class)
    return _on_object(func, statement, code) if isinstance(func, ast.Attribute) else None


def _method(cls: Class, name: str, after: Class | None = None, *, is_own: bool) -> Callee | None:
    found = hierarchy.methods(cls, name, after)
    has_self = len(found) == 1 and found[0].scope.receiver is not None
    return Callee(found[0], has_self, is_own and has_self) if len(found) == 1 else None


def _is_stub(code: Function | Class) -> bool:
    match syntax.without_docstring(code.node.body):
        case [] | [ast.Pass() | ast.Raise() | ast.Expr(ast.Constant())]:
            return isinstance(code, Function)
    return False


def _on_object(method: ast.Attribute, statement: Statement, code: Code) -> Callee | None:
    """For `x.run()` after `x = Runner(...)`."""
    found = {_class_of(each) for each in origins(method.value, statement, code)}
    known = [each for each in found if each]
    if len(known) != 1:
        return None
    # Where `x` may also come from elsewhere, the package must have no other such method.
    definition, context = f"def {method.attr}(", code.context
    files = context.world.mentioning(definition, context.module) if None in found else []
    is_unique = sum((each.content or b"").count(definition.encode()) for each in files) < 2
    return _method(known[0], method.attr, is_own=False) if is_unique else None


def _class_of(origin: Expression) -> Class | None:
    node = origin.node.func if isinstance(origin.node, ast.Call) else origin.node
    if origin.is_opaque or origin.code.is_on_variable(node):
        return None
    value = origin.code.value(node, origin.statement)
    made = value if node is not origin.node else value.of if isinstance(value, Instance) else None
    return made if isinstance(made, Class) else None


def origins(node: ast.expr, use: Statement | None, code: Code) -> list[Expression]:
    """What the function stores in a variable, or its class in an attribute of `self`."""
    place, word, holders = code.place(node), syntax.last_name(node), [code]
    if not word:
        holders = []  # As in `(a or b).run()`.
    elif code.receiver and code.own_attribute(place):
        storing = (each for each in methods(code.receiver) if mentioning(each.scope, word))
        holders = [Code(each.entered(None).end) for each in storing]
    found = [
        Expression(holder, binding.value, statement, bool(binding.selectors))
        for holder in holders
        for statement in mentioning(holder.scope, word)
        for binding in statement.bindings
        if binding.value and holder.place(binding.target) == place
    ]
    is_passed = place in code.scope.parameters
    return found if found and not is_passed else [*found, Expression(code, node, use, is_passed)]
