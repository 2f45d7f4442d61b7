"""One package's answers, release by release, and the questions that they settle."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby, zip_longest

from packaging.version import Version

from probe.model.encoding import plain
from probe.model.facts import Fact
from probe.model.readings import Answer, Reading
from probe.model.releases import Release
from probe.watch.spans import Borrowed, Listed, Run, Since, ValueSpan, held_since

Runs = tuple[Run, ...]
"""One release's first reading, and those that its dependencies brought later."""
_Row = tuple[Listed, Run]
_UNREAD = Run(first="", last="", status="unresolved", reason="not read")


def definition(fact: Fact) -> str:
    """A hash of what decides a fact's readings, and of nothing that only describes them.

    Users' histories hold it, so the locators' classes and fields must keep their names.
    """
    parts = [type(fact.locator).__name__, plain(fact.locator), plain(fact.fallback)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def predecessor(
    stored: Sequence[tuple[str, str | None]], fact_id: str, definitions: Mapping[str, str]
) -> int | None:
    """Which of the stored ids and definitions a watched fact carries on.

    One with its definition, or else one with its id that no other fact now defines.
    """
    own = definitions.get(fact_id)
    others = set(definitions.values()) - {own}
    alike = [at for at, (_, defined) in enumerate(stored) if own and defined == own]
    named = [at for at, each in enumerate(stored) if each[0] == fact_id and each[1] not in others]
    return next(iter([at for at in alike if at in named] or alike or named), None)


@dataclass(frozen=True)
class Series:
    """One fact's readings. The key names their release, so `first` and `last` are blank."""

    id: str
    definition: str
    runs: dict[Version, Runs] = field(default_factory=dict)

    def taken_by(self, fact: Fact) -> "Series":
        """A copy in which what another definition read is marked, until it is read again."""
        new = definition(fact)

        def marked(run: Run) -> Run:
            source = run.definition or self.definition
            return replace(run, definition=None if source == new else source)

        if new == self.definition:
            return Series(fact.id, new, dict(self.runs))
        return Series(
            fact.id, new, {key: tuple(map(marked, each)) for key, each in self.runs.items()}
        )


class History:
    """A release that is listed but was not read is a gap: no answer is claimed across it.

    Any release may leave the index, so only `prune` drops a reading. The facts that are not
    watched and the releases before `start` are merely not shown.
    """

    def __init__(self, package: str) -> None:
        self.package = package
        self.releases: dict[Version, Listed] = {}
        self.has_earlier: bool | None = None
        """Whether there are releases before those listed. None when that is not known."""
        self.start: Version | None = None
        self.facts: dict[str, Series] = {}
        self.retired: list[Series] = []

    @property
    def shown(self) -> list[Listed]:
        ordered = sorted(self.releases)
        return [self.releases[each] for each in ordered if not self.start or each >= self.start]

    @property
    def unread_before(self) -> str | None:
        """The first release shown, unless it is known to be the first of all."""
        shown = self.shown
        is_whole = self.has_earlier is False and len(shown) == len(self.releases)
        return shown[0].version if shown and not is_whole else None

    def stored(self, fact_id: str, version: str) -> Runs:
        """A release's readings, under whichever definition."""
        return self.facts[fact_id].runs.get(Version(version), ()) if fact_id in self.facts else ()

    def answer_at(self, fact_id: str, version: str) -> Answer | None:
        """The latest answer in one release, or None when the history lacks it."""
        runs = self._standing(fact_id, Version(version))
        return runs[-1].answer if runs else None

    def since(self, fact_id: str, version: str, answer: Answer) -> Since | None:
        """From when the answer has held up to `version`, or None when that is not known."""
        is_listed = Version(version) in self.releases
        return held_since(self.spans(fact_id, upto=version), answer) if is_listed else None

    def spans(
        self, fact_id: str, *, after: str | None = None, upto: str | None = None
    ) -> list[ValueSpan]:
        """Each answer's releases, in version order. A gap is an unresolved span."""
        low, high = (Version(bound) if bound else None for bound in (after, upto))
        rows = [
            (self.releases[version], run)
            for version in sorted(self.releases)
            if (low is None or version > low) and (high is None or version <= high)
            if self.start is None or version >= self.start
            for run in self._standing(fact_id, version) or (_UNREAD,)
        ]
        # 10, and a None that becomes 10, are one answer. But a span's words must fit all of it.
        groups = groupby(rows, lambda row: (row[1].answer, row[1].value is None, row[1].replaced))
        return [_span(list(group)) for _, group in groups]

    def define(self, facts: Sequence[Fact]) -> None:
        """Give each fact the readings of its definition, or else of its id. Retire the rest."""
        held = [*self.facts.values(), *self.retired]
        keys = [(each.id, each.definition) for each in held]
        definitions = {fact.id: definition(fact) for fact in facts}
        self.facts, taken = {}, []
        for fact in facts:
            at = predecessor(keys, fact.id, definitions)
            taken.append(Series(fact.id, definitions[fact.id]) if at is None else held[at])
            self.facts[fact.id] = taken[-1].taken_by(fact)
        self.retired = [each for each in held if each.runs and each not in taken]

    def start_at(self, first: str | None) -> None:
        self.start = Version(first) if first else None

    def prune(self) -> None:
        """Drop what is not shown."""
        shown = {Version(each.version): each for each in self.shown}
        if len(shown) < len(self.releases):
            self.releases, self.has_earlier = shown, True
        self.retired = []

    def list_releases(self, releases: Iterable[Release], *, current: bool) -> None:
        """Take in an index's list. Only a `current` one can tell what is yanked or gone now."""
        offered = {Version(release.version): release for release in releases}
        first = min(self.releases, default=None)
        # From the first stored one, so that what lies between it and `start` is a visible gap.
        lowest = self.start and min(self.start, first or self.start)
        for version, release in offered.items():
            known = self.releases.get(version)
            if (current or not known) and not (lowest and version < lowest):
                # Mirrors omit upload times or give their own, and must not change the file.
                day = (known.uploaded if known else None) or release.day
                self.releases[version] = Listed(
                    version=release.version, uploaded=day, yanked=release.yanked
                )
        if current:
            for version in self.releases.keys() - offered.keys():
                self.releases[version] = replace(self.releases[version], gone=True)
        if self.releases:
            # Earlier releases stay unread when an index no longer has them.
            had_earlier = bool(self.has_earlier) and min(self.releases) == first
            self.has_earlier = had_earlier or bool(offered and min(offered) < min(self.releases))

    def lacks(self, version: str, facts: Sequence[Fact]) -> list[Fact]:
        stored = [(fact, self.stored(fact.id, version)) for fact in facts]
        return [fact for fact, runs in stored if not runs or runs[0].definition]

    def to_read(self, version: str, facts: Sequence[Fact]) -> list[Fact]:
        """What it lacks, and what has a fingerprint that an earlier probe made."""
        lacking = self.lacks(version, facts)
        return [
            fact
            for fact in facts
            if fact in lacking or any(e.answer.is_outdated for e in self.stored(fact.id, version))
        ]

    def record(self, version: str, found: Mapping[str, Runs], *, keep_good: bool = False) -> None:
        key = Version(version)
        self.releases.setdefault(key, Listed(version=version))
        for fact_id, runs in found.items():
            pairs = zip_longest(self.stored(fact_id, version) if keep_good else (), runs)
            self.facts[fact_id].runs[key] = tuple(_better(old, new) for old, new in pairs)

    def _standing(self, fact_id: str, version: Version) -> Runs:
        runs = self.facts[fact_id].runs.get(version, ()) if fact_id in self.facts else ()
        listed = self.releases.get(version)
        # What an earlier definition read stands only where nothing can be read again.
        return runs if runs and listed and (listed.gone or not runs[0].definition) else ()


def _better(old: Run | None, new: Run | None) -> Run:
    is_loss = not new or (old and old.status != "unresolved" and new.status == "unresolved")
    better = old if is_loss else new
    assert better
    return better


def run_of(reading: Reading) -> Run:
    answer = reading.answer
    return Run(
        first="",
        last="",
        status=answer.status,
        value=answer.value,
        effective=answer.effective,
        replaced=answer.replaced,
        fingerprint=answer.fingerprint,
        origin=reading.origin.package if reading.origin else None,
        reason=reading.reason if reading.status == "unresolved" else None,
    )


def _span(rows: list[_Row]) -> ValueSpan:
    (first, opening), (last, run) = rows[0], rows[-1]
    releases = list(dict.fromkeys(listed for listed, _ in rows))
    outdated = dict.fromkeys(listed.version for listed, each in rows if each.definition)
    origins = []
    for origin, group in groupby(rows, lambda row: row[1].origin):
        if origin:
            versions = [listed.version for listed, _ in group]
            origins.append(Borrowed(origin, versions[0], versions[-1]))
    return ValueSpan(
        first=first.version,
        last=last.version,
        uploaded=opening.uploaded if opening.dependency else first.uploaded,
        dependency=opening.dependency,
        status=run.status,
        value=run.value,
        effective=run.effective,
        replaced=run.replaced,
        fingerprint=run.fingerprint,
        reason=run.reason,
        releases=len(releases),
        yanked=tuple(listed.version for listed in releases if listed.yanked) or None,
        gone=tuple(listed.version for listed in releases if listed.gone) or None,
        outdated=tuple(outdated) or None,
        origins=tuple(origins) or None,
    )
