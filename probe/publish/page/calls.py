"""The measured runs of each driver, for the table of caps and for the charts."""

from collections.abc import Sequence
from dataclasses import dataclass

from probe.measure.results import Behaviour
from probe.measure.runs import Run
from probe.model.readings import Reading
from probe.publish.formats import MeasuredPackage
from probe.publish.measured import CLAIMED
from probe.publish.setups import DriverSetup, setup_of


@dataclass(frozen=True)
class Loop:
    """One driver, in the release that was measured."""

    record: MeasuredPackage
    behaviour: Behaviour
    setup: DriverSetup
    limit: Reading | None
    """What that release declares, which may not be what the newest does."""
    runs: dict[str, Run]

    @property
    def id(self) -> str:
        return f"measured-{self.record.package}.{self.behaviour.driver}"

    @property
    def was_capped(self) -> bool:
        """Whether it was run against a model that never finishes."""
        return "never-finishes" in self.runs or "limit-10" in self.runs

    @property
    def exceptions(self) -> list[str]:
        """What it raised at a limit. The other scenarios raise the errors that they cause."""
        runs = (run for scenario, run in self.runs.items() if scenario in CLAIMED)
        return list(dict.fromkeys(run.exception for run in runs if run.exception))

    def answer(self, finding_id: str) -> str:
        return next(each.answer for each in self.behaviour.findings if each.id == finding_id)


def loops(records: Sequence[MeasuredPackage]) -> list[Loop]:
    """In the order of the targets: set-ups differ, so an order by calls would be a false rank."""
    return [_loop(record, behaviour) for record in records for behaviour in record.answers]


def _loop(record: MeasuredPackage, behaviour: Behaviour) -> Loop:
    driver = behaviour.driver
    limit = next((one for one in record.facts if one.id == record.limits.get(driver)), None)
    return Loop(record, behaviour, setup_of(record.package, driver), limit, record.runs_of(driver))


def width(run: Run, among: Sequence[Run]) -> float:
    """In percent. A run that was still going has no length, so it runs off its chart."""
    if run.ended == "backstop":
        return 100
    ended = [each.requests for each in among if each.ended != "backstop"]
    room = 100 if len(ended) == len(among) else 70
    return round(room * run.requests / max(*ended, 1), 2)
