"""Accepting the day's readings into the checkout, and describing that as a proposal."""

import hashlib
import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta

from probe import limits
from probe.automation.branch import Branch
from probe.automation.proposal import REFRESH_TITLE, Proposal
from probe.errors import StoreError
from probe.files import read_text, write_file
from probe.report.render import render
from probe.settings import Settings
from probe.store.folder import Store, file_name, open_store
from probe.watch import snapshot_file
from probe.watch.results import Comparison
from probe.watch.snapshot import snapshot

_TITLE_NAMES = 3


def update(
    result: Comparison, settings: Settings, branch: str | None, claims: str
) -> tuple[Comparison, Proposal]:
    """The comparison with any failure to store added, and what a pull request would hold."""
    store = open_store(settings, writing=True)
    before, due = _files(store), _refresh_due(store, result)
    if branch:
        # So that a package which fails today keeps its unmerged reading, and `read` its day.
        for name, text in Branch(branch, store.folder).pending().items():
            write_file(store.folder / name, text)
    failed = {failure.package for failure in result.errors}
    # Pinned, or a release that appears in between would be stored without being reported.
    pins = [f"{p.package}=={p.version}" for p in result.packages if p.package not in failed]
    if pins:
        stored = snapshot(*pins, settings=settings)
        result = replace(result, errors=result.errors + stored.errors)
    drift = _drift(result)
    files = {name: text for name, text in _files(store).items() if before.get(name) != text}
    drifted = set(map(file_name, drift))
    # In two parts, so that the claims can stand between them.
    verdict, _, rest = render(result, "markdown").partition("\n")
    return result, Proposal(
        title=_title(result),
        verdict=f"{verdict}\n",
        report=rest.removeprefix("\n"),
        complete=not result.incomplete,
        base=_digest(before),
        drift=sorted(_digest({name: values}) for name, values in drift.items()),
        refresh_due=due,
        files=files,
        drifted_files=[name for name in files if name.removeprefix("history/") in drifted],
        claims=claims,
    )


def _files(store: Store) -> dict[str, str]:
    paths = [*store.folder.glob("*.json"), *store.history_folder.glob("*.json")]
    return {path.relative_to(store.folder).as_posix(): read_text(path) for path in paths}


def _refresh_due(store: Store, result: Comparison) -> bool:
    days = []
    for package in result.packages:
        # The comparison has already reported a damaged file.
        with suppress(StoreError):
            if stored := snapshot_file.file(store, package.package).load():
                days.append(stored.read)
    cutoff = datetime.now(UTC).date() - timedelta(days=limits.REFRESH_DAYS)
    return bool(days) and max(days) <= cutoff.isoformat()


def _drift(result: Comparison) -> dict[str, list[object]]:
    drift: dict[str, list[object]] = {}
    for change in result.changes:
        if change.drift or change.is_doubt:
            new = change.new_reading
            effective = [new.effective.value] if new.effective else []
            evidence = [new.fingerprint] if change.is_doubt else []
            values = [new.id, new.status, new.value, effective, *evidence]
            drift.setdefault(change.package, []).append(values)
    return drift


def _title(result: Comparison) -> str:
    drifted = [each.package for each in result.changes if each.drift]
    unresolved = [each.package for each in result.changes if each.kind == "unresolved"]
    if drifted:
        doubt = f"; unresolved: {_listed(unresolved)}" if unresolved else ""
        return f"Accept the changed defaults of {_listed(drifted)}{doubt}"
    if unresolved:
        return f"Review the unresolved defaults of {_listed(unresolved)}"
    if result.errors:
        return "Refresh the snapshots that could be checked"
    if reworked := [each.package for each in result.reworked or ()]:
        return f"{REFRESH_TITLE}; reworked: {_listed(reworked)}"
    return REFRESH_TITLE


def _listed(packages: list[str]) -> str:
    names = list(dict.fromkeys(packages))
    rest = f" and {len(names) - _TITLE_NAMES} more" if len(names) > _TITLE_NAMES else ""
    return ", ".join(names[:_TITLE_NAMES]) + rest


def _digest(data: Mapping[str, object]) -> str:
    return hashlib.sha256(json.dumps(data, sort_keys=True).encode()).hexdigest()[:12]
