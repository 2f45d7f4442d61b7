"""`cite`: a reading as one line of Markdown that `check` can read back."""

import json

from probe.catalog import load_targets
from probe.claims.results import Citation
from probe.claims.truth import figure
from probe.errors import ProbeError
from probe.model.readings import PackageReading, Reading
from probe.read.selection import choose, find_fact
from probe.read.workspace import open_workspace
from probe.report import phrases
from probe.report.escaping import log_safe, markdown, markdown_code
from probe.settings import Settings
from probe.store import days


def cite(target: str, fact: str, *, settings: Settings | None = None) -> Citation:
    """One fact of `name` or `name==version` as a sentence, with its source and its marker."""
    settings = settings or Settings()
    (choice,) = choose(load_targets(settings), [target])
    chosen = find_fact(choice.target, fact)
    with open_workspace(settings) as space:
        package = space.read(choice.only(chosen))
    (reading,) = package.facts
    if reading.status != "found":
        why = f": {reading.reason}" if reading.reason else ""
        where = f"{package.package} {package.version}"
        raise ProbeError(f"nothing to cite: {chosen.id} is {reading.status} in {where}{why}")
    day = days.today()
    return Citation(
        package=package.package,
        version=package.version,
        reading=reading,
        read=day,
        sentence=sentence(package, reading, day),
        notes=space.notes,
    )


def sentence(package: PackageReading, reading: Reading, day: str) -> str:
    value = figure(reading.answer)
    if isinstance(value, str):
        shown = markdown(json.dumps(value))
    else:
        shown = str(value) if value is None or isinstance(value, bool) else f"{value:,}"
    owner = f" of {markdown_code(reading.meaning.entry)}" if reading.meaning else ""
    verb = "has" if isinstance(reading.value, list) else "defaults to"
    if reading.effective:
        verb = "effectively defaults to"
    elif isinstance(value, bool) and reading.meaning and reading.meaning.says:
        verb = "is"
    rest = _unit(reading)
    if reading.answer.replaced:
        verb, rest = "is declared as", f"{rest}, which may be replaced at run time"
    source = reading.effective or reading
    place = markdown_code(f"{source.file}:{source.line}" if source.line else str(source.file))
    details = [f"declared at {place}", *map(markdown, phrases.notes(reading)), f"read {day}"]
    return log_safe(
        f"In {package.package} {package.version}, {markdown_code(reading.id)}{owner} {verb} "
        f"{shown}<!-- probe: {package.package}=={package.version} {reading.id} -->"
        f"{markdown(rest)} ({'; '.join(details)})."
    )


def _unit(reading: Reading) -> str:
    if isinstance(reading.value, list):
        return " " + phrases.value(reading.value).partition(" ")[2]
    value = figure(reading.answer)
    return phrases.with_unit(value, reading.meaning).removeprefix(phrases.value(value))
