"""Choosing among a project's releases, which are at least one, and in version order."""

from collections.abc import Sequence

from packaging.version import Version

from probe.errors import FetchError
from probe.model.releases import Release


def finals(releases: Sequence[Release]) -> list[Release]:
    """The final releases that have a wheel, yanked ones too."""
    return [each for each in releases if each.wheel and not Version(each.version).is_prerelease]


def current(releases: Sequence[Release], pre: bool = False) -> Release:
    """The highest unyanked release that has a wheel."""
    with_wheel = [each for each in releases if each.wheel]
    unyanked = [each for each in with_wheel if not each.yanked]
    if admitted := (unyanked if pre else finals(unyanked)):
        return admitted[-1]
    name = releases[0].package
    if unyanked:
        raise FetchError(f"{name} has only pre-releases, up to {unyanked[-1].version}; pass --pre")
    if with_wheel:
        raise FetchError(
            f"every wheel of {name} is yanked; name one, such as {name}=={with_wheel[-1].version}"
        )
    raise FetchError(f"{name} has no release with a wheel, and probe never builds from source")


def exact(releases: Sequence[Release], version: str) -> Release:
    """The release with this version, even if it is yanked."""
    name = releases[0].package
    try:
        wanted = Version(version)
    except ValueError:
        example = releases[-1].version
        raise FetchError(f'{name}: "{version}" is not a version number such as {example}') from None
    found = next((each for each in releases if Version(each.version) == wanted), None)
    if found and found.wheel:
        return found
    problem = (
        f"{name} {version} has no wheel, and probe never builds from source"
        if found
        else f"{name} has no release {version}"
    )
    raise FetchError(problem + _nearest(releases, wanted))


def _nearest(releases: Sequence[Release], wanted: Version) -> str:
    readable = [each for each in releases if each.wheel]
    if not wanted.is_prerelease:
        readable = finals(readable) or readable
    below = [each.version for each in readable if Version(each.version) < wanted]
    above = [each.version for each in readable if Version(each.version) > wanted]
    return f" (nearest: {', '.join(below[-1:] + above[:1])})" if readable else ""
