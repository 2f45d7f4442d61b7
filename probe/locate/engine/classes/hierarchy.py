"""A class's bases, in Python's method resolution order, and the kind of class that they make it."""

import ast
import itertools
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.outcomes import NO_VALUE, NeedsDependency, Shadowed, Unresolved
from probe.locate.engine.scopes import names
from probe.locate.engine.values import Builtin, Class, Context, Function
from probe.locate.engine.world import per_world
from probe.python import classes, syntax
from probe.python.index import Scope, per_scope

Kind = Literal["dataclass", "attrs", "pydantic", "namedtuple", "plain"]

MODELS = frozenset({Builtin("pydantic.BaseModel"), Builtin("pydantic.BaseSettings")})
NAMED_TUPLE = Builtin("typing.NamedTuple")
_CARRY_NO_DEFAULTS = (
    *("abc.", "collections.abc.", "contextlib.Abstract", "typing.", "pydantic."),
    *(f"asyncio.{name}Protocol" for name in ("", "Base", "Buffered", "Datagram", "protocols.")),
    *(f"builtins.{name}" for name in ("object", "Exception", "BaseException")),
)
_DATACLASS = frozenset({"dataclasses.dataclass", "pydantic.dataclasses.dataclass"})
_ATTRS = frozenset(
    f"{library}.{name}"
    for library in ("attr", "attrs")
    for name in ("define", "frozen", "mutable", "s", "attrs", "dataclass")
)
_MAKE_FIELDS = frozenset(name.rpartition(".")[2] for name in _DATACLASS | _ATTRS)


class StandardBase(Unresolved):
    """A look-up reached a class of the standard library."""


@dataclass(frozen=True)
class Opaque:
    """A base that is not at hand. Its problem is raised only if a search gets as far as it."""

    text: str
    problem: Unresolved | NeedsDependency = field(compare=False)


Ancestor = Class | Builtin | Opaque


@per_world
def bases(cls: Class) -> list[Ancestor]:
    return [_base(node, cls) for node in cls.node.bases]


def _base(node: ast.expr, cls: Class) -> Ancestor:
    context = cls.context.written(cls.node.lineno, node)
    try:
        with context.world.aside():
            value = evaluate.value_of(node, context)
    except NeedsDependency as need:
        # A traceback that is kept makes a cycle, which holds every parsed file in memory.
        return Opaque(f"{need.module}:{syntax.last_name(node)}", need.with_traceback(None))
    except Unresolved as error:
        cause, kind = error.reason, type(error)
    else:
        if isinstance(value, Class | Builtin):
            return value
        cause, kind = "it is not a class", Unresolved
    text = context.text(node)
    return Opaque(text, kind(f"{cls.name}'s base {text} cannot be followed: {cause}", context.site))


@per_world
def mro(cls: Class) -> list[Ancestor]:
    """The C3 linearisation, as far as it can be told from the wheels at hand."""
    with cls.world.following((cls, "mro"), f"class {cls.name}", cls.site):
        return [cls, *_merged(cls)]


def _merged(cls: Class) -> list[Ancestor]:
    # `Generic[T]` is dropped or reordered by Python itself; like `object`, it holds nothing.
    ignored = (Builtin("builtins.object"), Builtin("typing.Generic"))
    direct = [base for base in bases(cls) if base not in ignored]
    chains = [list(mro(base)) if isinstance(base, Class) else [base] for base in direct]
    opaque = (each for chain in chains for each in chain if isinstance(each, Opaque))
    unknown = [each for each in opaque if isinstance(each.problem, Unresolved)]
    if unknown and len(chains) > 1:
        # An unknown class could inherit from any other, so only the first base's place is sure.
        return list(dict.fromkeys([direct[0], unknown[0]]))
    if (order := classes.linearise(chains)) is None:
        raise Unresolved(f"the bases of {cls.name} have no consistent order", cls.site)
    return order


def search(cls: Class, after: Class | None = None) -> Iterator[Class]:
    """The classes that a look-up tries, raising when it reaches one that cannot be read."""
    if after is None:
        yield cls
    order = mro(cls)
    if after and after not in order:
        raise Unresolved(f"the bases of {cls.name} cannot all be followed", cls.site)
    for ancestor in order[order.index(after or cls) + 1 :]:
        if isinstance(ancestor, Opaque):
            raise ancestor.problem
        if isinstance(ancestor, Class):
            if ancestor.module.tree is not cls.module.tree:
                # Classes of two dependencies can share bases, which changes the order.
                require_dependencies(cls)
            yield ancestor
        elif not carries_no_defaults(ancestor):
            reason = f"{cls.name} inherits from {ancestor.name}, which is not read"
            raise StandardBase(reason, cls.site)


def carries_no_defaults(base: Builtin) -> bool:
    return base.name.startswith(_CARRY_NO_DEFAULTS)


def require_dependencies(cls: Class) -> None:
    for ancestor in mro(cls):
        if isinstance(ancestor, Opaque) and isinstance(ancestor.problem, NeedsDependency):
            raise ancestor.problem


