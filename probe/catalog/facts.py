"""A fact, from its table."""

import json
import re
from typing import Any, get_args

from probe.catalog.tables import (
    ByReleaseTable,
    ConditionTable,
    FactTable,
    Mistake,
    PatternTable,
    SubclassesTable,
    SymbolTable,
    checked,
    choice,
    specifier,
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

_FACT_ID = re.compile(r"[A-Za-z_][A-Za-z0-9_-]*")
LOCATORS = ("symbol", "subclasses", "pattern")


def is_fact(value: object) -> bool:
    return isinstance(value, dict) and "bounds" in value and any(key in value for key in LOCATORS)


def parse_fact(fact_id: str, table: dict[str, Any]) -> Fact:
    if not _FACT_ID.fullmatch(fact_id):
        raise Mistake('a fact id is a letter or "_", then letters, digits, "_" or "-"')
    fact = checked(FactTable, table)
    locator = _locator(fact)
    first = locator.base if isinstance(locator, BySubclasses) else locator.symbols[0]
    with under("bounds"):
        bounds = choice("value", fact.bounds, get_args(Bounds))
    name = fact.name or _own_name(locator) or fact_id
    meaning = Meaning(
        bounds=bounds,
        entry=fact.entry or ".".join(first.path),
        counts=fact.counts,
        says=fact.says,
        none_lifts=fact.none_lifts,
        name=None if name == fact_id else name,
        headline=fact.headline,
    )
    with under("fallback"):
        table_of = None if fact.fallback is None else checked(PatternTable, fact.fallback)
        fallback = _pattern(table_of) if table_of else None
    with under("scan"):
        use = None if fact.scan is None else parse_use(fact.scan)
    return Fact(
        id=fact_id,
        locator=locator,
        meaning=meaning,
        fallback=fallback,
        note=fact.note,
        clauses=_clauses(fact),
        calls=_calls(fact),
        use=use,
        checked_in=version(fact.checked_in, "checked_in"),
        enforced=_enforced(fact),
    )


def _enforced(fact: FactTable) -> EnforcerSearch:
    if wrong := next((each for each in fact.enforced_as if not each.isidentifier()), None):
        raise Mistake(f'"{wrong}" is not the name of a variable, attribute or key', "enforced_as")
    modules = (str(_definition("enforced_in", each)) for each in fact.enforced_in)
    return EnforcerSearch(tuple(fact.enforced_as), tuple(modules))


def _own_name(locator: Locator) -> str | None:
    """A parameter or an attribute is what a user types. A CONSTANT is not."""
    if not isinstance(locator, BySymbol):
        return None
    name = locator.symbols[0].parameter or locator.symbols[0].path[-1]
    return None if name.isupper() else name


def _clauses(fact: FactTable) -> tuple[Clause, ...]:
    with under("conditions"):
        conditions = [_condition(item) for item in fact.conditions]
    with under("by_release"):
        return (*conditions, *map(_by_release, fact.by_release))


def _condition(item: object) -> Clause:
    if not isinstance(item, str | dict):
        raise Mistake('must be a quoted sentence, or { text = "...", releases = "..." }')
    table = checked(ConditionTable, {"text": item} if isinstance(item, str) else item)
    return Clause(specifier(table.releases), condition=" ".join(table.text.split()))


def _by_release(item: object) -> Clause:
    table = checked(ByReleaseTable, item)
    changes = {key: value for key, value in vars(table).items() if key != "releases"}
    if not changes:
        raise Mistake(
            "says nothing of those releases; give name, entry, counts, none_lifts or headline"
        )
    return Clause(specifier(table.releases), changes=changes)


def _calls(fact: FactTable) -> Conversion | None:
    if fact.calls is None:
        if fact.scenario or fact.calls_in:
            raise Mistake('needs "calls", its rule', "scenario" if fact.scenario else "calls_in")
        return None
    with under("calls"):
        rule = choice("rule", " ".join(re.findall(r"\w+|/+|\S", fact.calls)), get_args(CallsRule))
    with under("calls_in"):
        scenario = (fact.scenario or Conversion.scenario).lower()
        return Conversion(rule, scenario, specifier(fact.calls_in))


def _locator(fact: FactTable) -> Locator:
    given = [key for key in LOCATORS if getattr(fact, key) is not None]
    if len(given) != 1:
        found = " and ".join(given) or "none"
        raise Mistake(f"needs exactly one of symbol, subclasses or pattern, but has {found}")
    with under(given[0]):
        if fact.symbol == []:
            raise Mistake("is empty")
        if fact.symbol:
            return BySymbol(tuple(map(_symbol, fact.symbol)))
        if fact.subclasses is not None:
            return _subclasses(checked(SubclassesTable, fact.subclasses))
        return _pattern(checked(PatternTable, fact.pattern))


def _symbol(item: object) -> Symbol:
    if not isinstance(item, str | dict):
        raise Mistake('must be a quoted name, or { name = "...", releases = "..." }')
    table = checked(SymbolTable, {"name": item} if isinstance(item, str) else item)
    try:
        return Symbol.parse(table.name, specifier(table.releases))
    except InputError as error:
        raise Mistake(str(error)) from None


def _definition(key: str, item: object) -> Symbol:
    """The name of a module, a class or a function as a whole."""
    with under(key):
        symbol = _symbol(item)
        if symbol.parameter:
            raise Mistake(f'"{symbol}" names a parameter; write "{".".join(symbol.path)}"')
    return symbol


def _subclasses(table: SubclassesTable) -> BySubclasses:
    with under("measures"):
        measures = tuple(
            (choice("measure", measure, get_args(Measure)), tuple(globs))
            for measure, globs in table.measures.items()
        )
    return BySubclasses(
        _definition("base", table.base), _definition("module", table.module), measures
    )


def _pattern(table: PatternTable) -> ByPattern:
    symbols = tuple(_definition("symbol", item) for item in table.symbol)
    rule = table.rule.strip() if isinstance(table.rule, str) else table.rule
    if not (rule and isinstance(rule, str | dict)):
        raise Mistake("is empty" if rule in ("", {}) else "must be a pattern or a table", "rule")
    rule = {"pattern": rule} if isinstance(rule, str) else rule
    try:
        text = json.dumps(rule)
    except TypeError:
        raise Mistake("holds a date or a time; put it in quotes", "rule") from None
    capture = table.capture.removeprefix("$") if table.capture else None
    variables = sorted(set(re.findall(r"\$([A-Z][A-Z0-9_]*)", text)))
    if capture is not None and capture not in variables:
        raise Mistake(unknown("rule variable", capture, variables), "capture")
    return ByPattern(symbols, rule, capture, table.mentions)
