"""What retrying every unparsable reply costs."""

from collections.abc import Iterable

from probe.measure.bench.scenarios import SCENARIOS
from probe.measure.results import CallsNeeded
from probe.measure.runs import Run

# Exact quantiles of the negative binomial. No run changes them, and a test derives them.
_TABLE = (
    CallsNeeded(failure_rate=0.02, median=10, percentile_95=11),
    CallsNeeded(failure_rate=0.1, median=11, percentile_95=13),
    CallsNeeded(failure_rate=0.5, median=19, percentile_95=28),
    CallsNeeded(failure_rate=0.9, median=97, percentile_95=154),
    CallsNeeded(failure_rate=0.99, median=967, percentile_95=1568),
)


def exposure(runs: Iterable[Run]) -> tuple[CallsNeeded, ...] | None:
    """The table, if parse failures ran to the backstop."""
    ran_away = {run.scenario for run in runs if run.ended == "backstop"}
    return (
        _TABLE if any(SCENARIOS[name].unparsable for name in ran_away & SCENARIOS.keys()) else None
    )
