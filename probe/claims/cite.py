"""`cite`: a reading as one line of Markdown that `check` can read back."""

import json
import re
from dataclasses import replace

from probe.catalog import known_targets
from probe.claims.calls import allowance
from probe.claims.drafts import write_marker
from probe.claims.results import Citation
from probe.claims.truth import UNLIMITED, figure
from probe.errors import InputError, ProbeError
from probe.model.facts import Conversion
from probe.model.readings import Allowance, Reading
from probe.read.rework import dated
from probe.read.selection import find_fact
from probe.read.workspace import open_workspace
from probe.report import entries, phrases
from probe.report.escaping import log_safe, markdown, markdown_code
from probe.report.markdown import inline
from probe.settings import Settings
from probe.store import days

_BRACE = re.compile(r"\\.|(`+).*?(?<!`)\1(?!`)|[{}]")


def cite(
    target: str,
    fact: str,
    *,
    unpinned: bool = False,
    past: bool = False,
    mdx: bool = False,
    calls: bool = False,
    settings: Settings | None = None,
) -> Citation:
    """One fact of `name` or `name==version` as a sentence, with its source and its marker.

    An `unpinned` sentence is about whichever release is current, so it names no release or line.
    With `calls`, it gives the model calls that the default allows.
    """
    if unpinned and (past or "==" in target):
        raise InputError("an unpinned marker follows the current release: give no version or past")
    settings = settings or Settings()
    with open_workspace(settings) as space:
        (choice,) = space.choose(known_targets(settings), [target])
        chosen = find_fact(choice.target, fact)
        read = space.stored_with(choice.target).read(choice.only(chosen))
        (package,) = dated(space, {read.package: choice.target}, [read])
    (reading,) = package.facts
    if reading.status != "found":
        why = f": {reading.reason}" if reading.reason else ""
        where = f"{package.package} {package.version}"
        # An absent statement says nothing of the setting that it is about.
        what = reading.id if chosen.says else phrases.setting(reading)
        raise ProbeError(f"nothing to cite: {what} is {reading.status} in {where}{why}")
    allowed = allowance(space, choice.target, package.version, reading) if calls else None
    day = days.today()
    release = [package.package] if unpinned else [package.package, package.version]
    marker = write_marker("==".join(release), reading.id, calls=calls, past=past, mdx=mdx)
    halves = _around_marker(" ".join(release), reading, allowed, None if unpinned else day)
    return Citation(
        package=package.package,
        version=package.version,
        reading=reading,
        read=day,
        sentence=log_safe(marker.join(map(_for_mdx, halves) if mdx else halves)),
        allowance=allowed,
        last_checked_in=reading.last_checked_in,
        notes=space.notes,
    )


def _around_marker(
    release: str, reading: Reading, allowed: Allowance | None, day: str | None
) -> tuple[str, str]:
    """The claim; then its source, and its conditions. An unpinned one has no day of reading."""
    claim, rest = _calls(reading, allowed, unpinned=not day) if allowed else _default(reading)
    notes = _notes(reading)
    details = "; ".join([_source(reading, allowed), *notes, f"read {day}"] if day else notes)
    end = markdown(rest) + (f" ({details})." if details else ".")
    evidence = [_evidence(allowed)] if allowed else []
    conditions = map(inline, entries.conditions(reading))
    return f"In {release}, {claim}", " ".join([end, *evidence, *conditions])


def _for_mdx(text: str) -> str:
    """Outside a code span, MDX runs what is in braces."""
    return _BRACE.sub(lambda match: f"\\{match[0]}" if match[0] in "{}" else match[0], text)


def _default(reading: Reading) -> tuple[str, str]:
    """The words before the marker, and those after it."""
    if reading.statement:
        return inline(entries.sentence(reading.statement)), ""
    verb = "defaults to"
    if isinstance(reading.value, list):
        verb = "has"
    elif reading.answer.replaced:
        verb = "is declared as"
    elif reading.effective:
        verb = "effectively defaults to"
    return f"{_setting(reading)} {verb} {_shown(reading)}", _after(reading)


def _calls(reading: Reading, allowed: Allowance, unpinned: bool) -> tuple[str, str]:
    # Another release may count in another way, and an unpinned sentence is about those to come.
    verb = "allows" if allowed.version == allowed.counted_in and not unpinned else "should allow"
    number = UNLIMITED if allowed.calls is None else f"{allowed.calls:,}"
    unit = " model call" if allowed.calls == 1 else " model calls"
    unit += " to a failing server" if allowed.scenario == "server-errors" else ""
    return f"the default {_setting(reading)} {verb} {number}", unit


def _evidence(allowed: Allowance) -> str:
    """A sentence of its own, since `--fix` leaves a number whose sentence names a release."""
    runs = f"runs of {allowed.counted_in} against a scripted model"
    if allowed.scenario != Conversion.scenario:
        runs += f", in the scenario {markdown_code(allowed.scenario)}"
    if allowed.unlimited_for:
        return f"It was still going after {allowed.unlimited_for:,} calls in {runs}."
    return f"That follows from the calls counted in {runs}."


def _setting(reading: Reading) -> str:
    name, meaning = markdown_code(reading.name), reading.meaning
    if meaning and not isinstance(reading.value, list):
        name += f" of {markdown_code(meaning.entry)}"
    return (
        f"{name} ({inline(entries.sentence(meaning.says))})" if meaning and meaning.says else name
    )


def _source(reading: Reading, allowed: Allowance | None) -> str:
    source = reading.effective or reading
    place = markdown_code(f"{source.file}:{source.line}" if source.line else str(source.file))
    if reading.statement and reading.meaning:
        return f"in {markdown_code(reading.meaning.entry)}, at {place}"
    if allowed:
        return f"its value is {_shown(reading)}, declared at {place}"
    return f"declared at {place}"


def _notes(reading: Reading) -> list[str]:
    """Without those on how the value was found, which are for `show`."""
    told = replace(reading, reason=None, replaced_by=None, sentinel=None)
    says = reading.meaning.says if reading.meaning else None
    return [markdown(note) for note in phrases.notes(told) if note != says]


def _shown(reading: Reading) -> str:
    value = figure(reading.answer)
    if isinstance(value, str):
        return markdown(json.dumps(value))
    return str(value) if value is None or isinstance(value, bool) else f"{value:,}"


def _after(reading: Reading) -> str:
    if isinstance(reading.value, list):
        return " " + phrases.value(reading.value).partition(" ")[2]
    if reading.answer.replaced:
        return ", which may be replaced at run time"
    value, meaning = figure(reading.answer), reading.meaning
    if reading.is_unlimited:
        return ", so unlimited"
    return phrases.with_unit(value, meaning).removeprefix(phrases.value(value))
