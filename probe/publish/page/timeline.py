"""Where each value's bar lies on its chart."""

from dataclasses import dataclass
from datetime import date
from itertools import accumulate, combinations

from probe.publish.formats import PackageFile
from probe.watch.spans import FactHistory, ValueSpan


@dataclass(frozen=True)
class Bar:
    span: ValueSpan
    left: float
    width: float


@dataclass(frozen=True)
class Chart:
    package: PackageFile
    fact: FactHistory
    bars: list[Bar]
    years: list[tuple[int, float]]
    """Each new year's place, in percent. Empty when the axis counts releases."""
    is_dated: bool


def charts(package: PackageFile) -> list[Chart]:
    """One for each fact that has had more than one value."""
    return [_chart(package, fact) for fact in package.history if _has_changed(fact)]


def _has_changed(fact: FactHistory) -> bool:
    answers = [span.answer for span in fact.spans if span.status == "found"]
    return any(one.surely_differs(other) for one, other in combinations(answers, 2))


def _chart(package: PackageFile, fact: FactHistory) -> Chart:
    spans = fact.spans[1:] if fact.spans[0].status == "absent" else fact.spans
    days = [*(span.uploaded for span in spans), max(row.checked for row in package.facts)]
    edges = [date.fromisoformat(day).toordinal() for day in days if day]
    # Without dates, or with a backport that puts them out of order, the axis counts releases.
    is_dated = len(edges) == len(days) and edges == sorted(edges) and edges[0] < edges[-1]
    if not is_dated:
        edges = [0, *accumulate(span.releases for span in spans)]

    def percent(point: int) -> float:
        return round(100 * (point - edges[0]) / (edges[-1] - edges[0]), 2)

    bars = [
        Bar(span, percent(start), round(percent(end) - percent(start), 2))
        for span, start, end in zip(spans, edges, edges[1:], strict=False)
    ]
    years = []
    if is_dated:
        first, last = (date.fromordinal(edges[end]).year for end in (0, -1))
        years = [(y, percent(date(y, 1, 1).toordinal())) for y in range(first + 1, last + 1)]
    return Chart(package, fact, bars, years, is_dated)
