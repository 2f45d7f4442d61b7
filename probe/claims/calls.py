"""A limit as the model calls that it allows, so that a claim on those is judged like any other."""

from collections.abc import Iterable
from dataclasses import replace
from itertools import dropwhile

from probe.catalog import stored_with
from probe.errors import ProbeError
from probe.model.facts import Conversion, Fact, Meaning, Target, admits
from probe.model.readings import Allowance, Reading
from probe.read import allowances
from probe.read.workspace import Workspace
from probe.report import phrases
from probe.watch.spans import ValueSpan


def allowance(space: Workspace, target: Target, version: str, reading: Reading) -> Allowance:
    """What `show` says, where that is a number or no bound at all. Raises with the reason."""
    settings = stored_with(target, space.settings)
    found = allowances.of_package(settings, target, version, [reading], space.note)
    if found and (found[0].calls is not None or (found[0].unlimited_for and not found[0].then)):
        return found[0]
    why = phrases.allows(found[0]) if found else _lacking(target, version, reading)
    setting = f"{phrases.setting(reading)} in {target.name} {version}"
    raise ProbeError(f"cannot tell the model calls that {setting} allows: {why}")


def _lacking(target: Target, version: str, reading: Reading) -> str:
    fact = target.fact(reading.id)
    if not (fact and fact.calls):
        return "it has no `calls` rule in the targets"
    if not admits(fact.calls.releases, version):
        return f"its `calls` rule is for releases {fact.calls.releases}"
    if reading.status != "found" or not reading.answer.is_told:
        return f"it is {phrases.answer(reading)}"
    return "no stored run bears its `calls` rule out; `probe verify --save` stores runs"


def of_fact(fact: Fact) -> Fact:
    return replace(fact, meaning=_meaning(fact.meaning))


def of_reading(reading: Reading, allowed: Allowance) -> Reading:
    """It keeps the places of the limit, which a ledger may name."""
    effective = reading.effective and replace(reading.effective, value=allowed.calls)
    meaning = _meaning(reading.meaning)
    return replace(reading, value=allowed.calls, effective=effective, meaning=meaning)


def of_spans(spans: Iterable[ValueSpan], calls: Conversion) -> tuple[ValueSpan, ...]:
    """The history of calls starts with the rule, so earlier releases are no gap in it."""
    ruled = list(dropwhile(lambda span: not admits(calls.releases, span.last), spans))
    if ruled and not admits(calls.releases, ruled[0].first):
        # Of the span in which the rule starts, only the last release is known to be under it.
        ruled[0] = replace(ruled[0], first=ruled[0].last, dependency=None)
    return tuple(_of_span(span, calls) for span in ruled)


def _of_span(span: ValueSpan, calls: Conversion) -> ValueSpan:
    """Releases that count in another way are not known."""
    limit = span.answer.applied
    if span.status != "found":
        return span
    if admits(calls.releases, span.first) and admits(calls.releases, span.last):
        if limit is None:
            return span
        if type(limit) is int and limit > 0:
            return replace(span, value=allowances.allowed(calls.rule, limit), effective=None)
    return replace(span, status="unresolved", value=None, effective=None)


def _meaning(meaning: Meaning | None) -> Meaning | None:
    return meaning and replace(meaning, counts="model call", says=None)
