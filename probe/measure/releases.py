"""Chooses and installs the release to measure."""

import os
from collections.abc import Sequence
from datetime import date, timedelta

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

    def attempt(release: Release, until: str | None = None) -> tuple[Release, Environment]:
        requirements = [f"{package}=={release.version}", *requires]
        return release, install(reader.index, requirements, reader.warn, until)

    wanted = reader.release(package, version)
    if version and (day := _its_day(reader, wanted)):
        try:
            installed = attempt(wanted, f"{day}T23:59:59Z")
        except UnresolvableError:
            reader.warn(f"{package} {wanted.version}: the dependencies of {day} cannot be had")
        else:
            reader.warn(f"{package} {wanted.version} is run with the dependencies of {day}")
            return installed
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


def _its_day(reader: Reader, release: Release) -> date | None:
    """The last day for a superseded release's dependencies, as today's often break it."""
    if not release.day or os.environ.get("UV_EXCLUDE_NEWER"):
        return None
    listed = versions.finals(reader.index.releases(release.package))
    if not any(
        not one.yanked and Version(one.version) > Version(release.version) for one in listed
    ):
        return None
    # Packages that are released together do not all arrive before midnight.
    return date.fromisoformat(release.day) + timedelta(days=1)


def _older(reader: Reader, release: Release) -> list[Release]:
    listed = reversed(versions.finals(reader.index.releases(release.package)))
    older = [
        each
        for each in listed
        if not each.yanked and Version(each.version) < Version(release.version)
    ]
    return older[: limits.OLDER_RELEASES_TRIED]
