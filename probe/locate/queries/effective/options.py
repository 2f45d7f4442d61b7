"""The abstract values: what an expression may hold, and how a test of it comes out."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from probe.locate.engine.values import Builtin, Class, Dictionary, Instance, Items, Known, Value
from probe.locate.queries.effective.code import methods, mro
from probe.python import syntax
from probe.python.index import Selectors, Statement

if TYPE_CHECKING:
    from probe.locate.queries.effective.frames import Frame

TEXT = "<text>"
"""A string is a table that holds, under this key, the values that were written into it."""


@dataclass(frozen=True)
class Given:
    """The caller's value. It is taken to be true, and neither None nor a sentinel."""

    changed_by: ast.AST | None = None
    """The operation, such as `now + timeout`, that made this of it."""


@dataclass(frozen=True)
class Unset:
    """The default, as it was declared."""

    value: Value


@dataclass(frozen=True)
class Expression:
    """Anything else. It is evaluated only if a use or a test gets it."""

    frame: Frame
    node: ast.expr
    statement: Statement | None
    """None for what a place holds on entry."""
    is_opaque: bool = False
    """Whether `node` only shows where some unknown value comes in."""


@dataclass(frozen=True)
class Table:
    """A dict, list or tuple."""

    entries: tuple[tuple[object, Options], ...]
    rest: Options
    """What any other key may hold."""
    origin: Expression = field(compare=False)


Option = Given | Unset | Expression | Table | bool | None
"""A bool is the outcome of a test of the value. None is for an entry that is missing."""
Options = tuple[Option, ...]
GIVEN: Options = (Given(),)
MISSING: Options = (None,)


def join(*groups: Iterable[Option]) -> Options:
    """Tables are merged into one, or each `if` that adds an entry would double their number."""
    found = tuple(dict.fromkeys(option for group in groups for option in group))
    tables = tuple(each for each in found if isinstance(each, Table))
    if len(tables) < 2:
        return found
    entries = tuple((key, entry(tables, key)) for key in keys(tables))
    merged = Table(entries, entry(tables, ...), tables[0].origin)
    return (merged, *(each for each in found if not isinstance(each, Table)))


def keys(options: Options) -> list[object]:
    return [*{key: None for each in options if isinstance(each, Table) for key, _ in each.entries}]


def entry(options: Options, key: object) -> Options:
    """What containers hold under a key. `...` is any key that they do not list."""
    return join(*(_entry(each, key) for each in options))


def _entry(option: Option, key: object) -> Options:
    if isinstance(option, Table):
        return dict(option.entries).get(key, option.rest)
    if isinstance(option, Expression) and not isinstance(option.node, ast.Constant):
        return (replace(option, is_opaque=True),)
    return (option,) if isinstance(option, Given) else MISSING


def select(options: Options, selectors: Selectors) -> Options:
    for selector in selectors:
        chosen = [*keys(options), ...] if selector is None else [selector]
        options = filled(join(*(entry(options, key) for key in chosen)), ())
    return options


def filled(options: Options, default: Options) -> Options:
    """With the default where the entry may be missing."""
    return join((e for e in options if e is not None), default) if None in options else options


def table(parts: Iterable[tuple[object, Options]], origin: Expression) -> Options:
    """A part under `...` is unpacked. An unknown one is taken to leave earlier entries alone."""
    entries, rest = dict[object, Options](), MISSING
    for key, held in parts:
        if key is ...:
            entries |= {e: filled(entry(held, e), entries.get(e, rest)) for e in keys(held)}
            rest = filled(entry(held, ...), rest)
        else:
            entries[key] = held
    return (Table(tuple(entries.items()), rest, origin),)


def leaves(options: Options) -> Iterator[Option]:
    for option in options:
        if isinstance(option, Table):
            for inner in (*(held for _, held in option.entries), option.rest):
                yield from leaves(inner)
        else:
            yield option


def carries(options: Options) -> bool:
    return any(isinstance(each, Given) for each in leaves(options))


def is_tracked(options: Options) -> bool:
    """Whether it is the value, the default, or the outcome of a test of them."""
    return any(isinstance(each, Given | Unset | bool) for each in leaves(options))


def value_of(option: Option) -> Value | None:
    if isinstance(option, Expression) and not option.is_opaque:
        return option.frame.evaluate(option.node, option.statement)
    return option.value if isinstance(option, Unset) else None


def is_none(option: Option) -> bool:
    return isinstance(value := value_of(option), Known) and value.value is None


def is_open(option: Option) -> bool:
    """Whether later code may yet put something in its place."""
    return option is None or isinstance(option, Unset) or is_none(option)


def number(option: Option) -> float | None:
    held = value.value if isinstance(value := value_of(option), Known) else None
    return held if isinstance(held, int | float) and not isinstance(held, bool) else None


def is_true(option: Option) -> bool | None:
    """Here and below, None means that it may go either way."""
    if isinstance(option, Given | bool):
        return bool(option)
    match value_of(option):
        case Known(held) | Dictionary(held) | Items(held):
            return bool(held)
        case Class(ast.ClassDef(keywords=[])) | Instance(of=Builtin("builtins.object")):
            return True
        case Instance(of=Class() as cls):
            hooks = (each for name in ("__bool__", "__len__") for each in methods(mro(cls), name))
            if (hook := next(hooks, None)) is None:
                return _is_all_read(cls) or None
            match [each.node for each in hook.scope.statements]:
                case [ast.Return(ast.Constant(outcome))] | [
                    ast.Expr(),
                    ast.Return(ast.Constant(outcome)),
                ]:
                    return bool(outcome)
    return None


def is_same(option: Option, other: Value | None) -> bool | None:
    if isinstance(option, Given | Table):
        is_number = isinstance(other, Known) and other.value is not None
        return None if other is None or is_number else False
    value = value_of(option)
    if value is None or other is None or Builtin in (type(value), type(other)):
        return None
    if isinstance(value, Known) and isinstance(other, Known):
        return value.value == other.value
    return value == other


def is_instance(option: Option, kind: Value | None) -> bool | None:
    match value_of(option), kind:
        case Known(held), Builtin(name) if name.startswith("builtins."):
            return name in [f"builtins.{each.__name__}" for each in type(held).__mro__]
        case Known(None), Class() | Builtin():
            return None if isinstance(kind, Builtin) and kind.name.endswith("NoneType") else False
        case Instance(of=Class() as cls), Class() | Builtin() if kind != Builtin("builtins.object"):
            is_heir = isinstance(kind, Class) and kind.scope in [each.scope for each in mro(cls)]
            return is_heir if is_heir or _is_all_read(cls) else None
        case Instance(of=Builtin("builtins.object") as cls), Class() | Builtin():
            return kind == cls
        case Class(), Builtin(name):
            return name in ("builtins.type", "builtins.object")
    return None


def _is_all_read(cls: Class) -> bool:
    nodes = [each.scope.node for each in mro(cls) if isinstance(each.scope.node, ast.ClassDef)]
    bases = {syntax.last_name(base) for each in nodes for base in each.bases}
    return bases <= {"object", "Generic", *(each.name for each in nodes)}


def any_of(outcomes: Iterable[bool | None]) -> bool | None:
    found = set(outcomes)
    return True if True in found else None if None in found else False
