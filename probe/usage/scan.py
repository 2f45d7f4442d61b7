"""`scan`: reading a project for its limits and its cycles."""

import gc
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, get_args

from probe.errors import InputError
from probe.locks import loading
from probe.locks.tighter import FailOn
from probe.read.workspace import open_workspace
from probe.report.phrases import count
from probe.settings import Settings
from probe.usage import options as scan_options
from probe.usage import sources
from probe.usage.baseline import Baseline
from probe.usage.paths import shown
from probe.usage.project.layout import Project
from probe.usage.results import Judged, Scan
from probe.usage.scanner import Scanner

File = str | os.PathLike[str]
J = TypeVar("J", bound=Judged)
_STACK = 8000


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
    with _room(), open_workspace(settings or Settings()) as space:
        project = Project([*found.wanted, *found.around])
        result = Scan(against=old.name if old else None)
        if found.wanted:
            result = Scanner(space, project, found.wanted, options, new).run(old, fail_on)
        notes = (*(space.notes or ()), *found.notes, *(result.notes or ()))
    skipped = (*result.skipped, *found.skipped)
    tests = {shown(file.path) for file in project.tests}
    result = replace(
        result,
        entries=_marked(result.entries, tests),
        sites=_marked(result.sites, tests),
        cycles=_marked(result.cycles, tests),
        skipped=tuple(sorted(skipped, key=lambda each: each.file)),
        notes=notes or None,
        assumes=(
            f"{count(options.tool_calls, 'tool call')} a reply",
            "no HTTP retries by an SDK",
        ),
        max_calls=options.max_calls,
        explained=explain,
    )
    return accepted.hold(result) if accepted else result


def _marked(found: Iterable[J], tests: set[str]) -> tuple[J, ...]:
    return tuple(replace(each, in_test=each.file in tests) for each in found)


@contextmanager
def _room() -> Iterator[None]:
    """Syntax trees are deep, and are millions of objects that stay until the end."""
    depth, collects = sys.getrecursionlimit(), gc.isenabled()
    sys.setrecursionlimit(max(depth, _STACK))
    gc.disable()
    try:
        yield
    finally:
        sys.setrecursionlimit(depth)
        if not gc.get_freeze_count():
            # This makes them old at no cost. As young ones, they would all be searched at once.
            gc.freeze()
            gc.unfreeze()
        if collects:
            gc.enable()
