"""`scan`: reading a project for its limits and its cycles."""

import gc
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import get_args

from probe.errors import InputError
from probe.locks import loading
from probe.locks.tighter import FailOn
from probe.read.workspace import open_workspace
from probe.settings import Settings
from probe.usage import options as scan_options
from probe.usage import sources
from probe.usage.project.layout import Project
from probe.usage.results import Scan
from probe.usage.scanner import Scanner

File = str | os.PathLike[str]
_STACK = 8000


def scan(
    *paths: File,
    lock: File | None = None,
    against: File | None = None,
    max_calls: int | None = None,
    strict: bool | None = None,
    fail_on: FailOn = "any",
    settings: Settings | None = None,
) -> Scan:
    """Find what bounds each loop that reaches a model, in these files and folders. Nothing is run.

    With `against`, an older lock, also find the lines whose limit the upgrade changes.
    """
    if fail_on not in get_args(FailOn):
        raise InputError(f'--fail-on is "any" or "looser", not "{fail_on}"')
    if fail_on != "any" and against is None:
        raise InputError("--fail-on needs --against: the older lock to compare with")
    if max_calls is not None and max_calls < 1:
        raise InputError("--max-calls must be at least 1")
    named = sources.absolute(paths)
    options = scan_options.load(named)
    options = replace(
        options,
        max_calls=max_calls or options.max_calls,
        strict=options.strict if strict is None else strict,
    )
    given = lock or options.lock
    new = loading.load(Path(given)) if given else None
    old = None if against is None else loading.load(Path(against))
    found = sources.gather(named, options)
    with _room(), open_workspace(settings or Settings()) as space:
        project = Project([*found.wanted, *found.around])
        result = Scanner(space, project, found.wanted, options, new).run(old, fail_on)
        notes = (*(space.notes or ()), *found.notes, *(result.notes or ()))
    skipped = (*result.skipped, *found.skipped)
    return replace(
        result, skipped=tuple(sorted(skipped, key=lambda each: each.file)), notes=notes or None
    )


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
