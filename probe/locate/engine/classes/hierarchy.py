"""A class's bases, in Python's method resolution order, and the kind of class that they make it."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Literal

from probe.locate.engine.expressions import evaluate
from probe.locate.engine.values import Builtin, Class
from probe.locate.syntax import bindings
from probe.locate.syntax.outcomes import NeedsDependency, Shadowed, Unresolved

Kind = Literal["dataclass", "attrs", "pydantic", "namedtuple", "plain"]

MODELS = frozenset({Builtin("pydantic.BaseModel"), Builtin("pydantic.BaseSettings")})
NAMED_TUPLE = Builtin("typing.NamedTuple")
_CARRY_NO_DEFAULTS = (
    *("abc.", "collections.abc.", "contextlib.Abstract", "typing.", "pydantic."),
    *(f"asyncio.{name}Protocol" for name in ("", "Base", "Buffered", "Datagram", "protocols.")),
    *(f"builtins.{name}" for name in ("object", "Exception", "BaseException")),
)
_DATACLASS = frozenset(
    {"dataclasses.dataclass", "pydantic.dataclasses.dataclass"},
)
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


def bases(cls: Class) -> list[Ancestor]:
    memo, key = cls.context.world.memo, (cls, "bases")
    if key not in memo:
        memo[key] = [_base(node, cls) for node in cls.node.bases]
    return list(memo[key])


def _base(node: ast.expr, cls: Class) -> Ancestor:
    context = cls.context.written(cls.node.lineno, node)
    try:
        with context.world.aside():
            value = evaluate.value_of(node, context)
    except NeedsDependency as need:
        # A traceback that is kept makes a cycle, which holds every parsed file in memory.
        return Opaque(f"{need.module}:{bindings.last_name(node)}", need.with_traceback(None))
    except Unresolved as error:
        cause, kind = error.reason, type(error)
    else:
        if isinstance(value, Class | Builtin):
            return value
        cause, kind = "it is not a class", Unresolved
    text = context.text(node)
    return Opaque(text, kind(f"{cls.name}'s base {text} cannot be followed: {cause}", context.site))


def lineage(cls: Class) -> list[Ancestor]:
    """The C3 linearisation, as far as it can be told from the wheels at hand."""
    world = cls.context.world
    key = (cls, "lineage")
    if key not in world.memo:
        with world.following(key, f"class {cls.name}", cls.site):
            world.memo[key] = [cls, *_merged(cls)]
    order: list[Ancestor] = world.memo[key]
    return order


def _merged(cls: Class) -> list[Ancestor]:
    # `Generic[T]` is dropped or reordered by Python itself; like `object`, it holds nothing.
    ignored = (Builtin("builtins.object"), Builtin("typing.Generic"))
    direct = [base for base in bases(cls) if base not in ignored]
    chains = [list(lineage(base)) if isinstance(base, Class) else [base] for base in direct]
    unknown = [
        each
        for chain in chains
        for each in chain
        if isinstance(each, Opaque) and isinstance(each.problem, Unresolved)
    ]
    if unknown and len(chains) > 1:
        # An unknown class could inherit from any other, so only the first base's place is sure.
        return list(dict.fromkeys([direct[0], unknown[0]]))
    chains.append(direct)
    order: list[Ancestor] = []
    while chains := [chain for chain in chains if chain]:
        heads = (chain[0] for chain in chains)
        head = next((each for each in heads if all(each not in c[1:] for c in chains)), None)
        if head is None:
            raise Unresolved(f"the bases of {cls.name} have no consistent order", cls.site)
        order.append(head)
        chains = [chain[1:] if chain[0] == head else chain for chain in chains]
    return order


def search(cls: Class, after: Class | None = None) -> Iterator[Class]:
    """The classes that a look-up tries, raising when it reaches one that cannot be read."""
    if after is None:
        yield cls
    order = lineage(cls)
    if after and after not in order:
        raise Unresolved(f"the bases of {cls.name} cannot all be followed", cls.site)
    for ancestor in order[order.index(after or cls) + 1 :]:
        if isinstance(ancestor, Opaque):
            raise ancestor.problem
        if isinstance(ancestor, Builtin):
            if not carries_no_defaults(ancestor):
                raise StandardBase(
                    f"{cls.name} inherits from {ancestor.name}, which is not read", cls.site
                )
            continue
        if ancestor.module.tree is not cls.module.tree:
            # Classes of two dependencies can share bases, which changes the order.
            require_dependencies(cls)
        yield ancestor


def carries_no_defaults(base: Builtin) -> bool:
    return base.name.startswith(_CARRY_NO_DEFAULTS)


def require_dependencies(cls: Class) -> None:
    for ancestor in lineage(cls):
        if isinstance(ancestor, Opaque) and isinstance(ancestor.problem, NeedsDependency):
            raise ancestor.problem


def readable(cls: Class) -> list[Class]:
    return [ancestor for ancestor in lineage(cls) if isinstance(ancestor, Class)]


def defines(cls: Class, name: str) -> bool:
    """Whether the class, or a base that is at hand, may bind the name."""
    return any(each.module.source.binders(name, each.node.body) for each in readable(cls))


def kind_of(cls: Class) -> Kind:
    """How the class statement itself turns annotations into fields."""
    decorator = field_decorator(cls)
    if decorator:
        return "dataclass" if decorator_name(decorator, cls) in _DATACLASS else "attrs"
    if NAMED_TUPLE in bases(cls):
        return "namedtuple"
    return "pydantic" if MODELS.intersection(lineage(cls)) else "plain"


def field_decorator(cls: Class) -> ast.expr | None:
    decorators = cls.node.decorator_list
    return next(
        (each for each in decorators if decorator_name(each, cls) in _DATACLASS | _ATTRS), None
    )


def decorator_name(decorator: ast.expr, cls: Class) -> str:
    named = decorator.func if isinstance(decorator, ast.Call) else decorator
    with cls.context.world.aside():
        try:
            value = evaluate.value_of(named, cls.context) if bindings.last_name(named) else None
        except (Unresolved, NeedsDependency) as error:
            # It would be taken for a decorator that changes nothing.
            if isinstance(error, Shadowed) and bindings.last_name(named) in _MAKE_FIELDS:
                raise
            return ""
    return value.name if isinstance(value, Builtin) else ""


def is_enum(cls: Class) -> bool:
    others = [each for each in lineage(cls) if not isinstance(each, Class)]
    names = [each.name if isinstance(each, Builtin) else each.text for each in others]
    return any("enum" in name.lower() for name in names)


def metaclass(cls: Class) -> ast.expr | None:
    return next((given.value for given in cls.node.keywords if given.arg == "metaclass"), None)


def has_unknown_decorator(cls: Class) -> bool:
    return not all(decorator_name(each, cls) for each in cls.node.decorator_list)
