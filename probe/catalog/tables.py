"""Reading a table of targets.toml by a signature, and what is said of one that does not fit.

Every command reads the targets, and pydantic would take a tenth of a second to build their shapes.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache, partial
from inspect import signature
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from probe.errors import unknown

T = TypeVar("T")
Parser = Callable[[Any], T]
"""Takes a value as TOML gives it, and raises Mistake if that does not fit."""

_signature = cache(signature)


class Mistake(Exception):
    """What is wrong, and the keys that lead to it."""

    def __init__(self, message: str, *keys: str) -> None:
        self.message, self.keys = message, keys


@contextmanager
def under(key: str) -> Iterator[None]:
    try:
        yield
    except Mistake as mistake:
        raise Mistake(mistake.message, key, *mistake.keys) from None


def checked(shape: Callable[..., T], item: object, /, **parsers: Parser[Any] | None) -> T:
    """Call `shape` with a table, whose keys are its parameters.

    Each key is read by its parser, or else by its annotation. A parser of None means no such key.
    """
    parsers = {"releases": specifier, **parsers}
    keys = {key: one for key, one in _signature(shape).parameters.items() if parsers.get(key, True)}
    if not isinstance(item, dict):
        raise Mistake(f"must be a table, with the keys {', '.join(keys)}")
    if "use" in item:
        raise Mistake('"use" belongs at the top of the file, before any table')
    # Unknown keys come first: a mistyped key also makes the right one look missing.
    given = {choice("key", key, tuple(keys)): item[key] for key in item}
    if len(given) < len(item):
        raise Mistake("has a key twice, in different letter case")
    for key, parameter in keys.items():
        is_required = parameter.default is parameter.empty
        if key in given:
            with under(key):
                if is_required and given[key] == []:
                    raise Mistake("is empty")
                given[key] = (parsers.get(key) or _parser(parameter.annotation))(given[key])
        elif is_required:
            raise Mistake(f'lacks the key "{key}"')
    return shape(**given)


def table(quoted: str = "", **parsers: Parser[Any]) -> Callable[[Callable[..., T]], Parser[T]]:
    """Makes a function the parser of a table, as in `checked`.

    With `quoted`, which says what its first key holds, that text alone stands for the table.
    """

    def parse(shape: Callable[..., T], item: object) -> T:
        if quoted and not isinstance(item, dict):
            key = next(iter(_signature(shape).parameters))
            if not isinstance(item, str):
                whole = f'{{ {key} = "...", releases = "..." }}'
                raise Mistake(f"must be a quoted {quoted}, or {whole}")
            item = {key: item}
        return checked(shape, item, **parsers)

    return lambda shape: partial(parse, shape)


def _parser(kind: Any) -> Parser[Any]:
    origin, inner = get_origin(kind), get_args(kind)
    if origin is UnionType:  # With None, which TOML cannot say.
        return _parser(inner[0])
    if origin in (Sequence, tuple):
        return each(_parser(inner[0]))
    if origin in (Mapping, dict):
        return by_key(_parser(inner[1]))
    return {str: text, bool: _truth, object: lambda item: item}[kind]


def each(parse: Parser[T]) -> Parser[tuple[T, ...]]:
    """One value stands for a list of one."""
    return lambda item: tuple(map(parse, item if isinstance(item, list) else [item]))


def by_key(parse: Parser[T]) -> Parser[dict[str, T]]:
    """For a table whose keys the user chooses."""

    def parse_values(item: object) -> dict[str, T]:
        if not isinstance(item, dict):
            raise Mistake("must be a table")
        return {key: parse(value) for key, value in item.items()}

    return parse_values


def text(item: object) -> str:
    if not (isinstance(item, str) and item.strip()):
        raise Mistake("is empty" if isinstance(item, str) else "must be text in quotes")
    return item.strip()


def _truth(item: object) -> bool:
    if not isinstance(item, bool):
        raise Mistake("must be true or false, without quotes")
    return item


def choice(what: str, given: str, choices: tuple[str, ...]) -> Any:
    if given.lower() not in choices:
        raise Mistake(unknown(what, given, choices))
    return given.lower()


def version(item: object) -> str:
    try:
        Version(given := text(item))
    except InvalidVersion:
        raise Mistake(f'"{given}" is not a version') from None
    return given


def specifier(item: object) -> str:
    try:
        SpecifierSet(given := text(item))
    except InvalidSpecifier:
        raise Mistake(f'"{given}" is not a version specifier such as "<2" or ">=1.4,<2"') from None
    return given
