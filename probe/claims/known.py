"""A claim may be about a packaged target that the user's watch leaves out."""

from copy import copy

from probe.catalog import stored_with
from probe.model.facts import Target
from probe.read.lag import LagGuard
from probe.read.workspace import Workspace


def space_for(space: Workspace, target: Target) -> Workspace:
    """The same index, workers and notes, with the stored files that go with the target."""
    settings = stored_with(target, space.settings)
    if settings == space.settings:
        return space
    other = copy(space)
    other.settings, other.lag = settings, LagGuard(settings, space.index, space.note)
    return other
