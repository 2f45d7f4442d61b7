"""Why `--fix` leaves a wrong number: today's value in its place could make the sentence false."""

import re

from probe.claims import units
from probe.claims.results import Claim
from probe.claims.statements import MARK, Surroundings
from probe.model.facts import Fact

# A number that a marker follows is a value, and so is one with a unit.
_NO_VALUE = rf"(?![\d,.]*[\s\"'”)`]*{MARK})(?!\d|\s*(?:%|(?:m?s|sec|second|minute|hour)s?\b))"
_VERSION = re.compile(
    rf"(?<![\w.$])v?\d+(?:\.(?:\d+|x\b|\*))+{_NO_VALUE}|\bv\d+\b"
    rf"|(?:\b(?:version|release)s?\s+|==\s*|\b(?:before|prior to)\s+(?=\d+,))\d+{_NO_VALUE}"
    r"|\b(?:old|older|earlier|early|previous|past|first|last|legacy) (?:version|release)s?\b"
    rf"|\b(?:in|of|before|until) (?:[a-z]+ )?20\d\d\b{_NO_VALUE}|\bsince\b|\bas of\b",
    re.IGNORECASE,
)
# Only the words that lead up to the value: "it was 10, and is 25" ends in the present.
_PAST = re.compile(
    r"\b(was|were|had|used to|old|earlier|defaulted|(?:former|previous|original)(?:ly)?"
    r"|(?:up|down|raised|lowered|changed|went|rose|fell) from)\b"
    rf"(?:(?!\b(?:is|are|now|today|defaults)\b)[^{MARK}])*$",
    re.IGNORECASE,
)
_ATTEMPTS = re.compile(r"\s*(attempts?|tries|retry|retries)\b", re.IGNORECASE)


def reason(claim: Claim, context: Surroundings, fact: Fact) -> str | None:
    if claim.version:
        return "its marker names a version"
    if not (units.is_number(claim.claimed) and units.is_number(claim.actual)):
        return "only a number is replaced, and only by a number"
    if unit := units.other_unit(context, fact):
        return f'the text names another unit ("{unit}")'
    if words := _other_release(context, claim.package or ""):
        advice = "if so, name it in the marker"
        return f'the text may be about another release ("{words}"); {advice}'
    if _ATTEMPTS.match(context.after) and abs(claim.claimed - claim.actual) == 1:
        return "it is off by one, as attempts are from retries"
    return None


def _other_release(context: Surroundings, package: str) -> str | None:
    name = "[-_. ]?".join(map(re.escape, re.split("[-_.]", package)))
    named = re.compile(rf"\b{name}[ @-]v?\d+(?:\.\d+)*{_NO_VALUE}", re.IGNORECASE)
    for text in context.texts:
        if match := named.search(text) or _VERSION.search(text):
            return match[0]
    past = _PAST.search(context.before)
    return past[1] if past else None
