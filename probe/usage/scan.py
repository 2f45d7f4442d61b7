"""`scan`: reading a project for its limits and its cycles."""

import ast
import gc
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TypeVar, get_args

from probe.errors import InputError, ProbeError
from probe.locks import loading
from probe.locks.pins import Lock
from probe.locks.tighter import FailOn
from probe.model.facts import Target
from probe.model.results import Failure
from probe.python.index import Statement
from probe.read.workspace import Workspace, open_workspace
from probe.settings import Settings
from probe.usage import options as scan_options
from probe.usage import sources, upgrades
from probe.usage.cycles.callgraph import CallGraph, CallSite
from probe.usage.cycles.finding import CycleFinder
from probe.usage.cycles.model_calls import is_one_request
from probe.usage.options import ScanOptions
from probe.usage.paths import shown, some
from probe.usage.project.calls import Invocation
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.files import ProjectFile
from probe.usage.project.layout import Project
from probe.usage.project.values import At
from probe.usage.project_locks import ProjectLocks
from probe.usage.remarks import Remarker
from probe.usage.results import LimitChange, LimitSite, ModelCycle, Scan, Unscanned
from probe.usage.sites import nesting, watched
from probe.usage.sites.finding import SiteFinder
from probe.usage.sites.graphs import Graphs
from probe.usage.sites.limits import Limit, LimitReader
from probe.usage.sites.routes import FoundSite

File = str | os.PathLike[str]
T = TypeVar("T")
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
        result = _Scanner(space, project, found.wanted, options, new).run(old, fail_on)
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


class _Scanner:
    def __init__(
        self,
        space: Workspace,
        project: Project,
        wanted: Sequence[str],
        options: ScanOptions,
        lock: Lock | None,
    ) -> None:
        self._project = project
        self._wanted = {each: project.files[each] for each in wanted if each in project.files}
        self._targets = watched.targets(space.settings)
        self._notes: dict[str, None] = {}
        self._errors: dict[Failure, None] = {}
        self._reader = Evaluator(project, _config_files(self._targets))
        self._finder, self._graphs = (
            SiteFinder(self._reader, self._targets.values()),
            Graphs(self._reader),
        )
        self._calls = CallGraph(self._reader, self._finder.is_run)
        self._limits = LimitReader(self._graphs, space, self._targets, options.max_calls)
        self._remarker = Remarker(options, self._notes.setdefault)
        self._locks = ProjectLocks(lock, self._notes.setdefault)
        self._cycle_finder = CycleFinder(self._calls, self._cost)
        self._run_calls: dict[ast.Call, int | None] = {}

    def run(self, old: Lock | None, fail_on: FailOn) -> Scan:
        wanted = self._wanted.values()
        read = sum(code.is_readable for code in wanted)
        found = self._find_sites()
        sites, changes = self._sites(found, old, fail_on)
        cycles = [each for file in wanted for each in self._guarded(file, self._cycles)]
        self._note_unread()
        return Scan(
            files=read,
            sites=tuple(sorted(sites, key=lambda each: (each.file, each.line))),
            cycles=tuple(sorted(cycles, key=lambda each: (each.file, each.line, each.kind))),
            changes=tuple(sorted(changes, key=lambda each: (each.file, each.line))),
            skipped=tuple(Unscanned(shown(e.path), why) for e in wanted for why in e.problems),
            against=old.name if old else None,
            errors=tuple(self._errors),
            notes=(*self._limits.notes, *self._notes),
        )

    def _guarded(self, file: ProjectFile, analyse: Callable[[ProjectFile], Iterable[T]]) -> list[T]:
        """A file that exhausts the analysis is listed, and the rest are still scanned."""
        try:
            return list(analyse(file))
        except (RecursionError, MemoryError) as error:
            is_deep = isinstance(error, RecursionError)
            why = f"{'is nested too deeply' if is_deep else 'takes too much memory'} to analyse"
            file.problems += [why] if why not in file.problems else []
            return []

    def _invocations(self, statements: Iterable[Statement]) -> Iterator[list[Invocation]]:
        for statement in statements:
            for site in self._calls.sites(statement).values():
                yield self._reader.calls.deferred(site.node, At(statement)) or site.invocations

    def _find_sites(self) -> list[FoundSite]:
        def in_file(file: ProjectFile) -> Iterator[list[Invocation]]:
            return self._invocations(e for scope in file.scope.nested() for e in scope.statements)

        calls = [each for file in self._wanted.values() for each in self._guarded(file, in_file)]
        found = self._finder.sites(calls)
        # A run elsewhere may pass a limit to an object that is made here, or lie around a run.
        if methods := {name for each in found for name in each.use.run_by}:
            others = (e for name in sorted(methods) for e in self._project.search(name))
            more = dict.fromkeys(e for e in others if e.scope.file.path not in self._wanted)
            found = self._finder.sites([*calls, *self._invocations(more)]) if more else found
        nesting.link(self._graphs, self._calls, found)
        return found

    def _note_unread(self) -> None:
        others = (code for path, code in self._project.files.items() if path not in self._wanted)
        if unread := [shown(code.path) for code in others if code.problems]:
            self._notes[f"calls are not followed into what cannot be read: {some(unread)}"] = None

    def _sites(
        self, found: list[FoundSite], old: Lock | None, fail_on: FailOn
    ) -> tuple[list[LimitSite], list[LimitChange]]:
        sites: list[LimitSite] = []
        changes: list[LimitChange] = []
        for site in found:
            if site.statement.scope.file.path not in self._wanted:
                continue
            limits = self._limits_of(site)
            sites += (self._remarker.site(site, each) for each in limits)
            runs = [each.run.call.node for each in site.routes if each.run and each.run.call]
            self._run_calls |= dict.fromkeys(
                [site.call, *runs], limits[0].calls if len(limits) == 1 else None
            )
            if old:
                changes += self._changes(site, old, limits, fail_on)
        return sites, changes

    def _limits_of(self, site: FoundSite, lock: Lock | None = None) -> list[Limit]:
        try:
            lock = lock or self._locks.of(site.statement.scope.file.path)
            return self._limits.limits(site, lock)
        except ProbeError as error:
            self._errors[Failure(site.target.name, str(error))] = None
            reason = f"the default of {site.target.name} could not be read: {error}"
            return [Limit(version="", bound="unknown", reason=reason, rule="unknown-limit")]

    def _changes(
        self, site: FoundSite, old: Lock, limits: list[Limit], fail_on: FailOn
    ) -> list[LimitChange]:
        name = site.target.name
        if not any(map(old.of, (name, *site.target.umbrellas))):
            self._notes[f"{name} is not in {old.name}, so its limits are new, not changed"] = None
            return []
        before = self._limits_of(site, old)
        if not all(each.is_locked for each in (*before, *limits)):
            why = f"{name} has no exact version in one of the two locks, so it cannot be compared"
            self._errors[Failure(name, why)] = None
            return []
        return upgrades.changes(site, before, limits, fail_on)

    def _cost(self, site: CallSite) -> int | None:
        return self._run_calls.get(site.node, 1 if is_one_request(site.node, site.names) else None)

    def _cycles(self, file: ProjectFile) -> Iterator[ModelCycle]:
        return map(self._remarker.cycle, self._cycle_finder.cycles(file))


def _config_files(targets: dict[str, Target]) -> dict[str, tuple[str, str]]:
    uses = (fact.use for target in targets.values() for fact in target.facts if fact.use)
    files = (use.config_file for use in uses if use.config_file)
    return {each.attribute: (each.decorator, each.default) for each in files}
