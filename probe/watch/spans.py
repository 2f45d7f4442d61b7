"""Releases that share an answer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile
from typing import Any, Literal

from packaging.version import Version

from probe.model.facts import Meaning, admits
from probe.model.readings import Answer, Effective, Origin, Reading, Scalar, Status, Value

Aspect = Literal["name", "counts", "none_lifts", "calls"]


@dataclass(frozen=True, kw_only=True)
class Listed:
    version: str
    uploaded: str | None = None
    yanked: bool = False
    gone: bool = False
    """Whether the index no longer offers it."""


@dataclass(frozen=True, kw_only=True)
class Run:
    """Neighbouring releases that all read alike."""

    first: str
    last: str
    status: Status
    value: Value = None
    effective: Scalar = None
    replaced: bool = False
    fingerprint: str | None = None
    origin: str | None = None
    reason: str | None = None
    definition: str | None = None
    """Set when the run was read under an earlier definition of its fact."""
    dependencies: tuple[Origin, ...] | None = None
    """The releases of other packages that the reading led through."""
    dependency: Origin | None = None
    """For a later reading of one release: the release of a dependency that brought it."""
    uploaded: str | None = None
    """The day of `dependency`."""

    @property
    def answer(self) -> Answer:
        return Answer(self.status, self.value, self.effective, self.replaced, self.fingerprint)


@dataclass(frozen=True)
class Borrowed:
    """The releases of a span whose literal is in a dependency."""

    package: str
    first: str
    last: str


@dataclass(frozen=True, kw_only=True)
class ValueSpan:
    """Neighbouring releases with one answer, wherever it was written."""

    first: str
    last: str
    uploaded: str | None
    """The day on which `first`, or else `dependency`, was uploaded."""
    dependency: Origin | None = None
    """Set when this release of a dependency began the span. `first` then ends the one before."""
    status: Status
    value: Value
    effective: Scalar = None
    """What every use gets in place of a None."""
    replaced: bool = False
    """Whether the None may be replaced by a value that cannot be told."""
    fingerprint: str | None = None
    reason: str | None = None
    releases: int
    """How many it holds."""
    yanked: tuple[str, ...] | None = None
    gone: tuple[str, ...] | None = None
    outdated: tuple[str, ...] | None = None
    """Gone releases that could not be read again when the fact's definition changed."""
    origins: tuple[Borrowed, ...] | None = None

    @property
    def answer(self) -> Answer:
        return Answer(self.status, self.value, self.effective, self.replaced, self.fingerprint)

    def reading(self, fact_id: str, meaning: Meaning | None) -> Reading:
        """Its answer, with no place in the source."""
        return Reading(
            id=fact_id,
            status=self.status,
            value=self.value,
            effective=None if self.effective is None else Effective(self.effective, "", 0),
            replaced_by="" if self.replaced else None,
            meaning=meaning,
        )


@dataclass(frozen=True, kw_only=True)
class Redefinition:
    """Another name or meaning than in the last release before it that had a value."""

    release: str
    previous_release: str
    uploaded: str | None
    changed: tuple[Aspect, ...]
    differences: tuple[str, ...]

    @property
    def is_rename(self) -> bool:
        return self.changed == ("name",)


@dataclass(frozen=True, kw_only=True)
class FactHistory:
    id: str
    spans: tuple[ValueSpan, ...]
    """Oldest first. Of several that hold one release, the first is that release as uploaded."""
    meaning: Meaning | None = None
    by_release: dict[str, dict[str, Any]] | None = None
    """The parts of the meaning that differ in some releases, by version specifier."""
    meanings: tuple[Redefinition, ...] | None = None
    statement: str | None = None
    """What the fact says of the code, where it reads no default but only whether that is so."""

    @property
    def name(self) -> str:
        return (self.meaning and self.meaning.name) or self.id

    def spans_at(self, version: str) -> list[ValueSpan]:
        """Several, where dependencies changed the value while that release was current."""
        at = Version(version)
        return [span for span in self.spans if Version(span.first) <= at <= Version(span.last)]

    def meaning_at(self, version: str) -> Meaning | None:
        own = (each for among, each in (self.by_release or {}).items() if admits(among, version))
        changes = {key: value for each in own for key, value in each.items()}
        return self.meaning and replace(self.meaning, **changes)

    def meaning_of(self, span: ValueSpan) -> Meaning | None:
        """As much of it as holds in all of a span."""
        changes = (change.release for change in self.meanings or ())
        inside = (at for at in changes if Version(span.first) < Version(at) < Version(span.last))
        if not (
            held := [one for at in (span.first, *inside, span.last) if (one := self.meaning_at(at))]
        ):
            return None
        counts = held[-1].counts if len({one.counts for one in held}) == 1 else None
        return replace(held[-1], counts=counts, none_lifts=all(one.none_lifts for one in held))


@dataclass(frozen=True, kw_only=True)
class Since:
    """The release from which a value has held."""

    release: str
    uploaded: str | None
    earliest: bool
    """Whether the history starts here, so that the value may be older."""
    dependency: Origin | None = None
    """Set when this release of a dependency brought the value, while `release` was current."""


def held_since(spans: Sequence[ValueSpan], answer: Answer) -> Since | None:
    """None unless the spans end in that answer, and what came before it surely differs."""
    held = list(takewhile(lambda span: span.answer == answer, reversed(spans)))
    earlier = spans[: len(spans) - len(held)]
    if not held or answer.status == "unresolved":
        return None
    if earlier and not earlier[-1].answer.surely_differs(answer):
        return None
    first = held[-1]
    return Since(
        release=first.first,
        uploaded=first.uploaded,
        earliest=not earlier,
        dependency=first.dependency,
    )
