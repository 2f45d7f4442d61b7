"""The shape of each table of targets.toml, and what is said of one that does not fit.

Every command reads the targets, and pydantic would take a tenth of a second to build these.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

from packaging.specifiers import InvalidSpecifier, SpecifierSet
from packaging.version import InvalidVersion, Version

from probe.errors import unknown


class TargetTable:
    title: str | None = None
    history_from: str | None = None
    umbrellas: Sequence[str] = ()
    also_called: Sequence[str] = ()


class FactTable:
    bounds: str
    counts: str | None = None
    says: str | None = None
    note: str | None = None
    entry: str | None = None
    name: str | None = None
    none_lifts: bool = False
    headline: bool = False
    conditions: Sequence[Any] = ()
    by_release: Sequence[Any] = ()
    calls: str | None = None
    calls_in: str | None = None
    scenario: str | None = None
    checked_in: str | None = None
    enforced_as: Sequence[str] = ()
    enforced_in: Sequence[str] = ()
    symbol: Sequence[Any] | None = None
    subclasses: Any = None
    pattern: Any = None
    fallback: Any = None
    scan: Any = None


class SymbolTable:
    name: str
    releases: str | None = None


class ConditionTable:
    text: str
    releases: str | None = None


class ByReleaseTable:
    releases: str
    name: str | None = None
    entry: str | None = None
    counts: str | None = None
    none_lifts: bool | None = None
    headline: bool | None = None


class SubclassesTable:
    base: str
    module: str
    measures: Mapping[str, list[str]] = {}


class PatternTable:
    symbol: Sequence[Any]
    rule: Any
    capture: str | None = None
    mentions: str | None = None


_T = TypeVar("_T")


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
    """The table as an instance of its shape, whose class attributes are the defaults."""
    kinds = shape.__annotations__
    if not isinstance(table, dict):
        raise Mistake(f"must be a table, with the keys {', '.join(kinds)}")
    if "use" in table:
        raise Mistake('"use" belongs at the top of the file, before any table')
    # Unknown keys come first: a mistyped key also makes the right one look missing.
    given = {choice("key", key, tuple(kinds)): table[key] for key in table}
    if len(given) < len(table):
        raise Mistake("has a key twice, in different letter case")
    found = shape()
    for key, kind in kinds.items():
        is_required = not hasattr(shape, key)
        if key in given:
            with under(key):
                if is_required and given[key] == []:
                    raise Mistake("is empty")
                setattr(found, key, _as_kind(kind, given[key]))
        elif is_required:
            raise Mistake(f'lacks the key "{key}"')
    return found


def _as_kind(kind: Any, value: Any) -> Any:
    """One value stands for a list of one."""
    origin, inner = get_origin(kind), get_args(kind)
    if origin is UnionType:  # With None, which TOML cannot say.
        return _as_kind(inner[0], value)
    if origin in (Sequence, list):
        return [_as_kind(inner[0], each) for each in (value if type(value) is list else [value])]
    if origin is Mapping:
        if not isinstance(value, dict):
            raise Mistake("must be a table")
        return {key: _as_kind(inner[1], each) for key, each in value.items()}
    if kind is bool and not isinstance(value, bool):
        raise Mistake("must be true or false, without quotes")
    if kind is str and not (isinstance(value, str) and value.strip()):
        raise Mistake("is empty" if isinstance(value, str) else "must be text in quotes")
    return value.strip() if kind is str else value


class ScanTable:
    made_by: Sequence[str]
    types: Sequence[str] = ()
    run_by: Sequence[str] = ()
    site: str = "made"
    keeps: Sequence[str] = ()
    set_in: Sequence[Any] = ()
    misplaced: Sequence[Any] = ()
    capped_by: Sequence[Any] = ()
    misplaced_on: Sequence[str] = ()
    lifted_by: Sequence[Any] = ()
    unset_by: Sequence[Any] = ()
    write: str | None = None
    detours: Sequence[Any] = ()
    stoppers: Any = None
    graph: Any = None
    flow: Any = None
    cost: Any = None
    budgets: Mapping[str, str] = {}
    config_file: Any = None
    served_by: str | None = None
    unlimited_in: str | None = None
    passes_on: bool = False
    inherits: Any = False


class SlotTable:
    place: str
    releases: str | None = None
    unset_by: Sequence[Any] | None = None


class LifterTable:
    value: Any
    releases: str | None = None


class DetourTable:
    methods: Sequence[str]
    default: str
    unread: Sequence[str] = ()
    unless: Mapping[str, str] = {}
    releases: str | None = None


class StoppersTable:
    place: str
    counting: Mapping[str, list[str]]
    others: Sequence[str] = ()


class GraphTable:
    nodes: str
    edges: str
    branches: str
    sequence: str | None = None
    builds: str
    terminals: Sequence[str] = ()
    wrappers: Sequence[str] = ()
    tools: Sequence[str] = ()
    outward: str | None = None
    others: Sequence[str] = ()
    jumps: Mapping[str, str] = {}
    routers: Mapping[str, list[str]] = {}
    entry: str | None = None
    entry_branches: str | None = None
    tasks: Sequence[str] = ()
    update: str = ""
    state: str = ""
    input: str = ""
    states: Mapping[str, list[str]] = {}
    merges: Sequence[str] = ()
    removals: Sequence[str] = ()
    retry_in: Sequence[str] = ()
    tries: Sequence[str] = ()
    defer: str | None = None
    pauses: Sequence[str] = ()
    given: str | None = None


class FlowTable:
    starts: Sequence[str] = ()
    listens: Sequence[str] = ()
    routers: Sequence[str] = ()
    pauses: Sequence[str] = ()
    all_of: str = ""
    steps: Sequence[str] = ()
    contexts: Sequence[str] = ()
    sends: Sequence[str] = ()


class CostTable:
    tools: Sequence[str] = ("tools",)
    agents: Sequence[str] = ()
    hooks: Sequence[str] = ()
    once: Sequence[str] = ()
    uncounted: Sequence[str] = ()
    tries: int = 1
    reruns: str | None = None
    shared: str | None = None
    repeats: Mapping[str, str] = {}
    counted_as: str | None = None
    crew: Any = None


class CrewTable:
    made_by: Sequence[str]
    run_by: Sequence[str]
    jobs: str
    members: str
    member: str


class ConfigFileTable:
    decorator: str
    attribute: str
    default: str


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
