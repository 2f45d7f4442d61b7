"""The frameworks that a scan knows: the packaged ones, and the user's own."""

from probe.catalog import load_targets, packaged_targets
from probe.model.facts import Target
from probe.settings import Settings


def targets(settings: Settings) -> dict[str, Target]:
    """A watch that leaves a framework out, or says nothing of its sites, must not hide them."""
    shipped = packaged_targets()
    return shipped | {
        name: target
        for name, target in load_targets(settings).items()
        if name not in shipped or any(fact.use for fact in target.facts)
    }
