"""A sentence to paste."""

from probe.api.selection import choose
from probe.api.settings import Settings, load_targets, open_reader
from probe.errors import InputError, ProbeError, unknown
from probe.model.claims import Citation
from probe.model.facts import Fact, Target
from probe.report.citation import sentence
from probe.track import stored


def cite(target: str, fact: str, *, settings: Settings | None = None) -> Citation:
    """One fact of `name` or `name==version` as a sentence, with its source and its marker."""
    settings = settings or Settings()
    (choice,) = choose(load_targets(settings), [target])
    chosen = find_fact(choice.target, fact)
    with open_reader(settings) as reader:
        package = reader.read(reader.release(choice.target.name, choice.version), [chosen])
    (reading,) = package.facts
    if reading.status != "found":
        why = f": {reading.reason}" if reading.reason else ""
        where = f"{package.package} {package.version}"
        raise ProbeError(f"nothing to cite: {chosen.id} is {reading.status} in {where}{why}")
    day = stored.today()
    return Citation(
        package=package.package,
        version=package.version,
        reading=reading,
        read=day,
        sentence=sentence(package, reading, day),
    )


def find_fact(target: Target, name: str) -> Fact:
    folded = {each.id.casefold(): each for each in target.facts}
    exact = {each.id: each for each in target.facts}
    fact = exact.get(name) or folded.get(name.strip().casefold())
    if fact is None:
        raise InputError(unknown("fact", name, exact))
    return fact
