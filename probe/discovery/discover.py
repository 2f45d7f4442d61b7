"""`discover`, and its part of `diff --discover`."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from typing import get_args

from packaging.utils import canonicalize_name

from probe import limits
from probe.catalog import load_targets
from probe.discovery import recipe, untracked
from probe.discovery.results import Candidate, Discovery, Fate, Findings, UntrackedChange
from probe.errors import FetchError, InputError, unknown
from probe.model.facts import Fact, Symbol, Target
from probe.model.readings import Reading
from probe.model.releases import Release
from probe.model.results import Failure
from probe.read import dependencies, umbrellas
from probe.read.selection import package_or_wheel
from probe.read.workspace import Workspace, open_workspace
from probe.settings import Settings, own_targets
from probe.workers import Job


def discover(
    package_or_file: str | os.PathLike[str],
    *symbols: str,
    limit: int | None = None,
    toml: bool = False,
    settings: Settings | None = None,
) -> Discovery:
    """List the defaults that look like bounds in `name`, `name==version` or a wheel file.

    `symbols` and `limit` narrow the list. `toml` adds entries for targets.toml: for `symbols`,
    else for the first `limit` untracked candidates, else for the first. A wheel without code
    stands for the package that it brings.
    """
    settings = settings or Settings()
    wanted = list(dict.fromkeys(map(_normalised, symbols)))
    targets = _targets(settings)
    given = package_or_wheel(package_or_file)
    with open_workspace(settings) as space:
        asked = space.find(given)
        is_pinned = isinstance(given, tuple) and given[1] is not None
        release, findings = _with_code(space, asked, asked.uploaded if is_pinned else None)
        name = canonicalize_name(release.package)
        target = targets.get(name)
        read = partial(_read_alone, space, release)
        marked = untracked.marked(findings.candidates, target.facts if target else (), read)
        listed = _narrowed(marked, wanted, findings)
        if findings.unread and not (wanted or toml):
            space.note(name, _unread(findings))
    found = [each for each in listed if each.status == "found"]
    entries = None
    if toml:
        chosen = listed if wanted else [each for each in found if not each.tracked][: limit or 1]
        if not chosen:
            raise InputError(f"{name} {release.version} has no untracked candidate to print")
        entries = recipe.toml(name, release.version, chosen, target, space.notes or ())
    return Discovery(
        package=name,
        version=release.version,
        candidates=tuple(found[:limit]),
        omitted=len(found[limit:]) if limit else 0,
        unreadable=tuple(each for each in listed if each.status != "found"),
        skipped=findings.skipped,
        toml=entries,
        umbrella=None
        if release is asked
        else f"{canonicalize_name(asked.package)}=={asked.version}",
        # As text, a note would follow the entries into targets.toml. They have it as a comment.
        notes=None if toml else space.notes,
    )


def _normalised(text: str) -> str:
    holder, bracket, key = text.strip().partition("[")
    return f"{Symbol.parse(holder)}{bracket}{key}"


def _targets(settings: Settings) -> Mapping[str, Target]:
    # The shell makes the file of `>> targets.toml` before probe starts.
    with suppress(OSError):
        if (path := own_targets(settings)) and path.is_file() and not path.stat().st_size:
            return {}
    return load_targets(settings)


def _with_code(space: Workspace, release: Release, before: str | None) -> tuple[Release, Findings]:
    """The release itself, or the one that it brings, as uploaded by `before`."""
    first = release
    for _ in range(limits.DEPENDENCIES_FOLLOWED):
        findings = _search(space, release)
        if findings.has_code:
            return release, findings
        brought = umbrellas.required(release, findings.requirements)
        # Code that could not be searched is code all the same, so its wheel is no umbrella.
        main = None if findings.skipped else umbrellas.main_part(release, brought)
        if main is None:
            raise _nothing_to_search(release, findings)
        said = f"{release.package} {release.version} holds no code, and brings {main.name}"
        try:
            part = dependencies.choose(main, space.index.releases(main.name), before)
        except FetchError as error:
            raise FetchError(f"{said}: {error}") from error
        others = ", ".join(each.name for each in brought if each is not main)
        rest = f"; not searched: {others}" if others else ""
        space.note(release.package, f"{said} {part.version}{rest}")
        release = part
    raise InputError(f"{first.package} {first.version} leads only to more wheels without code")


def _nothing_to_search(release: Release, findings: Findings) -> InputError:
    said = f"{release.package} {release.version} holds no code that can be searched"
    if findings.skipped:
        more = f" (and {len(findings.skipped) - 1} more)" if findings.skipped[1:] else ""
        return InputError(f"{said}: {findings.skipped[0]}{more}")
    if names := ", ".join(each.name for each in umbrellas.required(release, findings.requirements)):
        return InputError(f"{said}; run `probe discover` on what it brings: {names}")
    return InputError(f"{said}, and brings no other package")


def _search(space: Workspace, release: Release) -> Findings:
    job = Job("probe.discovery.search:candidates", (), "discovery", limits.DISCOVER_SECONDS)
    findings: Findings = space.reader.ask([release], [job], Findings)[0]
    return findings


def _read_alone(space: Workspace, release: Release, facts: Sequence[Fact]) -> list[Reading]:
    if not facts:
        return []
    arguments = ([fact.bare for fact in facts],)
    job = Job("probe.discovery.search:read_alone", arguments, "discovery", limits.DISCOVER_SECONDS)
    return list(space.reader.ask([release], [job], list[Reading])[0])


def _narrowed(
    candidates: Sequence[Candidate], wanted: list[str], findings: Findings
) -> list[Candidate]:
    known = {each.symbol: each for each in candidates}
    for symbol in wanted:
        if symbol not in known:
            but = f"; {_unread(findings)}" if findings.unread else ""
            raise InputError(unknown("candidate", symbol, known) + but)
    return [known[symbol] for symbol in wanted or known]


def _unread(findings: Findings) -> str:
    return (
        f"only the likeliest {limits.DISCOVER_READINGS} definitions were read, "
        f"and {findings.unread} were not; `probe get` reads any"
    )


def untracked_changes(
    space: Workspace, spans: Sequence[tuple[Target, str, str]]
) -> tuple[tuple[UntrackedChange, ...], tuple[Failure, ...]]:
    """For each target, with its old and its new version."""
    found, failures = space.each(
        [span for span in spans if span[1] != span[2]],
        lambda span: _between(space, *span),
        name=lambda span: span[0].name,
        label="Discovering",
    )
    changes = sorted((change for changes in found for change in changes), key=_urgency)
    return tuple(changes), tuple(failures)


def _urgency(change: UntrackedChange) -> tuple[bool, bool, int]:
    """A number that bounds steps leads. Equals keep the order of the candidates."""
    sides = (change.old_reading.answer.applied, change.new_reading.answer.applied)
    is_sure = change.kind != "unreadable" and any(each is not None for each in sides)
    return not is_sure, change.bounds != "steps", get_args(Fate).index(change.kind)


def _between(space: Workspace, target: Target, first: str, last: str) -> list[UntrackedChange]:
    old, new = space.release(target.name, first), space.release(target.name, last)
    before, after = _search(space, old), _search(space, new)
    if not after.has_code:
        raise _nothing_to_search(new, after)
    for reason in after.skipped:
        space.listener.warn(f"{target.name} {last}: not searched: {reason}")
    if after.unread:
        space.note(target.name, f"among its untracked bounds, {_unread(after)}")
    read_old, read_new = partial(_read_alone, space, old), partial(_read_alone, space, new)
    olds = untracked.marked(before.candidates, target.facts, read_old)
    news = untracked.marked(after.candidates, target.facts, read_new)
    units = {each.symbol: each.bounds for each in (*olds, *news)}
    return [
        UntrackedChange(
            package=target.name,
            symbol=other.id,
            kind=fate,
            bounds=units[other.id if other.id in units else one.id],
            old_version=first,
            new_version=last,
            old=one.value,
            new=other.value,
            old_reading=one,
            new_reading=other,
        )
        for fate, one, other in untracked.compare(olds, news, read_old, read_new)
    ]
