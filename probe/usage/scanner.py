"""One reading of a project: its sites, cycles and entries."""

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

from probe.errors import ProbeError
from probe.locks.pins import Lock
from probe.locks.tighter import FailOn
from probe.model.facts import Target
from probe.model.results import Failure
from probe.python.index import Statement
from probe.read.workspace import Workspace
from probe.usage import upgrades
from probe.usage.calls.graph import CallGraph, CallSite
from probe.usage.calls.model_calls import is_one_request
from probe.usage.cycles.finding import CycleFinder
from probe.usage.listing import Listing
from probe.usage.options import MAX_CALLS, ScanOptions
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

T = TypeVar("T")


class Scanner:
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
        self._calls = CallGraph(self._reader, self._finder, options)
        self._limits = LimitReader(
            self._graphs, space, self._targets, options.max_calls or MAX_CALLS
        )
        self._remarker = Remarker(options, self._notes.setdefault)
        self._listing = Listing(self._calls)
        self._locks = ProjectLocks(lock, self._notes.setdefault)
        self._cycle_finder = CycleFinder(self._calls, self._cost)
        self._run_calls: dict[ast.Call, int | None] = {}

    def run(self, old: Lock | None, fail_on: FailOn) -> Scan:
        wanted = self._wanted.values()
        read = sum(code.is_readable for code in wanted)
        found = self._find_sites()
        sites, changes = self._sites(found, old, fail_on)
        cycles = [each for file in wanted for each in self._guarded(file, self._cycles)]
        calls = [each for file in wanted for each in self._guarded(file, self._listing.model_calls)]
        sites += (self._remarker.decided(*each) for each in self._listing.unwatched(wanted))
        self._note_unread()
        return Scan(
            files=read,
            sites=tuple(sorted(sites, key=lambda each: (each.file, each.line))),
            cycles=tuple(sorted(cycles, key=lambda each: (each.file, each.line, each.kind))),
            model_calls=tuple(calls),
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
