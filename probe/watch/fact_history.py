"""One fact's values over the releases, with what the targets say that they meant."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise
from typing import Any

from probe.model.facts import ByPattern, Fact, Target
from probe.read import allowances
from probe.report import phrases
from probe.settings import Settings
from probe.watch.answers import History
from probe.watch.meanings import changed, differences
from probe.watch.spans import FactHistory, Redefinition, ValueSpan


def fact_history(settings: Settings, target: Target, fact: Fact, known: History) -> FactHistory:
    spans = known.spans(fact.id)
    differing: dict[str, dict[str, Any]] = {}
    for clause in fact.clauses:
        if clause.changes:
            differing.setdefault(str(clause.releases), {}).update(clause.changes)
    history = FactHistory(
        id=fact.id,
        spans=tuple(spans),
        meaning=fact.meaning,
        by_release=differing or None,
        statement=_statement(fact, spans),
    )
    meanings = tuple(_redefinitions(settings, target, fact, known, history))
    return replace(history, meanings=meanings or None)


def _statement(fact: Fact, spans: list[ValueSpan]) -> str | None:
    """As `Reading.statement`, which can tell only in a release where the statement holds."""
    truths = [span.value is True for span in spans if span.status == "found"]
    only_matches = isinstance(fact.locator, ByPattern) and not fact.locator.capture
    return fact.says if all(truths) and (truths or only_matches) else None


def _redefinitions(
    settings: Settings, target: Target, fact: Fact, known: History, history: FactHistory
) -> Iterator[Redefinition]:
    if not (history.by_release or (fact.calls and fact.calls.releases)):
        return
    readings = ((listed, history.spans_at(listed.version)[0]) for listed in known.shown)
    found = [(listed, span) for listed, span in readings if span.status == "found"]
    for (old, _), (new, span) in pairwise(found):
        if not (aspects := changed(fact, old.version, new.version)):
            continue
        said = differences(fact, old.version, new.version)
        if "calls" in aspects:
            reading = span.reading(fact.id, fact.meaning_at(new.version))
            # Whatever is wrong with the stored runs, `show` and `feed` say so once.
            allowed = allowances.of_package(
                settings, target, new.version, [reading], lambda *_: None
            )
            said[len(aspects) : len(aspects)] = [
                f"In {new.version} the default {phrases.allows(one)}."
                for one in allowed
                if one.calls
            ]
        yield Redefinition(
            release=new.version,
            previous_release=old.version,
            uploaded=new.uploaded,
            changed=tuple(aspects),
            differences=tuple(said),
        )
