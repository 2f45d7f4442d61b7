"""The unit that a sentence gives its number, against the unit of the fact."""

import re
from dataclasses import dataclass, replace
from fractions import Fraction
from typing import TypeGuard

from probe.claims.statements import MARK, Statement, Surroundings
from probe.errors import InputError
from probe.model.facts import Fact
from probe.model.readings import Value, same_value
from probe.report import phrases


@dataclass(frozen=True)
class _Unit:
    measures: str
    size: Fraction


_SIZES = {
    "seconds": {
        "ns nanosecond": "1e-9",
        "µs μs microsecond": "1e-6",
        "ms msec milli millisecond": "1e-3",
        "s sec second": "1",
        "m min minute": "60",
        "h hr hour": "3600",
        "d day": "86400",
        "week": "604800",
        "month": "2592000",
        "year": "31536000",
    },
    "cost": {"usd dollar": "1", "¢ cent": "0.01"},
    "other currency": {"€ eur euro £ gbp pound yen": "1"},
    "tokens": {"token": "1"},
    "text": {"word char character": "1"},
    "bytes": {"byte": "1", "kb": "1e3", "mb": "1e6", "gb": "1e9", "kib": "1024", "mib": "1048576"},
    "steps": {"step iteration turn round call attempt retry retries tries": "1"},
    "scale": {"% percent": "0.01", "dozen": "12", "hundred": "100", "k thousand": "1e3"}
    | {"M million": "1e6", "bn billion": "1e9"},
}
_UNITS = {
    name: _Unit(measures, Fraction(size))
    for measures, sizes in _SIZES.items()
    for names, size in sizes.items()
    for name in names.split()
}
_ONE = Fraction(1)
_WORD = r"[^\W\d_]+|[%¢€£]"
_NEXT = re.compile(rf"(?:[\u2010\u2011-]|\s*\(?)({_WORD})(?!\w|['\u2019=]|\.\w)")
# A unit that follows a number is that number's.
_COUNTED = rf"(?:[\d{MARK}]|\b(?:an?|one|two|three|four|five|six|ten|twenty|thirty|sixty|per))"
_MENTION = re.compile(
    rf"(?P<counted>{_COUNTED}[\s-]*)?(?P<lead>[(\[]|\bin |^|, )?(?<![^\W\d_])(?P<word>{_WORD})"
    r"(?P<close>[)\]]|$)?",
    re.IGNORECASE,
)
_PART_BEFORE = re.compile(rf"\d{MARK}?\s*({_WORD})\s+(?:and\s+)?[\d.]+\s*$")
_PART_AFTER = re.compile(rf"\s+(?:and\s+)?\d+{MARK}?\s*({_WORD})")
_COUNT = re.compile(
    r"[\s-]*((?:total )?(?:(?P<calls>(?P<model>(?:model|LLM|API)[\s-])?(?:call|request)s?)"
    r"|(?P<attempts>attempts?|tries)|retries))\b",
    re.IGNORECASE,
)
_OTHER_THAN_CALLS = re.compile(
    r"[\s-]*((?:[\w-]+[\s-])??(?:step|iteration|turn|round|loop|retry|retrie|tool[\s-]call)s?)\b",
    re.IGNORECASE,
)
# What a loop has besides its steps. A qualifier such as "more" or "consecutive" may come first.
_THINGS = re.compile(
    r"[\s(-]*((?:(?!(?:for|of|in|on|per|and|or|so|with|by|to|as|if)\b)[a-z-]+\s)??"
    r"(?:(?P<tools>(?:tool|function)[\s-](?:call|execution|invocation|use)s?|tools)"
    r"|(?P<repeats>retry|retries|reruns?)|(?P<steps>step|iteration|turn|round|loop)s"
    r"|(?P<other>handoff|message|task|agent|node|error|failure|run)s))\b",
    re.IGNORECASE,
)
_REPEATS = re.compile(r"^repeated |rerun$|retry$")
# What rounding may take: 128k for 131,072.
_ROUNDING = Fraction(3, 100)


