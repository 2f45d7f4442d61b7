"""What every command returns."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Failure:
    """What could not be done."""

    package: str | None
    """None when the whole run failed."""
    message: str


@dataclass(frozen=True, kw_only=True)
class Result:
    """Whatever could be done, beside what could not."""

    errors: tuple[Failure, ...] = ()
    notes: tuple[str, ...] | None = None
    """What was not looked at, or stood in for something else. It decides no exit code."""

    @property
    def incomplete(self) -> bool:
        return bool(self.errors)

    @property
    def has_finding(self) -> bool:
        return False

    @property
    def exit_code(self) -> int:
        return 2 if self.incomplete else 1 if self.has_finding else 0
