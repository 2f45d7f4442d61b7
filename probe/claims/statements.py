"""A claim as it was written, before it is judged."""

from dataclasses import dataclass

from probe.model.readings import Value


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
    problem: str | None = None
