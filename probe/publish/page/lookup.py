"""The values in each release on record, worded here so that the page's script infers nothing."""

from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from packaging.utils import canonicalize_version
from packaging.version import Version

from probe.model.facts import Meaning, Target
from probe.publish.formats import PackageFile, Row
from probe.report import phrases
from probe.report.escaping import visible
from probe.watch.span_view import fact_answer, redefined, start_of, unread
from probe.watch.spans import FactHistory, Listed, ValueSpan

NOT_KNOWN = "not known"
_Line = tuple[str, ...]
"""A setting's name, its entry point, its value, what came of that, and then sentences on it."""


def lookup(package: PackageFile, target: Target) -> dict[str, Any]:
    """`releases` holds [canonical version, version, place in `tables`], and a remark if any.

    A table holds places in `lines`. Most releases read alike, so each is written once.
    """
    lines: dict[_Line, int] = {}
    tables: dict[tuple[int, ...], int] = {}
    releases = []
    for listed in _on_record(package):
        said = (
            _line(row, history, target, listed.version)
            for row, history in zip(package.facts, package.history, strict=True)
        )
        table = tuple(lines.setdefault(each, len(lines)) for each in said)
        place = tables.setdefault(table, len(tables))
        releases.append([canonicalize_version(listed.version), listed.version, place])
        if note := "gone from the index" if listed.gone else listed.yanked and "yanked":
            releases[-1].append(note)
    return {
        "releases": releases,
        "tables": list(tables),
        "lines": [[visible(text) for text in line] for line in lines],
        "unread": package.unread_before and unread(package.unread_before),
    }


def _on_record(package: PackageFile) -> list[Listed]:
    """A snapshot's release may be missing from the history, or have none."""
    read = {package.release, *(row.release for row in package.facts)}
    listed = [*(Listed(version=version) for version in sorted(read)), *package.releases]
    by_version = {Version(each.version): each for each in listed}
    return [by_version[version] for version in sorted(by_version)]


def _line(row: Row, history: FactHistory, target: Target, version: str) -> _Line:
    at, spans = Version(version), history.spans_at(version)
    is_unchecked = row.last_checked_in and at > Version(row.last_checked_in)
    aged = [phrases.last_checked(str(row.last_checked_in))] if is_unchecked else []
    if Version(row.release) == at and not (
        spans and fact_answer(history, spans[-1], version) == row.display
    ):
        value = NOT_KNOWN if row.status == "unresolved" else row.display
        return (*_setting(row.fact, row.meaning), value, "", *row.conditions, *aged, *row.notes)
    has_value = any(span.status == "found" for span in spans)
    fact = target.fact(row.fact)
    meaning = fact.meaning_at(version, has_value=has_value) if fact else None
    setting = _setting(row.fact, meaning)
    if all(span.status == "unresolved" for span in spans):
        unknown = "This release was not read, or its value could not be told."
        return (*setting, NOT_KNOWN, "", unknown)
    value = "; ".join(_value(history, span, version) for span in spans)
    later = " ".join(_later(history, spans[-1], at))
    conditions = (meaning and meaning.conditions) or ()
    return (*setting, value, later, *conditions, *aged, *dict.fromkeys(_remarks(spans, version)))


def _later(history: FactHistory, span: ValueSpan, at: Version) -> Iterator[str]:
    """When the value next changed, and when its meaning did."""
    following = history.spans[[each is span for each in history.spans].index(True) :]
    same = list(takewhile(lambda each: each.answer == span.answer, following))
    if not (others := following[len(same) :]):
        if Version(same[-1].last) > at:
            yield f"The value is the same up to {same[-1].last}."
    else:
        new = others[0]
        start = start_of(new.first, new.dependency) + (
            f" of {new.uploaded}" if new.uploaded else ""
        )
        if span.answer.surely_differs(new.answer):
            yield f"Next changed in {start}: {fact_answer(history, new, new.first)}."
        else:
            yield f"Whether it changed in {start} is not known."
    for change in history.meanings or ():
        if Version(change.release) > at:
            yield f"By {change.release} it {redefined(change)}."


def _setting(fact_id: str, meaning: Meaning | None) -> tuple[str, str]:
    return (meaning.name or fact_id, meaning.entry) if meaning else (fact_id, "")


def _value(history: FactHistory, span: ValueSpan, version: str) -> str:
    said = NOT_KNOWN if span.status == "unresolved" else fact_answer(history, span, version)
    if span.dependency and Version(span.first) == Version(version):
        return f"with {span.dependency.package} {span.dependency.version}, {said}"
    return said


def _remarks(spans: list[ValueSpan], version: str) -> Iterator[str]:
    for span in spans:
        if isinstance(span.value, list):
            yield ", ".join(f"`{name}`" for name in span.value)
        for origin in span.origins or ():
            if Version(origin.first) <= Version(version) <= Version(origin.last):
                yield f"It comes from {origin.package}, so another release of that may change it."
        if version in (span.outdated or ()):
            yield "It was read under an earlier definition of this fact."