def is_number(value: object) -> TypeGuard[int | float]:
    return type(value) in (int, float)


def convert(claimed: Value, said: Statement, fact: Fact, actual: Value) -> tuple[Value, Statement]:
    """The claimed value in the fact's unit, and the statement with the unit that it gave.

    Of a fact in seconds, `10 minutes` claims 600. Raises where the two cannot be compared.
    """
    if not is_number(claimed):
        return claimed, said
    if is_number(actual) and (other := other_count(said.context, fact)):
        real = f"{fact.name} is {phrases.with_unit(actual, fact.meaning)}"
        raise InputError(f'{real}, which is not known to be "{said.written} {other}"')
    own, (words, is_beside) = _own(fact), _written(said.context, fact)
    factor = _factor(words, own)
    if factor == 1:
        return claimed, said
    shown = " ".join([str(said.written), *words])
    if factor is None:
        if own is None and same_value(claimed, actual):
            return claimed, said
        what = f"bounds {fact.meaning.bounds}" if fact.meaning else "has no unit in the targets"
        raise InputError(f'"{shown}" cannot be compared with {fact.name}, which {what}')
    exact = Fraction(str(claimed)) * factor
    if is_number(actual) and exact != Fraction(str(actual)):
        real = f"{fact.name} is {phrases.with_unit(actual, fact.meaning)}"
        if not is_beside and claimed == actual:
            raise InputError(f'{real}, but this may say "{shown}"; write the unit after the marker')
        last_digit = Fraction(1, 10 ** len(str(claimed).partition(".")[2])) * factor
        if abs(exact - Fraction(actual)) <= max(last_digit / 2, abs(exact) * _ROUNDING):
            raise InputError(f'{real}, which "{shown}" is only roughly; give the exact value')
    return int(exact) if exact.denominator == 1 else float(exact), replace(said, written=shown)


def says_calls(context: Surroundings, fact: Fact) -> bool:
    """Whether the words after a number make it model calls, which the limit does not count."""
    match = _COUNT.match(context.after)
    counts = fact.counts
    if not (match and match["calls"] and (fact.calls or (match["model"] and counts))):
        return False
    return not _are_counted(match, fact) or bool(_REPEATS.search(counts))


def refuse_steps(said: Statement) -> None:
    """A `calls` marker must not pass "26 iterations", of a limit of 25 that allows 26 calls."""
    after = said.context.after
    if not _COUNT.match(after) and (match := _OTHER_THAN_CALLS.match(after)):
        raise InputError(f'the marker checks model calls, but the text says "{match[1]}"')


def other_count(context: Surroundings, fact: Fact) -> str | None:
    """The words after a number, if they count something else: a step may be half a model call."""
    counts = fact.counts
    if not counts or context.after.lstrip().startswith((f"{counts} ", phrases.plural(counts))):
        return None
    is_of_repeats = bool(_REPEATS.search(counts))
    match = _COUNT.match(context.after)
    if match and match["calls"]:
        is_own = _are_counted(match, fact) or bool(fact.calls and fact.calls.rule == "n")
        is_same = match[1] == counts or (is_own and not is_of_repeats)
    elif match:
        is_attempt = counts.endswith("attempt") and not is_of_repeats
        is_same = is_attempt if match["attempts"] else is_of_repeats
    elif match := _THINGS.match(context.after):
        is_same = _are_its_things(match, counts, fact)
    else:
        return None
    return None if is_same else match[1]


def _are_its_things(things: re.Match[str], counts: str, fact: Fact) -> bool:
    """The words for a step stand for one another, and any other must be the fact's own."""
    is_of_tools = counts.endswith(("tool call", "tool execution"))
    is_of_repeats = bool(_REPEATS.search(counts))
    if things["tools"] or things["repeats"]:
        return is_of_tools if things["tools"] else is_of_repeats
    if (things["steps"] or things["other"]).lower() in f"{counts.split()[-1]} {fact.name.lower()}":
        return True
    is_of_steps = not (is_of_tools or is_of_repeats or counts.endswith("attempt"))
    return bool(things["steps"]) and is_of_steps


