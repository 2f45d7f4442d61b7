"""Strings that fit a schema's `format` or `pattern`."""

import re
import string
from contextlib import suppress
from datetime import date, timedelta
from importlib import import_module
from random import Random
from typing import Any
from uuid import UUID

# Python's own parser and compiler of patterns have no public names, and no stubs.
_parser, _compiler = import_module("re._parser"), import_module("re._compiler")

_TRIES = 50
LONGEST = 10_000
_ALPHANUMERIC = string.ascii_letters + string.digits
_FIRST_DAY = date(2030, 1, 1)


def formatted(form: object, number: int) -> str | None:
    """No address is one that a tool could reach."""
    day, host = _FIRST_DAY + timedelta(days=number % 100_000), f"item-{number}.invalid"
    return {
        "date": f"{day}",
        "date-time": f"{day}T12:00:00Z",
        "time": f"{number // 60 % 24:02}:{number % 60:02}:00Z",
        "duration": f"PT{number}M",
        "email": f"item-{number}@example.com",
        "hostname": host,
        "uri": f"https://{host}/",
        "url": f"https://{host}/",
        "uuid": str(UUID(int=number, version=4)),
        "uuid4": str(UUID(int=number, version=4)),
        "ipv4": f"192.0.2.{number % 254 + 1}",
        "ipv6": f"2001:db8::{number % 0x10000:x}",
    }.get(str(form))


def matching(pattern: str, preferred: str, lengths: range, number: int) -> str:
    """`preferred` if it matches, or if no match is found."""
    random = Random(number)
    with suppress(re.error, OverflowError):
        # A schema's patterns are JavaScript's, which writes named groups without the P.
        compiled = re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", pattern))
        if compiled.search(preferred):
            return preferred
        parsed = _parser.parse(compiled.pattern)
        for attempt in range(_TRIES):
            text = _made(parsed, random, 3 + attempt * lengths.start // 10)
            if len(text) in lengths and compiled.search(text):
                return text
    return preferred


def _made(parts: Any, random: Random, spare: int) -> str:
    """`spare` is how often an open repetition may go beyond its least."""
    return "".join(_part(kind, value, random, spare) for kind, value in parts)


def _part(kind: object, value: Any, random: Random, spare: int) -> str:
    match str(kind):
        case "LITERAL":
            return chr(value)
        case "RANGE":
            return chr(value[0])
        case "ANY" | "NOT_LITERAL" | "IN":
            one = _compiler.compile(_parser.SubPattern(_parser.State(), [(kind, value)]))
            usual = one.findall(_ALPHANUMERIC) or one.findall(string.punctuation + " ")
            return random.choice(usual) if usual else _made(value[:1], random, 0)
        case "BRANCH":
            return _made(random.choice(value[1]), random, spare)
        case "SUBPATTERN":
            return _made(value[3], random, spare)
        case "MAX_REPEAT" | "MIN_REPEAT" | "POSSESSIVE_REPEAT":
            least, most, inner = value
            text = ""
            for _ in range(min(random.randint(least, min(most, least + spare)), LONGEST + 1)):
                text += _made(inner, random, spare)
                if len(text) > LONGEST:
                    raise OverflowError
            return text
    # Anchors and look-arounds take no characters. The match is checked afterwards.
    return ""
