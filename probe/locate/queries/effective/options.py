"""The abstract values: what an expression may hold."""

from __future__ import annotations

import ast
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

from probe.locate.engine.values import Known, Value
from probe.locate.queries.effective.code import Code
from probe.python.index import Selectors, Statement


@dataclass(frozen=True)
class Given:
    """The caller's value. It is taken to be true, and neither None nor a sentinel."""

    changed_by: ast.AST | None = None
    """The operation, such as `now + timeout`, that made this of it."""
    is_text: bool = False


@dataclass(frozen=True)
class Unset:
    """The default, as it was declared."""

    value: Value


@dataclass(frozen=True)
class Expression:
    """Anything else. It is evaluated only if a use or a test gets it."""

    code: Code
    node: ast.expr
    statement: Statement | None
    is_opaque: bool = False
    """Whether `node` only shows where some unknown value comes in."""

    @cached_property
    def value(self) -> Value | None:
        return None if self.is_opaque else self.code.value(self.node, self.statement)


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


def has_table(options: Options) -> bool:
    return any(isinstance(each, Table) for each in options)


def keys(options: Options) -> list[object]:
    return [*{key: None for each in options if isinstance(each, Table) for key, _ in each.entries}]


def entry(options: Options, key: object) -> Options:
    """What containers hold under a key. `...` is any key that they do not list."""
    return join(*(_entry(each, key) for each in options))


def _entry(option: Option, key: object) -> Options:
    if isinstance(option, Table):
        return next((held for name, held in option.entries if name == key), option.rest)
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


def table(parts: Iterable[tuple[object, Options]], origin: Expression) -> Table:
    """A part under `...` is unpacked. An unknown one is taken to leave earlier entries alone."""
    entries, rest = dict[object, Options](), MISSING
    for key, held in parts:
        if key is ...:
            entries |= {e: filled(entry(held, e), entries.get(e, rest)) for e in keys(held)}
            rest = filled(entry(held, ...), rest)
        else:
            entries[key] = held
    return Table(tuple(entries.items()), rest, origin)


def leaves(options: Iterable[Option]) -> Iterator[Option]:
    for option in options:
        if isinstance(option, Table):
            for inner in (*(held for _, held in option.entries), option.rest):
                yield from leaves(inner)
        else:
            yield option


def carries(options: Options) -> bool:
    return any(isinstance(each, Given) for each in leaves(options))


def changed(node: ast.AST, *operands: Options) -> Options | None:
    """The result of an operation, if it is made from the value."""
    given = (each for held in operands for each in leaves(held) if isinstance(each, Given))
    return join(Given(node, each.is_text) for each in given) or None


# Cached so that each pass of the fixpoint gets the same node, and so an equal option.
@lru_cache(maxsize=16)
def cast(option: Option, kind: ast.expr) -> Option:
    """`int(limit or "5")` gives 5, and leaves the caller's number as it is."""
    if not (isinstance(option, Expression) and isinstance(value := option.value, Known)):
        return option
    if value.value is None or (isinstance(value.value, int | float) and value.value % 1 == 0):
        return option
    return replace(option, node=ast.copy_location(ast.Call(kind, [option.node], []), option.node))


def is_tracked(options: Options) -> bool:
    """Whether it is the value, the default, or the outcome of a test of them."""
    return any(isinstance(each, Given | Unset | bool) for each in leaves(options))


def value_of(option: Option) -> Value | None:
    return option.value if isinstance(option, Unset | Expression) else None


def is_none(option: Option) -> bool:
    return isinstance(value := value_of(option), Known) and value.value is None


def is_open(option: Option) -> bool:
    """Whether later code may yet put something in its place."""
    return option is None or isinstance(option, Unset) or is_none(option)


def number(option: Option) -> float | None:
    held = value.value if isinstance(value := value_of(option), Known) else None
    return held if isinstance(held, int | float) and not isinstance(held, bool) else None