def _are_counted(calls: re.Match[str], fact: Fact) -> bool:
    """Whether the calls that the words name are the limit's own unit."""
    words = ("model call" if calls["model"] else "call", "request")
    return any(f"{each} " in f"{fact.counts} " for each in words)


def other_unit(context: Surroundings, fact: Fact) -> str | None:
    """A unit in or above the sentence that a new number would have to agree with."""
    if other := other_count(context, fact):
        return other
    own, (words, _) = _own(fact), _written(context, fact)
    if _factor(words, own) != 1:
        return " ".join(words)
    named = _mentions(context.texts[0], own, counted=True)
    return next((word for word in named if _factor([word], own) != 1), None)


def _unit(word: str) -> _Unit | None:
    singular = word.lower().removesuffix("s") if len(word) > 2 else word
    return _UNITS.get(word) or _UNITS.get(word.lower()) or _UNITS.get(singular)


def _own(fact: Fact) -> _Unit | None:
    """From what it counts, else from the end of its name (`timeout_ms`), else from its bounds."""
    counts = fact.counts
    # "call per minute" counts calls, and `wait_min` is no number of minutes.
    name = re.split(" (?:of|per|in|for) ", counts)[0] if counts else fact.id.removesuffix("_min")
    unit = _unit(re.split(r"[\W_]", name.rstrip(")"))[-1])
    if fact.meaning is None or (unit and counts):
        return unit
    measures = "steps" if fact.meaning.bounds == "retries" else fact.meaning.bounds
    return unit if unit and unit.measures == measures else _Unit(measures, _ONE)


def _factor(words: list[str], own: _Unit | None) -> Fraction | None:
    """How many of the fact's units the words stand for, or None if that cannot be told."""
    factor = _ONE
    for unit in filter(None, map(_unit, words)):
        if unit.measures == "scale":
            factor *= unit.size
        elif own and unit.measures == own.measures:
            factor *= unit.size / own.size
        elif own or unit.size != 1:
            return None
    return factor


def _written(context: Surroundings, fact: Fact) -> tuple[list[str], bool]:
    """The words for the number's unit, and whether they come right after it."""
    counts = fact.counts
    words, end = [], 0
    while (match := _NEXT.match(context.after, end)) and (unit := _unit(match[1])):
        words.append(match[1])
        end = match.end()
        if unit.measures == "seconds":
            _refuse_parts(context, end, unit)
        if unit.measures != "scale":
            break
    # What `cite` writes, whatever its first word is.
    if counts and context.after.lstrip().startswith((counts, phrases.plural(counts))):
        return [], True
    if words:
        return words, True
    own = _own(fact)
    nearest = next(filter(None, (_mentions(text, own) for text in context.texts)), [])
    return ([] if any(_factor([word], own) == 1 for word in nearest) else nearest[:1]), False


def _refuse_parts(context: Surroundings, end: int, unit: _Unit) -> None:
    """`1 minute 30 seconds` is one value, of which a marker has a part."""
    for match in (_PART_BEFORE.search(context.before), _PART_AFTER.match(context.after, end)):
        other = _unit(match[1]) if match else None
        if other and other.measures == unit.measures and other != unit:
            raise InputError("the time is written in two parts; write it as one number")


def _mentions(text: str, own: _Unit | None, *, counted: bool = False) -> list[str]:
    """The units in a text that could be the fact's: `in minutes`, `Timeout (ms)`."""
    found = []
    for match in _MENTION.finditer(text):
        word, unit = match["word"], _unit(match["word"])
        if not unit or (match["counted"] and not counted):
            continue
        # `min`, `second` and `thousands` are also ordinary words.
        is_label = None not in (match["lead"], match["close"])
        is_plain = len(word) > 1 and word.lower().endswith("s")
        if unit.measures == "scale":
            fits = is_label or (is_plain and match["lead"] == "in ")
        else:
            is_like = unit.measures == (own.measures if own else "seconds")
            fits = is_like and (is_label or is_plain or bool(match["counted"]))
        if fits:
            found.append(word)
    return found
