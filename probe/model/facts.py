"""What to watch: targets, their facts, and the three ways to locate a fact."""

import re
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

from packaging.specifiers import SpecifierSet
from packaging.version import Version

from probe.errors import InputError
from probe.model.enforcement import EnforcerSearch
from probe.model.uses import Use

Bounds = Literal["steps", "retries", "seconds", "tokens", "cost"]
Measure = Literal["messages", "tokens", "seconds"]
CallsRule = Literal["n", "n + 1", "n / 2", "n // 2", "unbounded"]
"""The model calls that a limit of n allows. `/` rounds up, and `//` down."""

_SYMBOL = re.compile(r"([^()]+)(?:\(([^()]*)\))?")


def admits(releases: str | None, version: str) -> bool:
    """Whether a version is among those of a specifier. No specifier admits them all."""
    return not releases or SpecifierSet(releases).contains(version, prereleases=True)


@dataclass(frozen=True)
class Symbol:
    """A public name: `pkg.mod.CONSTANT`, `pkg.Class.attribute` or `pkg.function(parameter)`."""

    path: tuple[str, ...]
    parameter: str | None = None
    releases: str | None = None
    """A version specifier, for a name that means something else in other releases."""

    @classmethod
    def parse(cls, text: str, releases: str | None = None) -> "Symbol":
        # Python itself normalises identifiers this way.
        match = _SYMBOL.fullmatch(unicodedata.normalize("NFKC", text).strip())
        if match:
            path = tuple(part.strip() for part in match[1].split("."))
            parameter = None if match[2] is None else match[2].strip()
            names = path if parameter is None else (*path, parameter)
            if all(name.isidentifier() for name in names):
                return cls(path, parameter, releases)
        raise InputError(
            f'"{text}" is not a symbol: write pkg.mod.CONSTANT, pkg.Class.attribute, '
            "pkg.Class(parameter) or pkg.function(parameter)"
        )

    def __str__(self) -> str:
        return ".".join(self.path) + (f"({self.parameter})" if self.parameter else "")


@dataclass(frozen=True)
class BySymbol:
    """The default behind the first of several names that the release has."""

    symbols: tuple[Symbol, ...]


@dataclass(frozen=True)
class BySubclasses:
    """The concrete subclasses of `base` that `module` exports."""

    base: Symbol
    module: Symbol
    measures: tuple[tuple[Measure, tuple[str, ...]], ...] = ()
    """For each measure, the constructor parameters (as globs) that imply it."""


@dataclass(frozen=True)
class ByPattern:
    """An ast-grep rule inside the first of several definitions or modules where it matches."""

    symbols: tuple[Symbol, ...]
    rule: dict[str, Any] = field(hash=False)
    capture: str | None = None
    mentions: str | None = None
    """A word whose presence turns a failed match from absent into unresolved."""


Locator = BySymbol | BySubclasses | ByPattern


@dataclass(frozen=True, kw_only=True)
class Meaning:
    """What a fact's value stands for."""

    bounds: Bounds
    entry: str
    """The entry point that the value belongs to."""
    counts: str | None = None
    """What one unit counts, in the singular."""
    says: str | None = None
    """What the value tells, for one that is not a number of units."""
    none_lifts: bool = False
    """Whether None is known to lift the bound."""
    name: str | None = None
    """What the framework calls the setting, where that is not the fact's id."""
    conditions: tuple[str, ...] | None = None
    """Sentences on when the value applies."""
    headline: bool = False
    """Whether the fact is a headline although it is not its package's first."""


@dataclass(frozen=True)
class Clause:
    """A part of a meaning that holds in some releases only."""

    releases: str | None
    condition: str | None = None
    changes: dict[str, Any] = field(default_factory=dict, hash=False)
    """Fields of the meaning, with their values in those releases."""


@dataclass(frozen=True)
class Conversion:
    """How a limit becomes model calls. It is stated only where stored runs bear it out."""

    rule: CallsRule
    scenario: str = "never-finishes"
    """The behaviour of the model that keeps this loop going."""
    releases: str | None = None
    """Those that count in this way, where others are known not to."""


@dataclass(frozen=True)
class Fact:
    id: str
    locator: Locator
    meaning: Meaning | None = None
    fallback: ByPattern | None = None
    """Tried where the locator's answer is absent: for releases in which the value had no name."""
    note: str | None = None
    """For people who read the targets. Unlike the meaning, it is in no reading or stored file."""
    clauses: tuple[Clause, ...] = ()
    calls: Conversion | None = None
    use: Use | None = None
    checked_in: str | None = None
    """The release against which its conditions and its `calls` rule were last read."""
    enforced: EnforcerSearch = field(default_factory=EnforcerSearch)

    def meaning_at(self, version: str, *, has_value: bool = True) -> Meaning | None:
        """The meaning in one release, with the conditions that hold there.

        Without a value, only a condition that names releases has anything to say.
        """
        if self.meaning is None:
            return None
        clauses = [each for each in self.clauses if admits(each.releases, version)]
        changes = {key: value for each in clauses for key, value in each.changes.items()}
        told = (each for each in clauses if has_value or each.releases)
        conditions = tuple(each.condition for each in told if each.condition)
        meaning = replace(self.meaning, **changes, conditions=conditions or None)
        return replace(meaning, name=None) if meaning.name == self.id else meaning

    @property
    def name(self) -> str:
        """What the framework calls the setting today."""
        return (self.meaning and self.meaning.name) or self.id

    @property
    def counts(self) -> str:
        return (self.meaning and self.meaning.counts) or ""

    @property
    def says(self) -> str | None:
        return self.meaning.says if self.meaning else None

    def search_in(self, version: str) -> EnforcerSearch:
        """Where the targets give no names for the code, those of the setting in that release."""
        meaning = self.meaning_at(version)
        names = [(meaning and meaning.name) or self.id]
        if isinstance(self.locator, BySymbol):
            symbols = (each for each in self.locator.symbols if admits(each.releases, version))
            names += [each.parameter or each.path[-1] for each in symbols]
        elif isinstance(self.locator, ByPattern) and self.locator.mentions and names == [self.id]:
            names.append(self.locator.mentions)
        return replace(self.enforced, names=self.enforced.names or tuple(dict.fromkeys(names)))

    def was_checked_before(self, version: str) -> bool:
        """Whether a release is later than the one against which its sentences were read."""
        return self.checked_in is not None and Version(version) > Version(self.checked_in)

    @property
    def bare(self) -> "Fact":
        """Only what decides a reading."""
        return Fact(self.id, self.locator, fallback=self.fallback)

    @classmethod
    def of_symbol(cls, text: str) -> "Fact":
        return cls(text, BySymbol((Symbol.parse(text),)))


@dataclass(frozen=True)
class Target:
    name: str
    facts: tuple[Fact, ...]
    """The first is the headline."""
    title: str
    history_from: str | None = None
    umbrellas: tuple[str, ...] = ()
    """Packages that hold no code of their own, and bring this one."""
    also_called: tuple[str, ...] = ()
    """What writers call it, besides its name and title."""

    def fact(self, fact_id: str) -> Fact | None:
        return next((fact for fact in self.facts if fact.id == fact_id), None)


def target_named(targets: Mapping[str, Target], name: str) -> Target | None:
    """The target of that normalised name, or the one for which that umbrella stands."""
    under = (each for each in targets.values() if name in each.umbrellas)
    return targets.get(name) or next(under, None)
