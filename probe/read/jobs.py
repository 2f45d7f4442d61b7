"""What passes between probe and its worker processes."""

from dataclasses import dataclass, field

from probe.model.discovery import Findings
from probe.model.facts import Fact
from probe.model.readings import Reading


@dataclass(frozen=True)
class WheelFile:
    path: str
    package: str
    version: str


@dataclass(frozen=True)
class Job:
    wheels: tuple[WheelFile, ...]
    """The wheel to read, then the dependencies fetched for it."""
    searched: tuple[str, ...]
    """The modules that no dependency turned out to hold."""
    fact: Fact


@dataclass(frozen=True)
class Need:
    """A module that the wheels at hand lack, with the dependencies that they declare."""

    module: str
    requirements: tuple[str, ...]


@dataclass(frozen=True)
class Refusal:
    message: str


@dataclass(frozen=True)
class Search:
    """Discovery in one wheel, or with `facts`, their readings from that wheel alone."""

    wheel: WheelFile
    facts: tuple[Fact, ...] | None


@dataclass(frozen=True)
class Searched:
    findings: Findings = field(default_factory=lambda: Findings((), ()))
    readings: tuple[Reading, ...] = ()


Outcome = Reading | Need
