"""What a name suggests: whether it is a bound, of what, and how likely one on a loop."""

import re
from functools import lru_cache

from probe.discovery.results import Unit
from probe.model.facts import Bounds


def _set(text: str) -> frozenset[str]:
    return frozenset(text.split())


_CAPS = _set("max maximum limit budget cap")
_LOOPS = _set("iter iteration step turn round recursion loop stall cycle hop replan handoff")
_ACTS = _set("call request run invocation execution reply error failure reset depth message")
# An agent's loop calls a model, and then tools.
_CALLS = _set("call invoke invocation")
_CALLED = _set("model llm tool function auto")
_AT_ONCE = _set("concurrent parallel")
_RATES = _set("per rate")
_RETRIES = _set("retry attempt try reconnect redirect")
_WAITS = _set("timeout deadline")
_TIMES = _set("time duration wait")
_TIME_UNITS: dict[str, Unit] = {
    **dict.fromkeys(_set("ns nanos nanosecond nanoseconds"), "nanoseconds"),
    **dict.fromkeys(_set("us usec usecs micros microsecond microseconds"), "microseconds"),
    **dict.fromkeys(_set("ms msec msecs milli millis millisec millisecs"), "milliseconds"),
    **dict.fromkeys(_set("millisecond milliseconds"), "milliseconds"),
    **dict.fromkeys(_set("s sec secs second seconds"), "seconds"),
    **dict.fromkeys(_set("mins minute minutes"), "minutes"),
    **dict.fromkeys(_set("hr hrs hour hours"), "hours"),
    **dict.fromkeys(_set("day days"), "days"),
}
# "in minutes", "(ms)" and `= LIMIT_MS` name the unit, but "600  # 10 minutes" does not.
_STATED_UNIT = re.compile(
    r"(?:\bin |\bnumber of |\(|#\s*|\w_)(ms|(?:nano|micro|milli)?seconds|minutes|hours|days)\b"
    r"(?!=)",
    re.IGNORECASE,
)
# `60 * WAIT_MINUTES` is no longer in minutes.
_CONVERTED = re.compile(r"[*/] ?[\w.]+|\b\w+(?= ?[*/])")
_COSTS = _set("cost usd dollar spend price")
_COUNTS = _set("num n count default total")
# These describe a bound, or tally against it.
_NOT_BOUNDS = _set(
    "key name env var header code status msg prompt template pattern re regex url path id type "
    "exceeded reached current used remaining field attr handler callback fn policy config "
    "cls behavior ttl "
    "on is has enable enabled index idx factor multiplier jitter backoff delay interval"
)
_SIZES = _set("size length len char byte width line chunk preview display log cache history")
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

HINT = re.compile(
    "max|limit|budget|cap(?![a-z])|retr[yi]|attempt|tries|timeout|deadline|(?:n|num|default|total)_"
    "(?:iter|step|turn|round|loop|cycle|hop)"
)
"""Every name of a bound has it, in lower case."""


def words(name: str) -> list[str]:
    return [
        re.sub("ies$", "y", word.lower()).removesuffix("s") or "s" for word in _WORD.findall(name)
    ]


@lru_cache(maxsize=4096)
def guess(name: str) -> tuple[Bounds, int] | None:
    """What the name bounds, and a score. None for a name that suggests no bound."""
    if not HINT.search(name.lower()):
        return None
    listed = words(name)
    said = set(listed)
    capped = bool(said & _CAPS)
    if said & {word.removesuffix("s") for word in _NOT_BOUNDS}:
        return None
    if capped and "per" in said and _named_unit(name):
        return None  # A rate.
    if said & _WAITS or (capped and (said & _TIMES or _named_unit(name))):
        return "seconds", 62 if said & (_LOOPS | {"execution", "run"}) else 40
    if capped and "token" in said:
        return "tokens", 52 if said & {"total", "budget"} else 36
    if said & (_SIZES | _AT_ONCE):
        return None
    if capped and said & _CALLS and said & _CALLED and not said & _RATES:
        return "steps", 100
    if said & _RETRIES:
        is_number = capped or said & _COUNTS or name.lower().endswith(("tries", "attempts"))
        return ("retries", 70 if capped else 55) if is_number else None
    if (capped and said & _COSTS) or listed[-1:] == ["budget"]:
        return "cost", 65 if said & _COSTS else 35
    if said & _LOOPS and (capped or listed[0] in _COUNTS):
        return "steps", 100 if capped else 50
    if capped and said & _ACTS and not said & _RATES:
        return "steps", 45 if said & {"depth", "message"} else 80
    # `limit` alone is nearly always the size of a page, but `limits` is a set of them.
    return ("steps", 70) if name.lower() in ("limits", "usage_limits") else None


def stem(name: str) -> str:
    """What `DEFAULT_MAX_TURNS`, `_max_turns` and `max_turns` have in common."""
    return "_".join(word for word in words(name) if word != "default")


def unit(name: str, context: str) -> Unit:
    """What a bound is in. A time is in seconds unless its name or the text beside it says not."""
    guessed = guess(name)
    assert guessed
    if guessed[0] != "seconds":
        return guessed[0]
    stated = _STATED_UNIT.search(_CONVERTED.sub(" ", " ".join(context.split())))
    return _named_unit(name) or (_TIME_UNITS[stated[1].lower()] if stated else "seconds")


def _named_unit(name: str) -> Unit | None:
    listed = [word.lower() for word in _WORD.findall(name)]
    # Before a bound's name, `min` is the minimum.
    if listed[-1:] == ["min"] and (_WAITS | _TIMES) & set(listed):
        return "minutes"
    return next((_TIME_UNITS[word] for word in reversed(listed) if word in _TIME_UNITS), None)
