"""A site's limit: its value, and the model calls that it allows."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from probe.catalog import stored_with
from probe.errors import InputError
from probe.locks.pins import Lock
from probe.model.facts import CallsRule, Fact, Target, admits
from probe.model.readings import Reading
from probe.model.uses import FACTORY, PIPE
from probe.read import allowances
from probe.read.workspace import Workspace
from probe.report import phrases
from probe.usage.paths import shown
from probe.usage.project.evaluator import Evaluator
from probe.usage.project.values import Constant
from probe.usage.results import BoundKind, Rule
from probe.usage.sites import caps
from probe.usage.sites.defaults import Defaults
from probe.usage.sites.given import Setting
from probe.usage.sites.patterns import is_imported
from probe.usage.sites.releases import ProjectReleases
from probe.usage.sites.routes import FoundSite
from probe.usage.sites.settings import SettingReader

_PATHS = {PIPE: "in a pipe", FACTORY: "to a graph that a function makes for the server"}
RUNS_ON = ", so the loop can run on"


@dataclass(frozen=True, kw_only=True)
class Limit:
    version: str
    bound: BoundKind
    value: float | None = None
    unit: str | None = None
    calls: int | None = None
    env: str | None = None
    reason: str
    rule: Rule | None = None
    is_locked: bool = False
    most_calls: int | None = None
    """Also where its unit is not the fact's, and each of them is only at most one turn."""
    runs_on: bool = False
    rival: str | None = None
    """Why another limit may apply, where the call may run objects of several frameworks."""

    def in_doubt(self, reason: str) -> "Limit":
        unknown = replace(self, value=None, calls=None, most_calls=None)
        return replace(unknown, bound="unknown", reason=reason, rule="unknown-limit")

    @property
    def is_budget(self) -> bool:
        return self.unit in ("token", "second", "US dollar")


