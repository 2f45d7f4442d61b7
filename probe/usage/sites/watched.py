"""The frameworks that a scan knows: the packaged ones, and the user's own."""

from probe.catalog import known_targets
from probe.model.facts import Target
from probe.settings import Settings


def targets(settings: Settings) -> dict[str, Target]:
    """A watch that leaves a framework out, or says nothing of its sites, must not hide them."""
    return known_targets(settings, serves=lambda fact: fact.use)
