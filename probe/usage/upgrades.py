"""What an upgrade does to one site's limit."""

import math
from itertools import product

from probe.locks.tighter import FailOn
from probe.usage.remarks import place
from probe.usage.results import LimitChange
from probe.usage.sites.limits import Limit
from probe.usage.sites.routes import FoundSite


def changes(
    site: FoundSite, before: list[Limit], after: list[Limit], fail_on: FailOn
) -> list[LimitChange]:
    kept = {_size(each) for each in before} & {_size(each) for each in after}
    return [
        LimitChange(
            **place(site.statement, site.call.lineno),
            package=site.target.name,
            fact=site.fact.id,
            old=old.value,
            new=new.value,
            old_version=old.version,
            new_version=new.version,
            old_bound=old.bound,
            new_bound=new.bound,
            unit=new.unit,
            passed=fail_on == "looser" and _is_tighter(_size(old), _size(new)),
        )
        for old, new in product(before, after)
        if not {_size(old), _size(new)} <= kept
    ]


def _size(limit: Limit) -> float | None:
    """None where it is not known."""
    if limit.value is None and limit.bound != "unknown":
        return math.inf
    return limit.value


def _is_tighter(old: float | None, new: float | None) -> bool:
    return old is not None and new is not None and new < old
