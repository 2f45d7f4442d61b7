"""What passes between probe and the workers that read wheels."""

from dataclasses import dataclass

from probe.model.readings import Reading


@dataclass(frozen=True)
class WheelFile:
    path: str
    package: str
    version: str
    sha256: str | None = None


@dataclass(frozen=True)
class Need:
    """A module that the wheels at hand lack, with the dependencies that each declares."""

    module: str
    requirements: dict[str, list[str]]


Outcome = Reading | Need
