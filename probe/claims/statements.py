"""A claim as it was written, before it is judged."""

from dataclasses import dataclass, field

from probe.model.readings import Value

MARK = "\ue002"
"""Stands for a marker in a `Surroundings`."""


@dataclass(frozen=True)
class Surroundings:
    """What a reader sees around a marker."""

    before: str = ""
    """The sentence up to the marker, so with the value at its end."""
    after: str = ""
    labels: tuple[str, ...] = ()
    """What the sentence stands under, nearest first: its row, column, lead-in, tab, headings."""

    @property
    def texts(self) -> tuple[str, ...]:
        return (self.before + MARK + self.after, *self.labels)


@dataclass(frozen=True, kw_only=True)
class Statement:
    line: int
    target: str = ""
    """`name` or `name==version`."""
    fact: str = ""
    written: str | None = None
    """The value as the reader sees it. Without it, `value` is exact."""
    value: Value = None
    id: str | None = None
    file: str | None = None
    file_line: int | None = None
    past: bool = False
    """Whether it is about its release on purpose, and so is never outdated."""
    calls: bool = False
    """Whether the value is the model calls that the default allows."""
    problem: str | None = None
    in_code: bool = False
    """Whether the marker is an example, which is listed and not judged."""
    context: Surroundings = field(default=Surroundings(), compare=False)
