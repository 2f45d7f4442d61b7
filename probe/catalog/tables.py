"""The shape of each table of targets.toml, and what is said of one that does not fit."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any, TypeVar

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    JsonValue,
    StringConstraints,
    ValidationError,
)

from probe.errors import unknown


def _listed(value: object) -> object:
    return value if isinstance(value, list) else [value]


_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
_Texts = Annotated[list[_Text], BeforeValidator(_listed)]
_Items = Annotated[list[Any], BeforeValidator(_listed)]
_Names = Annotated[list[Any], Field(min_length=1), BeforeValidator(_listed)]


class _Table(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class TargetTable(_Table):
    title: _Text | None = None
    history_from: _Text | None = None
    umbrellas: _Texts = Field(default_factory=list)
    also_called: _Texts = Field(default_factory=list)


class FactTable(_Table):
    bounds: _Text
    counts: _Text | None = None
    says: _Text | None = None
    note: _Text | None = None
    entry: _Text | None = None
    name: _Text | None = None
    none_lifts: bool = False
    headline: bool = False
    conditions: _Items = Field(default_factory=list)
    by_release: _Items = Field(default_factory=list)
    calls: _Text | None = None
    calls_in: _Text | None = None
    scenario: _Text | None = None
    checked_in: _Text | None = None
    enforced_as: _Texts = Field(default_factory=list)
    enforced_in: _Texts = Field(default_factory=list)
    symbol: _Names | None = None
    subclasses: Any = None
    pattern: Any = None
    fallback: Any = None
    scan: Any = None


class SymbolTable(_Table):
    name: _Text
    releases: _Text | None = None


class ConditionTable(_Table):
    text: _Text
    releases: _Text | None = None


class ByReleaseTable(_Table):
    releases: _Text
    name: _Text | None = None
    entry: _Text | None = None
    counts: _Text | None = None
    none_lifts: bool | None = None
    headline: bool | None = None


class SubclassesTable(_Table):
    base: _Text
    module: _Text
    measures: dict[str, _Texts] = Field(default_factory=dict)


class PatternTable(_Table):
    symbol: _Names
    rule: dict[str, JsonValue] | _Text
    capture: _Text | None = None
    mentions: _Text | None = None


_T = TypeVar("_T", bound=_Table)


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


def choice(what: str, text: str, choices: tuple[str, ...]) -> Any:
    if text.lower() not in choices:
        raise Mistake(unknown(what, text, choices))
    return text.lower()


def checked(shape: type[_T], table: object) -> _T:
    if not isinstance(table, dict):
        raise Mistake(f"must be a table, with the keys {', '.join(shape.model_fields)}")
    if "use" in table:
        raise Mistake('"use" belongs at the top of the file, before any table')
    # Unknown keys come first: a mistyped key also makes the right one look missing.
    folded = {choice("key", key, tuple(shape.model_fields)): table[key] for key in table}
    if len(folded) < len(table):
        raise Mistake("has a key twice, in different letter case")
    try:
        return shape.model_validate(folded)
    except ValidationError as error:
        first = error.errors()[0]
        key = str(first["loc"][0])
        if first["type"] == "missing":
            raise Mistake(f'lacks the key "{key}"') from None
        raise Mistake(_PROBLEMS.get(first["type"], first["msg"]), key) from None


_PROBLEMS = {
    "string_type": "must be text in quotes",
    "bool_type": "must be true or false, without quotes",
    "dict_type": "must be a table",
    "string_too_short": "is empty",
    "too_short": "is empty",
    "invalid-json-value": "holds a date or a time; put it in quotes",
}


class ScanTable(_Table):
    made_by: Annotated[_Texts, Field(min_length=1)]
    types: _Texts = Field(default_factory=list)
    run_by: _Texts = Field(default_factory=list)
    site: _Text = "made"
    keeps: _Texts = Field(default_factory=list)
    set_in: _Items = Field(default_factory=list)
    misplaced: _Items = Field(default_factory=list)
    capped_by: _Items = Field(default_factory=list)
    misplaced_on: _Texts = Field(default_factory=list)
    lifted_by: _Items = Field(default_factory=list)
    unset_by: _Items = Field(default_factory=list)
    write: _Text | None = None
    detours: _Items = Field(default_factory=list)
    stoppers: Any = None
    graph: Any = None
    config_file: Any = None
    unlimited_in: _Text | None = None
    passes_on: bool = False
    inherits: Any = False


class SlotTable(_Table):
    place: _Text
    releases: _Text | None = None
    unset_by: _Items | None = None


class LifterTable(_Table):
    value: Any
    releases: _Text | None = None


class DetourTable(_Table):
    methods: _Texts
    default: _Text
    unread: _Texts = Field(default_factory=list)
    unless: dict[str, _Text] = Field(default_factory=dict)
    releases: _Text | None = None


class StoppersTable(_Table):
    place: _Text
    counting: dict[str, _Texts]
    others: _Texts = Field(default_factory=list)


class GraphTable(_Table):
    nodes: _Text
    edges: _Text
    branches: _Text
    sequence: _Text | None = None
    builds: _Text
    terminals: _Texts = Field(default_factory=list)
    wrappers: _Texts = Field(default_factory=list)
    tools: _Texts = Field(default_factory=list)
    outward: _Text | None = None
    others: _Texts = Field(default_factory=list)
    jumps: dict[str, _Text] = Field(default_factory=dict)
    routers: dict[str, _Texts] = Field(default_factory=dict)


class ConfigFileTable(_Table):
    decorator: _Text
    attribute: _Text
    default: _Text


def version(text: str | None, key: str) -> str | None:
    try:
        Version(text or "0")
    except InvalidVersion:
        raise Mistake(f'"{text}" is not a version', key) from None
    return text


def specifier(text: str | None) -> str | None:
    try:
        SpecifierSet(text or "")
    except InvalidSpecifier:
        message = f'"{text}" is not a version specifier such as "<2" or ">=1.4,<2"'
        raise Mistake(message, "releases") from None
    return text
