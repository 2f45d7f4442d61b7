"""`discover`, and its part of `diff --discover`."""

import json
import os
import re
from collections.abc import Sequence
from functools import partial

from packaging.utils import canonicalize_name

from probe import limits
from probe.catalog import load_targets
from probe.discovery import untracked
from probe.discovery.results import Candidate, Discovery, Findings, UntrackedChange
from probe.errors import InputError, unknown
from probe.model.facts import Fact, Symbol, Target
from probe.model.readings import Reading
from probe.model.releases import Release
from probe.model.results import Failure
from probe.read.selection import package_or_wheel
from probe.read.workspace import Workspace, open_workspace
from probe.settings import Settings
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
    else for the first `limit` untracked candidates, else for the first.
    """
    settings = settings or Settings()
    wanted = list(dict.fromkeys(str(Symbol.parse(text)) for text in symbols))
    targets = load_targets(settings)
    with open_workspace(settings) as space:
        release = space.find(package_or_wheel(package_or_file))
        name = canonicalize_name(release.package)
        facts = targets[name].facts if name in targets else ()
        findings = _search(space, release, facts)
    listed = _narrowed(findings.candidates, wanted)
    found = [each for each in listed if each.status == "found"]
    entries = None
    if toml:
        chosen = listed if wanted else [each for each in found if not each.tracked][: limit or 1]
        if not chosen:
            raise InputError(f"{name} {release.version} has no untracked candidate to print")
        entries = _entries(name, chosen, facts)
    return Discovery(
        package=name,
        version=release.version,
        candidates=tuple(found[:limit]),
        omitted=len(found[limit:]) if limit else 0,
        unreadable=tuple(each for each in listed if each.status != "found"),
        skipped=findings.skipped,
        toml=entries,
    )


def _search(space: Workspace, release: Release, facts: Sequence[Fact]) -> Findings:
    job = Job("probe.discovery.search:candidates", (), "discovery", limits.DISCOVER_SECONDS)
    (findings,) = space.reader.ask([release], [job], Findings)
    marked = untracked.marked(findings.candidates, facts, _read_alone(space, release, facts))
    return Findings(tuple(marked), findings.skipped)


def _read_alone(space: Workspace, release: Release, facts: Sequence[Fact]) -> list[Reading]:
    if not facts:
        return []
    arguments = ([fact.bare for fact in facts],)
    job = Job("probe.discovery.search:read_alone", arguments, "discovery", limits.DISCOVER_SECONDS)
    return list(space.reader.ask([release], [job], list[Reading])[0])


def _narrowed(candidates: Sequence[Candidate], wanted: list[str]) -> list[Candidate]:
    known = {each.symbol: each for each in candidates}
    for symbol in wanted:
        if symbol not in known:
            raise InputError(unknown("candidate", symbol, known))
    return [known[symbol] for symbol in wanted or known]


def _entries(package: str, chosen: Sequence[Candidate], facts: Sequence[Fact]) -> str:
    taken, tables = {fact.id.lower() for fact in facts}, []
    for each in chosen:
        stem = re.sub(r"[^a-z0-9_]", "_", untracked.last_name(each.symbol).lower())
        ids = (stem, *(f"{stem}_{number}" for number in range(2, len(taken) + 3)))
        fact_id = next(name for name in ids if name not in taken)
        taken.add(fact_id)
        tables.append(
            f"[{package}.{fact_id}]\nsymbol = {json.dumps(each.symbol, ensure_ascii=False)}\n"
            f'bounds = "{each.bounds}"\n'
            '# bounds is a guess. Check the source, then add counts = "what one unit is".\n'
        )
    # The blank line keeps `>> targets.toml` safe after a last line with no line break.
    return "".join(f"\n{table}" for table in tables)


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
    return tuple(change for changes in found for change in changes), tuple(failures)


def _between(space: Workspace, target: Target, first: str, last: str) -> list[UntrackedChange]:
    def reread(release: Release, symbols: list[str]) -> Sequence[Reading]:
        return _read_alone(space, release, [Fact.of_symbol(text) for text in symbols])

    old, new = space.release(target.name, first), space.release(target.name, last)
    before, after = _search(space, old, target.facts), _search(space, new, target.facts)
    for reason in after.skipped:
        space.listener.warn(f"{target.name} {last}: not searched: {reason}")
    fates = untracked.compare(
        before.candidates, after.candidates, partial(reread, old), partial(reread, new)
    )
    return [
        UntrackedChange(
            package=target.name,
            symbol=other.id,
            kind=fate,
            old_version=first,
            new_version=last,
            old=one.value,
            new=other.value,
            old_reading=one,
            new_reading=other,
        )
        for fate, one, other in fates
    ]
