"""Which candidates a watch already covers, and what became of the others."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from probe.discovery.results import Candidate, Fate
from probe.model.facts import ByPattern, BySymbol, Fact
from probe.model.readings import Reading

Reread = Callable[[Sequence[Fact]], Sequence[Reading]]
Pair = tuple[Reading, Reading]


def marked(candidates: Sequence[Candidate], facts: Sequence[Fact], read: Reread) -> list[Candidate]:
    watched = list(zip(facts, read(facts), strict=True))
    return [
        replace(each, tracked=any(_covers(fact, reading, each) for fact, reading in watched))
        for each in candidates
    ]


def _covers(fact: Fact, reading: Reading, candidate: Candidate) -> bool:
    symbols = fact.locator.symbols if isinstance(fact.locator, BySymbol) else ()
    same_place = (reading.file, reading.line) == (candidate.file, candidate.line)
    if candidate.pattern:
        # One line can hold several entries with equal values.
        patterns = [each for each in (fact.locator, fact.fallback) if isinstance(each, ByPattern)]
        return same_place and any(candidate.name in str(each.rule) for each in patterns)
    if any(
        str(each) == candidate.symbol and (same_place or each is symbols[0]) for each in symbols
    ):
        return True
    name, effective = candidate.name, reading.effective
    if effective and name.isupper():
        return (effective.file, effective.line) == (candidate.file, candidate.line)
    # One line can hold several parameters with equal defaults, but only one constant.
    names = {each.parameter or each.path[-1] for each in symbols}
    is_one_literal = name in names or any(each.isupper() for each in (name, *names))
    return same_place and is_one_literal and reading.answer == candidate.reading.answer


def compare(
    old: Sequence[Candidate], new: Sequence[Candidate], read_old: Reread, read_new: Reread
) -> list[tuple[Fate, Reading, Reading]]:
    """Missing from a list proves nothing, so each such symbol is looked up in that release."""
    before = {each.symbol: each.reading for each in old}
    after = {each.symbol: each.reading for each in new}
    covered = {each.symbol for each in new if each.tracked}
    covered |= {each.symbol for each in old if each.tracked and each.symbol not in after}
    symbols = list(after | before)
    facts = {each.symbol: each.fact for each in (*old, *new)}
    for side, read in ((before, read_old), (after, read_new)):
        lacking = [each for each in symbols if each not in side]
        side.update(zip(lacking, read([facts[each] for each in lacking]), strict=True))
    pairs = _with_moves(_without_aliases([(before[each], after[each]) for each in symbols]))
    return [
        (fate, one, other)
        for one, other in pairs
        if other.id not in covered and (fate := _fate(one, other))
    ]


def _tail(symbol: str) -> str:
    """The symbol without its modules: from its class on, else its last name."""
    match = re.search(r"\.(_*[A-Z].*)", symbol)
    return match[1] if match else symbol.rpartition(".")[2]


def _without_aliases(pairs: list[Pair]) -> list[Pair]:
    """Drops a name that came or went while another name for the same default stayed."""

    def identity(reading: Reading) -> tuple[object, ...]:
        return _tail(reading.id), reading.file, reading.line

    stayed = [pair for pair in pairs if pair[0].status == pair[1].status == "found"]
    olds, news = {identity(one) for one, _ in stayed}, {identity(other) for _, other in stayed}
    return [
        (one, other)
        for one, other in pairs
        if not (one.status == "absent" and identity(other) in news)
        and not (other.status == "absent" and identity(one) in olds)
    ]


def _with_moves(pairs: list[Pair]) -> list[Pair]:
    """Joins a name that left one module with the same name that arrived in another."""
    ends: dict[str, list[Pair]] = {}
    for one, other in pairs:
        if "absent" in (one.status, other.status):
            ends.setdefault(_tail(one.id), []).append((one, other))
    joined = []
    for one, other in pairs:
        group = ends.get(_tail(one.id), [])
        left = [each for each, _ in group if each.status != "absent"]
        is_move = len(group) == 2 and len(left) == 1 and (one, other) in group
        if not is_move:
            joined.append((one, other))
        elif one.status == "absent":
            joined.append((left[0], other))
    return joined


def _fate(old: Reading, new: Reading) -> Fate | None:
    match old.status, new.status:
        case "found", "found":
            if old.answer == new.answer:
                return None
            return "unreadable" if old.replaced_by or new.replaced_by else "changed"
        case "absent", "found" | "unresolved":
            return "appeared"
        case "found" | "unresolved", "absent":
            return "vanished"
        case ("found", "unresolved") | ("unresolved", "found"):
            return "unreadable"
    is_rewritten = old.expression and new.expression and old.expression != new.expression
    return "unreadable" if is_rewritten else None
