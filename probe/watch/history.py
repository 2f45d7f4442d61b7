"""`history`: reading the releases that a history lacks, to show it or to store it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from packaging.version import Version

from probe.catalog import load_targets
from probe.errors import FetchError, InputError
from probe.fetch.versions import finals
from probe.model.facts import Fact, Target
from probe.model.readings import PackageReading
from probe.model.releases import Release
from probe.model.results import Failure
from probe.read.selection import choose, find_fact
from probe.read.workspace import Workspace, open_workspace
from probe.settings import Settings
from probe.store.folder import Store, open_store
from probe.watch import history_file
from probe.watch.answers import History
from probe.watch.results import Timeline
from probe.watch.spans import FactHistory

_Work = list[tuple[Release, Sequence[Fact]]]
_FAILURES_NAMED = 5


def history(
    name: str, fact: str | None = None, *, rebuild: bool = False, settings: Settings | None = None
) -> Timeline:
    """Each value's span of releases: the stored history, and any release that it lacks."""
    settings = settings or Settings()
    target = _narrow(settings, name, fact)
    known = stored_history(open_store(settings), target)
    errors = []
    with open_workspace(settings) as space:
        try:
            releases = _offered(space, target)
        except FetchError as error:
            if settings.offline and known.releases and not rebuild:
                space.listener.warn(
                    f"{target.name}: the stored history ends at {max(known.releases)}"
                )
            else:
                errors.append(Failure(target.name, str(error)))
        else:
            known.list_releases(releases, current=not settings.offline)
            work = lacking_work(known, releases, target.facts, rebuild)
            errors += read_releases(space, work, known.record, fresh=rebuild)
    if not (known.releases or errors):
        start = f" from {target.history_from} on" if target.history_from else ""
        errors.append(Failure(target.name, f"there is no final release with a wheel{start}"))
    facts = [
        FactHistory(id=each.id, spans=tuple(known.spans(each.id)), meaning=each.meaning)
        for each in (target.facts if known.releases else ())
    ]
    return Timeline(package=target.name, facts=tuple(facts), errors=tuple(errors))


def extend(
    space: Workspace, store: Store, target: Target, *, rebuild: bool
) -> tuple[bool, list[Failure]]:
    """Bring a stored history up to date. Says whether the file changed, and what failed."""
    releases = _offered(space, target)
    work = lacking_work(stored_history(store, target), releases, target.facts, rebuild)
    done: list[PackageReading] = []
    try:
        errors = read_releases(space, work, done.append, fresh=rebuild)
    finally:
        # Also on Ctrl-C. Loaded again, as another run may have written in the meantime.
        with store.locked():
            known = stored_history(store, target)
            known.list_releases(releases, current=not space.index.offline)
            for package in tuple(done):
                known.record(package, keep_good=True)
            changed = history_file.save(store, known)
    if unresolved := sum(each.status == "unresolved" for one in done for each in one.facts):
        space.listener.warn(
            f"{target.name}: unresolved in its history: {unresolved} of the new readings"
        )
    return changed, errors


def _narrow(settings: Settings, name: str, fact_id: str | None) -> Target:
    (choice,) = choose(load_targets(settings), [name])
    target = choice.target
    if choice.version:
        raise InputError(f"a history covers every release: write {target.name}, with no version")
    if fact_id is None:
        return target
    return replace(target, facts=(find_fact(target, fact_id),))


def stored_history(store: Store | None, target: Target) -> History:
    known = History(target.name)
    if store and target.history_from:
        known = history_file.load(store, target.name)
        known.start_at(target.history_from)
    known.define(target.facts)
    return known


def is_kept(target: Target, release: Release) -> bool:
    first = target.history_from
    return first is not None and Version(release.version) >= Version(first)


def _offered(space: Workspace, target: Target) -> list[Release]:
    releases = finals(space.index.releases(target.name))
    return [each for each in releases if not target.history_from or is_kept(target, each)]


def lacking_work(
    known: History, releases: list[Release], facts: Sequence[Fact], rebuild: bool
) -> _Work:
    work = [(each, facts if rebuild else known.lacks(each.version, facts)) for each in releases]
    return [(release, lacking) for release, lacking in work if lacking]


def read_releases(
    space: Workspace, work: _Work, keep: Callable[[PackageReading], None], *, fresh: bool = False
) -> list[Failure]:
    """Hands each reading to `keep` as it arrives, so that an interruption loses none."""
    if not work:
        return []
    package = work[0][0].package
    _, failures = space.each(
        [(*work[position], lane) for position, lane in space.pool.schedule(len(work))],
        lambda item: keep(space.reader.read(item[0], item[1], fresh=fresh, lane=item[2])),
        name=lambda item: item[0].version,
        label=f"History of {package}",
    )
    failures.sort(key=lambda failure: Version(str(failure.package)))
    messages = [f"{each.package}: {each.message}" for each in failures[:_FAILURES_NAMED]]
    if rest := failures[_FAILURES_NAMED:]:
        messages.append(f"{len(rest)} more could not be read, up to {rest[-1].package}")
    return [Failure(package, message) for message in messages]
