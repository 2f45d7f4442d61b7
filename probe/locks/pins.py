"""Making pins, and merging those that say the same."""

from collections.abc import Iterable
from dataclasses import replace

from packaging.utils import canonicalize_name
from packaging.version import Version

from probe.model.locks import Pin

PATH = "it comes from a path"
URL = "it comes from a URL"
VCS = "it comes from version control"
LOOSE = "it has no exact version"
VARIABLE = "it is written with a variable, which probe never expands"
VCS_NAMES = ("git", "hg", "svn", "bzr")


def make(name: str, version: object, marker: str | None, source: str | None = None) -> Pin:
    """`source` says where it comes from, when that is not an index."""
    package = canonicalize_name(name.strip())
    if source:
        return Pin(package, None, marker, source)
    try:
        exact = Version(str(version))
    except ValueError:
        return Pin(package, None, marker, LOOSE)
    if exact.local:
        return Pin(package, None, marker, f"{exact} is a local build")
    return Pin(package, str(exact), marker)


def source_of(address: str) -> str:
    """The kind of an address. The address itself may hold a password, and is never kept."""
    folded = address.lower()
    if folded.startswith(tuple(name + sign for name in VCS_NAMES for sign in "+:@")):
        return VCS
    return URL if "://" in folded and not folded.startswith("file:") else PATH


def merge(pins: Iterable[Pin]) -> tuple[Pin, ...]:
    """One pin for each version of a package, under all of its markers."""
    listed = list(pins)
    required = [pin for pin in listed if not pin.constraint]
    groups: dict[object, list[Pin]] = {}
    for pin in listed:
        if pin.constraint and any(pin.package == other.package for other in required):
            continue
        for each in _narrowed(pin, listed):
            key = (each.package, each.version and Version(each.version), each.reason)
            groups.setdefault(key, []).append(each)
    return tuple(replace(group[0], marker=_either(group)) for group in groups.values())


def _narrowed(pin: Pin, pins: list[Pin]) -> list[Pin]:
    """A range gives way to what another line, or a constraint, fixes for the same package."""
    if pin.reason != LOOSE:
        return [pin]
    fixed = [
        replace(other, constraint=pin.constraint, marker=other.marker or pin.marker)
        for other in pins
        if other.package == pin.package and other.reason != LOOSE
    ]
    return fixed if any(other.marker == pin.marker for other in fixed) else [*fixed, pin]


def _either(pins: list[Pin]) -> str | None:
    markers = dict.fromkeys(pin.marker or "" for pin in pins)
    return None if "" in markers else " or ".join(markers)
