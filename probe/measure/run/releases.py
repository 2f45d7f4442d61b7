"""Chooses and installs the release to measure."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date, timedelta

from packaging.version import Version

from probe import limits
from probe.fetch import versions
from probe.measure.run.environments import Environment, UnresolvableError, install
from probe.model.releases import Release
from probe.read.workspace import Workspace


def install_named(
    space: Workspace,
    release: Release,
    requires: Sequence[str],
    works: Callable[[Environment], bool],
) -> Environment:
    """With today's dependencies, as a user gets it; or with those of its day, if these break it."""
    day = _its_day(space, release)
    if day:
        with suppress(UnresolvableError):
            if works(environment := _install(space, release, requires)):
                return environment
        with suppress(UnresolvableError):
            environment = _install(space, release, requires, f"{day}T23:59:59Z")
            space.listener.warn(
                f"{release.package} {release.version} fails with today's dependencies, "
                f"so it is run with those of {day}"
            )
            return environment
    return _install(space, release, requires)


def install_newest(
    space: Workspace, current: Release, requires: Sequence[str]
) -> tuple[Release, Environment]:
    """The current release, or else the newest that can be installed."""
    try:
        return current, _install(space, current, requires)
    except UnresolvableError as refusal:
        listed = _listed(space, current)
        earlier = [each for each in listed if Version(each.version) < Version(current.version)]
        for older in earlier[::-1][: limits.OLDER_RELEASES_TRIED]:
            with suppress(UnresolvableError):
                environment = _install(space, older, requires)
                name = f"{older.package} {older.version}"
                space.listener.warn(f"measuring {name}, the newest that installs: {refusal}")
                return older, environment
        raise


def _install(
    space: Workspace, release: Release, requires: Sequence[str], until: str | None = None
) -> Environment:
    requirements = [f"{release.package}=={release.version}", *requires]
    return install(space.index, requirements, space.listener.warn, until)


def _its_day(space: Workspace, release: Release) -> date | None:
    """The last day for a superseded release's own dependencies."""
    if not release.day or os.environ.get("UV_EXCLUDE_NEWER"):
        return None
    if not any(Version(one.version) > Version(release.version) for one in _listed(space, release)):
        return None
    # Packages that are released together do not all arrive before midnight.
    return date.fromisoformat(release.day) + timedelta(days=1)


def _listed(space: Workspace, release: Release) -> list[Release]:
    finals = versions.finals(space.index.releases(release.package))
    return [each for each in finals if not each.yanked]
