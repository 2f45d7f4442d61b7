"""A fact, from its table."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, get_args

from probe.catalog.tables import (
    Mistake,
    checked,
    choice,
    each,
    specifier,
    table,
    text,
    under,
    version,
)
from probe.catalog.uses import parse_use
from probe.errors import InputError, unknown
from probe.model.enforcement import EnforcerSearch
from probe.model.facts import (
    Bounds,
    ByPattern,
    BySubclasses,
    BySymbol,
    CallsRule,
    Clause,
    Conversion,
    Fact,
    Locator,
    Meaning,
    Measure,
    Symbol,
)
from probe.model.uses import Use

_FACT_ID = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
LOCATORS = ("symbol", "subclasses", "pattern")


@dataclass
class FactTable:
    bounds: Bounds
    counts: str | None = None
    says: str | None = None
    note: str | None = None
    entry: str | None = None
    name: str | None = None
    none_lifts: bool = False
    headline: bool = False
    conditions: tuple[Clause, ...] = ()
    by_release: tuple[Clause, ...] = ()
    calls: CallsRule | None = None
    calls_in: str | None = None
    scenario: str | None = None
    checked_in: str | None = None
    enforced_as: tuple[str, ...] = ()
    enforced_in: tuple[str, ...] = ()
    symbol: object = None
    subclasses: object = None
    pattern: object = None
    fallback: ByPattern | None = None
    scan: Use | None = None


def is_fact(value: object) -> bool:
    return isinstance(value, dict) and "bounds" in value and any(key in value for key in LOCATORS)


def parse_fact(fact_id: str, keys: dict[str, Any]) -> Fact:
    if not _FACT_ID.fullmatch(fact_id):
        raise Mistake('a fact id is a letter or "_", then letters, digits, "_" or "-"')
    fact = checked(
        FactTable,
        keys,
        bounds=lambda item: choice("value", text(item), get_args(Bounds)),
        conditions=each(_condition),
        by_release=each(_by_release),
        calls=_rule,
        calls_in=specifier,
        checked_in=version,
        enforced_as=each(_identifier),
        enforced_in=each(lambda item: str(_definition(text(item)))),
        fallback=_pattern,
        scan=parse_use,
    )
    locator = _locator(fact)
    first = locator.base if isinstance(locator, BySubclasses) else locator.symbols[0]
    name = fact.name or _own_name(locator) or fact_id
    meaning = Meaning(
        bounds=fact.bounds,
        entry=fact.entry or ".".join(first.path),
        counts=fact.counts,
        says=fact.says,
        none_lifts=fact.none_lifts,
        name=None if name == fact_id else name,
        headline=fact.headline,
    )
    return Fact(
        id=fact_id,
        locator=locator,
        meaning=meaning,
        fallback=fact.fallback,
        note=fact.note,
        clauses=(*fact.conditions, *fact.by_release),
        calls=_calls(fact),
        use=fact.scan,
        checked_in=fact.checked_in,
        enforced=EnforcerSearch(fact.enforced_as, fact.enforced_in),
    )


def _identifier(item: object) -> str:
    if not (name := text(item)).isidentifier():
        raise Mistake(f'"{name}" is not the name of a variable, attribute or key')
    return name


def _own_name(locator: Locator) -> str | None:
    """A parameter or an attribute is what a user types. A CONSTANT is not."""
    if not isinstance(locator, BySymbol):
        return None
    name = locator.symbols[0].parameter or locator.symbols[0].path[-1]
    return None if name.isupper() else name


@table(quoted="sentence")
def _condition(text: str, releases: str | None = None) -> Clause:
    return Clause(releases, condition=" ".join(text.split()))


@table()
def _by_release(
    releases: str,
    name: str | None = None,
    entry: str | None = None,
    counts: str | None = None,
    none_lifts: bool | None = None,
    headline: bool | None = None,
) -> Clause:
    keys = {
        "name": name,
        "entry": entry,
        "counts": counts,
        "none_lifts": none_lifts,
        "headline": headline,
    }
    if not (changes := {key: value for key, value in keys.items() if value is not None}):
        raise Mistake(
            "says nothing of those releases; give name, entry, counts, none_lifts or headline"
        )
    return Clause(releases, changes=changes)


def _rule(item: object) -> Any:
    return choice("rule", " ".join(re.findall(r"\w+|/+|\S", text(item))), get_args(CallsRule))


def _calls(fact: FactTable) -> Conversion | None:
    if fact.calls:
        return Conversion(fact.calls, (fact.scenario or Conversion.scenario).lower(), fact.calls_in)
    if fact.scenario or fact.calls_in:
        raise Mistake('needs "calls", its rule', "scenario" if fact.scenario else "calls_in")
    return None


def _locator(fact: FactTable) -> Locator:
    given = [key for key in LOCATORS if getattr(fact, key) is not None]
    if len(given) != 1:
        found = " and ".join(given) or "none"
        raise Mistake(f"needs exactly one of symbol, subclasses or pattern, but has {found}")
    with under(given[0]):
        if fact.symbol == []:
            raise Mistake("is empty")
        if fact.symbol is not None:
            return BySymbol(each(_symbol)(fact.symbol))
        return _pattern(fact.pattern) if fact.subclasses is None else _subclasses(fact.subclasses)


@table(quoted="name")
def _symbol(name: str, releases: str | None = None) -> Symbol:
    try:
        return Symbol.parse(name, releases)
    except InputError as error:
        raise Mistake(str(error)) from None


def _definition(item: object) -> Symbol:
    """The name of a module, a class or a function as a whole."""
    if (symbol := _symbol(item)).parameter:
        raise Mistake(f'"{symbol}" names a parameter; write "{".".join(symbol.path)}"')
    return symbol


@table(base=lambda item: _definition(text(item)), module=lambda item: _definition(text(item)))
def _subclasses(
    base: Symbol, module: Symbol, measures: Mapping[str, Sequence[str]] = {}
) -> BySubclasses:
    with under("measures"):
        implied = tuple(
            (choice("measure", measure, get_args(Measure)), tuple(globs))
            for measure, globs in measures.items()
        )
    return BySubclasses(base, module, implied)


@table(symbol=each(_definition))
def _pattern(
    symbol: tuple[Symbol, ...],
    rule: object,
    capture: str | None = None,
    mentions: str | None = None,
) -> ByPattern:
    rule = rule.strip() if isinstance(rule, str) else rule
    if not (rule and isinstance(rule, str | dict)):
        raise Mistake("is empty" if rule in ("", {}) else "must be a pattern or a table", "rule")
    rule = {"pattern": rule} if isinstance(rule, str) else rule
    try:
        written = json.dumps(rule)
    except TypeError:
        raise Mistake("holds a date or a time; put it in quotes", "rule") from None
    capture = capture and capture.removeprefix("$")
    variables = sorted(set(re.findall(r"\$([A-Z][A-Z0-9_]*)", written)))
    if capture is not None and capture not in variables:
        raise Mistake(unknown("rule variable", capture, variables), "capture")
    return ByPattern(symbol, rule, capture, mentions)
