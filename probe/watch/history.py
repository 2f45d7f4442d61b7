"""`history`: reading the releases that a history lacks, to show it or to store it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from packaging.version import Version

from probe.catalog import nameable_targets
from probe.errors import FetchError, InputError, ProbeError
from probe.fetch.versions import finals
from probe.model.facts import Fact, Target
from probe.model.releases import Release
from probe.model.results import Failure
from probe.read.lag import LagError
from probe.read.selection import choose, find_fact
from probe.read.workspace import Workspace, open_workspace
from probe.settings import Settings
from probe.store.folder import Store, open_store
from probe.watch import history_file
from probe.watch.answers import History, Runs
from probe.watch.fact_history import fact_history
from probe.watch.rereading import Rereader
from probe.watch.results import Timeline

_Work = list[tuple[Release, Sequence[Fact]]]
_Keep = Callable[[str, dict[str, Runs]], None]
_FAILURES_NAMED = 5


def history(
    name: str, fact: str | None = None, *, rebuild: bool = False, settings: Settings | None = None
) -> Timeline:
    """Each value's span of releases: the stored history, and any release that it lacks."""
    settings = settings or Settings()
    (choice,) = choose(nameable_targets(settings), [name])
    target = choice.target
    if choice.version:
        raise InputError(f"a history covers every release: write {target.name}, with no version")
    facts = target.facts if fact is None else (find_fact(target, fact),)
    with open_workspace(settings) as space:
        return replace(timeline(space, target, facts, rebuild=rebuild), notes=space.notes)


def timeline(
    space: Workspace,
    target: Target,
    facts: Sequence[Fact],
    *,
    rebuild: bool = False,
    most: int | None = None,
) -> Timeline:
    """With `most`, only that many of the lacking releases are read: the newest."""
    space = space.stored_with(target)
    name, known = target.name, stored_history(open_store(space.settings), target)
    try:
        errors = _complete(space, known, facts, rebuild, most)
    except (FetchError, LagError) as error:
        errors = [Failure(name, str(error))]
        if space.index.offline and known.shown and not rebuild and isinstance(error, FetchError):
            errors = []
            space.note(name, f"the stored history ends at {known.shown[-1].version}")
    if not (known.shown or errors):
        start = f" from {target.history_from} on" if target.history_from else ""
        errors.append(Failure(name, f"there is no final release with a wheel{start}"))
    histories = tuple(
        fact_history(space.settings, target, each, known) for each in (facts if known.shown else ())
    )
    return Timeline(
        package=name, facts=histories, unread_before=known.unread_before, errors=tuple(errors)
    )


def _complete(
    space: Workspace, known: History, facts: Sequence[Fact], rebuild: bool, most: int | None
) -> list[Failure]:
    releases = finals(space.index.releases(known.package))
    if current := _current(releases):
        space.lag.check(current)
    known.list_releases(releases, current=not space.index.offline)
    work = lacking_work(known, releases, facts, rebuild)
    if most is not None and len(work) > most:
        left_out = {release.version for release, _ in work[: len(work) - most]}
        work = work[len(work) - most :]
        kept = (Version(each.version) for each in known.shown if each.version not in left_out)
        known.start = next(kept, known.start)
    errors = read_releases(space, known, work, known.record, fresh=rebuild)
    try:
        if current and known.lacks(current.version, facts) != list(facts):
            space.lag.check(current, space.reader.read(current, facts).facts)
            known.record(current.version, Rereader(space, known, current).catch_up(facts))
    except ProbeError as error:
        if not (space.index.offline and isinstance(error, FetchError)):
            return [*errors, Failure(known.package, str(error))]
        space.note(known.package, f"a change that a dependency brought may be missing: {error}")
    return errors


def extend(
    space: Workspace, store: Store, target: Target, *, rebuild: bool, prune: bool
) -> tuple[bool, list[Failure]]:
    """Bring a stored history up to date. Says whether the file changed, and what failed."""
    releases = finals(space.index.releases(target.name))
    known = stored_history(store, target)
    done: list[tuple[str, dict[str, Runs]]] = []

    def keep(version: str, found: dict[str, Runs]) -> None:
        done.append((version, found))
        known.record(version, found, keep_good=True)

    known.list_releases(releases, current=False)
    try:
        work = lacking_work(known, releases, target.facts, rebuild)
        errors = read_releases(space, known, work, keep, fresh=rebuild)
        current = _current(releases)
        if current and (found := Rereader(space, known, current).catch_up(target.facts)):
            keep(current.version, found)
    finally:
        # Also on Ctrl-C. Loaded again, as another run may have written in the meantime.
        with store.locked():
            latest = stored_history(store, target)
            latest.list_releases(releases, current=not space.index.offline)
            for version, found in tuple(done):
                latest.record(version, found, keep_good=True)
            if prune:
                latest.prune()
            changed = history_file.save(store, latest)
    new = [runs[-1] for _, found in done for runs in found.values()]
    if unresolved := sum(run.status == "unresolved" for run in new):
        space.note(target.name, f"unresolved in its history: {unresolved} of the new readings")
    return changed, errors


def stored_history(store: Store | None, target: Target) -> History:
    known = history_file.load(store, target.name) if store else History(target.name)
    known.start_at(target.history_from)
    known.define(target.facts)
    return known


def _current(releases: Sequence[Release]) -> Release | None:
    return next((each for each in reversed(releases) if not each.yanked), None)


def is_kept(target: Target, release: Release) -> bool:
    first = target.history_from
    return first is not None and Version(release.version) >= Version(first)


def lacking_work(
    known: History, releases: list[Release], facts: Sequence[Fact], rebuild: bool
) -> _Work:
    shown = [each for each in releases if not known.start or Version(each.version) >= known.start]
    work = [(each, facts if rebuild else known.to_read(each.version, facts)) for each in shown]
    return [(release, lacking) for release, lacking in work if lacking]


def read_releases(
    space: Workspace, known: History, work: _Work, keep: _Keep, *, fresh: bool = False
) -> list[Failure]:
    """Hands each reading to `keep` as it arrives, so that an interruption loses none."""
    if not work:
        return []

    def read(item: tuple[Release, Sequence[Fact], int | None]) -> None:
        release, facts, lane = item
        keep(release.version, Rereader(space, known, release, fresh=fresh, lane=lane).read(facts))

    package = work[0][0].package
    _, failures = space.each(
        [(*work[position], lane) for position, lane in space.pool.schedule(len(work))],
        read,
        name=lambda item: item[0].version,
        label=f"History of {package}",
    )
    failures.sort(key=lambda failure: Version(str(failure.package)))
    messages = [f"{each.package}: {each.message}" for each in failures[:_FAILURES_NAMED]]
    if rest := failures[_FAILURES_NAMED:]:
        messages.append(f"{len(rest)} more could not be read, up to {rest[-1].package}")
    return [Failure(package, message) for message in messages]
