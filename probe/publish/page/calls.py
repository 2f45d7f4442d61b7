"""The pictures of one limit against the calls that it allows."""

from collections.abc import Sequence
from dataclasses import dataclass

from probe.measure.runs import Record, Run

# The limit that all of the pictured scenarios set.
_LIMIT = 10
_TITLES = {
    "limit-10": "A limit of 10",
    "nested": "The same limit around an inner cycle",
    "nested-flaky": "An inner cycle, and two HTTP retries a call",
}


@dataclass(frozen=True)
class Picture:
    title: str
    limit: int
    mark: float
    """Where the limit lies. Like a bar's length, it is a percentage of the width."""
    bars: list[tuple[Run, float]]


def pictures(records: Sequence[Record]) -> list[Picture]:
    drawn = []
    for scenario, title in _TITLES.items():
        runs = [run for record in records for run in record.runs if run.scenario == scenario]
        if runs:
            runs.sort(key=lambda run: run.requests)
            # Room for the limit's label, when no bar passes it.
            scale = 100 / max(runs[-1].requests, _LIMIT * 1.2)
            bars = [(run, round(run.requests * scale, 2)) for run in runs]
            drawn.append(Picture(title, _LIMIT, round(_LIMIT * scale, 2), bars))
    return drawn
