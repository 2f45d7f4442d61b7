"""The findings, doubts and ceilings that a project has accepted, and a scan held against them.

A row names a file and a function, and no line, so that code may move. Each row accepts one finding:
a function with two endless loops has the row twice.
"""

import math
import os
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from probe.errors import InputError
from probe.model.results import Failure
from probe.store.file import StoredFile
from probe.usage.options import ScanOptions
from probe.usage.paths import shown
from probe.usage.results import (
    Ceiling,
    Difference,
    Entry,
    LimitSite,
    ModelCycle,
    Rule,
    Scan,
    amount,
    severity,
)

R = TypeVar("R", LimitSite, ModelCycle)


@dataclass(frozen=True)
class _Stored:
    __pydantic_config__: ClassVar[dict[str, Any]] = {
        "extra": "forbid",
        "strict": True,
        "allow_inf_nan": False,
    }


@dataclass(frozen=True)
class FindingRow(_Stored):
    """One accepted finding or doubt."""

    file: str
    """Relative to the baseline's folder, with `/`."""
    name: str
    rule: Rule
    kind: str
    """A cycle's kind, or a site's `package.fact`."""
    limit: int | float | None = None
    """A site's value, or a cycle's model calls."""


@dataclass(frozen=True)
class CeilingRow(_Stored):
    file: str
    name: str
    ceiling: Ceiling
    calls: int | None = None
    formula: str | None = None
    """Only of one that `depends`: a cause has a line, and a number's arithmetic may change."""


@dataclass(frozen=True)
class Accepted(_Stored):
    tool_calls: int
    """The `--tool-calls` that its ceilings assume."""
    findings: tuple[FindingRow, ...]
    ceilings: tuple[CeilingRow, ...]


Row = TypeVar("Row", FindingRow, CeilingRow)


class Baseline:
    """It is read when it is made, so that a damaged file does not cost a scan."""

    def __init__(self, options: ScanOptions, named: Sequence[Path], *, update: bool) -> None:
        path = Path(options.baseline)
        self._options, self._update = options, update
        self._folder = os.path.realpath(path.parent)
        self._named = [Path(os.path.realpath(e) if e.is_dir() else _real(str(e))) for e in named]
        self._file = StoredFile(path, Accepted, _check, 200, "probe scan --update-baseline")
        is_blank = update and path.is_file() and not path.stat().st_size
        stored = None if is_blank else self._file.load()
        if stored is None and not update:
            raise InputError(f"{path}: no such baseline; make it with --update-baseline")
        self._old = stored or Accepted(options.tool_calls, (), ())

    def hold(self, scan: Scan) -> Scan:
        """The differences are from the baseline as it was, also when it is updated."""
        held = self._compared(scan, self._old)
        if not self._update:
            return held
        new = self._accepting(scan)
        if refusal := self._refusal(scan):
            why = Failure(None, f"{self._file.path}: not written, as {refusal}")
            return replace(held, errors=(*held.errors, why))
        self._file.save(new)
        return replace(self._compared(scan, new), differences=held.differences, updated=True)

    def _refusal(self, scan: Scan) -> str | None:
        if scan.errors or scan.skipped:
            return "the scan is incomplete; mend or exclude what could not be read"
        has_others = not all(map(self._is_named, self._old.ceilings))
        if has_others and self._old.tool_calls != self._options.tool_calls:
            return f"its other files assume --tool-calls {self._old.tool_calls}; scan them too"
        return None

    def _accepting(self, scan: Scan) -> Accepted:
        findings = [each for each in self._old.findings if not self._is_named(each)]
        findings += (self._finding(each) for each in scan.remarks if each.fails)
        ceilings = [each for each in self._old.ceilings if not self._is_named(each)]
        ceilings += map(self._ceiling, scan.entries)
        return Accepted(
            self._options.tool_calls,
            tuple(sorted(findings, key=lambda row: (_key(row), _size(row)))),
            tuple(sorted(ceilings, key=lambda row: (_key(row), _size(row), row.formula or ""))),
        )

    def _compared(self, scan: Scan, accepted: Accepted) -> Scan:
        unread = {self._stored(each.file) for each in scan.skipped}

        def scanned(rows: Sequence[Row]) -> list[Row]:
            return [row for row in rows if self._is_named(row) and row.file not in unread]

        differences: list[Difference] = []
        entries = self._entries(scan.entries, scanned(accepted.ceilings), differences.append)
        passed = self._remarks(scan.remarks, scanned(accepted.findings), differences.append)

        def decided(remark: R) -> R:
            return replace(remark, finding=False, accepted=True) if id(remark) in passed else remark

        notes = list(scan.notes or ())
        if accepted.tool_calls != self._options.tool_calls:
            notes.append(f"the baseline's ceilings assume --tool-calls {accepted.tool_calls}")
        return replace(
            scan,
            entries=tuple(entries),
            sites=tuple(map(decided, scan.sites)),
            cycles=tuple(map(decided, scan.cycles)),
            baseline=shown(str(self._file.path)),
            differences=tuple(differences),
            notes=tuple(notes) or None,
        )

    def _remarks(
        self,
        remarks: Sequence[LimitSite | ModelCycle],
        rows: list[FindingRow],
        tell: Callable[[Difference], None],
    ) -> set[int]:
        """The ids of those that are accepted: two remarks on one line can be equal."""
        failing = [each for each in remarks if each.fails]
        found = list(map(self._finding, failing))
        pairs, gone = _paired(found, rows)
        passed = set()
        for remark, new, old in zip(failing, found, pairs, strict=True):
            if old and _covers(old, new):
                passed.add(id(remark))
            if old != new:
                tell(self._difference(old, new))
        for old in gone:
            tell(self._difference(old, None))
        return passed

    def _entries(
        self, entries: Sequence[Entry], rows: list[CeilingRow], tell: Callable[[Difference], None]
    ) -> list[Entry]:
        found = list(map(self._ceiling, entries))
        pairs, gone = _paired(found, rows)
        decided = []
        for entry, new, paired in zip(entries, found, pairs, strict=True):
            # An entry that is renamed, moved or given a caller must not shed its ceiling.
            before = [row for row in gone if row.file == new.file or row.name == new.name]
            old = paired or max(before, key=lambda e: (_covers(e, new), _size(e)), default=None)
            if old and not _covers(old, new):
                tell(self._difference(old, new))
                is_finding = not entry.ignored and (entry.is_certain or self._options.strict)
                decided.append(
                    replace(entry, rule="high-ceiling", finding=is_finding, was=_amount(old))
                )
                continue
            if paired != new:
                tell(self._difference(paired, new))
            if paired and entry.fails:
                decided.append(replace(entry, finding=False, accepted=True))
            else:
                decided.append(entry if entry.rule else replace(entry, ignored=None))
        for old in gone:
            tell(self._difference(old, None))
        return decided

    def _difference(self, old: Row | None, new: Row | None) -> Difference:
        row = new or old
        assert row
        return Difference(
            file=shown(os.path.join(self._folder, row.file)),
            name=row.name,
            rule=row.rule if isinstance(row, FindingRow) else None,
            change=("lower" if _covers(old, new) else "higher")
            if old and new
            else ("new" if new else "gone"),
            old=_amount(old) if old else None,
            new=_amount(new) if new else None,
        )

    def _finding(self, remark: LimitSite | ModelCycle) -> FindingRow:
        assert remark.rule
        limit = remark.value if isinstance(remark, LimitSite) else remark.calls
        return FindingRow(self._stored(remark.file), remark.name, remark.rule, remark.about, limit)

    def _ceiling(self, entry: Entry) -> CeilingRow:
        formula = (entry.formula or "depends") if entry.ceiling == "depends" else None
        return CeilingRow(self._stored(entry.file), entry.name, entry.ceiling, entry.calls, formula)

    def _stored(self, file: str) -> str:
        return shown(_real(file), self._folder)

    def _is_named(self, row: FindingRow | CeilingRow) -> bool:
        path = Path(os.path.normpath(os.path.join(self._folder, row.file)))
        return any(map(path.is_relative_to, self._named))


