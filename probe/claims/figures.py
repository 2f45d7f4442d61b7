"""Values as people write them. What could be read in two ways is refused."""

import json
import math
import re
from contextlib import suppress

from probe.claims.truth import NONE_DECLARED, UNLIMITED
from probe.errors import InputError
from probe.model.readings import Scalar

# The characters before a marker that are looked at, and those that one bare word may take.
LOOK_BACK = 2000
_WORD_LENGTH = 200

SMALL = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
]
TENS = ["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"]
_WORDS: dict[str, Scalar] = {"none": None, NONE_DECLARED: NONE_DECLARED, "null": None}
_WORDS |= {UNLIMITED: UNLIMITED, "true": True, "false": False}
_WORDS |= {word: n for n, word in enumerate(SMALL)}
_WORDS |= {
    f"{tens}-{SMALL[ones]}".removesuffix("-zero"): 10 * n + ones
    for n, tens in enumerate(TENS, 2)
    for ones in range(10)
}
_NUMBER_WORD = r"(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:hundred|thousand)(?: and)?|point"

# "t" is what "isn't" ends in.
_DENIALS = {"not", "t", "no", "never", "false", "untrue", "wrong", "myth", "if", "whether"}

_TOO_LONG = "the value before the marker is too long to check here; put it in a ledger"

_CLOSING_QUOTES = ('"', "'", "”", "\u2019")
_QUOTED = re.compile(r"""(?<![\w\\])("(?:[^"\\]|\\.)*"|'[^']*'|“[^“”]*”|\u2018[^\u2018]*\u2019)$""")
# The whole word, and whatever before it would change its meaning: a range, a sign, more digits.
_WORD = re.compile(
    r"(?:\d\s*[-\u2010-\u2015\u2212~/*^\xd7]\s*(?=\d)"
    r"|(?<![\w.,])[-\u2212]?\d{1,3}(?:\s\d{3})*\s(?=\d{3}\b)"
    rf"|\b(?:{_NUMBER_WORD})\s(?=[a-z])|\b(?:minus|negative)\s|\u2212\s|\bnone\s+(?=declared$))?"
    r"(?:\b(?:not|never|nearly|almost|effectively|practically|virtually)\s+(?=unlimited$))?"
    r"(?:[^\s(\[=|`\u2014:]|(?<=\d):)+$",
    re.IGNORECASE,
)
_VERSION = re.compile(r"(?:==|[<>~]=|\b(?:version|release|python)\s+)\d+\.\d+$", re.IGNORECASE)
_SEPARATOR = r"[,_'\u2019\xa0\u2009\u202f]"
_NUMBER = re.compile(
    rf"[-+]?(?:[1-9]\d{{0,2}}(?:{_SEPARATOR}\d{{3}})+|[1-9]\d{{0,2}} 0\d\d(?: \d{{3}})*"
    r"|0|[1-9]\d{0,77}|(?=\.))(\.\d+)?(e[-+]?\d\d?)?",
    re.ASCII | re.IGNORECASE,
)
_ASSIGNED = re.compile(r"[^\W\d][\w.]*\s*=\s*([^\s=]+)")
_DOTTED = re.compile(r"[-+\u2212]?[1-9]\d{0,2}\.\d{3}")


def last_value(seen: str, package: str) -> str:
    """The value at the end of what the reader sees."""
    text = seen.rstrip().rstrip(".,;:)}`")
    if text.endswith(_CLOSING_QUOTES):
        if quoted := _QUOTED.search(text):
            return quoted[0]
        if len(seen) >= LOOK_BACK:
            raise InputError(_TOO_LONG)
    text = text[-_WORD_LENGTH:]
    word = _WORD.search(text)
    if not word:
        raise InputError("no value comes right before the marker; put both on one line")
    if len(word[0]) == _WORD_LENGTH:
        raise InputError(_TOO_LONG)
    named = re.search(rf"{re.escape(package)}\s+\d+\.\d+$", text, re.IGNORECASE)
    if named or _VERSION.search(text):
        raise InputError(f'"{word[0]}" is a version; put the marker right after the value')
    return word[0].removeprefix("$") or "$"


def parse(written: str, actual: object) -> Scalar:
    """The value meant. `actual` only settles whether a bare word or 1.234 can be one."""
    if _QUOTED.fullmatch(written):
        with suppress(ValueError):
            return _inside(json.loads(written), actual)
        return _inside(written[1:-1], actual)
    if written == actual:
        return written
    if (assigned := _ASSIGNED.fullmatch(written)) and not isinstance(actual, str):
        return parse(assigned[1], actual)
    if (words := " ".join(written.lower().split())) in _WORDS:
        return _WORDS[words]
    if _DOTTED.fullmatch(written) and written != str(actual):
        raise InputError(f'"{written}" could be a decimal or thousands; write thousands as 1,234')
    number = _number(written)
    if number is not None:
        return number
    if isinstance(actual, str):
        return written
    raise InputError(f'"{written}" is not one plain value; put the marker right after the number')


def restates(seen: str, statement: str) -> bool:
    """Whether the text ends in the statement, whatever its markup, and does not deny it."""
    words, wanted = (re.findall(r"[^\W_]+", each.casefold()) for each in (seen, statement))
    lead = words[: len(words) - len(wanted)]
    return words[len(lead) :] == wanted and _DENIALS.isdisjoint(lead)


def plainly(written: str) -> Scalar:
    """The value, where no real one is there to settle a doubt; else the text."""
    try:
        return parse(written, None)
    except InputError:
        return written


def _inside(text: str, actual: object) -> Scalar:
    is_value = is_number(text) or text.lower() == UNLIMITED or _ASSIGNED.fullmatch(text)
    return parse(text, actual) if is_value and not isinstance(actual, str) else text


def _number(written: str) -> int | float | None:
    text = written.replace("\u2212", "-")
    match = _NUMBER.fullmatch(text)
    if match:
        digits = re.sub(f"{_SEPARATOR}| ", "", text)
        with suppress(ValueError):
            number = float(digits) if match[1] or match[2] else int(digits)
            return number if abs(number) < math.inf else None
    return None


def unquoted(written: str) -> str:
    return written[1:-1] if _QUOTED.fullmatch(written) else written


def is_number(written: str) -> bool:
    return _number(written) is not None


def spell(number: float, like: str) -> str:
    """A number, with its thousands parted as they are in `like` if that leaves it clear."""
    separator = re.search(f"{_SEPARATOR}| ", unquoted(like))
    parted = f"{number:,}".replace(",", separator[0] if separator else "")
    return parted if is_number(parted) else str(number)
