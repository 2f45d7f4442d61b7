"""Chooses and installs the release to measure."""

from collections.abc import Sequence

from packaging.version import Version

from probe import limits
from probe.fetch import versions
from probe.measure.environments import Environment, UnresolvableError, install
from probe.model.releases import Release
from probe.read.reader import Reader


def install_release(
    reader: Reader, package: str, version: str | None, requires: Sequence[str]
) -> tuple[Release, Environment]:
    """With no version, the current release, or else the newest that can be installed."""

    def attempt(release: Release) -> tuple[Release, Environment]:
        requirements = [f"{package}=={release.version}", *requires]
        return release, install(reader.index, requirements, reader.warn)

    wanted = reader.release(package, version)
    try:
        return attempt(wanted)
    except UnresolvableError as refusal:
        for older in [] if version else _older(reader, wanted):
            try:
                installed = attempt(older)
            except UnresolvableError:
                continue
            reader.warn(f"measuring {package} {older.version}, the newest that installs: {refusal}")
            return installed
        raise


def _older(reader: Reader, release: Release) -> list[Release]:
    listed = reversed(versions.finals(reader.index.releases(release.package)))
    older = [
        each
        for each in listed
        if not each.yanked and Version(each.version) < Version(release.version)
    ]
    return older[: limits.OLDER_RELEASES_TRIED]