def _real(file: str) -> str:
    """The same by whichever link its folder is reached. A link to a file keeps its own name."""
    folder, name = os.path.split(os.path.abspath(file))
    return os.path.join(os.path.realpath(folder), name)


def _check(accepted: Accepted) -> None:
    for row in accepted.ceilings:
        if bool(row.formula) != (row.ceiling == "depends"):
            raise ValueError(f'{row.file}: {row.name}: "formula" goes with the ceiling "depends"')
        if (row.calls is None) == (row.ceiling == "number"):
            raise ValueError(f'{row.file}: {row.name}: "calls" goes with the ceiling "number"')


def _key(row: FindingRow | CeilingRow) -> tuple[str, ...]:
    return (row.file, row.name, *((row.rule, row.kind) if isinstance(row, FindingRow) else ()))


def _size(row: FindingRow | CeilingRow) -> tuple[float, ...]:
    if isinstance(row, CeilingRow):
        return severity(row.ceiling, row.calls)
    return (math.inf if row.limit is None else row.limit,)


def _covers(old: Row, new: Row) -> bool:
    # Two formulas can't be ordered without their inputs.
    if isinstance(old, CeilingRow) and isinstance(new, CeilingRow) and old.formula and new.formula:
        return old.formula == new.formula
    return _size(new) <= _size(old)


def _amount(row: FindingRow | CeilingRow) -> str | None:
    if isinstance(row, CeilingRow):
        return amount(row.ceiling, row.calls, row.formula or "")
    return None if row.limit is None else str(row.limit)


def _paired(found: list[Row], rows: list[Row]) -> tuple[list[Row | None], list[Row]]:
    """For each that was found a row of its key, and then the rows that are left.

    Equal rows are paired first, then each with the least that covers it, then the rest.
    """
    free: dict[tuple[str, ...], list[Row]] = defaultdict(list)
    for row in sorted(rows, key=_size):
        free[_key(row)].append(row)
    pairs: list[Row | None] = [None] * len(found)
    fits: list[Callable[[Row, Row], bool]] = [lambda old, new: old == new, _covers, lambda *_: True]
    for fit in fits:
        for at, new in enumerate(found):
            candidates = free[_key(new)]
            if not pairs[at] and (old := next((e for e in candidates if fit(e, new)), None)):
                pairs[at] = old
                candidates.remove(old)
    return pairs, sorted((row for left in free.values() for row in left), key=_key)
