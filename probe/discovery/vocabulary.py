"""What a name suggests: whether it is a bound, of what, and how likely one on a loop."""

import re
from functools import lru_cache

from probe.model.facts import Bounds


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CAPS = _set("max maximum limit budget cap")
_LOOPS = _set("iter iteration step turn round recursion loop stall cycle hop replan handoff")
_ACTS = _set("call request run invocation execution reply error failure reset depth message")
_RETRIES = _set("retry attempt try reconnect redirect")
_WAITS = _set("timeout deadline")
_TIMES = _set("time second sec duration wait minute")
_COSTS = _set("cost usd dollar spend price")
_COUNTS = _set("num n count default total")
# These describe a bound, or tally against it.
_NOT_BOUNDS = _set(
    "key name env var header code status msg prompt template pattern re regex url path id type "
    "exceeded reached current used remaining field attr handler callback fn policy config "
    "cls behavior "
    "on is has enable enabled index idx factor multiplier jitter backoff delay interval"
)
_SIZES = _set("size length len char byte width line chunk preview display log cache history")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

HINT = re.compile(
    "max|limit|budget|cap(?![a-z])|retr[yi]|attempt|tries|timeout|deadline|(?:n|num|default|total)_"
    "(?:iter|step|turn|round|loop|cycle|hop)"
)
"""Searched for in lower-case text, to spare parsing a file that names no bound."""


def words(name: str) -> list[str]:
    return [
        re.sub("ies$", "y", word.lower()).removesuffix("s") or "s" for word in _WORD.findall(name)
    ]


@lru_cache(maxsize=4096)
def guess(name: str) -> tuple[Bounds, int] | None:
    """What the name bounds, and a score. None for a name that suggests no bound."""
    listed = words(name)
    said = set(listed)
    capped = bool(said & _CAPS)
    if said & {word.removesuffix("s") for word in _NOT_BOUNDS} or not HINT.search(name.lower()):
        return None
    if said & _WAITS or (capped and said & _TIMES):
        return "seconds", 62 if said & (_LOOPS | {"execution", "run"}) else 40
    if capped and "token" in said:
        return "tokens", 52 if said & {"total", "budget"} else 36
    if said & _SIZES:
        return None
    if said & _RETRIES:
        is_number = capped or said & _COUNTS or name.lower().endswith(("tries", "attempts"))
        return ("retries", 70 if capped else 55) if is_number else None
    if (capped and said & _COSTS) or listed[-1:] == ["budget"]:
        return "cost", 65 if said & _COSTS else 35
    if said & _LOOPS and (capped or listed[0] in _COUNTS):
        return "steps", 100 if capped else 50
    if capped and said & _ACTS and not said & {"concurrent", "parallel", "per", "rate"}:
        return "steps", 45 if said & {"depth", "message"} else 80
    return None
