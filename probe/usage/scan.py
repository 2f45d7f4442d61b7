"""`scan`: reading a project for its limits and its cycles."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import TypeVar, get_args

from probe.errors import InputError
from probe.locks import loading
from probe.locks.tighter import FailOn
from probe.report.phrases import count
from probe.settings import Settings
from probe.usage import halves, sources
from probe.usage import options as scan_options
from probe.usage.baseline import Baseline
from probe.usage.halves import Request
from probe.usage.results import CodePlace, Scan

File = str | os.PathLike[str]
P = TypeVar("P", bound=CodePlace)


def scan(
    *paths: File,
    lock: File | None = None,
    against: File | None = None,
    max_calls: int | None = None,
    tool_calls: int | None = None,
    strict: bool | None = None,
    explain: bool = False,
    baseline: File | None = None,
    update_baseline: bool = False,
    fail_on: FailOn = "any",
    settings: Settings | None = None,
) -> Scan:
    """Find the most model calls that a run can make, and what bounds each loop. Nothing is run.

    With `against`, an older lock, also find the lines whose limit the upgrade changes. With
    `baseline`, only what is new or higher fails; `update_baseline` writes that file.
    """
    if fail_on not in get_args(FailOn):
        raise InputError(f'--fail-on is "any" or "looser", not "{fail_on}"')
    if fail_on != "any" and against is None:
        raise InputError("--fail-on needs --against: the older lock to compare with")
    for flag, number in {"--max-calls": max_calls, "--tool-calls": tool_calls}.items():
        if number is not None and number < 1:
            raise InputError(f"{flag} must be at least 1")
    named = sources.absolute(paths)
    options = scan_options.load(named)
    options = replace(
        options,
        max_calls=max_calls or options.max_calls,
        strict=options.strict if strict is None else strict,
        tool_calls=tool_calls or options.tool_calls,
        explain=explain,
        baseline=os.fspath(baseline or options.baseline),
    )
    if update_baseline and not options.baseline:
        raise InputError("--update-baseline needs --baseline FILE, or `baseline` in [tool.probe]")
    accepted = Baseline(options, named, update=update_baseline) if options.baseline else None
    given = lock or options.lock
    new = loading.load(Path(given)) if given else None
    old = None if against is None else loading.load(Path(against))
    found = sources.gather(named, options)
    files = [*found.wanted, *found.around]
    request = Request(files, found.wanted, options, new, old, fail_on, settings or Settings())
    parts = halves.scan(request) if found.wanted else []
    skipped = (*(each for part in parts for each in part.skipped), *found.skipped)
    notes = (*found.notes, *(each for part in parts for each in part.notes or ()))
    result = Scan(
        files=sum(part.files for part in parts),
        entries=_in_order(part.entries for part in parts),
        sites=_in_order(part.sites for part in parts),
        cycles=_in_order(part.cycles for part in parts),
        model_calls=_in_order(part.model_calls for part in parts),
        changes=_in_order(part.changes for part in parts),
        skipped=tuple(sorted(skipped, key=lambda each: each.file)),
        against=old.name if old else None,
        errors=tuple(dict.fromkeys(each for part in parts for each in part.errors)),
        notes=tuple(dict.fromkeys(notes)) or None,
        assumes=(
            f"{count(options.tool_calls, 'tool call')} a reply",
            "no HTTP retries by an SDK",
        ),
        max_calls=options.max_calls,
        explained=explain,
    )
    return accepted.hold(result) if accepted else result


def _in_order(parts: Iterable[Iterable[P]]) -> tuple[P, ...]:
    return tuple(sorted(chain(*parts), key=lambda each: (each.file, each.line)))
