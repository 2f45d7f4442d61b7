"""Days, as every stored or published file writes them."""

from contextlib import suppress
from datetime import UTC, date, datetime


def today() -> str:
    """In UTC, as every stored or published day is written."""
    return datetime.now(UTC).date().isoformat()


def check_day(day: str | None) -> None:
    """Raise ValueError unless it is written as probe writes days, which are compared as text."""
    with suppress(ValueError):
        if day is None or date.fromisoformat(day).isoformat() == day:
            return
    raise ValueError(f'"{day}" is not a day written as YYYY-MM-DD')
