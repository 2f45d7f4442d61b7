"""The errors that probe reports to its user. Each says what failed, on what, and what to do."""

from collections.abc import Iterable
from difflib import get_close_matches


class ProbeError(Exception):
    """Something that stops probe from finishing, with a message fit to print."""


class InputError(ProbeError):
    """An argument, or a file that the user wrote, cannot be used."""


class FetchError(ProbeError):
    """The index or the cache could not supply something."""


class WheelError(ProbeError):
    """A wheel is malformed, or past one of the limits."""


class StoreError(ProbeError):
    """A stored file cannot be read or written."""


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """A suffix that names the nearest match, or nothing when there is none."""
    by_folded = {other.casefold(): other for other in sorted(known) if other != name}
    folded = name.casefold()
    nearest = get_close_matches(folded, by_folded, n=1, cutoff=0.7) or [
        other for other in by_folded if len(folded) > 3 and folded in other
    ]
    return f' (did you mean "{by_folded[nearest[0]]}"?)' if nearest else ""


def unknown(what: str, name: str, known: Iterable[str]) -> str:
    """The message for a mistyped name: the nearest match, or else the choices."""
    names = list(known)
    advice = did_you_mean(name, names) or (f" (known: {', '.join(names)})" if names else "")
    return f'unknown {what} "{name}"{advice}'