class LimitReader:
    def __init__(self, reader: Evaluator, space: Workspace, targets: Mapping[str, Target]) -> None:
        self._reader, self._space, self._targets = reader, space, targets
        self._releases = ProjectReleases(space, filter(self._is_used, targets))
        self._defaults = Defaults(space, targets, self._releases)
        self._borne_out: dict[tuple[str, str], bool] = {}

    def _is_used(self, name: str) -> bool:
        uses = (each.use for each in self._targets[name].facts if each.use)
        return any(is_imported(self._reader.project, each) for each in uses)

    @property
    def notes(self) -> list[str]:
        """Which releases were assumed, and why."""
        return self._releases.notes

    def limits(self, site: FoundSite, lock: Lock | None) -> list[Limit]:
        """Where the number of another site may apply in its place, with that."""
        found = (self._inherited(each, site, lock) for each in self.own(site, lock))
        return [self._with_rivals(each, site, lock) for each in found]

    def own(self, site: FoundSite, lock: Lock | None) -> list[Limit]:
        """One for each release in the lock that gives another answer."""
        found = {}
        for release in self._releases.of(lock, site.target, site.fact):
            limit = self.with_calls(self._limit(site, lock, release.version), site)
            found[limit.bound, limit.value] = replace(limit, is_locked=release.is_locked)
        return list(found.values())

    def default(self, site: FoundSite, fact_id: str, lock: Lock | None) -> int | None:
        """Of another fact of the site's package."""
        if (fact := site.target.fact(fact_id)) is None:
            return None
        versions = (each.version for each in self._releases.of(lock, site.target, site.fact))
        answers = [self._defaults.reading(lock, site.target, fact, e).answer for e in versions]
        known = [each.applied for each in answers if each.is_told and type(each.applied) is int]
        return max(known) if len(known) == len(answers) else None

    def _inherited(self, limit: Limit, site: FoundSite, lock: Lock | None) -> Limit:
        """That of the run around it, or unknown where it may also run by itself."""
        passed = [
            (outer, each.value)
            for outer in self._inherited_from(site, limit, lock)
            for each in self.own(outer, lock)
            if not (outer.is_only_inside and inherits(outer, each))
        ]
        values = {value for _, value in passed}
        if limit.value is None or values <= {limit.value}:
            return limit
        outer, value = next(each for each in passed if each[1] != limit.value)
        name = _name(site, limit.version)
        where = self._place(outer.statement.scope.file.path, outer.call.lineno, site)
        if site.is_only_inside and value and len(values) == 1:
            reason = f"`{name}` is {_amount(value, limit.unit)}, inherited from the run at {where}"
            return self.with_calls(replace(limit, value=value, reason=reason), site)
        why = f"it may run inside the run at {where}, and then inherits that one's limit"
        return limit.in_doubt(f"`{name}` can't be told: {why}")

    def _with_rivals(self, limit: Limit, site: FoundSite, lock: Lock | None) -> Limit:
        for other in site.rivals if limit.value is not None else ():
            if any(each.value != limit.value for each in self.own(other, lock)):
                why = f"it may also run an object of {other.target.name}, which has another limit"
                return replace(limit, rival=why)
        return limit

    def _inherited_from(self, site: FoundSite, limit: Limit, lock: Lock | None) -> list[FoundSite]:
        """The runs around it, and those around any of them that inherits in turn."""
        found = list(site.outer) if inherits(site, limit) else []
        for each in found:
            if any(inherits(each, own) for own in self.own(each, lock)):
                found += [other for other in each.outer if other not in found]
        return found

    def _limit(self, site: FoundSite, lock: Lock | None, version: str) -> Limit:
        setting = SettingReader(self._reader, site, version).setting()
        name, unit = _name(site, version), setting.unit or _unit(site, version)
        base = Limit(version=version, bound=setting.bound, unit=unit, reason="")
        if setting.bound == "unknown" and setting.given:
            reason = f"`{name}` is at most {_amount(setting.number, unit)}: {setting.why}"
            return replace(base, value=setting.number, env=setting.given.env, reason=reason)
        if setting.bound == "unknown":
            return base.in_doubt(f"`{name}` can't be told: {setting.why}")
        if setting.bound in ("default", "misplaced"):
            return self._by_default(base, site, setting, lock)
        given = setting.given
        assert given
        origin = self._origin(given, site)
        if setting.bound == "disabled":
            reason = f"`{name}={given.value}`{origin} lifts the limit{RUNS_ON}"
            return replace(base, reason=reason, env=given.env, rule="disabled-limit", runs_on=True)
        reason = f"`{setting.why or name}` is {_amount(given.value, unit)}{origin}"
        return replace(base, value=given.value, env=given.env, reason=reason)

    def _by_default(
        self, base: Limit, site: FoundSite, setting: Setting, lock: Lock | None
    ) -> Limit:
        reading, source = self._default(site, setting, lock, base.version)
        name, lead, value = _name(site, base.version), "no limit is passed", reading.answer.applied
        if setting.bound == "misplaced":
            lead = f"{setting.number if setting.given else 'a limit'} is written {setting.why}"
            base = replace(base, rule="misplaced-limit")
        unlimited_in = site.use.unlimited_in
        if reading.is_unlimited or (unlimited_in and admits(unlimited_in, base.version)):
            reason = f"{lead}, and {source} has no default for `{name}`{RUNS_ON}"
            return replace(base, reason=reason, rule=base.rule or "no-limit", runs_on=True)
        if reading.answer.is_told and isinstance(value, int | float):
            reason = f"{lead}, so `{name}` is {_amount(value, base.unit)}, the default of {source}"
            if site.use.keeps and not (setting.detour or any(e.maker for e in site.routes)):
                reason += ", unless it was given a limit where it was made, which cannot be seen"
            return replace(base, value=value, reason=reason)
        why = reading.reason if reading.status == "unresolved" else " ".join(reading.conditions)
        why = (why or f"there it is {phrases.answer(reading)}").rstrip(".")
        reason = f"{lead}, and the default of `{name}` in {source} can't be told: {why}"
        return replace(base, reason=reason) if base.rule else base.in_doubt(reason)

    def _default(
        self, site: FoundSite, setting: Setting, lock: Lock | None, version: str
    ) -> tuple[Reading, str]:
        """The reading that applies, and whose it is in words."""
        if not (detour := setting.detour):
            reading = self._defaults.reading(lock, site.target, site.fact, version)
            return reading, f"{site.target.name} {version}"
        target = self._targets.get(detour.package)
        if not (target and (fact := target.fact(detour.fact))):
            named = f"{detour.package}.{detour.fact}"
            raise InputError(
                f"{site.target.name}.{site.fact.id}.scan.detours.default names {named}, "
                f"which is not watched; correct it, or add [{named}] to the targets"
            )
        version = self._releases.of(lock, target, fact)[-1].version
        path = _PATHS.get(str(setting.path), f"under `{setting.path}`")
        reading = self._defaults.reading(lock, target, fact, version)
        return reading, f"{target.name} {version}, which applies {path}"

    def with_calls(self, limit: Limit, site: FoundSite) -> Limit:
        """The model calls that it allows. Those of a graph depend on its nodes."""
        if limit.value is None or site.is_of_graph:
            return limit
        is_own_unit = limit.unit == _unit(site, limit.version)
        fact = site.target.fact(site.use.cost.counted_as or site.fact.id) or site.fact
        rule = self._rule(site.target, fact, limit.version)
        if rule == "unbounded" and is_own_unit:
            reason = f"{limit.reason}, but that does not limit the model calls{RUNS_ON}"
            return replace(limit, reason=reason, rule=limit.rule or "no-limit", runs_on=True)
        most = allowances.allowed(rule, int(limit.value)) if rule and not limit.is_budget else None
        calls, reason = most if is_own_unit else None, limit.reason
        cap = caps.of(self._reader, site, limit.version)
        if cap and cap[0] < (limit.value if calls is None else calls):
            calls = most = cap[0]
            reason += f"; its `{cap[1]}` allows {phrases.count(calls, 'model call')}"
        elif calls is not None and (calls != limit.value or limit.unit != "model call"):
            reason += f"; that allows {phrases.count(calls, 'model call')}"
        return replace(limit, calls=calls, most_calls=most, reason=reason)

    def _rule(self, target: Target, fact: Fact, version: str) -> CallsRule | None:
        if not (fact.calls and admits(fact.calls.releases, version)):
            return None
        key = (target.name, fact.id)
        if key not in self._borne_out:
            counts = allowances.load(stored_with(target, self._space.settings), target.name)
            self._borne_out[key] = bool(
                counts and allowances.borne_out(counts, fact.id, fact.calls)
            )
        return fact.calls.rule if self._borne_out[key] else None

    def _origin(self, given: Constant, site: FoundSite) -> str:
        """Where a number is written, unless that is in the call itself."""
        override = f", unless {given.env} is set" if given.env else ""
        if given.written is None:
            return override
        path, line = given.written
        is_in_call = site.call.lineno <= line <= (site.call.end_lineno or line)
        if is_in_call and path == site.statement.scope.file.path:
            return override
        return f" (from {self._place(path, line, site)}){override}"

    def _place(self, path: str, line: int, site: FoundSite) -> str:
        file = self._reader.project.files.get(path)
        line = file.place(line)[0] if file else line
        if file is site.statement.scope.file:
            return f"line {line}"
        return f"{shown(path)}:{line}" if line else shown(path)


def inherits(site: FoundSite, limit: Limit) -> bool:
    when = site.use.inherits
    is_able = when if isinstance(when, bool) else admits(when, limit.version)
    return is_able and limit.bound in ("default", "misplaced")


def _name(site: FoundSite, version: str) -> str:
    meaning = site.fact.meaning_at(version)
    return (meaning and meaning.name) or site.fact.id


def _unit(site: FoundSite, version: str) -> str | None:
    meaning = site.fact.meaning_at(version)
    return meaning.counts if meaning else None


def _amount(value: float, unit: str | None) -> str:
    return phrases.count(value, unit) if unit else str(value)
