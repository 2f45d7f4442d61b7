"""Which scenarios a driver runs, and which cannot be played with it."""

from collections.abc import Sequence

from probe.measure.bench.scenarios import FOR_DRIVERS, FOR_PATHS, SCENARIOS, Scenario
from probe.measure.run.driver_files import Driver


def to_run(driver: Driver, named: Sequence[Scenario]) -> list[Scenario]:
    """Those that were named, or else the driver's own."""
    own = [SCENARIOS[name] for name in driver.scenarios] or FOR_DRIVERS
    wanted = dict.fromkeys(named or [*own, *FOR_PATHS])
    return [each for each in wanted if not _why_not(driver, each)]


def not_applicable(driver: Driver, named: Sequence[Scenario]) -> dict[str, str]:
    return {each.name: why for each in named or FOR_DRIVERS if (why := _why_not(driver, each))}


def _why_not(driver: Driver, scenario: Scenario) -> str | None:
    """A driver that ignores a scenario's set-up would give another's count under its name."""
    if scenario.nested and "nested" not in driver.attributes and not driver.nested_cues:
        return "the driver has no inner cycle"
    if scenario.tool != "works" and "lookup" not in driver.attributes:
        return "the driver has no tool"
    if (scenario.limit is not None or scenario.tactics is not None) and not driver.attributes & {
        "limit",
        "limit_as",
    }:
        return "the driver sets no limit"
    if scenario.path and scenario.path not in driver.paths:
        return f"the driver has no {scenario.path} path"
    return None
