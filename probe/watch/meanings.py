"""What a setting came to mean between two releases, whether or not its value changed."""

from probe.model.facts import Fact, Target, admits
from probe.model.readings import PackageReading
from probe.report.phrases import plural
from probe.watch.changes import OldSide
from probe.watch.results import MeaningChange
from probe.watch.spans import Aspect


def meaning_changes(target: Target, old: OldSide, new: PackageReading) -> list[MeaningChange]:
    """Both meanings are today's targets': a stored one may only have been worded otherwise."""
    changes = []
    for fact in target.facts:
        sides, version = (old.fact(fact.id), new.fact(fact.id)), old.version_of(fact.id)
        if not all(side and side.status == "found" for side in sides):
            continue
        if said := differences(fact, version, new.version):
            meaning = fact.meaning_at(new.version)
            changes.append(
                MeaningChange(
                    package=new.package,
                    fact=fact.id,
                    name=(meaning and meaning.name) or fact.id,
                    old_version=version,
                    new_version=new.version,
                    differences=tuple(said),
                )
            )
    return changes


def changed(fact: Fact, old_version: str, new_version: str) -> dict[Aspect, str]:
    """What is known to have changed, each with its sentence."""
    old, new = fact.meaning_at(old_version), fact.meaning_at(new_version)
    said: dict[Aspect, str] = {}
    if not (old and new):
        return said
    if (old.name, old.entry) != (new.name, new.entry):
        was, now = (f"`{each.name or fact.id}` of `{each.entry}`" for each in (old, new))
        said["name"] = f"It was set by {was}, and is set by {now}."
    if old.counts and new.counts and old.counts != new.counts:
        said["counts"] = f"It counted {plural(old.counts)}, and counts {plural(new.counts)}."
    if old.none_lifts != new.none_lifts:
        said["none_lifts"] = f"`None` {'now' if new.none_lifts else 'no longer'} lifts the limit."
    ruled = fact.calls.releases if fact.calls else None
    if admits(ruled, old_version) != admits(ruled, new_version):
        said["calls"] = "The model calls that a limit allows follow another rule."
    return said


def differences(fact: Fact, old_version: str, new_version: str) -> list[str]:
    """What changed, and then the conditions that only one of the releases has."""
    meanings = fact.meaning_at(old_version), fact.meaning_at(new_version)
    before, after = ((each and each.conditions) or () for each in meanings)
    # A condition's releases may be only those that were looked at, so no change is claimed.
    return [
        *changed(fact, old_version, new_version).values(),
        *(f"In {new_version}: {each}" for each in after if each not in before),
        *(f"In {old_version}: {each}" for each in before if each not in after),
    ]
