"""Reading the releases that a history lacks, to show it, store it or explain a diff."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from packaging.version import Version

from probe import limits
from probe.api.selection import choose
from probe.api.settings import Settings, load_targets, open_reader, open_store
from probe.errors import FetchError, InputError, ProbeError, unknown
from probe.fetch.versions import finals
from probe.model.facts import Fact, Target
from probe.model.history import FactHistory
from probe.model.readings import PackageReading
from probe.model.releases import Release
from probe.model.results import Change, Failure, Timeline
from probe.model.snapshots import Snapshot
from probe.track import between, histories
from probe.track.history import History
from probe.track.snapshots import Store

if TYPE_CHECKING:
    from probe.read.reader import Reader

_Work = list[tuple[Release, Sequence[Fact]]]
_FAILURES_NAMED = 5


def history(
    name: str, fact: str | None = None, *, rebuild: bool = False, settings: Settings | None = None
) -> Timeline:
    """Each value's span of releases: the stored history, and any release that it lacks."""
    settings = settings or Settings()
    target = _narrow(settings, name, fact)
    known = _stored(open_store(settings), target)
    errors = []
    with open_reader(settings) as reader:
        try:
            releases = _offered(reader, target)
        except FetchError as error:
            if settings.offline and known.releases and not rebuild:
                reader.warn(f"{target.name}: the stored history ends at {max(known.releases)}")
            else:
                errors.append(Failure(target.name, str(error)))
        else:
            known.list_releases(releases, current=not settings.offline)
            work = _lacking(known, releases, target.facts, rebuild)
            errors += _read(reader, work, known.record, fresh=rebuild)
    if not (known.releases or errors):
        start = f" from {target.history_from} on" if target.history_from else ""
        errors.append(Failure(target.name, f"there is no final release with a wheel{start}"))
    facts = [
        FactHistory(id=each.id, spans=tuple(known.spans(each.id)), meaning=each.meaning)
        for each in (target.facts if known.releases else ())
    ]
    return Timeline(package=target.name, facts=tuple(facts), errors=tuple(errors))


def extend(
    reader: "Reader", store: Store, target: Target, *, rebuild: bool
) -> tuple[bool, list[Failure]]:
    """Bring a stored history up to date. Says whether the file changed, and what failed."""
    releases = _offered(reader, target)
    work = _lacking(_stored(store, target), releases, target.facts, rebuild)
    done: list[PackageReading] = []
    try:
        errors = _read(reader, work, done.append, fresh=rebuild)
    finally:
        # Also on Ctrl-C. Loaded again, as another run may have written in the meantime.
        with store.locked():
            known = _stored(store, target)
            known.list_releases(releases, current=not reader.index.offline)
            for package in tuple(done):
                known.record(package, keep_good=True)
            changed = histories.save(store, known)
    if unresolved := sum(each.status == "unresolved" for one in done for each in one.facts):
        reader.warn(f"{target.name}: unresolved in its history: {unresolved} of the new readings")
    return changed, errors


def traced(
    reader: "Reader",
    settings: Settings,
    target: Target,
    sides: tuple[Snapshot | PackageReading, PackageReading],
    changes: list[Change],
) -> list[Change]:
    """The changes, with what the releases between the sides tell. A failure is only a warning."""
    old, new = sides
    starts = between.starts(old, new)
    if not starts:
        return changes
    low, high = min(map(Version, starts.values())), Version(new.version)
    offered = finals(reader.index.releases(target.name))
    releases = [each for each in offered if low < Version(each.version) < high]
    if not releases and all(change.kind == "moved" for change in changes):
        return changes
    known = _stored_or_empty(reader, settings, target)
    known.list_releases(releases, current=False)
    known.record(new)
    work = _lacking(known, releases, [each for each in target.facts if each.id in starts], False)
    unkept = sum(not _is_kept(target, release) for release, _ in work)
    if unkept > limits.RELEASES_BETWEEN:
        reader.warn(
            f"{target.name}: the {unkept} releases between {low} and {high} were not read; "
            f"`probe history {target.name}` shows them"
        )
        return changes
    for failure in _read(reader, work, known.record):
        reader.warn(f"{target.name}: a release in between was not read: {failure.message}")
    for fact_id, start in starts.items():
        for span in known.spans(fact_id, after=start, upto=new.version):
            if span.status == "unresolved":
                reader.warn(f"{target.name}: {fact_id} is not known in {span.first} to {span.last}")
    return between.trace(changes, old, new, known)


def _narrow(settings: Settings, name: str, fact_id: str | None) -> Target:
    (choice,) = choose(load_targets(settings), [name])
    target = choice.target
    if choice.version:
        raise InputError(f"a history covers every release: write {target.name}, with no version")
    if fact_id is None:
        return target
    facts = [each for each in target.facts if each.id == fact_id] or [
        each for each in target.facts if each.id.casefold() == fact_id.casefold()
    ]
    if not facts:
        raise InputError(unknown("fact", fact_id, [each.id for each in target.facts]))
    return replace(target, facts=tuple(facts))


def _stored(store: Store | None, target: Target) -> History:
    known = History(target.name)
    if store and target.history_from:
        known = histories.load(store, target.name)
        known.start_at(target.history_from)
    known.define(target.facts)
    return known


def _stored_or_empty(reader: "Reader", settings: Settings, target: Target) -> History:
    try:
        return _stored(open_store(settings) if target.history_from else None, target)
    except ProbeError as error:
        reader.warn(str(error))
        return _stored(None, target)


def _is_kept(target: Target, release: Release) -> bool:
    first = target.history_from
    return first is not None and Version(release.version) >= Version(first)


def _offered(reader: "Reader", target: Target) -> list[Release]:
    releases = finals(reader.index.releases(target.name))
    return [each for each in releases if not target.history_from or _is_kept(target, each)]


def _lacking(
    known: History, releases: list[Release], facts: Sequence[Fact], rebuild: bool
) -> _Work:
    work = [(each, facts if rebuild else known.lacks(each.version, facts)) for each in releases]
    return [(release, lacking) for release, lacking in work if lacking]


def _read(
    reader: "Reader", work: _Work, keep: Callable[[PackageReading], None], *, fresh: bool = False
) -> list[Failure]:
    """Hands each reading to `keep` as it arrives, so that an interruption loses none."""
    if not work:
        return []
    package = work[0][0].package
    _, failures = reader.each(
        work,
        lambda item: keep(reader.read(*item, fresh=fresh)),
        name=lambda item: item[0].version,
        label=f"History of {package}",
    )
    messages = [f"{each.package}: {each.message}" for each in failures[:_FAILURES_NAMED]]
    if rest := failures[_FAILURES_NAMED:]:
        messages.append(f"{len(rest)} more could not be read, up to {rest[-1].package}")
    return [Failure(package, message) for message in messages]
