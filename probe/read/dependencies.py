"""Which declared dependency may hold a module, and which of its releases to read."""

from collections.abc import Collection
from functools import lru_cache

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

from probe.errors import FetchError
from probe.model.releases import Release
from probe.read import markers
from probe.read.jobs import Need

# A history meets the same versions in release after release.
_version = lru_cache(maxsize=4096)(Version)


def candidate(need: Need, taken: Collection[str]) -> Requirement | None:
    """The likeliest dependency that is not at hand yet, under all of its lines that apply.

    Metadata does not say which modules a distribution holds, so names are the only guide.
    Downloading every dependency to find out could take gigabytes.
    """
    lines: dict[str, dict[markers.Applies, list[Requirement]]] = {}
    for line, applies in markers.judged(need.requirements):
        lines.setdefault(canonicalize_name(line.name), {}).setdefault(applies, []).append(line)
    ranked = []
    for name, own in lines.items():
        is_optional = "always" not in own
        # With no telling which extra a user has, the release must suit them all.
        applying = own.get("with an extra" if is_optional else "always", [])
        is_readable = applying and "unknown" not in own and not any(each.url for each in applying)
        likeness = _likeness(need.module, name)
        if is_readable and name not in taken and likeness > is_optional:
            specifiers = ",".join(str(each.specifier) for each in applying if each.specifier)
            ranked.append((-likeness, is_optional, name, specifiers))
    return Requirement("".join(min(ranked)[2:])) if ranked else None


def _likeness(module: str, distribution: str) -> int:
    dashed = canonicalize_name(module)
    top = canonicalize_name(module.partition(".")[0])
    if f"{dashed}-".startswith(f"{distribution}-"):
        return 3 + len(distribution)
    if distribution in (f"py{top}", f"python-{top}"):
        return 2
    return int(top in distribution)


def choose(requirement: Requirement, releases: list[Release], before: str | None) -> Release:
    """The newest release that is admitted; with `before`, the newest uploaded by then."""
    wheels = [each for each in releases if each.wheel]
    admitted = [
        each
        for each in wheels
        if requirement.specifier.contains(_version(each.version), prereleases=True)
    ]
    if not admitted:
        raise FetchError(f"the index has no wheel for the dependency {requirement}")
    earlier = [each for each in admitted if not before or (each.uploaded or "") <= before]
    # Projects that are released together are not always uploaded in order.
    return max(
        earlier or admitted[:1],
        key=lambda each: (
            not each.yanked,
            not _version(each.version).is_prerelease,
            _version(each.version),
        ),
    )
