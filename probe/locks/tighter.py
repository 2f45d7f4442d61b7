"""Whether a bound only got tighter, which `--fail-on looser` passes."""

import math
from typing import Literal

from probe.model.readings import Reading

FailOn = Literal["any", "looser"]


def is_tighter(old: Reading | None, new: Reading) -> bool:
    before, after = _allowance(old) if old else None, _allowance(new)
    return before is not None and after is not None and after < before


def _allowance(reading: Reading) -> float | None:
    """How much the bound allows, or None when that is not certain."""
    answer, meaning = reading.answer, reading.meaning
    # A fact that `says` something is no number of units, so less of it need not be tighter.
    if answer.status != "found" or not answer.is_told or meaning is None or meaning.says:
        return None
    value = answer.applied
    if value is None:
        return math.inf if meaning.none_lifts else None
    if isinstance(value, bool) or not isinstance(value, int | float):
        return None
    # To many frameworks, 0 or a negative number means unlimited.
    return value if value > 0 else None
