"""One reading of a project: its sites, cycles and entries."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from probe.errors import InputError, ProbeError
from probe.locks.pins import Lock
from probe.locks.tighter import FailOn
from probe.model.facts import Target
from probe.model.results import Failure
from probe.python.index import Statement
from probe.read.workspace import Workspace
from probe.usage import upgrades
from probe.usage.calls.graph import CallGraph
from probe.usage.ceilings import framework_cycles
from probe.usage.ceilings.context import Context
from probe.usage.ceilings.entries import EntryFinder, FoundEntry
from probe.usage.ceilings.framework_cycles import GraphUse
from probe.usage.ceilings.runs import Runs
from probe.usage.ceilings.weighing import weighed
from probe.usage.cycles.finding import CycleFinder
from probe.usage.listing import Listing
from probe.usage.options import MAX_CALLS, ScanOptions
from probe.usage.paths import shown
from probe.usage.project.calls import Invocation
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.files import ProjectFile, file_of
from probe.usage.project.layout import Project
from probe.usage.project.values import At
from probe.usage.project_locks import ProjectLocks
from probe.usage.remarks import Remarker
from probe.usage.results import Entry, Judged, LimitChange, LimitSite, ModelCycle, Scan, Unscanned
from probe.usage.sites import nesting, served, watched
from probe.usage.sites.finding import SiteFinder
from probe.usage.sites.limits import Limit, LimitReader
from probe.usage.sites.routes import FoundSite

T = TypeVar("T")
J = TypeVar("J", bound=Judged)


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
        self._finder = SiteFinder(self._reader, self._targets.values())
        self._calls = CallGraph(self._reader, self._finder, options)
        self._limits = LimitReader(self._reader, space, self._targets)
        self._remarker = Remarker(options, self._notes.setdefault)
        self._listing = Listing(self._calls)
        self._locks = ProjectLocks(lock, self._notes.setdefault)
        self._cycle_finder = CycleFinder(
            self._calls, lambda site: self._finder.shares_budget(site.invocations)
        )
        self._runs = Runs(
            self._calls, self._cycle_finder, self._finder, self._limits, self._lock_of
        )
        self._options = options

    def run(self, old: Lock | None, fail_on: FailOn) -> Scan:
        wanted = self._wanted.values()
        read = sum(code.is_readable for code in wanted)
        by_server = [*self._served()]
        found, made = self._find_sites([site for _, site in by_server])
        limits = {site: self._weighed(site) for site in found if self._bears_on_report(site)}
        sites, uses = self._sites(limits)
        changes = [
            change
            for site, own in limits.items()
            if old and self._is_listed(site)
            for change in self._changes(site, old, own, fail_on)
        ]
        cycles = [each for file in wanted for each in self._guarded(file, self._cycles)]
        cycles += self._framework_cycles(
            found, [*uses, *(GraphUse(e, is_test=self._is_test(e)) for e in made)]
        )
        entries = self._entries(by_server)
        calls = [each for file in wanted for each in self._guarded(file, self._listing.model_calls)]
        sites += (self._remarker.decided(*each) for each in self._listing.unwatched(wanted))
        return Scan(
            files=read,
            entries=self._marked(entries),
            sites=self._marked(sites),
            cycles=self._marked(sorted(cycles, key=lambda each: each.kind)),
            model_calls=tuple(calls),
            changes=tuple(changes),
            skipped=tuple(Unscanned(shown(e.path), why) for e in wanted for why in e.problems),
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

    def _is_wanted(self, statement: Statement) -> bool:
        return statement.scope.file.path in self._wanted

    def _is_listed(self, site: FoundSite) -> bool:
        """A flow's limit is told with its cycle, at its class."""
        return self._is_wanted(site.statement) and not site.use.flow

    def _bears_on_report(self, site: FoundSite) -> bool:
        """A run in another file decides what ends a graph that is made in this one."""
        made = (each.made.call for each in site.routes if each.made and site.is_of_graph)
        classes = (each.heir.scope.body[0] for each in site.routes if each.heir)
        places = (site.statement, *(each.at.statement for each in made if each), *classes)
        return any(map(self._is_wanted, places))

    def _served(self) -> Iterator[tuple[str, FoundSite]]:
        for use, manifest in served.manifests(self._wanted.values(), self._finder.uses):
            try:
                yield from served.sites(self._reader, self._finder, use, manifest)
            except InputError as error:
                self._errors[Failure(None, str(error))] = None

    def _find_sites(self, by_server: list[FoundSite]) -> tuple[list[FoundSite], list[FoundSite]]:
        """And the calls that make graphs."""

        def in_file(file: ProjectFile) -> Iterator[list[Invocation]]:
            return self._invocations(e for scope in file.scope.nested() for e in scope.statements)

        calls = [each for file in self._wanted.values() for each in self._guarded(file, in_file)]
        found, graphs = self._finder.sites(calls), self._finder.graphs(calls)
        # A run elsewhere may pass a limit to an object that is made here, or lie around a run.
        if methods := {name for each in (*found, *graphs) for name in each.use.run_by}:
            others = (e for name in sorted(methods) for e in self._project.search(name))
            more = dict.fromkeys(each for each in others if not self._is_wanted(each))
            found = self._finder.sites([*calls, *self._invocations(more)]) if more else found
        found += by_server
        nesting.link(self._finder.holder, self._calls, found)
        return found, graphs

    def _marked(self, found: Iterable[J]) -> tuple[J, ...]:
        tests = {shown(file.path) for file in self._project.tests}
        return tuple(replace(each, in_test=each.file in tests) for each in found)

    def _sites(
        self, limits: dict[FoundSite, list[Limit]]
    ) -> tuple[list[LimitSite], list[GraphUse]]:
        sites: list[LimitSite] = []
        uses: list[GraphUse] = []
        for site, limit in ((site, each) for site, own in limits.items() for each in own):
            remark = self._remarker.site(site, limit)
            sites += [remark] * self._is_listed(site)
            uses.append(GraphUse(site, limit, bool(remark.ignored), self._is_test(site)))
        return sites, uses

    def _is_test(self, site: FoundSite) -> bool:
        return site.statement.scope.file in self._project.tests

    def _weighed(self, site: FoundSite) -> list[Limit]:
        most = self._options.max_calls or MAX_CALLS
        found = (weighed(self._runs, site, each, most) for each in self._limits_of(site))
        return self._guarded(file_of(site.statement), lambda _: found)

    def _lock_of(self, site: FoundSite) -> Lock | None:
        return self._locks.of(site.statement.scope.file.path)

    def _limits_of(self, site: FoundSite, lock: Lock | None = None) -> list[Limit]:
        try:
            return self._limits.limits(site, lock or self._lock_of(site))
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

    def _cycles(self, file: ProjectFile) -> Iterator[ModelCycle]:
        for cycle in self._cycle_finder.cycles(file):
            is_counted = cycle.judgement.verdict == "covered" and cycle.judgement.passes
            # A loop in a recursion would be charged with every level, and its own among them.
            scope = cycle.statement.scope
            is_inner = scope.is_function and self._cycle_finder.recursion(scope)
            is_counted = is_counted and not is_inner
            calls = self._runs.costs.cycle_cost(cycle.statement).number if is_counted else None
            yield self._remarker.cycle(replace(cycle, calls=calls or None))

    def _framework_cycles(
        self, sites: list[FoundSite], uses: list[GraphUse]
    ) -> Iterator[ModelCycle]:
        graphs = framework_cycles.graphs(self._runs.graphs, self._cycle_finder, uses)
        delegations = framework_cycles.delegations(self._finder, self._calls, sites)
        found = (each for each in (*graphs, *delegations) if self._is_wanted(each.statement))
        return map(self._remarker.cycle, found)

    def _entries(self, by_server: list[tuple[str, FoundSite]]) -> list[Entry]:
        wanted = self._wanted.values()
        finder = EntryFinder(self._calls, self._cycle_finder, self._runs.costs, wanted)
        scopes = {file: self._guarded(file, finder.read) for file in wanted}
        found: list[FoundEntry] = []
        for name, site in by_server:
            for route in site.routes:
                held = self._finder.holder.functions(site.use, route)
                finder.note_calls(site.statement.scope, held)
            if self._is_wanted(site.statement):
                cost = self._runs.of_site(site, Context())
                found.append(FoundEntry(site.statement, site.call.lineno, name, cost))
        for file in wanted:
            found += self._guarded(file, lambda own: finder.among(scopes[own]))
        reported = ((e.reported(explain=self._options.explain), e.statement) for e in found)
        return [self._remarker.entry(*each) for each in reported]


def _config_files(targets: dict[str, Target]) -> dict[str, tuple[str, str]]:
    uses = (fact.use for target in targets.values() for fact in target.facts if fact.use)
    files = (use.config_file for use in uses if use.config_file)
    return {each.attribute: (each.decorator, each.default) for each in files}