@per_world
def readable(cls: Class) -> list[Class]:
    return [ancestor for ancestor in mro(cls) if isinstance(ancestor, Class)]


def defines(cls: Class, name: str) -> bool:
    """Whether the class, or a base that is at hand, may bind the name."""
    return any(name in each.scope.bindings for each in readable(cls))


def definitions(owner: Class, name: str) -> list[Function]:
    """Every function that the class's own body binds to the name."""
    found = []
    for binding in owner.scope.bindings.get(name, ()):
        if binding.kind != "assign" or isinstance(binding.value, ast.Name | ast.Attribute):
            with owner.world.unguarded(), suppress(*NO_VALUE):
                found.append(names.bound_value(binding, name, owner.body))
    return [each for each in found if isinstance(each, Function)]


def _nearest(cls: Class, name: str, after: Class | None = None) -> list[Function]:
    order = readable(cls)
    rest = order[order.index(after) + 1 :] if after in order else order
    owner = next((each for each in rest if name in each.scope.bindings), None)
    return [replace(each, receiver=cls) for each in definitions(owner, name)] if owner else []


def methods(cls: Class, name: str, after: Class | None = None) -> list[Function]:
    """What a call of that name may run, from the nearest class at hand that has it."""
    others = {"overload", "property", "setter", "deleter", "cached_property"}
    return [each for each in _nearest(cls, name, after) if not each.scope.decorators & others]


def in_every_class(cls: Class, *wanted: str) -> Iterator[Function]:
    """The methods of these names, overridden ones too."""
    for name, owner in itertools.product(wanted, readable(cls)):
        yield from methods(owner, name) if name in owner.scope.bindings else ()


@per_world
def setters(cls: Class) -> dict[str, Function]:
    """That of each property."""
    written = (each for owner in readable(cls) for each in written_methods(owner.scope))
    found = dict.fromkeys(each.name for each in written if "setter" in each.decorators)
    parts = (part for name in found for part in _nearest(cls, name))
    return {each.scope.name: each for each in parts if "setter" in each.scope.decorators}


@per_scope
def written_methods(cls: Scope) -> list[Scope]:
    """Each `def` of the class's own body."""
    defined = (each.defined for each in cls.statements if isinstance(each.node, syntax.FunctionDef))
    return list(filter(None, defined))


def base_call(call: ast.Call, function: Function) -> tuple[Class, Class | None] | None:
    """For `super().m()` or `Base.__init__()`: the class to search, and where to start after."""
    owner = function.context.owner
    if not (owner and isinstance(call.func, ast.Attribute)):
        return None
    receiver = function.receiver or owner
    match call.func.value:
        case ast.Call(ast.Name("super"), given):
            if given and syntax.dotted_name(given[0]) != owner.name:
                reason = f"{function.name} skips a base in its call of super()"
                raise Unresolved(reason, function.site)
            return receiver, owner
        case other if call.func.attr == "__init__":
            base = evaluate.value_of(other, Context.of(owner.module, owner.world))
            order = readable(receiver)
            if isinstance(base, Class) and base in order[1:]:
                is_next = readable(base) == order[order.index(base) :]
                return (receiver, order[order.index(base) - 1]) if is_next else (base, None)
            return (base, None) if isinstance(base, Class) else None
    return None


@per_world
def kind_of(cls: Class) -> Kind:
    """How the class statement itself turns annotations into fields."""
    decorator = field_decorator(cls)
    if decorator:
        return "dataclass" if decorator_name(decorator, cls) in _DATACLASS else "attrs"
    if NAMED_TUPLE in bases(cls):
        return "namedtuple"
    return "pydantic" if MODELS.intersection(mro(cls)) else "plain"


def field_decorator(cls: Class) -> ast.expr | None:
    decorators = cls.node.decorator_list
    return next(
        (each for each in decorators if decorator_name(each, cls) in _DATACLASS | _ATTRS), None
    )


def decorator_name(decorator: ast.expr, cls: Class) -> str:
    named = decorator.func if isinstance(decorator, ast.Call) else decorator
    # Only what may make fields is worth a search for code that replaces it.
    may_matter = syntax.last_name(named) in _MAKE_FIELDS
    with cls.world.aside() if may_matter else cls.world.unguarded():
        try:
            value = evaluate.value_of(named, cls.context) if syntax.last_name(named) else None
        except (Unresolved, NeedsDependency) as error:
            # It would be taken for a decorator that changes nothing.
            if isinstance(error, Shadowed) and may_matter:
                raise
            return ""
    return value.name if isinstance(value, Builtin) else ""


def is_enum(cls: Class) -> bool:
    others = [each for each in mro(cls) if not isinstance(each, Class)]
    written = (each.name if isinstance(each, Builtin) else each.text for each in others)
    return any("enum" in name.lower() for name in written)


def metaclass(cls: Class) -> ast.expr | None:
    return next((given.value for given in cls.node.keywords if given.arg == "metaclass"), None)


def has_unknown_decorator(cls: Class) -> bool:
    return not all(decorator_name(each, cls) for each in cls.node.decorator_list)
