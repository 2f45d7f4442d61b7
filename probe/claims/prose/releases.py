"""From "before 1.0.6" or "1.2" to releases that exist."""

from collections.abc import Callable, Iterable

from packaging.version import Version

from probe.claims.prose.sentences import DoubtError
from probe.claims.prose.timing import When
from probe.fetch.index import Index
from probe.fetch.versions import finals


def meant(
    index: Index, package: str, time: When, turns: Callable[[], Iterable[str]]
) -> list[str | None]:
    """The outermost that the words may mean, and those between at which the value `turns`.

    None is the current one.
    """
    if not time.version:
        return [None]
    listed = [Version(each.version) for each in finals(index.releases(package))]
    inside = _named(time.version, listed)
    before, after = [v for v in listed if v < inside[0]], [v for v in listed if v > inside[-1]]
    ends = {
        "in": [inside[0], inside[-1]],
        "from": [inside[0], inside[-1]],
        "up to": inside[-1:],
        "before": before[-1:],
        "about": [inside[0], *before[-1:], *after[:1]],
    }[time.relation]
    if not ends or (time.relation != "in" and inside[0] not in listed):
        raise DoubtError(f"{package} has no release {time.relation} {time.version}")
    if time.first:
        start = _named(time.first, listed)[0]
        ends[:0] = [v for v in listed if start <= v <= ends[-1]][:1]
    if time.relation != "about" and ends[0] != ends[-1]:
        ends[1:1] = [v for v in map(Version, turns()) if ends[0] < v < ends[-1]]
    return [str(each) for each in dict.fromkeys(ends)]


def _named(written: str, listed: list[Version]) -> list[Version]:
    """One release, or those of a series such as `1.2`."""
    named = Version(written)
    parts = len(named.release)
    is_series = parts < 3 and not named.is_prerelease
    return [v for v in listed if is_series and v.release[:parts] == named.release] or [named]
