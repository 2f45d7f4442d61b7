"""`use`: packaged tables, taken into a user's targets."""

from collections.abc import Sequence
from typing import Any

from packaging.utils import canonicalize_name

from probe.catalog.facts import LOCATORS
from probe.catalog.tables import Mistake

Tables = dict[str, dict[str, Any]]


def with_used(names: Sequence[str], own: Tables, packaged: Tables) -> Tables:
    """Those that `use` names, each under the user's of that package; then the user's others."""
    used = {name: packaged[name] for name in names}
    rest = {}
    for key, table in own.items():
        if (name := canonicalize_name(key.strip())) in used and used[name] is packaged[name]:
            used[name] = _under(table, packaged[name])
        else:
            rest[key] = table
    if twice := next((key for key in rest if key in used), None):
        raise Mistake(f"{twice} is listed twice; spell it one way throughout")
    return used | rest


def _under(own: dict[str, Any], packaged: dict[str, Any]) -> dict[str, Any]:
    """Key by key. But a fact that says where its value is takes nothing from the packaged one.

    The packaged sentences are about the packaged symbol, and may be false of another.
    """
    merged = dict(packaged)
    for key, value in own.items():
        shipped = packaged.get(key.lower())
        if isinstance(value, dict) and isinstance(shipped, dict):
            given = {each.lower(): value[each] for each in value}
            value = value if any(each in given for each in LOCATORS) else shipped | given
        merged[key.lower() if key.lower() in packaged else key] = value
    return merged
