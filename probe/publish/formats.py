"""What `probe feed` publishes. The JSON Schemas are generated from these."""

from dataclasses import dataclass
from typing import Literal

from probe.measure.results import Behaviour
from probe.measure.runs import Record
from probe.model.facts import Meaning
from probe.model.readings import Allowance, Effective, Member, Origin, Status, Value
from probe.model.results import Failure
from probe.watch.spans import FactHistory, Listed, Redefinition, Since

ShiftKind = Literal["value", "possible", "added", "removed", "meaning"]


@dataclass(frozen=True, kw_only=True)
class Evidence:
    """Where a value is written. With `origin`, the file is in that dependency of the wheel."""

    expression: str | None
    file: str | None
    line: int | None
    wheel: str
    sha256: str
    origin: Origin | None = None


@dataclass(frozen=True, kw_only=True)
class Row:
    """One fact, as a claim about one release."""

    id: str
    """`PACKAGE.FACT`, or `PACKAGE.DRIVER.SCENARIO` for a measured run. It never changes."""
    package: str
    fact: str
    name: str
    """What the framework calls the setting."""
    headline: bool
    """True of one row a package: its main limit."""
    claim: str
    """The fact as a sentence."""
    status: Status
    """Test it before you use `value`. A run that never ended by itself is `unresolved`."""
    value: Value
    """For a measured run, its model calls. True for a statement about the code."""
    display: str
    """The value and its unit in words."""
    unit: str | None
    """What one unit counts."""
    release: str
    """The one that was read."""
    since: Since | None
    """None when it is not known."""
    evidence: Evidence
    read: str
    """The day on which the release was first read."""
    checked: str
    """The day on which the value was last confirmed."""
    stale: str | None
    """Why the value could not be confirmed, if it could not."""
    basis: Literal["declared", "measured"]
    """Read from source, or counted by `probe verify`."""
    reproduce: str
    """The command that reads it again."""
    citation: str
    """The claim with its conditions and its source."""
    url: str
    """Its place on the page."""
    notes: tuple[str, ...]
    """Such as the variable that overrides it."""
    conditions: tuple[str, ...]
    """Sentences on when the value applies."""
    last_checked_in: str | None = None
    """The release against which those were read, unless the enforcing code is still the same."""
    allows: Allowance | None = None
    meaning: Meaning | None = None
    effective: Effective | None = None
    members: tuple[Member, ...] | None = None
    """For a set of classes: each of them."""
    reason: str | None = None
    """Why it is not found."""
    unread_before: str | None = None
    """With `since`: the first release read, unless it is known to be the first of all."""


@dataclass(frozen=True, kw_only=True)
class Ledger:
    """facts.json: every fact of every package."""

    checked: str
    """Every declared row was confirmed on this day or later."""
    not_confirmed: tuple[str, ...] | None = None
    """The packages that have a stale row."""
    facts: tuple[Row, ...]
    errors: tuple[Failure, ...]

    @property
    def newest(self) -> str:
        """The day of the newest confirmation."""
        return max(row.checked for row in self.facts if row.basis == "declared")


@dataclass(frozen=True, kw_only=True)
class PackageFile:
    """packages/NAME.json: one package's facts, and what each was in every release."""

    package: str
    title: str
    release: str
    facts: tuple[Row, ...]
    history: tuple[FactHistory, ...]
    releases: tuple[Listed, ...]
    unread_before: str | None
    """The first release read, unless it is known to be the first of all."""

    @property
    def headlines(self) -> list[Row]:
        further = (row for row in self.facts if row.meaning and row.meaning.headline)
        return [
            *(row for row in self.facts if row.headline),
            *(row for row in further if not row.headline and row.status != "absent"),
        ]


@dataclass(frozen=True, kw_only=True)
class Shift:
    """One change of a default, or of what it means."""

    kind: ShiftKind
    """`possible`: only the code that may replace a None differs. `meaning`: only `meaning` does."""
    package: str
    fact: str
    name: str
    release: str
    previous_release: str
    uploaded: str | None
    old_status: Status
    new_status: Status
    old: Value
    new: Value
    old_display: str
    new_display: str
    dependency: Origin | None = None
    """Set when this release of a dependency brought the change, while `release` was current."""
    meaning: Redefinition | None = None


@dataclass(frozen=True, kw_only=True)
class Item:
    """A JSON Feed item."""

    id: str
    """`PACKAGE.FACT@RELEASE`, then `+DEPENDENCY@VERSION` or `:meaning` where they apply."""
    title: str
    content_text: str
    tags: tuple[str, ...]
    url: str | None = None
    date_published: str | None = None
    """The day on which the release was uploaded."""
    _probe: Shift

    @property
    def shift(self) -> Shift:
        return self._probe


@dataclass(frozen=True, kw_only=True)
class JsonFeed:
    """feed.json: JSON Feed 1.1."""

    version: Literal["https://jsonfeed.org/version/1.1"]
    title: str
    description: str
    home_page_url: str | None = None
    feed_url: str | None = None
    items: tuple[Item, ...]


@dataclass(frozen=True, kw_only=True)
class Badge:
    """badges/NAME.json: a shields.io endpoint."""

    schemaVersion: Literal[1]
    label: str
    message: str
    color: str


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """manifest.json: the sha256 of each file that probe wrote into the folder."""

    files: dict[str, str]
    pending: dict[str, str] | None = None
    """Only while a run is writing, or after one that was interrupted: what it was to write."""


@dataclass(frozen=True, kw_only=True)
class MeasuredPackage(Record):
    basis: Literal["measured"] = "measured"
    answers: tuple[Behaviour, ...]
    reproduce: str


@dataclass(frozen=True, kw_only=True)
class MeasuredFile:
    """measured.json: the calls that were counted, for each package that has been run."""

    packages: tuple[MeasuredPackage, ...]
    errors: tuple[Failure, ...]
